"""Logarithm, exponential and sine in double-double, and quick forms that carry a few bits beyond float64.

A large power or gamma function is kept as its logarithm. That needs about 20 digits if the result is to have
16, which is what the quick forms give.
"""

import decimal
import math
from collections.abc import Iterable
from fractions import Fraction
from typing import Any

import numpy as np

from numsearch.seeds.special.compiled import compiled
from numsearch.seeds.special.double_double import (
    Pair,
    add,
    add_float,
    divide,
    fma,
    multiply,
    multiply_float,
    ordered_sum,
    reciprocal,
    subtract,
    two_product,
    two_sum,
)


def pair_table(values: Iterable[Fraction | decimal.Decimal]) -> np.ndarray:
    """Exact numbers as rows of (high, low)."""
    return np.array([(float(x), float(Fraction(x) - Fraction(float(x)))) for x in values])


PI = (3.141592653589793, 1.2246467991473532e-16)
LOG_TWO = (0.6931471805599453, 2.3190468138462996e-17)
# log(256 / k) for k from 128 to 256.
_LOGS = pair_table(
    decimal.Context(prec=36).ln(decimal.Decimal(k / 256)).copy_negate() for k in range(128, 257)
)
# atanh(x) / x and sin(x) / x in powers of x^2, far enough for 2^-106 at x = 2^-9 and x = pi / 2.
_ATANH = pair_table(Fraction(1, 2 * k + 1) for k in range(6))
_SINE = pair_table(Fraction((-1) ** k, math.factorial(2 * k + 1)) for k in range(17))


@compiled
def polynomial(coefficients: np.ndarray, x: Pair) -> Pair:
    """The polynomial whose coefficients are the rows of a `pair_table`, by compensated Horner's rule."""
    high, low = 0.0, 0.0
    for k in range(len(coefficients) - 1, -1, -1):
        product = high * x[0]
        low = fma(low, x[0], fma(high, x[1], fma(high, x[0], -product)))
        high, lost = two_sum(product, coefficients[k, 0])
        low += lost + coefficients[k, 1]
    return ordered_sum(high, low)


@compiled
def _reduce_for_log(x: float) -> tuple[Pair, float]:
    """(log(x / (1 + r)), r) with r exact and at most 2^-8 in size (Tang 1990). x is positive and finite."""
    twos = -1023.0
    if x < 2.0**-1022:
        x, twos = x * 2.0**64, twos - 64.0
    bits = np.float64(x).view(np.int64)
    twos += bits >> 52
    mantissa = np.int64(bits & (2**52 - 1) | 1023 << 52).view(np.float64)
    k = int(256.0 / mantissa + 0.5)
    whole = twos * LOG_TWO[0]
    high, low = ordered_sum(whole, _LOGS[k - 128, 0])
    low += fma(twos, LOG_TWO[0], -whole) + fma(twos, LOG_TWO[1], _LOGS[k - 128, 1])
    return (high, low), fma(mantissa, k / 256.0, -1.0)


@compiled
def quick_log(x: Pair) -> Pair:
    """The logarithm of a positive real pair, to within 3e-21."""
    (high, low), r = _reduce_for_log(x[0])
    square = r * r
    tail = fma(square, fma(square, fma(r, -1 / 8, 1 / 7), fma(r, -1 / 6, 1 / 5)), fma(r, -1 / 4, 1 / 3))
    high, lost = two_sum(high, r)
    return ordered_sum(high, (low + lost + x[1] / x[0]) + square * fma(r, tail, -0.5))


@compiled
def log(x: Pair) -> Pair:
    """The logarithm of a positive real pair, to within 2^-104 times the larger of itself and one."""
    rough, r = _reduce_for_log(x[0])
    # DLMF 4.6.4
    ratio = divide((r, 0.0), ordered_sum(2.0, r))
    rest = multiply((2.0 * ratio[0], 2.0 * ratio[1]), polynomial(_ATANH, multiply(ratio, ratio)))
    return add(rough, add_float(rest, x[1] / x[0]))


@compiled
def split_exponent(x: Pair) -> tuple[Pair, float]:
    """(r, n) with exp(x) = exp(r) 2^n, n a whole number and r within log(2) / 2 of zero. x is real."""
    twos = np.rint(x[0] * (1.0 / LOG_TWO[0]))
    return subtract(x, multiply_float(LOG_TWO, twos)), twos


@compiled
def scaled_exp(x: Pair) -> tuple[Pair, float]:
    """(m, n) with exp(x) = m 2^n and m near one, for a real pair. It neither overflows nor underflows."""
    rest, twos = split_exponent(x)
    if not abs(rest[0]) < 1.0:
        return (math.nan, math.nan), 0.0
    rough = math.exp(rest[0])
    return ordered_sum(rough, rough * subtract(rest, log((rough, 0.0)))[0]), twos


@compiled
def times_power_of_two(x: Any, twos: float) -> Any:
    """x 2^twos for a float or a complex number. It overflows to infinity and underflows to zero."""
    left = int(min(twos, 2200.0)) if twos > -2200.0 else -2200
    while True:
        part = max(-1000, min(left, 1000))
        power = np.int64(part + 1023 << 52).view(np.float64)
        # x * power would multiply by power + 0j, which turns an infinite part into NaN.
        x = two_product(x, power)[0]
        left -= part
        if left == 0:
            return x


@compiled
def split_integer(x: Pair) -> tuple[float, Pair]:
    """The whole number nearest to a real pair below 2^52, and the exact rest."""
    whole = np.rint(x[0])
    return whole, ordered_sum(x[0] - whole, x[1])


@compiled
def parity(whole: float) -> float:
    """(-1)^whole."""
    return 1.0 - 2.0 * abs(whole - 2.0 * np.rint(0.5 * whole))


@compiled
def sinpi(x: Pair) -> Pair:
    """sin(pi x) for a real pair, with a small relative error also next to its zeros."""
    whole, rest = split_integer(x)
    angle = multiply(PI, rest)
    return multiply_float(multiply(angle, polynomial(_SINE, multiply(angle, angle))), parity(whole))


@compiled
def cospi(x: Pair) -> Pair:
    return sinpi(add_float(x, 0.5))


@compiled
def square_root(x: Pair) -> Pair:
    """The principal square root of a positive or complex pair, by one Newton step."""
    rough = x[0] ** 0.5
    return ordered_sum(rough, subtract(x, two_product(rough, rough))[0] * reciprocal(rough + rough))
