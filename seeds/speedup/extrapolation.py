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


@numba.njit(error_model="numpy")
def _growth(run: int, error: float, coarser: float) -> float:
    """The factor on the next step, from the squared errors of the last two runs. It aims at the cheaper."""
    own, lower = 0.85 * error ** (-1 / (4 * run + 2)), 0.85 * coarser ** (-1 / (4 * run - 2))
    if lower / _CALLS[run - 1] > 0.9 * own / _CALLS[run]:
        own = min(lower, own) if run > 2 else own
    elif run < 4:
        own *= _CALLS[run + 1] / _CALLS[run]
    return min(own, 4.0) if own > 0.2 else 0.2


def extrapolator(slope: Any) -> Any:
    """What gives the states at `times`, on each of which a step ends. The orders are 6, 8 and 10."""

    @numba.njit(error_model="numpy", locals={"memory": numba.types.CPointer(numba.float64)})
    def states(extras: Any, t: float, y0: Any, times: Any, rtol: Any, atol: Any, limits: Any) -> Any:
        (end, longest, most_steps), size = limits, len(y0)
        # `work` is read to the end, which keeps it alive.
        found, work = np.empty((len(times), size)), np.empty((13, size))
        memory: Any = work.ctypes  # Counting references to the rows would cost more than most equations.
        rows = numba.carray(memory, (13, size))
        y, first, rate, point, rtols, atols = rows[0], rows[1], rows[2], rows[3], rows[4], rows[5]
        before, now, table = rows[6], rows[7], rows[8:]  # These hold changes of `y`.
        for i in range(size):
            y[i], rtols[i], atols[i] = y0[i], rtol[i % len(rtol)], atol[i % len(atol)]
        span, wanted, tries, marked = abs(end - t), min(1e-6 * abs(end - t), longest), 0, t
        for place in range(len(times) + 1):
            goal = times[place] if place < len(times) else end
            while t != goal:
                tries += 1
                if tries % 500 == 0:  # A stiff or chattering equation is left to the user's method.
                    require(500 * span <= abs(t - marked) * (most_steps + len(times) + span / longest))
                    marked = t
                reached = goal if abs(goal - t) <= wanted else t + np.copysign(wanted, goal - t)
                slope(extras, first, t, y)
                step, error = abs(reached - t), 0.0
                for run in range(5):
                    parts = 2 * run + 2
                    h, error, coarser = (reached - t) / parts, 0.0, error
                    for i in range(size):
                        before[i], now[i], rate[i] = -h * first[i], 0.0, first[i]
                    for part in range(1, parts + 1):
                        for i in range(size):
                            before[i], now[i] = now[i], before[i] + 2 * h * rate[i]
                            point[i] = y[i] + now[i]
                        slope(extras, rate, t + part * h if part < parts else reached, point)
                    for i in range(size):
                        # Gragg's last half step also shows a jump near the end of the interval.
                        value, gain = (before[i] + now[i] + h * rate[i]) / 2, 0.0
                        for column in range(run):
                            gain = (value - table[column, i]) * _WEIGHTS[run, column]
                            table[column, i], value = value, value + gain
                        table[run, i], allowed = value, atols[i] + rtols[i] * abs(y[i])
                        # If odd and even points lie on two sides of a switch, all runs agree and are wrong.
                        apart = abs(now[i] - value) > allowed + step * max(abs(first[i]), abs(rate[i])) / 4
                        error += 1e6 if apart else (gain / allowed) ** 2
                    if run >= 2 and error <= 1:
                        break
                better = step * _growth(run, error, coarser)
                if error <= 1:
                    for i in range(size):
                        y[i] += table[run, i]
                    t, wanted = reached, min(max(better, wanted * (reached == goal)), longest)
                else:
                    wanted = better
            for i in range(size * (place < len(times))):
                found[place, i] = work[0, i]
        return found

    return states


def by_extrapolation(states: Any, extras: Any, ivp: dict[str, Any], args: Any = (), jac: Any = None) -> Any:
    """At tolerances 10,000 times tighter, so that its error is well below that of the method asked for."""
    most_steps = 1e6 if ivp["method"] in ("RK23", "RK45", "DOP853") else 1e4
    expect(ivp["t_eval"] is not None)
    rtol, atol = np.maximum(1e-4 * ivp["rtol"], 1e-13), 1e-4 * ivp["atol"]
    (t0, t1), times = ivp["time_span"], ivp["t_eval"]
    found = states(
        extras, t0, ivp["y0"], times, rtol, atol, (t1, float(ivp.get("max_step", np.inf)), most_steps)
    )
    return {"t": times, "y": found.T.copy()}
