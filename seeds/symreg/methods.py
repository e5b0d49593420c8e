"""What programs import. Each method returns candidate formulas; `best` finishes them and chooses one."""

import itertools
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from numsearch.seeds.symreg.assembling import MOST_CONSTANTS, Assembly
from numsearch.seeds.symreg.expression import (
    Base,
    Call,
    Sum,
    Term,
    columns_of,
    constant,
    evaluate,
    expanded,
    plus,
    power,
    product,
    scaled,
    substituted,
    times,
    total,
)
from numsearch.seeds.symreg.factors import factor_fits, power_law, rough_starts, telling_angles
from numsearch.seeds.symreg.features import short_products
from numsearch.seeds.symreg.fitting import Fit, shortest, sign_of
from numsearch.seeds.symreg.forms import Form, FormFit
from numsearch.seeds.symreg.growth import Grower, variations
from numsearch.seeds.symreg.loosening import loosened
from numsearch.seeds.symreg.merit import RESOLUTION
from numsearch.seeds.symreg.parsing import parse
from numsearch.seeds.symreg.polishing import finished, finished_by_group, weighted
from numsearch.seeds.symreg.polynomials import relations
from numsearch.seeds.symreg.printing import text_of
from numsearch.seeds.symreg.rows import LINKS, Rows
from numsearch.seeds.symreg.snapping import simplified
from numsearch.seeds.symreg.steps import (
    assembly,
    blocks_for,
    climbed,
    exact_calls,
    lean,
    plain_angles,
    shaped_columns,
    simplest,
    unwrapped,
    well_spread,
)

__all__ = [
    "Rows",
    "assembled",
    "best",
    "best_by_group",
    "by_scaling",
    "crossed",
    "grown",
    "implicit",
    "nested",
    "on_columns",
    "one_series",
    "products",
    "refitted",
    "sums_of_powers",
    "under_functions",
    "unlike_terms",
    "varied",
    "with_angles",
    "with_decays",
]

Method = Callable[[Rows], list[Sum]]
_POWERS = ("y", "1/y", "y**2", "1/y**2", "log(y)")
# The rows for a step that is linear in them, and those from which a well spread sample is taken.
_MANY_ROWS = 4000


def best(rows: Rows, *found: Iterable[Sum]) -> list[str]:
    """Fits, prunes and snaps the candidates. Returns the best as text, then some simpler ones."""
    with np.errstate(all="ignore"):
        return [text_of(form) for form in finished(rows, itertools.chain(*found))]


def best_by_group(rows: Rows, *found: Iterable[Sum | str]) -> list[str]:
    """As `best`, for several series. A text is a form with the constants c0, c1..."""
    return [text_of(form) for form in finished_by_group(rows, itertools.chain(*found))]


def one_series(rows: Rows) -> Rows:
    """The rows of one of the longer series, without the columns that mark the series."""
    counts = rows.X[:, -rows.groups :].sum(axis=0)
    mark = rows.rng.choice(np.flatnonzero(counts >= 0.7 * counts.max())) - rows.groups
    X, y, sigma = rows.readings.at(rows.X[:, mark] > 0)
    return rows.with_table(X[:, : -rows.groups], y, sigma)


def refitted(rows: Rows, *formulas: str) -> list[Sum]:
    """Formulas such as "c0*sin(c1*x0) + 2.5*x1". Decimals are refitted; c0, c1... are fitted from scratch."""
    target, found = rows.plain(), []
    for form in (Form.with_unknowns(formula, rows.width) for formula in formulas):
        sigmas = (1 / target.scale, np.full(len(target.y), rows.typical))[: 2 if rows.sigma is None else 1]
        for sigma in sigmas if form.count else ():
            found.append(form.formula(FormFit(form, target.X, target.y, sigma).from_nothing(rows.rng)))
        if not form.count:
            found.append(target.fit(form.expression, 50).expression)
    return found


def assembled(rows: Rows, formula: str = "0", link: str = "y", sweeps: int = 4) -> list[Sum]:
    """Sums and products of shapes with constants inside: decays, peaks, steps, waves, kinks and powers.

    It starts afresh, and from the formula if one is given. With a link such as "1/y" it fits that.
    """
    given, view = parse(formula, rows.width), rows.view(link, _MANY_ROWS)
    if view is None:
        return []
    target = view.target
    if link == "y":
        target = weighted(given, rows.readings.first(_MANY_ROWS)) if given.terms else rows.whole(_MANY_ROWS)
    target = well_spread(target, rows.sample)
    search = assembly(rows, target, [given] if link == "y" else [], sweeps)
    front = [fit for size in range(MOST_CONSTANTS + 1) for fit in search.of_size(size)[:1]]
    return [view.restore(fit.expression) for fit in (*shortest(search.fits, 6), *front)]


def unlike_terms(rows: Rows) -> list[Sum]:
    """A sum of a few unlike terms with constants inside, even where the columns move together."""
    target = well_spread(rows.whole(_MANY_ROWS), rows.sample)
    with np.errstate(all="ignore"):
        search = Assembly(target, shaped_columns(rows, target), rows.functions)
        search.unlike_terms()
        for count in (3, 1):
            leaders = [simplified(fit, target) for fit in shortest(search.fits, count)]
            search.add(leaders)
            for fit in leaders if search.fits and search.best.error > RESOLUTION else ():
                search.swap_parts(fit.expression)
    return [fit.expression for fit in shortest(search.fits, 4)]


def products(rows: Rows, *links: str, depth: int = 3) -> list[Sum]:
    """y, or a function of it, as a power law times up to `depth` factors such as 1 + u, sin(u) or a**b."""
    views = [(link, view.target) for link in links or ("y",) if (view := rows.view(link)) is not None]
    starts = [(target.fit(loosened(power_law(target), target)), link, target) for link, target in views]
    found = []
    for start, link, target in sorted(starts, key=lambda entry: entry[0].nats)[:3]:
        fits = [] if start.exact else factor_fits(target, blocks_for(rows, target, 700), depth)
        found += simplest(rows, link, [start, *fits], 4)
    return found


def sums_of_powers(rows: Rows, links: Sequence[str] = _POWERS, terms: int = 4) -> list[Sum]:
    """A function of y, such as "1/y" or "sin(y)", as a sum of power laws."""
    views = {link: view.target for link in links if (view := rows.view(link)) is not None}
    growers = {
        link: Grower(t, blocks_for(rows, t, 300, plain=True), nested=False) for link, t in views.items()
    }
    beams = {link: [t.fit(loosened(power_law(t), t))] for link, t in views.items()}
    fits = {link: list(beam) for link, beam in beams.items()}
    for count in range(2, terms + 1):
        for link, target in views.items():
            if any(fit.exact for found in fits.values() for fit in found):
                break
            if beams[link] and count * (rows.width + 1) <= len(target.y) / 2:
                starts = [fit.expression for fit in beams[link]]
                starts += [Sum(())] if count == 2 and not target.y.min() * target.y.max() > 0 else []
                level = shortest([fit for start in starts for fit in growers[link].grown(start, 6)], 2)
                fits[link] += level
                beams[link] = [fit for fit in level if fit.error < 0.95 * beams[link][0].error]
    lengths = {link: min(fit.nats for fit in fits[link]) for link in views}
    ranked = sorted(views, key=lengths.__getitem__)
    if any(fit.exact for found in fits.values() for fit in found):
        return simplest(rows, ranked[0], fits[ranked[0]], 1)
    # Under noise several links fit alike, and only snapping shows which of them gives the shortest formula.
    close = [link for link in ranked[1:5] if lengths[link] < lengths[ranked[0]] + 0.3 * rows.sample]
    chosen = [*((link, 2) for link in ranked[:1]), *((link, 1) for link in close or ranked[1:2])]
    return [form for link, count in chosen for form in simplest(rows, link, fits[link], count)]


def with_angles(rows: Rows, links: Sequence[str] = ("y", "1/y", "y**2")) -> list[Sum]:
    """A power of y as a sum of power laws, some of them times a power of one sine or cosine."""
    fits: dict[str, list[Fit]] = {}
    for link in links:
        if (view := rows.view(link)) is None:
            continue
        target = view.target
        angles = telling_angles(target, blocks_for(rows, target, 300))[:5]
        powers = list(itertools.product(angles, ((0, 1), (1, 2), (0, 2), (0, -1))))
        plain = [angle for angle in plain_angles(target) if isinstance(angle, Call)]
        powers += [(angle, (1, 2) if angle.name == "tan" else (0, 1)) for angle in plain]
        mixes = [plus(power(angle, first), power(angle, second, 0.1)) for angle, (first, second) in powers]
        mixes += [plus(power(a), power(Call("cos", a.argument))) for a in plain if a.name == "sin"]
        forms = [times(*pair) for pair in itertools.product(mixes, rough_starts(target)[:2])]
        rough = shortest([target.fit(loosened(expanded(form), target), 8) for form in forms], 4)
        fits[link] = [target.fit(fit.expression, 40) for fit in rough]
        beam = shortest(fits[link], 3)
        for width in (2, 1):
            if beam and not beam[0].exact:
                atoms = list(dict.fromkeys(f for fit in beam for f in exact_calls(fit.expression)))
                grower = Grower(target, blocks_for(rows, target, 300, atoms, plain=True), nested=False)
                beam = shortest([new for fit in beam for new in grower.grown(fit.expression, 6)], width)
                fits[link] += beam
        if any(fit.exact for fit in fits[link]):
            return simplest(rows, link, fits[link], 1)
    return [form for link, found in fits.items() for form in simplest(rows, link, found, 2)]


def nested(rows: Rows, *links: str, steps: int = 3) -> list[Sum]:
    """y, or a function of it such as "1/y", grown from a power law by new terms and factors at any depth."""
    views = [(link, view.target) for link in links or ("y",) if (view := rows.view(link)) is not None]
    found = []
    for link, target in (views[i] for i in rows.rng.permutation(len(views))[:3]):
        starts = [target.fit(loosened(power_law(target), target))]
        if not sign_of(target.y):
            starts += [target.fit(form) for form in rough_starts(target)[:2]]
        found += simplest(rows, link, climbed(rows, target, starts, steps), 3)
    return found


def crossed(rows: Rows, first: str, second: str) -> list[Sum]:
    """The sum and the product of two formulas, less what they then have too much of."""
    target, pair = rows.plain(), [parse(formula, rows.width) for formula in (first, second)]
    fits = [target.fit(loosened(join(*pair), target), 50) for join in (plus, times)]
    return [*pair, *simplest(rows, "y", fits, 2)]


def grown(rows: Rows, formula: str, steps: int = 2) -> list[Sum]:
    """The formula with more terms and factors, at any depth."""
    given = parse(formula, rows.width)
    link, target, forms = unwrapped(rows, given)
    starts = [target.fit(forms[0]), lean(target.fit(loosened(forms[-1], target)), target)]
    return [given, *simplest(rows, link, climbed(rows, target, starts, steps), 3)]


def varied(rows: Rows, formula: str, trials: int = 60) -> list[Sum]:
    """The formula with a part dropped, bent, regrouped or put under another function."""
    given = parse(formula, rows.width)
    link, target, starts = unwrapped(rows, given)
    forms = [form for start in starts for form in variations(start, target)]
    chosen = [starts[0], *(forms[i] for i in rows.rng.permutation(len(forms))[:trials])]
    fits = [target.fit(loosened(form, target), 10) for form in chosen]
    return [given, *simplest(rows, link, [target.fit(fit.expression, 50) for fit in shortest(fits, 8)], 4)]


def implicit(rows: Rows, formula: str = "0") -> list[Sum]:
    """Polynomials, their quotients and roots of quadratics, in the columns and the formula's functions."""
    target, plain = rows.plain(_MANY_ROWS), rows.plain()
    columns, choices = range(rows.width), list[list[Base]]()
    angles = telling_angles(plain, blocks_for(rows, plain, 200))[:4] + plain_angles(plain)[:8]
    for function in dict.fromkeys([*exact_calls(parse(formula, rows.width)), *angles]):
        used = columns_of(power(function))
        choices.append([*(c for c in columns if c not in used), function])
    found = relations(target, [columns])[:3] + relations(target, choices, 130)[:10]
    forms = [form for relation in found for form in relation.roots()]
    if (view := rows.view("log(y)", _MANY_ROWS)) is not None:
        forms += [view.restore(form) for r in relations(view.target, [columns])[:1] for form in r.roots()]
    return [fit.expression for fit in shortest([target.fit(form, 3) for form in forms], 2)]


def with_decays(rows: Rows) -> list[Sum]:
    """A quotient of polynomials in the columns and one exp(-u), log(u), a**-b or (1 + a)**-b."""
    target, plain = rows.plain(_MANY_ROWS), rows.plain()
    choices: list[list[Base]] = []
    for powers in short_products(rows.width, 120, rows.rng):
        u, rest = (
            total([product(1, powers)]),
            [c for c in range(rows.width) if c not in dict(powers) or rows.width <= 3],
        )
        if max(e for _, e in powers) > 0 and 0.05 < np.median(np.abs(evaluate(u, plain.X))) < 10:
            choices.append([*rest, Call("exp", scaled(u, Term(-1)))])
        if powers[0][1] == 1 and len(powers) <= 2 and target.sign(u) > 0:
            choices.append([*rest, Call("log", u)])
    for a, b in itertools.permutations(range(min(rows.width, 6)), 2):
        for base in (power(a), plus(constant(1), power(a))) if plain.sign(a) > 0 else ():
            raised = Call("exp", times(power(b, 1, -1), Call("log", base)))
            choices.append([*(c for c in range(rows.width) if c != b), raised])
    forms = [
        form for relation in relations(target, choices, 60, quickly=True)[:8] for form in relation.roots()
    ]
    held = shortest([plain.fit(form, 10) for form in forms], 3)
    return simplest(rows, "y", held + [plain.fit(loosened(fit.expression, plain)) for fit in held], 3)


def under_functions(rows: Rows) -> list[Sum]:
    """y as an outer function, such as asin or 1 - exp, of a sum or a product."""
    outer = [link for link in LINKS if link not in _POWERS]
    return sums_of_powers(rows, outer, 3) + products(rows, "log(y)", *outer[2:], depth=2)


def by_scaling(rows: Rows, *methods: Method) -> list[Sum]:
    """Divides out the columns of which y is simply a power, idle ones too, and runs methods on the rest."""
    factors = rows.curvature.plain_factors()
    rest = [c for c in range(rows.width) if c not in dict(factors)]
    carrier = total([product(1, factors)])
    sizes = evaluate(carrier, rows.X)
    reduced, sigma = rows.y / sizes, None if rows.sigma is None else rows.sigma / np.abs(sizes)
    if not (factors and rest and np.isfinite(reduced).all()):
        return []
    return [
        times(carrier, form) for form in on_columns(rows.with_table(rows.X, reduced, sigma), rest, *methods)
    ]


def on_columns(rows: Rows, columns: Sequence[int], *methods: Method) -> list[Sum]:
    """Runs methods on these columns alone."""
    fewer = rows.with_table(rows.X[:, list(columns)], rows.y, rows.sigma)
    return [substituted(form, list(columns)) for method in methods for form in method(fewer)]


def warm() -> None:
    """Compiles the kernels, and fills the tables that every program would otherwise fill."""
    X = np.linspace(1, 2, 12)[:, None]
    rows = Rows(X, X[:, 0] ** 2)
    best(rows, products(rows))
