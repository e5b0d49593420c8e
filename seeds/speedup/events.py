"""The events of `solve_ivp`, compiled together with the equation and its extrapolation."""

from typing import Any

import numba
import numpy as np

from numsearch.seeds.compiled.checks import finite, require
from numsearch.seeds.compiled.guards import expect
from numsearch.seeds.compiled.solvers import root_finder
from numsearch.seeds.speedup.extrapolation import FIRST_RATE, LAST_RATE, STATE, problem_of, started, stepper


def event_finder(slope: Any, watch: Any, known_size: int = 0) -> Any:
    """As `extrapolator`, with rows of an event's number, time and state. `watch` gives the events' levels."""
    advance = stepper(slope, known_size)

    @numba.njit(error_model="numpy")
    def level_at(goal: float, given: Any) -> float:
        extras, t, y, work, plan, limits, levels, event = given
        for i in range(len(y)):
            work[STATE, i] = y[i]
        while t != goal:
            t, plan = advance(extras, t, goal, abs(goal - t), work, plan, limits)
        watch(extras, levels, t, work[STATE])
        return levels[event]

    root = root_finder(level_at)

    @numba.njit(error_model="numpy")
    def states(
        extras: Any, t: float, end: float, y0: Any, times: Any, rtol: Any, atol: Any, limits: Any, rules: Any
    ) -> Any:
        """`rules` has each event's direction, and whether it ends the run."""
        found, (work, plan) = np.empty((len(y0), len(times))), started(t, y0, rtol, atol, limits)
        spare, y, point, events = work.copy(), y0.copy(), y0.copy(), [0.0 for _ in range(0)]
        levels, signs, crossed = np.empty(len(rules)), np.empty(len(rules)), np.empty(len(rules))
        watch(extras, signs, t, y)
        for place in range(len(times) + 1):
            goal = times[place] if place < len(times) else end
            room = abs(goal - t)
            while t != goal:
                start, (t, plan) = t, advance(extras, t, goal, room, work, plan, limits)
                crossed[:] = 0.0
                for part in range(1, 9):  # Hermite's cubic shows an event that comes and goes in one step.
                    s = part / 8
                    for i in range(len(y)):
                        bend = (t - start) * ((1 - s) * work[FIRST_RATE, i] - s * work[LAST_RATE, i])
                        bend += (2 * s - 1) * (work[STATE, i] - y[i])
                        point[i] = (1 - s) * y[i] + s * work[STATE, i] + s * (1 - s) * bend
                    watch(extras, levels, t - (1 - s) * (t - start), point)
                    for n in range(len(rules)):
                        # A level that starts at 0 may only leave it against the event's direction.
                        require(abs(levels[n]) > 0 and (abs(signs[n]) > 0 or rules[n, 0] * levels[n] < 0))
                        if signs[n] != 0 and (levels[n] > 0) != (signs[n] > 0):
                            require(crossed[n] == 0)
                            crossed[n] = np.sign(levels[n])
                        signs[n] = levels[n]
                stops = False
                for n in range(len(rules)):
                    if crossed[n] != 0 and crossed[n] * rules[n, 0] >= 0:
                        given = extras, start, y, spare, (abs(t - start), 4, 0, start), limits, levels, n
                        when = finite(root(start, t, 1e-15 * abs(t - start), 1e-15, 100, given))
                        require(when != start)
                        level_at(when, given)
                        events.extend((float(n), when))
                        for i in range(len(y)):
                            events.append(spare[STATE, i])
                        stops |= rules[n, 1] != 0
                if stops:
                    return found, place, np.array(events), True
                for i in range(len(y)):
                    y[i] = work[STATE, i]
            for i in range(len(y) * (place < len(times))):
                found[i, place] = y[i]
        return found, len(times), np.array(events), False

    return states


def with_events(
    states: Any, extras: Any, ivp: dict[str, Any], events: Any, args: Any = (), jac: Any = None
) -> Any:
    """`extras` has those of the equation, and then of each event."""
    events = [events] if callable(events) else events
    rules = [(getattr(each, "direction", 0), getattr(each, "terminal", 0)) for each in events]
    expect(None not in extras and all(terminal in (0, 1) for _, terminal in rules))
    y, count, flat, stopped = states(extras, *problem_of(ivp), np.array(rules, float))
    rows, found = flat.reshape(-1, len(y) + 2).tolist(), {"t": ivp["t_eval"], "y": y}
    if stopped:
        (t0, t1), ends = ivp["time_span"], (row for row in rows if rules[int(row[0])][1])
        last = min(ends, key=lambda row: abs(row[1] - t0))
        # Rounding would decide whether an event at the same time counts.
        expect(all(row is last or abs(row[1] - last[1]) > 1e-9 * abs(t1 - t0) for row in rows))
        rows = [row for row in rows if abs(row[1] - t0) <= abs(last[1] - t0)]
        expect(count > 0 or "only_last" in ivp)
        t, y = (
            (last[1:2], [[each] for each in last[2:]])
            if "only_last" in ivp
            else (found["t"][:count], y[:, :count])
        )
        found = {"t": np.array(t), "y": np.array(y), "status": 1, "message": "A termination event occurred."}
    for name, part in (("t_events", 1), ("y_events", slice(2, None))):
        found[name] = [np.array([row[part] for row in rows if row[0] == n]) for n in range(len(events))]
    return found
