"""`curve_fit` and `fsolve` inside compiled loops, by Gauss-Newton steps.

They are damped as by Marquardt (1963) if need be, and scaled as by Moré (1978).

Where a sum of squares has several minima, methods differ in which they reach. So a fit that meets any trouble
is made twice, boldly and with care, and is left to scipy unless both agree. So is an ill-conditioned one.
"""

import math
from collections.abc import Callable
from typing import Any

import numba
import numpy as np

from numsearch.seeds.compiled.checks import accumulate, finite, require

# With which further descents start, one for each degree of trouble.
_DAMPINGS = np.array([0.3, 0.02, 1e-6])
_SAMPLES = 24


@numba.njit
def inner_product(a: Any, b: Any) -> float:
    total = 0.0
    for i in range(len(a)):
        total = accumulate(total, a[i] * b[i])
    return total


@numba.njit(error_model="numpy")
def damped_solution(matrix: Any, damping: float, right: Any) -> Any:
    """Solves (matrix + damping I) x = right, for a positive definite matrix."""
    rows, x = matrix.copy(), right.copy()
    for k in range(len(x)):
        rows[k, k] += damping
        require(rows[k, k] > 1e-11 * matrix[k, k])  # Less would leave a step under five digits.
        for i in range(len(x)):
            factor = 0.0 if i == k else rows[i, k] / rows[k, k]
            x[i] -= factor * x[k]
            for j in range(k + 1, len(x)):
                rows[i, j] -= factor * rows[k, j]
    for k in range(len(x)):
        x[k] /= rows[k, k]
    return x


@numba.njit
def spread_of(y: Any, weights: Any) -> float:
    """The sum of squares that a constant leaves."""
    mean, total = inner_product(weights * weights, y) / inner_product(weights, weights), 0.0
    for i in range(len(y)):
        total += (weights[i] * (y[i] - mean)) ** 2
    return total


@numba.njit
def usual_start(box: Any) -> Any:
    """As `curve_fit` has it: 1, or 1 inside a parameter's only bound, or midway between two."""
    start = np.ones(box.shape[1])
    for k in range(box.size // 2):
        low, high = box[0, k], box[1, k]
        if math.isfinite(low) or math.isfinite(high):
            start[k] = low + 1 if high == math.inf else high - 1 if low == -math.inf else (low + high) / 2
    return start


def descender(model: Callable[..., Any]) -> Any:
    """A descent moves `best`.

    It gives the sum of squares, the normal matrix, its trouble from 0 to 3, and the first point it refused.
    """

    @numba.njit(error_model="numpy")
    def misfit(parameters: Any, data: Any, out: Any) -> float:
        x, y, weights, extras = data
        model(x, parameters, out, extras)
        for i in range(len(y)):
            out[i] = weights[i] * (out[i] - y[i])
        return inner_product(out, out)

    @numba.njit(error_model="numpy")
    def slopes(best: Any, box: Any, data: Any, residuals: Any, rows: Any) -> None:
        """By scipy's differences, on which the covariance depends."""
        for k in range(len(best)):
            own, shift = best[k], 2.0**-26 * (max(abs(best[k]), 1.0 if len(box) else 0.0) or 1.0)
            best[k] += -shift if len(box) and own + shift > box[1, k] else shift
            misfit(best, data, rows[k])
            shift, best[k] = best[k] - own, own
            for i in range(len(residuals)):
                rows[k, i] = (rows[k, i] - residuals[i]) / shift

    @numba.njit(error_model="numpy")
    def descend(best: Any, box: Any, damping: float, tolerance: float, calls: int, data: Any) -> Any:
        count, trial, is_bounded, rise = len(best), best.copy(), len(box) > 0, 10.0 if damping else 2.0
        rows, scales, slope = np.empty((count + 2, len(data[1]))), np.zeros(count), np.empty(count)
        normal, matrix = np.empty((count, count)), np.empty((count, count))
        residuals, moved, has_moved, trouble, last = rows[-1], rows[-2], True, int(is_bounded), math.inf
        cost, refused = finite(misfit(best, data, residuals)), best[:0]
        growth = 4.0 if len(residuals) > count else 0.25  # Of a step's square, beyond which it is trouble.
        while calls > 0:
            calls -= 1 + count * has_moved
            if has_moved:
                slopes(best, box, data, residuals, rows)
            for k in range(count * has_moved):  # All is scaled by the longest that each row has been.
                scales[k] = max(scales[k], math.sqrt(inner_product(rows[k], rows[k])))
                slope[k] = finite(inner_product(rows[k], residuals) / scales[k])
                for j in range(k + 1):
                    normal[k, j] = normal[j, k] = inner_product(rows[k], rows[j])
                    matrix[k, j] = matrix[j, k] = normal[k, j] / (scales[k] * scales[j])
                if is_bounded:  # The nearer a bound ahead, the shorter the step (Coleman and Li, 1996).
                    room = scales[k] * abs(box[int(slope[k] < 0), k] - best[k])
                    matrix[k, k] += abs(slope[k]) / (room + 1e-200)
            step, size = damped_solution(matrix, damping, slope), 0.0
            hope, length = inner_product(step, slope), inner_product(step, step)
            for k in range(count):
                trial[k], size = best[k] - step[k] / scales[k], size + (scales[k] * best[k]) ** 2
                if is_bounded and not box[0, k] < trial[k] < box[1, k]:
                    trial[k] = best[k] + 0.9 * (box[int(step[k] < 0), k] - best[k])
            gain = cost - misfit(trial, data, moved)
            is_near = hope <= tolerance * cost or length <= 1e-24 * size
            if not (is_near or (gain > hope / 4 and length < min(growth * last, 1e4 * size))):
                trouble = max(trouble, 1 if length < 1e-3 * size else 2 if gain > 0 else 3)
            if has_moved := gain > 0 or (is_near and gain > -1e-9 * cost):
                cost, residuals, moved, last = inner_product(moved, moved), moved, residuals, length
            elif not len(refused):
                refused = trial.copy()
            for k in range(count):
                best[k] = trial[k] if has_moved else best[k]
            if is_near and damping == 0:
                return cost, normal, trouble, refused
            if is_near or gain > hope / 2:
                damping = 0.0 if is_near or damping < 1e-4 else damping / 8
            elif not gain > hope / 8:
                damping = max(rise * damping, 1e-3)
        raise ArithmeticError("a fit did not converge")

    return descend


def fitter(model: Callable[..., Any]) -> Any:
    """For `model(x, parameters, out, extras)`. The fit gives the best parameters and their covariance.

    `box` has a row of lower and one of upper bounds, or no rows.
    """
    descend = descender(model)

    @numba.njit(error_model="numpy")
    def fit(start: Any, box: Any, is_absolute: bool, calls: int, data: Any) -> Any:
        best, count, spare = start.copy(), len(start), len(data[1]) - len(start)
        require(spare > 0 and len(data[2]) == len(data[1]))
        for k in range(box.size // 2):
            require(box[0, k] <= start[k] <= box[1, k] and box[0, k] < box[1, k])
        # Half the calls, so that scipy would not have run out of them.
        cost, normal, trouble, _ = descend(best, box, 0.0, 1e-13, calls // 2, data)
        # Among fits that explain little, agreement can be luck.
        require(trouble < 2 or cost < 0.3 * spread_of(data[1], data[2]))
        apart = np.zeros(count)
        for damping in _DAMPINGS[:trouble]:
            other = start.copy()
            descend(other, box, damping, 0.01 / spare, calls, data)
            for k in range(count):
                apart[k] = max(apart[k], abs(other[k] - best[k]))
        covariance, squares = np.zeros((count, count)), inner_product(data[1] * data[2], data[1] * data[2])
        for k in range(count):
            covariance[k, k] = 1.0
            inverse = damped_solution(normal, 0.0, covariance[k])
            for j in range(count):
                covariance[k, j] = inverse[j] * (1.0 if is_absolute else cost / spare)
            error = math.sqrt(inverse[k] * cost / spare)
            require(apart[k] <= error + 1e-6 * abs(best[k]))
            if len(box):  # There scipy stops at a slope of 1e-8, in any units, and drops very weak columns.
                off, room = 1e-3 * (abs(best[k]) + error), min(best[k] - box[0, k], box[1, k] - best[k], 1.0)
                require((room < off or off / inverse[k] * room > 1e-8) and inverse[k] * normal.max() < 1e24)
                # A difference that rounding swamps gives another error with each start.
                require(max(abs(best[k]), 1.0) ** 2 > 1e-8 * inverse[k] * squares)
        return best, covariance

    return fit


def system_solver(model: Callable[..., Any]) -> Any:
    """`fsolve`, as a fit of zeros. Undamped, its steps are Newton's.

    Where those shrink from the first, and shorter ones agree, no other root is in reach. Otherwise it takes
    only a function of one unknown whose samples, from the start to beyond the root, are monotone.
    """
    descend = descender(model)

    @numba.njit(error_model="numpy")
    def solve(start: Any, calls: int, extras: Any) -> Any:
        start, best, ones = start.copy(), start.copy(), np.ones(len(start))
        data = start, np.zeros(len(start)), ones, extras
        _, _, trouble, refused = descend(best, np.empty((0, len(start))), 0.0, 0.0, calls // 2, data)
        if trouble > 1:
            require(len(start) == 1)
            reach = 2 * max(abs(best[0] - start[0]), abs(refused[0] - start[0]) if len(refused) else 0.0)
            value, rises, falls, last = np.empty(1), False, False, math.nan
            for n in range(_SAMPLES):  # Where it has no value, it has no root.
                ones[0] = start[0] + math.copysign(reach, best[0] - start[0]) * (n / (_SAMPLES - 1)) ** 3
                model(start, ones, value, extras)
                rises, falls, last = rises or value[0] >= last, falls or value[0] <= last, value[0]
            require(rises != falls)
        else:  # A long first step may have landed beside a distant root.
            descend(start, np.empty((0, len(start))), 1.0, 0.0, calls, data)
            for k in range(len(start)):
                require(abs(start[k] - best[k]) <= 1e-9 * abs(best[k]))
        return best

    return solve
