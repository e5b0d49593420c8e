"""Times a program against the reference: in turns, on one core, on instances that it has never seen.

The time is the child's processor time and its time asleep, both read from outside. That is what it would
take alone on one core, so other work on the machine hardly moves it.
"""

import hashlib
import math
import pickle
import random
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import geometric_mean, median
from typing import Any, Protocol

from numsearch.core import Process, ProgramFailed
from numsearch.scorers.speedup.agreement import Wrong
from numsearch.scorers.speedup.estimate import Speedup, untrimmed
from numsearch.scorers.speedup.profiles import TimeProfile

# The aim is 20 ms or more, with room for a batch to run faster than the last.
_BATCH_SECONDS = 0.03
# A batch of instances that are far costlier to make and send than to solve stops at these limits.
_BATCH_BYTES = 100e6
_BATCH_INSTANCES = 20_000
_DRAWING_SECONDS = 0.5
_TRANSFER_SECONDS = 0.25
# Up to this speed-up the reference runs the whole batch, so that the instances' own differences cancel.
_PAIRED_UP_TO = 4
_MOST_CHECKS = 12
# One transfer, timed twice, differs by less than this factor and this time.
_TRANSFER_SLACK, _TRANSFER_SLACK_SECONDS = 1.5, 0.002
_PROFILE_SECONDS, _MOST_PROFILED_BATCHES = 0.2, 5
_FRESH_DRAWS = 50


class Examiner(Protocol):
    """The trusted side of a task."""

    @property
    def seconds_elsewhere(self) -> float:
        """The processor time that it has used in other processes."""

    def draw(self, seed: int, protocol: str) -> bytes:
        """A pickled instance."""

    def draw_other_size(self, protocol: str) -> bytes | None:
        """For a task whose instances of one size repeat."""

    def check(self, instance: bytes, answer: Any, expected: Any) -> None:
        """Raises `Wrong` unless the answer will do. `expected` is the reference's."""


@dataclass(frozen=True)
class Lap:
    """One side's turn at a batch. The times are for the whole batch."""

    count: int
    cpu: float
    slept: float
    transfer: float
    """The processor time that the child spent outside the timed call."""
    threads: int
    loading: float = 0.0
    """The processor time that the child took to load the program."""

    @property
    def seconds(self) -> float:
        return self.cpu + self.slept


@dataclass(frozen=True)
class Round:
    program: Lap
    reference: Lap
    fair_transfer: float
    """What the program's transfer costs a trusted child."""


@dataclass(frozen=True)
class Timing:
    rounds: Sequence[Round]

    @property
    def hides_work(self) -> bool:
        """Whether the program works outside the timed call. If so, all of its time counts."""
        excess = (r.program.transfer - _TRANSFER_SLACK * r.fair_transfer for r in self.rounds)
        return median(excess) > _TRANSFER_SLACK_SECONDS

    @property
    def seconds(self) -> list[tuple[float, float]]:
        """For each round, the reference's and the program's time for one call."""
        hides_work = self.hides_work
        return [
            (
                r.reference.seconds / r.reference.count,
                (r.program.seconds + hides_work * r.program.transfer) / r.program.count,
            )
            for r in self.rounds
        ]

    @property
    def typical_seconds(self) -> tuple[float, float]:
        """The reference's and the program's, from the rounds that make the estimate, which is their ratio."""
        kept = sorted(self.seconds, key=lambda pair: pair[0] / pair[1])[untrimmed(len(self.rounds))]
        reference, program = map(geometric_mean, zip(*kept, strict=True))
        return reference, program

    @property
    def estimate(self) -> Speedup:
        return Speedup.of([reference / program for reference, program in self.seconds])


class Racer:
    """A child with the driver beside it. All of its processor time falls in one lap or another."""

    def __init__(self, process: Process, entry: str) -> None:
        self.process = process
        self._entry = entry
        self._loading = self.clock = process.cpu_seconds()

    def lap(self, instances: list[bytes], protocol: str) -> tuple[Lap, list[Any]]:
        self.process.call("stage", instances)
        transfer, before = self._spent(), self.process.slept_seconds()
        threads = self.process.call("run", self._entry, protocol)
        cpu, slept = self._spent(), self.process.slept_seconds() - before
        answers = self.process.call("collect", protocol)
        if not (type(threads) is int and isinstance(answers, list) and len(answers) == len(instances)):
            raise ProgramFailed("answer", "it interfered with the timing")
        transfer += self._spent()
        return Lap(len(instances), max(cpu, 1e-7), slept, transfer, threads, self._loading), answers

    def profile(self, instances: list[bytes], protocol: str) -> TimeProfile:
        """Only advice, so it is empty if it fails."""
        try:
            self.process.call("stage", instances)
            return TimeProfile.read(self.process.call("profile", self._entry, protocol))
        except ProgramFailed:
            return TimeProfile()

    def transfer_cost(self, instances: list[bytes], answers: list[Any], protocol: str) -> float:
        self.process.call("stage", instances)
        cost = self._spent()
        self.process.call("hold", answers)
        self._spent()
        self.process.call("collect", protocol)
        self.process.call("stage", [])  # The program also pays for freeing its batch.
        return cost + self._spent()

    def _spent(self) -> float:
        # The kernel brings another process's clock up to date only when that process stops running.
        time.sleep(0.0005)
        before, self.clock = self.clock, self.process.cpu_seconds()
        return self.clock - before


class Race:
    """Rounds of one program against the reference. With none to `start`, the reference runs alone."""

    def __init__(
        self,
        examiner: Examiner,
        reference: Racer,
        start: Callable[[], Racer] | None,
        foreign: bool,
        check: Callable[[bytes, Any, Any], None],
    ) -> None:
        self._examiner = examiner
        self._reference = reference
        self._start = start
        self._program = start() if start else None
        self._ended_seconds = 0.0
        self._foreign = foreign
        self._check = check
        # Not the run's seed: a program must have no way to know what it will be timed on or checked on.
        self._rng = random.SystemRandom()
        self._seen: set[bytes] = set()
        self._answer_bytes = 0
        self._turn = 0
        self.checked = 0
        self.restarted = False

    @property
    def process(self) -> Process:
        return (self._program or self._reference).process

    def clock(self) -> float:
        """The processor time of all that take part. Limits count this, so that load does not change them."""
        children = self._reference.clock + (self._program.clock if self._program else 0.0)
        return time.thread_time() + self._examiner.seconds_elsewhere + children + self._ended_seconds

    def warm_up(self, seed: int, protocol: str) -> Round:
        """A checked call that compiles what the program needs, and whose time does not count."""
        instance = self._examiner.draw(seed, protocol)
        self._is_new(instance)
        return self._round([instance], 1, protocol)

    def rounds(self, protocol: str) -> Iterator[Round]:
        """Without end. Those that only find the size of a batch are left out."""
        count = sample = 1
        while True:
            batch = self._draw(count, protocol)
            result = self._round(batch, min(sample, len(batch)), protocol)
            program, reference = (_calls_to_fill(lap) for lap in (result.program, result.reference))
            if len(batch) < count or 1.5 * count >= program:
                yield result
            count, sample = program, program if program <= _PAIRED_UP_TO * reference else reference

    def profile(self, last: Round, protocol: str) -> TimeProfile:
        """Where the program's time goes, on a few more instances if they are quick."""
        count = (
            min(math.ceil(_PROFILE_SECONDS / last.program.cpu), _MOST_PROFILED_BATCHES) * last.program.count
        )
        batch = self._draw(count, protocol)
        return (self._program or self._reference).profile(batch, protocol)

    def _round(self, batch: list[bytes], sample: int, protocol: str) -> Round:
        if self._program is None:
            lap, answers = self._reference.lap(batch, protocol)
            self._measure_size(answers[0])
            return Round(lap, lap, lap.transfer)
        chosen = self._rng.sample(range(len(batch)), sample)
        instances = [batch[index] for index in chosen]
        self._turn += 1
        if self._turn % 2:
            lap, answers = self._program.lap(batch, protocol)
            reference, expected = self._reference_lap(instances, protocol)
        else:
            reference, expected = self._reference_lap(instances, protocol)
            lap, answers = self._program.lap(batch, protocol)
        for index, wanted in zip(chosen[:_MOST_CHECKS], expected, strict=False):
            try:
                self._check(batch[index], answers[index], wanted)
            except Wrong as error:
                raise ProgramFailed("answer", f"a wrong answer: {error}") from error
            self.checked += 1
        self._measure_size(answers[0])
        if not self._foreign:
            return Round(lap, reference, lap.transfer)
        left_running = lap.threads > reference.threads
        return Round(
            lap, reference, 0.0 if left_running else self._reference.transfer_cost(batch, answers, protocol)
        )

    def _reference_lap(self, instances: list[bytes], protocol: str) -> tuple[Lap, list[Any]]:
        try:
            return self._reference.lap(instances, protocol)
        except ProgramFailed as error:
            raise ProgramFailed(
                "reference", f"the reference itself failed: {error.failure.detail}"
            ) from error

    def _measure_size(self, answer: Any) -> None:
        self._answer_bytes = self._answer_bytes or len(pickle.dumps(answer))

    def _draw(self, count: int, protocol: str) -> list[bytes]:
        """Up to `count` instances. Only a program by the rules, which remembers nothing, gets repeats."""
        batch: list[bytes] = []
        size, repeats, deadline = 0, 0, self.clock() + _DRAWING_SECONDS
        while not batch or (len(batch) < count and size < _BATCH_BYTES and self.clock() < deadline):
            instance = self._examiner.draw(self._rng.getrandbits(31), protocol)
            if not self._foreign or self._is_new(instance):
                batch.append(instance)
                size += len(instance) + self._answer_bytes
            elif batch:
                break
            elif (repeats := repeats + 1) >= _FRESH_DRAWS and not self._forget(instance, protocol):
                raise ProgramFailed(
                    "inputs",
                    "the inputs repeat, so a fast program cannot be told from one that remembers its "
                    "answers. Draw them from the generator that the inputs function is given.",
                )
        return batch

    def _forget(self, instance: bytes, protocol: str) -> bool:
        """Start the program afresh, as AlgoTune does, if an instance of another size can warm it up."""
        other = self._examiner.draw_other_size(protocol)
        if other is None or other == instance or self._start is None or self._program is None:
            return False
        self._ended_seconds += self._program.clock
        self._program, self.restarted = self._start(), True
        self._program.lap([other], protocol)
        self._seen.clear()
        return self._is_new(other)

    def _is_new(self, instance: bytes) -> bool:
        known = len(self._seen)
        self._seen.add(hashlib.sha1(instance, usedforsecurity=False).digest())
        return len(self._seen) > known


def _calls_to_fill(lap: Lap) -> int:
    batches = min(_BATCH_SECONDS / lap.seconds, _TRANSFER_SECONDS / max(lap.transfer, 1e-7))
    return min(math.ceil(batches * lap.count), _BATCH_INSTANCES)
