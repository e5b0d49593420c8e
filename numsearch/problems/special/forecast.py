"""Predicts how a list of steps would do on the training cases, without starting a sandbox.

Each library method is run at most once on each case. A forecast only ranks the rules' ideas: every score
in the tree comes from running the program.
"""

import ast
import functools
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from numsearch.problems.special.plan import PACKAGE, Condition, PlannedStep
from numsearch.scorers.charge import PER_DOUBLING
from numsearch.scorers.special import digits as scoring
from numsearch.scorers.special.batch import Batch
from numsearch.scorers.special.function import MethodFamily, SpecialFunction
from numsearch.seeds.special.cascade import run_method
from numsearch.seeds.special.fallback import AGREEMENT, HOPELESS, SETTLED

_STRIDES = (127, 31, 7)


def library_object(reference: str) -> Any:
    module, _, name = reference.partition(":")
    return getattr(import_module(f"{PACKAGE}.{module}"), name)


def trait_values(function: SpecialFunction, trait: str, columns: Sequence[np.ndarray]) -> np.ndarray:
    """`trait` must be one of the function's own; `read_plan` lets no other through."""
    with np.errstate(all="ignore"):
        return np.asarray(eval(trait, {}, dict(zip(function.arguments, columns, strict=True))), float)


@dataclass(frozen=True)
class Prospect:
    """What a list of steps would do at each case."""

    merits: np.ndarray
    work: np.ndarray
    score: float


class AfterSteps(NamedTuple):
    """The cases after the head of a list."""

    waiting: np.ndarray
    digits: np.ndarray
    errors: np.ndarray
    work: np.ndarray


class TooCostly(Exception):
    """Trying this list would take too long to be worth an attempt."""


class Forecaster:
    def __init__(self, function: SpecialFunction, family: MethodFamily, batch: Batch, all_cases: int) -> None:
        self.all_cases = all_cases
        """Those of this batch and of the other kind, over which the score is a mean."""
        self.function = function
        self.family = family
        self.batch = batch
        self._results: dict[tuple[str, str | None], np.ndarray] = {}
        self._running = threading.Lock()

    @functools.cached_property
    def traits(self) -> dict[str, np.ndarray]:
        return {trait: trait_values(self.function, trait, self.batch.columns) for trait in self.family.traits}

    def holds(self, guard: Sequence[Condition], chosen: np.ndarray) -> np.ndarray:
        inside = np.ones(len(chosen), bool)
        for trait, above, threshold in guard:
            values = self.traits[trait][chosen]
            inside &= values > threshold if above else values < threshold
        return inside

    def _advance(self, state: AfterSteps, step: PlannedStep, most_work: float) -> AfterSteps:
        """Mirrors one step of `Cascade.trace`."""
        inside = self.holds(step.guard, state.waiting)
        chosen = state.waiting[inside]
        if not len(chosen):
            return state
        # Growing samples show a slow method up before much time has gone on it.
        for stride in _STRIDES:
            if (
                len(chosen) >= 4 * stride
                and stride * self._result(step, chosen[::stride])[2].sum() > most_work
            ):
                raise TooCostly
        found, estimates, cost = self._result(step, chosen)
        digits, errors, work = state.digits.copy(), state.errors.copy(), state.work.copy()
        work[chosen] += cost
        better = estimates < errors[chosen]
        digits[chosen[better]], errors[chosen[better]] = found[better], estimates[better]
        return AfterSteps(
            state.waiting[~inside | (errors[state.waiting] > step.accept)], digits, errors, work
        )

    def _finish(self, state: AfterSteps, steps: Sequence[PlannedStep], fallback: np.ndarray) -> Prospect:
        """`fallback` holds the correct digits of the list's `otherwise`."""
        errors, digits, work = state.errors, state.digits.copy(), state.work.copy()
        unsettled = np.flatnonzero(errors > SETTLED)
        agrees = 10.0 ** -fallback[unsettled] <= AGREEMENT * errors[unsettled]
        taken = unsettled[agrees | (errors[unsettled] >= HOPELESS)]
        digits[taken] = fallback[taken]
        work[unsettled] += scoring.BASELINE_WORK
        warnings = scoring.warned(errors) & bool(steps)
        warnings[taken] &= not self.function.trusts_scipy
        merits = scoring.merits(digits, warnings, self.batch.baseline)
        total = merits.sum() - PER_DOUBLING * scoring.doublings(work, self.batch.groups)
        return Prospect(merits, work, float(total) / self.all_cases - sum(step.penalty for step in steps))

    def foresee(
        self,
        steps: tuple[PlannedStep, ...],
        fallback: np.ndarray,
        most_work: float = np.inf,
        states: dict[tuple[PlannedStep, ...], AfterSteps] | None = None,
    ) -> Prospect:
        """`states` remembers the heads of earlier lists, which edits of one list mostly share."""
        count, states = len(self.batch), {} if states is None else states
        state = AfterSteps(np.arange(count), np.zeros(count), np.full(count, np.inf), np.zeros(count))
        for end, step in enumerate(steps, 1):
            if steps[:end] not in states:
                states[steps[:end]] = self._advance(state, step, most_work)
            state = states[steps[:end]]
        return self._finish(state, steps, fallback)

    def gains(self, after: Prospect, before: Prospect) -> np.ndarray:
        """Each case's share in the change of score, with the work's penalty taken as linear."""
        groups = self.batch.groups
        totals = np.bincount(groups, before.work + scoring.CALL_WORK) / np.bincount(groups)
        slope = PER_DOUBLING / np.log(2) / totals[groups]
        return after.merits - before.merits - slope * (after.work - before.work)

    def _result(self, step: PlannedStep, chosen: np.ndarray) -> np.ndarray:
        """Rows of the method's correct digits, error estimates and work at these cases."""
        key = (step.method, step.table)
        with self._running:
            if key not in self._results:
                self._results[key] = np.full((3, len(self.batch)), np.nan)
            known = self._results[key]
            missing = chosen[np.isnan(known[0, chosen])]
            if len(missing):
                table = None if step.table is None else np.array(ast.literal_eval(step.table), float)
                cases = self.batch[missing]
                values, errors, work = run_method(
                    library_object(step.method), table, cases.columns, self.function.outputs
                )
                known[:, missing] = scoring.correct_digits(values, cases.truth), errors, work
            return known.take(chosen, axis=1)
