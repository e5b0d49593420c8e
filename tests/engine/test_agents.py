"""`ask`, `try` and `tell`."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

import numsearch
from numsearch.api import agents
from numsearch.engine.store import Store
from tests.engine.harness import invoke, nodes_in


@pytest.fixture
def run(tmp_path):
    (tmp_path / "mine.py").write_text("from tests import toy\n\nproblem = toy.problem()\n")
    return numsearch.search(tmp_path / "mine.py", out=tmp_path / "run", iterations=0).folder


def draft(run, body):
    path = run.parent / f"draft_{len(list(run.parent.iterdir()))}.py"
    path.write_text(f"def guess(x):\n    {body}\n")
    return path


def told(*arguments):
    ran = invoke(*arguments, "--json")
    assert ran.exit_code == 0, ran.output
    return json.loads(ran.stdout)


def test_an_agent_asks_tells_and_exports_and_the_rules_go_on(run):
    asked = told("ask", run)
    assert (asked["parent"], "0.0 * x" in asked["source"]) == (0, True)
    for part in ("Define guess(x).", "0.0 * x", "the error on [1.0, 2.0]", f"numsearch tell {run}"):
        assert part in asked["prompt"]
    command = ("tell", run, draft(run, "return 2.5 * x"), "--ticket", asked["ticket"], "--change", "steeper")
    node = told(*command)
    assert [node[key] for key in ("id", "parent", "score", "origin", "change")] == [
        1,
        0,
        -0.5,
        "agent",
        "steeper",
    ]
    assert told(*command) == node == told(*command[:3]) and len(nodes_in(run)) == 2
    assert "was used for node 1" in invoke("tell", run, draft(run, "return x"), *command[3:]).stderr
    assert invoke("export", run).exit_code == 0
    assert (run / "solver.py").read_text().endswith("return 2.5 * x\n")
    assert json.loads((run / "summary.json").read_text())["best"] == 1
    assert numsearch.resume(run, iterations=6, workers=1).best > 1


def test_try_sees_only_the_training_cases_and_makes_no_node(run):
    tried = told("try", run, draft(run, "print('x is', x)\n    sum(range(10**7))\n    return 2.0 * x"))
    assert (tried["score"], tried["printed"]) == (-1.0, "x is 1.0\nx is 2.0\n")
    assert tried["profile"][0]["text"] == "sum(range(10**7))"
    failed = invoke("try", run, draft(run, "print('before')\n    return 1 / 0"))
    assert failed.exit_code == 1
    assert all(part in failed.stdout for part in ("line 3", "ZeroDivisionError", "before"))
    assert len(nodes_in(run)) == 1


def test_several_agents_tell_at_once(run):
    tickets = {told("ask", run)["ticket"]: draft(run, f"return {slope}.5 * x") for slope in range(3)}
    with ThreadPoolExecutor() as pool:
        nodes = pool.map(
            lambda ticket: agents.tell(run, tickets[ticket], ticket, None, False), [*tickets] * 2
        )
    assert sorted(nodes) == [1, 1, 2, 2, 3, 3] and len(nodes_in(run)) == 4


def test_a_lost_ticket_stops_counting_as_in_flight_and_can_still_be_told(run, monkeypatch):
    first, second = told("ask", run), told("ask", run)
    monkeypatch.setattr(agents, "_TICKET_SECONDS", 0.0)
    assert "under way" not in first["prompt"] + told("ask", run)["prompt"] and "under way" in second["prompt"]
    assert told("tell", run, draft(run, "return x"), "--ticket", first["ticket"])["id"] == 1


def test_bad_input_names_its_cause(run):
    file = draft(run, "return x")
    assert "There is no ticket 7" in invoke("tell", run, file, "--ticket", 7).stderr
    assert "holds no run" in invoke("ask", run.parent).stderr
    with Store(run, write=True):
        assert "Another numsearch is writing" in invoke("tell", run, file).stderr
    assert len(nodes_in(run)) == 1
