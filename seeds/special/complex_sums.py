"""Hypergeometric series with complex parameters (DLMF 16.2.1), in double-double and in wide floats.

A `Terms` is `(shape, a, b, c, x)`, all but the first complex pairs. Term k + 1 is term k times
x (a + k) (b + k) / ((c + k) (k + 1)), where `KUMMER` leaves out b + k, and `ASYMPTOTIC` c + k.
"""

import math

import numpy as np

from numsearch.seeds.special.compiled import compiled
from numsearch.seeds.special.complex_factors import NOT_KNOWN, ONE, ZERO, ends_after, is_within
from numsearch.seeds.special.double_double import (
    PAIR_ROUNDOFF,
    ROUNDOFF,
    Pair,
    add,
    add_float,
    divide,
    multiply,
    multiply_float,
    reciprocal,
)
from numsearch.seeds.special.powers import modulus, size
from numsearch.seeds.special.scaled import Scaled, scaled
from numsearch.seeds.special.wide import MOST_LIMBS, new_wide, wide_add, wide_log2, wide_multiply, wide_set
from numsearch.seeds.special.wide_recurrence import (
    MOST_WORK,
    SCALE_LIMBS,
    add_to_quadratic,
    clear_quadratic,
    step_quadratic,
    term_work,
    wide_quotient,
)

Terms = tuple[float, Pair, Pair, Pair, Pair]

GAUSS, KUMMER, ASYMPTOTIC = 0.0, 1.0, 2.0
# The tolerances of a sum that is only rounded afterwards, and of one that may cancel against another.
LAST_SUM, PART_SUM = 0.5 * ROUNDOFF, 16.0 * PAIR_ROUNDOFF
# The work of one term in double-double.
COMPLEX_TERM_WORK = 40.0
# About a millisecond's worth.
_MOST_TERMS = 30000.0
# A sum whose error is this many times its tolerance is worth repeating in wide floats.
_SLACK = 100.0


@compiled
def last_term(terms: Terms) -> float:
    return min(ends_after(terms[1]), math.inf if terms[0] == KUMMER else ends_after(terms[2]))


@compiled
def _rest(terms: Terms, k: float) -> float:
    """A bound on the sum of the terms after term k, in units of that term. Infinite if none is at hand."""
    shape, (a, _), (b, _), (c, _), (x, _) = terms
    first, second, reach = modulus(a + k), modulus(b + k), modulus(x)
    if shape == ASYMPTOTIC:
        # One small ratio says nothing of the next, so the smaller numerator counts as k + 1 at least.
        if not reach * max(first, second) * max(1.0, min(first, second) / (k + 1.0)) < 1.0:
            return math.inf
        # By the steepest descent of the remainder's integral, a Stokes line near x adds at most this.
        stokes = math.exp(0.5 * reach * (a + b).imag ** 2) if x.real > 0.0 else 1.0
        return (4.0 + 2.0 * math.sqrt(k + min(1.0 / reach, 1e3))) * stokes
    # Each quotient of two factors moves towards one, once c + k has passed zero.
    nearest = modulus(c + k if c.real + k > 0.0 else c - np.rint(c.real))
    bound = reach * max(1.0, first / (k + 1.0))
    if shape == KUMMER:
        bound /= nearest
    else:
        beyond = max(1.0, second / (c.real + k)) if c.real + k > 0.0 else math.inf
        bound *= min(1.0 + modulus(b - c) / nearest, beyond)
    return bound / (1.0 - bound) if bound < 1.0 else math.inf


@compiled
def _gives_up(terms: Terms, k: float) -> bool:
    """Whether term k is too late: an asymptotic series has passed its least term."""
    shape, (a, _), (b, _), _, (x, _) = terms
    diverges = shape == ASYMPTOTIC and k > modulus(a) + modulus(b) + 1.0 / modulus(x)
    return k > _MOST_TERMS or (diverges and last_term(terms) == math.inf)


@compiled
def _pair_sum(terms: Terms, tolerance: float) -> tuple[Scaled, float]:
    shape, a, b, c, x = terms
    last, term, total = 0.0 if x[0] == 0.0 else last_term(terms), ONE, ONE
    k = twos = drift = error = 0.0
    work = 0.25 * COMPLEX_TERM_WORK
    rough = False
    while k < last:
        if rough:
            above = x[0] * (a[0] + k + a[1]) * (1.0 + 0j if shape == KUMMER else b[0] + k + b[1])
            below = (k + 1.0) * (1.0 + 0j if shape == ASYMPTOTIC else c[0] + k + c[1])
            following = (term[0] * (above * reciprocal(below)), 0j)
        else:
            top = multiply(x, add_float(a, k))
            top = top if shape == KUMMER else multiply(top, add_float(b, k))
            bottom = multiply_float(ONE if shape == ASYMPTOTIC else add_float(c, k), k + 1.0)
            following = multiply(term, divide(top, bottom))
        height, falls = size(following[0]), size(following[0]) < size(term[0])
        term, total, k = following, add(total, following), k + 1.0
        drift += 2.0 * (ROUNDOFF if rough else PAIR_ROUNDOFF)
        error += drift * height + PAIR_ROUNDOFF * size(total[0])
        work += 0.25 * COMPLEX_TERM_WORK if rough else COMPLEX_TERM_WORK
        negligible = tolerance * size(total[0]) + error
        if height < negligible:
            rest = (height + 1e-300) * _rest(terms, k)
            if rest < negligible:
                return scaled(total, twos, error + rest), work
        # Once the terms fall for good, and their rounding in float64 is negligible, the rest is cheap.
        rough = rough or (falls and 64.0 * ROUNDOFF * height < negligible and c[0].real + k > 0.0)
        if height > 2.0**256:
            term, total = multiply_float(term, 2.0**-256), multiply_float(total, 2.0**-256)
            error, twos = error * 2.0**-256, twos + 256.0
        if k < last and (
            not 1e-280 < height < math.inf or ((not falls or k > _MOST_TERMS) and _gives_up(terms, k))
        ):
            return NOT_KNOWN, work
    return scaled(total, twos, error), work


@compiled
def _wide_sum(terms: Terms, tolerance: float, limbs: int, allowed: float) -> tuple[Scaled, float]:
    """The term and the sum share a denominator, so that nothing is divided until the end."""
    shape, a, b, c, x = terms
    above, below = (new_wide(), new_wide(), new_wide()), (new_wide(), new_wide(), new_wide())
    term, total, scale = new_wide(), new_wide(), new_wide()
    for quadratic, factor, absent, p, q in (
        (above, x, shape == KUMMER, b, a),
        (below, ONE, shape == ASYMPTOTIC, c, ONE),
    ):
        clear_quadratic(quadratic)
        wide_set(term, factor)
        add_to_quadratic(quadratic, term, 0.0 if absent else 1.0, ONE if absent else p, q)
    for number in (term, total, scale):
        wide_set(number, ONE)
    last, cost = last_term(terms), term_work(x[0], limbs)
    k = peak = 0.0
    while k < last:
        wide_multiply(term, term, above[0], limbs)
        wide_multiply(total, total, below[0], limbs)
        wide_add(total, total, term, limbs)
        wide_multiply(scale, scale, below[0], SCALE_LIMBS)
        step_quadratic(above)
        step_quadratic(below)
        k += 1.0
        peak = max(peak, wide_log2(term) - wide_log2(scale))
        share = 4.0 * 2.0 ** max(wide_log2(term) - wide_log2(total), -1000.0)
        if share < tolerance and share * _rest(terms, k) < tolerance:
            break
        if k < last and (k * cost > allowed or _gives_up(terms, k)):
            return NOT_KNOWN, math.inf
    value, twos = wide_quotient(total, scale, x[0])
    noise = peak + 2.0 * math.log2(k + 2.0) - 64.0 * (limbs - 1)
    if value[0] == 0.0:
        return scaled(ZERO, noise, 1.0), k * cost
    # x itself may be rounded, which counts about once for each term.
    error = (tolerance + k * PAIR_ROUNDOFF) * size(value[0]) + 2.0 ** min(noise - twos, 100.0)
    return scaled(value, twos, error), k * cost


@compiled
def complex_sum(terms: Terms, tolerance: float, widest: int | None) -> tuple[Scaled, float]:
    """The sum and the work. Where double-double falls short it goes on in up to `widest` limbs.

    With None for that, Numba compiles no wide floats.
    """
    total, work = _pair_sum(terms, tolerance)
    if widest is not None:
        limbs = np.int64(4)
        while not is_within(total, _SLACK * tolerance) and limbs <= min(widest, MOST_LIMBS):
            wider, spent = _wide_sum(terms, tolerance, limbs, MOST_WORK - work)
            if spent == math.inf:
                return total, work
            total, work, limbs = wider, work + spent, 2 * limbs
    return total, work
