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
from numsearch.scorers.speedup.agreement import Wrong, scalar_types
from numsearch.scorers.speedup.counterexamples import Trials
from numsearch.scorers.speedup.examiners import OwnFunction
from numsearch.scorers.speedup.profiles import TimeProfile
from numsearch.scorers.speedup.timing import Examiner, Race, Racer, Round, Timing

# A result that is still undecided may take this many times its planned time.
_OVERTIME = 5
_HOPELESS = 1.02
_MOST_CASTS = 50
_MOST_PRINTED, _LONGEST_REASON = 1500, 400
_REPEATS = (
    "The instances repeat, so it was started afresh between rounds. It could have had the answers built in."
)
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
        with _one_at_a_time, contextlib.ExitStack() as stack:
            return _Sitting(self, program, TimingPlan(**cases), stack).measured()

    def both(self, program: Program, splits: Splits) -> Score:
        """One child serves both splits, since compiling is most of the cost and no timed instance recurs."""
        measured = self(program, {**splits.validation, "seed": splits.train["seed"]})
        return Score(measured, replace(measured, feedback="", evidence={}))


class _Sitting:
    """The measuring of one program. Its children end with `stack`."""

    def __init__(
        self, judge: SpeedJudge, program: Program, plan: TimingPlan, stack: contextlib.ExitStack
    ) -> None:
        self._judge, self._program, self._plan = judge, program, plan
        self._final = program.split == "test"
        self._alone = program.source == program.baseline.source and not program.foreign
        self._casts: dict[tuple[Any, ...], str] = {}
        self._trials = None
        if isinstance(judge.examiner, OwnFunction):
            self._trials = stack.enter_context(Trials(judge.examiner, judge.entry, program.baseline))
        cores = list(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else [None]
        core, own = random.SystemRandom().choice(cores), stack.enter_context(contextlib.ExitStack())

        def start(side: Program, within: contextlib.ExitStack) -> Racer:
            return Racer(within.enter_context(side.start(driver.__name__, core=core)), judge.entry)

        def start_afresh() -> Racer:
            own.close()
            return start(program, own)

        entrant = None if self._alone else start_afresh
        self._race = Race(
            judge.examiner, start(program.baseline, stack), entrant, program.foreign, self._check
        )

    def measured(self) -> Measurement:
        race, protocol = self._race, self._judge.protocols[0]
        first = race.warm_up(self._plan.seed, protocol)
        printed = race.process.printed()[-_MOST_PRINTED:].strip()
        if self._alone:
            timing = _own_time(race, first, protocol)
            measured = figures.of_reference(timing, first)
        else:
            timings = self._timings()
            timing = timings[protocol]
            measured = figures.of_program(timings, first, race.checked, self._program)
            measured = self._told_if_it_gave_way(measured, timing)
            measured = self._tried(measured, first) if timing.estimate.gain else measured
        profile = (
            race.profile(timing.rounds[-1], protocol) if self._alone or not self._final else TimeProfile()
        )
        told = (measured.feedback, profile.table(self._program.source), printed and f"It printed:\n{printed}")
        found = {"profile": profile.shares, "casts": list(self._casts.items())[:_MOST_CASTS]}
        return replace(
            measured,
            remarks=(*measured.remarks, *[_REPEATS] * race.restarted),
            feedback="\n".join(filter(None, told)),
            evidence={**measured.evidence, **found},
        )

    def _timings(self) -> dict[str, Timing]:
        race, plan, (protocol, *others) = self._race, self._plan, self._judge.protocols
        for index, other in enumerate(others, 1):
            race.warm_up(plan.seed + index, other)
        with _after_warm_up():
            timing = _timed(race, protocol, plan)
            if not plan.must_gain or timing.estimate.gain:
                brief = replace(plan, most_rounds=plan.least_rounds + 2, seconds=plan.seconds / 3)
                return {protocol: timing} | {
                    each: _timed(race, each, brief) for each in others if self._final
                }
        words = figures.verdict(timing.estimate)
        raise ProgramFailed("noise", f"its gain did not hold when timed afresh: {words}")

    def _check(self, instance: bytes, answer: Any, expected: Any) -> None:
        try:
            self._judge.examiner.check(instance, answer, expected)
        except Wrong:
            if self._trials is None or not self._trials.excuses(instance, answer, expected):
                raise
        if self._trials is not None and len(self._casts) < _MOST_CASTS:
            self._casts.update(scalar_types(answer[0], expected[0]))

    def _told_if_it_gave_way(self, measured: Measurement, timing: Timing) -> Measurement:
        """Code that ran as Python must not pass for compiled."""
        said = str(self._race.process.call("gave_way"))[:_LONGEST_REASON]
        if said and not timing.estimate.gain:
            raise ProgramFailed("error", said)
        return replace(measured, remarks=(*measured.remarks, *[f"On some timed input, {said}."] * bool(said)))

    def _tried(self, measured: Measurement, first: Round) -> Measurement:
        """After a search for counterexamples. Of a file that the user only scores, one is a remark."""
        if self._trials is None:
            return measured
        try:
            count = self._trials.run(self._race.process, first.reference.cpu)
        except Wrong as error:
            if self._plan.must_gain or not self._final:
                raise ProgramFailed("answer", f"a wrong answer: {error}") from error
            return replace(measured, remarks=(*measured.remarks, f"It differs from the original: {error}."))
        return replace(measured, figures={**measured.figures, "varied calls checked": count})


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
