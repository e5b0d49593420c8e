import numpy as np
from scipy.integrate import quad


def metal_resistivity(temperatures, debye_temps, residual, strength):
    """Resistivity against temperature for several samples, from phonon scattering."""
    def integrand(x):
        return x ** 5 / ((np.exp(x) - 1) * (1 - np.exp(-x)))

    rho = np.zeros((len(debye_temps), len(temperatures)))
    for i, theta in enumerate(debye_temps):
        for j, T in enumerate(temperatures):
            integral, _ = quad(integrand, 0, theta / T)
            rho[i, j] = residual[i] + strength * (T / theta) ** 5 * integral
    return rho


def inputs(rng):
    return np.linspace(8, 400, 160), rng.uniform(160, 450, 12), rng.uniform(0.005, 0.05, 12), 7.9
