import numpy as np
from scipy.optimize import brentq


def constants(T, S):
    pK1 = 3633.86 / T - 61.2172 + 9.6777 * np.log(T) - 0.011555 * S + 0.0001152 * S**2
    pK2 = 471.78 / T + 25.929 - 3.16967 * np.log(T) - 0.01781 * S + 0.0001122 * S**2
    return 10**-pK1, 10**-pK2, 10**-(8.6 + 0.0123 * (298.15 - T)), 10**-(13.22 + 0.042 * (298.15 - T))


def seawater_ph(alk, dic, temp, sal):
    """pH and carbonate ion (umol/kg) for bottle samples."""
    pH, co3 = [], []
    for TA, DIC, t, S in zip(alk * 1e-6, dic * 1e-6, temp, sal):
        K1, K2, KB, KW = constants(t + 273.15, S)
        BT = 0.0004157 * S / 35

        def balance(x):
            h = 10**-x
            carb = DIC * K1 * (h + 2 * K2) / (h * h + K1 * h + K1 * K2)
            return carb + BT * KB / (KB + h) + KW / h - h - TA

        pH.append(brentq(balance, 6, 9.5))
        h = 10**-pH[-1]
        co3.append(1e6 * DIC * K1 * K2 / (h * h + K1 * h + K1 * K2))
    return np.array(pH), np.array(co3)


def inputs(rng):
    n = 2000
    alk = rng.normal(2320, 40, n)
    return alk, alk - rng.uniform(60, 350, n), rng.uniform(1, 29, n), rng.normal(35, 0.8, n)
