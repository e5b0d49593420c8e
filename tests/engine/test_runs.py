"""`search` and `resume`, with the sandbox."""

import pydoc
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import numsearch
from numsearch.core import InputError, Splits
from numsearch.engine import rescoring
from numsearch.engine.store import Store
from tests import toy
from tests.engine.harness import Reader, nodes_in, wait_until


def test_resume_finishes_a_budget_or_adds_to_it(tmp_path):
    problem = toy.problem()
    assert numsearch.search(problem, out=tmp_path, iterations=5).attempts == 5
    assert numsearch.resume(tmp_path, problem=problem).attempts == 5
    assert numsearch.resume(tmp_path, problem=problem, iterations=4).attempts == 9
    for changes, message in [
        ({"problem": None}, "came from Python"),
        ({"problem": toy.problem(seed=toy.SEED.replace("0.0", "1.0"))}, "the seed is different"),
        ({"problem": toy.problem(name="another")}, "not the problem 'toy'"),
        ({"scorer": Reader()}, "began with the standard scorer"),
        ({"seed": 3}, "no option --seed"),
    ]:
        with pytest.raises(InputError, match=message):
            numsearch.resume(tmp_path, **{"problem": problem, "iterations": 7} | changes)
    assert numsearch.resume(tmp_path, problem=problem).attempts == 9


@pytest.mark.parametrize(("constant", "improved"), [("2.5", True), ("9.0", False)])
def test_start_is_the_root_but_must_beat_the_baseline_to_be_exported(tmp_path, constant, improved):
    start = tmp_path / "start.py"
    start.write_text(toy.SEED.replace("0.0", constant))
    result = numsearch.search(toy.problem(), out=tmp_path / "run", start=start, iterations=0)
    assert nodes_in(result.folder)[0].origin == "start"
    assert result.improved == improved
    assert result.solver.read_text().endswith(start.read_text() if improved else toy.SEED)


def test_a_start_that_fails_is_refused_before_anything_is_written(tmp_path):
    start = tmp_path / "start.py"
    start.write_text("def guess(x):\n    return 1 / (x - 3.25)\n")
    with pytest.raises(InputError, match=r"(?s)start\.py fails.*line 2.*ZeroDivisionError"):
        numsearch.search(toy.problem(), out=tmp_path / "run", start=start)
    assert not (tmp_path / "run").exists()


def test_counterexamples_rescore_the_tree_also_across_a_resume(tmp_path, monkeypatch):
    def judge(program, cases):
        measured = toy.judge(program, cases)
        return numsearch.Measurement(measured.score - len(cases))

    def challenge(program, cases, rng):
        return (
            Splits(cases.train, [*cases.validation, 9.0], cases.test) if len(cases.validation) < 3 else None
        )

    monkeypatch.setattr(rescoring, "RESCORED_AT_MOST", 10)
    problem = toy.problem(judge=judge, challenge=challenge)
    numsearch.search(problem, out=tmp_path, iterations=25, workers=1)
    numsearch.resume(tmp_path, problem=problem, iterations=5)
    nodes = nodes_in(tmp_path)
    with Store(tmp_path) as store:
        assert store.fact("cases")[1] == [3.25, 4.25, 9.0]
        for node in nodes:
            if node.admitted:
                assert node.score == pytest.approx(Reader().score(store.record(node.id)).validation.score - 3)
    retired = {node.id for node in nodes if node.refusal and node.score is not None}
    assert len(retired) == 15
    assert not retired & {node.parent for node in nodes[26:]}


def test_attempts_go_on_while_counterexamples_are_sought(tmp_path):
    def judge(program, cases):
        return numsearch.Measurement(toy.judge(program, cases).score - len(cases))

    def challenge(program, cases, rng):
        if len(cases.validation) > 2:
            return None
        wait_until(lambda: len(nodes_in(tmp_path)) > 32)
        return Splits(cases.train, [*cases.validation, 9.0], cases.test)

    numsearch.search(toy.problem(judge=judge, challenge=challenge), out=tmp_path, iterations=45, workers=3)
    with Store(tmp_path) as store:
        scored = [store.record(node.id) for node in store.nodes() if node.score is not None]
    assert len(scored) == 46 and not any(record.refusal for record in scored)
    for record in scored:
        assert record.node.score == pytest.approx(-abs(float(record.source.split()[-3]) - 3) - 3)


def test_two_runs_that_start_at_once_get_two_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    both_began = threading.Barrier(2)

    class Waiting(Reader):
        def score(self, proposal):
            both_began.wait(300)
            return super().score(proposal)

    with ThreadPoolExecutor() as pool:
        runs = [pool.submit(numsearch.search, toy.problem(), iterations=0, scorer=Waiting()) for _ in "ab"]
    assert {run.result().folder.name for run in runs} == {"toy", "toy_2"}


def test_help_lists_the_options():
    for option in ("iterations: ", "candidate_timeout: ", "base_url: ", "target: "):
        assert option in pydoc.render_doc(numsearch.search)
