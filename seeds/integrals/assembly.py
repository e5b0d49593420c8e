"""The two ways to make a `quad`: from the library's methods, or from a plain function."""

import contextlib
import functools
import inspect
import itertools
import math
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.integrate import IntegrationWarning
from scipy.integrate import quad as scipy_quad

from numsearch.seeds.integrals.breaks import find_breaks
from numsearch.seeds.integrals.easy import easy_integral
from numsearch.seeds.integrals.estimate import RELATIVE_ONLY, Estimate, Tolerance
from numsearch.seeds.integrals.integrand import Curve, Integrand
from numsearch.seeds.integrals.interface import IN_PLAIN_QUAD, drop_in
from numsearch.seeds.integrals.mesh import Locator
from numsearch.seeds.integrals.panels import Rule, kronrod
from numsearch.seeds.integrals.piecewise import Methods, integrate
from numsearch.seeds.integrals.scales import SCAN_TO
from numsearch.seeds.integrals.tail import GuardedTreatment

PlainQuad = Callable[..., Any]
"""Takes (func, a, b), and returns (value, abserr)."""

_AS_IN_SCIPY = Tolerance(1.49e-8, 1.49e-8)


def integrator(
    *steps: GuardedTreatment,
    rule: Rule | None = None,
    locate: Locator = find_breaks,
    scan_to: float = SCAN_TO,
    otherwise: PlainQuad | None = None,
) -> Callable[..., Any]:
    """A `quad` that adapts panels of `rule`, and tries the steps in order on each tail and singular end.

    `locate` finds breaks inside the range, and `scan_to` is how far out mass is looked for. Where all this
    misses the tolerance, `otherwise(func, a, b)` is asked, and is believed if its own error is small.
    """
    methods = Methods(steps, rule or kronrod(10), locate, scan_to)

    def solver(integrand: Integrand, curve: Curve, edges: list[float], tolerance: Tolerance) -> Estimate:
        ours = integrate(methods, integrand, curve, edges, tolerance)
        if otherwise is None or ours.divergent or tolerance.met_by(ours):
            return ours
        theirs = _by_plain_quad(otherwise, curve, edges, tolerance)
        agrees = not abs(theirs.value - ours.value) > ours.error + theirs.error
        better = ours.error == math.inf or (theirs.error < ours.error and not theirs.doubted)
        # scipy is often sure of a wrong value on just the integrals that get this far.
        doubted = theirs.doubted or (ours.error == math.inf and otherwise is scipy_quad)
        return replace(theirs, doubted=doubted) if agrees and better else ours

    return drop_in(solver, RELATIVE_ONLY, functools.partial(easy_integral, scan_to))


def full_quad(plain: PlainQuad) -> Callable[..., Any]:
    """All of scipy's arguments and limits, for a `plain(func, a, b)` that needs a finite a below b."""

    def solver(integrand: Integrand, curve: Curve, edges: list[float], tolerance: Tolerance) -> Estimate:
        return _by_plain_quad(plain, curve, edges, tolerance, unless=_AS_IN_SCIPY)

    return drop_in(solver, _AS_IN_SCIPY)


def _by_plain_quad(
    plain: PlainQuad, curve: Curve, edges: list[float], tolerance: Tolerance, unless: Tolerance | None = None
) -> Estimate:
    """It is told the tolerance if it has parameters for that, unless that is just the default."""
    told = {} if tolerance == unless else {"epsabs": tolerance.absolute, "epsrel": tolerance.relative}
    told = {name: value for name, value in told.items() if name in inspect.signature(plain).parameters}
    if edges == [-math.inf, math.inf]:
        edges = [-math.inf, 0.0, math.inf]
    whole = Estimate(0.0, 0.0)
    for low, high in itertools.pairwise(edges):
        sign, low, high = (-1.0, -high, math.inf) if low == -math.inf else (1.0, low, high)

        def func(x: Any, sign: float = sign) -> Any:
            with _in_plain_quad(False):
                return curve.at(sign * np.atleast_1d(np.asarray(x, float))).reshape(np.shape(x))[()]

        with warnings.catch_warnings(record=True, action="always") as caught, _in_plain_quad(True):
            answer = plain(func, low, high, **told)
        value, error = answer[:2] if isinstance(answer, tuple | list) else (answer, math.inf)
        warned = any(issubclass(item.category, IntegrationWarning) for item in caught)
        whole += Estimate(float(value), abs(float(error)), abs(float(value)), doubted=warned)
    return whole


@contextlib.contextmanager
def _in_plain_quad(inside: bool) -> Iterator[None]:
    token = IN_PLAIN_QUAD.set(inside)
    try:
        yield
    finally:
        IN_PLAIN_QUAD.reset(token)
