"""What the secure intersection rests on, and a leak test cannot see: it would have to compute the hashes."""

import math
from functools import partial

import numpy as np
import pytest
from scipy.special import gammaln, logsumexp
from scipy.stats import binom

import ppsom
from ppsom.blocks.intersection import intersection_size, membership, oprf, store
from ppsom.blocks.sets import MAX_ITEMS
from tests.blocks.support import named


def test_the_asker_can_compute_the_function_at_its_own_points_only():
    draw = partial(np.random.default_rng(0).integers, 2**64, dtype=np.uint64)
    keys, codes = draw(size=(200, store.KEY_WORDS)), draw(size=(200, oprf.CODE_WORDS))

    async def protocol(me, _):
        if me.index:
            return await oprf.hold(me, "p1", 50, keys, codes, "f")
        return await oprf.ask(me, "p2", oprf.write_codes(keys[:50], codes[:50], 50), keys, "f")

    first, second = (ppsom.simulate(protocol, named([None, None]), tape_seed=seed).outputs for seed in (1, 2))
    assert np.array_equal(first["p1"] == first["p2"], np.arange(200) < 50)
    assert not (first["p2"] == second["p2"]).any()


def test_the_tables_on_the_wire_do_not_show_which_rows_are_in_use():
    sets = named([["a"], ["a", "b"], []])
    run = ppsom.simulate(partial(intersection_size, max_items=50), sets, preprocessing="dealer", tape_seed=1)
    tables = [message.payload.ravel() for message in run.transcript if message.tag in ("sets/words", "sets/codes")]
    assert len(tables) == 4
    assert len(np.unique(np.concatenate(tables))) == sum(map(len, tables))


def test_fingerprints_are_new_in_each_run(monkeypatch):
    seen, points = set(), membership._points
    monkeypatch.setattr(membership, "_points", lambda *args: seen.add(args[0][0].tobytes()) or points(*args))
    for seed in (1, 2):
        ppsom.simulate(intersection_size, named([["a"], ["a"]]), preprocessing="dealer", tape_seed=seed)
    assert len(seen) == 2


def misfit_bits(items, bins):
    """Hall's theorem: items fail to fit only if some k of them have all their choices in k - 1 bins.

    Those bins are spread evenly over the three parts at worst. If k is the least such number, each of the bins is also
    chosen twice or more, which the generating function exp(x) - 1 - x counts. That bound is better for large k.
    """

    def choose(n, k):
        return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)

    k, x = np.arange(4, items + 1), 2.15
    inside = 3 * k * np.log((k - 1) / bins)
    twice = (k - 1) * math.log(math.exp(x) - 1 - x) + 3 * (gammaln(k + 1) - k * math.log(x * bins / 3))
    return -logsumexp(choose(items, k) + choose(bins, k - 1) + np.minimum(inside, twice)) / math.log(2)


def test_the_items_fit_their_bins():
    for items in [*range(4, 1000), 10_000, MAX_ITEMS]:
        assert misfit_bits(items, membership.bin_count(items)) > 40, items
    assert misfit_bits(1000, 1050) < 40


@pytest.mark.parametrize("keys", [1, 100, 3 * MAX_ITEMS])
def test_the_bands_are_independent(keys):
    """Keys are dependent only if some within a stretch of 127 + n rows cancel; 2**K subsets have that chance each."""
    starts = store.table_rows(keys) - store._BAND
    spans = np.arange(1, min(starts, 10_000) + 1)
    bits = keys * np.log2(1 + spans / starts) - (store._BAND - 1 + spans)
    assert np.log2(starts * np.exp2(bits).sum()) < -96


def test_a_code_leaves_128_bits_of_the_key_unknown():
    assert binom.cdf(127, 64 * oprf.CODE_WORDS, 0.5) < 2**-100
