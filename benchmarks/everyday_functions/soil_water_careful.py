import math
import numpy as np
from numba import njit
import pandas as pd

_COLUMNS = pd.Index(["store", "et", "irrigation", "drainage"])


@njit(cache=True, error_model="numpy")
def _bucket(tmin, tmax, radiation, rain, capacity, crop_factor):
    out = np.empty((4, len(rain)))
    store = capacity
    for i in range(len(rain)):
        et0 = 0.0023 * 0.408 * radiation[i] * ((tmax[i] + tmin[i]) / 2 + 17.8) * math.sqrt(tmax[i] - tmin[i])
        et = crop_factor * et0 * min(1.0, store / (0.5 * capacity))
        irrigation = 25.0 if store < 0.35 * capacity else 0.0
        store += rain[i] + irrigation - et
        drainage = max(0.0, store - capacity)
        store -= drainage
        out[0, i], out[1, i], out[2, i], out[3, i] = store, et, irrigation, drainage
    return out


def soil_water(weather, capacity, crop_factor):
    columns = [weather[c].to_numpy() for c in ("tmin", "tmax", "radiation", "rain")]
    out = _bucket(*columns, float(capacity), crop_factor)
    return pd.DataFrame(out.T, index=weather.index, columns=_COLUMNS, copy=False)
