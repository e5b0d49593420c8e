"""Tells a gain from luck, where a score may not repeat and nothing says so beforehand."""

import math
import statistics
import threading
from collections.abc import Callable, Sequence
from typing import TypeVar

Reading = TypeVar("Reading")
REPEATS = 5
# Two means of five differ by 0.63 standard deviations, so two of those make Student's t 3.2. On four degrees
# of freedom, chance passes that once in 60 times, and the engine asks a leader to pass it twice.
_DEVIATIONS = 2.0


class Bar:
    """The highest score that is sure. A program below it cannot lead, so it is not worth a second run."""

    def __init__(self) -> None:
        self.score, self.noise = -math.inf, 0.0
        self._lock = threading.Lock()

    def lift(self, score: float, noise: float) -> None:
        with self._lock:
            self.score, self.noise = max((self.score, self.noise), (score - noise, noise))

    def repeated(
        self, first: Reading, again: Callable[[], Reading], score: Callable[[Reading], object]
    ) -> list[Reading]:
        """Two readings if their scores agree and the leader's did, or else `REPEATS`."""
        readings = [first, again()]
        if self.noise or score(first) != score(readings[1]):
            readings += (again() for _ in range(REPEATS - 2))
        return readings


def noise_of(scores: Sequence[float]) -> float:
    return _DEVIATIONS * statistics.stdev(scores)


def remark_on(runs: int, noise: float) -> str:
    return f"Each figure is the mean of {runs} runs. A difference under {noise:.2g} may be chance."
