"""Steps that several methods share: their blocks, a climb by growth, and a last simplification."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from numsearch.seeds.symreg.assembling import Assembly
from numsearch.seeds.symreg.expression import (
    Base,
    Call,
    Sum,
    bases,
    columns_of,
    constant,
    expanded,
    fitted_count,
    is_constant,
    plus,
    power,
)
from numsearch.seeds.symreg.factors import power_law
from numsearch.seeds.symreg.features import Blocks
from numsearch.seeds.symreg.fitting import Fit, Target, shortest
from numsearch.seeds.symreg.growth import Grower
from numsearch.seeds.symreg.loosening import loosened
from numsearch.seeds.symreg.polynomials import quotient
from numsearch.seeds.symreg.rows import Rows
from numsearch.seeds.symreg.snapping import simplified
from numsearch.seeds.symreg.tidying import tidied

# The table of shapes grows with the square of the columns.
_SHAPED_COLUMNS = 4


def blocks_for(
    rows: Rows, target: Target, size: int, atoms: Sequence[Base] = (), *, plain: bool = False
) -> Blocks:
    directions = () if plain else rows.curvature.directions()
    return Blocks(
        target.X,
        rows.rng,
        size,
        atoms=atoms,
        directions=directions,
        functions=None if plain else rows.functions,
    )


def plain_angles(target: Target) -> list[Base]:
    """Over less than a period an angle looks like any other smooth column, so each is simply tried."""
    columns = [c for c, size in enumerate(np.abs(target.X).max(axis=0)) if 0.5 < size < 7]
    angles: list[Base] = [Call(name, power(c)) for c in columns[:12] for name in ("cos", "sin")]
    return angles + [Call("tan", power(c)) for c in columns[:12] if np.abs(target.X[:, c]).max() < np.pi / 2]


def exact_calls(expression: Sum) -> list[Base]:
    """The calls in a formula that have no constant left to fit."""
    calls = (base for base in bases(expression) if isinstance(base, Call) and base.name != "abs")
    return list[Base](dict.fromkeys(c for c in calls if not fitted_count(c.argument) and not is_constant(c)))[
        :3
    ]


def lean(fit: Fit, target: Target) -> Fit:
    """Without the parts that only patch up a wrong form, and would hide what is missing."""
    thrifty = replace(target, cheapness=len(target.y) / 80)
    return target.fit(simplified(thrifty.fit(fit.expression, 0), thrifty).expression, 0)


def climbed(rows: Rows, target: Target, starts: list[Fit], steps: int) -> list[Fit]:
    """Keeps two lines: the best formula, and the best that was grown by common blocks alone."""
    fits, modest = list(starts), shortest(starts, 3)
    bold: list[Fit] = []
    known, grower = None, None
    for _ in range(steps):
        parents = [fit for fit in modest + bold if fitted_count(fit.expression) < len(target.y) / 2.5]
        if not parents or any(fit.exact for fit in fits):
            break
        functions = list(dict.fromkeys(f for fit in parents for f in exact_calls(fit.expression)))[:3]
        if grower is None or functions != known:
            known, grower = functions, Grower(target, blocks_for(rows, target, 200, functions), nested=True)
        common = {parent: grower.grown(parent.expression, 15, common=True) for parent in parents}
        level = [fit for found in common.values() for fit in found]
        if not any(fit.exact for fit in level):
            level += [fit for parent in parents for fit in grower.grown(parent.expression, 12)]
            level += grower.grown(parents[-1].expression, 12, widely=False)
        leaders = shortest([fit for parent in modest for fit in common.get(parent, [])], 1)
        modest = [lean(fit, target) for fit in leaders]
        bold = [lean(fit, target) for fit in shortest(level, 1) if fit not in leaders]
        fits += shortest(level, 3) + modest + bold
    return fits


def simplest(rows: Rows, link: str, fits: list[Fit], count: int) -> list[Sum]:
    """The best few fits, simplified on more rows, as formulas for y."""
    leaders = shortest(fits, count)
    view = rows.view(link, 4 * rows.sample)
    if view is None:
        return []
    target, found = view.target, []
    for fit in leaders[:1] if leaders and leaders[0].exact else leaders:
        simple = simplified(target.fit(fit.expression, 10), target).expression
        found.append(view.restore(tidied(simple, target)))
    return found


def unwrapped(rows: Rows, formula: Sum) -> tuple[str, Target, list[Sum]]:
    """Ways to write a formula for editing. One with poles is edited as its reciprocal, which has none."""
    link, target = "y", rows.plain()
    below = [base for base, e in formula.terms[0].factors if e < 0] if len(formula.terms) == 1 else []
    if any(isinstance(base, Sum) and not target.sign(base) for base in below) and (view := rows.view("1/y")):
        link, target, formula = "1/y", view.target, power(formula, -1)
    return link, target, list(dict.fromkeys([formula, expanded(formula)]))


def well_spread(target: Target, count: int) -> Target:
    """So many of the rows: half as they come, and each of the rest as far as can be from those before it.

    A table may spend most of its rows in one corner, as a record of a system that comes to rest does.
    """
    if len(target.y) <= 2 * count:
        return target
    points = (target.X - target.X.min(axis=0)) / (np.ptp(target.X, axis=0) + 1e-300)
    chosen, distances = list(range(count // 2)), np.full(len(points), np.inf)
    for step in range(count - 1):
        distances = np.minimum(distances, np.square(points - points[chosen[step]]).sum(axis=1))
        if step == len(chosen) - 1:
            chosen.append(int(distances.argmax()) if distances.any() else len(chosen))
    return Target(target.X[chosen], target.y[chosen], target.scale[chosen])


def shaped_columns(rows: Rows, target: Target, given: Sequence[Sum] = ()) -> list[int]:
    """Those of the given formulas, then others at random."""
    varying = [c for c in rows.rng.permutation(rows.width).tolist() if np.ptp(target.X[:, c])]
    used = {column for formula in given for column in columns_of(formula)}
    return sorted(sorted(varying, key=lambda column: column not in used)[:_SHAPED_COLUMNS])


def assembly(rows: Rows, target: Target, given: list[Sum], sweeps: int) -> Assembly:
    """Searches from the given formulas, and from nothing, polynomials, a power law and quotients."""
    columns = shaped_columns(rows, target, given)
    starts = [*given, Sum(()), constant(1.0), loosened(power_law(target), target)]
    for degree in (1, 2, 3):
        starts.append(plus(*(power(c, e, 1.0) for c in columns for e in range(1, degree + 1))))
        starts.append(plus(starts[-1], constant(1.0)))
    with np.errstate(all="ignore"):
        if len(columns) == 1:
            degrees = itertools.product((0, 1), range(4), (1, 2, 3))
            starts += [quotient(target, columns[0], range(a, b + 1), c) for a, b, c in degrees if a <= b]
        search = Assembly(target, columns, rows.functions)
        search.add(target.fit(start, 60) for start in starts if rows.allows(start))
        search.single_shapes()
        search.repeat_shapes()
        for sweep in range(sweeps):
            search.sweep(plainly=sweep % 2 == 0)
        for formula in (*given, search.best.expression):
            search.swap_parts(formula)
    return search
