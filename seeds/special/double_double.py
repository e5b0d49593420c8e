"""Double-double arithmetic: a number is the unevaluated sum `(high, low)` of two floats, about 32 digits.

The algorithms are those of Dekker (1971) and Knuth (TAOCP 4.2.2). They work unchanged on a pair of complex
numbers, where errors are relative to the modulus. A real pair may be mixed with a complex one.
"""

from typing import Any

from numba import types
from numba.extending import intrinsic

from numsearch.seeds.special.compiled import compiled
from numsearch.seeds.special.generic import generic

# Two floats, or two complex numbers.
Pair = tuple[Any, Any]

# The largest relative error of one float64 operation.
ROUNDOFF = 2.0**-53
# The usual relative error of one double-double operation.
PAIR_ROUNDOFF = 2.0**-105


def _fma(typing_context: Any, x: Any, y: Any, z: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fma(*arguments)

    return types.float64(types.float64, types.float64, types.float64), generate


# x * y + z, rounded once. Callable from kernels only.
fma: Any = intrinsic(_fma)


@compiled
def two_sum(x: Any, y: Any) -> Pair:
    """x + y, exactly."""
    high = x + y
    part = high - x
    return high, (x - (high - part)) + (y - part)


@compiled
def ordered_sum(large: Any, small: Any) -> Pair:
    """large + small, exactly if `large` is zero or the larger in size."""
    high = large + small
    return high, small - (high - large)


@compiled
def _real_product(x: float, y: float) -> Pair:
    return x * y, fma(x, y, -(x * y))


@compiled
def _mixed_product(x: complex, y: float) -> Pair:
    p, q = x.real * y, x.imag * y
    return complex(p, q), complex(fma(x.real, y, -p), fma(x.imag, y, -q))


@compiled
def _complex_product(x: complex, y: complex) -> Pair:
    p, q, r, s = x.real * y.real, x.imag * y.imag, x.real * y.imag, x.imag * y.real
    high, low = two_sum(complex(p, r), complex(-q, s))
    real = fma(x.real, y.real, -p) - fma(x.imag, y.imag, -q)
    return high, low + complex(real, fma(x.real, y.imag, -r) + fma(x.imag, y.real, -s))


# x * y, exactly unless both are complex. If only one is complex, it must be x.
two_product = generic(_real_product, _mixed_product, _complex_product)


@compiled
def negate(x: Pair) -> Pair:
    return -x[0], -x[1]


@compiled
def add(x: Pair, y: Pair) -> Pair:
    """x + y. The error is relative to the larger of the two, not to the sum."""
    high, low = two_sum(x[0], y[0])
    return ordered_sum(high, low + (x[1] + y[1]))


@compiled
def subtract(x: Pair, y: Pair) -> Pair:
    return add(x, (-y[0], -y[1]))


@compiled
def add_float(x: Pair, y: float) -> Pair:
    """x + y, with an error relative to the sum."""
    high, low = two_sum(x[0], y)
    return ordered_sum(high, low + x[1])


@compiled
def multiply(x: Pair, y: Pair) -> Pair:
    """x * y. If only one is complex, it must be x."""
    high, low = two_product(x[0], y[0])
    return ordered_sum(high, low + (x[0] * y[1] + x[1] * y[0]))


@compiled
def multiply_float(x: Pair, y: float) -> Pair:
    high, low = two_product(x[0], y)
    return ordered_sum(high, low + x[1] * y)


@compiled
def _real_reciprocal(x: float) -> float:
    return 1.0 / x


@compiled
def _complex_reciprocal(x: complex) -> complex:
    scale = 1.0 / (abs(x.real) + abs(x.imag))
    real, imaginary = x.real * scale, x.imag * scale
    scale /= real * real + imaginary * imaginary
    return complex(real * scale, -imaginary * scale)


# 1 / x. Numba's own complex division raises at zero.
reciprocal = generic(_real_reciprocal, _complex_reciprocal)


@compiled
def divide(x: Pair, y: Pair) -> Pair:
    """x / y, for y whose reciprocal is finite."""
    inverse = reciprocal(y[0])
    quotient = x[0] * inverse
    high, low = two_product(quotient, y[0])
    return ordered_sum(quotient, ((x[0] - high) - low + (x[1] - quotient * y[1])) * inverse)
