import math

import numpy as np
from numba import njit


@njit(inline="always", error_model="numpy")
def _rhs(t, y, p, out):
    volts, inertia, fan_load = p
    supply = volts * (1 - math.exp(-5 * t))
    out[0] = (supply - 1.1 * y[0] - 0.08 * y[1]) * 20
    out[1] = (0.08 * y[0] - fan_load * y[1] ** 2) / inertia
    out[2] = supply * y[0]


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
def motor_run_up(voltages, inertia, fan_load, target):
    times, energy = np.full(voltages.size, np.nan), np.full(voltages.size, np.nan)
    y, w = np.empty(3), np.empty((8, 3))
    for n in range(voltages.size):
        p = (voltages[n], inertia, fan_load)
        y[:] = 0.0
        t, h = 0.0, 1e-4
        _rhs(t, y, p, w[0])
        while t < 5:
            h = min(h, 5 - t)
            err = _step(t, h, y, p, w, 1e-7, 1e-9)
            if err <= 1:
                if y[1] <= target <= w[7, 1]:
                    for _ in range(20):  # Newton on the length of the last step
                        dh = (w[7, 1] - target) / w[6, 1]
                        if abs(dh) < 1e-11:
                            break
                        h -= dh
                        _step(t, h, y, p, w, 1e-7, 1e-9)
                    times[n], energy[n] = t + h, w[7, 2]
                    break
                t += h
                for i in range(3):
                    y[i] = w[7, i]
                    w[0, i] = w[6, i]
            h *= min(10.0, max(0.2, 0.9 * err ** -0.2))
            if not t + h > t:
                break
    return times, energy
