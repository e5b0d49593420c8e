"""The rules, a model's programs and counterexamples, on small domains."""

import itertools
import re
import warnings
from random import Random

import numpy as np
import pytest
import scipy.special

import numsearch
from numsearch.api.recipe import Recipe
from numsearch.core import Attempt, Measurement, Proposal, Record, Score
from numsearch.engine.scoring import SandboxScorer, policy_for
from numsearch.engine.store import Store
from numsearch.problems.special import cases, plan
from numsearch.problems.special.forecast import Forecaster
from numsearch.problems.special.package import package
from numsearch.problems.special.plan import CascadePlan, Condition, PlannedRoute, PlannedStep
from numsearch.problems.special.problem import function_named
from numsearch.problems.special.reading import read_plan
from numsearch.programs.linking import inline
from numsearch.sandbox.client import Sandbox
from numsearch.scorers.special.batch import batches
from numsearch.scorers.special.digits import correct_digits
from numsearch.seeds.special.cascade import run_method
from tests.endpoint import Endpoint, fenced
from tests.solvers import assert_stands_alone, load

HYP2F1 = function_named("hyp2f1")
EASY = ["a=0:3", "b=0:3", "c=1:4", "z=0:0.5"]
SERIES, CAREFUL, WIDE = (f"gauss_series:series{end}" for end in ("", "_double_double", "_wide"))

# Right where z is positive or small, by the plain series, and recursive, so that wrapping must rename it.
MODELS_PROGRAM = """\
"The series."
from __future__ import annotations
import math

def step(a, b, c, n):
    return (a + n) * (b + n) / ((c + n) * (n + 1))

def hyp2f1(a, b, c, z):
    if a > b:
        return hyp2f1(b, a, c, z)
    terms = [1.0]
    for n in range(70):
        terms.append(terms[-1] * step(a, b, c, n) * z)
    return math.fsum(terms)
"""


def sources(folder):
    with Store(folder) as store:
        return [store.record(node.id).source for node in store.nodes()]


@pytest.fixture(scope="module")
def box():
    """A problem on which the series is not enough, and a scorer for it."""
    problem = Recipe.prepare("hyp2f1", {"range": ["z=-0.9:0.6"]}, seed=0).assemble()
    with Sandbox(policy_for(problem, 600, 2048)) as sandbox:
        yield problem, SandboxScorer(problem, sandbox, 1)


def test_a_plan_survives_writing_and_reading():
    guarded = PlannedStep(SERIES, 2e-15, (Condition("abs(1 - z)", True, 0.5), Condition("z", False, -1e-3)))
    original = CascadePlan(
        {
            "real": PlannedRoute((guarded, PlannedStep(CAREFUL, 1e-15))),
            "complex": PlannedRoute((PlannedStep(SERIES, 4e-15),)),
        }
    )
    assert read_plan(plan.write(original, HYP2F1), HYP2F1) == original


@pytest.mark.parametrize("guard", ["__import__('os').getpid() > 0", "z > len('a')", "0 < z < 1"])
def test_a_list_with_an_unknown_guard_is_wrapped_and_never_evaluated(guard):
    source = plan.write(
        CascadePlan({"real": PlannedRoute((PlannedStep(SERIES, 1e-15, (Condition("z", True, 0.25),)),))}),
        HYP2F1,
    )
    read = read_plan(source.replace("z > 0.25", guard), HYP2F1)
    assert read.route("real") == PlannedRoute((), "own_hyp2f1") and guard in read.own_code


@pytest.mark.slow
def test_wrapping_keeps_a_programs_meaning_and_can_be_repeated():
    wrapped = read_plan(MODELS_PROGRAM, HYP2F1).with_steps(
        "real", (PlannedStep(SERIES, 1e-15, (Condition("z", False, 0.0),)),)
    )
    source = plan.write(wrapped, HYP2F1)
    assert read_plan(source, HYP2F1) == wrapped
    names = {}
    exec(source, names)
    z = np.array([-0.25, 0.25])
    np.testing.assert_allclose(names["hyp2f1"](2.0, 1.0, 2.0, z), 1 / (1 - z), rtol=1e-15)


@pytest.mark.slow
def test_the_forecast_is_the_training_score(box):
    problem, scorer = box
    batch = batches(problem.cases.train)["real"]
    steps = (
        PlannedStep(SERIES, 4e-15, (Condition("z", True, -0.2),)),
        PlannedStep(CAREFUL, 1e-15, (Condition("c", True, -20.0),)),
    )
    foreseen = Forecaster(HYP2F1, HYP2F1.real, batch, len(batch)).foresee(steps, batch.baseline).score
    outcome = scorer.score(Proposal(plan.write(CascadePlan({"real": PlannedRoute(steps)}), HYP2F1)))
    assert foreseen == pytest.approx(outcome.train.score, abs=0.01)


@pytest.mark.parametrize(
    ("body", "failure"),
    [
        ("return [1.0, 2.0]", "error"),
        ("return None", "error"),
        ("return 1 / 0", "error"),
        ("return float('nan')", None),
    ],
)
@pytest.mark.slow
def test_a_bad_answer_fails_or_scores_worst(box, body, failure):
    outcome = box[1].score(Proposal(f"def hyp2f1(a, b, c, z):\n    {body}\n", foreign=True))
    assert outcome.kind == failure if failure else outcome.validation.score <= -5


@pytest.mark.slow
def test_counterexamples_join_training_and_validation_but_not_test(box):
    problem, scorer = box
    # Wrong only in a sliver, which few of the cases fall in.
    source = plan.write(
        CascadePlan({"real": PlannedRoute((PlannedStep(CAREFUL, 1e-15), PlannedStep(WIDE, 1e-15)))}),
        HYP2F1,
    )
    source += "right = hyp2f1\ndef hyp2f1(a, b, c, z):\n"
    source += "    return right(a, b, c, z) * (1.001 if 0.1 < z < 0.115 else 1)\n"
    found = problem.kind.challenge(scorer.program(Proposal(source), "train"), problem.cases, Random(1))
    assert found.test is problem.cases.test
    added = []
    for split in found[:2]:
        batch = batches(split)["real"]
        added.append(set(batch.columns[3][batch.strata == "counterexamples"]))
        assert any(0.1 < z < 0.115 for z in added[-1])
    assert not added[0] & added[1]


def test_a_step_sees_the_sign_of_zero_on_the_cut():
    columns = [np.ones(2), np.ones(2), np.full(2, 2.0), np.array([complex(3, 0.0), complex(3, -0.0)])]
    values, _, _ = run_method(lambda a, b, c, z: (z, 0.0, 0.0), None, columns, 1)
    assert np.signbit(values.imag).ravel().tolist() == [False, True]


@pytest.mark.slow
def test_the_splits_share_no_point(box):
    points = [set(zip(*split["real"]["columns"], strict=True)) for split in box[0].cases]
    assert len(set.union(*points)) == sum(map(len, points)) > 5000


def test_an_easy_range_gets_a_short_list_that_warns_beyond_it(tmp_path):
    result = numsearch.search("hyp2f1", out=tmp_path, range=EASY, iterations=8, workers=1, seed=3)
    assert [step.method for step in read_plan(sources(tmp_path)[result.best], HYP2F1).steps] == [SERIES]
    solver = load(result.solver)
    assert solver.hyp2f1(1, 1, 2, 0.25) == pytest.approx(-4 * np.log(0.75), rel=1e-15)
    for z in (-1e9, 0.25j):
        with pytest.warns(RuntimeWarning):
            assert solver.hyp2f1(0.5, 1.5, 2.25, z) == scipy.special.hyp2f1(0.5, 1.5, 2.25, z)


@pytest.mark.slow
def test_the_same_seed_gives_the_same_moves_with_slow_methods_last(box):
    problem, scorer = box
    source = plan.write(CascadePlan({"real": PlannedRoute((PlannedStep(WIDE, 1e-15),))}), HYP2F1)
    parent = Record(1, (0,), Proposal(source), scorer.score(Proposal(source)))
    first, second = (
        list(itertools.islice(problem.rules.moves(Attempt((parent,), (), Random(4), bool)), 30)) for _ in "ab"
    )
    assert first == second and len({move.family for move in first}) > 1
    for move in first:
        slow = [step.method in HYP2F1.real.slow for step in read_plan(move.source, HYP2F1).steps]
        assert slow == sorted(slow)


@pytest.mark.slow
def test_a_models_numba_is_not_charged_for_compiling_and_hears_of_its_failures(box):
    source = "import numba\n@numba.njit(cache=True)\ndef line(a, b, c, z):\n    return 1 + a * b / c * z\n"
    # The first case does not reach the kernel.
    first = batches(box[0].cases.train)["real"].columns[3][0].item()
    source += f"def hyp2f1(a, b, c, z):\n    return 1.0 if z == {first} else line(a, b, c, z)\n"
    train = box[1].score(Proposal(source, foreign=True)).train
    assert train.noise > 0 and train.cost < 3
    *point, _, truth = map(
        float, re.search(r"\((.*), (.*), (.*), (.*)\) gave (.*); .* is (.*)", train.feedback).groups()
    )
    assert HYP2F1.reference(*point) == truth and "microseconds a point, and scipy" in train.feedback


def exported(folder, source, least_digits):
    """The export of a program with no steps, given its worst training case on the easy range."""
    evidence = {"fallback_least": {"real": (100, least_digits)}, "estimates": False, "answered": {}}
    measured = Measurement(15, evidence=evidence | {"wrong": int(least_digits < 10)})
    record = Record(1, (0,), Proposal(source), Score(measured, measured))
    box = {"a": (0, 3), "b": (0, 3), "c": (1, 4), "z": (0, 0.5)}
    (folder / "solver.py").write_text(inline(package(HYP2F1, box, {"real": None}, record)))
    return load(folder / "solver.py")


@pytest.mark.slow
def test_a_models_export_gives_way_beyond_its_range_and_can_take_scipys_place(tmp_path, monkeypatch):
    source = """\
import numpy as np, scipy.special
sizes = []
def hyp2f1(a, b, c, z):
    sizes.append(np.size(z))
    return scipy.special.hyp2f1(b, a, c, np.clip(z, 0, 0.5))
hyp2f1.nout = 1  # As any ufunc has.
"""
    solver = exported(tmp_path, source, 14.0)
    monkeypatch.setattr(scipy.special, "hyp2f1", solver.hyp2f1)
    with warnings.catch_warnings(action="error"):
        assert scipy.special.hyp2f1(1.0, 1.0, 2.0, 0.25) == pytest.approx(-4 * np.log(0.75), rel=1e-14)
    z = np.array([-3.0, 0.1, 0.2, 0.9])
    with pytest.warns(RuntimeWarning, match="2 of 4"):
        assert scipy.special.hyp2f1(1, 1, 2, z) == pytest.approx(-np.log1p(-z) / z, rel=1e-12)
    assert solver.sizes == [1, 2]


@pytest.mark.slow
@pytest.mark.parametrize("source", [plan.write(CascadePlan(), HYP2F1), MODELS_PROGRAM])
def test_an_export_that_missed_training_cases_and_has_no_estimates_warns(tmp_path, source):
    solver = exported(tmp_path, source, 3.0)
    with pytest.warns(RuntimeWarning):
        assert solver.hyp2f1(1, 1, 2, 0.25) == pytest.approx(-4 * np.log(0.75), rel=1e-14)


@pytest.mark.slow
def test_rules_wrap_a_models_program_and_both_export(tmp_path):
    with Endpoint(fenced(MODELS_PROGRAM)) as endpoint:
        numsearch.search(
            "hyp2f1",
            out=tmp_path / "model",
            range=["z=0:0.1"],
            iterations=1,
            proposer="model",
            **endpoint.options,
        )
    with Store(tmp_path / "model") as store:
        assert store.nodes()[1].score is not None
        unseen = [store.fact("cases")[split]["real"]["columns"][3] for split in (1, 2)]
    assert not any(
        repr(z) in endpoint.prompts[0] for z in np.concatenate(unseen).tolist() if len(repr(z)) > 15
    )
    (tmp_path / "start.py").write_text(MODELS_PROGRAM)
    result = numsearch.search(
        "hyp2f1",
        out=tmp_path / "both",
        range=["z=-0.5:0.5"],
        start=tmp_path / "start.py",
        iterations=4,
        workers=1,
    )
    assert result.improved and "otherwise=own_hyp2f1" in sources(tmp_path / "both")[result.best]
    assert_stands_alone(result.solver)
    assert load(result.solver).hyp2f1([2, 3], 1, [2, 3], 0.25) == pytest.approx([4 / 3] * 2, rel=1e-15)


@pytest.mark.parametrize(
    ("name", "span"),
    [("airy", "x=-40:-25"), ("sici", "x=3.38:3.39"), ("struve", "x=20:60")],
)
@pytest.mark.slow
def test_another_function_is_mended_on_its_range(tmp_path, name, span):
    result = numsearch.search("special", function=name, range=span, out=tmp_path, iterations=8, workers=1)
    function = function_named(name)
    with Store(tmp_path) as store:
        strata = cases.strata_of(function, store.fact("recipe")["facts"]["box"])["real"]
    batch = cases.solved(function, strata["uniform"](np.random.default_rng(9), 500), "")
    values = np.reshape(getattr(load(result.solver), name)(*batch.columns), (function.outputs, -1)).T
    digits = correct_digits(values, batch.truth)
    assert batch.baseline.min() < 13 < digits.min() and digits.mean() > 14.5


@pytest.mark.slow
def test_where_scipy_is_right_it_is_exported(tmp_path):
    result = numsearch.search("special", function="erf", range="x=0.1:3", out=tmp_path)
    solver = load(result.solver)
    assert not result.improved and "already right" in " ".join(result.remarks)
    assert solver.erf is scipy.special.erf and solver.erf_jit(1.0) == scipy.special.erf(1.0)
    assert solver.erf_with_error(1.0)[1] < 1e-12 and solver.erf_with_error(5.0)[1] == np.inf
