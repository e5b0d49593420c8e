"""Brief looks at the many, similar integrals over an infinite range that a multiple integral is made of."""

import math
from dataclasses import dataclass

from numsearch.seeds.integrals.bisection import RESOLVED, bisected
from numsearch.seeds.integrals.estimate import allowed_error
from numsearch.seeds.integrals.integrand import EPSILON, Integrand
from numsearch.seeds.integrals.scales import Ladder, Ray
from numsearch.seeds.integrals.trapezoid import Sum, smooth_tail

# In log x, the longest step at which the trapezoid rule can show that it has ten digits of a Gaussian.
_STEP = 0.075
# In units, where its points are evenly spaced. A Gaussian has underflowed at the second.
_EVEN_FROM, _EVEN_TO = 1.0, 30.0
# From a limit that is more units than this short of 0, that rule could step over mass at 0.
_SHORT_OF_ZERO = 3.0


@dataclass
class InfiniteAxis:
    """What the integrals along one axis have shown so far: their scale, and which rule suits them."""

    unit: float = 1.0
    has_seen_mass: bool = False
    credit: int = 3
    """The trapezoid rule is tried until it has failed this much more often than it has served."""

    def look(self, integrand: Integrand, edges: list[float], absolute: float, relative: float) -> Sum | None:
        origin = min(max(0.0, edges[0]), edges[-1])
        found = self._in_unit(integrand, origin, edges, absolute, relative)
        if found is None or not (found[2] or self.has_seen_mass):
            side = 1.0 if edges[-1] == math.inf else -1.0
            scale = Ladder(Ray(lambda x: integrand.floats(x, probe=True), origin, side)).scale
            if scale and scale != self.unit:
                self.unit = scale
                found = self._in_unit(integrand, origin, edges, absolute, relative)
        self.has_seen_mass |= bool(found and found[2])
        return found

    def _in_unit(
        self, integrand: Integrand, origin: float, edges: list[float], absolute: float, relative: float
    ) -> Sum | None:
        limit = next(filter(math.isfinite, edges), 0.0)
        if self.credit and len(edges) == 2 and abs(limit - origin) <= _SHORT_OF_ZERO * self.unit:
            even = _EVEN_FROM * self.unit, _EVEN_TO * self.unit
            sides = [math.copysign(1.0, edge) for edge in edges if math.isinf(edge)]
            sums = [smooth_tail(integrand, limit, side, *even, _STEP) for side in sides]
            value, error, mass = map(sum, zip(*sums, strict=True))
            if error <= min(allowed_error(value, mass, absolute, relative), RESOLVED * mass):
                self.credit += 1
                return value, error, mass
            self.credit -= mass > 0
        offsets = [0.0, *(x - origin for x in edges)]
        cuts = sorted({math.copysign(1.0, x) if math.isinf(x) else x / (self.unit + abs(x)) for x in offsets})
        compressed = _Compressed(integrand, origin, self.unit)
        return bisected(compressed, cuts, absolute, relative, sparse_is_easy=True)


class _Compressed(Integrand):
    """The integrand in t, which runs from -1 to 1: x = origin + unit t / (1 - |t|)."""

    def __init__(self, integrand: Integrand, origin: float, unit: float) -> None:
        self._integrand, self._origin, self._unit = integrand, origin, unit

    def floats(self, x: list[float], probe: bool = False) -> list[float]:
        origin, unit = self._origin, self._unit
        gaps = [1 - abs(t) or EPSILON for t in x]
        values = self._integrand.floats(
            [origin + unit * t / gap for t, gap in zip(x, gaps, strict=True)], probe
        )
        return [value * (unit / (gap * gap)) for value, gap in zip(values, gaps, strict=True)]
