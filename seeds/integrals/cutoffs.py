"""The main treatment of oscillating tails: a smooth cut-off, moved out until it makes no difference."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from numsearch.seeds.integrals.accelerators import Accelerator, limit_of
from numsearch.seeds.integrals.buried import buried_mass
from numsearch.seeds.integrals.estimate import Estimate
from numsearch.seeds.integrals.far_field import (
    Profile,
    dies_out,
    is_linear,
    last_feature,
    mean_persists,
    profile,
    stationary_phase,
)
from numsearch.seeds.integrals.integrand import Curve
from numsearch.seeds.integrals.marching import MOST_STRIDES, STRIDE, march
from numsearch.seeds.integrals.mesh import Mesh
from numsearch.seeds.integrals.panels import Rule, kronrod, turns
from numsearch.seeds.integrals.tail import Tail, Treatment, unresolved
from numsearch.seeds.integrals.windows import faded

Probe = Callable[[Curve, Profile], float]
"""Says how far out a cut-off must be before it is believed."""


def cutoff(
    *accelerators: Accelerator,
    rule: Rule | None = None,
    sharpness: float = 27.0,
    wait_for: Probe = stationary_phase,
) -> Treatment:
    """Fade the integrand out smoothly, further and further away, until the results agree.

    No zero, period or phase has to be found. Where the tail has a mean, as sin(x)**2 / x**2 has, the results
    drift as a power of the distance, and the accelerators take their limit.
    """

    def treatment(tail: Tail, until: float) -> Estimate:
        rough = unresolved(tail, tail.survey(max(tail.reach, len(tail.surveyed), 4)))
        calm = int(rough.argmax()) if rough.any() else len(rough)
        head = tail.mesh(calm).refine(until, tail.beside) if calm else Estimate(0.0, 0.0)
        job = replace(tail.job, rule=rule or kronrod(20))
        mesh, start = Mesh(job, tail.curve, np.empty(0, job.rule.panel)), tail.start * 2.0**calm
        results = _Results(mesh, head.value, sharpness, accelerators, [start])
        best, stalled, ahead = Estimate(head.value), 0, None
        for edge, marched in march(mesh, start, until, max(tail.beside, abs(head.value))):
            panels = head + marched
            if not np.isfinite(panels.error):
                return Estimate(panels.value, divergent=panels.divergent)
            results.add(edge)
            if len(results.sums) < 2:
                continue
            value, error = results.limit(tail, marched.error, ahead)
            # Once the results agree to within the panels' own error, going on only adds to that.
            settled = error <= panels.error and (panels.noisy or panels.error <= 1e-6 * panels.mass)
            promising = settled or tail.accepts(replace(panels, value=value, error=error), 1e3)
            if ahead is None and (promising or len(mesh.panels) > 60):
                no_mean = tail.accepts(Estimate(results.sums[-1], _drift(*results.close_sums[-3:])), 1e3)
                ahead = _look_ahead(tail, results, wait_for, no_mean)
                if ahead.seen is not None and not dies_out(tail.curve, ahead.seen, panels.noisy):
                    sure = len(ahead.seen.places) > 2 and not panels.noisy
                    return Estimate(results.sums[-1], divergent=sure, noisy=panels.noisy)
                value, error = results.limit(tail, marched.error, ahead)
            if ahead is None or results.edges[-3] < ahead.believed_from:
                best = Estimate(value)
                continue
            result = replace(panels, value=value, error=panels.error + error)
            stalled = 0 if result.error < best.error / 2 else stalled + 1
            if result.error < best.error or abs(result.value - best.value) > best.error + result.error:
                best = result
            if tail.accepts(best) or (stalled and settled) or (stalled >= 3 and tail.accepts(best, 1.0)):
                return best
        return replace(
            best,
            unfinished=len(results.edges) <= MOST_STRIDES,
            noisy=mesh.estimate().noisy if results.sums else False,
        )

    return treatment


@dataclass(frozen=True)
class _Ahead:
    believed_from: float
    seen: Profile | None


def _look_ahead(tail: Tail, results: "_Results", wait_for: Probe, no_mean: bool) -> _Ahead:
    edge, feature = results.edges[-1], last_feature(tail, results.edges[-3])
    if tail.job.price > 1:
        # An average is too blurred for slopes. Its source is known to converge, with a linear phase.
        panels = results.mesh.panels
        frequency = np.pi * turns(panels).sum() / (panels["high"][-1] - panels["low"][0])
        seen = None
    else:
        seen = profile(tail.curve, edge, sparse=no_mean)
        frequency = np.median(seen.frequency[seen.amplitude > 0]) if is_linear(seen) else 0.0
        feature = max(feature, wait_for(tail.curve, seen))
    if tail.reach and frequency > 0:
        feature = max(feature, buried_mass(tail, float(frequency), edge, 100 * tail.aim()))
    return _Ahead(feature, seen)


@dataclass
class _Results:
    """The integrals under cut-offs that each span two strides."""

    mesh: Mesh
    head: float
    sharpness: float
    accelerators: tuple[Accelerator, ...]
    edges: list[float]
    sums: list[float] = field(default_factory=list)
    close_sums: list[float] = field(default_factory=list)
    """The same, and between each two that under a cut-off which lies halfway."""

    def add(self, edge: float) -> None:
        self.edges.append(edge)
        if len(self.edges) > 3:
            low, high = np.sqrt(self.edges[-4:]).reshape(2, 2).prod(axis=1)
            self.close_sums.append(self.head + faded(self.mesh, low, high, self.sharpness))
        if len(self.edges) > 2:
            self.sums.append(self.head + faded(self.mesh, self.edges[-3], edge, self.sharpness))
            self.close_sums.append(self.sums[-1])

    def limit(self, tail: Tail, noise: float, ahead: _Ahead | None) -> tuple[float, float]:
        """The last result or, if better, the accelerated limit; and its error."""
        sums, drift = self.sums, _drift(*self.close_sums[-3:])
        if tail.accepts(Estimate(sums[-1], drift)):
            return sums[-1], drift
        regular = np.isclose(np.diff(np.log(self.edges)), np.log(STRIDE))[::-1].cumprod().sum()
        first = len(sums) + 1 - regular
        # Close sums reach the limit sooner, and those further apart magnify noise less.
        value, error = min(
            limit_of(np.array(sums[first:]), STRIDE, noise / 4, self.accelerators),
            limit_of(np.array(self.close_sums[2 * first :]), STRIDE**0.5, noise / 4, self.accelerators),
            key=lambda limit: limit[1],
        )
        seen = ahead.seen if ahead else None
        if error < drift and (seen is None or mean_persists(seen, self.edges[-1], sums, 100 * tail.aim())):
            return value, error
        return sums[-1], drift


def _drift(first: float, second: float, third: float) -> float:
    """How far three results may still be from their limit. A mean keeps them moving one way, slowly."""
    before, after = second - first, third - second
    if before * after > 0 and abs(after) > abs(before) / 2:
        return abs(after) / max(1 - after / before, 0.01) + abs(before)
    return abs(before) + abs(after)
