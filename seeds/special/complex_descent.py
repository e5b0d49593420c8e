"""U of complex arguments by Taylor steps along Kummer's equation (DLMF 13.2.1), in double-double.

The steps start far out on the positive axis, where the asymptotic series is accurate and U is the smallest
solution. On the way in it grows against the others, so errors fade, whatever the formulas at z would cancel.

Beside it runs a solution in float64 that gathers every rounding and truncation, and so grows as the error
does. That tells when U has fallen behind on the way, and more digits or another method are needed.
"""

import cmath
import math

from numsearch.seeds.special.compiled import compiled
from numsearch.seeds.special.complex_factors import (
    NOT_KNOWN,
    ONE,
    ZERO,
    is_within,
    power_factor,
    times_factor,
)
from numsearch.seeds.special.complex_kummer import TURN
from numsearch.seeds.special.complex_sums import ASYMPTOTIC, COMPLEX_TERM_WORK, complex_sum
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
from numsearch.seeds.special.powers import modulus, principal_log, size
from numsearch.seeds.special.scaled import Scaled, in_units, scaled

# A solution and z times its slope, and the same for the modelled error.
State = tuple[Pair, Pair, complex, complex]

# Those of a step. The first serves nine points in ten, and the second is all that double-double has.
_STEP_TOLERANCES = (1e-23, 1e-32)
# A step is at most this long in log z, and no solution grows by more than exp(_REACH) over it.
_LONGEST_STEP, _REACH = 0.4, 25.0
# Such a step needs about 100 terms.
_MOST_STEP_TERMS = 600.0
# About two milliseconds.
_MOST_DESCENT_TERMS = 50000.0
# Within these `modulus` is safe, and beyond them no path would be short enough.
_LEAST_SIZE, _MOST_SIZE = 1e-30, 2e4
# The modelled errors may happen to cancel, which this allows for.
_NOISE_MARGIN = 100.0


@compiled
def _far_enough(a: complex, shifted: complex, tolerance: float) -> float:
    """A distance at which the asymptotic series reaches the tolerance, with little cancellation."""
    first, second = modulus(a) + 1.0, modulus(shifted)
    radius = max(-math.log(tolerance), first * second / 10.0)
    while True:
        term = peak = 1.0
        for k in range(int(radius)):
            term *= modulus((a + (k + 1.0)) * (shifted + k)) / ((k + 1.0) * radius)
            peak = max(peak, term)
            if term * peak < 0.01 * tolerance:
                return radius
        radius *= 1.2


@compiled
def _far_out(a: Pair, shifted: Pair, radius: float, tolerance: float) -> tuple[State, float, float]:
    """U and its slope over radius^-a (DLMF 13.7.3 and 13.3.22), their power of two, and the work."""
    x = divide(ONE, (complex(-radius), 0j))
    value, work = complex_sum((ASYMPTOTIC, a, shifted, ZERO, x), tolerance, None)
    slope, more = complex_sum((ASYMPTOTIC, add_float(a, 1.0), shifted, ZERO, x), tolerance, None)
    twos = max(value[1], slope[1])
    (w, noise), (d, slope_noise) = in_units(value, twos), in_units(slope, twos)
    return (w, multiply(d, negate(a)), complex(noise), slope_noise * TURN * a[0]), twos, work + more


@compiled
def _descent_step(
    a: Pair, b: complex, z: complex, to: complex, state: State, tolerance: float, phase: complex
) -> tuple[State, float]:
    """The state at `to`, and the number of terms. With h = to - z, the terms t and d[k] = k t[k] obey

    (k + 1) d[k + 2] = (z - b - k) (h / z) d[k + 1] + (a + k) (h^2 / z) t[k].
    """
    h = two_sum(to, -z)
    u = divide(h, (z, 0j))
    v, gap = multiply(h, u), two_sum(z, -b)
    older, older_noise = state[0], state[2]
    newer, newer_noise = multiply(state[1], u), state[3] * u[0]
    scaled_newer, scaled_noise = newer, newer_noise
    value, slope, value_noise, slope_noise = add(older, newer), newer, older_noise + newer_noise, newer_noise
    k, rest, rough = 0.0, math.inf, False
    while k < _MOST_STEP_TERMS:
        p, q = (gap[0] - k + gap[1]) * u[0] * (1.0 / (k + 1.0)), (a[0] + k + a[1]) * v[0] * (1.0 / (k + 1.0))
        left, right, phase = p * scaled_newer[0], q * older[0], phase * TURN
        rounding = 4.0 * (ROUNDOFF if rough else PAIR_ROUNDOFF) * (size(left) + size(right))
        scaled_noise = p * scaled_noise + q * older_noise + rounding * phase
        older_noise, newer_noise = newer_noise, scaled_noise * (1.0 / (k + 2.0))
        value_noise, slope_noise = value_noise + newer_noise, slope_noise + scaled_noise
        if rough:
            scaled_newer = (left + right, 0j)
            older, newer = newer, ((left + right) * (1.0 / (k + 2.0)), 0j)
        else:
            first = multiply(multiply(add_float(gap, -k), u), scaled_newer)
            second = multiply(multiply(add_float(a, k), v), older)
            scaled_newer = divide(add(first, second), (k + 1.0, 0.0))
            older, newer = newer, divide(scaled_newer, (k + 2.0, 0.0))
        value, slope, k = add(value, newer), add(slope, scaled_newer), k + 1.0
        last, negligible = size(older[0]) + size(newer[0]), tolerance * size(value[0])
        # Once the rounding of a term in float64 is negligible, the rest is cheap.
        rough = ROUNDOFF * k * last < negligible
        if last < negligible:
            # No later term is more than this times the larger of the two before it.
            ratio = modulus(u[0]) * max(1.0, modulus(gap[0] - k) / (k + 2.0))
            ratio += modulus(v[0]) * max(1.0, modulus(a[0] + k) / (k + 1.0)) / (k + 2.0)
            if ratio < 0.9:
                rest = 2.0 * last * ratio / (1.0 - ratio)
                break
    value_noise += (rest + PAIR_ROUNDOFF * math.sqrt(k) * size(value[0])) * phase
    slope_noise += ((k + 20.0) * rest + PAIR_ROUNDOFF * math.sqrt(k) * size(slope[0])) * phase * TURN
    outward = divide((to, 0j), h)
    return (value, multiply(slope, outward), value_noise, slope_noise * outward[0]), k


@compiled
def _inwards(a: Pair, b: complex, z: complex, tolerance: float) -> tuple[Scaled, float]:
    """U and the number of terms. The path is a straight line in log z."""
    shifted = add_float(subtract(a, (b, 0j)), 1.0)
    radius = _far_enough(a[0], shifted[0], tolerance)
    state, twos, work = _far_out(a, shifted, radius, tolerance)
    line = cmath.log(z) - math.log(radius)
    here, share, terms = complex(radius), 0.0, work / COMPLEX_TERM_WORK
    while share < 1.0:
        rate = modulus(here - b) + math.sqrt(modulus(a[0] * here))
        share += min(_LONGEST_STEP, _REACH / rate) / modulus(line)
        to = radius * cmath.exp(share * line) if share < 1.0 else z
        if to != here:
            state, count = _descent_step(a, b, here, to, state, tolerance, cmath.exp(1j * terms))
            here, terms = to, terms + count
        height = size(state[0][0]) + size(state[1][0])
        if not (terms < _MOST_DESCENT_TERMS and 0.0 < height < math.inf and size(state[2]) < math.inf):
            return NOT_KNOWN, terms
        shift = max(math.frexp(height)[1], -1000)
        factor, twos = math.ldexp(1.0, -shift), twos + shift
        value, slope = multiply_float(state[0], factor), multiply_float(state[1], factor)
        state = value, slope, state[2] * factor, state[3] * factor
    power = power_factor(principal_log((complex(radius), 0j)), negate(a))
    return times_factor(scaled(state[0], twos, _NOISE_MARGIN * size(state[2])), power), terms


@compiled
def tricomi_descent(a: Pair, b: complex, z: complex) -> tuple[Scaled, float]:
    """U(a, b, z) and the work."""
    total, work = NOT_KNOWN, 10.0
    if _LEAST_SIZE < size(z) < _MOST_SIZE and (size(a[0]) + 1.0) * (size(a[0] - b) + 1.0) < 10.0 * _MOST_SIZE:
        for tolerance in _STEP_TOLERANCES:
            total, terms = _inwards(a, b, z, tolerance)
            work += 1000.0 + COMPLEX_TERM_WORK * terms
            if is_within(total, 16.0 * ROUNDOFF) or terms >= _MOST_DESCENT_TERMS:
                break
    return total, work
