"""Dormand and Prince's Runge-Kutta pair of orders 5 and 4, compiled together with its equation.

The tableau, the first step, the control of the steps and the interpolant are those of Hairer, Nørsett and
Wanner, Solving Ordinary Differential Equations I, II.4 to II.6. scipy's RK45 follows the same pages.
"""

import functools
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
import scipy.integrate

from numsearch.seeds.compiled.checks import finite, require
from numsearch.seeds.compiled.elementary import intrinsic

# How the seven rates of a step weigh in its six points, in its error, and in the interpolant's last term.
_WEIGHTS = np.zeros((9, 7))
_WEIGHTS[1, :1], _WEIGHTS[2, :2], _WEIGHTS[3, :3] = 1 / 5, (3 / 40, 9 / 40), (44 / 45, -56 / 15, 32 / 9)
_WEIGHTS[4, :4] = 19372 / 6561, -25360 / 2187, 64448 / 6561, -212 / 729
_WEIGHTS[5, :5] = 9017 / 3168, -355 / 33, 46732 / 5247, 49 / 176, -5103 / 18656
_WEIGHTS[6, :6] = 35 / 384, 0, 500 / 1113, 125 / 192, -2187 / 6784, 11 / 84
_WEIGHTS[7] = 71 / 57600, 0, -71 / 16695, 71 / 1920, -17253 / 339200, 22 / 525, -1 / 40
_WEIGHTS[8, :4] = -12715105075 / 11282082432, 0, 87487479700 / 32700410799, -10690763975 / 1880347072
_WEIGHTS[8, 4:] = 701980252875 / 199316789632, -1453857185 / 822651844, 69997945 / 29380423


@numba.njit(fastmath={"contract"}, forceinline=True)
def _mixed(rows: Any, line: int, i: int) -> Any:
    total = _WEIGHTS[line, 0] * rows[0, i]
    for rate in range(1, min(line, 7)):
        total += _WEIGHTS[line, rate] * rows[rate, i]
    return total


@numba.njit(forceinline=True)
def state_between(rows: Any, h: float, s: float, i: int) -> Any:
    """At the share `s` of a step. `rows` has its rates, its first and last states, and their peak so far."""
    change, first = rows[8, i] - rows[7, i], h * rows[0, i]
    bend = first - change + s * (2 * change - first - h * rows[6, i] + (1 - s) * h * _mixed(rows, 8, i))
    return rows[7, i] + s * (change + (1 - s) * bend)


@intrinsic
def unowned(typing: Any, value: Any) -> Any:
    """Its arrays, with no count of references, which would cost more than most equations."""

    def bare(context: Any, builder: Any, kind: Any, given: Any) -> Any:
        if isinstance(kind, numba.types.Array):
            return builder.insert_value(given, builder.extract_value(given, 0).type(None), 0)
        for n, item in enumerate(getattr(kind, "types", ())):
            part = bare(context, builder, item, builder.extract_value(given, n))
            given = builder.insert_value(given, part, n)
        if not hasattr(kind, "types"):
            context.nrt.incref(builder, kind, given)
        return given

    return value(value), lambda context, builder, _, given: bare(context, builder, value, given[0])


@numba.njit(error_model="numpy", forceinline=True)
def _stiffness(rows: Any, h: float) -> float:
    """The equation's fastest rate, from a step's last two points, which have one time (volume II, IV.2)."""
    rates, points = 0.0, 1e-300
    for i in range(rows.shape[1]):
        rates += abs(rows[6, i] - rows[5, i]) ** 2
        points += abs(h * (_mixed(rows, 6, i) - _mixed(rows, 5, i))) ** 2 + abs(1e-15 * rows[8, i]) ** 2
    return np.sqrt(rates / points)


def runge_kutta(slope: Callable[..., None], known_size: int, watch: Any = None) -> Any:
    """For `slope(t, y, out, extras)`. A run gives the states at `times`, or with none, after each step.

    A `margin` under 1 tightens the tolerances, to stand in for another method. It takes `least` steps
    or more, and gives up where it would need over `effort`.
    """

    @numba.njit(error_model="numpy", forceinline=True)
    def stage(line: int, t: float, h: float, rows: Any, extras: Any) -> None:
        for i in range(rows.shape[1]):
            rows[8, i] = rows[7, i] + h * _mixed(rows, line, i)
        slope(t, rows[8], rows[line], extras)

    @numba.njit(error_model="numpy")
    def run(t: float, end: float, y0: Any, times: Any, options: Any, extras: Any, log: Any = None) -> Any:
        (rtol, atol, longest, wanted, margin, least, effort), size = options, known_size or len(y0)
        start, way, span, work = t, np.sign(end - t), finite(abs(end - t)), np.empty((10, size), y0.dtype)
        (rows, extras), ts = unowned((work, extras)), np.full(len(times) or 64, np.nan)
        require(len(y0) == size > 0 and len(atol) in (1, size) and min(atol) > 0 and rtol > 2.3e-14)
        require(span > 0 and longest > 0 and 0 <= wanted <= span)
        for n in range(max(len(times), 1)):
            ts[n] = times[n] if len(times) else t
            require(way * t <= way * ts[n] <= way * end and (n == 0 or way * ts[n] > way * ts[n - 1]))
        rtol, longest = max(margin * rtol, 2.3e-14), min(longest, span / least) if least > 1 else longest
        ys, count, height, speed, bend = np.empty((len(ts), size), y0.dtype), 0, 0.0, 0.0, 0.0
        for i in range(size):
            rows[7, i], rows[9, i] = finite(y0[i]), abs(y0[i])
        slope(t, rows[7], rows[0], extras)
        for i in range(size):
            allowed = margin * atol[i % len(atol)] + rtol * abs(y0[i])
            height, speed = height + abs(y0[i] / allowed) ** 2, speed + abs(rows[0, i] / allowed) ** 2
        h = min(1e-6 if min(height, speed) < 1e-10 * size else 0.01 * np.sqrt(height / speed), span)
        stage(1, t + way * h, 5 * way * h, rows, extras)
        for i in range(size):
            allowed = margin * atol[i % len(atol)] + rtol * abs(y0[i])
            bend += abs((rows[1, i] - rows[0, i]) / allowed / h) ** 2
        steepest = np.sqrt(max(finite(speed), finite(bend)) / size)
        wanted = wanted or min(100 * h, (0.01 / steepest) ** 0.2 if steepest > 1e-15 else max(1e-6, 1e-3 * h))
        tries, failures, growth, stop, rough, rate = 0, 0, 10.0, np.nan, -np.inf, 0.0
        effort += 500 * len(times) + span / longest
        while t != end and stop != stop:
            reached, tries, error = way * min(way * t + min(wanted, longest), way * end), tries + 1, 0.0
            # Steps that keep failing have met kinks, which tend to lie at the times asked for.
            if margin < 1 and failures > 4 + tries // 20 and 0 < count < len(times):
                reached = way * min(way * reached, way * times[count])
            h = reached - t
            require(
                wanted > 2.3e-15 * abs(t) and tries + 50 * failures < 1e5 + effort * abs(t - start) / span
            )
            stage(1, t + 0.2 * h, h, rows, extras)
            stage(2, t + 0.3 * h, h, rows, extras)
            stage(3, t + 0.8 * h, h, rows, extras)
            stage(4, t + 8 / 9 * h, h, rows, extras)
            stage(5, t + h, h, rows, extras)
            stage(6, t + h, h, rows, extras)
            for i in range(size):
                allowed = margin * atol[i % len(atol)] + rtol * max(abs(rows[7, i]), abs(rows[8, i]))
                error += abs(h * _mixed(rows, 7, i) / allowed) ** 2
            # Across a jump the estimate can be 200 times too low. A step that failed badly has met one.
            rough = way * reached if margin < 1 and error > 100 * size else rough
            error *= 200**2 if way * t < rough else 1
            wanted = abs(h) * (min(0.9 * (error / size) ** -0.1, growth) if error < 4.5**10 * size else 0.2)
            growth, failures = (10.0, failures) if error < size else (1.0, failures + 1)
            if not error < size:
                continue
            if margin < 1:  # At the edge of stability, noise of the tolerance's size would never die out.
                before, rate = rate, _stiffness(rows, h)
                if wanted * min(before, rate) > 2.5:
                    wanted, tries = max(2.5 / min(before, rate), wanted / 10), tries + 50
            if watch is not None:
                stop = watch(t, h, rows, 1 if margin == 1 else 4, log)
            if count == len(ts) > len(times):
                ts, ys = np.concatenate((ts, np.full(count, np.nan))), np.concatenate((ys, ys))
            if len(times) == 0:
                ts[max(count, 1)] = reached if stop != stop else stop
            while count < len(ts) and way * ts[count] <= way * (reached if stop != stop else stop):
                share = (ts[count] - t) / h
                for i in range(size):
                    ys[count, i] = rows[8, i] if share == 1 else state_between(rows, h, share, i)
                count += 1
            for i in range(size):
                rows[0, i], rows[7, i], rows[9, i] = (
                    rows[6, i],
                    rows[8, i],
                    max(rows[9, i].real, abs(rows[8, i])),
                )
            t = reached
        for i in range(size * (margin < 1)):  # A part that never rose above `atol` may be far worse here.
            require(rows[9, i] == 0 or abs(rows[9, i]) > 100 * atol[i % len(atol)])
        require(count > 0 and len(work) > 0)  # Numba would free `work` after its last use.
        return ts[:count], ys[:count], stop

    return run


@functools.cache
def _finished() -> Any:
    """A result of scipy's, for its class and its message."""
    return scipy.integrate.solve_ivp(lambda t, y: y, (0, 0), [0.0])


def ivp_result(**found: Any) -> Any:
    """As `solve_ivp` returns it, but that `nfev`, `njev` and `nlu` are 0."""
    if found.get("status"):
        found["message"] = "A termination event occurred."
    if "y_events" in found:
        found["y_events"] = [np.array(list(each)) for each in found["y_events"]]
    return type(_finished())(_finished(), nfev=0, **found)
