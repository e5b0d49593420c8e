"""The standard errors of a formula's constants, and the band that they give its curve."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from numsearch.scorers.symreg.findings import UNLIKELY
from numsearch.scorers.symreg.study import OwnForm, Study
from numsearch.seeds.symreg.expression import Sum
from numsearch.seeds.symreg.forms import DECIMAL, Form
from numsearch.seeds.symreg.merit import Readings
from numsearch.seeds.symreg.printing import text_of


class Constant(NamedTuple):
    name: str
    value: float
    error: float
    """Infinite if the rows do not determine it."""


@dataclass(frozen=True)
class Uncertainty:
    form: Form
    values: np.ndarray
    root: np.ndarray
    """Of the covariance."""
    squares: float
    """The sum of the squared errors, each over its error bar if it has one."""
    spare: int
    """The degrees of freedom."""
    widened: bool
    """The error bars are too small for the scatter, so the errors come from the scatter."""

    @property
    def errors(self) -> np.ndarray:
        errors = np.linalg.norm(self.root, axis=1)
        return np.where(errors < 1e5 * np.abs(self.values) + (self.values == 0) * 1e50, errors, math.inf)

    def band(self, X: np.ndarray) -> np.ndarray:
        """The standard error of the formula's value on each row."""
        return np.asarray(np.linalg.norm(self.root.T @ self.form.slopes(X, self.values), axis=0))


def of_formula(formula: Sum, readings: Readings, study: Study) -> Uncertainty:
    scales = readings.scales(formula) if readings.sigma is None else readings.sigma
    return _uncertainty(*Form.of(formula, readings.X.shape[1]), readings, scales, study)


def of_own_form(own: OwnForm, readings: Readings, study: Study) -> Uncertainty:
    scales = np.ones(len(readings.y)) if readings.sigma is None else readings.sigma
    return _uncertainty(own.form, own.constants, readings, scales, study)


def _uncertainty(
    form: Form, values: np.ndarray, readings: Readings, scales: np.ndarray, study: Study
) -> Uncertainty:
    with np.errstate(all="ignore"):
        squares = float(np.sum(np.square((readings.y - form.values(readings.X, values)) / scales)))
        spare, barred = len(scales) - form.count, readings.sigma is not None and not study.weighted
        widened = barred and spare > 0 and chdtrc(spare, squares) < UNLIKELY
        scatter = 1.0 if barred and not widened else math.sqrt(squares / spare) if spare > 0 else math.inf
        root = form.covariance_root(readings.X, values, scales) * scatter
    return Uncertainty(form, values, root, squares, spare, bool(widened))


def constants_of(formula: Sum, uncertainty: Uncertainty, study: Study) -> list[Constant]:
    """As `Study.readable` shows them: the decimals in their order, then those that differ by series."""
    errors = dict(zip(uncertainty.values.tolist(), uncertainty.errors.tolist(), strict=True))
    plain, differing = study.collapsed(formula)
    if not differing:
        return [
            Constant("", *pair)
            for pair in zip(uncertainty.values.tolist(), uncertainty.errors.tolist(), strict=True)
        ]
    shared = [
        Constant("", value, errors.get(value, 0.0)) for value in map(float, DECIMAL.findall(text_of(plain)))
    ]
    return shared + [
        Constant(f"{name}[{label}]", value, errors.get(abs(value), 0.0))
        for name, values in differing.items()
        for label, value in zip(study.series_names, values, strict=True)
    ]
