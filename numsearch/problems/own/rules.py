"""Rules for any program: tune what is marked, change a call, rewrite it for speed, or cross two."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from numsearch.core import Attempt, InputError, Move, ProgramFailed
from numsearch.problems.own.calls import call_changes
from numsearch.problems.own.constants import constants, described, steps, with_values
from numsearch.problems.own.crossover import crossings
from numsearch.problems.own.tuning import METHODS, Tuning
from numsearch.problems.rewrites import rewrites
from numsearch.programs.code import Code
from numsearch.programs.marks import Setting, settings_in
from numsearch.proposers.settings import setting_moves

# An optimiser with no derivatives gets nowhere with more constants than this in one attempt.
_TUNED_AT_ONCE = 12


@dataclass(frozen=True)
class GeneralRules:
    timed: bool
    """Whether the score sees time. If not, a rewrite for speed could gain only by its rounding."""
    tunes: bool

    def moves(self, attempt: Attempt) -> Iterator[Move]:
        program = Code(attempt.parent.source)
        try:
            numbers, settings = constants(program), settings_in(program.source)
        except InputError:  # A model wrote this mark. The user's were checked when the run began.
            return
        if len(attempt.parents) > 1:
            other = attempt.parents[1]
            for source in crossings(program, Code(other.source), attempt.rng):
                yield _edit("crossing", f"cross with node {other.id}", source)
        # Families take turns at random, and those that this parent has had least tend to come first.
        tried = Counter(node.family for node in attempt.tried)
        # Tuning again gains little, and an attempt that tuned in vain shows only as another kind of child.
        retuning = len(attempt.tried) + 2 * (attempt.parent.proposal.family == "tuning")
        weights = {
            _tunings(attempt, program, numbers): 8 / (1 + retuning) ** 2 * self.tunes,
            setting_moves(attempt, [setting for setting in settings if setting.allowed]): 6,
            _calls(attempt, program): 3 / (1 + tried["call"] / 6),
            _steps(attempt, program, [number for number in numbers if number.allowed is None]): 1,
            _speed_ups(program): 8 / (1 + tried["speed"] / 3) * self.timed,
        }
        while any(weights.values()):
            (family,) = attempt.rng.choices(list(weights), list(weights.values()))
            if (move := next(family, None)) is None:
                del weights[family]
            else:
                yield move


def _tunings(attempt: Attempt, program: Code, numbers: Sequence[Setting]) -> Iterator[Move]:
    rng = attempt.rng
    chosen = [each for each in numbers if not each.whole or (each.name and each.allowed is None)]
    if chosen and attempt.experiment is not None:
        chosen = sorted(rng.sample(chosen, min(len(chosen), _TUNED_AT_ONCE)), key=lambda each: each.span)
        job = Tuning(tuple(chosen), rng.choices(METHODS, (4, 3, 1))[0], logarithmic=rng.random() < 0.5)
        # No node keeps this key. It only stops two workers from tuning one parent at once.
        yield Move("tuning", "tuning", "", partial(_tuned, attempt, program, job))


def _tuned(attempt: Attempt, program: Code, job: Tuning) -> Move | None:
    assert attempt.experiment is not None
    try:
        method, values = attempt.experiment(job, program.source)
    except ProgramFailed:
        return None
    change = f"tune {described(job.constants, values)} ({method})"
    return _edit("tuning", change, with_values(program.source, job.constants, values))


def _calls(attempt: Attempt, program: Code) -> Iterator[Move]:
    changes = [_edit("call", change, source) for source, change in call_changes(program)]
    yield from attempt.rng.sample(changes, len(changes))


def _steps(attempt: Attempt, program: Code, numbers: Sequence[Setting]) -> Iterator[Move]:
    for number, value in steps(numbers, attempt.rng):
        source = with_values(program.source, [number], [value])
        yield _edit("step", f"change {described([number], [value])}", source)


def _speed_ups(program: Code) -> Iterator[Move]:
    for rewrite in rewrites(program.source):
        assuming = f", assuming that {rewrite.assumes}" if rewrite.assumes else ""
        yield _edit("speed", f"speed up: {rewrite.change}{assuming}", rewrite.source)


def _edit(family: str, change: str, source: str) -> Move:
    """A move that is told from the others by what it gives."""
    return Move(
        family, hashlib.sha256(source.encode(errors="surrogatepass")).hexdigest()[:16], change, source
    )
