"""NIST's nonlinear regression sets: the search with no form, and the given form with no starting values.

python -m benchmarks.symreg_nist FILE [--seconds 30] [--only NAME ...]

FILE is JSON: {"problems": [{"name", "columns", "target", "rows", "formula", "certified", "deviations",
"rss"}, ...]}, where the formula has the constants b1, b2... The seconds are processor time.
"""

import argparse
import ast
import json
from pathlib import Path
from typing import Any

import numpy as np

from numsearch.api.discovery import discover
from numsearch.engine.budget import Budget
from numsearch.problems.symreg.own_form import fitted_form, own_form
from numsearch.scorers.symreg.study import Study
from numsearch.scorers.symreg.uncertainty import of_own_form
from numsearch.seeds.symreg.expression import evaluate, fitted_count
from numsearch.seeds.symreg.merit import Readings
from numsearch.seeds.symreg.printing import text_of


def operations(text: str) -> int:
    return sum(isinstance(node, ast.BinOp | ast.UnaryOp | ast.Call) for node in ast.walk(ast.parse(text)))


def digits(problem: dict[str, Any], readings: Readings, study: Study) -> float:
    """Of the worst constant or error. They are matched by size, since like terms may come in any order."""
    own = own_form(
        fitted_form(problem["formula"], study, readings, np.random.default_rng(0)), len(study.names)
    )
    ours = np.array([own.constants, of_own_form(own, readings, study).errors])
    theirs = np.array([problem["certified"], problem["deviations"]])
    ratios = ours[:, np.argsort(ours[0])] / theirs[:, np.argsort(theirs[0])]
    return float(-np.log10(np.abs(ratios - 1).max() + 1e-16))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("--seconds", type=float, default=30.0)
    parser.add_argument("--only", nargs="+")
    given = parser.parse_args()
    problems = json.loads(given.file.read_text(encoding="utf-8"))["problems"]
    problems = [problem for problem in problems if not given.only or problem["name"] in given.only]
    matched = certified = 0
    for problem in problems:
        table, at = np.array(problem["rows"], float), problem["columns"].index(problem["target"])
        readings = Readings(np.delete(table, at, axis=1), table[:, at])
        study = Study([name for name in problem["columns"] if name != problem["target"]], problem["target"])
        formula = discover(readings, Budget(80, processor_seconds=given.seconds), 0, study=study).formula
        text, right = text_of(formula), digits(problem, readings, study)
        ratio = np.sum(np.square(readings.y - evaluate(formula, readings.X))) / problem["rss"]
        short = operations(text) <= 2 * operations(problem["formula"]) + 4
        match = bool(ratio <= 1.05 and short and fitted_count(formula) <= len(problem["certified"]) + 1)
        matched, certified = matched + match, certified + (right >= 4)
        outcome = f"{'matched' if match else 'missed'} at {ratio:.3g} times the certified sum"
        print(f"{problem['name']}: {right:.1f} digits with its form; {outcome}: {text}", flush=True)
    print(
        f"Of {len(problems)}, the search matched {matched}, and the given form had 4 digits in {certified}."
    )


if __name__ == "__main__":
    main()
