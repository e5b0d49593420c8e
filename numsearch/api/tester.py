"""Tests finished files against the baseline, on the test split, in a sandbox that has no method library."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from numsearch.api.settings import Limits
from numsearch.core import Failure, InputError, Measurement, Problem, Record, RunError, Score
from numsearch.engine.scoring import SandboxedProgram, measure_file, policy_for
from numsearch.programs.linking import inline
from numsearch.report.conclusion import Export
from numsearch.report.header import header
from numsearch.report.verdict import Subject, Verdict
from numsearch.sandbox.client import Sandbox
from numsearch.sandbox.launchers import confinement_obstacle

# A finished file compiles its kernels in the test, and the test split may be the largest.
EXTRA_TEST_SECONDS = 240.0


class BaselineFailed(RunError):
    """At the end of a run this is misfortune; in `numsearch score` it is the problem's fault."""


def may_run_foreign(limits: Limits) -> bool:
    return limits.allow_unconfined or confinement_obstacle() is None


class Tester:
    def __init__(self, problem: Problem, limits: Limits, extra_seconds: float = EXTRA_TEST_SECONDS) -> None:
        self.problem = problem
        self.subject = Subject.of(problem)
        self._limits = limits
        self._seconds = limits.candidate_timeout + extra_seconds
        self._baseline: Measurement | None = None

    def compare(self, source: str, foreign: bool, evidence: Mapping[str, Any] | None = None) -> Verdict:
        problem, seed, source = self.problem, self._linked(self.problem.seed), self._linked(source)
        policy = policy_for(problem, self._seconds, self._limits.memory)
        with Sandbox(replace(policy, library=(), warm_calls=())) as sandbox:
            program = SandboxedProgram(sandbox, source, seed, "test", foreign, evidence or {})
            baseline = self._baseline or measure_file(problem, program.baseline)
            if isinstance(baseline, Failure):
                raise BaselineFailed(
                    f"The baseline failed on the test cases ({baseline.kind}): {baseline.detail}"
                )
            self._baseline = baseline
            winner = baseline if source == seed else measure_file(problem, program)
        return Verdict(self.subject, baseline, winner)

    def export(self, record: Record) -> Export | Failure:
        if (
            record.proposal.foreign
            and record.proposal.origin != "start"
            and not may_run_foreign(self._limits)
        ):
            raise InputError(
                f"Node {record.id} holds a model's code, which cannot be confined: {confinement_obstacle()}. "
                "See `numsearch doctor`."
            )
        assert isinstance(record.outcome, Score)
        verdict = self.compare(self._packaged(record), record.proposal.foreign, record.outcome.train.evidence)
        if isinstance(verdict.winner, Failure):
            return verdict.winner
        attach = self.problem.kind.attachments
        attachments = dict(attach(verdict.winner)) if attach else {}
        return Export(record.id, header(self.subject, verdict) + self.body(record), attachments, verdict)

    def body(self, record: Record) -> str:
        """A node's export without its header."""
        source, language = self._linked(self._packaged(record)), self.problem.kind.language
        return language.file_text(source) if language else source

    def _packaged(self, record: Record) -> str:
        package = self.problem.kind.package
        return package(record) if package else record.source

    def _linked(self, source: str) -> str:
        return source if self.problem.kind.language else inline(source)
