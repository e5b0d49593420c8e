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


@numba.extending.intrinsic
def _on_stack(typing: Any) -> Any:
    def code(context: Any, builder: Any, *_: Any) -> Any:
        with builder.goto_entry_block():
            return builder.alloca(context.get_value_type(numba.float64), 64)

    return numba.types.CPointer(numba.float64)(), code


@numba.njit(inline="always")
def scratch(size: int) -> Any:
    """`np.empty`, in the caller's frame if it is short."""
    return numba.carray(_on_stack(), size) if 0 <= size <= 64 else np.empty(size)  # type: ignore[call-arg]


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


@numba.njit
def comparable(values: Any) -> Any:
    """Numba, numpy and Python each put NaN elsewhere in an order."""
    for value in values:
        if value != value:
            raise ValueError("NaN has no place in an order")
    return values


@numba.njit
def without_nan(numbers: Any) -> Any:
    require(numbers == numbers)
    return numbers


@numba.njit
def median(values: Any) -> float:
    ordered = comparable(values).astype(np.float64)
    if len(ordered) > 32:  # Up to about here, sorting by insertion is the faster.
        return np.median(ordered)
    for end in range(1, len(ordered)):
        value, place = ordered[end], end
        while place and ordered[place - 1] > value:
            ordered[place] = ordered[place - 1]
            place -= 1
        ordered[place] = value
    middle = at(len(ordered) // 2, len(ordered))
    return ordered[middle] if len(ordered) % 2 else (ordered[middle - 1] + ordered[middle]) / 2


@numba.njit
def untied_order(values: Any) -> Any:
    """`np.argsort`, whose order of equal values depends on the processor."""
    order = np.argsort(comparable(values), kind="mergesort")
    for place in range(1, len(order)):
        if values[order[place - 1]] == values[order[place]]:
            raise ValueError("equal values have no fixed order")
    return order


@numba.njit
def insertion_point(ordered: Any, value: Any, right: bool) -> int:
    low, high = 0, len(ordered)
    while low < high:
        middle = (low + high) // 2
        if value != value or ordered[middle] != ordered[middle]:
            raise ValueError("NaN has no place in an order")
        if ordered[middle] < value or (right and ordered[middle] == value):
            low = middle + 1
        else:
            high = middle
    return low


@numba.njit
def increasing(knots: Any) -> Any:
    rising = len(knots) > 0
    for place in range(1, len(knots)):
        rising &= knots[place - 1] < knots[place]
    require(rising)
    return knots


@numba.njit
def interpolated(x: float, knots: Any, values: Any) -> float:
    after = insertion_point(knots, x, True)
    if after == 0 or after == len(knots):
        return float(values[max(after - 1, 0)])
    left, height = float(knots[after - 1]), float(values[after - 1])
    return finite((values[after] - height) / (knots[after] - left) * (x - left) + height)


@numba.njit
def histogram(values: Any, edges: Any, weights: Any, counts: Any) -> Any:
    """Each bin is first guessed as if all were equally wide."""
    last = len(increasing(edges)) - 2
    require(last >= 0)
    scale = finite((last + 1) / (edges[-1] - edges[0]))
    for place, value in enumerate(values):
        if edges[0] <= value <= edges[-1]:
            found = min(int((value - edges[0]) * scale), last)
            if not edges[found] <= value < edges[found + 1]:
                found = min(insertion_point(edges, value, True) - 1, last)
            counts[found] += 1 if weights is None else finite(weights[place])
    return counts


@numba.njit
def quantile(values: Any, share: float) -> float:
    require(len(values) > 0 and 0 <= share <= 1)
    ordered, place = np.sort(comparable(values)), share * (len(values) - 1)
    low, high, part = ordered[int(place)], ordered[min(int(place) + 1, len(values) - 1)], place % 1
    return finite(low + (high - low) * part if part < 0.5 else high - (high - low) * (1 - part))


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


@numba.njit
def growing(items: Any) -> Any:
    """A list of the kind that Numba's dictionaries can hold."""
    return numba.typed.List(items)


@numba.njit
def entry_or(table: Any, key: Any, default: Any) -> Any:
    return present(table.get(key, default))  # type: ignore[call-arg]


@numba.njit
def divided(items: list[Any], ends: Any) -> list[list[Any]]:
    return [items[ends[row] : ends[row + 1]] for row in range(len(ends) - 1)]


@numba.njit
def in_order(items: list[Any]) -> list[Any]:
    return sorted(comparable(items))


@numba.extending.intrinsic
def present(typing: Any, value: Any) -> Any:
    """A value that was None on some path. It raises if it still is."""
    if value == numba.types.none:  # Numba has not yet seen the other paths, and will ask again.
        return None
    inner = value.type if isinstance(value, numba.types.Optional) else value
    return inner(value), lambda context, builder, _, given: present_code(
        context, builder, given[0], value, inner
    )


def present_code(context: Any, builder: Any, given: Any, outer: Any, inner: Any) -> Any:
    result = context.cast(builder, given, outer, inner)
    context.nrt.incref(builder, inner, result)
    return result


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
