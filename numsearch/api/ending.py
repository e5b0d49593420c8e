"""The end of a sitting: `solver.py`, its stored result, the summary and the report."""

import hashlib
import json
from dataclasses import replace
from pathlib import Path

from numsearch.api.exports import Tester, baseline_record, leader
from numsearch.api.files import write_whole
from numsearch.api.progress import Progress
from numsearch.api.reports import write_report
from numsearch.api.result import Result
from numsearch.api.settings import Limits
from numsearch.core import Failure, Measurement, Problem
from numsearch.engine.store import Store


def finish(store: Store, problem: Problem, limits: Limits, stopped: str, progress: Progress) -> Result:
    """The last test is repeated unless both the tree and `solver.py` are as they were then."""
    result = Result.stored(store)
    if result is None or result.attempts != store.attempts or not _describes_solver(result):
        if result is not None and result.solver.exists() and not _describes_solver(result):
            result.solver.replace(store.folder / "solver_previous.py")  # It may hold the user's edits.
        progress.stage("Testing the exported file on unseen cases")
        result = _export_leader(store, Tester(problem, limits), stopped)
    result = replace(result, stopped=stopped, spend=store.spend)
    result.save(store)
    write_whole(store.folder / "summary.json", json.dumps(result.summary, indent=2) + "\n")
    write_report(store, problem)
    return result


def _export_leader(store: Store, tester: Tester, stopped: str) -> Result:
    problem, path = tester.problem, store.folder / "solver.py"
    best, baseline = leader(problem, store), baseline_record(problem, store)
    verdict, notes = tester.export(best, path), []
    if isinstance(verdict.winner, Failure) and best.id != baseline.id:
        notes.append(f"Node {best.id} led the search. {verdict.remarks[0]}")
        best, verdict = baseline, tester.export(baseline, path)
    elif isinstance(verdict.winner, Measurement) and verdict.winner.score < verdict.baseline.score:
        notes.append("It led the search, but scores below the baseline on the test cases.")
    return Result(
        folder=store.folder,
        problem=problem.name,
        entry=problem.kind.exported or problem.entry,
        best=max(best.id, 0),
        improved=best.id != baseline.id,
        attempts=store.attempts,
        seconds=store.fact("seconds", 0.0),
        stopped=stopped,
        spend=store.spend,
        verdict=verdict,
        notes=tuple(notes),
        solver_digest=_digest(path),
    )


def _describes_solver(result: Result) -> bool:
    try:
        return _digest(result.solver) == result.solver_digest
    except OSError:
        return False


def _digest(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()
