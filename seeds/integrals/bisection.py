"""Bisection in plain Python, for easy integrals, on which arrays cost more than they save.

It gives up at the first sign of anything else. Its first panels are scipy's, so it sees all that scipy sees.
"""

import functools
import itertools
import math
import operator
import struct
from dataclasses import dataclass

import numpy as np

from numsearch.seeds.integrals.estimate import allowed_error
from numsearch.seeds.integrals.integrand import EPSILON, Integrand
from numsearch.seeds.integrals.panels import (
    DOUBT,
    FALL,
    ODD_SHARE,
    SMOOTH_ODD,
    bends,
    interpolation,
    is_sparse,
    kronrod,
)
from numsearch.seeds.integrals.trapezoid import NEAREST, Sum, singular_end

# By then the array methods have caught up.
_MOST_SPLITS, DEEPEST_SPLIT = 40, 10
# The depths at which an end that is still not smooth is taken for a singular one.
_END_TRIES = (2, 5)
# No node is nearer to an end than this share of its panel.
GAP = 0.0022
# So an end is probed at these shares. What a probe sees may reach as far as the one before.
_PROBES = (3e-5, 3e-7, 3e-9, 1e-11, NEAREST)
ROOMS = (GAP, *_PROBES[:-1]) * 2
# The share of the tolerance that may hide between the nodes.
HIDDEN = 0.05
# However loose the tolerance, an error above this share of the mass means that the shape has not been seen.
RESOLVED = 1e-4


@functools.cache
def _tables() -> tuple[list[float], np.ndarray]:
    """The nodes, and the rows that turn samples into the readings of a `_Panel`."""
    rule = kronrod(10)
    # Any weights do for the checksum, if no two are equal or opposite.
    checksum = np.linspace(0.1, 0.3, len(rule.nodes)) * (-1) ** np.arange(len(rule.nodes))
    halves = [
        (checksum * (1 + side * np.sign(rule.nodes)) / 2) @ interpolation(rule, 2 * rule.nodes - side)
        for side in (-1, 1)
    ]
    probes = 1 - 2 * np.array(_PROBES)
    ends = interpolation(rule, np.append(-probes, probes))
    return rule.nodes.tolist(), np.vstack(
        [rule.weights, rule.readings.T[[2, 3, 6, 7]], checksum, *halves, ends]
    )


@dataclass(slots=True)
class _Panel:
    low: float
    high: float
    depth: int
    value: float
    error: float
    mass: float
    rough: bool
    doubt: float
    """How far the interpolant may be off."""
    samples: list[float]
    readings: list[float]


# A panel's readings: its integral and four Legendre terms; a checksum of its samples; the part of its
# parent's checksum that it predicts as the lower half and as the upper; its interpolant at each end's probes.
_CHECKSUM, _AS_LOWER, _AS_UPPER, _LOW_END, _HIGH_END = 5, 6, 7, slice(8, 13), slice(13, 18)
_PACKED = struct.Struct("21d").pack
# Turns the root of the sum of 21 squares into about twice the mean size.
_RMS = 2 / math.sqrt(21)


def _sampled(integrand: Integrand, low: float, high: float, depth: int) -> _Panel:
    nodes, rows = _tables()
    centre, half = low / 2 + high / 2, high / 2 - low / 2
    samples = integrand.floats([centre + half * node for node in nodes])
    readings = rows.dot(np.frombuffer(_PACKED(*samples))).tolist()
    size, even, odd = _RMS * math.hypot(*samples), abs(readings[1]), abs(readings[2])
    ripple, rounding = even + odd, 4 * EPSILON * size
    rough = ripple > 4 * rounding and FALL * ripple > abs(readings[3]) + abs(readings[4])
    # The faintest roughness in a first panel may be the flank of a peak between its nodes.
    error = DOUBT * ripple if depth else math.inf
    if not rough:
        error = even + rounding + (ODD_SHARE * odd if depth or odd > SMOOTH_ODD * size else 0.0)
    doubt = DOUBT * (ripple + rounding)
    return _Panel(
        low, high, depth, half * readings[0], half * error, half * size, rough, doubt, samples, readings
    )


def bisected(
    integrand: Integrand, edges: list[float], absolute: float, relative: float, sparse_is_easy: bool = False
) -> Sum | None:
    """The integral over finite edges, or None. It is not easy if most samples see nothing, unless told so."""
    if len(edges) == 2:
        # This is the loop's first round, without its lists: they would add a third to the commonest case.
        only = _sampled(integrand, edges[0], edges[1], 0)
        if only.error < relative * abs(only.value) and only.error < RESOLVED * only.mass:
            clear = _has_no_layer(integrand, only, True, True, HIDDEN * relative * abs(only.value))
            return (only.value, only.error, only.mass) if clear else None
        panels = [only]
    else:
        panels = [_sampled(integrand, low, high, 0) for low, high in itertools.pairwise(edges)]
    for splits in range(_MOST_SPLITS + len(panels)):
        value = error = mass = 0.0
        worst, largest = 0, 0.0
        for index, panel in enumerate(panels):
            value += panel.value
            error += panel.error
            mass += panel.mass
            if panel.error > largest:
                worst, largest = index, panel.error
        if not (0 < mass < math.inf or (sparse_is_easy and mass == 0)):
            return None
        allowed = allowed_error(value, mass, absolute, relative)
        if error <= allowed and error <= RESOLVED * mass:
            clear = not mass or _hides_nothing(integrand, panels, edges, HIDDEN * allowed)
            return (value, error, mass) if clear else None
        if not (splits or sparse_is_easy) and is_sparse([y for panel in panels for y in panel.samples]):
            return None
        halves = _halves(integrand, panels[worst], edges, allowed)
        if halves is None:
            return None
        panels[worst : worst + 1] = halves
    return None


def _halves(integrand: Integrand, parent: _Panel, edges: list[float], allowed: float) -> list[_Panel] | None:
    """None if they have lost sight of something that the parent saw."""
    low, high, depth = parent.low, parent.high, parent.depth + 1
    if depth > DEEPEST_SPLIT:
        return None
    middle = low / 2 + high / 2
    lower, upper = _sampled(integrand, low, middle, depth), _sampled(integrand, middle, high, depth)
    lost = abs(parent.readings[_CHECKSUM] - lower.readings[_AS_LOWER] - upper.readings[_AS_UPPER])
    if (lost - lower.doubt - upper.doubt) * (high - low) > allowed:
        return None
    if depth in _END_TRIES and lower.rough != upper.rough:
        panel, end = (lower, low) if lower.rough else (upper, high)
        if end in edges and panel.error > allowed / 4:
            _try_as_singular(integrand, panel, end, middle, allowed)
    return [lower, upper]


def _try_as_singular(integrand: Integrand, panel: _Panel, end: float, other: float, allowed: float) -> None:
    """If the panel bends most at that end, let the tanh-sinh rule, which sees layers too, stand for it."""
    if bends(kronrod(10).nodes, np.array(panel.samples[:: 1 if end < other else -1])).argmax() == 0:
        value, error, mass = singular_end(integrand, end, other)
        if error <= allowed / 10:
            panel.value, panel.error, panel.mass, panel.doubt = value, error, mass, math.inf
        if error <= allowed / 10 or panel.depth == _END_TRIES[-1]:
            panel.depth = DEEPEST_SPLIT


def _hides_nothing(integrand: Integrand, panels: list[_Panel], edges: list[float], negligible: float) -> bool:
    """Whether neighbours meet, and no boundary layer lies between an edge and its nearest node."""
    for below, above in itertools.pairwise(panels):
        jump = abs(above.readings[_LOW_END][-1] - below.readings[_HIGH_END][-1]) - below.doubt - above.doubt
        if jump * GAP * (above.high - below.low) > negligible and above.low not in edges:
            return False
    return all(
        _has_no_layer(integrand, panel, panel.low in edges, panel.high in edges, negligible)
        for panel in panels
        if (panel.low in edges or panel.high in edges) and panel.doubt < math.inf
    )


def _has_no_layer(
    integrand: Integrand, panel: _Panel, at_low: bool, at_high: bool, negligible: float
) -> bool:
    low, high = panel.low, panel.high
    x = (probes(low, high) if at_low else []) + (probes(high, low) if at_high else [])
    expected = panel.readings[_LOW_END.start if at_low else _HIGH_END.start :]
    masses = list(map(operator.mul, map(operator.sub, integrand.floats(x, True), expected), ROOMS))
    hidden = math.hypot(*masses)
    if not hidden < math.inf:  # So near an end, x / (exp(x) - 1) divides by 0.
        hidden = math.hypot(*filter(math.isfinite, masses))
    return hidden <= negligible / (high - low) + GAP * panel.doubt


def probes(end: float, other: float) -> list[float]:
    """None is the end itself, where the integrand may be undefined."""
    width, (first, second, third, fourth, last) = other - end, _PROBES
    nearest = end + width * last if end + width * last != end else math.nextafter(end, other)
    x = [end + width * first, end + width * second, end + width * third, end + width * fourth, nearest]
    return x if x[-2] != end else [nearest if point == end else point for point in x]
