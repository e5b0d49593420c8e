import numpy as np
from scipy.integrate import solve_ivp


def species_competition(n0, growth, competition, seasonality, years):
    """Lotka-Volterra community with seasonal growth; abundances and diversity."""
    def dndt(t, n, r, A):
        season = 1 + seasonality * np.sin(2 * np.pi * t)
        return r * n * (season - A @ n) + 1e-4  # a trickle of immigrants

    months = np.linspace(0, years, 12 * years + 1)
    sol = solve_ivp(dndt, (0, years), n0, args=(growth, competition),
                    t_eval=months, rtol=1e-8, atol=1e-10)
    # Shannon diversity, month by month
    share = sol.y / sol.y.sum(axis=0)
    shannon = -np.sum(share * np.log(share), axis=0)
    return sol.y, shannon


def inputs(rng):
    n = 15
    A = rng.uniform(0, 0.4, (n, n))
    np.fill_diagonal(A, 1.0)
    return rng.uniform(0.05, 0.3, n), rng.uniform(0.8, 2.5, n), A, 0.5, 30
