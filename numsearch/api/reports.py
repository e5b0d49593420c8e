"""Writes `report.html`, at the end of a run or for a stored one."""

from dataclasses import replace
from pathlib import Path

from numsearch.api.files import write_whole
from numsearch.api.recipe import Recipe
from numsearch.api.result import Result
from numsearch.core import Measurement, Problem
from numsearch.engine.store import Store
from numsearch.report.page import Finding, render
from numsearch.report.picture import Picture, draw


def report(folder: Path) -> Path:
    """For a finished or running search. Only the picture needs the problem itself."""
    with Store(folder) as store:
        result = Result.stored(store)
        if result is None:
            return _write(store, None)
        try:
            problem = Recipe.stored(store).assemble()
        except Exception as error:  # A user's problem file may have moved, or fail in any way at all.
            missing = Picture(fault=f"the problem could not be loaded. {error}")
            return _write(store, replace(_finding(result), picture=missing))
        return write_report(store, problem)


def write_report(store: Store, problem: Problem) -> Path:
    result = Result.stored(store)
    if result is None:
        return _write(store, None)
    finding, verdict = (
        replace(_finding(result), replaces=problem.kind.replaces, domain=problem.kind.domain),
        result.verdict,
    )
    if problem.kind.picture is not None and isinstance(verdict.winner, Measurement):
        finding = replace(finding, picture=draw(problem.kind.picture, verdict.baseline, verdict.winner))
    return _write(store, finding)


def _finding(result: Result) -> Finding:
    winner = result.verdict.winner
    return Finding(
        attempts=result.attempts,
        best=result.best,
        improved=result.improved,
        stopped=result.stopped,
        rows=result.verdict.rows,
        regressions=winner.regressions if isinstance(winner, Measurement) else None,
        remarks=result.remarks,
        import_line=result.import_line,
    )


def _write(store: Store, finding: Finding | None) -> Path:
    path = store.folder / "report.html"
    write_whole(path, render(store, finding))
    return path
