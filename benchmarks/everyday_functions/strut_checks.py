import math
from dataclasses import dataclass

import numpy as np


@dataclass
class Strut:
    length: float
    diameter: float
    wall: float
    yield_stress: float
    dead: float
    live: float
    wind: float
    fixed_ends: bool


def strut_checks(struts, combinations):
    """Worst utilisation of each steel tube over the load combinations, and how many fail."""
    worst = []
    for s in struts:
        inner = s.diameter - 2 * s.wall
        area = math.pi / 4 * (s.diameter ** 2 - inner ** 2)
        inertia = math.pi / 64 * (s.diameter ** 4 - inner ** 4)
        length = 0.7 * s.length if s.fixed_ends else s.length
        squash = area * s.yield_stress
        slender = math.sqrt(squash * length ** 2 / (math.pi ** 2 * 210e3 * inertia))
        phi = 0.5 * (1 + 0.21 * (slender - 0.2) + slender ** 2)
        chi = min(1.0, 1 / (phi + math.sqrt(phi ** 2 - slender ** 2)))
        usage = 0.0
        for g, q, w in combinations:
            force = g * s.dead + q * s.live + w * s.wind
            usage = max(usage, force / squash if force > 0 else -force / (chi * squash))
        worst.append(usage)
    return np.array(worst), sum(u > 1 for u in worst)


def inputs(rng):
    n = 8000
    columns = [rng.uniform(1500, 6000, n), rng.uniform(60, 220, n), rng.uniform(3, 10, n),
               rng.choice([235.0, 275.0, 355.0], n), rng.normal(-4e4, 8e4, n), rng.normal(0, 6e4, n),
               rng.normal(0, 5e4, n), rng.random(n) < 0.4]
    struts = [Strut(*row) for row in zip(*(c.tolist() for c in columns))]
    combinations = [(g, q, sign * w) for g in (1.0, 1.35) for sign in (-1, 1)
                    for q, w in ((1.5, 0.9), (1.05, 1.5), (0.0, 1.5))]
    return struts, combinations
