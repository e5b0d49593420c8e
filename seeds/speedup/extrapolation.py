"""An integrator that is compiled together with its equation: the midpoint rule, extrapolated to no step.

The rule's error is a series in the square of the step (Gragg, SIAM J. Numer. Anal. 2, 1965), so each further
run over one interval raises the order by two (Bulirsch and Stoer, Numer. Math. 8, 1966).
"""

from typing import Any

import numba
import numpy as np

from numsearch.seeds.compiled.checks import require
from numsearch.seeds.compiled.guards import expect

# The calls of the equation that a step takes up to each run.
_CALLS = (3, 7, 13, 21, 31)
# The weights of Neville's scheme, for runs of 2, 4, 6, 8 and 10 substeps.
_WEIGHTS = np.array(
    [[k**2 / (n**2 - k**2) if k > 0 else 0 for k in range(n - 1, n - 5, -1)] for n in range(1, 6)]
)
# A stepper's memory has these rows, and then for each run its last two changes of `y`, a point and a rate.
STATE, FIRST_RATE, LAST_RATE, _RTOL, _ATOL, _RUNS = range(6)


@numba.njit(error_model="numpy")
def _next_step(step: float, room: float, top: int, error: float, coarser: float) -> tuple[float, int]:
    """With its last run, from the squared errors of two runs. It aims at the fewest calls."""
    own, lower = 0.85 * error ** (-1 / (4 * top + 2)), 0.85 * coarser ** (-1 / (4 * top - 2))
    own, lower = (
        step * (min(own, 4.0) if own > 0.2 else 0.2),
        step * (min(lower, 4.0) if lower > 0.2 else 0.2),
    )
    saving = np.ceil(room / own) * _CALLS[top] / (np.ceil(room / lower) * _CALLS[top - 1])
    if saving > 1 and top > 2:
        return min(lower, own), top - 1
    if saving < 1 and top < 4 and own < room:
        return own * (_CALLS[top + 1] / _CALLS[top] if error <= 1 else 1), top + 1
    return own, top


@numba.njit
def started(t: float, y0: Any, rtol: Any, atol: Any, limits: Any) -> Any:
    """A stepper's memory, and its plan: the next step, its last run, the tries, and a time passed."""
    work = np.empty((_RUNS + 20, len(y0)))
    for i in range(len(y0)):
        work[STATE, i] = y0[i]  # The error must be well below that of the method asked for.
        work[_RTOL, i], work[_ATOL, i] = max(1e-4 * rtol[i % len(rtol)], 1e-13), 1e-4 * atol[i % len(atol)]
    return work, (min(1e-6 * limits[0], limits[1]), 2, 0, t)


def stepper(slope: Any, known_size: int) -> Any:
    """What takes one step towards `goal`, of order 6, 8 or 10. The runs go side by side, and so overlap."""

    @numba.njit(error_model="numpy", locals={"memory": numba.types.CPointer(numba.float64)})
    def advance(extras: Any, t: float, goal: float, room: float, work: Any, plan: Any, limits: Any) -> Any:
        (wanted, top, tries, marked), (span, longest, most_steps) = plan, limits
        require(known_size in (0, work.shape[1]))
        size = known_size or work.shape[1]
        memory: Any = work.ctypes  # Counting references to the rows would cost more than most equations.
        rows = numba.carray(memory, (_RUNS + 20, size))
        y, first, before, now, point, rate = rows[0], rows[1], rows[5:], rows[10:], rows[15:], rows[20:]
        slope(extras, first, t, y)
        while True:
            tries += 1
            if tries % 500 == 0:  # A stiff or chattering equation is left to the user's method.
                require(500 * span <= abs(t - marked) * (most_steps + span / longest))
                marked = t
            reached = goal if abs(goal - t) <= wanted else t + (goal - t) / np.ceil(abs(goal - t) / wanted)
            step, error, coarser = abs(reached - t), 0.0, 0.0
            for run in range(top + 1):
                h = (reached - t) / (2 * run + 2)
                for i in range(size):
                    before[run, i], now[run, i], rate[run, i] = -h * first[i], 0.0, first[i]
            for part in range(1, 2 * top + 3):
                for run in range((part - 1) >> 1, top + 1):
                    h = (reached - t) / (2 * run + 2)
                    for i in range(size):
                        before[run, i], now[run, i] = now[run, i], before[run, i] + 2 * h * rate[run, i]
                        point[run, i] = y[i] + now[run, i]
                    slope(extras, rate[run], t + part * h if part < 2 * run + 2 else reached, point[run])
            for run in range(top + 1):  # Neville's table takes the place of the points.
                h, error, coarser = (reached - t) / (2 * run + 2), 0.0, error
                for i in range(size):
                    # Gragg's last half step also shows a jump near the end of the interval.
                    value, gain = (before[run, i] + now[run, i] + h * rate[run, i]) / 2, 0.0
                    for column in range(run):
                        gain = (value - point[column, i]) * _WEIGHTS[run, column]
                        point[column, i], value = value, value + gain
                    point[run, i], allowed = value, rows[_ATOL, i] + rows[_RTOL, i] * abs(y[i])
                    # If odd and even points lie on two sides of a switch, all runs agree and are wrong.
                    moved = step * max(abs(first[i]), abs(rate[run, i]))
                    error += 1e6 if abs(now[run, i] - value) > allowed + moved / 4 else (gain / allowed) ** 2
            better, next_top = _next_step(step, min(room, longest), top, error, coarser)
            if error <= 1:
                for i in range(size):
                    y[i], rows[LAST_RATE, i] = y[i] + point[top, i], rate[top, i]
                kept = wanted if step < wanted / 2 else 0.0  # A step that `goal` cut short says little.
                return reached, (min(max(better, kept), longest), next_top, tries, marked)
            wanted, top = better, next_top

    return advance


def extrapolator(slope: Any, known_size: int = 0) -> Any:
    """What gives the states at `times`, on each of which a step ends."""
    advance = stepper(slope, known_size)

    @numba.njit(error_model="numpy")
    def states(
        extras: Any, t: float, end: float, y0: Any, times: Any, rtol: Any, atol: Any, limits: Any
    ) -> Any:
        found, (work, plan) = np.empty((len(y0), len(times))), started(t, y0, rtol, atol, limits)
        for place in range(len(times) + 1):
            goal = times[place] if place < len(times) else end
            room = abs(goal - t)
            while t != goal:
                t, plan = advance(extras, t, goal, room, work, plan, limits)
            for i in range(len(y0) * (place < len(times))):
                found[i, place] = work[STATE, i]
        return found

    return states


def problem_of(ivp: dict[str, Any]) -> tuple[Any, ...]:
    (t0, t1), times = ivp["time_span"], ivp["t_eval"]
    expect(times is not None)
    most_steps = len(times) + (1e6 if ivp["method"] in ("RK23", "RK45", "DOP853") else 1e4)
    limits = abs(t1 - t0), float(ivp.get("max_step", np.inf)), most_steps
    return t0, t1, ivp["y0"], times, ivp["rtol"], ivp["atol"], limits


def by_extrapolation(states: Any, extras: Any, ivp: dict[str, Any], args: Any = (), jac: Any = None) -> Any:
    return {"t": ivp["t_eval"], "y": states(extras, *problem_of(ivp))}
