"""The first, quick try at any integral, which settles the easy ones in a few times scipy's time."""

import functools
import math

from numsearch.seeds.integrals.bisection import bisected
from numsearch.seeds.integrals.estimate import allowed_error
from numsearch.seeds.integrals.integrand import Integrand
from numsearch.seeds.integrals.scales import NO_MASS, Ladder, Ray
from numsearch.seeds.integrals.trapezoid import Sum, smooth_tail

# Below this distance, points that are 5% apart are closer than the 0.01 that is promised.
_FINE_FROM = 0.2


def easy_integral(
    scan_to: float, integrand: Integrand, edges: list[float], absolute: float, relative: float
) -> Sum | None:
    """None unless the integrand is smooth, apart from mild singularities at the edges."""
    if math.isfinite(edges[-1] - edges[0]):
        return bisected(integrand, edges, absolute, relative)
    finite, probe = list(filter(math.isfinite, edges)), functools.partial(integrand.floats, probe=True)
    # A tail begins beyond the origin and every break point.
    rays = [
        Ray(probe, max([0.0, *finite]) if side > 0 else min([-0.0, *finite]), side)
        for side, limit in ((-1.0, edges[0]), (1.0, edges[-1]))
        if math.isinf(limit)
    ]
    scales = [_scale_if_smooth(Ladder(ray)) for ray in rays]
    if not (rays and all(scales)):
        return None
    low, high = _FINE_FROM * min(1.0, *scales), scan_to * max(1.0, *scales)
    sums = [
        smooth_tail(integrand, ray.origin, ray.side, low, max(high, 30 * abs(ray.origin))) for ray in rays
    ]
    body = sorted({*finite, *(ray.origin for ray in rays)})
    if len(body) > 1:
        # A panel for each octave scans the rest, as the tails' own points do.
        count = math.ceil(math.log(max(-body[0], body[-1], low) / low, 1.8))
        octaves = [side * low * 1.8**k for k in range(count) for side in (-1, 1)]
        cuts = sorted({*body, *(x for x in (0.0, *octaves) if body[0] < x < body[-1])})
        beside = relative * abs(sum(value for value, _, _ in sums))
        middle = bisected(integrand, cuts, max(absolute, beside) / 2, relative / 2, sparse_is_easy=True)
        if middle is None:
            return None
        sums.append(middle)
    value, error, mass = map(math.fsum, zip(*sums, strict=True))
    return (value, error, mass) if error <= allowed_error(value, mass, absolute, relative) else None


def _scale_if_smooth(ladder: Ladder) -> float:
    """0 unless the tail soon dies out, or falls steadily as a power."""
    if ladder.decade is None:
        return 0.0
    least = NO_MASS * ladder.masses[ladder.decade]
    last = max(decade for decade, mass in ladder.masses.items() if mass > least)
    return 10.0**ladder.decade if last <= ladder.decade + 2 or ladder.is_steady(last) else 0.0
