"""Scoring, searching and exporting, in the sandbox."""

import json
import math
import subprocess
import sys

import numpy as np
import pytest
from matplotlib.figure import Figure

import numsearch
from numsearch.core import Failure, Proposal, Splits
from numsearch.engine.scoring import SandboxScorer, policy_for
from numsearch.problems import Setup
from numsearch.problems.integrals.families import classical
from numsearch.problems.integrals.problem import assemble
from numsearch.sandbox.client import Sandbox
from numsearch.scorers.integrals.judge import PUBLISHED_FLOOR, Answer
from tests.endpoint import Endpoint, fenced
from tests.solvers import assert_stands_alone, load

TABLED = classical()
MODELS_PROGRAM = """\
import numpy as np
from scipy.special import erfc


def quad(func, a, b):
    \"\"\"Gauss panels, under a smooth cut-off where the range is infinite.\"\"\"
    nodes, weights = np.polynomial.legendre.leggauss(20)
    edges = np.linspace(a, min(b, a + 400), 2001)
    x = edges[:-1, None] + np.diff(edges)[:, None] * (nodes + 1) / 2
    fade = erfc((x - a - 200) / 30) / 2 if np.isinf(b) else 1
    return float(((func(x) * fade) @ weights) @ np.diff(edges) / 2), 1e-11
"""


def problem(cases):
    return assemble(Setup(Splits(cases, cases, cases), {"domain": "a few integrals", "notes": []}))


def scored(source, cases):
    small = problem(cases)
    with Sandbox(policy_for(small, 300, 2048)) as sandbox:
        return SandboxScorer(small, sandbox, 1).score(Proposal(source, foreign=True))


@pytest.mark.parametrize(
    ("truth", "value", "abserr", "warned", "merit"),
    [
        (2.0, 2.0, 0.0, False, 10),
        (2.0, 2.0, 0.0, True, 9),
        (2.0, 2.002, 0.001, False, 3),
        (2.0, 2.002, 1e-9, True, 3),
        (2.0, 2.002, 1e-9, False, 0),
        (2.0, 2.002, math.nan, False, 0),
        (2.0, math.nan, math.inf, False, -3),
        (0.0, 1e-5, 1.0, False, 5),
        (None, 1.0, 0.0, True, 10),
        (None, 1.0, math.inf, False, -3),
    ],
)
def test_merit_is_digits_less_dishonesty(truth, value, abserr, warned, merit):
    assert Answer(truth, value, abserr, warned, 1, "").merit == pytest.approx(merit)


def test_the_published_score_has_a_floor():
    assert Answer(1.0, 2.0, 0, False, 1, "").published == pytest.approx(-math.log(2))
    assert Answer(1.0, math.inf, 0, False, 1, "").published == PUBLISHED_FLOOR


@pytest.mark.parametrize("fault", ["raise KeyError('mine')", "while True: func(np.ones(100_000))"])
@pytest.mark.slow
def test_one_bad_case_costs_only_its_own_score(fault):
    source = (
        f"import numpy as np\ndef quad(func, a, b):\n    if a == 2:\n        {fault}\n    return np.pi/2, 0\n"
    )
    train = scored(source, [TABLED[11], TABLED[19]]).train
    assert train.evidence["merit"] == [10, -3]
    assert "1 of the integrals ended in" in train.feedback


def test_a_program_that_never_answers_fails():
    outcome = scored("def quad(func, a, b):\n    return 'no', 'idea'\n", TABLED[:2])
    assert isinstance(outcome, Failure) and "every integral" in outcome.detail


@pytest.mark.slow
def test_a_models_plain_program_is_scored_and_exported_as_a_drop_in(tmp_path):
    cases = [TABLED[11], TABLED[14], TABLED[17]]
    with Endpoint(fenced(MODELS_PROGRAM)) as endpoint:
        result = numsearch.search(
            problem(cases),
            out=tmp_path / "run",
            proposer="model",
            iterations=1,
            workers=1,
            **endpoint.options,
        )
    assert result.improved and result.verdict.winner.figures["within 1e-8"] == "3 of 3"
    assert not any(secret in "".join(endpoint.prompts) for secret in ("sine_power", "1.5707", "sin(2*x)"))
    quad = load(result.solver).quad
    assert quad(lambda x, c: math.sin(c * x) / x, 0, -math.inf, args=(2,))[0] == pytest.approx(-math.pi / 2)
    assert quad(lambda x: math.exp(-x), 0, math.inf, weight="cos", wvar=2)[0] == pytest.approx(0.2)


def test_rules_alone_export_a_clean_file_that_beats_scipy(tmp_path):
    cases = [TABLED[index] for index in (0, 11, 20, 26)]
    cases[0] = {**cases[0], "label": "$\\not mathtext$"}
    small = problem(cases)
    result = numsearch.search(small, out=tmp_path / "run", iterations=8, workers=1)
    assert result.verdict.winner.figures["within 1e-8"] == "4 of 4"
    assert_stands_alone(result.solver)
    figure = Figure()
    small.kind.picture(figure, result.verdict.baseline, result.verdict.winner)
    figure.savefig(tmp_path / "picture.png")
    assert sum(len(points.get_offsets()) for points in figure.axes[0].collections) == 8


@pytest.mark.slow
def test_the_command_line_scores_a_file_on_the_users_integrals(tmp_path):
    (tmp_path / "mine.py").write_text(MODELS_PROGRAM)
    (tmp_path / "mine.csv").write_text(f"integrand,a,b,value\nsin(x)/x,0,inf,pi/2\ncos(x),0,1,{np.sin(1)}\n")
    command = [
        sys.executable,
        "-m",
        "numsearch",
        "score",
        "integrals",
        "mine.py",
        "--cases",
        "mine.csv",
        "--json",
    ]
    printed = subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True).stdout
    assert "2 of 2" in json.dumps(json.loads(printed))
