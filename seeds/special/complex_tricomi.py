"""Methods for Tricomi's function U(a, b, z) where all three arguments are complex.

On the negative axis, the sign of z's zero imaginary part picks the side of the cut.
"""

import math

from numsearch.seeds.special.compiled import compiled
from numsearch.seeds.special.complex_descent import tricomi_descent
from numsearch.seeds.special.complex_factors import (
    NOT_KNOWN,
    NUDGE,
    ONE,
    ZERO,
    ends_after,
    exp_factor,
    factor_product,
    factor_quotient,
    is_nearly_whole,
    is_within,
    nudged_mean,
    power_factor,
    reciprocal_gamma_factor,
    times_factor,
)
from numsearch.seeds.special.complex_kummer import Result, kummer_recurrence, kummer_series
from numsearch.seeds.special.complex_miller import miller_quotient, miller_ratio
from numsearch.seeds.special.complex_sums import ASYMPTOTIC, LAST_SUM, PART_SUM, complex_sum, last_term
from numsearch.seeds.special.double_double import Pair, add_float, divide, multiply, negate, subtract, two_sum
from numsearch.seeds.special.elementary import PI
from numsearch.seeds.special.powers import modulus, principal_log
from numsearch.seeds.special.scaled import Scaled, answer, minus, over, plus, scaled, times
from numsearch.seeds.special.wide import MOST_LIMBS

# The least term of an asymptotic series is about exp(-|z|) at best, and float64 needs this much.
_ASYMPTOTIC_FROM = 38.0
# Four gamma functions and two powers.
_CONNECTION_WORK = 5000.0
# Beyond this |z| the power series are longer than any other method.
_LONGEST = 2000.0


@compiled
def tricomi_undefined(a: complex, b: complex, z: complex) -> bool:
    """True at z = 0 where U grows without bound."""
    return z == 0.0 and (b.real > 1.0 or b == 1.0) and ends_after((a, 0j)) == math.inf


@compiled
def _over_power(total: Scaled, a: complex, z: complex, work: float) -> Result:
    return answer(times_factor(total, power_factor(principal_log((z, 0j)), (-a, 0j))), work + 700.0)


@compiled
def _at_infinity(a: complex, b: complex, z: complex, least: float, widest: int | None) -> Result:
    terms = (ASYMPTOTIC, (a, 0j), add_float(two_sum(a, -b), 1.0), ZERO, divide(ONE, (-z, 0j)))
    if z == 0.0 or (modulus(z) < least and last_term(terms) == math.inf):
        return answer(NOT_KNOWN, 10.0)
    total, work = complex_sum(terms, LAST_SUM, widest)
    return _over_power(total, a, z, work)


@compiled
def u_complex_asymptotic(a: complex, b: complex, z: complex) -> Result:
    """For |z| large beside the parameters, and for polynomials: the series in 1 / z (DLMF 13.7.3)."""
    return _at_infinity(a, b, z, _ASYMPTOTIC_FROM + 0.5 * (modulus(a) + modulus(a - b)), None)


@compiled
def u_complex_asymptotic_wide(a: complex, b: complex, z: complex) -> Result:
    """As `u_complex_asymptotic`, at whatever precision its cancellation needs."""
    return _at_infinity(a, b, z, _ASYMPTOTIC_FROM, MOST_LIMBS)


@compiled
def _two_series(a: Pair, b: Pair, z: complex, log_z: Pair, widest: int | None) -> tuple[Scaled, float]:
    shifted, less_one = add_float(subtract(a, b), 1.0), add_float(b, -1.0)
    total, work = NOT_KNOWN, _CONNECTION_WORK
    for second in range(1 if z == 0.0 else 2):
        top, other, order = (shifted, a, negate(less_one)) if second else (a, shifted, less_one)
        part, spent = kummer_series(top, add_float(order, 1.0), z, PART_SUM, widest)
        factor = factor_quotient(reciprocal_gamma_factor(other), reciprocal_gamma_factor(negate(order)))
        part = times_factor(part, factor_product(factor, power_factor(log_z, order if second else ZERO)))
        total, work = plus(total, part) if second else part, work + spent
    return total, work


@compiled
def _connection(a: complex, b: complex, z: complex, widest: int | None) -> Result:
    if modulus(z) > _LONGEST or (z == 0.0 and b.real >= 1.0):
        return answer(NOT_KNOWN, 10.0)
    log_z, nudge = ZERO if z == 0.0 else principal_log((z, 0j)), NUDGE if is_nearly_whole((b, 0j)) else 0.0
    total, work = _two_series((a, 0j), two_sum(b, nudge), z, log_z, widest)
    if nudge:
        down, spent = _two_series((a, 0j), two_sum(b, -nudge), z, log_z, widest)
        total, work = nudged_mean(total, down, log_z), work + spent
    return answer(total, work)


@compiled
def u_complex_connection(a: complex, b: complex, z: complex) -> Result:
    """For small |z|: two power series in double-double (DLMF 13.2.42), with an integer b moved slightly."""
    return _connection(a, b, z, None)


@compiled
def u_complex_connection_wide(a: complex, b: complex, z: complex) -> Result:
    """As `u_complex_connection`, but a series that cancels is summed again in wide floats."""
    return _connection(a, b, z, MOST_LIMBS)


@compiled
def _kummer(a: Pair, b: Pair, z: complex) -> tuple[Scaled, float]:
    total, work = kummer_series(a, b, z, 1e-3 * LAST_SUM, None)
    if is_within(total, LAST_SUM):
        return total, work
    other, more_work = kummer_recurrence(a, b, z)
    return other if is_within(other, LAST_SUM) else total, work + more_work


@compiled
def u_complex_wronskian(a: complex, b: complex, z: complex) -> Result:
    """Where U is far smaller than M: from their Wronskian (DLMF 13.2.34) and Miller's ratio of two U.

    By DLMF 13.3.17 and 13.3.23 it is Gamma(b) z^(1 - b) exp(z) / Gamma(a + 1) =
    M(a + 1, b, z) U(a, b, z) - (a - b + 1) M(a, b, z) U(a + 1, b, z).
    """
    if z == 0.0 or modulus(z) > _LONGEST:
        return answer(NOT_KNOWN, 10.0)
    p, q, shifted, power = (a, 0j), (b, 0j), add_float(two_sum(a, -b), 1.0), two_sum(-b, 1.0)
    if b.real < 1.0:  # DLMF 13.2.40 keeps M from its poles.
        p, q, shifted, power = shifted, two_sum(-b, 2.0), p, ZERO
    ratio, work = miller_ratio(p, q, z)
    if not is_within(ratio, 1e-13):
        return answer(NOT_KNOWN, work)
    (here, spent), (ahead, more) = _kummer(p, q, z), _kummer(add_float(p, 1.0), q, z)
    below = minus(ahead, times(times(here, ratio), scaled(shifted, 0.0, 0.0)))
    factor = factor_quotient(reciprocal_gamma_factor(add_float(p, 1.0)), reciprocal_gamma_factor(q))
    factor = factor_product(
        factor, factor_product(power_factor(principal_log((z, 0j)), power), exp_factor((z, 0j)))
    )
    if factor[1][0] == 0.0:  # The Wronskian vanishes: U and M are one polynomial.
        return answer(NOT_KNOWN, work)
    return answer(times_factor(over(scaled(ONE, 0.0, 0.0), below), factor), work + spent + more + 3000.0)


@compiled
def u_complex_descent(a: complex, b: complex, z: complex) -> Result:
    """Where the formulas cancel: Taylor steps in from the asymptotic series (DLMF 13.2.1 and 13.7.3)."""
    return answer(*tricomi_descent((a, 0j), b, z))


@compiled
def u_complex_reflection(a: complex, b: complex, z: complex) -> Result:
    """Where U falls behind on the way in: from M(a, b, z) and U(b - a, b, -z), which grows (DLMF 13.2.41)."""
    p, q, power = (a, 0j), b, ZERO
    if b.real < 1.0 and two_sum(-b, 2.0)[1] == 0.0:  # DLMF 13.2.40 keeps M from its poles.
        p, q, power = add_float(two_sum(a, -b), 1.0), 2.0 - b, two_sum(-b, 1.0)
    other = subtract((q, 0j), p)
    mirrored, work = tricomi_descent(other, q, -z)
    if not is_within(mirrored, 1e-13) or min(ends_after(other), ends_after((q, 0j))) < math.inf:
        return answer(NOT_KNOWN, work)
    # -z is z times the exponential of this.
    half_turn = multiply((complex(0.0, -math.copysign(1.0, z.imag)), 0j), PI)
    regular, spent = _kummer(p, (q, 0j), z)
    factor = factor_product(power_factor(half_turn, other), exp_factor((z, 0j)))
    mirrored = times_factor(mirrored, factor_product(factor, reciprocal_gamma_factor(p)))
    total = minus(times_factor(regular, reciprocal_gamma_factor((q, 0j))), mirrored)
    factor = factor_product(power_factor(half_turn, p), power_factor(principal_log((z, 0j)), power))
    factor = factor_quotient(factor, reciprocal_gamma_factor(other))
    return answer(times_factor(total, factor), work + spent + _CONNECTION_WORK)


@compiled
def u_complex_recurrence(a: complex, b: complex, z: complex) -> Result:
    """Unless |z| is small: Miller's algorithm in a, in double-double (DLMF 13.3.7 and 13.13.12)."""
    total, work = miller_quotient(a, b, z, None)
    return _over_power(total, a, z, work)


@compiled
def u_complex_recurrence_wide(a: complex, b: complex, z: complex) -> Result:
    """As `u_complex_recurrence`, at whatever precision its cancellation needs."""
    total, work = miller_quotient(a, b, z, MOST_LIMBS)
    return _over_power(total, a, z, work)
