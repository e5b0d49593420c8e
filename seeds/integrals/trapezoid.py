"""Trapezoid rules after a substitution that makes both ends fall off doubly exponentially.

They converge exponentially on an analytic curve, whatever its power at an end (Takahasi and Mori, Publ. RIMS
9, 1974). Each is tried once, at one step, and says whether that was enough.
"""

import functools
import math

import numpy as np

from numsearch.seeds.integrals.integrand import EPSILON, Integrand, as_array

Sum = tuple[float, float, float]
"""An integral, its error, and the integral of the absolute value."""

# The nearest that any rule or probe comes to an end, as a share of the distance that it covers.
NEAREST = 1e-50
# A step in log x that keeps the points under 5% apart, also where the substitution has begun to spread them.
_TAIL_STEP = 0.044
# In log x, the length over which that spreading sets in. A shorter one saves points and costs digits.
_BEND = 0.5
# Twice this step gives a power or a logarithm 14 digits, and it is the error of that step that is read.
_END_STEP = 0.125


@functools.cache
def _end_rule() -> tuple[np.ndarray, np.ndarray]:
    """The tanh-sinh rule on [0, 1], from NEAREST to within rounding of 1."""
    u = np.arange(
        -math.asinh(-math.log(NEAREST) / math.pi), math.asinh(-math.log(EPSILON) / math.pi), _END_STEP
    )
    odds = np.exp(math.pi * np.sinh(u))
    return odds / (1 + odds), _END_STEP * math.pi * np.cosh(u) * odds / (1 + odds) ** 2


def singular_end(integrand: Integrand, end: float, other: float) -> Sum:
    """The integral between the two."""
    shares, weights = _end_rule()
    width = abs(other - end)
    first = int(shares.searchsorted(2 * EPSILON * abs(end) / width))
    values = integrand.scalars(end + (other - end) * shares[first:], probe=True)
    return _summed(values * weights[first:] * width)


@functools.lru_cache(maxsize=64)
def _tail_rule(low: float, high: float, step: float) -> tuple[np.ndarray, np.ndarray]:
    """Distances and weights from 0 to infinity. Between `low` and `high` they are evenly spaced in log x."""
    # Two and a half bends away from where it is centred, the spreading is down to 8%.
    inner, outer = math.log(low) - 2.5 * _BEND, math.log(high) + 2.5 * _BEND
    beyond = _BEND * math.log(-math.log(NEAREST) / _BEND)
    u = np.arange(inner - beyond, outer + beyond, step)
    inward, outward = np.exp((inner - u) / _BEND), np.exp((u - outer) / _BEND)
    distances = np.exp(u + _BEND * (outward - inward))
    return distances, step * distances * (1 + inward + outward)


@functools.lru_cache(maxsize=64)
def _placed_tail_rule(
    origin: float, side: float, low: float, high: float, step: float
) -> tuple[list[float], list[float], np.ndarray]:
    """The points up to `high`, those beyond, and the weights of both."""
    distances, weights = _tail_rule(low, high, step)
    first, last = distances.searchsorted((2 * EPSILON * abs(origin), 1.05 * high)).tolist()
    x = (origin + side * distances).tolist()
    return x[first:last], x[last:], weights[first:]


def smooth_tail(
    integrand: Integrand, origin: float, side: float, low: float, high: float, step: float = _TAIL_STEP
) -> Sum:
    """The integral from the origin to infinity. Its points also scan for mass from `low` to `high`."""
    near, far, weights = _placed_tail_rule(origin, side, low, high, step)
    values = integrand.floats(near)
    if values and abs(values[-1]) > 0:
        values = values + integrand.floats(far, probe=True)
    return _summed(as_array(values) * weights[: len(values)])


@functools.lru_cache(maxsize=64)
def _quick_wave(count: int) -> np.ndarray:
    """Just below the highest frequency that the points can show, so that it has both a sine and a cosine."""
    phase = 0.9 * math.pi * np.arange(count)
    return np.array([np.ones(count), np.cos(phase), np.sin(phase)])


def _summed(terms: np.ndarray) -> Sum:
    """The error is the terms' spectrum at twice the highest frequency, so that near the highest bounds it.

    Terms that are not finite count as 0. If they matter, that leaves a jump, which shows in the spectrum.
    """
    mass = float(np.abs(terms).sum())
    if not mass < math.inf:
        terms = np.where(np.isfinite(terms), terms, 0.0)
        mass = float(np.abs(terms).sum())
    if not mass:
        return 0.0, math.inf, 0.0
    value, cosine, sine = _quick_wave(len(terms)).dot(terms).tolist()
    # Where terms fall off slowly, those that were left out come to many times the last.
    return value, 10 * math.hypot(cosine, sine) + 4 * EPSILON * mass, mass
