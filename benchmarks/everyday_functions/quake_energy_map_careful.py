import math
import numpy as np
from numba import njit


@njit(cache=True, error_model="numpy")
def _cells(lats, lons, magnitudes, cell, min_events):
    n = len(lats)
    slots = dict()
    rows, cols = np.empty(n, np.int64), np.empty(n, np.int64)
    energy, counts = np.empty(n), np.empty(n, np.int64)
    used = 0
    for i in range(n):
        if magnitudes[i] < 2.0:
            continue
        a, b = math.floor(lats[i] / cell), math.floor(lons[i] / cell)
        key = a * 4294967311 + b
        if key in slots:
            k = slots[key]
        else:
            k = used
            slots[key] = k
            rows[k], cols[k], energy[k], counts[k] = a, b, 0.0, 0
            used += 1
        energy[k] += math.exp(math.log(10.0) * (1.5 * magnitudes[i] + 4.8))
        counts[k] += 1
    keep = np.nonzero(counts[:used] >= min_events)[0]
    return rows[keep], cols[keep], (np.log10(energy[keep]) - 4.8) / 1.5


def quake_energy_map(lats, lons, magnitudes, cell, min_events):
    rows, cols, values = _cells(lats, lons, magnitudes, cell, min_events)
    return dict(zip(zip(rows.tolist(), cols.tolist()), values.tolist()))
