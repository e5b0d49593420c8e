"""Scores a program by how much faster than the reference it gives the same answers."""

import contextlib
import itertools
import os
import random
import threading
from collections.abc import Iterator, Mapping
from dataclasses import astuple, dataclass, replace
from typing import Any

from numsearch.core import Measurement, Program, ProgramFailed, Score, Splits
from numsearch.scorers.speedup import driver, figures
from numsearch.scorers.speedup.agreement import scalar_types
from numsearch.scorers.speedup.profiles import TimeProfile
from numsearch.scorers.speedup.timing import Examiner, Race, Racer, Round, Timing

# A result that is still undecided may take this many times its planned time.
_OVERTIME = 5
_HOPELESS = 1.02
_MOST_CASTS = 50
_MOST_PRINTED = 1500
_one_at_a_time = threading.Lock()


@dataclass(frozen=True)
class TimingPlan:
    """The cases of one split. Only the warm-up instance comes from `seed`; the timed ones are fresh."""

    seed: int
    least_rounds: int
    most_rounds: int
    seconds: float
    """Of processor time, after which no further round is begun."""
    must_gain: bool = False
    """A program that is not clearly faster fails, so that the original is exported in its place."""
    gives_up: bool = False
    """Timing ends as soon as the program looks no faster."""


@dataclass(frozen=True)
class SpeedJudge:
    examiner: Examiner
    entry: str
    protocols: tuple[str, ...]
    """Ways to call the program, as `driver.run` names them. All are checked; the first gives the score."""

    def __call__(self, program: Program, cases: Mapping[str, Any]) -> Measurement:
        plan, final = TimingPlan(**cases), program.split == "test"
        alone = program.source == program.baseline.source and not program.foreign
        casts: dict[tuple[Any, ...], str] = {}

        def observe(answer: Any, expected: Any) -> None:
            if self.protocols == ("function",) and len(casts) < _MOST_CASTS:
                casts.update(scalar_types(answer[0], expected[0]))

        with _one_at_a_time, self._racers(program, alone) as (reference, candidate):
            race = Race(self.examiner, reference, candidate, program.foreign, observe)
            protocol, *others = self.protocols
            first = race.warm_up(plan.seed, protocol)
            printed = (candidate or reference).process.printed()[-_MOST_PRINTED:].strip()
            if alone:
                timing = _own_time(race, first, protocol)
                measured = figures.of_reference(timing, first)
            else:
                for index, other in enumerate(others, 1):
                    race.warm_up(plan.seed + index, other)
                with _after_warm_up():
                    timings = {protocol: (timing := _timed(race, protocol, plan))}
                    brief = replace(plan, most_rounds=plan.least_rounds + 2, seconds=plan.seconds / 3)
                    timings |= {other: _timed(race, other, brief) for other in others if final}
                if plan.must_gain and not timing.estimate.gain:
                    words = figures.verdict(timing.estimate)
                    raise ProgramFailed("noise", f"its gain did not hold when timed afresh: {words}")
                measured = figures.of_program(timings, first, race.checked, program)
            profile = race.profile(timing.rounds[-1], protocol) if alone or not final else TimeProfile()
        told = (measured.feedback, profile.table(program.source), printed and f"It printed:\n{printed}")
        found = {"profile": profile.shares, "casts": list(casts.items())[:_MOST_CASTS]}
        return replace(
            measured, feedback="\n".join(filter(None, told)), evidence={**measured.evidence, **found}
        )

    def both(self, program: Program, splits: Splits) -> Score:
        """One child serves both splits, since compiling is most of the cost and no timed instance recurs."""
        measured = self(program, {**splits.validation, "seed": splits.train["seed"]})
        return Score(measured, replace(measured, feedback="", evidence={}))

    @contextlib.contextmanager
    def _racers(self, program: Program, alone: bool) -> Iterator[tuple[Racer, Racer | None]]:
        core = (
            random.SystemRandom().choice(list(os.sched_getaffinity(0)))
            if hasattr(os, "sched_getaffinity")
            else None
        )
        with contextlib.ExitStack() as stack:

            def start(side: Program) -> Racer:
                return Racer(stack.enter_context(side.start(driver.__name__, core=core)), self.entry)

            yield start(program.baseline), None if alone else start(program)


@contextlib.contextmanager
def _after_warm_up() -> Iterator[None]:
    """Says that a failure came after the warm-up, where a reader would not look for it."""
    try:
        yield
    except ProgramFailed as error:
        kind, detail = astuple(error.failure)
        raise ProgramFailed(kind, f"its first answer was right, but later: {detail}") from error


def _timed(race: Race, protocol: str, plan: TimingPlan) -> Timing:
    done: list[Round] = []
    began = race.clock()
    for result in itertools.islice(race.rounds(protocol), plan.most_rounds):
        done.append(result)
        if len(done) >= plan.least_rounds:
            estimate = Timing(done).estimate
            hopeless = len(done) > plan.least_rounds and estimate.ratio < _HOPELESS
            allowed = plan.seconds * (1 if estimate.decided else _OVERTIME)
            if race.clock() - began > allowed or (hopeless and plan.gives_up):
                break
    return Timing(done)


def _own_time(race: Race, first: Round, protocol: str) -> Timing:
    """The reference's time only informs the reader, so a slow one is not run often."""
    rounds = race.rounds(protocol)
    return Timing([next(rounds) for _ in range(1 if first.reference.cpu > 0.5 else 3)])
