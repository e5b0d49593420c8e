"""The command line under faults and bad input."""

import json
import runpy
import signal
import sys

import pytest

from numsearch.cli import main
from numsearch.engine.store import Store
from tests.endpoint import Endpoint, fenced
from tests.engine.harness import invoke, kill, nodes_in, start, wait_until, write_problem

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals and limits")


def test_a_running_search_can_be_shown_but_not_written_and_ctrl_c_exports(tmp_path):
    out = tmp_path / "run"
    process = start("run", write_problem(tmp_path, 0.01), "--out", out, "--iterations", 100_000)
    try:
        wait_until(lambda: any(node.standing > nodes_in(out)[0].standing for node in nodes_in(out)), process)
        shown = json.loads(invoke("show", out, "--json").stdout)
        assert [node["id"] for node in shown["nodes"]] == list(range(len(shown["nodes"])))
        second = invoke("resume", out)
        assert (second.exit_code, "Another numsearch is writing" in second.stderr) == (2, True)
        process.send_signal(signal.SIGINT)
        output, errors = process.communicate(timeout=300)
    finally:
        process.kill()
    assert process.returncode == 130, errors
    assert "numsearch resume" in output
    assert "Traceback" not in errors
    best = max(nodes_in(out), key=lambda node: node.standing)
    with Store(out) as store:
        assert best.id > 0
        assert (out / "solver.py").read_text().endswith(store.record(best.id).source)
    assert json.loads((out / "summary.json").read_text())["stopped"] == "it was interrupted"


@pytest.mark.slow
@pytest.mark.parametrize("how", ["hang up", "close the pipe"])
def test_losing_the_terminal_or_the_pipe_exports_the_best_so_far(tmp_path, how):
    out = tmp_path / "run"
    process = start("run", write_problem(tmp_path, 0.01), "--out", out, "--iterations", 100_000)
    try:
        wait_until(lambda: any(node.standing > nodes_in(out)[0].standing for node in nodes_in(out)), process)
        if how == "hang up":
            process.send_signal(signal.SIGHUP)
        for pipe in (process.stdout, process.stderr):
            pipe.close()
        process.wait(300)
    finally:
        process.kill()
    assert json.loads((out / "summary.json").read_text())["improved"]
    assert "It was tested on" in (out / "solver.py").read_text()


@pytest.mark.slow
def test_a_killed_run_resumes_to_the_tree_of_an_unbroken_one(tmp_path):
    options = (write_problem(tmp_path, 0.01), "--iterations", 60, "--workers", 1)
    process = start("run", *options, "--out", tmp_path / "killed")
    wait_until(lambda: len(nodes_in(tmp_path / "killed")) > 5, process)
    assert kill(process) == []
    assert invoke("resume", tmp_path / "killed").exit_code == 0
    assert invoke("run", *options, "--out", tmp_path / "unbroken").exit_code == 0
    assert len(nodes_in(tmp_path / "killed")) == 61
    assert nodes_in(tmp_path / "killed") == nodes_in(tmp_path / "unbroken")


@pytest.mark.slow
def test_a_reply_that_was_being_scored_is_not_requested_again(tmp_path):
    out, slow = tmp_path / "run", "import time\ntime.sleep(1.5)\ndef guess(x):\n    return x**1.5\n"

    def is_held():
        if not nodes_in(out):
            return False
        with Store(out) as store:
            return bool(store.pending())

    with Endpoint(fenced(slow)) as endpoint:
        model = ("--model", endpoint.options["model"], "--base-url", endpoint.options["base_url"])
        process = start(
            "run", write_problem(tmp_path), "--out", out, "--iterations", 1, "--proposer", "model", *model
        )
        wait_until(is_held, process)
        assert kill(process) == []
        assert invoke("resume", out).exit_code == 0
        assert len(endpoint.requests) == 1
    assert runpy.run_path(str(out / "solver.py"))["guess"](4.0) == 8.0


@pytest.mark.slow
def test_a_full_disk_gives_a_message_and_leaves_a_run_to_resume(tmp_path):
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    out = tmp_path / "run"
    process = start("run", write_problem(tmp_path), "--out", out, "--iterations", 80, preexec_fn=limit)
    errors = process.communicate(timeout=300)[1]
    assert process.returncode == 1
    assert "Is the disk full?" in errors
    assert "Traceback" not in errors
    kept = nodes_in(out)
    assert 1 < len(kept) < 81
    assert invoke("resume", out).exit_code == 0
    assert (len(nodes_in(out)), nodes_in(out)[: len(kept)]) == (81, kept)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run hyp2f2", "There is no problem 'hyp2f2'"),
        ("run mine", "Did you mean 'mine.py'?"),
        ("run other.py", "No such file"),
        ("run mine.py --iteratons 3", "--iterations"),
        ("run mine.py --iterations -1", "--iterations must be at least 0"),
        ("run mine.py --time nan", "--time must be a finite number"),
        ("run mine.py --workers 0", "--workers must be at least 1"),
        ("run mine.py --strategy genetik", "Did you mean 'genetic'?"),
        ("run mine.py --target y", "--target"),
        ("run mine.py --start gone.py", "Cannot read gone.py"),
        ("run mine.py --cases gone.csv", "Cannot read gone.csv"),
        ("run mine.py --out mine.py", "is a file"),
        ("run mine.py --out taken", "already holds a run"),
        ("run mine.py --out solved", "would overwrite"),
        ("resume solved", "holds no run"),
        ("resume taken", "damaged"),
        ("resume taken --seed 3", "--seed"),
        ("show taken", "damaged"),
        ("export taken", "damaged"),
        ("new mine.py", "File exists"),
        ("new mine", "ends in .py"),
    ],
)
def test_bad_input_names_its_cause_and_writes_nothing(tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    write_problem(tmp_path)
    for file in (tmp_path / "taken/run.sqlite", tmp_path / "solved/solver.py"):
        file.parent.mkdir()
        file.write_text("precious")

    def contents():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    before, result = contents(), invoke(*arguments.split())
    assert result.exit_code == 2
    assert message in result.stderr
    assert contents() == before


def test_a_flag_that_problems_share_keeps_every_value(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    twice = ("--inputs", "first", "--inputs", "second")
    refused = invoke("run", "speedup", "--function", "mine.py:f", *twice)
    assert refused.exit_code == 2 and "--inputs takes one value, not 2" in refused.stderr
    assert main.commands["run"].make_context("run", ["symreg", *twice]).params["inputs"] == twice[1::2]
