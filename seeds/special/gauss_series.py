"""Methods for the Gauss function 2F1(a, b; c; z) that sum one series about z = 0. z is real or complex."""

import math
from typing import Any

from numsearch.seeds.special.compiled import compiled
from numsearch.seeds.special.double_double import ROUNDOFF, multiply, two_sum
from numsearch.seeds.special.elementary import parity, times_power_of_two
from numsearch.seeds.special.gauss_forms import Series
from numsearch.seeds.special.gauss_sums import Sum, float_sum, pair_sum
from numsearch.seeds.special.gauss_wide_sums import wide_sum
from numsearch.seeds.special.powers import is_complex, one_minus, quick_exponential, quick_principal_log

__all__ = ["series", "series_double_double", "series_wide"]


@compiled
def _about_zero(a: float, b: float, c: float, z: Any) -> Series:
    zero = z - z
    top, bottom = (z, zero), (zero + 1.0, zero)
    return (a, 0.0), (b, 0.0), (c, 0.0), top, bottom, one_minus(z), two_sum(c, -a), two_sum(c, -b)


@compiled
def _times_power(z: Any, result: Sum) -> tuple[Any, float, float]:
    """The sum times its power of 1 - z."""
    (value, _), twos, power, error, work = result
    if power[0] != 0.0 and error < 1.0:
        factor, more_twos = quick_exponential(multiply(quick_principal_log(one_minus(z)), power))
        if not is_complex(z) and z.real > 1.0:
            sign = parity(power[0])
            factor *= sign if abs(sign) == 1.0 and power[1] == 0.0 else math.nan
        value, twos, work = value * factor, twos + more_twos, work + 15.0
        error += ROUNDOFF + 3e-21 * abs(power[0])
    error = error + ROUNDOFF if error < 1.0 and value - value == 0.0 else math.inf
    return times_power_of_two(value, twos), error, work


@compiled
def series(a: float, b: float, c: float, z: Any) -> tuple[Any, float, float]:
    """The series in z or z / (z - 1), in float64: quickest for -1.5 < z < 0.6 and for short polynomials.

    DLMF 15.2.1, in whichever of the forms of 15.8.1 (direct, Pfaff, Euler) is likely to cancel least.
    """
    return _times_power(z, float_sum(_about_zero(a, b, c, z)))


@compiled
def series_double_double(a: float, b: float, c: float, z: Any) -> tuple[Any, float, float]:
    """The series in double-double: survives 16 digits of cancellation; slow near z = 1 and far from 0.

    DLMF 15.2.1, in the form of 15.8.1 whose largest term is smallest.
    """
    return _times_power(z, pair_sum(_about_zero(a, b, c, z), 0.25 * ROUNDOFF))


@compiled
def series_wide(a: float, b: float, c: float, z: Any) -> tuple[Any, float, float]:
    """The series at whatever precision its cancellation needs: large parameters, polynomials, zeros. Slow.

    DLMF 15.2.1, in the form of 15.8.1 whose largest term is smallest.
    """
    return _times_power(z, wide_sum(_about_zero(a, b, c, z), 56.0))
