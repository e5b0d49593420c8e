"""Sums of terms that obey a recurrence with quadratic coefficients, in wide floats.

Nothing is divided. The terms and the sum share one growing denominator, and the coefficients are stepped
by exact differences.
"""

import math
from typing import Any

import numpy as np

from numsearch.seeds.special.compiled import compiled
from numsearch.seeds.special.double_double import Pair, divide
from numsearch.seeds.special.powers import is_complex
from numsearch.seeds.special.wide import (
    MOST_LIMBS,
    Wide,
    new_wide,
    wide_add,
    wide_as_pair,
    wide_log2,
    wide_multiply,
    wide_negate,
    wide_set,
)

# A quadratic in n as its value and its first and second differences.
Quadratic = tuple[Wide, Wide, Wide]

# A denominator is only ever multiplied, so it needs no more than the result's precision.
SCALE_LIMBS: Any = np.int64(3)
# What one sum may spend, about a twentieth of a second.
MOST_WORK = 4e7


@compiled
def clear_quadratic(out: Quadratic) -> None:
    for k in range(3):
        wide_set(out[k], (0.0, 0.0))


@compiled
def add_to_quadratic(out: Quadratic, factor: Wide, slope: float, p: Pair, q: Pair) -> None:
    """Add factor (slope n + p) (n + q), exactly. n starts at zero."""
    rate, start, part = new_wide(), new_wide(), new_wide()
    wide_set(rate, (slope, 0.0))
    wide_multiply(rate, rate, factor, MOST_LIMBS)
    wide_set(start, p)
    wide_multiply(start, start, factor, MOST_LIMBS)
    wide_set(part, q)
    for difference, addend in ((out[1], start), (out[1], rate), (out[2], rate), (out[2], rate)):
        wide_add(difference, difference, addend, MOST_LIMBS)
    for difference, addend in ((out[0], start), (out[1], rate)):
        wide_multiply(addend, addend, part, MOST_LIMBS)
        wide_add(difference, difference, addend, MOST_LIMBS)


@compiled
def step_quadratic(quadratic: Quadratic) -> None:
    wide_add(quadratic[0], quadratic[0], quadratic[1], MOST_LIMBS)
    wide_add(quadratic[1], quadratic[1], quadratic[2], MOST_LIMBS)


@compiled
def wide_quotient(top: Wide, bottom: Wide, like: Any) -> tuple[Pair, float]:
    """top / bottom as a pair of the type of `like`, and a power of two."""
    above, above_twos = wide_as_pair(top, like)
    below, below_twos = wide_as_pair(bottom, like)
    return divide(above, below), above_twos - below_twos


@compiled
def term_work(z: Any, limbs: int) -> float:
    """The work of one term of a two-term recurrence in z. A three-term one takes about twice that."""
    return (70.0 + 7.0 * limbs) * (3.5 if is_complex(z) else 1.0)


@compiled
def three_term_sum(
    recurrence: tuple[Quadratic, Quadratic, Quadratic],
    state: tuple[Wide, Wide, Wide],
    limbs: int,
    fewest: float,
    most: float,
) -> float:
    """Sum t[0], t[1], ... where A(n) t[n + 2] = B(n) t[n + 1] + C(n) t[n], for the recurrence (A, B, C).

    The state is t[0], t[1] and their denominator. It becomes the sums of t[n] and of n t[n], and theirs. The
    sum stops after `fewest` terms, once two in a row are lost in the rounding of the largest. The result is
    the number of terms, or infinity if it was stopped at `most`.
    """
    ahead, middle, behind = recurrence
    total, term, scale = state
    earlier, partials, product = new_wide(), new_wide(), new_wide()
    wide_set(product, (0.0, 0.0))
    wide_add(earlier, total, product, limbs)
    wide_add(total, total, term, limbs)
    wide_add(partials, earlier, total, limbs)
    n, peak = 2.0, max(wide_log2(earlier), wide_log2(term)) - wide_log2(scale)
    finished = False
    while n < most and not finished:
        wide_multiply(product, earlier, behind[0], limbs)
        wide_multiply(earlier, term, ahead[0], limbs)
        wide_multiply(term, term, middle[0], limbs)
        wide_add(term, term, product, limbs)
        wide_multiply(total, total, ahead[0], limbs)
        wide_add(total, total, term, limbs)
        wide_multiply(partials, partials, ahead[0], limbs)
        wide_add(partials, partials, total, limbs)
        wide_multiply(scale, scale, ahead[0], SCALE_LIMBS)
        for k in range(3):
            step_quadratic(recurrence[k])
        n += 1.0
        height = max(wide_log2(term), wide_log2(earlier)) - wide_log2(scale)
        peak = max(peak, height)
        finished = n > fewest and height < peak - 64.0 * (limbs - 1)
    # The sum of k t[k] is n times the sum, less the sum of all partial sums.
    wide_set(product, (n, 0.0))
    wide_multiply(product, product, total, limbs)
    wide_negate(partials)
    wide_add(term, product, partials, limbs)
    return n if finished else math.inf
