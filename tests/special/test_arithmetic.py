"""Double-double arithmetic, elementary functions and gamma, against mpmath."""

import math

import mpmath
import numpy as np
import pytest

from numsearch.seeds.special import double_double as dd
from numsearch.seeds.special import elementary, gamma

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def precise():
    with mpmath.workprec(240):
        yield


def exact(pair):
    return mpmath.mpmathify(pair[0]) + mpmath.mpmathify(pair[1])


def pairs(highs):
    lows = highs * np.random.default_rng(0).uniform(-1, 1, len(highs)) * 2.0**-54
    return list(zip(highs.tolist(), lows.tolist(), strict=True))


def spread(low, high, count=300):
    return 10 ** np.random.default_rng(1).uniform(low, high, count)


def gamma_arguments():
    uniform = np.random.default_rng(2).uniform(-40, 40, 600)
    return [
        *pairs(np.concatenate([uniform, spread(-25, 3.5), -spread(-25, 3.5)])),
        (-7.0, 1e-40),
        (-30.0, -1e-25),
    ]


@pytest.mark.parametrize("unit", [1.0, 0.6 - 0.8j])
def test_the_four_operations_keep_31_digits(unit):
    numbers = pairs(spread(-3, 3) * unit ** np.arange(300))
    for x, y in zip(numbers, reversed(numbers), strict=True):
        assert abs(exact(dd.add(x, y)) - exact(x) - exact(y)) < 1e-31 * (abs(x[0]) + abs(y[0]))
        assert abs(exact(dd.multiply(x, y)) / (exact(x) * exact(y)) - 1) < 1e-31
        assert abs(exact(dd.divide(x, y)) * exact(y) / exact(x) - 1) < 3e-31


def test_dividing_by_complex_zero_raises_nothing():
    assert math.isnan(dd.divide((1j, 0j), (0j, 0j))[0].real)


def test_logarithms():
    for x in [*pairs(spread(-280, 300)), *pairs(spread(-0.5, 0.5)), (5e-324, 0.0), (1.0, 0.0)]:
        truth = mpmath.log(exact(x))
        assert abs(exact(elementary.log(x)) - truth) < 2.0**-103 * max(1, abs(truth))
        assert abs(exact(elementary.quick_log(x)) - truth) < 3e-21


def test_the_exponential_passes_the_range_of_float64():
    for x in pairs(np.concatenate([spread(-3, 5), -spread(-3, 5)])):
        mantissa, twos = elementary.scaled_exp(x)
        assert abs(mpmath.ldexp(exact(mantissa), int(twos)) / mpmath.exp(exact(x)) - 1) < 1e-31 * (
            1 + abs(x[0])
        )


def test_sine_and_square_root():
    for x in pairs(spread(-20, 4)):
        assert abs(exact(elementary.sinpi(x)) / mpmath.sinpi(exact(x)) - 1) < 2e-31
        assert abs(exact(elementary.square_root(x)) ** 2 / exact(x) - 1) < 2e-31
    assert elementary.sinpi((3.0, 1e-60))[0] == pytest.approx(-math.pi * 1e-60, rel=1e-15, abs=0)


def test_gamma_in_double_double():
    for x in gamma_arguments():
        logarithm, factor = gamma.reciprocal_gamma(x)
        error = abs(exact(factor) * mpmath.exp(-exact(logarithm)) * mpmath.gamma(exact(x)) - 1)
        assert error < 2.0**-102 * max(60, abs(logarithm[0]))


def test_quick_gamma_ratios_are_within_a_few_roundings():
    arguments, errors = [*gamma_arguments(), (5e-324, 0.0), (-1e-310, 0.0), (-3.0, 2.0**-200)], []
    order = np.random.default_rng(3).permutation(np.tile(np.arange(len(arguments)), 8))
    for row in order.reshape(-1, 8)[:600]:
        eight = tuple(arguments[k] for k in row)
        for half, (logarithm, factor) in zip(
            (eight[:4], eight[4:]), gamma.quick_gamma_ratios(eight), strict=True
        ):
            p, q, r, s = (mpmath.gamma(exact(x)) for x in half)
            errors.append(float(abs(factor * mpmath.exp(exact(logarithm)) * r * s / (p * q) - 1)))
    assert max(errors) < 1.3e-15
    assert np.mean(errors) < 2.5e-16


@pytest.mark.parametrize("pole", [0.0, -0.0, -1.0, -8.0, -9.0, -500.0])
def test_the_reciprocal_of_gamma_is_zero_at_poles(pole):
    assert gamma.reciprocal_gamma((pole, 0.0))[1][0] == 0
    assert gamma.quick_gamma_ratios(((1.5, 0.0),) * 7 + ((pole, 0.0),))[1][1] == 0
