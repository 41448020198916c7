"""The compiled inner loops of the three-server scheme.

A plane holds one bit of many values. With w words in a plane, bit j of word i belongs to value j * w + i, so that
slicing values into planes and back runs along memory.
"""

import numpy as np

from ppsom.crypto.compiled import kernel
from ppsom.engine.replicated.costs import DIGIT_BITS, MONOMIALS
from ppsom.engine.work import Array

_ONE = np.uint64(1)
_SLICED = 32  # words of each plane that are made at a time


@kernel
def planes(values: Array, shift: int) -> Array:
    """The 64 planes of `values << shift`, by a transposition in six rounds of butterflies."""
    words = (len(values) + 63) // 64
    result, block = np.empty((64, words), np.uint64), np.empty(64 * _SLICED, np.uint64)
    for start in range(0, words, _SLICED):
        size = min(_SLICED, words - start)
        for lane in range(64):
            source, target = values[lane * words + start : lane * words + start + size], block[lane * size :]
            for at in range(len(source)):
                target[at] = source[at] << np.uint64(shift)
            for at in range(len(source), size):
                target[at] = 0
        gap, mask = 32, np.uint64(0xFFFFFFFF)
        while gap:
            for lane in range(0, 64, 2 * gap):
                low, high = block[lane * size :], block[(lane + gap) * size :]
                for at in range(gap * size):
                    swapped = ((low[at] >> np.uint64(gap)) ^ high[at]) & mask
                    low[at] ^= swapped << np.uint64(gap)
                    high[at] ^= swapped
            gap //= 2
            mask ^= mask << np.uint64(gap)
        for bit in range(64):
            source, target = block[bit * size :], result[bit, start:]
            for at in range(size):
                target[at] = source[at]
    return result


@kernel
def plane_of(bits: Array) -> Array:
    """The plane of a vector of zeros and ones."""
    words = (len(bits) + 63) // 64
    plane = np.zeros(words, np.uint64)
    for lane in range(64):
        source = bits[lane * words : (lane + 1) * words]
        for at in range(len(source)):
            plane[at] |= np.uint64(source[at]) << np.uint64(lane)
    return plane


@kernel
def bits_of(plane: Array, count: int) -> Array:
    """The inverse of `plane_of`."""
    bits, words = np.empty(count, np.uint8), len(plane)
    for lane in range(64):
        target = bits[lane * words : (lane + 1) * words]
        for at in range(len(target)):
            target[at] = (plane[at] >> np.uint64(lane)) & _ONE
    return bits


@kernel
def monomials(a: Array, out: Array) -> None:
    """For each digit of the planes `a`: row s - 1 of `out` is the product of the digit's bits that s marks."""
    for digit in range(len(out)):
        for subset in range(1, MONOMIALS + 1):
            top = 2 if subset > 3 else subset // 2
            rest, target, bit = subset - (1 << top), out[digit, subset - 1], a[DIGIT_BITS * digit + top]
            factor = out[digit, rest - 1] if rest else bit
            for at in range(len(target)):
                target[at] = factor[at] & bit[at]


@kernel
def digit_spans(shares: Array, b: Array, one: np.uint64) -> Array:
    """From shares of a's `monomials` and all of b: shares of whether each digit of a + b generates, and propagates.

    `one` is this server's share of a plane of ones. A name such as g0a1 is a share of the product of g0 and a1.
    """
    spans = np.empty((len(shares), 2, b.shape[1]), np.uint64)
    for digit in range(len(shares)):
        m, b0, b1, b2 = shares[digit], b[3 * digit], b[3 * digit + 1], b[3 * digit + 2]
        a0, a1, a0a1, a2, a0a2, a1a2, a0a1a2 = m[0], m[1], m[2], m[3], m[4], m[5], m[6]
        generates, propagates = spans[digit, 0], spans[digit, 1]
        for i in range(len(b0)):
            g1 = (b1[i] & a1[i]) ^ (b0[i] & (a0a1[i] ^ (b1[i] & a0[i])))
            g1a2 = (b1[i] & a1a2[i]) ^ (b0[i] & (a0a1a2[i] ^ (b1[i] & a0a2[i])))
            generates[i] = g1a2 ^ (b2[i] & (a2[i] ^ g1))
        for i in range(len(b0)):
            p1 = a0a1[i] ^ (b0[i] & a1[i]) ^ (b1[i] & (a0[i] ^ (b0[i] & one)))
            p1a2 = a0a1a2[i] ^ (b0[i] & a1a2[i]) ^ (b1[i] & (a0a2[i] ^ (b0[i] & a2[i])))
            propagates[i] = p1a2 ^ (b2[i] & p1)
    return spans


@kernel
def masked_spans(spans: Array, masks: Array) -> Array:
    """For each pair of spans, under `masks`: both planes of the lower, and whether the upper propagates."""
    masked = np.empty(masks.shape, np.uint64)
    for pair in range(len(masks)):
        for row in range(3):
            source = spans[2 * pair, row] if row < 2 else spans[2 * pair + 1, 1]
            mask, target = masks[pair, row], masked[pair, row]
            for at in range(len(target)):
                target[at] = source[at] ^ mask[at]
    return masked


@kernel
def joined_spans(spans: Array, own: Array, other: Array, masks: Array, products: Array) -> Array:
    """Join each pair of spans by Beaver's method, from both servers' `masked_spans`. An odd last span stays."""
    joined = np.empty(((len(spans) + 1) // 2, 2, spans.shape[2]), np.uint64)
    for pair in range(len(masks)):
        x_own, x_other, a = own[pair, 2], other[pair, 2], masks[pair, 2]
        for row in range(2):
            y, y_own, y_other, c = spans[2 * pair, row], own[pair, row], other[pair, row], products[pair, row]
            target = joined[pair, row]
            for at in range(len(target)):
                epsilon, delta = x_own[at] ^ x_other[at], y_own[at] ^ y_other[at]
                target[at] = (epsilon & y[at]) ^ (delta & a[at]) ^ c[at]
        upper, target = spans[2 * pair + 1, 0], joined[pair, 0]
        for at in range(len(target)):
            target[at] ^= upper[at]
    if len(spans) % 2:
        for row in range(2):
            last, target = spans[-1, row], joined[-1, row]
            for at in range(len(target)):
                target[at] = last[at]
    return joined


@kernel
def dealt_selection(u: Array, a: Array, dealt: Array) -> Array:
    """Replace the masks in `dealt` by u and (1 - 2u) a less them. Return this server's share of (bit, bit * words)."""
    share = np.zeros(dealt.shape, np.uint64)
    target = dealt[0]
    for at in range(len(u)):
        target[at] = u[at] - target[at]
    for row in range(len(a)):
        words, target, product = a[row], dealt[row + 1], share[row + 1]
        for at in range(len(u)):
            product[at] = words[at] * u[at]
            target[at] = words[at] - (product[at] << _ONE) - target[at]
    return share


@kernel
def selection(v: Array, b: Array, dealt: Array, one: np.uint64) -> Array:
    """A share of (bit, bit * words), from shares of what `dealt_selection` deals and this server's share of `one`.

    With bit = u + v - 2uv and words = a + b, the product is ua + (v + (1 - 2v) u) b + v (1 - 2u) a.
    """
    share = np.empty(dealt.shape, np.uint64)
    u, bit = dealt[0], share[0]
    for at in range(len(v)):
        bit[at] = one - u[at] if v[at] else u[at]
    for row in range(len(b)):
        words, signed, product = b[row], dealt[row + 1], share[row + 1]
        for at in range(len(v)):
            product[at] = bit[at] * words[at] + signed[at] * v[at]
    return share


@kernel
def masked_bits(v: Array, u: Array, one: np.uint64, mask: Array) -> Array:
    """The first row of `selection`, less `mask`."""
    masked = np.empty(len(v), np.uint64)
    for at in range(len(v)):
        masked[at] = (one - u[at] if v[at] else u[at]) - mask[at]
    return masked
