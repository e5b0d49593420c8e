import math

import numpy as np
from numba import njit


@njit(error_model="numpy")
def _f(T, p):
    w1, w2, a1, b1, c1, a2, b2, c2 = p
    return w1 * math.exp(a1 - b1 / (T + c1)) + w2 * math.exp(a2 - b2 / (T + c2)) - 1.0


@njit(error_model="numpy")
def _root(a, b, p):
    """Brent's method on _f(x, p)."""
    fa, fb = _f(a, p), _f(b, p)
    if fa * fb > 0:
        raise ValueError("f(a) and f(b) must have different signs")
    c, fc = a, fa
    d = e = b - a
    for _ in range(100):
        if fb * fc > 0:
            c, fc = a, fa
            d = e = b - a
        if abs(fc) < abs(fb):
            a, b, c = b, c, b
            fa, fb, fc = fb, fc, fb
        tol = 4.4e-16 * abs(b) + 1e-12
        m = 0.5 * (c - b)
        if abs(m) <= tol or fb == 0:
            return b
        if abs(e) >= tol and abs(fa) > abs(fb):
            s = fb / fa
            if a == c:
                u, v = 2 * m * s, 1 - s
            else:
                q, r = fa / fc, fb / fc
                u = s * (2 * m * q * (q - r) - (b - a) * (r - 1))
                v = (q - 1) * (r - 1) * (s - 1)
            if u > 0:
                v = -v
            u = abs(u)
            if 2 * u < min(3 * m * v - abs(tol * v), abs(e * v)):
                e, d = d, u / v
            else:
                d = e = m
        else:
            d = e = m
        a, fa = b, fb
        b += d if abs(d) > tol else math.copysign(tol, m)
        fb = _f(b, p)
    raise RuntimeError("no convergence")


@njit(error_model="numpy")
def bubble_points(x_values, pressure, antoine, a12, a21):
    ln10 = math.log(10.0)
    a1, b1, c1 = ln10 * antoine[0, 0], ln10 * antoine[0, 1], antoine[0, 2]
    a2, b2, c2 = ln10 * antoine[1, 0], ln10 * antoine[1, 1], antoine[1, 2]
    temps, vapour = np.empty(x_values.size), np.empty(x_values.size)
    for i in range(x_values.size):
        x1 = x_values[i]
        x2 = 1 - x1
        w1 = x1 * math.exp(x2 ** 2 * (a12 + 2 * (a21 - a12) * x1)) / pressure
        w2 = x2 * math.exp(x1 ** 2 * (a21 + 2 * (a12 - a21) * x2)) / pressure
        T = _root(20.0, 150.0, (w1, w2, a1, b1, c1, a2, b2, c2))
        temps[i] = T
        vapour[i] = w1 * math.exp(a1 - b1 / (T + c1))
    return temps, vapour
