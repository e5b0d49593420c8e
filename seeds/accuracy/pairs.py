"""Compensated arithmetic throughout a formula: each value is a float, and what rounding it lost.

The sum of the two is right to about 100 bits of the operands (Dekker, "A floating-point technique for
extending the available precision", 1971). Infinities, NaN and the ends of the range are as in float64.
A function goes by Taylor's series from the nearest entry of a table, which is computed at its first use.
"""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import special

from numsearch.seeds.accuracy.rounding import product_error, sum_error

_BLOCK = 8000


def in_blocks(formula: Callable[..., Any]) -> Callable[..., Any]:
    """Runs a formula on so few points at a time that its many steps stay in the processor's cache."""

    @functools.wraps(formula)
    def whole(*arrays: Any) -> Any:
        if (count := -(-arrays[0].size // _BLOCK)) <= 1:
            return formula(*arrays)
        blocks = zip(*(np.array_split(array.ravel(), count) for array in arrays), strict=True)
        return np.concatenate([formula(*block) for block in blocks]).reshape(arrays[0].shape)

    return whole


class Pair:
    """high + low, where low is a few last places of high at most, and counts as 0 if it is not finite."""

    __array_ufunc__ = None

    def __init__(self, high: Any, low: Any = 0.0) -> None:
        self.high, self.low = high, low

    def __getitem__(self, index: Any) -> "Pair":
        return Pair(self.high[index], self.low[index])

    def __neg__(self) -> "Pair":
        return Pair(-self.high, -self.low)

    def __add__(self, b: Any) -> "Pair":
        high, low = (b.high, self.low + b.low) if isinstance(b, Pair) else (b, self.low)
        return _sum(self.high + high, sum_error(self.high, high) + low)

    def __mul__(self, b: Any) -> "Pair":
        if not isinstance(b, Pair):
            return Pair(self.high * b, product_error(self.high, b) + self.low * b)
        cross = self.high * b.low + self.low * b.high
        return Pair(self.high * b.high, product_error(self.high, b.high) + cross)

    def __sub__(self, other: Any) -> "Pair":
        return self + -other

    def __truediv__(self, other: Any) -> "Pair":
        b = _pair(other)
        back = b * (quotient := np.divide(self.high, b.high))
        return Pair(quotient, (self.high - back.high - back.low + self.low) / b.high)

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


def _sum(large: Any, small: Any) -> Pair:
    if not (finite := np.isfinite(small)).all():
        small = np.where(finite, small, 0.0)
    high = large + small
    return Pair(high, small - (high - large))


PI = Pair(np.pi, 1.2246467991473532e-16)
_LOG_OF_2 = Pair(0.6931471805599453, 2.3190468138462996e-17)
# B(2k) / (2k (2k - 1)), the coefficients of Stirling's series (DLMF 5.11.1).
STIRLING = (
    *((1, 12), (-1, 360), (1, 1260), (-1, 1680), (1, 1188), (-691, 360360), (1, 156), (-3617, 122400)),
    *((43867, 244188), (-174611, 125400), (77683, 5796), (-236364091, 1506960)),
)
# The entries of a table, to each doubling of exp, each quarter turn of sin, and each unit of erfcx.
_STEPS, _ERFCX_STEPS = 4096, 256


def pair_float(x: Pair) -> Any:
    return _sum(x.high, x.low).high


def pair_where(condition: Any, a: Any, b: Any) -> Pair:
    a, b = _pair(a), _pair(b)
    return Pair(np.where(condition, a.high, b.high), np.where(condition, a.low, b.low))


def pair_abs(x: Pair) -> Pair:
    return Pair(np.abs(x.high), x.low * np.sign(x.high))


def pair_floor(x: Pair) -> Pair:
    x = _sum(x.high, x.low)
    return _sum(whole := np.floor(x.high), np.floor(x.low) * (whole == x.high))


def pair_sqrt(x: Pair) -> Pair:
    root = np.sqrt(x.high)
    return _sum(root, (x.high - root * root - product_error(root, root) + x.low) / (2 * root))


def _horner(x: Pair, coefficients: Sequence[Pair], paired: int) -> Pair:
    """A polynomial, from its constant up. Past the first `paired` terms, floats are enough."""
    total: Any = 0.0
    for k, coefficient in reversed(list(enumerate(coefficients))):
        total = x * total + coefficient if k < paired else x.high * total + coefficient.high
    return total


@functools.cache
def _over_factorials(*orders: int) -> list[Pair]:
    return [Pair(1.0) / math.prod(range(2, order + 1), start=Pair(1.0)) for order in orders]


@functools.cache
def _powers_of_2() -> Pair:
    return _horner(_LOG_OF_2 * (np.arange(_STEPS) / _STEPS), _over_factorials(*range(28)), 28)


def _exp_parts(x: Pair) -> tuple[Pair, Pair]:
    """a and b such that exp(x) is a * (1 + b), where b is small, and a is exactly 1 near 0."""
    x = Pair(np.clip(x.high, -800, 800), x.low * (np.abs(x.high) < 800))
    steps = np.rint(np.where(np.isnan(x.high), 0, x.high) * (_STEPS / _LOG_OF_2.high))
    rest, whole = x - _LOG_OF_2 * (steps / _STEPS), steps.astype(np.int32)
    entry, doublings = _powers_of_2()[whole & (_STEPS - 1)], whole // _STEPS
    near = Pair(np.ldexp(entry.high, doublings), np.ldexp(entry.low, doublings))
    return near, rest * _horner(rest, _over_factorials(*range(1, 8)), 3)


def pair_exp(x: Pair) -> Pair:
    near, growth = _exp_parts(x)
    return near * (growth + 1)


def pair_expm1(x: Pair) -> Pair:
    near, growth = _exp_parts(x)
    return pair_where(np.isinf(near.high), near, near - 1 + near * growth)


def pair_log(x: Pair) -> Pair:
    """One step of Newton's method from numpy's value."""
    guess = np.log(x.high)
    return _sum(guess, (x * pair_exp(Pair(-guess)) - 1).high)


def pair_log1p(x: Pair) -> Pair:
    far = np.less(x.high, -0.5)
    guess = np.where(far, np.log((x + 1).high), np.log1p(x.high))
    near, growth = _exp_parts(Pair(guess))
    gap = (x + 1.0 * far) - (near - 1.0 * ~far) - near * growth
    return _sum(guess, gap.high / (near.high * (1 + growth.high)))


@functools.cache
def _sines() -> Pair:
    """Over a whole turn, from those of its first quarter."""
    steps = np.arange(4 * _STEPS)
    folded = _STEPS - np.abs(steps % (2 * _STEPS) - _STEPS)
    x = PI * (np.arange(_STEPS + 1) / (2 * _STEPS))
    quarter = x * _horner(-(x * x), _over_factorials(*range(1, 36, 2)), 18)
    return pair_where(folded == _STEPS, 1.0, quarter[folded]) * np.where(steps < 2 * _STEPS, 1.0, -1.0)


def _sin_after(x: Pair, *quarter_turns: int) -> list[Pair]:
    """The sine of x plus each of these. Past 2**40, from numpy's sine and cosine of each part."""
    near = np.abs(x.high) < 2**40
    steps = np.rint(np.where(near, x.high, 0) * (2 * _STEPS / np.pi))
    rest, whole = x - PI * (steps / (2 * _STEPS)), steps.astype(np.int64)
    square, results = -(rest * rest), []
    sin = rest * _horner(square, _over_factorials(1, 3, 5, 7), 2)
    cos = _horner(square, _over_factorials(0, 2, 4, 6), 2)
    for turns in quarter_turns:
        value, slope = (_sines()[(whole + n * _STEPS) & (4 * _STEPS - 1)] for n in (turns, turns + 1))
        result = value * cos + slope * sin
        if not near.all():
            far = np.exp(1j * x.high) * np.exp(1j * np.nan_to_num(x.low)) * 1j**turns
            result = pair_where(near, result, far.imag)
        results.append(result)
    return results


def pair_sin(x: Pair) -> Pair:
    return _sin_after(x, 0)[0]


def pair_cos(x: Pair) -> Pair:
    return _sin_after(x, 1)[0]


def pair_tan(x: Pair) -> Pair:
    sin, cos = _sin_after(x, 0, 1)
    return sin / cos


def pair_arctan2(y: Pair, x: Pair) -> Pair:
    sin, cos = _sin_after(Pair(guess := np.arctan2(y.high, x.high)), 0, 1)
    return _sum(guess, (y * cos - x * sin).high / (x.high * cos.high + y.high * sin.high))


@functools.cache
def _erfcx_series() -> list[Pair]:
    """Taylor's coefficients at each entry up to 32, by the equation y' = 2xy - 2/sqrt(pi).

    The values are the midpoint rule on DLMF 7.7.1 with a step h of 3/8, and the residue of its pole. The
    rule's error is exp(-(pi/h)**2) (Hunter and Regan, Math. Comp. 26, 1972).
    """
    x, h = np.arange(32 * _ERFCX_STEPS + 1) / _ERFCX_STEPS, 3 / 8
    nodes = ((np.arange(23) + 0.5) * h) ** 2
    total = sum((pair_exp(Pair(-node)) / (x * x + node) for node in nodes), Pair(0.0))
    near = Pair(np.minimum(x, 9))
    pole = pair_where(x < np.pi / h, 2 * pair_exp(near * near) / (pair_exp(near * PI * 2 / h) + 1), 0.0)
    series = [-1 / pair_sqrt(PI), total * x * (2 * h) / PI + pole]
    for n in range(1, 12):
        series.append((series[-1] * x + series[-2]) * 2 / n)
    return series[1:]


def _erfcx_of_size(x: Pair) -> Pair:
    """At |x|. Past the table, the asymptotic series of DLMF 7.12.1."""
    x = pair_abs(x)
    steps = np.rint(np.fmin(x.high, 32) * _ERFCX_STEPS).astype(int)
    value = _horner(x - steps / _ERFCX_STEPS, [column[steps] for column in _erfcx_series()], 6)
    if not np.any(far := x.high > 32):
        return value
    odd_products = [Pair(float(math.prod(range(1, 2 * n, 2)))) for n in range(14)]
    return pair_where(far, _horner(-0.5 / x / x, odd_products, 6) / x / pair_sqrt(PI), value)


def pair_erfcx(x: Pair) -> Pair:
    tail = _erfcx_of_size(x)
    return pair_where(x.high < 0, 2 * pair_exp(x * x) - tail, tail) if np.any(x.high < 0) else tail


def pair_erfc(x: Pair) -> Pair:
    tail = pair_exp(-(x * x)) * _erfcx_of_size(x)
    return pair_where(x.high < 0, 2 - tail, tail)


def pair_erfcinv(y: Pair) -> Pair:
    """One step of Newton's method from scipy's value at the nearer end."""
    tail = pair_where(y.high > 1, 2 - y, y)
    x = Pair(special.erfcinv(tail.high))
    x = _sum(x.high, (_erfcx_of_size(x) - tail * pair_exp(x * x)).high * np.sqrt(np.pi) / 2)
    return pair_where(y.high > 1, -x, x)


def _scaled_bessel(order: int, x: Pair) -> Pair:
    """I(x) exp(-x) for x of 0 or more: DLMF 10.25.2 below 40, and 10.40.1 from there on."""
    near, far, square, inverse = Pair(1.0), Pair(1.0), x * x * 0.25, 0.125 / x
    for k in range(70, 0, -1):
        near = near * square * (1 / Pair(float(k * (k + order)))) + 1
        far = far * inverse * (Pair((2.0 * k - 1) ** 2 - 4 * order) / k) + 1
    near = near * pair_exp(-x) * (x * 0.5 if order else 1.0)
    return pair_where(x.high < 40, near, far / pair_sqrt(PI * 2) / pair_sqrt(x))


def pair_i0e(x: Pair) -> Pair:
    return _scaled_bessel(0, pair_abs(x))


def pair_i1e(x: Pair) -> Pair:
    return _scaled_bessel(1, pair_abs(x)) * np.sign(x.high)


def pair_gammaln(x: Pair) -> Pair:
    """Stirling's series, at 20 or more. At its zeros and below 0, scipy's value."""
    small, ends = x.high < 20, x * (x + 19)
    rising = math.prod((ends + n * (19.0 - n) for n in range(1, 10)), start=ends)
    inverse = 1 / (z := x + 20.0 * small)
    total = _horner(inverse * inverse, [Pair(float(a)) / b for a, b in STIRLING], 5) * inverse
    total += (z - 0.5) * pair_log(z) - z + pair_log(pair_sqrt(PI * 2) / pair_where(small, rising, 1.0))
    is_plain = (x.high <= 0) | (((x - 1) * (x - 2)).high == 0) | np.isinf(x.high)
    return pair_where(is_plain, special.gammaln(x.high), total)


def pair_gamma(x: Pair) -> Pair:
    return pair_where(x.high > 0, pair_exp(pair_gammaln(x)), special.gamma(x.high))


def pair_digamma(x: Pair) -> Pair:
    """The derivative of Stirling's series, at 20 or more. Below 0, scipy's value."""
    small, ends = x.high < 20, x * (x + 19)
    steps = (x * 2 + 19) * sum((1 / (ends + n * (19.0 - n)) for n in range(10)), Pair(0.0))
    square = (inverse := 1 / (z := x + 20.0 * small)) * inverse
    series = _horner(square, [Pair(a * (2.0 * k + 1)) / b for k, (a, b) in enumerate(STIRLING)], 5)
    total = pair_log(z) - inverse * 0.5 - series * square - pair_where(small, steps, 0.0)
    return pair_where(x.high > 0, total, special.digamma(x.high))
