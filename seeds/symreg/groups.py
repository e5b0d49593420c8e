"""One form for several series, with constants that are shared or differ by series.

The last columns of X are marks: each is 1 on the rows of its series, and 0 elsewhere. So a constant that
differs is a sum of decimals times marks, and the whole is a formula like any other.
"""

import math
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from numsearch.seeds.symreg.expression import (
    Base,
    Call,
    Factor,
    Sum,
    plus,
    product,
    substituted,
    times,
    total,
)
from numsearch.seeds.symreg.forms import Form, FormFit
from numsearch.seeds.symreg.merit import ROUNDING


@dataclass(frozen=True)
class GroupedForm:
    form: Form
    """Over the inputs and the marks."""
    constants: np.ndarray
    places: list[list[int]]
    """For each constant of the plain form: its one place in `constants`, or its place for each series."""


def across_series(
    fit: FormFit, groups: int, rng: np.random.Generator, start: np.ndarray | None = None
) -> GroupedForm:
    """Fits each series alone, then shares every constant whose differences the rows do not demand."""
    form, rows = fit.form, len(fit.y)
    series = [FormFit(form, fit.X[own], fit.y[own], fit.sigma[own]) for own in fit.X.T[-groups:] > 0]
    if start is None:
        start = max(series, key=lambda each: len(each.y)).from_nothing(rng)
    floor = ROUNDING**2 * float(np.sum(np.square(fit.y / fit.sigma)))
    alone = [each.refined(start, 60) for each in series]
    losses = [each.loss(constants) / len(each.y) for each, constants in zip(series, alone, strict=True)]
    for index, each in enumerate(series):
        # Such as a peak that stands elsewhere. A series with too few rows to say keeps the start.
        if losses[index] > 10 * min(losses) + floor and len(each.y) > form.count:
            alone[index] = each.from_nothing(rng, [alone[index]])

    def joint(table: np.ndarray, shared: Collection[int]) -> tuple[float, GroupedForm]:
        grouped = _spread(form, table, shared)
        whole = FormFit(grouped.form, fit.X, fit.y, fit.sigma)
        constants = whole.refined(grouped.constants, 40)
        # Schwarz's criterion, in units of chi-squared.
        cost = rows * math.log(whole.loss(constants) + floor + 1e-300) + len(constants) * (math.log(rows) + 1)
        return cost, GroupedForm(grouped.form, constants, grouped.places)

    shared: set[int] = set()
    cost, best = joint(np.array(alone), shared)
    while len(shared) < form.count:
        table = np.array([np.broadcast_to(best.constants[places], groups) for places in best.places]).T
        weights = 1 / (
            np.square(best.form.covariance_root(fit.X, best.constants, fit.sigma)).sum(axis=1) + 1e-300
        )
        scatters = {}
        for place in set(range(form.count)) - shared:
            values, own = table[:, place], weights[best.places[place]] + 1e-300
            scatters[place] = own @ np.square(values - np.average(values, weights=own))
        shared.add(min(scatters, key=scatters.__getitem__))
        if (trial := joint(table, shared))[0] >= cost:
            break
        cost, best = trial
    return best


def _spread(form: Form, table: np.ndarray, shared: Collection[int]) -> GroupedForm:
    """`table` has a row of the form's constants for each series."""
    marks, constants = range(form.width - len(table), form.width), list[float]()
    columns: list[Base] = list(range(form.width))
    places = []
    for place, values in enumerate(table.T):
        first = len(constants)
        constants += [float(np.median(values))] if place in shared else values.tolist()
        places.append(list(range(first, len(constants))))
        parts = (times(form.width + first + index, mark) for index, mark in enumerate(marks))
        columns.append(form.width + first if place in shared else plus(*parts))
    spread = Form(substituted(form.expression, columns), form.width, len(constants))
    return GroupedForm(spread, np.array(constants), places)


def collapsed(formula: Sum, width: int, groups: int) -> tuple[Sum, list[list[float]]]:
    """The formula with a further column for each constant that differs; and the values of those."""
    first, table = width - groups, list[list[float]]()

    def within(base: Base) -> Base:
        if isinstance(base, Call):
            return Call(base.name, gathered(base.argument))
        return gathered(base) if isinstance(base, Sum) else base

    def gathered(expression: Sum) -> Sum:
        terms = []
        differing: dict[tuple[Factor, ...], list[float]] = defaultdict(lambda: [0.0] * groups)
        for coefficient, factors in expression.terms:
            marks = [base for base, e in factors if isinstance(base, int) and base >= first and e == 1]
            rest = tuple((within(base), e) for base, e in factors if base not in marks[:1])
            if marks:
                differing[rest][marks[0] - first] += float(coefficient)
            else:
                terms.append(product(coefficient, rest))
        for rest, values in differing.items():
            sign = -1 if max(values) <= 0 else 1
            if (values := [sign * value for value in values]) not in table:
                table.append(values)
            terms.append(product(sign, [*rest, (width + table.index(values), 1)]))
        return total(terms)

    return gathered(formula), table
