"""How good a formula is: the length, in nats, of the formula and of the errors that it leaves.

This is Rissanen's minimum description length. Every threshold in the search comes from it, and so from
the residual: a term stays if it shortens the errors by more than its own length.
"""

import functools
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from numsearch.seeds.symreg.expression import (
    PERIODIC,
    Base,
    Call,
    Number,
    Sum,
    columns_of,
    evaluate,
    fitted_count,
    is_shift,
    is_whole,
    skeleton,
)

# Single precision leaves errors of about this share of a value, so smaller ones earn nothing.
ROUNDING = 1e-7
# What a law's powers and differences make of that rounding. A search may stop at errors of this size.
RESOLUTION = 1e-6
# Errors are taken to follow Student's t, so that a few wild rows do not decide the fit.
_FREEDOM = 4.0
_UNDEFINED_ROW = 30.0
# Least squares is what people expect, so errors that grow with the value must be likelier by these nats.
_GROWING_ERRORS = 2.0
# Each part of a formula costs about minus the logarithm of how often a scientist would write it there.
_TERM, _COLUMN, _FUNCTION, _BRACKETS, _PI, _SHIFT = 1.5, 2.0, 5.0, 1.0, 1.5, 2.7
_FITTED_COEFFICIENT, _FITTED_EXPONENT, _ODD_ANGLE = 1.0, 4.0, 3.0
_OTHER_FUNCTIONS = {"exp": 4.0, "asinh": 6.5, "acosh": 6.5, "atanh": 6.5, "erf": 6.0, "ramp": 6.0}


@dataclass(frozen=True)
class Noise:
    """The error of a value v has the scale `level * hypot(v, knee)`: relative above the knee, fixed below."""

    level: float
    knee: float
    nats: float
    """The length of one row's error, on average."""
    precision: float
    """How much smaller the errors are than the values, as a logarithm."""
    bars: np.ndarray | None = None
    """Where the rows have error bars: those, up to a factor, in place of the hypotenuse."""
    least_growth: float = 1.0
    """The least power of these scales that the errors may still follow. Few rows leave it well below 1."""

    def scales(self, predicted: np.ndarray) -> np.ndarray:
        return self.level * (np.hypot(predicted, self.knee) if self.bars is None else self.bars)


class Readings(NamedTuple):
    """Rows of a table, with the standard error of each y where that is known."""

    X: np.ndarray
    y: np.ndarray
    sigma: np.ndarray | None = None

    def at(self, rows: slice | np.ndarray) -> "Readings":
        return Readings(self.X[rows], self.y[rows], None if self.sigma is None else self.sigma[rows])

    def first(self, count: int) -> "Readings":
        return self.at(slice(count))

    def noise(self, predicted: np.ndarray) -> Noise:
        """The likeliest noise: in proportion to the error bars, or else from relative to absolute."""
        y = self.y
        sizes = np.sort(np.abs(y[y != 0])) if y.any() else np.ones(1)
        typical, fixed = float(sizes[len(sizes) // 2]), 1e3 * float(sizes[-1])
        defined = np.isfinite(predicted)
        bars = None if self.sigma is None else self.sigma * (fixed / np.median(self.sigma))
        knees = (sizes[len(sizes) // 500], sizes[len(sizes) // 10], typical) if bars is None else ()
        fits = []
        with np.errstate(all="ignore"):
            predicted = np.where(defined, np.clip(predicted, -1e6 * sizes[-1], 1e6 * sizes[-1]), 0.0)
            for knee in (*knees, fixed):
                shape = np.hypot(predicted, knee) if bars is None else bars
                squares = np.minimum(np.square((y - predicted) / shape), 1e100)
                least = (ROUNDING * typical / math.hypot(typical, knee)) ** 2
                variance = max(float(np.median(squares)) * 1.8, least)
                for _ in range(3):  # Expectation-maximisation steps for the scale of a t distribution.
                    variance = max(float(np.mean(squares * trust(squares / variance))), least)
                tails = (_FREEDOM + 1) / 2 * np.log1p(squares / (variance * _FREEDOM))
                nats = math.log(variance) / 2 + float(np.mean(np.log(shape / typical) + tails))
                nats += _UNDEFINED_ROW * float(np.mean(~defined)) + _GROWING_ERRORS * (knee < fixed) / len(y)
                fits.append((nats, math.sqrt(variance), float(knee)))
        nats, level, knee = min(fits)
        precision = max(0.0, -math.log(level * math.hypot(typical, knee) / typical))
        # The likelihood is about a parabola in that power, with its top at 1 and fixed errors at 0.
        lead = (fits[-1][0] - nats) * len(y) + _GROWING_ERRORS
        growth = 1 - math.sqrt(_GROWING_ERRORS / lead) if knee < fixed else 1.0
        return Noise(level, knee, nats, precision, bars, growth)

    def scales(self, formula: Sum) -> np.ndarray:
        """The size of each row's error: the noise that the formula leaves, and its inputs' rounding."""
        predicted = evaluate(formula, self.X)
        scales = self.noise(predicted).scales(np.where(np.isfinite(predicted), predicted, self.y))
        return np.hypot(scales, carried_rounding(formula, self.X))

    def wild(self, formula: Sum) -> np.ndarray:
        """The rows far beyond Gaussian noise. Of few rows none is, since a fit can hug the rest."""
        spare = len(self.y) - fitted_count(formula)
        if spare < 10:
            return np.zeros(len(self.y), bool)
        return np.abs(self.y - evaluate(formula, self.X)) > 6 * len(self.y) / spare * self.scales(formula)


def carried_rounding(formula: Sum, X: np.ndarray) -> np.ndarray:
    """How far rounded inputs move the formula's values. Near a pole or a zero that is much."""
    nudges = 1 + ROUNDING * np.eye(X.shape[1])[columns_of(formula)]
    with np.errstate(all="ignore"):
        moved = np.reshape([evaluate(formula, X * nudge) for nudge in nudges], (-1, len(X))) - evaluate(
            formula, X
        )
        return np.abs(np.nan_to_num(moved, posinf=0.0, neginf=0.0)).sum(axis=0)


def trust(squares: np.ndarray) -> np.ndarray:
    """The weight that Student's t gives to rows with these squared, standardised errors."""
    return (_FREEDOM + 1) / (_FREEDOM + squares)


def description_length(expression: Sum, noise: Noise, rows: int) -> float:
    return rows * noise.nats + length(expression, constant_length(rows, noise.precision))


def constant_length(rows: int, precision: float) -> float:
    """A fitted constant is written to the digits that the rows determine."""
    return math.log(rows) / 2 + precision


def length(expression: Sum, per_constant: float) -> float:
    return _sum_length(expression) + per_constant * fitted_count(expression)


@functools.lru_cache(256, typed=True)
def exponent_length(exponent: Number) -> float:
    steep = 3 * math.log(abs(float(exponent)) / 4) if not -4 <= exponent <= 4 else 0.0
    if isinstance(exponent, float):
        return _FITTED_EXPONENT + steep
    digits = math.log(max(abs(exponent.numerator), 1) * exponent.denominator**1.5)
    return 0.3 * (exponent < 0) + 1.2 * digits + steep


def _sum_length(expression: Sum) -> float:
    nats, terms = 0.0, expression.terms
    shaped = [term for term in terms if any(isinstance(base, Call | Sum) for base, _ in term.factors)]
    if len(shaped) > 1:  # A second decay or peak is "one more of those", and need not be spelled out.
        unlike = list({skeleton(Sum((term,))): term for term in shaped}.values())
        nats, terms = _TERM * (len(shaped) - len(unlike)), (*unlike, *(t for t in terms if t not in shaped))
    for coefficient, factors in terms:
        if isinstance(coefficient, float):
            nats += _TERM + _FITTED_COEFFICIENT
        else:
            nats += _TERM + 0.8 * math.log(max(abs(coefficient.numerator), 1) * coefficient.denominator)
        nats += sum(_base_length(base) + exponent_length(exponent) for base, exponent in factors)
    return nats


def _base_length(base: Base) -> float:
    if isinstance(base, Call):
        parts = [factor for term in base.argument.terms for factor in term.factors]
        odd = base.name in PERIODIC and any(isinstance(b, Call) or not is_whole(e) for b, e in parts)
        return (
            _OTHER_FUNCTIONS.get(base.name, _FUNCTION) + _ODD_ANGLE * odd + _sum_length(base.argument) - _TERM
        )
    if is_shift(base):
        return _COLUMN + _SHIFT
    if isinstance(base, Sum):
        return _BRACKETS + _sum_length(base) - _TERM
    return _COLUMN if isinstance(base, int) else _PI
