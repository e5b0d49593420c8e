"""A probe for mass that lies beneath the waves of a tail, too low to show in their envelope."""

import itertools
from collections.abc import Iterator
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from numsearch.seeds.integrals.far_field import scattered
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
# A bump stands this far above what taps are seen to let through, since few samples tell the waves' height.
_LEAK_MARGIN = 2.5
# Taps whose sizes add up to more than this would magnify the change of the envelope.
_MOST_GAIN = 6.0
# Taps are fitted to this many samples, this many radians apart: near a quarter period, yet in step with none.
_FIT_SAMPLES, _FIT_RADIANS = 40, 1.7
# The taps for one to four frequencies.
_COUNTS = (3, 5, 7, 9)
# Their step grows by this, up to this share of where the scan starts. A cut-off that works there has about
# 100 radians of the slowest wave before it, so that several steps suit that wave.
_STEP_GROWTH, _LONGEST_STEP = 1.37, 1 / 20
# They are fitted this many times further out than the scan starts: far, so that the envelope is flat, or else
# nearer, where damping has left something.
_FIT_AT = (200, 20)
# Keeps the fit regular where fewer taps would do. It is far below _LEAK squared.
_RIDGE = 1e-8
# Waves that the taps let through raise more than this share of the scan, or the points at its end.
_MOST_RAISED, _END_POINTS = 0.25, 10
# Then other taps are tried. Two frequencies that are close pass for one until the step has grown.
_MOST_SCANS = 4


def _cancelling_taps(curve: Curve, place: float, step: float, longest: float) -> Iterator[Taps]:
    """Taps a step apart, and then ever further: close ones remove a slow wave only with a large gain."""
    while True:
        t = place + step * np.arange(_FIT_SAMPLES)
        values = curve.at(t)
        if not (np.isfinite(values).all() and values.any()):
            return
        height = np.abs(values).max()
        if (weights := _cancelling_weights(values / height)) is not None:
            fewer = _fewer_taps(np.sort(np.abs(np.angle(np.roots(weights))))[::2] / step)
            # A frequency above half the rate of the samples was misread, so these are tried first.
            works = fewer and np.ptp(_filtered(curve, t[::5], values[::5], fewer)) < 2 * _LEAK * height
            yield fewer if fewer and works else (step * np.arange(len(weights)), weights)
        elif np.linalg.norm(_rows(values / height, _COUNTS[-1]), -2) > _LEAK:
            return  # No weights of any size cancel them, so there are too many frequencies.
        if (step := step * _STEP_GROWTH) > longest:
            return


def _rows(values: np.ndarray, count: int) -> np.ndarray:
    rows = sliding_window_view(values, count)
    return np.asarray(rows - rows.mean(axis=0))


def _cancelling_weights(values: np.ndarray) -> np.ndarray | None:
    """Three do for one frequency, and two more for each further one (Prony)."""
    for count in _COUNTS:
        rows = _rows(values, count)
        weights = np.linalg.solve(rows.T @ rows + _RIDGE * np.eye(count), np.ones(count))
        weights /= weights.sum()
        if np.abs(rows @ weights).max() < _LEAK and np.abs(weights).sum() < _MOST_GAIN:
            return np.asarray(weights)
    return None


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


def _leak(curve: Curve, place: float, taps: Taps) -> float:
    """The share of the waves' height that the taps let through between the samples that they were fitted to.

    A harmonic that keeps step with those samples looked like a constant there.
    """
    t = place + taps[0][1] * _FIT_SAMPLES * scattered(_FIT_SAMPLES)
    values = curve.at(t)
    return float(np.nan_to_num(np.ptp(_filtered(curve, t, values, taps)) / np.abs(values).max()))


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
    # A bump on the very first point would pass for the level there, so that lies where a cut-off sees it.
    t, values = _surveyed_from(tail, start / _SPACING**3)
    if len(t) < _NEIGHBOURS:
        return 0.0
    # 87% of the height of a sine, and one bump does not move it.
    height = np.quantile(_around(np.abs(values), "reflect"), 2 / 3, axis=1)
    fits = (
        (factor * start, taps)
        for factor in _FIT_AT
        for taps in _cancelling_taps(
            tail.curve, factor * start, _FIT_RADIANS / frequency, _LONGEST_STEP * start
        )
    )
    for place, taps in itertools.islice(fits, _MOST_SCANS):
        level = _filtered(tail.curve, t, values, taps)
        excess = np.abs(level - np.median(_around(level, "edge"), axis=1))
        raised = (excess > _LEAST_HEIGHT * height) & (excess * t > negligible)
        if raised.any():
            raised &= excess > _LEAK_MARGIN * _leak(tail.curve, place, taps) * height
        if raised.mean() <= _MOST_RAISED and not raised[-_END_POINTS:].any():
            return float(_SPACING**2 * t[raised].max(initial=0.0))
    return 0.0


def _around(series: np.ndarray, ends: Literal["edge", "reflect"]) -> np.ndarray:
    return sliding_window_view(np.pad(series, _NEIGHBOURS // 2, ends), _NEIGHBOURS)
