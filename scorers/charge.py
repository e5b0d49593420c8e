"""The one way to charge for time, where accuracy is the aim.

A program that the rules made pays for the work that it counts, so that a run repeats. Any other could lie
about its work, so it pays for processor time, read from outside.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

from numsearch.core import Measurement

PER_DOUBLING = 0.03
"""Each doubling of the work costs this many digits, so ten times the work costs a tenth of one."""
# Less than this is mostly the cost of asking the child.
_SHORTEST_SECONDS = 1e-3
# On a busy machine, two processor times of one program differ by up to about half.
_TIMING_NOISE = math.log2(1.5)


@dataclass(frozen=True)
class Charge:
    doublings: float
    """Of the work, from a level that is the same for all programs of a run."""
    noise: float = 0.0
    """In doublings."""

    @classmethod
    def timed(cls, seconds: float, baseline_seconds: float, baseline_doublings: float = 0.0) -> Self:
        ratio = max(seconds, _SHORTEST_SECONDS) / max(baseline_seconds, _SHORTEST_SECONDS)
        return cls(baseline_doublings + math.log2(ratio), _TIMING_NOISE)

    def on(self, measured: Measurement) -> Measurement:
        """A measurement whose score is in digits, less this charge."""
        score = measured.score - PER_DOUBLING * self.doublings
        return replace(measured, score=score, cost=self.doublings, noise=PER_DOUBLING * self.noise)
