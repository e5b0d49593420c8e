"""The exported file: the formula that a node found, without the search that found it."""

from numsearch.core import Record, Score
from numsearch.scorers.symreg.study import Study
from numsearch.scorers.symreg.symbolic import spelled
from numsearch.seeds.symreg.expression import columns_of, functions_of
from numsearch.seeds.symreg.parsing import parse
from numsearch.seeds.symreg.printing import text_of

_SOLVER = '''\
import numpy as np
{imports}
COLUMNS = {columns!r}
{groups}TARGET = {target!r}
EXPRESSION = {expression!r}
# Shorter and less accurate formulas, the shortest first.
SIMPLER = {simpler}


def predict(X):
    """TARGET for each row of X: a data frame with the formula's columns, or an array with all COLUMNS."""
    if hasattr(X, "columns") and any(isinstance(name, str) for name in X.columns):
        if missing := [name for name in {needed!r} if name not in X.columns]:
            raise ValueError(f"X lacks the columns {{missing}}")
        X = np.column_stack([X[name] if name in X.columns else np.zeros(len(X)) for name in COLUMNS])
    X = np.asarray(X, dtype={kind})
{flat}    if X.ndim != 2 or X.shape[1] != len(COLUMNS):
        raise ValueError(f"X has the shape {{X.shape}}, but must be rows of the columns {{COLUMNS}}")
{unpacking}    return {code}
'''
_FLAT = """\
    if X.ndim == 1:
        X = X[{}]
"""
_GROUPS = """\
# The values of the last column. In EXPRESSION, the symbol of a series is 1 on its rows and 0 on the others.
GROUPS = {!r}
"""
_SERIES = """\
    if unknown := set(X[:, -1]) - set(GROUPS):
        raise ValueError(f"X has the series {unknown}, but the formula knows only {GROUPS}")
    X = np.column_stack([X[:, :-1], *(X[:, -1] == label for label in GROUPS)]).astype(float)
"""


def solver_source(study: Study, record: Record) -> str:
    assert isinstance(record.outcome, Score)
    formula, *simpler = (
        parse(text, len(study.columns)) for text in record.outcome.train.evidence["formulas"]
    )
    used, code = columns_of(formula), text_of(formula, prefix="np.")
    for name in ("asin", "acos", "atan"):  # Older releases of numpy know only the longer names.
        code = code.replace(f"np.{name}", f"np.arc{name[1:]}")
    symbols, group = [spelled(name) for name in study.columns], [study.group] * bool(study.labels)
    listed = "".join(f"    {text_of(each, symbols)!r},\n" for each in simpler if study.uses_inputs(each))
    columns = [*study.names, *group]
    needed = [name for column, name in enumerate(study.names) if column in used] + group
    # Where the formula has one of several columns, a flat list could be its values or one row: it is refused.
    flat = _FLAT.format(":, None") if len(columns) == 1 else _FLAT.format("None, :") * (len(needed) > 1)
    return _SOLVER.format(
        imports="from scipy.special import erf\n" * ("erf" in functions_of(formula)),
        columns=columns,
        groups=_GROUPS.format(list(study.labels)) if group else "",
        needed=needed,
        flat=flat,
        target=study.target,
        expression=text_of(formula, symbols),
        simpler=f"[\n{listed}]" if listed else "[]",
        kind="object" if group else "float",
        unpacking=_SERIES * bool(group) + "".join(f"    x{column} = X[:, {column}]\n" for column in used),
        code=code if used else f"np.full(len(X), {code}, dtype=float)",
    )
