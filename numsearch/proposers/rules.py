"""The model-free proposer: it chooses among the moves that a kind of problem offers."""

import itertools
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from numsearch.core import Attempt, Failure, Move, Node, Proposal, Proposer, Rules
from numsearch.programs.blocks import fixed_text_failure

# A kind knows more about one move than its family's record tells. So a move can overtake only a few others,
# and its family must pay this many times better for each.
_LOOK_AHEAD = 4
_PRICE_OF_A_PLACE = 2.0


class MoveRecord:
    """Which moves a run has tried, and which families paid. It follows from the nodes, so `resume` has it."""

    def __init__(self) -> None:
        self.tried: set[tuple[int | None, str]] = set()
        self._read = 0
        self._attempts: Counter[str] = Counter()
        self._gains: Counter[str] = Counter()

    def catch_up(self, nodes: Sequence[Node]) -> None:
        for node in nodes[self._read :]:
            self._read += 1
            if node.family and node.parent is not None:
                self.tried.add((node.parent, node.key))
                self._attempts[node.family] += 1
                self._gains[node.family] += node.standing > nodes[node.parent].standing

    def chance(self, family: str) -> float:
        """That its next move beats the parent, by Laplace's rule of succession."""
        return (self._gains[family] + 1) / (self._attempts[family] + 2)


class Scheduler:
    """Makes the most promising move that is new."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._record = MoveRecord()
        self._being_made: set[tuple[int, str]] = set()
        self._lock = threading.Lock()

    def propose(self, attempt: Attempt) -> Proposal:
        with self._lock:
            self._record.catch_up(attempt.nodes)
        made = (self._made(attempt.parent.id, move) for move in self._in_order(attempt))
        allowed = (p for p in made if p and not fixed_text_failure(attempt.parent.source, p.source))
        return attempt.first_new(allowed)

    def _in_order(self, attempt: Attempt) -> Iterator[Move]:
        record = self._record
        untried = (m for m in self._rules.moves(attempt) if (attempt.parent.id, m.key) not in record.tried)
        window: list[Move] = []
        while window := [*window, *itertools.islice(untried, _LOOK_AHEAD - len(window))]:
            hopes = [record.chance(m.family) / _PRICE_OF_A_PLACE**place for place, m in enumerate(window)]
            yield window.pop(hopes.index(max(hopes)))

    def _made(self, parent: int, move: Move) -> Proposal | None:
        """None if it comes to nothing, or if another worker is making it now."""
        with self._lock:
            if (parent, move.key) in self._being_made:
                return None
            self._being_made.add((parent, move.key))
        try:
            made = move.source() if callable(move.source) else move.source
        finally:
            self._being_made.remove((parent, move.key))
        if isinstance(made, Move):
            return self._made(parent, made)
        return None if made is None else Proposal(made, move.change, family=move.family, key=move.key)


class RulesProposer:
    """Spares a problem's rules the failed parents, and marks what they make of a model's code as foreign."""

    def __init__(self, rules: Rules | Proposer) -> None:
        self._proposer: Proposer = rules if isinstance(rules, Proposer) else Scheduler(rules)

    def propose(self, attempt: Attempt) -> Proposal:
        parents = tuple(parent for parent in attempt.parents if not isinstance(parent.outcome, Failure))
        if not parents:
            failure = Failure("exhausted", "the rules do not mend failed programs")
            return Proposal("", "no edit", failure=failure)
        proposal = self._proposer.propose(replace(attempt, parents=parents))
        return replace(proposal, foreign=proposal.foreign or any(p.proposal.foreign for p in parents))
