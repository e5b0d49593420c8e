"""Roots and minima, for use inside compiled loops. Each solver is made for a compiled `f(x, extras)`.

They are the published methods that scipy uses, with its tolerances, so they find the same root or minimum
where there are several. Brent's two are from his Algorithms for Minimization without Derivatives (1973),
chapters 4 and 5. They raise on whatever scipy would warn of or refuse, so that scipy gets the problem.
"""

import math
from collections.abc import Callable
from typing import Any

import numba

from numsearch.seeds.compiled.checks import finite, require

GOLDEN_SECTION = (3 - math.sqrt(5)) / 2
SQRT_EPSILON = math.sqrt(math.ulp(1.0))


Point = tuple[float, float]
"""x and f(x)."""


@numba.njit(error_model="numpy")
def at_least(move: float, length: float) -> float:
    """The move, extended to the given length if it is shorter."""
    if abs(move) >= length:
        return move
    return -length if move < 0 else length


@numba.njit(error_model="numpy")
def move_to_zero(best: Point, far: Point, third: Point) -> float:
    """From the best point to x(0), for the polynomial x(y) through the distinct points."""
    along_chord = (far[0] - best[0]) * (best[1] / (best[1] - far[1]))
    if third[0] == best[0] or third[0] == far[0]:
        return along_chord
    along_other = (third[0] - best[0]) * (best[1] / (best[1] - third[1]))
    weight = third[1] / (third[1] - far[1])
    return weight * along_chord + far[1] / (far[1] - third[1]) * along_other


def root_finder(f: Callable[..., float]) -> Any:
    """Make a search for a zero of f(x, extras) between a and b. It gives NaN if f has one sign at both."""

    @numba.njit(error_model="numpy")
    def root(a: float, b: float, absolute: float, relative: float, most: int, extras: Any) -> float:
        a, b = float(a), float(b)
        start, newest = (a, finite(f(a, extras))), (b, finite(f(b, extras)))
        if start[1] == 0 or newest[1] == 0:
            return a if start[1] == 0 else b
        if (start[1] < 0) == (newest[1] < 0):
            return math.nan
        # The last move went from start to newest, and the root lies between newest and opposite.
        opposite, last, before_last = start, abs(b - a), abs(b - a)
        for used in range(most + 1):
            if abs(newest[1]) <= abs(opposite[1]):
                best, far, third = newest, opposite, start
            else:
                best, far, third = opposite, newest, newest
            span, resolution = far[0] - best[0], (absolute + relative * abs(best[0])) / 2
            if best[1] == 0 or abs(span) / 2 < resolution:
                return best[0]
            if used == most:
                break
            # Interpolate while |f| falls and the moves halve every second time; otherwise bisect.
            move = move_to_zero(best, far, third)
            progress = abs(best[1]) < abs(third[1]) and before_last > resolution
            if progress and abs(move) < 0.75 * abs(span) - resolution / 2 and abs(move) < before_last / 2:
                before_last, last = last, abs(move)
            else:
                move = span / 2
                before_last = last = abs(move)
            x = best[0] + (move if abs(move) > resolution else math.copysign(resolution, span))
            start, newest, opposite = best, (x, finite(f(x, extras))), far
            if (start[1] < 0) != (newest[1] < 0):  # The move crossed the root.
                opposite = start
                before_last = last = abs(x - start[0])
        raise ArithmeticError("no root was found in the allowed number of evaluations")

    return root


@numba.njit
def bracketed(root: float) -> None:
    if root != root:
        raise ValueError("a function has the same sign at both ends")


def bisection(f: Callable[..., float]) -> Any:
    """As `root_finder`, by halving. The answer is the last middle that was tried."""

    @numba.njit(error_model="numpy")
    def root(a: float, b: float, absolute: float, relative: float, most: int, extras: Any) -> float:
        first, last = finite(f(a, extras)), finite(f(b, extras))
        if first == 0 or last == 0 or (first < 0) == (last < 0):
            return a if first == 0 else b if last == 0 else math.nan
        ends = a, b
        for _ in range(most):
            middle = (ends[0] + ends[1]) / 2
            value = finite(f(middle, extras))
            if value == 0 or abs(middle - ends[0]) < absolute + relative * abs(middle):
                return middle
            ends = (middle, ends[1]) if (value < 0) == (first < 0) else (ends[0], middle)
        raise ArithmeticError("a root was not found")

    return root


def newton_iteration(f: Callable[..., float], slope: Callable[..., float]) -> Any:
    @numba.njit(error_model="numpy")
    def root(x: float, tolerance: float, most: int, extras: Any, slope_extras: Any) -> float:
        for _ in range(most):
            value = f(x, extras)
            last, x = x, x if value == 0 else finite(x - value / slope(x, slope_extras))
            if abs(x - last) <= tolerance:
                return x
        raise ArithmeticError("a root was not found")

    return root


def secant_iteration(f: Callable[..., float]) -> Any:
    """From the start and a point just outside it, as scipy's. The one with the larger |f| is kept longer."""

    @numba.njit(error_model="numpy")
    def root(start: float, tolerance: float, most: int, extras: Any) -> float:
        beside = start + (1e-4 if start >= 0 else -1e-4) * (1 + abs(start))
        one, other = (start, f(start, extras)), (beside, f(beside, extras))
        older, newer = (one, other) if abs(one[1]) <= abs(other[1]) else (other, one)
        for _ in range(most):
            move = finite(move_to_zero(newer, older, older))
            if abs(move) <= tolerance:
                return newer[0] + move
            older, newer = newer, (newer[0] + move, f(newer[0] + move, extras))
        raise ArithmeticError("a root was not found")

    return root


@numba.njit(error_model="numpy")
def move_to_vertex(first: Point, second: Point, third: Point) -> tuple[float, float]:
    """From the first point to the vertex of the parabola through all three, as p / q with q >= 0."""
    run2, run3 = second[0] - first[0], third[0] - first[0]
    weight2, weight3 = run2 * (third[1] - first[1]), run3 * (second[1] - first[1])
    sign = 1.0 if weight2 > weight3 else -1.0
    return sign * (weight2 * run2 - weight3 * run3), 2 * abs(weight2 - weight3)


@numba.njit(error_model="numpy")
def ranked(new: Point, first: Point, second: Point, third: Point) -> tuple[Point, Point, Point]:
    """The podium with the new point inserted by value. It wins ties, and a repeated place is free."""
    if new[1] <= first[1]:
        return new, first, second
    if new[1] <= second[1] or second[0] == first[0]:
        return first, new, second
    if new[1] <= third[1] or third[0] == first[0] or third[0] == second[0]:
        return first, second, new
    return first, second, third


def minimiser(f: Callable[..., float]) -> Any:
    """Make a search for a local minimum of f(x, extras) between low and high. It gives x and f there."""

    @numba.njit(error_model="numpy")
    def least(low: float, high: float, tolerance: float, most: int, extras: Any) -> tuple[float, float]:
        require(math.isfinite(low) and math.isfinite(high) and low <= high)
        x = low + GOLDEN_SECTION * (high - low)
        lowest = second = third = (x, finite(f(x, extras)))
        last = before_last = 0.0
        for _ in range(1, most):
            resolution = SQRT_EPSILON * abs(lowest[0]) + tolerance / 3
            down, up = low - lowest[0], high - lowest[0]  # The moves that would reach the ends.
            longer = up if lowest[0] < (low + high) / 2 else down
            if abs(longer) <= 2 * resolution:
                return lowest[0], lowest[1]
            # Go to the vertex while the moves halve every second time; otherwise take a golden section.
            p, q = move_to_vertex(lowest, second, third)
            if q * down < p < q * up and abs(p) < q * before_last / 2 and before_last > resolution:
                move = p / q
                if min(move - down, up - move) < 2 * resolution:
                    move = math.copysign(resolution, longer)
                before_last, last = last, abs(move)
            else:
                move = GOLDEN_SECTION * longer
                before_last, last = abs(longer), abs(move)
            x = lowest[0] + at_least(move, resolution)
            new = (x, f(x, extras))
            require(not math.isnan(new[1]))
            # Of the new point and the lowest so far, the higher becomes the end on its side of the other.
            inner, end = (x, lowest[0]) if new[1] <= lowest[1] else (lowest[0], x)
            low, high = (end, high) if end < inner else (low, end)
            lowest, second, third = ranked(new, lowest, second, third)
        raise ArithmeticError("no minimum was found in the allowed number of evaluations")

    return least
