import math

import numpy as np
from numba import njit


@njit(inline="always")
def _bond(r, f, i):
    return r[f, i + 1, 0] - r[f, i, 0], r[f, i + 1, 1] - r[f, i, 1], r[f, i + 1, 2] - r[f, i, 2]


@njit(inline="always")
def _cross(a, b):
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@njit(inline="always")
def _dot(a, b):
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@njit(error_model="numpy")
def backbone_torsions(frames):
    n_frames, n = frames.shape[0], frames.shape[1] - 3
    angles = np.empty((n_frames, n))
    trans = np.empty(n_frames)
    for f in range(n_frames):
        b1, b2 = _bond(frames, f, 0), _bond(frames, f, 1)
        n1 = _cross(b1, b2)
        count = 0
        for i in range(n):
            b3 = _bond(frames, f, i + 2)
            n2 = _cross(b2, b3)
            a = math.degrees(math.atan2(math.sqrt(_dot(b2, b2)) * _dot(b1, n2), _dot(n1, n2)))
            angles[f, i] = a
            count += abs(a) > 120
            b1, b2, n1 = b2, b3, n2
        trans[f] = count / n
    return angles, trans
