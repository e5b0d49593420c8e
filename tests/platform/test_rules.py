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
from numsearch.proposers.rules import RulesProposer
from numsearch.sandbox.client import Sandbox
from tests.engine.harness import scored

DECAY = """\
import math
def f(t, terms=3):  # tune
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


def test_the_optimiser_keeps_to_a_range(tune):
    ranged = DECAY.replace("height, rate = 1, 0.5", "height = 1  # tune 0.5:2\n    rate = 0.5")
    assert tune(ranged, "Nelder-Mead")[1] == 2


def test_the_optimiser_keeps_to_its_budget(tune):
    assert tune(DECAY, "least squares", tuning=1) == [3, 1, 0.5]


def test_only_marked_numbers_that_are_not_structure_or_data_are_constants():
    source = (
        "C = 3e8\nK = 273.15 % tune\ndef f(\n    x, n=4\n):  # tune\n"
        f"    table = {list(range(20))}\n    g = 9.8  # fixed\n    pair = (\n1.0,\n2.0,\n)  # fixed\n"
        "    é = x[0] - -1.5\n    return np.sum(é, axis=0) * 2, True, f'{x:.3f}', {1: 0.25}\n"
    )
    found = constants(Code(source))
    assert [(constant.name, constant.value) for constant in found] == [
        ("n", 4),
        ("", -1.5),
        ("", 2),
        ("1", 0.25),
    ]
    assert "é = x[0] - 7.0\n" in with_values(source, found[1:2], [7.0])


def test_a_negative_base_gets_brackets():
    source = "y = 2.0**2  # tune"
    assert with_values(source, constants(Code(source)), [-3.0, 2]) == "y = (-3.0)**2  # tune"


def test_a_step_keeps_a_count_whole():
    assert {value for _, value in steps(constants(Code("n = 8  # tune")), Random(0))} == {4, 7, 9, 16, 32}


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
    for mark in ("", "  # tune"):
        changed = [source for source, _ in call_changes(Code(f"{head}{call}{mark}\n"))]
        is_numeric = expected[-2].isdigit()
        assert any(f"return {expected}" in source for source in changed) == (bool(mark) or not is_numeric)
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


def children(*sources):
    parents = tuple(Record(n, (), Proposal(source), scored(0.0)) for n, source in enumerate(sources))
    proposer = RulesProposer(GeneralRules(timed=False, tunes=True))
    return [proposer.propose(Attempt(parents, (), Random(n), lambda s: s not in sources)) for n in range(40)]


def test_two_parents_are_crossed_into_something_new():
    form = "def f():\n    g = 9.8\n    return {}, {}  # tune\n"
    made = children(form.format(1.0, 2.0), form.format(3.0, 4.0))
    assert {child.family for child in made} == {"crossing"}
    assert form.format(1.0, 4.0) in {child.source for child in made}


def test_no_rule_moves_a_number_that_has_no_mark():
    source = (
        "from scipy.integrate import solve_ivp\nC = 299792458.0\ndef f(m, v):\n"
        "    drag = 0.1  # tune\n    n = 4  # tune 2,4,8\n"
        "    return solve_ivp(g, (0, 1), [0.5 * m * v**2 / C], rtol=1e-3)\n"
    )
    made = children(source)
    assert {child.family for child in made} == {"step", "settings", "call"}
    for child in made:
        assert "C = 299792458.0" in child.source and "atol" not in child.source
        assert "(0, 1), [0.5 * m * v**2 / C], rtol=1e-3" in child.source
