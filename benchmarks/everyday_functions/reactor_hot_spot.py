import numpy as np
from scipy.integrate import odeint


def reactor_hot_spot(wall_temps, feeds, cooling, length):
    """Peak temperature and product yield of a cooled tubular reactor running A -> B -> C."""
    def balances(y, z, t_wall):
        a, b, T = y
        r1 = 0.9 * np.exp(-9000 * (1 / T - 1 / 600)) * a
        r2 = 0.12 * np.exp(-11000 * (1 / T - 1 / 600)) * b
        return [-r1, r1 - r2, 90 * r1 + 120 * r2 - cooling * (T - t_wall)]

    z = np.linspace(0, length, 61)
    peak = np.zeros((len(wall_temps), len(feeds)))
    product = np.zeros_like(peak)
    for i, t_wall in enumerate(wall_temps):
        for j, feed in enumerate(feeds):
            profile = odeint(balances, [feed, 0.0, t_wall], z, args=(t_wall,))
            peak[i, j] = profile[:, 2].max()
            product[i, j] = profile[-1, 1] / feed
    return peak, product


def inputs(rng):
    return np.sort(rng.uniform(570, 615, 12)), np.linspace(0.4, 1.0, 8), rng.uniform(5, 6), 3.0
