"""Resolves an oscillating curve from left to right, with little work thrown away."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from numsearch.seeds.integrals.estimate import Estimate
from numsearch.seeds.integrals.integrand import TINY
from numsearch.seeds.integrals.mesh import Mesh
from numsearch.seeds.integrals.panels import Rule, sample, turns

STRIDE = 2**0.5
MOST_STRIDES = 70
# A panel needs this degree for each stride that it spans, to follow a cut-off's window besides the waves.
_DEGREE_A_STRIDE = 30
# Panels are made this much narrower than seems needed, as one that must be split costs three.
_MARGIN = 1.1
# A panel that looks emptier than this says little about the next.
_LEAST_FULL = 0.3


@dataclass(frozen=True)
class _Pace:
    """What the latest stretch of panels tells about the next. Lengths are in log x."""

    length: float
    needed: float
    """How many full panels would have done for it."""
    power: float = 2.0
    """That of x at which the phase grows. Until it is measured, that of a chirp."""

    def then(self, length: float, needed: float) -> "_Pace":
        growth = np.log(needed / length * self.length / self.needed)
        return _Pace(length, needed, max(0.0, 2 * growth / (length + self.length)))

    def width(self, start: float, end: float) -> float:
        """That of the panels from `start`, where the latest stretch ended, to `end`."""
        length = np.log(end / start)
        growth = min(np.exp(self.power * (length + self.length) / 2), 4)
        return float((end - start) / (_MARGIN * growth * self.needed * length / self.length))


def march(mesh: Mesh, start: float, until: float, beside: float) -> Iterator[tuple[float, Estimate]]:
    """Extend an empty mesh past one stride after another, by panels as wide as the last ones suggest.

    Strides shorten where the phase grows quickly, so that none costs much more than three times the last.
    """
    job, degree = mesh.job, len(mesh.job.rule.nodes) - 1
    span = max(1.0, degree / _DEGREE_A_STRIDE)

    def affords(count: int, end: float) -> bool:
        return end <= mesh.curve.farthest and job.integrand.evaluations + count * degree * job.price <= until

    if not affords(1, start * STRIDE**span):
        return
    stride = _begin(mesh, start, span)
    whole = mesh.refine(until, beside)
    reached = float(mesh.panels["high"][-1])
    pace = _Pace(stride * span, _full_panels(mesh, start, whole, beside))
    for _ in range(MOST_STRIDES):
        end = start * np.exp(stride)
        if end > reached:
            widest = reached * np.expm1(stride * span)
            # The last panel ends beyond the stride, where the waves may be quicker still.
            width = min(widest, pace.width(reached, end))
            width = min(widest, pace.width(reached, max(end, reached + width)))
            count = int(np.ceil((end - reached) / width))
            if not affords(count, reached + count * width):
                return
            mesh.extend(reached + width * np.arange(count + 1))
            whole = mesh.refine(until, beside)
            pace = pace.then(np.log1p(count * width / reached), _full_panels(mesh, reached, whole, beside))
            reached = float(mesh.panels["high"][-1])
        if whole.unfinished:
            return
        yield end, whole
        start, before, stride = end, stride, min(2 * stride, np.log(STRIDE))
        while pace.needed > 6 and pace.power * stride > 1.25 and stride > before / 4:
            stride /= 2


def _begin(mesh: Mesh, start: float, span: float) -> float:
    """Lay the first panel, and return the first stride: short, if the waves are quick from the very start."""
    rule, stride = mesh.job.rule, np.log(STRIDE)
    while True:
        mesh.panels = sample(mesh.curve, rule, np.array([start]), np.array([start * np.exp(stride * span)]))
        # Samples of waves that are too quick for a panel turn at about two nodes in three.
        if turns(mesh.panels)[0] < 0.4 * len(rule.nodes) or stride < 1e-5:
            return float(stride)
        stride /= 4


def _full_panels(mesh: Mesh, start: float, whole: Estimate, beside: float) -> float:
    """How many panels would have done from `start` on, had each been as wide as the tolerance allows."""
    panels = mesh.panels[np.searchsorted(mesh.panels["low"], start) :]
    share = mesh.job.tolerance.aim(max(abs(whole.value), beside), whole.mass) / max(whole.mass, TINY)
    target = np.clip(
        np.nan_to_num(share) ** (2 / 3) / 400, 1e-13, 1e-8
    )  # A panel's error estimate, inverted.
    fullness = np.clip(_fullness(mesh.job.rule, panels, target), _LEAST_FULL, 1.0)
    return float((fullness / 2.0 ** panels["strikes"]).sum())


def _fullness(rule: Rule, panels: np.ndarray, target: float) -> np.ndarray:
    """Each panel's width, over that at which its top term would be `target` of its peak.

    Term n of a wave of k radians to either side is about (e k / 2 n)^n (DLMF 10.19.1). So the last term that
    is above the target gives k, also where the top ones are lost in rounding.
    """
    degree = len(rule.nodes) - 1
    # The target is for terms that are scaled as the ripple is.
    terms = np.abs(panels["samples"] @ rule.terms.T * (rule.readings[0, 2] / rule.terms[-1, 0]))
    terms -= (4 * panels["noise"] / (panels["high"] - panels["low"]))[:, None]
    terms = np.fmax(terms / np.maximum(panels["peak"], TINY)[:, None], target)
    last = np.where(terms > target, np.arange(degree + 1), 1).max(axis=1)
    radians = last * terms[np.arange(len(panels)), last] ** (1 / last)
    return np.asarray(radians / (degree * target ** (1 / degree)))
