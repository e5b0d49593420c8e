from math import cos, pi, sqrt

import numpy as np
from scipy.integrate import quad
from scipy.optimize import brentq


def K_I(a, stress, width):
    """Centre crack of half length a, secant correction."""
    return stress * sqrt(pi * a / cos(pi * a / width))


def crack_life(stress, a0, toughness, width, C=1.6e-11, m=3.2, R=0.1):
    """Paris law cycles to fracture for each Monte Carlo sample."""
    cycles = np.zeros(len(stress))
    for i in range(len(stress)):
        s, Kc = stress[i], toughness[i]
        a_crit = brentq(lambda a: K_I(a, s, width) - Kc, 1e-6, 0.499 * width)
        if a_crit <= a0[i]:
            continue
        cycles[i], _ = quad(lambda a: 1.0 / (C * ((1 - R) * K_I(a, s, width)) ** m), a0[i], a_crit)
    return cycles


def inputs(rng):
    n = 500
    return rng.normal(120, 15, n), rng.lognormal(np.log(1e-3), 0.4, n), rng.normal(34, 3, n), 0.2
