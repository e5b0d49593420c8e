import math
import numpy as np
from numba import njit


@njit
def _integrand(x, p):
    a = 1.0 + x
    return 1.0 / math.sqrt(p[0] * a * a * a + (1.0 - p[0]) * a ** p[1])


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
def _run(z, mu_obs, sigma, Om_grid, w_grid, H0):
    chi2, work = np.empty((Om_grid.size, w_grid.size)), np.empty((50, 4))
    for i in range(Om_grid.size):
        for j in range(w_grid.size):
            p = (Om_grid[i], 3.0 * (1.0 + w_grid[j]))
            s = 0.0
            for k in range(z.size):
                mu = 5 * math.log10((1 + z[k]) * _quad(0.0, z[k], p, work) * 299792.458 / H0) + 25
                s += ((mu_obs[k] - mu) / sigma[k]) ** 2
            chi2[i, j] = s
    return chi2


def supernova_chi2(z, mu_obs, sigma, Om_grid, w_grid, H0=70.):
    return _run(z, mu_obs, sigma, Om_grid, w_grid, H0)
