"""The default score slot: the program runs in the sandbox, and its judge outside."""

import contextlib
import functools
import os
import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from importlib import util
from pathlib import Path
from typing import Any, Protocol

from numsearch.core import (
    Failure,
    Measurement,
    Outcome,
    Problem,
    Process,
    Program,
    ProgramFailed,
    Proposal,
    Score,
    Scorer,
    Split,
)
from numsearch.programs.blocks import fixed_text_failure
from numsearch.programs.private import variables_read
from numsearch.programs.source import static_failure
from numsearch.sandbox.client import Sandbox
from numsearch.sandbox.policy import MB, Policy

Job = Callable[[Problem, Program], Any]


class Runner(Scorer, Protocol):
    """A place where programs run: this machine's sandbox, or a cluster."""

    def run(self, job: Job, proposal: Proposal) -> Any:
        """`job(problem, program)`, with the program on the training split. May raise `ProgramFailed`."""


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def policy_for(problem: Problem, seconds: float, megabytes: int) -> Policy:
    return Policy(
        seconds=seconds,
        memory=megabytes * MB,
        imports=problem.imports,
        library=problem.kind.library,
        warm_calls=problem.kind.warm_calls,
        files=tuple(os.path.join(problem.folder, name) for name in problem.files),
        programs=tuple(os.path.join(problem.folder, name) for name in problem.programs),
        links=tuple(_links(problem)),
        variables=() if problem.kind.language else variables_read(problem.seed),
        commands=problem.kind.language is not None,
    ).suited_to(problem.seed)


def _links(problem: Problem) -> Iterator[tuple[str, str]]:
    """Relative names work in a child's scratch folder as they do in the problem's own."""
    names = {Path(os.path.normpath(name)) for name in (*problem.files, *problem.programs)}
    if problem.kind.language is None:  # In a child, `Path(__file__).parent` is the scratch folder too.
        names |= {name.relative_to(problem.folder) for name in names if name.is_relative_to(problem.folder)}
    for name in sorted(names):
        if name.parts and not name.is_absolute() and names.isdisjoint(name.parents):
            yield str(name), os.path.abspath(Path(problem.folder, name))


@dataclass(frozen=True)
class SandboxedProgram:
    """See `core.Program`."""

    sandbox: Sandbox
    source: str
    seed: str
    split: Split
    foreign: bool
    evidence: Mapping[str, Any] = field(default_factory=dict)

    @property
    def baseline(self) -> "SandboxedProgram":
        return replace(self, source=self.seed, foreign=False, evidence={})

    @contextlib.contextmanager
    def start(self, driver: str | None = None, *, core: int | None = None) -> Iterator[Process]:
        with self.sandbox.start(self.source, driver and _source_of(driver), core) as child:
            yield child


class SandboxScorer:
    """Scores at most `at_once` programs at a time, however many workers are waiting on a model."""

    def __init__(self, problem: Problem, sandbox: Sandbox, at_once: int) -> None:
        self._problem = problem
        self._sandbox = sandbox
        self._turns = threading.Semaphore(at_once)

    def program(self, proposal: Proposal, split: Split) -> SandboxedProgram:
        return SandboxedProgram(self._sandbox, proposal.source, self._problem.seed, split, proposal.foreign)

    def score(self, proposal: Proposal) -> Outcome:
        problem = self._problem
        if failure := flaw_in(proposal.source, problem):
            return failure
        with self._turns:
            try:
                if problem.kind.judge_both is not None:
                    return problem.kind.judge_both(self.program(proposal, "train"), problem.cases)
                train = problem.measure(self.program(proposal, "train"), problem.cases.train)
                return Score(train, self._validate(proposal))
            except ProgramFailed as error:
                return error.failure

    def run(self, job: Job, proposal: Proposal) -> Any:
        if failure := flaw_in(proposal.source, self._problem):
            raise ProgramFailed(failure.kind, failure.detail)
        with self._turns:
            return job(self._problem, self.program(proposal, "train"))

    def _validate(self, proposal: Proposal) -> Measurement:
        """Nothing that the validation child says is kept, since a later prompt could repeat it."""
        try:
            measured = self._problem.measure(
                self.program(proposal, "validation"), self._problem.cases.validation
            )
        except ProgramFailed as error:
            if proposal.origin in ("baseline", "start"):  # The user must mend it, and no search follows.
                raise
            kind = error.failure.kind
            raise ProgramFailed(
                kind, f"it passed the training cases, but failed on others ({kind})"
            ) from error
        return replace(measured, feedback="", evidence={})


def flaw_in(source: str, problem: Problem) -> Failure | None:
    """Why a candidate is not worth starting, if so."""
    if problem.kind.language is not None:
        return problem.kind.language.check(source)
    return static_failure(source, problem) or fixed_text_failure(problem.seed, source)


def measure_file(problem: Problem, program: SandboxedProgram) -> Measurement | Failure:
    """A finished file on the test split."""
    try:
        return problem.measure(program, problem.cases.test)
    except ProgramFailed as error:
        return error.failure


@functools.cache
def _source_of(module: str) -> str:
    spec = util.find_spec(module)
    assert spec is not None and spec.origin is not None, module
    return Path(spec.origin).read_text(encoding="utf-8")
