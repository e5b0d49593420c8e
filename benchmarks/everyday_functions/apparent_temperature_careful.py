import math

import numpy as np
from numba import njit


import pandas as pd


@njit(error_model="numpy")
def _kernel(temp, wind, humidity):
    out = np.empty(temp.size)
    for i in range(temp.size):
        t, kmh = temp[i], 3.6 * wind[i]
        if t <= 10 and kmh > 4.8:
            out[i] = 13.12 + 0.6215 * t + (0.3965 * t - 11.37) * kmh ** 0.16
        elif t >= 20 and not math.isnan(humidity[i]):
            out[i] = t + 0.5555 * (humidity[i] / 100 * 6.112 * math.exp(17.62 * t / (243.12 + t)) - 10)
        else:
            out[i] = t
    return out


def apparent_temperature(obs):
    out = _kernel(obs["temp_c"].to_numpy(), obs["wind_ms"].to_numpy(), obs["humidity"].to_numpy())
    return pd.Series(out, index=obs.index, copy=False)
