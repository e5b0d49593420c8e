"""Library functions that come down to one pass over the data, done in one compiled pass."""

from typing import Any

import numpy as np
import scipy.integrate
import scipy.linalg
import scipy.signal
import scipy.stats

from numsearch.seeds.jit import kernel


@kernel(fastmath={"contract"})
def _simpson_rows(y: np.ndarray, dx: float, start: float, out: np.ndarray) -> None:
    """Each interval is integrated under the parabola through its pair; an odd last one borrows a point."""
    twelfth = dx / 12
    for row in range(len(y)):
        values, sums, total = y[row], out[row, out.shape[1] - y.shape[1] + 1 :], start
        out[row, 0] = start
        for pair in range((len(values) - 1) // 2):
            a, b, c = values[2 * pair], values[2 * pair + 1], values[2 * pair + 2]
            sums[2 * pair] = total + twelfth * (5 * a + 8 * b - c)
            total += 4 * twelfth * (a + 4 * b + c)
            sums[2 * pair + 1] = total
        if len(values) % 2 == 0:
            sums[-1] = total + twelfth * (5 * values[-1] + 8 * values[-2] - values[-3])


def scanned_cumulative_simpson(
    y: Any, *, x: Any = None, dx: Any = 1.0, axis: int = -1, initial: Any = None
) -> Any:
    values = np.asarray(y)
    plain = x is None and all(
        isinstance(each, int | float) for each in (dx, 0 if initial is None else initial)
    )
    if (
        plain
        and values.dtype == float
        and values.size
        and axis in (-1, values.ndim - 1)
        and values.shape[-1:] > (2,)
    ):
        rows = np.ascontiguousarray(values).reshape(-1, values.shape[-1])
        out = np.empty((len(rows), rows.shape[1] - (initial is None)))
        _simpson_rows(rows, float(dx), float(initial or 0), out)
        if np.isfinite(out[:, -1]).all():
            return out.reshape(*values.shape[:-1], -1)
    return scipy.integrate.cumulative_simpson(y, x=x, dx=dx, axis=axis, initial=initial)


@kernel
def _area_between(u: np.ndarray, v: np.ndarray, u_shares: np.ndarray, v_shares: np.ndarray) -> float:
    """Between two cumulative distributions, each given as sorted values and their shares."""
    area, u_sum, v_sum, here, i, j = 0.0, 0.0, 0.0, min(u[0], v[0]), 0, 0
    while i < len(u) or j < len(v):
        from_u = j == len(v) or (i < len(u) and u[i] <= v[j])
        value = u[i] if from_u else v[j]
        area += abs(u_sum - v_sum) * (value - here)
        u_sum, v_sum = (u_sum + u_shares[i], v_sum) if from_u else (u_sum, v_sum + v_shares[j])
        here, i, j = value, i + from_u, j + (not from_u)
    return area


def _distribution(values: Any, weights: Any) -> tuple[np.ndarray, np.ndarray] | None:
    points = np.asarray(values, float)
    shares = np.ones(points.shape) if weights is None else np.asarray(weights, float)
    if points.ndim != 1 or not points.size or shares.shape != points.shape:
        return None
    if not (points[1:] >= points[:-1]).all():
        order = slice(None) if weights is None else np.argsort(points)
        points, shares = np.sort(points) if weights is None else points[order], shares[order]
    total = shares.sum()
    proper = 0 < total < np.inf and shares.min() >= 0 and np.isfinite(points[[0, -1]]).all()
    return (np.ascontiguousarray(points), shares * (1 / total)) if proper else None


def scanned_wasserstein_distance(
    u_values: Any, v_values: Any, u_weights: Any = None, v_weights: Any = None
) -> Any:
    u, v = _distribution(u_values, u_weights), _distribution(v_values, v_weights)
    if u is None or v is None:
        return scipy.stats.wasserstein_distance(u_values, v_values, u_weights, v_weights)
    return np.float64(_area_between(u[0], v[0], u[1], v[1]))


@kernel
def _propagate(step: np.ndarray, inputs: np.ndarray, states: np.ndarray) -> None:
    """`step` acts on the last state, the last input and the change of the input, side by side."""
    size, count = states.shape[1], inputs.shape[1]
    for t in range(1, len(states)):
        for i in range(size):
            total = 0.0
            for k in range(count):
                change = inputs[t, k] - inputs[t - 1, k]
                total += step[i, size + k] * inputs[t - 1, k] + step[i, size + count + k] * change
            for k in range(size):
                total += step[i, k] * states[t - 1, k]
            states[t, i] = total


def scanned_lsim(system: Any, U: Any, T: Any, X0: Any = None, interp: bool = True) -> Any:
    """The hold between samples is integrated exactly by one matrix exponential (Van Loan, 1978)."""
    times, inputs = np.atleast_1d(T), np.atleast_1d(U)
    model = scipy.signal.lti(*system) if isinstance(system, tuple | list) else system
    if (
        isinstance(model, scipy.signal.lti)
        and times.ndim == 1
        and len(times) == len(inputs) > 1
        and times[0] == 0
    ):
        model, inputs, dt = model.to_ss(), inputs.reshape(len(times), -1), times[1]
        size, count = model.B.shape
        real = (
            model.A.dtype.char == np.result_type(model.B, inputs, float).char == "d"
            and inputs.shape[1] == count
        )
        if real and np.allclose(np.diff(times), dt):
            generator = np.zeros((size + 2 * count,) * 2)
            generator[:size, : size + count] = np.hstack((model.A, model.B)) * dt
            generator[size : size + count, size + count :] = np.eye(count) * bool(interp)
            states = np.empty((len(times), size))
            states[0] = 0 if X0 is None else X0
            _propagate(
                np.ascontiguousarray(scipy.linalg.expm(generator)),
                np.ascontiguousarray(inputs, float),
                states,
            )
            if np.isfinite(states[-1]).all():
                return times, np.squeeze(states @ model.C.T + inputs.dot(model.D.T)), np.squeeze(states)
    return scipy.signal.lsim(system, U, T, X0, interp)


def precompile() -> None:
    scanned_cumulative_simpson(np.ones(3))
    scanned_wasserstein_distance([0.0], [1.0])
    scanned_lsim(([1.0], [1.0, 1.0]), np.ones(2), np.arange(2.0))
