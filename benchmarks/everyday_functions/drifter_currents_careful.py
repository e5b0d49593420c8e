import math

import numpy as np
from numba import njit


@njit(error_model="numpy")
def _kernel(lat, lon, u, v, cell, min_count):
    slots = dict()
    n = lat.size
    where = np.full(n, -1)
    keys = np.empty((n, 2), np.int64)
    sums = np.empty((n, 4))
    m = 0
    for i in range(n):
        if u[i] * u[i] + v[i] * v[i] > 9.0:
            continue
        a, b = math.floor(lat[i] / cell), math.floor((lon[i] % 360) / cell)
        key = a * 1000000007 + b
        k = slots[key] if key in slots else -1
        if k < 0:
            k = m
            slots[key] = k
            keys[k, 0], keys[k, 1] = a, b
            sums[k] = 0.0
            m += 1
        where[i] = k
        sums[k, 0] += u[i]
        sums[k, 1] += v[i]
        sums[k, 3] += 1
    for k in range(m):
        sums[k, 0] /= sums[k, 3]
        sums[k, 1] /= sums[k, 3]
    for i in range(n):
        k = where[i]
        if k >= 0:
            sums[k, 2] += (u[i] - sums[k, 0]) ** 2 + (v[i] - sums[k, 1]) ** 2
    for k in range(m):
        sums[k, 2] /= 2 * sums[k, 3]
    return keys[:m], sums[:m]


def drifter_currents(lat, lon, u, v, cell, min_count):
    keys, sums = _kernel(lat, lon, u, v, cell, min_count)
    keep = sums[:, 3] >= min_count
    return dict(zip(zip(*keys[keep].T.tolist()), zip(*sums[keep, :3].T.tolist())))
