"""Solvers for use inside compiled loops. Each is made for one compiled function `f(x, extras)`.

They raise on whatever scipy would warn of or refuse, so that scipy gets the problem.
"""

import math
from collections.abc import Callable
from typing import Any

import numba
import numpy as np

from numsearch.seeds.compiled.checks import finite, require


def root_finder(f: Callable[..., float]) -> Any:
    """Chandrupatla's method (Advances in Engineering Software 28, 1997), run to the last digits.

    Where a bracket holds several roots, methods differ in which they find. So the bracket is first cut into
    eight, and more than one change of sign is an error.
    """

    @numba.njit(error_model="numpy")
    def root(low: float, high: float, extras: Any) -> float:
        a = b = left = low
        fa = fb = f_left = finite(f(low, extras))
        changes = 0
        for part in range(1, 9):
            right = high if part == 8 else low + (high - low) * part / 8
            f_right = finite(f(right, extras))
            if (f_left < 0) != (f_right < 0):
                a, fa, b, fb, changes = left, f_left, right, f_right, changes + 1
            require(f_left != 0 or part > 1)
            left, f_left = right, f_right
        require(changes == 1 and f_left != 0)
        step = fa / (fa - fb)
        for _ in range(100):
            best, f_best = (a, fa) if abs(fa) < abs(fb) else (b, fb)
            least = (4e-16 * abs(best) + 1e-18) / abs(b - a)
            if f_best == 0 or least > 0.5:
                return best
            x = a + min(max(step, least), 1 - least) * (b - a)
            fx = finite(f(x, extras))
            if (fx < 0) == (fa < 0):
                c, fc = a, fa
            else:
                c, fc, b, fb = b, fb, a, fa
            a, fa, step = x, fx, 0.5
            xi, phi = (a - b) / (c - b), (fa - fb) / (fc - fb)
            if phi**2 < xi and (1 - phi) ** 2 < 1 - xi:  # The inverse parabola is monotone here.
                step = fa / (fb - fa) * fc / (fb - fc) + (c - a) / (b - a) * fa / (fc - fa) * fb / (fc - fb)
        raise ArithmeticError("a root was not found")

    return root


def integrator(f: Callable[..., float]) -> Any:
    """Gauss rules of 10 and 21 points. The piece on which they differ most is halved, until they agree.

    An infinite range is mapped to (0, 1] by x = (1 - t) / t.
    """
    rough_rule, fine_rule = (np.array(np.polynomial.legendre.leggauss(order)).T.copy() for order in (10, 21))

    @numba.njit(error_model="numpy")
    def gauss(rule: Any, start: float, end: float, low: float, high: float, extras: Any) -> float:
        total, half = 0.0, (end - start) / 2
        for point in range(len(rule)):
            t = start + half * (1 + rule[point, 0])
            if math.isfinite(high - low):
                value = f(t, extras)
            else:
                x, edge = (1 - t) / t, low if low > -math.inf else high if high < math.inf else 0.0
                above = f(edge + x, extras) if high == math.inf else 0.0
                value = (above + (f(edge - x, extras) if low == -math.inf else 0.0)) / t**2
            total += rule[point, 1] * value
        return finite(half * total)

    @numba.njit(error_model="numpy")
    def piece(start: float, end: float, low: float, high: float, extras: Any) -> Any:
        fine = gauss(fine_rule, start, end, low, high, extras)
        return abs(fine - gauss(rough_rule, start, end, low, high, extras)), fine, start, end

    @numba.njit(error_model="numpy")
    def integral(low: float, high: float, absolute: float, relative: float, limit: int, extras: Any) -> float:
        if low == high:
            return 0.0
        require(math.isfinite(high - low) or low < high)
        start, end = (low, high) if math.isfinite(high - low) else (0.0, 1.0)
        pieces = [piece(start, end, low, high, extras)]
        while len(pieces) <= limit:
            error, total, worst = 0.0, 0.0, 0
            for place, (own_error, value, _, _) in enumerate(pieces):
                error, total = error + own_error, total + value
                worst = place if own_error > pieces[worst][0] else worst
            # Rules that agree only because both are tiny may both have missed a peak.
            if error <= max(min(absolute, 1e-6 * abs(total)), relative * abs(total)):
                return total
            _, _, start, end = pieces[worst]
            pieces[worst] = piece(start, (start + end) / 2, low, high, extras)
            pieces.append(piece((start + end) / 2, end, low, high, extras))
        raise ArithmeticError("an integral did not converge")

    return integral


def minimiser(f: Callable[..., float]) -> Any:
    """Golden sections and parabolas (Brent, Algorithms for Minimization without Derivatives, ch. 5)."""
    golden, root_eps = (3 - math.sqrt(5)) / 2, math.sqrt(2.2e-16)

    @numba.njit(error_model="numpy")
    def least(low: float, high: float, tolerance: float, extras: Any) -> tuple[float, float]:
        require(math.isfinite(high - low) and low <= high)
        best = second = third = low + golden * (high - low)
        f_best = f_second = f_third = finite(f(best, extras))
        step = earlier = 0.0
        for _ in range(490):  # scipy stops at 500 calls.
            middle, near = (low + high) / 2, root_eps * abs(best) + tolerance / 3
            if abs(best - middle) <= 2 * near - (high - low) / 2:
                return best, f_best
            one, other = (best - second) * (f_best - f_third), (best - third) * (f_best - f_second)
            vertex = ((best - third) * other - (best - second) * one) / (2 * (one - other))
            if abs(earlier) > near and abs(vertex) < abs(earlier) / 2 and low < best + vertex < high:
                at_an_end = min(best + vertex - low, high - (best + vertex)) < 2 * near
                earlier, step = step, math.copysign(near, middle - best) if at_an_end else vertex
            else:
                earlier = (high if best < middle else low) - best
                step = golden * earlier
            x = best + (step if abs(step) >= near else near if step >= 0 else -near)
            fx = finite(f(x, extras))
            if fx <= f_best:
                low, high = (low, best) if x < best else (best, high)
                best, second, third, f_best, f_second, f_third = x, best, second, fx, f_best, f_second
                continue
            low, high = (x, high) if x < best else (low, x)
            if fx <= f_second or second == best:
                second, third, f_second, f_third = x, second, fx, f_second
            elif fx <= f_third or third in (best, second):
                third, f_third = x, fx
        raise ArithmeticError("a minimum was not found")

    return least
