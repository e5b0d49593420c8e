"""Draws the arguments at which a formula is judged, and looks for those at which a program is wrong."""

import ast
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from random import Random

import numpy as np

from numsearch.core import InputError, Program, Splits
from numsearch.programs.source import parse
from numsearch.scorers.accuracy.expression import Expression, Floats
from numsearch.scorers.accuracy.judge import BITS, EDGES, EVERYDAY, AccuracyJudge, Points
from numsearch.scorers.accuracy.truth import bits_lost, ordinals, true_values

_EVERYDAY = (1e-4, 1e4)
_COUNTS = {BITS: 1200, EVERYDAY: 800, EDGES: 100}
# A function may have values on a small part of its range only, so this many times the count may be drawn.
_ROUNDS = 8
_FEWEST_POINTS = 50
_COUNTEREXAMPLES = 30
_WRONG_BITS = 8.0


@dataclass(frozen=True)
class Sampler:
    formula: Expression
    box: Mapping[str, Sequence[float]]
    """The range of each argument, in order."""

    def points(self, rng: np.random.Generator) -> Points:
        draws: dict[int, Callable[[int], np.ndarray]] = {
            BITS: lambda count: self._drawn(count, rng, 0.0, np.inf),
            EVERYDAY: lambda count: self._drawn(count, rng, *_EVERYDAY),
            EDGES: lambda count: self._near([0.0, 1.0], count, rng),
        }
        parts = []
        for stratum, count in _COUNTS.items():
            found = self._proved(draws[stratum](count), stratum)
            for _ in range(_ROUNDS):
                if (missing := count - len(found["truth"])) > 0:
                    found = joined(found, self._proved(draws[stratum](min(2 * missing, count)), stratum))
            parts.append(taken(found, slice(count)))
        if len((points := joined(*parts))["truth"]) < _FEWEST_POINTS:
            raise InputError(
                "The function has a finite value at hardly any point. Give each argument a --range."
            )
        return points

    def counterexamples(
        self, judge: AccuracyJudge, program: Program, cases: Splits, rng: Random
    ) -> Splits | None:
        """Fresh points, points beside each number in the program, where it switches, and beside each root."""
        numpy_rng = np.random.default_rng(rng.getrandbits(64))
        constants = (node.value for node in ast.walk(parse(program.source)) if isinstance(node, ast.Constant))
        switches = [0.0, *(float(value) for value in constants if isinstance(value, int | float))]
        near = np.vstack([self._near(switches, 600, numpy_rng), self._roots(numpy_rng)])
        found = joined(self.points(numpy_rng), self._proved(near, EDGES))
        wrong = np.flatnonzero(bits_lost(judge.values(program, found["X"]), found["truth"]) > _WRONG_BITS)
        if len(wrong) < 2:
            return None
        wrong = numpy_rng.permutation(wrong)[: 2 * _COUNTEREXAMPLES]
        train, validation = (joined(cases[half], taken(found, wrong[half::2])) for half in (0, 1))
        return Splits(train, validation, cases.test)

    def _drawn(self, count: int, rng: np.random.Generator, least: float, most: float) -> np.ndarray:
        """Evenly over the bit patterns with these magnitudes; or over its whole range, if that has none."""
        columns = []
        for low, high in self.box.values():
            sides = [(max(low, -most), min(high, -least)), (max(low, least), min(high, most))]
            ends = ordinals([side for side in sides if side[0] <= side[1]] or [(low, high)])
            widths = ends[:, 1] * 1.0 - ends[:, 0] + 1
            first, last = ends[rng.choice(len(ends), count, p=widths / widths.sum())].T
            columns.append(_floats(rng.integers(first, last, count, endpoint=True)))
        return np.column_stack(columns)

    def _near(self, marks: Sequence[float], count: int, rng: np.random.Generator) -> np.ndarray:
        """Everyday points, each with one argument at or beside one of these numbers or another argument."""
        X, rows = self._drawn(count, rng, *_EVERYDAY), np.arange(count)
        moved, other = rng.integers(X.shape[1], size=(2, count))
        aims = np.where(
            (moved != other) & (rng.random(count) < 0.7), X[rows, other], rng.choice(marks, count)
        )
        offsets = 10 ** rng.uniform(-16, 0, count) * rng.choice((-1, 0, 1), count, p=(0.45, 0.1, 0.45))
        with np.errstate(over="ignore"):
            X[rows, moved] = rng.choice((-1, 1), count) * np.where(aims == 0, offsets, aims * (1 + offsets))
        return X

    def _roots(self, rng: np.random.Generator) -> np.ndarray:
        """Points at which a sum in the formula nearly vanishes, by bisection along one argument."""
        found = [np.zeros((0, len(self.box)))]
        for part in [part for part in self.formula.parts if part.op in ("+", "-") and part.variables][:20]:
            X, axis = self._drawn(40, rng, *_EVERYDAY), rng.integers(len(self.box))

            def signs(
                places: np.ndarray, X: np.ndarray = X, axis: int = int(axis), part: Expression = part
            ) -> np.ndarray:
                X[:, axis] = _floats(places)
                return np.sign(Floats(dict(zip(self.box, X.T, strict=True)))[part])

            low, high = ordinals(X[:, axis].copy()), ordinals(self._drawn(40, rng, *_EVERYDAY)[:, axis])
            at_low = signs(low)
            crosses = at_low * signs(high) < 0
            for _ in range(rng.integers(25, 50)):
                same = signs(middle := low // 2 + high // 2) == at_low
                low, high = np.where(same, middle, low), np.where(same, high, middle)
            found.append(X[crosses])
        return np.vstack(found)

    def _proved(self, X: np.ndarray, stratum: int) -> Points:
        """Those that lie in the box and have a finite true value."""
        low, high = np.array(list(self.box.values())).T
        X = X[((low <= X) & (high >= X)).all(axis=1)]
        truth = true_values(self.formula, list(self.box), X)
        return taken({"X": X, "truth": truth, "stratum": np.full(len(X), stratum)}, np.isfinite(truth))


def _floats(places: np.ndarray) -> np.ndarray:
    return np.sign(places) * np.abs(places).view(float)


def taken(points: Points, rows: np.ndarray | slice) -> Points:
    return {name: column[rows] for name, column in points.items()}


def joined(*parts: Points) -> Points:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
