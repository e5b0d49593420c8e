import math

import numpy as np
from numba import njit


@njit(inline="always", error_model="numpy")
def _rhs(t, y, p, out):
    current, g_ca, g_k = p
    v, n = y[0], y[1]
    m_inf = 1 / (1 + math.exp(-(v + 1.2) / 9))
    q = math.exp((2 - v) / 60)
    out[0] = (current - (g_ca * m_inf * (v - 120) + g_k * n * (v + 84) + 2 * (v + 60))) / 20
    out[1] = 0.02 * (q + 1 / q) * (1 / (1 + q ** 4) - n)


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
def neuron_trace(current, g_ca, g_k, duration):
    out = np.empty((501, 2))
    _solve(np.array([-60.0, 0.015]), np.linspace(0, duration, 501), (current, g_ca, g_k),
           1e-8, 1e-10, np.empty((8, 2)), out)
    v = out[:, 0].copy()
    spikes = 0
    for i in range(500):
        spikes += v[i] < 0 and v[i + 1] >= 0
    return v, spikes
