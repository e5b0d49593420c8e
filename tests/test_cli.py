"""The command line's manners."""

import json
import os
import subprocess
import sys

import pytest
import scipy.special

from tests.solvers import load

HEAVY = ("numpy", "scipy", "numba", "sympy", "pandas", "openai", "rich", "matplotlib")
SMALL = ["special", "--function", "ker", "--range", "x=8:11"]


def numsearch(*args, cwd=None, **variables):
    command = [sys.executable, "-m", "numsearch", *map(str, args)]
    return subprocess.run(command, cwd=cwd, env=os.environ | variables, capture_output=True, text=True)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cli")
    return folder, numsearch("run", *SMALL, "--iterations", 3, "--workers", 1, cwd=folder)


@pytest.mark.parametrize("args", [["--help"], ["list"], ["run", "--help"], ["bench", "--help"]])
def test_help_imports_nothing_heavy(args):
    ran = numsearch(*args, PYTHONPROFILEIMPORTTIME="1")
    imported = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert ran.returncode == 0 and "click" in imported and not imported & set(HEAVY)


@pytest.mark.parametrize(
    ("args", "meant"),
    [(["run", "hyp2f"], "hyp2f1"), (["rnu"], "run"), (["run", "hyp2f1", "--iteratons", "3"], "--iterations")],
)
def test_a_mistyped_name_gets_a_suggestion(tmp_path, args, meant):
    ran = numsearch(*args, cwd=tmp_path)
    assert ran.returncode == 2 and meant in ran.stderr.partition("Did you mean")[2]
    assert not list(tmp_path.iterdir())


def test_in_a_pipe_the_output_is_plain_and_the_import_line_works(finished):
    folder, ran = finished
    assert ran.returncode == 0 and "\x1b" not in ran.stdout + ran.stderr and "\r" not in ran.stderr
    assert all(row in ran.stdout for row in ("mean correct digits", "worst case", "regressions", "time"))
    subprocess.run(
        [sys.executable, "-c", f"{ran.stdout.strip().splitlines()[-1].strip()}; ker(1.0)"],
        cwd=folder,
        check=True,
    )


def test_score_repeats_the_runs_figure(finished):
    folder, _ = finished
    scored = json.loads(
        numsearch("score", SMALL[0], "runs/special/solver.py", *SMALL[1:], "--json", cwd=folder).stdout
    )
    tested = json.loads((folder / "runs/special/summary.json").read_text())["test"]
    assert scored["score"] == tested["winner"]["score"] > scored["baseline"]["score"]


def test_export_writes_any_node_but_never_over_the_users_file(finished):
    folder, _ = finished
    (folder / "mine.py").write_text("precious")
    assert numsearch("export", "runs/special", "--to", "mine.py", cwd=folder).returncode == 2
    assert (folder / "mine.py").read_text() == "precious"
    assert numsearch("export", "runs/special", "--node", 0, "--to", "root.py", cwd=folder).returncode == 0
    assert load(folder / "root.py").ker_with_error(9.3)[0] == scipy.special.ker(9.3)


def test_on_a_narrow_terminal_without_colour_nothing_is_cut(finished):
    pty = pytest.importorskip("pty")
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "numsearch", "resume", "runs/special", "--iterations", "1"]
    variables = os.environ | {"COLUMNS": "40", "NO_COLOR": "1", "TERM": "xterm"}
    with (
        subprocess.Popen(command, cwd=finished[0], env=variables, stdout=theirs, stderr=theirs),
        open(ours, "rb", 0) as screen,
    ):
        os.close(theirs)
        shown = b""
        try:
            while part := screen.read(4096):
                shown += part
        except OSError:  # How Linux tells that the other end has closed.
            pass
    table = shown.decode().partition("never saw")[2]
    assert "regressions" in table and "\N{HORIZONTAL ELLIPSIS}" not in table
    assert b"\x1b[3" not in shown and b"from runs.special.solver import ker" in shown
