import threading
import time
from dataclasses import replace
from random import Random

import pytest

from numsearch.core import Failure, Proposal, Spend
from numsearch.engine.budget import Budget
from numsearch.engine.confirmation import Confirmed
from numsearch.engine.store import Store
from tests import toy
from tests.engine.harness import Reader, grown, scored


class Proposing:
    def __init__(self, propose):
        self.propose = propose


class Scoring:
    def __init__(self, score):
        self.score = score

    def __call__(self, tree):
        return self


def test_the_same_seed_gives_the_same_tree(tmp_path):
    first, again, other = (grown(tmp_path / name, 60, seed=s) for name, s in (("a", 1), ("b", 1), ("c", 2)))
    assert first.nodes == again.nodes != other.nodes
    assert first.best.score > -0.1


@pytest.mark.parametrize("workers", [1, 3, 64])
def test_each_attempt_ends_as_one_node(tmp_path, workers):
    tree = grown(tmp_path, 40, workers=workers)
    assert [node.id for node in tree.nodes] == list(range(41))
    with Store(tmp_path) as store:
        assert store.nodes() == tree.nodes


def test_no_worker_waits_for_a_slow_one(tmp_path):
    turns, others_done = iter(range(100)), threading.Event()

    def score(proposal):
        turn = next(turns)
        if turn == 0:
            assert others_done.wait(120)
        if turn == 19:
            others_done.set()
        return scored(1.0 if turn == 0 else 0.0)

    assert grown(tmp_path, 20, workers=2, scorer=Scoring(score)).best.id >= 19


def test_a_failed_program_is_a_node_with_its_reason(tmp_path):
    tree = grown(tmp_path, 3, scorer=Scoring(lambda proposal: Failure("timeout", "it loops")))
    assert (tree.nodes[1].score, tree.nodes[1].failure, tree.best.id) == (None, "timeout", 0)
    with Store(tmp_path) as store:
        assert store.record(1).outcome.detail == "it loops"


def test_a_duplicate_is_refused_and_not_scored(tmp_path):
    copier = Proposing(lambda attempt: Proposal("# the same\n" + attempt.parent.source))
    tree = grown(tmp_path, 3, proposer=copier, scorer=Scoring(pytest.fail))
    assert {(node.failure, node.refusal, node.parent) for node in tree.nodes[1:]} == {
        ("duplicate", "the same program as node 0", 0)
    }


def test_time_ends_a_run_and_counts_over_resumes(tmp_path):
    def slow(proposal):
        time.sleep(0.05)
        return Reader().score(proposal)

    tree = grown(tmp_path, Budget(seconds=0.3), scorer=Scoring(slow))
    assert tree.attempts <= 20
    assert Budget(seconds=0.3).spent(tree) == "the time is used up"
    assert grown(tmp_path, Budget(seconds=0.04), scorer=Scoring(pytest.fail)).attempts == tree.attempts


@pytest.mark.parametrize("budget", [Budget(50, tokens=250), Budget(50, money=2.5)])
def test_a_bill_ends_a_run(tmp_path, budget):
    def charging(tree):
        return Scoring(lambda _: tree.store.charge(Spend(1, 60, 40, 1.0)) or scored(0.0))

    assert grown(tmp_path, budget, scorer=charging).attempts == 3


@pytest.mark.parametrize("patience", [0, 4])
def test_a_final_score_ends_a_run(tmp_path, patience):
    tree = grown(tmp_path, 50, scorer=Scoring(lambda _: scored(0.0, final=True, patience=patience)))
    assert tree.attempts == 1 + patience


def test_spent_rules_end_a_run_only_if_it_has_patience(tmp_path):
    spent = Proposing(lambda attempt: attempt.first_new([]))
    assert grown(tmp_path / "a", Budget(30, patience=5), proposer=spent).attempts == 5
    assert grown(tmp_path / "b", 30, proposer=spent).attempts == 30


def test_a_repair_belongs_to_the_same_attempt(tmp_path):
    def propose(attempt):
        if attempt.failed is None:
            return Proposal(toy.SEED.replace("0.0", "-9.0"), repairable=True)
        return Proposal(toy.SEED.replace("0.0", "3.0"), attempt.failed[1].detail)

    tree = grown(tmp_path, 1, proposer=Proposing(propose))
    assert [(node.score, node.change) for node in tree.nodes[1:]] == [(0.0, "too low")]


def test_a_paid_reply_outlives_a_crash_in_scoring(tmp_path):
    paid = Proposing(lambda attempt: replace(toy.Nudge().propose(attempt), transcript=(("assistant", "hi"),)))
    with pytest.raises(ZeroDivisionError):
        grown(tmp_path, 1, proposer=paid, scorer=Scoring(lambda _: 1 / 0))
    assert grown(tmp_path, 1, proposer=Proposing(pytest.fail)).attempts == 1
    with Store(tmp_path) as store:
        assert store.record(1).proposal.transcript == (("assistant", "hi"),)
        assert store.pending() == []


def test_processor_time_ends_a_run(tmp_path):
    def busy(proposal):
        sum(range(500_000))
        return Reader().score(proposal)

    tree = grown(tmp_path, Budget(10_000, processor_seconds=0.2), scorer=Scoring(busy))
    assert Budget(10_000, processor_seconds=0.2).spent(tree) == "the processor time is used up"


def test_a_strict_time_gives_up_the_attempt_in_flight_but_never_the_first(tmp_path):
    turns, ended = iter(range(9)), threading.Event()

    def score(proposal):
        ended.wait(300 * next(turns))
        return scored(1.0)

    assert grown(tmp_path / "a", Budget(seconds=1e-9, strict=True), scorer=Scoring(score)).attempts == 1
    turns = iter(range(9))
    assert grown(tmp_path / "b", Budget(seconds=1.0, strict=True), scorer=Scoring(score)).attempts == 1
    ended.set()


def test_noise_alone_never_takes_the_lead_and_a_real_gain_does(tmp_path):
    rng = Random(0)

    def noisy(level):
        return lambda tree: Confirmed(Scoring(lambda _: scored(rng.gauss(level, 0.1), noise=0.25)), tree)

    assert grown(tmp_path, 100, scorer=noisy(-3.0)).best.id == 0
    assert grown(tmp_path, 101, scorer=noisy(-2.0)).best.id == 101
    with Store(tmp_path) as store:
        tie = next(node for node in store.nodes()[1:] if node.score == -3.0)
        assert "within the noise" in store.record(tie.id).outcome.train.feedback
