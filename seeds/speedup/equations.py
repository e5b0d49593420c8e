"""`solve_ivp` and `odeint` for a right-hand side that was compiled as `slope(extras, out, t, y)`.

CyRK has scipy's six methods and takes the same steps. Whatever an integrator lacks or fails at is left to
scipy. Each names the options that it knows, so any other makes it give way.
"""

import functools
import types
from typing import Any

import CyRK
import numba
import numpy as np
import scipy.integrate

from numsearch.seeds.compiled.guards import expect, gives_way
from numsearch.seeds.compiled.stepping import ivp_result
from numsearch.seeds.jit import kernel

_ENTRIES: dict[Any, Any] = {}


def _bound(slope: Any, extras: Any, y: Any) -> Any:
    """`slope` with its extras, past Numba's choice by type, which would double the cost of each call."""
    extras = tuple(np.ascontiguousarray(each) if type(each) is np.ndarray else each for each in extras)
    if slope not in _ENTRIES:
        _ENTRIES[slope] = slope.compile(tuple(map(numba.typeof, (extras, y, 0.0, y))))
    return types.MethodType(_ENTRIES[slope], extras)


def _run_of_cyrk(fill: Any, ivp: dict[str, Any]) -> Any:
    tolerances = {name: ivp[name].item() for name in ("rtol", "atol") if ivp[name].size == 1}
    run = CyRK.pysolve_ivp(fill, **ivp | tolerances, pass_dy_as_arg=True)
    expect(run.success)
    return run


def by_cyrk(slope: Any, extras: Any, ivp: dict[str, Any], args: Any = ()) -> Any:
    run = _run_of_cyrk(_bound(slope, extras, ivp["y0"]), ivp)
    return {"t": run.t, "y": run.y}


def by_cyrk_with_events(
    slope: Any,
    extras: Any,
    ivp: dict[str, Any],
    args: Any = (),
    events: Any = None,
    dense_output: Any = False,
) -> Any:
    """Also with dense output, which can only be called. The events stay in Python."""
    times, (t0, t1) = ivp.pop("t_eval"), ivp["time_span"]
    if events is not None:
        ivp["events"] = [
            functools.update_wrapper(lambda t, y, event=event: event(t, y.copy(), *args), event)
            for event in ([events] if callable(events) else events)
        ]
    fill = _bound(slope, extras, ivp["y0"])
    run = _run_of_cyrk(fill, ivp | {"dense_output": dense_output or times is not None})
    found = {
        "t": run.t,
        "y": run.y,
        "sol": functools.partial(_state, run, fill, ivp) if dense_output else None,
    }
    if events is not None:
        found["t_events"] = [np.array(each) for each in run.t_events]
        found["y_events"], found["status"] = [each.T for each in run.y_events], int(run.event_terminated)
    if times is not None:
        times = times[(found["t"][-1] - times) * (t1 - t0) >= 0]
        expect(times.size > 0)
        found |= {"t": times, "y": run.call_vectorize(times)}
    return found


def _state(run: Any, fill: Any, ivp: dict[str, Any], t: Any) -> Any:
    """CyRK has no answer beyond the run's ends, so for such times scipy makes the run again."""
    times, (first, last) = np.array(t, float, ndmin=1), sorted(run.t[[0, -1]])
    if times.ndim == 1 and times.size and first <= times.min() and times.max() <= last:
        return run.call_vectorize(times) if np.ndim(t) else run.call_vectorize(times)[:, 0]

    def fun(t: float, y: Any) -> Any:
        fill(out := np.empty(len(y)), t, y.copy())
        return out

    options = {
        name: np.squeeze(ivp[name]) if "tol" in name else ivp[name] for name in ivp.keys() - {"time_span"}
    }
    return scipy.integrate.solve_ivp(fun, ivp["time_span"], dense_output=True, **options).sol(t)


@kernel
def _is_sound(t0: float, t1: float, y0: Any, times: Any, rtol: Any, atol: Any) -> bool:
    """Whether scipy takes these without an error or a warning. With numpy, this would outlast a short run."""
    sound = 0 < abs(t1 - t0) < np.inf and len(y0) > 0
    if not (sound and len(rtol) in (1, len(y0)) and len(atol) in (1, len(y0))):
        return False
    for i in range(len(y0)):
        sound &= np.isfinite(y0[i]) and rtol[i % len(rtol)] > 2.3e-14 and atol[i % len(atol)] > 0
    for i in range(len(times)):
        sound &= min(t0, t1) <= times[i] <= max(t0, t1) and (
            i == 0 or (times[i] - times[i - 1]) * (t1 - t0) > 0
        )
    return sound


def warm() -> None:
    _is_sound(0.0, 1.0, *[np.ones(1)] * 4)


def _floats(values: Any) -> Any:
    return np.asarray(values).astype(float, order="C", casting="safe")


@gives_way
def _solved(integrate: Any, slope: Any, extras: Any, t_span: Any, y0: Any, options: Any) -> Any:
    options = {name: value for name, value in options.items() if value is not None and value is not False}
    ivp = {name: options.pop(name) for name in ("method", "first_step", "max_step") if name in options}
    (t0, t1), asked = map(float, t_span), options.pop("t_eval", None)
    y0, times = _floats(y0), np.array([t1]) if asked is None else _floats(asked)
    rtol = np.array(options.pop("rtol", 1e-3), float, ndmin=1)
    atol = np.array(options.pop("atol", 1e-6), float, ndmin=1)
    expect(y0.ndim == times.ndim == 1 and times.size > 0 and _is_sound(t0, t1, y0, times, rtol, atol))
    expect(ivp["method"] in ("RK23", "RK45", "DOP853", "Radau", "BDF", "LSODA"))
    expect(ivp.get("max_step", 1) > 0 and 0 < ivp.get("first_step", abs(t1 - t0)) <= abs(t1 - t0))
    if options.pop("tighter", False):  # The steps will not be scipy's, so the error must be far smaller.
        options.pop("jac", None)
        rtol, atol = np.maximum(1e-3 * rtol, 2.3e-14), 1e-3 * atol
    else:  # At its longest step, rounding decides when BDF changes its order.
        expect(ivp["method"] != "BDF" or ivp.get("max_step", np.inf) == np.inf)
    ivp.update(time_span=(t0, t1), y0=y0, t_eval=None if asked is None else times, rtol=rtol, atol=atol)
    found = integrate(slope, extras, ivp, **options)
    found["t"] = found["t"] if asked is None else np.array(asked)[: len(found["t"])]
    return ivp_result(**found)


def compiled_solve_ivp(
    integrate: Any,
    slope: Any,
    extras: Any,
    /,
    fun: Any,
    t_span: Any,
    y0: Any,
    method: Any = "RK45",
    t_eval: Any = None,
    **options: Any,
) -> Any:
    """`solve_ivp(fun, ...)`, where `slope` does what `fun` does. `nfev`, `njev` and `nlu` are left at 0."""
    given = {**options, "method": method, "t_eval": t_eval}
    found = extras is not None and _solved(integrate, slope, extras, t_span, y0, given)
    options.pop("tighter", None)
    return found or scipy.integrate.solve_ivp(fun, t_span, y0, method, t_eval, **options)


@gives_way
def _by_odeint(slope: Any, extras: Any, y0: Any, t: Any, args: Any, options: Any) -> Any:
    """scipy's own loop is compiled, so it only gets `slope` in place of the function."""
    out = np.empty(np.size(y0))
    fill = _bound(slope, extras, out)
    if options.get("tfirst"):
        return [scipy.integrate.odeint(lambda t, y, *_: fill(out, t, y) or out, y0, t, args, **options)]
    return [scipy.integrate.odeint(lambda y, t, *_: fill(out, t, y) or out, y0, t, args, **options)]


def compiled_odeint(
    slope: Any, extras: Any, /, func: Any, y0: Any, t: Any, args: Any = (), **options: Any
) -> Any:
    """`odeint(func, ...)`, where `slope` does what `func` does."""
    found = extras is not None and _by_odeint(slope, extras, y0, t, args, options)
    return found[0] if found else scipy.integrate.odeint(func, y0, t, args, **options)
