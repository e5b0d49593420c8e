"""Rules and a model in one tree. Attempts shift toward the one that gains, while it has something to try."""

import threading

from numsearch.core import Attempt, Failure, Node, Proposal, Proposer, Score
from numsearch.engine.store import Store

LEAST_SHARE = 0.15
# An attempt's weight halves in 13 more by the same proposer, so the shares follow the search as it changes.
_DECAY = 0.95
# Beating a weak parent is easy, so it counts for less than a new leader.
_GAIN_OVER_PARENT = 0.2
# Each starts as if it had made two attempts with a gain of 0.1 each, and returns there when it gains nothing.
_PRIOR_ATTEMPTS, _PRIOR_GAIN = 2.0, 0.2


class Shares:
    """Recent gain per attempt, for each proposer. It depends only on the nodes, so it holds across resume."""

    def __init__(self) -> None:
        self._scores: list[float] = []
        self._best = float("-inf")
        self._attempts = {"rules": 0.0, "model": 0.0}
        self._gains = {"rules": 0.0, "model": 0.0}

    def __len__(self) -> int:
        return len(self._scores)

    def add(self, node: Node) -> None:
        score = node.standing[0]
        if node.parent is not None and (side := node.origin) in self._attempts:
            over_parent = score > self._scores[node.parent] > float("-inf")
            gain = 1.0 if score > self._best else _GAIN_OVER_PARENT * over_parent
            self._attempts[side] = self._attempts[side] * _DECAY + 1
            self._gains[side] = self._gains[side] * _DECAY + gain
        self._scores.append(score)
        self._best = max(self._best, score)

    @property
    def model(self) -> float:
        model, rules = (
            (self._gains[side] + _PRIOR_GAIN) / (self._attempts[side] + _PRIOR_ATTEMPTS)
            for side in ("model", "rules")
        )
        return min(max(model / (model + rules), LEAST_SHARE), 1 - LEAST_SHARE)


def nothing_to_gain(attempt: Attempt, store: Store) -> bool:
    """Whether the leader is final. The rules may go on for a while, but no request is worth its price."""
    best = max(attempt.nodes, key=lambda node: node.standing, default=None)
    outcome = best and store.record(best.id).outcome
    return isinstance(outcome, Score) and outcome.validation.final


class Mix:
    def __init__(self, rules: Proposer, model: Proposer, store: Store) -> None:
        self._rules = rules
        self._model = model
        self._store = store
        self._shares = Shares()
        self._choosing = threading.Lock()
        # The turns that the model is owed. It has the first, so that a wrong key shows at once.
        self._owed = 1.0

    def propose(self, attempt: Attempt) -> Proposal:
        if attempt.failed is not None:
            return self._model.propose(attempt)
        if nothing_to_gain(attempt, self._store):
            return self._rules.propose(attempt)
        if not (isinstance(attempt.parent.outcome, Failure) or self._is_models_turn()):
            proposal = self._rules.propose(attempt)
            if proposal.failure is None or proposal.failure.kind != "exhausted":
                return proposal
        return self._model.propose(attempt)

    def _is_models_turn(self) -> bool:
        """Turns are dealt, not drawn, so that even a short run keeps to the shares."""
        with self._choosing:
            for node in self._store.nodes(len(self._shares)):
                self._shares.add(node)
            turn = self._owed >= 1
            self._owed += self._shares.model - turn
            return turn
