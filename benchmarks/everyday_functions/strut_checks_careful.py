import math

import numpy as np
from numba import njit


from itertools import chain
from operator import attrgetter

_FIELDS = attrgetter("length", "diameter", "wall", "yield_stress", "dead", "live", "wind", "fixed_ends")


@njit(error_model="numpy")
def _kernel(s, c):
    worst = np.empty(len(s))
    failed = 0
    for i in range(len(s)):
        d = s[i, 1]
        inner = d - 2 * s[i, 2]
        squash = math.pi / 4 * (d ** 2 - inner ** 2) * s[i, 3]
        inertia = math.pi / 64 * (d ** 4 - inner ** 4)
        length = 0.7 * s[i, 0] if s[i, 7] else s[i, 0]
        slender = math.sqrt(squash * length ** 2 / (math.pi ** 2 * 210e3 * inertia))
        phi = 0.5 * (1 + 0.21 * (slender - 0.2) + slender ** 2)
        chi = min(1.0, 1 / (phi + math.sqrt(phi ** 2 - slender ** 2)))
        pull = push = 0.0
        for k in range(len(c)):
            force = c[k, 0] * s[i, 4] + c[k, 1] * s[i, 5] + c[k, 2] * s[i, 6]
            pull, push = max(pull, force), max(push, -force)
        worst[i] = max(pull, push / chi) / squash
        failed += worst[i] > 1
    return worst, failed


def strut_checks(struts, combinations):
    table = np.fromiter(chain.from_iterable(map(_FIELDS, struts)), np.float64, 8 * len(struts))
    return _kernel(table.reshape(-1, 8), np.array(combinations, dtype=np.float64).reshape(-1, 3))
