"""From rough candidates to finished formulas, fitted on many rows under the noise that they show."""

import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from numsearch.seeds.symreg.expression import (
    Sum,
    all_terms,
    constant,
    evaluate,
    expanded,
    fitted_count,
    skeleton,
)
from numsearch.seeds.symreg.fitting import Target
from numsearch.seeds.symreg.forms import Form, FormFit
from numsearch.seeds.symreg.groups import across_series
from numsearch.seeds.symreg.limits import with_logarithms
from numsearch.seeds.symreg.loosening import loosened, with_fitted_coefficients
from numsearch.seeds.symreg.merit import Readings, description_length, length, trust
from numsearch.seeds.symreg.poles import has_hidden_pole
from numsearch.seeds.symreg.rows import Rows
from numsearch.seeds.symreg.snapping import (
    reductions,
    rounded,
    simplified,
    with_doubtful_exponents_freed,
    with_exact_coefficients,
)
from numsearch.seeds.symreg.tidying import tidied
from numsearch.seeds.symreg.writing import as_written, in_vocabulary, under_one_root, with_squares

_FIRST_ROWS, _LAST_ROWS = 800, 4000
# A formula with more constants is seldom a law, and is finished with less care.
_FEW_CONSTANTS = 10
_GROUPED_FORMS = 10
# A step that gains so few nats moves the constants by about a hundredth of their errors.
_CONVERGED = 1e-4
# A gross slip hides by dragging the fit off the other rows. Their errors then grow by more than this factor.
_MASKING = 1.5


class Rated(NamedTuple):
    nats: float
    per_row: float
    expression: Sum


def rated(expression: Sum, readings: Readings) -> Rated:
    rows, noise = len(readings.y), readings.noise(evaluate(expression, readings.X))
    crowded = fitted_count(expression) > max(1, rows / 2)
    return Rated(math.inf if crowded else description_length(expression, noise, rows), noise.nats, expression)


def weighted(expression: Sum, readings: Readings, *, plainly: bool = False) -> Target:
    """The rows, weighted by the noise that this formula leaves.

    The far ones weigh less. If `plainly`, it is least squares on all rows but the wild ones.
    """
    X, y, _ = readings
    predicted, scales = evaluate(expression, X), readings.scales(expression)
    if plainly:
        confidence = 1.0 - readings.wild(expression)
    else:  # Doubling the scale spares ordinary rows, whose weights would favour the present formula.
        squares = np.square(np.nan_to_num((y - predicted) / (2 * scales)).clip(-1e100, 1e100))
        confidence = np.sqrt(trust(squares) / trust(np.zeros(1)))
    return Target(X, y, confidence / (scales * math.exp(readings.noise(predicted).precision)))


def finished(rows: Rows, candidates: Iterable[Sum]) -> list[Sum]:
    """The shortest description of the rows, then simpler formulas, each the best of its length."""
    few, many, first = (
        rows.readings.first(_FIRST_ROWS),
        rows.readings.first(_LAST_ROWS),
        rows.plain(_FIRST_ROWS),
    )

    def sound(forms: Iterable[Sum]) -> list[Sum]:
        allowed = filter(rows.allows, (in_vocabulary(form, rows.functions) for form in forms))
        return [form for form in dict.fromkeys(allowed) if not has_hidden_pole(form, few.X, few.y)]

    given = [*candidates, constant(float(np.median(many.y)))]
    forms = dict.fromkeys([*given, *map(with_logarithms, given)])
    rough = [rated(form, few) for form in sound(tidied(form, first) for form in forms)]
    rough.sort(key=lambda entry: entry.nats)
    # A rival is worth finishing if its errors are about as small, since its length may yet shrink.
    rivals = [entry for entry in rough[:4] if entry.per_row < rough[0].per_row + 0.05 + 10 / len(many.y)]
    rivals = rivals[:1] + [entry for entry in rivals[1:] if fitted_count(entry.expression) <= _FEW_CONSTANTS]
    leaders = [polished(entry.expression, many) for entry in rivals]
    leaders += [polished(limit, many) for form in leaders if (limit := with_logarithms(form)) != form]
    best = min([*sound(leaders), rough[0].expression], key=lambda form: rated(form, many).nats)
    best = _on_every_row(best, rows.readings)
    last = weighted(best, rows.readings, plainly=True)
    best = with_doubtful_exponents_freed(best, weighted(best, many, plainly=True))
    best = _last_fit(as_written(best, last), rows.readings, last)
    best = under_one_root(with_squares(best, last))
    if not np.isfinite(evaluate(best, rows.X)).all():
        best = tidied(best, last)
    simpler = [*rough, *(rated(form, few) for form in sound(_prunings(best, first)))]
    front = _front(simpler, length(best, 0.0), rated(best, few).per_row)
    # The cut comes last, since any rewrite may give a constant all its digits again.
    shown = [(best, last), *((under_one_root(form), first) for form in front)]
    return [rounded(in_vocabulary(form, rows.functions), target) for form, target in shown]


def _on_every_row(expression: Sum, readings: Readings) -> Sum:
    """Refitted with the wild rows too, if then none is wild.

    A fit that has given up on a row hugs its neighbours, which makes that row look wilder than it is.
    """
    if not readings.wild(expression).any():
        return expression
    scales, noise = readings.scales(expression), readings.noise(evaluate(expression, readings.X))
    target = Target(readings.X, readings.y, 1 / (scales * math.exp(noise.precision)))
    whole = target.fit(expression).expression
    masked = np.median(readings.scales(whole) / scales) > _MASKING
    return expression if masked or readings.wild(whole).any() else whole


def _last_fit(expression: Sum, readings: Readings, target: Target) -> Sum:
    """To convergence, and nearer to plain least squares if that keeps the constants within their errors."""
    fit = target.fit(expression, 30, _CONVERGED)
    noise = readings.noise(predicted := evaluate(expression, readings.X))
    scales = noise.scales(np.nan_to_num(predicted))
    flatter = target.scale * (scales / np.median(scales)) ** (1 - noise.least_growth)
    plainer = replace(target, scale=flatter).fit(fit.expression, 30, _CONVERGED).expression
    squares = np.sum(np.square((target.y - evaluate(plainer, target.X)) * target.scale))
    return plainer if squares <= fit.error**2 * (len(target.y) + fitted_count(plainer)) else fit.expression


def finished_by_group(rows: Rows, candidates: Iterable[Sum | str]) -> list[Sum]:
    """Each candidate, a formula for one series or a form, fitted to all the series. The best comes first."""
    readings, target = rows.readings.first(_LAST_ROWS), rows.whole(_LAST_ROWS)
    found: dict[str, Sum] = {}
    for candidate in [*itertools.islice(candidates, _GROUPED_FORMS), constant(1.0)]:
        if isinstance(candidate, str):
            form, start = Form.with_unknowns(candidate, rows.width), None
        else:
            form, start = Form.of(as_written(tidied(candidate, target), target), rows.width)
        if (key := skeleton(form.expression)) not in found and form.count * rows.groups < len(target.y):
            grouped = across_series(
                FormFit(form, target.X, target.y, 1 / target.scale), rows.groups, rows.rng, start
            )
            found[key] = in_vocabulary(grouped.form.formula(grouped.constants), rows.functions)
    sound = [f for f in found.values() if rows.allows(f) and np.isfinite(evaluate(f, rows.X)).all()]
    ranked = sorted([*sound, constant(float(np.median(rows.y)))], key=lambda form: rated(form, readings).nats)
    return [rounded(form, weighted(form, readings, plainly=True)) for form in ranked]


def polished(expression: Sum, readings: Readings) -> Sum:
    some = readings if fitted_count(expression) <= _FEW_CONSTANTS else readings.first(_FIRST_ROWS)
    fit = weighted(expression, some).fit(expression, 10)
    if len(some.y) < len(readings.y):
        target = weighted(fit.expression, some)
        fit = simplified(target.fit(fit.expression, 10), target)
        if fitted_count(fit.expression) > _FEW_CONSTANTS + 4:
            return tidied(fit.expression, target)
    target = weighted(fit.expression, readings)
    loose = target.fit(loosened(fit.expression, target, widely=False), 10)
    fit = min(
        (simplified(each, target) for each in (loose, target.fit(fit.expression, 10))), key=lambda f: f.nats
    )
    tidy = tidied(fit.expression, target)
    brackets = [
        len(base.terms) for term in all_terms(tidy) for base, _ in term.factors if isinstance(base, Sum)
    ]
    forms = [tidy]
    if fitted_count(tidy) <= _FEW_CONSTANTS:
        pivots = range(min(max([len(tidy.terms), *brackets]), 3))
        forms += [with_fitted_coefficients(tidy, target, pivot) for pivot in (*pivots, None)]
        forms.append(tidied(expanded(tidy), target))
    fits = [with_exact_coefficients(target.fit(form, 5), target) for form in dict.fromkeys(forms)]
    return min((tidied(fit.expression, target) for fit in fits), key=lambda form: rated(form, readings).nats)


def _prunings(expression: Sum, target: Target) -> Iterator[Sum]:
    for _ in range(6):
        smaller = itertools.islice(reductions(expression, target), 2)
        fits = [target.fit(with_fitted_coefficients(form, target, 0), 3) for form in smaller]
        if not fits:
            return
        expression = min(fits, key=lambda fit: fit.nats).expression
        yield tidied(expression, target)


def _front(entries: list[Rated], longest: float, best_per_row: float) -> list[Sum]:
    front: list[Rated] = []
    for entry in sorted(entries, key=lambda entry: length(entry.expression, 0.0)):
        gains = not front or entry.per_row < front[-1].per_row - 0.05
        if gains and length(entry.expression, 0.0) < longest and best_per_row < entry.per_row < math.inf:
            front.append(entry)
    return [entry.expression for entry in front[:7]]
