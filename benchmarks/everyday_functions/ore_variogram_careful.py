import math

import numpy as np
from numba import njit


@njit(error_model="numpy")
def ore_variogram(xy, grade, lag, n_lags):
    total = np.zeros(n_lags)
    pairs = np.zeros(n_lags, np.int64)
    reach = n_lags * lag
    for i in range(grade.size):
        x, y, g = xy[i, 0], xy[i, 1], grade[i]
        for j in range(i):
            d = math.sqrt((x - xy[j, 0]) ** 2 + (y - xy[j, 1]) ** 2)
            if 0 < d <= reach:
                k = int(d / lag)
                if d <= k * lag:
                    k -= 1
                elif d > (k + 1) * lag:
                    k += 1
                total[k] += (g - grade[j]) ** 2
                pairs[k] += 1
    gamma = np.full(n_lags, np.nan)
    for k in range(n_lags):
        if pairs[k] >= 30:
            gamma[k] = 0.5 * total[k] / pairs[k]
    return gamma, pairs
