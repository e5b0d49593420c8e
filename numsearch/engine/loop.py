"""Select, propose, score, commit. One coordinator owns the tree; no worker waits for another."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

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
    """Where a proposer's experiments run."""


def grow(tree: Tree, slots: Slots, budget: Budget, workers: int) -> Iterator[Node]:
    """Make attempts until the budget is spent, and yield each node once it is on disk."""
    # A job tagged with a proposal is scoring it; one tagged with None is proposing.
    jobs: Workers[tuple[OpenAttempt, Proposal | None]] = Workers()

    def score(opened: OpenAttempt, proposal: Proposal) -> None:
        failure = tree.screen(opened, proposal)
        jobs.submit((opened, proposal), lambda: failure or slots.scorer.score(proposal))

    for number, parents, held in tree.store.pending():
        score(tree.begin(parents, slots.runner, number), held)
    while True:
        while len(jobs) < workers and not budget.spent(tree, len(jobs)):
            opened = tree.begin(slots.selector.select(tree.rng("select")), slots.runner)
            jobs.submit((opened, None), slots.proposer.propose, opened.attempt)
        if not jobs:
            return
        (opened, proposal), result = jobs.next()
        if proposal is None:
            score(opened, result)
        elif _needs_repair(proposal, result) and not budget.overdrawn(tree):
            jobs.submit(
                (opened, None), slots.proposer.propose, replace(opened.attempt, failed=(proposal, result))
            )
        else:
            record = Record(len(tree.nodes), opened.parents, proposal, result)
            node = tree.commit(opened, replace(record, refusal=slots.committer.review(record, tree.root)))
            slots.selector.add(node)
            yield node


def _needs_repair(proposal: Proposal, outcome: Outcome) -> bool:
    broke = isinstance(outcome, Failure) and outcome.kind not in ("duplicate", "screened", "skipped")
    return proposal.repairable and proposal.failure is None and broke
