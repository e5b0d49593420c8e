"""Where the Gauss function 2F1(a, b; c; z) has no finite value of z's kind."""

import math
from typing import Any

import numpy as np

from numsearch.seeds.special.compiled import compiled
from numsearch.seeds.special.double_double import add_float, two_sum
from numsearch.seeds.special.gauss_forms import degree
from numsearch.seeds.special.powers import is_complex


@compiled
def undefined(a: float, b: float, c: float, z: Any) -> bool:
    """True at a pole in c, at z = 1 where the series diverges, and for real z on the cut z > 1."""
    last, pole = min(degree((a, 0.0)), degree((b, 0.0))), degree((c, 0.0))
    if last < math.inf or pole < math.inf:
        return last > pole
    if z == 1.0:
        return add_float(two_sum(c, -a), -b)[0] <= 0.0
    if is_complex(z) or z.real < 1.0:
        return False
    # Euler's transformation may show a rational function, which has no cut (DLMF 15.8.1).
    return not (
        (b == np.rint(b) and degree(two_sum(c, -a)) < math.inf)
        or (a == np.rint(a) and degree(two_sum(c, -b)) < math.inf)
    )
