"""The moves for functions of numbers: chains of revisions, ranked by their forecast."""

import hashlib
from collections.abc import Iterator, Mapping
from random import Random

import numpy as np

from numsearch.core import Attempt, Move, Record, Score
from numsearch.problems.special import plan as plans
from numsearch.problems.special.cases import Box
from numsearch.problems.special.fitting import Fitter
from numsearch.problems.special.forecast import Forecaster
from numsearch.problems.special.plan import CascadePlan
from numsearch.problems.special.reading import read_plan
from numsearch.problems.special.revisions import Reviser, Revision
from numsearch.scorers.special.batch import Batch
from numsearch.scorers.special.function import SpecialFunction

# How many edits an attempt chains. Short chains keep the tree's steps readable; longer ones cross plateaus.
_CHAINS = (2, 3, 3, 4)
# Moves are sampled, so a fresh sample may hold a new edit where the last held none.
_SAMPLES = 4


class CascadeRules:
    def __init__(self, function: SpecialFunction, train: Mapping[str, Batch], box: Box) -> None:
        self._function = function
        may_fit = "real" in train and plans.FITTED[function.outputs] in function.real.methods
        self._fitter = Fitter(function, box, train["real"]) if may_fit else None
        count = sum(map(len, train.values()))
        self._forecasters = {
            kind: Forecaster(function, function.families[kind], train[kind], count) for kind in train
        }

    def moves(self, attempt: Attempt) -> Iterator[Move]:
        for _ in range(_SAMPLES):
            yield from self._sample(attempt)

    def _sample(self, attempt: Attempt) -> Iterator[Move]:
        plan, rng, changes = read_plan(attempt.parent.source, self._function), attempt.rng, []
        if len(attempt.parents) > 1:
            plan = self._crossed(plan, read_plan(attempt.parents[1].source, self._function), rng)
            changes.append(f"cross with node {attempt.parents[1].id}")
        fallbacks = {kind: self._fallback(attempt.parent, plan, kind) for kind in self._forecasters}
        options = {kind: self._edits(plan, kind, fallbacks[kind], rng) for kind in self._forecasters}
        # The first edit of a plain function is always a single one, which shows what one method is worth.
        for _ in range(rng.choice(_CHAINS) - 1 if plan.steps else 0):
            ranked = self._ranked(options)
            if not ranked or ranked[0][1].gain <= 0:
                break
            kind, edit = ranked[0]
            further = self._edits(plan.with_steps(kind, edit.steps), kind, fallbacks[kind], rng)
            following = self._ranked(options | {kind: further})
            if not following or following[0][1].gain <= 0:
                break
            plan, options[kind] = plan.with_steps(kind, edit.steps), further
            changes.append(_described(kind, edit))
        for kind, edit in self._ranked(options):
            source = plans.write(plan.with_steps(kind, edit.steps), self._function)
            key = hashlib.sha256(source.encode()).hexdigest()[:16]
            yield Move(edit.family, key, "; ".join([*changes, _described(kind, edit)]), source)

    def _edits(self, plan: CascadePlan, kind: str, fallback: np.ndarray, rng: Random) -> list[Revision]:
        return Reviser(self._forecasters[kind], plan.route(kind).steps, fallback, rng).revisions(self._fitter)

    def _ranked(self, options: Mapping[str, list[Revision]]) -> list[tuple[str, Revision]]:
        edits = [(kind, edit) for kind in options for edit in options[kind]]
        return sorted(edits, key=lambda item: -item[1].gain)

    def _fallback(self, parent: Record, plan: CascadePlan, kind: str) -> np.ndarray:
        """The digits of the list's `otherwise`. A program's own is known only where it was reached."""
        if plan.route(kind).otherwise is None:
            return self._forecasters[kind].batch.baseline
        assert isinstance(parent.outcome, Score)
        tenths = parent.outcome.train.evidence.get("fallback_tenths", {}).get(kind)
        return np.zeros(len(self._forecasters[kind].batch)) if tenths is None else tenths / 10

    def _crossed(self, plan: CascadePlan, mate: CascadePlan, rng: Random) -> CascadePlan:
        """The head of each list, then the tail of the mate's."""
        for kind in self._forecasters:
            ours, theirs, share = plan.route(kind).steps, mate.route(kind).steps, rng.random()
            steps = (*ours[: round(share * len(ours))], *theirs[int(share * len(theirs)) :])
            slow = self._function.families[kind].slow
            plan = plan.with_steps(kind, tuple(sorted(dict.fromkeys(steps), key=lambda s: s.method in slow)))
        return plan


def _described(kind: str, edit: Revision) -> str:
    return edit.change if kind == "real" else f"for {kind} z, {edit.change}"
