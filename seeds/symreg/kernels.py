"""Compiled evaluation, reverse-mode derivatives and Levenberg-Marquardt for a flattened formula.

The first nodes are the columns. Every later node has a kind and a run of links to earlier nodes. A link's
weight is a coefficient under a SUM and an exponent under a PRODUCT. `tape` is (kinds, starts, children,
free), where `starts` bounds each node's links and `free` marks the weights that may move.

Functions are continued past the edge of their domain, so that a fit can cross it and come back.
"""

import math

import numpy as np

from numsearch.seeds.jit import kernel

COLUMN, SUM, PRODUCT, FIRST_FUNCTION = 0, 1, 2, 3
Arrays = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]
_EDGE = 1 - 1e-12


@kernel
def _function(code: int, u: float) -> tuple[float, float]:
    """The value and slope of a function, by its place in `expression.FUNCTIONS`."""
    if code == 0:
        return abs(u), math.copysign(1.0, u)
    if code == 1:
        return math.exp(u), math.exp(u)
    if code == 2:
        return math.log(abs(u) + 1e-300), 1 / u
    if code == 3:
        return math.sin(u), math.cos(u)
    if code == 4:
        return math.cos(u), -math.sin(u)
    if code == 5:
        return math.tan(u), 1 + math.tan(u) ** 2
    if code == 8:
        return math.atan(u), 1 / (1 + u * u)
    if code == 9:
        return math.sinh(u), math.cosh(u)
    if code == 10:
        return math.cosh(u), math.sinh(u)
    if code == 11:
        return math.tanh(u), 1 - math.tanh(u) ** 2
    if code == 12:
        return math.asinh(u), 1 / math.sqrt(1 + u * u)
    if code == 13:
        return (math.acosh(u), 1 / math.sqrt(u * u - 1)) if u > 1 else (u - 1, 1.0)
    if code == 15:
        return math.erf(u), 2 / math.sqrt(math.pi) * math.exp(-u * u)
    if code == 16:
        return max(u, 0.0), 1.0 if u > 0 else 0.0
    v = min(max(u, -_EDGE), _EDGE)
    if code == 14:
        return math.atanh(v) + u - v, 1 / (1 - v * v) if u == v else 1.0
    value, slope = math.asin(v) + u - v, 1 / math.sqrt(1 - v * v) if u == v else 1.0
    return (value, slope) if code == 6 else (math.pi / 2 - value, -slope)


@kernel
def _moving(tape: Arrays) -> tuple[np.ndarray, np.ndarray]:
    """Which nodes depend on a free weight, and which are the base of some power."""
    kinds, starts, children, free = tape
    moving, based = np.zeros(len(kinds), np.bool_), np.zeros(len(kinds), np.bool_)
    for node in range(len(kinds)):
        for link in range(starts[node], starts[node + 1]):
            moving[node] |= free[link] or moving[children[link]]
            based[children[link]] |= kinds[node] == PRODUCT
    return moving, based


@kernel
def _forward(
    tape: Arrays, weights: np.ndarray, state: np.ndarray, due: np.ndarray, based: np.ndarray
) -> None:
    """Fill in `state`: each due node's values, their logarithms, and a function's slopes."""
    kinds, starts, children, free = tape
    values, logs, slopes = state[0], state[1], state[2]
    rows = values.shape[1]
    for node in range(len(kinds)):
        kind, out, spare = kinds[node], values[node], slopes[node]
        if kind == COLUMN or not due[node]:
            continue
        out[:] = 1.0 if kind == PRODUCT else 0.0
        spare[:] = 0.0
        through_logs = False
        for link in range(starts[node], starts[node + 1]):
            weight, child, log = weights[link], values[children[link]], logs[children[link]]
            if kind == SUM:
                for i in range(rows):
                    out[i] += weight * child[i]
            elif kind != PRODUCT:
                for i in range(rows):
                    out[i], spare[i] = _function(kind - FIRST_FUNCTION, child[i])
            elif not free[link] and weight == math.floor(weight) and abs(weight) <= 16:
                for _ in range(int(abs(weight))):
                    for i in range(rows):
                        out[i] = out[i] * child[i] if weight > 0 else out[i] / child[i]
            else:
                through_logs = True
                for i in range(rows):
                    spare[i] += weight * log[i]
                    out[i] = -out[i] if child[i] < 0 else out[i]
        if through_logs:
            for i in range(rows):
                out[i] *= math.exp(spare[i])
        if based[node]:
            for i in range(rows):
                logs[node, i] = math.log(abs(out[i]) + 1e-300)


@kernel
def _backward(
    tape: Arrays, weights: np.ndarray, state: np.ndarray, scale: np.ndarray, due: np.ndarray, centred: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The Jacobian of the scaled output, a row for each free weight. It leaves the adjoints in `state`.

    If `centred`, an exponent turns its term about the mean logarithm of its base, which is also returned.
    That frees it from the coefficient, with which it is otherwise almost collinear.
    """
    kinds, starts, children, free = tape
    values, logs, slopes, adjoints = state[0], state[1], state[2], state[3]
    rows = values.shape[1]
    place = np.count_nonzero(free)
    jacobian, centres = np.empty((place, rows)), np.zeros(len(weights))
    has_free_coefficient = np.zeros(len(kinds), np.bool_)
    adjoints[:] = 0.0
    for i in range(rows):
        adjoints[-1, i] = scale[i]
    for node in range(len(kinds) - 1, -1, -1):
        kind, out, adjoint = kinds[node], values[node], adjoints[node]
        for link in range(starts[node + 1] - 1, starts[node] - 1, -1):
            child, weight = children[link], weights[link]
            value, below = values[child], adjoints[child]
            if free[link]:
                place -= 1
                row = jacobian[place]
                if kind == SUM:
                    has_free_coefficient[child] = True
                    for i in range(rows):
                        row[i] = adjoint[i] * value[i]
                else:
                    log = logs[child]
                    centre = centres[link] = log.mean() if centred and has_free_coefficient[node] else 0.0
                    for i in range(rows):
                        row[i] = adjoint[i] * out[i] * (log[i] - centre)
            if kinds[child] == COLUMN or not due[child]:
                continue
            for i in range(rows):
                if kind == SUM:
                    below[i] += adjoint[i] * weight
                elif kind != PRODUCT:
                    below[i] += adjoint[i] * slopes[node, i]
                elif value[i] != 0:
                    below[i] += adjoint[i] * weight * out[i] / value[i]
    for row in jacobian:
        for i in range(rows):
            row[i] = row[i] if abs(row[i]) < 1e150 else 0.0
    return jacobian, centres


@kernel
def _started(tape: Arrays, weights: np.ndarray, columns: np.ndarray) -> np.ndarray:
    state = np.empty((4, len(tape[0]), columns.shape[2]))
    for layer in range(2):
        for column in range(columns.shape[1]):
            for i in range(columns.shape[2]):
                state[layer, column, i] = columns[layer, column, i]
    _forward(tape, weights, state, np.ones(len(tape[0]), np.bool_), _moving(tape)[1])
    return state


@kernel
def linearise(
    tape: Arrays, weights: np.ndarray, columns: np.ndarray, scale: np.ndarray, centred: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each node's values and adjoints, the Jacobian and the centres. `columns` holds values, then logs."""
    state = _started(tape, weights, columns)
    jacobian, centres = _backward(tape, weights, state, scale, np.ones(len(tape[0]), np.bool_), centred)
    return state[0], state[3], jacobian, centres


@kernel
def stepped(tape: Arrays, weights: np.ndarray, step: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """The weights after a step in the centred coordinates of the free ones."""
    kinds, starts, children, free = tape
    moved, shifts, place = weights.copy(), np.zeros(len(kinds)), 0
    for node in range(len(kinds)):
        for link in range(starts[node], starts[node + 1]):
            if free[link]:
                moved[link] += step[place]
                if kinds[node] == SUM:
                    moved[link] *= math.exp(-shifts[children[link]])
                else:
                    shifts[node] += step[place] * centres[link]
                place += 1
    return moved


@kernel(fastmath={"reassoc", "contract"})
def _dot(a: np.ndarray, b: np.ndarray, count: int) -> float:
    result = 0.0
    for i in range(count):
        result += a[i] * b[i]
    return result


@kernel
def _damped_solve(gram: np.ndarray, gradient: np.ndarray, damping: float) -> np.ndarray:
    """Solves (G + damping * diag G) x = gradient, by Cholesky's method."""
    size = len(gradient)
    lower, x = np.zeros((size, size)), gradient.copy()
    for i in range(size):
        for j in range(i):
            lower[i, j] = (gram[i, j] - _dot(lower[i], lower[j], j)) / lower[j, j]
        pivot = gram[i, i] - _dot(lower[i], lower[i], i)
        lower[i, i] = math.sqrt(max(pivot, 0.0) + damping * gram[i, i] + 1e-300)
        x[i] = (x[i] - _dot(lower[i], x, i)) / lower[i, i]
    for i in range(size - 1, -1, -1):
        x[i] /= lower[i, i]
        for j in range(i):
            x[j] -= lower[i, j] * x[i]
    return x


@kernel
def _projected(
    tape: Arrays, weights: np.ndarray, values: np.ndarray, y: np.ndarray, scale: np.ndarray
) -> np.ndarray:
    """Solves for the outermost coefficients, in which the formula is linear. Returns the scaled residual.

    Doing so at every step is variable projection (Golub and Pereyra, 1973).
    """
    _, starts, children, free = tape
    rows, first = len(y), starts[-2]
    basis, residual = np.zeros((len(weights) - first, rows)), np.empty(rows)
    for i in range(rows):
        residual[i] = y[i] * scale[i]
    for k in range(len(basis)):
        term = values[children[first + k]]
        into, factor = (basis[k], 1.0) if free[first + k] else (residual, -weights[first + k])
        for i in range(rows):
            into[i] += factor * term[i] * scale[i]
    if len(basis):
        solution = _damped_solve(basis @ basis.T, basis @ residual, 1e-14)
        for k in range(len(basis)):
            if free[first + k]:
                weights[first + k] = solution[k]
                for i in range(rows):
                    residual[i] -= solution[k] * basis[k, i]
    return residual


@kernel
def minimise(
    tape: Arrays,
    weights: np.ndarray,
    columns: np.ndarray,
    y: np.ndarray,
    scale: np.ndarray,
    steps: int,
    least_gain: float,
) -> tuple[np.ndarray, float]:
    """The weights after at most so many steps, and the mean squared scaled error.

    It stops once two steps in a row have each gained fewer nats than `least_gain`.
    """
    moving, based = _moving(tape)
    weights, rows = weights.copy(), len(y)
    state = _started(tape, weights, columns)
    residual = _projected(tape, weights, state[0], y, scale)
    loss, damping, slow = _dot(residual, residual, rows), 1e-3, 0
    if not loss < 1e200:
        return weights, math.inf
    for _ in range(steps if tape[3][: tape[1][-2]].any() else 0):
        jacobian, centres = _backward(tape, weights, state, scale, moving, True)
        gram, gradient, before = jacobian @ jacobian.T, jacobian @ residual, loss
        for _ in range(6):
            trial = stepped(tape, weights, _damped_solve(gram, gradient, damping), centres)
            _forward(tape, trial, state, moving, based)
            left = _projected(tape, trial, state[0], y, scale)
            if loss <= _dot(left, left, rows) < 1e200:
                # A second step with the same Jacobian brings it back to the floor of a curved valley.
                trial = stepped(tape, trial, _damped_solve(gram, jacobian @ left, damping), centres)
                _forward(tape, trial, state, moving, based)
                left = _projected(tape, trial, state[0], y, scale)
            if _dot(left, left, rows) < loss and np.isfinite(trial).all():
                weights, residual, loss = trial, left, _dot(left, left, rows)
                damping = max(damping / 8, 1e-13)
                break
            damping = max(damping * 6, 1e-7)
        slow = slow + 1 if (before - loss) * rows < 2 * least_gain * loss else 0
        if loss == before or slow == 2 or loss < 1e-28 * rows:
            break
    return weights, loss / rows
