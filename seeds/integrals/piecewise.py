"""Cuts a range into a finite body, singular ends and tails, and gives each piece to the chosen methods."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from numsearch.seeds.integrals.estimate import Estimate, Tolerance
from numsearch.seeds.integrals.integrand import EPSILON, Curve, Integrand, outward, reciprocal
from numsearch.seeds.integrals.mesh import PATIENCE, Job, Locator, Mesh
from numsearch.seeds.integrals.panels import Rule, kronrod, sample, turns
from numsearch.seeds.integrals.tail import GuardedTreatment, Tail, treat

# The first octave begins here. 21 nodes below it are under 0.01 apart, and no edge is a round number.
_INNERMOST = 0.1291549665
# Singular points within the treatment of a singular point, as a few close together give.
_DEEPEST = 3


@dataclass(frozen=True)
class Methods:
    """The methods that a program has chosen."""

    steps: tuple[GuardedTreatment, ...]
    rule: Rule
    locate: Locator | None
    scan_to: float


def integrate(
    methods: Methods, integrand: Integrand, curve: Curve, edges: list[float], tolerance: Tolerance
) -> Estimate:
    """The integral from the first edge to the last. Those between are the caller's break points."""
    whole = _once(methods, _job(methods, integrand, tolerance, 0), curve, edges)
    wanted = tolerance.allowed(whole.value, 0.0)
    is_zero = tolerance.met_by(whole) and abs(whole.value) < 100 * whole.error
    if is_zero or not max(wanted, 10 * EPSILON * whole.mass) < whole.error < tolerance.allowed(
        whole.mass, 0.0
    ):
        return whole
    # Each piece was good for its own size, but they cancel. Rounding may forbid better, so the try is brief.
    integrand.budget = min(integrand.budget, 4 * integrand.evaluations + 20_000)
    strict = Tolerance(wanted, 0.0)
    again = _once(methods, _job(methods, integrand, strict, 0), curve, edges)
    return again if again.error < whole.error else whole


def _job(methods: Methods, integrand: Integrand, tolerance: Tolerance, depth: int) -> Job:
    def treat_end(curve: Curve, end: float, other: float, tolerance: Tolerance, until: float) -> Estimate:
        turned = reciprocal(curve, end, np.sign(other - end))
        if turned.farthest * abs(other - end) < 64:
            return Estimate()
        job = _job(methods, integrand, tolerance, depth + 1)
        return treat(Tail(job, methods.steps, turned, 1 / abs(other - end), 0), until)

    return Job(integrand, methods.rule, tolerance, methods.locate, treat_end if depth < _DEEPEST else None)


def _once(methods: Methods, job: Job, curve: Curve, edges: list[float]) -> Estimate:
    finite = [edge for edge in edges if np.isfinite(edge)]
    if len(finite) == len(edges):
        mesh = _bounded(methods, job, curve, edges)
        known = len(mesh.breaks)
        whole = mesh.refine(job.integrand.budget)
        if len(mesh.breaks) == known:
            return whole
        # Where there are jumps, one more may lie between an end and its nearest node.
        x = np.array([edges[0], edges[-1]]) + np.array([1e-10, -1e-10]) * (edges[-1] - edges[0])
        mesh.sight(x, curve.at(x))
        return mesh.refine(job.integrand.budget)
    # On an octave, 21 nodes are up to 5.3% of their distance apart, and 23 under 5%.
    job = replace(job, rule=max(job.rule, kronrod(11), key=lambda rule: len(rule.nodes)))
    # A tail begins beyond the origin and every break point.
    origins = {
        side: side * max(0.0, *(side * edge for edge in finite), 0.0)
        for side, limit in ((-1.0, edges[0]), (1.0, edges[-1]))
        if np.isinf(limit)
    }
    starts = {
        side: _tail_start(job, outward(curve, origin, side), origin) for side, origin in origins.items()
    }
    outer = sorted([*finite, *(origins[side] + side * starts[side] for side in origins)])
    body = _graded(
        job,
        curve,
        outer,
        finite or [0.0],
        max(_INNERMOST, *(starts[side] for side in origins if not origins[side]), 0.0),
    )
    tails = []
    for side, origin in origins.items():
        distance = max(methods.scan_to, 30 * abs(origin), 100.0)
        reach = int(np.ceil(np.log2(2 * distance / starts[side])))
        tails.append(Tail(job, methods.steps, outward(curve, origin, side), starts[side], reach))
        tails[-1].survey(reach)
    # No piece needs more digits than the largest leaves it.
    size = max(tail.size() for tail in tails)
    whole = body.refine(job.integrand.budget * 0.7, size / 4)
    for tail in tails:
        tail.beside = max(abs(whole.value), size / 4)
        whole += treat(tail, job.integrand.budget)
    return whole


def _tail_start(job: Job, curve: Curve, origin: float) -> float:
    """How far from its origin a tail begins."""
    usual = max(_INNERMOST, 1e-6 * abs(origin))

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


def _bounded(methods: Methods, job: Job, curve: Curve, edges: list[float]) -> Mesh:
    panels = sample(curve, job.rule, np.array(edges[:-1]), np.array(edges[1:]), whole=len(edges) == 2)
    size = np.abs(panels["samples"])
    # If next to nothing was seen, the mass is in a small part of the range, and it must be looked for.
    if methods.scan_to and np.mean(size <= 1e-30 * size.max()) > 0.5:
        return _graded(job, curve, edges, edges, _INNERMOST, 2 if size.any() else 26)
    return Mesh(job, curve, panels, tuple(edges))


def _graded(
    job: Job, curve: Curve, edges: list[float], breaks: list[float], innermost: float, least: int = 2
) -> Mesh:
    """A mesh of octaves around the origin, with a look at ever smaller distances from each break."""
    low, high = edges[0], edges[-1]
    count = int(np.log2(max(-low, high, innermost)) - np.log2(innermost)) + 1
    octaves = np.ldexp(innermost, np.arange(count))
    cuts = np.concatenate([-octaves, [0.0], octaves, np.linspace(low, high, least)[1:-1]])
    # A sliver beside a singular point would leave its treatment no room.
    gaps = np.abs(cuts[:, None] - np.array(edges)).min(axis=1)
    cuts = np.union1d(cuts[(cuts > low) & (cuts < high) & (gaps > 0.02 * np.abs(cuts))], edges)
    panels = sample(curve, job.rule, cuts[:-1], cuts[1:])
    panels["depth"] = PATIENCE
    mesh = Mesh(job, curve, panels, (*breaks, 0.0))
    for x in _approaches(cuts, breaks):
        values = curve.at(x[1:])
        mass = np.nan_to_num(np.abs(values * (x[1:] - x[0])), posinf=0.0)
        most = int(mass.argmax())
        if most < len(mass) - 1 and mass[most] > 1e-3 * panels["mass"].sum():
            mesh.sight(x[1:][most : most + 1], values[most : most + 1])
    return mesh


def _approaches(cuts: np.ndarray, breaks: list[float]) -> Iterator[np.ndarray]:
    """For each side of each break: the break, then points nearer to it than its panel's nodes are."""
    for end in breaks[:20]:
        place = int(np.searchsorted(cuts, end))
        for other in (*cuts[max(place - 1, 0) : place], *cuts[place + 1 : place + 2]):
            x = end + (other - end) * 30.0 ** -np.arange(2.0, 22.0)
            if (x := x[np.abs(x - end) > 1e-13 * abs(end)]).size:
                yield np.append(end, x)
