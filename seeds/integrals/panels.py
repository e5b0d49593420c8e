"""Gauss-Kronrod rules, and what one application of a rule tells about a panel."""

import functools
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import legendre

from numsearch.seeds.integrals.integrand import EPSILON, Curve

# An interpolant is off by at most this many times its top terms: they are scaled down by about 3, several
# more like them are left out, and all add up at the ends.
DOUBT = 30.0
# The top terms of an analytic curve that a panel resolves are this far below those four degrees lower.
FALL = 8.0
# Both rules are symmetric, so the top odd term harms neither. It counts only as a sign of trouble.
ODD_SHARE = 1 / 20
# Below this share of the values, in a smooth panel that is the whole range, it is no such sign.
SMOOTH_ODD = 1e-5


@dataclass(frozen=True, eq=False)
class Rule:
    nodes: np.ndarray
    weights: np.ndarray
    terms: np.ndarray
    """Turns samples into the Legendre terms of their interpolant."""
    slopes: np.ndarray
    """Turns samples into the slope of their interpolant at each node."""
    readings: np.ndarray
    """Columns that turn samples into the interpolant's two end values and its top six Legendre terms."""
    panel: np.dtype


@functools.cache
def kronrod(order: int) -> Rule:
    """The Kronrod extension, with 2 order + 1 nodes, of the Gauss-Legendre rule of that order."""
    gauss, gauss_weights = legendre.leggauss(order)
    # The new nodes are the zeros of the Stieltjes polynomial, which is orthogonal to P_order P_k, k <= order.
    x, w = legendre.leggauss(2 * order + 2)
    basis = legendre.legvander(x, order + 1)
    products = (basis[:, :-1].T * w * basis[:, order]) @ basis
    stieltjes = np.append(np.linalg.solve(products[:, :-1], -products[:, -1]), 1.0)
    added = legendre.legroots(stieltjes).real
    added -= legendre.legval(added, stieltjes) / legendre.legval(added, legendre.legder(stieltjes))
    nodes = np.sort(np.concatenate([gauss, added]))
    nodes = (nodes - nodes[::-1]) / 2
    terms = np.linalg.inv(legendre.legvander(nodes, 2 * order))
    # Scaled so that the top term is the difference between the two rules.
    scale = abs(gauss_weights @ legendre.legvander(gauss, 2 * order)[:, -1])
    ends = legendre.legvander(np.array([-1.0, 1.0]), 2 * order) @ terms
    slopes = legendre.legval(nodes, legendre.legder(terms))
    numbers = ("low", "high", "value", "error", "mass", "noise", "left", "right", "ripple", "peak")
    panel = np.dtype(
        [(name, float) for name in numbers]
        + [("depth", int), ("strikes", int), ("rough", bool), ("closed", bool)]
        + [("samples", float, nodes.shape)],
        align=True,
    )
    return Rule(
        nodes, terms[0] + terms[0, ::-1], terms, slopes, np.vstack([ends, scale * terms[:-7:-1]]).T, panel
    )


def abscissae(rule: Rule, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    return (low / 2 + high / 2)[:, None] + (high / 2 - low / 2)[:, None] * rule.nodes


def sample(curve: Curve, rule: Rule, low: np.ndarray, high: np.ndarray, whole: bool = False) -> np.ndarray:
    """A record for each panel. `whole` says that it is the whole range, where a smooth odd part cancels.

    `ripple` is how far the interpolant may be off, `rough` says that its terms do not fall off, `noise` is
    the error that rounding alone explains, and a `closed` panel gains nothing from being split.
    """
    x, half = abscissae(rule, low, high), high / 2 - low / 2
    samples, grain = curve.at(x), np.maximum(curve.grain(low), curve.grain(high))
    if (grain > 1e-13 * half).any():
        # Near an end other than 0, rounding moves the nodes by enough to cost digits. That is undone.
        slips = (x - low[:, None] + curve.slip(x)) / half[:, None] - (1 + rule.nodes)
        corrections = slips * (samples @ rule.slopes)
        samples = samples - np.where(np.isfinite(corrections) & (np.abs(slips) < 1e-3), corrections, 0.0)
    finite = np.isfinite(samples)
    holes = len(rule.nodes) - finite.sum(axis=1)
    known = np.where(finite, samples, 0.0)
    size = np.abs(known)
    mean = known @ rule.weights / 2
    readings = known @ rule.readings
    terms = np.abs(readings[:, 2:])
    ripple = np.maximum(terms[:, 0], terms[:, 1])
    rough = ripple > np.maximum(terms[:, 4], terms[:, 5]) / FALL
    # The odd term catches a pair of jumps that the two symmetric rules would both misjudge alike.
    difference = half * np.maximum(
        terms[:, 0],
        terms[:, 1] * ODD_SHARE * (rough | (ripple > SMOOTH_ODD * size.max(axis=1)) | (not whole)),
    )
    spread = half * (np.abs(known - mean[:, None]) @ rule.weights)
    # QUADPACK's estimate (Piessens et al. 1983, section 2.2) is too hopeful where the terms do not fall off.
    error = spread * np.minimum(1.0, 200 * difference / np.where(spread > 0, spread, 1.0)) ** 1.5
    error = np.where(rough, np.maximum(error, np.minimum(3 * difference, spread)), error)
    # Rounding of the abscissae is bounded by the slope, and shows in the top terms if it is really there.
    jitter = np.minimum(grain * np.abs(np.diff(known)).sum(axis=1) / 4, DOUBT * ripple * half)

    panels = np.zeros(len(low), rule.panel)
    panels["low"], panels["high"], panels["samples"] = low, high, samples
    panels["value"], panels["mass"] = 2 * half * mean, half * (size @ rule.weights)
    panels["noise"] = (2 * EPSILON + curve.blur * np.abs(high)) * panels["mass"] + jitter
    settled = (difference <= 2 * panels["noise"]) & (holes == 0)
    panels["error"] = np.where(holes > 0, np.inf, np.where(settled, 0.0, error))
    panels["left"], panels["right"] = readings[:, 0], readings[:, 1]
    panels["ripple"], panels["rough"], panels["peak"] = ripple, rough, size.max(axis=1)
    panels["closed"] = (holes > 2) | (half < 300 * grain) | (half < 1e-300)
    return panels


def interpolation(rule: Rule, s: np.ndarray) -> np.ndarray:
    """For each place in [-1, 1], the row that turns a panel's samples into its interpolant there."""
    return np.asarray(legendre.legvander(s, len(rule.nodes) - 1) @ rule.terms)


def departures(rule: Rule, panels: np.ndarray, x: np.ndarray, values: np.ndarray) -> np.ndarray:
    """How far each value is from its panel's interpolant, beyond what that panel's own doubt explains."""
    width = panels["high"] - panels["low"]
    expected = (interpolation(rule, 2 * (x - panels["low"]) / width - 1) * panels["samples"]).sum(axis=1)
    return np.asarray(np.abs(values - expected) - doubts(panels))


def doubts(panels: np.ndarray) -> np.ndarray:
    """How far each panel's interpolant may be from the curve."""
    return np.asarray(DOUBT * (panels["ripple"] + panels["noise"] / (panels["high"] - panels["low"])))


def bends(x: np.ndarray, samples: np.ndarray) -> np.ndarray:
    """The size of the second divided difference at each inner node."""
    return np.asarray(np.abs(np.diff(np.diff(samples) / np.diff(x)) / (x[..., 2:] - x[..., :-2])))


def is_sparse(samples: list[float]) -> bool:
    """Whether most samples saw next to nothing, so that they may have missed mass altogether."""
    sizes = sorted(map(abs, samples))
    return sizes[len(sizes) // 2] <= 1e-30 * sizes[-1]


def turns(panels: np.ndarray) -> np.ndarray:
    """How often the samples of each panel change between rising and falling."""
    slopes = np.sign(np.diff(panels["samples"]))
    count: np.ndarray = (slopes[..., 1:] * slopes[..., :-1] < 0).sum(axis=-1)
    return count
