"""A speed-up with its interval, from the ratios of paired timings."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import stdtrit

CONFIDENCE = 0.99
# Two processes with the same code differ steadily by a few percent, through where their memory lies.
# No number of rounds shows that, so a smaller gain is never believed.
LEAST_GAIN = 1.05
# A late compilation or a burst of other work spoils single rounds.
_TRIMMED_SHARE = 0.2
# From three uneven rounds Student's interval spans decades, and would deny a gain of ten in each of them.
# Noise spoils single rounds by such factors, but not every round in one direction by more than this.
_WIDEST_BIAS = 2.0
_WIDEST_RANKED = 2.0


def untrimmed(count: int) -> slice:
    """Which of so many rounds, sorted by their ratios, make the estimate."""
    cut = int(_TRIMMED_SHARE * count)
    return slice(cut, count - cut)


def _without_order(logs: np.ndarray) -> np.ndarray:
    """The two take turns to go first. Where that alone splits the rounds, it is no noise, and averages out.

    With large answers, one of them may get the memory that the other has just freed.
    """
    first, second = logs[::2], logs[1::2]
    if len(second) < 3 or (first.min() < second.max() and second.min() < first.max()):
        return logs
    half = (first.mean() - second.mean()) / 2
    return np.concatenate([first - half, second + half])


@dataclass(frozen=True)
class Speedup:
    ratio: float
    low: float
    high: float

    @classmethod
    def of(cls, ratios: Sequence[float]) -> Self:
        """The trimmed geometric mean of two or more ratios, with Tukey and McLaughlin's (1963) interval."""
        logs = np.sort(_without_order(np.log(ratios)))
        kept = logs[untrimmed(len(logs))]
        squares = np.clip(logs, kept[0], kept[-1]).var() * len(logs)
        margin = stdtrit(len(kept) - 1, (1 + CONFIDENCE) / 2) * math.sqrt(
            squares / (len(kept) * (len(kept) - 1))
        )
        reach = math.log(_WIDEST_BIAS)
        low, high = max(kept.mean() - margin, kept[0] - reach), min(kept.mean() + margin, kept[-1] + reach)
        return cls(math.exp(kept.mean()), math.exp(low), math.exp(high))

    @property
    def gain(self) -> bool:
        return self.low > LEAST_GAIN

    @property
    def decided(self) -> bool:
        """A gain must also be known well enough to rank it among others."""
        return (self.gain and self.high < _WIDEST_RANKED * self.low) or self.high <= LEAST_GAIN

    @property
    def doubt(self) -> float:
        """The share of a gain that may be chance."""
        return 1 - min(self.low / self.ratio, 1 / LEAST_GAIN) if self.gain else 0.0

    @property
    def credited(self) -> float:
        """The ratio, or 1 where it cannot be told from noise."""
        return self.ratio if self.gain or self.high < 1 / LEAST_GAIN else 1.0
