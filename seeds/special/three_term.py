"""Three-term recurrences in double-double, with an estimate of how far they magnify rounding errors.

Beside the last two members runs the covariance of their errors, which obeys the same recurrence and gains
each step's rounding. Unlike a bound in absolute values it stays tight where the solutions oscillate, and it
grows as the error does where the direction is unstable.
"""

import math

from numsearch.seeds.special.compiled import compiled
from numsearch.seeds.special.double_double import ROUNDOFF, Pair, fma, ordered_sum, two_sum
from numsearch.seeds.special.elementary import split_integer
from numsearch.seeds.special.scaled import LARGEST_MANTISSA, Scaled, in_units, scaled

# (older member, newer member, their exponent, (older's variance, covariance, newer's variance)).
# The variances are in units of ROUNDOFF squared.
Members = tuple[Pair, Pair, float, tuple[float, float, float]]
# (start, slope) stands for start + k slope at step k. The slope is a whole number.
Line = tuple[Pair, float]

STEP_WORK = 10.0
# A method refuses a longer run, which would take over a few hundredths of a second.
MOST_STEPS = 4e6
# `moved` is exact below this.
LARGEST_MOVABLE = 2.0**52
NO_LINE = ((0.0, 0.0), 0.0)
NO_MEMBERS = ((0.0, 0.0), (0.0, 0.0), 0.0, (math.inf, 0.0, math.inf))


@compiled
def moved(split: tuple[float, Pair], by: float) -> Pair:
    """The result of `split_integer` plus a whole number, in half the operations of a general sum."""
    whole, rest = split
    high, low = ordered_sum(whole + by, rest[0])
    return high, low + rest[1]


@compiled
def members(older: Scaled, newer: Scaled) -> Members:
    """The start of a recurrence, from two values with independent errors."""
    twos = max(older[1], newer[1])
    first, first_error = in_units(older, twos)
    second, second_error = in_units(newer, twos)
    first_error = first_error / ROUNDOFF + ROUNDOFF * abs(first[0])
    second_error = second_error / ROUNDOFF + ROUNDOFF * abs(second[0])
    return first, second, twos, (first_error * first_error, 0.0, second_error * second_error)


@compiled
def recur(start: Members, steps: float, middle: Line, first: Line, second: Line) -> Members:
    """Take steps k = 0, 1, ... of y[k + 1] = middle y[k] - first second y[k - 1].

    The high parts follow the plain float64 recurrence and the low parts gather what it drops. Neither waits
    for the other, which is twice as fast as renormalising at each step.
    """
    (older, older_low), (newer, newer_low), twos, (older_variance, covariance, variance) = start
    # The roundings of successive steps can be alike, and then they add up faster than at random.
    weight = 16.0 + steps
    if not abs(middle[0][0]) + abs(first[0][0]) + abs(second[0][0]) < LARGEST_MOVABLE:
        return NO_MEMBERS
    middle_at, first_at, second_at = (
        split_integer(middle[0]),
        split_integer(first[0]),
        split_integer(second[0]),
    )
    k = 0.0
    while k < steps:
        p, p_low = moved(middle_at, k * middle[1])
        u, u_low = moved(first_at, k * first[1])
        v, v_low = moved(second_at, k * second[1])
        q = u * v
        q_low = fma(u, v_low, fma(u_low, v, fma(u, v, -q)))
        left, right = p * newer, q * older
        left_low = fma(p, newer_low, fma(p_low, newer, fma(p, newer, -left)))
        right_low = fma(q, older_low, fma(q_low, older, fma(q, older, -right)))
        older, older_low = newer, newer_low
        newer, lost = two_sum(left, -right)
        newer_low = left_low + (lost - right_low)

        lows = abs(left_low) + abs(right_low) + abs(lost) + abs(middle[0][1] * older)
        if lows + variance > 0.0:  # Otherwise all has been exact so far.
            lows += ROUNDOFF * (abs(left) + abs(right))
        shared = p * variance - q * covariance
        carried = p * shared - q * (p * covariance - q * older_variance)
        older_variance, covariance, variance = variance, shared, abs(carried) + weight * lows * lows

        size = abs(older) + abs(newer) + abs(newer_low)
        if size > LARGEST_MANTISSA or 0.0 < size < 1.0 / LARGEST_MANTISSA:
            shift = math.frexp(size)[1]
            factor = math.ldexp(1.0, -shift)
            older, older_low = two_sum(older * factor, older_low * factor)
            newer, newer_low = two_sum(newer * factor, newer_low * factor)
            older_variance, covariance = older_variance * factor * factor, covariance * factor * factor
            variance, twos = variance * factor * factor, twos + shift
        k += 1.0
    return two_sum(older, older_low), two_sum(newer, newer_low), twos, (older_variance, covariance, variance)


@compiled
def combine(state: Members, of_newer: Pair, first: Pair, second: Pair) -> Members:
    """One step with constant coefficients, which leads from one recurrence to another."""
    return recur(state, 1.0, (of_newer, 0.0), (first, 0.0), (second, 0.0))


@compiled
def newest(state: Members) -> Scaled:
    """The newer member."""
    _, newer, twos, (older_variance, covariance, variance) = state
    # Next to a zero the variance is itself a small difference, and known only to within its own rounding.
    floor = ROUNDOFF * covariance * (covariance / older_variance) if older_variance > 0.0 else 0.0
    return scaled(newer, twos, ROUNDOFF * math.sqrt(variance + floor))


@compiled
def previous(state: Members) -> Scaled:
    """The older member."""
    return scaled(state[0], state[2], ROUNDOFF * math.sqrt(state[3][0]))


@compiled
def from_one(steps: float, middle: Line, first: Line, second: Line) -> Members:
    """A recurrence that starts from zero and one, as those of orthogonal polynomials do."""
    return recur(((0.0, 0.0), (1.0, 0.0), 0.0, (0.0, 0.0, 0.0)), steps, middle, first, second)


@compiled
def rising(x: Pair, count: float) -> Scaled:
    """Pochhammer's symbol x (x + 1) ... (x + count - 1)."""
    return newest(from_one(count, (x, 1.0), NO_LINE, NO_LINE))
