"""Keeps nodes comparable when the cases change."""

from collections.abc import Iterable
from dataclasses import replace

from numsearch.core import Node, Record, Scorer
from numsearch.engine.tree import Tree
from numsearch.engine.workers import Workers

# Scoring a whole large tree again would cost as much as growing it did.
RESCORED_AT_MOST = 60
OUTDATED = "it was scored before further cases were added"
WAITING = "it is still to be scored on the cases that were added"


def leading(nodes: Iterable[Node]) -> list[int]:
    """The ids of those that are worth scoring again."""
    ranked = sorted((node for node in nodes if node.admitted), key=lambda node: node.standing, reverse=True)
    return [node.id for node in ranked[:RESCORED_AT_MOST]]


def rescored(tree: Tree, ids: Iterable[int], scorer: Scorer, at_once: int) -> list[Record]:
    """These nodes with fresh scores, in the order of their ids. Nothing is committed."""
    waiting, fresh = list(ids), []
    jobs: Workers[Record] = Workers()
    while waiting or jobs:
        while waiting and len(jobs) < at_once:
            record = tree.store.record(waiting.pop())
            jobs.submit(record, scorer.score, record.proposal)
        record, outcome = jobs.next()
        fresh.append(replace(record, outcome=outcome))
    return sorted(fresh, key=lambda record: record.id)
