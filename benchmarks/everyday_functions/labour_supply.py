import math
import numpy as np
from scipy.optimize import minimize_scalar


def make_utility(wage, other, chi, tau, frisch):
    def utility(hours):
        consumption = 0.9 * (wage * hours + other) ** (1 - tau)  # progressive tax
        return math.log(consumption) - chi * hours ** (1 + 1 / frisch) / (1 + 1 / frisch)
    return utility


def labour_supply(wages, other_income, chi, tau=0.18, frisch=0.6):
    """Optimal hours (share of time) per household, and mean welfare."""
    hours = np.empty_like(wages)
    welfare = 0.0
    for i, w in enumerate(wages):
        u = make_utility(w, other_income[i], chi[i], tau, frisch)
        res = minimize_scalar(lambda h: -u(h), bounds=(0.0, 1.0), method="bounded",
                              options={"xatol": 1e-7})
        hours[i] = res.x
        welfare -= res.fun
    return hours, welfare / len(wages)


def inputs(rng):
    n = 900
    return rng.lognormal(1.0, 0.5, n), rng.gamma(2.0, 0.15, n), rng.uniform(5, 14, n)
