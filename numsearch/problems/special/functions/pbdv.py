"""The parabolic cylinder function and its derivative."""

import numpy as np

from numsearch.problems.special.draws import (
    TINY,
    either_sign,
    multiples,
    near_integers,
    one_of,
    stratum,
    uniform,
    up_to,
)
from numsearch.scorers.special import confluent
from numsearch.scorers.special.function import MethodFamily, SpecialFunction

_ORDER = either_sign(up_to(200))
# Beyond 80 every value of the domain has overflowed or underflowed.
_ARGUMENT = either_sign(up_to(80))


def _oscillating(rng: np.random.Generator, count: int) -> tuple[np.ndarray, ...]:
    """Between the turning points, x = 2 sqrt(v + 1/2) and its negative, and a little past them."""
    v = up_to(200)(rng, count)
    return v, 2 * np.sqrt(v + 0.5) * rng.uniform(-1.3, 1.3, count)


FUNCTION = SpecialFunction(
    name="pbdv",
    arguments=("v", "x"),
    ranges={"v": (-200.0, 200.0), "x": (-200.0, 200.0)},
    domain="real v and x up to 200 in size",
    reference=confluent.pbdv,
    real=MethodFamily(
        methods=(
            "cylinder:d_hermite",
            "cylinder:d_asymptotic",
            "cylinder:d_series",
            "cylinder:d_miller",
            "cylinder:d_kummer_recurrence",
        ),
        strata={
            "small": stratum(uniform(-5, 5), uniform(-5, 5)),
            "moderate": stratum(uniform(-30, 30), uniform(-30, 30)),
            "large": stratum(uniform(-200, 200), uniform(-200, 200)),
            "mixed sizes": stratum(_ORDER, _ARGUMENT),
            "oscillating": _oscillating,
            "integers and halves": stratum(
                multiples(0.5, _ORDER), one_of(_ARGUMENT, multiples(1, _ARGUMENT))
            ),
            "near integers": stratum(near_integers(_ORDER), _ARGUMENT),
            "tiny": stratum(one_of(_ORDER, either_sign(TINY)), one_of(_ARGUMENT, either_sign(TINY))),
            "near overflow": stratum(uniform(-200, 200), either_sign(uniform(25, 80))),
        },
        traits=("x", "abs(x)", "v", "abs(v)", "v * x * x", "x * x / (1 + abs(v))"),
        undefined=None,
        last_resorts=("cylinder:d_miller", "cylinder:d_kummer_recurrence"),
        shares={"moderate": 2.0, "large": 2.0},
    ),
    outputs=2,
    brief=(
        "The parabolic cylinder function D_v(x) and its derivative in x. D solves "
        "w'' = (x^2 / 4 - v - 1/2) w and behaves like x^v exp(-x^2 / 4) as x goes to +infinity."
    ),
)
