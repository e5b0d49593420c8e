"""Finds where a formula runs off to infinity between rows that give no sign of it."""

from collections.abc import Iterator

import numpy as np

from numsearch.seeds.symreg.expression import Base, Call, Sum, all_terms, evaluate, is_constant

_PROBES = 600
_HALVINGS = 30


def has_hidden_pole(formula: Sum, X: np.ndarray, y: np.ndarray) -> bool:
    """Whether it has a pole inside the columns' ranges, though y is usual on the nearest rows."""
    divisors = [base for base in dict.fromkeys(_divisors(formula)) if not is_constant(base)]
    if not divisors:
        return False
    points = np.vstack(
        [X, np.random.default_rng(0).uniform(X.min(axis=0), X.max(axis=0), (_PROBES, X.shape[1]))]
    )
    distances = np.abs(y - np.median(y))
    for divisor in divisors:
        values = evaluate(divisor, points)
        if not (np.any(values < 0) and np.any(values > 0)):
            continue
        nearest = np.argsort(np.abs(values[: len(y)]))[: 2 + len(y) // 50]
        shown = distances[nearest].max() >= max(np.quantile(distances, 0.9), 2 * np.median(distances))
        if not shown and _blows_up(formula, divisor, points, values, 100 * np.abs(y).max()):
            return True
    return False


def _divisors(formula: Sum) -> Iterator[Base]:
    for term in all_terms(formula):
        for base, exponent in term.factors:
            if exponent < 0:
                yield base.argument if isinstance(base, Call) and base.name == "abs" else base
            if isinstance(base, Call) and base.name == "tan":
                yield Call("cos", base.argument)


def _blows_up(formula: Sum, divisor: Base, points: np.ndarray, values: np.ndarray, far: float) -> bool:
    """Bisects to the divisor's zeros. At that of sin(x)/x, say, nothing happens."""
    below, above = points[values < 0][-8:], points[values > 0][-8:]
    below, above = below[: len(above)], above[: len(below)]
    for _ in range(_HALVINGS):
        middle = (below + above) / 2
        negative = (evaluate(divisor, middle) < 0)[:, None]
        below, above = np.where(negative, middle, below), np.where(negative, above, middle)
    return bool(np.any(np.abs(evaluate(formula, np.vstack([below, above]))) > far))
