"""The convergent and the asymptotic series from which the confluent hypergeometric functions are built."""

import math

import numpy as np

from numsearch.seeds.special.compiled import compiled
from numsearch.seeds.special.double_double import (
    PAIR_ROUNDOFF,
    ROUNDOFF,
    Pair,
    add_float,
    divide,
    fma,
    two_sum,
)
from numsearch.seeds.special.elementary import split_integer
from numsearch.seeds.special.scaled import LARGEST_MANTISSA, UNKNOWN, Scaled, scaled
from numsearch.seeds.special.three_term import LARGEST_MOVABLE, moved

TERM_WORK = 9.0
# A few hundredths of a second.
MOST_TERMS = 4e6
# Terms below this part of the sum leave its float64 value alone, even after mild cancellation elsewhere.
NEGLIGIBLE = 1e-21
# Where terms of alternating sign outgrow the sum by this much, double-double has under ten digits left.
_HOPELESS = 1e22


@compiled
def is_pole(x: Pair) -> bool:
    """Whether x is zero or a negative integer."""
    return x[0] <= 0.0 and x[1] == 0.0 and x[0] == np.rint(x[0])


@compiled
def _loose_product(x: Pair, y: Pair) -> Pair:
    """x * y without renormalising, so that a chain of products waits on one multiplication each."""
    high = x[0] * y[0]
    return high, fma(x[1], y[0], fma(x[0], y[1], fma(x[0], y[0], -high)))


@compiled
def _loose_quotient(x: Pair, y: Pair) -> Pair:
    inverse = 1.0 / y[0]
    high = x[0] * inverse
    return high, (fma(-high, y[0], x[0]) + fma(-high, y[1], x[1])) * inverse


@compiled
def _falls(a: float, b: float, x: float, k: float) -> bool:
    """Whether each term of M(a, b, x) after term k is under 0.9 of the one before, with b + k past 1."""
    return abs(x) * max(k + 1.0, abs(a + k)) < 0.9 * (b + k - 1.0) * (k + 1.0)


@compiled
def tail_factor(a: float, b: float, x: float, k: float, gap: float) -> float:
    """A bound on the rest of M(a, b, x) after term k, in units of that term; infinite if none is at hand.

    For negative b the terms fall, and rise again as k passes -b, at a distance of `gap`.
    """
    reach = abs(x) * max(1.0, abs(a + k) / (k + 1.0))  # Every later ratio is below reach / |b + k|.
    left = abs(b + k)
    if not reach < left:
        return math.exp(reach) if b + k >= 1.0 else math.inf
    falling = reach / (left - reach)
    if b + k > 0.0 or reach == 0.0:
        return falling
    # The ratios before the nearest approach multiply to under (e reach / n)^n, and those after it sum to
    # under exp(reach), each but for a factor of two.
    n = left - 1.0
    before = n * (1.0 + math.log(reach / n)) if n > reach else reach
    return falling + 4.0 * math.exp(before + reach + math.log(reach) - math.log(gap))


@compiled
def still_grows(a: float, b: float, x: float, k: float) -> bool:
    """Whether the series of M(a, b, x) is neither over nor surely falling at term k."""
    return abs(x) * max(1.0, abs(a) / k) > abs(b) + k and not (is_pole((a, 0.0)) and -a < k)


@compiled
def _float_tail(a: Pair, b: Pair, x: float, k: float, term: float) -> tuple[float, float, float]:
    """The sum of the falling terms after term k in float64, its error, and the work."""
    least, total, error, count = ROUNDOFF * abs(term), 0.0, 0.0, 0.0
    while abs(term) > least:
        term *= (a[0] + k + a[1]) * x / ((b[0] + k + b[1]) * (k + 1.0))
        k, count = k + 1.0, count + 1.0
        total += term
        error += abs(term) * (3.0 + 2.0 * count)
    return total, ROUNDOFF * error + 10.0 * abs(term), 2.5 * count


@compiled
def kummer_sum(a: Pair, b: Pair, x: Pair, terms: float, tolerance: float) -> tuple[Scaled, float]:
    """At most `terms` terms of the series of M(a, b, x), DLMF 13.2.2, and the work."""
    if is_pole(a):
        terms = min(terms, 1.0 - a[0])
    endless = terms > MOST_TERMS and still_grows(a[0], b[0], x[0], MOST_TERMS)
    # A tiny b would magnify what underflow takes from the first numerator.
    underflows = 0.0 < abs(b[0]) < 1e-250 and a[0] != 0.0 and abs(a[0] * x[0]) < 1e-290
    if endless or underflows or not abs(a[0]) + abs(b[0]) < LARGEST_MOVABLE:
        return UNKNOWN, 10.0
    a_split, b_split = split_integer(a), split_integer(b)
    gap = 1.0 if terms < 1.5 - b[0] else abs(b_split[1][0])
    # For positive b an alternating series sums to about exp(x / 2) at most, and to about 1 if x < b.
    hopeless = math.inf if b[0] < 1.0 else _HOPELESS * (math.exp(0.5 * x[0]) if x[0] > b[0] else 1.0)
    # The sum starts high, to leave room for tiny terms that grow again.
    total, twos = 2.0**100, -100.0
    term, hopeless = (total, 0.0), hopeless * total
    total_low = lows = truncation = tail_work = k = 0.0
    while k + 1.0 < terms:
        top = _loose_product(moved(a_split, k), x)
        ratio = _loose_quotient(top, _loose_product(moved(b_split, k), (k + 1.0, 0.0)))
        lows += abs(ratio[1] * term[0])
        term = _loose_product(term, ratio)
        total, lost = two_sum(total, term[0])
        total_low += lost + term[1]
        lows += abs(term[1]) + abs(total_low)
        k += 1.0
        size, negligible = abs(term[0]), tolerance * abs(total) + ROUNDOFF * lows
        # Once the terms fall for good, and their rounding in float64 is negligible, the rest is cheap.
        if 8.0 * ROUNDOFF * size <= negligible and _falls(a[0], b[0], x[0], k) and k + 1.0 < terms:
            rest, truncation, tail_work = _float_tail(a, b, x[0], k, term[0] + term[1])
            total, lost = two_sum(total, rest)
            total_low += lost
            break
        if size <= negligible:
            rest = (size + 1e-290) * tail_factor(a[0], b[0], x[0], k, gap)
            if rest <= 4.0 * negligible:
                truncation = rest
                break
            # The terms may rise again, but their digits are about to underflow.
            if k + 1.0 < terms and (size < 1e-280 or min(abs(top[0]), abs(ratio[0])) < 1e-303):
                return UNKNOWN, TERM_WORK * k
        elif size > hopeless and ratio[0] < 0.0:
            return UNKNOWN, TERM_WORK * k
        elif size > LARGEST_MANTISSA:
            shrink = 1.0 / LARGEST_MANTISSA
            term, total, total_low = (term[0] * shrink, term[1] * shrink), total * shrink, total_low * shrink
            lows, hopeless, twos = lows * shrink, hopeless * shrink, twos + 200.0
        if k > MOST_TERMS or not size < math.inf:
            return UNKNOWN, TERM_WORK * k
    error = ROUNDOFF * lows * (4.0 + math.sqrt(k)) + truncation
    return scaled(two_sum(total, total_low), twos, error), 50.0 + TERM_WORK * k + tail_work


@compiled
def _crude_bound(p: float, q: float, x: float) -> Scaled:
    """What is known of `asymptotic_sum` without summing, from the integral DLMF 13.4.4."""
    if x > 0.0 and min(p, q) > 0.0:
        return (0.0, 0.0), 0.0, 1.0
    if x > 2.0 * max(abs(p), abs(q), 10.0):
        return (0.0, 0.0), np.ceil(2.0 * (1.0 + abs(p)) * (1.0 + abs(q)) / x), 2.0
    return UNKNOWN


@compiled
def asymptotic_sum(p: Pair, q: Pair, x: Pair) -> tuple[Scaled, float]:
    """The sum of (p)_k (q)_k / (k! (-x)^k), DLMF 13.7.3, up to its least term, and the work."""
    terms = min(1.0 - p[0] if is_pole(p) else math.inf, 1.0 - q[0] if is_pole(q) else math.inf)
    # Past this index the ratio of terms only grows.
    turn = max(-p[0], -q[0], math.sqrt(abs((p[0] - 1.0) * (q[0] - 1.0))))
    inverse = divide((-1.0, 0.0), x)
    term, total, total_low = (1.0, 0.0), 1.0, 0.0
    magnitude, truncation, k = 0.0, 0.0, 0.0
    while k + 1.0 < terms:
        first, second = add_float(p, k), add_float(q, k)
        ratio = _loose_quotient(_loose_product(_loose_product(first, inverse), second), (k + 1.0, 0.0))
        size = abs(term[0])
        diverging = k > turn and abs(ratio[0]) > 1.0 and terms == math.inf
        if size <= NEGLIGIBLE * abs(total) or diverging:
            # A parameter next to an integer makes one ratio small, and says nothing of those that follow.
            low, high = min(abs(first[0]), abs(second[0])), max(abs(first[0]), abs(second[0]))
            if high * max(1.0, low / (k + 1.0)) < abs(x[0]) or (diverging and size < 1e-9 * abs(total)):
                truncation = size * (4.0 + 2.0 * math.sqrt(k + abs(x[0]) * (high > 0.5 * abs(x[0]))))
                break
        if diverging or not 1e-280 < size < (_HOPELESS if ratio[0] < 0.0 else 1e280) or k > 1e5:
            return _crude_bound(p[0], q[0], x[0]), 20.0 + TERM_WORK * k
        term = _loose_product(term, ratio)
        total, lost = two_sum(total, term[0])
        total_low += lost + term[1]
        magnitude += abs(term[0])
        k += 1.0
    error = PAIR_ROUNDOFF * magnitude * (4.0 + 2.0 * k) + truncation
    return scaled(two_sum(total, total_low), 0.0, error), 30.0 + TERM_WORK * k
