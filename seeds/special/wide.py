"""Floats of any precision up to 7,000 digits, real or complex, with an unbounded exponent.

They are for sums that cancel beyond double-double. A wide number lives on the stack of the kernel that calls
`new_wide`, so it can be passed down but never returned, and it holds nothing until it is written. An
operation writes to its first argument, which may also be an operand, and keeps the leading `limbs` 64-bit
words. Its relative error is below 2^(-64 (limbs - 1)). Short numbers stay short, exact and cheap.

Each of the real and imaginary parts is laid out as: the count of limbs, negated for a negative number; the
power of 2^64 of the lowest limb; the limbs, lowest first. The algorithms are Knuth's (TAOCP 4.3.1).
"""

import math
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from numsearch.seeds.special.compiled import compiled
from numsearch.seeds.special.double_double import Pair, add_float
from numsearch.seeds.special.generic import generic

# A pointer to the words of a number.
Wide = Any

# The most limbs that a number holds. Pass it as `limbs` to have sums and products of a few floats exact.
# It is no Python int, since Numba compiles a kernel anew for each literal that it is called with.
MOST_LIMBS: Any = np.int64(384)
_PART = int(MOST_LIMBS) + 2
_WORDS = types.CPointer(types.int64)


def _new_wide(typing_context: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        # Inlining or unrolling these kernels multiplies the time to compile, for no gain on short loops.
        builder.function.attributes.add("noinline")
        builder.function.attributes.add("optsize")
        return cgutils.alloca_once(builder, cgutils.intp_t, size=2 * _PART)

    return _WORDS(), generate


def _imaginary_part(typing_context: Any, x: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.gep(arguments[0], [cgutils.intp_t(_PART)])

    return _WORDS(_WORDS), generate


def _multiply_limbs(typing_context: Any, x: Any, y: Any, u: Any, v: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        double = type(cgutils.intp_t)(128)
        x, y, u, v = (builder.zext(word, double) for word in arguments)
        total = builder.add(builder.add(builder.mul(x, y), u), v)
        halves = [builder.trunc(half, cgutils.intp_t) for half in (total, builder.lshr(total, double(64)))]
        return context.make_tuple(builder, signature.return_type, halves)

    return types.UniTuple(types.int64, 2)(*[types.int64] * 4), generate


# Room for one number.
new_wide: Any = intrinsic(_new_wide)
_imaginary: Any = intrinsic(_imaginary_part)
# The low and high words of x * y + u + v, all taken as unsigned.
_limb_product: Any = intrinsic(_multiply_limbs)


@compiled
def _store(out: Wide, words: Wide, count: int, power: int, negative: bool, limbs: int) -> None:
    while count > 0 and words[count - 1] == 0:
        count -= 1
    first = max(0, count - min(limbs, MOST_LIMBS))
    while first < count and words[first] == 0:
        first += 1
    out[0] = first - count if negative else count - first
    out[1] = power + first
    for k in range(count - first):
        out[2 + k] = words[first + k]


@compiled
def _multiply_part(out: Wide, x: Wide, y: Wide, limbs: int) -> None:
    if abs(x[0]) < abs(y[0]):
        x, y = y, x
    long, short = abs(x[0]), abs(y[0])
    if short == 0:
        out[0] = 0
        return
    words = new_wide()
    for j in range(short):
        carry, digit = 0, y[2 + j]
        for k in range(long):
            words[j + k], carry = _limb_product(x[2 + k], digit, words[j + k] if j else 0, carry)
        words[j + long] = carry
    _store(out, words, long + short, x[1] + y[1], (x[0] < 0) != (y[0] < 0), limbs)


@compiled
def _add_part(out: Wide, x: Wide, y: Wide, limbs: int) -> None:
    if x[0] == 0:
        x, y = y, x
    if x[0] == 0:
        out[0] = 0
        return
    x_count, y_count, x_power = abs(x[0]), abs(y[0]), x[1]
    y_power = y[1] if y_count else x_power
    top = max(x_power + x_count, y_power + y_count)
    power = max(min(x_power, y_power), top - min(limbs, MOST_LIMBS) - 1)
    negative = x[0] < 0
    # Unlike signs: add the two's complement of y.
    carry = int(negative != (y[0] < 0))
    flip = -carry
    words = new_wide()
    for k in range(top - power):
        i, j = k + power - x_power, k + power - y_power
        first = x[2 + i] if 0 <= i < x_count else 0
        second = y[2 + j] if 0 <= j < y_count else 0
        words[k], carry = _limb_product(first, 1, second ^ flip, carry)
    words[top - power] = 0 if flip else carry
    if flip and not carry:
        negative, carry = not negative, 1
        for k in range(top - power):
            words[k], carry = _limb_product(~words[k], 1, 0, carry)
    _store(out, words, top - power + 1, power, negative, limbs)


@compiled
def _set_part(out: Wide, x: float) -> None:
    fraction, twos = math.frexp(abs(x))
    words = new_wide()
    words[0], words[1] = _limb_product(int(fraction * 2.0**53), 1 << (twos - 53 & 63), 0, 0)
    _store(out, words, np.int64(2), twos - 53 >> 6, x < 0.0, MOST_LIMBS)


@compiled
def _part_log2(x: Wide) -> float:
    if x[0] == 0:
        return -math.inf
    top = np.float64(np.uint64(x[1 + abs(x[0])]))
    return 64.0 * (x[1] + abs(x[0]) - 1) + ((np.float64(top).view(np.int64) >> 52) - 1022)


@compiled
def _part_as_pair(x: Wide, twos: float) -> Pair:
    """x / 2^twos, from the three leading limbs."""
    total = (0.0, 0.0)
    for k in range(max(0, abs(x[0]) - 3), abs(x[0])):
        unit = math.copysign(2.0 ** (64.0 * (x[1] + k) - twos), x[0])
        total = add_float(total, (x[2 + k] & 0xFFFFFFFF) * unit)
        total = add_float(total, (x[2 + k] >> 32 & 0xFFFFFFFF) * 2.0**32 * unit)
    return total


@compiled
def wide_add(out: Wide, x: Wide, y: Wide, limbs: int) -> None:
    """out = x + y. The error is relative to the larger of the two."""
    _add_part(out, x, y, limbs)
    if _imaginary(x)[0] or _imaginary(y)[0]:
        _add_part(_imaginary(out), _imaginary(x), _imaginary(y), limbs)
    else:
        _imaginary(out)[0] = 0


@compiled
def wide_multiply(out: Wide, x: Wide, y: Wide, limbs: int) -> None:
    """out = x * y."""
    if not (_imaginary(x)[0] or _imaginary(y)[0]):
        _multiply_part(out, x, y, limbs)
        _imaginary(out)[0] = 0
        return
    crossed = new_wide()
    _multiply_part(crossed, _imaginary(x), _imaginary(y), limbs)
    crossed[0] = -crossed[0]
    _multiply_part(_imaginary(crossed), x, _imaginary(y), limbs)
    _multiply_part(_imaginary(out), _imaginary(x), y, limbs)
    _multiply_part(out, x, y, limbs)
    wide_add(out, out, crossed, limbs)


@compiled
def wide_negate(x: Wide) -> None:
    """x = -x."""
    x[0] = -x[0]
    _imaginary(x)[0] = -_imaginary(x)[0]


@compiled
def wide_set(out: Wide, x: Pair) -> None:
    """out = x, exactly, for a finite real or complex pair."""
    low = new_wide()
    _set_part(out, x[0].real)
    _set_part(_imaginary(out), x[0].imag)
    _set_part(low, x[1].real)
    _set_part(_imaginary(low), x[1].imag)
    wide_add(out, out, low, MOST_LIMBS)


@compiled
def wide_log2(x: Wide) -> float:
    """A whole number within one of log2 |x|, or minus infinity for zero."""
    return max(_part_log2(x), _part_log2(_imaginary(x)))


@compiled
def _as_real_pair(x: Wide, like: float) -> tuple[Pair, float]:
    twos = max(wide_log2(x), -1e18)
    return _part_as_pair(x, twos), twos


@compiled
def _as_complex_pair(x: Wide, like: complex) -> tuple[Pair, float]:
    real, twos = _as_real_pair(x, 0.0)
    imaginary = _part_as_pair(_imaginary(x), twos)
    return (complex(real[0], imaginary[0]), complex(real[1], imaginary[1])), twos


# (m, n) with x = m 2^n and m near one or zero. m is complex if the second argument is.
wide_as_pair = generic(_as_real_pair, _as_complex_pair)
