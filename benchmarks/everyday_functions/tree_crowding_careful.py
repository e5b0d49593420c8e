import math
import numpy as np
from numba import njit


@njit(cache=True, error_model="numpy")
def _hegyi(x, y, dbh, species, radius):
    out = np.zeros(len(x))
    for i in range(len(x)):
        for j in range(i):
            d2 = (x[i] - x[j])**2 + (y[i] - y[j])**2
            if d2 < radius * radius:
                w = (1.0 if species[i] == species[j] else 0.6) / max(math.sqrt(d2), 0.5)
                out[i] += w * dbh[j]
                out[j] += w * dbh[i]
    return out / dbh


def tree_crowding(trees, radius):
    living = [t for t in trees if t.alive]
    codes = {}
    species = np.array([codes.setdefault(t.species, len(codes)) for t in living], dtype=np.int64)
    return _hegyi(np.array([t.x for t in living], float), np.array([t.y for t in living], float),
                  np.array([t.dbh for t in living], float), species, radius)
