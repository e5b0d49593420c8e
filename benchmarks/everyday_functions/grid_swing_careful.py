import math
import numpy as np
from numba import njit


@njit
def _rhs(t, y, p, dy):
    B, H, D, g, loss, w0, sn, cs = p
    n = H.size
    for i in range(n):
        sn[i], cs[i] = math.sin(y[i]), math.cos(y[i])
    for i in range(n):
        pe = loss if i == g else 0.0
        for j in range(n):
            pe += B[i, j] * (sn[i] * cs[j] - cs[i] * sn[j])
        dy[i] = w0 * y[n + i]
        dy[n + i] = (-pe - D[i] * y[n + i]) / (2 * H[i])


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
    for i in range(y.size):
        sc = atol + rtol * abs(y[i])
        d0 += (y[i] / sc) ** 2
        d1 += (K[0, i] / sc) ** 2
    d0, d1 = math.sqrt(d0 / y.size), math.sqrt(d1 / y.size)
    h = min(span, 1e-6 if min(d0, d1) < 1e-5 else 0.01 * d0 / d1)
    for i in range(y.size):
        z[i] = y[i] + h * K[0, i]
    _rhs(t + h, z, p, K[1])
    for i in range(y.size):
        d2 += ((K[1, i] - K[0, i]) / (atol + rtol * abs(y[i]))) ** 2
    d = max(d1, math.sqrt(d2 / y.size) / h)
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
            for i in range(y.size):
                acc = 0.0
                for j in range(s):
                    acc += _A[s, j] * K[j, i]
                z[i] = y[i] + h * acc
            _rhs(t + _C[s] * h, z, p, K[s])
        err = 0.0
        for i in range(y.size):
            acc = 0.0
            for j in range(7):
                acc += _E[j] * K[j, i]
            err += (h * acc / (atol + rtol * max(abs(y[i]), abs(z[i])))) ** 2
        err = math.sqrt(err / y.size)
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
            for i in range(y.size):
                out[m, i] = _dense((ts[m] - t) / (tn - t), tn - t, i, y, z, K)
            m += 1
        t = tn
        for i in range(y.size):
            y[i] = z[i]
            K[0, i] = K[6, i]


@njit
def _run(B, H, D, losses, f0):
    n = H.size
    ts = np.linspace(0.0, 6.0, 301)
    y, z, K, out = np.empty(2 * n), np.empty(2 * n), np.empty((7, 2 * n)), np.empty((ts.size, 2 * n))
    sn, cs, nadir = np.empty(n), np.empty(n), np.empty((n, n))
    for g in range(n):
        y[:] = 0.0
        _solve(ts, y, z, K, (B, H, D, g, losses[g], 2 * math.pi * f0, sn, cs), 1e-8, 1e-10, out)
        for i in range(n):
            low = out[0, n + i]
            for m in range(ts.size):
                low = min(low, out[m, n + i])
            nadir[g, i] = f0 * (1 + low)
    return nadir


def grid_swing(B, H, D, losses, f0=50.0):
    return _run(B, H, D, losses, f0)
