"""Runs beside a program in the sandbox, and asks it for its formulas."""

import inspect
import re
from types import ModuleType
from typing import Any

import numpy as np


def answer(
    program: ModuleType, X: np.ndarray, y: np.ndarray, known: dict[str, Any], unseen: np.ndarray | None
) -> list[Any]:
    """Whether the formulas are over the columns' names, the formulas, and an exported file's predictions."""
    groups = known.get("groups", 0)
    if not hasattr(program, "fit") and hasattr(program, "EXPRESSION"):
        if unseen is not None and groups:
            labels = np.array(program.GROUPS, object)[unseen[:, -groups:].argmax(axis=1)]
            unseen = np.column_stack([unseen[:, :-groups], labels])
        predicted = None if unseen is None else np.asarray(program.predict(unseen), float)
        return [True, [program.EXPRESSION, *getattr(program, "SIMPLER", ())], predicted]
    takes_known = inspect.getfullargspec(program.fit).varkw is not None
    found = program.fit(X.copy(), y.copy(), **(known if takes_known else {}))
    formulas = list(found) if isinstance(found, list | tuple) else [found]
    if formulas and all(isinstance(f, str) for f in formulas) and re.search(r"\bc\d", " ".join(formulas)):
        from numsearch.seeds.symreg.methods import Rows, best, best_by_group, refitted

        rows = Rows(X, y, **known)
        formulas = list(best_by_group(rows, formulas) if groups else best(rows, refitted(rows, *formulas)))
    return [False, formulas, None]
