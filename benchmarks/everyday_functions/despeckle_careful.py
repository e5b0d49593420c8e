import math
import numpy as np
from numba import njit


@njit(error_model="numpy")
def _run(img, n_iter, kappa, lam):
    ny, nx = img.shape
    out = np.empty((ny, nx))
    lo = math.log1p(np.float64(img.min()))
    span = math.log1p(np.float64(img.max())) - lo
    for j in range(ny):
        for i in range(nx):
            out[j, i] = (math.log1p(np.float64(img[j, i])) - lo) / span
    k = 1.0 / (kappa * kappa)
    fx, fn, fs = np.zeros(nx + 1), np.empty(nx), np.empty(nx)
    for _ in range(n_iter):
        fn[:] = 0.0
        for j in range(ny):
            below = min(j + 1, ny - 1)
            for i in range(nx - 1):
                g = out[j, i + 1] - out[j, i]
                fx[i + 1] = g / (1.0 + k * g * g)
            for i in range(nx):
                g = out[below, i] - out[j, i]
                fs[i] = g / (1.0 + k * g * g)
            for i in range(nx):
                out[j, i] += lam * (fs[i] - fn[i] + fx[i + 1] - fx[i])
            fn, fs = fs, fn
    return out


def despeckle(img, n_iter=40, kappa=0.15, lam=0.2):
    return _run(img, n_iter, kappa, lam)
