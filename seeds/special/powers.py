"""Logarithms and exponentials of pairs that may be real or complex, for the powers in a formula."""

import math
from typing import Any

import numpy as np

from numsearch.seeds.special.compiled import compiled
from numsearch.seeds.special.double_double import (
    Pair,
    add,
    add_float,
    divide,
    multiply,
    multiply_float,
    subtract,
    two_sum,
)
from numsearch.seeds.special.elementary import (
    LOG_TWO,
    PI,
    cospi,
    log,
    quick_log,
    scaled_exp,
    sinpi,
    split_exponent,
    times_power_of_two,
)
from numsearch.seeds.special.generic import generic


@compiled
def _yes(x: complex) -> bool:
    return True


@compiled
def _no(x: float) -> bool:
    return False


is_complex = generic(_no, _yes)


@compiled
def size(x: Any) -> float:
    """|x| within a factor of sqrt(2), with no square root."""
    return abs(x.real) + abs(x.imag) if is_complex(x) else abs(x.real)


@compiled
def modulus(x: Any) -> float:
    """|x|, quicker than `abs` for a complex number, which must be between 1e-150 and 1e150 in size."""
    return math.sqrt(x.real * x.real + x.imag * x.imag) if is_complex(x) else abs(x.real)


@compiled
def one_minus(z: Any) -> Pair:
    """1 - z, exactly. A zero imaginary part changes its sign, and so stays on its side of a branch cut."""
    return -(z - 1.0), two_sum(-z, 1.0)[1]


@compiled
def _unit_circle(half_turns: Pair) -> Pair:
    """exp(i pi half_turns)."""
    cosine, sine = cospi(half_turns), sinpi(half_turns)
    return complex(cosine[0], sine[0]), complex(cosine[1], sine[1])


@compiled
def _complex_log(x: Pair) -> Pair:
    twos = float(math.frexp(max(abs(x[0].real), abs(x[0].imag)))[1])
    rough = math.atan2(x[0].imag, x[0].real) / math.pi
    # Scaled and turned back by the rough angle, x is all but real and near one.
    scaled = (times_power_of_two(x[0], -twos), times_power_of_two(x[1], -twos))
    high, low = multiply(scaled, _unit_circle((-rough, 0.0)))
    radial = add(log((high.real, low.real)), multiply_float(LOG_TWO, twos))
    angle = add_float(multiply_float(PI, rough), (high.imag + low.imag) / high.real)
    return complex(radial[0], angle[0]), complex(radial[1], angle[1])


@compiled
def _real_log(x: Pair) -> Pair:
    return log((abs(x[0]), math.copysign(1.0, x[0]) * x[1]))


@compiled
def _quick_real_log(x: Pair) -> Pair:
    return quick_log((abs(x[0]), math.copysign(1.0, x[0]) * x[1]))


@compiled
def _complex_exp(x: Pair) -> tuple[Pair, float]:
    radius, twos = scaled_exp((x[0].real, x[1].real))
    return multiply(_unit_circle(divide((x[0].imag, x[1].imag), PI)), radius), twos


@compiled
def _quick_real_exp(x: Pair) -> tuple[float, float]:
    rest, twos = split_exponent(x)
    return math.exp(rest[0]), twos


@compiled
def _quick_complex_exp(x: Pair) -> tuple[complex, float]:
    radius, twos = _quick_real_exp((x[0].real, x[1].real))
    turns = np.rint(x[0].imag / (2.0 * math.pi))
    angle, low = subtract((x[0].imag, x[1].imag), multiply_float(PI, 2.0 * turns))
    cosine, sine = math.cos(angle), math.sin(angle)
    return radius * complex(cosine - low * sine, sine + low * cosine), twos


# log x for a complex pair and log |x| for a real one: in double-double, and to within 3e-21.
principal_log = generic(_real_log, _complex_log)
quick_principal_log = generic(_quick_real_log, _complex_log)
# (m, n) with exp(x) = m 2^n and |m| near one: with m a pair, and with m in float64.
exponential = generic(scaled_exp, _complex_exp)
quick_exponential = generic(_quick_real_exp, _quick_complex_exp)
