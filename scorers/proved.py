"""From python-flint's ball arithmetic to a float64 value that is proved."""

import math
from collections.abc import Callable
from fractions import Fraction

from flint import acb, arb, ctx

# A ball this narrow fixes the nearest float, but for a tie within a thousandth of its last place.
_PROVED_BITS = 63
_FIRST_BITS = 128
# Anything below half the smallest subnormal number rounds to zero.
_UNDERFLOW = -1075


def proved(evaluate: Callable[[], arb | acb], most_bits: int = 2**14) -> complex | None:
    """The rounded value of the ball that `evaluate` gives, at a precision that doubles until it is narrow.

    None if `most_bits` are too few. Past float64's range the value is infinity or zero.
    """
    bits = _FIRST_BITS
    while bits <= most_bits:
        with ctx.workprec(bits):
            ball = acb(evaluate())
            if is_narrow(ball):
                # The error is relative to the modulus, so the smaller part may have no known sign.
                return complex(
                    *(0.0 if 0 in part else nearest_float(part) for part in (ball.real, ball.imag))
                )
        bits *= 2
    return None


def is_narrow(ball: arb | acb) -> bool:
    """Whether the ball fixes a float64 value. For a complex one, that is relative to its modulus."""
    return ball.is_finite() and (
        ball.rel_accuracy_bits() >= _PROVED_BITS or ball.abs_upper() < arb(2) ** _UNDERFLOW
    )


def nearest_float(ball: arb) -> float:
    """The midpoint, correctly rounded also where it overflows or is subnormal."""
    mantissa, exponent = map(int, ball.mid().man_exp())
    if mantissa.bit_length() + exponent < _UNDERFLOW:
        return 0.0
    try:
        return float(mantissa * Fraction(2) ** min(exponent, 1024))
    except OverflowError:
        return math.inf if mantissa > 0 else -math.inf
