import math

import numpy as np
from numba import njit


@njit(error_model="numpy")
def hillshade(dem, cell, azimuth_deg, altitude_deg):
    ny, nx = dem.shape
    zenith, azimuth = math.radians(90 - altitude_deg), math.radians(450 - azimuth_deg)
    lz = math.cos(zenith)
    lx, ly = math.sin(zenith) * math.cos(azimuth), math.sin(zenith) * math.sin(azimuth)
    shade = np.empty((ny - 2, nx - 2))
    scale = 1 / (8 * cell)
    land = steep = 0
    for i in range(ny - 2):
        a, b, c = dem[i], dem[i + 1], dem[i + 2]
        for j in range(nx - 2):
            gx = ((a[j + 2] + 2 * b[j + 2] + c[j + 2]) - (a[j] + 2 * b[j] + c[j])) * scale
            gy = ((c[j] + 2 * c[j + 1] + c[j + 2]) - (a[j] + 2 * a[j + 1] + a[j + 2])) * scale
            g2 = gx * gx + gy * gy
            s = (lz - lx * gx + ly * gy) / math.sqrt(1 + g2)
            dry = b[j + 1] > 0
            shade[i, j] = 255 * min(max(s, 0.0), 1.0) if dry else 0.0
            land += dry
            steep += dry & (g2 > 1 / 3)
    return shade, steep / land
