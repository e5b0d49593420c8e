"""A probe for mass that lies beneath the waves of a tail, too low to show in their envelope."""

from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from numsearch.seeds.integrals.integrand import Curve
from numsearch.seeds.integrals.panels import abscissae
from numsearch.seeds.integrals.tail import Tail

Taps = tuple[np.ndarray, np.ndarray]
"""Offsets from 0 up, and weights that add up to 1. Their sum keeps a constant, and removes the waves."""

# Mass is promised to be found if it is as wide as 5% of its distance.
_SPACING = 1.05
# A point is compared with the median of this many around it, a factor of about 1.7 to either side.
_NEIGHBOURS = 27
# The share of the waves' height at which a bump is found, and that which taps may let through.
_LEAST_HEIGHT, _LEAK = 1 / 20, 0.004
# Taps whose sizes add up to more than this would magnify the change of the envelope.
_MOST_GAIN = 6.0
# Taps are fitted to this many samples, this many radians apart: near a quarter period, yet in step with none.
_FIT_SAMPLES, _FIT_RADIANS = 40, 1.7
# They are fitted this many times further out than the scan starts: far, so that the envelope is flat, or else
# nearer, where damping has left something.
_FIT_AT = (200, 20)
# Keeps the fit regular where fewer taps would do. It is far below _LEAK squared.
_RIDGE = 1e-8
# Waves that the taps let through raise more than this share of the scan, or the points at either end of it.
_MOST_RAISED, _END_POINTS = 0.25, 10


def _cancelling_taps(curve: Curve, place: float, step: float) -> Taps | None:
    """Three taps one step apart do for one frequency, and two more for each further one (Prony)."""
    t = place + step * np.arange(_FIT_SAMPLES)
    values = curve.at(t)
    if not (np.isfinite(values).all() and values.any()):
        return None
    height = np.abs(values).max()
    for count in (3, 5, 7, 9):
        rows = sliding_window_view(values / height, count)
        rows = rows - rows.mean(axis=0)
        weights = np.linalg.solve(rows.T @ rows + _RIDGE * np.eye(count), np.ones(count))
        weights /= weights.sum()
        if np.abs(rows @ weights).max() < _LEAK and np.abs(weights).sum() < _MOST_GAIN:
            break
    else:
        return None
    if fewer := _fewer_taps(np.sort(np.abs(np.angle(np.roots(weights))))[::2] / step):
        # A frequency above half the rate of the samples was misread, so these are tried first.
        trial = slice(None, None, 5)
        if np.ptp(_filtered(curve, t[trial], values[trial], fewer)) < 2 * _LEAK * height:
            return fewer
    return step * np.arange(count), weights


def _fewer_taps(frequencies: np.ndarray) -> Taps | None:
    """Two taps half a period apart remove one frequency. Three remove two, if both have one cosine there."""
    if len(frequencies) > 2 or not frequencies.all():
        return None
    if len(frequencies) == 1:
        return np.array([0.0, np.pi / frequencies[0]]), np.array([0.5, 0.5])
    gap = 2 * np.pi / frequencies.sum()
    outer = 0.5 / (1 - np.cos(frequencies[0] * gap))
    weights = np.array([outer, 1 - 2 * outer, outer])
    return (gap * np.arange(3), weights) if np.abs(weights).sum() < _MOST_GAIN else None


def _filtered(curve: Curve, t: np.ndarray, values: np.ndarray, taps: Taps) -> np.ndarray:
    offsets, weights = taps
    return np.asarray(values * weights[0] + curve.at(t[:, None] + offsets[1:]) @ weights[1:])


def _surveyed_from(tail: Tail, start: float) -> tuple[np.ndarray, np.ndarray]:
    """The fewest of the survey's points that keep the spacing, and its values there."""
    t = abscissae(tail.job.rule, tail.surveyed["low"], tail.surveyed["high"]).ravel()
    following, kept = np.searchsorted(t, _SPACING * t).tolist(), []
    index = int(np.searchsorted(t, start))
    while index < len(t):
        kept.append(index)
        index = max(following[index] - 1, index + 1)
    return t[kept], tail.surveyed["samples"].ravel()[kept]


def buried_mass(tail: Tail, frequency: float, start: float, negligible: float) -> float:
    """Where the last bump ends that is a twentieth as high as the waves. 0 if none is seen."""
    t, values = _surveyed_from(tail, start)
    fits = (_cancelling_taps(tail.curve, factor * start, _FIT_RADIANS / frequency) for factor in _FIT_AT)
    if len(t) < _NEIGHBOURS or (taps := next(filter(None, fits), None)) is None:
        return 0.0

    def around(series: np.ndarray, ends: Literal["edge", "reflect"]) -> np.ndarray:
        return sliding_window_view(np.pad(series, _NEIGHBOURS // 2, ends), _NEIGHBOURS)

    level = _filtered(tail.curve, t, values, taps)
    excess = np.abs(level - np.median(around(level, "edge"), axis=1))
    # 87% of the height of a sine, and one bump does not move it.
    height = np.quantile(around(np.abs(values), "reflect"), 2 / 3, axis=1)
    raised = (excess > _LEAST_HEIGHT * height) & (excess * t > negligible)
    leaks = raised.mean() > _MOST_RAISED or raised[-_END_POINTS:].any() or raised[:_END_POINTS].sum() > 2
    return float(_SPACING**2 * t[raised][-1]) if raised.any() and not leaks else 0.0
