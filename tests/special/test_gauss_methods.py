"""Every method for the Gauss function keeps the contract, and together they cover the domain."""

import functools
import importlib
import itertools
import math

import numpy as np
import pytest
import scipy.optimize

from numsearch.problems.special.functions.hyp2f1 import FUNCTION
from numsearch.scorers.special.hyp2f1 import reference

pytestmark = pytest.mark.slow
METHODS = {
    name: getattr(importlib.import_module(f"numsearch.seeds.special.{module}"), name)
    for module, name in (method.split(":") for method in FUNCTION.real.methods)
}
STRATA = {**FUNCTION.real.strata, **FUNCTION.complex.strata}
SMALLEST_NORMAL = 2.0**-1022


def relative_error(value, truth):
    if value == truth or (math.isinf(abs(truth)) and math.isinf(abs(value)) and isinstance(truth, complex)):
        return 0.0
    return abs(value - truth) / max(abs(truth), SMALLEST_NORMAL)


def assert_honest(method, arguments, truth):
    """The method's estimate, once it is known to cover the true error."""
    value, estimate, work = method(*arguments)
    assert estimate >= 0 and 0 < work < math.inf
    if estimate < 1e-4:
        assert relative_error(value, truth) <= 5 * estimate + 3e-16, (method.__name__, arguments)
    return estimate


def assert_settled(arguments, truth):
    estimates = (assert_honest(method, arguments, truth) for method in METHODS.values())
    assert any(estimate < 1e-14 for estimate in estimates), arguments


@functools.cache
def solved(name):
    columns = STRATA[name](np.random.default_rng(11), 8 if "3000" in name else 60)
    return [(row, reference(*row)) for row in zip(*(column.tolist() for column in columns), strict=True)]


@pytest.mark.parametrize("name", STRATA)
def test_some_method_settles_every_case(name):
    known = [(arguments, truth) for arguments, truth in solved(name) if truth is not None]
    assert len(known) > 0.7 * len(solved(name))
    for arguments, truth in known:
        assert_settled(arguments, truth)


@pytest.mark.parametrize("name", METHODS)
def test_no_estimate_is_far_too_small(name):
    count = 3 if name.endswith("wide") else 60
    cases = [case for stratum in STRATA for case in solved(stratum)[:count] if case[1] is not None]
    estimates = [assert_honest(METHODS[name], *case) for case in cases]
    assert sum(estimate < 1e-14 for estimate in estimates) > 0.05 * len(cases)


@pytest.mark.parametrize("z", [0.6, 0.9, -2.5, 0.5 + 0.5j])
def test_the_tail_of_a_series_is_summed_cheaply_and_costs_no_digit(z):
    arguments = (1.3, -2.7, 0.6, z) if z == -2.5 else (1.3, 0.7, 0.6, z)
    value, estimate, work = METHODS["series_double_double"](*arguments)
    assert max(relative_error(value, reference(*arguments)), estimate) < 4e-16
    terms = math.log(2.0**-55) / math.log(min(abs(z), abs(z / (z - 1))))
    assert work < 115 + 4 * terms  # A term in double-double counts 8.


HARD = {
    "terms rise again at the pole": (1.5, 2.5, -150.5, 0.55),
    "terms underflow and rise again": (1.5, 2.5, -2500.5, 0.51),
    "terms rise again after a near zero": (-2.000000000000001, 150.0, 1.5, 0.8),
    "a long tail of small terms": (-2.6, 3.0, 0.0028357410098213604, 0.9965212685890356),
    "z too small to change 1 - z": (5.5, -3.0, 1.9836143603646947, -1e-129),
    "a difference that rounds to a whole number": (2.3948239944862816e-10, -112.0, 9.3e-39, -5.8e-19),
    "parameters that do not fit in a pair": (1.0232864151644769e-05, -1.1e-40, 24.0, -0.0021759419002325866),
    "a gamma factor near underflow": (3.0, -2.0, 1.4302078311093588e-307, 0.25),
    "a whole difference beside a pole": (-2.000000000002135, -2.135090547106875e-12, 1.98, -126104.5),
    "a whole difference, tiny c and huge z": (11.0, 6.0, 1.3e-38, -2e40),
    "the elliptic integral next to its singularity": (0.5, 0.5, 1.0, 1 - 2.0**-53),
    "a polynomial that ends at its pole": (-2.0, 3.0, -2.0, 0.5),
    "two ends and a pole between": (-2.0, -5.0, -3.0, 7.0),
    "a rational function above 1": (1.0, 4.0, 3.0, 2.0),
    "an exact zero": (-1.0, -8.0, -16.0, 2.0),
    "an exact zero at a rounded argument": (-1.0, -3.0, 1.5, -0.5),
    "a subnormal value": (1060.0, 1.0, 1.0, -1.0),
    "scipy issue 26089, first": (100.0, 100.0, 300.0, -0.5),
    "scipy issue 26089, second": (1000.0, -1000.0, 2000.0, 0.5),
}


@pytest.mark.parametrize("kind", [float, complex])
@pytest.mark.parametrize("name", HARD)
def test_hard_cases(name, kind):
    *parameters, z = HARD[name]
    arguments = (*parameters, kind(z))
    truth = reference(*arguments)
    for method in METHODS.values():
        assert_honest(method, arguments, truth)
    assert_settled(arguments, truth)


@pytest.mark.parametrize(
    "parameters", [(-7.3, 9.1, 2.2), (-20.0, 25.5, 1.5), (12.25, 3.25, -4.5), (-60.4, 70.2, 3.3)]
)
def test_the_floats_next_to_a_zero(parameters):
    function = functools.partial(reference, *parameters)
    grid = np.concatenate([-np.geomspace(300, 0.01, 60), np.linspace(0, 0.999, 60)]).tolist()
    brackets = [(x, y) for x, y in itertools.pairwise(grid) if (function(x) > 0) != (function(y) > 0)]
    assert brackets
    for bracket in brackets[:6]:
        arguments = (*parameters, scipy.optimize.brentq(function, *bracket, xtol=1e-300))
        truth = reference(*arguments)
        for method in METHODS.values():
            assert_honest(method, arguments, truth)
        assert_settled(arguments, truth)


@pytest.mark.parametrize(
    "name", [name for name in METHODS if name.startswith(("connection", "continuation"))]
)
@pytest.mark.parametrize("x", [1.3, 6.0])
def test_the_sign_of_zero_picks_the_side_of_the_cut(name, x):
    above, below = (METHODS[name](0.3, 0.45, 1.6, complex(x, zero))[0] for zero in (0.0, -0.0))
    assert above == pytest.approx(reference(0.3, 0.45, 1.6, complex(x, 1e-30)), rel=1e-13)
    assert below == pytest.approx(above.conjugate(), rel=1e-13) and above.imag > 0


@pytest.mark.parametrize("name", METHODS)
def test_extreme_arguments_end_in_bounded_work_and_raise_nothing(name):
    rng = np.random.default_rng(5)
    values = [
        0.0,
        -0.0,
        5e-324,
        1e-300,
        0.5,
        1.0,
        -1.0,
        -3.0,
        2.0,
        1e7,
        -1e7,
        -(2.0**53),
        1e150,
        -1e300,
        1.7e308,
    ]
    for index, (a, b, c, x, y) in enumerate(
        rng.choice(values, (80 if "continuation" in name else 600, 5)).tolist()
    ):
        _, estimate, work = METHODS[name](a, b, c, complex(x, y) if index % 2 else x)
        assert estimate >= 0 and work < 2e8


@pytest.mark.parametrize("name", METHODS)
@pytest.mark.parametrize(
    "arguments",
    [(1.5, 2.25, -3.0, -0.4), (1.5, 2.25, 3.1, 1.0), (1.5, 2.25, 3.1, 1.4), (1.5, 2.25, 3.1, 9.0)],
)
def test_no_method_claims_a_value_where_there_is_none(name, arguments):
    assert METHODS[name](*arguments)[1] == math.inf
