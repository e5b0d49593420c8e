"""A user's problem, from its file to its solver."""

import ast
import itertools
import json
import math
import runpy
import shutil
import sys

import pytest

import numsearch
from numsearch.core import InputError
from numsearch.engine.store import Store
from numsearch.programs.source import fingerprint
from tests.endpoint import Endpoint, fenced
from tests.engine.harness import invoke, nodes_in

LINE = """\
import numsearch

def slope():
    return 2.0  # tune

def line(x):
    return slope() * x

def error(answer, case):
    return abs(answer - case["y"])

cases = [{"x": x + 0.5, "y": 3 * x + 1.5} for x in range(12)]
problem = numsearch.Problem(seed=line, cases=cases, score=error, minimise=True, imports=())
"""


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.slow
def test_a_new_file_improves_as_it_stands(tmp_path):
    assert invoke("new", "mine.py").exit_code == 0
    assert len((tmp_path / "mine.py").read_text().splitlines()) <= 30
    assert invoke("run", "mine.py", "--iterations", 40).exit_code == 0
    assert runpy.run_path("runs/mine/solver.py")["quick_erf"](0.7) == pytest.approx(math.erf(0.7), abs=1e-3)
    assert (tmp_path / "runs/mine/report.html").exists()
    (tmp_path / "cases.csv").write_text("exact;X\n0,5205;0,5\n0,8427;1\n")
    scored = json.loads(
        invoke("score", "mine.py", "runs/mine/solver.py", "--cases", "cases.csv", "--json").stdout
    )
    assert scored["baseline"]["score"] < -1e-3 < -1e-6 < scored["score"] < 0


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "return 2.0",
            "return 2.0 / 0",
            r'(?s)seed program fails.*mine\.py", line 4, in slope.*ZeroDivision',
        ),
        ("slope() * x", "slope() / (x - 9.5)", r'(?s)mine\.py", line 7.*The call was line\(9\.5\)'),
        ('case["y"])', 'case["z"])', r"(?s)score failed.*mine\.py\", line 10, in error.*KeyError: 'z'"),
        ("return abs(", "abs(", r'mine\.py", line 9\) must be one finite number, but is None'),
        ("(answer, case)", "(answer)", r"line 9\) must be a function of \(answer, case\)"),
        ("range(12)]", "rnge(12)]", r'(?s)mine\.py", line 12.*NameError'),
        ("def line(x):", "def line(x)", r'(?s)mine\.py", line 6.*SyntaxError'),
        ("minimise=", "minimize=", r"(?s)line 13.*Did you mean 'minimise'"),
        ("range(12)", "range(2)", "at least 3"),
        ("line(x)", "line(t)", r"line\(t\) takes `t`, but a case has only \['x', 'y'\]"),
        ('"y": 3', '"f": print, "y": 3', "cannot be stored"),
        ("seed=line", "seed=lambda x: x", "written with `def`"),
        ("seed=line", 'seed="""\ndef f(x):\n    return x +\n"""', r'mine\.py", line 15: invalid syntax'),
        ("seed=line", 'seed="def f(x): ...\\ndef g(x): ..."', "functions f, g. Say which"),
        ("seed=line", 'seed="gone.py"', r"Cannot read .*gone\.py"),
        ("# tune", "# tune 3:1", "LOW below HIGH"),
        ("score=error, ", "", "needs `score`"),
        ("imports=()", 'files=["gone.csv"]', "does not exist"),
        ("imports=()", 'files=["."]', "could read the answers"),
        ("imports=()", 'programs=["./simulate"]', "no such executable"),
        ("problem = ", "", "defines no problem"),
        ("imports=())", "imports=())\nnumsearch.search(problem)", "must not start a search"),
    ],
)
def test_a_fault_in_the_problem_is_named_before_the_search(tmp_path, old, new, message):
    (tmp_path / "mine.py").write_text(LINE.replace(old, new))
    with pytest.raises(InputError, match=message):
        numsearch.search("mine.py")
    assert not (tmp_path / "runs").exists()


@pytest.mark.slow
def test_resume_never_mixes_scores(tmp_path, monkeypatch, caplog):
    project = tmp_path / "project"
    project.mkdir()
    text = LINE.replace("imports=()", 'imports=(), files=["table.txt"]').replace(
        "abs(", "weight * units.scale("
    )
    files = {
        "mine.py": "import units\nweight = float(open('weight.txt').read())\n"
        + text.replace("range(12)", "range(int(open('count.txt').read()))"),
        "units.py": "scale = abs\n",
        "table.txt": "1",
        "weight.txt": "1",
        "count.txt": "12",
    }
    for name, content in files.items():
        (project / name).write_text(content)
    numsearch.search(project / "mine.py", out=project / "run", iterations=2)
    for name, content, message in [
        ("mine.py", files["mine.py"].replace("3 * x", "4 * x"), "mine.py is different"),
        ("units.py", "scale = float\n", "units.py is different"),
        ("table.txt", "2", "table.txt is different"),
        ("weight.txt", "2", "the seed now scores"),
    ]:
        (project / name).write_text(content)
        with pytest.raises(InputError, match=message):
            numsearch.resume(project / "run", iterations=1)
        (project / name).write_text(files[name])
    assert len(nodes_in(project / "run")) == 3
    (project / "mine.py").write_text("# Only a comment is new.\n" + files["mine.py"])
    (project / "count.txt").write_text("20")
    moved = shutil.move(project, tmp_path / "moved")
    assert numsearch.resume(moved / "run", iterations=1).attempts == 3
    assert "other cases" in caplog.text
    with Store(moved / "run") as store:
        assert sum(map(len, store.fact("cases"))) == 12


@pytest.mark.slow
def test_a_run_resumes_under_a_python_that_dumps_syntax_trees_differently(tmp_path, monkeypatch, request):
    (tmp_path / "mine.py").write_text(LINE)
    numsearch.search("mine.py", out="run", iterations=0)
    before, dump = fingerprint(LINE), ast.dump
    monkeypatch.setattr(ast, "dump", lambda tree: dump(tree, annotate_fields=False))
    fingerprint.cache_clear()
    request.addfinalizer(fingerprint.cache_clear)
    assert fingerprint(LINE) != before
    assert numsearch.resume("run").attempts == 0
    (tmp_path / "mine.py").write_text(LINE.replace("2.0", "2.5"))
    with pytest.raises(InputError, match=r"mine\.py is different"):
        numsearch.resume("run")


@pytest.mark.skipif(sys.platform != "linux", reason="needs confinement and a shell")
@pytest.mark.slow
def test_a_seed_may_use_declared_files_programs_and_modules_and_no_others(tmp_path):
    project = tmp_path / "project"
    (project / "data").mkdir(parents=True)
    (project / "data/offset.txt").write_text("4")
    (project / "double.sh").write_text("#!/bin/sh\necho $(( 2 * $1 ))\n")
    (project / "double.sh").chmod(0o755)
    (project / "simulator.py").write_text(
        "import subprocess\ndef simulate(n):\n"
        "    return int(subprocess.check_output(['./double.sh', str(n)]))\n"
    )
    (project / "seed.py").write_text(
        "from simulator import simulate\nOFFSET = float(open('data/offset.txt').read())\n"
        "def model(n):\n    return 1.0 * simulate(n) + OFFSET  # tune\n"
    )
    text = (
        "import numsearch\nproblem = numsearch.Problem(seed='seed.py', cases=range(1, 5), minimise=True, "
        "score=lambda answer, n: (answer - 5 * n - 4) ** 2, "
        "programs=['./double.sh'], files=['data/offset.txt'])"
    )
    (project / "mine.py").write_text(text)
    result = numsearch.search(project / "mine.py", iterations=2, workers=1)
    assert "2.5 * simulate(n)" in result.solver.read_text()
    assert "What moved: from 1.0 to 2.5 in `return 1.0 * simulate(n) + OFFSET`" in result.solver.read_text()
    (project / "mine.py").write_text(text.replace("'data/offset.txt'", ""))
    with pytest.raises(InputError, match=r'(?s)seed\.py", line 2.*declares in `files`'):
        numsearch.search(project / "mine.py")


def test_with_no_mark_the_run_says_how_to_add_one(tmp_path):
    (tmp_path / "mine.py").write_text(LINE.replace("  # tune", ""))
    ran = invoke("run", "mine.py", "--iterations", 2)
    assert ran.exit_code == 0 and "end its line with `# tune`" in " ".join(ran.output.split())
    assert "return 2.0\n" in (tmp_path / "runs/mine/solver.py").read_text()


@pytest.mark.slow
def test_a_score_that_sees_time_gets_the_rewrites_for_speed():
    problem = numsearch.Problem(
        seed="import numpy as np\ndef waves(n):\n    return np.cos(np.arange(n)).tolist()\n",
        cases=[30, 40, 50],
        score=lambda answer, n, time_ratio: time_ratio,
        minimise=True,
    )
    nodes = nodes_in(numsearch.search(problem, iterations=6, workers=1).folder)
    assert nodes[0].score == -1
    assert any(node.change.startswith("speed up") and node.admitted for node in nodes)


@pytest.mark.slow
def test_stages_run_no_training_case_twice(tmp_path):
    judged = []

    def error(answer, x):
        judged.append((answer, x))
        return abs(answer - 3 * x)

    seed = "def line(x):\n    return 1.0 * x  # tune\n"
    problem = numsearch.Problem(
        seed=seed, cases=range(1, 25), score=error, minimise=True, tuning=0, imports=()
    )
    result = numsearch.search(problem, iterations=12, workers=1, screen="stages")
    nodes = nodes_in(result.folder)
    screened, scored = (sum(node.failure == kind for node in nodes[1:]) for kind in ("screened", None))
    assert screened and scored
    # Only a new leader's 6 validation cases and the export's 6 test cases run again, to show any noise.
    leaders = len(set(itertools.accumulate((node.standing for node in nodes), max))) - 1
    assert sum(answer != x for answer, x in judged) == 3 * screened + 18 * scored + 6 * leaders + 2 * 6
    with Store(result.folder) as store:
        slope = runpy.run_path(str(result.solver))["line"](1)
        expected = -abs(slope - 3) * sum(store.fact("cases")[0]) / 12
        assert store.record(result.best).outcome.train.score == pytest.approx(expected)


@pytest.mark.slow
def test_a_model_sees_training_cases_only_and_nan_never_passes():
    cases = numsearch.Splits([(1.0, 111.25)], [(2.0, 222.25)], [(3.0, 333.25)])
    problem = numsearch.Problem(
        seed="def f(x):\n    return x\n",
        cases=cases,
        score=lambda answer, case: not abs(answer - case[1]) > 1,
        shown=[1],
        features=lambda source, answers: {"first": answers[0]},
    )
    replies = ["def f(x):\n    return float('nan')", "def f(t, y=0):\n    return 111 * t + y"]
    with Endpoint(*map(fenced, replies)) as endpoint:
        result = numsearch.search(problem, proposer="model", iterations=2, workers=1, **endpoint.options)
    prompts = "".join(endpoint.prompts)
    assert "111.25" in prompts and "222.25" not in prompts and "333.25" not in prompts
    assert "it gave NaN" in prompts
    assert nodes_in(result.folder)[result.best].features == {"first": 222.0}
    assert result.summary["test"]["winner"]["score"] == 1


@pytest.mark.slow
def test_a_minimised_score_keeps_its_sign_and_a_replaced_export_loses_its_caches(tmp_path):
    (tmp_path / "mine.py").write_text(LINE)
    (tmp_path / "draft.py").write_text("def line(x):\n    return 3 * x + 0.12345678\n")
    assert invoke("run", "mine.py", "--iterations", 0, "--out", "run").exit_code == 0
    assert "0.12345678 (lower is better)" in invoke("try", "run", "draft.py").output
    assert "0.12345678 (lower is better)" in invoke("tell", "run", "draft.py").output
    for command in ("ask", "show"):
        told = invoke(command, "run").output
        assert " 0.12345678" in told and "-0.123" not in told and "higher" not in told
    (caches := tmp_path / "run" / "__pycache__").mkdir()
    for name in ("solver.f-9.py311.nbi", "other.f-9.py311.nbi"):
        (caches / name).touch()
    assert invoke("export", "run").exit_code == 0
    assert [path.name for path in caches.iterdir()] == ["other.f-9.py311.nbi"]
    assert "-0.123" not in (tmp_path / "run" / "report.html").read_text()
