"""Judges a formula on rows. A program only ever returns text, which is parsed and evaluated out here."""

import math
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from numsearch.core import Measurement, Program, ProgramFailed, Score, Splits
from numsearch.scorers.symreg.conclusion import FormulaConclusion, conclusion_of
from numsearch.scorers.symreg.findings import (
    NOTHING,
    TESTED_ROWS,
    FormulaFinding,
    explained,
    finding_of,
    relative_errors,
)
from numsearch.scorers.symreg.study import Study
from numsearch.seeds.symreg.expression import Sum, columns_of, evaluate, functions_of
from numsearch.seeds.symreg.forms import DECIMAL
from numsearch.seeds.symreg.merit import Readings, constant_length, length
from numsearch.seeds.symreg.parsing import FormulaError, parse
from numsearch.seeds.symreg.printing import text_of

Cases = Mapping[str, np.ndarray]
"""The inputs "X", the target "y" and, if it has error bars, "sigma"."""

_DRIVER = "numsearch.scorers.symreg.driver"
_LONGEST_FRONT = 8
_PLOTTED_ROWS = 600
# Fewer validation rows than this rank formulas by chance, so the training rows are then counted too.
_ENOUGH_ROWS = 200
# Each further digit costs so many nats, which lets a fit that is cut to its errors beat the same one uncut.
_USUAL_DIGITS, _LONG_DIGIT = 7, 0.3
# That a column is mere noise is a claim too, and must lead by so many nats: odds of 20 to 1.
_NO_LAW = 3.0


@dataclass(frozen=True)
class FormulaJudge:
    cases: Splits
    study: Study
    notes: Sequence[str] = ()

    def both(self, program: Program, cases: Splits) -> Score:
        formulas = self._formulas(program, None)
        seen, validation = joined(cases.train, cases.validation), joined(cases.validation)
        finding = finding_of(formulas[0], seen.first(2 * TESTED_ROWS), self.study)
        ranking = validation if len(validation.y) >= _ENOUGH_ROWS else seen
        measured = self._measured(formulas[0], finding, ranking, len(seen.y))
        # The baseline is neither pruned nor snapped, so it gets a successor even where it is exact.
        patience = max(finding.patience or 0, int(program.source == program.baseline.source))
        ranked = replace(measured, final=finding.patience is not None, patience=patience)
        return Score(self._training(formulas, joined(cases.train)), ranked)

    def __call__(self, program: Program, cases: Cases) -> Measurement:
        """A finished file. Its figures are those of the test rows, and its finding that of all rows."""
        formulas, tested = self._formulas(program, cases["X"]), joined(cases)
        conclusion = self.conclusion(formulas[0], formulas[1:])
        seen = len(joined(self.cases.train, self.cases.validation).y)
        measured = self._measured(formulas[0], conclusion.finding, tested, seen)
        X, y, _ = conclusion.readings.first(TESTED_ROWS)
        evidence = _drawn(conclusion) | {
            "front": [(length(f, 0.0), typical_error(f, X, y), text_of(f)) for f in formulas]
        }
        remarks = (*conclusion.remarks(), *self._fall_of_r_squared(program, measured, tested), *self.notes)
        figures = {**measured.figures, "finding": conclusion.finding.kind}
        if conclusion.chi_squared is not None and math.isfinite(conclusion.chi_squared):
            figures["reduced chi-squared"] = conclusion.chi_squared
        return replace(measured, figures=figures, remarks=remarks, evidence=evidence)

    def conclusion(self, formula: Sum, others: Sequence[Sum]) -> FormulaConclusion:
        return conclusion_of(formula, others, joined(*self.cases), len(self.cases.train["y"]), self.study)

    def _fall_of_r_squared(self, program: Program, measured: Measurement, tested: Readings) -> list[str]:
        ours = float(measured.figures.get("R squared", 1.0))
        if ours > 1 - 1e-9 or program.source == program.baseline.source:
            return []
        baseline = self._formulas(program.baseline, None)[0]
        if ours >= explained(tested.y, evaluate(baseline, tested.X)):
            return []
        return [
            "Its R squared is below the baseline's. R squared is ruled by the largest errors and rises with "
            "every constant; formulas are ranked by their usual errors and their length."
        ]

    def _formulas(self, program: Program, X: np.ndarray | None) -> list[Sum]:
        """The program's answer, then any simpler formulas. Given X, its `predict` is held to its formula."""
        train, columns = joined(self.cases.train), self.study.columns
        with program.start(_DRIVER) as process:
            reply = process.call("answer", train.X, train.y, self.study.known(train), X)
        match reply:
            case [bool(named), [str(), *_] as texts, predicted] if all(isinstance(t, str) for t in texts):
                width, names = (0, columns) if named else (len(columns), [])
            case _:
                raise ProgramFailed("answer", 'it must give a formula as text, such as "2.5*x0**2"')
        try:
            formulas = [parse(text, width, names) for text in texts[:_LONGEST_FRONT]]
        except FormulaError as error:
            raise ProgramFailed("answer", str(error)) from error
        if not functions_of(formulas[0]) <= set(self.study.functions):
            raise ProgramFailed("answer", "the formula has a function that is not among --functions")
        if X is not None and named and not _agree(predicted, evaluate(formulas[0], X)):
            raise ProgramFailed("answer", "predict(X) does not give the values of EXPRESSION")
        return formulas

    def _training(self, formulas: list[Sum], readings: Readings) -> Measurement:
        formula, some = formulas[0], readings.first(TESTED_ROWS)
        finding = finding_of(formula, some, self.study)
        evidence = {
            "formulas": [text_of(each) for each in formulas],
            "columns": columns_of(formula),
            "finding": finding.kind,
            "absolute": finding.absolute,
        }
        measured = self._measured(formula, finding, readings, len(readings.y))
        return replace(measured, evidence=evidence, feedback=_feedback(formula, some, finding))

    def _measured(self, formula: Sum, finding: FormulaFinding, readings: Readings, rows: int) -> Measurement:
        """The score is minus the nats that a row takes: its error, and its share of the formula."""
        X, y, _ = readings
        predicted, constants = evaluate(formula, X), self.study.constants_in(formula)
        noise, size = readings.noise(predicted), length(self.study.plain(formula), 0.0)
        # The user's form was named before the rows were seen, so only its constants need describing.
        described = constants * constant_length(rows, noise.precision) + size * (
            not self.study.is_own(formula)
        )
        digits = (len(number.partition("e")[0].strip("0.")) for number in DECIMAL.findall(text_of(formula)))
        described += _LONG_DIGIT * sum(max(count - _USUAL_DIGITS, 0) for count in digits)
        nats = noise.nats + (described + _NO_LAW * (finding.kind == NOTHING)) / rows
        figures: dict[str, Any] = {"median relative error": typical_error(formula, X, y)}
        if len(y) >= 5:
            figures["R squared"] = explained(y, predicted)
        if undefined := int(np.sum(~np.isfinite(predicted))):
            figures["rows with no value"] = undefined
        figures |= {"length, in nats": round(size, 1), "fitted constants": constants}
        # Rounding makes the same formula tie with itself, so that the older node keeps the lead.
        score = round(-nats, 4) if math.isfinite(nats) else -(sys.float_info.max**0.5)
        return Measurement(score, round(size, 3), figures=figures, features={"length": size})


def typical_error(formula: Sum, X: np.ndarray, y: np.ndarray) -> float:
    """The median error, as a share of the value."""
    return float(np.median(relative_errors(y, evaluate(formula, X))))


def joined(*splits: Cases) -> Readings:
    """The rows of these splits. One that repeats an earlier split, as in a small table, counts once."""
    kept = [s for i, s in enumerate(splits) if not any(np.array_equal(s["X"], t["X"]) for t in splits[:i])]
    X, y, *sigma = (
        np.concatenate([split[key] for split in kept]) for key in ("X", "y", "sigma") if key in kept[0]
    )
    return Readings(X, y, *sigma)


def _drawn(conclusion: FormulaConclusion) -> dict[str, Any]:
    """What the picture shows. A formula of one column has a curve for each series: x, y and its error."""
    formula, study = conclusion.formula, conclusion.study
    X, y, sigma = conclusion.readings.first(_PLOTTED_ROWS)
    used, curves = [c for c in columns_of(formula) if c < len(study.names)], []
    column = (used or [0])[0] if len(used) == 1 or len(study.names) == 1 else None
    for series in study.series(conclusion.readings) if column is not None else ():
        x = series.X[:, column]
        grid = np.tile(series.X[0], (200, 1))
        grid[:, column] = np.quantile(
            np.r_[x[:200], np.linspace(x.min(), x.max(), 200)], np.linspace(0, 1, 200)
        )
        curves.append(np.array([grid[:, column], evaluate(formula, grid), conclusion.uncertainty.band(grid)]))
    rows = {"X": X, "y": y, "sigma": sigma, "predicted": evaluate(formula, X)}
    return rows | {"formula": text_of(formula), "column": column, "curves": curves}


def _feedback(formula: Sum, readings: Readings, finding: FormulaFinding) -> str:
    X, y, _ = readings
    predicted = evaluate(formula, X)
    lines = [f"It returned {text_of(formula)}", finding.sentence("y"), "Some rows, the worst first:"]
    order = np.argsort(-relative_errors(y, predicted))
    for row in dict.fromkeys([*order[:4], *order[:: max(1, len(y) // 8)]]):
        inputs = ", ".join(f"{value:.6g}" for value in X[row])
        lines.append(f"x = ({inputs}), y = {y[row]:.6g}, formula = {predicted[row]:.6g}")
    return "\n".join(lines)


def _agree(predicted: Any, expected: np.ndarray) -> bool:
    if not (isinstance(predicted, np.ndarray) and predicted.shape == expected.shape):
        return False
    with np.errstate(all="ignore"):
        size = np.median(np.abs(np.nan_to_num(expected)))
        # The two may add in different orders, which shows on the few rows where terms cancel.
        return bool(np.isclose(predicted, expected, 1e-6, 1e-6 * size, equal_nan=True).mean() >= 0.995)
