import math

import numpy as np
from numba import njit


@njit(error_model="numpy")
def clipped_stack(frames, dark, flat, n_sigma, n_passes):
    n, ny, nx = frames.shape
    level = flat.mean()
    image = np.empty((ny, nx))
    count = np.empty((ny, nx), np.int64)
    v = np.empty(n)
    for i in range(ny):
        for j in range(nx):
            gain, offset = level / flat[i, j], dark[i, j]
            total = 0.0
            for k in range(n):
                v[k] = (frames[k, i, j] - offset) * gain
                total += v[k]
            m = n
            for _ in range(n_passes):
                mean = total / m
                ss = 0.0
                for k in range(m):
                    ss += (v[k] - mean) ** 2
                limit = n_sigma * math.sqrt(ss / m)
                kept, total = 0, 0.0
                for k in range(m):
                    x = v[k]
                    if abs(x - mean) <= limit:
                        v[kept] = x
                        kept += 1
                        total += x
                if kept == m:
                    break
                m = kept
            image[i, j] = total / m
            count[i, j] = m
    return image, count
