"""Polynomial pieces that were fitted to reference values.

A table starts with the least and the greatest value of each argument. A tree of halvings follows, in
preorder. A branch is (axis, cut, the position of its upper half). A gap is (GAP,). A piece is (PIECE, the
number of terms along each axis), then for each result: a root as two floats (infinite if it has none), a
bound on the polynomial's absolute error, a rate for each axis, and Chebyshev coefficients. The result is

    polynomial * (last argument - root) * exp(the sum of rate * (argument - the piece's middle)).

With the root taken out, a value next to a zero keeps its relative accuracy.
"""

import math
from typing import Any

import numpy as np

from numsearch.seeds.special.compiled import compiled

__all__: list[str] = []

PIECE, GAP = -1.0, -2.0


@compiled
def _clenshaw(coefficients: np.ndarray, start: int, terms: int, t: float) -> float:
    """A sum of Chebyshev polynomials, by Clenshaw's recurrence (DLMF 3.11.15)."""
    later = latest = 0.0
    for k in range(start + terms - 1, start, -1):
        later, latest = latest, 2.0 * t * latest - later + coefficients[k]
    return t * latest - later + coefficients[start]


@compiled
def _find_piece(point: Any, table: np.ndarray, box: np.ndarray) -> int:
    """The position of the piece that holds the point, or -1. `box` receives the piece's ends."""
    for axis in range(len(point)):
        box[axis, 0], box[axis, 1] = table[2 * axis], table[2 * axis + 1]
        if not box[axis, 0] <= point[axis] <= box[axis, 1]:
            return -1
    at = 2 * len(point)
    while table[at] >= 0.0:
        axis, cut = int(table[at]), table[at + 1]
        upper = point[axis] > cut
        box[axis, 0 if upper else 1] = cut
        at = int(table[at + 2]) if upper else at + 3
    return at if table[at] == PIECE else -1


@compiled
def _evaluate_pieces(point: Any, table: np.ndarray, values: np.ndarray) -> tuple[float, float]:
    """Fills `values`, and returns their worst relative error and the work."""
    axes = len(point)
    box = np.empty((axes, 2))
    piece = _find_piece(point, table, box)
    if piece < 0:
        return np.inf, 20.0
    size = 1
    for axis in range(axes):
        size *= int(table[piece + 1 + axis])
        # An axis for whole numbers has a single term, which holds only at its middle.
        if table[piece + 1 + axis] == 1.0 and point[axis] != 0.5 * box[axis, 0] + 0.5 * box[axis, 1]:
            return np.inf, 20.0
    sums, worst, at = np.empty(size), 0.0, piece + 1 + axes
    for result in range(len(values)):
        for k in range(size):
            sums[k] = table[at + 3 + axes + k]
        rows, growth = size, 0.0
        for axis in range(axes - 1, -1, -1):
            terms, offset = (
                int(table[piece + 1 + axis]),
                point[axis] - (0.5 * box[axis, 0] + 0.5 * box[axis, 1]),
            )
            rows //= terms
            for row in range(rows):
                sums[row] = _clenshaw(
                    sums, row * terms, terms, offset / (0.5 * box[axis, 1] - 0.5 * box[axis, 0])
                )
            growth += table[at + 3 + axis] * offset
        values[result] = sums[0] * math.exp(growth)
        if table[at] < np.inf:
            values[result] *= (point[axes - 1] - table[at]) - table[at + 1]
        worst = max(worst, table[at + 2] / abs(sums[0]) + 2e-16 * (1.0 + abs(growth)))
        at += 3 + axes + size
    return worst, 50.0 + 2.0 * size * len(values)


@compiled
def fitted_pieces(point: Any, table: np.ndarray) -> tuple[float, float, float]:
    """A function with one result, from a table of fitted pieces."""
    values = np.full(1, np.nan)
    error, work = _evaluate_pieces(point, table, values)
    return values[0], error, work


@compiled
def fitted_pairs(point: Any, table: np.ndarray) -> tuple[complex, float, float]:
    """A function with two results, packed in a complex number, from a table of fitted pieces."""
    values = np.full(2, np.nan)
    error, work = _evaluate_pieces(point, table, values)
    return complex(values[0], values[1]), error, work


@compiled
def fitted_fours(point: Any, table: np.ndarray) -> tuple[np.ndarray, float, float]:
    """A function with four results, from a table of fitted pieces."""
    values = np.full(4, np.nan)
    error, work = _evaluate_pieces(point, table, values)
    return values, error, work
