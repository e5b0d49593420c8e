import math
import numpy as np
from numba import njit


@njit(cache=True, error_model="numpy")
def _fill(sizes, weights, pt, eta, phi, charge, pt_min, bin_width):
    histogram = dict()
    good = np.empty(len(pt), np.int64)
    start = 0
    for e in range(len(sizes)):
        n = 0
        for i in range(start, start + sizes[e]):
            if pt[i] > pt_min and abs(eta[i]) < 2.4:
                good[n] = i
                n += 1
        start += sizes[e]
        for i in range(n):
            for j in range(i + 1, n):
                a, b = good[i], good[j]
                if charge[a] != charge[b]:
                    mass = math.sqrt(2 * pt[a] * pt[b] * (math.cosh(eta[a] - eta[b]) - math.cos(phi[a] - phi[b])))
                    k = int(mass / bin_width)
                    if k not in histogram:
                        histogram[k] = 0.0
                    histogram[k] += weights[e]
    return np.array(list(histogram.keys())), np.array(list(histogram.values()))


def dimuon_spectrum(events, pt_min, bin_width):
    muons = [m for e in events for m in e["muons"]]
    columns = [np.fromiter([m[c] for m in muons], float, len(muons)) for c in ("pt", "eta", "phi", "charge")]
    sizes = np.array([len(e["muons"]) for e in events], np.int64)
    weights = np.array([e["weight"] for e in events], float)
    keys, values = _fill(sizes, weights, *columns, pt_min, bin_width)
    return dict(zip(keys.tolist(), values.tolist()))
