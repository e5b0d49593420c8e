import math

import numpy as np
from numba import njit


import pandas as pd

_COLUMNS = pd.Index(["start", "duration", "max_depth", "mean_temp"])


@njit(error_model="numpy")
def _kernel(time, depth, temp, threshold, min_duration):
    out = np.empty((time.size // 2 + 1, 4))
    m = n = 0
    start = deepest = total = 0.0
    for i in range(time.size):
        if depth[i] > threshold:
            if n == 0:
                start, deepest, total = time[i], 0.0, 0.0
            deepest = max(deepest, depth[i])
            total += temp[i]
            n += 1
        elif n:
            if time[i] - start >= min_duration:
                out[m, 0], out[m, 1], out[m, 2], out[m, 3] = start, time[i] - start, deepest, total / n
                m += 1
            n = 0
    return out[:m].copy()


def seal_dives(tag, threshold, min_duration):
    out = _kernel(tag["time"].to_numpy(), tag["depth"].to_numpy(), tag["water_temp"].to_numpy(),
                  threshold, min_duration)
    return pd.DataFrame(out, columns=_COLUMNS, copy=False)
