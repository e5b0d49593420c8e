import numpy as np


def ore_variogram(xy, grade, lag, n_lags):
    """Empirical semivariogram of drill-hole grades."""
    offsets = xy[:, None, :] - xy[None, :, :]
    dist = np.sqrt((offsets ** 2).sum(axis=-1))
    sq_diff = (grade[:, None] - grade[None, :]) ** 2
    gamma = np.full(n_lags, np.nan)
    pairs = np.zeros(n_lags, dtype=int)
    for k in range(n_lags):
        in_bin = (dist > k * lag) & (dist <= (k + 1) * lag)
        pairs[k] = in_bin.sum() // 2
        if pairs[k] >= 30:
            gamma[k] = 0.5 * sq_diff[in_bin].mean()
    return gamma, pairs


def inputs(rng):
    xy = rng.uniform(0, 1000, (700, 2))
    grade = 2 + np.sin(xy[:, 0] / 120) * np.cos(xy[:, 1] / 90) + rng.normal(0, 0.2, 700)
    return xy, grade, 25.0, 20
