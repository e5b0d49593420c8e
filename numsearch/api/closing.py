"""The end of a sitting: find the best program that passes its test, and write what comes of it."""

import itertools
import json
from collections.abc import Iterator
from pathlib import Path

from numsearch.api.files import write_export, write_whole
from numsearch.api.progress import Progress
from numsearch.api.result import Result
from numsearch.api.tester import Tester
from numsearch.core import Failure, Measurement, Problem, Proposal, Record, RunError, Score
from numsearch.engine.packing import outcome_from
from numsearch.engine.retirement import retired
from numsearch.engine.store import Store
from numsearch.report.conclusion import RETIRED, Conclusion, Export
from numsearch.report.header import header
from numsearch.report.page import render
from numsearch.report.picture import draw

# A leader's relatives often share its fault, and each test may take minutes.
_MOST_FAILED_TESTS = 5
# These say that a test could not be finished here, and not that the program is wrong.
_UNFINISHED = ("timeout", "memory", "crash")


def conclude(store: Store, tester: Tester, stopped: str, progress: Progress) -> Conclusion:
    """Nothing is written. A stored export is not tested again, unless the library now makes another."""
    kept = {export.node: export for export in Export.stored(store) if export.text is not None}
    gone, baseline = retired(store), _baseline(store, tester.problem)
    passed_over: list[tuple[int, Failure]] = []
    for record in itertools.chain(_contenders(store, baseline), [baseline]):
        found: Export | Failure | None = kept.get(record.id)
        failed_tests = sum(why.kind != RETIRED for _, why in passed_over)
        if record.id in gone:
            found = found or (None if passed_over else Failure(RETIRED, gone[record.id]))
        elif record is baseline or failed_tests < _MOST_FAILED_TESTS:
            found = _tested(record, kept.get(record.id), tester, progress)
        if isinstance(found, Export):
            seconds, picture = store.fact("seconds", 0.0), None
            if tester.problem.kind.picture and isinstance(found.verdict.winner, Measurement):
                picture = draw(tester.problem.kind.picture, found.verdict.baseline, found.verdict.winner)
            facts = (tuple(passed_over), store.attempts, seconds, stopped, store.spend, picture)
            return Conclusion(found, record is not baseline, *facts)
        if found is not None:
            passed_over.append((record.id, found))
    why = passed_over[-1][1]
    raise RunError(f"Nothing could be tested: even the baseline's export failed ({why.kind}): {why.detail}")


def finish(store: Store, tester: Tester, stopped: str, progress: Progress) -> Result:
    _write_draft(store, tester)
    conclusion = conclude(store, tester, stopped, progress)
    conclusion.save(store)
    write_export(store, conclusion.export, store.folder / tester.subject.file_name)
    result = Result(**vars(conclusion), folder=store.folder)
    write_summary_and_report(store, result)
    return result


def check_tested(conclusion: Conclusion, folder: Path) -> None:
    """Raise `RunError` if the baseline stands only because no better program's test could be finished."""
    failures = [why for _, why in conclusion.passed_over]
    if not conclusion.improved and failures and all(why.kind in _UNFINISHED for why in failures):
        raise RunError(
            f"{conclusion.outcome} The reason: {failures[0].detail}\nThe search is kept. To test it again, "
            f"use `numsearch resume {folder}` with a larger --candidate-timeout or --memory."
        )


def write_summary_and_report(store: Store, result: Result) -> None:
    write_whole(store.folder / "summary.json", json.dumps(result.summary, indent=2) + "\n")
    write_whole(store.folder / "report.html", render(store, result, result.shared_import_line))


def _tested(record: Record, kept: Export | None, tester: Tester, progress: Progress) -> Export | Failure:
    if kept is not None and str(kept.text).endswith(tester.body(record)):
        return kept
    progress.stage(f"Testing the export of {'the baseline' if record.id < 0 else f'node {record.id}'}")
    found = tester.export(record)
    return kept or found if isinstance(found, Failure) else found


def _write_draft(store: Store, tester: Tester) -> None:
    """A first file at once, so that a batch system that soon kills the run leaves the best so far."""
    path = store.folder / tester.subject.file_name
    leader = next(_contenders(store, _baseline(store, tester.problem)), None)
    if leader is not None and not path.exists() and leader.id not in retired(store):
        store.note(draft=(text := header(tester.subject, None) + tester.body(leader)))
        write_whole(path, text)


def _baseline(store: Store, problem: Problem) -> Record:
    """The root, unless the run began from the user's own program."""
    if (scored := store.fact("baseline")) is None:
        return store.record(0)
    return Record(-1, (), Proposal(problem.seed, "the baseline", "baseline"), outcome_from(scored))


def _contenders(store: Store, baseline: Record) -> Iterator[Record]:
    """The nodes that beat the baseline by more than their noise, the best first."""
    bar = baseline.node.standing
    for node in sorted(store.nodes(), key=lambda node: node.standing, reverse=True):
        if node.standing <= bar:
            return
        record = store.record(node.id)
        assert isinstance(record.outcome, Score)
        if record.outcome.validation.score - record.outcome.validation.noise >= bar[0]:
            yield record
