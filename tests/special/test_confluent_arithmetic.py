"""The scaled numbers, recurrences and difference quotients under the confluent methods."""

import math

import mpmath
import pytest

from numsearch.seeds.special.quotients import exp_quotient, log_gamma_quotient
from numsearch.seeds.special.scaled import (
    exactly,
    exponential,
    minus,
    over,
    over_gamma,
    power,
    rounded,
    times,
)
from numsearch.seeds.special.three_term import members, newest, recur, rising

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def many_digits():
    with mpmath.workdps(80):
        yield


def as_pair(x):
    return float(x), float(x - float(x))


def miss_and_bound(number, truth):
    (high, low), twos, error = number
    unit = mpmath.mpf(2) ** int(twos)
    return abs((mpmath.mpf(high) + low) * unit / truth - 1), abs(error * unit / truth)


def test_a_formula_passes_through_sizes_beyond_float64():
    found = over(
        times(power((900.5, 0.0), (900.5, 0.0)), over_gamma((900.5, 0.0))), exponential((900.5, 0.0))
    )
    x = mpmath.mpf(900.5)
    miss, bound = miss_and_bound(found, x**x / mpmath.gamma(x) / mpmath.exp(x))
    assert miss <= bound < 1e-26


def test_rounding_tells_exact_zeros_from_cancellation():
    one, e = exactly((1.0, 0.0)), exponential((1.0, 0.0))
    assert rounded(minus(one, one)) == (0.0, 2.0**-53)
    assert rounded(times(e, over_gamma((-3.0, 0.0)))) == (0.0, 2.0**-53)
    assert rounded(minus(e, e))[1] == math.inf


@pytest.mark.parametrize(
    ("x", "expected"), [(800.0, math.inf), (1e300, math.inf), (-800.0, 0.0), (-1e300, 0.0)]
)
def test_a_certain_overflow_or_underflow_is_right(x, expected):
    assert rounded(exponential((x, 0.0))) == (expected, 2.0**-53)


def test_rising_factorial():
    miss, bound = miss_and_bound(rising((-200.3, 0.0), 700.0), mpmath.rf(-200.3, 700))
    assert miss <= bound < 1e-27


@pytest.mark.parametrize(("steps", "least", "most"), [(40, 0, 1e-28), (70, 1e-12, 1e-6), (110, 1, math.inf)])
def test_the_estimate_follows_a_recurrence_from_oscillation_into_instability(steps, least, most):
    # Upward in n, J_n(x) oscillates until n = x and then recedes. The members are x^n J_n(x).
    x = 40
    start = members(exactly(as_pair(mpmath.besselj(0, x))), exactly(as_pair(x * mpmath.besselj(1, x))))
    end = recur(start, float(steps), ((2.0, 0.0), 2.0), ((40.0, 0.0), 0.0), ((40.0, 0.0), 0.0))
    miss, bound = miss_and_bound(newest(end), x ** (steps + 1) * mpmath.besselj(steps + 1, x))
    assert miss <= bound
    assert least < bound < most


@pytest.mark.parametrize("x", [0.5, 1.0, 7.25, 150.0])
@pytest.mark.parametrize("step", [0.0, 1e-25, -1e-9, 0.002])
def test_log_gamma_quotient(x, step):
    truth = (mpmath.loggamma(mpmath.mpf(x) + step) - mpmath.loggamma(x)) / step if step else mpmath.digamma(x)
    assert abs(mpmath.fsum(log_gamma_quotient((x, 0.0), (step, 0.0))) - truth) < 1e-30


@pytest.mark.parametrize("x", [1e-20, -0.12, 0.13, -1.5])
def test_exp_quotient(x):
    assert abs(mpmath.fsum(exp_quotient((x, 0.0))) - mpmath.expm1(x) / x) < 1e-30
