"""Methods for Kummer's function M(a, b, x), which is scipy's `hyp1f1`."""

import math

import numpy as np

from numsearch.seeds.special.compiled import compiled
from numsearch.seeds.special.confluent_ladders import laguerre, m_ladder
from numsearch.seeds.special.confluent_sums import (
    asymptotic_sum,
    is_pole,
    kummer_sum,
    tail_factor,
)
from numsearch.seeds.special.double_double import (
    PAIR_ROUNDOFF,
    ROUNDOFF,
    Pair,
    add_float,
    negate,
    two_sum,
)
from numsearch.seeds.special.elementary import cospi
from numsearch.seeds.special.scaled import (
    Scaled,
    answer,
    exactly,
    exponential,
    over,
    over_gamma,
    plus,
    power,
    scaled,
    times,
)
from numsearch.seeds.special.three_term import MOST_STEPS, STEP_WORK, newest, rising

_REFUSED = (math.nan, math.inf, 3.0)
# The tolerance of a sum that is only rounded afterwards: a tenth of that rounding.
_FINAL = 0.1 * ROUNDOFF


@compiled
def m_undefined(a: float, b: float, x: float) -> bool:
    """b is a pole, and no negative integer a ends the series before it."""
    return is_pole((b, 0.0)) and not (b <= a < 0.0 and a == np.rint(a))


@compiled
def _to_positive_argument(a: float, b: float, x: float) -> tuple[Pair, Scaled]:
    """(c, factor) with M(a, b, x) = factor M(c, b, |x|), by Kummer's transformation, DLMF 13.2.39."""
    if x < 0.0:
        return two_sum(b, -a), exponential((x, 0.0))
    return (a, 0.0), ((1.0, 0.0), 0.0, 0.0)


@compiled
def m_quick_series(a: float, b: float, x: float) -> tuple[float, float, float]:
    """The power series in float64 (DLMF 13.2.2). Cheapest of all, where it is short and little cancels."""
    if abs(b) < 1e-250:  # It would magnify what underflow takes from the first numerator.
        return _REFUSED
    gap = abs(b - np.rint(b))
    term = total = 1.0
    spread = low = k = 0.0
    # Past these limits rounding leaves fewer than 13 digits.
    while k < 150.0 and abs(term) < 1e40 and spread < 1e3 * (1.0 + abs(total)):
        if a + k == 0.0 or x == 0.0:
            return total + low, ROUNDOFF * (1.0 + spread / abs(total)), 4.0 + 2.5 * k
        term *= (a + k) * x / ((b + k) * (k + 1.0))
        total, lost = two_sum(total, term)
        low += lost
        k += 1.0
        # Each ratio is rounded five times, and the roundings of a + k and b + k repeat from term to term.
        spread += abs(term) * (2.5 + 0.6 * k)
        if abs(term) < 0.1 * ROUNDOFF * abs(total):
            rest = abs(term) * tail_factor(a, b, x, k, gap)
            if rest < ROUNDOFF * abs(total) and abs(term) > 1e-280:
                return total + low, ROUNDOFF + (ROUNDOFF * spread + rest) / abs(total), 4.0 + 2.5 * k
    return math.nan, math.inf, 4.0 + 2.5 * k


@compiled
def m_series(a: float, b: float, x: float) -> tuple[float, float, float]:
    """The power series in double-double (DLMF 13.2.2). It bears the cancellation of about 15 digits."""
    if x == 0.0:
        return 1.0, 0.0, 3.0
    total, work = kummer_sum((a, 0.0), (b, 0.0), (x, 0.0), math.inf, _FINAL)
    return answer(total, work)


@compiled
def m_transformed_series(a: float, b: float, x: float) -> tuple[float, float, float]:
    """For x < 0: exp(x) times the series of M(b - a, b, -x), in double-double (DLMF 13.2.39)."""
    if x >= 0.0 or is_pole((b, 0.0)):
        return _REFUSED
    c, factor = _to_positive_argument(a, b, x)
    total, work = kummer_sum(c, (b, 0.0), (-x, 0.0), math.inf, _FINAL)
    return answer(times(factor, total), work + 60.0)


@compiled
def m_asymptotic(a: float, b: float, x: float) -> tuple[float, float, float]:
    """For |x| large beside the parameters: the expansion at infinity (DLMF 13.7.2)."""
    size = abs(x)
    c = two_sum(b, -a) if x < 0.0 else (a, 0.0)
    rest = add_float(negate(c), b) if x > 0.0 else (a, 0.0)
    if size < 30.0 or is_pole((b, 0.0)):
        return _REFUSED
    growing, work = asymptotic_sum(rest, add_float(negate(c), 1.0), (-size, 0.0))
    if not (growing[2] < 1e-9 * abs(growing[0][0]) or is_pole(c)):
        return math.nan, math.inf, work
    algebraic, more_work = asymptotic_sum(c, add_float(negate(rest), 1.0), (size, 0.0))
    cosine = cospi(c)
    algebraic = times(algebraic, scaled(cosine, 0.0, PAIR_ROUNDOFF))
    algebraic = times(algebraic, times(power((size, 0.0), negate(c)), over_gamma(rest)))
    if is_pole(c):
        growing = exactly((0.0, 0.0))
    growing = times(growing, times(power((size, 0.0), negate(rest)), over_gamma(c)))
    if x > 0.0:
        growing = times(growing, exponential((x, 0.0)))
    else:
        algebraic = times(algebraic, exponential((x, 0.0)))
    return answer(over(plus(growing, algebraic), over_gamma((b, 0.0))), work + more_work + 900.0)


@compiled
def m_laguerre(a: float, b: float, x: float) -> tuple[float, float, float]:
    """Where a or b - a is a negative integer: the recurrence of Laguerre's polynomials (DLMF 18.9.1)."""
    degree, argument, factor = -a, x, exactly((1.0, 0.0))
    if not is_pole((a, 0.0)):
        if is_pole((b, 0.0)) or not is_pole(two_sum(b, -a)):
            return _REFUSED
        degree, argument, factor = a - b, -x, exponential((x, 0.0))
    if degree > MOST_STEPS:
        return _REFUSED
    value = over(laguerre(degree, (b, 0.0), argument), rising((b, 0.0), degree))
    return answer(times(factor, value), 100.0 + 2.0 * STEP_WORK * degree)


@compiled
def m_recurrence(a: float, b: float, x: float) -> tuple[float, float, float]:
    """Where the series alternates and M may oscillate: stable recurrences in a and b (DLMF 13.3.1-2)."""
    # At a tiny x the series serves, and the variances of the recurrence could underflow.
    if abs(x) < 1e-30 or (a if x > 0.0 else b - a) >= 0.0 or is_pole((b, 0.0)):
        return _REFUSED
    c, factor = _to_positive_argument(a, b, x)
    state, common, work = m_ladder(c, (b, 0.0), (abs(x), 0.0))
    return answer(over(times(times(factor, common), newest(state)), over_gamma((b, 0.0))), work + 250.0)
