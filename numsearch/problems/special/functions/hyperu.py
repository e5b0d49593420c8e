"""Tricomi's confluent hypergeometric function."""

import numpy as np

from numsearch.problems.special.draws import (
    CONFLUENT_COMPLEX,
    FAR,
    TINY,
    either_sign,
    log_uniform,
    multiples,
    near_integers,
    negative,
    one_of,
    stratum,
    uniform,
    up_to,
)
from numsearch.scorers.special import all_complex, confluent
from numsearch.scorers.special.function import MethodFamily, SpecialFunction

_ANY = either_sign(up_to(200))
_WHOLE = multiples(1, _ANY)
_COMPLEX_SLOW = (
    "complex_tricomi:u_complex_descent",
    "complex_tricomi:u_complex_reflection",
    "complex_tricomi:u_complex_recurrence",
    "complex_tricomi:u_complex_asymptotic_wide",
    "complex_tricomi:u_complex_connection_wide",
    "complex_tricomi:u_complex_recurrence_wide",
)
_ARGUMENT = one_of(up_to(200), log_uniform(1e-3, 200))


def _terminating(rng: np.random.Generator, count: int) -> tuple[np.ndarray, ...]:
    """a or a - b + 1 is zero or a negative integer."""
    degree, b = np.floor(up_to(200)(rng, count)), one_of(_ANY, multiples(0.5, _ANY))(rng, count)
    a = np.where((rng.random(count) < 0.5) & (b - 1 - degree >= -200), b - 1 - degree, -degree)
    return a, b, _ARGUMENT(rng, count)


def _tiny_argument(rng: np.random.Generator, count: int) -> tuple[np.ndarray, ...]:
    """With zero itself, where U is finite there."""
    a, b, x = stratum(_ANY, one_of(_ANY, _WHOLE, uniform(-2, 3)), TINY)(rng, count)
    return a, b, np.where((b < 1) & (rng.random(count) < 0.2), 0.0, x)


FUNCTION = SpecialFunction(
    name="hyperu",
    arguments=("a", "b", "x"),
    ranges={"a": (-200.0, 200.0), "b": (-200.0, 200.0), "x": (0.0, 200.0)},
    domain="real a and b up to 200 in size, and x from 0 to 200, and also up to 1e12",
    reference=confluent.hyperu,
    real=MethodFamily(
        methods=(
            "kummer_u:u_at_zero",
            "kummer_u:u_asymptotic",
            "kummer_u:u_laguerre",
            "kummer_u:u_connection",
            "kummer_u:u_limit_series",
            "kummer_u:u_recurrence",
        ),
        strata={
            "small": stratum(uniform(-5, 5), uniform(-5, 5), uniform(0, 5)),
            "moderate": stratum(uniform(-30, 30), uniform(-30, 30), uniform(0, 40)),
            "large": stratum(uniform(-200, 200), uniform(-200, 200), uniform(0, 200)),
            "mixed sizes": stratum(_ANY, _ANY, _ARGUMENT),
            "oscillating": stratum(negative(up_to(200)), _ANY, up_to(200)),
            "integer b": stratum(_ANY, _WHOLE, _ARGUMENT),
            "near integers": stratum(one_of(_ANY, near_integers(_ANY)), near_integers(_ANY), _ARGUMENT),
            "integers and halves": stratum(multiples(0.5, _ANY), multiples(0.5, _ANY), _ARGUMENT),
            "terminating": _terminating,
            "tiny argument": _tiny_argument,
            "tiny parameters": stratum(*[one_of(_ANY, _WHOLE, either_sign(TINY))] * 2, _ARGUMENT),
            "near overflow": stratum(either_sign(uniform(110, 190)), _ANY, _ARGUMENT),
            "far argument": stratum(_ANY, _ANY, FAR),
        },
        traits=("x", "a", "b", "a - b", "abs(a) * x", "abs(a * (a - b + 1)) / x", "x / (1 + abs(b))"),
        undefined="kummer_u:u_undefined",
        last_resorts=("kummer_u:u_at_zero", "kummer_u:u_recurrence"),
        shares={"moderate": 2.0, "large": 2.0},
        needs={"kummer_u:u_at_zero": "x == 0", "kummer_u:u_limit_series": "abs((b + 0.5) % 1 - 0.5) < 0.01"},
    ),
    all_complex=MethodFamily(
        methods=(
            "complex_tricomi:u_complex_asymptotic",
            "complex_tricomi:u_complex_connection",
            "complex_tricomi:u_complex_wronskian",
            *_COMPLEX_SLOW,
        ),
        strata=CONFLUENT_COMPLEX,
        shares={"complex parameters to 30": 3, "real parameters to 200": 0.3},
        traits=(),
        undefined="complex_tricomi:tricomi_undefined",
        slow=_COMPLEX_SLOW,
    ),
    all_complex_reference=all_complex.hyperu,
    brief=(
        "Tricomi's function U(a, b, x), the solution of x w'' + (b - x) w' - a w = 0 that behaves like x^-a "
        "at infinity. It is NaN for x < 0, and as a rule infinite at x = 0 unless b < 1."
    ),
)
