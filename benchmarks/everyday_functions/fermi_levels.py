import numpy as np
from scipy.integrate import quad
from scipy.optimize import brentq


def fermi_levels(temperatures, donors, m_eff):
    """Fermi level (eV from the band edge) of a doped semiconductor."""
    def fermi_half(eta):
        # E = u**2 removes the square root at the band edge
        value, _ = quad(lambda u: 2 * u**2 / (1 + np.exp(u**2 - eta)), 0, np.sqrt(max(eta, 0) + 40))
        return 2 / np.sqrt(np.pi) * value

    Ef = np.empty((len(temperatures), len(donors)))
    for i, T in enumerate(temperatures):
        Nc = 2.51e19 * (m_eff * T / 300)**1.5  # cm^-3
        for j, Nd in enumerate(donors):
            # charge neutrality, all donors ionised
            eta = brentq(lambda eta: Nc * fermi_half(eta) / Nd - 1, -12, 60)
            Ef[i, j] = eta * 8.617e-5 * T
    return Ef


def inputs(rng):
    return np.linspace(150, 450, 6), 10**rng.uniform(16.5, 18.7, 6), 0.067
