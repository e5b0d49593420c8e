"""Which of its four equivalent series to sum for a Gauss function, and when to stop.

A `Series` is `(a, b, c, top, bottom, rest, c - a, c - b)`, all pairs. It stands for F(a, b; c; top / bottom),
with rest = bottom - top. Each of those three is 1, z or 1 - z up to sign, so the argument is exact. The
differences are given because a rounded one might seem to end the series, when its tail is in fact huge.
A `Form` is the first five of these.
"""

import math
from typing import Any

import numpy as np

from numsearch.seeds.special.compiled import compiled
from numsearch.seeds.special.double_double import Pair, negate, subtract

Series = tuple[Pair, Pair, Pair, Pair, Pair, Pair, Pair, Pair]
Form = tuple[Pair, Pair, Pair, Pair, Pair]


@compiled
def degree(a: Pair) -> float:
    """The degree of a series that has `a` above the line: infinite unless `a` is one of 0, -1, -2, ..."""
    return -a[0] if (a[0] <= 0.0) & (a[1] == 0.0) & (a[0] == np.rint(a[0])) else math.inf


@compiled
def is_pole_of_series(c: Any) -> bool:
    """Whether a real or complex c is one of 0, -1, -2, ..."""
    return c.imag == 0.0 and degree((c.real, 0.0)) < math.inf


@compiled
def _transformed(series: Series, change_a: bool, change_b: bool) -> tuple[Form, Pair]:
    """A form, and the power of rest / bottom by which to multiply it (DLMF 15.8.1).

    Pfaff's transformation puts c - a for a, or c - b for b. Euler's does both.
    """
    a, b, c, top, bottom, rest, c_less_a, c_less_b = series
    new_a, new_b = c_less_a if change_a else a, c_less_b if change_b else b
    if change_a != change_b:
        return (new_a, new_b, c, negate(top), rest), negate(b if change_a else a)
    return (new_a, new_b, c, top, bottom), subtract(new_a, b) if change_a else (0.0, 0.0)


@compiled
def likely_form(series: Series) -> tuple[Form, Pair]:
    """The form with the smaller argument whose first terms cancel least: cheap, and mostly right."""
    a, b, c = series[0][0], series[1][0], series[2][0]
    if degree(series[2]) < math.inf:
        return series[:5], (0.0, 0.0)
    pfaff = abs(series[5][0]) > abs(series[4][0])
    if pfaff:
        b = c - b
    # The slopes at zero of the two forms, times c^2.
    plain, euler = a * b * c, (c - a) * (c - b) * c
    change = euler > plain if min(plain, euler) < 0.0 else euler < plain
    return _transformed(series, change, change != pfaff)


@compiled
def _largest_term(a: float, b: float, c: float, x: float, last: float) -> tuple[float, float]:
    """Roughly the logarithm and the index of the largest term, for x >= 0.

    The terms peak where their ratio is 1 or -1, a root of (a + n) (b + n) x = +-(c + n) n. Stirling's
    formula gives their size there.
    """
    peak = index = 0.0
    for k in range(5):
        sign = 1.0 - 2.0 * (k & 1)
        square, linear, constant = x - sign, x * (a + b) - sign * c, x * a * b
        root = -0.5 * (linear + math.copysign(math.sqrt(linear * linear - 4.0 * square * constant), linear))
        n = last if k == 4 else root / square if k & 2 else constant / root
        if 0.5 < n <= last and n < math.inf:
            p, q, r = abs(a + n) + 0.3, abs(b + n) + 0.3, abs(c + n) + 0.3
            height = a * math.log(p / (abs(a) + 0.3)) + b * math.log(q / (abs(b) + 0.3))
            height -= c * math.log(r / (abs(c) + 0.3))
            if k == 4:
                height += n * math.log(x * p * q / (r * n))
            if height > peak:
                peak, index = height, n
    return peak, index


@compiled
def best_form(series: Series, most_terms: float) -> tuple[Form, Pair, float]:
    """The form whose terms are smallest, its power, and about how many terms it takes.

    All forms have one value, so the smallest terms cancel least. The count is infinite if no form fits in
    `most_terms`.
    """
    pole = degree(series[2])
    log_base = math.log(abs(series[5][0])) - math.log(abs(series[4][0]))
    best, best_cost = (series[:5], (0.0, 0.0), math.inf), math.inf
    # A negative real argument only makes the terms alternate and the series longer.
    endless = (
        series[3][0].imag == series[4][0].imag == 0.0
        and min(degree(series[0]), degree(series[1])) == math.inf
    )
    for k in range(4):
        if endless and (k in (1, 2)) != (log_base > 0.0):
            continue
        form, power = _transformed(series, k & 1 != 0, k & 2 != 0)
        last = min(degree(form[0]), degree(form[1]))
        # When c is a pole, only the parameter that ends the sum in time gives it a meaning.
        kept = min(math.inf if k & 1 else degree(series[0]), math.inf if k & 2 else degree(series[1]))
        x = abs(form[3][0]) / abs(form[4][0])
        if kept > pole or (x >= 1.0 and last > most_terms) or (k and series[5][0] == 0.0):
            continue
        peak, index = _largest_term(form[0][0], form[1][0], form[2][0], x, last)
        terms = last if x >= 1.0 else min(last, max(index, -form[2][0]) - 40.0 / math.log(x))
        # A hundred more terms are worth about one digit.
        cost = peak + (power[0] * log_base if k else 0.0) + 0.02 * terms
        if terms <= most_terms and cost < best_cost:
            best, best_cost = (form, power, terms), cost
    return best


@compiled
def ratio_bound(form: Form, x: float, n: float) -> float:
    """A bound on the ratio of each term after n to the one before, for an argument of size x."""
    (a, a_low), (b, b_low), (c, c_low) = form[:3]
    p, q, r, m = abs(a + n + a_low), abs(b + n + b_low), c + n + c_low, n + 1.0
    # Beyond the pole, each quotient of two factors moves steadily towards one.
    return x * min(max(p, r) * max(q, m), max(q, r) * max(p, m)) / (r * m) if r > 0.0 else math.inf


@compiled
def next_large_term(form: Form, n: float, term: float, most_terms: float) -> tuple[float, float]:
    """The index at which the terms after n add up to more than one, if term n has the size `term`.

    It is infinite if the whole tail is proved to be below one. A small term alone proves nothing: the terms
    rise again where c + n passes zero, and after a + n has come near it. The second result is how far below
    one they dip on the way, in bits, rounded down to a multiple of 256.
    """
    (a, a_low), (b, b_low), (c, c_low) = form[:3]
    x = abs(form[3][0]) / abs(form[4][0])
    last = min(degree(form[0]), degree(form[1]))
    term = max(term, 2.0**-500)
    depth = dip = tail = 0.0
    while n < last:
        bound = ratio_bound(form, x, n)
        if term * bound < 1.0 - bound:
            break
        p, q, r = abs(a + n + a_low), abs(b + n + b_low), c + n + c_low
        n += 1.0
        term *= max(x * p * q / (abs(r) * n), 2.0**-500)
        while term < 2.0**-256:
            term, depth = term * 2.0**256, depth + 256.0
            dip = max(dip, depth)
        while depth > 0.0 and term > 1.0:
            term, depth = term * 2.0**-256, depth - 256.0
        tail += 0.0 if depth else term
        if not (tail <= 1.0 and n <= most_terms):
            return n, dip
    return math.inf, dip
