"""What happens at points that no step of a cascade accepts."""

from typing import Any

import numpy as np
from numba.extending import register_jitable

# A value with a smaller estimate has 12 digits with room to spare, and needs no second opinion.
SETTLED = 3e-13
# Estimates can fall short by a small factor, so ten digits are vouched for only below this one.
VOUCHED = 2e-11
# Above this, an estimate says nothing about the value.
HOPELESS = 1e-3
# Two values agree if they differ by less than this many estimates.
AGREEMENT = 10.0


@register_jitable
def better_of(best: tuple[Any, float], found: tuple[Any, float, float]) -> tuple[Any, float]:
    """The best (value, error) so far, given what one more method found."""
    return (found[0], found[1]) if found[1] < best[1] else best


def second_opinion(
    values: np.ndarray, errors: np.ndarray, others: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Choose between the steps' best values and the fallback's: the values, errors, and where it won.

    The fallback stands unless a step contradicts it, so the cascade keeps whatever it gets right.
    """
    with np.errstate(all="ignore"):
        gap = np.where(values == others, 0.0, np.abs(values - others) / np.abs(values)).max(axis=1)
    informed = errors < HOPELESS
    taken = ~informed | (gap <= AGREEMENT * errors)
    bounds = np.where(informed, np.where(taken, errors + gap, errors), np.inf)
    return np.where(taken[:, None], others, values), bounds, taken
