from collections import Counter

import pytest

import numsearch
from numsearch.engine.screening import Surrogate
from tests import toy
from tests.engine.harness import Reader, grown, nodes_in


class Counted(Reader):
    def __init__(self):
        self.sources = []

    def score(self, proposal):
        self.sources.append(proposal.source)
        return super().score(proposal)


@pytest.mark.slow
def test_stages_stop_hopeless_programs_and_find_the_same_winner(tmp_path):
    runs = Counter()

    def judge(program, cases):
        runs[program.split, len(cases)] += 1
        return toy.judge(program, cases)

    options = {"iterations": 30, "workers": 1, "strategy": "hill-climb"}
    plain = numsearch.search(toy.problem(), out=tmp_path / "plain", **options)
    problem = toy.problem(judge=judge, few_cases=lambda cases: cases[:1])
    staged = numsearch.search(problem, out=tmp_path / "staged", screen="stages", **options)
    assert (staged.best, staged.summary["test"]) == (plain.best, plain.summary["test"])
    nodes = nodes_in(staged.folder)
    screened = [node for node in nodes if node.failure == "screened"]
    assert len(screened) > 10
    assert all(node.score is None and "a few training cases" in node.refusal for node in screened)
    assert runs["validation", 2] == sum(node.score is not None for node in nodes)


def test_stages_need_a_problem_that_can_give_a_few_cases(tmp_path):
    with pytest.raises(numsearch.InputError, match="--screen surrogate"):
        numsearch.search(toy.problem(), out=tmp_path, screen="stages")


def test_the_surrogate_skips_the_poor_samples_some_and_never_scores(tmp_path):
    real = Counted()
    tree = grown(tmp_path / "unbroken", 100, scorer=lambda tree: Surrogate(real, tree))
    skipped = [node for node in tree.nodes if node.failure == "skipped"]
    assert len(skipped) > 25
    assert all(node.score is None and node.refusal for node in skipped)
    assert len(real.sources) == sum(node.failure in (None, "error") for node in tree.nodes[1:])
    assert any(node.admitted and node.score < -0.7 for node in tree.nodes[50:])
    assert tree.best.score > -0.05
    for attempts in (33, 60):
        resumed = grown(tmp_path / "resumed", attempts, scorer=lambda tree: Surrogate(Reader(), tree))
    assert resumed.nodes == tree.nodes[:61]
