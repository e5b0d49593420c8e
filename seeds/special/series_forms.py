"""Functions as an elementary factor times one hypergeometric series."""

import math

import numpy as np

from numsearch.seeds.special.compiled import compiled
from numsearch.seeds.special.double_double import (
    Pair,
    add,
    add_float,
    multiply_float,
    negate,
    two_product,
    two_sum,
)
from numsearch.seeds.special.elementary import parity
from numsearch.seeds.special.hypergeometric_sum import ABSENT, Parameters, hypergeometric_sum
from numsearch.seeds.special.scaled import (
    UNKNOWN,
    Scaled,
    answer,
    exactly,
    exponential,
    minus,
    over,
    over_gamma,
    power,
    times,
)

Answer = tuple[float, float, float]

_UNIT = ((1.0, 0.0), 0.0, 0.0)
_NO_PARAMETERS = (ABSENT, ABSENT)
# What the powers and gamma functions of a factor cost, in terms of a float64 series.
_FACTOR_WORK = 400.0


@compiled
def _times_series(factor: Scaled, tops: Parameters, bottoms: Parameters, z: Pair) -> Answer:
    if factor[2] == math.inf:
        return math.nan, math.inf, _FACTOR_WORK
    total, work = hypergeometric_sum(tops, bottoms, z)
    return answer(times(factor, total), work + _FACTOR_WORK)


@compiled
def _signed_power(x: float, exponent: Pair) -> Scaled:
    """x^exponent, where that is real and x is not zero."""
    if x > 0.0:
        return power((x, 0.0), exponent)
    if x < 0.0 and exponent[1] == 0.0 and exponent[0] == np.rint(exponent[0]):
        return times(power((-x, 0.0), exponent), exactly((parity(exponent[0]), 0.0)))
    return UNKNOWN


@compiled
def _pochhammer(x: Pair, n: float) -> Scaled:
    return over(over_gamma(x), over_gamma(add_float(x, n)))


@compiled
def _bessel(v: float, x: float, sign: float, factor: Scaled) -> Answer:
    if v < 0.0 and v == np.rint(v):  # DLMF 10.4.1 and 10.27.1
        v, factor = -v, times(factor, exactly((parity(v) if sign < 0.0 else 1.0, 0.0)))
    bottom = two_sum(v, 1.0)
    factor = times(factor, times(_signed_power(0.5 * x, (v, 0.0)), over_gamma(bottom)))
    return _times_series(factor, _NO_PARAMETERS, (bottom, ABSENT), two_product(0.25 * sign * x, x))


@compiled
def _struve(v: float, x: float, sign: float) -> Answer:
    bottoms = ((1.5, 0.0), two_sum(v, 1.5))
    factor = times(
        _signed_power(0.5 * x, two_sum(v, 1.0)), times(over_gamma(bottoms[0]), over_gamma(bottoms[1]))
    )
    return _times_series(factor, ((1.0, 0.0), ABSENT), bottoms, two_product(0.25 * sign * x, x))


@compiled
def _about_one(factor: Scaled, n: float, top: Pair, bottom: Pair, x: float) -> Answer:
    """factor 2F1(-n, top; bottom; (1 - x) / 2)."""
    return _times_series(factor, ((-n, 0.0), top), (bottom, ABSENT), multiply_float(two_sum(1.0, -x), 0.5))


@compiled
def _hermite(n: float, x: float, scale: float) -> Answer:
    """Hermite's polynomial for the weight exp(-scale x^2), with the leading coefficient (2 scale)^n."""
    if not (n >= 0.0 and n == np.rint(n)):
        return math.nan, math.inf, 1.0
    half, odd = n // 2.0, n % 2.0
    factor = times(_pochhammer((0.5 + odd, 0.0), half), _signed_power(-4.0 * scale, (half, 0.0)))
    factor = times(factor, exactly((2.0 * scale * x if odd else 1.0, 0.0)))
    return _times_series(
        factor, ((-half, 0.0), ABSENT), ((0.5 + odd, 0.0), ABSENT), two_product(scale * x, x)
    )


@compiled
def hyp0f1_series(v: float, z: float) -> Answer:
    """The defining series (DLMF 16.2.1)."""
    return _times_series(_UNIT, _NO_PARAMETERS, ((v, 0.0), ABSENT), (z, 0.0))


@compiled
def jv_series(v: float, x: float) -> Answer:
    """The power series (DLMF 10.2.2)."""
    return _bessel(v, x, -1.0, _UNIT)


@compiled
def j0_series(x: float) -> Answer:
    """The power series (DLMF 10.2.2)."""
    return jv_series(0.0, x)


@compiled
def j1_series(x: float) -> Answer:
    """The power series (DLMF 10.2.2)."""
    return jv_series(1.0, x)


@compiled
def iv_series(v: float, x: float) -> Answer:
    """The power series (DLMF 10.25.2)."""
    return _bessel(v, x, 1.0, _UNIT)


@compiled
def ive_series(v: float, x: float) -> Answer:
    """The power series (DLMF 10.25.2), times exp(-|x|)."""
    return _bessel(v, x, 1.0, exponential((-abs(x), 0.0)))


@compiled
def struve_series(v: float, x: float) -> Answer:
    """The power series (DLMF 11.2.1)."""
    return _struve(v, x, -1.0)


@compiled
def modstruve_series(v: float, x: float) -> Answer:
    """The power series (DLMF 11.2.2)."""
    return _struve(v, x, 1.0)


@compiled
def _lower_gamma(a: float, x: float) -> tuple[Scaled, float]:
    if a <= 0.0 or x <= 0.0:
        return UNKNOWN, 1.0
    bottom = two_sum(a, 1.0)
    total, work = hypergeometric_sum(((1.0, 0.0), ABSENT), (bottom, ABSENT), (x, 0.0))
    factor = times(times(power((x, 0.0), (a, 0.0)), exponential((-x, 0.0))), over_gamma(bottom))
    return times(factor, total), work + _FACTOR_WORK


@compiled
def gammainc_series(a: float, x: float) -> Answer:
    """The series with positive terms (DLMF 8.7.1)."""
    return answer(*_lower_gamma(a, x))


@compiled
def gammaincc_series(a: float, x: float) -> Answer:
    """One less the series of the lower function (DLMF 8.2.5 and 8.7.1), for results that are not tiny."""
    lower, work = _lower_gamma(a, x)
    return answer(minus(_UNIT, lower), work)


@compiled
def _lower_beta(a: float, b: float, x: Pair) -> tuple[Scaled, float]:
    both, bottom = two_sum(a, b), two_sum(a, 1.0)
    total, work = hypergeometric_sum((both, (1.0, 0.0)), (bottom, ABSENT), x)
    powers = times(power(x, (a, 0.0)), power(add_float(negate(x), 1.0), (b, 0.0)))
    gammas = over(times(over_gamma(bottom), over_gamma((b, 0.0))), over_gamma(both))
    return times(times(powers, gammas), total), work + 2.0 * _FACTOR_WORK


@compiled
def betainc_series(a: float, b: float, x: float) -> Answer:
    """The series with positive terms (DLMF 8.17.8), on the side of the mean where it falls (DLMF 8.17.4)."""
    if not (a > 0.0 and b > 0.0 and 0.0 < x < 1.0):
        return math.nan, math.inf, 1.0
    if x * (a + b + 2.0) < a + 1.0:
        return answer(*_lower_beta(a, b, (x, 0.0)))
    upper, work = _lower_beta(b, a, two_sum(1.0, -x))
    return answer(minus(_UNIT, upper), work)


@compiled
def beta_quotient(a: float, b: float) -> Answer:
    """A quotient of gamma functions in double-double (DLMF 5.12.1)."""
    gammas = times(over_gamma((a, 0.0)), over_gamma((b, 0.0)))
    return answer(over(over_gamma(two_sum(a, b)), gammas), _FACTOR_WORK)


@compiled
def binom_quotient(n: float, k: float) -> Answer:
    """A quotient of gamma functions in double-double (DLMF 1.2.6)."""
    gammas = times(over_gamma(two_sum(k, 1.0)), over_gamma(add_float(two_sum(n, -k), 1.0)))
    return answer(over(gammas, over_gamma(two_sum(n, 1.0))), _FACTOR_WORK)


@compiled
def poch_quotient(z: float, m: float) -> Answer:
    """A quotient of gamma functions in double-double (DLMF 5.2.5)."""
    return answer(_pochhammer((z, 0.0), m), _FACTOR_WORK)


@compiled
def eval_legendre_series(n: float, x: float) -> Answer:
    """The series about x = 1 (DLMF 14.3.1)."""
    return _about_one(_UNIT, n, two_sum(n, 1.0), (1.0, 0.0), x)


@compiled
def eval_chebyt_series(n: float, x: float) -> Answer:
    """The series about x = 1 (DLMF 15.9.5)."""
    return _about_one(_UNIT, n, (n, 0.0), (0.5, 0.0), x)


@compiled
def eval_chebyu_series(n: float, x: float) -> Answer:
    """The series about x = 1 (DLMF 15.9.6)."""
    return _about_one(exactly(two_sum(n, 1.0)), n, two_sum(n, 2.0), (1.5, 0.0), x)


@compiled
def eval_gegenbauer_series(n: float, alpha: float, x: float) -> Answer:
    """The series about x = 1 (DLMF 18.5.9)."""
    factor = times(_pochhammer((2.0 * alpha, 0.0), n), over_gamma(two_sum(n, 1.0)))
    return _about_one(factor, n, two_sum(n, 2.0 * alpha), two_sum(alpha, 0.5), x)


@compiled
def eval_jacobi_series(n: float, alpha: float, beta: float, x: float) -> Answer:
    """The series about x = 1 (DLMF 18.5.7)."""
    bottom = two_sum(alpha, 1.0)
    factor = times(_pochhammer(bottom, n), over_gamma(two_sum(n, 1.0)))
    return _about_one(factor, n, add(bottom, two_sum(n, beta)), bottom, x)


@compiled
def eval_genlaguerre_series(n: float, alpha: float, x: float) -> Answer:
    """The power series (DLMF 18.5.12)."""
    bottom = two_sum(alpha, 1.0)
    factor = times(_pochhammer(bottom, n), over_gamma(two_sum(n, 1.0))) if alpha > -1.0 else UNKNOWN
    return _times_series(factor, ((-n, 0.0), ABSENT), (bottom, ABSENT), (x, 0.0))


@compiled
def eval_laguerre_series(n: float, x: float) -> Answer:
    """The power series (DLMF 18.5.12)."""
    return eval_genlaguerre_series(n, 0.0, x)


@compiled
def eval_hermite_series(n: float, x: float) -> Answer:
    """A Laguerre polynomial in x^2 (DLMF 18.7.19-20)."""
    return _hermite(n, x, 1.0)


@compiled
def eval_hermitenorm_series(n: float, x: float) -> Answer:
    """A Laguerre polynomial in x^2 / 2 (DLMF 18.7.11 and 18.7.19-20)."""
    return _hermite(n, x, 0.5)


@compiled
def lpmv_series(m: float, v: float, x: float) -> Answer:
    """Ferrers' function of whole order, by the series about x = 1 (DLMF 14.3.4 and 14.9.3)."""
    if not (m == np.rint(m) and abs(x) < 1.0):
        return math.nan, math.inf, 1.0
    order, v = abs(m), v if v >= -0.5 else -1.0 - v
    factor = times(
        power(add_float(two_product(-x, x), 1.0), (0.5 * order, 0.0)), over_gamma((order + 1.0, 0.0))
    )
    factor = times(factor, _signed_power(-0.5 if m > 0.0 else 0.5, (order, 0.0)))
    if m > 0.0:
        factor = times(factor, over(over_gamma(two_sum(v, 1.0 - m)), over_gamma(two_sum(v, 1.0 + m))))
    tops = (two_sum(order, -v), two_sum(v, order + 1.0))
    return _times_series(factor, tops, ((order + 1.0, 0.0), ABSENT), multiply_float(two_sum(1.0, -x), 0.5))
