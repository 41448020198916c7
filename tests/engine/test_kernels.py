import numpy as np
import pytest

from ppsom.engine import kernels, work


def test_the_compiled_matrix_product_reads_only_arrays_of_words():
    left, right = np.ones((4, 3), np.uint8), np.ones((3, 16), np.uint64)
    assert (kernels.matmul(left, right) == 3).all() and (kernels.matmul(right.T, left.T) == 3).all()


@pytest.mark.parametrize("shape", [(4, 1, 16), (5, 257, 17), (9, 600, 1030), (3, 5, 40), (8, 0, 16)])
def test_the_compiled_matrix_product(shape):
    rng = np.random.default_rng(1)
    left = rng.integers(2**64, size=shape[1::-1], dtype=np.uint64).T
    right = rng.integers(2**64, size=(shape[1], shape[2] + 3), dtype=np.uint64)[::-1, 3:]
    assert np.array_equal(kernels.matmul(left, right), left @ right)


def test_products_turn_to_the_compiled_loop_once_they_add_up_to_enough(monkeypatch):
    left, compiled = np.random.default_rng(2).integers(2**64, size=(20, 20), dtype=np.uint64), []
    monkeypatch.setattr(work, "_terms", work._TERMS_BY_NUMPY - 20**3 - 1)
    monkeypatch.setattr(kernels, "matmul", lambda *factors, real=kernels.matmul: compiled.append(1) or real(*factors))
    for calls in range(2):
        assert np.array_equal(work.matmul(left, left), left @ left)
        assert len(compiled) == calls
