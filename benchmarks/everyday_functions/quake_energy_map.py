import math
from collections import defaultdict


def quake_energy_map(lats, lons, magnitudes, cell, min_events):
    """Equivalent magnitude of all the energy released in each map cell."""
    energy = defaultdict(float)
    counts = {}
    for lat, lon, m in zip(lats, lons, magnitudes):
        if m < 2.0:  # the catalogue is incomplete below this
            continue
        key = (math.floor(lat / cell), math.floor(lon / cell))
        energy[key] += 10**(1.5 * m + 4.8)  # joules
        counts[key] = counts.get(key, 0) + 1
    # leave out cells with too few events
    return {key: (math.log10(e) - 4.8) / 1.5
            for key, e in energy.items() if counts[key] >= min_events}


def inputs(rng):
    n = 70000
    lons = rng.normal(140, 3, n)
    return 37 + 0.7 * (lons - 140) + rng.normal(0, 1.2, n), lons, 1.9 + rng.exponential(0.43, n), 0.5, 5
