"""All that is said of the final formula: its finding, constants and rivals, and the user's form."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from numsearch.scorers.symreg.findings import (
    EXACT,
    NOISY,
    TESTED_ROWS,
    UNDECIDED,
    FormulaFinding,
    finding_of,
    reduced_chi_squared,
)
from numsearch.scorers.symreg.rivals import Rival, rivals_of
from numsearch.scorers.symreg.study import OwnForm, Study
from numsearch.scorers.symreg.uncertainty import Constant, Uncertainty, constants_of, of_formula, of_own_form
from numsearch.seeds.symreg.expression import Sum, columns_of, evaluate
from numsearch.seeds.symreg.merit import ROUNDING, Readings
from numsearch.seeds.symreg.printing import decimal_text

_LISTED_OUTLIERS = 10
# A difference in Schwarz's criterion that Kass and Raftery (1995) call very strong evidence.
_CLEARLY = 10.0


@dataclass(frozen=True)
class FormulaConclusion:
    formula: Sum
    readings: Readings
    study: Study
    finding: FormulaFinding
    uncertainty: Uncertainty
    rivals: Sequence[Rival]

    @property
    def constants(self) -> list[Constant]:
        return constants_of(self.formula, self.uncertainty, self.study)

    @property
    def chi_squared(self) -> float | None:
        """Reduced, and without the outliers. None if there are no error bars."""
        tame = _without(self.readings, self.finding.outliers)
        own = self.study.own if self._is_as_given else None
        predicted = own.form.values(tame.X, own.constants) if own else evaluate(self.formula, tame.X)
        return reduced_chi_squared(predicted, tame, self.study.constants_in(self.formula))

    @property
    def _is_as_given(self) -> bool:
        return self.study.own is not None and self.formula == self.study.own.formula

    @property
    def own_constants(self) -> list[Constant]:
        if (own := self.study.own) is None:
            return []
        errors = of_own_form(own, self.readings, self.study).errors
        return list(map(Constant, own.names, own.constants.tolist(), errors.tolist()))

    def remarks(self) -> Iterator[str]:
        study = self.study
        yield f"{study.target} = {study.readable(self.formula)}"
        yield self.finding.sentence(study.target)
        # Decimals of the user's form may be tied to each other, so its own names speak for them.
        if listed := [each for each in self.constants if each.name or not self._is_as_given]:
            yield f"Constants, with standard errors: {', '.join(map(_with_error, listed))}."
        if self.chi_squared is not None and (self.uncertainty.widened or not self._is_as_given):
            widened = " That is too large, so the standard errors come from the scatter, not the error bars."
            yield f"The reduced chi-squared is {self.chi_squared:.3g}.{widened * self.uncertainty.widened}"
        if outliers := self.finding.outliers:
            X, y, _ = self.readings
            rows = (
                f"{self._place(X[row], 6)}, {study.target} = {y[row]:.6g}"
                for row in outliers[:_LISTED_OUTLIERS]
            )
            more = f"; and {len(outliers) - _LISTED_OUTLIERS:,} more" * (len(outliers) > _LISTED_OUTLIERS)
            yield f"Outliers, left out of the fit: {'; '.join(rows)}{more}."
        for rival in self.rivals:
            ours, theirs = _told_apart(*rival.values)
            yield (
                f"Rival: {study.readable(rival.formula)} (change in chi-squared {rival.excess:+.1f}). "
                f"Measure at {self._place(rival.inputs, 4, rival.formula)}: it gives {theirs}, not {ours}."
            )
        if study.own is not None:
            yield from self._about(study.own)

    def _place(self, row: np.ndarray, digits: int, *others: Sum) -> str:
        names = self.study.names
        used = {column for formula in (self.formula, *others) for column in columns_of(formula)}
        marked = [
            name
            for name, mark in zip(self.study.columns[len(names) :], row[len(names) :], strict=True)
            if mark
        ]
        inputs = [f"{name} = {row[c]:.{digits}g}" for c, name in enumerate(names) if c in used or not used]
        return ", ".join([*marked, *inputs])

    def _about(self, own: OwnForm) -> Iterator[str]:
        X, y, sigma = self.readings
        fitted, constants = of_own_form(own, self.readings, self.study), self.own_constants
        listed = ", ".join(_with_error(constant, 4) for constant in constants)
        left = f"a residual sum of squares of {fitted.squares:.5g}"
        if sigma is not None and fitted.spare > 0:
            left = f"a reduced chi-squared of {fitted.squares / fitted.spare:.3g}"
        yield f"Your form, {own.text}, has {left}{' with ' * bool(listed)}{listed}."
        if self.study.is_own(self.formula):
            yield "The search found no form that fits clearly better than yours."
            return
        scales = np.ones(len(y)) if sigma is None else sigma
        floor = float(np.sum(np.square(ROUNDING * y / scales))) + 1e-300
        with np.errstate(all="ignore"):
            ratio = (np.sum(np.square((y - evaluate(self.formula, X)) / scales)) + floor) / (
                fitted.squares + floor
            )
        extra = max(self.study.constants_in(self.formula) - own.form.count, 0)
        clear = -len(y) * math.log(ratio) - extra * math.log(len(y)) > _CLEARLY
        verdict = "fits clearly better than yours" if clear else "gives no clear reason to leave yours"
        yield f"The formula above {verdict}: its squared errors are {ratio:.3g} times as large."


def conclusion_of(
    formula: Sum, others: Sequence[Sum], readings: Readings, fitted: int, study: Study
) -> FormulaConclusion:
    """`others` are formulas that the search came across. It fitted the first `fitted` rows."""
    finding, rivals = finding_of(formula, readings, study), []
    if finding.kind in (NOISY, UNDECIDED) or (finding.kind == EXACT and finding.patience):
        tame = _without(readings, finding.outliers).first(TESTED_ROWS)
        rivals = rivals_of(formula, [*others, *([study.own.formula] if study.own else [])], tame, study)
    if rivals:
        finding = replace(finding, kind=UNDECIDED, reason="the rows cannot tell it from the rivals below")
    used = _without(readings.first(fitted), [row for row in finding.outliers if row < fitted])
    return FormulaConclusion(formula, readings, study, finding, of_formula(formula, used, study), rivals)


def _without(readings: Readings, rows: Sequence[int]) -> Readings:
    return readings.at(~np.isin(np.arange(len(readings.y)), rows))


def _with_error(constant: Constant, digits: int = 2) -> str:
    """A named value is cut where its error is. A decimal of the formula stays as it is printed there."""
    name, value, error = constant
    shown = decimal_text(value)
    if name and 0 < error < math.inf and value:
        more = math.floor(math.log10(abs(value))) - math.floor(math.log10(error))
        shown = f"{value:#.{min(max(digits + more, digits), 15)}g}".rstrip(".")
    spread = f"± {error:#.{digits}g}".rstrip(".") if error < math.inf else "(not determined by the rows)"
    return f"{name}{' = ' * bool(name)}{shown} {spread}"


def _told_apart(first: float, second: float) -> tuple[str, str]:
    digits = next((d for d in range(2, 12) if f"{first:.{d}g}" != f"{second:.{d}g}"), 12) + 1
    return f"{first:.{digits}g}", f"{second:.{digits}g}"
