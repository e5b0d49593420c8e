"""Methods for the Gauss function 2F1(a, b; c; z) that combine two series about z = 1 or z = infinity.

z is real or complex. `gauss_terms` states the formulas.
"""

import math
from typing import Any

from numsearch.seeds.special.compiled import compiled
from numsearch.seeds.special.double_double import (
    PAIR_ROUNDOFF,
    ROUNDOFF,
    add,
    add_float,
    multiply_float,
    subtract,
    two_sum,
)
from numsearch.seeds.special.elementary import split_integer, times_power_of_two
from numsearch.seeds.special.gamma import quick_gamma_ratios
from numsearch.seeds.special.gauss_forms import degree
from numsearch.seeds.special.gauss_sums import float_sum, pair_sum
from numsearch.seeds.special.gauss_terms import (
    Total,
    combine,
    expand,
    is_singular,
    pair_coefficients,
    pair_term,
    quick_coefficients,
    quick_term,
)
from numsearch.seeds.special.gauss_wide_sums import wide_sum
from numsearch.seeds.special.powers import (
    is_complex,
    quick_exponential,
    size,
)

__all__ = ["connection", "connection_compensated", "connection_double_double", "connection_wide", "gauss_sum"]


# How far b is moved either way when s is a whole number. The mean of the two values is then off by about the
# square of this, and the poles that cancel take ten of double-double's digits.
_NUDGE = 2.0**-34
# Measured beside `connection`: seven gamma functions in double-double, and the call from Python by which an
# export reaches a slow method for each point of an array.
_PAIR_COEFFICIENTS_WORK, _LONE_CALL_WORK = 850.0, 600.0


@compiled
def _quick_work(z: Any) -> float:
    return 450.0 if is_complex(z) else 90.0


@compiled
def _nudged(a: float, b: float, c: float, z: Any) -> tuple[float, float, float]:
    """a and b in order, and how far to move b to keep s from the whole numbers: zero if it is clear of them.

    The larger is the one to move, since the smaller governs the leading term at infinity.
    """
    distance = abs(split_integer(expand(a, (b, 0.0), c, z)[2])[1][0])
    return min(a, b), max(a, b), _NUDGE if distance < 0.5 * _NUDGE else 0.0


@compiled
def _mean(z: Any, nudge: float, up: Total, down: Total) -> tuple[Any, float]:
    """The mean of the values at b + nudge and b - nudge, and its relative error."""
    lower = multiply_float(down[0], times_power_of_two(1.0, down[1] - up[1]))
    total, change = add(up[0], lower)[0], subtract(up[0], lower)[0]
    # The curvature in b is taken as the slope times a bound on the logarithmic slope of the powers.
    curvature = size(change) * nudge * (10.0 + 2.0 * abs(math.log(abs(1.0 - z))))
    error = (size(up[0][0]) * up[2] + size(lower[0]) * down[2] + curvature) / size(total) + ROUNDOFF
    return times_power_of_two(total, up[1] - 1.0), error if error < 1.0 else math.inf


@compiled
def connection(a: float, b: float, c: float, z: Any) -> tuple[Any, float, float]:
    """Two series in 1 / (1 - z) or 1 - z, in float64: quickest for z < -1.5 and z > 0.6.

    DLMF 15.8.3 and 15.8.4. It fails where b - a (z < 0) or c - a - b (z > 0) is near a whole number.
    """
    expansion = expand(a, (b, 0.0), c, z)
    if is_singular(expansion, c, z):
        return z * math.nan, math.inf, 10.0
    coefficients = quick_coefficients(expansion, c, z)
    first, second = float_sum(expansion[0]), float_sum(expansion[1])
    total = combine(coefficients, quick_term(coefficients[0], first), quick_term(coefficients[1], second))
    return times_power_of_two(total[0][0], total[1]), total[2], first[4] + second[4] + _quick_work(z)


@compiled
def connection_compensated(a: float, b: float, c: float, z: Any) -> tuple[Any, float, float]:
    """As `connection`, but a series whose terms cancel is summed again in double-double.

    DLMF 15.8.3 and 15.8.4. It fails where the two sums cancel each other.
    """
    expansion = expand(a, (b, 0.0), c, z)
    if is_singular(expansion, c, z):
        return z * math.nan, math.inf, 10.0
    coefficients = quick_coefficients(expansion, c, z)
    first, second = float_sum(expansion[0]), float_sum(expansion[1])
    work = first[4] + second[4] + _quick_work(z)
    redone = (False, False)
    while True:
        total = combine(coefficients, quick_term(coefficients[0], first), quick_term(coefficients[1], second))
        k = total[3]
        if k < 0 or redone[k]:
            return times_power_of_two(total[0][0], total[1]), total[2], work
        result = pair_sum(expansion[1] if k else expansion[0], 0.25 * ROUNDOFF)
        first, second, redone = (
            (first, result, (redone[0], True)) if k else (result, second, (True, redone[1]))
        )
        work += result[4]


@compiled
def connection_double_double(a: float, b: float, c: float, z: Any) -> tuple[Any, float, float]:
    """As `connection`, all in double-double: also for b - a or c - a - b at or near a whole number.

    DLMF 15.8.3 and 15.8.4. At a whole number it takes the mean of two values with b moved slightly.
    """
    a, b, nudge = _nudged(a, b, c, z)
    work = _LONE_CALL_WORK
    up = down = ((z, z), 0.0, math.inf, -1)
    for side in range(2 if nudge else 1):
        expansion = expand(a, two_sum(b, -nudge if side else nudge), c, z)
        if is_singular(expansion, c, z):
            return z * math.nan, math.inf, work
        coefficients = pair_coefficients(expansion, c, z)
        first, second = pair_sum(expansion[0], PAIR_ROUNDOFF), pair_sum(expansion[1], PAIR_ROUNDOFF)
        work += first[4] + second[4] + _PAIR_COEFFICIENTS_WORK + _quick_work(z)
        down = combine(coefficients, pair_term(coefficients[0], first), pair_term(coefficients[1], second))
        up = up if side else down
        if down[2] == math.inf:
            break
    value, error = _mean(z, nudge, up, down)
    return value, error, work


@compiled
def connection_wide(a: float, b: float, c: float, z: Any) -> tuple[Any, float, float]:
    """As `connection_double_double`, but a series that cancels is summed again in wide floats. Slow.

    DLMF 15.8.3 and 15.8.4. It fails where the two sums cancel each other by more than about 13 digits.
    """
    # With a tiny parameter, a - b + 1 and the like do not fit in a pair, and wide sums would trust them.
    least = 2.0**-50 * (2.0 + abs(a) + abs(b) + abs(c))
    rounded = 0.0 < abs(a) < least or 0.0 < abs(b) < least or 0.0 < abs(c) < least
    a, b, nudge = _nudged(a, b, c, z)
    work = _LONE_CALL_WORK
    up = down = ((z, z), 0.0, math.inf, -1)
    for side in range(2 if nudge else 1):
        expansion = expand(a, two_sum(b, -nudge if side else nudge), c, z)
        if is_singular(expansion, c, z):
            return z * math.nan, math.inf, work
        coefficients = pair_coefficients(expansion, c, z)
        first, second = pair_sum(expansion[0], PAIR_ROUNDOFF), pair_sum(expansion[1], PAIR_ROUNDOFF)
        work += first[4] + second[4] + _PAIR_COEFFICIENTS_WORK + _quick_work(z)
        redone = (rounded, rounded)
        while True:
            down = combine(
                coefficients, pair_term(coefficients[0], first), pair_term(coefficients[1], second)
            )
            k = down[3]
            if k < 0 or redone[k]:
                break
            result = wide_sum(expansion[1] if k else expansion[0], 104.0)
            first, second, redone = (
                (first, result, (redone[0], True)) if k else (result, second, (True, redone[1]))
            )
            work += result[4]
        up = up if side else down
        if down[2] == math.inf:
            break
    value, error = _mean(z, nudge, up, down)
    return value, error, work


@compiled
def gauss_sum(a: float, b: float, c: float, z: Any) -> tuple[Any, float, float]:
    """Gauss's sum, a ratio of gamma functions: only for z = 1 and c - a - b > 0.

    DLMF 15.4.20.
    """
    c_less_a = two_sum(c, -a)
    s = add_float(c_less_a, -b)
    if z != 1.0 or s[0] <= 0.0 or degree((c, 0.0)) < math.inf:
        return z * math.nan, math.inf, 2.0
    arguments = ((c, 0.0), s, c_less_a, two_sum(c, -b))
    logarithm, factor = quick_gamma_ratios(arguments + arguments)[0]
    mantissa, twos = quick_exponential(logarithm)
    error = 6.0 * ROUNDOFF + 1e-20 * (abs(a) + abs(b) + abs(c))
    return times_power_of_two(z * (mantissa * factor), twos), error if error < 1.0 else math.inf, 70.0
