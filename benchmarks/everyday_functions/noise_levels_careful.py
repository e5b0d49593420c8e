import math
import numpy as np
from numba import njit


@njit
def _run(src, homes, alpha):
    out = np.empty(len(homes))
    k = math.log(10.0) / 10
    for i in range(len(homes)):
        x, y, z, screened = homes[i, 0], homes[i, 1], homes[i, 2], homes[i, 3] != 0.0
        total = 0.0
        for j in range(len(src)):
            d2 = max((src[j, 0] - x) ** 2 + (src[j, 1] - y) ** 2 + (src[j, 2] - z) ** 2, 1.0)
            d = math.sqrt(d2)
            level = src[j, 3] + 5 * src[j, 4] - 8 - alpha * d - max(0.0, 4.8 - (src[j, 2] + z) * (17 * d + 300) / d2)
            if screened and src[j, 2] < 10:
                level -= 7
            total += math.exp(k * level) / d2
        out[i] = 10 * math.log10(total)
    return out


def noise_levels(sources, homes, alpha=0.002):
    s = np.array([(s.x, s.y, s.height, s.lw, s.tonal) for s in sources], dtype=float).reshape(-1, 5)
    h = np.array([(h.x, h.y, h.height, h.screened) for h in homes], dtype=float).reshape(-1, 4)
    return _run(s, h, alpha).tolist()
