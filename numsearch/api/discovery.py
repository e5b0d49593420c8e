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
from numsearch.problems.symreg import SymregOptions
from numsearch.problems.symreg.columns import Columns
from numsearch.problems.symreg.problem import setup_of
from numsearch.scorers.symreg.conclusion import FormulaConclusion
from numsearch.scorers.symreg.judge import FormulaJudge
from numsearch.scorers.symreg.study import Study
from numsearch.seeds.symreg.expression import Sum
from numsearch.seeds.symreg.merit import Readings
from numsearch.seeds.symreg.parsing import parse


@dataclass(frozen=True)
class Discovery:
    formula: Sum
    baseline: Sum
    others: list[Sum]
    """Every formula that the search came across."""
    attempts: int
    processor_seconds: float
    judge: FormulaJudge

    def conclusion(self) -> FormulaConclusion:
        """For a formula that is not exact this looks for rivals, which takes a second or two."""
        return self.judge.conclusion(self.formula, self.others)


def discover(
    readings: Readings,
    budget: Budget,
    seed: int,
    options: SymregOptions | None = None,
    study: Study | None = None,
) -> Discovery:
    """The options that name a file or its columns are not read. By default the inputs are x0, x1..."""
    width = readings.X.shape[1]
    columns = Columns(readings, study or Study([f"x{i}" for i in range(width)]))
    recipe = Recipe("symreg", setup_of(columns, options or SymregOptions(), np.random.default_rng(seed), 0))
    problem = recipe.assemble()
    with (
        tempfile.TemporaryDirectory(prefix="numsearch-") as folder,
        Session(recipe, problem, {"seed": seed, "workers": 1}, {}, Progress()) as session,
    ):
        session.begin(Path(folder), budget, lasting=False)
        session.search(budget)
        best, seconds = session.tree.best.id, session.tree.processor_seconds
        session.place.leave_sandbox()
        records = [session.store.record(node.id) for node in session.tree.nodes]
    found = {r.id: r.outcome.train.evidence["formulas"] for r in records if isinstance(r.outcome, Score)}
    others = [
        parse(text, width) for text in dict.fromkeys(text for texts in found.values() for text in texts)
    ]
    assert isinstance(problem.judge, FormulaJudge)
    return Discovery(
        parse(found[best][0], width), others[0], others, len(records) - 1, seconds, problem.judge
    )
