"""Fits the constants of a formula to weighted rows."""

import functools
import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from numsearch.seeds.symreg.expression import (
    FUNCTIONS,
    Base,
    Call,
    Number,
    Sum,
    evaluate,
    product,
    total,
)
from numsearch.seeds.symreg.kernels import COLUMN, FIRST_FUNCTION, PRODUCT, SUM, linearise, minimise
from numsearch.seeds.symreg.merit import RESOLUTION, ROUNDING, constant_length, length

_NAMES = list(FUNCTIONS)
# So few nats no longer matter to a search. In a long valley, though, many such steps add up.
_LEAST_GAIN = 0.2


class Tape:
    """A formula flattened for `kernels`. The node after the columns is pi."""

    def __init__(self, expression: Sum, width: int) -> None:
        self._width = width
        self.kinds = [COLUMN] * (width + 1)
        self.starts = [0] * (width + 2)
        self.children: list[int] = []
        self.numbers: list[Number] = []
        self.sums: dict[int, Sum] = {}
        self._node(expression)
        self.free = np.array([isinstance(number, float) for number in self.numbers], bool)
        self.weights = np.array(self.numbers, float)
        self.arrays = (np.array(self.kinds), np.array(self.starts), np.array(self.children, int), self.free)

    def links(self, node: int) -> range:
        return range(self.starts[node], self.starts[node + 1])

    def with_weights(self, weights: np.ndarray) -> list[Number]:
        return [
            new if isinstance(old, float) else old
            for old, new in zip(self.numbers, weights.tolist(), strict=True)
        ]

    def rebuilt(
        self, numbers: Sequence[Number] = (), at: int = -1, change: Callable[[Sum], Sum] | None = None
    ) -> Sum:
        """The formula with other numbers on its links, or with a change to the sum at one node."""
        numbers = numbers or self.numbers

        def build(node: int) -> Base:
            kind = self.kinds[node]
            if kind == COLUMN:
                return node if node < self._width else "pi"
            if kind != SUM:
                return Call(_NAMES[kind - FIRST_FUNCTION], build_sum(self.children[self.starts[node]]))
            return build_sum(node)

        def build_sum(node: int) -> Sum:
            if node == at and change is not None:
                return change(self.sums[node])
            return total(
                product(
                    numbers[link],
                    [(build(self.children[k]), numbers[k]) for k in self.links(self.children[link])],
                )
                for link in self.links(node)
            )

        return build_sum(len(self.kinds) - 1)

    def _node(self, base: Base) -> int:
        if isinstance(base, int):
            return base
        if isinstance(base, str):
            return self._width
        if isinstance(base, Call):
            return self._add(FIRST_FUNCTION + _NAMES.index(base.name), [self._node(base.argument)], [1])
        terms = [
            self._add(PRODUCT, [self._node(part) for part, _ in factors], [e for _, e in factors])
            for _, factors in base.terms
        ]
        node = self._add(SUM, terms, [term.coefficient for term in base.terms])
        self.sums[node] = base
        return node

    def _add(self, kind: int, children: list[int], numbers: list[Number]) -> int:
        self.kinds.append(kind)
        self.children += children
        self.numbers += numbers
        self.starts.append(len(self.children))
        return len(self.kinds) - 1


class Fit(NamedTuple):
    nats: float
    """The description length on the rows of the fit."""
    error: float
    """The root mean square of the scaled errors."""
    expression: Sum

    @property
    def exact(self) -> bool:
        return self.error < 5 * RESOLUTION


class Tangent(NamedTuple):
    """A formula to first order, in its constants and in each of its nodes."""

    tape: Tape
    values: np.ndarray
    adjoints: np.ndarray
    jacobian: np.ndarray
    centres: np.ndarray
    residual: np.ndarray


@dataclass(frozen=True, eq=False)
class Target:
    """Rows to fit. `scale` turns each row's error into a share of the value that was measured."""

    X: np.ndarray
    y: np.ndarray
    scale: np.ndarray
    cheapness: float = 1.0
    """Above 1, a formula's length counts for more, as it should where the errors are not yet noise."""

    @functools.cached_property
    def _columns(self) -> np.ndarray:
        values = np.vstack([self.X.T, np.full(len(self.y), np.pi)])
        return np.ascontiguousarray([values, np.log(np.abs(values) + 1e-300)])

    @functools.cached_property
    def signs(self) -> list[int]:
        return [sign_of(column) for column in self.X.T]

    def sign(self, base: Base) -> int:
        """1 or -1 if the base has that sign on every row, else 0."""
        return self.signs[base] if isinstance(base, int) else sign_of(evaluate(base, self.X))

    def fit(self, expression: Sum, steps: int = 30, least_gain: float = _LEAST_GAIN) -> Fit:
        tape = Tape(expression, self.X.shape[1])
        if not math.isfinite(error := self._descend(tape, steps, least_gain)):
            return Fit(math.inf, math.inf, expression)
        fitted = tape.rebuilt(tape.with_weights(tape.weights))
        return Fit(self._nats(fitted, error), error, fitted)

    def best_fits(self, starts: Iterable[Sum], count: int) -> list[Fit]:
        """Gives each start a few steps, and fits well the best of each number of constants, by turns."""
        by_size: dict[int, list[tuple[float, Tape]]] = defaultdict(list)
        steps = min(max(7, 800 // len(self.y)), 30)  # With few rows, a step costs less than a tape does.
        for start in starts:
            tape = Tape(start, self.X.shape[1])
            if math.isfinite(error := self._descend(tape, steps)):
                by_size[int(tape.free.sum())].append((self._nats(start, error), tape))
        turns = itertools.zip_longest(*(sorted(each, key=lambda e: e[0]) for each in by_size.values()))
        chosen = itertools.islice(filter(None, itertools.chain(*turns)), count)
        return [self.fit(tape.rebuilt(tape.with_weights(tape.weights)), 60) for _, tape in chosen]

    def _descend(self, tape: Tape, steps: int, least_gain: float = _LEAST_GAIN) -> float:
        """Moves the tape's weights, and returns the error that is left."""
        tape.weights, loss = minimise(
            tape.arrays, tape.weights, self._columns, self.y, self.scale, steps, least_gain
        )
        return math.sqrt(loss) if np.isfinite(tape.weights).all() else math.inf

    def _nats(self, expression: Sum, error: float) -> float:
        errors = len(self.y) * math.log(math.hypot(error, ROUNDING))
        return errors + self.cheapness * length(expression, self.per_constant(error))

    def per_constant(self, error: float) -> float:
        return constant_length(len(self.y), max(0.0, -math.log(math.hypot(error, ROUNDING))))

    def residual(self, tape: Tape, weights: np.ndarray) -> np.ndarray:
        values = linearise(tape.arrays, weights, self._columns, self.scale, False)[0]
        return (self.y - values[-1]) * self.scale

    def tangent(self, expression: Sum, centred: bool = True) -> Tangent:
        tape = Tape(expression, self.X.shape[1])
        values, *rest = linearise(tape.arrays, tape.weights, self._columns, self.scale, centred)
        adjoints, jacobian, centres = rest
        return Tangent(tape, values, adjoints, jacobian, centres, (self.y - values[-1]) * self.scale)


def sign_of(values: np.ndarray) -> int:
    return 1 if values.min() > 0 else -1 if values.max() < 0 else 0


def shortest(fits: Sequence[Fit], count: int) -> list[Fit]:
    """The best few, without those that are the same function written again."""
    kept: list[Fit] = []
    for fit in sorted(fits, key=lambda fit: fit.nats):
        if len(kept) == count or not math.isfinite(fit.nats):
            break
        if all(abs(fit.error - other.error) > 1e-4 * fit.error for other in kept):
            kept.append(fit)
    return kept
