"""Finds the test that sends a branch the points at which it does better."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from numsearch.problems.accuracy.forecast import time_of
from numsearch.scorers.accuracy.expression import Expression, Floats, call, variable

_MOST_QUANTITIES = 24
# In mean bits, for each addition's worth of time that a quantity takes.
_PRICE_OF_TIME = 0.002
# A gain of fewer bits at one point is mostly the luck of its roundings.
_ROUNDING = 2.5


class Regimes:
    """Tests on the arguments, the original's parts, which of two terms is larger, and how far sums cancel."""

    def __init__(self, original: Expression, floats: Floats) -> None:
        parts = [part for part in original.parts if part.variables and floats[part].dtype == float]
        sums = [part for part in parts if part.op in ("+", "-")][-_MOST_QUANTITIES:]
        parts = sorted(parts, key=time_of)[:_MOST_QUANTITIES]
        pairs = [
            part.args for part in parts if part.op in ("+", "-") and all(arg.variables for arg in part.args)
        ]
        pairs += itertools.combinations(map(variable, sorted(original.variables)), 2)
        sizes = [call("abs", part) for part in (*parts, *(a / b for a, b in pairs[:_MOST_QUANTITIES]))]
        sizes += [call("abs", part / part.args[0]) for part in sums if part.args[0].variables]
        self._floats = floats
        self._quantities = list(dict.fromkeys((*parts, *sizes)))
        values = np.array([floats[quantity] for quantity in self._quantities])
        order = np.argsort(values, axis=1)
        self._sorted = np.take_along_axis(values, order, axis=1)
        # No comparison holds for NaN, which sorts last. Its place is that of a gain of zero, after the rest.
        self._order = np.where(np.isnan(self._sorted), -1, order)
        prices = _PRICE_OF_TIME * np.array([[time_of(quantity)] for quantity in self._quantities])
        self._prices = np.where(self._sorted[:, 1:] > self._sorted[:, :-1], prices, np.inf)

    def tests(self, gains: np.ndarray) -> Iterator[Expression]:
        """The comparison that collects most of these gains; then that and a second, and that or a second."""
        gains = np.where(np.abs(gains) < _ROUNDING, gains / 4, gains)
        if (first := self._comparison(gains)) is None:
            return
        yield first
        holds = self._floats[first]
        for joint, rest in (("&", gains * holds), ("|", gains * ~holds)):
            if (second := self._comparison(rest)) is not None and second != first:
                yield call(joint, first, second)

    def _comparison(self, gains: np.ndarray) -> Expression | None:
        below = np.cumsum(np.append(gains / len(gains), 0)[self._order], axis=1)
        sides = (below[:, :-1] - self._prices, below[:, -1:] - below[:, :-1] - self._prices)
        above, row = divmod(int(np.argmax([side.max(axis=1) for side in sides])), len(below))
        worth = sides[above][row]
        if worth[place := worth.argmax()] <= 0:
            return None
        # Of the cuts that are nearly as good, the roundest.
        near = np.flatnonzero(np.isfinite(worth) & (worth < worth[place] - _ROUNDING / len(gains)))
        low, high = max(near[near < place], default=-1) + 1, min(near[near > place], default=len(worth))
        cuts = low + np.flatnonzero(np.isfinite(worth[low:high]))
        threshold = _roundest(float(self._sorted[row, cuts[0]]), float(self._sorted[row, cuts[-1] + 1]))
        return call(">" if above else "<", self._quantities[row], threshold)


def _roundest(low: float, high: float) -> float:
    """A short number between two others, near their middle in magnitude."""
    if low < 0 < high or low < 1 < high or low < -1 < high:
        return 0.0 if low < 0 < high else math.copysign(1.0, high if high > 1 else low)
    ends = np.clip([abs(low), abs(high)], 5e-324, np.finfo(float).max)
    middle = math.copysign(float(np.sqrt(ends).prod()), low + high)
    roundings = (float(f"{middle:.{digits}g}") for digits in range(1, 17))
    return next((short for short in roundings if low < short < high), middle)
