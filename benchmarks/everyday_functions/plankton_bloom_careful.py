import math
import numpy as np
from numba import njit


_N = 3


@njit
def _rhs(t, y, p, dy):
    N, P, Z = y[0], y[1], y[2]
    uptake = (0.55 - 0.4 * math.cos(2 * math.pi / 365 * t)) * N / (0.8 + N) * P
    grazing = p[0] * P * P / (1 + P * P) * Z
    dy[0] = -uptake + 0.3 * grazing + 0.05 * P + 0.03 * (p[1] - N)
    dy[1] = uptake - grazing - 0.08 * P
    dy[2] = 0.7 * grazing - 0.2 * Z * Z - 0.05 * Z


_C = np.array([0.0, 1/5, 3/10, 4/5, 8/9, 1.0, 1.0])
_A = np.array([[0, 0, 0, 0, 0, 0], [1/5, 0, 0, 0, 0, 0], [3/40, 9/40, 0, 0, 0, 0],
               [44/45, -56/15, 32/9, 0, 0, 0], [19372/6561, -25360/2187, 64448/6561, -212/729, 0, 0],
               [9017/3168, -355/33, 46732/5247, 49/176, -5103/18656, 0],
               [35/384, 0, 500/1113, 125/192, -2187/6784, 11/84]])
_E = np.array([71/57600, 0, -71/16695, 71/1920, -17253/339200, 22/525, -1/40])
_D = np.array([-12715105075/11282082432, 0, 87487479700/32700410799, -10690763975/1880347072,
               701980252875/199316789632, -1453857185/822651844, 69997945/29380423])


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
def _dense(x, h, i, y, z, K):
    """Component i at fraction x of the step just taken."""
    d = z[i] - y[i]
    b = h * K[0, i] - d
    q = 0.0
    for j in range(7):
        q += _D[j] * K[j, i]
    return y[i] + x * (d + (1 - x) * (b + x * (d - h * K[6, i] - b + (1 - x) * h * q)))


@njit
def _solve(ts, y, z, K, p, rtol, atol, out):
    """Integrate y over ts, filling out[time, component]."""
    t, tend = ts[0], ts[-1]
    h = _start(t, tend - t, y, z, K, p, rtol, atol)
    m = 0
    while t < tend:
        tn, h = _step(t, tend, h, y, z, K, p, rtol, atol)
        while m < ts.size and ts[m] <= tn:
            for i in range(_N):
                out[m, i] = _dense((ts[m] - t) / (tn - t), tn - t, i, y, z, K)
            m += 1
        t = tn
        for i in range(_N):
            y[i] = z[i]
            K[0, i] = K[6, i]


@njit
def _run(graze, deep):
    ts = np.arange(0.0, 366.0)
    y, z, K, out = np.empty(_N), np.empty(_N), np.empty((7, _N)), np.empty((ts.size, _N))
    peak, zoo = np.empty(graze.size), np.empty(graze.size)
    for k in range(graze.size):
        y[0], y[1], y[2] = deep[k], 0.1, 0.1
        _solve(ts, y, z, K, (graze[k], deep[k]), 1.49012e-8, 1.49012e-8, out)
        top, s = out[0, 1], 0.0
        for m in range(ts.size):
            top = max(top, out[m, 1])
            s += out[m, 2]
        peak[k], zoo[k] = top, s / ts.size
    return peak, zoo


def plankton_bloom(grazing_rates, deep_nitrate):
    return _run(grazing_rates, deep_nitrate)
