"""The Gauss function 2F1(a, b; c; z) continued from z = 0 along its differential equation, in wide floats.

It has no gamma function and no special case, so it serves wherever the quicker formulas fail. With a
complex z the parameters may be complex too.
"""

import math
from typing import Any

import numpy as np

from numsearch.seeds.special.compiled import compiled
from numsearch.seeds.special.double_double import ROUNDOFF, Pair, multiply_float, subtract, two_sum
from numsearch.seeds.special.elementary import times_power_of_two
from numsearch.seeds.special.gauss_forms import is_pole_of_series
from numsearch.seeds.special.generic import generic
from numsearch.seeds.special.powers import is_complex, one_minus, size
from numsearch.seeds.special.wide import MOST_LIMBS, new_wide, wide_add, wide_multiply, wide_negate, wide_set
from numsearch.seeds.special.wide_recurrence import (
    MOST_WORK,
    SCALE_LIMBS,
    Quadratic,
    add_to_quadratic,
    clear_quadratic,
    term_work,
    three_term_sum,
    wide_quotient,
)

__all__ = ["continuation_wide"]

# A step's length over the distance to the nearest singular point.
_STRIDE = 0.5
# At z = 1/2 the Gauss series falls steadily from 2 + sqrt(5) times its largest parameter.
_FIRST_STEP_TERMS = 4.3


@compiled
def _real_goal(here: float, z: float) -> float:
    return z


@compiled
def _complex_goal(here: complex, z: complex) -> complex:
    blocked = here.real < 0.9 and z.real > 1.0 and abs(z.imag) < 0.7 * z.real
    return complex(1.0, math.copysign(0.7, z.imag)) if blocked else z


# Where to head for, so as to pass z = 1 at a distance and on z's side of the cut.
_goal = generic(_real_goal, None, _complex_goal)


@compiled
def _next_point(here: Any, z: Any) -> Any:
    goal = _goal(here, z)
    reach = _STRIDE * min(abs(here), abs(1.0 - here)) if here != 0.0 else _STRIDE
    distance = abs(goal - here)
    return goal if distance <= reach else here + (goal - here) * (reach / distance)


@compiled
def _set_recurrence(
    out: tuple[Quadratic, Quadratic, Quadratic], a: float, b: float, c: float, z: Any, h: Pair
) -> None:
    """The recurrence of the Taylor terms t[n] for a step h from z, by DLMF 15.10.1:

    z (1 - z) (n + 1) (n + 2) t[n + 2] = h (z (2 n + a + b + 1) - (n + c)) (n + 1) t[n + 1]
                                         + h^2 (n + a) (n + b) t[n].

    From z = 0 it is that of the Gauss series, with a zero put before the first term.
    """
    ahead, middle, behind = out
    point, step, factor = new_wide(), new_wide(), new_wide()
    for k in range(3):
        clear_quadratic(out[k])
    one = (1.0, 0.0)
    wide_set(step, h)
    wide_set(factor, one_minus(z))
    if z == 0.0:
        add_to_quadratic(ahead, factor, 1.0, (c, 0.0), one)
        add_to_quadratic(middle, step, 1.0, (a, 0.0), (b, 0.0))
        return
    wide_set(point, (z, 0.0 * z))
    wide_multiply(factor, factor, point, MOST_LIMBS)
    add_to_quadratic(ahead, factor, 1.0, (2.0, 0.0), one)
    wide_multiply(factor, step, point, MOST_LIMBS)
    add_to_quadratic(middle, factor, 2.0, two_sum(a, b), one)
    add_to_quadratic(middle, factor, 0.0, one, one)
    add_to_quadratic(middle, step, -1.0, (-c, 0.0), one)
    wide_multiply(factor, step, step, MOST_LIMBS)
    add_to_quadratic(behind, factor, 1.0, (a, 0.0), (b, 0.0))


@compiled
def _largest_exponent(a: float, b: float, c: float) -> float:
    """No solution is more singular than this power, so no part of a step's terms grows beyond this index."""
    return 2.0 + max(abs(a), abs(b), abs(c), abs(c - a - b))


@compiled
def _continue(a: float, b: float, c: float, z: Any, limbs: int, allowed: float) -> tuple[Pair, float, float]:
    """F at one precision, as a mantissa and a power of two, and the work: infinite if more than `allowed`."""
    recurrence = (
        (new_wide(), new_wide(), new_wide()),
        (new_wide(), new_wide(), new_wide()),
        (new_wide(), new_wide(), new_wide()),
    )
    value, slope, scale, factor = new_wide(), new_wide(), new_wide(), new_wide()
    for number, start in ((value, 0.0), (slope, 1.0), (scale, 1.0)):
        wide_set(number, (start, 0.0))
    exponent = _largest_exponent(a, b, c)
    cost, work = 2.5 * term_work(z, limbs), 0.0
    before = here = z - z
    while here != z and work < allowed:
        after = _next_point(here, z)
        step = two_sum(after, -here)
        if here != 0.0:
            # The slope is F' times the last step, and must become F' times this one.
            wide_set(factor, step)
            wide_multiply(slope, slope, factor, limbs)
            wide_set(factor, two_sum(here, -before))
            wide_multiply(value, value, factor, limbs)
            wide_multiply(scale, scale, factor, SCALE_LIMBS)
        _set_recurrence(recurrence, a, b, c, here, step)
        fewest = _FIRST_STEP_TERMS * exponent if here == 0.0 else exponent
        terms = three_term_sum(recurrence, (value, slope, scale), limbs, fewest, (allowed - work) / cost)
        if here == 0.0:
            # The leading zero has made every index one too large.
            wide_negate(value)
            wide_add(slope, slope, value, limbs)
            wide_negate(value)
        work += cost * (terms + 10.0)
        before, here = here, after
    mantissa, twos = wide_quotient(value, scale, z)
    return mantissa, twos, work if work < allowed else math.inf


@compiled
def continuation_wide(a: float, b: float, c: float, z: Any) -> tuple[Any, float, float]:
    """Taylor steps along the differential equation at rising precision: right anywhere but z = 1. Slowest.

    DLMF 15.10.1 and 15.19(ii). The problem is linear, so the error at one precision, measured against the
    next, tells the error at that next one.
    """
    if z == 0.0 or z == 1.0 or is_pole_of_series(c) or (not is_complex(z) and z.real > 1.0):
        return z * math.nan, math.inf, 2.0
    allowed = 4.0 * MOST_WORK
    limbs = np.int64(2)
    steps = _FIRST_STEP_TERMS + abs(math.log(abs(1.0 - z))) / _STRIDE
    if steps * _largest_exponent(a, b, c) * 5.0 * term_work(z, limbs) > allowed:
        return z * math.nan, math.inf, 10.0
    last, last_twos, work = _continue(a, b, c, z, limbs, allowed)
    while work < allowed and 2 * limbs <= MOST_LIMBS:
        value, twos, spent = _continue(a, b, c, z, 2 * limbs, allowed - work)
        work += spent
        top = max(twos, last_twos)
        change = subtract(
            multiply_float(value, times_power_of_two(1.0, twos - top)),
            multiply_float(last, times_power_of_two(1.0, last_twos - top)),
        )
        # 32 bits are allowed for luck in the earlier result.
        noise = math.log2(size(change[0]) + 2.0**-104) + top - twos - 64.0 * limbs + 32.0
        if noise < -56.0 and work < allowed:
            return times_power_of_two(value[0], twos), 2.0 * ROUNDOFF, work
        last, last_twos, limbs = value, twos, 2 * limbs
    return z * math.nan, math.inf, min(work, allowed)
