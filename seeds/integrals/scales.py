"""Finds the distance from a point at which an integrand has its mass, so that no method depends on units."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from numsearch.seeds.integrals.integrand import EPSILON

# The first octave begins at this share of the scale. 21 nodes below it are under 0.01 apart, and no edge is
# a round number.
INNERMOST = 0.1291549665
# How far out mass is looked for, unless a program says otherwise.
SCAN_TO = 1e6
# Lengths in SI units run from 1e-35 to 1e27. These leave room for a shape around either.
_SMALLEST, _LARGEST = 1e-48, 1e36
# The rungs of a ladder are this times the powers of ten, so that none is a round number, as poles often are.
_RUNG = 0.7713
# A peak is believed once the ladder reaches this many decades to either side of it.
_MARGIN = 6
# In log x. Mass is promised to be found if it is as wide as 5% of its distance.
_SCAN_STEP = math.log(1.05)
# Twelve places within that, in step with no period. A square wave is alike at all of them once in 4000 times.
_NEARBY = [_SCAN_STEP * (math.sqrt(prime) % 1) for prime in (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 43)]
# Waves mostly show in the first few.
_NEARBY_BATCHES = [(steps, list(map(math.exp, steps))) for steps in (_NEARBY[:1], _NEARBY[1:3], _NEARBY[3:])]
# A steeper power than this cannot be told from a wave at those places.
_STEEPEST = 40
# A share of the largest decade's mass that no tolerance can tell from 0.
NO_MASS = 1e-14


class Ray(NamedTuple):
    """The integrand to one side of a point."""

    probe: Callable[[list[float]], list[float]]
    origin: float
    side: float
    length: float = math.inf

    def at(self, distances: list[float], unit: float = 1.0) -> list[float]:
        origin, step = self.origin, self.side * unit
        return self.probe([origin + step * distance for distance in distances])

    @property
    def extent(self) -> tuple[float, float]:
        """The least and the greatest distance that is worth a look."""
        nearest = max(8 * EPSILON * abs(self.origin), _SMALLEST * min(self.length, 1.0))
        return nearest, min(self.length / 1.05, max(_LARGEST, 1e8 * abs(self.origin)))


class Ladder:
    """A value in each decade along a ray, taken only as far to either side as is needed to find its scale."""

    def __init__(self, ray: Ray) -> None:
        self._ray = ray
        self._values: dict[int, float] = {}
        self._steady: dict[int, bool] = {}
        self.masses: dict[int, float] = {}
        """For each decade, in order: distance times size."""
        self.decade: int | None = None
        """Where the most mass is, leaving out waves and noise. None if there is no such place."""
        nearest, farthest = ray.extent
        if nearest < farthest:
            self._climb(math.ceil(math.log10(nearest / _RUNG)), math.floor(math.log10(farthest / _RUNG)))

    @property
    def scale(self) -> float | None:
        return None if self.decade is None else 10.0**self.decade

    def is_steady(self, decade: int) -> bool:
        """Whether the integrand is near a moderate power of the distance there, as no wave or noise is."""
        if decade not in self._steady:
            self._steady[decade] = self._follows_a_power(_RUNG * 10.0**decade, self._values[decade])
        return self._steady[decade]

    def _follows_a_power(self, rung: float, value: float) -> bool:
        power = None
        for steps, factors in _NEARBY_BATCHES:
            for step, other in zip(steps, self._ray.at(factors, rung), strict=True):
                if not other / value > 0:
                    return False
                log = math.log(other / value)
                power = log / step if power is None else power
                if not (-_STEEPEST < power < _STEEPEST and -0.3 < log - power * step < 0.3):
                    return False
        return True

    def _climb(self, first: int, last: int) -> None:
        low = high = min(max(first, 0), last)
        while new := [
            k
            for k in range(max(low - _MARGIN, first), min(high + _MARGIN, last) + 1)
            if k not in self._values
        ]:
            self._values.update(zip(new, self._ray.at([_RUNG * 10.0**k for k in new]), strict=True))
            # Below 1e-305 rounding makes any curve look flat.
            self.masses = {
                k: abs(value) * 10.0**k if 1e-305 < abs(value) < math.inf else 0.0
                for k, value in sorted(self._values.items())
            }
            self.decade, top = self._peak(), max(self.masses)
            low = min(self.masses) if self.decade is None else self.decade
            high = top if self.decade is None or self._gathers(top) else self.decade

    def _gathers(self, decade: int) -> bool:
        """Whether mass is building up there, decade after decade."""
        masses = self.masses
        rising = masses[decade] > 2 * masses.get(decade - 1, 0) > 4 * masses.get(decade - 2, 0) > 0
        return rising and self.is_steady(decade)

    def _peak(self) -> int | None:
        masses, inner = self.masses, list(self.masses)
        # A mass that keeps growing to an end of the ladder has its peak beyond, or has none. Waves of
        # constant height only seem to: their integral comes from where they begin.
        waves = masses[inner[-1]] > 0 and not self.is_steady(inner[-1])
        for end, step in ((0, 1),) if waves else ((-1, -1), (0, 1)):
            while inner and masses[inner[end]] > 0:
                outermost = inner.pop(end)
                if masses[outermost] < masses.get(outermost + step, 0.0) * (1 - 1e-9):
                    break
        by_mass = sorted(filter(masses.get, inner), key=masses.__getitem__, reverse=True)
        most = next((masses[k] for k in by_mass if self.is_steady(k)), None)
        if most is None:
            return None
        # Of decades with about equal mass, the first: it is safer to begin a tail too early than too late.
        first = next(k for k in inner if masses[k] > most / 4 and self.is_steady(k))
        # But beside a second mass that lies far out, the first is only a layer.
        further = (k for k in inner[::-1] if k > first + _MARGIN - 2 and masses[k] > NO_MASS * most)
        return next(filter(self._gathers, further), first)


def scales_of(rays: list[Ray], usual: tuple[float, float], look_everywhere: bool) -> list[float | None]:
    """The scale along each ray. Where the ladders see nothing, the `usual` distances are scanned first."""
    ladders = [Ladder(ray) for ray in rays]
    scales = [ladder.scale or _onset(ladder) for ladder in ladders]
    if any(scales):
        return scales
    if all(all(ladder.masses.values()) for ladder in ladders):
        return list(map(_knee, ladders))
    scales = [_first_mass(ray, *usual) for ray in rays]
    return scales if any(scales) or not look_everywhere else [_first_mass(ray, 0, math.inf) for ray in rays]


def _onset(ladder: Ladder) -> float | None:
    """Where an integrand that is nowhere steady begins, if it is 0 until then and goes on for decades."""
    alive = [decade for decade, mass in ladder.masses.items() if mass]
    return 10.0 ** alive[0] if len(alive) > 3 and alive[0] > min(ladder.masses) else None


def _knee(ladder: Ladder) -> float | None:
    """Where the mass of an integrand that is waves all the way stops growing, if it does."""
    most = max(ladder.masses.values(), default=0.0)
    heavy = [decade for decade, mass in ladder.masses.items() if mass > most / 4]
    return (
        10.0 ** heavy[0] if heavy and min(ladder.masses) < heavy[0] < max(ladder.masses) - _MARGIN else None
    )


def _first_mass(ray: Ray, nearest: float, farthest: float) -> float | None:
    """The nearest distance with mass that matters, from a dense scan."""
    nearest, farthest = max(nearest, ray.extent[0]), min(farthest, ray.extent[1])
    if nearest >= farthest:
        return None
    distances = np.exp(np.arange(math.log(nearest), math.log(farthest), _SCAN_STEP))
    masses = np.nan_to_num(np.abs(ray.at(distances.tolist())) * distances, posinf=0.0)
    # The flank of a peak that lies outside the scan says little about its place.
    if not masses.any() or masses.argmax() in (0, len(masses) - 1):
        return None
    return float(distances[np.argmax(masses > NO_MASS * masses.max())])
