"""The reference values of the Gauss function against mpmath, closed forms and scipy's conventions."""

import math

import mpmath
import numpy as np
import pytest
import scipy.special
from flint import arb

from numsearch.problems.special.functions.hyp2f1 import FUNCTION
from numsearch.scorers.proved import proved
from numsearch.scorers.special.hyp2f1 import reference
from numsearch.seeds.special.gauss_domain import undefined

STRATA = {**FUNCTION.real.strata, **FUNCTION.complex.strata}


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in STRATA if "3000" not in name])
def test_mpmath_agrees(name):
    for a, b, c, z in zip(
        *(column.tolist() for column in STRATA[name](np.random.default_rng(3), 4)), strict=True
    ):
        # mpmath has no signed zero, and on the cut takes the limit from below.
        above = z.imag == 0 and math.copysign(1, z.imag) > 0
        # It stops at the first small term, so it needs more digits than a tiny parameter has zeros.
        with mpmath.workdps(400 if "tiny" in name else 120):
            expected = complex(mpmath.hyp2f1(a, b, c, z, maxterms=10**5, maxprec=10**5))
        expected = expected.conjugate() if above else expected
        assert reference(a, b, c, z) == pytest.approx(expected, rel=4e-16, abs=1e-323)


@pytest.mark.parametrize(
    ("arguments", "value"),
    [
        ((1.0, 1.0, 2.0, -3.0), math.log(4) / 3),
        ((-2.0, 3.0, -2.0, 0.5), 4.0),
        ((-2.0, 3.0, -3.0, 0.5), 2.5),
        ((0.0, 3.0, 0.0, 0.5), 1.0),
        ((-2.0, 2.0, 3.0, 2.0), 1 / 3),
        ((1.0, 4.0, 3.0, 2.0), -1 / 3),
        ((-1.0, -8.0, -16.0, 2.0), 0.0),
        ((-2.5, 3.0, 3.0, 1.0), 0.0),
        ((1074.0, 1.0, 1.0, -1.0), 5e-324),
        ((1100.0, 1.0, 1.0, -1.0), 0.0),
        ((1100.0, 1.0, 1.0, 0.5), math.inf),
    ],
)
def test_closed_forms(arguments, value):
    assert not undefined(*arguments)
    assert reference(*arguments) == pytest.approx(value, rel=3e-16, abs=0)


@pytest.mark.parametrize(
    "arguments",
    [
        (1.0, 2.0, -1.0, 0.5),
        (-3.0, 3.0, -2.0, 0.5),
        (1.0, 2.0, 3.0, 1.0),
        (1.0, 2.0, 3.5, 2.0),
        (2.5, 3.0, 3.0, 2.0),
    ],
)
def test_there_is_no_value_where_scipy_gives_infinity(arguments):
    assert scipy.special.hyp2f1(*arguments) == math.inf
    assert undefined(*arguments) and reference(*arguments) is None


@pytest.mark.parametrize("zero", [0.0, -0.0])
@pytest.mark.parametrize("x", [1.2, 2.5, 30.0])
def test_the_side_of_the_cut_is_scipys(x, zero):
    arguments = (0.3, 0.4, 0.5, complex(x, zero))
    assert not undefined(*arguments)
    assert reference(*arguments) == pytest.approx(scipy.special.hyp2f1(*arguments), rel=1e-12)


def test_arguments_that_are_not_finite_or_far_too_large_have_no_reference():
    assert {reference(math.nan, 1, 2, 0.5), reference(1, 1, 2, -math.inf), reference(1e9, 1, 2, 0.5)} == {
        None
    }


def test_precision_rises_until_the_value_is_proved():
    def cancelling():
        return (arb(2) ** -500).exp() - 1

    assert proved(cancelling) == 2.0**-500
    assert proved(cancelling, most_bits=256) is None


def test_a_part_of_unknown_sign_is_zero_and_not_infinite():
    assert reference(-164.0, 9.0, -76.75, complex(64.71222791981586, -0.0)) == complex(-math.inf, 0)
