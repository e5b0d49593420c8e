"""What a run of `stepping` can watch for in each step: the events of `solve_ivp`, and its dense output."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np

from numsearch.seeds.compiled.checks import finite, require
from numsearch.seeds.compiled.solvers import root_finder
from numsearch.seeds.compiled.stepping import state_between


def event_finder(level: Callable[..., float]) -> Any:
    """For `level(number, t, y, extras)`. It looks at some `parts` of a step, and gives the time to stop."""

    @numba.njit(error_model="numpy")
    def level_at(when: float, given: Any) -> float:
        number, t, h, rows, y, extras = given
        for i in range(len(y)):
            y[i] = state_between(rows, h, (when - t) / h, i)
        return finite(level(number, when, y, extras))

    root = root_finder(level_at)

    @numba.njit(error_model="numpy", forceinline=True)
    def watch(t: float, h: float, rows: Any, parts: int, log: Any) -> float:
        """Each row of `rules` has an event's direction, how many more of it end the run, and its level."""
        rules, y, found, extras = log
        stop = np.nan
        for number in range(len(rules)):
            given = number, t, h, rows, y, extras
            for part in range(parts):
                start, end = t + h * part / parts, t + h * (part + 1) / parts
                old = rules[number, 2] if rules[number, 2] == rules[number, 2] else level_at(start, given)
                new = rules[number, 2] = level_at(end, given)
                if (old <= 0 <= new and rules[number, 0] >= 0) or (old >= 0 >= new and rules[number, 0] <= 0):
                    when = finite(root(start, end, 8.9e-16, 8.9e-16, 100, given))
                    require(when != end and when != stop)  # Rounding would decide how often it counts.
                    level_at(when, given)
                    found.extend((float(number), when))
                    found.extend(y)
                    rules[number, 1] -= 1
                    stop = when if rules[number, 1] == 0 and not h * stop < h * when else stop
        return stop

    return watch


@numba.njit
def events_of(found: list[float], number: int, size: int, start: float, stop: float) -> Any:
    """The times and the states of one event, up to `stop`."""
    places = range(0, len(found), size + 2)
    own = [n for n in places if found[n] == number and not abs(found[n + 1] - start) > abs(stop - start)]
    times, states = np.empty(len(own)), np.empty((len(own), size))
    for row, place in enumerate(own):
        times[row] = found[place + 1]
        for i in range(size):
            states[row, i] = found[place + 2 + i]
    return times, states


@numba.njit(forceinline=True)
def keep_step(t: float, h: float, rows: Any, parts: int, log: Any) -> float:
    log.extend((t, h))
    for each in rows[:9].flat:
        log.append(each)
    return np.nan


@numba.njit(error_model="numpy")
def state_at(steps: Any, when: float, y: Any) -> None:
    """From the rows that `keep_step` made. Beyond either end, the nearest step goes on."""
    low, high = 0, len(steps) - 1
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if (when - steps[middle, 0]) * steps[0, 1] > 0 else (low, middle - 1)
    t, h, rows = steps[low, 0], steps[low, 1], steps[low, 2:].reshape(9, len(y))
    for i in range(len(y)):
        y[i] = state_between(rows, h, (finite(when) - t) / h, i)
