import math

import numpy as np
from numba import njit


C1 = 1.191042e8
C2 = 14387.77
# The integrand is smooth over a fixed band: one fixed rule, with all that is free of T hoisted.
_X, _W = np.polynomial.legendre.leggauss(16)


@njit(error_model="numpy")
def _f(T, p):
    weight, c, target = p
    total = 0.0
    for k in range(weight.size):
        total += weight[k] / (math.exp(c[k] / T) - 1)
    return total - target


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
def radiometer_temperatures(signals, emissivity, t_sky, centre, width):
    lam = centre + 2 * width * _X
    weight = 2 * width * _W * np.exp(-2 * _X ** 2) * C1 / lam ** 5
    c = C2 / lam
    sky = _f(t_sky, (weight, c, 0.0))
    result = np.empty(signals.size)
    for i in range(signals.size):
        eps = emissivity[i]
        result[i] = _root(180.0, 420.0, (weight, c, (signals[i] - (1 - eps) * sky) / eps))
    return result
