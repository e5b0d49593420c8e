import math

import numpy as np
from numba import njit


@njit(inline="always", error_model="numpy")
def _rhs(z, y, p, out):
    x = 1 / y[2] - 1 / 600
    r1 = 0.9 * math.exp(-9000 * x) * y[0]
    r2 = 0.12 * math.exp(-11000 * x) * y[1]
    out[0] = -r1
    out[1] = r1 - r2
    out[2] = 90 * r1 + 120 * r2 - p[0] * (y[2] - p[1])


@njit(error_model="numpy")
def _step(t, h, y, p, w, rtol, atol):
    """One Dormand-Prince step. w[0] holds f(t, y); w[7] gets the new state and w[6] its slope."""
    n = y.size
    z = w[7]
    for i in range(n):
        z[i] = y[i] + h * w[0, i] / 5
    _rhs(t + h / 5, z, p, w[1])
    for i in range(n):
        z[i] = y[i] + h * (3 / 40 * w[0, i] + 9 / 40 * w[1, i])
    _rhs(t + 0.3 * h, z, p, w[2])
    for i in range(n):
        z[i] = y[i] + h * (44 / 45 * w[0, i] - 56 / 15 * w[1, i] + 32 / 9 * w[2, i])
    _rhs(t + 0.8 * h, z, p, w[3])
    for i in range(n):
        z[i] = y[i] + h * (19372 / 6561 * w[0, i] - 25360 / 2187 * w[1, i] + 64448 / 6561 * w[2, i]
                           - 212 / 729 * w[3, i])
    _rhs(t + 8 / 9 * h, z, p, w[4])
    for i in range(n):
        z[i] = y[i] + h * (9017 / 3168 * w[0, i] - 355 / 33 * w[1, i] + 46732 / 5247 * w[2, i]
                           + 49 / 176 * w[3, i] - 5103 / 18656 * w[4, i])
    _rhs(t + h, z, p, w[5])
    for i in range(n):
        z[i] = y[i] + h * (35 / 384 * w[0, i] + 500 / 1113 * w[2, i] + 125 / 192 * w[3, i]
                           - 2187 / 6784 * w[4, i] + 11 / 84 * w[5, i])
    _rhs(t + h, z, p, w[6])
    err = 0.0
    for i in range(n):
        e = h * (71 / 57600 * w[0, i] - 71 / 16695 * w[2, i] + 71 / 1920 * w[3, i]
                 - 17253 / 339200 * w[4, i] + 22 / 525 * w[5, i] - w[6, i] / 40)
        err += (e / (atol + rtol * max(abs(y[i]), abs(z[i])))) ** 2
    return math.sqrt(err / n)


@njit(error_model="numpy")
def _solve(y, times, p, rtol, atol, w, out):
    """Integrate y in place from times[0], writing the state at each time into out."""
    t = times[0]
    h = 1e-4 * (times[-1] - t)
    _rhs(t, y, p, w[0])
    for i in range(y.size):
        out[0, i] = y[i]
    for k in range(1, times.size):
        while t < times[k]:
            last = h >= times[k] - t
            dt = times[k] - t if last else h
            err = _step(t, dt, y, p, w, rtol, atol)
            if err <= 1.0:
                t = times[k] if last else t + dt
                for i in range(y.size):
                    y[i] = w[7, i]
                    w[0, i] = w[6, i]
                if not last:
                    h = dt * min(10.0, 0.9 * err ** -0.2)
            else:
                h = dt * max(0.2, 0.9 * err ** -0.2)
                if not t + h > t:
                    raise RuntimeError("step size too small")
        for i in range(y.size):
            out[k, i] = y[i]


@njit(error_model="numpy")
def reactor_hot_spot(wall_temps, feeds, cooling, length):
    z = np.linspace(0, length, 61)
    peak = np.empty((wall_temps.size, feeds.size))
    product = np.empty_like(peak)
    y, w, out = np.empty(3), np.empty((8, 3)), np.empty((61, 3))
    for i in range(wall_temps.size):
        for j in range(feeds.size):
            y[0], y[1], y[2] = feeds[j], 0.0, wall_temps[i]
            _solve(y, z, (cooling, wall_temps[i]), 1.49e-8, 1.49e-8, w, out)
            peak[i, j] = out[:, 2].max()
            product[i, j] = y[1] / feeds[j]
    return peak, product
