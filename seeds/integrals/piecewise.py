"""Cuts a range into a finite body, singular ends and tails, and gives each piece to the chosen methods."""

import math
from dataclasses import dataclass, replace

import numpy as np

from numsearch.seeds.integrals.estimate import Estimate, Tolerance
from numsearch.seeds.integrals.integrand import EPSILON, TINY, Curve, Integrand, outward, reciprocal, rescaled
from numsearch.seeds.integrals.layers import approaches, plain_layer_cuts, refined_into_layers
from numsearch.seeds.integrals.mesh import PATIENCE, Job, Locator, Mesh
from numsearch.seeds.integrals.panels import Rule, is_sparse, kronrod, sample, turns
from numsearch.seeds.integrals.scales import INNERMOST, Ray, scales_of
from numsearch.seeds.integrals.tail import GuardedTreatment, Tail, treat

# Singular points within the treatment of a singular point, as a few close together give.
_DEEPEST = 3
# A finite range in which nothing was seen is cut into this many panels, whose nodes are 0.3% of it apart.
_SEARCH_PANELS = 25
# Waves are followed to the caller's `scan_to` if that is at most this many times further than their own.
_FURTHER = 100.0


@dataclass(frozen=True)
class Methods:
    """What a program has chosen."""

    steps: tuple[GuardedTreatment, ...]
    rule: Rule
    locate: Locator
    scan_to: float


def integrate(
    methods: Methods, integrand: Integrand, curve: Curve, edges: list[float], tolerance: Tolerance
) -> Estimate:
    """The integral from the first edge to the last. Those between are the caller's break points."""
    bounded = math.isfinite(edges[0]) and math.isfinite(edges[-1])
    scale = edges[-1] / 2 - edges[0] / 2 if bounded else _tail_scale(methods, integrand, curve, edges)
    # A power of two, so that no abscissa is rounded. From here on the integrand's own scale is about 1.
    unit = math.ldexp(1.0, round(math.log2(max(scale, TINY)))) if not 1 / 16 < scale < 16 else 1.0
    curve, edges = rescaled(curve, unit), [edge / unit for edge in edges]
    tolerance = replace(tolerance, absolute=tolerance.absolute / unit)

    def once(tolerance: Tolerance) -> Estimate:
        job = _job(methods, integrand, tolerance, 0)
        return (
            _bounded(job, curve, edges, 1 / unit)
            if bounded
            else _unbounded(methods, job, curve, edges, 1 / unit)
        )

    whole = once(tolerance)
    wanted = tolerance.allowed(whole.value, 0.0)
    is_zero = tolerance.met_by(whole) and abs(whole.value) < 100 * whole.error
    if not is_zero and max(wanted, 10 * EPSILON * whole.mass) < whole.error < tolerance.allowed(
        whole.mass, 0.0
    ):
        # Each piece was good for its own size, but they cancel. Rounding may forbid better, so be brief.
        integrand.budget = min(integrand.budget, 4 * integrand.evaluations + 20_000)
        whole = min(whole, once(Tolerance(wanted, 0.0)), key=lambda estimate: estimate.error)
    return replace(whole, value=whole.value * unit, error=whole.error * unit, mass=whole.mass * unit)


def _job(methods: Methods, integrand: Integrand, tolerance: Tolerance, depth: int) -> Job:
    def treat_end(curve: Curve, end: float, other: float, tolerance: Tolerance, until: float) -> Estimate:
        turned = reciprocal(curve, end, np.sign(other - end))
        if turned.farthest * abs(other - end) < 64:  # Six octaves are the fewest that can be extrapolated.
            return Estimate()
        job = _job(methods, integrand, tolerance, depth + 1)
        return treat(Tail(job, methods.steps, turned, 1 / abs(other - end), 0), until)

    return Job(integrand, methods.rule, tolerance, methods.locate, treat_end if depth < _DEEPEST else None)


def _rays(curve: Curve, origins: list[float], low: float, high: float) -> list[Ray]:
    """From each origin to both ends of the range."""
    return [
        Ray(lambda x: curve.at(np.array(x)).tolist(), origin, side, length)
        for origin in sorted(set(origins))
        for side, length in ((-1.0, origin - low), (1.0, high - origin))
        if length > 0 and low <= origin <= high
    ]


def _bounded(job: Job, curve: Curve, edges: list[float], one: float) -> Estimate:
    """`one` is the caller's unit of length."""
    cuts, (low, high) = np.array(edges), (edges[0], edges[-1])
    panels = sample(curve, job.rule, cuts[:-1], cuts[1:], whole=len(edges) == 2)
    if not is_sparse(np.nan_to_num(panels["samples"]).ravel().tolist()):
        return _body(job, curve, panels, edges, job.integrand.budget)
    # The mass is in a small part of the range. That is most often near an end, or near 0.
    seen = bool(panels["mass"].any())
    rays = _rays(curve, [low, 0.0, high], low, high)
    with job.integrand.probing():
        scales = scales_of(rays, (1e-8 * (high - low), math.inf), look_everywhere=not seen)
    more = [_octaves(0.0, side, INNERMOST * one, max(-low, high)) for side in (-1, 1)]
    more += [
        _octaves(ray.origin, ray.side, INNERMOST * scale, ray.length / 2 if ray.origin else ray.length)
        for ray, scale in zip(rays, scales, strict=True)
        if scale and (ray.origin or not 0.5 < scale / one < 1e6)
    ]
    more += [np.linspace(low, high, 2 if seen else _SEARCH_PANELS + 1)]
    graded = _graded(job, curve, edges, np.concatenate(more))
    return _body(job, curve, graded, edges, job.integrand.budget, earlier=panels)


def _octaves(origin: float, side: float, nearest: float, farthest: float) -> np.ndarray:
    count = math.ceil(math.log2(max(farthest, nearest)) - math.log2(nearest))
    return np.asarray(origin + side * np.ldexp(nearest, np.arange(count)))


def _graded(job: Job, curve: Curve, edges: list[float], cuts: np.ndarray) -> np.ndarray:
    """Panels between the edges, 0, and those of the cuts that lie inside."""
    cuts = np.unique(np.append(cuts, 0.0))
    cuts = cuts[(cuts > edges[0]) & (cuts < edges[-1])]
    # A sliver beside a singular point would leave its treatment no room.
    gaps, spacing = np.abs(cuts[:, None] - np.array(edges)).min(axis=1), np.diff([edges[0], *cuts, edges[-1]])
    cuts = np.union1d(cuts[gaps > 0.04 * np.maximum(spacing[:-1], spacing[1:])], edges)
    panels = sample(curve, job.rule, cuts[:-1], cuts[1:])
    panels["depth"] = PATIENCE
    return panels


def _body(
    job: Job,
    curve: Curve,
    panels: np.ndarray,
    ends: list[float],
    until: float,
    beside: float = 0.0,
    earlier: np.ndarray | None = None,
) -> Estimate:
    """The integral over these panels, with any layers at the ends, and all that `earlier` panels saw."""
    cuts = np.append(panels["low"], panels["high"][-1])
    mesh = Mesh(job, curve, panels, (*ends, 0.0) if 0.0 in cuts else tuple(ends))
    if earlier is not None:
        mesh.sight_peaks(earlier)
    looks = approaches(job.integrand, curve, cuts, ends)
    size = max(beside, panels["mass"].sum())
    mesh.cut(np.concatenate([[], *(plain_layer_cuts(look, job.tolerance.aim(size, size)) for look in looks)]))
    return refined_into_layers(mesh, looks, until, beside)


def _tail_origins(edges: list[float]) -> dict[float, float]:
    """For each side that is infinite, where its tail is measured from: beyond 0 and every break point."""
    finite = [edge for edge in edges if math.isfinite(edge)]
    return {
        side: side * max([0.0, *(side * edge for edge in finite)])
        for side, limit in ((-1.0, edges[0]), (1.0, edges[-1]))
        if math.isinf(limit)
    }


def _tail_scale(methods: Methods, integrand: Integrand, curve: Curve, edges: list[float]) -> float:
    origins = _tail_origins(edges)
    rays = _rays(curve, list(origins.values()), edges[0], edges[-1])
    rays = [ray for ray in rays if origins.get(ray.side) == ray.origin or not ray.origin]
    with integrand.probing():
        scales = scales_of(rays, (0.01, methods.scan_to), look_everywhere=True)
    return min(filter(None, scales), default=max(map(abs, origins.values())) or 1.0)


def _unbounded(methods: Methods, job: Job, curve: Curve, edges: list[float], one: float) -> Estimate:
    """Mass is looked for out to `scan_to`, in the integrand's own scale and in the caller's unit `one`."""
    # On an octave, 21 nodes are up to 5.3% of their distance apart, and 23 under 5%.
    job = replace(job, rule=max(job.rule, kronrod(11), key=lambda rule: len(rule.nodes)))
    finite, origins = [edge for edge in edges if math.isfinite(edge)], _tail_origins(edges)
    starts = {
        side: _tail_start(job, outward(curve, origin, side), origin) for side, origin in origins.items()
    }
    outer = sorted([*finite, *(origins[side] + side * starts[side] for side in origins)])
    innermost = max([INNERMOST, *(starts[side] for side in origins if not origins[side])])
    if one < 1:
        rays = _rays(curve, [0.0], outer[0], outer[-1])
        sides = [outward(curve, 0.0, ray.side) for ray in rays]
        innermost = max(
            (_clean_until(job, side, innermost, INNERMOST * one) for side in sides), default=innermost
        )
    octaves = [_octaves(0.0, side, innermost, max(-outer[0], outer[-1])) for side in (-1, 1)]
    tails = []
    for side, origin in origins.items():
        tail = Tail(job, methods.steps, outward(curve, origin, side), starts[side], 0)
        tail.look_out_to(max(methods.scan_to, 30 * abs(origin), 100.0))
        if 1 < one <= _FURTHER:
            tail.look_out_to(methods.scan_to * one)
        elif one > 1:
            tail.look_out_to(_clean_until(job, tail.curve, methods.scan_to, methods.scan_to * one))
        tails.append(tail)
    # No piece needs more digits than the largest leaves it.
    size = max(tail.size() for tail in tails)
    panels = _graded(job, curve, outer, np.concatenate(octaves))
    ends = sorted({*finite, *[0.0] * (0.0 in panels["low"])})
    whole = _body(job, curve, panels, ends, job.integrand.budget * 0.7, size / 4)
    for tail in tails:
        tail.beside = max(abs(whole.value), size / 4)
        whole += treat(tail, job.integrand.budget)
    return whole


def _clean_until(job: Job, curve: Curve, start: float, end: float) -> float:
    """`end`, or `start` if there are waves or noise on the way. A peak or a jump spoils few octaves."""
    count, step = math.ceil(abs(math.log2(end / start))), 1 if end > start else -1
    spoilt: list[bool] = []
    for first in range(0, count, 4):
        lows = np.ldexp(start, step * np.arange(first, first + 4))
        with job.integrand.probing():
            octaves = sample(curve, job.rule, lows, 2 * lows)
        spoilt += (octaves["ripple"] > 1e-11 * octaves["peak"]).tolist()
        if sum(spoilt[-8:]) > 3:
            return start
    return end


def _tail_start(job: Job, curve: Curve, origin: float) -> float:
    """How far from its origin a tail begins."""
    usual = max(INNERMOST, 1e-6 * abs(origin))

    def panel(low: float, high: float) -> np.ndarray:
        return np.asarray(sample(curve, job.rule, np.array([low]), np.array([high]))[0])

    head = panel(0, usual)
    if turns(head) > 5 and head["ripple"] > 1e-4 * head["peak"]:
        # Nearer, if it oscillates very quickly. A pile of ever quicker waves is left to the end's treatment.
        widths = (usual / 512.0**power for power in range(1, 6))
        calm = (width for width in widths if width > 1e-10 * abs(origin) and turns(panel(0, width)) <= 5)
        return next(calm, usual)
    if head["rough"] and head["error"] and not origin:
        # Further, if the formula cancels near the origin, as (x - sin(x)) / x**3 does.
        near = panel(usual / 64, usual / 32)
        if (
            near["rough"]
            and 1e-11 < near["ripple"] / near["peak"] < 1e-3
            and turns(panel(0, 16 * usual)) <= 5
        ):
            return 16 * usual
    return usual
