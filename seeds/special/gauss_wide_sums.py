"""The Gauss series (DLMF 15.2.1) summed in wide floats, at a precision that rises until the sum is right."""

import math

import numpy as np

from numsearch.seeds.special.compiled import compiled
from numsearch.seeds.special.gauss_forms import Form, Series, best_form, degree, next_large_term
from numsearch.seeds.special.gauss_sums import Sum
from numsearch.seeds.special.wide import (
    MOST_LIMBS,
    Wide,
    new_wide,
    wide_add,
    wide_log2,
    wide_multiply,
    wide_set,
)
from numsearch.seeds.special.wide_recurrence import (
    MOST_WORK,
    SCALE_LIMBS,
    add_to_quadratic,
    clear_quadratic,
    step_quadratic,
    term_work,
    wide_quotient,
)

# Past this length another method is always quicker.
_MOST_WIDE_TERMS = 30000.0
# Larger ones make the coefficients long, and a term far slower than `term_work` allows for.
_LARGEST_PARAMETERS = 1e18


@compiled
def _sum_at_precision(
    form: Form, limbs: int, bits: float, most_terms: float, total: Wide, scale: Wide
) -> tuple[float, float]:
    """Set total / scale to the sum, with a tail below 2^-bits of it.

    Return log2 of the largest term, and the number of terms, which is infinite if `most_terms` were too few.
    """
    a, b, c, top, bottom = form
    above, below = (new_wide(), new_wide(), new_wide()), (new_wide(), new_wide(), new_wide())
    term = new_wide()
    for quadratic, factor, p, q in ((above, top, a, b), (below, bottom, c, (1.0, 0.0))):
        clear_quadratic(quadratic)
        wide_set(term, factor)
        add_to_quadratic(quadratic, term, 1.0, p, q)
    for number in (term, total, scale):
        wide_set(number, (1.0, 0.0))
    last = min(degree(a), degree(b))
    n = resume = peak = 0.0
    while n < last:
        wide_multiply(term, term, above[0], limbs)
        wide_multiply(total, total, below[0], limbs)
        wide_add(total, total, term, limbs)
        wide_multiply(scale, scale, below[0], SCALE_LIMBS)
        step_quadratic(above)
        step_quadratic(below)
        n += 1.0
        height = wide_log2(term)
        peak = max(peak, height - wide_log2(scale))
        excess = height - wide_log2(total) + bits + 2.0
        if excess < 0.0 and n >= resume:
            resume = next_large_term(form, n, 2.0**excess, most_terms)[0]
            if resume == math.inf:
                break
        if n > most_terms:
            return peak, math.inf
    return peak, n


@compiled
def wide_sum(series: Series, bits: float) -> Sum:
    """To that many bits, at most 104, however much the terms cancel."""
    form, power, terms = best_form(series, _MOST_WIDE_TERMS)
    like = series[3][0]
    total, scale = new_wide(), new_wide()
    spread = abs(form[0][0]) + abs(form[1][0]) + abs(form[2][0])
    # Each limb adds a tenth to the cost and a second try doubles it, so the first guess is generous.
    limbs = np.int64(min(6.0 + spread / 200.0, 40.0))
    work = 1500.0
    while terms < math.inf and spread < _LARGEST_PARAMETERS and limbs <= MOST_LIMBS:
        cost = term_work(like, limbs)
        peak, terms = _sum_at_precision(form, limbs, bits, (MOST_WORK - work) / cost, total, scale)
        work = min(work + terms * cost, MOST_WORK)
        value, twos = wide_quotient(total, scale, like)
        noise = peak + 2.0 * math.log2(terms + 2.0) - 64.0 * (limbs - 1)
        # An exact zero never rises above the noise, so it is believed once the noise is far below underflow.
        if noise < twos - bits or (value[0] == 0.0 and noise < -2500.0):
            return value, twos, power, 2.0**-bits, work
        limbs += limbs if noise > twos else 2
    return (0.0 * like, 0.0 * like), 0.0, power, math.inf, work
