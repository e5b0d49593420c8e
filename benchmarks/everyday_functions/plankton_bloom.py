import numpy as np
from scipy.integrate import odeint

VMAX = 1.0     # 1/d
KN = 0.8       # mmol N/m3
MIXING = 0.03  # 1/d


def npz(y, t, graze, deep_n):
    N, P, Z = y
    light = 0.55 - 0.4 * np.cos(2 * np.pi * t / 365)
    uptake = VMAX * light * N / (KN + N) * P
    grazing = graze * P**2 / (1 + P**2) * Z
    dN = -uptake + 0.3 * grazing + 0.05 * P + MIXING * (deep_n - N)
    dP = uptake - grazing - (0.05 + MIXING) * P
    dZ = 0.7 * grazing - 0.2 * Z**2 - 0.05 * Z
    return dN, dP, dZ


def plankton_bloom(grazing_rates, deep_nitrate):
    """Bloom peak and annual mean zooplankton at each station."""
    days = np.arange(0.0, 366.0)
    peak = np.zeros(len(grazing_rates))
    zoo = np.zeros(len(grazing_rates))
    for k in range(len(grazing_rates)):
        y = odeint(npz, [deep_nitrate[k], 0.1, 0.1], days, args=(grazing_rates[k], deep_nitrate[k]))
        peak[k] = y[:, 1].max()
        zoo[k] = y[:, 2].mean()
    return peak, zoo


def inputs(rng):
    return rng.uniform(0.4, 0.9, 20), rng.uniform(3, 8, 20)
