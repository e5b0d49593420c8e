"""Builds the problem. Each node is a program whose `fit(X, y)` returns a formula."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from numsearch.core import InputError, Kind, Problem, Splits
from numsearch.problems import Setup
from numsearch.problems.symreg import SymregOptions
from numsearch.problems.symreg.columns import Columns, read_columns
from numsearch.problems.symreg.package import solver_source
from numsearch.problems.symreg.picture import draw
from numsearch.problems.symreg.pysr import pysr_formulas, require_pysr
from numsearch.problems.symreg.rules import FormulaRules
from numsearch.scorers.symreg.judge import FormulaJudge
from numsearch.seeds.symreg.expression import FUNCTIONS

LIBRARY = ("numsearch.seeds.symreg.methods",)
# More rows than this would slow every attempt, and would add under a digit to the constants.
_MOST_ROWS = Splits(train=20_000, validation=10_000, test=20_000)
# A smaller table cannot spare rows for validation, and is ranked by description length alone.
_FEWEST_TO_VALIDATE = 40

_SEED = '''\
import numpy as np
from scipy.linalg import lstsq


def fit(X, y):
    """A straight line through all the columns."""
    sizes = np.abs(X).max(axis=0) + 1e-100
    *slopes, intercept = lstsq(np.column_stack([X / sizes, np.ones(len(y))]), y)[0]
    terms = [f"{slope / size:.9e}*x{i}" for i, (slope, size) in enumerate(zip(slopes, sizes, strict=True))]
    return " + ".join([*terms, f"{intercept:.9e}"])
'''


def prepare(name: str, options: SymregOptions, rng: np.random.Generator, whole: bool) -> Setup:
    if options.data is None or options.target is None:
        raise InputError("symreg needs a table and the column to explain: --data FILE --target COLUMN.")
    if options.pysr:
        require_pysr()
    columns = read_columns(options.data, options.target, options.inputs)
    if whole:
        everything = {"X": columns.X, "y": columns.y}
        return _setup(columns, Splits(everything, everything, everything), rng, options.pysr)
    return split_setup(columns, rng, max(1, len(columns.y) // 6), options.pysr)


def split_setup(columns: Columns, rng: np.random.Generator, tested: int, pysr: float | None = None) -> Setup:
    """Keeps `tested` rows from the search."""
    order = rng.permutation(len(columns.y))
    test, seen = order[:tested], order[tested:]
    cut = len(seen) // 4 if len(seen) >= _FEWEST_TO_VALIDATE else 0
    parts = [
        rows[:most] for rows, most in zip((seen[cut:], seen[: cut or None], test), _MOST_ROWS, strict=True)
    ]
    used = len(np.unique(np.concatenate(parts)))
    notes = [f"A random {used:,} of the {len(order):,} rows were used."] if used < len(order) else []
    return _setup(columns, Splits(*({"X": columns.X[p], "y": columns.y[p]} for p in parts)), rng, pysr, notes)


def _setup(
    columns: Columns, cases: Splits, rng: np.random.Generator, pysr: float | None, notes: Sequence[str] = ()
) -> Setup:
    rivals = pysr_formulas(cases.train["X"], cases.train["y"], pysr, int(rng.integers(2**31))) if pysr else []
    facts = {"names": list(columns.names), "target": columns.target, "notes": [*columns.notes, *notes]}
    return Setup(cases, facts | {"pysr": rivals, "table": columns.table})


def assemble(setup: Setup) -> Problem:
    assert setup.cases is not None
    facts, X = setup.facts, setup.cases.train["X"]
    judge = FormulaJudge(setup.cases, facts["names"], facts["target"], facts["notes"])
    rivals = facts["pysr"]
    bounds = [f"from {low:.4g} to {high:.4g}" for low, high in zip(X.min(axis=0), X.max(axis=0), strict=True)]
    return Problem(
        name="symreg",
        seed=f'def fit(X, y):\n    """What PySR found."""\n    return {rivals[0]!r}\n' if rivals else _SEED,
        entry="fit",
        cases=setup.cases,
        judge=judge,
        rules=FormulaRules(X.shape[1], tuple(rivals)),
        brief=_brief(judge, bounds),
        imports=("numpy", "scipy"),
        kind=Kind(
            title=f"{judge.target} in {facts['table']}" if facts.get("table") else judge.target,
            held_out=not np.array_equal(setup.cases.test["X"], X),
            exported="predict",
            judge_both=judge.both,
            library=LIBRARY,
            package=partial(solver_source, judge),
            replaces="PySR's formula" if rivals else "a linear fit by scipy.linalg.lstsq",
            domain="rows of a table with "
            + ", ".join(f"{name} {span}" for name, span in zip(judge.names, bounds, strict=True)),
            picture=partial(draw, judge),
            defaults={"iterations": 80},
            counts_regressions=False,
        ),
    )


def _brief(judge: FormulaJudge, bounds: Sequence[str]) -> str:
    columns = [
        f"x{i} is {name!r}, {span}" for i, (name, span) in enumerate(zip(judge.names, bounds, strict=True))
    ]
    return (
        f"Find the law that gives y, which is {judge.target!r}, from the columns of X: {'; '.join(columns)}. "
        "Define fit(X, y). It gets the training rows as arrays, and returns a formula as text, over "
        f"x0, x1, ... with + - * / **, pi, sqrt, {', '.join(FUNCTIONS)}. Write unknown constants as "
        'c0, c1, ... and they are fitted for you, as in `return "c0*x0**2/(1 + c1*x0)"`; of a list of such '
        "forms the best is taken. "
        "The score rewards small errors on other rows, and a short formula."
    )
