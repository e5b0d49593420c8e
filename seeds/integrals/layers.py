"""Finds boundary layers: what lies between an edge of the range and the nearest node of its panel."""

from dataclasses import dataclass

import numpy as np

from numsearch.seeds.integrals.estimate import Estimate
from numsearch.seeds.integrals.integrand import EPSILON, Curve, Integrand
from numsearch.seeds.integrals.mesh import Mesh
from numsearch.seeds.integrals.panels import departures, kronrod, sample
from numsearch.seeds.integrals.trapezoid import NEAREST

# Each probe is this many times nearer than the last. A Gaussian layer shows over a factor of 5 beyond its
# width, and one that starts as x**2 has a thousandth of its height at a thirtieth of it.
_RATIO = 16.0
# Panels that each reach this many times as far as the last resolve a layer wherever in them it lies.
_GRADING = 4.0


@dataclass(frozen=True)
class Approach:
    """Values ever nearer to an edge, from one side."""

    curve: Curve
    end: float
    offsets: np.ndarray
    values: np.ndarray

    def cuts_to(self, rung: int, start: float) -> np.ndarray:
        """Graded edges, from the offset `start` down to a rung."""
        count = int(np.log(start / self.offsets[rung]) / np.log(_GRADING))
        return np.asarray(self.end + start / _GRADING ** np.arange(1.0, count + 1))

    def is_noise(self, rung: int, excess: float) -> bool:
        """Whether the excess there is rounding, as that of (1 - cos x) / x**2 near 0. A layer is smooth."""
        ends = np.sort(self.end + self.offsets[rung] * np.array([1, 1 + 1 / 16]))
        (close,) = sample(self.curve, kronrod(7), ends[:1], ends[1:])
        return not close["ripple"] < excess / 300 or close["error"] == np.inf


def approaches(integrand: Integrand, curve: Curve, cuts: np.ndarray, ends: list[float]) -> list[Approach]:
    """To each of the ends, from the cuts on either side of it."""

    def at(x: np.ndarray) -> np.ndarray:
        with integrand.probing():
            return curve.at(x)

    shares = _RATIO ** -np.arange(1.0, -np.log(NEAREST) / np.log(_RATIO))
    found = []
    for end in ends:
        place = int(np.searchsorted(cuts, end))
        for other in (*cuts[max(place - 1, 0) : place], *cuts[place + 1 : place + 2]):
            offsets = (other - end) * shares
            offsets = offsets[np.abs(offsets) > 64 * EPSILON * abs(end)]
            found.append(Approach(Curve(at), end, offsets, at(end + offsets)))
    return found


def plain_layer_cuts(approach: Approach, tolerance: float) -> np.ndarray:
    """Edges for the layers that stand out before any panel is resolved, also beside a singularity.

    Towards a smooth or a singular end, each change of value is a steady multiple of the last. A layer
    breaks that. `tolerance` is the mass that does not matter.
    """
    values, distances = approach.values, np.abs(approach.offsets)
    changes = np.diff(values)
    # No integrable power grows by more than the ratio.
    growth = np.clip(np.nan_to_num(changes[1:-1] / changes[:-2]), -_RATIO, _RATIO)
    excess = np.abs(changes[2:] - growth * changes[1:-1])
    # Rounding of the abscissae and of the values.
    excess -= 16 * EPSILON * (np.abs(changes[2:]) * abs(approach.end) / distances[3:] + np.abs(values[3:]))
    masses = np.append(np.abs(changes[:2]), excess) * distances[1:]
    sudden = (masses[1:] > masses[:-1] / 2) & (masses[1:] * _RATIO > tolerance) & np.isfinite(masses[1:])
    sudden &= np.append(False, excess > np.abs(changes[2:]) / 4) | (masses[1:] > 2 * masses[:-1])
    deepest = None
    for rung in (np.flatnonzero(sudden) + 2).tolist():
        if approach.is_noise(rung, masses[rung - 1] / distances[rung]):
            break
        deepest = rung
    return np.empty(0) if deepest is None else approach.cuts_to(deepest, approach.offsets[0] * _RATIO)


def refined_into_layers(mesh: Mesh, ends: list[Approach], until: float, beside: float = 0.0) -> Estimate:
    """Refine the mesh, and again while the panel at an end fails to predict the values nearer to it."""
    while True:
        whole = mesh.refine(until, beside)
        if whole.unfinished or not np.isfinite(whole.error):
            return whole
        aim = mesh.job.tolerance.aim(max(abs(whole.value), abs(beside)), whole.mass)
        cuts = [_faint_layer_cuts(mesh, approach, aim) for approach in ends]
        ends = [approach for approach, new in zip(ends, cuts, strict=True) if len(new)]
        if not ends:
            return whole
        mesh.cut(np.concatenate(cuts))


def _faint_layer_cuts(mesh: Mesh, approach: Approach, negligible: float) -> np.ndarray:
    if not len(approach.offsets):
        return np.empty(0)
    upward = approach.offsets[0] > 0
    index = np.searchsorted(mesh.panels["low" if upward else "high"], approach.end)
    panel = mesh.panels[index : index + 1]
    width, distances = float(panel["high"][0] - panel["low"][0]), np.abs(approach.offsets)
    excess = departures(mesh.job.rule, panel, approach.end + approach.offsets, approach.values)
    hidden = (
        (distances < width / _GRADING**2) & (excess * distances * _RATIO > negligible) & np.isfinite(excess)
    )
    if (
        panel["closed"][0]
        or not hidden.any()
        or approach.is_noise(rung := int(hidden.argmax()), excess[rung])
    ):
        return np.empty(0)
    return approach.cuts_to(rung, width if upward else -width)
