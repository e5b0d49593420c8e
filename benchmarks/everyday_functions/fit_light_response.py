import numpy as np
from scipy.optimize import curve_fit


def mitscherlich(par, amax, phi, rd):
    return amax * (1 - np.exp(-phi * par / amax)) - rd


def fit_light_response(par, assimilation, noise_floor=0.15):
    """One light curve per leaf (rows). Returns parameters, their SEs and the compensation point."""
    n_leaves = assimilation.shape[0]
    params = np.full((n_leaves, 3), np.nan)
    stderr = np.full((n_leaves, 3), np.nan)
    for leaf in range(n_leaves):
        ok = ~np.isnan(assimilation[leaf])
        if ok.sum() < 6:
            continue
        A = assimilation[leaf, ok]
        try:
            popt, pcov = curve_fit(mitscherlich, par[ok], A, p0=[A.max(), 0.05, 1.0],
                                   sigma=noise_floor + 0.02 * np.abs(A), maxfev=2000)
        except RuntimeError:
            continue
        params[leaf] = popt
        stderr[leaf] = np.sqrt(np.diag(pcov))
    amax, phi, rd = params.T
    lcp = -amax / phi * np.log(1 - rd / amax)  # PAR where A = 0
    return params, stderr, lcp


def inputs(rng):
    n = 220
    par = np.array([0, 20, 50, 100, 150, 250, 400, 600, 800, 1100, 1500, 2000.0])
    A = mitscherlich(par, rng.uniform(8, 28, (n, 1)), rng.uniform(0.035, 0.07, (n, 1)), rng.uniform(0.6, 2, (n, 1)))
    A += rng.normal(0, 1, A.shape) * (0.15 + 0.02 * np.abs(A))
    A[rng.random(A.shape) < 0.04] = np.nan
    A[rng.integers(n), 4:] = np.nan
    return par, A
