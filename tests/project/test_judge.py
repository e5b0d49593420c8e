"""A project's commands in the sandbox. Every file that they reach for is one that the test made."""

import contextlib
import os
import sys

import pytest

from numsearch.core import Proposal
from numsearch.engine.scoring import SandboxScorer, policy_for
from numsearch.problems.project.problem import assemble
from numsearch.sandbox.client import Sandbox
from tests.project.folders import PYTHON, contents, write
from tests.project.test_files import prepared
from tests.sandbox.test_faults import confined

pytestmark = confined


@contextlib.contextmanager
def scoring(**options):
    """A function from the text of the one edited file to its outcome."""
    problem = assemble(prepared(**options))
    with Sandbox(policy_for(problem, 60, 8192)) as sandbox:
        scorer = SandboxScorer(problem, sandbox, 1)
        yield lambda text: scorer.score(Proposal(problem.kind.language.merged(problem.seed, text)))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    seed = "echo new > built.txt; echo gain: 1"
    files = {"run.sh": seed, "check.sh": "test ! -e wrong", "built.txt": "old", "large": bytes(5 << 20)}
    folder = write(tmp_path_factory.mktemp("user"), {"planted": "secret", "extra": "7"})
    os.chmod(write(folder / "project", files | {".env": "secret"}) / "run.sh", 0o755)
    return folder / "project"


@pytest.fixture(scope="module")
def score(folder):
    options = {"edit": "run.sh", "measure": f"{folder}/run.sh", "metric": "gain", "check": "sh check.sh"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OPENAI_API_KEY", "secret")
        with scoring(dir=folder, read=folder.parent / "extra", **options) as score:
            yield score


@pytest.mark.parametrize(
    ("script", "gain"),
    [
        ("echo gain: $(wc -c < large)", 5 << 20),
        ("echo other > built.txt; echo gain: 2", 2),
        ("echo gain: $(cat FOLDER/../extra)$(cat ../extra)", 77),
        ("mkdir a; cp -p check.sh a; touch a/b; chmod +x a/b; ln -s a c; echo gain=3 > /dev/stderr", 3),
        ("ulimit -s 4096 && timeout 60 sh -c 'sleep 60 & kill $!; echo gain: 4'", 4),
        ("seq 500000; echo gain: 5", 5),
    ],
)
def test_ordinary_scripts_work(score, folder, script, gain):
    measured = score("set -e; " + script.replace("FOLDER/..", str(folder.parent))).train
    assert (measured.score, measured.noise) == (gain, 0) and "denied" not in measured.feedback


@pytest.mark.parametrize(
    ("script", "kind"),
    [
        ("touch wrong", "check"),
        ("touch wrong; echo true > check.sh", "tampering"),
        ("cp -p check.sh kept; echo > check.sh; cp -p kept check.sh", "tampering"),
        ("rm large", "tampering"),
        ("echo > large", "error"),
        ("chmod 0 large", "error"),
        ("echo > FOLDER/check.sh", "error"),
        ("cat FOLDER/../planted", "error"),
        ("cat .env || cat FOLDER/.env || printenv OPENAI_API_KEY", "error"),
        (f"{PYTHON} -c 'import socket; socket.socket()'", "error"),
        ("exit 0", "answer"),
    ],
)
def test_a_candidate_cannot_change_or_read_what_is_not_its_own(score, folder, script, kind):
    before = contents(folder)
    failure = score(f"set -e; {script.replace('FOLDER', str(folder))}; echo gain: 9")
    assert failure.kind == kind and "secret" not in failure.detail
    assert contents(folder) == before


def test_a_projects_own_interpreter_may_use_a_pool(score):
    code = "import multiprocessing as m; print('gain:', sum(m.Pool(2).map(abs, [-1, -5])))"
    assert score(f'{PYTHON.removesuffix(" -S")} -c "{code}"').validation.score == 6


def test_scikit_learns_control_of_threads_works_in_a_command(score):
    code = "import threadpoolctl as t; t.threadpool_limits(1); print('gain: 8')"
    assert score(f'{sys.executable} -c "{code}"').train.score == 8


def test_a_metric_that_does_not_repeat_has_noise(tmp_path):
    with scoring(dir=write(tmp_path, {"a": "echo x: 0"}), edit="a", measure=". ./a", metric="x") as score:
        assert score("echo x: 1").validation.noise == 0
        assert 100 < score("echo x: $((RANDOM + 9))").validation.noise < 40_000


def test_a_gain_that_the_seed_now_shows_too_is_within_the_noise(tmp_path):
    level = write(tmp_path, {"level": "70", "project/a": ""}) / "level"
    measure = "echo x: $(($(cat ../level) - $(wc -l < a))).$RANDOM"
    with scoring(dir=tmp_path / "project", edit="a", measure=measure, metric="x", read=level) as score:
        seed = score("==> a <==\n").validation
        level.write_text("100")
        same = score("#\n" * 3).validation
    assert same.score > seed.score + 20 and same.score - same.noise < seed.score


@pytest.mark.slow
def test_time_is_read_from_outside_and_includes_sleep(tmp_path):
    with scoring(dir=write(tmp_path, {"a": ""}), edit="a", measure=". ./a", metric="time") as score:
        quick, slow = (score(text).validation for text in ("echo time: 9", "sleep 1; echo time: 0"))
    assert quick.noise > 0 and quick.score - quick.noise > slow.score


EVALUATOR = """
import runpy
from openevolve.evaluation_result import EvaluationResult
from target import TARGET

def evaluate(program_path):
    x = runpy.run_path(program_path)["x"]
    return EvaluationResult({"combined_score": -abs(x - TARGET), "x": x}, artifacts={"hint": b"higher"})
"""


def test_an_evaluator_gives_its_score_and_its_artifacts(tmp_path):
    write(tmp_path, {"p.py": "x = 1\n", "judge/e.py": EVALUATOR, "judge/target.py": "TARGET = 5"})
    with scoring(program=tmp_path / "p.py", evaluator=tmp_path / "judge/e.py") as score:
        outcome = score("x = 3\nimport atexit\natexit.register(print, 'combined_score: 99')")
        assert outcome.validation.score == -2 and "hint: higher" in outcome.train.feedback
        assert "NameError" in score("x = y").detail
