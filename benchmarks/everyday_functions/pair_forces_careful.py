import math
import numpy as np
from numba import njit


@njit(cache=True, error_model="numpy")
def _forces(pos, box, epsilon, sigma, cutoff):
    n = len(pos)
    x, y, z = pos[:, 0].copy(), pos[:, 1].copy(), pos[:, 2].copy()
    F = np.zeros((n, 3))
    dx, dy, dz, r2 = np.empty(n), np.empty(n), np.empty(n), np.empty(n)
    inv = 1 / box
    energy = 0.0
    for i in range(n):
        xi, yi, zi = x[i], y[i], z[i]
        for j in range(i):  # branch-free, so that it vectorises
            a, b, c = xi - x[j], yi - y[j], zi - z[j]
            a -= box * np.rint(a * inv)
            b -= box * np.rint(b * inv)
            c -= box * np.rint(c * inv)
            dx[j], dy[j], dz[j], r2[j] = a, b, c, a * a + b * b + c * c
        for j in range(i):
            if r2[j] < cutoff * cutoff:
                q = 1 / r2[j]
                s6 = (sigma * sigma * q)**3
                energy += 4 * epsilon * (s6 * s6 - s6)
                f = 24 * epsilon * (2 * s6 * s6 - s6) * q
                F[i, 0] += f * dx[j]
                F[i, 1] += f * dy[j]
                F[i, 2] += f * dz[j]
                F[j, 0] -= f * dx[j]
                F[j, 1] -= f * dy[j]
                F[j, 2] -= f * dz[j]
    return energy, F


def pair_forces(pos, box, epsilon=1.0, sigma=1.0, cutoff=2.5):
    return _forces(pos, box, epsilon, sigma, cutoff)
