import numpy as np
from scipy.optimize import brentq

g = 9.81


def section(y, b, m, n, Q):
    """Velocity head and friction slope of a trapezoidal section."""
    A = (b + m * y) * y
    R = A / (b + 2 * y * np.sqrt(1 + m**2))
    v = Q / A
    return v**2 / (2 * g), (n * v) ** 2 / R ** (4 / 3)


def backwater_profiles(chainage, bed, width, flows, weir_height, m=1.5, n=0.03):
    # standard step method, working upstream from the weir
    levels = np.zeros((len(flows), len(chainage)))
    for k, Q in enumerate(flows):
        y = weir_height + (Q / (1.7 * width[0])) ** (2 / 3)
        levels[k, 0] = bed[0] + y
        for i in range(1, len(chainage)):
            b = width[i]
            L = chainage[i] - chainage[i - 1]
            hv1, sf1 = section(y, width[i - 1], m, n, Q)
            yc = brentq(lambda d: Q**2 * (b + 2 * m * d) - g * ((b + m * d) * d) ** 3, 0.01, 20)

            def energy_balance(d):
                hv2, sf2 = section(d, b, m, n, Q)
                return bed[i] + d + hv2 - (levels[k, i - 1] + hv1 + 0.5 * (sf1 + sf2) * L)

            try:
                y = brentq(energy_balance, yc, 20, xtol=1e-6)
            except ValueError:
                y = yc  # no subcritical solution, assume critical depth
            levels[k, i] = bed[i] + y
    return levels


def inputs(rng):
    n = 120
    chainage = np.cumsum(rng.uniform(30, 70, n))
    bed = 40 + 0.0012 * chainage + rng.normal(0, 0.04, n)
    bed[80:] += 2.5
    return chainage, bed, rng.uniform(9, 13, n), [5.0, 10.0, 18.0, 25.0, 40.0, 55.0, 70.0, 95.0], 1.8
