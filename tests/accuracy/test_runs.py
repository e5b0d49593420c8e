"""`numsearch run accuracy`."""

import inspect
import json
import runpy
import warnings
from random import Random

import mpmath
import numpy as np
import pandas as pd
import pytest

import numsearch
from numsearch.api.recipe import Recipe
from numsearch.core import InputError, Proposal
from numsearch.engine.scoring import SandboxScorer, policy_for
from numsearch.sandbox.client import Sandbox
from numsearch.scorers.accuracy.expression import Floats, from_plain
from tests.engine.harness import invoke
from tests.solvers import assert_stands_alone

MODEL = '''\
import math

import numpy as np
from scipy.constants import c

SCALE = 2 * 0.5


def square(x, power=2):
    return x**power


def versine(x, scale=SCALE):
    """One less the cosine, over the square."""
    gap = 1 - math.cos(x)
    if x == 0:
        return scale / 2
    gap *= scale
    return gap / square(x)


def speed(x):
    return np.where(x > 0, x, -x) / c


def root(a, b, c):
    return (-b + np.sqrt(b * b - 4 * a * c)) / (2 * a)


def looped(x):
    while x < 3:
        x = x * x
    return x


def drawn(x):
    return x + np.random.normal()


def nowhere(x):
    return np.sqrt(-1 - x * x)


def beat(a, x):
    return np.sin(a * x) / a - np.tanh(x / a) * a
'''


@pytest.fixture(autouse=True)
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "model.py").write_text(MODEL)


def test_a_formula_is_mended_for_scalars_and_arrays_with_no_warning():
    options = {"range": ["x=-3:3", "scale=1:2"], "iterations": 3}
    result = numsearch.search("accuracy", function="model.py:versine", **options)
    assert "`1 - np.cos(x)` cancels" in " ".join(result.summary["remarks"])
    assert result.summary["test"]["winner"]["figures"]["mean bits lost over all bit patterns"] < 1
    assert_stands_alone(result.solver)
    assert "Doublings" not in result.solver.read_text()
    versine = runpy.run_path(str(result.solver))["versine"]
    assert (str(inspect.signature(versine)), versine.__doc__) == (
        "(x, scale=1.0)",
        "One less the cosine, over the square.",
    )
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert versine(np.ma.array([1e-9, 2], mask=[0, 1])).tolist() == [pytest.approx(0.5), None]
        assert versine(pd.Series({"a": 1e-9}), scale=2).to_dict() == {"a": pytest.approx(1)}
        assert versine(1j) == pytest.approx(np.cosh(1) - 1)
        assert isinstance(versine(1e-9), float) and versine(1e-9) == pytest.approx(0.5, rel=4e-16)
        np.testing.assert_allclose(versine([[0, 1e-200, 2]], 2), [[1, 1, (1 - np.cos(2)) / 2]], rtol=1e-15)


def test_an_accurate_formula_comes_back_unchanged():
    result = numsearch.search("accuracy", function="model.py:speed")
    assert (result.improved, result.attempts) == (False, 0)
    assert "The original is accurate" in result.summary["remarks"][0]
    assert result.solver.read_text().endswith("return np.where(x > 0, x, -x) / c\n")


@pytest.mark.slow
def test_the_quadratic_formula_keeps_its_digits_at_every_magnitude():
    root = runpy.run_path(str(numsearch.search("accuracy", function="model.py:root", iterations=6).solver))[
        "root"
    ]
    rows = [(1, 1e9, 1, -1e-9), (1, -1e200, 1, 1e200), (1e-200, 0, -1e-200, 1), (1e200, 3e200, 2e200, -1)]
    for *arguments, expected in rows:
        assert root(*arguments) == pytest.approx(expected, rel=1e-15)


@pytest.mark.slow
def test_a_cancellation_that_no_identity_mends_is_compensated():
    ranges = ["a=2:9", "x=1e-5:1"]
    solver = numsearch.search("accuracy", function="model.py:beat", range=ranges, iterations=2).solver
    with mpmath.workdps(50):
        x = mpmath.mpf(2e-5)
        expected = float(mpmath.sin(3 * x) / 3 - mpmath.tanh(x / 3) * 3)
    assert runpy.run_path(str(solver))["beat"](3, 2e-5) == pytest.approx(expected, rel=1e-15, abs=0)
    assert_stands_alone(solver)


def test_the_formula_that_is_read_computes_what_the_function_does():
    facts = Recipe.prepare("accuracy", {"function": "model.py:versine", "range": "x=0:1"}, seed=0).setup.facts
    x = np.array([0.0, 0.3, 2.0])
    expected = [runpy.run_path("model.py")["versine"](value, 3.0) for value in x]
    assert Floats({"x": x, "scale": 3.0})[from_plain(facts["formula"])].tolist() == expected


def test_counterexamples_are_found_beside_a_switch():
    problem = Recipe.prepare("accuracy", {"function": "model.py:speed"}, seed=0).assemble()
    source = "import numpy as np\ndef speed(x):\n    return abs(x) / 299792458 * (abs(x / 7 - 1) > 1e-9)\n"
    with Sandbox(policy_for(problem, 60, 2048)) as sandbox:
        program = SandboxScorer(problem, sandbox, 1).program(Proposal(source), "train")
        added = problem.kind.challenge(program, problem.cases, Random(0)).train["X"][
            len(problem.cases.train["X"]) :
        ]
    assert len(added) and np.allclose(added, 7)


def test_wider_arithmetic_is_refused(tmp_path):
    (tmp_path / "wide.py").write_text(
        "import numpy as np\ndef speed(x):\n    return abs(np.longdouble(x)) / 3e8\n"
    )
    scored = invoke("score", "accuracy", "wide.py", "--function", "model.py:speed", "--json")
    assert "longdouble" in json.loads(scored.stdout)["detail"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"function": "model.py:looped"}, r"model.py, line 31: `while x < 3`"),
        ({"function": "model.py:drawn"}, r"line 37: `np.random.normal\(\)`"),
        ({"function": "model.py:nowhere"}, "hardly any point"),
        ({"function": "model.py:rot"}, "Did you mean 'root'"),
        ({"function": "model.py"}, "must be FILE.py:NAME"),
        ({}, "Name your function"),
        ({"function": "model.py:root", "range": "x=0:1"}, "not an argument"),
        ({"function": "model.py:root", "range": "a=1"}, "NAME=LOW:HIGH"),
        ({"function": "model.py:root", "range": "a=2:1"}, "low end"),
    ],
)
def test_bad_input_names_its_cause(options, message):
    with pytest.raises(InputError, match=message):
        numsearch.search("accuracy", **options)
