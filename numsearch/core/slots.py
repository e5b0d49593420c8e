"""The four steps of the loop. Each can be replaced alone."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any, Protocol, runtime_checkable

from numsearch.core.values import Failure, Node, Outcome, Proposal, Record


@dataclass(frozen=True)
class Attempt:
    """All that a proposer is given."""

    parents: tuple[Record, ...]
    """The program to rewrite, then any other to cross it with."""
    tried: tuple[Node, ...]
    """The latest children of the first parent, oldest first."""
    rng: Random
    claim: Callable[[str], bool]
    """Reserves a source for this attempt. False if a node or another attempt already has that program."""
    failed: tuple[Proposal, Failure] | None = None
    """This attempt's own earlier proposal, when it was repairable and failed to run."""
    experiment: Callable[[Callable[[Any, Any], Any], str], Any] | None = None
    """`experiment(job, source)` returns `job(problem, program)`, for that source on the training split.

    The job runs where programs are scored, so it must pickle. None if the scorer is the user's own.
    """
    nodes: Sequence[Node] = ()
    """Every committed node, by its id. It grows while the attempt goes on."""
    number: int = 0
    """Counts the attempts as they begin."""
    in_flight: Mapping[int, tuple[int, ...]] = field(default_factory=dict)
    """The parents of the other attempts that were open when it began, by their numbers."""

    @property
    def parent(self) -> Record:
        return self.parents[0]

    def first_new(self, proposals: Iterable[Proposal]) -> Proposal:
        """The first of these that the tree has not seen, or else a failed proposal that says so."""
        for proposal in proposals:
            if self.claim(proposal.source):
                return proposal
        return Proposal(
            "", "no new edit", failure=Failure("exhausted", "no rule has a new edit of this parent")
        )


class Selector(Protocol):
    """Chooses parents. It is called from one thread, and on `resume` is told of every node again."""

    def add(self, node: Node) -> None:
        """Learn of a committed node. Nodes come in the order of their ids, the root first."""

    def select(self, rng: Random) -> tuple[int, ...]:
        """The id of the next parent, and of a second one for a crossover. Never a refused node."""


@runtime_checkable
class Proposer(Protocol):
    """Rewrites a parent. It is called from many threads at once."""

    def propose(self, attempt: Attempt) -> Proposal: ...


class Scorer(Protocol):
    """Scores a program. It is called from many threads at once."""

    def score(self, proposal: Proposal) -> Outcome: ...


class Committer(Protocol):
    """Decides which scored programs may become parents or win. Every node is stored either way."""

    def review(self, record: Record, root: Record) -> str | None:
        """The reason to refuse this record, or None to admit it."""
