import math
import numpy as np
from numba import njit


_N = 3


@njit
def _rhs(t, y, p, dy):
    dw, amp, mid, inv, r1, r2 = p
    w1 = amp * math.exp(-0.5 * ((t - mid) * inv) ** 2)
    dy[0] = dw * y[1] - r2 * y[0]
    dy[1] = -dw * y[0] + w1 * y[2] - r2 * y[1]
    dy[2] = -w1 * y[1] - r1 * (y[2] - 1.0)


_C = np.array([0.0, 1/5, 3/10, 4/5, 8/9, 1.0, 1.0])
_A = np.array([[0, 0, 0, 0, 0, 0], [1/5, 0, 0, 0, 0, 0], [3/40, 9/40, 0, 0, 0, 0],
               [44/45, -56/15, 32/9, 0, 0, 0], [19372/6561, -25360/2187, 64448/6561, -212/729, 0, 0],
               [9017/3168, -355/33, 46732/5247, 49/176, -5103/18656, 0],
               [35/384, 0, 500/1113, 125/192, -2187/6784, 11/84]])
_E = np.array([71/57600, 0, -71/16695, 71/1920, -17253/339200, 22/525, -1/40])


@njit
def _start(t, span, y, z, K, p, rtol, atol):
    """Put the first slope in K[0] and choose the first step."""
    _rhs(t, y, p, K[0])
    d0 = d1 = d2 = 0.0
    for i in range(_N):
        sc = atol + rtol * abs(y[i])
        d0 += (y[i] / sc) ** 2
        d1 += (K[0, i] / sc) ** 2
    d0, d1 = math.sqrt(d0 / _N), math.sqrt(d1 / _N)
    h = min(span, 1e-6 if min(d0, d1) < 1e-5 else 0.01 * d0 / d1)
    for i in range(_N):
        z[i] = y[i] + h * K[0, i]
    _rhs(t + h, z, p, K[1])
    for i in range(_N):
        d2 += ((K[1, i] - K[0, i]) / (atol + rtol * abs(y[i]))) ** 2
    d = max(d1, math.sqrt(d2 / _N) / h)
    return min(100 * h, span, max(1e-6, h * 1e-3) if d <= 1e-15 else (0.01 / d) ** 0.2)


@njit
def _step(t, tend, h, y, z, K, p, rtol, atol):
    """One accepted Dormand-Prince step from y into z: returns new time and next step."""
    grow = 10.0
    while True:
        tn = min(t + h, tend)
        h = tn - t
        if not h > 0.0:
            raise RuntimeError("step size underflow")
        for s in range(1, 7):
            for i in range(_N):
                acc = 0.0
                for j in range(s):
                    acc += _A[s, j] * K[j, i]
                z[i] = y[i] + h * acc
            _rhs(t + _C[s] * h, z, p, K[s])
        err = 0.0
        for i in range(_N):
            acc = 0.0
            for j in range(7):
                acc += _E[j] * K[j, i]
            err += (h * acc / (atol + rtol * max(abs(y[i]), abs(z[i])))) ** 2
        err = math.sqrt(err / _N)
        if err < 1.0:
            return tn, h * (grow if err == 0.0 else min(grow, 0.9 * err ** -0.2))
        h *= max(0.2, 0.9 * err ** -0.2)
        grow = 1.0


@njit
def _run(offsets, b1, tend, T1, T2):
    mxy, mz = np.empty(offsets.size), np.empty(offsets.size)
    y, z, K = np.empty(_N), np.empty(_N), np.empty((7, _N))
    for n in range(offsets.size):
        p = (2 * math.pi * offsets[n], 2 * math.pi * b1, tend / 2, 6 / tend, 1 / T1, 1 / T2)
        t, y[0], y[1], y[2] = 0.0, 0.0, 0.0, 1.0
        h = _start(t, tend, y, z, K, p, 1e-6, 1e-8)
        while t < tend:
            t, h = _step(t, tend, h, y, z, K, p, 1e-6, 1e-8)
            for i in range(_N):
                y[i] = z[i]
                K[0, i] = K[6, i]
        mxy[n], mz[n] = math.hypot(y[0], y[1]), y[2]
    return mxy, mz


def slice_profile(offsets_khz, b1_khz, duration, T1, T2):
    return _run(offsets_khz, b1_khz, float(duration), T1, T2)
