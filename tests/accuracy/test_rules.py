"""The series in several arguments, and the moves and prices of the search."""

from random import Random
from types import SimpleNamespace

import numpy as np
import pytest

from numsearch.problems.accuracy.branches import Branch, branches_of, key_of
from numsearch.problems.accuracy.differences import regrouped
from numsearch.problems.accuracy.forecast import Forecast
from numsearch.problems.accuracy.points import Sampler
from numsearch.problems.accuracy.reading import Reader
from numsearch.problems.accuracy.rules import AccuracyRules
from numsearch.problems.accuracy.series import expansions
from numsearch.problems.accuracy.slopes import SLOPES
from numsearch.problems.accuracy.taylor import taylor_forms
from numsearch.problems.accuracy.writing import Heading, program_of, text_of
from numsearch.scorers.accuracy.expression import Floats, call, variable
from numsearch.scorers.accuracy.judge import WORK, shortfall
from numsearch.scorers.accuracy.truth import Balls, bits_lost, true_values

HEADING = Heading("f", ["x", "y"], "x, y", "")
SIZES = (1e-40, 3e-17, 2e-9, 1e-5, 0.3, 1, 1 + 1e-9, 7, 4e5, 1e18)
GRID = np.array([(sign * x, y) for x in SIZES for y in SIZES for sign in (1, -1)])


def formula(text):
    reader = Reader(
        f"from numpy import *\nfrom scipy.special import *\ndef f(x, y):\n    return {text}\n", ""
    )
    return reader.formula(reader.function("f"))


@pytest.mark.parametrize("name", SLOPES)
def test_a_slope_is_the_derivative(name):
    x, step = variable("x"), 2.0**-100
    balls, function = Balls({"x": 1.3 if name == "arccosh" else 0.3}, 400), call(name, x)
    quotient = (call(name, x + step) - function) / step
    assert balls[call("abs", quotient - SLOPES[name](x, function))] < 2.0**-90


@pytest.mark.parametrize(
    ("text", "point"),
    [
        ("erfc(x) - exp(2 * x * y + y**2) * erfc(x + y)", (0.8, 1e-30)),
        ("gammaln(x) + gammaln(y) - gammaln(x + y)", (3.5, 1e40)),
        ("digamma(x + y) - digamma(x)", (0.7, 1e-20)),
        ("(1 + x) ** y - 1 - x * y", (1e-20, 30.0)),
        ("x * log(x / y) - (x - y)", (3.0, 3 + 2.0**-40)),
        ("y / tanh(x * y) - 1 / tanh(x)", (1e-20, 3.0)),
        ("sqrt(x + y) * arctan(y) - sqrt(x) * y", (2.0, 1e-20)),
        ("1 - 2 / x * poch(x / 2, 0.5) ** 2", (1e30, 1.0)),
        ("rel_entr(x, y) - x + y", (3.0, 3 + 2.0**-40)),
        ("log(x) - digamma(x)", (1e30, 1.0)),
        ("1 - j0(x) * i0(x * y)", (1e-20, 3.0)),
    ],
)
def test_a_series_in_several_arguments_mends_its_limit_and_holds_wherever_it_is_used(text, point):
    original, points = formula(text), np.vstack([point, GRID])
    floats, truth = Floats({"x": points[:, 0], "y": points[:, 1]}), true_values(original, "xy", points)
    forms = [form for form, _ in taylor_forms(original)]
    assert (
        min(bits_lost(floats[form], truth)[0] for form in forms) < 3 < bits_lost(floats[original], truth)[0]
    )
    for test, series, _ in (form.args for form in forms):
        used = (true_values(test, "xy", points) == 1) & np.isfinite(truth)
        assert bits_lost(true_values(series, "xy", points[used]), truth[used]).max(initial=0) <= 2, text_of(
            test
        )


def test_a_series_is_not_used_where_a_function_is_flat_only_at_first():
    original = formula("y + exp(-((x + y) ** 2)) - exp(-(x**2))")
    floats = Floats({"x": np.array(-40.0), "y": np.array(40.0)})
    assert [floats[form] for form, _ in taylor_forms(original)] == [41] * len(taylor_forms(original)) != []


@pytest.mark.parametrize(
    "text", ["x - (1 - exp(-y * x)) / y", "x * y - y**2 * log(1 + x / y)", "1 - j0(x * y)"]
)
def test_a_long_series_is_found_in_a_group_of_the_arguments(text):
    original, point = formula(text), np.array([[0.01, 0.7]])
    floats, truth = Floats({"x": point[:, 0], "y": point[:, 1]}), true_values(original, "xy", point)
    assert min(bits_lost(floats[form], truth) for form, _ in expansions(original)) <= 2
    assert bits_lost(floats[original], truth) > 4


def test_one_side_of_an_if_never_leaves_its_test():
    original = formula("where(x < 0.37, (1 - cos(x * y)) / x, sqrt(y + x * x) - sqrt(y))")
    train = Sampler(original, {"x": (0, 1), "y": (1, 2)}).points(np.random.default_rng(0))
    test, then, _ = original.args
    key = key_of((Branch(original), Branch(then, test=test, confined=True)))
    attempt = SimpleNamespace(parent=SimpleNamespace(node=SimpleNamespace(key=key)), rng=Random(0))
    moves = list(AccuracyRules(original, HEADING, train).moves(attempt))
    points = np.array([[0.37, 1.5], [0.3701, 1.5], [0.9, 1.5], [0.1, 1.5]])
    floats, truth = Floats({"x": points[:, 0], "y": points[:, 1]}), true_values(original, "xy", points)
    assert moves
    for branch in (branch for move in moves for branch in branches_of(move.key)):
        used = floats[branch.test] if branch.test else slice(None)
        np.testing.assert_allclose(floats[branch.formula][used], truth[used], rtol=1e-9)


def test_pairs_are_charged_for_the_share_of_points_that_they_take():
    original = formula("exp(x) - y")
    train = Sampler(original, {"x": (0, 1), "y": (1, 2)}).points(np.random.default_rng(0))
    forecast, rare = Forecast(original, "xy", train), call(">", variable("x"), 0.9)
    programs = [
        (Branch(original, in_pairs=True),),
        (Branch(original), Branch(original, test=rare, in_pairs=True)),
    ]
    everywhere, seldom = (
        float(WORK.findall(program_of(branches, HEADING, forecast.doublings(branches)))[0])
        for branches in programs
    )
    assert everywhere > 4 > 1 > seldom


def test_a_mean_over_one_bit_or_over_the_originals_in_either_stratum_has_a_price():
    strata, before = np.array([0, 0, 1, 2]), np.array([0.3, 0.3, 9, 9])
    over_one, risen, met = ([0, 0, 1.1, 0], [0.4, 0.4, 0, 0], [0.3, 0.3, 0.5, 9])
    assert [shortfall(np.array(bits), before, strata) > 0 for bits in (over_one, risen, met)] == [1, 1, 0]


def test_a_root_is_set_against_all_the_other_terms():
    original, points = formula("x + y + 1 - sqrt((x + y + 1) ** 2 - 4 * x * y)"), np.array([[1e-20, 3e-9]])
    floats, truth = Floats({"x": points[:, 0], "y": points[:, 1]}), true_values(original, "xy", points)
    assert min(bits_lost(floats[form], truth)[0] for form, _ in regrouped(original)) < 2
