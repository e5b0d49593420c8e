"""An integrator that is compiled together with its equation: the midpoint rule, extrapolated to no step.

The rule's error is a series in the square of the step (Gragg, SIAM J. Numer. Anal. 2, 1965), so each further
run over one interval raises the order by two (Bulirsch and Stoer, Numer. Math. 8, 1966).
"""

from typing import Any

import numba
import numpy as np

from numsearch.seeds.compiled.checks import require
from numsearch.seeds.compiled.guards import expect


def extrapolator(slope: Any) -> Any:
    """What gives the states at `times`, on each of which a step ends. The orders are 6, 8 and 10."""

    @numba.njit(error_model="numpy")
    def states(
        extras: Any,
        t: float,
        end: float,
        y0: Any,
        times: Any,
        rtol: Any,
        atol: Any,
        longest: float,
        most: float,
    ) -> Any:
        size, found, table = len(y0), np.empty((len(times), len(y0))), np.empty((5, len(y0)))
        y, first, rate, point = y0.copy(), np.empty(size), np.empty(size), np.empty(size)
        before, now = np.empty(size), np.empty(size)  # These and the table hold changes of `y`.
        rtols, atols = np.empty(size), np.empty(size)
        for i in range(size):
            rtols[i], atols[i] = rtol[i % len(rtol)], atol[i % len(atol)]
        span, wanted, tries, marked = abs(end - t), min(1e-6 * abs(end - t), longest), 0, t
        for place in range(len(times) + 1):
            goal = times[place] if place < len(times) else end
            while t != goal:
                tries += 1
                if tries % 500 == 0:  # A stiff or chattering equation is left to the user's method.
                    require(500 * span <= abs(t - marked) * (most + len(times) + span / longest))
                    marked = t
                reached = goal if abs(goal - t) <= wanted else t + np.copysign(wanted, goal - t)
                slope(extras, first, t, y)
                for run in range(5):
                    parts = 2 * run + 2
                    h, error = (reached - t) / parts, 0.0
                    for i in range(size):
                        before[i], now[i] = 0.0, h * first[i]
                    for part in range(1, parts + 1):
                        for i in range(size):
                            point[i] = y[i] + now[i]
                        slope(extras, rate, t + part * h if part < parts else reached, point)
                        for i in range(size if part < parts else 0):
                            before[i], now[i] = now[i], before[i] + 2 * h * rate[i]
                    for i in range(size):
                        # Gragg's last half step also shows a jump near the end of the interval.
                        value, gain = (before[i] + now[i] + h * rate[i]) / 2, 0.0
                        for column in range(run):
                            gain = (value - table[column, i]) / (((run + 1) / (run - column)) ** 2 - 1)
                            table[column, i], value = value, value + gain
                        table[run, i], allowed = value, atols[i] + rtols[i] * abs(y[i])
                        error += (gain / allowed) ** 2
                        # If odd and even points lie on two sides of a switch, all runs agree and are wrong.
                        if (
                            abs(now[i] - value)
                            > allowed + abs(parts * h) * max(abs(first[i]), abs(rate[i])) / 4
                        ):
                            error = np.inf
                    if run >= 2 and error <= 1:
                        break
                step = abs(reached - t)
                better = step * (3.0 if run < 4 else min(max(0.8 * error ** (-1 / 18), 0.1), 3.0))
                if error <= 1:
                    for i in range(size):
                        y[i] += table[run, i]
                    t, wanted = reached, min(max(better, wanted * (reached == goal)), longest)
                else:
                    wanted = better if error < np.inf else 0.1 * step
            for i in range(size * (place < len(times))):
                found[place, i] = y[i]
        return found

    return states


def by_extrapolation(states: Any, extras: Any, ivp: dict[str, Any], args: Any = (), jac: Any = None) -> Any:
    """At tolerances 10,000 times tighter, so that its error is well below that of the method asked for."""
    most_steps = 1e6 if ivp["method"] in ("RK23", "RK45", "DOP853") else 1e4
    expect(ivp["t_eval"] is not None)
    rtol, atol = np.maximum(1e-4 * ivp["rtol"], 1e-13), 1e-4 * ivp["atol"]
    longest, times = float(ivp.get("max_step", np.inf)), ivp["t_eval"]
    found = states(extras, *ivp["time_span"], ivp["y0"], times, rtol, atol, longest, most_steps)
    return {"t": times, "y": found.T.copy()}
