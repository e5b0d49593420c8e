import math
import numpy as np
from numba import njit


@njit(cache=True, error_model="numpy")
def _residual(f, p):
    x = 1 / math.sqrt(f)
    return x + 2 * math.log10(p[0] + p[1] * x)


@njit(cache=True, error_model="numpy")
def _root(a, b, p):
    """Brent's method on _residual(x, p)."""
    fa, fb = _residual(a, p), _residual(b, p)
    if fa * fb > 0:
        raise ValueError("f(a) and f(b) must have different signs")
    c, fc = a, fa
    d = e = b - a
    for _ in range(100):
        if (fb > 0) == (fc > 0):
            c, fc = a, fa
            d = e = b - a
        if abs(fc) < abs(fb):
            a, b, c = b, c, b
            fa, fb, fc = fb, fc, fb
        tol = 1e-12 + 4.4e-16 * abs(b)
        m = 0.5 * (c - b)
        if abs(m) <= tol or fb == 0:
            return b
        bisect = True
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
                bisect = False
        if bisect:
            d = e = m
        a, fa = b, fb
        b += d if abs(d) > tol else math.copysign(tol, m)
        fb = _residual(b, p)
    raise RuntimeError("no convergence")


@njit(cache=True, error_model="numpy")
def _losses(flow, diameter, length, roughness, nu):
    out = np.empty(len(flow))
    for i in range(len(flow)):
        D = diameter[i]
        v = flow[i] / (np.pi * D**2 / 4)
        Re = v * D / nu
        f = 64 / Re if Re < 2300 else _root(0.005, 0.1, (roughness / (3.7 * D), 2.51 / Re))
        out[i] = f * length[i] / D * v**2 / (2 * 9.81)
    return out


def pipe_losses(flow, diameter, length, roughness, nu=1.0e-6):
    return _losses(flow, diameter, length, roughness, nu)
