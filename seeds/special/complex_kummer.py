"""Methods for Kummer's function M(a, b, z) where all three arguments are complex."""

import math

import numpy as np

from numsearch.seeds.special.compiled import compiled
from numsearch.seeds.special.complex_factors import (
    NOT_KNOWN,
    ONE,
    ZERO,
    ends_after,
    exp_factor,
    factor_product,
    factor_quotient,
    power_factor,
    reciprocal_gamma_factor,
    times_factor,
)
from numsearch.seeds.special.complex_sums import (
    ASYMPTOTIC,
    COMPLEX_TERM_WORK,
    KUMMER,
    LAST_SUM,
    PART_SUM,
    complex_sum,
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
from numsearch.seeds.special.powers import modulus, principal_log, size
from numsearch.seeds.special.scaled import Scaled, answer, in_units, over, plus, scaled
from numsearch.seeds.special.wide import MOST_LIMBS

Result = tuple[complex, float, float]

# Double-double bears a cancellation of about exp(38), and no series longer than this is the quickest method.
_BEARABLE, _LONGEST = 38.0, 2000.0
# The roundings of a recurrence are modelled with phases that advance by the golden angle.
TURN = complex(math.cos(2.399963229728653), math.sin(2.399963229728653))


@compiled
def kummer_undefined(a: complex, b: complex, z: complex) -> bool:
    """b is a pole, and no negative integer a ends the series before it."""
    pole = ends_after((b, 0j))
    return pole < math.inf and not 0.0 < ends_after((a, 0j)) <= pole


@compiled
def kummer_series(a: Pair, b: Pair, z: complex, tolerance: float, widest: int | None) -> tuple[Scaled, float]:
    """M(a, b, z) by DLMF 13.2.2, after Kummer's transformation (13.2.39) if that cancels less."""
    other = subtract(b, a)
    # Against the same value, the transformed terms are exp(z) times as large as they seem.
    growth = math.sqrt(modulus(z)) * (math.sqrt(modulus(other[0])) - math.sqrt(modulus(a[0])))
    if ends_after(b) == ends_after(a) == math.inf and (z.real + growth < 0.0 or ends_after(other) < math.inf):
        total, work = complex_sum((KUMMER, other, ZERO, b, (-z, 0j)), tolerance, widest)
        return times_factor(total, exp_factor((z, 0j))), work + 400.0
    return complex_sum((KUMMER, a, ZERO, b, (z, 0j)), tolerance, widest)


@compiled
def m_complex_series(a: complex, b: complex, z: complex) -> Result:
    """The power series in double-double (DLMF 13.2.2 and 13.2.39)."""
    reach = modulus(z) - modulus(b)
    if (reach - abs(z.real) > _BEARABLE or reach > _LONGEST) and ends_after((a, 0j)) == math.inf:
        return answer(NOT_KNOWN, 10.0)
    return answer(*kummer_series((a, 0j), (b, 0j), z, LAST_SUM, None))


@compiled
def m_complex_series_wide(a: complex, b: complex, z: complex) -> Result:
    """The power series at whatever precision its cancellation needs."""
    return answer(*kummer_series((a, 0j), (b, 0j), z, LAST_SUM, MOST_LIMBS))


@compiled
def _descend(a: Pair, b: Pair, z: Pair, steps: float) -> tuple[Scaled, float]:
    """M(a, b, z) from its series at b + steps, down the recurrence of M / Gamma(b) (DLMF 13.3.2).

    Beside it runs a solution in float64 that gathers each step's rounding, and so grows as the error does.
    """
    top = add_float(b, steps)
    above, work = complex_sum((KUMMER, a, ZERO, add_float(top, 1.0), z), PART_SUM, None)
    start, more_work = complex_sum((KUMMER, a, ZERO, top, z), PART_SUM, None)
    twos = max(above[1], start[1])
    (older, older_error), (newer, newer_error) = in_units(above, twos), in_units(start, twos)
    newer, older_noise, noise = multiply(newer, top), older_error * TURN, newer_error * top[0]
    rising, phase, middle, gap = top, TURN, add(b, z), subtract(b, a)
    for n in range(int(steps), 0, -1):
        p, q = add_float(middle, n - 1.0), multiply(z, add_float(gap, float(n)))
        left, right = multiply(p, newer), multiply(q, older)
        older, newer, phase = newer, subtract(left, right), phase * TURN
        rounding = 2.0 * PAIR_ROUNDOFF * (size(left[0]) + size(right[0]))
        older_noise, noise = noise, p[0] * noise - q[0] * older_noise + rounding * phase
        rising = multiply(rising, add_float(b, n - 1.0))
        if size(rising[0]) > 2.0**256:
            rising, twos = multiply_float(rising, 2.0**-256), twos - 256.0
        if size(newer[0]) > 2.0**256:
            older, newer = multiply_float(older, 2.0**-256), multiply_float(newer, 2.0**-256)
            older_noise, noise, twos = older_noise * 2.0**-256, noise * 2.0**-256, twos + 256.0
    # The modelled roundings may happen to cancel, which the margin allows for.
    total = over(scaled(newer, twos, 30.0 * size(noise)), scaled(rising, 0.0, 0.0))
    return total, work + more_work + COMPLEX_TERM_WORK * steps


@compiled
def kummer_recurrence(a: Pair, b: Pair, z: complex) -> tuple[Scaled, float]:
    """M(a, b, z) from a b so large that the series does not cancel, and the work."""
    mirrored = z.real < 0.0
    first = subtract(b, a) if mirrored else a
    # From here the terms are like those of exp(a z / b), and stay under about exp(12).
    steps = np.ceil(max(1.0, modulus(z) * (1.0 + modulus(first[0]) / 12.0) - b[0].real))
    if not steps < _LONGEST or ends_after(b) < math.inf:
        return NOT_KNOWN, 10.0
    total, work = _descend(first, b, (-z if mirrored else z, 0j), steps)
    return times_factor(total, exp_factor((z, 0j))) if mirrored else total, work


@compiled
def m_complex_recurrence(a: complex, b: complex, z: complex) -> Result:
    """Where the series cancels: a recurrence down in b (DLMF 13.3.2)."""
    return answer(*kummer_recurrence((a, 0j), (b, 0j), z))


@compiled
def _at_infinity(a: complex, b: complex, z: complex, widest: int | None) -> Result:
    if ends_after((b, 0j)) < math.inf:
        return answer(NOT_KNOWN, 10.0)
    total, work = NOT_KNOWN, 4000.0
    for growing in range(2):
        first, other = (two_sum(b, -a), (a, 0j)) if growing else ((a, 0j), two_sum(b, -a))
        w = z if growing else -z
        terms = (ASYMPTOTIC, first, add_float(negate(other), 1.0), ZERO, divide(ONE, (w, 0j)))
        part, spent = complex_sum(terms, 0.01 * LAST_SUM, widest)
        factor = factor_quotient(reciprocal_gamma_factor(other), reciprocal_gamma_factor((b, 0j)))
        factor = factor_product(factor, power_factor(principal_log((w, 0j)), negate(first)))
        part = times_factor(part, factor_product(factor, exp_factor((z, 0j) if growing else ZERO)))
        total, work = plus(total, part) if growing else part, work + spent
    return answer(total, work)


@compiled
def m_complex_asymptotic(a: complex, b: complex, z: complex) -> Result:
    """For |z| large beside the parameters: the two expansions at infinity (DLMF 13.7.2)."""
    if modulus(z) < 1.5 * (_BEARABLE + modulus(a) + modulus(b - a)):
        return answer(NOT_KNOWN, 10.0)
    return _at_infinity(a, b, z, None)


@compiled
def m_complex_asymptotic_wide(a: complex, b: complex, z: complex) -> Result:
    """As `m_complex_asymptotic`, at whatever precision its cancellation needs."""
    return _at_infinity(a, b, z, MOST_LIMBS) if modulus(z) > _BEARABLE else answer(NOT_KNOWN, 10.0)
