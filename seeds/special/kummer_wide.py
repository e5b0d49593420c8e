"""The series of Kummer's function M(a, b, x) in as many digits as its cancellation takes."""

import math

import numpy as np

from numsearch.seeds.special.compiled import compiled
from numsearch.seeds.special.confluent_sums import is_pole, still_grows, tail_factor
from numsearch.seeds.special.double_double import two_sum
from numsearch.seeds.special.scaled import UNKNOWN, Scaled, answer, over, scaled
from numsearch.seeds.special.wide import (
    MOST_LIMBS,
    new_wide,
    wide_add,
    wide_as_pair,
    wide_log2,
    wide_multiply,
    wide_set,
)

# About a sixth of a second, which is enough for some 15,000 terms that cancel.
_MOST_WORK = 1e8
_MOST_TERMS = 1.5e4


@compiled
def _wide_sum(a: float, b: float, x: float, limbs: int, allowed: float) -> tuple[Scaled, float, float]:
    """The sum, how many bits it lost to rounding and cancellation, and the work.

    The term and the sum are kept over a common denominator, so that nothing is divided until the end.
    """
    term, total, denominator = new_wide(), new_wide(), new_wide()
    argument, factor, count = new_wide(), new_wide(), new_wide()
    for number in (term, total, denominator):
        wide_set(number, (1.0, 0.0))
    wide_set(argument, (x, 0.0))
    gap = 1.0 if is_pole((b, 0.0)) else abs(b - np.rint(b))
    term_work = 150.0 + 9.0 * limbs
    largest = k = 0.0
    while a + k != 0.0:
        wide_set(factor, two_sum(a, k))
        wide_multiply(factor, factor, argument, MOST_LIMBS)
        wide_multiply(term, term, factor, limbs)
        wide_set(factor, two_sum(b, k))
        k += 1.0
        wide_set(count, (k, 0.0))
        wide_multiply(factor, factor, count, MOST_LIMBS)
        wide_multiply(denominator, denominator, factor, limbs)
        wide_multiply(total, total, factor, limbs)
        wide_add(total, total, term, limbs)
        largest = max(largest, wide_log2(term) - wide_log2(denominator))
        # Stop when the rest is below 2^-70 of the sum.
        fall = wide_log2(total) - wide_log2(term) - 70.0
        if fall > 0.0 and math.log2(tail_factor(a, b, x, k, gap)) < fall:
            break
        if k * term_work > allowed:
            return UNKNOWN, math.inf, k * term_work
    top, top_twos = wide_as_pair(total, x)
    bottom, bottom_twos = wide_as_pair(denominator, x)
    lost = largest - (top_twos - bottom_twos) + 2.0 * math.log2(4.0 + k)
    return (
        over(scaled(top, top_twos, 1e-20 * abs(top[0])), scaled(bottom, bottom_twos, 0.0)),
        lost,
        k * term_work,
    )


@compiled
def m_wide_series(a: float, b: float, x: float) -> tuple[float, float, float]:
    """The power series in rising precision (DLMF 13.2.2). Slow, but right wherever it ends in time."""
    limbs, work = np.int64(4), 0.0
    while not still_grows(a, b, x, _MOST_TERMS):
        total, lost, spent = _wide_sum(a, b, x, limbs, _MOST_WORK - work)
        work += spent
        if lost + 60.0 < 64.0 * (limbs - 1):
            return answer(total, work)
        if limbs == MOST_LIMBS and total[0][0] == 0.0 and total[2] == 0.0:  # A polynomial, summed exactly.
            return 0.0, 0.0, work
        if limbs == MOST_LIMBS or work > _MOST_WORK:
            break
        limbs = min(2 * limbs, MOST_LIMBS)
    return math.nan, math.inf, work + 3.0
