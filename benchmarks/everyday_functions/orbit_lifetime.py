import math
import numpy as np
from scipy.integrate import solve_ivp

MU = 398600.4418  # km3/s2
RE = 6378.137


def density(h):
    return 2.8e-10 * (h / 200.0) ** -6.3  # kg/m3, power law fit to the thermosphere


def orbit_lifetime(altitudes, ballistic, max_days=3650.0):
    """Days until a circular orbit decays to 180 km; NaN if it outlives max_days."""
    def reentry(t, y):
        return y[0] - 180.0
    reentry.terminal = True
    reentry.direction = -1

    life = np.full((len(altitudes), len(ballistic)), np.nan)
    for i, h0 in enumerate(altitudes):
        for j, B in enumerate(ballistic):
            def decay(t, y):
                h = max(y[0], 100.0)
                activity = 1 + 0.5 * math.sin(2 * math.pi * t / 4018)
                return [-86400e3 * activity * density(h) / B * math.sqrt(MU * (RE + h))]
            sol = solve_ivp(decay, [0, max_days], [h0], events=reentry, rtol=1e-7, atol=1e-7)
            if sol.status == 1:
                life[i, j] = sol.t_events[0][0]
    return life


def inputs(rng):
    return np.linspace(300, 560, 5), rng.uniform(30, 120, 4)
