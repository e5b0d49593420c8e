"""Solvers for use inside compiled loops. Each is made for one compiled function `f(x, extras)`.

They are the published methods that scipy uses, with its tolerances, so they find the same root or minimum
where there are several. They raise on whatever scipy would warn of or refuse, so that scipy gets the problem.
"""

import math
from collections.abc import Callable
from typing import Any

import numba
import numpy as np

from numsearch.seeds.compiled.checks import finite, require


def root_finder(f: Callable[..., float]) -> Any:
    """Brent, Algorithms for Minimization without Derivatives, ch. 4. NaN if the ends have one sign."""

    @numba.njit(error_model="numpy")
    def root(a: float, b: float, absolute: float, relative: float, most: int, extras: Any) -> float:
        fa, fb = finite(f(a, extras)), finite(f(b, extras))
        if fa == 0 or fb == 0 or (fa < 0) == (fb < 0):
            return a if fa == 0 else b if fb == 0 else np.nan
        c, fc, step, earlier = b, fb, 0.0, 0.0
        for _ in range(most):  # The root lies between b, the best point, and c. The point before b is a.
            if (fb < 0) == (fc < 0):
                c, fc, step, earlier = a, fa, b - a, b - a
            if abs(fc) < abs(fb):
                a, fa, b, fb, c, fc = b, fb, c, fc, b, fb
            near, half = (absolute + relative * abs(b)) / 2, (c - b) / 2
            if fb == 0 or abs(half) < near:
                return b
            guess = (a - b) * fb / (fb - fa)
            if a != c:  # The secant becomes an inverse parabola, by Neville's rule.
                guess += ((c - b) * fb / (fb - fc) - guess) * fa / (fa - fc)
            gains = abs(earlier) > near and abs(fb) < abs(fa)
            is_short = 2 * abs(guess) < min(abs(earlier), 3 * abs(half) - near)
            earlier, step = (step, guess) if gains and is_short else (half, half)
            a, fa, b = b, fb, b + (step if abs(step) > near else math.copysign(near, half))
            fb = finite(f(b, extras))
        raise ArithmeticError("a root was not found")

    return root


@numba.njit
def bracketed(root: float) -> None:
    if root != root:
        raise ValueError("a function has the same sign at both ends")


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
    @numba.njit(error_model="numpy")
    def root(a: float, tolerance: float, most: int, extras: Any) -> float:
        b = a * (1 + 1e-4) + (1e-4 if a >= 0 else -1e-4)  # scipy's second point.
        fa, fb = f(a, extras), f(b, extras)
        if abs(fb) < abs(fa):
            a, fa, b, fb = b, fb, a, fa
        for _ in range(most):
            a, fa, b = b, fb, finite(b - fb * (b - a) / (fb - fa))
            if abs(b - a) <= tolerance:
                return b
            fb = f(b, extras)
        raise ArithmeticError("a root was not found")

    return root


def kronrod_rule(order: int) -> Any:
    """Rows of a node, Kronrod's weight and Gauss's. The new nodes are the roots of Stieltjes's polynomial."""
    legendre, rule = np.polynomial.legendre, np.zeros((2 * order + 1, 3))
    x, weights = legendre.leggauss(2 * order)
    basis = legendre.legvander(x, order + 1)
    moments = basis[:, :-1].T * weights * basis[:, order] @ basis
    rule[::2, 0] = legendre.legroots([*np.linalg.solve(moments[:, :-1], -moments[:, -1]), 1])
    rule[1::2, 0], rule[1::2, 2] = legendre.leggauss(order)
    rule[:, 1] = 2 * np.linalg.inv(legendre.legvander(rule[:, 0], 2 * order))[0]
    return rule


def integrator(f: Callable[..., float], points: int = 21) -> Any:
    """Halves the piece with the largest error, by the rules and the estimate of Piessens et al. (1983).

    An infinite range is mapped to (0, 1] by x = (1 - t) / t. More `points` only fill the vector registers.
    """
    bounded_rule, unbounded_rule = kronrod_rule(10), kronrod_rule(7)
    nodes = np.resize(bounded_rule[:, 0], points)

    @numba.njit(error_model="numpy")
    def piece(start: float, end: float, low: float, high: float, values: Any, extras: Any) -> Any:
        rule = bounded_rule if math.isfinite(high - low) else unbounded_rule
        half, fine, rough, spread = (end - start) / 2, 0.0, 0.0, 0.0
        if math.isfinite(high - low):
            for point in range(len(nodes)):
                values[point] = f((start + end) / 2 + half * nodes[point], extras)
        else:
            for point in range(len(rule)):
                t = (start + end) / 2 + half * rule[point, 0]
                x, edge = (1 - t) / t, low if low > -math.inf else high if high < math.inf else 0.0
                above = f(edge + x, extras) if high == math.inf else 0.0
                values[point] = (above + (f(edge - x, extras) if low == -math.inf else 0.0)) / t**2
        for point in range(len(rule)):
            fine, rough = fine + rule[point, 1] * values[point], rough + rule[point, 2] * values[point]
        for point in range(len(rule)):
            spread += rule[point, 1] * abs(values[point] - fine / 2)
        share = min(200 * abs(fine - rough) / spread, 1.0) if spread else 0.0
        return abs(half) * spread * share * math.sqrt(share), finite(half * fine), start, end, share == 1

    @numba.njit(error_model="numpy")
    def integral(low: float, high: float, absolute: float, relative: float, limit: int, extras: Any) -> float:
        if low == high:
            return 0.0
        require((math.isfinite(high - low) or low < high) and (absolute > 0 or relative > 2e-14))
        (start, end), values = (low, high) if math.isfinite(high - low) else (0.0, 1.0), np.empty(points)
        first = piece(start, end, low, high, values, extras)
        if first[0] <= max(absolute, relative * abs(first[1])) and not first[4]:
            return first[1]
        pieces, width, is_met = [first], abs(end - start), False
        while len(pieces) <= (4 * limit if is_met else limit):
            error, total, size, shortest, worst = 0.0, 0.0, 0.0, width, 0
            for place, (own_error, value, start, end, _) in enumerate(pieces):
                error, total, size = error + own_error, total + value, size + abs(value)
                shortest = min(shortest, abs(end - start))
                worst = place if own_error > pieces[worst][0] else worst
            _, _, start, end, _ = pieces[worst]
            require(shortest > 1e-22 * width)  # So far down, scipy would have stopped.
            is_met |= error <= max(absolute, relative * abs(total)) and len(pieces) > 1
            # After five halvings scipy may extrapolate, and so be far better than its tolerance.
            if is_met and (shortest > width / 30 or error <= max(1e-9 * abs(total), 1e-13 * size)):
                return total
            pieces[worst] = piece(start, (start + end) / 2, low, high, values, extras)
            pieces.append(piece((start + end) / 2, end, low, high, values, extras))
        raise ArithmeticError("an integral did not converge")

    return integral


def minimiser(f: Callable[..., float]) -> Any:
    """Golden sections and parabolas (Brent, Algorithms for Minimization without Derivatives, ch. 5)."""
    golden, root_eps = (3 - math.sqrt(5)) / 2, math.sqrt(2.2e-16)

    @numba.njit(error_model="numpy")
    def least(low: float, high: float, tolerance: float, most: int, extras: Any) -> tuple[float, float]:
        require(math.isfinite(high - low) and low <= high)
        best = second = third = low + golden * (high - low)
        f_best = f_second = f_third = finite(f(best, extras))
        step = earlier = 0.0
        for _ in range(most - 1):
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
            fx = f(x, extras)
            require(fx == fx)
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
