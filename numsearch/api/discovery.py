"""A search for one formula, with no run folder, export or report."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from numsearch.api.progress import Progress
from numsearch.api.recipe import Recipe
from numsearch.api.session import Session
from numsearch.core import Score
from numsearch.engine.budget import Budget
from numsearch.problems.symreg.columns import Columns
from numsearch.problems.symreg.problem import split_setup
from numsearch.seeds.symreg.expression import Sum
from numsearch.seeds.symreg.parsing import parse


@dataclass(frozen=True)
class Discovery:
    formula: Sum
    baseline: Sum
    others: list[Sum]
    """Every formula that the search came across."""
    attempts: int


def discover(
    X: np.ndarray,
    y: np.ndarray,
    seconds: float,
    seed: int,
    attempts: int | None = None,
    pysr: float | None = None,
) -> Discovery:
    """`seconds` is a limit on the wall clock. Any time that PySR takes comes on top."""
    width = X.shape[1]
    columns = Columns(X, y, [f"x{i}" for i in range(width)], "y")
    recipe = Recipe("symreg", split_setup(columns, np.random.default_rng(seed), 0, pysr))
    budget = Budget(attempts, seconds, strict=True)
    with (
        tempfile.TemporaryDirectory(prefix="numsearch-") as folder,
        Session(recipe, recipe.assemble(), {"seed": seed, "workers": 1}, {}, Progress()) as session,
    ):
        session.begin(Path(folder), budget, lasting=False)
        session.search(budget)
        session.place.leave_sandbox()
        records = [session.store.record(node.id) for node in session.tree.nodes]
        best = session.tree.best.id
    found = {r.id: r.outcome.train.evidence["formulas"] for r in records if isinstance(r.outcome, Score)}
    others = [
        parse(text, width) for text in dict.fromkeys(text for texts in found.values() for text in texts)
    ]
    return Discovery(parse(found[best][0], width), others[0], others, len(records) - 1)
