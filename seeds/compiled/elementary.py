"""Elementary functions without branches or calls, so that a loop over them can be vectorised.

Each reduces its argument (Cody and Waite, Software Manual for the Elementary Functions, 1980) and sums
Taylor's series. They are within two roundings of the true value.
"""

import math
from collections.abc import Callable
from typing import Any

import numba
import numpy as np

inlined = numba.njit(error_model="numpy", forceinline=True)
intrinsic: Callable[..., Any] = numba.extending.intrinsic


@intrinsic
def fma(typing: Any, a: Any, b: Any, c: Any) -> Any:
    return numba.float64(*[numba.float64] * 3), lambda context, builder, _, given: builder.fma(*given)


@inlined
def hypotenuse(x: float, y: float) -> float:
    """Correctly rounded, and faster than C's (Borges, An improved algorithm for hypot(a, b), 2019)."""
    size = abs(x) + abs(y)
    scale = 2.0**-600 if size > 1e140 else 2.0**600 if size < 1e-140 else 1.0
    a, b = max(abs(x), abs(y)) * scale, min(abs(x), abs(y)) * scale
    h = np.sqrt(fma(a, a, b * b))
    h -= (fma(-b, b, h * h - a * a) + fma(h, h, -h * h) - fma(a, a, -a * a)) / (2 * h)
    return np.inf if (abs(x) == np.inf) | (abs(y) == np.inf) else h / scale if size > 0 else size


@inlined
def half_power(x: float, exponent: float) -> float:
    """For a small whole number and a half."""
    if exponent == 0.5 and x == -np.inf:
        raise ArithmeticError("numpy's arrays and numbers differ here")
    whole = np.sqrt(x + 0.0 if x != -np.inf else np.inf) * abs(x) ** int(abs(exponent))
    return 1 / whole if exponent < 0 else whole


@intrinsic
def series(typing: Any, terms: Any, x: Any) -> Any:
    """A polynomial by Estrin's scheme, written out. Its highest term comes first."""

    def code(context: Any, builder: Any, _: Any, given: Any) -> Any:
        parts, power = [builder.extract_value(given[0], n) for n in range(len(terms))][::-1], given[1]
        while len(parts) > 1:
            highs = [builder.fmul(each, power, flags=["contract"]) for each in parts[1::2]]
            sums = [builder.fadd(*pair, flags=["contract"]) for pair in zip(parts[::2], highs, strict=False)]
            parts, power = sums + parts[2 * len(sums) :], builder.fmul(power, power)
        return parts[0]

    return x(terms, x), code


_EXPONENTIAL = tuple(1 / math.factorial(n) for n in range(13, 1, -1))


@numba.njit(fastmath={"contract"}, forceinline=True)
def exponential(x: float) -> float:
    x = -746.0 if x < -746.0 else 710.0 if x > 710.0 else x
    shifted = np.float64(x * 1.4426950408889634 + 1.5 * 2.0**52)  # Its last bits are k.
    k, power = shifted - 1.5 * 2.0**52, shifted.view(np.int64) - (0x4338 << 48)
    rest = x - k * 0.6931471803691238 - k * 1.9082149292705877e-10  # log 2, in two parts.
    half, other = np.int64((power >> 1) + 1023 << 52), np.int64(power - (power >> 1) + 1023 << 52)
    near_one = 1 + (rest + rest * rest * series(_EXPONENTIAL, rest))
    return near_one * half.view(np.float64) * other.view(np.float64)


_LOGARITHM = tuple(2 / n for n in range(21, 1, -2))


@inlined
def logarithm(x: float) -> float:
    """With x = 2^k (1 + f) and s = f / (2 + f), log(1 + f) is 2 artanh s, and 2 s is f - f s."""
    bits = np.float64(x * 2.0**54 if x < 1e-300 else x).view(np.int64)
    power = (bits - 0x3FE6A09E667F3BCD) >> 52  # Those are the bits of the root of a half.
    f, k = np.int64(bits - (power << 52)).view(np.float64) - 1, power - (54.0 if x < 1e-300 else 0.0)
    s = f / (2 + f)
    small = k * 1.9082149292705877e-10 - s * (f - s * s * series(_LOGARITHM, s * s))
    found = k * 0.6931471803691238 + (f + small)
    return found if (x > 0) & (x < np.inf) else -np.inf if x == 0 else np.nan if x < 0 else x


_SINE = tuple((-1) ** n / math.factorial(2 * n + 1) for n in range(8, 0, -1))
_COSINE = tuple((-1) ** n / math.factorial(2 * n) for n in range(9, 1, -1))


@inlined
def sine(x: float, quarters: int = 0) -> float:
    """Of x plus some quarter turns, for |x| up to 2^40. The reduced angle is r + low."""
    shifted = np.float64(x * (2 / np.pi) + 1.5 * 2.0**52)  # Its last bits are k.
    k, turn = shifted - 1.5 * 2.0**52, shifted.view(np.int64) + quarters
    rough, part = fma(-k, np.pi / 2, x), k * 6.123233995736766e-17  # pi / 2, in three parts.
    r, lost = rough - part, fma(-k, 6.123233995736766e-17, part) + k * 1.4973849048591698e-33
    low, z = (rough - r - part) + lost, r * r
    odd = r + fma(r * z, series(_SINE, z), low - low * z / 2)
    # cos(r + low) is 1 - r^2 / 2 - r low and the series. Each rounding of the first two terms is recovered.
    head = fma(-0.5, z, 1.0)
    roundings = fma(-0.5, z, 1 - head) - fma(r, r, -z) / 2
    even = head + fma(z * z, series(_COSINE, z), fma(-r, low, roundings))
    found = even if turn & 1 else x if x == 0 else odd
    return -found if turn & 2 else found


@inlined
def cosine(x: float) -> float:
    return sine(x, 1)


_ARCTANGENT = tuple((-1) ** n / (2 * n + 1) for n in range(20, 0, -1))


@inlined
def arctangent(y: float, x: float = 1.0) -> float:
    """The nearest multiple of pi / 4, and the angle from there, whose tangent is t."""
    steep, behind = abs(y) > abs(x), math.copysign(1.0, x) < 0
    a, b = abs(x) if steep else abs(y), abs(y) if steep else abs(x)
    diagonal, scale = (a / 0.4143 > b) | (a == np.inf), 0.5 if b > 1 else 1.0
    t = ((a - b) * scale if diagonal else a) / (a * scale + b * scale if diagonal else b)
    t, k = 0.0 if a == b else t, 1.0 if diagonal else 0.0
    t, k = -t if steep != behind else t, 2 - k if steep else k
    k = 4 - k if behind else k
    rest = t + fma(t * t * t, series(_ARCTANGENT, t * t), k * 3.061616997868383e-17)
    return math.copysign(k * (np.pi / 4) + rest, y)
