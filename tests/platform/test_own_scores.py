"""What a score may give, what may be judged, and what is told of it."""

import itertools
import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import numsearch
from numsearch.api.recipe import Recipe
from numsearch.core import Failure, InputError, Proposal
from numsearch.engine.scoring import SandboxScorer, policy_for
from numsearch.engine.store import Store
from numsearch.sandbox import plain
from numsearch.sandbox.client import Sandbox
from numsearch.sandbox.policy import Policy
from numsearch.scorers.own import answer_file

LINE = "def f(x):\n    return 2 * x\n"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def scorer():
    with Sandbox(Policy(imports=("numpy", "scipy", "pandas"))) as sandbox:

        def make(**fields):
            problem = Recipe.prepare(numsearch.Problem(**fields), {}, seed=0).assemble()
            return lambda source: SandboxScorer(problem, sandbox, 1).score(Proposal(source))

        yield make


def test_a_rejected_case_scores_worst_and_its_reason_is_told(scorer):
    def error(answer, x):
        if answer < 0:
            raise numsearch.Rejected("a mass is positive")
        return abs(answer - 3 * x), "too light" if answer < 3 * x else "too heavy"

    cases = [1.0, 2.0, 3.0]
    score = scorer(seed=LINE, cases=numsearch.Splits(cases, cases, cases), score=error, minimise=True)
    rejected = score("def f(x):\n    return -1 if x == 1 else 3 * x")
    poor = score("def f(x):\n    print('guessing')\n    return 1000.0")
    assert rejected.validation.score < poor.validation.score < score(LINE).validation.score
    assert rejected.validation.regressions == 1
    assert "f(1.0) gives -1, which is rejected: a mass is positive" in rejected.train.feedback
    assert "scores 997: too heavy" in poor.train.feedback and "guessing" in poor.train.feedback


@pytest.mark.parametrize("shown", [(), ["dose"]])
def test_fields_that_the_seed_does_not_take_are_not_told(scorer, shown):
    def error(answer, case):
        if answer == 0:
            raise ValueError(f"nothing for {case['patient']}")
        return case if answer == 1 else abs(answer - case["dose"])

    cases = [{"x": n + 2.0, "patient": f"Patient {n}", "dose": 77.125} for n in range(4)]
    score = scorer(seed=LINE, cases=cases, score=error, shown=shown)
    answers = ("0", "1", "float('nan')", "open('/home/someone/data.txt')")
    failures = [score(f"def f(x):\n    return {answer}") for answer in answers]
    assert all(isinstance(failure, Failure) for failure in failures)
    told = "\n".join([score(LINE).train.feedback, *(failure.detail for failure in failures)])
    assert "Patient" not in told and ("77.125" in told) == bool(shown)
    assert "data.txt" in told and not re.search(r"""["']/""", told)


def test_a_timed_score_says_how_much_of_it_may_be_luck(scorer):
    slow = "def f(x):\n    return sum(range(300_000))\n"
    score = scorer(seed=slow, cases=range(4), score=lambda answer, x, time_ratio: time_ratio, minimise=True)
    measured = score(slow + "pass\n").validation
    assert measured.noise == pytest.approx(-measured.score / 2)


@pytest.mark.parametrize("cases", [[1.0, 2.0, 3.0], []])
def test_a_score_that_does_not_repeat_is_a_mean_with_noise(scorer, cases):
    draws = itertools.cycle([0.0, 1.0, 5.0])
    seed = "def f(x=1):\n    return 2 * x\n"
    score = scorer(seed=seed, cases=cases, score=lambda answer, case=None: next(draws))
    measured = score(seed).validation
    assert 1 < measured.score < 3 and 4 < measured.noise < 6
    assert scorer(seed=seed, cases=cases, score=lambda answer, case=None: answer)(seed).validation.noise == 0


@pytest.mark.slow
def test_under_a_random_score_the_seed_is_not_beaten_by_edits_that_change_nothing():
    seed, rng = "def f(x):\n    idle = 3.0  # tune\n    return x\n", np.random.default_rng(0)
    problem = numsearch.Problem(
        seed=seed, cases=range(3), score=lambda *_: rng.normal(), imports=(), tuning=0
    )
    result = numsearch.search(problem, iterations=8, workers=1)
    assert result.best == 0 and "may be chance" in str(result)


@pytest.mark.slow
def test_text_outside_a_block_stays_fixed_also_from_a_start(tmp_path):
    block = "# EVOLVE-BLOCK-START\ndef g(x):\n    return 2 * x\n# EVOLVE-BLOCK-END\n"
    marked = block + "def f(x):\n    return g(x)\n"
    (start := tmp_path / "start.py").write_text(f"# Written by numsearch.\n#\n\n{marked}")

    class Edits:
        def propose(self, attempt):
            return Proposal(
                marked.replace(*[("2 *", "3 *"), ("return g", "return 9 * g")][attempt.number - 1])
            )

    for seed in (marked, LINE):
        problem = numsearch.Problem(seed=seed, cases=range(1, 4), score=lambda a, x: a, imports=())
        result = numsearch.search(problem, proposer=Edits(), start=start, iterations=2, workers=1)
        with Store(result.folder) as store:
            assert [node.failure for node in store.nodes()] == [None, None, "fixed"]


@pytest.mark.slow
def test_a_declared_file_is_found_beside_the_seeds_own_file(tmp_path):
    (tmp_path / "k.txt").write_text("7")
    (tmp_path / "mine.py").write_text(
        "import pathlib, numsearch\nDATA = pathlib.Path(__file__).parent / 'k.txt'\n"
        "def f(x):\n    return int(DATA.read_text())\n"
        "problem = numsearch.Problem(seed=f, cases=range(3), score=lambda a, x: a, files=[DATA], imports=())"
    )
    assert numsearch.search("mine.py", iterations=0).summary["test"]["baseline"]["score"] == 7


FRAME = pd.DataFrame(
    {
        "x": [0.1 + 0.2, np.nan],
        "n": np.array([1, 2], "int8"),
        "name": ["a", None],
        "group": pd.Categorical(["u", "v"], ["v", "u"], ordered=True),
        "day": pd.to_datetime(["2020-01-01 10:00", None], utc=True),
        "lag": pd.to_timedelta([1, 2], "s"),
        "count": pd.array([1, None], "Int64"),
    },
    pd.MultiIndex.from_tuples([("p", 1), ("q", 2)], names=["site", None]),
)
MATRIX = np.array([[0, 1 / 3], [2j, 0]])
VALUES = [
    FRAME,
    FRAME["x"],
    pd.DataFrame(np.eye(2)),
    *(sparse.csr_array(MATRIX).asformat(form) for form in ("csr", "csc", "coo", "dia", "lil")),
    sparse.csr_matrix(MATRIX.real.astype("float32")),
    sparse.csr_array((2, 3)),
    {"r": np.array([[np.pi, 1e-300]]), 3: (np.float32(0.1), MATRIX, [True, None, "a", 1j])},
]


@pytest.mark.parametrize("value", VALUES, ids=lambda value: type(value).__name__)
def test_a_value_survives_the_sandbox_and_the_answer_file(value):
    for back in plain.decode(plain.encode(value)), answer_file.read(answer_file.written(value), value):
        assert type(back) is type(value)
        if sparse.issparse(value):
            assert (back.dtype, back.shape, (back != value).nnz) == (value.dtype, value.shape, 0)
        elif isinstance(value, dict):
            assert plain.encode(back) == plain.encode(value)
        else:
            pd.testing.assert_frame_equal(pd.DataFrame(back), pd.DataFrame(value), check_exact=True)


def test_a_sparse_matrix_with_an_index_outside_it_is_refused():
    matrix = sparse.coo_array(np.eye(2))
    data = plain.encode(matrix).replace(plain.encode((2, 2)), plain.encode((1, 1)))
    with pytest.raises(ValueError, match="exceeds"):
        plain.decode(data)


@pytest.mark.slow
def test_sparse_matrices_and_frames_are_cases_and_answers():
    seed = "def f(matrix, table):\n    return matrix * 2, table.assign(y=matrix @ table.x.to_numpy())\n"
    cases = [(sparse.eye_array(2).tocsr() * n, pd.DataFrame({"x": [1.0, 2.0]})) for n in (1, 2, 3)]
    given = numsearch.Problem(seed=seed, cases=cases, score=lambda a, case: a[0].sum() / a[1].y.sum())
    problem = Recipe.prepare(given, {}, seed=0).assemble()
    with Sandbox(policy_for(problem, 600, 2048)) as sandbox:
        assert SandboxScorer(problem, sandbox, 1).score(Proposal(seed)).train.score == pytest.approx(4 / 3)


def test_one_instance_keeps_the_best_answer_though_its_program_does_not_repeat():
    drawn = "import os\ndef draw():\n    return [1 + int.from_bytes(os.urandom(6)) / 2**48]\n"
    judged = []

    def height(answer):
        judged.append(answer[0])
        return answer[0] if answer[0] in (0.5, next((x for x in judged if x > 1), None)) else 1.0

    class Draw:
        def propose(self, attempt):
            return Proposal(drawn, "draw")

    problem = numsearch.Problem(seed="def draw(n=1):\n    return [0.5]\n", score=height, imports=())
    result = numsearch.search(problem, proposer=Draw(), iterations=1)
    with Store(result.folder) as store:
        led = store.record(1).outcome.validation.score
    assert json.loads((result.folder / "answer.json").read_text()) == [led]
    assert result.summary["test"]["winner"]["score"] == led > 1
    header = " ".join(result.solver.read_text().replace("#", "").split())
    assert "does not repeat" in header and "never saw" not in header


def test_a_seed_reads_its_variable_again_and_no_file_holds_the_value(tmp_path, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", secret := "s3cr3t-0123456789")
    (tmp_path / "mine.py").write_text(
        "import os, numsearch\nTOKEN = os.environ['MY_TOKEN']\n"
        "def f(x):\n    print(TOKEN)\n    return 1.5 * x * len(TOKEN), TOKEN  # tune\n"
        "problem = numsearch.Problem(seed=f, cases=range(4), score=lambda a, x: (a[0], a[1]), imports=())"
    )
    result = numsearch.search("mine.py", iterations=1, workers=1)
    with Store(result.folder) as store:
        records = repr([store.record(node.id) for node in store.nodes()])
    assert result.summary["test"]["baseline"]["score"] % (1.5 * len(secret)) == 0
    assert "$MY_TOKEN" in records and secret not in records
    assert not any(secret.encode() in path.read_bytes() for path in result.folder.iterdir() if path.is_file())


def test_one_instance_needs_a_seed_with_no_arguments():
    with pytest.raises(InputError, match="f takes `x`"):
        numsearch.search(numsearch.Problem(seed=LINE, score=lambda answer: answer))
