"""Builds the problem. Each node is a program whose `fit(X, y)` returns a formula."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from numsearch.core import InputError, Kind, Problem, Splits
from numsearch.problems import Setup
from numsearch.problems.symreg import SymregOptions
from numsearch.problems.symreg.columns import Columns, read_columns
from numsearch.problems.symreg.own_form import fitted_form, own_form, vocabulary
from numsearch.problems.symreg.package import solver_source
from numsearch.problems.symreg.picture import draw
from numsearch.problems.symreg.pysr import pysr_formulas, require_pysr
from numsearch.problems.symreg.rules import FormulaRules
from numsearch.scorers.symreg.judge import FormulaJudge, joined
from numsearch.scorers.symreg.study import Study
from numsearch.seeds.symreg.merit import Readings
from numsearch.seeds.symreg.parsing import VOCABULARY

LIBRARY = ("numsearch.seeds.symreg.methods",)
# More rows than this would slow every attempt, and would add under a digit to the constants.
_MOST_ROWS = Splits(train=20_000, validation=10_000, test=20_000)
# A smaller table needs every row for its constants, and is ranked by description length alone.
_FEWEST_TO_SPLIT = 500
_STORED = ("names", "target", "group", "labels", "functions", "weighted")

_GIVEN = 'def fit(X, y):\n    """{}"""\n    return {!r}\n'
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
        if options.group or options.functions:
            raise InputError("--pysr cannot be used with --group or --functions.")
        require_pysr()
    columns = read_columns(options.data, options.target, options.inputs, options.sigma, options.group)
    return setup_of(columns, options, rng, None if whole else len(columns.readings.y) // 6)


def setup_of(columns: Columns, options: SymregOptions, rng: np.random.Generator, tested: int | None) -> Setup:
    """Keeps `tested` rows from the search, if it can spare them. With None, each split is the table."""
    study, rows = replace(columns.study, functions=vocabulary(options.functions)), len(columns.readings.y)
    order = rng.permutation(rows)
    if tested is None or rows < _FEWEST_TO_SPLIT or options.form or study.labels:
        parts = [np.sort(order[: None if tested is None else _MOST_ROWS.train])] * 3
    else:
        cut = tested + (rows - tested) // 4
        shares = order[cut:], order[tested:cut], order[:tested]
        parts = [share[:most] for share, most in zip(shares, _MOST_ROWS, strict=True)]
    used, train = len(np.unique(np.concatenate(parts))), columns.readings.at(parts[0])
    notes = [*columns.notes, *[f"A random {used:,} of the {rows:,} rows were used."] * (used < rows)]
    facts = {field: getattr(study, field) for field in _STORED} | {"notes": notes, "table": columns.table}
    if options.form:
        facts["form"] = fitted_form(options.form, study, train, rng)
    facts["pysr"] = (
        pysr_formulas(train.X, train.y, options.pysr, int(rng.integers(2**31))) if options.pysr else []
    )
    splits = (columns.readings.at(part)._asdict().items() for part in parts)
    return Setup(Splits(*({key: v for key, v in split if v is not None} for split in splits)), facts)


def assemble(setup: Setup) -> Problem:
    assert setup.cases is not None
    facts, train = setup.facts, joined(setup.cases.train)
    study = Study(**{field: facts[field] for field in _STORED if field in facts})
    seed, replaces = _SEED, "a linear fit by scipy.linalg.lstsq"
    if "form" in facts:
        study = replace(study, own=own_form(facts["form"], len(study.columns)))
        seed, replaces = _GIVEN.format("Your form, fitted.", facts["form"]["formula"]), "your form"
    elif facts["pysr"]:
        seed, replaces = _GIVEN.format("What PySR found.", facts["pysr"][0]), "PySR's formula"
    judge = FormulaJudge(setup.cases, study, facts["notes"])
    inputs = train.X.T[: len(study.names)]
    bounds = {n: f"from {x.min():.4g} to {x.max():.4g}" for n, x in zip(study.names, inputs, strict=True)}
    return Problem(
        name="symreg",
        seed=seed,
        entry="fit",
        cases=setup.cases,
        judge=judge,
        rules=FormulaRules(
            len(study.names), len(train.y), frozenset(study.known(train)), tuple(facts["pysr"])
        ),
        brief=_brief(study, train, bounds),
        imports=("numpy", "scipy"),
        kind=Kind(
            title=f"{study.target} in {facts['table']}" if facts.get("table") else study.target,
            held_out=not np.array_equal(setup.cases.test["X"], train.X),
            exported="predict",
            judge_both=judge.both,
            library=LIBRARY,
            package=partial(solver_source, study),
            replaces=replaces,
            domain="rows of a table with " + ", ".join(f"{name} {span}" for name, span in bounds.items()),
            picture=partial(draw, study),
            defaults={"iterations": 80},
            counts_regressions=False,
        ),
    )


def _brief(study: Study, train: Readings, bounds: Mapping[str, str]) -> str:
    columns = [f"x{i} is {name!r}, {span}" for i, (name, span) in enumerate(bounds.items())]
    functions = [f for f in VOCABULARY if ("ramp" if f in ("min", "max") else f) in study.functions]
    brief = (
        f"Find the law that gives y, which is {study.target!r}, from the columns of X: {'; '.join(columns)}. "
        "Define fit(X, y). It gets the training rows as arrays, and returns a formula as text, over "
        f"x0, x1, ... with + - * / **, {', '.join(['pi', 'sqrt', *functions])}. Write unknown constants as "
        'c0, c1, ... and they are fitted for you, as in `return "c0*x0**2/(1 + c1*x0)"`; of a list of such '
        "forms the best is taken. The score rewards small errors, and a short formula."
    )
    if study.labels:
        brief += (
            f" The rows are {len(study.labels)} series, which the further columns of X mark. Give one "
            "form without those columns: its constants are fitted to each series, or shared."
        )
    if known := study.known(train):
        brief += f" As fit(X, y, **known) it also gets {', '.join(known)}, which `Rows` takes."
    return brief
