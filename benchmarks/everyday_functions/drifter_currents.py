import math
from collections import defaultdict


def drifter_currents(lat, lon, u, v, cell, min_count):
    """Mean current and eddy kinetic energy in each map cell visited by drifting buoys."""
    boxes = defaultdict(list)
    for la, lo, east, north in zip(lat, lon, u, v):
        if math.hypot(east, north) > 3.0:  # bad position fix
            continue
        key = (math.floor(la / cell), math.floor((lo % 360) / cell))
        boxes[key].append((east, north))

    currents = {}
    for key, samples in boxes.items():
        n = len(samples)
        if n < min_count:
            continue
        mean_u = sum(s[0] for s in samples) / n
        mean_v = sum(s[1] for s in samples) / n
        eke = sum((a - mean_u) ** 2 + (b - mean_v) ** 2 for a, b in samples) / (2 * n)
        currents[key] = (mean_u, mean_v, eke)
    return currents


def inputs(rng):
    n = 30000
    u, v = rng.normal(0.2, 0.3, n), rng.normal(0.05, 0.25, n)
    u[rng.random(n) < 0.01] = 9.9
    return rng.normal(35, 6, n), rng.normal(-40, 14, n), u, v, 2.0, 5
