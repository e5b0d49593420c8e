"""Which program ends up in `solver.py`, and which may be run to get there."""

from types import SimpleNamespace

import pytest

import numsearch
from numsearch.api import runs, tester
from numsearch.core import InputError, Proposal, Record
from numsearch.engine.store import Store
from tests import toy
from tests.engine.harness import invoke, nodes_in, scored

PROBLEM = """\
from tests import toy

problem = toy.problem()
"""
GOOD = "def guess(x):\n    return 2.5 * x\n"
FAILS_ONLY_ITS_TEST = "def guess(x):\n    return 3.0 * x if x < 5 else None\n"


@pytest.fixture
def run(tmp_path):
    """A finished run whose root is the user's own program."""
    (tmp_path / "mine.py").write_text(PROBLEM)
    (tmp_path / "good.py").write_text(GOOD)
    options = {"start": tmp_path / "good.py", "iterations": 0}
    return numsearch.search(tmp_path / "mine.py", out=tmp_path / "run", **options).folder


def add_node(run, proposal, score=-2.0):
    with Store(run, write=True) as store:
        store.commit([Record(store.attempts + 1, (0,), proposal, scored(score))])


def test_no_edit_of_the_solver_is_ever_lost(run, caplog):
    solver, edits = run / "solver.py", []
    tested = solver.read_text()
    for number, command in enumerate(["export", "resume", "resume", "export"]):
        edits.append(f"# mine, {number}\n" + tested * (number % 2))
        solver.write_text(edits[-1])
        assert invoke(command, run).exit_code == 0
        assert solver.read_text() == tested
    assert [file.read_text() for file in sorted(run.glob("solver_previous*.py"))] == edits
    assert "solver_previous_4.py" in caplog.text


def test_a_file_written_before_the_first_export_is_kept(tmp_path):
    def proposing(attempt):
        (tmp_path / "solver.py").write_text("mine")
        return toy.Nudge().propose(attempt)

    numsearch.search(toy.problem(), out=tmp_path, iterations=1, proposer=SimpleNamespace(propose=proposing))
    assert (tmp_path / "solver_previous.py").read_text() == "mine"


def test_a_file_that_the_store_can_give_back_is_just_replaced(run):
    add_node(run, Proposal(GOOD.replace("2.5", "2.9")), -0.1)
    for arguments in (["export"], ["export", "--node", 0], ["resume"]):
        assert invoke(*arguments, run).exit_code == 0
    assert [file.name for file in run.glob("solver*")] == ["solver.py"]
    assert "2.9 * x" in (run / "solver.py").read_text()


def test_the_next_best_is_tested_when_the_leader_fails(run):
    add_node(run, Proposal(GOOD.replace("2.5", "2.9")), -0.1)
    add_node(run, Proposal(FAILS_ONLY_ITS_TEST), 0.0)
    result = numsearch.resume(run)
    said = "Node 2 led the search but failed its closing test (answer), so node 1 is exported."
    assert (result.best, result.improved, result.summary["outcome"]) == (1, True, said)
    assert said in (run / "report.html").read_text() and "2.9 * x" in result.solver.read_text()


def test_a_search_whose_leader_could_not_be_tested_says_so_and_exits_with_1(tmp_path, monkeypatch):
    monkeypatch.setattr(tester.Tester.__init__, "__defaults__", (0.0,))
    (tmp_path / "mine.py").write_text(PROBLEM)
    (tmp_path / "slow.py").write_text("def guess(x):\n    while x > 5:\n        pass\n    return 3.0 * x\n")
    options = ("--start", tmp_path / "slow.py", "--iterations", 0, "--candidate-timeout", 0.5)
    ran = invoke("run", tmp_path / "mine.py", "--out", tmp_path / "run", *options)
    assert ran.exit_code == 1 and "failed its closing test (timeout)" in ran.stderr
    for text in (
        ran.output,
        *((tmp_path / "run" / name).read_text() for name in ("report.html", "summary.json")),
    ):
        assert "Nothing beat" not in text and "timeout" in text


def test_a_leader_that_does_worse_on_the_test_cases_has_not_won(run):
    add_node(run, Proposal(GOOD.replace("2.5", "9.0")), 0.0)
    result = numsearch.resume(run)
    assert "won" not in result.headline and "scores below the baseline" in result.headline
    assert "scores below the baseline" in result.solver.read_text()


def test_a_node_that_fails_its_test_replaces_nothing(run):
    add_node(run, Proposal(FAILS_ONLY_ITS_TEST))
    before = (run / "solver.py").read_bytes()
    exported = invoke("export", run, "--node", 1)
    assert exported.exit_code == 1
    assert "Node 1 was not written" in exported.stderr and "finite float" in exported.stderr
    assert (run / "solver.py").read_bytes() == before


def test_resume_writes_the_winner_again_without_testing_it(run, monkeypatch):
    worse = GOOD.replace("2.5", "1.0")
    add_node(run, Proposal(worse))
    first = numsearch.resume(run)
    assert invoke("export", run, "--node", 1).exit_code == 0
    assert first.solver.read_text().endswith(worse)
    assert numsearch.resume(run).summary == first.summary
    assert first.solver.read_text().endswith(GOOD)
    monkeypatch.delattr(tester.Tester, "compare")
    assert numsearch.resume(run).summary == first.summary


@pytest.mark.parametrize("pending", [False, True])
def test_a_models_stored_code_needs_the_flag_where_it_cannot_be_confined(run, monkeypatch, pending):
    for module in (tester, runs):
        monkeypatch.setattr(module, "confinement_obstacle", lambda: "no Landlock")
    assert numsearch.resume(run).improved  # The user's own program needs none.
    proposal = Proposal(GOOD.replace("2.5", "2.9"), origin="model", foreign=True)
    if pending:
        with Store(run, write=True) as store:
            store.hold(1, (0,), proposal)
    else:
        add_node(run, proposal)
    before = nodes_in(run)
    with pytest.raises(InputError, match=r"no Landlock.*--allow-unconfined"):
        numsearch.resume(run, proposer="rules")
    assert nodes_in(run) == before
    assert numsearch.resume(run, proposer="rules", allow_unconfined=True).attempts == 1
