"""Methods for the parabolic cylinder function D_v(x) and its derivative, which is scipy's `pbdv`.

Each finds the Hermite function w = exp(x^2 / 4) D_v(x) and its derivative, which is v times that of order
v - 1 (DLMF 12.8.2). Kummer's functions enter with a = -v / 2 and the argument z = x^2 / 2.
"""

import math

from numsearch.seeds.special.compiled import compiled
from numsearch.seeds.special.confluent_ladders import m_ladder, u_ladder
from numsearch.seeds.special.confluent_sums import asymptotic_sum, is_pole, kummer_sum
from numsearch.seeds.special.double_double import PAIR_ROUNDOFF, Pair, multiply_float, two_product, two_sum
from numsearch.seeds.special.elementary import cospi
from numsearch.seeds.special.scaled import (
    Scaled,
    exactly,
    exponential,
    minus,
    over,
    over_gamma,
    plus,
    power,
    rounded,
    scaled,
    times,
)
from numsearch.seeds.special.three_term import MOST_STEPS, STEP_WORK, combine, from_one, newest, previous

_REFUSED = (complex(math.nan, math.nan), math.inf, 3.0)
# Below this the low part of a product is lost.
_UNDERFLOWING = 1e-290
_ROOT_TWO = ((1.4142135623730951, -9.667293313452913e-17), 0.0, PAIR_ROUNDOFF)
_ROOT_PI = ((1.772453850905516, -7.666586499825799e-17), 0.0, PAIR_ROUNDOFF)


@compiled
def _half_square(x: float) -> Pair:
    """x^2 / 2. Far out, where only the exponential matters, it stays finite."""
    x = min(abs(x), 1e150)
    return two_product(0.5 * x, x)


@compiled
def _by(x: Scaled, factor: float) -> Scaled:
    return times(x, exactly((factor, 0.0)))


@compiled
def _both(value: Scaled, slope: Scaled, factor: Scaled, work: float) -> tuple[complex, float, float]:
    """What a method returns, from the value and the derivative without their common factor."""
    first, first_error = rounded(times(factor, value))
    second, second_error = rounded(times(factor, slope))
    return complex(first, second), max(first_error, second_error), work + 150.0


@compiled
def _damping(x: float) -> Scaled:
    """exp(-x^2 / 4)."""
    return exponential(multiply_float(_half_square(x), -0.5))


@compiled
def d_hermite(v: float, x: float) -> tuple[complex, float, float]:
    """For v = 0, 1, 2, ...: the recurrence of Hermite's polynomials (DLMF 12.7.2)."""
    if not (is_pole((-v, 0.0)) and v < MOST_STEPS) or 0.0 < abs(x) < _UNDERFLOWING:
        return _REFUSED
    state = from_one(v, ((x, 0.0), 0.0), ((0.0, 0.0), 1.0), ((1.0, 0.0), 0.0))
    slope = newest(combine(state, (-0.5 * x, 0.0), (-v, 0.0), (1.0, 0.0)))
    return _both(newest(state), slope, _damping(x), STEP_WORK * v)


@compiled
def _expansion(v: float, x: float, z: Pair) -> tuple[Scaled, Scaled, float]:
    """For x > 0, the recessive solution (z > 0) or the dominant one (z < 0) of order v, without its
    exponential; its derivative likewise; and the work."""
    # The dominant solution is the recessive one of order -v - 1 on the imaginary axis.
    first, second, third = (-0.5 * v, 0.0), two_sum(0.5, -0.5 * v), two_sum(1.0, -0.5 * v)
    order, sign = (v, 0.0), -1.0
    if z[0] < 0.0:
        first, second, third = two_sum(0.5, 0.5 * v), two_sum(1.0, 0.5 * v), two_sum(1.5, 0.5 * v)
        order, sign = two_sum(-1.0, -v), 1.0
    value, work = asymptotic_sum(first, second, z)
    if not value[2] < math.inf:
        return value, value, work
    lower, more_work = asymptotic_sum(second, third, z)
    slope = plus(over(times(lower, exactly(order)), exactly((x, 0.0))), _by(value, sign * 0.5 * x))
    factor = power((x, 0.0), order)
    return times(factor, value), times(factor, slope), work + more_work + 150.0


@compiled
def d_asymptotic(v: float, x: float) -> tuple[complex, float, float]:
    """For |x| large beside the order: the expansions at infinity (DLMF 12.9.1-2, joined by 12.2.15)."""
    if abs(x) < 7.0 or abs(x) < math.sqrt(abs(v)):
        return _REFUSED
    z, damping = _half_square(x), _damping(x)
    value, slope, work = _expansion(v, abs(x), z)
    if x > 0.0 or not value[2] < math.inf:
        return _both(value, slope, damping, work)
    dominant, dominant_slope, more_work = _expansion(v, -x, (-z[0], -z[1]))
    weight = over(times(times(_ROOT_TWO, _ROOT_PI), over_gamma((-v, 0.0))), damping)
    cosine = times(scaled(cospi((v, 0.0)), 0.0, PAIR_ROUNDOFF), damping)
    value = plus(times(cosine, value), times(weight, dominant))
    slope = plus(times(cosine, slope), times(weight, dominant_slope))
    return _both(value, _by(slope, -1.0), exactly((1.0, 0.0)), work + more_work + 350.0)


@compiled
def _from_even_and_odd(
    v: float, x: float, even: tuple[Scaled, Scaled], odd: tuple[Scaled, Scaled], work: float
) -> tuple[complex, float, float]:
    """D from the even and the odd solution of Hermite's equation, each with its derivative (DLMF 12.4.1)."""
    even_weight = over_gamma(two_sum(0.5, -0.5 * v))
    odd_weight = times(_ROOT_TWO, over_gamma((-0.5 * v, 0.0)))
    value = minus(times(even_weight, even[0]), times(odd_weight, odd[0]))
    slope = minus(times(even_weight, even[1]), times(odd_weight, odd[1]))
    factor = times(times(_ROOT_PI, power((2.0, 0.0), (0.5 * v, 0.0))), _damping(x))
    return _both(value, minus(slope, _by(_by(value, 0.5), x)), factor, work + 550.0)


@compiled
def d_series(v: float, x: float) -> tuple[complex, float, float]:
    """For small |x|, or negative x and v: the power series, in double-double (DLMF 12.4.1, 12.7.12-13)."""
    z, a, shifted = _half_square(x), (-0.5 * v, 0.0), two_sum(0.5, -0.5 * v)
    # The logarithm of what cancels, between the two solutions or among the terms of each.
    root = math.sqrt(abs(v))
    between = z[0] + 2.0 * x * root if v < 0.0 else z[0] - x * root
    if (x > 0.0 and between > 50.0) or (v > 0.0 and abs(x) * root - 0.7 * z[0] > 50.0):
        return _REFUSED
    if (
        x < -30.0 and 0.0 < abs(v) < _UNDERFLOWING
    ):  # Half of v is inexact, and the result may be a multiple of it.
        return _REFUSED
    if z[0] < 1e-200:  # Its square would underflow, and only the first terms count.
        one = exactly((1.0, 0.0))
        return _from_even_and_odd(v, x, (one, _by(_by(one, -v), x)), (_by(one, x), one), 0.0)
    half, three_halves = (0.5, 0.0), (1.5, 0.0)
    even, work_1 = kummer_sum(a, half, z, math.inf, PAIR_ROUNDOFF)
    even_slope, work_2 = kummer_sum(two_sum(1.0, a[0]), three_halves, z, math.inf, PAIR_ROUNDOFF)
    odd, work_3 = kummer_sum(shifted, three_halves, z, math.inf, PAIR_ROUNDOFF)
    odd_slope, work_4 = kummer_sum(shifted, half, z, math.inf, PAIR_ROUNDOFF)
    work = work_1 + work_2 + work_3 + work_4
    return _from_even_and_odd(v, x, (even, _by(_by(even_slope, -v), x)), (_by(odd, x), odd_slope), work)


@compiled
def _kummer_pair(a: Pair, z: Pair) -> tuple[Scaled, Scaled, float]:
    """M(a, 1/2, z), M(a, 3/2, z) and the work, for a < 0."""
    state, factor, work = m_ladder(a, (0.5, 0.0), z)
    factor = times(factor, _ROOT_PI)
    return times(factor, newest(state)), _by(times(factor, previous(state)), 0.5), work


@compiled
def d_kummer_recurrence(v: float, x: float) -> tuple[complex, float, float]:
    """For v > 1 and x < 0: the even and odd solutions by recurrences in M's parameters (DLMF 12.7.12-13)."""
    if v <= 1.0 or x > -1e-8:
        return _REFUSED
    z = _half_square(x)
    even, raised, work = _kummer_pair((-0.5 * v, 0.0), z)
    odd_slope, odd, more_work = _kummer_pair(two_sum(0.5, -0.5 * v), z)
    even_slope = _by(minus(even, times(raised, exactly(two_sum(1.0, v)))), x)  # DLMF 13.3.20
    return _from_even_and_odd(v, x, (even, even_slope), (_by(odd, x), odd_slope), work + more_work)


@compiled
def d_miller(v: float, x: float) -> tuple[complex, float, float]:
    """For positive x that is not small: Miller's algorithm for U(-v / 2, 1/2, x^2 / 2) (DLMF 12.7.14)."""
    # It takes 1000 / x^2 steps. Below this limit the power series loses nothing.
    if not x * math.sqrt(1.0 + abs(v)) > 2.0:
        return _REFUSED
    z = _half_square(x)
    state, factor, work = u_ladder((-0.5 * v, 0.0), (0.5, 0.0), z)
    # DLMF 13.3.27
    slope = over(newest(combine(state, (-2.0, 0.0), z, (-1.0, 0.0))), exactly((x, 0.0)))
    factor = times(times(factor, power((2.0, 0.0), (0.5 * v, 0.0))), _damping(x))
    return _both(previous(state), slope, factor, work + 200.0)
