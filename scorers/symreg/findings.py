"""What may be claimed for a formula, from what its errors look like."""

import math
from dataclasses import dataclass

import numpy as np

from numsearch.seeds.symreg.expression import Sum, all_terms, columns_of, evaluate, fitted_count
from numsearch.seeds.symreg.merit import length, noise_of

EXACT, NOISY, APPROXIMATE, NOTHING = "exact law", "law within noise", "approximation", "no law"

_TESTED_ROWS = 3000
# Standard deviations at which a pattern in the errors is believed. Four tests are made on each formula.
_PATTERN = 3.5
# Single precision rounds at 6e-8, and a law's powers multiply that. Double precision leaves far less.
_SINGLE, _DOUBLE = 4e-7, 1e-11
# Heron's formula, multiplied out, takes about this many nats.
_SHORT = 75.0


@dataclass(frozen=True)
class FormulaFinding:
    kind: str
    error: float
    """The median relative error."""
    patience: int | None
    """How many more attempts are worth making, or None if there is plainly more to find."""
    absolute: bool
    """The errors are of one size, and do not grow with the value."""
    reason: str = ""

    def sentence(self, target: str) -> str:
        error = f"{100 * self.error:.2g}%"
        if self.kind == EXACT:
            return "This law is exact: it holds to the rounding of the numbers."
        if self.kind == NOISY:
            return f"This is not an exact fit. Its errors, typically {error}, look like noise{self.reason}."
        if self.kind == NOTHING:
            return f"No law was found: {self.reason}. On these columns, {target} looks like noise."
        return f"No short law was found. This only approximates {target}, to about {error}: {self.reason}."


def finding_of(formula: Sum, X: np.ndarray, y: np.ndarray) -> FormulaFinding:
    X, y = X[:_TESTED_ROWS], y[:_TESTED_ROWS]
    predicted = evaluate(formula, X)
    noise, errors, fitted = noise_of(y, predicted), relative_errors(y, predicted), fitted_count(formula)
    error, absolute = float(np.median(errors)), noise.knee > np.abs(y).max()
    if not np.isfinite(predicted).all():
        return FormulaFinding(APPROXIMATE, error, None, absolute, "on some rows it has no value")
    size, odd = length(formula, 0.0), sum(_is_odd(e) for term in all_terms(formula) for _, e in term.factors)
    short = size <= _SHORT and fitted <= 6 and odd <= 3
    if error < _SINGLE and np.quantile(errors, 0.95) < 100 * _SINGLE and len(y) >= 2 * fitted + 3:
        # Enough constants match any smooth curve to single precision, but not to double.
        if error < _DOUBLE or fitted <= 3:
            return FormulaFinding(EXACT, error, 0, absolute)
        return FormulaFinding(
            NOISY if short else APPROXIMATE, error, 10, absolute, "" if short else "it is long"
        )
    if _pattern(X, columns_of(formula), predicted, (y - predicted) / noise.scales(predicted)) > _PATTERN:
        return FormulaFinding(APPROXIMATE, error, None, absolute, "its errors still follow a pattern")
    # An oscillation that the formula misses also looks like noise, so large errors earn a longer search.
    gain = noise_of(y, np.full(len(y), np.median(y))).nats - noise.nats
    if not columns_of(formula) or gain < 0.05:
        return FormulaFinding(NOTHING, error, 24, absolute, "no formula does much better than a constant")
    if not short:
        return FormulaFinding(APPROXIMATE, error, 24, absolute, "it is long, so it may only be a curve fit")
    patience = 24 if gain < 1.5 else 12 if odd or fitted > 2 else 5
    few = f", but {len(y)} rows are too few to be sure" if len(y) < 30 else ""
    return FormulaFinding(NOISY, error, patience, absolute, few)


def _is_odd(exponent: object) -> bool:
    return isinstance(exponent, float) or getattr(exponent, "denominator", 1) > 3


def relative_errors(y: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """A row whose value is zero is measured against the usual value. One with no prediction is far off."""
    usual = np.median(np.abs(y[y != 0])) if y.any() else 1.0
    with np.errstate(all="ignore"):
        return np.nan_to_num(
            np.abs(y - predicted) / np.where(y != 0, np.abs(y), usual), nan=1e100, posinf=1e100
        )


def explained(y: np.ndarray, predicted: np.ndarray) -> float:
    """The coefficient of determination, over the rows that have a prediction."""
    defined, unit = np.isfinite(predicted), np.abs(y).max() or 1.0
    with np.errstate(all="ignore"):
        left = float(np.mean(np.square((y - predicted)[defined] / unit))) if defined.any() else math.inf
    return 1 - left / spread if (spread := float(np.var(y / unit))) else float(left < 1e-20)


def _pattern(X: np.ndarray, used: list[int], predicted: np.ndarray, errors: np.ndarray) -> float:
    """The strongest sign that the errors depend on the inputs, in standard deviations."""
    rows = len(errors)
    if rows < 20:
        return _bend_test(predicted, errors)
    errors = np.clip(errors, -3, 3)
    errors = (errors - errors.mean()) / (errors.std() or 1.0)
    ranks = np.column_stack([_ranks(column) for column in (*X.T, predicted)])
    inputs = ranks[:, [*used, -1]]
    pairs = [inputs[:, i] * inputs[:, j] for i in range(min(inputs.shape[1], 10)) for j in range(i)]
    waves = [np.cos(np.pi * k * (column + 0.5)) for k in range(1, 5) for column in ranks.T]
    return max(
        _regression_test(np.array(waves[: rows // 4]), errors),
        _regression_test(np.array([*ranks.T, *pairs][: rows // 4]), errors),
        _neighbour_test(ranks[:1200, :-1], errors[:1200]),
        _neighbour_test(inputs[:1200], errors[:1200]),
    )


def _bend_test(predicted: np.ndarray, errors: np.ndarray) -> float:
    """For few rows: Fisher's test of whether the errors follow a smooth curve along the predictions."""
    from scipy.special import betainc, ndtri

    if len(errors) < 10 or not errors.std():
        return 0.0
    curves = np.vander(_ranks(predicted), 4)
    solution, _, rank, _ = np.linalg.lstsq(curves, errors)
    left = min(np.var(errors - curves @ solution) / np.var(errors), 1.0)
    return float(-ndtri(betainc((len(errors) - rank) / 2, (rank - 1) / 2, left))) if rank > 1 else 0.0


def _ranks(values: np.ndarray) -> np.ndarray:
    return np.searchsorted(np.sort(values), values) / len(values) - 0.5


def _regression_test(features: np.ndarray, errors: np.ndarray) -> float:
    """Chi-squared for the features, made normal by Wilson and Hilferty's cube root."""
    features = features - features.mean(axis=1, keepdims=True)
    moments = features @ errors
    solution, _, rank, _ = np.linalg.lstsq(features @ features.T, moments, rcond=1e-9)
    if not rank:
        return 0.0
    return float((np.cbrt(solution @ moments / rank) - 1 + 2 / (9 * rank)) / math.sqrt(2 / (9 * rank)))


def _neighbour_test(points: np.ndarray, errors: np.ndarray) -> float:
    """Whether each row's error resembles that of the nearest row with other inputs."""
    from scipy.spatial import KDTree

    points, first = np.unique(points, axis=0, return_index=True)
    if len(points) < 10:
        return 0.0
    nearest = KDTree(points).query(points, 2)[1][:, 1]
    # Most rows are each other's nearest, which counts their product twice.
    return float(np.mean(errors[first] * errors[first][nearest]) * math.sqrt(len(points) / 1.7))
