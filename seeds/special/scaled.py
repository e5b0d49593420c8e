"""Real or complex double-double numbers with an exponent of their own and a running error.

`(pair, twos, error)` stands for (pair +- error) 2^twos. A formula written with these neither overflows nor
underflows, and its error estimate comes with it. An exact result keeps an error of zero. The
elementary functions here are real; `complex_factors` has the others.
"""

import math

from numsearch.seeds.special.compiled import compiled
from numsearch.seeds.special.double_double import (
    PAIR_ROUNDOFF,
    ROUNDOFF,
    Pair,
    add,
    divide,
    multiply,
    negate,
    two_sum,
)
from numsearch.seeds.special.elementary import log, scaled_exp, times_power_of_two
from numsearch.seeds.special.gamma import reciprocal_gamma

Scaled = tuple[Pair, float, float]

UNKNOWN = ((0.0, 0.0), 0.0, math.inf)
# Mantissas stay between this and its reciprocal, so that their products and squares are far from the limits.
LARGEST_MANTISSA = 2.0**200
# Zero has the lowest exponent of all, so that it never decides the exponent of a sum.
_TWOS_OF_ZERO = -1e30


@compiled
def scaled(x: Pair, twos: float, error: float) -> Scaled:
    """(x +- error) 2^twos, with its mantissa brought into range."""
    size = abs(x[0]) + error
    if 1.0 / LARGEST_MANTISSA < size < LARGEST_MANTISSA:
        return x, twos, error
    if size == 0.0:
        return x, _TWOS_OF_ZERO, 0.0
    if not size < math.inf:
        return UNKNOWN
    shift = max(math.frexp(size)[1], -1000)
    factor = math.ldexp(1.0, -shift)
    return (x[0] * factor, x[1] * factor), twos + shift, error * factor


@compiled
def exactly(x: Pair) -> Scaled:
    return scaled(x, 0.0, 0.0)


@compiled
def times(x: Scaled, y: Scaled) -> Scaled:
    product = multiply(x[0], y[0])
    error = x[2] * (abs(y[0][0]) + y[2]) + y[2] * abs(x[0][0]) + PAIR_ROUNDOFF * abs(product[0])
    return scaled(product, x[1] + y[1], error)


@compiled
def over(x: Scaled, y: Scaled) -> Scaled:
    quotient = divide(x[0], y[0])
    error = (x[2] + abs(quotient[0]) * y[2]) / max(abs(y[0][0]) - y[2], 0.0)
    return scaled(quotient, x[1] - y[1], error + PAIR_ROUNDOFF * abs(quotient[0]))


@compiled
def in_units(x: Scaled, twos: float) -> tuple[Pair, float]:
    """The mantissa and the error for an exponent that is not below the number's own."""
    factor = times_power_of_two(1.0, x[1] - twos)
    return (x[0][0] * factor, x[0][1] * factor), x[2] * factor


@compiled
def plus(x: Scaled, y: Scaled) -> Scaled:
    twos = max(x[1], y[1])
    first, first_error = in_units(x, twos)
    second, second_error = in_units(y, twos)
    rounding = 2.0 * ROUNDOFF * (abs(first[1]) + abs(second[1]))
    return scaled(add(first, second), twos, first_error + second_error + rounding)


@compiled
def minus(x: Scaled, y: Scaled) -> Scaled:
    return plus(x, (negate(y[0]), y[1], y[2]))


@compiled
def exponential(x: Pair) -> Scaled:
    """exp(x) for an exact x. A huge one gives a stand-in that no power or gamma function can outweigh."""
    if abs(x[0]) > 2.0**50:
        return (1.0, 0.0), math.copysign(2.0**56, x[0]), 0.0
    mantissa, twos = scaled_exp(x)
    return mantissa, twos, PAIR_ROUNDOFF * (4.0 + abs(x[0]))


@compiled
def _from_logarithm(logarithm: Pair, uncertainty: float) -> Scaled:
    if not abs(logarithm[0]) < 2.0**44:
        return UNKNOWN
    mantissa, twos, error = exponential(logarithm)
    return mantissa, twos, error + 4.0 * PAIR_ROUNDOFF * (abs(logarithm[0]) + uncertainty)


@compiled
def power(x: Pair, exponent: Pair) -> Scaled:
    """x^exponent for positive x."""
    return _from_logarithm(multiply(log(x), exponent), abs(exponent[0]))


@compiled
def over_gamma(x: Pair) -> Scaled:
    """1 / Gamma(x), which is exactly zero at the poles."""
    logarithm, factor = reciprocal_gamma(x)
    return times(_from_logarithm(negate(logarithm), 20.0), exactly(factor))


@compiled
def rounded(x: Scaled) -> tuple[float, float]:
    """The nearest float and its relative error. An overflow or underflow that is certain has no error."""
    (high, low), twos, error = x
    high, _ = two_sum(high, low)
    value = times_power_of_two(high, twos)
    if error == 0.0:
        return value, ROUNDOFF
    if not error < 0.1 * abs(high):
        return value, math.inf
    if value == 0.0 or abs(times_power_of_two(high, twos - 1.0)) == math.inf:
        return value, ROUNDOFF
    return value, ROUNDOFF + error / abs(high)


@compiled
def answer(x: Scaled, work: float) -> tuple[float, float, float]:
    """What a method returns."""
    value, error = rounded(x)
    return value, error, work
