"""Revisions of a list of steps, for any function of numbers. Each is aimed by where the list does badly."""

import contextlib
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from random import Random

import numpy as np

from numsearch.problems.special.fitting import MOST_TABLE_TEXT, Fitter
from numsearch.problems.special.forecast import AfterSteps, Forecaster, Prospect, TooCostly
from numsearch.problems.special.plan import FITTED, Condition, PlannedStep
from numsearch.scorers.special.digits import CONDITION_PENALTY

# The loosest leaves 12 digits even if an estimate is several times too small.
ACCEPTS = (5e-16, 1e-15, 2e-15, 4e-15, 8e-15, 1.6e-14, 3e-14, 6e-14, 1.2e-13)
_MOST_CONDITIONS = 3
_MOST_STEPS = 24
# What a step may add to the work on one split: about half a second.
# A slow method comes in once the others leave it little.
_MOST_WORK = 5e8

Idea = tuple[tuple[PlannedStep, ...], str]
"""A list, and how it differs from the present one."""


@dataclass(frozen=True)
class Revision:
    family: str
    steps: tuple[PlannedStep, ...]
    change: str
    gain: float
    """The change of score that is foreseen on the training cases."""


class Reviser:
    """Proposes edits of one list."""

    def __init__(
        self, forecaster: Forecaster, steps: tuple[PlannedStep, ...], fallback: np.ndarray, rng: Random
    ) -> None:
        self._forecaster = forecaster
        self._steps = steps
        self._fallback = fallback
        self._rng = rng
        self._states: dict[tuple[PlannedStep, ...], AfterSteps] = {}
        self.now = forecaster.foresee(steps, fallback, states=self._states)
        self._most_work = _MOST_WORK + self.now.work.sum()

    def revisions(self, fitter: Fitter | None) -> list[Revision]:
        """A sample of every kind of move, the most promising first."""
        families = {
            "add": self._additions(),
            "drop": self._drops(),
            "reorder": self._reorderings(),
            "guard": self._guards(),
            "tune": self._tunings(),
            "fit": self._fits(fitter) if fitter else iter(()),
        }
        ideas = {steps: (family, change) for family in families for steps, change in families[family]}
        found = []
        for steps, (family, change) in ideas.items():
            if steps != self._steps and len(steps) <= _MOST_STEPS:
                with contextlib.suppress(TooCostly):
                    found.append(Revision(family, steps, change, self._foresee(steps).score - self.now.score))
        return sorted(found, key=lambda revision: -revision.gain)

    def _foresee(self, steps: tuple[PlannedStep, ...]) -> Prospect:
        # A copy, so that only the heads of the present list stay in memory.
        return self._forecaster.foresee(steps, self._fallback, self._most_work, dict(self._states))

    def _some(self, count: int, total: int) -> list[int]:
        return self._rng.sample(range(total), min(count, total))

    def _places(self, steps: tuple[PlannedStep, ...], method: str, wanted: list[int]) -> set[int]:
        """The nearest positions that keep the slow methods last, as an export has them."""
        slow = self._forecaster.family.slow
        quick = sum(step.method not in slow for step in steps)
        return {max(position, quick) if method in slow else min(position, quick) for position in wanted}

    def _additions(self) -> Iterator[Idea]:
        steps = self._steps
        methods = [method for method in self._forecaster.family.methods if method not in FITTED.values()]
        for index in self._some(8, len(methods)):
            for position in self._places(steps, methods[index], [len(steps), *self._some(2, len(steps))]):
                with contextlib.suppress(TooCostly):
                    step = self._fitted(
                        steps, position, PlannedStep(methods[index], self._rng.choice(ACCEPTS[1:5]))
                    )
                    yield _inserted(steps, position, step), f"add {step} as step {position + 1}"

    def _fits(self, fitter: Fitter) -> Iterator[Idea]:
        room = MOST_TABLE_TEXT - sum(len(step.table or "") for step in self._steps)
        table, extent = fitter.table(self.now.merits, self._rng) or ("", "")
        if 0 < len(table) <= room:
            for position in {0, len(self._steps)}:
                step = PlannedStep(FITTED[self._forecaster.function.outputs], ACCEPTS[4], table=table)
                yield _inserted(self._steps, position, step), f"fit polynomial pieces on {extent}"

    def _drops(self) -> Iterator[Idea]:
        for position in self._some(6, len(self._steps)):
            yield _without(self._steps, position), f"drop {self._steps[position]}"

    def _reorderings(self) -> Iterator[Idea]:
        for position in self._some(4, len(self._steps)):
            rest, step = _without(self._steps, position), self._steps[position]
            for target in self._places(rest, step.method, self._some(2, len(self._steps))):
                if target != position:
                    yield _inserted(rest, target, step), f"move {step.name} to step {target + 1}"
                    with contextlib.suppress(TooCostly):
                        moved = self._fitted(rest, target, replace(step, guard=()))
                        yield _inserted(rest, target, moved), f"move to step {target + 1}: {moved}"

    def _guards(self) -> Iterator[Idea]:
        """Free one condition, or none, and fit again: this adds, moves and removes switching points."""
        for position in self._some(4, len(self._steps)):
            rest, step = _without(self._steps, position), self._steps[position]
            freed = self._rng.randrange(len(step.guard) + 1)
            with contextlib.suppress(TooCostly):
                guarded = self._fitted(
                    rest, position, replace(step, guard=step.guard[:freed] + step.guard[freed + 1 :])
                )
                change = f"use {guarded}" if guarded.guard else f"try {guarded} everywhere"
                yield _inserted(rest, position, guarded), change

    def _tunings(self) -> Iterator[Idea]:
        for position in self._some(4, len(self._steps)):
            rest, step = _without(self._steps, position), self._steps[position]
            for accept in self._rng.sample(ACCEPTS, 3):
                yield (
                    _inserted(rest, position, replace(step, accept=accept)),
                    f"accept {step.name} at {accept:g}",
                )

    def _fitted(self, steps: tuple[PlannedStep, ...], position: int, step: PlannedStep) -> PlannedStep:
        """The step with conditions added that keep it from the cases where it would only cost."""
        # The last step is the net for inputs unlike any case, so it stays open to all.
        if position == len(steps):
            return replace(step, guard=())
        forecaster = self._forecaster
        without = self.now if steps == self._steps else self._foresee(steps)
        gains = forecaster.gains(self._foresee(_inserted(steps, position, step)), without)
        touched = np.flatnonzero(gains)
        while len(step.guard) < _MOST_CONDITIONS and len(touched):
            cuts = (
                _best_cut(trait, values[touched], gains[touched])
                for trait, values in forecaster.traits.items()
            )
            saved, condition = max(cuts)
            if saved / forecaster.all_cases < CONDITION_PENALTY:
                break
            others = tuple(c for c in step.guard if c[:2] != condition[:2])
            step = replace(step, guard=tuple(sorted((*others, condition))))
            touched = touched[forecaster.holds([condition], touched)]
        return step


def _best_cut(trait: str, values: np.ndarray, gains: np.ndarray) -> tuple[float, Condition]:
    """The condition on one trait that shuts out the most loss, and how much that is."""
    order = np.argsort(values)
    values, below = values[order], np.cumsum(gains[order])
    cuts = np.flatnonzero((values[1:] > values[:-1]) & np.isfinite(values[1:]) & np.isfinite(values[:-1]))
    if not len(cuts):
        return 0.0, Condition(trait, True, 0.0)
    saved = np.array([below[cuts] - below[-1], -below[cuts]])
    above, index = np.unravel_index(saved.argmax(), saved.shape)
    threshold = _roundest(float(values[cuts[index]]), float(values[cuts[index] + 1]))
    return float(saved[above, index]), Condition(trait, bool(above), threshold)


def _roundest(low: float, high: float) -> float:
    """A short number between two others."""
    middle = low / 2 + high / 2
    for figures in range(1, 17):
        rounded = float(f"{middle:.{figures}g}")
        if low < rounded < high and math.isfinite(rounded):
            return rounded
    return middle


def _inserted(steps: tuple[PlannedStep, ...], position: int, step: PlannedStep) -> tuple[PlannedStep, ...]:
    return (*steps[:position], step, *steps[position:])


def _without(steps: tuple[PlannedStep, ...], position: int) -> tuple[PlannedStep, ...]:
    return (*steps[:position], *steps[position + 1 :])
