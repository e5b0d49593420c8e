"""Tests finished files against the baseline, and writes them."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from numsearch.api.files import write_whole
from numsearch.api.progress import Progress
from numsearch.api.proposers import with_import_options
from numsearch.api.recipe import Recipe
from numsearch.api.settings import Limits, RunSettings
from numsearch.core import Failure, InputError, Problem, Proposal, Record, RunError
from numsearch.core.options import parse
from numsearch.engine.packing import outcome_from
from numsearch.engine.scoring import SandboxedProgram, measure_file, policy_for
from numsearch.engine.store import Store
from numsearch.programs.linking import inline
from numsearch.programs.source import read_program, static_failure
from numsearch.report.verdict import SIGNATURE, Verdict, header, standalone
from numsearch.sandbox.client import Sandbox
from numsearch.sandbox.launchers import confinement_obstacle

# A finished file compiles its kernels in the test, and the test split may be the largest.
_EXTRA_TEST_SECONDS = 240.0


class BaselineFailed(RunError):
    """At the end of a run this is misfortune; in `numsearch score` it is the problem's fault."""


@dataclass(frozen=True)
class Tester:
    """Runs files on the test split, in a sandbox that has no method library."""

    problem: Problem
    limits: Limits
    extra_seconds: float = _EXTRA_TEST_SECONDS

    def compare(self, source: str, foreign: bool) -> Verdict:
        problem = self.problem
        seed = inline(problem.seed)
        policy = policy_for(problem, self.limits.candidate_timeout + self.extra_seconds, self.limits.memory)
        with Sandbox(replace(policy, library=(), warm_calls=())) as sandbox:
            program = SandboxedProgram(sandbox, source, seed, "test", foreign)
            baseline = measure_file(problem, program.baseline)
            if isinstance(baseline, Failure):
                raise BaselineFailed(
                    f"The baseline failed on the test cases ({baseline.kind}): {baseline.detail}"
                )
            return Verdict(baseline, baseline if source == seed else measure_file(problem, program))

    def export(self, record: Record, path: Path) -> Verdict:
        """Write the file at once, so that an interruption loses nothing, and again with its result."""
        source = standalone(self.problem, record)
        write_whole(path, header(self.problem, None) + source)
        verdict = self.compare(source, record.proposal.foreign)
        write_whole(path, header(self.problem, verdict) + source)
        return verdict


def may_run_foreign(limits: Limits) -> bool:
    return limits.allow_unconfined or confinement_obstacle() is None


def baseline_record(problem: Problem, store: Store) -> Record:
    """The root, unless the run began from the user's own program."""
    scored = store.fact("baseline")
    if scored is None:
        return store.record(0)
    return Record(-1, (), Proposal(problem.seed, "the baseline", "baseline"), outcome_from(scored))


def leader(problem: Problem, store: Store) -> Record:
    """The best node, or the baseline if none beats it."""
    best = max(store.nodes(), key=lambda node: node.standing)
    baseline = baseline_record(problem, store)
    return store.record(best.id) if best.standing > baseline.node.standing else baseline


def export(folder: Path, node: int | None, to: Path | None, progress: Progress) -> tuple[Path, Verdict]:
    """Write a node of a finished or running search. By default the leader, to the run's `solver.py`.

    Nothing is written unless it passes its test.
    """
    path = to or folder / "solver.py"
    with Store(folder) as store:
        problem = with_import_options(Recipe.stored(store).assemble(), store.fact("settings"))
        limits = parse(Limits, store.fact("settings"))
        record = leader(problem, store) if node is None else store.record(node)
    if isinstance(record.outcome, Failure):
        raise InputError(
            f"Node {record.id} failed ({record.outcome.kind}), so it has no solver. Choose another."
        )
    if record.proposal.foreign and not may_run_foreign(limits):
        raise InputError(
            f"Node {record.id} holds a model's code, and {confinement_obstacle()}. Export it on Linux."
        )
    _check_target(path)
    progress.stage("Testing the exported file on unseen cases")
    source = standalone(problem, record)
    verdict = Tester(problem, limits).compare(source, record.proposal.foreign)
    if isinstance(verdict.winner, Failure):
        raise RunError(
            f"Node {record.id} was not written to {path}. {verdict.remarks[0]}\nChoose another with --node."
        )
    write_whole(path, header(problem, verdict) + source)
    return path, verdict


def score_file(name: str, path: Path, given: Mapping[str, Any], progress: Progress) -> Verdict:
    """Any program against the baseline, with no search."""
    source = read_program(path)
    progress.stage("Preparing the cases")
    problem = Recipe.prepare(
        name, given, Limits, RunSettings, seed=parse(RunSettings, given).seed, whole=True
    ).assemble()
    limits = parse(Limits, {**problem.kind.defaults, **given})
    tester = Tester(problem, limits, 0.0 if "candidate_timeout" in given else _EXTRA_TEST_SECONDS)
    progress.stage(f"Scoring {path} and the baseline")
    if failure := static_failure(source, problem):
        return replace(_compared(tester, problem.seed, False), winner=failure)
    return _compared(tester, source, True)


def _compared(tester: Tester, source: str, foreign: bool) -> Verdict:
    try:
        return tester.compare(inline(source), foreign)
    except BaselineFailed as error:
        raise InputError(str(error)) from error


def _check_target(path: Path) -> None:
    if os.path.isdir(path) or not os.path.isdir(path.parent):
        raise InputError(f"Cannot write {path}: --to must name a file in a folder that exists.")
    if path.exists():
        with path.open("rb") as file:
            if file.read(len(SIGNATURE)) not in (b"", SIGNATURE.encode()):
                raise InputError(
                    f"{path} exists and numsearch did not write it. Move it, or use another --to."
                )
