"""Select, propose, score, commit. One coordinator owns the tree; no worker waits for another."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

from numsearch.core import Committer, Failure, Node, Outcome, Proposal, Proposer, Record, Scorer, Selector
from numsearch.engine.budget import Budget
from numsearch.engine.scoring import Runner
from numsearch.engine.tree import OpenAttempt, Tree
from numsearch.engine.workers import Workers


@dataclass(frozen=True)
class Slots:
    selector: Selector
    proposer: Proposer
    scorer: Scorer
    committer: Committer
    runner: Runner | None = None
    """Where the scorer and a proposer's experiments run. It changes when the cases do."""


class SideWork(Protocol):
    """Work that takes one worker's place for a while, and may change the tree's scores."""

    def due(self, ending: bool) -> Callable[[], Callable[[], Slots | None]] | None:
        """A job for a worker. The coordinator calls what the job returns, and goes on with any new slots."""


class _Stage(NamedTuple):
    opened: OpenAttempt
    proposal: Proposal | None = None
    """None while it is being proposed."""
    runner: Runner | None = None


def grow(
    tree: Tree, slots: Slots, budget: Budget, workers: int, side: SideWork | None = None
) -> Iterator[Node]:
    """Make attempts until the budget is spent, and yield each node once it is on disk."""
    jobs: Workers[_Stage | None] = Workers()
    side_is_busy = False

    def score(opened: OpenAttempt, proposal: Proposal) -> None:
        failure, scorer = tree.screen(opened, proposal), slots.scorer
        jobs.submit(_Stage(opened, proposal, slots.runner), lambda: failure or scorer.score(proposal))

    for number, parents, held in tree.store.pending():
        score(tree.begin(parents, slots.runner, number), held)
    while True:
        if side and not side_is_busy and (job := side.due(ending=not jobs and bool(budget.spent(tree)))):
            jobs.submit(None, job)
            side_is_busy = True
        while len(jobs) < workers and not budget.spent(tree, len(jobs) - side_is_busy):
            opened = tree.begin(slots.selector.select(tree.rng("select")), slots.runner)
            jobs.submit(_Stage(opened), slots.proposer.propose, opened.attempt)
        if not jobs or not jobs.wait(budget.longest_wait(tree)):
            return
        stage, result = jobs.next()
        if stage is None:
            slots, side_is_busy = result() or slots, False
        elif stage.proposal is None:
            score(stage.opened, result)
        elif stage.runner is not slots.runner:
            score(stage.opened, stage.proposal)
        elif _needs_repair(stage.proposal, result) and not budget.overdrawn(tree):
            again = replace(stage.opened.attempt, failed=(stage.proposal, result))
            jobs.submit(_Stage(stage.opened), slots.proposer.propose, again)
        else:
            record = Record(len(tree.nodes), stage.opened.parents, stage.proposal, result)
            node = tree.commit(
                stage.opened, replace(record, refusal=slots.committer.review(record, tree.root))
            )
            slots.selector.add(node)
            yield node


def _needs_repair(proposal: Proposal, outcome: Outcome) -> bool:
    broke = isinstance(outcome, Failure) and outcome.kind not in ("duplicate", "screened", "skipped")
    return proposal.repairable and proposal.failure is None and broke
