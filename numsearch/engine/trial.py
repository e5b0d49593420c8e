"""Runs a draft on the training cases alone, and keeps all that helps its author."""

import contextlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from numsearch.core import Failure, Measurement, Problem, Process, ProgramFailed, Splits
from numsearch.engine.scoring import SandboxedProgram, flaw_in, policy_for
from numsearch.sandbox.client import Child, Sandbox

_LINES_SHOWN = 8
_LEAST_SHARE = 0.02


@dataclass(frozen=True)
class Trial:
    outcome: Measurement | Failure
    printed: str = ""
    profile: tuple[tuple[int, float, str], ...] = ()
    """The hottest lines: the number, the share of the time and the text of each."""


def trial(problem: Problem, source: str, seconds: float, megabytes: int) -> Trial:
    if flaw := flaw_in(source, problem):
        return Trial(flaw)
    train, both = problem.cases.train, problem.kind.judge_both
    outcome: Measurement | Failure
    with Sandbox(replace(policy_for(problem, seconds, megabytes), profiled=True)) as sandbox:
        program = _Watched(sandbox, source, problem.seed, "train", True)
        try:
            outcome = (
                both(program, Splits(train, train, train)).train if both else problem.measure(program, train)
            )
        except ProgramFailed as error:
            outcome = error.failure
    lines, total = dict(enumerate(source.split("\n"), 1)), program.shares.total()
    hottest = ((line, share / total) for line, share in program.shares.most_common(_LINES_SHOWN) if share)
    profile = tuple((n, share, lines.get(n, "").strip()) for n, share in hottest if share >= _LEAST_SHARE)
    return Trial(outcome, "".join(dict.fromkeys(program.printed)), profile)


@dataclass(frozen=True)
class _Watched(SandboxedProgram):
    printed: list[str] = field(default_factory=list)
    shares: Counter[int] = field(default_factory=Counter)

    @property
    def baseline(self) -> SandboxedProgram:
        return SandboxedProgram(self.sandbox, self.seed, self.seed, self.split, False)

    @contextlib.contextmanager
    def start(self, driver: str | None = None, *, core: int | None = None) -> Iterator[Process]:
        with super().start(driver, core=core) as child:
            assert isinstance(child, Child)
            try:
                yield child
            finally:
                self.printed.append(child.printed())
                with contextlib.suppress(ProgramFailed):
                    self.shares.update(child.profile())
