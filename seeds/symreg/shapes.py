"""Functions of a shifted and scaled column, tabulated on a grid of places and widths that the rows set.

A shape is an outer function of an argument. None is a law of its own: `assembling` adds and multiplies
them, and a fit then moves every constant inside.
"""

import functools
import itertools
import math
from collections.abc import Collection, Iterator, Sequence
from fractions import Fraction

import numpy as np

from numsearch.seeds.symreg.expression import (
    Base,
    Number,
    Sum,
    Term,
    call,
    columns_of,
    constant,
    evaluate,
    functions_of,
    magnitude,
    plus,
    power,
    scaled,
    substituted,
    times,
    value_of,
)
from numsearch.seeds.symreg.parsing import parse

_GRADUAL = "exp(-u); 1 - exp(-u); 1/(1 + u); 1/sqrt(1 + u); sqrt(1 + u); (1 + u)**-1.6; log(1 + u)"
# The outer functions of each sort of argument. A decimal is the first guess of one more constant.
_OUTER = {
    "scaled": f"{_GRADUAL}; exp(u); exp(u) - 1; 1/(exp(u) - 1); 1/(exp(u) + 1); log(u); tanh(u);"
    "atan(u); erf(u); 1 - erf(u); sinh(u); cosh(u); asinh(u); (1 - exp(-u))**2; (1 - exp(-u))**1.5",
    "warped": _GRADUAL,
    "bounded": "1 - u; 1/(1 - u); sqrt(1 - u); 1/sqrt(1 - u)",
    "distance": "u; 1/u; 1/u**2; sqrt(u); 1/sqrt(u); log(u); u**0.6; u**-0.7; u**2.5",
    "growth": "exp(u)",
    "step": "1/(1 + exp(u)); erf(u); 1 + erf(u); atan(u); exp(-exp(u)); (1 + exp(u))**-0.6; log(1 + exp(u));"
    "1/cosh(u)**2",
    "kink": "u; u**2; ramp(u); abs(u); ramp(u)**2; sqrt(ramp(u)); ramp(u)**1.4",
    "peak": "exp(-u); 1/(1 + u); 1/sqrt(1 + u); sqrt(1 + u); (1 + u)**-1.6",
    "angle": "sin(u); cos(u); sin(u)**2; cos(u)**2",
    "wave": "sin(u)",
    "plain": "sin(u); cos(u); exp(-u); log(1 + u)",
    "itself": "u",
}
_POWERS: tuple[Number, ...] = (
    1,
    2,
    3,
    4,
    -1,
    -2,
    *(Fraction(p, q) for p, q in ((1, 2), (-1, 2), (3, 2), (1, 3))),
)
_MOST_CYCLES = 60
# Effects that add up have the first two outer functions of these sorts.
_ADDITIVE = ("scaled", "step", "peak", "wave", "itself")
# The places above of exp(-u), 1/(1 + u), log(1 + u), sin(u) and a free power.
_COMMONEST = {"scaled": (0, 2, 6), "angle": (0,), "wave": (0,), "itself": (0,)}

Arguments = Iterator[tuple[str, list[Sum]]]
"""Grids of arguments, each with its sort. Those of one grid differ only in their constants."""


class Shapes:
    """`values` has a row for each shape. A family is a run of rows that differ only in their constants."""

    def __init__(
        self, X: np.ndarray, columns: Sequence[int], functions: Collection[str], *, fixed: bool
    ) -> None:
        """The `fixed` shapes have no constant inside, and the others have."""
        self._parts: list[tuple[Sum, Sum]] = []
        self.families: list[slice] = []
        self.repeatable: list[slice] = []
        self.commonest: list[slice] = []
        tables, allowed = [np.empty((0, len(X)))], set(functions)
        with np.errstate(all="ignore"):
            for sort, grid in _fixed(X, columns) if fixed else _adjustable(X, columns):
                inner = np.array([evaluate(argument, X) for argument in grid])
                for place, outer in enumerate(_outer(sort)):
                    if grid and functions_of(outer) | functions_of(grid[0]) <= allowed:
                        table = value_of(outer, [inner])
                        sizes = np.abs(table).max(axis=1)
                        usable = (sizes < 1e100) & (sizes > 1e-100) & (np.ptp(table, axis=1) > 1e-6 * sizes)
                        self._parts += [(outer, grid[i]) for i in np.flatnonzero(usable)]
                        tables.append(table[usable])
                        family = slice(len(self._parts) - len(tables[-1]), len(self._parts))
                        if usable.any():
                            self.families.append(family)
                            alone = len(columns_of(grid[0])) == 1
                            self.repeatable += [family] * (alone and sort in _ADDITIVE and place < 2)
                            self.commonest += [family] * (alone and place in _COMMONEST.get(sort, ()))
        self.values = np.concatenate(tables)
        self.squares = np.square(self.values)
        self._starts = np.array([family.start for family in self.families])
        self._known: dict[int, Sum] = {}

    def expression(self, shape: int) -> Sum:
        if shape not in self._known:
            outer, argument = self._parts[shape]
            self._known[shape] = substituted(outer, [argument])
        return self._known[shape]

    def best_of_each(self, errors: np.ndarray, count: int) -> list[int]:
        """The best shape of each of the best families, the best first."""
        least = np.minimum.reduceat(errors, self._starts) if self.families else errors
        best = (self.families[place] for place in np.argsort(least, kind="stable")[:count].tolist())
        return [family.start + int(errors[family].argmin()) for family in best]


@functools.cache
def _outer(sort: str) -> list[Sum]:
    return [parse(text, 0, ["u"]) for text in _OUTER[sort].split(";")]


def powers_of(column: int, x: np.ndarray) -> list[Sum]:
    size: Base = column if x.min() >= 0 else magnitude(column)
    return [
        power(column if isinstance(e, int) else size, e) for e in _POWERS if e > 0 or x.min() * x.max() > 0
    ]


def _fixed(X: np.ndarray, columns: Sequence[int]) -> Arguments:
    for column in columns:
        x = X[:, column]
        size = power(column if x.min() >= 0 else magnitude(column))
        yield from (("itself", [each]) for each in (*powers_of(column, x), call("log", column)))
        # Only a pure number can stand in a function with no scale, and pure numbers are seldom large.
        if 0.3 < np.abs(x).max() < 100:
            inner = (
                power(column),
                size,
                power(size, Fraction(1, 2)),
                power(column, 2),
                call("log", plus(constant(1), size)),
            )
            yield from (("plain", [each]) for each in dict.fromkeys(inner))
    for a, b in itertools.combinations(map(power, columns), 2):
        gap = plus(a, scaled(b, Term(-1)))
        if 0.05 < np.mean(evaluate(gap, X) > 0) < 0.95:
            excess, lack = call("ramp", gap), call("ramp", scaled(gap, Term(-1)))
            kinks = excess, lack, plus(b, excess), plus(a, scaled(excess, Term(-1))), call("abs", gap)
            yield from (("itself", [each]) for each in kinks)


def _adjustable(X: np.ndarray, columns: Sequence[int]) -> Arguments:
    for column in columns:
        x = X[:, column]
        yield from _scaled(column, x)
        yield from _shifted(column, x, 24 if len(columns) == 1 else 12)
        yield from _periodic(column, x)
    for a, b in itertools.permutations(columns, 2):
        # Two columns often act as one pure number. The ways to make one grow with the square of their count.
        wide = len(columns) > 2
        exponents: list[tuple[Number, Number]] = [(1, -1), *[(1, 1)] * (a < b)]
        exponents += [] if wide else [(1, Fraction(-1, 2)), (2, -1), *[(-1, -1)] * (a < b)]
        for first, second in exponents:
            joint = times(power(a, first), power(b, second))
            if np.isfinite(u := evaluate(joint, X)).all() and u.min() >= 0 and np.ptp(u):
                yield "warped" if wide or first == 2 else "scaled", _at_scales(joint, u, 6)
        if a < b and X[:, [a, b]].min() > 0:
            ratios = np.quantile(X[:, a] / X[:, b], (0.2, 0.4, 0.6, 0.8)).tolist()
            yield "itself", [_lesser(power(a), power(b, 1, ratio)) for ratio in ratios]


def _at_scales(argument: Sum, u: np.ndarray, count: int) -> list[Sum]:
    """From the scale at which a function of it barely bends, to that at which it is over in a few rows."""
    sizes = np.abs(u[u != 0])
    scales = np.geomspace(0.3 / sizes.max(), max(2 / np.quantile(sizes, 0.07), 12 / np.ptp(u)), count)
    return [scaled(argument, Term(scale)) for scale in scales.tolist()]


def _scaled(column: int, x: np.ndarray) -> Arguments:
    side = -1 if x.max() <= 0 else 1
    yield "scaled", _at_scales(power(column, 1, side), x, 14)
    if x.min() < 0:
        if np.ptp(x**2):
            yield "warped", _at_scales(power(column, 2), x**2, 8)
            yield "warped", _at_scales(power(magnitude(column)), np.abs(x), 8)
        return
    inverse: tuple[Number, ...] = (-1, -2) if x.min() > 0 else ()
    for e in (1, 2, 4, Fraction(1, 2), *inverse):
        u = x ** float(e)
        if e != 1:
            yield "scaled" if e == -1 else "warped", _at_scales(power(column, e), u, 10)
        yield "bounded", [power(column, e, share / float(u.max())) for share in (0.5, 0.9, 0.99)]
    yield (
        "itself",
        [power(column, e) for e in (-7.0, -3.1, -1.6, -0.7, -0.3, 0.2, 0.4, 0.7, 1.3, 1.7, 2.5, 3.5, 6.0)],
    )
    middles = np.quantile(x[x > 0], (0.1, 0.3, 0.5, 0.7, 0.9)).tolist()
    for side in (1, -1):
        yield (
            "warped",
            [
                power(column, side * e, m ** (-side * e))
                for e in (0.6, 1.5, 3.0)
                for m in middles
                if 1e-30 < m < 1e30
            ],
        )


def _shifted(column: int, x: np.ndarray, places: int) -> Arguments:
    low, high, span = float(x.min()), float(x.max()), float(np.ptp(x))
    centres = np.unique(
        [*np.linspace(low, high, places // 2), *np.quantile(x, np.linspace(0.04, 0.96, places // 2))]
    )
    offsets = [plus(power(column), constant(-centre)) for centre in centres.tolist()]
    widths = [span / parts for parts in (3, 7, 16, 40)]
    yield "peak", [power(offset, 2, width**-2) for offset in offsets for width in widths]
    for side, edge in ((1, low), (-1, high)):
        yield "step", [power(offset, 1, side / width) for offset in offsets[::2] for width in widths[1:]]
        yield "kink", [scaled(offset, Term(side)) for offset in offsets[1:-1]]
        distances = [
            plus(power(column, 1, side), constant(span * gap - side * edge))
            for gap in (0.01, 0.05, 0.2, 0.7, 2.5)
        ]
        yield "distance", distances
        if side > 0:
            yield (
                "growth",
                [power(d, -1, span * size) for d in distances[2:] for size in (-30, -8, -2, 2, 8, 30)],
            )
    yield "itself", [_lesser(power(column), constant(centre)) for centre in centres[1:-1].tolist()]
    if low > 0:  # Peaks that are even in the ratio to their centre, not in the difference.
        middles = np.geomspace(low, high, places // 2).tolist()
        sharpness = [(parts / math.log(high / low)) ** 2 for parts in (3, 8, 20)]
        yield "peak", [power(call("log", power(column, 1, 1 / m)), 2, s) for m in middles for s in sharpness]
        detunings = [(m, plus(power(column), power(column, -1, -m * m))) for m in middles]
        yield "peak", [power(detuning, 2, s / (2 * m) ** 2) for m, detuning in detunings for s in sharpness]


def _periodic(column: int, x: np.ndarray) -> Arguments:
    most = min(len(np.unique(x)) / 2.5, _MOST_CYCLES)
    rates = (2 * np.pi * np.arange(0.3, most, 0.3) / np.ptp(x)).tolist()
    phases = [(rate, k * math.pi / 3 - rate * float(x.mean())) for rate in rates for k in range(3)]
    yield "wave", [plus(power(column, 1, rate), constant(phase)) for rate, phase in phases]
    slow = (2 * np.pi * np.arange(0.1, min(most, 10), 0.15) / np.abs(x).max()).tolist()
    yield "angle", [power(column, 1, rate) for rate in slow]


def _lesser(a: Sum, b: Sum) -> Sum:
    return plus(a, scaled(call("ramp", plus(a, scaled(b, Term(-1)))), Term(-1)))
