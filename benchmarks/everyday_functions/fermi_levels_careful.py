import math
import numpy as np
from numba import njit


@njit(cache=True, error_model="numpy")
def _integrand(u, eta):
    return 2 * u * u / (1 + math.exp(u * u - eta))


# 7-point Gauss / 15-point Kronrod pair
_X = np.array([0.991455371120812639, 0.949107912342758525, 0.864864423359769073, 0.741531185599394440,
               0.586087235467691130, 0.405845151377397167, 0.207784955007898468])
_WK = np.array([0.022935322010529225, 0.063092092629978553, 0.104790010322250184, 0.140653259715525919,
                0.169004726639267903, 0.190350578064785410, 0.204432940075298892, 0.209482141084727828])
_WG = np.array([0.0, 0.129484966168869693, 0.0, 0.279705391489276668,
                0.0, 0.381830050505118945, 0.0, 0.417959183673469388])


@njit(cache=True, error_model="numpy")
def _panel(a, b, p):
    c, h = 0.5 * (a + b), 0.5 * (b - a)
    f = _integrand(c, p)
    k, g = _WK[7] * f, _WG[7] * f
    for i in range(7):
        f = _integrand(c - h * _X[i], p) + _integrand(c + h * _X[i], p)
        k += _WK[i] * f
        g += _WG[i] * f
    return k * h, abs((k - g) * h)


@njit(cache=True, error_model="numpy")
def _quad(a, b, p):
    """Split the worst panel until the error estimate is small."""
    W = np.empty((100, 4))
    val, err = _panel(a, b, p)
    W[0, 0], W[0, 1], W[0, 2], W[0, 3] = a, b, val, err
    n = 1
    while err > 1.49e-8 * max(1.0, abs(val)) and n < 100:
        i = np.argmax(W[:n, 3])
        lo, hi = W[i, 0], W[i, 1]
        mid = 0.5 * (lo + hi)
        v1, e1 = _panel(lo, mid, p)
        v2, e2 = _panel(mid, hi, p)
        val += v1 + v2 - W[i, 2]
        err += e1 + e2 - W[i, 3]
        W[i, 1], W[i, 2], W[i, 3] = mid, v1, e1
        W[n, 0], W[n, 1], W[n, 2], W[n, 3] = mid, hi, v2, e2
        n += 1
    return val


@njit(cache=True, error_model="numpy")
def _residual(eta, scale):
    return scale * _quad(0.0, math.sqrt(max(eta, 0.0) + 40), eta) - 1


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
def fermi_levels(temperatures, donors, m_eff):
    Ef = np.empty((len(temperatures), len(donors)))
    for i in range(len(temperatures)):
        T = temperatures[i]
        c = 2.51e19 * (m_eff * T / 300)**1.5 * 2 / math.sqrt(np.pi)
        for j in range(len(donors)):
            Ef[i, j] = _root(-12.0, 60.0, c / donors[j]) * 8.617e-5 * T
    return Ef
