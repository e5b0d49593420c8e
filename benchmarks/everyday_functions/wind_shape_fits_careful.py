import math

import numpy as np
from numba import njit


@njit(error_model="numpy")
def wind_shape_fits(speeds, calm):
    # The objective is convex in k: Newton steps on its slope, kept inside a bracket.
    fits = np.empty((len(speeds), 2))
    logs = np.empty(speeds.shape[1])
    for m in range(len(speeds)):
        n, mean_log = 0, 0.0
        for v in speeds[m]:
            if v > calm:
                logs[n] = math.log(v)
                mean_log += logs[n]
                n += 1
        mean_log /= n
        lo, hi, k, s0 = 0.5, 8.0, 2.0, 0.0
        for _ in range(100):
            s0 = s1 = s2 = 0.0
            for i in range(n):
                x = logs[i] - mean_log
                w = math.exp(k * x)
                s0 += w
                s1 += w * x
                s2 += w * x * x
            slope = s1 / s0 - 1 / k
            step = slope / (s2 / s0 - (s1 / s0) ** 2 + 1 / k ** 2)
            if slope > 0:
                hi = k
            else:
                lo = k
            if abs(step) < 1e-8 or hi - lo < 1e-8:
                break
            k = k - step if lo < k - step < hi else 0.5 * (lo + hi)
        fits[m, 0] = k
        fits[m, 1] = math.exp(mean_log) * (s0 / n) ** (1 / k)
    return fits
