import math

import numpy as np
from numba import njit


@njit(error_model="numpy")
def _normal_equations(temps, y, p, A, g):
    A[:] = 0.0
    g[:] = 0.0
    cost, span, inv = 0.0, p[1] - p[0], 1 / p[3]
    for i in range(temps.size):
        u = (p[2] - temps[i]) * inv
        s = 1 / (1 + math.exp(u))
        d = span * s * (1 - s) * inv
        J = (1 - s, s, -d, d * u)
        r = y[i] - p[0] - span * s
        cost += r * r
        for a in range(4):
            g[a] += J[a] * r
            for b in range(a + 1):
                A[a, b] += J[a] * J[b]
    return cost


@njit(error_model="numpy")
def _cholesky_solve(A, damping, g, L, x):
    for a in range(4):
        for b in range(a + 1):
            s = A[a, b] * (1 + damping) if a == b else A[a, b]
            for k in range(b):
                s -= L[a, k] * L[b, k]
            L[a, b] = math.sqrt(s) if a == b else s / L[b, b]
        s = g[a]
        for k in range(a):
            s -= L[a, k] * x[k]
        x[a] = s / L[a, a]
    for a in range(3, -1, -1):
        for k in range(a + 1, 4):
            x[a] -= L[k, a] * x[k]
        x[a] /= L[a, a]


@njit(error_model="numpy")
def protein_melting(temps, plate):
    tm, tm_err = np.empty(len(plate)), np.empty(len(plate))
    A, B, L = np.empty((4, 4)), np.empty((4, 4)), np.empty((4, 4))
    p, q, g, h, x = np.empty(4), np.empty(4), np.empty(4), np.empty(4), np.empty(4)
    for well in range(len(plate)):
        y = plate[well]
        p[0], p[1], p[3] = y.min(), y.max(), 2.0
        half, best = 0.5 * (p[0] + p[1]), 0
        for i in range(y.size):
            if abs(y[i] - half) < abs(y[best] - half):
                best = i
        p[2] = temps[best]
        cost, damping = _normal_equations(temps, y, p, A, g), 1e-3
        for _ in range(200):
            _cholesky_solve(A, damping, g, L, x)
            for a in range(4):
                q[a] = p[a] + x[a]
            trial = _normal_equations(temps, y, q, B, h)
            done = abs(cost - trial) <= 1e-9 * cost
            if trial < cost:
                p, q, A, B, g, h, cost = q, p, B, A, h, g, trial
                damping *= 0.1
            else:
                damping *= 10
            if done:
                break
        else:
            raise RuntimeError("optimal parameters not found")
        h[:] = 0.0
        h[2] = 1.0
        _cholesky_solve(A, 0.0, h, L, x)
        tm[well] = p[2]
        tm_err[well] = math.sqrt(x[2] * cost / (y.size - 4))
    return tm, tm_err
