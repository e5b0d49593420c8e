import math
import numpy as np
from numba import njit

_N = 4


@njit(cache=True, error_model="numpy")
def _rhs(t, y, p, K, s):
    u, w = y[2] - p[1], y[3]
    k = p[0] * math.sqrt(u * u + w * w)
    K[s, 0], K[s, 1], K[s, 2], K[s, 3] = y[2], w, -k * u, -9.81 - k * w


# Dormand-Prince 5(4)
_C = np.array([0, 1/5, 3/10, 4/5, 8/9, 1, 1])
_A = np.array([[0, 0, 0, 0, 0, 0], [1/5, 0, 0, 0, 0, 0], [3/40, 9/40, 0, 0, 0, 0],
               [44/45, -56/15, 32/9, 0, 0, 0], [19372/6561, -25360/2187, 64448/6561, -212/729, 0, 0],
               [9017/3168, -355/33, 46732/5247, 49/176, -5103/18656, 0],
               [35/384, 0, 500/1113, 125/192, -2187/6784, 11/84]])
_E = np.array([71/57600, 0, -71/16695, 71/1920, -17253/339200, 22/525, -1/40])
_D = np.array([-12715105075/11282082432, 0, 87487479700/32700410799, -10690763975/1880347072,
               701980252875/199316789632, -1453857185/822651844, 69997945/29380423])


@njit(cache=True, error_model="numpy")
def _step(t, h, y, z, K, p, rtol, atol):
    """One accepted step from y into z (K[0] is the slope at y): its size and the next one."""
    grow = 10.0
    while True:
        for s in range(1, 7):
            for i in range(_N):
                a = 0.0
                for j in range(s):
                    a += _A[s, j] * K[j, i]
                z[i] = y[i] + h * a
            _rhs(t + _C[s] * h, z, p, K, s)
        err = 0.0
        for i in range(_N):
            a = 0.0
            for j in range(7):
                a += _E[j] * K[j, i]
            err += (h * a / (atol + rtol * max(abs(y[i]), abs(z[i]))))**2
        factor = 0.9 * (err / _N + 1e-300)**-0.1
        if err < _N:
            return h, h * min(grow, factor)
        h *= factor if factor > 0.2 else 0.2
        grow = 1.0
        if t + h == t:
            raise RuntimeError("step size too small")


@njit(cache=True, error_model="numpy")
def _dense(x, h, y, z, K, i):
    """Component i at the fraction x of the last step."""
    d = z[i] - y[i]
    b = h * K[0, i] - d
    a = 0.0
    for j in range(7):
        a += _D[j] * K[j, i]
    return y[i] + x * (d + (1 - x) * (b + x * (d - h * K[6, i] - b + (1 - x) * h * a)))


@njit(cache=True, error_model="numpy")
def ball_ranges(angles_deg, speed, drag, wind):
    ranges, times = np.empty(len(angles_deg)), np.empty(len(angles_deg))
    y, z, K = np.empty(4), np.empty(4), np.empty((7, 4))
    p = (drag, wind)
    for k in range(len(angles_deg)):
        a = math.radians(angles_deg[k])
        y[0], y[1], y[2], y[3] = 0.0, 1.0, speed * math.cos(a), speed * math.sin(a)
        t, h_next = 0.0, 0.02
        _rhs(t, y, p, K, 0)
        while True:
            if t >= 60:
                raise IndexError("the ball never landed")
            h, h_next = _step(t, min(h_next, 60 - t), y, z, K, p, 1e-8, 1e-8)
            if z[1] <= 0:
                break
            t += h
            for i in range(4):
                y[i], K[0, i] = z[i], K[6, i]
        x = 1.0
        for _ in range(50):  # Newton from the far end of a concave arc
            dx = _dense(x, h, y, z, K, 1) / (h * _dense(x, h, y, z, K, 3))
            x -= dx
            if abs(dx) < 1e-13:
                break
        ranges[k], times[k] = _dense(x, h, y, z, K, 0), t + x * h
    return ranges, times
