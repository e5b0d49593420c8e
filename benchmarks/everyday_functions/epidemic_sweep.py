import numpy as np
from scipy.integrate import odeint


def seir(y, t, beta, sigma, gamma):
    S, E, I, R = y
    return [-beta * S * I, beta * S * I - sigma * E, sigma * E - gamma * I, gamma * I]


def epidemic_sweep(r0_values, infectious_days, latent_days):
    """Peak prevalence and attack rate of an SEIR epidemic over a parameter grid."""
    t = np.linspace(0, 300, 301)
    y0 = [0.999, 0.001, 0.0, 0.0]  # fractions of the population
    peak = np.zeros((len(r0_values), len(infectious_days)))
    attack = np.zeros_like(peak)
    for i, r0 in enumerate(r0_values):
        for j, days in enumerate(infectious_days):
            sol = odeint(seir, y0, t, args=(r0 / days, 1 / latent_days, 1 / days))
            peak[i, j] = sol[:, 2].max()
            attack[i, j] = sol[-1, 3]
    return peak, attack


def inputs(rng):
    return np.sort(rng.uniform(1.4, 4, 12)), np.linspace(3, 10, 8), 4.0
