import math
import numpy as np
from numba import njit


@njit(cache=True, error_model="numpy")
def heated_plate(T0, source, alpha, dx, nsteps):
    T = T0.copy()
    U = T0.copy()
    n, m = T.shape
    dt = 0.2 * dx**2 / alpha
    c = alpha / dx**2
    hottest = np.empty((nsteps + 19) // 20)
    for step in range(nsteps):
        for i in range(1, n - 1):
            up, mid, dn, s, out = T[i - 1], T[i], T[i + 1], source[i], U[i]
            for j in range(m - 2):
                lap = dn[j + 1] + up[j + 1] + mid[j + 2] + mid[j] - 4 * mid[j + 1]
                out[j + 1] = mid[j + 1] + dt * (c * lap + s[j + 1])
        for i in range(n):
            U[i, 0] = U[i, 1]
            U[i, m - 1] = U[i, m - 2]
        T, U = U, T
        if step % 20 == 0:
            hottest[step // 20] = T.max()
    return T, hottest
