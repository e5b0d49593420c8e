"""The methods of hyp1f1, hyperu and pbdv: each is honest alone, and together they cover the domain."""

import functools
import importlib
import itertools
import math

import numpy as np
import pytest

from numsearch.problems.special.functions import hyp1f1, hyperu, pbdv

pytestmark = pytest.mark.slow
FUNCTIONS = {module.FUNCTION.name: module.FUNCTION for module in (hyp1f1, hyperu, pbdv)}
SMALLEST_NORMAL = np.finfo(float).tiny


def load(path):
    module, name = path.split(":")
    return getattr(importlib.import_module(f"numsearch.seeds.special.{module}"), name)


def undefined_for(name):
    path = FUNCTIONS[name].real.undefined
    return load(path) if path else lambda *point: False


def methods(name):
    return [load(path) for path in FUNCTIONS[name].real.methods]


def settle(name, *args):
    """The first result that claims 15 digits, else the best."""
    results = []
    for method in methods(name):
        results.append(method(*map(float, args)))
        if results[-1][1] < 1e-15:
            break
    return min(results, key=lambda result: result[1])[:2]


def relative_error(value, truth):
    parts = [(value.real, truth.real), (value.imag, truth.imag)]
    errors = [0.0 if x == y else abs(x - y) / max(abs(y), SMALLEST_NORMAL) for x, y in parts]
    return math.inf if np.isnan(errors).any() else max(errors)


@functools.cache
def solved(name):
    function, rng = FUNCTIONS[name], np.random.default_rng(11)
    points = [row for draw in function.real.strata.values() for row in np.array(draw(rng, 100)).T.tolist()]
    return [(point, function.reference(*point)) for point in points]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_case_has_a_reference_unless_it_is_undefined(name):
    undefined = undefined_for(name)
    assert [point for point, truth in solved(name) if undefined(*point) != (truth is None)] == []


@pytest.mark.parametrize(
    ("name", "path"), [(n, path) for n, f in FUNCTIONS.items() for path in f.real.methods]
)
def test_a_method_is_honest_and_of_use(name, path):
    method, accepted = load(path), 0
    for point, truth in solved(name):
        if truth is not None and abs(point[-1]) < 2000:
            value, estimate, _ = method(*point)
            accepted += estimate < 1e-15
            assert estimate > 1e-3 or relative_error(value, truth) <= 2 * estimate + 2.3e-16, point
    assert accepted >= 5


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_methods_cover_every_stratum(name):
    for point, truth in solved(name):
        if truth is not None:
            value, estimate = settle(name, *point)
            assert max(estimate, relative_error(value, truth)) < 2e-15, point


@pytest.mark.parametrize(
    ("v", "x", "expected"),
    [
        (49.99999999999999, -22.360679774997894, 3.142928455785413243241874e37),
        (-1.0, 50.0, 7.358770551493854488803814e-274),
    ],
)
def test_pbdv_on_inputs_from_scipy_bug_25814(v, x, expected):
    value, _ = settle("pbdv", v, x)
    assert value.real == pytest.approx(expected, rel=1e-15, abs=0)
    assert relative_error(value, FUNCTIONS["pbdv"].reference(v, x)) < 1e-15


@pytest.mark.parametrize(
    ("name", "point"),
    [
        # Exact zeros.
        ("hyp1f1", (-1, 49, 49)),
        ("hyp1f1", (4, 3, -3)),
        ("hyperu", (-2, 3, 6)),
        ("hyperu", (-1.5, 0.5, 1.5)),
        ("pbdv", (2, 1)),
        ("pbdv", (7, 0)),
        # Terms that fall out of sight and rise again.
        ("hyp1f1", (1e-290, 1, 700)),
        ("hyp1f1", (1.5, -180.5, 52)),
        ("hyp1f1", (1.5, -5000.5, 1400)),
        ("hyp1f1", (2.5, -40 + 1e-14, 5)),
        ("hyperu", (1e-100, 90, 2)),
        # A truncated exponential, which no transformation helps.
        ("hyp1f1", (-143, -143, -42.66802885868779)),
        # Parameters and arguments that underflow when multiplied.
        ("hyp1f1", (-2.5e-290, -5e-273, -9e-5)),
        ("hyp1f1", (-2.4e-224, 9.5, 4e-282)),
        ("hyp1f1", (5e-324, 5e-324, 2.5)),
        ("hyperu", (30.7, -1.9, 6.5e-293)),
        ("hyperu", (-1e-77, -1, 1e-310)),
        ("hyperu", (113.3, 2, 1.6e-299)),
        ("hyperu", (-1.9e-297, 0, 0.0074)),
        ("pbdv", (200, 5e-324)),
        ("pbdv", (1e-310, -3)),
        ("pbdv", (-5e-324, -88)),
        # Far beyond the domain.
        ("hyp1f1", (-3000.3, 20.5, 2500)),
        ("hyp1f1", (900.25, -1800.5, 300)),
        ("hyp1f1", (0.3, 2, -1e200)),
        ("hyp1f1", (1, 2, 1e17)),
        ("hyp1f1", (3, 1e6, 9e5)),
        ("hyperu", (0.5, 3000, 2900)),
        ("hyperu", (1.5, 2, 1e100)),
        ("pbdv", (-290.5, -3)),
        ("pbdv", (1500.5, 150)),
        ("pbdv", (1.5, 1e200)),
    ],
)
def test_hard_points(name, point):
    value, estimate = settle(name, *point)
    truth = FUNCTIONS[name].reference(*map(float, point))
    assert max(estimate, relative_error(value, truth)) < 2e-15


@pytest.mark.parametrize(
    ("name", "parameters", "low", "high"),
    [
        ("hyp1f1", (-60.3, 4.2), 30.0, 33.0),
        ("hyperu", (-40.7, 12.0), 50.0, 54.0),
        ("pbdv", (80.4,), -9.3, -9.0),
    ],
)
def test_twelve_digits_at_the_float_next_to_a_zero(name, parameters, low, high):
    def sign(x):
        return settle(name, *parameters, x)[0].real > 0

    assert sign(low) != sign(high)
    while low < (middle := (low + high) / 2) < high:
        low, high = (middle, high) if sign(middle) == sign(low) else (low, middle)
    value, estimate = settle(name, *parameters, low)
    assert (
        relative_error(value, FUNCTIONS[name].reference(*parameters, low)) <= max(2 * estimate, 3e-16) < 1e-10
    )
    assert relative_error(value, FUNCTIONS[name].reference(*parameters, low)) < 1e-12


@pytest.mark.parametrize("name", FUNCTIONS)
def test_any_finite_input_ends_with_an_estimate_and_bounded_work(name):
    sizes = [0.0, 5e-324, 1e-200, 2.5, 3.0, 2.0**53, 1.7e308]
    values = sizes + [-size for size in sizes[1:]]
    undefined = undefined_for(name)
    for point in itertools.product(values, repeat=len(FUNCTIONS[name].arguments)):
        if undefined(*point):
            continue
        results = [method(*point) for method in methods(name)]
        assert all(estimate >= 0 and 0 <= work < 3e8 for _, estimate, work in results), point
        trusted = [value for value, estimate, _ in results if estimate < 1e-14]
        assert all(relative_error(value, trusted[0]) < 1e-13 for value in trusted), point
