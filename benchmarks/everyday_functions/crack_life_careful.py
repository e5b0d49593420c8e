import math
import numpy as np
from numba import njit


@njit
def _resid(a, p):
    return p[0] * math.sqrt(math.pi * a / math.cos(p[1] * a)) - p[2]


@njit
def _integrand(a, p):
    return p[0] * (math.cos(p[1] * a) / (math.pi * a)) ** p[2]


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


_XK = np.array([0.991455371120812639, 0.949107912342758525, 0.864864423359769073, 0.741531185599394440,
                0.586087235467691130, 0.405845151377397167, 0.207784955007898468])
_WK = np.array([0.022935322010529225, 0.063092092629978553, 0.104790010322250184, 0.140653259715525919,
                0.169004726639267903, 0.190350578064785410, 0.204432940075298892, 0.209482141084727828])
_WG = np.array([0.0, 0.129484966168869693, 0.0, 0.279705391489276668,
                0.0, 0.381830050505118945, 0.0, 0.417959183673469388])


@njit
def _panel(a, b, p):
    c, h = 0.5 * (a + b), 0.5 * (b - a)
    f = _integrand(c, p)
    k, g = _WK[7] * f, _WG[7] * f
    for i in range(7):
        f = _integrand(c - h * _XK[i], p) + _integrand(c + h * _XK[i], p)
        k += _WK[i] * f
        g += _WG[i] * f
    return k * h, abs((k - g) * h)


@njit
def _quad(a, b, p, w):
    """Adaptive Gauss-Kronrod at quad's default tolerances; w is (50, 4) scratch."""
    total, err = _panel(a, b, p)
    w[0, 0], w[0, 1], w[0, 2], w[0, 3] = a, b, total, err
    n = 1
    while err > 1.49e-8 * max(1.0, abs(total)) and n < w.shape[0]:
        j = 0
        for i in range(1, n):
            if w[i, 3] > w[j, 3]:
                j = i
        lo, hi = w[j, 0], w[j, 1]
        mid = 0.5 * (lo + hi)
        v1, e1 = _panel(lo, mid, p)
        v2, e2 = _panel(mid, hi, p)
        total += v1 + v2 - w[j, 2]
        err += e1 + e2 - w[j, 3]
        w[j, 1], w[j, 2], w[j, 3] = mid, v1, e1
        w[n, 0], w[n, 1], w[n, 2], w[n, 3] = mid, hi, v2, e2
        n += 1
    return total


@njit
def _run(stress, a0, toughness, width, C, m, R):
    cycles, work = np.zeros(stress.size), np.empty((50, 4))
    k = math.pi / width
    for i in range(stress.size):
        ac = _brent(1e-6, 0.499 * width, (stress[i], k, toughness[i]), 2e-12)
        if ac > a0[i]:
            cycles[i] = _quad(a0[i], ac, (1.0 / (C * ((1 - R) * stress[i]) ** m), k, 0.5 * m), work)
    return cycles


def crack_life(stress, a0, toughness, width, C=1.6e-11, m=3.2, R=0.1):
    return _run(stress, a0, toughness, width, C, m, R)
