import numpy as np
from scipy.optimize import brentq


def bubble_points(x_values, pressure, antoine, a12, a21):
    """Boiling temperature and vapour composition of a non-ideal binary liquid."""
    def p_sat(i, T):
        A, B, C = antoine[i]
        return 10 ** (A - B / (T + C))

    temps, vapour = [], []
    for x1 in x_values:
        x2 = 1 - x1
        g1 = np.exp(x2 ** 2 * (a12 + 2 * (a21 - a12) * x1))
        g2 = np.exp(x1 ** 2 * (a21 + 2 * (a12 - a21) * x2))
        T = brentq(lambda T: x1 * g1 * p_sat(0, T) + x2 * g2 * p_sat(1, T) - pressure, 20, 150)
        temps.append(T)
        vapour.append(x1 * g1 * p_sat(0, T) / pressure)
    return np.array(temps), np.array(vapour)


def inputs(rng):
    antoine = np.array([[8.20417, 1642.89, 230.3], [8.07131, 1730.63, 233.426]])
    return rng.uniform(0.01, 0.99, 900), rng.uniform(700, 780), antoine, 1.60, 0.79
