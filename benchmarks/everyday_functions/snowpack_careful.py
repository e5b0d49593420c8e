import math
import numpy as np
from numba import njit


@njit(cache=True, error_model="numpy")
def snowpack(elevation, t_station, precip, melt_factor):
    drop = 0.0065 * (elevation.ravel() - 800.0)
    n = drop.size
    swe = np.zeros(n)
    melt = np.empty(n)
    days = np.zeros(n, np.int64)
    runoff = np.zeros(len(precip))
    for day in range(len(precip)):
        t, p = t_station[day], precip[day]
        rain = 0
        for i in range(n):
            temp = t - drop[i]
            s = swe[i] + (p if temp < 1.0 else 0.0)
            rain += temp >= 1.0
            m = min(melt_factor * temp, s) if temp > 0 else 0.0
            s -= m
            swe[i] = s
            melt[i] = m
            days[i] += s > 5.0
        a = b = c = d = 0.0
        for k in range(n // 4):
            a += melt[4 * k]
            b += melt[4 * k + 1]
            c += melt[4 * k + 2]
            d += melt[4 * k + 3]
        for i in range(n - n % 4, n):
            a += melt[i]
        runoff[day] = (a + b + c + d) / n + p * (rain / n)
    return swe.reshape(elevation.shape), days.reshape(elevation.shape), runoff
