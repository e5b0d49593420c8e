"""The Gauss series (DLMF 15.2.1) summed in float64 and in double-double.

Each kernel takes a `Series`, picks one of its forms and returns a `Sum`: `(value, twos, power, error, work)`.
The function is value 2^twos (rest / bottom)^power, with that relative error. `value` and `power` are pairs.
"""

import math
from typing import Any

from numsearch.seeds.special.compiled import compiled
from numsearch.seeds.special.double_double import (
    PAIR_ROUNDOFF,
    ROUNDOFF,
    Pair,
    add,
    add_float,
    divide,
    fma,
    multiply,
    multiply_float,
    ordered_sum,
    reciprocal,
)
from numsearch.seeds.special.gauss_forms import (
    Form,
    Series,
    best_form,
    degree,
    likely_form,
    next_large_term,
    ratio_bound,
)
from numsearch.seeds.special.powers import size

Sum = tuple[Pair, float, Pair, float, float]

# Past these lengths another method is always quicker.
_MOST_FLOAT_TERMS = 600.0
_MOST_PAIR_TERMS = 20000.0
# The roundings by which a term in float64 drifts from the one before, and its share of those of their sum.
_TERM_ROUNDINGS = 6.0


@compiled
def float_sum(series: Series) -> Sum:
    """In float64, with the additions and the rounding of the argument compensated."""
    form, power = likely_form(series)
    (a, a_low), (b, b_low), (c, c_low), top, bottom = form
    x, x_low = divide(top, bottom)
    zero = 0.0 * x
    last = min(degree(form[0]), degree(form[1]))
    if not (abs(x) < 0.85 or last < _MOST_FLOAT_TERMS) or 0.0 < abs(c) < 1e-200:
        return (zero, zero), 0.0, power, math.inf, 10.0
    term = total = zero + 1.0
    lost = partials = zero
    n = resume = squares = 0.0
    while n < last:
        partials += total
        squares += total.real * total.real + total.imag * total.imag
        term *= x * ((a + n + a_low) * (b + n + b_low) / ((c + n + c_low) * (n + 1.0)))
        n += 1.0
        total, rounding = ordered_sum(total, term)
        lost += rounding
        negligible = 0.25 * ROUNDOFF * size(total)
        if not size(term) > negligible and n >= resume:
            resume, dip = next_large_term(form, n, size(term) / negligible, _MOST_FLOAT_TERMS)
            if resume == math.inf:
                break
            if dip > 512.0 or size(term) < 1e-70:
                return (zero, zero), 0.0, power, math.inf, 2.0 * n
        if n > _MOST_FLOAT_TERMS:
            return (zero, zero), 0.0, power, math.inf, 2.0 * n
    # An error in the k-th ratio changes all later terms, so it is weighted by the tail from k. The roundings
    # in one ratio are independent of those in the next, except that a + n repeats its rounding for many n.
    tails = n * total - partials
    modulus = total.real * total.real + total.imag * total.imag
    scatter = squares + n * modulus - 2.0 * (total.real * partials.real + total.imag * partials.imag)
    error = ROUNDOFF * math.sqrt(1.0 + (6.0 * abs(scatter) + 0.5 * size(tails) * size(tails)) / modulus)
    if size(x) > 1e-200:
        lost += tails * x_low * reciprocal(x)
    return ordered_sum(total, lost), 0.0, power, error, 25.0 + 2.0 * max(n, min(-c, last))


@compiled
def _ratio(a: Pair, b: Pair, c: Pair, n: float) -> Pair:
    """(a + n) (b + n) / ((c + n) (n + 1)), with a low part that may be a few units in the last place."""
    p, q, r = add_float(a, n), add_float(b, n), add_float(c, n)
    above, below = p[0] * q[0], r[0] * (n + 1.0)
    above_low = fma(p[0], q[1], fma(p[1], q[0], fma(p[0], q[0], -above)))
    below_low = fma(r[1], n + 1.0, fma(r[0], n + 1.0, -below))
    inverse = 1.0 / below
    ratio = above * inverse
    return ratio, (fma(-ratio, below, above) + fma(-ratio, below_low, above_low)) * inverse


@compiled
def _float_tail(form: Form, x: Any, n: float, term: Any, least: float) -> tuple[Any, float]:
    """The sum of the terms after n, down to the size `least`, and their number."""
    (a, a_low), (b, b_low), (c, c_low) = form[:3]
    tail, k = 0.0 * term, n
    while size(term) > least:
        term *= x * ((a + k + a_low) * (b + k + b_low) / ((c + k + c_low) * (k + 1.0)))
        tail, k = tail + term, k + 1.0
    return tail, k - n


@compiled
def pair_sum(series: Series, tolerance: float) -> Sum:
    """To `tolerance` times the sum: in double-double, until the rest is small enough for float64."""
    form, power, terms = best_form(series, _MOST_PAIR_TERMS)
    a, b, c, top, bottom = form
    x = divide(top, bottom)
    zero = 0.0 * x[0]
    if terms == math.inf or 0.0 < abs(c[0]) < 1e-200:
        return (zero, zero), 0.0, power, math.inf, 100.0
    last = min(degree(a), degree(b))
    term = total = (zero + 1.0, zero)
    n = resume = twos = cheap = 0.0
    magnitude, reach = 1.0, abs(x[0])
    while n < last:
        term = multiply(term, multiply(x, _ratio(a, b, c, n)))
        total = add(total, term)
        n += 1.0
        magnitude += size(term[0])
        while 2.0**256 < magnitude < math.inf:
            term, total = multiply_float(term, 2.0**-256), multiply_float(total, 2.0**-256)
            magnitude, twos = magnitude * 2.0**-256, twos + 256.0
        negligible = max(tolerance * size(total[0]), PAIR_ROUNDOFF * magnitude)
        drift = _TERM_ROUNDINGS * ROUNDOFF * size(term[0])
        if drift < negligible:
            # The term j places on is at most bound^j times this one, and has drifted j times. Those errors
            # get half of what is negligible, and the terms that are left out the other half.
            bound = ratio_bound(form, reach, n)
            if bound < 0.99 and drift * bound < 0.5 * negligible * (1.0 - bound) ** 2:
                tail, cheap = _float_tail(form, x[0], n, term[0], 0.5 * negligible * (1.0 - bound))
                total = add(total, (tail, zero))
                break
        if not size(term[0]) > negligible and n >= resume:
            resume, dip = next_large_term(form, n, size(term[0]) / negligible, _MOST_PAIR_TERMS)
            if resume == math.inf:
                break
            # The terms would underflow before they rise again.
            if dip > 256.0 or size(term[0]) < 1e-130:
                return (zero, zero), 0.0, power, math.inf, 100.0 + 8.0 * n
        if n > _MOST_PAIR_TERMS:
            return (zero, zero), 0.0, power, math.inf, 8.0 * n
    error = PAIR_ROUNDOFF * (3.0 + 2.0 * math.sqrt(n)) * magnitude / size(total[0]) + tolerance
    return total, twos, power, error, 100.0 + 8.0 * n + 2.0 * cheap
