"""`quad` for use inside compiled loops. It raises on whatever scipy would warn of or refuse."""

import math
from collections.abc import Callable
from typing import Any

import numba
import numpy as np

from numsearch.seeds.compiled.checks import finite, require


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
    def integral(
        low: float, high: float, absolute: float, relative: float, limit: int, extras: Any, breaks: Any = None
    ) -> float:
        if low == high:
            return 0.0
        require((math.isfinite(high - low) or low < high) and (absolute > 0 or relative > 2e-14))
        (start, end), values = (low, high) if math.isfinite(high - low) else (0.0, 1.0), np.empty(points)
        width, is_met, ends = abs(end - start), False, values[:0]
        if breaks is not None:
            require(math.isfinite(high - low) and low < high and len(breaks) + 2 < limit)
            ends = np.unique(breaks[(low < breaks) & (breaks < high)])
        first = piece(start, ends[0] if len(ends) else end, low, high, values, extras)
        if first[0] <= max(absolute, relative * abs(first[1])) and not (first[4] or len(ends)):
            return first[1]
        pieces = [first]
        for place in range(1, len(ends) + 1):
            pieces.append(
                piece(ends[place - 1], ends[place] if place < len(ends) else end, low, high, values, extras)
            )
        for place in range(
            len(pieces) if len(ends) else 0
        ):  # What is not resolved may hide a peak at its end.
            error, value, start, end, is_rough = pieces[place]
            pieces[place] = math.inf if is_rough else error, value, start, end, is_rough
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
