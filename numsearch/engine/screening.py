"""Scorers that spare an expensive one the candidates that look hopeless.

Neither ever gives a score of its own. A candidate is either scored in full, or ends as a failure that says
why it was not, so a winner is always fully scored.
"""

import functools
import re
import threading
import zlib
from typing import Any

import numpy as np

from numsearch.core import Failure, Node, Outcome, Problem, Program, ProgramFailed, Proposal, Scorer
from numsearch.engine.scoring import Runner
from numsearch.engine.tree import Tree
from numsearch.programs.source import fingerprint

_WORD = re.compile(r"[A-Za-z_]\w*|(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)|\S")


class Staged:
    """Tries a few training cases first, and stops a candidate that does worse there than the leader."""

    def __init__(self, scorer: Scorer, runner: Runner, tree: Tree) -> None:
        self._scorer = scorer
        self._tree = tree
        self._first_stage = functools.lru_cache(maxsize=256)(
            lambda source, foreign: runner.run(_on_few_cases, Proposal(source, foreign=foreign))
        )

    def score(self, proposal: Proposal) -> Outcome:
        try:
            score = self._first_stage(proposal.source, proposal.foreign)
        except ProgramFailed as error:
            return error.failure
        bar = self._bar(self._tree.best)
        if score < bar:
            return Failure(
                "screened",
                f"it scored {score:.6g} on a few training cases, where the leader has {bar:.6g}",
            )
        return self._scorer.score(proposal)

    def _bar(self, leader: Node) -> float:
        proposal = self._tree.store.record(leader.id).proposal
        try:
            return self._first_stage(proposal.source, proposal.foreign)
        except ProgramFailed:  # As by a timeout on a busy machine, which says nothing of the candidate.
            return -np.inf


def _on_few_cases(problem: Problem, program: Program) -> float:
    assert problem.few_cases is not None
    return problem.measure(program, problem.few_cases(problem.cases.train)).score


class Surrogate:
    """Skips a candidate if edits like it have rarely beaten the leader of their day.

    A forest learns that from how each program's text differed from the leader's. The difference, and not the
    text, is what carries over as the leader moves.
    """

    _LEAST_EXAMPLES = 10
    _LATEST_NODES = 400
    _REFIT_EVERY = 5
    _SAMPLED_ANYWAY = 0.2

    def __init__(self, scorer: Scorer, tree: Tree) -> None:
        self._scorer = scorer
        self._tree = tree
        self._fitting = threading.Lock()
        self._forest = functools.lru_cache(maxsize=1)(self._fit)
        self._traits = functools.lru_cache(maxsize=2 * self._LATEST_NODES)(
            lambda node_id: _traits(tree.store.record(node_id).source)
        )

    def score(self, proposal: Proposal) -> Outcome:
        # The program's hash is the dice, and fits come at fixed counts, so a seeded run repeats.
        if fingerprint(proposal.source)[0] >= 256 * self._SAMPLED_ANYWAY:
            with self._fitting:
                forest, usual = self._forest(len(self._tree.nodes) // self._REFIT_EVERY * self._REFIT_EVERY)
            edit = _edit(_traits(proposal.source), self._traits(self._tree.best.id))
            votes = [member.predict(edit[np.newaxis], check_input=False) for member in forest]
            if votes and (chance := np.mean(votes)) < usual / 2:
                return Failure(
                    "skipped", f"it was not run: the surrogate gives it a chance of {chance:.0%} to lead"
                )
        return self._scorer.score(proposal)

    def _fit(self, count: int) -> tuple[list[Any], float]:
        """A forest for the first `count` nodes, perhaps empty; and the share of them that took the lead."""
        from sklearn.tree import ExtraTreeRegressor

        first = max(1, count - self._LATEST_NODES)
        leader = max(self._tree.nodes[:first], key=lambda node: node.standing)
        edits, led = [], []
        for node in self._tree.nodes[first:count]:
            if node.failure not in (
                "skipped",
                "duplicate",
                "exhausted",
            ):  # It never learns from its own guesses.
                edits.append(_edit(self._traits(node.id), self._traits(leader.id)))
                led.append(node.standing > leader.standing)
                leader = node if led[-1] else leader
        if len(edits) < self._LEAST_EXAMPLES:
            return [], 0.0
        # Bare trees, unchecked: scikit-learn's forests and checks swap the warning filters of every thread.
        inputs, outputs = np.array(edits), np.array(led, float)
        seeds = np.random.RandomState(0).randint(2**31 - 1, size=20)
        forest = [ExtraTreeRegressor(random_state=s).fit(inputs, outputs, check_input=False) for s in seeds]
        return forest, float(outputs.mean())


def _edit(traits: np.ndarray, leaders: np.ndarray) -> np.ndarray:
    """Trees split on a scale of their inputs' range, so small and large changes are brought closer."""
    change = np.arcsinh(100 * (traits - leaders))
    return np.append(change, np.abs(change).sum()).astype(np.float32)


def _traits(source: str, size: int = 128) -> np.ndarray:
    """Hashed counts of a program's words, and its numbers, each filed under the words before it."""
    traits = np.zeros(2 * size)
    context: list[str] = []
    for word in _WORD.finditer(source):
        if word["number"]:
            value = np.arcsinh(min(float(word[0]), 1e200) * 1e12) * (-1 if context[-1:] == ["-"] else 1)
            name = " ".join(part for part in context if part != "-")
            traits[size + zlib.crc32(name.encode(errors="replace")) % size] += value
        else:
            traits[zlib.crc32(word[0].encode(errors="replace")) % size] += 1
            context = [*context[-2:], word[0]]
    return traits
