"""Least-squares fits inside compiled loops, by the method of `curve_fit`, taken to more digits than it does.

It is that of Moré, The Levenberg-Marquardt algorithm: implementation and theory (1978). Steps come from the
normal equations, so an ill-conditioned fit raises, and is left to scipy.
"""

import math
from collections.abc import Callable
from typing import Any

import numba
import numpy as np

from numsearch.seeds.compiled.checks import accumulate, finite, require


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


@numba.njit(error_model="numpy")
def trusted_step(matrix: Any, slope: Any, radius: float, last: float) -> tuple[Any, float, float]:
    """The step, its length, and the damping that brings that within a tenth of the radius (section 5)."""
    damping, low, high = 0.0, 0.0, math.sqrt(inner_product(slope, slope)) / radius
    for attempt in range(11):
        step = damped_solution(matrix, damping, slope)
        length = math.sqrt(inner_product(step, step))
        if length <= 1.1 * radius and (damping == 0 or length >= 0.9 * radius):
            return step, length, damping
        change = (
            (length / radius - 1) * length**2 / inner_product(step, damped_solution(matrix, damping, step))
        )
        if attempt == 0:
            low, damping = change, min(max(last, change), high)
        else:
            low, high = (max(low, damping), high) if length > radius else (low, min(high, damping))
            damping = max(low, damping + change)
    raise ArithmeticError("no step fits the trust region")


def fitter(model: Callable[..., Any]) -> Any:
    """For `model(x, parameters, out, extras)`. The fit gives the best parameters and their covariance."""
    usual, tight, nudge = 1.49012e-8, 1.49012e-13, 2.0**-26

    @numba.njit(error_model="numpy")
    def misfit(x: Any, y: Any, weights: Any, parameters: Any, extras: Any, out: Any) -> float:
        model(x, parameters, out, extras)
        for i in range(len(y)):
            out[i] = weights[i] * (out[i] - y[i])
        return inner_product(out, out)

    @numba.njit(error_model="numpy")
    def fit(x: Any, y: Any, weights: Any, best: Any, is_absolute: bool, calls: int, extras: Any) -> Any:
        count, residuals, moved = len(best), np.empty(len(y)), np.empty(len(y))
        require(len(y) > count and len(weights) == len(y))
        jacobian, matrix = np.empty((count, len(y))), np.empty((count, count))
        scales, slope, trial = np.zeros(count), np.empty(count), best.copy()
        cost, radius, damping = finite(misfit(x, y, weights, best, extras, residuals)), 0.0, 0.0
        is_first, has_moved, is_met, size = True, True, False, 0.0
        while calls > 1:
            for k in range(count * has_moved):  # All is scaled by the longest that each column has been.
                column, shift = jacobian[k], nudge * abs(best[k]) if best[k] else nudge
                trial[k] = best[k] + shift
                misfit(x, y, weights, trial, extras, column)
                trial[k], calls = best[k], calls - 1
                for i in range(len(y)):
                    column[i] = (column[i] - residuals[i]) / shift
                scales[k] = max(scales[k], math.sqrt(inner_product(column, column)))
                slope[k] = finite(inner_product(column, residuals) / scales[k])
                for j in range(k + 1):
                    matrix[k, j] = matrix[j, k] = inner_product(column, jacobian[j]) / (scales[k] * scales[j])
                size += is_first * (scales[k] * best[k]) ** 2
            if radius == 0:
                radius = 100 * math.sqrt(size) if size else 100.0
            step, length, damping = trusted_step(matrix, slope, radius, damping)
            radius = min(radius, length) if is_first else radius
            for k in range(count):
                trial[k] = best[k] - step[k] / scales[k]
            new, calls = misfit(x, y, weights, trial, extras, moved), calls - 1
            descent = finite(inner_product(step, slope) / cost)
            hoped, gained = descent + damping * length**2 / cost, 1 - new / cost if new < 100 * cost else -1.0
            if gained <= hoped / 4:  # Sections 4 and 7.
                shrink = 0.1 if new >= 100 * cost else max(descent / (2 * descent - min(gained, 0.0)), 0.1)
                radius, damping = shrink * min(radius, 10 * length), damping / shrink
            elif damping == 0 or gained >= 0.75 * hoped:
                radius, damping = 2 * length, damping / 2
            has_moved, size = gained >= 1e-4 * hoped, 0.0
            for k in range(count):
                best[k] = trial[k] if has_moved else best[k]
                size += (scales[k] * best[k]) ** 2
            if has_moved:
                cost, residuals, moved, is_first = new, moved, residuals, False
            left = min(max(abs(gained), hoped) if gained <= 2 * hoped else 1.0, radius / math.sqrt(size))
            if left <= usual and not is_met:  # scipy stops here, within its limit of calls.
                is_met, calls = True, 200 * (count + 1)
            if left <= tight:
                covariance, variance = (
                    np.zeros((count, count)),
                    1.0 if is_absolute else cost / (len(y) - count),
                )
                for k in range(count):
                    covariance[k, k] = variance / scales[k]
                    for j, entry in enumerate(damped_solution(matrix, 0.0, covariance[k])):
                        covariance[k, j] = entry / scales[j]
                return best, covariance
        raise ArithmeticError("a fit did not converge")

    return fit
