"""The Gauss hypergeometric function: its methods, and the strata of its default domain."""

import numpy as np
from numpy.random import Generator

from numsearch.problems.special.draws import (
    TINY,
    Draw,
    complex_box,
    either_sign,
    log_uniform,
    near_integers,
    negative,
    one_of,
    stratum,
    uniform,
)
from numsearch.scorers.special import all_complex
from numsearch.scorers.special.function import MethodFamily, SpecialFunction, Stratum
from numsearch.scorers.special.hyp2f1 import reference

Cases = tuple[np.ndarray, ...]


def _about(centre: float, offset: Draw) -> Draw:
    return lambda rng, count: centre + offset(rng, count)


def _ring(centre: complex, inner: float, outer: float) -> Draw:
    """About the centre or its mirror image in the real axis."""

    def draw(rng: Generator, count: int) -> np.ndarray:
        z = centre + log_uniform(inner, outer)(rng, count) * np.exp(2j * np.pi * rng.random(count))
        return np.where(rng.random(count) < 0.5, z, z.conj())

    return draw


def _real_axis(rng: Generator, count: int) -> np.ndarray:
    """Mostly on the cut or just beside it, with zeros of both signs."""
    z = (1 + rng.choice([1, 1, 1, -1], count) * log_uniform(1e-3, 100)(rng, count)).astype(complex)
    z.imag = either_sign(log_uniform(1e-20, 1e-2))(rng, count) * rng.integers(2, size=count)
    return z


_NEAR_ONE = _about(1, negative(log_uniform(1e-15, 0.1)))
_FAR_BELOW = negative(log_uniform(40, 1e12))
_LINE = one_of(uniform(-40, -2), uniform(-2, 1), uniform(-1, 1))
_WHOLE_LINE = one_of(_LINE, _LINE, _LINE, _NEAR_ONE, _FAR_BELOW)
_PLANE = one_of(_ring(0, 0.1, 40), _ring(0, 0.5, 3))
_HARD_RING = _ring(np.exp(1j * np.pi / 3), 1e-3, 0.3)
_EDGES = one_of(_ring(1, 1e-15, 0.1), _ring(0, 40, 1e10))


def _parameters(rng: Generator, count: int) -> np.ndarray:
    """Rows a, b and c. Those of one case are all up to 5, to 30 or to 200 in size."""
    return rng.uniform(-1, 1, (3, count)) * rng.choice([5, 30, 30, 200], count)


def _any_size(argument: Draw) -> Stratum:
    return lambda rng, count: (*_parameters(rng, count), argument(rng, count))


def _box(size: float, argument: Draw) -> Stratum:
    return stratum(*[uniform(-size, size)] * 3, argument)


def _thousands(argument: Draw) -> Stratum:
    parameter = one_of(uniform(-3000, 3000), uniform(-3000, 3000), uniform(-30, 30))
    # Most such values overflow unless z is small.
    return stratum(
        *[parameter] * 3, lambda rng, count: argument(rng, count) * log_uniform(0.01, 1)(rng, count)
    )


def _whole_differences(argument: Draw, *, exact: bool) -> Stratum:
    """b - a or c - a - b at, or next to, a whole number: mostly the one that matters at that z."""

    def draw(rng: Generator, count: int) -> Cases:
        # On a binary grid the differences are exact. The coarse grids give halves and whole numbers.
        grid = rng.choice([1, 2, 2**30, 2**30], count)
        a, b, c = np.round(_parameters(rng, count) * grid) / grid
        c += 0.25 * ((c <= 0) & (c == np.round(c)))
        z = argument(rng, count)
        miss = 0 if exact else either_sign(log_uniform(1e-15, 1e-2))(rng, count)
        about_infinity = (abs(1 - z) > 1) ^ (rng.random(count) < 0.15)
        return a, np.where(about_infinity, a + np.round(b - a), c - a - np.round(c - a - b)) + miss, c, z

    return draw


def _polynomials(argument: Draw) -> Stratum:
    """Series that end. In a third, c is a negative integer that the sum does not reach."""

    def draw(rng: Generator, count: int) -> Cases:
        a, b, c = _parameters(rng, count)
        a = -np.round(abs(a))
        b = np.where(rng.random(count) < 0.25, np.round(b), b)
        c = np.where(rng.random(count) < 1 / 3, a - np.round(abs(c)), c)
        swap = rng.random(count) < 0.5
        return np.where(swap, b, a), np.where(swap, a, b), c, argument(rng, count)

    return draw


def _near_poles(argument: Draw) -> Stratum:
    """a, b or c tiny or next to a negative integer, or c - a at or next to one."""
    parameter = one_of(
        uniform(-30, 30), uniform(-200, 200), *[either_sign(TINY)] * 2, *[near_integers(uniform(-30, 0))] * 2
    )

    def draw(rng: Generator, count: int) -> Cases:
        a, b, c, z = stratum(*[parameter] * 3, argument)(rng, count)
        return np.where(rng.random(count) < 0.15, c + np.round(abs(a)), a), b, c, z

    return draw


def _at_one(one: complex) -> Stratum:
    def draw(rng: Generator, count: int) -> Cases:
        a, b, c = parameters = _parameters(rng, count)
        return (*parameters * np.sign(c - a - b), np.full(count, one))

    return draw


def _extreme_values(rng: Generator, count: int) -> Cases:
    """Values near overflow and underflow: F is about |z|^-a for a < b, and (1 - z)^(c - a - b) near one."""
    decades = rng.uniform(270, 330, count)
    power = rng.uniform(25, 200, count)
    a, b, c = rng.uniform(-30, 30, (3, count))
    far = rng.random(count) < 0.7
    lower = rng.choice([-1, 1], count) * power
    return (
        np.where(far, lower, a + power / 2),
        np.where(far, lower + abs(b), c - a + power / 2),
        np.where(far, c + lower * (lower > 0), c),
        np.where(far, -(10 ** (decades / power)), 1 - 10 ** (-decades / power)),
    )


def _related(rng: Generator, count: int) -> Cases:
    """As formulas give them: b conjugate to a, b - a or c - a - b whole, or a series that ends."""
    a, b, c = (np.round(8 * complex_box(15)(rng, count)) / 8 for _ in range(3))
    whole, choice = np.round(b.real), rng.integers(4, size=count)
    b = np.choose(choice, [a.conj(), a + whole, c - a - whole, -abs(whole)])
    return a, b, c, one_of(_PLANE, _WHOLE_LINE)(rng, count)


_COMPLEX_SLOW = (
    "gauss_conformal:conformal_series",
    "gauss_conformal:conformal_series_wide",
    "complex_gauss:complex_connection_wide",
    "complex_gauss:complex_series_wide",
    "gauss_continuation:continuation_wide",
)
_METHODS = (
    "gauss_series:series",
    "gauss_connection:connection",
    "gauss_series:series_double_double",
    "gauss_connection:connection_compensated",
    "gauss_conformal:conformal_series",
    "gauss_connection:connection_double_double",
    "gauss_connection:gauss_sum",
    "gauss_connection:connection_wide",
    "gauss_series:series_wide",
    "gauss_conformal:conformal_series_wide",
    "gauss_continuation:continuation_wide",
)
_SLOW = _METHODS[4:6] + _METHODS[7:]
_NEEDS = {"gauss_connection:gauss_sum": "z == 1"}
# The distance to the nearer of exp(+-i pi / 3), about which every classical series converges slowly.
_FROM_HARD_POINT = "abs(z.real - 0.5) + abs(abs(z.imag) - 0.866)"
_PARAMETER_TRAITS = ("abs(a) + abs(b) + abs(c)", "c")

FUNCTION = SpecialFunction(
    name="hyp2f1",
    arguments=("a", "b", "c", "z"),
    ranges={"a": (-30, 30), "b": (-30, 30), "c": (-30, 30), "z": (-40, 1)},
    domain="a, b, c to 200 in size, some to 3000; z from -1e12 to 1, above 1 for polynomials, or complex",
    reference=reference,
    real=MethodFamily(
        methods=_METHODS,
        strata={
            "box": _box(30, uniform(-40, 1)),
            "box, z from -8 to -1": _box(30, uniform(-8, -1)),
            "box, z from -1 to 0.5": _box(30, uniform(-1, 0.5)),
            "box, z from 0.5 to 1": _box(30, uniform(0.5, 1)),
            "parameters to 5": _box(5, _LINE),
            "parameters to 200": _box(200, _LINE),
            "parameters to 3000": _thousands(_LINE),
            "whole differences": _whole_differences(_WHOLE_LINE, exact=True),
            "nearly whole differences": _whole_differences(_WHOLE_LINE, exact=False),
            "polynomials": _polynomials(one_of(_LINE, uniform(1, 3), uniform(1, 40), _NEAR_ONE)),
            "z = 1": _at_one(1.0),
            "z near 1": _any_size(_NEAR_ONE),
            "z near -1": _any_size(_about(-1, either_sign(log_uniform(1e-17, 0.1)))),
            "z far below": _any_size(_FAR_BELOW),
            "tiny parameters and near poles": _near_poles(_WHOLE_LINE),
            "near overflow and underflow": _extreme_values,
        },
        shares={"box": 3, "parameters to 3000": 0.2, "z = 1": 0.2},
        traits=("z", "abs(z)", "abs(1 - z)", *_PARAMETER_TRAITS),
        undefined="gauss_domain:undefined",
        last_resorts=("gauss_continuation:continuation_wide",),
        slow=_SLOW,
        needs=_NEEDS,
    ),
    complex=MethodFamily(
        methods=_METHODS,
        strata={
            "complex box": _box(30, _PLANE),
            "complex, parameters to 5": _box(5, _PLANE),
            "complex, parameters to 200": _box(200, _PLANE),
            "complex, parameters to 3000": _thousands(_PLANE),
            "complex, near exp(i pi / 3)": _any_size(_HARD_RING),
            "complex, on or near the cut": _any_size(_real_axis),
            "complex, z = 1": _at_one(1 + 0j),
            "complex, near 1 and far out": _any_size(_EDGES),
            "complex, whole differences": _whole_differences(one_of(_PLANE, _PLANE, _real_axis), exact=True),
            "complex polynomials": _polynomials(_PLANE),
            "complex, tiny parameters and near poles": _near_poles(one_of(_PLANE, _EDGES, _real_axis)),
        },
        shares={
            "complex box": 2,
            "complex, parameters to 200": 0.6,
            "complex, parameters to 3000": 0.05,
            "complex, near exp(i pi / 3)": 0.4,
            "complex, z = 1": 0.1,
        },
        traits=(
            "z.real",
            "abs(z)",
            "abs(1 - z)",
            "abs(z) - abs(1 - z)",
            _FROM_HARD_POINT,
            *_PARAMETER_TRAITS,
        ),
        undefined="gauss_domain:undefined",
        last_resorts=("gauss_continuation:continuation_wide",),
        slow=_SLOW,
        needs=_NEEDS,
    ),
    all_complex=MethodFamily(
        methods=(
            "complex_gauss:complex_series",
            "complex_gauss:complex_connection",
            "complex_gauss:complex_long_series",
            *_COMPLEX_SLOW,
        ),
        strata={
            "complex parameters to 30": stratum(*[complex_box(30)] * 3, _PLANE),
            "complex parameters to 5": stratum(*[complex_box(5)] * 3, _PLANE),
            "complex parameters, real z": stratum(*[complex_box(30)] * 3, one_of(_LINE, _real_axis)),
            "complex parameters, z near 1 and far out": stratum(*[complex_box(30)] * 3, _EDGES),
            "complex parameters, z near exp(i pi / 3)": stratum(*[complex_box(30)] * 3, _HARD_RING),
            "conjugates, whole differences and polynomials": _related,
        },
        shares={"complex parameters to 30": 3, "complex parameters, z near exp(i pi / 3)": 0.2},
        traits=(),
        undefined="complex_gauss:gauss_undefined",
        slow=_COMPLEX_SLOW,
    ),
    all_complex_reference=all_complex.hyp2f1,
    brief=(
        "hyp2f1(a, b, c, z) is the Gauss function, the sum over n of (a)_n (b)_n z^n / ((c)_n n!), continued "
        "analytically (DLMF 15.2). a, b and c are real; z is real or complex. If a or b is 0, -1, -2, ... it "
        "is the polynomial that ends there, for any z, even if c is a negative integer no greater than it. "
        "Otherwise such a c is a pole, z = 1 needs c - a - b > 0, and z > 1 is a branch cut: real z gives "
        "infinity there, and for complex z the sign of the zero imaginary part picks the side."
    ),
)
