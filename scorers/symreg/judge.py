"""Judges a formula on rows. A program only ever returns text, which is parsed and evaluated out here."""

import math
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from numsearch.core import Measurement, Program, ProgramFailed, Score, Splits
from numsearch.scorers.symreg.findings import FormulaFinding, explained, finding_of, relative_errors
from numsearch.scorers.symreg.symbolic import spelled
from numsearch.seeds.symreg.expression import Sum, columns_of, evaluate, fitted_count
from numsearch.seeds.symreg.merit import constant_length, length, noise_of, wild_rows
from numsearch.seeds.symreg.parsing import FormulaError, parse
from numsearch.seeds.symreg.printing import text_of

Cases = Mapping[str, np.ndarray]
"""The inputs "X" and the target "y"."""

_DRIVER = "numsearch.scorers.symreg.driver"
_LONGEST_FRONT = 8
_PLOTTED_ROWS = 600
# Fewer validation rows than this rank formulas by chance, so the training rows are then counted too.
_ENOUGH_ROWS = 200


@dataclass(frozen=True)
class FormulaJudge:
    cases: Splits
    names: Sequence[str]
    target: str
    notes: Sequence[str] = ()

    def both(self, program: Program, cases: Splits) -> Score:
        formulas = self._formulas(program, None)
        X, y = _joined(cases.train, cases.validation)
        ranking = cases.validation if len(cases.validation["y"]) >= _ENOUGH_ROWS else {"X": X, "y": y}
        finding = finding_of(formulas[0], X, y)
        validation = replace(
            _measured(formulas[0], ranking, len(y)),
            final=finding.patience is not None,
            patience=finding.patience or 0,
        )
        return Score(self._training(formulas, cases.train), validation)

    def __call__(self, program: Program, cases: Cases) -> Measurement:
        """A finished file, on rows that the search never saw."""
        formulas = self._formulas(program, cases["X"])
        seen = _joined(self.cases.train, self.cases.validation)
        measured, text = _measured(formulas[0], cases, len(seen[1])), self.readable(formulas[0])
        judged = cases if len(cases["y"]) >= _ENOUGH_ROWS else None
        X, y = (cases["X"], cases["y"]) if judged else _joined(*self.cases)
        finding = finding_of(formulas[0], X, y)
        evidence = {
            "formula": text_of(formulas[0]),
            "y": y[:_PLOTTED_ROWS],
            "predicted": evaluate(formulas[0], X[:_PLOTTED_ROWS]),
            "all_rows": not judged,
            "front": [(length(f, 0.0), typical_error(f, X, y), text_of(f)) for f in formulas],
        }
        fall = self._fall_of_r_squared(program, measured, cases)
        remarks = (f"{self.target} = {text}", finding.sentence(self.target), *fall, *self.notes)
        figures = {**measured.figures, "finding": finding.kind}
        return replace(measured, figures=figures, remarks=remarks, evidence=evidence)

    def _fall_of_r_squared(self, program: Program, measured: Measurement, cases: Cases) -> list[str]:
        ours = float(measured.figures.get("R squared", 1.0))
        if ours > 1 - 1e-9 or program.source == program.baseline.source:
            return []
        baseline = self._formulas(program.baseline, None)[0]
        if ours >= explained(cases["y"], evaluate(baseline, cases["X"])):
            return []
        return [
            "Its R squared is below the baseline's. R squared is ruled by the largest errors and rises with "
            "every constant; formulas are ranked by their usual errors and their length."
        ]

    def readable(self, formula: Sum) -> str:
        return text_of(formula, [name if name.isidentifier() else f"[{name}]" for name in self.names])

    def spelled(self, formula: Sum) -> str:
        """As sympy reads it."""
        return text_of(formula, [spelled(name) for name in self.names])

    def _formulas(self, program: Program, X: np.ndarray | None) -> list[Sum]:
        """The program's answer, then any simpler formulas. Given X, its `predict` is held to its formula."""
        with program.start(_DRIVER) as process:
            reply = process.call("answer", self.cases.train["X"], self.cases.train["y"], X)
        match reply:
            case [bool(named), [str(), *_] as texts, predicted] if all(isinstance(t, str) for t in texts):
                width, names = (0, self.names) if named else (len(self.names), ())
            case _:
                raise ProgramFailed("answer", 'it must give a formula as text, such as "2.5*x0**2"')
        try:
            formulas = [parse(text, width, names) for text in texts[:_LONGEST_FRONT]]
        except FormulaError as error:
            raise ProgramFailed("answer", str(error)) from error
        if X is not None and named and not _agree(predicted, evaluate(formulas[0], X)):
            raise ProgramFailed("answer", "predict(X) does not give the values of EXPRESSION")
        return formulas

    def _training(self, formulas: list[Sum], cases: Cases) -> Measurement:
        formula, X, y = formulas[0], cases["X"], cases["y"]
        finding = finding_of(formula, X, y)
        evidence = {
            "formulas": [text_of(each) for each in formulas],
            "columns": columns_of(formula),
            "finding": finding.kind,
            "absolute": finding.absolute,
            "wild": float(wild_rows(y, evaluate(formula, X)).mean()),
        }
        return replace(
            _measured(formula, cases, len(y)), evidence=evidence, feedback=_feedback(formula, X, y, finding)
        )


def typical_error(formula: Sum, X: np.ndarray, y: np.ndarray) -> float:
    """The median error, as a share of the value."""
    return float(np.median(relative_errors(y, evaluate(formula, X))))


def _measured(formula: Sum, cases: Cases, rows: int) -> Measurement:
    """The score is minus the nats that a row takes: its error, and its share of the formula."""
    X, y = cases["X"], cases["y"]
    predicted = evaluate(formula, X)
    noise, size = noise_of(y, predicted), length(formula, 0.0)
    nats = noise.nats + length(formula, constant_length(rows, noise.precision)) / rows
    figures: dict[str, Any] = {"median relative error": typical_error(formula, X, y)}
    if len(y) >= 5:
        figures["R squared"] = explained(y, predicted)
    if undefined := int(np.sum(~np.isfinite(predicted))):
        figures["rows with no value"] = undefined
    figures |= {"length, in nats": round(size, 1), "fitted constants": fitted_count(formula)}
    # Rounding makes the same formula tie with itself, so that the older node keeps the lead.
    score = round(-nats, 4) if math.isfinite(nats) else -(sys.float_info.max**0.5)
    return Measurement(score, round(size, 3), figures=figures, features={"length": size})


def _feedback(formula: Sum, X: np.ndarray, y: np.ndarray, finding: FormulaFinding) -> str:
    predicted = evaluate(formula, X)
    lines = [f"It returned {text_of(formula)}", finding.sentence("y"), "Some rows, the worst first:"]
    order = np.argsort(-relative_errors(y, predicted))
    for row in dict.fromkeys([*order[:4], *order[:: max(1, len(y) // 8)]]):
        inputs = ", ".join(f"{value:.6g}" for value in X[row])
        lines.append(f"x = ({inputs}), y = {y[row]:.6g}, formula = {predicted[row]:.6g}")
    return "\n".join(lines)


def _joined(*splits: Cases) -> tuple[np.ndarray, np.ndarray]:
    """The rows of these splits. One that repeats an earlier split, as in a small table, counts once."""
    kept = [s for i, s in enumerate(splits) if not any(np.array_equal(s["X"], t["X"]) for t in splits[:i])]
    return np.vstack([split["X"] for split in kept]), np.concatenate([split["y"] for split in kept])


def _agree(predicted: Any, expected: np.ndarray) -> bool:
    if not (isinstance(predicted, np.ndarray) and predicted.shape == expected.shape):
        return False
    with np.errstate(all="ignore"):
        size = np.median(np.abs(np.nan_to_num(expected)))
        # The two may add in different orders, which shows on the few rows where terms cancel.
        return bool(np.isclose(predicted, expected, 1e-6, 1e-6 * size, equal_nan=True).mean() >= 0.995)
