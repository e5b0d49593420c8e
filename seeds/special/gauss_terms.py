"""The two terms of the formulas that connect the Gauss function with z = 1 and z = infinity.

With s = c - a - b and w = 1 - z (DLMF 15.8.4),

    F(a, b; c; z) = G(c) G(s) / (G(c - a) G(c - b)) F(a, b; 1 - s; w)
                    + G(c) G(-s) / (G(a) G(b)) w^s F(c - a, c - b; 1 + s; w),

where G is the gamma function. After Pfaff's transformation it is the formula about infinity (15.8.3), with
s = b - a and w = 1 / (1 - z). `expand` takes the one whose series converge faster. For complex z those may
in turn be summed in 1 - 1 / z or 1 / z (15.8.5, 15.8.2).
"""

import math
from typing import Any

import numpy as np

from numsearch.seeds.special.compiled import compiled
from numsearch.seeds.special.double_double import (
    PAIR_ROUNDOFF,
    ROUNDOFF,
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
from numsearch.seeds.special.elementary import times_power_of_two
from numsearch.seeds.special.gamma import quick_gamma_ratios, reciprocal_gamma
from numsearch.seeds.special.gauss_forms import Series, degree
from numsearch.seeds.special.gauss_sums import Sum
from numsearch.seeds.special.powers import (
    exponential,
    is_complex,
    one_minus,
    principal_log,
    quick_exponential,
    quick_principal_log,
    size,
)

# The two series, s, and whether they are about infinity.
Expansion = tuple[Series, Series, Pair, bool]
# (logarithm, factor, log(rest / bottom), relative error) of a series' coefficient factor * exp(logarithm).
Coefficient = tuple[Pair, Pair, Pair, float]
# (mantissa, power of two, relative error of the coefficient, relative error of the series).
Term = tuple[Pair, float, float, float]
# (mantissa, power of two, relative error, the series most worth summing more precisely or -1 for neither).
Total = tuple[Pair, float, float, int]

# A series that adds less than this to the estimated error seldom costs the 15th digit.
_ENOUGH = 3e-15
# If the coefficients alone leave this error, another method has to be tried in any case.
_HOPELESS = 1e-13


@compiled
def _complement(x: Pair) -> Pair:
    return add_float(negate(x), 1.0)


@compiled
def expand(a: float, b: Pair, c: float, z: Any) -> Expansion:
    zero = z - z
    one, gap = (zero + 1.0, zero), one_minus(z)
    c_less_a, c_less_b = two_sum(c, -a), add_float(negate(b), c)
    # This compares the smaller of |1 / (1 - z)| and |1 / z| with the smaller of |1 - z| and |1 - 1 / z|.
    near, far = abs(gap[0]), abs(z)
    at_infinity = z.real < 0.0 or near * max(near, far) > max(1.0, far)
    if at_infinity:
        s, top, bottom, rest = add_float(b, -a), one, gap, (-z, zero)
        b, c_less_b = c_less_b, b
    else:
        s, top, bottom, rest = subtract(c_less_a, b), gap, one, (z, zero)
    first = ((a, 0.0), b, _complement(s), top, bottom, rest, _complement(c_less_b), _complement(c_less_a))
    second = (c_less_a, c_less_b, add_float(s, 1.0), top, bottom, rest, _complement(b), two_sum(1.0, -a))
    return first, second, s, at_infinity


@compiled
def is_singular(expansion: Expansion, c: float, z: Any) -> bool:
    """Whether the formula has a pole or a branch point here, or no real value."""
    s = expansion[2]
    whole = s[1] == 0.0 and s[0] == np.rint(s[0])
    return (
        whole or z == 0.0 or z == 1.0 or degree((c, 0.0)) < math.inf or (not is_complex(z) and z.real > 1.0)
    )


@compiled
def _log_powers(expansion: Expansion, log_gap: Pair) -> tuple[Pair, Pair]:
    """The logarithm of the power of 1 - z in each term."""
    first, second, s, at_infinity = expansion
    if at_infinity:
        return multiply(log_gap, negate(first[0])), multiply(log_gap, negate(second[1]))
    return multiply_float(log_gap, 0.0), multiply(log_gap, s)


@compiled
def quick_coefficients(expansion: Expansion, c: float, z: Any) -> tuple[Coefficient, Coefficient]:
    """What multiplies each series, good to float64."""
    first, second, s, at_infinity = expansion
    log_gap, log_base = quick_principal_log(one_minus(z)), quick_principal_log(first[5])
    log_base = subtract(log_base, log_gap) if at_infinity else log_base
    log_powers = _log_powers(expansion, log_gap)
    ratios = quick_gamma_ratios(((c, 0.0), s, second[0], second[1], (c, 0.0), negate(s), first[0], first[1]))
    error = 4.0 * ROUNDOFF + 1e-20 * (abs(c) + abs(s[0]) + abs(first[0][0]))
    return (
        (add(log_powers[0], ratios[0][0]), (ratios[0][1], 0.0), log_base, error),
        (add(log_powers[1], ratios[1][0]), (ratios[1][1], 0.0), log_base, error),
    )


@compiled
def pair_coefficients(expansion: Expansion, c: float, z: Any) -> tuple[Coefficient, Coefficient]:
    """What multiplies each series, in double-double."""
    first, second, s, at_infinity = expansion
    log_gap, log_base = principal_log(one_minus(z)), principal_log(first[5])
    log_base = subtract(log_base, log_gap) if at_infinity else log_base
    log_powers = _log_powers(expansion, log_gap)
    common, common_factor = reciprocal_gamma((c, 0.0))
    # Each logarithm's rounding is relative to its size, and is an absolute error in the exponent.
    sizes = 100.0 + abs(common[0]) + (abs(first[0][0]) + abs(s[0])) * (1.0 + size(log_gap[0]))
    earlier = latest = (log_gap, (0.0, 0.0), log_base, 0.0)
    for k in range(2):
        other = first if k else second
        above, above_factor = reciprocal_gamma(negate(s) if k else s)
        left, left_factor = reciprocal_gamma(other[0])
        right, right_factor = reciprocal_gamma(other[1])
        logarithm = add(log_powers[k], subtract(add(common, above), add(left, right)))
        factor = divide(multiply(left_factor, right_factor), multiply(above_factor, common_factor))
        error = PAIR_ROUNDOFF * (sizes + abs(above[0]) + abs(left[0]) + abs(right[0]))
        earlier, latest = latest, (logarithm, factor, log_base, error)
    return earlier, latest


@compiled
def quick_term(coefficient: Coefficient, result: Sum) -> Term:
    logarithm, factor, log_base, error = coefficient
    mantissa, twos = quick_exponential(add(logarithm, multiply(log_base, result[2])))
    return (mantissa * factor[0] * result[0][0], 0.0 * mantissa), twos + result[1], error, result[3]


@compiled
def pair_term(coefficient: Coefficient, result: Sum) -> Term:
    logarithm, factor, log_base, error = coefficient
    mantissa, twos = exponential(add(logarithm, multiply(log_base, result[2])))
    error += PAIR_ROUNDOFF * abs(result[2][0]) * (1.0 + size(log_base[0]))
    return multiply(multiply(mantissa, factor), result[0]), twos + result[1], error, result[3]


@compiled
def combine(coefficients: tuple[Coefficient, Coefficient], first: Term, second: Term) -> Total:
    """The sum of the two terms. One whose coefficient is zero does not count, even if its series failed."""
    if coefficients[0][1][0] == 0.0:
        first = (multiply_float(second[0], 0.0), second[1], 0.0, 0.0)
    if coefficients[1][1][0] == 0.0:
        second = (multiply_float(first[0], 0.0), first[1], 0.0, 0.0)
    twos = max(first[1], second[1])
    x = multiply_float(first[0], times_power_of_two(1.0, first[1] - twos))
    y = multiply_float(second[0], times_power_of_two(1.0, second[1] - twos))
    total = add(x, y)
    if not (first[3] < math.inf and second[3] < math.inf):
        return total, twos, math.inf, int(first[3] < math.inf)
    x_size, y_size, total_size = size(x[0]), size(y[0]), size(total[0])
    x_noise, y_noise, fixed = (
        x_size * first[3],
        y_size * second[3],
        max(x_size * first[2], y_size * second[2]),
    )
    noise = max(x_noise, y_noise, fixed)
    worth = noise > max(2.0 * fixed, _ENOUGH * total_size) and fixed < _HOPELESS * (total_size + noise)
    # Independent errors add up to less than their sum.
    error = 0.5 * (noise + x_noise + y_noise + x_size * first[2] + y_size * second[2]) / total_size
    return total, twos, error if error < 1.0 else math.inf, int(y_noise > x_noise) if worth else -1
