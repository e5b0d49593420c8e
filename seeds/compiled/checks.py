"""Operations that give Python's result in compiled code, or raise so that Python can take over."""

import re
from typing import Any

import numba
import numpy as np


@numba.njit
def require(condition: bool) -> None:
    if not condition:
        raise ValueError("a shape or a value is not as the compiled code needs it")


@numba.njit
def at(index: int, size: int) -> int:
    if not -size <= index < size:
        raise IndexError("an index is out of range")
    return max(index + size if index < 0 else index, 0)


@numba.njit
def span(start: int, stop: int, size: int) -> tuple[int, int]:
    """Where a slice starts, and its length."""
    start = max(start + size if start < 0 else min(start, size), 0)
    return start, max((stop + size if stop < 0 else min(stop, size)) - start, 0)


@numba.njit
def wrapped(index: int, size: int) -> int:
    """An index at most one period out of range, brought back into it."""
    return max(index + size if index < 0 else index - size if index >= size else index, 0)


@numba.njit
def positive(scale: float) -> float:
    return scale if scale > 0 else np.nan


@numba.njit
def nonzero(divisor: Any) -> Any:
    if divisor == 0:
        raise ZeroDivisionError("a divisor is zero")
    return divisor


@numba.njit
def finite(result: Any) -> Any:
    if not np.isfinite(result):
        raise ArithmeticError("a result is not finite")
    return result


@numba.njit
def within(integer: int, least: int, most: int) -> int:
    if not least <= integer <= most:
        raise OverflowError("an integer does not fit its type")
    return integer


@numba.njit
def exact(number: Any) -> Any:
    """A number that may be an integer held in a float."""
    if 2.0**53 <= abs(1.0 * number) < np.inf:
        raise OverflowError("an integer is too large for a float")
    return number


@numba.njit
def whole(number: float) -> int:
    if not abs(number) < 2.0**63:
        raise OverflowError("a float does not fit an integer")
    return int(number)


@numba.njit
def wrapping_add(a: int, b: int) -> Any:
    """As numpy adds. The compiler may assume that signed integers never overflow."""
    return np.int64(np.uint64(a) + np.uint64(b))


@numba.njit
def wrapping_subtract(a: int, b: int) -> Any:
    return np.int64(np.uint64(a) - np.uint64(b))


@numba.njit
def wrapping_multiply(a: int, b: int) -> Any:
    return np.int64(np.uint64(a) * np.uint64(b))


@numba.njit
def add(a: int, b: int) -> Any:
    result = np.int64(np.uint64(a) + np.uint64(b))
    if (a ^ result) & (b ^ result) < 0:
        raise OverflowError("an integer passes 64 bits")
    return result


@numba.njit
def subtract(a: int, b: int) -> Any:
    result = np.int64(np.uint64(a) - np.uint64(b))
    if (a ^ b) & (a ^ result) < 0:
        raise OverflowError("an integer passes 64 bits")
    return result


@numba.njit
def multiply(a: int, b: int) -> int:
    if abs(float(a) * float(b)) > 9.2e18:  # Just under 2**63.
        raise OverflowError("an integer passes 64 bits")
    return a * b


@numba.njit
def power(base: int, exponent: int) -> int:
    if exponent < 0 or abs(float(base)) ** float(exponent) > 9.2e18:  # Just under 2**63.
        raise OverflowError("a power is not a 64-bit integer")
    result = 1
    for _ in range(exponent if abs(base) > 1 else min(exponent, 2 + exponent % 2)):
        result *= base
    return result


@numba.njit
def factorial(count: int) -> int:
    result = 1
    for factor in range(1, within(count, 0, 20) + 1):  # 21! passes 64 bits.
        result *= factor
    return result


@numba.njit
def binomial(count: int, chosen: int) -> int:
    require(min(count, chosen) >= 0)
    result = int(chosen <= count)
    for step in range(min(chosen, count - chosen)):
        result = multiply(result, count - step) // (step + 1)
    return result


@numba.njit
def rounded(value: float, scale: float) -> float:
    """Python's `round`. Where the scaled value seems a tie, Dekker's exact product tells if it is one."""
    scaled = value * scale
    require(abs(scaled) < 2.0**52)
    if scaled - np.floor(scaled) == 0.5:
        splitter = 2.0**27 + 1
        a, b = value * splitter - (value * splitter - value), scale * splitter - (scale * splitter - scale)
        lost = a * b - scaled + a * (scale - b) + (value - a) * b + (value - a) * (scale - b)
        scaled = np.rint(scaled) if lost == 0 else np.ceil(scaled) if lost > 0 else np.floor(scaled)
    return np.rint(scaled) / scale


@numba.njit
def is_close(a: float, b: float, relative: float, absolute: float) -> bool:
    return a == b or (np.isfinite(b) and abs(a - b) <= absolute + relative * abs(b))


@numba.njit
def either_is_close(a: float, b: float, relative: float, absolute: float) -> bool:
    require(relative >= 0 and absolute >= 0)
    return a == b or abs(finite(a - b)) <= max(relative * max(abs(a), abs(b)), absolute)


@numba.njit
def made_finite(value: float) -> float:
    largest = np.finfo(np.float64).max
    return 0.0 if value != value else min(max(value, -largest), largest)


@numba.njit
def polynomial(coefficients: Any, x: float) -> float:
    total = 0.0
    for coefficient in coefficients:
        total = total * x + coefficient
    return total


@numba.njit
def larger(a: Any, b: Any) -> Any:
    """Python's `max`, which keeps the first if either is NaN."""
    return b if b > a else a


@numba.njit
def smaller(a: Any, b: Any) -> Any:
    """Python's `min`, which keeps the first if either is NaN."""
    return b if b < a else a


@numba.njit
def step(x: float, at_zero: float) -> float:
    return 1.0 if x > 0 else 0.0 if x < 0 else at_zero if x == 0 else x


@numba.njit
def either(condition: bool, a: Any, b: Any) -> Any:
    """Both are read first. A choice of which to read cannot be vectorised."""
    return a if condition else b


@numba.njit
def maximum(a: Any, b: Any) -> Any:
    return a if a > b or a != a else b


@numba.njit
def minimum(a: Any, b: Any) -> Any:
    return a if a < b or a != a else b


@numba.njit(fastmath={"reassoc"})
def accumulate(total: Any, term: Any) -> Any:
    """A step of a sum whose order is free, as it is in numpy, so that it can be vectorised."""
    return total + term


@numba.njit
def exact_sum(terms: list[float]) -> float:
    """Sum2 of Ogita, Rump and Oishi (2005), if its error bound, (n u)^2 sum |x|, is below a rounding."""
    total = lost = size = 0.0
    for term in terms:
        new = total + term
        part = new - total
        lost += (total - (new - part)) + (term - part)
        total, size = new, size + abs(term)
    if not len(terms) ** 2 * 2.0**-53 * size <= abs(total + lost):
        raise ArithmeticError("a sum cancels too much, or is not finite")
    return total + lost


@numba.njit(error_model="numpy")
def eliminated(matrix: Any, right: Any) -> Any:
    """Solves a small system in place by Gauss's method. Where pivots differ widely, it is left to LAPACK."""
    size, least, most = len(matrix), np.inf, 0.0
    for k in range(size):
        pivot = k
        for i in range(k + 1, size):
            pivot = i if abs(matrix[i, k]) > abs(matrix[pivot, k]) else pivot
        for j in range(size):
            matrix[k, j], matrix[pivot, j] = matrix[pivot, j], matrix[k, j]
        for j in range(right.shape[1]):
            right[k, j], right[pivot, j] = right[pivot, j], right[k, j]
        least, most = min(least, abs(finite(matrix[k, k]))), max(most, abs(matrix[k, k]))
        for i in range(k + 1, size):
            factor = matrix[i, k] / matrix[k, k]
            for j in range(k + 1, size):
                matrix[i, j] -= factor * matrix[k, j]
            for j in range(right.shape[1]):
                right[i, j] -= factor * right[k, j]
    require(least > 1e-12 * most)
    for k in range(size - 1, -1, -1):
        for j in range(right.shape[1]):
            for i in range(k + 1, size):
                right[k, j] -= matrix[k, i] * right[i, j]
            right[k, j] = finite(right[k, j] / matrix[k, k])
    return right


def special_function(name: str, count: int) -> Any:
    """One of scipy's special functions of `count` floats, for compiled code, which passes a further 0."""
    from llvmlite.binding import add_symbol
    from scipy.special import cython_special

    wanted = f'"double ({"double, " * count}int '
    for symbol, capsule in cython_special.__pyx_capi__.items():
        if re.fullmatch(rf"(__pyx_fuse_[\d_]+)?{name}", symbol) and wanted in repr(capsule):
            address = numba.extending.get_cython_function_address(cython_special.__name__, symbol)
            add_symbol(f"scipy_{name}", address)
            signature = numba.float64(*[numba.float64] * count, numba.intc)
            return numba.types.ExternalFunction(f"scipy_{name}", signature)
    return None
