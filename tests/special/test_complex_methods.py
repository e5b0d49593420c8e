"""The methods for complex parameters: each is honest alone, and together they cover the domain."""

import functools
import math

import mpmath
import numpy as np
import pytest

from numsearch.problems.special.forecast import library_object
from numsearch.problems.special.problem import function_named
from numsearch.scorers.special import all_complex

NAMES = ("hyp2f1", "hyp1f1", "hyperu")
ABOVE, BELOW = 0.0, -0.0


def settled(name, point, truth):
    """The method that first claims 14 digits. It and those before it must be honest."""
    for path in function_named(name).all_complex.methods:
        value, estimate, work = library_object(path)(*map(complex, point))
        assert estimate >= 0 and 0 < work < 3e8
        if estimate < 1e-4 and np.isfinite(truth) and abs(truth) > 1e-300:
            assert abs(value - truth) <= (3 * estimate + 3e-16) * abs(truth), (path, point)
        if estimate < 2e-14:
            return path
    return None


@functools.cache
def solved(name):
    family, rng = function_named(name).all_complex, np.random.default_rng(21)
    drawn = (draw(rng, round(60 * family.shares.get(key, 1))) for key, draw in family.strata.items())
    points = [point for columns in drawn for point in np.array(columns, complex).T.tolist()]
    return [(point, truth) for point in points if (truth := getattr(all_complex, name)(*point)) is not None]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("z", [0.3 + 0.4j, -7 - 2j, complex(3, ABOVE), complex(-3, BELOW)])
def test_a_reference_agrees_with_mpmath_also_on_a_cut(name, z):
    parameters = (1.5 - 2j, -3.25 + 1j, 0.5 + 4j)[: len(function_named(name).arguments) - 1]
    with mpmath.workdps(40):
        beside = mpmath.mpc(z.real, z.imag or math.copysign(1e-30, z.imag))
        expected = complex(getattr(mpmath, name)(*parameters, beside))
    assert getattr(all_complex, name)(*parameters, z) == pytest.approx(expected, rel=1e-15)


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_the_methods_are_honest_and_cover_the_strata(name):
    used = [settled(name, point, truth) for point, truth in solved(name)]
    assert used.count(None) <= len(used) / 200
    assert set(function_named(name).all_complex.methods[:3]) <= set(used)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "point"),
    [
        ("hyp1f1", (30, 70, 20j)),  # scipy's issue 5349
        ("hyperu", (1.5, 2.25, 3 + 4j)),
        # Both sides of a cut.
        ("hyperu", (2 + 1j, 3, complex(-4, ABOVE))),
        ("hyperu", (2 + 1j, 3, complex(-4, BELOW))),
        ("hyp2f1", (1j, 2, 3 - 1j, complex(1.5, ABOVE))),
        ("hyp2f1", (1j, 2, 3 - 1j, complex(9, BELOW))),
        # The singular points.
        ("hyp2f1", (1j, 2, 5 + 1j, 1)),
        ("hyp2f1", (1j, 2, 5 + 1j, 0)),
        ("hyp1f1", (1j, 2, 0)),
        # Terms that fall out of sight and rise again.
        ("hyp1f1", (1.5, -180.5, 52 + 1j)),
        ("hyp2f1", (1.5 + 1j, 2.5, -150.5, 0.55)),
        # A Coulomb wave far out.
        ("hyp1f1", (3 - 20j, 6, 900j)),
        ("hyperu", (3 - 20j, 6, 90j)),
    ],
)
def test_hard_points(name, point):
    assert settled(name, point, getattr(all_complex, name)(*map(complex, point)))


@pytest.mark.slow
def test_hyperu_needs_no_wide_floats_on_its_strata():
    used = {settled("hyperu", point, truth) for point, truth in solved("hyperu")}
    assert not any(path is None or path.endswith("_wide") for path in used)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("method", "point"),
    [
        ("descent", (-21.4 - 27.8j, -19.5 + 13.7j, -29.3 + 18.6j)),
        ("descent", (-18.1 - 28.8j, 7, -0.1 + 0.5j)),  # A whole b at small z.
        ("descent", (119.6, 1.5, 1.4 - 1.8j)),
        ("descent", (27 - 25.7j, 15, complex(-19, ABOVE))),
        ("descent", (27 - 25.7j, 15, complex(-19, BELOW))),
        ("descent", (-3, 2.5, 1 + 2j)),  # A polynomial.
        ("reflection", (-23 - 7j, 10.7 + 8.6j, -13.4 + 5.4j)),
        ("reflection", (-32.75 - 15.5j, -8.75 - 8.5j, -13.4 + 5.4j)),
        *(("reflection", (1.5 - 2j, 2.25, complex(x, side))) for x in (-4, 4) for side in (ABOVE, BELOW)),
    ],
)
def test_hyperu_by_taylor_steps(method, point):
    point = tuple(map(complex, point))
    value, estimate, _ = library_object(f"complex_tricomi:u_complex_{method}")(*point)
    assert estimate < 2e-14
    assert value == pytest.approx(all_complex.hyperu(*point), rel=estimate + 2e-16, abs=0)


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_extreme_arguments_end_in_bounded_work_and_no_two_methods_disagree(name):
    function, rng = function_named(name), np.random.default_rng(5)
    methods = list(map(library_object, function.all_complex.methods))
    undefined = library_object(function.all_complex.undefined)
    parts = rng.choice(
        [0, 0, 0, 5e-324, 1e-200, 0.5, 1, -3, 2.5, -1e7, 2.0**53, -1e200, 1.7e308], (150, 2, 4)
    )
    for point in (parts[:, 0] + 1j * parts[:, 1])[:, : len(function.arguments)].tolist():
        if not undefined(*point):
            results = [method(*point) for method in methods]
            assert all(estimate >= 0 and work < 3e8 for _, estimate, work in results), point
            trusted = [value for value, estimate, _ in results if estimate < 1e-13]
            finite = [value for value in trusted if np.isfinite(value)]
            assert finite == pytest.approx(finite[:1] * len(finite), rel=1e-12, abs=1e-300), point
