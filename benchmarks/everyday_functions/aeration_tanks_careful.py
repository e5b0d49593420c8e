import math

import numpy as np
from numba import njit


@njit(inline="always", error_model="numpy")
def _rhs(t, y, p, out):
    t0, c0, slope, flush, kla = p
    n = y.size // 2
    a_in, o_in = c0 + slope * (t - t0), 0.5
    for i in range(n):
        a, o = y[i], y[n + i]
        uptake = 4.0 * a * o / ((1.0 + a) * (0.5 + o))
        out[i] = flush * (a_in - a) - uptake
        out[n + i] = flush * (o_in - o) + kla * (9.1 - o) - 4.57 * uptake
        a_in, o_in = a, o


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
def aeration_tanks(hours, inflow_conc, n_tanks, residence, kla):
    # Steps end on the samples, where the influent has its kinks.
    y, w = np.empty(2 * n_tanks), np.empty((8, 2 * n_tanks))
    y[:n_tanks] = 10.0
    y[n_tanks:] = 2.0
    nh4, o2 = np.empty(hours.size), np.empty(hours.size)
    nh4[0], o2[0] = 10.0, 2.0
    h = 0.01
    for k in range(1, hours.size):
        t, end = hours[k - 1], hours[k]
        p = (t, inflow_conc[k - 1], (inflow_conc[k] - inflow_conc[k - 1]) / (end - t), n_tanks / residence, kla)
        _rhs(t, y, p, w[0])
        while t < end:
            last = h >= end - t
            dt = end - t if last else h
            err = _step(t, dt, y, p, w, 1.49e-8, 1.49e-8)
            if err <= 1:
                t = end if last else t + dt
                for i in range(y.size):
                    y[i] = w[7, i]
                    w[0, i] = w[6, i]
            if not (last and err <= 1):
                h = dt * min(10.0, max(0.2, 0.9 * err ** -0.2))
                if not t + h > t:
                    raise RuntimeError("step size too small")
        nh4[k], o2[k] = y[n_tanks - 1], y[-1]
    return nh4, o2
