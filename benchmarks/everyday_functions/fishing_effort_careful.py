import math
import numpy as np
from numba import njit
from numba import types
from numba.typed import Dict
from operator import itemgetter


_KEY = types.UniTuple(types.int64, 3)


@njit
def _run(mmsi, time, lat, lon, cell):
    last = Dict.empty(types.int64, types.int64)
    slot = Dict.empty(_KEY, types.int64)
    keys, effort = np.empty((mmsi.size, 3), np.int64), np.empty(mmsi.size)
    n = 0
    for i in range(mmsi.size):
        last_seen = last.setdefault(mmsi[i], i)
        if last_seen == i:
            continue
        last[mmsi[i]] = i
        hours = (time[i] - time[last_seen]) / 3600
        if not 0 < hours <= 2:
            continue
        north = 60 * (lat[i] - lat[last_seen])
        east = 60 * (lon[i] - lon[last_seen]) * math.cos(math.radians(lat[i]))
        if 1.5 <= math.sqrt(north * north + east * east) / hours <= 5:
            key = (math.floor(lat[i] / cell), math.floor(lon[i] / cell), time[i] // 604800)
            k = slot.setdefault(key, n)
            if k == n:
                keys[n, 0], keys[n, 1], keys[n, 2] = key
                effort[n] = 0.0
                n += 1
            effort[k] += hours
    return keys[:n], effort[:n]


def fishing_effort(pings, cell_deg=0.25):
    def column(name, dtype):
        return np.fromiter(map(itemgetter(name), pings), dtype, len(pings))
    keys, effort = _run(column("mmsi", np.int64), column("time", np.int64),
                        column("lat", np.float64), column("lon", np.float64), cell_deg)
    return dict(zip(zip(*keys.T.tolist()), effort.tolist()))
