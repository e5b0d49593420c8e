import numpy as np
from scipy.optimize import minimize_scalar


def wind_shape_fits(speeds, calm):
    """Maximum-likelihood Weibull shape and scale of the wind speeds at each mast."""
    fits = []
    for record in speeds:
        v = record[record > calm]
        mean_log = np.mean(np.log(v))

        def neg_log_likelihood(k):
            return np.log(np.mean(v ** k)) - np.log(k) - (k - 1) * mean_log

        res = minimize_scalar(neg_log_likelihood, bounds=(0.5, 8), method="bounded",
                              options={"xatol": 1e-7})
        scale = np.mean(v ** res.x) ** (1 / res.x)
        fits.append((res.x, scale))
    return np.array(fits)


def inputs(rng):
    shape = rng.uniform(1.5, 3.0, (300, 1))
    return rng.uniform(5, 10, (300, 1)) * rng.weibull(shape, (300, 240)), 0.5
