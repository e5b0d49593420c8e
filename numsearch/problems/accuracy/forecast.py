"""What a list of branches would lose on some points, and what it would cost, without running a program."""

import functools
import math
from collections.abc import Sequence

import numpy as np

from numsearch.problems.accuracy.branches import Branch, Branches
from numsearch.scorers.accuracy.expression import OPERATORS, Expression, Floats
from numsearch.scorers.accuracy.judge import EVERYDAY, Points, losses, shortfall
from numsearch.scorers.accuracy.truth import bits_lost
from numsearch.scorers.charge import PER_DOUBLING
from numsearch.seeds.accuracy.unbounded import Unbounded

# Times for a point of a large array, in additions, measured roughly with numpy 2.
_TIMES = {"/": 2, "sqrt": 3, "abs": 1, "where": 4, "sum_error": 6, "product_error": 17, "sin": 20, "cos": 20}
_PAIRED_OPERATION = 25
_PAIRED_TIMES = {
    **dict.fromkeys(("exp", "expm1", "log", "log1p", "sin", "cos", "tan", "arctan2"), 200),
    **dict.fromkeys(("erfc", "erfcx", "erfcinv", "gamma", "gammaln", "digamma"), 700),
    **dict.fromkeys(("i0e", "i1e"), 8000),
}
_OTHER_FUNCTION, _UNBOUNDED_OPERATION, _PICKING = 10, 50, 12
_BITS_PER_DOUBLING = 2 * PER_DOUBLING / math.log10(2)
"""Twice the judge's price, so that a slower program is offered only for a clear gain."""
# In mean bits. A branch must mend about a point in a thousand, which keeps chance out of the tests.
_PRICE_OF_A_BRANCH, _PRICE_OF_A_PART = 0.015, 0.002
# They add a hundred lines to the export.
_PRICE_OF_PAIRS = 0.15


@functools.lru_cache(maxsize=4096)
def time_of(expression: Expression) -> float:
    def one(part: Expression) -> float:
        if part.op == "polynomial":
            return 2 * len(part.args)
        slow_power = part.op == "**" and not part.args[1].is_number(2)
        return _TIMES.get(part.op, 1 if part.op in OPERATORS and not slow_power else _OTHER_FUNCTION)

    return sum(one(part) for part in expression.parts if part.args and part.variables)


class Forecast:
    def __init__(self, original: Expression, names: Sequence[str], points: Points, toll: float = 0.0) -> None:
        """`toll` is what the time of pairs is worth at an everyday point, in bits."""
        columns = dict(zip(names, points["X"].T.copy(), strict=True))
        self.floats = Floats(columns)
        self._unbounded = Floats({name: Unbounded(column) for name, column in columns.items()})
        self._truth = points["truth"]
        self._strata = points["stratum"]
        self._everyday = points["stratum"] == EVERYDAY
        self._toll = toll * self._everyday
        self._original_bits = self._bits(self.floats[original])
        self._original_time = time_of(original)
        self._time = functools.cache(self._time_of)
        self._losses: dict[tuple[Expression, bool], np.ndarray] = {}

    def losses(self, branch: Branch) -> np.ndarray:
        """At every point, whatever its test."""
        key = (branch.computed, branch.unbounded)
        if key not in self._losses:
            values = (self._unbounded if branch.unbounded else self.floats)[branch.computed]
            with np.errstate(all="ignore"):
                bits = self._bits(values.value if isinstance(values, Unbounded) else values)
            self._losses[key] = losses(bits, self._original_bits)
        return self._losses[key]

    def burden(self, *branches: Branch) -> np.ndarray:
        """The loss at each point, with the toll where it is computed in pairs. The first test is ignored."""
        return np.choose(self.owners(branches), [self.losses(b) + self._toll * b.in_pairs for b in branches])

    def owners(self, branches: Branches) -> np.ndarray:
        """For each point, the place of the branch that answers it."""
        owners = np.zeros(len(self._truth), int)
        for place, branch in enumerate(branches[1:], 1):
            owners[self._reached(branch)] = place
        return owners

    def of_all(self, branches: Branches) -> np.ndarray:
        return np.choose(self.owners(branches), [self.losses(branch) for branch in branches])

    def merit(self, branches: Branches) -> float:
        """Minus the mean bits lost, less prices for time and length."""
        parts = sum(len(branch.formula.parts) for branch in branches)
        prices = _PRICE_OF_A_BRANCH * len(branches) + _PRICE_OF_A_PART * parts
        prices += _PRICE_OF_A_BRANCH * any(branch.unbounded for branch in branches)
        prices += _PRICE_OF_PAIRS * any(branch.in_pairs for branch in branches)
        prices += _BITS_PER_DOUBLING * self.doublings(branches)
        lost = self.of_all(branches)
        return -float(lost.mean()) - shortfall(lost, self._original_bits, self._strata) - prices

    def doublings(self, branches: Branches) -> float:
        """Of the original's time, at everyday magnitudes."""
        return math.log2(max(sum(map(self._time, branches)) / max(self._original_time, 1), 1))

    def _time_of(self, branch: Branch) -> float:
        """For a point at everyday magnitudes."""
        reached, time = self._reached(branch) & self._everyday, time_of(branch.formula)
        if branch.in_pairs:
            time += sum(
                _PAIRED_TIMES.get(part.op.removeprefix("pair_"), _PAIRED_OPERATION)
                for part in branch.computed.parts
                if part.op != "Pair" and part.args and part.variables
            )
        if branch.unbounded and self._leaves_range(branch.formula, reached):
            time += _UNBOUNDED_OPERATION * len(branch.formula.parts)
        if branch.test is None:
            return time
        share = reached.sum() / max(self._everyday.sum(), 1)
        return time_of(branch.test) + float(share) * (time + _PICKING * (1 + len(branch.formula.variables)))

    def _leaves_range(self, formula: Expression, rows: np.ndarray) -> bool:
        values = (self._unbounded[part] for part in formula.parts)
        exponents = (
            value.exponent[rows & (value.mantissa != 0)] for value in values if isinstance(value, Unbounded)
        )
        return any(np.any(np.abs(exponent) > 1021) for exponent in exponents)

    def _reached(self, branch: Branch) -> np.ndarray:
        return np.broadcast_to(True if branch.test is None else self.floats[branch.test], self._truth.shape)

    def _bits(self, values: np.ndarray) -> np.ndarray:
        return bits_lost(np.broadcast_to(np.asarray(values, float), self._truth.shape), self._truth)
