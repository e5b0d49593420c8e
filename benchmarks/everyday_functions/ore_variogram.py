import numpy as np


def ore_variogram(xy, grade, lag, nlags, azimuth, tol_deg=22.5):
    # directional experimental variogram of drill-hole grades
    d = xy[:, None, :] - xy[None, :, :]
    dist = np.sqrt((d ** 2).sum(axis=-1))
    az = np.radians(azimuth)
    along = np.abs(d[..., 0] * np.sin(az) + d[..., 1] * np.cos(az))
    in_cone = along >= dist * np.cos(np.radians(tol_deg))
    sq = (grade[:, None] - grade[None, :]) ** 2

    gamma = np.full(nlags, np.nan)
    npairs = np.zeros(nlags, dtype=int)
    for k in range(nlags):
        sel = in_cone & (dist > k * lag) & (dist <= (k + 1) * lag)
        npairs[k] = sel.sum() // 2
        if npairs[k] > 0:
            gamma[k] = 0.5 * sq[sel].mean()
    return gamma, npairs


def inputs(rng):
    xy = rng.uniform(0, 1000, (900, 2))
    grade = np.exp(0.5 * np.sin(xy[:, 0] / 120) + rng.normal(0, 0.3, len(xy)))
    return xy, grade, 25.0, 20, 60.0
