"""Assembles a formula from shapes, by adding, multiplying and dropping them.

Formulas compete only with those that have as many constants, and each number of constants gets its turn. So
a long mimic never crowds out the short formula that leads to the law. The slope of the error ranks every
shape at every place at once, net of what a refit would gain anyway; the best are then fitted in full.
"""

import functools
import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

import numpy as np

from numsearch.seeds.symreg.expression import (
    Sum,
    Term,
    constant,
    evaluate,
    fitted_count,
    functions_of,
    plus,
    power,
    product,
    scaled,
    skeleton,
    times,
    total,
)
from numsearch.seeds.symreg.fitting import Fit, Tangent, Target, shortest
from numsearch.seeds.symreg.loosening import with_one_exponent_free
from numsearch.seeds.symreg.merit import ROUNDING
from numsearch.seeds.symreg.poles import has_hidden_pole
from numsearch.seeds.symreg.shapes import Shapes, powers_of
from numsearch.seeds.symreg.snapping import reductions, simplified

MOST_CONSTANTS, _MOST_REPEATS, _MOST_TURNS = 12, 3, 4
# How many shapes with constants are fitted for a formula of under two constants, and for a longer one.
_FIRST_TRIALS, _LATER_TRIALS = 120, 30
_FIXED_TRIALS, _SINGLE_TRIALS, _SWAPPED = 8, 80, 5

Offer = tuple[float, Callable[[], Sum]]
"""The share of the squared error that an edit is expected to leave, and the edit."""


class Assembly:
    """It keeps the best fit of every form that it meets."""

    def __init__(self, target: Target, columns: Sequence[int], functions: Collection[str]) -> None:
        self._target, X = target, target.X
        self._by_size: dict[int, dict[str, Fit]] = defaultdict(dict)
        self._edited: list[float] = []
        self._fixed = Shapes(X, columns, functions, fixed=True)
        self._adjustable = Shapes(X, columns, functions, fixed=False)
        self._carriers = [constant(1), *map(power, columns)]
        self._carriers += [times(*pair) for pair in itertools.combinations(columns[:3], 2)]
        self._carried = np.array([evaluate(carrier, X) for carrier in self._carriers])
        self._monomials = [constant(1), *(p for c in columns for p in powers_of(c, X[:, c]))]
        self._monomials += self._carriers[len(columns) + 1 :]
        self._monomial_values = np.array([evaluate(monomial, X) for monomial in self._monomials])
        self._most = min(MOST_CONSTANTS, max(2, len(target.y) // 2))

    def add(self, fits: Iterable[Fit]) -> None:
        for fit in fits:
            if math.isfinite(fit.nats) and (size := fitted_count(fit.expression)) <= self._most:
                known, key = self._by_size[size], skeleton(fit.expression)
                if key not in known or fit.nats < known[key].nats:
                    known[key] = fit

    @property
    def fits(self) -> list[Fit]:
        return [fit for known in self._by_size.values() for fit in known.values()]

    @property
    def best(self) -> Fit:
        return min(self.fits, key=lambda fit: fit.nats)

    def of_size(self, constants: int) -> list[Fit]:
        """The best first."""
        return sorted(self._by_size[constants].values(), key=lambda fit: fit.nats)

    def single_shapes(self) -> None:
        """Each shape alone and on a level, fitted in full. A sweep would reach few of those on a level."""
        target, shapes = self._target, self._adjustable
        for background in (Sum(()), target.fit(constant(1.0)).expression):
            tangent = target.tangent(background)
            left, slopes = _left(
                shapes.values, shapes.squares, target.scale, _span(tangent.jacobian), tangent.residual
            )
            for at in shapes.best_of_each(left, _SINGLE_TRIALS):
                self.add([target.fit(_beside(background, constant(1), shapes.expression(at), slopes[at]))])

    def repeat_shapes(self) -> None:
        """Sums of several terms of one kind, such as decays, peaks or waves, alone or on a background."""
        target, shapes = self._target, self._adjustable

        def longer(fit: Fit, family: slice) -> Fit:
            tangent = target.tangent(fit.expression)
            left, slopes = _left(
                shapes.values[family],
                shapes.squares[family],
                target.scale,
                _span(tangent.jacobian),
                tangent.residual,
            )
            at = int(left.argmin())
            return target.fit(
                _beside(fit.expression, constant(1), shapes.expression(family.start + at), slopes[at]), 40
            )

        for background in (Sum(()), constant(1.0), plus(*(scaled(c, Term(1.0)) for c in self._carriers[:4]))):
            start = target.fit(background)
            chains = [(longer(start, family), family) for family in shapes.repeatable]
            self.add(fit for fit, _ in chains)
            for _ in range(_MOST_REPEATS):
                grown = [
                    (longer(fit, family), fit, family) for fit, family in chains if math.isfinite(fit.nats)
                ]
                chains = [
                    (new, family)
                    for new, old, family in grown
                    if new.nats < old.nats + 10 and fitted_count(new.expression) <= self._most
                ]
                self.add(fit for fit, _ in chains)

    def unlike_terms(self) -> None:
        """One term with constants inside, beside the two fixed shapes that best go with it.

        Where the columns move together, no part of such a sum fits well alone, so no sweep would reach it.
        The inner constants and the choice of the pair are improved by turns.
        """
        target, carriers = self._target, range(min(4, len(self._carriers)))
        firsts = [
            fit
            for carrier, family in itertools.product(carriers, self._adjustable.commonest)
            for fit in map(target.fit, _likeliest(self._with_companions(carrier, family), 3))
        ]
        self.add(firsts)
        for fit in shortest(firsts, _LATER_TRIALS):
            for _ in range(_MOST_TURNS):
                core = Sum(tuple(term for term in fit.expression.terms if fitted_count(Sum((term,))) > 1))
                pairs = list(map(target.fit, _likeliest(self._with_pairs(core, target.tangent(core)), 3)))
                self.add(pairs)
                if not (better := [each for each in pairs if each.error < 0.7 * fit.error]):
                    break
                fit = min(better, key=lambda each: each.error)

    def _with_companions(self, carrier: int, family: slice) -> Iterator[Offer]:
        """A shape of the family and a fixed one. Three neighbours on the grid span those between them."""
        target, table = self._target, self._plain_terms[1]
        values, squares = self._adjustable.values, np.square(table)
        for middle in range(family.start + 1, family.stop - 1)[:: 1 + (family.stop - family.start) // 20]:
            basis = _span(values[middle - 1 : middle + 2] * self._carried[carrier] * target.scale)
            left = _left(table, squares, np.ones(len(basis)), basis, target.y * target.scale)[0]

            def edit(term: int, middle: int = middle) -> Sum:
                shape = self._adjustable.expression(middle)
                return _beside(self._plain_term(term), self._carriers[carrier], shape, 1.0)

            yield from ((left[term], functools.partial(edit, term)) for term in np.argsort(left)[:3].tolist())

    def sweep(self, *, plainly: bool) -> None:
        """Edits the best unedited formula of each size, from the smallest up.

        If `plainly`, only plain sums count: an intricate formula can mimic two terms, and so win a step.
        """
        for size in range(self._most + 1):
            best = self.best
            reached = fitted_count(best.expression)
            if (best.error < ROUNDING and reached <= 3) or size > reached + (
                0 if best.error < ROUNDING else 2
            ):
                return
            if (fit := self._next(size, plainly)) is not None:
                self.add(self._edits(fit))

    def swap_parts(self, formula: Sum) -> None:
        """Tries every shape in the place of each term or function: one may only mimic the right one."""
        for less in itertools.islice(reductions(formula, self._target), _SWAPPED):
            fit = self._target.fit(less)
            if math.isfinite(fit.nats) and self._is_new(fit):
                self.add(self._edits(fit))

    def _is_new(self, fit: Fit) -> bool:
        """An equal error marks the same function, written in another way."""
        return all(abs(fit.error - error) > 1e-4 * error for error in self._edited)

    def _next(self, size: int, plainly: bool) -> Fit | None:
        X, y = self._target.X, self._target.y
        for fit in self.of_size(size):
            if plainly and not _is_plain(fit.expression):
                continue
            if self._is_new(fit):
                if np.isfinite(evaluate(fit.expression, X)).all() and not has_hidden_pole(
                    fit.expression, X, y
                ):
                    return fit
                del self._by_size[size][skeleton(fit.expression)]
        return None

    def _edits(self, fit: Fit) -> list[Fit]:
        target, expression = self._target, fit.expression
        self._edited.append(fit.error)
        found = [target.fit(less, 30) for less in itertools.islice(reductions(expression, target), 6)]
        if (size := fitted_count(expression)) > 1:
            found.append(simplified(fit, target))
        if size < self._most and fit.error > ROUNDING:
            tangent = target.tangent(expression)
            trials = _FIRST_TRIALS if size < 2 else _LATER_TRIALS
            starts = []
            for shapes, count in ((self._adjustable, trials), (self._fixed, _FIXED_TRIALS + trials // 8)):
                starts += _likeliest(self._with_shapes(expression, tangent, shapes, count), count)
            starts += _likeliest(self._with_inner_terms(tangent), _FIXED_TRIALS // 2)
            starts += _likeliest(self._with_pairs(expression, tangent), _FIXED_TRIALS)
            starts += [freed.formula for freed in with_one_exponent_free(expression, target)]
            starts += [plus(expression, scaled(each, Term(1e-30))) for each in self._carriers[:4]]
            found += target.best_fits((s for s in starts if fitted_count(s) <= self._most), 10 + trials // 4)
        return found

    def _with_shapes(self, expression: Sum, tangent: Tangent, shapes: Shapes, count: int) -> Iterator[Offer]:
        """A shape as a new term, as a factor of a term or of the whole, or as a term's modulation."""
        scale, terms, residual = self._target.scale, expression.terms, tangent.residual
        basis = _span(tangent.jacobian)

        def offers(
            direction: np.ndarray, basis: np.ndarray, wanted: np.ndarray, edit: Callable[[Sum, float], Sum]
        ) -> Iterator[Offer]:
            left, slopes = _left(shapes.values, shapes.squares, direction, basis, wanted)
            for shape in shapes.best_of_each(left, count):
                yield left[shape], lambda s=shape: edit(shapes.expression(s), float(slopes[s]))  # type: ignore[misc]

        carriers = self._carriers if terms else [*self._carriers, *self._monomials[1:]]
        for carrier in dict.fromkeys(carriers):
            direction = evaluate(carrier, self._target.X) * scale
            yield from offers(direction, basis, residual, functools.partial(_beside, expression, carrier))
        parts = [
            (Sum((term,)), Sum(terms[:i] + terms[i + 1 :])) for i, term in enumerate(terms) if term.factors
        ]
        for part, rest in [*parts, *([(expression, Sum(()))] if len(terms) > 1 else [])]:
            direction = np.nan_to_num(evaluate(part, self._target.X)) * scale
            others = _span(self._target.tangent(rest).jacobian) if rest.terms else basis[:, :0]
            yield from offers(direction, others, residual + direction, functools.partial(_times, rest, part))
            if len(part.terms) == 1 and _unit(part) not in self._carriers:
                yield from offers(direction, basis, residual, functools.partial(_modulated, rest, part))

    def _with_inner_terms(self, tangent: Tangent) -> Iterator[Offer]:
        """A power of a column as one more term of a bracket or of a function's argument."""
        tape, basis, table = tangent.tape, _span(tangent.jacobian), self._monomial_values
        for node in list(tape.sums)[:-1]:
            direction = np.nan_to_num(tangent.adjoints[node], posinf=0.0, neginf=0.0)
            left, slopes = _left(table, np.square(table), direction, basis, tangent.residual)
            for at in np.argsort(left)[:3]:
                extra = scaled(self._monomials[at], Term(0.3 * float(slopes[at])))
                yield (
                    left[at],
                    functools.partial(tape.rebuilt, at=node, change=functools.partial(plus, extra)),
                )

    @functools.cached_property
    def _plain_terms(self) -> tuple[list[tuple[int, int]], np.ndarray]:
        """Each carrier times each fixed shape, less the repeats: their places, and their unit vectors."""
        table = (self._carried[:4, None] * self._fixed.values).reshape(-1, len(self._target.y))
        table *= self._target.scale
        table = np.nan_to_num(table / np.linalg.norm(table, axis=1, keepdims=True), posinf=0.0, neginf=0.0)
        kept = np.flatnonzero(~np.tril(np.abs(table @ table.T) > 1 - 1e-14, -1).any(axis=1))
        return [divmod(place, len(self._fixed.values)) for place in kept.tolist()], table[kept]

    def _plain_term(self, place: int) -> Sum:
        carrier, shape = self._plain_terms[0][place]
        return scaled(times(self._carriers[carrier], self._fixed.expression(shape)), Term(1e-30))

    def _with_pairs(self, expression: Sum, tangent: Tangent) -> Iterator[Offer]:
        """The best two fixed shapes at once. Terms that nearly cancel show nothing one at a time."""
        table, basis = self._plain_terms[1], _span(tangent.jacobian)
        table = table - table @ basis @ basis.T
        norms = np.linalg.norm(table, axis=1)
        kept = np.flatnonzero(norms > 1e-9)
        table = table[kept] / norms[kept, None]
        overlap, along = table @ table.T, table @ tangent.residual
        apart = 1 - np.square(overlap)
        gains = np.square(along)[:, None] + np.square(along - overlap * along[:, None]) / np.maximum(
            apart, 1e-12
        )
        gains = np.triu(np.where(apart > 1e-12, gains, 0.0), 1).ravel()

        def edit(pair: int) -> Sum:
            return plus(expression, *(self._plain_term(kept[each]) for each in divmod(pair, len(kept))))

        count = min(2 * _FIXED_TRIALS, len(gains) - 1)
        for pair in np.argpartition(-gains, count)[:count].tolist() if count > 0 else ():
            yield -gains[pair], functools.partial(edit, pair)


def _is_plain(expression: Sum) -> bool:
    """Each term has one function or bracket at most, and the functions are the commonest."""
    shapes = (sum(not isinstance(base, int) for base, _ in term.factors) for term in expression.terms)
    return max(shapes, default=0) <= 1 and functions_of(expression) <= {"exp", "log", "sin", "cos", "abs"}


def _likeliest(offers: Iterable[Offer], count: int) -> list[Sum]:
    starts: dict[str, Sum] = {}
    for _, edit in sorted(offers, key=lambda offer: offer[0])[: 2 * count]:
        start = edit()
        starts.setdefault(skeleton(start), start)
        if len(starts) == count:
            break
    return list(starts.values())


def _span(vectors: np.ndarray) -> np.ndarray:
    """Orthonormal columns that span the rows, to double precision: shapes are often nearly alike."""
    norms = np.linalg.norm(vectors, axis=1)
    usable = (norms > 0) & np.isfinite(norms)
    directions, sizes, _ = np.linalg.svd((vectors[usable] / norms[usable, None]).T, full_matrices=False)
    return directions[:, sizes > 1e-10]


def _left(
    table: np.ndarray, squares: np.ndarray, direction: np.ndarray, basis: np.ndarray, wanted: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each row of the table, times `direction`: the squared error that it leaves, and its coefficient."""
    wanted = wanted - basis @ (basis.T @ wanted)
    products = table @ (np.column_stack([wanted, basis]) * direction[:, None])
    whole = squares @ np.square(direction)
    new = np.maximum(whole - np.square(products[:, 1:]).sum(axis=1), 0) + 1e-14 * whole
    slopes = products[:, 0] / new
    slopes[~np.isfinite(slopes)] = 0.0
    left = wanted @ wanted - slopes * products[:, 0]
    return np.where(np.isnan(left), np.inf, left), slopes


def _unit(part: Sum) -> Sum:
    return Sum((Term(1, part.terms[0].factors),))


def _beside(expression: Sum, carrier: Sum, shape: Sum, slope: float) -> Sum:
    return plus(expression, total([product(float(slope), [(carrier, 1), (shape, 1)])]))


def _times(rest: Sum, part: Sum, shape: Sum, slope: float) -> Sum:
    if len(part.terms) > 1:  # The new coefficient takes the place of one of the bracket's own.
        (size, factors), *others = part.terms
        part, slope = (
            Sum((Term(1, factors), *(Term(c / (size or 1.0), f) for c, f in others))),
            slope * float(size),
        )
    return _beside(rest, part, shape, slope)


def _modulated(rest: Sum, part: Sum, shape: Sum, slope: float) -> Sum:
    return _beside(rest, part, plus(constant(1), power(shape, 1, slope)), 1.0)
