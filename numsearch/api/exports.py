"""`numsearch export`, `report` and `score`: what can be had with no search."""

import contextlib
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from numsearch.api.closing import check_tested, conclude, write_summary_and_report
from numsearch.api.files import write_export, write_whole
from numsearch.api.migration import open_run
from numsearch.api.progress import Progress
from numsearch.api.recipe import Recipe
from numsearch.api.result import Result
from numsearch.api.settings import Limits, RunSettings
from numsearch.api.tester import EXTRA_TEST_SECONDS, BaselineFailed, Tester
from numsearch.api.trust import require_trust
from numsearch.core import Failure, InputError, RunError
from numsearch.core.options import parse
from numsearch.engine.retirement import retired
from numsearch.engine.store import Store
from numsearch.programs.source import read_program, static_failure
from numsearch.proposers.model.settings import ModelSettings
from numsearch.report.conclusion import Conclusion, Export, subject_of
from numsearch.report.header import SIGNATURE
from numsearch.report.page import render
from numsearch.report.verdict import Verdict


@dataclass(frozen=True)
class Written:
    path: Path
    verdict: Verdict
    remarks: tuple[str, ...]


def export(folder: Path, node: int | None, to: Path | None, trust: bool, progress: Progress) -> Written:
    """Write a node of a finished or running search. By default the winner, to the run's own file.

    An export that the store holds is written as it is. Any other is tested first.
    """
    with open_run(folder) as store:
        path = to or folder / subject_of(store).file_name
        _check_target(path, own=to is None)
        conclusion = _standing_conclusion(store) if node is None else None
        stored = {export.node: export for export in Export.stored(store) if export.text is not None}
        found = conclusion.export if conclusion else None if node is None else stored.get(node)
        if found is None:
            require_trust(store, trust)
            settings = store.fact("settings")
            tester = Tester(Recipe.stored(store).assemble(settings), parse(Limits, settings))
            if node is None:
                conclusion = conclude(store, tester, "it was exported as it stood", progress)
                check_tested(conclusion, folder)
            found = conclusion.export if conclusion else _tested_node(store, node or 0, tester, progress)
            _keep(folder, found, conclusion)
        write_export(store, found, path)
    remarks = (conclusion.outcome, *conclusion.remarks) if conclusion else found.verdict.remarks
    return Written(path, found.verdict, remarks)


def report(folder: Path) -> Path:
    """For a finished or running search, from the store alone."""
    with open_run(folder) as store:
        conclusion = Conclusion.stored(store)
        usage = Result(**vars(conclusion), folder=folder).shared_import_line if conclusion else ""
        write_whole(folder / "report.html", render(store, conclusion, usage))
    return folder / "report.html"


def score_file(name: str, path: Path, given: Mapping[str, Any], progress: Progress) -> Verdict:
    """Any program against the baseline, with no search."""
    source = read_program(path)
    progress.stage("Preparing the cases")
    seed = parse(RunSettings, given).seed
    problem = Recipe.prepare(name, given, Limits, RunSettings, ModelSettings, seed=seed, whole=True).assemble(
        given
    )
    limits = parse(Limits, {**problem.kind.defaults, **given})
    tester = Tester(problem, limits, 0.0 if "candidate_timeout" in given else EXTRA_TEST_SECONDS)
    progress.stage(f"Scoring {path} and the baseline")
    language = problem.kind.language
    try:
        if failure := language.check(source) if language else static_failure(source, problem):
            return replace(tester.compare(problem.seed, False), winner=failure)
        return tester.compare(source, True)
    except BaselineFailed as error:
        raise InputError(str(error)) from error


def _standing_conclusion(store: Store) -> Conclusion | None:
    """How the run last ended, unless its file is lost or a later node leads."""
    conclusion, nodes = Conclusion.stored(store), store.nodes()
    if conclusion is None or conclusion.export.text is None:
        return None
    bar = nodes[conclusion.best].standing
    return None if any(node.standing > bar for node in nodes[conclusion.attempts + 1 :]) else conclusion


def _tested_node(store: Store, node: int, tester: Tester, progress: Progress) -> Export:
    record = store.record(node)
    if isinstance(record.outcome, Failure):
        raise InputError(f"Node {node} failed ({record.outcome.kind}), so it has no solver. Choose another.")
    if reason := retired(store).get(node):
        raise InputError(f"Node {node} cannot be exported: {reason}. Choose another.")
    progress.stage(f"Testing the export of node {node}")
    if isinstance(found := tester.export(record), Failure):
        raise RunError(
            f"Node {node} was not written. It failed on the test cases ({found.kind}): {found.detail}\n"
            "Choose another with --node."
        )
    return found


def _keep(folder: Path, found: Export, conclusion: Conclusion | None) -> None:
    """Store a tested export, unless a search holds the run or its folder is not ours to write."""
    with contextlib.suppress(InputError), open_run(folder, write=True) as store:
        if conclusion is None:
            store.note(**found.added_to(store))
        else:
            conclusion.save(store)
            write_summary_and_report(store, Result(**vars(conclusion), folder=folder))


def _check_target(path: Path, own: bool) -> None:
    if os.path.isdir(path) or not os.path.isdir(path.parent):
        raise InputError(f"Cannot write {path}: --to must name a file in a folder that exists.")
    if path.exists() and not own:
        with path.open("rb") as file:
            if file.read(len(SIGNATURE)) not in (b"", SIGNATURE.encode()):
                raise InputError(
                    f"{path} exists and numsearch did not write it. Move it, or use another --to."
                )
