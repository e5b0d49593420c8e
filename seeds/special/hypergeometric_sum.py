"""The generalised hypergeometric series, summed in as much precision as its cancellation needs."""

import math

import numpy as np

from numsearch.seeds.special.compiled import compiled
from numsearch.seeds.special.double_double import PAIR_ROUNDOFF, Pair, add, add_float, divide, multiply
from numsearch.seeds.special.scaled import UNKNOWN, Scaled, scaled
from numsearch.seeds.special.wide import MOST_LIMBS, new_wide, wide_add, wide_as_pair, wide_multiply, wide_set

Parameters = tuple[Pair, Pair]

ABSENT = (math.nan, 0.0)
"""Stands for a parameter that a series does not have."""

# Together these keep a call under a tenth of a second.
_MOST_TERMS = 20_000.0
_MOST_LIMB_TERMS = 2e6
# The bits to get right: some more than a float has, for the formulas that go on to subtract.
_WANTED_BITS = 72.0


@compiled
def _ratio(tops: Parameters, bottoms: Parameters, z: Pair, k: float) -> Pair:
    """Term k + 1 over term k."""
    above, below = z, (k + 1.0, 0.0)
    for top in tops:
        if not math.isnan(top[0]):
            above = multiply(above, add_float(top, k))
    for bottom in bottoms:
        if not math.isnan(bottom[0]):
            below = multiply(below, add_float(bottom, k))
    return divide(above, below)


@compiled
def _pair_sum(tops: Parameters, bottoms: Parameters, z: Pair, bits: float) -> tuple[Scaled, float, float]:
    """The sum, the terms taken until they fall `bits` below the largest, and log2 of that largest."""
    # Terms can grow again where a denominator passes zero, or while a numerator outgrows it.
    turning = 0.0
    for parameter in tops + bottoms:
        if parameter[0] < 0.0:
            turning = max(turning, 1.0 - parameter[0])
    term, total, twos, k = (1.0, 0.0), (1.0, 0.0), 0.0, 0.0
    size = largest = 0.0
    while k < _MOST_TERMS:
        ratio = _ratio(tops, bottoms, z, k)
        if not math.isfinite(ratio[0]):
            break
        term, k = multiply(term, ratio), k + 1.0
        total = add(total, term)
        size += math.log2(abs(ratio[0]))
        largest = max(largest, size)
        if abs(term[0]) > 2.0**300:
            term, total = (term[0] / 2.0**300, term[1] / 2.0**300), (total[0] / 2.0**300, total[1] / 2.0**300)
            twos += 300.0
        if ratio[0] == 0.0 or (k > turning and abs(ratio[0]) < 0.999 and size < largest - bits - 10.0):
            return scaled(total, twos, 4.0 * k * PAIR_ROUNDOFF * 2.0 ** (largest - twos)), k, largest
    return UNKNOWN, math.inf, largest


@compiled
def _wide_sum(tops: Parameters, bottoms: Parameters, z: Pair, terms: float, limbs: int) -> tuple[Pair, float]:
    """A mantissa and its power of two. Sum and term share a denominator, divided out at the end."""
    term, total, denominator = new_wide(), new_wide(), new_wide()
    factor, below, index = new_wide(), new_wide(), new_wide()
    for number in (term, total, denominator):
        wide_set(number, (1.0, 0.0))
    for k in range(int(terms)):
        wide_set(index, (float(k), 0.0))
        wide_set(factor, z)
        wide_multiply(term, term, factor, limbs)
        wide_set(below, (k + 1.0, 0.0))
        for position, parameter in enumerate(tops + bottoms):
            if not math.isnan(parameter[0]):
                wide_set(factor, parameter)
                wide_add(factor, factor, index, MOST_LIMBS)
                product = term if position < len(tops) else below
                wide_multiply(product, product, factor, limbs)
        wide_multiply(denominator, denominator, below, limbs)
        wide_multiply(total, total, below, limbs)
        wide_add(total, total, term, limbs)
    top, top_twos = wide_as_pair(total, 0.0)
    bottom, bottom_twos = wide_as_pair(denominator, 0.0)
    return divide(top, bottom), top_twos - bottom_twos


@compiled
def hypergeometric_sum(tops: Parameters, bottoms: Parameters, z: Pair) -> tuple[Scaled, float]:
    """pFq(tops; bottoms; z) for p and q up to two (DLMF 16.2.1), and the work."""
    total, terms, largest = _pair_sum(tops, bottoms, z, 105.0)
    work = 30.0 * min(terms, _MOST_TERMS)
    limbs = np.int64(2 + max(2.0, (largest + _WANTED_BITS) // 64.0))
    for _ in range(4):
        if total[2] <= 2.0**-_WANTED_BITS * abs(total[0][0]) or limbs > MOST_LIMBS:
            break
        bits = 64.0 * (limbs - 1)
        terms = _pair_sum(tops, bottoms, z, bits)[1]
        if terms * limbs > _MOST_LIMB_TERMS:
            break
        mantissa, twos = _wide_sum(tops, bottoms, z, terms, limbs)
        work += terms * (200.0 + 15.0 * limbs)
        lost = largest + math.log2(16.0 * terms) - bits
        if mantissa[0] == 0.0:
            total = scaled(mantissa, lost, 1.0)
        else:
            total = scaled(mantissa, twos, 4.0 * PAIR_ROUNDOFF + 2.0 ** min(lost - twos, 100.0))
        limbs *= 2
    return total, work
