"""Treatments that change a tail into an easier one with the same integral, and hand that on."""

from dataclasses import replace

import numpy as np

from numsearch.seeds.integrals.estimate import Estimate
from numsearch.seeds.integrals.far_field import dies_out, frequency_at, is_linear, profile
from numsearch.seeds.integrals.integrand import EPSILON, Curve, exponential
from numsearch.seeds.integrals.mesh import Mesh
from numsearch.seeds.integrals.panels import sample
from numsearch.seeds.integrals.tail import Tail, Treatment, oscillates, treat, unresolved
from numsearch.seeds.integrals.windows import faded, kaiser

# By how much the slowest wave may be below the typical frequency, and the points for each radian of that.
_WINDOWS = ((1.3, 0.6), (2.5, 1.3), (3.0, 5.0), (16.0, 1.5))
# The share of a wave that a good window may let through. An average below it counts as 0.
_LEAK = 1e-11


def local_mean(sharpness: float = 32.0) -> Treatment:
    """Replace the tail by its moving average, which has the same integral, and treat that by the other steps.

    The average has lost the quick oscillation, at about a hundred evaluations a point however far out. So
    it reaches slow damping, slow beats and distant peaks, which a cut-off would have to march to.
    """

    def treatment(tail: Tail, until: float) -> Estimate:
        if tail.job.price > 1 or not oscillates(tail):
            return Estimate()
        octaves, integrand = tail.surveyed, tail.job.integrand
        seen = profile(tail.curve, 8 * float(octaves["high"][unresolved(tail, octaves).argmax()]))
        if not is_linear(seen):
            return Estimate()
        if not dies_out(tail.curve, seen):
            return Estimate(divergent=True)
        frequency = frequency_at(tail.curve, seen.places[1])
        for slowness, density in _WINDOWS:
            radius = slowness * sharpness / frequency
            s = np.linspace(-1, 1, 2 * int(slowness * sharpness * density) + 1)
            if (
                len(s) * len(octaves) * len(tail.job.rule.nodes)
                > (integrand.budget - integrand.evaluations) / 2
            ):
                return Estimate()
            average = _averaged(tail.curve, radius * s, kaiser(s, sharpness), frequency)
            start = tail.start + 4 * radius
            # Whatever the window lets through, or its points alias, leaves the average rough.
            (trial,) = sample(average, tail.job.rule, np.array([start]), np.array([1.5 * start]))
            if trial["ripple"] < _LEAK * np.abs(tail.curve.at(start + radius * s)).max():
                break
        else:
            return Estimate()
        # Averaging from `start` on is the same as fading the curve in around `start`. This is the rest.
        near = np.geomspace(tail.start, start - radius, int(np.log2(start / tail.start)) + 2)
        mesh = Mesh(tail.job, tail.curve, np.empty(0, tail.job.rule.panel))
        mesh.extend(np.append(near[:-1], np.linspace(start - radius, start + radius, 17)))
        head = mesh.refine(until, tail.beside)
        head = replace(head, value=faded(mesh, start - radius, start + radius, sharpness))
        reach = max(4, tail.reach - int(np.log2(start / tail.start)))
        # The average may be nothing but rounding, so it is not held to its own size.
        tolerance = replace(tail.job.tolerance, absolute=max(tail.job.tolerance.absolute, 10 * tail.aim()))
        job = replace(tail.job, tolerance=tolerance, locate=None, treat_end=None, price=len(s))
        # Each point is dear, so the average may use more than a first try would.
        spare = max(until, (integrand.evaluations + 2 * integrand.budget) / 3)
        rest = treat(Tail(job, tail.steps, average, start, reach, max(tail.beside, abs(head.value))), spare)
        return replace(head + rest, unfinished=head.unfinished)

    return treatment


def _averaged(curve: Curve, offsets: np.ndarray, weights: np.ndarray, frequency: float) -> Curve:
    """By the trapezoid rule, which is exact to rounding for a smooth window and enough points."""
    weights, blur = weights / weights.sum(), EPSILON * frequency / 4

    def at(t: np.ndarray) -> np.ndarray:
        values = curve.at(t[..., None] + offsets)
        mean, size = values @ weights, np.abs(values) @ weights
        return np.where(np.abs(mean) < (_LEAK + 4 * blur * t) * size, 0.0, mean)

    return replace(curve, at=at, blur=blur, slip=np.zeros_like)


def in_logarithm(inner: Treatment) -> Treatment:
    """Apply a treatment in log t, for a phase as slow as t**0.1, which an octave holds too little of."""

    def treatment(tail: Tail, until: float) -> Estimate:
        near = tail.mesh(max(tail.reach, int(np.log2(100 / tail.start)), 1))
        if oscillates(tail) or tail.job.price > 1:
            return Estimate()
        head = near.refine(min(until, tail.job.integrand.evaluations + 5000), tail.beside)
        start = float(np.log(near.panels["high"][-1]))
        if head.unfinished or not 1 < start < np.log(tail.curve.farthest) / 8:
            return Estimate()
        rest = inner(
            Tail(tail.job, (), exponential(tail.curve), start, 0, max(tail.beside, abs(head.value))), until
        )
        return replace(head + rest, divergent=False, unfinished=False)

    return treatment
