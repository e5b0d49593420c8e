"""A range out to infinity, and the survey of it that every treatment starts from."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from numsearch.seeds.integrals.estimate import Estimate
from numsearch.seeds.integrals.integrand import Curve
from numsearch.seeds.integrals.mesh import Job, Mesh
from numsearch.seeds.integrals.panels import sample, turns

# A treatment leaves most of the tolerance to the other pieces.
SHARE = 0.1


class Tail:
    """A curve from `start` to infinity. A singular end becomes one too, by the reciprocal substitution.

    It is surveyed in octaves, one panel each. No treatment may overlook mass in the first `reach` of them.
    `beside` is the size of the rest of the integral, as far as it is known.
    """

    def __init__(
        self,
        job: Job,
        steps: "tuple[GuardedTreatment, ...]",
        curve: Curve,
        start: float,
        reach: int,
        beside: float = 0.0,
    ) -> None:
        self.job, self.steps, self.start, self.reach, self.beside = job, steps, start, reach, beside
        self.curve = replace(curve, at=functools.partial(self._at, curve))
        self.surveyed = np.empty(0, job.rule.panel)
        self._horizon = np.inf

    def survey(self, count: int) -> np.ndarray:
        """The first octaves: as many as asked for, or as the curve has room for."""
        count = max(1, min(count, int(np.log2(self.curve.farthest / self.start))))
        if count > len(self.surveyed):
            edges = self.start * 2.0 ** np.arange(len(self.surveyed), count + 1)
            self.surveyed = np.append(self.surveyed, sample(self.curve, self.job.rule, edges[:-1], edges[1:]))
            self._find_horizon()
        return self.surveyed[:count].copy()

    def look_out_to(self, distance: float) -> None:
        """Survey it at least this far, and let no treatment overlook that."""
        self.reach = max(self.reach, int(np.ceil(np.log2(distance / self.start))) + 1)
        self.survey(self.reach)

    def mesh(self, count: int) -> Mesh:
        return Mesh(self.job, self.curve, self.survey(count))

    def size(self) -> float:
        """A first idea of the integral's size, from the survey alone."""
        resolved = self.surveyed[(turns(self.surveyed) <= 2) & (self.surveyed["error"] < np.inf)]
        return float(max(abs(self.beside), resolved["mass"].max(initial=0.0), abs(self.surveyed["value"][0])))

    def aim(self) -> float:
        """The error that matters."""
        return self.job.tolerance.aim(self.size(), self.size())

    def accepts(self, estimate: Estimate, share: float = SHARE) -> bool:
        whole = replace(estimate, value=max(abs(estimate.value), abs(self.beside)))
        return self.job.tolerance.met_by(whole, share)

    def _at(self, curve: Curve, t: np.ndarray) -> np.ndarray:
        values = curve.at(t)
        return np.where((t > self._horizon) & ~np.isfinite(values), 0.0, values)

    def _find_horizon(self) -> None:
        """Far out, exp(x) / (exp(x) + 1)**2 is inf / inf. After values that are negligible, that means 0."""
        panels, count = self.surveyed, len(self.job.rule.nodes)
        samples = panels["samples"].ravel()
        first = int(np.argmin(np.isfinite(samples)))
        if first < 3 or np.isfinite(samples[first]):
            return
        octave = first // count
        size = max(abs(self.beside), panels["mass"][: octave + 1].max())
        if np.abs(samples[first - 3 : first]).max() * panels["high"][octave] <= 1e-14 * size:
            self._horizon = panels["low"][(first - 1) // count]
            rest = panels[octave:]
            known = Curve(lambda _: np.nan_to_num(rest["samples"], posinf=0.0, neginf=0.0), self.curve.grain)
            panels[octave:] = sample(known, self.job.rule, rest["low"], rest["high"])


Treatment = Callable[[Tail, float], Estimate]
"""Integrates a tail, while the integrand's evaluations stay below the given count."""


def unresolved(tail: Tail, octaves: np.ndarray) -> np.ndarray:
    """Which of these octaves matter, and vary too quickly for one panel."""
    flags: np.ndarray = (octaves["error"] > 1e-5 * octaves["mass"]) & (octaves["error"] > tail.aim())
    return flags


def oscillates(tail: Tail) -> bool:
    """A guard: four octaves in a row are unresolved. One peak or jump spoils fewer."""
    octaves = tail.survey(max(tail.reach, len(tail.surveyed), 4))
    flags = unresolved(tail, octaves)
    if flags[-1] and not flags[-4:].all():  # They may have only begun.
        octaves = tail.survey(len(octaves) + 4 - int(flags[::-1].argmin()))
    runs = np.flatnonzero(np.convolve(unresolved(tail, octaves), np.ones(4)) == 4)
    if not len(runs):
        return False
    # Oscillation sets in within an octave or two. The noise of cancellation creeps up over many.
    before = octaves[: runs[0] - 3][-3:]
    faint = before["ripple"] / before["peak"]
    return not (
        len(before) == 3 and before["rough"].all() and (faint > 1e-13).all() and faint[0] < faint[2] / 3
    )


def steady(tail: Tail) -> bool:
    """A guard: the tail does not oscillate."""
    return not oscillates(tail)


@dataclass(frozen=True)
class GuardedTreatment:
    treatment: Treatment
    where: Callable[[Tail], bool] | None


def step(treatment: Treatment, where: Callable[[Tail], bool] | None = None) -> GuardedTreatment:
    """A treatment of tails and singular ends, put off until last where its guard does not hold."""
    return GuardedTreatment(treatment, where)


# Every treatment first gets this many evaluations, so that a slow one cannot starve a later one that fits.
_FIRST_EFFORT = 60_000


def treat(tail: Tail, until: float) -> Estimate:
    """The first result that is good enough, or else the one with the least error.

    Steps whose guard holds come first, then the others, then with more effort those that ran out of it.
    """
    integrand = tail.job.integrand
    results: dict[GuardedTreatment, Estimate] = {}
    for turn in ("guarded", "unguarded", "again"):
        for item in tail.steps:
            if turn == "again":
                due = results[item].unfinished and not results[item].noisy
            else:
                due = item not in results and (turn == "unguarded" or item.where is None or item.where(tail))
            if due:
                left = until - integrand.evaluations
                effort = 0.8 * left if turn == "again" else min(_FIRST_EFFORT * tail.job.price, 0.4 * left)
                result = results[item] = item.treatment(tail, integrand.evaluations + effort)
                sure = result.divergent and not any(tail.accepts(other, 1e3) for other in results.values())
                if sure or tail.accepts(result):
                    return result
        # A near miss is due to rounding, which more effort does not cure.
        near = 0.5 if turn == "guarded" else 10.0
        if any(
            tail.accepts(result, near) and not (result.unfinished and near > 1) for result in results.values()
        ):
            break
    # Of failures, prefer the one that went furthest.
    return min(results.values(), key=lambda result: (result.error, not result.unfinished), default=Estimate())
