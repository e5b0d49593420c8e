"""The rules for any program."""

import math
from dataclasses import replace
from random import Random

import pytest

import numsearch
from numsearch.api.recipe import Recipe
from numsearch.core import Attempt, Proposal, Record
from numsearch.engine.scoring import SandboxScorer, policy_for
from numsearch.problems.own import tuning
from numsearch.problems.own.calls import call_changes
from numsearch.problems.own.constants import constants, steps, with_values
from numsearch.problems.own.crossover import crossings
from numsearch.problems.own.rules import GeneralRules
from numsearch.programs.code import Code
from numsearch.sandbox.client import Sandbox
from tests.engine.harness import scored

DECAY = """\
import math
def f(t, terms=3):
    height, rate = 1, 0.5
    return sum([height * math.exp(-rate * t) / terms] * terms)
"""


@pytest.fixture(scope="module")
def tune():
    def error(answer, t):
        return (answer - 2.5 * math.exp(-1.25 * t)) ** 2

    given = numsearch.Problem(
        seed=DECAY, cases=[n / 8 for n in range(24)], score=error, minimise=True, imports=()
    )
    problem = Recipe.prepare(given, {}, seed=0).assemble()
    with Sandbox(policy_for(problem, 600, 1024)) as sandbox, pytest.MonkeyPatch.context() as patch:
        patch.setattr(tuning, "_SECONDS", math.inf)

        def run(source, method, logarithmic=False, **changes):
            job = tuning.Tuning(tuple(constants(Code(source))), method, logarithmic)
            return SandboxScorer(replace(problem, **changes), sandbox, 1).run(job, Proposal(source))[1]

        yield run


@pytest.mark.parametrize("logarithmic", [False, True])
@pytest.mark.parametrize("method", tuning.METHODS)
def test_each_optimiser_finds_the_constants_and_leaves_a_count_whole(tune, method, logarithmic):
    terms, *found = tune(DECAY, method, logarithmic)
    assert repr(terms) == "3"
    assert found == pytest.approx([2.5, 1.25], rel=1e-2)


def test_the_optimiser_survives_variants_that_fail_or_hang(tune):
    guards = "    assert height < 2.2\n    while 0.52 < rate < 0.54: pass  # fixed\n    return"
    _, height, rate = tune(DECAY.replace("    return", guards), "Nelder-Mead")
    assert 1.5 < height < 2.2
    assert rate > 0.6


def test_the_optimiser_keeps_to_its_budget(tune):
    assert tune(DECAY, "least squares", tuning=1) == [3, 1, 0.5]


def test_structure_data_and_marked_lines_are_not_constants():
    source = (
        f"TABLE = {list(range(20))}\nG = 9.8  # fixed\nPAIR = (\n    1.0,\n    2.0,\n)  # fixed\n"
        "def f(x, n=4):\n    é = x[0] - -1.5\n    return np.sum(é, axis=0) * 2, True, f'{x:.3f}', {1: 0.25}\n"
    )
    found = constants(Code(source))
    assert [(constant.name, constant.value) for constant in found] == [
        ("n", 4),
        (None, -1.5),
        (None, 2),
        ("1", 0.25),
    ]
    assert "é = x[0] - 7.0\n" in with_values(source, found[1:2], [7.0])


def test_a_negative_base_gets_brackets():
    source = "y = 2.0**2"
    assert with_values(source, constants(Code(source)), [-3.0, 2]) == "y = (-3.0)**2"


def test_a_step_keeps_a_count_whole():
    assert {source for source, _ in steps(Code("n = 8"), Random(0))} == {
        f"n = {n}" for n in (4, 7, 9, 16, 32)
    }


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("integrate.solve_ivp(f, (0, 1), [1])", "integrate.solve_ivp(f, (0, 1), [1], method='DOP853')"),
        (
            "integrate.solve_ivp(f, (0, 1), [1], method='RK23')",
            "integrate.solve_ivp(f, (0, 1), [1], method='BDF')",
        ),
        ("integrate.quad(f, 0, 1,)", "integrate.quad(f, 0, 1, limit=500)"),
        ("integrate.fixed_quad(f, 0, 1)", "integrate.fixed_quad(f, 0, 1, n=10)"),
        ("signal.convolve(f, f)", "signal.convolve(f, f, method='fft')"),
        ("np.trapezoid(f, x=f)", "simpson(f, x=f)"),
        ("np.interp(1, f, f)", "CubicSpline(f, f)(1)[()]"),
    ],
)
def test_a_call_gets_other_options_and_methods(call, expected):
    head = "import numpy as np\nfrom scipy import integrate, signal\n\ndef g(f):\n    return "
    assert any(source.endswith(f"return {expected}\n") for source, _ in call_changes(Code(f"{head}{call}\n")))
    assert not list(call_changes(Code(f"{head}{call}  # fixed\n")))


@pytest.mark.parametrize(
    "call", ["np.median(x for x in f)", "f'{np.percentile(f, 50)} é'", "np.percentile(*f)"]
)
def test_a_call_that_takes_no_further_keyword_is_left_alone(call):
    assert not list(call_changes(Code(f"import numpy as np\ny = {call}\n")))


def test_crossing_takes_a_part_from_each_parent():
    first = "import math\n\ndef f(x):\n    y = math.sin(x)\n    return 2.0 * y\n"
    second = "import cmath\nimport math\n\ndef f(x):\n    y = cmath.exp(x)\n    return 3.0 * math.pi * y\n"
    children = {child for seed in range(5) for child in crossings(Code(first), Code(second), Random(seed))}
    assert first.replace("2.0", "3.0 * math.pi") in children
    assert all(("import cmath" in child) == ("cmath.exp" in child) for child in children)


def test_two_parents_are_crossed_into_something_new():
    sources = ["def f():\n    return 1.0, 2.0\n", "def f():\n    return 3.0, 4.0\n"]
    parents = tuple(Record(n, (), Proposal(source), scored(0.0)) for n, source in enumerate(sources))
    rules = GeneralRules(timed=False, tunes=True)
    children = [rules.propose(Attempt(parents, (), Random(n), lambda s: s not in sources)) for n in range(40)]
    assert {child.change for child in children} == {"cross with node 1"}
    assert "def f():\n    return 1.0, 4.0\n" in {child.source for child in children}
