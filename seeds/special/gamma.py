"""The gamma function of a real pair, in a form that cannot overflow.

A value is kept as a logarithm and a factor. The factor carries the sign, is exactly zero where the value is,
and is otherwise far from overflow and underflow. A product of gamma functions and powers then needs one
exponential in all.
"""

import math
from fractions import Fraction
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from numsearch.seeds.special.compiled import compiled
from numsearch.seeds.special.double_double import (
    Pair,
    add,
    add_float,
    divide,
    fma,
    multiply,
    multiply_float,
    negate,
    ordered_sum,
    subtract,
    two_sum,
)
from numsearch.seeds.special.elementary import (
    LOG_TWO,
    PI,
    log,
    pair_table,
    parity,
    polynomial,
    quick_log,
    sinpi,
    split_integer,
)

HALF_LOG_TWO_PI = (0.9189385332046728, -3.8782941580672414e-17)
LOG_RESCALE = (128 * LOG_TWO[0], 128 * LOG_TWO[1])
# B(2k) / (2k (2k - 1)), DLMF 5.11.1. The first one left out is below 2^-106 from x = 20.
STIRLING = pair_table(
    Fraction(bernoulli) / (2 * k * (2 * k - 1))
    for k, bernoulli in enumerate(
        (
            *("1/6", "-1/30", "1/42", "-1/30", "5/66", "-691/2730", "7/6", "-3617/510", "43867/798"),
            *("-174611/330", "854513/138", "-236364091/2730", "8553103/6", "-23749461029/870"),
            "8615841276005/14322",
        ),
        start=1,
    )
)
# sin(pi x) / (pi x) in powers of x^2, after the leading one.
_SINC = tuple((-(math.pi**2)) ** k / math.factorial(2 * k + 1) for k in range(1, 11))


@compiled
def reciprocal_gamma(x: Pair) -> tuple[Pair, Pair]:
    """(logarithm, factor) with 1 / Gamma(x) = factor * exp(-logarithm), in double-double.

    The relative error is about 2^-104 times the larger of the logarithm and 60.
    """
    reflected = x[0] < -8.0
    y = add_float(negate(x), 1.0) if reflected else x
    factor = (1.0, 0.0)
    while y[0] < 20.0:  # DLMF 5.5.1
        factor = multiply(factor, y)
        y = add_float(y, 1.0)
    inverse = divide((1.0, 0.0), y)
    tail = multiply(inverse, polynomial(STIRLING, multiply(inverse, inverse)))
    logarithm = add(subtract(multiply(add_float(y, -0.5), log(y)), y), add(tail, HALF_LOG_TWO_PI))
    below = (1.0, 0.0)
    if reflected:  # DLMF 5.5.3
        whole, rest = split_integer(x)
        # A subnormal number would not survive a multiplication by pi.
        sine = multiply_float(rest, parity(whole)) if abs(rest[0]) < 1e-20 else divide(sinpi(x), PI)
        logarithm, factor, below = negate(logarithm), sine, factor
    while 0.0 < abs(factor[0]) < 2.0**-100:
        logarithm, factor = add(logarithm, LOG_RESCALE), (factor[0] * 2.0**128, factor[1] * 2.0**128)
    return logarithm, divide(factor, below)


@compiled(forceinline=True)
def _rising_eight(y: float, low: float) -> float:
    """y (y + 1) ... (y + 7), which is u (u + 12) (u + 6) (u + 10) with u = y (y + 7)."""
    seventh, lost = two_sum(y, 7.0)
    u = y * seventh
    u_low = fma(y, seventh, -u) + fma(y, lost, low * (y + seventh))
    return fma(u, u + 12.0, u_low * (2.0 * u + 12.0)) * fma(u, u + 16.0, fma(u_low, 2.0 * u + 16.0, 60.0))


@compiled(forceinline=True)
def _quick_stirling(y: float, low: float) -> Pair:
    """log Gamma(y + low) for y >= 8, as (y - 1/2) (log y - 1) + log(2 pi) / 2 - 1/2 + tail + low psi(y)."""
    inverse = 1.0 / y
    tail = 0.0
    for k in range(8, -1, -1):
        tail = fma(tail, inverse * inverse, STIRLING[k, 0])
    log_high, log_low = quick_log((y, 0.0))
    product = (y - 0.5) * (log_high - 1.0)
    small = fma(y - 0.5, log_high - 1.0, -product) + fma(y - 0.5, log_low, low * (log_high - 0.5 * inverse))
    high, lost = ordered_sum(product, fma(tail, inverse, HALF_LOG_TWO_PI[0] - 0.5))
    return high, lost + small + HALF_LOG_TWO_PI[1]


@compiled(forceinline=True)
def _quick_reflection(x: Pair) -> float:
    """-x sin(pi x) / pi, which is 1 / (Gamma(x) Gamma(-x)) by DLMF 5.5.3."""
    whole, (rest, low) = split_integer(x)
    square, sinc = rest * rest, 0.0
    for k in range(9, -1, -1):
        sinc = fma(sinc, square, _SINC[k])
    sine = fma(rest * square, sinc, low * fma(square, -4.0, 1.0)) + rest
    return -parity(whole) * fma(sine, x[0], sine * x[1])


def _new_lanes(typing_context: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return cgutils.alloca_once(builder, context.get_value_type(types.float64), size=8)

    return types.CPointer(types.float64)(), generate


# Room for eight floats on the caller's stack.
_lanes: Any = intrinsic(_new_lanes)


@compiled
def quick_gamma_ratios(arguments: tuple[Pair, ...]) -> tuple[tuple[Pair, float], tuple[Pair, float]]:
    """Gamma(p) Gamma(q) / (Gamma(r) Gamma(s)) for each half (p, q, r, s) of eight arguments.

    Each is (logarithm, factor) for factor * exp(logarithm). Its relative error is about 4e-16, plus 3e-21
    times the size of the arguments.
    """
    highs, lows, factors, divisors = _lanes(), _lanes(), _lanes(), _lanes()
    for k, (high, low) in enumerate(arguments):
        highs[k], lows[k] = high, low
    # Weights of zero and one stand for branches, so that this loop is vectorised. That trebles its speed.
    for k in range(8):
        sign = math.copysign(1.0, highs[k])
        y, low = abs(highs[k]), sign * lows[k]
        shifted, reflected = 0.5 - math.copysign(0.5, y - 8.0), 0.5 - 0.5 * sign
        rising = fma(shifted, _rising_eight(shifted * y, shifted * low), 1.0 - shifted)
        factors[k] = fma(reflected, _quick_reflection((highs[k], lows[k])), (1.0 - reflected) * rising)
        divisors[k] = fma(reflected, rising, 1.0 - reflected)
        y, lost = two_sum(8.0 * shifted, y)
        high, low = _quick_stirling(y, low + lost)
        highs[k], lows[k] = sign * high, sign * low
    # Now 1 / Gamma is exp(-high - low) * factor / divisor, unless a tiny number has underflowed.
    for k, (x, _) in enumerate(arguments):
        if abs(x) < 1e-18:
            highs[k], lows[k], factors[k], divisors[k] = 0.0, 0.0, x, 1.0
        while 0.0 < abs(factors[k]) < 2.0**-100:
            highs[k], lows[k] = add((highs[k], lows[k]), LOG_RESCALE)
            factors[k] *= 2.0**128
    earlier = latest = ((0.0, 0.0), 0.0)
    for k in (0, 4):
        above = add((highs[k], lows[k]), (highs[k + 1], lows[k + 1]))
        below = add((highs[k + 2], lows[k + 2]), (highs[k + 3], lows[k + 3]))
        top = divisors[k] * divisors[k + 1] * factors[k + 2] * factors[k + 3]
        bottom = factors[k] * factors[k + 1] * divisors[k + 2] * divisors[k + 3]
        earlier, latest = latest, (subtract(above, below), top / bottom)
    return earlier, latest
