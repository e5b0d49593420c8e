"""Kummer's functions by recurrence, along paths in (a, b) on which the wanted solution never recedes."""

import math

import numpy as np

from numsearch.seeds.special.compiled import compiled
from numsearch.seeds.special.confluent_sums import kummer_sum
from numsearch.seeds.special.double_double import (
    PAIR_ROUNDOFF,
    Pair,
    add,
    add_float,
    divide,
    multiply,
    multiply_float,
    negate,
    subtract,
)
from numsearch.seeds.special.elementary import split_integer
from numsearch.seeds.special.scaled import (
    LARGEST_MANTISSA,
    UNKNOWN,
    Scaled,
    exactly,
    over,
    over_gamma,
    power,
    scaled,
    times,
)
from numsearch.seeds.special.three_term import (
    LARGEST_MOVABLE,
    MOST_STEPS,
    NO_MEMBERS,
    STEP_WORK,
    Members,
    combine,
    from_one,
    members,
    newest,
    previous,
    recur,
)

# Miller's algorithm starts where the terms of its normalising sum are down to exp(-_DEPTH), about 1e-19.
_DEPTH = 44.0


@compiled
def laguerre(degree: float, b: Pair, x: float) -> Scaled:
    """(b)_n M(-n, b, x), which is also (-1)^n U(-n, b, x), by its recurrence in n (DLMF 18.9.1)."""
    return newest(from_one(degree, (add_float(b, -x), 2.0), ((0.0, 0.0), 1.0), (add_float(b, -1.0), 1.0)))


@compiled
def m_ladder(a: Pair, b: Pair, x: Pair) -> tuple[Members, Scaled, float]:
    """For a < 0 < x: M(a, c, x) / Gamma(c) at c = b + 1 and c = b, their common factor, and the work.

    The series is summed at a small a and a b above x, where it is short and nothing cancels. From there M
    dominates as a falls (DLMF 13.3.1), and then as b falls (13.3.2).
    """
    whole, small = split_integer(a)
    rungs = max(np.ceil(max(x[0], 2.0) - b[0]), 1.0)
    if not rungs - whole < MOST_STEPS:
        return NO_MEMBERS, UNKNOWN, 10.0
    top = add_float(b, rungs)
    above, above_work = kummer_sum(add_float(small, 1.0), top, x, math.inf, PAIR_ROUNDOFF)
    start, start_work = kummer_sum(small, top, x, math.inf, PAIR_ROUNDOFF)
    # The members are Gamma(top - a) M(a, top, x), divided by Gamma(gap).
    gap = add_float(subtract(top, small), -1.0)
    state = members(above, times(start, exactly(gap)))
    middle = subtract(subtract(top, x), multiply_float(small, 2.0))
    state = recur(state, -whole, (middle, 2.0), (negate(small), 1.0), (gap, 1.0))
    last_gap = add_float(gap, -whole)
    state = combine(state, last_gap, negate(a), last_gap)  # DLMF 13.3.3
    middle = add(add_float(b, rungs - 2.0), x)
    state = recur(state, rungs - 1.0, (middle, -1.0), (x, 0.0), (last_gap, -1.0))
    factor = over(times(over_gamma(add_float(last_gap, 1.0)), over_gamma(top)), over_gamma(gap))
    return state, factor, 600.0 + above_work + start_work + STEP_WORK * (rungs - whole)


@compiled
def _decay(n: float, x: float) -> tuple[float, float]:
    """About -log(n! U(n, 1, x)), from the recurrence's characteristic roots, and its slope in n."""
    slope = 2.0 * math.asinh(math.sqrt(0.25 * x / n))
    return n * (slope + 1.0 / (math.sqrt(n / x + 0.25) + 0.5)), slope


@compiled
def _index_at(depth: float, n: float, x: float) -> float:
    """The index at which `_decay` reaches a depth. Newton's method rises to it from a lower n."""
    n = max(n, 0.25 * depth * depth / x)
    for _ in range(3):
        decay, slope = _decay(n, x)
        n += (depth - decay) / slope
    return np.ceil(n) + 2.0


@compiled
def _miller(small: Pair, index: float, b: Pair, x: Pair) -> tuple[Members, Scaled, float]:
    """U(small + n, b, x) at n = index + 1 and n = index, their common factor, and the work.

    U is the minimal solution of DLMF 13.3.7. It is normalised by Temme's (1983) sum: the terms
    (a)_n (a - b + 1)_n U(a + n, b, x) / n! add up to x^-a.
    """
    reached = _decay(index + 1.0, x[0])[0]
    # An error in the ratio of two members fades twice as fast as the terms of the sum.
    needed = 0.5 * _DEPTH if index > 0.0 else _DEPTH
    start = _index_at(max(_DEPTH, reached + needed), index + 1.0, x[0])
    if not start < MOST_STEPS:
        return NO_MEMBERS, UNKNOWN, 100.0
    # What float64 spoils above this index has faded by the end.
    careful = min(start, _index_at(max(0.5 * _DEPTH, reached + needed - 17.0), index + 1.0, x[0]))
    shifted, middle = add_float(subtract(small, b), 1.0), add(subtract(x, b), multiply_float(small, 2.0))

    rough_older, rough, rough_total, n = 0.0, 1.0, 0.0, start
    while n > careful:
        coupling = (small[0] + n) * (shifted[0] + n)
        rough_total = rough + coupling / (n + 1.0) * rough_total
        rough_older, rough = rough, (middle[0] + 2.0 * n) * rough - coupling * rough_older
        if rough > LARGEST_MANTISSA:
            rough_older, rough, rough_total = rough_older / rough, 1.0, rough_total / rough
        n -= 1.0

    older, newer, total, twos = (rough_older, 0.0), (rough, 0.0), (rough_total, 0.0), 0.0
    kept, kept_twos = (older, newer), 0.0
    while n >= 0.0:
        if n == index:
            kept, kept_twos = (older, newer), twos
        product = multiply(add_float(small, n), add_float(shifted, n))
        total = add(newer, multiply(total, divide(product, (n + 1.0, 0.0))))
        older, newer = newer, subtract(multiply(add_float(middle, 2.0 * n), newer), multiply(product, older))
        if newer[0] > LARGEST_MANTISSA:
            shrink, twos = 1.0 / LARGEST_MANTISSA, twos + 200.0
            older, newer = multiply_float(older, shrink), multiply_float(newer, shrink)
            total = multiply_float(total, shrink)
        n -= 1.0

    ratio_error = 1e-18 if index > 0.0 else PAIR_ROUNDOFF * (4.0 + careful)
    state = members(
        scaled(kept[0], kept_twos, ratio_error * abs(kept[0][0])), scaled(kept[1], kept_twos, 0.0)
    )
    factor = over(power(x, negate(small)), scaled(total, twos, 1e-17 * abs(total[0])))
    return state, factor, 500.0 + 3.0 * start + 16.0 * careful


@compiled
def u_ladder(a: Pair, b: Pair, x: Pair) -> tuple[Members, Scaled, float]:
    """For x > 0 and b near 1: U(a, b, x) and x U(a, b + 1, x), their common factor, and the work.

    Miller's algorithm gives U for a above -1/2, and from there U dominates as a falls (DLMF 13.3.7).
    """
    whole, small = split_integer(a)
    if not (abs(whole) < MOST_STEPS and x[0] < LARGEST_MOVABLE):
        return NO_MEMBERS, UNKNOWN, 10.0
    state, factor, work = _miller(small, max(whole, 0.0), b, x)
    steps = max(-whole, 0.0)
    middle = add(subtract(x, b), multiply_float(small, 2.0))
    state = recur(state, steps, (middle, -2.0), (small, -1.0), (add_float(subtract(small, b), 1.0), -1.0))
    state = combine(state, add(a, x), a, add_float(subtract(a, b), 1.0))  # DLMF 13.3.10
    return state, factor, work + STEP_WORK * steps


@compiled
def u_climb(a: Pair, b: Pair, x: float) -> tuple[Scaled, float]:
    """U(a, b, x) for x > 0 and b from 1/2, and the work. U dominates as b rises (DLMF 13.3.8)."""
    whole, rest = split_integer(add_float(b, -1.0))
    # Miller's algorithm takes 500 / x steps. Where x is smaller than this, the series at zero lose nothing.
    if not (whole < MOST_STEPS and x * (1.0 + abs(a[0]) + b[0]) > 2.0):
        return UNKNOWN, 10.0
    base, argument = add_float(rest, 1.0), (x, 0.0)
    state, factor, work = u_ladder(a, base, argument)
    if whole == 0.0:
        return times(factor, previous(state)), work
    # The members are x^n U(a, base + n, x).
    state = recur(state, whole - 1.0, (add_float(base, x), 1.0), (argument, 0.0), (subtract(base, a), 1.0))
    return times(times(factor, power(argument, (-whole, 0.0))), newest(state)), work + STEP_WORK * whole
