import math
import numpy as np
from numba import njit


@njit(cache=True, error_model="numpy")
def _run(h0, dx, t_end, g):
    n = len(h0)
    H, Q = np.zeros(n + 2), np.zeros(n + 2)
    H[1:-1] = h0
    S, M, fh, fq = np.empty(n + 2), np.empty(n + 2), np.empty(n + 1), np.empty(n + 1)
    t = 0.0
    while t < t_end:
        H[0], H[n + 1], Q[0], Q[n + 1] = H[1], H[n], -Q[1], -Q[n]
        for i in range(n + 2):
            u = Q[i] / H[i]
            S[i] = abs(u) + math.sqrt(g * H[i])
            M[i] = Q[i] * u + 0.5 * g * (H[i] * H[i])
        top = 0.0
        for i in range(n + 2):
            top = max(top, S[i])
        dt = min(0.8 * dx / top, t_end - t)
        for i in range(n + 1):
            a = 0.5 * max(S[i], S[i + 1])
            fh[i] = 0.5 * (Q[i] + Q[i + 1]) - a * (H[i + 1] - H[i])
            fq[i] = 0.5 * (M[i] + M[i + 1]) - a * (Q[i + 1] - Q[i])
        r = dt / dx
        for i in range(n):
            H[i + 1] -= r * (fh[i + 1] - fh[i])
            Q[i + 1] -= r * (fq[i + 1] - fq[i])
        t += dt
    return H[1:-1].copy(), Q[1:-1] / H[1:-1]


def dam_break(h0, dx, t_end, g=9.81):
    return _run(h0, dx, t_end, g)
