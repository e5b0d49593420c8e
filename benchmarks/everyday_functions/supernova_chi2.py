import numpy as np
from scipy.integrate import quad

C_KMS = 299792.458


def supernova_chi2(z, mu_obs, mu_err, omegas, w=-1.0, H0=70.0):
    """Chi-square of a Hubble diagram for each matter density (flat wCDM)."""
    chi2 = np.zeros(len(omegas))
    for k, om in enumerate(omegas):
        def E(x):
            return np.sqrt(om * (1 + x)**3 + (1 - om) * (1 + x)**(3 * (1 + w)))

        # comoving distance in Mpc, then the distance modulus
        dc = np.array([quad(lambda x: 1 / E(x), 0, zi)[0] for zi in z]) * C_KMS / H0
        mu = 5 * np.log10((1 + z) * dc) + 25
        chi2[k] = np.sum(((mu_obs - mu) / mu_err)**2)
    return chi2


def inputs(rng):
    z = rng.uniform(0.02, 1.5, 150)
    err = rng.uniform(0.1, 0.25, 150)
    mu = 5 * np.log10(4283 * z * (1 + z) / (1 + 0.28 * z)) + 25 + rng.normal(0, err)
    return z, mu, err, np.linspace(0.1, 0.5, 21), -0.95
