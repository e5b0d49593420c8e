"""The elementary functions that can be vectorised, and the loops and integrands that get them."""

import itertools
import math

import numpy as np
import pytest

from numsearch.seeds.compiled import elementary
from tests.compiling.harness import ODD_FLOATS, check

pytestmark = pytest.mark.slow


def assert_within_two_roundings(function, expected, *arguments):
    with np.errstate(all="ignore"):
        got, wanted = np.array(list(map(function, *arguments))), expected(*arguments)
        near = (got == wanted) | (abs(got - wanted) <= 2 * np.spacing(abs(wanted)))
    assert (near & (np.signbit(got) == np.signbit(wanted)) | np.isnan(got) & np.isnan(wanted)).all()


@pytest.mark.parametrize(
    ("name", "expected", "most"),
    [
        *(("exponential", np.exp, 1e308), ("logarithm", np.log, 1e308)),
        *(("sine", np.sin, 2**40), ("cosine", np.cos, 2**40)),
    ],
)
def test_functions_of_one_number(name, expected, most):
    rng = np.random.default_rng(0)
    sizes = 10 ** np.r_[rng.uniform(-323, 308, 2000), rng.uniform(-2, 12, 4000)]
    turns = np.pi / 2 * rng.integers(1, 10**6, 500)
    x = np.r_[ODD_FLOATS, sizes, -sizes, turns, rng.normal(1, 1e-3, 500), rng.uniform(-750, 750, 2000)]
    assert_within_two_roundings(getattr(elementary, name), expected, x[~(abs(x) > most) | np.isinf(x)])


@pytest.mark.parametrize(("name", "expected"), [("arctangent", np.arctan2), ("hypotenuse", np.hypot)])
def test_functions_of_two_numbers(name, expected):
    rng = np.random.default_rng(0)
    odd = np.array(list(itertools.product([*ODD_FLOATS, 1.7e308, 1e308, 5e-324], repeat=2))).T
    drawn = rng.normal(size=(2, 6000)) * 10 ** np.r_[np.zeros(3000), rng.uniform(-320, 307, 3000)]
    assert_within_two_roundings(getattr(elementary, name), expected, *np.c_[odd, drawn])


def test_values_on_which_bins_begin_are_exact():
    for y, x in itertools.product([-3.0, 0.0, 3.0], repeat=2):
        assert elementary.arctangent(y, x) == math.atan2(y, x)
    for x in np.radians([0, 30, 45, 60, 90, 120, 150, 180, 270, 360]):
        assert (elementary.sine(x), elementary.cosine(x)) == (math.sin(x), math.cos(x))
    for x in (*2.0 ** np.arange(30), *10.0 ** np.arange(10)):
        assert elementary.logarithm(x) == math.log(x)


def test_a_loop_over_arrays():
    text = """
        def f(x, y):
            wave = np.sin(x) * np.log(y)
            both = wave + np.cos(wave) + np.where(x > 0, np.cos(x), np.arctan2(x, y))
            wave = np.maximum(wave, 0) + wave
            y += 1
            return wave, both
    """
    odd = [(np.array([each]), np.ones(1)) for each in ODD_FLOATS] + [(np.ones(14), np.array(ODD_FLOATS))]
    translated = check(text, lambda rng: (rng.normal(size=(n := rng.integers(20, 50))), rng.random(n)), odd)
    assert "sine(" in translated.source


def test_an_integrand_gives_way_where_python_raises():
    text = """
        def f(ends, width):
            def bell(x):
                height = math.exp(-((x / width) ** 2))
                return height * math.log(x + 2) if x > -5 else 0.0
            def smooth(x):
                height = 1 / math.exp((x / width) ** 2)
                return height if width > 0 else 2 * height
            return [quad(bell, 0, end)[0] + quad(smooth, 0, end)[0] for end in ends]
    """
    odd = [([1.0], 0.0), ([1.0], 0.01), ([-3.0], 1.0), ([1.0], -1.0), ([1.0], 1e-200)]
    translated = check(text, lambda rng: (rng.uniform(0.5, 3, 7).tolist(), rng.uniform(1, 2)), odd)
    assert "points=24" in translated.source


def test_a_helpers_vectors_of_any_length():
    text = """
        def step(y):
            share = y / (1 + y)
            return np.concatenate(([0.5], share[:-1])) - share * share[0]

        def f(y):
            for _ in range(3):
                y = np.abs(step(y) + step(2 * y))
            return y
    """
    translated = check(text, lambda rng: (rng.random(rng.integers(7, 60)),), [(np.ones(0),)])
    for size in (1, 64, 65, 5000):
        translated.runs_compiled(np.linspace(1, 2, size))


def test_a_frame_of_records_whose_columns_are_named_again():
    text = """
        def f(values):
            rows = [{"value": v, "square": v * v} for v in values if v > 0]
            return pd.DataFrame(rows, columns=["value", "square"])
    """
    translated = check(text, lambda rng: (rng.normal(size=30),), [(-np.ones(9),)])
    translated.compiled(np.ones(9)).columns.name = "changed"
    translated.runs_compiled(np.ones(9))
    assert "frame_of" in translated.source
