"""`solve_ivp` and `odeint` for a compiled right-hand side, by the integrators of CyRK.

Whatever CyRK lacks, fails at or might do differently is left to scipy, with the original arguments.

The right-hand side gets its parameters in one array of cells. A number has a cell, and an array has one that
says where its shape and entries start.
"""

import contextlib
import ctypes
import functools
from collections.abc import Callable
from typing import Any

import CyRK
import numba
import numpy as np
import scipy.integrate
from CyRK.nb import numba_solver

from numsearch.seeds.jit import kernel

# The cells before the parameters: how many cells and equations there are, the calls, and whether one failed.
_CELLS, _EQUATIONS, _CALLS, _FAILED, FIRST_PARAMETER = range(5)
_METHODS = ("RK23", "RK45", "DOP853", "Radau", "BDF", "LSODA")
# Where the steps are not scipy's, the tolerances are this much tighter, so that the error is the smaller one.
_TIGHTER = 1e-3
# scipy raises a lower relative tolerance to this, and gives `odeint` that default.
_LEAST_RTOL, _ODEINT_TOLERANCE = 100 * np.finfo(float).eps, 1.49012e-8
_MOST_MEGABYTES = 2000


@kernel(inline="always")
def opened(slope: Any, state: Any, packed: Any) -> Any:
    """As arrays: the state, the slope to fill, and the cells."""
    count = int(packed[_EQUATIONS])
    return numba.carray(state, count), numba.carray(slope, count), numba.carray(packed, int(packed[_CELLS]))


@kernel(inline="always")
def entries(cells: np.ndarray, cell: int) -> np.ndarray:
    start = int(cells[cell])
    return cells[start + 2 : start + 2 + int(cells[start] * cells[start + 1])]


@kernel(inline="always")
def sides(cells: np.ndarray, cell: int) -> tuple[int, int]:
    return int(cells[int(cells[cell])]), int(cells[int(cells[cell]) + 1])


@kernel(inline="always")
def closed(slope: np.ndarray, cells: np.ndarray, failed: bool) -> None:
    """An integrator cannot be told of an error. After one it gets zeros, so that it soon ends."""
    cells[_CALLS] += 1
    for value in slope:
        failed |= not np.isfinite(value)
    if failed or cells[_FAILED]:
        cells[_FAILED] = 1
        slope[:] = 0


@functools.cache
def _callback(equation: Any) -> Any:
    pointer = numba.types.CPointer(numba.float64)
    signature = numba.void(pointer, numba.float64, pointer, pointer)
    with contextlib.suppress(RuntimeError):  # There may be no folder for a cache.
        return numba.cfunc(signature, cache=True)(equation.py_func)
    return numba.cfunc(signature)(equation.py_func)


def _packed(parameters: tuple[Any, ...], equations: int) -> np.ndarray | None:
    head, tails = [0.0, equations, 0, 0], []
    size = FIRST_PARAMETER + len(parameters)
    for value in parameters:
        if isinstance(value, np.ndarray):
            head.append(size)
            tails += [(*value.shape, 1)[:2], np.ravel(value).view(float)]
            size += 2 + value.size
        elif isinstance(value, float) or abs(value) < 2**53:
            head.append(value)
        else:
            return None
    head[_CELLS] = size
    return np.concatenate([head, *tails])


def _integrated(
    equation: Any, parameters: Any, span: Any, y0: Any, method: str, times: Any, steps: dict[str, Any]
) -> tuple[np.ndarray, np.ndarray, int] | None:
    """The times, the states in rows, and the number of calls; None if scipy must do it.

    CyRK's `nbsolve2_ivp` takes 20 s to compile in each process, so this calls the C function behind it.
    """
    start, (t0, t1) = np.asarray(y0), map(float, span)
    real = start.dtype.kind in "iuf" and start.ndim == 1 and start.size and np.isfinite(start).all()
    if parameters is None or not real or not 0 < abs(t1 - t0) < np.inf or CyRK.version[:5] != "0.20.":
        return None
    start, cells = np.array(start, float), _packed(parameters, len(start))
    times = np.array([] if times is None else times, float)
    rtol, atol = (np.array(steps[name], float, ndmin=1) for name in ("rtol", "atol"))
    first, longest = steps.get("first_step") or 0.0, steps.get("max_step", np.inf)
    proper = {rtol.shape, atol.shape} <= {(1,), start.shape} and rtol.min() >= _LEAST_RTOL and atol.min() > 0
    if cells is None or not proper or not (longest > 0 and 0 <= first <= abs(t1 - t0)):
        return None
    given = [(each.ctypes.data, each.size) for each in (start, times, rtol, atol)]
    run = numba_solver.c_numba_cysolve_ivp(
        *(_callback(equation).address, t0, t1, *given[0], CyRK.find_ode_method_int(method), 0, 0),
        *(cells.ctypes.data, cells.nbytes, 0, _MOST_MEGABYTES, False, *given[1], None, None, 0),
        *(*given[2], *given[3], longest, first, True),
    )
    try:
        if not numba_solver.c_get_success(run):
            return None
        count = numba_solver.c_get_size(run)
        after = ctypes.cast(numba_solver.c_get_args_ptr(run), ctypes.POINTER(ctypes.c_double))
        if after[_FAILED] or times.size not in (0, count):
            return None
        t, y = (
            _copied(numba_solver.c_get_t_ptr(run), count),
            _copied(numba_solver.c_get_y_ptr(run), count * len(start)),
        )
        return t, y.reshape(count, -1), int(after[_CALLS])
    finally:
        numba_solver.c_free(run)


def _copied(pointer: Any, count: int) -> np.ndarray:
    array = np.empty(count)
    ctypes.memmove(array.ctypes.data, pointer, array.nbytes)
    return array


def _is_grid(times: np.ndarray, t0: float, t1: float) -> bool:
    """Whether they run from within the span toward its end, with no repeat."""
    if times.ndim != 1 or not times.size or times.dtype.kind not in "iuf":
        return False
    rising = times if t1 > t0 else times[::-1]
    return bool(min(t0, t1) <= rising[0] and rising[-1] <= max(t0, t1) and (rising[1:] > rising[:-1]).all())


def _tightened(steps: dict[str, Any]) -> dict[str, Any]:
    rtol = np.maximum(np.multiply(steps["rtol"], _TIGHTER), _LEAST_RTOL)
    return {**steps, "rtol": rtol, "atol": np.multiply(steps["atol"], _TIGHTER)}


@functools.cache
def _finished() -> Any:
    """A result of scipy's, for its class and its message."""
    return scipy.integrate.solve_ivp(lambda t, y: y, (0, 0), [0.0])


def compiled_solve_ivp(
    equation: Any,
    parameters: Any,
    fun: Callable[..., Any],
    t_span: Any,
    y0: Any,
    method: Any = "RK45",
    t_eval: Any = None,
    *,
    tighter: bool = False,
    **options: Any,
) -> Any:
    """`solve_ivp(fun, ...)`, where `equation` does what `fun` does. Its `njev` and `nlu` are not counted."""
    steps = {"rtol": 1e-3, "atol": 1e-6, **options}
    unusual = {name for name, value in options.items() if value is not None and value is not False}
    unusual -= {"args", "rtol", "atol", "first_step", "max_step", *["jac"] * (method in _METHODS[3:])}
    times, found = None if t_eval is None else np.array(t_eval), None
    if method in _METHODS and not unusual and (times is None or _is_grid(times, *t_span)):
        own_steps = tighter or method == "LSODA" or "jac" in options
        found = _integrated(
            equation, parameters, t_span, y0, method, times, _tightened(steps) if own_steps else steps
        )
    if found is None:
        return scipy.integrate.solve_ivp(fun, t_span, y0, method, t_eval, **options)
    path = {"t": found[0] if times is None else times, "y": found[1].T, "nfev": found[2]}
    return type(_finished())({**_finished(), **path})


def compiled_odeint(
    equation: Any, parameters: Any, func: Callable[..., Any], y0: Any, t: Any, args: Any = (), **options: Any
) -> Any:
    """`odeint(func, ...)`, where `equation` does what `func` does."""
    times, found = np.asarray(t), None
    usual = options.keys() <= {"rtol", "atol", "hmax", "mxstep", "Dfun", "tfirst"}
    if usual and times.ndim == 1 and times.size and _is_grid(times, times[0], times[-1]):
        steps = {
            name: _ODEINT_TOLERANCE if options.get(name) is None else options[name]
            for name in ("rtol", "atol")
        }
        steps = _tightened({**steps, "max_step": options.get("hmax") or np.inf})
        found = _integrated(equation, parameters, times[[0, -1]], np.atleast_1d(y0), "LSODA", times, steps)
    if found is None:
        return scipy.integrate.odeint(func, y0, t, args, **options)
    found[1][0] = y0
    return found[1]
