import math
import numpy as np
from numba import njit
import pandas as pd


_CODE = {"road": 0, "rail": 1, "sea": 2, "air": 3}
_RATE = np.array([0.105 * 1.25, 0.028 * 1.35, 0.016 * 1.6, 0.602 * 1.05])


@njit
def _run(mode, la1, lo1, la2, lo2, tonnes, load, chilled):
    out = np.empty(mode.size)
    for i in range(mode.size):
        p, q = math.radians(la1[i]), math.radians(la2[i])
        a = math.sin((q - p) / 2) ** 2 + math.cos(p) * math.cos(q) * math.sin(math.radians(lo2[i] - lo1[i]) / 2) ** 2
        co2 = 2 * 6371 * math.asin(math.sqrt(a)) * _RATE[mode[i]] * tonnes[i]
        if not math.isnan(load[i]):
            co2 *= 0.6 / load[i]
        out[i] = co2 * 1.2 if chilled[i] and mode[i] != 3 else co2
    return out


def freight_emissions(shipments):
    mode = np.fromiter(map(_CODE.__getitem__, shipments["mode"].tolist()), np.int64, len(shipments))
    cols = [shipments[c].to_numpy() for c in
            ("lat_from", "lon_from", "lat_to", "lon_to", "tonnes", "load_factor", "chilled")]
    return pd.Series(_run(mode, *cols), index=shipments.index)
