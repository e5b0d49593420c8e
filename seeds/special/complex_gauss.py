"""Methods for the Gauss function 2F1(a, b; c; z) where all four arguments are complex."""

import math

from numsearch.seeds.special.compiled import compiled
from numsearch.seeds.special.complex_factors import (
    NOT_KNOWN,
    NUDGE,
    ONE,
    ZERO,
    ends_after,
    factor_product,
    factor_quotient,
    is_nearly_whole,
    is_within,
    nudged_mean,
    power_factor,
    reciprocal_gamma_factor,
    times_factor,
)
from numsearch.seeds.special.complex_sums import GAUSS, LAST_SUM, PART_SUM, complex_sum
from numsearch.seeds.special.double_double import Pair, add_float, divide, negate, subtract, two_sum
from numsearch.seeds.special.powers import modulus, one_minus, principal_log
from numsearch.seeds.special.scaled import Scaled, answer, plus
from numsearch.seeds.special.wide import MOST_LIMBS

Result = tuple[complex, float, float]

# The largest argument at which a series is summed: where another method is at hand, and at all.
_NEAR, _FAR = 0.7, 0.95
# Seven gamma functions and four powers.
_CONNECTION_WORK = 8000.0


@compiled
def gauss_undefined(a: complex, b: complex, c: complex, z: complex) -> bool:
    """True at a pole in c, and at z = 1 where the function grows without bound."""
    last, pole = min(ends_after((a, 0j)), ends_after((b, 0j))), ends_after((c, 0j))
    if last < math.inf or pole < math.inf:
        return last > pole
    s = add_float(two_sum(c, -a), -b)[0]
    return z == 1.0 and (s.real < 0.0 or s == 0.0)


@compiled
def _about_zero(
    parameters: tuple[Pair, Pair, Pair],
    x: Pair,
    gap: Pair,
    reach: float,
    tolerance: float,
    widest: int | None,
) -> tuple[Scaled, float]:
    """F(a, b; c; x), with gap = 1 - x, in that form of DLMF 15.8.1 whose first terms are smallest."""
    a, b, c = parameters
    if ends_after(b) < ends_after(a):
        a, b = b, a
    ends, pfaff = ends_after(a) < math.inf, modulus(gap[0]) > 1.0
    if not (ends or modulus(x[0]) < reach * max(1.0, modulus(gap[0]))):
        return NOT_KNOWN, 10.0
    if x[0] == 0.0 or ends_after(c) < math.inf or (ends and not pfaff):
        return complex_sum((GAUSS, a, b, c, x), tolerance, widest)
    if pfaff:
        x, b = divide(negate(x), gap), subtract(c, b)
    log_gap, new_a, new_b = principal_log(gap), subtract(c, a), subtract(c, b)
    euler_first = not ends and modulus(new_a[0] * new_b[0]) < modulus(a[0] * b[0])
    best, work = NOT_KNOWN, 0.0
    for euler in (euler_first, not euler_first):
        power = negate(new_b if euler else a) if pfaff else subtract(new_a, b) if euler else ZERO
        terms = (GAUSS, new_a, new_b, c, x) if euler else (GAUSS, a, b, c, x)
        total, spent = complex_sum(terms, tolerance, widest)
        total, work = times_factor(total, power_factor(log_gap, power)), work + spent + 600.0
        if total[2] * abs(best[0][0]) <= best[2] * abs(total[0][0]) or best[2] == math.inf:
            best = total
        if ends or is_within(best, max(1e-20, 100.0 * tolerance)):
            break
    return best, work


@compiled
def _two_series(a: Pair, b: Pair, c: Pair, z: complex, far: bool, widest: int | None) -> tuple[Scaled, float]:
    """DLMF 15.8.4 about z = 1 or, if `far`, the same after Pfaff's transformation, which is 15.8.3."""
    x, gap, log_x = one_minus(z), (z, 0j), principal_log(one_minus(z)) if z != 1.0 else ZERO
    common = factor_quotient(power_factor(log_x, negate(a) if far else ZERO), reciprocal_gamma_factor(c))
    if far:
        x, gap, log_x, b = divide(ONE, x), divide((-z, 0j), x), negate(log_x), subtract(c, b)
    new_a, new_b = subtract(c, a), subtract(c, b)
    s = subtract(new_a, b)
    total, work = NOT_KNOWN, _CONNECTION_WORK
    for second in range(1 if z == 1.0 else 2):
        p, q, r, t, shift = (new_a, new_b, a, b, s) if second else (a, b, new_a, new_b, negate(s))
        factor = factor_product(reciprocal_gamma_factor(r), reciprocal_gamma_factor(t))
        factor = factor_product(factor_quotient(factor, reciprocal_gamma_factor(negate(shift))), common)
        factor = factor_product(factor, power_factor(log_x, s if second else ZERO))
        part, spent = _about_zero((p, q, add_float(shift, 1.0)), x, gap, _FAR, PART_SUM, widest)
        part, work = times_factor(part, factor), work + spent
        total = plus(total, part) if second else part
    return total, work


@compiled
def _connection(a: complex, b: complex, c: complex, z: complex, widest: int | None) -> Result:
    near, size = modulus(1.0 - z), modulus(z)
    # This compares the smaller of |1 / (1 - z)| and |1 / z| with the smaller of |1 - z| and |1 - 1 / z|.
    far = z.real < 0.0 or near * max(near, size) > max(1.0, size)
    reach = 1.0 / max(near, size) if far else near / max(1.0, size)
    s = two_sum(b, -a) if far else add_float(two_sum(c, -a), -b)
    if not reach < _FAR or ends_after((c, 0j)) < math.inf or (z == 1.0 and s[0].real <= 0.0):
        return answer(NOT_KNOWN, 10.0)
    nudge = NUDGE if z != 1.0 and is_nearly_whole(s) else 0.0
    total, work = _two_series((a, 0j), two_sum(b, nudge), (c, 0j), z, far, widest)
    if nudge:
        down, spent = _two_series((a, 0j), two_sum(b, -nudge), (c, 0j), z, far, widest)
        total, work = nudged_mean(total, down, principal_log(one_minus(z))), work + spent
    return answer(total, work)


@compiled
def _series(a: complex, b: complex, c: complex, z: complex, reach: float, widest: int | None) -> Result:
    return answer(*_about_zero(((a, 0j), (b, 0j), (c, 0j)), (z, 0j), one_minus(z), reach, LAST_SUM, widest))


@compiled
def complex_series(a: complex, b: complex, c: complex, z: complex) -> Result:
    """The series in z or z / (z - 1), in double-double (DLMF 15.2.1 and 15.8.1)."""
    return _series(a, b, c, z, _NEAR, None)


@compiled
def complex_long_series(a: complex, b: complex, c: complex, z: complex) -> Result:
    """As `complex_series`, where that would take hundreds of terms."""
    return _series(a, b, c, z, _FAR, None)


@compiled
def complex_series_wide(a: complex, b: complex, c: complex, z: complex) -> Result:
    """As `complex_series`, at whatever precision its cancellation needs."""
    return _series(a, b, c, z, _FAR, MOST_LIMBS)


@compiled
def complex_connection(a: complex, b: complex, c: complex, z: complex) -> Result:
    """Two series about z = 1 or infinity, in double-double (DLMF 15.8.2-5)."""
    return _connection(a, b, c, z, None)


@compiled
def complex_connection_wide(a: complex, b: complex, c: complex, z: complex) -> Result:
    """As `complex_connection`, but a series that cancels is summed again in wide floats."""
    return _connection(a, b, c, z, MOST_LIMBS)
