import math
import numpy as np
from numba import njit


@njit(error_model="numpy")
def _run(rain, et0, taw, sowing, irrigated, p):
    n = taw.size
    depletion = 0.2 * taw
    applied, stress = np.zeros(n), np.zeros(n, np.int64)
    for day in range(rain.shape[0]):
        et = et0[day]
        for i in range(n):
            age, cap, d = day - sowing[i], taw[i], depletion[i]
            growing = (age >= 0) & (age < 130)
            kc = min(0.3 + 0.015 * age, 1.15) if growing else 0.2
            dry = d > p * cap
            ks = (cap - d) / ((1 - p) * cap) if dry else 1.0
            stress[i] += dry & growing
            d = min(max(d + ks * kc * et - rain[day, i], 0.0), cap)
            if irrigated[i] & growing & (d > p * cap):
                applied[i] += d / 0.85
                d = 0.0
            depletion[i] = d
    return applied, stress


def irrigation_demand(rain, et0, taw, sowing, irrigated, p=0.55):
    return _run(rain, et0, taw, sowing, irrigated, p)
