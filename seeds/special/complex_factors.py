"""Gamma functions and powers of complex pairs, kept as logarithms until they are multiplied together."""

import math

import numpy as np

from numsearch.seeds.special.compiled import compiled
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
)
from numsearch.seeds.special.gamma import HALF_LOG_TWO_PI, LOG_RESCALE, STIRLING
from numsearch.seeds.special.powers import exponential, modulus, principal_log, size
from numsearch.seeds.special.scaled import Scaled, minus, plus, scaled

# (logarithm, multiplier, spread) stands for multiplier * exp(logarithm), with a relative error of `spread`
# roundings of a pair.
Factor = tuple[Pair, Pair, float]

ZERO, ONE = (0j, 0j), (1 + 0j, 0j)
NOT_KNOWN = (ZERO, 0.0, math.inf)
# How far a parameter is moved either way from a pole that cancels. The mean of the two values is off by about
# the square of this, and the poles take ten of double-double's digits.
NUDGE = 2.0**-34
# From here the first term that `STIRLING` leaves out is below 2^-106, on the imaginary axis too.
_STIRLING_FROM = 22.0
# Its later terms are below 2^-53 there, so float64 serves for them.
_STIRLING_PAIRS = 5
# A millisecond's worth of shifts.
_LOWEST_ARGUMENT = -5e4


@compiled
def ends_after(x: Pair) -> float:
    """The degree of a series that has x above the line: infinite unless x is one of 0, -1, -2, ..."""
    return -x[0].real if x[0] == np.rint(x[0].real) and x[0].real <= 0.0 and x[1] == 0.0 else math.inf


@compiled
def reciprocal_gamma_factor(x: Pair) -> Factor:
    """1 / Gamma(x), by shifting (DLMF 5.5.1) and Stirling's series (5.11.1). Exactly zero at a pole."""
    if not x[0].real > _LOWEST_ARGUMENT:
        return ZERO, ONE, math.inf
    logarithm, multiplier, shifts, y = ZERO, ONE, 0.0, x
    while y[0].real < 0.0 or modulus(y[0]) < _STIRLING_FROM:
        multiplier, shifts = multiply(multiplier, y), shifts + 1.0
        y = add_float(x, shifts)
        while not (2.0**-128 < size(multiplier[0]) < 2.0**128 or multiplier[0] == 0.0):
            if not size(multiplier[0]) < math.inf:
                return ZERO, ONE, math.inf
            sign = 1.0 if size(multiplier[0]) > 1.0 else -1.0
            multiplier = multiply_float(multiplier, 2.0 ** (-128.0 * sign))
            logarithm = add(logarithm, multiply_float(LOG_RESCALE, sign))
    inverse = divide(ONE, y)
    square, rough = multiply(inverse, inverse), 0j
    for k in range(len(STIRLING) - 1, _STIRLING_PAIRS - 1, -1):
        rough = rough * square[0] + STIRLING[k, 0]
    tail = (rough, 0j)
    for k in range(_STIRLING_PAIRS - 1, -1, -1):
        tail = add(multiply(tail, square), (STIRLING[k, 0], STIRLING[k, 1]))
    leading = multiply(add_float(y, -0.5), principal_log(y))
    stirling = add(subtract(leading, y), add(multiply(tail, inverse), HALF_LOG_TWO_PI))
    return subtract(logarithm, stirling), multiplier, shifts + 2.0 * size(leading[0]) + size(logarithm[0])


@compiled
def exp_factor(x: Pair) -> Factor:
    return x, ONE, size(x[0])


@compiled
def power_factor(log_base: Pair, exponent: Pair) -> Factor:
    return multiply(log_base, exponent), ONE, size(exponent[0]) * (1.0 + size(log_base[0]))


@compiled
def factor_product(x: Factor, y: Factor) -> Factor:
    return add(x[0], y[0]), multiply(x[1], y[1]), x[2] + y[2]


@compiled
def factor_quotient(x: Factor, y: Factor) -> Factor:
    return add(x[0], negate(y[0])), divide(x[1], y[1]), x[2] + y[2]


@compiled
def times_factor(x: Scaled, factor: Factor) -> Scaled:
    """A factor of zero gives zero, even if x is not known."""
    logarithm, multiplier, spread = factor
    if multiplier[0] == 0.0:
        return scaled(ZERO, 0.0, 0.0)
    if not spread < 2.0**50:  # Reducing the logarithm would fail.
        return NOT_KNOWN
    mantissa, twos = exponential(logarithm)
    weight = multiply(mantissa, multiplier)
    error = size(weight[0]) * (x[2] + 4.0 * PAIR_ROUNDOFF * (4.0 + spread) * size(x[0][0]))
    return scaled(multiply(x[0], weight), x[1] + twos, error)


@compiled
def is_nearly_whole(x: Pair) -> bool:
    return size(add_float(x, -np.rint(x[0].real))[0]) < 0.5 * NUDGE


@compiled
def nudged_mean(up: Scaled, down: Scaled, log_base: Pair) -> Scaled:
    """The mean of the values at a parameter plus and minus `NUDGE`, if that is an exponent of the base."""
    change, twos, error = minus(up, down)
    # The curvature is taken as the slope times a bound on the logarithmic slope of the factors.
    curvature = (size(change[0]) + error) * NUDGE * (20.0 + 2.0 * size(log_base[0]))
    total = plus(plus(up, down), scaled(ZERO, twos, curvature))
    return total[0], total[1] - 1.0, total[2]


@compiled
def is_within(x: Scaled, tolerance: float) -> bool:
    return x[2] <= tolerance * size(x[0][0])
