"""The references of hyp1f1, hyperu and pbdv, against mpmath, closed forms and scipy's conventions."""

import math

import mpmath
import numpy as np
import pytest
from scipy import special

from numsearch.scorers.special import confluent


def draws(low, high, count=25):
    rng = np.random.default_rng(0)
    rows = rng.uniform(low, high, (count, len(low)))
    rows[::3, :-1] = np.rint(rows[::3, :-1])
    return rows.tolist()


@pytest.fixture(autouse=True)
def many_digits():
    with mpmath.workdps(60):
        yield


def test_hyp1f1_agrees_with_mpmath():
    for a, b, x in draws((-60, 0.6, -80), (60, 60, 80)) + draws((-60, -60, -80), (60, 0, 80))[1::3]:
        assert confluent.hyp1f1(a, b, x) == pytest.approx(float(mpmath.hyp1f1(a, b, x)), rel=3e-16, abs=0)


def test_hyperu_agrees_with_mpmath():
    for a, b, x in draws((-40, -40, 0), (40, 40, 60)):
        assert confluent.hyperu(a, b, x) == pytest.approx(float(mpmath.hyperu(a, b, x)), rel=3e-16, abs=0)


def test_pbdv_agrees_with_mpmath():
    for v, x in draws((-40, -20), (40, 20)):
        found = confluent.pbdv(v, x)
        # DLMF 12.8.3, which the reference does not use.
        slope = mpmath.mpf(x) / 2 * mpmath.pcfd(v, x) - mpmath.pcfd(mpmath.mpf(v) + 1, x)
        assert found.real == pytest.approx(float(mpmath.pcfd(v, x)), rel=3e-16, abs=0)
        assert found.imag == pytest.approx(float(slope), rel=3e-16, abs=0)


@pytest.mark.parametrize("a", [-3.0, -2.0, -1.5, -1.0, 0.0, 1.0])
@pytest.mark.parametrize("b", [-2.0, 0.0])
def test_hyp1f1_has_a_value_at_a_pole_just_where_scipy_has(a, b):
    expected = special.hyp1f1(a, b, 0.75)
    assert confluent.hyp1f1(a, b, 0.75) == (pytest.approx(expected) if math.isfinite(expected) else None)


def test_hyperu_at_zero_and_below():
    assert confluent.hyperu(1.0, -2.0, 0.0) == 1 / 3
    assert confluent.hyperu(-3.5, -2.5, 0.0) == 0.0
    assert confluent.hyperu(1.0, 1.0, 0.0) is None
    assert confluent.hyperu(1.0, 0.5, -1.0) is None


def test_exact_zeros_are_proved():
    assert confluent.hyp1f1(-1.0, 49.0, 49.0) == 0.0
    assert confluent.hyp1f1(4.0, 3.0, -3.0) == 0.0
    assert confluent.hyperu(-2.0, 3.0, 6.0) == 0.0
    assert confluent.hyperu(-1.5, 0.5, 1.5) == 0.0
    assert confluent.pbdv(2.0, 1.0).real == 0.0
    assert confluent.pbdv(4.0, 0.0) == 3.0


def test_overflow_and_underflow():
    assert confluent.hyp1f1(1.0, 2.0, 1e9) == math.inf
    assert confluent.hyperu(200.0, 1.0, 200.0) == 0.0
    assert confluent.pbdv(0.5, -200.0) == complex(-math.inf, math.inf)
