"""Methods for Tricomi's function U(a, b, x), which is scipy's `hyperu`."""

import math

import numpy as np

from numsearch.seeds.special.compiled import compiled
from numsearch.seeds.special.confluent_ladders import laguerre, u_climb
from numsearch.seeds.special.confluent_sums import (
    MOST_TERMS,
    TERM_WORK,
    asymptotic_sum,
    is_pole,
    kummer_sum,
)
from numsearch.seeds.special.double_double import (
    PAIR_ROUNDOFF,
    Pair,
    add,
    add_float,
    divide,
    multiply,
    multiply_float,
    negate,
    subtract,
    two_sum,
)
from numsearch.seeds.special.elementary import PI, cospi, log, parity, sinpi, split_integer
from numsearch.seeds.special.quotients import exp_quotient, log_gamma_quotient
from numsearch.seeds.special.scaled import (
    UNKNOWN,
    Scaled,
    answer,
    exactly,
    over,
    over_gamma,
    plus,
    power,
    scaled,
    times,
)
from numsearch.seeds.special.three_term import MOST_STEPS, STEP_WORK, rising

_REFUSED = (math.nan, math.inf, 3.0)
# Within this distance of an integer b the limit form applies; beyond it the plain one loses under 3 digits.
_NEAR_INTEGER = 0.002


@compiled
def u_undefined(a: float, b: float, x: float) -> bool:
    """U is not real for negative x, and as a rule is infinite at zero unless b < 1."""
    return x < 0.0 or (x == 0.0 and b >= 1.0)


@compiled
def _to_large_b(a: float, b: float, x: float) -> tuple[Pair, Pair, Scaled]:
    """(c, d, factor) with U(a, b, x) = factor U(c, d, x) and d from 1, by DLMF 13.2.40."""
    if b < 1.0:
        return add_float(two_sum(a, -b), 1.0), two_sum(2.0, -b), power((x, 0.0), two_sum(1.0, -b))
    return (a, 0.0), (b, 0.0), ((1.0, 0.0), 0.0, 0.0)


@compiled
def _series_cancel(a: float, b: float, x: float) -> bool:
    """Whether the series at zero would lose over 20 digits, judged by the growth of M beside U."""
    a, b = (a, b) if b >= 1.0 else (a - b + 1.0, 2.0 - b)
    reach = (4.0 if a > 0.0 else 1.0) * abs(a) * x
    return x > b + 46.0 + 3.0 * math.sqrt(46.0 * b) or reach > 23.0 * (23.0 + 4.0 * b)


@compiled
def u_at_zero(a: float, b: float, x: float) -> tuple[float, float, float]:
    """For x = 0 and b < 1: a quotient of gamma functions (DLMF 13.2.22)."""
    if x != 0.0 or b >= 1.0:
        return _REFUSED
    return answer(over(over_gamma(add_float(two_sum(a, -b), 1.0)), over_gamma(two_sum(1.0, -b))), 350.0)


@compiled
def u_asymptotic(a: float, b: float, x: float) -> tuple[float, float, float]:
    """For large x, or where a or a - b + 1 is a negative integer: the series in 1 / x (DLMF 13.7.3)."""
    shifted = add_float(two_sum(a, -b), 1.0)
    if not (x > 20.0 or (x > 0.0 and (is_pole((a, 0.0)) or is_pole(shifted)))):
        return _REFUSED
    total, work = asymptotic_sum((a, 0.0), shifted, (x, 0.0))
    return answer(times(total, power((x, 0.0), (-a, 0.0))), work + 100.0)


@compiled
def u_laguerre(a: float, b: float, x: float) -> tuple[float, float, float]:
    """Where a or a - b + 1 is a negative integer: Laguerre's polynomials by recurrence (DLMF 13.6.19)."""
    degree, order, factor = -a, (b, 0.0), exactly((1.0, 0.0))
    if not is_pole((a, 0.0)):
        shifted = add_float(two_sum(a, -b), 1.0)
        if x <= 0.0 or not is_pole(shifted):
            return _REFUSED
        degree, order, factor = -shifted[0], two_sum(2.0, -b), power((x, 0.0), two_sum(1.0, -b))
    if degree > MOST_STEPS:
        return _REFUSED
    factor = times(factor, exactly((parity(degree), 0.0)))
    return answer(times(factor, laguerre(degree, order, x)), 60.0 + STEP_WORK * degree)


@compiled
def u_connection(a: float, b: float, x: float) -> tuple[float, float, float]:
    """For small x and b not an integer: two power series, in double-double (DLMF 13.2.42)."""
    if x <= 0.0 or b == np.rint(b) or _series_cancel(a, b, x):
        return _REFUSED
    shifted, argument = add_float(two_sum(a, -b), 1.0), (x, 0.0)
    regular, work = kummer_sum((a, 0.0), (b, 0.0), argument, math.inf, PAIR_ROUNDOFF)
    singular, more_work = kummer_sum(shifted, two_sum(2.0, -b), argument, math.inf, PAIR_ROUNDOFF)
    regular = over(times(regular, over_gamma(shifted)), over_gamma(two_sum(1.0, -b)))
    singular = over(times(singular, over_gamma((a, 0.0))), over_gamma(two_sum(b, -1.0)))
    total = plus(regular, times(singular, power(argument, two_sum(1.0, -b))))
    return answer(total, work + more_work + 800.0)


@compiled
def _first_terms(a: Pair, whole: float, offset: Pair, x: float) -> tuple[Pair, Pair, float, Scaled]:
    """The first q and (p - q) / e of `_paired_series`, the error of the latter, and their common factor.

    p = 1 / Gamma(a) and q = x^e Gamma(1 - e) m! / (Gamma(a - e) Gamma(m + 1 + e)), where b = m + 1 + e.
    """
    reflected = a[0] < 0.5  # DLMF 5.5.3 then keeps the poles out of the logarithms.
    positive = add_float(negate(a), 1.0) if reflected else a
    slope = add(log((x, 0.0)), log_gamma_quotient(positive, offset if reflected else negate(offset)))
    slope = subtract(slope, log_gamma_quotient((1.0, 0.0), negate(offset)))
    slope = subtract(slope, log_gamma_quotient((whole + 1.0, 0.0), offset))
    growth = multiply(slope, exp_quotient(multiply(slope, offset)))
    ratio = add_float(multiply(growth, offset), 1.0)
    error = 16.0 * PAIR_ROUNDOFF * (abs(growth[0]) + 16.0 * ratio[0])
    if not reflected:
        return ratio, negate(growth), error, over_gamma(a)
    half = multiply_float(offset, 0.5)
    sine, shifted_sine = divide(sinpi(a), PI), divide(sinpi(subtract(a, offset)), PI)
    sinc = divide(sinpi(half), multiply(half, PI)) if abs(half[0]) > 1e-20 else (1.0, 0.0)
    sine_slope = multiply(cospi(subtract(a, half)), sinc)  # DLMF 4.21.7
    difference = subtract(multiply(ratio, sine_slope), multiply(growth, sine))
    return multiply(ratio, shifted_sine), difference, error, over(exactly((1.0, 0.0)), over_gamma(positive))


@compiled
def _paired_series(a: Pair, whole: float, offset: Pair, x: float) -> tuple[Scaled, float]:
    """The sum of (p - q) / e over the terms p and q of the two series that share a pole, and the work."""
    term, difference, difference_error, factor = _first_terms(a, whole, offset, x)
    total, error, k = difference, difference_error, 0.0
    while k < MOST_TERMS and error < 1e250:
        upper, count, index = add_float(a, k), k + 1.0, whole + k + 1.0
        lowered, raised = add_float(negate(offset), count), add_float(offset, index)
        # The ratios of p and of q are (a + k - e) x / (lowered index) and (a + k) x / (raised count).
        p_scale = divide((x, 0.0), multiply_float(lowered, index))
        q_scale = divide((x, 0.0), multiply_float(raised, count))
        p_ratio = multiply(subtract(upper, offset), p_scale)
        gain = divide(multiply_float(upper, count + index), multiply_float(raised, count))
        source = multiply(term, multiply(add_float(gain, -1.0), p_scale))
        difference = add(multiply(difference, p_ratio), source)
        term = multiply(term, multiply(upper, q_scale))
        total = add(total, difference)
        k += 1.0
        rounding = PAIR_ROUNDOFF * (4.0 * abs(difference[0]) + (256.0 + k) * abs(source[0]))
        difference_error = difference_error * abs(p_ratio[0]) + rounding
        error += difference_error + PAIR_ROUNDOFF * abs(total[0])
        falling = x * max(1.0, abs(upper[0]) / count) < 0.5 * index
        if falling and abs(difference[0]) + abs(term[0]) < 0.1 * error:
            return times(factor, scaled(total, 0.0, error)), 1500.0 + 4.0 * TERM_WORK * k
    return UNKNOWN, 1500.0 + 4.0 * TERM_WORK * k


@compiled
def u_limit_series(a: float, b: float, x: float) -> tuple[float, float, float]:
    """For small x and b at or next to an integer: the logarithmic series (DLMF 13.2.9), in double-double.

    The terms of DLMF 13.2.42 whose poles cancel are subtracted analytically, as in Temme (1983).
    """
    if x <= 0.0 or abs(b - np.rint(b)) > _NEAR_INTEGER or abs(b) > MOST_STEPS or _series_cancel(a, b, x):
        return _REFUSED
    c, d, factor = _to_large_b(a, b, x)
    order = add_float(d, -1.0)
    whole, offset = split_integer(order)
    shifted, argument = (a, 0.0) if b < 1.0 else subtract(c, order), (x, 0.0)
    total, work = _paired_series(c, whole, offset, x)
    weight = times(rising(shifted, whole), exactly((parity(whole), 0.0)))
    weight = times(times(weight, power(argument, negate(offset))), over_gamma((whole + 1.0, 0.0)))
    total = over(times(total, weight), over_gamma(add_float(offset, 1.0)))
    if whole > 0.0:
        finite, more_work = kummer_sum(shifted, add_float(negate(order), 1.0), argument, whole, PAIR_ROUNDOFF)
        weight = over(times(power(argument, negate(order)), over_gamma(c)), over_gamma(order))
        total, work = plus(total, times(finite, weight)), work + more_work + 450.0
    return answer(times(factor, total), work + 600.0 + STEP_WORK * whole)


@compiled
def u_recurrence(a: float, b: float, x: float) -> tuple[float, float, float]:
    """Unless x is small: Miller's algorithm in a, then stable recurrences in a and b (DLMF 13.3.7-8)."""
    if x <= 0.0:
        return _REFUSED
    c, d, factor = _to_large_b(a, b, x)
    value, work = u_climb(c, d, x)
    return answer(times(factor, value), work + 250.0)
