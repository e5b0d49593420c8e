"""Reference values of the confluent hypergeometric functions, from python-flint's ball arithmetic.

The precision rises until the ball proves the float64 value. Where scipy's answer is a convention, as at a
pole, there is no reference.
"""

import math
from collections.abc import Callable

from flint import acb, arb

from numsearch.scorers.proved import proved


def hyp1f1(a: float, b: float, x: float) -> float | None:
    """Kummer's M(a, b, x). With a negative integer b it is the polynomial, if a ends the series in time."""
    if _is_pole(b) and not (_is_pole(a) and b <= a < 0):
        return None
    return _proved(lambda: _kummer(arb(a), arb(b), arb(x)))


def hyperu(a: float, b: float, x: float) -> float | None:
    """Tricomi's U(a, b, x), for positive x and for its finite limit at zero."""
    if x < 0 or (x == 0 and b >= 1):
        return None
    if x == 0:  # DLMF 13.2.22
        return _proved(lambda: (1 - arb(b)).gamma() * (arb(a) - b + 1).rgamma())
    if _is_pole(a) and a > -1000:  # DLMF 13.2.7. Unlike flint's series in 1 / x, it can be exactly zero.
        return _proved(lambda: _tricomi_polynomial(int(-a), arb(b), arb(x)))
    return _proved(lambda: _tricomi(arb(a), arb(b), arb(x)))


def pbdv(v: float, x: float) -> complex | None:
    """The parabolic cylinder function and its derivative, as `complex(D_v(x), D_v'(x))`."""
    value = _proved(lambda: _damped(_hermite(arb(v), arb(x)), x))
    # DLMF 12.8.2
    slope = _proved(lambda: _damped(v * _hermite(arb(v) - 1, arb(x)) - _hermite(arb(v), arb(x)) * x / 2, x))
    return None if value is None or slope is None else complex(value, slope)


def _is_pole(x: float) -> bool:
    return x <= 0 and x == math.floor(x)


def _kummer(a: arb, b: arb, x: arb) -> arb:
    if a.is_integer() and -1000 < a <= 0:
        return _tricomi_polynomial(int(-float(a)), b, x) / (1 + a - b).rising(-a)
    if (b - a).is_integer() and -1000 < b - a <= 0:  # DLMF 13.2.39
        return x.exp() * _kummer(b - a, b, -x)
    return acb(x).hypgeom_1f1(acb(a), acb(b)).real


def _tricomi(a: arb, b: arb, x: arb) -> arb:
    # Where precision is short, flint's real functions turn to a quadrature that can take seconds.
    return acb(x).hypgeom_u(acb(a), acb(b)).real


def _tricomi_polynomial(degree: int, b: arb, x: arb) -> arb:
    """U(-degree, b, x) by Horner's rule with no division, so that enough precision makes it exact."""
    total, rising = arb(1), arb(1)
    for k in range(1, degree + 1):
        rising *= -(b + (degree - k))
        total = total * x + rising * math.comb(degree, k)
    return total


def _damped(value: arb, x: float) -> arb:
    return value * (-arb(x) * x / 4).exp()


def _hermite(v: arb, x: arb) -> arb:
    """exp(x^2 / 4) D_v(x)."""
    z = x * x / 2
    if v.is_integer() and 0 <= v < 2000:  # DLMF 13.6.16-17
        half, parity = divmod(int(float(v)), 2)
        return arb(2) ** half * x**parity * _tricomi_polynomial(half, arb(0.5 + parity), z)
    scale = arb(2) ** (v / 2)
    if x > 1:  # DLMF 12.7.14
        return scale * _tricomi(-v / 2, arb(0.5), z)
    # DLMF 12.4.1
    even = _kummer(-v / 2, arb(0.5), z) * ((1 - v) / 2).rgamma()
    odd = _kummer((1 - v) / 2, arb(1.5), z) * (-v / 2).rgamma() * x * arb(2).sqrt()
    return scale * arb.pi().sqrt() * (even - odd)


def _proved(evaluate: Callable[[], arb]) -> float | None:
    value = proved(evaluate)
    return None if value is None else value.real
