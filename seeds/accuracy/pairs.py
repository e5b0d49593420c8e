"""Compensated arithmetic throughout a formula: each value is a float, and what rounding it lost.

The sum of the two is right to about 100 bits of the operands (Dekker, "A floating-point technique for
extending the available precision", 1971). Infinities, NaN and the ends of the range are as in float64.
"""

import math
from typing import Any

import numpy as np
from scipy import special

from numsearch.seeds.accuracy.rounding import product_error, sum_error


class Pair:
    """high + low, where low is what rounding that sum to a float would lose."""

    __array_ufunc__ = None

    def __init__(self, high: Any, low: Any = 0.0) -> None:
        low = np.where(np.isfinite(low), low, 0.0)
        self.high = high + low
        self.low = low - (self.high - high)

    def __neg__(self) -> "Pair":
        return Pair(-self.high, -self.low)

    def __add__(self, other: Any) -> "Pair":
        b = _pair(other)
        return Pair(self.high + b.high, sum_error(self.high, b.high) + (self.low + b.low))

    def __mul__(self, other: Any) -> "Pair":
        b = _pair(other)
        cross = self.high * b.low + self.low * b.high
        return Pair(self.high * b.high, product_error(self.high, b.high) + cross)

    def __sub__(self, other: Any) -> "Pair":
        return self + -other

    def __truediv__(self, other: Any) -> "Pair":
        b = _pair(other)
        quotient = self.high / b.high
        return Pair(quotient, (self - b * quotient).high / b.high)

    def __pow__(self, whole: int) -> "Pair":
        if whole < 2:
            return self if whole == 1 else Pair(1.0) / self**-whole
        return (self * self) ** (whole // 2) * self if whole % 2 else (self * self) ** (whole // 2)

    __radd__, __rmul__ = __add__, __mul__

    def __rsub__(self, other: Any) -> "Pair":
        return -self + other

    def __rtruediv__(self, other: Any) -> "Pair":
        return Pair(other) / self


def _pair(number: Any) -> Pair:
    return number if isinstance(number, Pair) else Pair(number)


PI = Pair(np.pi, 1.2246467991473532e-16)
_LOG_OF_2 = Pair(0.6931471805599453, 2.3190468138462996e-17)
# B(2k) / (2k (2k - 1)), the coefficients of Stirling's series (DLMF 5.11.1).
_STIRLING = (
    *((1, 12), (-1, 360), (1, 1260), (-1, 1680), (1, 1188), (-691, 360360), (1, 156), (-3617, 122400)),
    *((43867, 244188), (-174611, 125400), (77683, 5796), (-236364091, 1506960)),
)


def pair_float(x: Pair) -> Any:
    return x.high


def pair_where(condition: Any, a: Any, b: Any) -> Pair:
    a, b = _pair(a), _pair(b)
    return Pair(np.where(condition, a.high, b.high), np.where(condition, a.low, b.low))


def pair_abs(x: Pair) -> Pair:
    return pair_where(x.high < 0, -x, x)


def pair_sqrt(x: Pair) -> Pair:
    root = np.sqrt(x.high)
    return Pair(root, (x - Pair(root) * root).high / (2 * root))


def _taylor(x: Pair, orders: range, paired: int) -> Pair:
    """The sum of x**k / orders[k]!. Past the first `paired` terms, floats are enough."""
    total: Any = 0.0
    for k, order in reversed(list(enumerate(orders))):
        factorial = float(math.factorial(order))
        total = x * total + Pair(1.0) / factorial if k < paired else x.high * total + 1 / factorial
    return total


def _small_expm1(x: Pair) -> Pair:
    """For |x| under 0.4: Taylor's series at x/32, and then five doublings of the argument."""
    x = Pair(x.high / 32, x.low / 32)
    total = x * _taylor(x, range(1, 13), 6)
    for _ in range(5):
        total *= total + 2
    return total


def pair_exp(x: Pair) -> Pair:
    x = pair_where(np.abs(x.high) > 800, np.copysign(800, x.high), x)
    doublings = np.rint(np.nan_to_num(x.high) / _LOG_OF_2.high).astype(int)
    rest = _small_expm1(x - _LOG_OF_2 * doublings) + 1
    return Pair(np.ldexp(rest.high, doublings), np.ldexp(rest.low, doublings))


def pair_expm1(x: Pair) -> Pair:
    return pair_where(np.abs(x.high) < 0.4, _small_expm1(x), pair_exp(x) - 1)


def pair_log(x: Pair) -> Pair:
    """One step of Newton's method from numpy's value."""
    guess = np.log(x.high)
    return Pair(guess, (x * pair_exp(Pair(-guess)) - 1).high)


def pair_log1p(x: Pair) -> Pair:
    guess = np.log1p(x.high)
    near = Pair(guess, (x - _small_expm1(Pair(guess))).high / (1 + x.high))
    return pair_where(np.abs(guess) < 0.4, near, pair_log(x + 1))


def pair_sin(x: Pair) -> Pair:
    """Taylor's series, after whole half turns. Past 2**40 of those, numpy's sine of each part."""
    turns = np.rint(x.high / np.pi)
    rest = x - PI * turns
    total = _taylor(-(rest * rest), range(1, 34, 2), 10)
    far = np.sin(x.high) * np.cos(x.low) + np.cos(x.high) * np.sin(x.low)
    return pair_where(np.abs(turns) < 2**40, total * rest * (1 - 2 * (turns % 2)), far)


def pair_cos(x: Pair) -> Pair:
    return 1 - 2 * pair_sin(x * 0.5) ** 2


def pair_arctan2(y: Pair, x: Pair) -> Pair:
    guess = np.arctan2(y.high, x.high)
    across = y * pair_cos(Pair(guess)) - x * pair_sin(Pair(guess))
    return Pair(guess, across.high / np.hypot(x.high, y.high))


def pair_erfc(x: Pair) -> Pair:
    """The midpoint rule on DLMF 7.7.1 with a step h of 3/8, and the residue of its pole.

    The rule's error is exp(-(pi/h)**2) (Hunter and Regan, Math. Comp. 26, 1972).
    """
    step, square, total = 3 / 8, x * x, Pair(0.0)
    nodes = ((np.arange(23) + 0.5) * step) ** 2
    weights = pair_exp(Pair(-nodes))
    for node, high, low in zip(nodes, weights.high, weights.low, strict=True):
        total += Pair(high, low) / (square + node)
    pole = pair_where(x.high < np.pi / step, 2 / (pair_exp(x * PI * 2 / step) + 1), 0.0)
    return pair_where(
        np.abs(x.high) > 30, 1 - np.sign(x.high), pair_exp(-square) * total * x * (2 * step) / PI + pole
    )


def pair_gammaln(x: Pair) -> Pair:
    """Stirling's series, at 20 or more. At its zeros and below 0, scipy's value."""
    small, rising, total = x.high < 20, x, Pair(0.0)
    for n in range(1, 20):
        rising *= x + n
    z = x + 20.0 * small
    for above, below in reversed(_STIRLING):
        total = total / (z * z) + Pair(float(above)) / below
    total = (z - 0.5) * pair_log(z) - z + pair_log(PI * 2) * 0.5 + total / z
    is_plain = (x.high <= 0) | (((x - 1) * (x - 2)).high == 0)
    return pair_where(~is_plain, total - pair_log(pair_where(small, rising, 1.0)), special.gammaln(x.high))


def pair_gamma(x: Pair) -> Pair:
    return pair_where(x.high > 0, pair_exp(pair_gammaln(x)), special.gamma(x.high))
