"""Methods for the Gauss function 2F1(a, b; c; z) that sum one series which converges off the whole cut.

u = (1 - sqrt(1 - z)) / (1 + sqrt(1 - z)) maps the cut plane onto the unit disc. Put z = 4 u / (1 + u)^2 in
the hypergeometric equation (DLMF 15.10.1): then F = (1 + u)^(2 a) times a solution of Heun's equation, whose
terms g[n] u^n obey (as in DLMF 31.3.2-4)

    (n + 1) (n + c) g[n + 1] = 2 (2 b - c) (n + a) g[n] + (n + 2 a - 1) (n + 2 a - c) g[n - 1].

With a complex z the parameters may be complex too.

There is no gamma function, so whole-number differences of the parameters need no care. |u| is 0.27 at
z = exp(i pi / 3), where no other series converges, 0.52 at z = 0.9, and 0.73 at z = -40.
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
    two_sum,
)
from numsearch.seeds.special.elementary import square_root, times_power_of_two
from numsearch.seeds.special.gauss_forms import is_pole_of_series
from numsearch.seeds.special.powers import (
    is_complex,
    modulus,
    one_minus,
    quick_exponential,
    quick_principal_log,
    size,
)
from numsearch.seeds.special.wide import MOST_LIMBS, Wide, new_wide, wide_log2, wide_multiply, wide_set
from numsearch.seeds.special.wide_recurrence import (
    MOST_WORK,
    add_to_quadratic,
    clear_quadratic,
    term_work,
    three_term_sum,
    wide_quotient,
)

__all__ = ["conformal_series", "conformal_series_wide"]

# a, 2 a - c and 2 (2 b - c), all exact.
Parameters = tuple[Pair, Pair, Pair]

# Past this modulus of u, or this length, another method is quicker.
_REACH = 0.97
_MOST_TERMS = 5e4


@compiled
def _majorant(parameters: Parameters, c: float, u: float, bits: float) -> tuple[float, float, float]:
    """log2 of the largest and the smallest term, and the count that leaves a tail of 2^-bits of the largest.

    These are the terms of the recurrence with every coefficient made positive. They bound the true terms,
    and the growth of any rounding error in them.
    """
    (a, a_low), (e, e_low), slope = parameters[0], parameters[1], abs(parameters[2][0]) * u
    negligible = 2.0**-bits
    # The terms are in units of 2^twos. `crest` is the largest since that last changed, and `peak` before.
    n = earlier = twos = lowest = peak = floor = 0.0
    term = crest = 1.0
    while n < _MOST_TERMS and term < math.inf:
        p, q, r = modulus(n + a + a_low), modulus(n - 1.0 + 2.0 * a + 2.0 * a_low), modulus(n + e + e_low)
        gap, n = modulus(n + c), n + 1.0
        inverse = 1.0 / (gap * n)
        # Beyond the pole, each quotient of two factors moves steadily towards one.
        room = 1.0 - (slope * max(p, n) + u * u * max(q, n) * max(r, gap)) * inverse
        if n - 1.0 + c.real > 0.0 and 2.0 * (term + earlier) < room * max(floor, crest * negligible):
            return max(peak, math.log2(crest) + twos), lowest, n
        earlier, term = term, slope * p * inverse * term + u * u * q * r * inverse * earlier
        crest = max(crest, term)
        if term + earlier == 0.0:
            return max(peak, math.log2(crest) + twos), lowest, n
        if not 2.0**-256 < term + earlier < 2.0**256:
            peak = max(peak, math.log2(crest) + twos)
            shift = np.rint(math.log2(term + earlier))
            earlier, term, twos = earlier * 2.0**-shift, term * 2.0**-shift, twos + shift
            crest, floor, lowest = max(term, earlier), 2.0 ** (peak - twos - bits), min(lowest, twos)
    return math.inf, lowest, math.inf


@compiled
def _plan(a: float, b: float, c: float, z: Any) -> tuple[Parameters, Pair, Pair, float]:
    """The parameters whose terms are smallest, u, the logarithm of the series' factor, and the work done.

    a and b may be swapped, and Euler's transformation (DLMF 15.8.1) applied. The logarithm is infinite if
    there is no series to sum.
    """
    gap = one_minus(z)
    half = multiply_float(add_float(square_root(gap), 1.0), 0.5)
    u = divide((0.25 * z, 0.0 * z), multiply(half, half))
    best = (((a, 0.0), (a, 0.0), (a, 0.0)), (0.0 * z + math.inf, 0.0 * z))
    if not 1e-30 < abs(u[0]) < _REACH or is_pole_of_series(c) or abs(c) < 1e-60:
        return best[0], u, best[1], 50.0
    log_half, log_gap = quick_principal_log(half), quick_principal_log(gap)
    smallest, work = math.inf, 300.0
    for k in range(4):
        first, second = (b, a) if k & 1 else (a, b)
        sign = -1.0 if k & 2 else 1.0
        leading = two_sum(c, -first) if k & 2 else (first, 0.0)
        parameters = (
            leading,
            two_sum(2.0 * sign * first, -sign * c),
            two_sum(4.0 * sign * second, -2.0 * sign * c),
        )
        logarithm = multiply(log_half, multiply_float(leading, -2.0))
        if k & 2:
            logarithm = add(logarithm, multiply(log_gap, add_float(leading, -second)))
        peak, _, terms = _majorant(parameters, c, abs(u[0]), 0.0)
        work += 3.0 * min(terms, _MOST_TERMS)
        # A hundred more terms are worth about one digit.
        cost = peak + logarithm[0].real / math.log(2.0) + 0.03 * terms
        if cost < smallest:
            best, smallest = (parameters, logarithm), cost
    return best[0], u, best[1], work


@compiled
def _finish(value: Any, twos: float, logarithm: Pair, error: float, spread: float) -> tuple[Any, float]:
    factor, more_twos = quick_exponential(logarithm)
    error += 2.0 * ROUNDOFF + 1e-20 * spread
    return times_power_of_two(value * factor, twos + more_twos), error if error < 1.0 else math.inf


@compiled
def conformal_series(a: float, b: float, c: float, z: Any) -> tuple[Any, float, float]:
    """One series for the whole cut plane, in double-double: for z near exp(i pi / 3), and whole differences.

    It is the expansion in (1 - sqrt(1 - z)) / (1 + sqrt(1 - z)), from DLMF 15.10.1 and 31.3.
    """
    parameters, u, logarithm, work = _plan(a, b, c, z)
    if logarithm[0].real == math.inf:
        return z * math.nan, math.inf, work
    peak, lowest, terms = _majorant(parameters, c, abs(u[0]), 106.0)
    # The terms would overflow, or underflow before they rise again.
    if peak > 900.0 or (lowest < -600.0 and c.real < 0.0):
        return z * math.nan, math.inf, work
    leading, other, slope = parameters
    doubled, square, linear = multiply_float(leading, 2.0), multiply(u, u), multiply(u, slope)
    earlier = (0.0 * z, 0.0 * z)
    term = total = add_float(earlier, 1.0)
    n = 0.0
    while n < terms:
        inverse = divide((1.0, 0.0), multiply_float(two_sum(c, n), n + 1.0))
        near = multiply(linear, multiply(add_float(leading, n), inverse))
        far = multiply(square, multiply(multiply(add_float(doubled, n - 1.0), add_float(other, n)), inverse))
        earlier, term = term, add(multiply(term, near), multiply(earlier, far))
        total = add(total, term)
        n += 1.0
    error = PAIR_ROUNDOFF * (4.0 + terms) * 2.0**peak / size(total[0])
    value, error = _finish(total[0], 0.0, logarithm, error, abs(a) + abs(b) + abs(c))
    return value, error, work + terms * (60.0 if is_complex(z) else 30.0)


@compiled
def _wide_sum(
    parameters: Parameters, c: float, u: Pair, limbs: int, terms: float, state: tuple[Wide, Wide, Wide]
) -> None:
    """`three_term_sum` of the series, with a zero put before its first term."""
    leading, other, slope = parameters
    ahead, middle = (new_wide(), new_wide(), new_wide()), (new_wide(), new_wide(), new_wide())
    behind, factor = (new_wide(), new_wide(), new_wide()), new_wide()
    for quadratic in (ahead, middle, behind):
        clear_quadratic(quadratic)
    for number, start in ((state[0], 0.0), (state[1], 1.0), (state[2], 1.0)):
        wide_set(number, (start, 0.0))
    add_to_quadratic(ahead, state[2], 1.0, (c, 0.0), (1.0, 0.0))
    wide_set(factor, u)
    add_to_quadratic(middle, factor, 0.0, slope, leading)
    wide_multiply(factor, factor, factor, MOST_LIMBS)
    add_to_quadratic(behind, factor, 1.0, multiply_float(leading, 2.0), other)
    add_to_quadratic(behind, factor, 0.0, (-1.0, 0.0), other)
    three_term_sum((ahead, middle, behind), state, limbs, terms, terms + 1.0)


@compiled
def conformal_series_wide(a: float, b: float, c: float, z: Any) -> tuple[Any, float, float]:
    """As `conformal_series`, at whatever precision its cancellation needs: for large parameters. Slow.

    It is the expansion in (1 - sqrt(1 - z)) / (1 + sqrt(1 - z)), from DLMF 15.10.1 and 31.3.
    """
    parameters, u, logarithm, work = _plan(a, b, c, z)
    if logarithm[0].real == math.inf:
        return z * math.nan, math.inf, work
    total, slope, scale = new_wide(), new_wide(), new_wide()
    spread = abs(a) + abs(b) + abs(c)
    limbs = np.int64(min(4.5 + spread / 200.0, 40.0))
    while limbs <= MOST_LIMBS:
        peak, _, terms = _majorant(parameters, c, abs(u[0]), 64.0 * (limbs - 1))
        cost = 2.5 * terms * term_work(z, limbs)
        if work + cost > 2.0 * MOST_WORK:
            break
        work += cost + 2000.0
        _wide_sum(parameters, c, u, limbs, terms, (total, slope, scale))
        value, twos = wide_quotient(total, scale, z)
        noise = peak + 2.0 * math.log2(terms + 2.0) - 64.0 * (limbs - 1) - twos
        if noise < -54.0:
            # u itself is rounded, which matters next to a zero of the function.
            error = 8.0 * PAIR_ROUNDOFF * 2.0 ** (wide_log2(slope) - wide_log2(total))
            result, error = _finish(value[0], twos, logarithm, error, spread)
            return result, error, work
        limbs += limbs if noise > 10.0 else 1
    return z * math.nan, math.inf, work
