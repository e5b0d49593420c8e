import math
import numpy as np
from numba import njit


@njit(cache=True, error_model="numpy")
def _integrand(x, p):
    return 1 / math.sqrt(p[0] * (1 + x)**3 + (1 - p[0]) * (1 + x)**p[1])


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
def _chi2(z, mu_obs, mu_err, omegas, w, H0):
    chi2 = np.zeros(len(omegas))
    for k in range(len(omegas)):
        for i in range(len(z)):
            dc = _quad(0.0, z[i], (omegas[k], 3 * (1 + w))) * 299792.458 / H0
            mu = 5 * math.log10((1 + z[i]) * dc) + 25
            chi2[k] += ((mu_obs[i] - mu) / mu_err[i])**2
    return chi2


def supernova_chi2(z, mu_obs, mu_err, omegas, w=-1.0, H0=70.0):
    return _chi2(z, mu_obs, mu_err, omegas, w, H0)
