"""Difference quotients in double-double that stay accurate as the step goes to zero."""

import math
from fractions import Fraction

from numsearch.seeds.special.compiled import compiled
from numsearch.seeds.special.double_double import (
    Pair,
    add,
    add_float,
    divide,
    multiply,
    multiply_float,
    subtract,
)
from numsearch.seeds.special.elementary import log, pair_table, polynomial, scaled_exp
from numsearch.seeds.special.gamma import STIRLING

# Taylor series, far enough for 2^-106 at 1/8 and at 1/64.
_EXP_QUOTIENT = pair_table(Fraction(1, math.factorial(k + 1)) for k in range(18))
_LOG_QUOTIENT = pair_table(Fraction((-1) ** k, k + 1) for k in range(18))


@compiled
def exp_quotient(x: Pair) -> Pair:
    """(exp(x) - 1) / x for moderate x."""
    if abs(x[0]) < 0.125:
        return polynomial(_EXP_QUOTIENT, x)
    mantissa, twos = scaled_exp(x)
    return divide(add_float(multiply_float(mantissa, 2.0**twos), -1.0), x)


@compiled
def log_gamma_quotient(x: Pair, step: Pair) -> Pair:
    """(log Gamma(x + step) - log Gamma(x)) / step, which tends to psi(x), for x >= 1/2 and |step| < 0.003."""
    # DLMF 5.5.1: the product of x + k, and the difference quotient of that product.
    product, slope = (1.0, 0.0), (0.0, 0.0)
    while x[0] < 20.0:
        slope = add(multiply(slope, add(x, step)), product)
        product = multiply(product, x)
        x = add_float(x, 1.0)
    slope = divide(slope, product)
    shift = multiply(slope, polynomial(_LOG_QUOTIENT, multiply(slope, step)))

    # DLMF 5.11.1, whose tail is u P(u^2) with u = 1 / x. Horner's rule gives P and its quotient together.
    moved = add(x, step)
    u, w = divide((1.0, 0.0), x), divide((1.0, 0.0), moved)
    u_square, w_square = multiply(u, u), multiply(w, w)
    value, quotient = (0.0, 0.0), (0.0, 0.0)
    for k in range(len(STIRLING) - 1, -1, -1):
        quotient = add(multiply(quotient, w_square), value)
        value = add(multiply(value, u_square), (STIRLING[k, 0], STIRLING[k, 1]))
    tail = multiply(multiply(u, w), add(value, multiply(multiply(w, add(u, w)), quotient)))
    leading = multiply(multiply(add_float(x, -0.5), u), polynomial(_LOG_QUOTIENT, multiply(step, u)))
    return subtract(add(add_float(leading, -1.0), log(moved)), add(tail, shift))
