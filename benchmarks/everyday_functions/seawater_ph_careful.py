import math
import numpy as np
from numba import njit


_LN10 = math.log(10.0)


@njit
def _resid(x, p):
    TA, DIC, K1, K2, KB, KW, BT = p
    h = math.exp(-_LN10 * x)
    return DIC * K1 * (h + 2 * K2) / (h * h + K1 * h + K1 * K2) + BT * KB / (KB + h) + KW / h - h - TA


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
def _run(alk, dic, temp, sal):
    pH, co3 = np.empty(alk.size), np.empty(alk.size)
    for i in range(alk.size):
        T, S = temp[i] + 273.15, sal[i]
        lt = math.log(T)
        K1 = math.exp(-_LN10 * (3633.86 / T - 61.2172 + 9.6777 * lt - 0.011555 * S + 0.0001152 * S * S))
        K2 = math.exp(-_LN10 * (471.78 / T + 25.929 - 3.16967 * lt - 0.01781 * S + 0.0001122 * S * S))
        KB = math.exp(-_LN10 * (8.6 + 0.0123 * (298.15 - T)))
        KW = math.exp(-_LN10 * (13.22 + 0.042 * (298.15 - T)))
        pH[i] = _brent(6.0, 9.5, (alk[i] * 1e-6, dic[i] * 1e-6, K1, K2, KB, KW, 0.0004157 * S / 35), 2e-12)
        h = math.exp(-_LN10 * pH[i])
        co3[i] = dic[i] * K1 * K2 / (h * h + K1 * h + K1 * K2)
    return pH, co3


def seawater_ph(alk, dic, temp, sal):
    return _run(alk, dic, temp, sal)
