"""Miller's algorithm for U of complex arguments: its recurrence in a, DLMF 13.3.7, run backwards.

It gives U(a + n, b, x) up to a factor, which is enough for the ratio of two of them, and for more. With
y[n] = (a)_n (a - b + 1)_n U(a + n, b, x) / n!, the multiplication theorem (DLMF 13.13.12) says that

    z^a U(a, b, z) = x^a S(1 - x / z),  where S(w) is the sum of y[n] w^n,

and its limit for large z that x^a S(1) = 1. The y[n] fall like exp(-2 sqrt(n x)). So where z is near the
negative axis, x is z turned away from it by pi / 3, the most that keeps |w| at one. Elsewhere x is z.

Errors are measured, as the difference of two runs that start at different n.
"""

import cmath
import math

import numpy as np

from numsearch.seeds.special.compiled import compiled
from numsearch.seeds.special.complex_factors import NOT_KNOWN, ONE, ZERO, is_within
from numsearch.seeds.special.complex_sums import COMPLEX_TERM_WORK
from numsearch.seeds.special.double_double import (
    PAIR_ROUNDOFF,
    ROUNDOFF,
    Pair,
    add,
    add_float,
    divide,
    multiply,
    multiply_float,
    reciprocal,
    subtract,
    two_sum,
)
from numsearch.seeds.special.powers import modulus, size
from numsearch.seeds.special.scaled import Scaled, minus, over, plus, scaled
from numsearch.seeds.special.wide import MOST_LIMBS, new_wide, wide_add, wide_multiply, wide_negate, wide_set
from numsearch.seeds.special.wide_recurrence import MOST_WORK, term_work, wide_quotient

# a, a - b + 1, 2 a - b + x and w.
Recurrence = tuple[Pair, Pair, Pair, Pair]

# The first start is where what is left out has fallen to exp(-_DEPTH): 17 digits, and 3 for cancellation.
_DEPTH = 46.0
# Near the negative axis U never falls far below the other solutions, so a ratio asks only for 15 digits.
_RATIO_DEPTH = 35.0
# Half a millisecond in double-double. For the small |z| that need more, the power series are quicker.
_MOST_PAIR_STEPS = 5000.0
_MOST_WIDE_STEPS = 50000.0


@compiled
def _recurrence(a: Pair, b: Pair, x: complex, w: Pair) -> Recurrence:
    shifted = add_float(subtract(a, b), 1.0)
    return a, shifted, add_float(subtract(multiply_float(a, 2.0), b), x), w


@compiled
def _start(recurrence: Recurrence, x: complex, depth: float, summed: bool) -> float:
    """From where y[n] stays `depth` below its peak or, unless `summed`, U as far below other solutions.

    It follows U's characteristic root by continuity from infinity. The smaller root would not do: with
    complex parameters another solution can be the smaller for a long way, and a run would settle on that.
    """
    (a, _), (shifted, _), (middle, _), _ = recurrence
    if modulus(x) < 1e-300:  # It has no reciprocal, and no run would be long enough.
        return math.inf
    # The discriminant of the roots is x (n + offset).
    offset, root_x = (0.25 * (middle + 1.0) ** 2 - a * shifted) * reciprocal(x), cmath.sqrt(x)
    turning = 4.0 * (modulus(a) + modulus(shifted) + modulus(offset))
    n = height = start = 0.0
    while n < _MOST_WIDE_STEPS and (n < turning or n <= start):
        stride = 2.0 + np.floor(0.25 * n)
        at = n + 0.5 * stride
        half, root = 0.5 * (middle + 1.0) + at, root_x * cmath.sqrt(at + offset)
        product, ours = 1.0 + modulus((a + at) * (shifted + at)), 1.0 + modulus(half + root)
        height += stride * math.log(product / (ours * (at + 1.0 if summed else ours)))
        height, n = min(height, 0.0) if summed else height, n + stride
        start = start if height < -depth else n + stride
    return start


@compiled
def _ratio_run(recurrence: Recurrence, start: float) -> Scaled:
    a, shifted, middle, _ = recurrence
    older, newer = ZERO, ONE
    for index in range(int(start), 0, -1):
        n = float(index)
        behind = multiply(multiply(add_float(a, n), add_float(shifted, n)), older)
        older, newer = newer, subtract(multiply(add_float(middle, 2.0 * n), newer), behind)
        if size(newer[0]) > 2.0**256:
            older, newer = multiply_float(older, 2.0**-256), multiply_float(newer, 2.0**-256)
    return over(scaled(older, 0.0, 0.0), scaled(newer, 0.0, 0.0))


@compiled
def _pair_run(recurrence: Recurrence, start: float) -> Scaled:
    """S(w) / S(1). Each member is scaled by the product of the indices above it, so nothing is divided."""
    a, shifted, middle, w = recurrence
    older, newer, plain, weighted = ZERO, ONE, ONE, ONE
    product = ZERO
    for index in range(int(start), 0, -1):
        n = float(index)
        bare = subtract(multiply(add_float(middle, 2.0 * n), newer), multiply(product, older))
        older, newer = multiply_float(newer, n), multiply_float(bare, n)
        product = multiply(add_float(a, n - 1.0), add_float(shifted, n - 1.0))
        plain = add(newer, multiply(product, plain))
        weighted = newer if w[0] == 0.0 else add(newer, multiply(multiply(product, w), weighted))
        if size(newer[0]) + size(plain[0]) > 2.0**256:
            older, newer = multiply_float(older, 2.0**-256), multiply_float(newer, 2.0**-256)
            plain, weighted = multiply_float(plain, 2.0**-256), multiply_float(weighted, 2.0**-256)
    if not size(weighted[0]) > 1e-250:  # It may have lost digits to underflow.
        return NOT_KNOWN
    return over(scaled(weighted, 0.0, 0.0), scaled(plain, 0.0, 0.0))


@compiled
def _wide_run(recurrence: Recurrence, start: float, limbs: int) -> Scaled:
    """As `_pair_run`."""
    older, newer, plain, weighted = new_wide(), new_wide(), new_wide(), new_wide()
    a, shifted, middle, w = new_wide(), new_wide(), new_wide(), new_wide()
    product, count, part = new_wide(), new_wide(), new_wide()
    for k, number in enumerate((a, shifted, middle, w)):
        wide_set(number, recurrence[k])
    for number, value in ((older, ZERO), (product, ZERO), (newer, ONE), (plain, ONE), (weighted, ONE)):
        wide_set(number, value)
    for index in range(int(start), 0, -1):
        wide_set(count, (complex(index), 0j))
        wide_multiply(product, product, older, limbs)
        wide_negate(product)
        wide_add(part, middle, count, MOST_LIMBS)
        wide_add(part, part, count, MOST_LIMBS)
        wide_multiply(part, part, newer, limbs)
        wide_add(part, part, product, limbs)
        wide_multiply(older, newer, count, limbs)
        wide_multiply(newer, part, count, limbs)
        wide_set(count, (complex(index - 1), 0j))
        wide_add(part, a, count, MOST_LIMBS)
        wide_add(product, shifted, count, MOST_LIMBS)
        wide_multiply(product, product, part, limbs)
        wide_multiply(weighted, weighted, w, limbs)
        for total in (plain, weighted):
            wide_multiply(total, total, product, limbs)
            wide_add(total, total, newer, limbs)
    value, twos = wide_quotient(weighted, plain, 0j)
    return scaled(value, twos, 0.0)


@compiled
def _measured(earlier: Scaled, later: Scaled) -> Scaled:
    """The later result, with the difference as its error. Some roundings are shared, hence a margin."""
    change, twos, error = minus(later, earlier)
    floor = scaled(later[0], later[1], later[2] + 1e4 * PAIR_ROUNDOFF * size(later[0][0]))
    return plus(floor, scaled(ZERO, twos, 10.0 * (size(change[0]) + error)))


@compiled
def miller_ratio(a: Pair, b: Pair, z: complex) -> tuple[Scaled, float]:
    """U(a + 1, b, z) / U(a, b, z), and the work."""
    recurrence = _recurrence(a, b, z, ZERO)
    start = _start(recurrence, z, _RATIO_DEPTH, np.bool_(False))
    if not start < _MOST_PAIR_STEPS:
        return NOT_KNOWN, 1000.0
    ratio = _measured(_ratio_run(recurrence, start), _ratio_run(recurrence, np.ceil(1.2 * start)))
    return ratio, 1000.0 + 2.0 * COMPLEX_TERM_WORK * start


@compiled
def miller_quotient(a: complex, b: complex, z: complex, widest: int | None) -> tuple[Scaled, float]:
    """z^a U(a, b, z) and the work: in double-double, or in wide floats of up to `widest` limbs."""
    turned = z.real < -0.3 * abs(z.imag)
    x = z * complex(0.5, math.copysign(math.sqrt(0.75), -z.imag)) if turned else z
    recurrence = _recurrence((a, 0j), (b, 0j), x, divide(two_sum(z, -x), (z, 0j)) if turned else ZERO)
    most = _MOST_PAIR_STEPS if widest is None else _MOST_WIDE_STEPS
    total, last, work, depth, limbs = NOT_KNOWN, NOT_KNOWN, 0.0, _DEPTH, np.int64(4)
    start = _start(recurrence, x, depth, np.bool_(True))
    while start < most and not is_within(total, 16.0 * ROUNDOFF):
        if widest is None:
            if depth > 2.0 * _DEPTH:  # Deeper than double-double can tell.
                break
            latest, work = _pair_run(recurrence, start), work + 1.5 * COMPLEX_TERM_WORK * start
            depth += 0.1 * _DEPTH if last[2] == math.inf else 0.5 * _DEPTH
        else:
            cost = 4.0 * term_work(z, limbs) * start
            if limbs > widest or work + cost > 4.0 * MOST_WORK:
                break
            latest, work = _wide_run(recurrence, start, limbs), work + cost
            depth, limbs = 1.6 * depth, limbs + limbs // 2
        total, last = _measured(last, latest), latest
        start = max(start + 3.0, _start(recurrence, x, depth, np.bool_(True)))
    return total, work + 200.0
