"""Whole searches against the scripted endpoint."""

import json
import runpy
import threading
from dataclasses import replace

import pytest
from click.testing import CliRunner

import numsearch
from numsearch.cli import main
from numsearch.core import Spend
from numsearch.engine.store import Store
from tests import toy
from tests.endpoint import Endpoint, completion, error, fenced

BROKEN = fenced("def guess(x):\n    return slope * x")
PRICES = {"input_price": 2.0, "output_price": 10.0}


def program(slope):
    return f"def guess(x):\n    return {slope:.4f} * x\n"


def ever_better(request):
    return fenced(program(3 - 1 / (request.number + 1)))


def test_a_models_program_is_scored_exported_and_shown(run, records):
    with Endpoint("Change: triple it.\n" + fenced(program(3))) as endpoint:
        result = run(endpoint, **PRICES)
    assert runpy.run_path(str(result.solver))["guess"](2.0) == 6.0
    assert result.spend == records()[0].proposal.spend == Spend(1, 100, 20, 0.0004)
    assert json.loads((result.folder / "summary.json").read_text())["spend"]["money"] == 0.0004
    shown = CliRunner().invoke(main, ["show", str(result.folder), "--node", "1"]).output
    for part in ("Define guess(x).", "Change: triple it.", "-    return 0.0 * x", "100 tokens in"):
        assert part in shown


def test_a_program_that_fails_gets_one_repair(run, records):
    with Endpoint(f"<think>long thoughts</think>{BROKEN}", fenced(program(2)), BROKEN) as endpoint:
        run(endpoint, iterations=2)
    mended, broken = records()
    assert (mended.source, mended.proposal.spend.calls) == (program(2), 2)
    assert [role for role, _ in mended.proposal.transcript] == ["system", *["user", "assistant"] * 2]
    assert "NameError" in endpoint.prompts[1] and "long thoughts" not in endpoint.prompts[1]
    assert "NameError" in broken.outcome.detail and "same program" in broken.outcome.detail
    assert len(endpoint.requests) == 4


def test_a_repair_may_be_an_edit_of_the_failed_program(run, records):
    with Endpoint(BROKEN, "<<<<<<< SEARCH\nslope\n=======\n2.0000\n>>>>>>> REPLACE") as endpoint:
        run(endpoint)
    assert records()[0].source == program(2)


@pytest.mark.parametrize("option", [{"repairs": 0}, {"max_tokens": 120}])
def test_no_repair_when_switched_off_or_past_the_cap(run, records, option):
    with Endpoint(BROKEN) as endpoint:
        run(endpoint, **option)
    assert (len(endpoint.requests), records()[0].outcome.kind) == (1, "error")


def test_a_program_that_differs_only_in_comments_is_not_scored_again(run, records):
    judged = []

    def judge(candidate, cases):
        judged.append(candidate.source)
        return toy.judge(candidate, cases)

    with Endpoint(fenced(program(2)), fenced("# Again.\ndef guess( x ): return 2.0*x")) as endpoint:
        run(endpoint, toy.problem(judge=judge), iterations=2)
    assert records()[1].outcome.kind == "duplicate"
    assert not any("Again" in source for source in judged)


def test_a_repair_may_give_only_the_mended_function(run, records):
    broken = "def slope():\n    return three\n\n\ndef guess(x):\n    return slope() * x\n"
    with Endpoint(fenced(broken), fenced("def slope():\n    return 3.0")) as endpoint:
        run(endpoint)
    assert (records()[0].source, records()[0].node.score) == (broken.replace("three", "3.0"), 0)


@pytest.mark.parametrize("proposer", ["model", "both"])
def test_no_request_follows_a_final_answer(run, proposer):
    def judge(candidate, cases):
        measured = toy.judge(candidate, cases)
        return replace(measured, final=measured.score == 0, patience=4)

    with Endpoint(fenced(program(3))) as endpoint:
        result = run(endpoint, toy.problem(judge=judge), iterations=20, proposer=proposer)
    assert (len(endpoint.requests), result.stopped) == (1, "nothing is left to gain")


def test_retries_use_no_attempts(run, records, short_pauses):
    with Endpoint(error(429, "slow down"), completion(None), error(500, "oops"), ever_better) as endpoint:
        result = run(endpoint, iterations=2)
    assert [record.node.failure for record in records()] == [None, None]
    assert result.spend == Spend(5, 300, 60)


@pytest.mark.parametrize(("name", "cap"), [("max_tokens", 1000), ("max_cost", 0.0035)])
def test_a_cap_stops_the_run_and_holds_across_resume(run, name, cap):
    """Either cap is passed by the ninth reply."""
    with Endpoint(ever_better) as endpoint:
        result = run(endpoint, iterations=50, workers=3, **PRICES, **{name: cap})
        asked = len(endpoint.requests)
        assert 9 <= asked <= 9 + 2 and "is reached" in result.stopped
        assert numsearch.resume(result.folder, problem=toy.problem(), iterations=5).spend.calls == asked
        more = numsearch.resume(result.folder, problem=toy.problem(), iterations=2, **{name: 10 * cap})
    assert more.spend.calls == len(endpoint.requests) == asked + 2


def test_an_exhausted_quota_stops_the_run_resumably(run, records, tmp_path):
    quota = error(429, "You exceeded your current quota", "insufficient_quota")
    with Endpoint(ever_better, BROKEN, quota, ever_better) as endpoint:
        with pytest.raises(numsearch.RunError, match="quota"):
            run(endpoint, iterations=3)
        assert len(records()) == 1
        result = numsearch.resume(tmp_path / "run", problem=toy.problem())
    assert (result.attempts, result.spend.calls) == (3, 5)
    assert records()[1].proposal.change.endswith("(repaired)")


@pytest.mark.parametrize("proposer", ["model", "both"])
def test_a_run_with_no_usable_reply_is_an_error(run, records, proposer, tmp_path):
    with (
        Endpoint("I cannot help.") as endpoint,
        pytest.raises(numsearch.RunError, match="never gave a usable"),
    ):
        run(endpoint, proposer=proposer, iterations=4)
    assert len(records()) == 4 and (tmp_path / "run" / "solver.py").exists()


def test_waiting_for_the_model_is_not_limited_by_the_cores(run, records):
    everyone = threading.Barrier(16)

    def when_all_have_asked(request):
        everyone.wait(timeout=120)
        return ever_better(request)

    with Endpoint(when_all_have_asked) as endpoint:
        run(endpoint, workers=16, iterations=16)
    assert [record.node.failure for record in records()] == [None] * 16


def test_rules_and_model_edit_each_others_programs(run, records):
    def a_step_toward_three(request):
        slope = float(request.prompt.partition("return ")[2].split()[0])
        return fenced(program(slope + (3 - slope) / 10))

    with Endpoint(a_step_toward_three) as endpoint:
        result = run(endpoint, proposer=None, iterations=16)
    with Store(result.folder) as store:
        lines = {
            (store.record(r.parents[0]).node.origin, r.node.origin, r.proposal.foreign) for r in records()
        }
    assert {("model", "rules", True), ("rules", "model", True)} <= lines
    assert runpy.run_path(str(result.solver))["guess"](1.0) == pytest.approx(3, abs=1.5)


def test_a_node_with_no_program_is_rewritten_from_its_ancestor(run, records):
    class Newest:
        def add(self, node):
            self.newest = node.id

        def select(self, rng):
            return (self.newest,)

        def review(self, record, root):
            return None

    with Endpoint(fenced(program(1)), "No.", fenced(program(2))) as endpoint:
        run(endpoint, selector=Newest(), committer=Newest(), iterations=3)
    assert records()[2].parents == (2,) and program(1) in endpoint.prompts[2]
