"""Runs beside a program in the sandbox, and asks it for its formulas."""

import re
from types import ModuleType
from typing import Any

import numpy as np


def answer(program: ModuleType, X: np.ndarray, y: np.ndarray, unseen: np.ndarray | None) -> list[Any]:
    """Whether the formulas are over the columns' names, the formulas, and an exported file's predictions."""
    if not hasattr(program, "fit") and hasattr(program, "EXPRESSION"):
        predicted = None if unseen is None else np.asarray(program.predict(unseen), float)
        return [True, [program.EXPRESSION, *getattr(program, "SIMPLER", ())], predicted]
    found = program.fit(X.copy(), y.copy())
    formulas = list(found) if isinstance(found, list | tuple) else [found]
    if formulas and all(isinstance(f, str) for f in formulas) and re.search(r"\bc\d", " ".join(formulas)):
        from numsearch.seeds.symreg.methods import Rows, best, refitted

        rows = Rows(X, y)
        formulas = list(best(rows, refitted(rows, *formulas)))
    return [False, formulas, None]
