"""Sorting and searching with numpy's results. They raise where those would depend on NaN or on ties."""

from typing import Any

import numba
import numpy as np

from numsearch.seeds.compiled.checks import at, finite, require


@numba.njit
def rank(x: float) -> Any:
    """An integer that orders floats. NaN is the largest."""
    bits = np.float64(x if x == x else np.nan).view(np.int64)
    return bits if bits >= 0 else bits ^ (2**63 - 1)


@numba.njit
def of_rank(bits: int) -> Any:
    return np.int64(bits if bits >= 0 else bits ^ (2**63 - 1)).view(np.float64)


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


@numba.njit
def in_order(items: list[Any]) -> list[Any]:
    return sorted(comparable(items))
