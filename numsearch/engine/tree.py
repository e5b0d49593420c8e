"""The coordinator's view of a run: light nodes in memory, the rest in the store."""

import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from random import Random
from typing import Any

from numsearch.core import Attempt, Failure, Node, Proposal, Record
from numsearch.engine.retirement import retired
from numsearch.engine.scoring import Job, Runner
from numsearch.engine.store import Store
from numsearch.programs.blocks import fixed_text_failure
from numsearch.programs.source import fingerprint

# A proposer hears of this many earlier children, so that an attempt's cost does not grow with the tree.
_TRIED_AT_MOST = 200


@dataclass(frozen=True)
class OpenAttempt:
    """An attempt that is not yet a node."""

    number: int
    attempt: Attempt

    @property
    def parents(self) -> tuple[int, ...]:
        return tuple(parent.id for parent in self.attempt.parents)


class Tree:
    nodes: list[Node]
    best: Node

    def __init__(self, store: Store, seed: int, work: Callable[[], float] = time.process_time) -> None:
        """`work` is a clock of processor time."""
        self.store = store
        self._seed = seed
        self._retired = retired(store)
        self._known = {mark: node_id for node_id, mark in reversed(store.fingerprints())}
        self._open: dict[int, tuple[int, ...]] = {}
        self._claims: dict[bytes, int] = {}
        self._claiming = threading.Lock()
        self._started = time.monotonic() - store.fact("seconds", 0.0)
        self._work = work
        self._work_before = work() - store.fact("processor seconds", 0.0)
        self._load()
        self._next_number = max([len(self.nodes), *(number + 1 for number, _, _ in store.pending())])

    @property
    def attempts(self) -> int:
        return len(self.nodes) - 1

    @property
    def solved(self) -> bool:
        return self._solved_at is not None and self.attempts >= self._solved_at

    @property
    def seconds(self) -> float:
        """The time spent searching, over every resume."""
        return time.monotonic() - self._started

    @property
    def processor_seconds(self) -> float:
        return self._work() - self._work_before

    def rng(self, purpose: str) -> Random:
        """A generator that depends only on the run's seed and how far the run has come."""
        return Random(f"{self._seed} {self._next_number} {purpose}")

    def begin(
        self, parents: tuple[int, ...], runner: Runner | None, number: int | None = None
    ) -> OpenAttempt:
        """A new attempt, or the pending one of that number."""
        rng = self.rng("propose")
        if number is None:
            number, self._next_number = self._next_number, self._next_number + 1
        records = tuple(map(self.store.record, parents))
        tried, claim = tuple(self._children[parents[0]]), partial(self._claim, number)
        foreign = any(record.proposal.foreign for record in records)
        experiment = None if runner is None else partial(_experiment, runner, foreign)
        attempt = Attempt(records, tried, rng, claim, None, experiment, self.nodes, number, dict(self._open))
        self._open[number] = parents
        return OpenAttempt(number, attempt)

    def screen(self, opened: OpenAttempt, proposal: Proposal) -> Failure | None:
        """Save a proposal that was paid for, and say if there is no point in scoring it."""
        if proposal.transcript:
            self.store.hold(opened.number, opened.parents, proposal)
        if proposal.failure is not None or opened.attempt.claim(proposal.source):
            # The scorer holds a program to the seed's blocks, but only the tree knows those of --start.
            return proposal.failure or fixed_text_failure(self.root.source, proposal.source)
        twin = self._known.get(fingerprint(proposal.source))
        return Failure(
            "duplicate", "the same program as " + ("another attempt" if twin is None else f"node {twin}")
        )

    def commit(self, opened: OpenAttempt, record: Record) -> Node:
        self.store.commit([record], settles=opened.number, **self._clocks())
        del self._open[opened.number]
        mark = fingerprint(record.source)
        with self._claiming:
            self._known.setdefault(mark, record.id)
            self._claims = {mark: owner for mark, owner in self._claims.items() if owner != opened.number}
        node = record.node
        self.nodes.append(node)
        self._remember(node)
        if node.standing > self.best.standing:
            self.best, self._solved_at = node, _solved_at(record)
        return node

    def revise(self, records: Iterable[Record], **facts: Any) -> None:
        """Give committed nodes other scores, in one transaction with the facts that explain it."""
        self.store.commit(records, **facts, **self._clocks())
        self._load()

    def _clocks(self) -> dict[str, Any]:
        return {"seconds": self.seconds, "processor seconds": self.processor_seconds}

    def _load(self) -> None:
        """Attempts in flight keep the list of nodes that they were given."""
        nodes = [
            replace(node, refusal=self._retired[node.id])
            if node.admitted and node.id in self._retired
            else node
            for node in self.store.nodes()
        ]
        self.root = self.store.record(0)
        self.nodes, self.best = nodes, max(nodes, key=lambda node: node.standing)
        self.exhausted_in_a_row = 0
        self._children: defaultdict[int, deque[Node]] = defaultdict(partial(deque, maxlen=_TRIED_AT_MOST))
        for node in nodes:
            self._remember(node)
        self._solved_at = _solved_at(self.store.record(self.best.id))

    def _remember(self, node: Node) -> None:
        self.exhausted_in_a_row = self.exhausted_in_a_row + 1 if node.failure == "exhausted" else 0
        if node.parent is not None:
            self._children[node.parent].append(node)

    def _claim(self, number: int, source: str) -> bool:
        mark = fingerprint(source)
        with self._claiming:
            return mark not in self._known and self._claims.setdefault(mark, number) == number


def _experiment(runner: Runner, foreign: bool, job: Job, source: str) -> Any:
    return runner.run(job, Proposal(source, foreign=foreign))


def _solved_at(best: Record) -> int | None:
    """After how many attempts nothing is left to gain, if this node still leads."""
    if isinstance(best.outcome, Failure) or not best.outcome.validation.final:
        return None
    return best.id + best.outcome.validation.patience
