"""Scores a program by how much faster than the reference it gives the same answers."""

import contextlib
import math
import os
import random
import threading
import time
from collections.abc import Iterator, Mapping
from dataclasses import astuple, dataclass, replace
from statistics import median, median_low
from typing import Any

from numsearch.core import Measurement, Program, ProgramFailed, Score, Splits
from numsearch.scorers.speedup import driver
from numsearch.scorers.speedup.agreement import scalar_types
from numsearch.scorers.speedup.estimate import CONFIDENCE, LEAST_GAIN, Estimate
from numsearch.scorers.speedup.notes import Notes
from numsearch.scorers.speedup.timing import Examiner, Race, Racer, Round, Timing

# In the search, a change or an assumption must earn this factor, or noise alone would keep useless ones.
_PRICE_OF_A_NOTE = 1.03
# A result that is still undecided may take this many times its planned time.
_OVERTIME = 5
_HOPELESS = 1.02
_MOST_CASTS = 50
_one_at_a_time = threading.Lock()


@dataclass(frozen=True)
class TimingPlan:
    """The cases of one split. Only the warm-up instance comes from `seed`; the timed ones are fresh."""

    seed: int
    least_rounds: int
    most_rounds: int
    seconds: float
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

        with _one_at_a_time, self._runners(program, alone) as (reference, candidate):
            race = Race(self.examiner, reference, candidate, program.foreign, observe)
            first = race.warm_up(plan.seed, self.protocols[0])
            if alone:
                own = _own_time(race, first, self.protocols[0])
                profile = [] if final else race.profile(own.rounds[-1], self.protocols[0])
                return replace(_of_reference(own, first), evidence={"profile": profile})
            for index, protocol in enumerate(self.protocols[1:], 1):
                race.warm_up(plan.seed + index, protocol)
            with _after_warm_up():
                timings = [_timed(race.rounds(self.protocols[0]), plan)]
                brief = replace(plan, most_rounds=plan.least_rounds + 2, seconds=plan.seconds / 3)
                timings += [_timed(race.rounds(protocol), brief) for protocol in self.protocols[1:] if final]
            profile = [] if final else race.profile(timings[0].rounds[-1], self.protocols[0])
        measured = _of_program(dict(zip(self.protocols, timings, strict=False)), first, race.checked, program)
        if plan.must_gain and not timings[0].estimate.gain:
            raise ProgramFailed(
                "noise", f"its gain did not hold when timed afresh: {_words(timings[0].estimate)}"
            )
        found = {"profile": profile, "casts": list(casts.items())[:_MOST_CASTS]}
        return replace(measured, evidence={**measured.evidence, **found})

    def both(self, program: Program, splits: Splits) -> Score:
        """One child serves both splits, since compiling is most of the cost and no timed instance recurs."""
        measured = self(program, {**splits.validation, "seed": splits.train["seed"]})
        return Score(measured, replace(measured, feedback="", evidence={}))

    @contextlib.contextmanager
    def _runners(self, program: Program, alone: bool) -> Iterator[tuple[Racer, Racer | None]]:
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


def _timed(rounds: Iterator[Round], plan: TimingPlan) -> Timing:
    done: list[Round] = []
    began = time.monotonic()
    while len(done) < plan.most_rounds:
        done.append(next(rounds))
        if len(done) >= plan.least_rounds:
            estimate = Timing(done).estimate
            hopeless = len(done) > plan.least_rounds and estimate.ratio < _HOPELESS
            allowed = plan.seconds * (1 if estimate.decided else _OVERTIME)
            if time.monotonic() - began > allowed or (hopeless and plan.gives_up):
                break
    return Timing(done)


def _own_time(race: Race, first: Round, protocol: str) -> Timing:
    """The reference's time only informs the reader, so a slow one is not run often."""
    rounds = race.rounds(protocol)
    return Timing([next(rounds) for _ in range(1 if first.reference.wall > 0.5 else 3)])


def _times(timing: Timing, first: Round) -> dict[str, float]:
    laps = [result.program for result in timing.rounds]
    return {
        "CPU time per call, ms": 1e3 * median(lap.cpu / lap.count for lap in laps),
        "wall time per call, ms": 1e3 * median(lap.wall / lap.count for lap in laps),
        "transfer per call (not counted), ms": 1e3 * median(lap.transfer / lap.count for lap in laps),
        "first call, s": first.program.cpu,
        "calls in a timed batch": float(median_low(lap.count for lap in laps)),
    }


def _of_reference(timing: Timing, first: Round) -> Measurement:
    times = _times(timing, first)
    return Measurement(
        1.0,
        figures={"speed-up": 1.0, f"{CONFIDENCE:.0%} interval": "", **times},
        feedback=f"This is the reference. A call takes {times['CPU time per call, ms']:.3g} ms.",
        features={"changes": 0.0, "first call": math.log10(first.program.cpu)},
    )


def _of_program(timings: Mapping[str, Timing], first: Round, checked: int, program: Program) -> Measurement:
    timing, *_ = timings.values()
    estimate, notes, times = timing.estimate, Notes.read(program.source), _times(timing, first)
    count = len(notes.changes) + len(notes.assumptions)
    price = _PRICE_OF_A_NOTE**count if estimate.gain and program.split != "test" else 1.0
    figures: dict[str, float | str] = {}
    for protocol, other in timings.items():
        prefix = "" if other is timing else f"{protocol} "
        figures[f"{prefix}speed-up"] = other.estimate.credited
        figures[f"{prefix}{CONFIDENCE:.0%} interval"] = _interval(other.estimate)
    remarks = [f"It is {_words(estimate)}.", *notes.sentences]
    if timing.hides_work:
        remarks.append(
            "It works outside the timed call, or leaves threads running, so its transfer time counts."
        )
    if timing.by_wall:
        remarks.append("The calls sleep or wait, so they are compared by wall time.")
    return Measurement(
        max(estimate.credited / price, min(estimate.credited, 1.001)),
        cost=1.0 + count,
        figures={**figures, **times, "timed rounds": len(timing.rounds), "answers checked": checked},
        remarks=tuple(remarks),
        feedback=f"{' '.join(remarks)} A call takes {times['CPU time per call, ms']:.3g} ms.",
        evidence={"timings": {name: (astuple(t.estimate), t.seconds) for name, t in timings.items()}},
        features={"changes": float(len(notes.changes)), "first call": math.log10(first.program.cpu)},
    )


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _interval(estimate: Estimate) -> str:
    return f"{_number(estimate.low)} to {_number(estimate.high)}"


def _words(estimate: Estimate) -> str:
    interval = f"{CONFIDENCE:.0%} interval {_interval(estimate)}"
    if estimate.credited == 1:
        return (
            f"within the noise of the reference's speed ({interval}; it would have to lie above {LEAST_GAIN})"
        )
    if estimate.gain:
        return f"{_number(estimate.ratio)} times as fast as the reference ({interval})"
    return f"slower: {_number(estimate.ratio)} of the reference's speed ({interval})"
