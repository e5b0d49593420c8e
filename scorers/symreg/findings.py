"""What may be claimed for a formula, from what its errors look like. `rivals` may then take a law back."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtrc

from numsearch.scorers.symreg.patterns import are_together, pattern
from numsearch.scorers.symreg.study import Study
from numsearch.seeds.symreg.expression import Number, Sum, all_terms, columns_of, evaluate, fitted_count
from numsearch.seeds.symreg.merit import ROUNDING, Readings, carried_rounding, length
from numsearch.seeds.symreg.poles import has_hidden_pole

EXACT, NOISY, UNDECIDED = "exact law", "law within noise", "undecided"
APPROXIMATE, NOTHING = "approximation", "no law"

TESTED_ROWS = 3000
# Standard deviations at which a pattern in the errors is believed. Four tests are made on each formula.
_PATTERN = 3.5
# A chi-squared that is less likely than this does not come from the error bars.
UNLIKELY = 1e-3
# Errors, in units of what single precision leaves: those of double precision, the most that are usual for
# an exact law, the most on any row of one, and the least that is a slip in the table and not in the law.
_DOUBLE, _USUAL, _ROUNDED, _SLIP = 1e-4, 0.15, 10.0, 1000.0
_MOST_OUTLIERS = 0.05
# Every attempt sees all of so few rows, so there is less to gain by making one again.
_FEW_ROWS = 160
# Heron's formula, multiplied out, takes about this many nats.
_SHORT = 75.0
# That of the Lennard-Jones potential.
_STEEPEST = 12


@dataclass(frozen=True)
class FormulaFinding:
    kind: str
    error: float
    """The median error: in the target's unit if they are `absolute`, else as a share of the value."""
    patience: int | None
    """How many more attempts are worth making, or None if there is plainly more to find."""
    absolute: bool
    """The errors are of one size, and do not grow with the value."""
    reason: str = ""
    outliers: tuple[int, ...] = ()

    def sentence(self, target: str) -> str:
        error = f"{self.error:.2g}" if self.absolute else f"{100 * self.error:.2g}%"
        but = " on every row but the outliers" * bool(self.outliers)
        if self.kind == EXACT:
            return f"This law is exact: it holds to the rounding of the numbers{but}."
        if self.kind == NOISY:
            errors = f"Its errors, with a median of {error}, look like noise"
            return f"This is not an exact fit. {errors}{but}{self.reason}."
        if self.kind == UNDECIDED:
            return f"No law is established. The formula's median error is {error}, but {self.reason}."
        if self.kind == NOTHING:
            return f"No law was found: {self.reason}. On these columns, {target} looks like noise."
        rough = f"This only approximates {target}, with a median error of {error}"
        return f"No short law was found. {rough}: {self.reason}."


def finding_of(formula: Sum, readings: Readings, study: Study) -> FormulaFinding:
    X, y, _ = readings
    predicted = evaluate(formula, X)
    absolute = readings.noise(predicted).knee > np.abs(y).max()
    sizes = np.nan_to_num(np.abs(y - predicted), nan=1e100) if absolute else relative_errors(y, predicted)
    rough = FormulaFinding(APPROXIMATE, float(np.median(sizes)), None, bool(absolute))
    if not np.isfinite(predicted).all():
        return replace(rough, reason="on some rows it has no value")
    rounding = 4 * np.hypot(ROUNDING * y, carried_rounding(formula, X)) + 1e-15 * np.abs(y).max() + 1e-300
    with np.errstate(over="ignore"):
        misses = np.abs(y - predicted) / rounding
    rounded = np.median(misses) < 1 and not np.any((misses > _ROUNDED) & (misses < _SLIP))
    wild = misses > _ROUNDED if rounded else readings.wild(formula)
    if wild.sum() > max(1, _MOST_OUTLIERS * len(y)) or are_together(X[:, : len(study.names)], wild):
        return replace(rough, reason=f"it fails on {wild.sum():,} of the rows")
    rough = replace(rough, outliers=tuple(np.flatnonzero(wild).tolist()))
    tame, fitted = readings.at(~wild).first(TESTED_ROWS), study.constants_in(formula)
    if any(has_hidden_pole(formula, series.X, series.y) for series in study.series(tame)):
        return replace(rough, reason="it has a pole that the rows do not show")
    exact, short = rounded and len(tame.y) >= 2 * fitted + 3, _is_short(formula, study)
    # Enough constants match any smooth curve to single precision, but not to double. An exponent bends most.
    freedom = fitted + sum(isinstance(e, float) for e in _odd_exponents(formula))
    single = short and freedom <= 3 and np.median(misses) < _USUAL and _is_single(y)
    if exact and (single or np.max(misses[~wild]) < _DOUBLE * _ROUNDED):
        return replace(rough, kind=EXACT, patience=0)
    finding = _within_noise(formula, tame, study, rough)
    return replace(finding, kind=EXACT, patience=4) if exact and finding.kind == NOISY else finding


def _within_noise(formula: Sum, readings: Readings, study: Study, rough: FormulaFinding) -> FormulaFinding:
    X, y, _ = readings
    predicted, scales, fitted = evaluate(formula, X), readings.scales(formula), study.constants_in(formula)
    errors, spare = (y - predicted) / scales, len(y) - fitted
    if pattern(X, columns_of(formula), predicted, errors) > _PATTERN:
        return replace(rough, reason="its errors still follow a pattern")
    weights = np.square(scales.min() / scales)
    level = (y - np.average(y, weights=weights)) / scales
    gain = max(spare - 1, 0) / 2 * (math.log(level @ level + 1e-300) - math.log(errors @ errors + 1e-300))
    # There are about e**n formulas of n nats, so the best of them gains that much on pure noise.
    plain = study.plain(formula)
    size = 0.0 if study.is_own(formula) else length(plain, 0.0)
    # An oscillation that the formula misses also looks like noise, so large errors earn a longer search.
    long, middling = (24, 12) if len(y) > _FEW_ROWS else (10, 7)
    if not study.uses_inputs(plain) or gain < max(size / 2, 0.05 * len(y), 3):
        return replace(
            rough, kind=NOTHING, patience=long, reason="no formula does much better than a constant"
        )
    reduced = reduced_chi_squared(predicted, readings, fitted)
    if reduced is not None and not study.weighted and chdtrc(spare, reduced * spare) < UNLIKELY:
        return replace(rough, patience=long, reason="its errors are larger than the error bars allow")
    if not _is_short(formula, study):
        return replace(rough, patience=long, reason="it is long, so it may only be a curve fit")
    patience = long if gain < 1.5 * len(y) else middling if _odd_exponents(plain) or fitted > 2 else 5
    if gain < size + 3 or spare < max(fitted, 4):
        reason = "among so many formulas, one could fit so few rows by chance"
        return replace(rough, kind=UNDECIDED, patience=patience, reason=reason)
    few = f", but {len(y)} rows are too few to be sure" if len(y) < 30 else ""
    return replace(rough, kind=NOISY, patience=patience, reason=few)


def reduced_chi_squared(predicted: np.ndarray, readings: Readings, constants: int) -> float | None:
    if readings.sigma is None or len(predicted) <= constants:
        return None
    with np.errstate(all="ignore"):
        return float(
            np.sum(np.square((readings.y - predicted) / readings.sigma)) / (len(predicted) - constants)
        )


def _is_short(formula: Sum, study: Study) -> bool:
    plain = study.plain(formula)
    steepest = max((abs(float(e)) for term in all_terms(plain) for _, e in term.factors), default=0)
    modest = fitted_count(plain) <= 10 and len(_odd_exponents(plain)) <= 3 and steepest <= _STEEPEST
    return study.is_own(formula) or (modest and length(plain, 0.0) <= _SHORT)


def _odd_exponents(formula: Sum) -> list[Number]:
    exponents = (e for term in all_terms(formula) for _, e in term.factors)
    return [e for e in exponents if isinstance(e, float) or e.denominator > 3]


def _is_single(y: np.ndarray) -> bool:
    """Whether the numbers were stored in single precision, or typed with no more digits than that has."""
    with np.errstate(over="ignore"):
        return all(float(f"{v:.9g}") == v or float(np.float32(v)) == v for v in y[:50].tolist())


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
