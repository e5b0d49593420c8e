"""The weight functions of `scipy.integrate.quad`."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.integrate import quad as scipy_quad

from numsearch.seeds.integrals.bisection import bisected
from numsearch.seeds.integrals.estimate import Estimate, Tolerance
from numsearch.seeds.integrals.integrand import Curve, Integrand
from numsearch.seeds.integrals.layers import approaches, plain_layer_cuts
from numsearch.seeds.integrals.scales import Ladder, Ray

Solver = Callable[[Integrand, Curve, list[float], Tolerance], Estimate]
"""Integrates a curve from the first of some ascending edges to the last."""

_ALGEBRAIC = ("alg", "alg-loga", "alg-logb", "alg-log")
# Beyond this many radians, QUADPACK's moments of the weight are far cheaper than following it.
_MANY_RADIANS = 2000.0


@dataclass(frozen=True)
class Request:
    solver: Solver
    integrand: Integrand
    edges: list[float]
    tolerance: Tolerance
    limit: int

    def solve(self, at: Callable[[np.ndarray], np.ndarray], edges: list[float] | None = None) -> Estimate:
        return self.solver(self.integrand, Curve(at), edges or self.edges, self.tolerance)

    def by_quadpack(self, a: float, b: float, weight: str, wvar: Any) -> Estimate:
        def scalar(x: float) -> float:
            return self.integrand.floats([x])[0]

        goal = {"epsabs": max(self.tolerance.absolute, 1e-300), "epsrel": self.tolerance.relative / 10}
        value, error, *_ = scipy_quad(
            scalar, a, b, full_output=1, limit=max(self.limit, 200), weight=weight, wvar=wvar, **goal
        )
        return Estimate(value, error if math.isfinite(value) else math.inf, abs(value))

    def is_smooth(self) -> bool:
        """Whether the integrand, on a finite range, holds nothing that QUADPACK could step over."""
        return bisected(self.integrand, self.edges, 0.0, max(self.tolerance.relative, 1e-12)) is not None


def weighted(request: Request, weight: str, wvar: Any) -> Estimate:
    if weight not in (known := ("cos", "sin", "cauchy", *_ALGEBRAIC)):
        raise ValueError(f"There is no weight {weight!r}. Choose from {', '.join(known)}.")
    if wvar is None:
        raise TypeError(f"The weight {weight!r} needs wvar.")
    if weight in _ALGEBRAIC:
        return _algebraic(request, weight, wvar)
    return _cauchy(request, float(wvar)) if weight == "cauchy" else _fourier(request, weight, float(wvar))


def _fourier(request: Request, weight: str, frequency: float) -> Estimate:
    (low, high), wave = request.edges, np.cos if weight == "cos" else np.sin
    moments = Estimate()
    if _MANY_RADIANS < abs(frequency) * (high - low) < math.inf:
        # In octaves, from one radian on, so that mass in a small part of a long range is not stepped over.
        octaves = np.ldexp(1.0, np.arange(-math.frexp(frequency)[1], math.frexp(max(-low, high))[1]))
        looks = approaches(request.integrand, Curve(request.integrand), np.array([low, high]), [low, high])
        layers = [plain_layer_cuts(look, 0.0) for look in looks]
        cuts = np.unique(np.clip(np.concatenate([-octaves, [low, 0.0, high], octaves, *layers]), low, high))
        pieces = (request.by_quadpack(*ends, weight, frequency) for ends in itertools.pairwise(cuts))
        moments = sum(pieces, Estimate(0.0, 0.0))
        if request.tolerance.met_by(moments):
            return moments
    direct = request.solve(lambda x: request.integrand(x) * wave(frequency * x))
    return moments if moments.error < direct.error else direct


def _algebraic(request: Request, weight: str, powers: Any) -> Estimate:
    (low, high), (alpha, beta) = request.edges, powers
    if math.isinf(high - low):
        raise ValueError(f"The weight {weight!r} needs finite limits.")
    if min(alpha, beta) <= -1:
        raise ValueError(f"Both powers in wvar must be above -1, or the integral diverges: {alpha}, {beta}.")
    moments = request.by_quadpack(low, high, weight, powers)
    if request.tolerance.met_by(moments) and request.is_smooth():
        return moments

    def at(x: np.ndarray) -> np.ndarray:
        left = (x - low) ** alpha * (np.log(x - low) if weight in ("alg-loga", "alg-log") else 1.0)
        right = (high - x) ** beta * (np.log(high - x) if weight in ("alg-logb", "alg-log") else 1.0)
        return np.asarray(request.integrand(x) * left * right)

    direct = request.solve(at)
    agrees = not abs(moments.value - direct.value) > moments.error + direct.error
    return moments if moments.value and agrees and moments.error < direct.error else direct


def _cauchy(request: Request, pole: float) -> Estimate:
    """The principal value. Around the pole the two sides are added, which cancels it."""
    (low, high), f = request.edges, request.integrand
    if pole in (low, high):
        raise ValueError(f"There is no principal value with the pole, wvar={pole}, on a limit.")
    if not low < pole < high:
        return request.solve(lambda x: f(x) / (x - pole))
    # The two sides are added only as far as the integrand keeps its shape, and well short of 0.
    room = min(pole - low, high - pole)
    scale = Ladder(Ray(lambda x: f.floats(x, probe=True), pole, 1.0, room)).scale or (
        room if room < math.inf else 1
    )
    radius = min(room, scale + abs(pole) / 16) / 2
    near = request.solve(lambda t: (f(pole + t) - f(pole - t)) / t, [0.0, radius])
    sides = ([low, pole - radius], [pole + radius, high])
    whole = sum((request.solve(lambda x: f(x) / (x - pole), edges) for edges in sides), near)
    # The sides cancel too, so the error is judged against their size.
    return replace(whole, mass=10 * whole.mass)
