import math
import numpy as np
from numba import njit


@njit
def _run(xy, grade, lag, nlags, azimuth, tol_deg):
    sa, ca = math.sin(math.radians(azimuth)), math.cos(math.radians(azimuth))
    ct = math.cos(math.radians(tol_deg))
    gamma, npairs = np.zeros(nlags), np.zeros(nlags, np.int64)
    for i in range(len(grade)):
        for j in range(i):
            dx, dy = xy[i, 0] - xy[j, 0], xy[i, 1] - xy[j, 1]
            dist = math.sqrt(dx * dx + dy * dy)
            if abs(dx * sa + dy * ca) >= dist * ct:
                k = math.ceil(dist / lag) - 1
                if 0 <= k < nlags:
                    gamma[k] += (grade[i] - grade[j]) ** 2
                    npairs[k] += 1
    for k in range(nlags):
        gamma[k] = 0.5 * gamma[k] / npairs[k] if npairs[k] else np.nan
    return gamma, npairs


def ore_variogram(xy, grade, lag, nlags, azimuth, tol_deg=22.5):
    return _run(xy, grade, lag, nlags, azimuth, tol_deg)
