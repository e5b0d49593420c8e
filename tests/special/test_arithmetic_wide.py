"""Wide floats against exact rational arithmetic."""

from fractions import Fraction

import numba
import numpy as np
import pytest

from numsearch.seeds.special.wide import (
    MOST_LIMBS,
    new_wide,
    wide_add,
    wide_as_pair,
    wide_log2,
    wide_multiply,
    wide_negate,
    wide_set,
)

pytestmark = pytest.mark.slow


@numba.njit
def horner(coefficients, x, limbs):
    """The alternating polynomial c[0] (-x)^n + ... + c[n], and its size."""
    total, factor, coefficient = new_wide(), new_wide(), new_wide()
    wide_set(total, (0.0, 0.0))
    wide_set(factor, (x, x - x))
    wide_negate(factor)
    for value in coefficients:
        wide_set(coefficient, (value, 0.0))
        wide_multiply(total, factor, total, limbs)
        wide_add(total, coefficient, total, limbs)
    return wide_as_pair(total, x), wide_log2(total)


def exact_horner(coefficients, x):
    real = imaginary = Fraction(0)
    p, q = -Fraction(x.real), -Fraction(x.imag)
    for value in coefficients:
        real, imaginary = real * p - imaginary * q + Fraction(value), real * q + imaginary * p
    return real, imaginary


def relative_error(result, truth):
    (high, low), twos = result
    parts = (Fraction(high.real) + Fraction(low.real), Fraction(high.imag) + Fraction(low.imag))
    misses = (abs(part * Fraction(2) ** int(twos) - true) for part, true in zip(parts, truth, strict=True))
    return max(misses) / max(map(abs, truth))


@pytest.mark.parametrize("unit", [1.0, 0.6 + 0.8j])
@pytest.mark.parametrize("decades", [1, 40, 300])
def test_sums_and_products_of_any_size_and_sign(unit, decades):
    rng = np.random.default_rng(decades)
    for _ in range(100):
        x, *coefficients = rng.normal(size=9) * 10 ** rng.uniform(-decades, decades, 9)
        result, size = horner(np.array(coefficients), x * unit, 4)
        assert relative_error(result, exact_horner(coefficients, x * unit)) < 1e-30
        assert size == result[1] and 0.49 < abs(result[0][0]) < 1.5


def test_more_limbs_survive_more_cancellation():
    binomials, x = np.poly(-np.ones(30)), 1 + 2.0**-40
    truth = exact_horner(binomials, x)
    assert relative_error(horner(binomials, x, 8)[0], truth) > 1
    assert relative_error(horner(binomials, x, 22)[0], truth) < 1e-30


def test_an_exact_zero_is_zero():
    (pair, _), size = horner(np.array([1.0, 2.0, 1.0]), 1.0, MOST_LIMBS)
    assert pair == (0.0, 0.0) and size == -np.inf


def test_more_limbs_than_there_is_room_for_are_cut():
    coefficients = np.ones(600)
    assert relative_error(horner(coefficients, 0.7, 10**6)[0], exact_horner(coefficients, 0.7)) < 1e-30
