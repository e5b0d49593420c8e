import numpy as np
from scipy.integrate import quad
from scipy.special import erf


def fragility(sa, median, beta):
    return 0.5 * (1 + erf(np.log(sa / median) / (beta * np.sqrt(2))))


def hazard_density(sa, k0, k1, k2):
    # minus the slope of the second-order hazard fit H = k0 exp(-k2 ln^2 s - k1 ln s)
    x = np.log(sa)
    return k0 * np.exp(-k2 * x**2 - k1 * x) * (2 * k2 * x + k1) / sa


def collapse_risk(medians, betas, hazard, beta_model=0.3, years=50):
    """Probability of collapse in `years` for each building, and the share owed to Sa > 1 g."""
    def integrand(sa, median, beta):
        return fragility(sa, median, beta) * hazard_density(sa, *hazard)

    p_collapse, rare_share = [], []
    for median, beta in zip(medians, betas):
        total_beta = np.hypot(beta, beta_model)
        frequent, _ = quad(integrand, 0.02, 1.0, args=(median, total_beta), epsabs=1e-12, limit=100)
        rare, _ = quad(integrand, 1.0, np.inf, args=(median, total_beta), epsabs=1e-12, limit=100)
        rate = frequent + rare
        p_collapse.append(1 - np.exp(-rate * years))
        rare_share.append(rare / rate)
    return np.array(p_collapse), np.array(rare_share)


def inputs(rng):
    n = 130
    hazard = (float(rng.uniform(1e-4, 4e-4)), float(rng.uniform(2.3, 2.8)), 0.22)
    return rng.lognormal(0.1, 0.4, n), rng.uniform(0.3, 0.55, n), hazard
