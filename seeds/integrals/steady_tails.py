"""Treatments of tails and singular ends that do not oscillate."""

from dataclasses import replace

import numpy as np

from numsearch.seeds.integrals.accelerators import Accelerator, limit_of
from numsearch.seeds.integrals.estimate import Estimate
from numsearch.seeds.integrals.integrand import exponential
from numsearch.seeds.integrals.mesh import Mesh
from numsearch.seeds.integrals.panels import sample
from numsearch.seeds.integrals.tail import Tail, Treatment, steady

# Enough for a few peaks, jumps and singularities. A tail that needs more is oscillating, or is noise.
_STEADY_EFFORT = 5000
# Beyond exp(40), an integrand that drops to exactly 0 has more likely overflowed than ended.
_OVERFLOW_FROM = 40.0


def logarithmic(*accelerators: Accelerator) -> Treatment:
    """Integrate in log t, on panels that double in length, until the rest is negligible.

    Like tanh-sinh it samples doubly exponentially, and assumes nothing about the power. Accelerators
    extend it to tails as slow as 1 / (t log(t)**2).
    """

    def treatment(tail: Tail, until: float) -> Estimate:
        job = tail.job
        until = min(until, job.integrand.evaluations + _STEADY_EFFORT * job.price)
        near = tail.mesh(max(tail.reach, 1))
        noisy = near.panels[_before_noise(near.panels, tail.beside) :]
        if len(noisy) > 2 and noisy["error"][-3:].min() > tail.aim():
            return Estimate(float(near.panels["value"].sum()))
        head = near.refine(until, tail.beside)
        if head.unfinished or not np.isfinite(head.error):
            return Estimate(head.value, divergent=head.divergent and steady(tail))
        curve, start = exponential(tail.curve), float(np.log(near.panels["high"][-1]))
        if (rest := _negligible_rest(tail)) is not None:
            return replace(head, error=head.error + rest)
        far, edge, length = Mesh(job, curve, np.empty(0, job.rule.panel)), start, 3.0
        while edge < curve.farthest:
            far.extend(np.array([edge, min(edge + length, curve.farthest)]))
            edge, length = edge + length, 2 * length
            total = head + far.refine(
                min(until, job.integrand.evaluations + 1200 * job.price), max(tail.beside, abs(head.value))
            )
            if total.unfinished or not np.isfinite(total.error):
                return Estimate(total.value)
            rest = _rest_after(far.panels)
            total = replace(total, error=total.error + rest)
            if tail.accepts(total, 0.01) or (total.noisy and rest < total.error / 10):
                return total
        if total.noisy:  # It may be waves, whose size says nothing of whether the integral converges.
            return Estimate(head.value, noisy=True)
        slow = head + _accelerated(far, accelerators, until)
        if not np.isfinite(min(total.error, slow.error)):
            # No fall at all, a hundred decades out. At an end other than 0 there is no room to tell.
            size = np.abs(far.panels["samples"][-1])
            level = size[-10:].max() >= 0.999 * size[:10].max() > 0
            return Estimate(total.value, divergent=bool(level) and curve.farthest > 100)
        return min(total, slow, key=lambda estimate: estimate.error)

    return treatment


def _negligible_rest(tail: Tail) -> float | None:
    """The mass of the last octaves, if the survey reaches as far as it must and they hold next to none."""
    rest = float(tail.surveyed["mass"][tail.reach - 2 :].sum())
    return rest if tail.reach > 2 and rest <= tail.aim() / 100 and tail.surveyed["mass"].any() else None


def _rest_after(panels: np.ndarray) -> float:
    """A bound on what lies beyond the last panel, if the curve goes on falling as it does there."""
    last = panels[-1]
    size = np.abs(last["samples"])
    begin, end = size[:4].max(), size[-4:].max()
    if not end:
        seen = np.abs(panels["samples"].ravel())
        final = seen[seen > 0][-1:].sum()
        return float(final * last["high"]) if last["high"] > _OVERFLOW_FROM else 0.0
    rate = np.log(begin / end) / (last["high"] - last["low"])
    # A fall no quicker than 1/u leaves an infinite rest.
    excess = rate - 1.1 / abs(last["low"] / 2 + last["high"] / 2) if last["low"] > _OVERFLOW_FROM else rate
    return float(end / excess) if excess > 1e-9 else np.inf


def _accelerated(far: Mesh, accelerators: tuple[Accelerator, ...], until: float) -> Estimate:
    """The limit of the integrals up to u, for u in geometric progression."""
    start, ratio = far.panels["low"][0], 2**0.25
    edges = far.curve.farthest / ratio ** np.arange(16, -1, -1)
    if not accelerators or edges[-1] <= max(2 * start, 0.0):
        return Estimate()
    cuts = np.union1d(start, edges)
    mesh = Mesh(far.job, far.curve, sample(far.curve, far.job.rule, cuts[:-1], cuts[1:]))
    whole = mesh.refine(until)
    value, error = limit_of(_sums_at(mesh, edges), ratio, whole.error, accelerators)
    return Estimate(value - float(_sums_at(mesh, start)), error + whole.error, whole.mass)


def _sums_at(mesh: Mesh, edges: np.ndarray) -> np.ndarray:
    sums = np.append(0.0, np.cumsum(mesh.panels["value"]))
    return np.asarray(sums[np.searchsorted(mesh.panels["high"], edges, "right")])


def extrapolated(*accelerators: Accelerator) -> Treatment:
    """Add octave after octave, and accelerate the sums.

    It keeps away from the singular point, so it works where rounding or cancellation spoils the integrand
    there, as in 1 / sqrt(x**2 - 1) at 1.
    """

    def treatment(tail: Tail, until: float) -> Estimate:
        until = min(until, tail.job.integrand.evaluations + _STEADY_EFFORT * tail.job.price)
        best = Estimate()
        for more in (0, 4, 10, 20):
            octaves = tail.survey(max(tail.reach, 10) + more)
            clean, rest = _before_noise(octaves, tail.beside), _negligible_rest(tail)
            if rest is not None and clean < len(octaves) and octaves["error"][clean] <= tail.aim():
                clean += 1  # Mass may reach into an octave that looks empty. The mesh sees that at the edge.
            mesh = tail.mesh(clean)
            whole = mesh.refine(until, tail.beside)
            if whole.unfinished or whole.divergent:
                return (
                    best
                    if best.error < np.inf
                    else Estimate(whole.value, divergent=whole.divergent and steady(tail))
                )
            if rest is not None:
                faint = octaves[clean:]
                error = whole.error + faint["error"].sum() + rest
                return replace(whole, value=whole.value + faint["value"].sum(), error=error)
            if whole.noisy:
                break
            sums = _sums_at(mesh, octaves["high"][:clean])
            noise = octaves["noise"] + np.minimum(
                octaves["rough"] * octaves["ripple"] * octaves["low"], 1e-9 * octaves["mass"]
            )
            # Where noise has set in, an earlier stretch may give the better limit.
            for count in range(clean, max(clean - 8, 4) if clean < len(octaves) else clean - 1, -1):
                value, error = limit_of(sums[:count], 2.0, noise[count - 1], accelerators)
                if error == np.inf:
                    break
                error += whole.error if count == clean else noise[:count].sum()
                best = min(best, Estimate(value, error, whole.mass), key=lambda estimate: estimate.error)
            if tail.accepts(best) or clean < len(octaves):
                break
        return best if best.error < np.inf else Estimate(whole.value)

    return treatment


def _before_noise(octaves: np.ndarray, beside: float) -> int:
    """How many octaves come before a last stretch that is rough, but too faint to hold a feature."""
    clean = (octaves["error"] <= 1e-9 * octaves["mass"]) & (octaves["mass"] > 0)
    feature = octaves["error"] > 1e-5 * (abs(beside) + octaves["mass"][clean].sum())
    return int(np.flatnonzero(clean | feature).max(initial=0)) + 1
