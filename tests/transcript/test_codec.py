import struct
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst

import ppsom
from ppsom.runs.plain_json import jsonable
from ppsom.transcript import decode, encode
from ppsom.transcript.codec import view_array

quick = settings(max_examples=150, derandomize=True, deadline=None, database=None)
dtypes = st.sampled_from([np.dtype(code) for code in ("?", "i1", "i8", "u2", "u8", "f2", "f8", "c16")])
keys = st.none() | st.booleans() | st.integers() | st.text() | st.binary()
leaves = (
    keys
    | st.integers(-(2**300), 2**300)
    | st.floats()
    | npst.arrays(dtypes, npst.array_shapes(min_dims=0, min_side=0, max_side=3))
    | dtypes.flatmap(npst.from_dtype)
)
payloads = st.recursive(
    leaves, lambda inner: st.lists(inner) | st.lists(inner).map(tuple) | st.dictionaries(keys, inner), max_leaves=8
)


@quick
@given(payloads)
def test_payloads_come_back_with_their_types(payload):
    back = decode(encode(payload))
    assert repr(back) == repr(payload)
    assert encode(back) == encode(payload)


@pytest.mark.parametrize(
    "array",
    [
        np.arange(12).reshape(3, 4).T,
        np.arange(6)[::-2],
        np.arange(3, dtype=">u4"),
        np.array([["é", "two"]]),
        np.array([b"a", b"bc"]),
        np.array([2**100, None, "x"], object),
    ],
)
def test_unusual_arrays_keep_their_values(array):
    back = decode(encode(array))
    assert back.tolist() == array.tolist()
    assert back.dtype.kind == array.dtype.kind


def test_a_size_does_not_betray_a_value():
    assert {len(encode(value)) for value in (0, 1, -1, 2**63, 2**64 - 1, -(2**64 - 1))} == {9}
    assert len(encode(2**192)) == len(encode(2**256 - 1))


def test_a_decoded_array_is_the_receivers_own_and_a_viewed_one_is_aligned():
    data = encode(np.arange(6, dtype=np.uint64).reshape(2, 3))
    decode(data)[:] = 0
    view = view_array(data, np.uint64, (2, 3))
    assert view.sum() == 15
    assert view.flags.aligned and not view.flags.writeable


@pytest.mark.parametrize("payload", [{1, 2}, object(), np.array(["2020-01-01"], "datetime64[D]"), [print]])
def test_other_things_are_refused(payload):
    with pytest.raises(ppsom.InputError, match="not a payload"):
        encode(payload)


def test_a_list_that_holds_itself_is_refused():
    loop = []
    loop.append(loop)
    with pytest.raises(ppsom.InputError, match="nest"):
        encode(loop)


HUGE = struct.pack("<I", 2**32 - 1)


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b"NN",
        b"l" + HUGE,
        b"b" + HUGE,
        b"z" + HUGE,
        b"l\1\0\0\0" * 5000,
        b"a\x08\3\0" + HUGE * 3,
        b"a\xff\0\0\0\0\0\0",
        b"d\1\0\0\0l\0\0\0\0N",
        b"s\1\0\0\0\xff",
        b"o\1\1\0\1\0\0\0l\1\0\0\0N",
    ],
)
def test_malformed_bytes_are_an_error_and_take_little_memory(data):
    tracemalloc.start()
    try:
        with pytest.raises(ppsom.MalformedMessage):
            decode(data)
        assert tracemalloc.get_traced_memory()[1] < 1 << 20
    finally:
        tracemalloc.stop()


@quick
@given(payloads, st.data())
def test_no_beginning_of_a_payload_is_a_payload(payload, data):
    whole = encode(payload)
    with pytest.raises(ppsom.MalformedMessage):
        decode(whole[: data.draw(st.integers(0, len(whole) - 1))])


def test_an_empty_array_of_vast_shape_is_shown_as_empty():
    assert jsonable(decode(b"a\x0b\2\0\0\0t\0" + bytes(8))) == []


def test_keys_made_to_collide_are_refused():
    pairs = b"".join(encode(i * (2**61 - 1)) + b"N" for i in range(20_000))
    with pytest.raises(ppsom.MalformedMessage, match="collide"):
        decode(b"d" + struct.pack("<I", 20_000) + pairs)


@pytest.mark.parametrize("column", [["é", None, "", "\ud800"] * 50, [None, *map(str, range(200))]])
def test_a_long_column_of_text_has_the_bytes_of_its_cells(column):
    assert encode(column)[5:] == b"".join(map(encode, column))
    assert decode(encode(column)) == column
