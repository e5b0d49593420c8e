"""Kummer's confluent hypergeometric function."""

import numpy as np

from numsearch.problems.special.draws import (
    CONFLUENT_COMPLEX,
    FAR,
    TINY,
    either_sign,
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
_COMPLEX_SLOW = ("complex_kummer:m_complex_asymptotic_wide", "complex_kummer:m_complex_series_wide")


def _terminating(rng: np.random.Generator, count: int) -> tuple[np.ndarray, ...]:
    """Polynomials, a third of them with an integer b that the series stops short of."""
    a, b = -np.ceil(up_to(200)(rng, count)), _ANY(rng, count)
    pole = np.maximum(a - np.floor(up_to(100)(rng, count)), -200)
    b = np.where(rng.random(count) < 1 / 3, pole, b)
    return a, b, _ANY(rng, count)


def _integer_difference(rng: np.random.Generator, count: int) -> tuple[np.ndarray, ...]:
    """b - a at or next to an integer, where Kummer's transformation ends the series or nearly does."""
    b = one_of(_ANY, multiples(1 / 8, _ANY))(rng, count) / 2
    half = multiples(1, either_sign(up_to(100)))
    return b - one_of(half, near_integers(half))(rng, count), b, _ANY(rng, count)


FUNCTION = SpecialFunction(
    name="hyp1f1",
    arguments=("a", "b", "x"),
    ranges={"a": (-200.0, 200.0), "b": (-200.0, 200.0), "x": (-200.0, 200.0)},
    domain="real a, b and x up to 200 in size, and also x up to 1e12 in size",
    reference=confluent.hyp1f1,
    real=MethodFamily(
        methods=(
            "kummer_m:m_quick_series",
            "kummer_m:m_series",
            "kummer_m:m_transformed_series",
            "kummer_m:m_asymptotic",
            "kummer_m:m_laguerre",
            "kummer_m:m_recurrence",
            "kummer_wide:m_wide_series",
        ),
        strata={
            "small": stratum(uniform(-5, 5), uniform(-5, 5), uniform(-5, 5)),
            "moderate": stratum(uniform(-30, 30), uniform(-30, 30), uniform(-40, 40)),
            "large": stratum(uniform(-200, 200), uniform(-200, 200), uniform(-200, 200)),
            "mixed sizes": stratum(_ANY, _ANY, _ANY),
            "oscillating": stratum(negative(up_to(200)), up_to(200), up_to(200)),
            "negative b": stratum(_ANY, uniform(-200, 0), _ANY),
            "integers and halves": stratum(multiples(0.5, _ANY), multiples(0.5, _ANY), one_of(_ANY, _WHOLE)),
            "near integers": stratum(near_integers(_ANY), one_of(_ANY, near_integers(_ANY)), _ANY),
            "integer b - a": _integer_difference,
            "terminating": _terminating,
            "tiny": stratum(*[one_of(_ANY, either_sign(TINY))] * 3),
            "near overflow": stratum(uniform(100, 200), uniform(-200, 30), either_sign(uniform(120, 200))),
            "far argument": stratum(_ANY, _ANY, either_sign(FAR)),
        },
        traits=("x", "abs(x)", "a", "b", "b - a", "a * x", "(b - a) * x", "abs(a * x) / (1 + abs(b))"),
        undefined="kummer_m:m_undefined",
        last_resorts=("kummer_wide:m_wide_series",),
        shares={"moderate": 2.0, "large": 2.0},
        slow=("kummer_wide:m_wide_series",),
    ),
    all_complex=MethodFamily(
        methods=(
            "complex_kummer:m_complex_asymptotic",
            "complex_kummer:m_complex_series",
            "complex_kummer:m_complex_recurrence",
            *_COMPLEX_SLOW,
        ),
        strata=CONFLUENT_COMPLEX,
        shares={"complex parameters to 30": 3, "real parameters to 200": 0.3},
        traits=(),
        undefined="complex_kummer:kummer_undefined",
        needs={"complex_kummer:m_complex_asymptotic": "abs(x) > 50"},
        slow=_COMPLEX_SLOW,
    ),
    all_complex_reference=all_complex.hyp1f1,
    brief=(
        "Kummer's function M(a, b, x), the sum of (a)_k x^k / ((b)_k k!). Where b is zero or a negative "
        "integer, it is the polynomial if a is an integer with b <= a < 0, and otherwise infinity."
    ),
)
