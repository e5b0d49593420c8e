"""How an export treats one kind of argument: its quick steps, then its slow ones, then a fallback."""

import contextvars
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from numsearch.seeds.special.broadcast import as_rows, traced
from numsearch.seeds.special.fallback import SETTLED, second_opinion

# A fallback may call scipy's function, in whose place the user may have put the export.
IN_FALLBACK = contextvars.ContextVar("in_fallback", default=False)


class Route(NamedTuple):
    steps: Callable[..., tuple[tuple[Any, float], bool]]
    """For one point: the best (value, relative error), and whether that is final. Each method is compiled
    when a point first reaches it. A NaN error leaves the point to scipy's conventions."""
    sweep: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray, np.ndarray]]
    """`steps` compiled as a whole, for a table with a row of each argument."""
    slow_steps: Callable[..., tuple[Any, float]] | None
    """Goes on from a best that is not final. These are never compiled before a point needs them."""
    otherwise: Callable[..., Any]
    """Answers where the steps leave doubt, outside the `tested` box."""
    tested: tuple[tuple[float, float], ...] = ()
    """The least and greatest value of each argument among the cases of the search."""
    inside: Callable[..., Any] | None = None
    """Takes the place of `otherwise` in that box."""
    tested_error: float = math.inf
    """The relative error of `inside` there, as measured."""

    def on_table(self, table: np.ndarray, count_real: int, outputs: int) -> tuple[np.ndarray, np.ndarray]:
        """Rows of results, and relative errors. The first `count_real` arguments are real."""
        values, errors, final = self.sweep(table)
        if self.slow_steps is not None and not final.all():
            left = np.flatnonzero(~final)
            rows = [row.real if index < count_real else row for index, row in enumerate(table[:, left])]
            for index, *point in zip(left.tolist(), *(row.tolist() for row in rows), strict=True):
                try:
                    values[index], errors[index] = self.slow_steps((values[index], errors[index]), *point)
                except ArithmeticError:  # In a guard, which Python evaluates. The point stays unsettled.
                    continue
        return as_rows(values, len(errors), outputs), errors

    def settle(self, columns: Sequence[np.ndarray], values: np.ndarray, errors: np.ndarray) -> None:
        """Ask the fallback wherever the steps leave doubt."""
        unsettled = errors > SETTLED
        tested = np.broadcast_to(self.was_tested_at(columns), errors.shape)
        # A function that estimates its own errors can be asked anywhere.
        own = tested | hasattr(self.inside, "trace")
        for function, chosen in ((self.inside, unsettled & own), (self.otherwise, unsettled & ~own)):
            if not chosen.any():
                continue
            other = in_fallback(traced, function, [column[chosen] for column in columns], values.shape[1])
            values[chosen], bounds, taken = second_opinion(values[chosen], errors[chosen], other.values)
            claimed = np.where(tested[chosen] & np.isnan(other.errors), self.tested_error, other.errors)
            is_number = ~np.isnan(other.values).any(axis=1)
            errors[chosen] = np.where(taken & is_number, np.fmin(bounds, claimed), bounds)

    def was_tested_at(self, point: Sequence[Any]) -> Any:
        """For numbers, or for columns of them. An imaginary part may be as large as a real one."""
        inside: Any = bool(self.tested)
        for x, (low, high) in zip(point, self.tested, strict=False):
            inside = inside & (low <= x.real) & (x.real <= high) & (abs(x.imag) <= max(-low, high))
        return inside


def in_fallback(function: Any, *args: Any) -> Any:
    token = IN_FALLBACK.set(True)
    try:
        return function(*args)
    finally:
        IN_FALLBACK.reset(token)
