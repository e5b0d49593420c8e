"""Reference values of hyp2f1, hyp1f1 and hyperu where any argument may be complex.

On a cut, the sign of the last argument's zero imaginary part picks the side. Where a lower parameter is a
pole, and at the singular points, there is no reference.
"""

import math
from fractions import Fraction

from flint import acb

from numsearch.scorers.proved import proved


def hyp2f1(a: complex, b: complex, c: complex, z: complex) -> complex | None:
    if math.copysign(1.0, z.imag) > 0:  # On the cut, flint takes the limit from below.
        return _conjugate(hyp2f1(a.conjugate(), b.conjugate(), c.conjugate(), z.conjugate()))
    # Flint cannot tell from a rounded difference that it is a whole number.
    ab, ac, bc, abc = _is_whole(a, -b), _is_whole(a, -c), _is_whole(b, -c), _is_whole(a, b, -c)
    return proved(lambda: acb(z).hypgeom_2f1(a, b, c, ab=ab, ac=ac, bc=bc, abc=abc))


def hyp1f1(a: complex, b: complex, z: complex) -> complex | None:
    return None if _is_whole(b) and b.real <= 0 else proved(lambda: acb(z).hypgeom_1f1(a, b))


def hyperu(a: complex, b: complex, z: complex) -> complex | None:
    if math.copysign(1.0, z.imag) < 0:  # On the cut, flint takes the limit from above.
        return _conjugate(hyperu(a.conjugate(), b.conjugate(), z.conjugate()))
    return proved(lambda: acb(z).hypgeom_u(a, b))


def _conjugate(value: complex | None) -> complex | None:
    return None if value is None else value.conjugate()


def _is_whole(*terms: complex) -> bool:
    real, imaginary = (sum(Fraction(getattr(x, part)) for x in terms) for part in ("real", "imag"))
    return imaginary == 0 and real == round(real)
