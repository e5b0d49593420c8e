"""Fits polynomial pieces where a list still loses digits. `seeds/special/fitted.py` describes the table."""

import functools
import heapq
import itertools
import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

import numpy as np
from numpy.polynomial import chebyshev
from scipy.optimize import brentq

from numsearch.problems.special.cases import Box, references
from numsearch.scorers.special.batch import Batch
from numsearch.scorers.special.function import SpecialFunction
from numsearch.seeds.special.fitted import GAP, PIECE

Cell = tuple[tuple[float, float], ...]

# Nodes along each axis, by the number of axes that vary. More axes than these need too many references.
_NODES = {1: 26, 2: 18, 3: 10}
# What one table may cost, in reference values and in numbers written, and what a program may hold in all.
_MOST_REFERENCES = 25_000
_MOST_NUMBERS = 5000
MOST_TABLE_TEXT = 400_000
# Coefficients below this share of the largest value are rounding noise.
_NOISE = 4e-16
# A piece's values may span this ratio, once its root and its exponential trend are taken out.
_WIDEST_SPAN = 5.0
_DEEPEST = 60
# A case with fewer digits than this is worth a fit, which gives 14 to 15.
_WORTH_MENDING = 13.5


@dataclass(frozen=True)
class _Fit:
    numbers: tuple[float, ...] = ()
    """The piece as the table holds it, or nothing if the cell must be cut."""
    axis: int = -1
    """Along which to cut."""
    references: int = 0


class Fitter:
    def __init__(self, function: SpecialFunction, box: Box, batch: Batch) -> None:
        self._function = function
        self._points = np.array(batch.columns).T
        self._whole = [name in function.integers for name in function.arguments]
        # An argument that takes whole numbers, or one value only, gets a cell of width one around each.
        spans = [box[name] for name in function.arguments]
        self._fixed = [whole or low == high for whole, (low, high) in zip(self._whole, spans, strict=True)]
        self._root: Cell = tuple(
            (lo - 0.5, hi + 0.5) if fix else (lo, hi)
            for fix, (lo, hi) in zip(self._fixed, spans, strict=True)
        )
        self._fit = functools.cache(self._fit_cell)

    def table(self, digits: np.ndarray, rng: Random) -> tuple[str, str] | None:
        """A table's literal and its extent in words, for a part of the box where these digits are lacking."""
        lacking = np.where(digits < _WORTH_MENDING, 15.0 - digits, 0.0)
        if not lacking.any() or self._fixed.count(False) not in _NODES:
            return None
        top, aim = self._root, self._points[rng.choices(range(len(lacking)), lacking.tolist())[0]]
        for _ in range(rng.choice((0, 0, 1, 2, 4))):
            axis = rng.randrange(len(top))
            if not self._fixed[axis] or top[axis][1] - top[axis][0] > 1:
                lower, upper = self._halves(top, axis)
                top = upper if aim[axis] > upper[axis][0] else lower
        fits = self._grown(top, lacking)
        if not any(fit.numbers for fit in fits.values()):
            return None
        numbers = [end for span in top for end in span]
        self._write(top, fits, numbers)
        text = ", ".join(repr(float(number)).removesuffix(".0").replace("inf", "1e999") for number in numbers)
        extent = ", ".join(
            f"{name} in [{lo:.4g}, {hi:.4g}]"
            for name, (lo, hi) in zip(self._function.arguments, top, strict=True)
        )
        lines = textwrap.indent(textwrap.fill(text, 100, break_on_hyphens=False), "    ")
        return f"[\n{lines},\n]", extent

    def _grown(self, top: Cell, lacking: np.ndarray) -> dict[Cell, _Fit]:
        """Fit or cut cells, those whose cases lack most on average first, until the budget is used."""
        fits: dict[Cell, _Fit] = {}
        order = itertools.count()
        waiting = [(-1.0, next(order), 0, top)]
        spent = written = 0
        while waiting and spent < _MOST_REFERENCES and written < _MOST_NUMBERS:
            urgency, _, depth, cell = heapq.heappop(waiting)
            fit = fits[cell] = self._fit(cell)
            spent, written = spent + fit.references + 1, written + len(fit.numbers)
            if fit.numbers:
                continue
            for half in self._halves(cell, fit.axis) if depth < _DEEPEST else ():
                low, high = np.array(half).T
                inside = ((low <= self._points) & (self._points <= high)).all(axis=1)
                # Unseen inputs fail beside the seen ones, so a clean half inherits some of the urgency.
                need = max(float(lacking[inside].mean()) if inside.any() else 0.0, -urgency / 30)
                if need > 1e-4:
                    heapq.heappush(waiting, (-need, -next(order), depth + 1, half))
        return fits

    def _write(self, cell: Cell, fits: dict[Cell, _Fit], numbers: list[float]) -> bool:
        """Append a cell's subtree, and return whether it holds any piece."""
        start, fit = len(numbers), fits.get(cell)
        if fit is not None and fit.numbers:
            numbers += fit.numbers
            return True
        if fit is not None:
            lower, upper = self._halves(cell, fit.axis)
            if lower != cell != upper:
                numbers += [fit.axis, upper[fit.axis][0], 0]
                any_below = self._write(lower, fits, numbers)
                numbers[start + 2] = len(numbers)
                if self._write(upper, fits, numbers) or any_below:
                    return True
        numbers[start:] = [GAP]
        return False

    def _halves(self, cell: Cell, axis: int) -> tuple[Cell, Cell]:
        low, high = cell[axis]
        cut = math.floor(low / 2 + high / 2) + 0.5 if self._fixed[axis] else low / 2 + high / 2
        if not self._fixed[axis] and low < 0 < high:
            cut = 0.0  # Where functions are most often singular.
        return (*cell[:axis], (low, cut), *cell[axis + 1 :]), (*cell[:axis], (cut, high), *cell[axis + 1 :])

    def _values(self, columns: list[np.ndarray]) -> np.ndarray:
        known, truth = references(self._function, columns)
        values = np.full((len(known), self._function.outputs), np.nan)
        values[known] = truth
        return values

    def _fit_cell(self, cell: Cell) -> _Fit:
        low, high = np.array(cell).T
        for axis, fixed in enumerate(self._fixed):
            if fixed and high[axis] - low[axis] > 1.5:
                return _Fit(axis=axis)
        free = [axis for axis, fixed in enumerate(self._fixed) if not fixed]
        count, middle, half = _NODES[len(free)], low / 2 + high / 2, high / 2 - low / 2
        nodes = [
            m + h * chebyshev.chebpts1(1 if fixed else count)
            for m, h, fixed in zip(middle, half, self._fixed, strict=True)
        ]
        grid = np.meshgrid(*nodes, indexing="ij")
        widest = max(free, key=lambda axis: half[axis] / (self._root[axis][1] - self._root[axis][0]))
        if min(len(set(nodes[axis])) for axis in free) < count:
            return _Fit(axis=widest)
        values = self._values([axis.ravel() for axis in grid])
        sizes = np.abs(values[values != 0])
        if not (np.isfinite(values).all() and sizes.size and sizes.min() > 1e-290 and sizes.max() < 1e290):
            return _Fit(axis=widest, references=len(values))
        results = []
        for index, column in enumerate(values.T):
            root = self._root_in(cell, column, index) if free == [len(cell) - 1] else (math.inf, 0.0)
            result = _polynomial(column.reshape(grid[0].shape), grid, middle, half, root)
            if isinstance(result, int):
                return _Fit(axis=widest if result < 0 else result, references=len(values))
            results.append(result)
        terms = np.max([_needed_terms(coefficients) for _, coefficients in results], axis=0)
        kept = tuple(slice(n) for n in terms)
        numbers = [PIECE, *terms, *(n for head, c in results for n in (*head, *_shortened(c[kept])))]
        return _Fit(tuple(numbers), references=len(values))

    def _root_in(self, cell: Cell, values: np.ndarray, result: int) -> tuple[float, float]:
        """The float nearest to the one zero in or just beside the cell, and the function's value there."""
        fixed = [np.array([low / 2 + high / 2]) for low, high in cell[:-1]]
        (low, high), margin = cell[-1], (cell[-1][1] - cell[-1][0]) / 4

        def at(x: float) -> float:
            return float(self._values([*fixed, np.array([x])])[0, result])

        if np.count_nonzero(np.diff(np.sign(values))) <= 1:
            for left, right in ((low, high), (low - margin, low), (high, high + margin)):
                if np.sign(at(left)) * np.sign(at(right)) <= 0:
                    try:
                        root = brentq(at, left, right, xtol=1e-300, maxiter=80)
                    except (ValueError, RuntimeError):
                        break
                    if abs(at(root)) < 1e-9 * np.abs(values).max():  # Else the sign changes at a pole.
                        return root, at(root)
        return math.inf, 0.0


def _polynomial(
    values: np.ndarray,
    grid: Sequence[np.ndarray],
    middle: np.ndarray,
    half: np.ndarray,
    root: tuple[float, float],
) -> tuple[list[float], np.ndarray] | int:
    """One result's leading numbers and coefficients. If it fails, the axis to cut, or -1 for any."""
    offsets = [axis - centre for axis, centre in zip(grid, middle, strict=True)]
    root_high, root_low, at_root = root[0], 0.0, root[1]
    # The root's low part comes from the slope there, which the previous pass gives.
    for _ in range(3 if at_root else 1):
        with np.errstate(all="ignore"):
            smooth = values / ((grid[-1] - root_high) - root_low) if root_high < math.inf else values
        if not np.isfinite(smooth).all():
            return -1
        one_sign = bool((smooth > 0).all() or (smooth < 0).all())
        rates = [_rate(offset, np.abs(smooth)) if one_sign else 0.0 for offset in offsets]
        if (
            sum(abs(rate) * width for rate, width in zip(rates, half, strict=True)) > 4
        ):  # Its rounding would show.
            return int(np.argmax(np.abs(rates) * half))
        coefficients = smooth = smooth * np.exp(
            -sum(rate * offset for rate, offset in zip(rates, offsets, strict=True))
        )
        for axis, offset in enumerate(offsets):
            nodes = np.moveaxis(offset, axis, 0).reshape(offset.shape[axis], -1)[:, 0] / half[axis]
            inverse = np.linalg.inv(chebyshev.chebvander(nodes, len(nodes) - 1))
            coefficients = np.moveaxis(np.tensordot(inverse, coefficients, (1, axis)), 0, axis)
        if at_root:
            offset = root_high - middle[-1]
            root_low = -at_root / (
                chebyshev.chebval(offset / half[-1], coefficients.ravel()) * math.exp(rates[-1] * offset)
            )
    largest = np.abs(smooth).max()
    tails = [
        np.abs(np.moveaxis(coefficients, axis, 0)[-2:]).max() * (n > 1) for axis, n in enumerate(smooth.shape)
    ]
    if max(tails) > _NOISE * largest:
        return int(np.argmax(tails))
    varying = sum(n > 1 for n in smooth.shape)
    if (varying == 1 and not one_sign) or (one_sign and largest > _WIDEST_SPAN * np.abs(smooth).min()):
        return -1
    return [root_high, root_low, float(f"{2 * varying * _NOISE * largest:.1e}"), *rates], coefficients


def _rate(offsets: np.ndarray, sizes: np.ndarray) -> float:
    """The slope of the logarithm along one axis, to two figures."""
    spread = np.abs(offsets).max()
    if spread < 1e-150 or np.ptp(offsets) == 0:
        return 0.0
    slope = np.sum(offsets / spread * np.log(sizes / sizes.max())) / np.sum((offsets / spread) ** 2) / spread
    return float(f"{slope:.2g}")


def _needed_terms(coefficients: np.ndarray) -> list[int]:
    """Along each axis. One that varies keeps two, since a single term marks an axis for whole numbers."""
    kept = np.argwhere(np.abs(coefficients) > 0.3 * _NOISE * np.abs(coefficients).max())
    return [
        min(size, max(2, last + 1)) for size, last in zip(coefficients.shape, kept.max(axis=0), strict=True)
    ]


def _shortened(coefficients: np.ndarray) -> list[float]:
    """Without the figures that lie below the rounding of the largest."""
    places = 17 - math.floor(math.log10(np.abs(coefficients).max()))
    return [round(float(value), places) for value in coefficients.ravel()]
