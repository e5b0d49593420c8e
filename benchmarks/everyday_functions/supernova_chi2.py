import numpy as np
from scipy import integrate

c_kms = 299792.458


def supernova_chi2(z, mu_obs, sigma, Om_grid, w_grid, H0=70.):
    chi2 = np.zeros((len(Om_grid), len(w_grid)))
    for i, Om in enumerate(Om_grid):
        for j, w in enumerate(w_grid):
            E = lambda x: np.sqrt(Om*(1+x)**3 + (1-Om)*(1+x)**(3*(1+w)))
            dC = np.array([integrate.quad(lambda x: 1/E(x), 0, zi)[0] for zi in z])
            mu = 5*np.log10((1+z)*dC*c_kms/H0) + 25
            chi2[i, j] = np.sum(((mu_obs - mu)/sigma)**2)
    return chi2


def inputs(rng):
    z = rng.uniform(0.02, 1.3, 60)
    sigma = rng.uniform(0.1, 0.2, z.size)
    mu = 5*np.log10(c_kms/70*z*(1 + 0.77*z - 0.22*z**2)) + 25 + rng.normal(0, sigma)
    return z, mu, sigma, np.linspace(0.15, 0.45, 6), np.linspace(-1.3, -0.7, 6)
