"""The exported file: the formula that a node found, without the search that found it."""

from numsearch.core import Record, Score
from numsearch.scorers.symreg.judge import FormulaJudge
from numsearch.seeds.symreg.expression import columns_of
from numsearch.seeds.symreg.parsing import parse
from numsearch.seeds.symreg.printing import text_of

_SOLVER = '''\
import numpy as np

COLUMNS = {columns!r}
TARGET = {target!r}
EXPRESSION = {expression!r}
# Shorter and less accurate formulas, the shortest first.
SIMPLER = {simpler}


def predict(X):
    """TARGET for each row of X: a data frame with the formula's columns, or an array with all COLUMNS."""
    if hasattr(X, "columns") and any(isinstance(name, str) for name in X.columns):
        if missing := [name for name in {needed!r} if name not in X.columns]:
            raise ValueError(f"X lacks the columns {{missing}}")
        X = np.column_stack([X[name] if name in X.columns else np.zeros(len(X)) for name in COLUMNS])
    X = np.asarray(X, dtype=float)
    if X.ndim == 1:
        X = X[:, None] if len(COLUMNS) == 1 else X[None, :]
    if X.ndim != 2 or X.shape[1] != len(COLUMNS):
        raise ValueError(f"X has the shape {{X.shape}}, but must have the columns {{COLUMNS}}")
{unpacking}    return {code}
'''


def solver_source(judge: FormulaJudge, record: Record) -> str:
    assert isinstance(record.outcome, Score)
    formula, *simpler = (parse(text, len(judge.names)) for text in record.outcome.train.evidence["formulas"])
    used, code = columns_of(formula), text_of(formula, prefix="np.")
    for name in ("asin", "acos", "atan"):  # Older releases of numpy know only the longer names.
        code = code.replace(f"np.{name}", f"np.arc{name[1:]}")
    return _SOLVER.format(
        columns=list(judge.names),
        needed=[judge.names[column] for column in used],
        target=judge.target,
        expression=judge.spelled(formula),
        simpler="[\n" + "".join(f"    {judge.spelled(each)!r},\n" for each in simpler) + "]"
        if simpler
        else "[]",
        unpacking="".join(f"    x{column} = X[:, {column}]\n" for column in used),
        code=code if used else f"np.full(len(X), {code}, dtype=float)",
    )
