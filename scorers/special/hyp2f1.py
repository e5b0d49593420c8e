"""Reference values of the Gauss function 2F1, from python-flint's ball arithmetic.

The conventions are scipy's. When a or b is one of 0, -1, -2, ... the function is the polynomial that ends
there, even if c is a negative integer, provided that the sum ends no later than its pole. On the cut z > 1
the sign of a complex z's zero imaginary part picks the side.
"""

import math
from fractions import Fraction

from flint import acb, arb

from numsearch.scorers.proved import proved

# Flint takes seconds or more beyond this.
_LARGEST_PARAMETER = 1e5


def reference(a: float, b: float, c: float, z: float | complex) -> float | complex | None:
    """2F1(a, b; c; z), of the type of z. None if it has no such value, or none that flint can prove."""
    if not all(abs(x) <= _LARGEST_PARAMETER for x in (a, b, c)) or not math.isfinite(
        abs(z.real) + abs(z.imag)
    ):
        return None
    if not _is_defined(a, b, c, z):
        return None
    # On the cut, flint takes the limit from below.
    value = proved(lambda: _evaluate(a, b, c, acb(z.real, -abs(z.imag))))
    if value is None:
        return None
    if not isinstance(z, complex):
        return value.real
    return value.conjugate() if math.copysign(1.0, z.imag) > 0 else value


def _degree(x: float | Fraction) -> float:
    return -float(x) if x <= 0 and x == int(x) else math.inf


def _is_defined(a: float, b: float, c: float, z: float | complex) -> bool:
    last, pole = min(_degree(a), _degree(b)), _degree(c)
    if min(last, pole) < math.inf:
        return last <= pole
    if z == 1:
        return Fraction(c) - Fraction(a) - Fraction(b) > 0
    if isinstance(z, complex) or z < 1:
        return True
    return any(q == int(q) and _degree(Fraction(c) - Fraction(p)) < math.inf for p, q in ((a, b), (b, a)))


def _evaluate(a: float, b: float, c: float, z: acb) -> acb:
    last = min(_degree(a), _degree(b))
    if _degree(c) < math.inf:
        return _polynomial(a, b, c, z, int(last))
    if z == 1 and last == math.inf:  # DLMF 15.4.20, which flint fails to apply at some zeros.
        return acb(c).gamma() * (acb(c) - a - b).gamma() * (acb(c) - a).rgamma() * (acb(c) - b).rgamma()
    # Flint cannot tell from a rounded difference that it is a whole number.
    p, q, r = map(Fraction, (a, b, c))
    ab, ac, bc, abc = (x.denominator == 1 for x in (p - q, p - r, q - r, p + q - r))
    return z.hypgeom_2f1(a, b, c, ab=ab, ac=ac, bc=bc, abc=abc)


def _polynomial(a: float, b: float, c: float, z: acb, last: int) -> acb:
    p, q, r = arb(a), arb(b), arb(c)
    total = acb(1)
    for n in reversed(range(last)):
        total = 1 + total * z * ((p + n) * (q + n) / ((r + n) * (n + 1)))
    return total
