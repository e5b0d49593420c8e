import math
import numpy as np
from numba import njit


_N = 1


@njit
def _rhs(t, y, B, dy):
    h = max(y[0], 100.0)
    activity = 1 + 0.5 * math.sin(2 * math.pi / 4018 * t)
    dy[0] = -86400e3 * activity * 2.8e-10 * (h / 200.0) ** -6.3 / B * math.sqrt(398600.4418 * (6378.137 + h))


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
def _resid(x, p):
    h, y, z, K = p
    return _dense(x, h, 0, y, z, K) - 180.0


@njit
def _brent(a, b, p, xtol):
    """Brent's root of _resid(x, p) in [a, b]."""
    xp, x = a, b
    fp, f = _resid(a, p), _resid(b, p)
    if fp == 0.0:
        return a
    if f == 0.0:
        return b
    if (fp < 0.0) == (f < 0.0):
        raise ValueError("f(a) and f(b) must have different signs")
    xb = fb = sp = s = 0.0
    for _ in range(100):
        if (fp < 0.0) != (f < 0.0):
            xb, fb = xp, fp
            sp = s = x - xp
        if abs(fb) < abs(f):
            xp, x, xb = x, xb, x
            fp, f, fb = f, fb, f
        tol = 0.5 * (xtol + 8.881784197001252e-16 * abs(x))
        half = 0.5 * (xb - x)
        if f == 0.0 or abs(half) < tol:
            return x
        if abs(sp) > tol and abs(f) < abs(fp):
            if xp == xb:
                trial = -f * (x - xp) / (f - fp)
            else:
                dp = (fp - f) / (xp - x)
                db = (fb - f) / (xb - x)
                trial = -f * (fb * db - fp * dp) / (db * dp * (fb - fp))
            if 2.0 * abs(trial) < min(abs(sp), 3.0 * abs(half) - tol):
                sp, s = s, trial
            else:
                sp = s = half
        else:
            sp = s = half
        xp, fp = x, f
        x += s if abs(s) > tol else math.copysign(tol, half)
        f = _resid(x, p)
    raise RuntimeError("root search did not converge")


@njit
def _run(altitudes, ballistic, tend):
    life = np.full((altitudes.size, ballistic.size), np.nan)
    y, z, K = np.empty(_N), np.empty(_N), np.empty((7, _N))
    for i in range(altitudes.size):
        for j in range(ballistic.size):
            t, y[0] = 0.0, altitudes[i]
            h = _start(t, tend, y, z, K, ballistic[j], 1e-7, 1e-7)
            while t < tend:
                tn, h = _step(t, tend, h, y, z, K, ballistic[j], 1e-7, 1e-7)
                if y[0] >= 180.0 >= z[0]:
                    life[i, j] = t + (tn - t) * _brent(0.0, 1.0, (tn - t, y, z, K), 1e-13)
                    break
                t, y[0], K[0, 0] = tn, z[0], K[6, 0]
    return life


def orbit_lifetime(altitudes, ballistic, max_days=3650.0):
    return _run(altitudes, ballistic, float(max_days))
