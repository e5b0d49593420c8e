"""A search for one formula on the shared engine, without the run folder, export and report of `search`."""

import atexit
import copy
import os
import tempfile
import threading
import time
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from numsearch.core import Failure, Outcome, Problem, Proposal, Record, RunError, Score
from numsearch.engine.budget import Budget
from numsearch.engine.governance import Governance
from numsearch.engine.loop import Slots, grow
from numsearch.engine.puct import FlatPuct
from numsearch.engine.scoring import SandboxScorer, policy_for
from numsearch.engine.store import Store
from numsearch.engine.tree import Tree
from numsearch.problems.symreg.columns import Columns
from numsearch.problems.symreg.problem import assemble, split_setup
from numsearch.proposers.rules import RulesProposer
from numsearch.sandbox.client import Sandbox
from numsearch.seeds.symreg.expression import Sum
from numsearch.seeds.symreg.parsing import parse

_MEGABYTES = 2048
# The baseline and the first attempt may take this long whatever the limit, so that there is an answer.
_GRACE_SECONDS = 20.0

# Starting a sandbox takes longer than most searches, so each process keeps one.
_sandboxes: dict[int, Sandbox] = {}
_starting = threading.Lock()


@dataclass(frozen=True)
class Discovery:
    formula: Sum
    baseline: Sum
    others: list[Sum]
    """Every formula that the search came across."""
    attempts: int


def discover(
    X: np.ndarray,
    y: np.ndarray,
    seconds: float,
    seed: int,
    attempts: int | None = None,
    pysr: float | None = None,
) -> Discovery:
    """`seconds` is a limit on the wall clock. Any time that PySR takes comes on top."""
    width = X.shape[1]
    columns = Columns(X, y, [f"x{i}" for i in range(width)], "y")
    problem = assemble(split_setup(columns, np.random.default_rng(seed), 0, pysr))
    deadline = time.monotonic() + seconds
    try:
        records, best = _grown(problem, _TimedScorer(problem, _sandbox(problem), deadline), seed, attempts)
    except BaseException:
        _close_sandbox()  # It may have died, or still owe a reply.
        raise
    found = {r.id: r.outcome.train.evidence["formulas"] for r in records if isinstance(r.outcome, Score)}
    others = [
        parse(text, width) for text in dict.fromkeys(text for texts in found.values() for text in texts)
    ]
    return Discovery(parse(found[best][0], width), others[0], others, len(records) - 1)


def _grown(
    problem: Problem, scorer: "_TimedScorer", seed: int, attempts: int | None
) -> tuple[list[Record], int]:
    assert problem.rules is not None
    baseline = Proposal(problem.seed, "the baseline", "baseline")
    if isinstance(outcome := scorer.score(baseline), Failure):
        raise RunError(f"The linear baseline failed ({outcome.kind}): {outcome.detail}")
    with (
        tempfile.TemporaryDirectory(prefix="numsearch-") as folder,
        Store.create(Path(folder), {}, Record(0, (), baseline, outcome)) as store,
    ):
        tree, selector = Tree(store, seed), FlatPuct()
        selector.add(tree.nodes[0])
        for _ in grow(
            tree, Slots(selector, RulesProposer(problem.rules), scorer, Governance()), Budget(attempts), 1
        ):
            if time.monotonic() >= scorer.deadline:
                break
        return [store.record(node.id) for node in tree.nodes], tree.best.id


class _TimedScorer:
    """Ends the attempt that is running at the deadline."""

    def __init__(self, problem: Problem, sandbox: Sandbox, deadline: float) -> None:
        self.deadline = deadline
        self._problem, self._sandbox, self._scored = problem, sandbox, 0

    def score(self, proposal: Proposal) -> Outcome:
        seconds = max(self.deadline - time.monotonic(), _GRACE_SECONDS if self._scored < 2 else 0.01)
        self._scored += 1
        limited = copy.copy(self._sandbox)
        limited.policy = replace(limited.policy, seconds=seconds)
        return SandboxScorer(self._problem, limited, 1).score(proposal)


def _sandbox(problem: Problem) -> Sandbox:
    with _starting:
        if os.getpid() not in _sandboxes:
            _sandboxes[os.getpid()] = Sandbox(policy_for(problem, 3600.0, _MEGABYTES))
            atexit.register(_close_sandbox)
        return _sandboxes[os.getpid()]


def _close_sandbox() -> None:
    if (sandbox := _sandboxes.pop(os.getpid(), None)) is not None:
        sandbox.close()
