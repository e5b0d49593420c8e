import math

import numpy as np
from scipy import integrate, optimize

C1 = 1.191042e8  # W um^4 / (m^2 sr)
C2 = 14387.77  # um K


def planck(lam, T):
    return C1 / (lam**5 * math.expm1(C2 / (lam * T)))


def pyrometer_temperatures(radiances, band, emissivity, T_wall):
    """True strip temperature from in-band radiance, correcting for the reflected furnace wall."""
    lo, hi = band
    centre, half = (lo + hi) / 2, (hi - lo) / 2
    response = lambda lam: math.exp(-((lam - centre) / (0.8 * half)) ** 4)
    eps = lambda lam: emissivity[0] + emissivity[1] * (lam - centre)

    reflected, _ = integrate.quad(lambda lam: response(lam) * (1 - eps(lam)) * planck(lam, T_wall), lo, hi)

    def emitted(T):
        return integrate.quad(lambda lam: response(lam) * eps(lam) * planck(lam, T), lo, hi, epsrel=1e-7)[0]

    temps = []
    for L in radiances:
        if L - reflected <= emitted(400):  # below range, or sight tube blocked
            temps.append(np.nan)
            continue
        T = optimize.brentq(lambda T: emitted(T) + reflected - L, 400, 2200, xtol=1e-4)
        temps.append(T - 273.15)
    return np.array(temps)


def inputs(rng):
    L = rng.uniform(1500, 16000, 80)
    L[rng.random(80) < 0.05] = 0.0
    return L, (3.0, 5.0), (0.78, -0.03), 820.0
