"""Implicit relations, as sparse combinations of monomials with whole exponents."""

import itertools
import math
from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np
import scipy.linalg

from numsearch.seeds.symreg.expression import (
    Base,
    Sum,
    Term,
    constant,
    evaluate,
    expanded,
    magnitude,
    plus,
    power,
    product,
    scaled,
    times,
    total,
)
from numsearch.seeds.symreg.fitting import Target
from numsearch.seeds.symreg.merit import RESOLUTION

_MOST_TERMS = 14
# A term stays if leaving it out would raise chi-squared by this much: about twice its length in nats.
_WORTH = 30.0


def monomials(atoms: Sequence[Base], degree: int) -> list[Term]:
    picks = (p for d in range(degree + 1) for p in itertools.combinations_with_replacement(atoms, d))
    return [product(1, [(atom, 1) for atom in pick]) for pick in picks]


def _tabulated(terms: Sequence[Term], X: np.ndarray) -> np.ndarray:
    known = {base: evaluate(base, X) for base in {base for term in terms for base, _ in term.factors}}
    with np.errstate(all="ignore"):
        return np.array(
            [math.prod((known[b] ** int(e) for b, e in t.factors), start=np.ones(len(X))) for t in terms]
        )


def _triangle(matrix: np.ndarray) -> np.ndarray:
    return np.asarray(np.linalg.qr(matrix, "r"))


class Relation:
    """A polynomial F(atoms, y) that is nearly zero on the rows: of order 1 in y for a quotient, 2 for a root.

    It minimises |F| / |dF/dy| (Taubin, 1991), which is to first order the error in y.
    """

    def __init__(self, target: Target, atoms: Sequence[Base], order: int, degree: int) -> None:
        self._target = target
        self._parts = [(k, term) for k in range(order + 1) for term in monomials(atoms, degree - k)]
        values, slopes, _ = self._tables(4 * len(self._parts) + 250)
        # With many terms the slope can be vast on a few rows, which hides the errors of the rest.
        fitted = 2 * len(values) // 3
        solution = _taubin(values[:fitted], slopes[:fitted])[1][:, 0]
        misses = np.abs(values[fitted:] @ solution) / (np.abs(slopes[fitted:] @ solution) + 1e-100)
        self.error = float(np.quantile(misses, 0.8))

    def _tables(self, rows: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A column of values and one of slopes for each term, and what both were divided by."""
        X, y, scale = self._target.X[:rows], self._target.y[:rows], self._target.scale[:rows]
        orders = np.array([k for k, _ in self._parts])[:, None]
        plain = _tabulated([term for _, term in self._parts], X)
        values = np.nan_to_num(plain * y**orders).clip(-1e150, 1e150)
        slopes = np.nan_to_num(plain * orders * y ** np.maximum(orders - 1, 0) / scale).clip(-1e150, 1e150)
        weights = 1 / np.linalg.norm(values / (np.abs(values).mean(axis=1, keepdims=True) + 1e-300), axis=0)
        norms = np.linalg.norm(values * weights, axis=1) + 1e-300
        return (values * weights).T / norms, (slopes * weights).T / norms, norms

    def roots(self) -> Iterator[Sum]:
        """Formulas for y, from the few terms that the relation needs.

        Terms are dropped by Wald's test on Taubin's error. A regression of one term on the others would be
        biased, since the noise in y is on both of its sides.
        """
        rows = len(self._target.y)
        *tables, norms = self._tables(rows)
        values, slopes = map(_triangle, tables)
        kept, found = np.arange(len(norms)), []
        while len(kept) > 1 and slopes[:, kept].any():
            errors, vectors = _taubin(values[:, kept], slopes[:, kept])
            if len(kept) <= _MOST_TERMS:
                cost = 2 * rows * math.log(math.hypot(errors[0], RESOLUTION)) + _WORTH * len(kept)
                found.append((cost, kept.tolist(), (vectors[:, 0] / norms[kept]).tolist()))
            variances = np.square(vectors[:, 1:]) @ (1 / (1 + 1e-9 - np.square(errors[0] / errors[1:])))
            with np.errstate(all="ignore"):  # A term with no variance is indispensable, and sorts last.
                weakest = np.argsort(np.square(vectors[:, 0]) / variances)
            kept = np.delete(kept, weakest[: max(1, (len(kept) - _MOST_TERMS) // 8)])
        for _, places, coefficients in sorted(found)[:2]:
            terms = [(*self._parts[place], c) for place, c in zip(places, coefficients, strict=True)]
            largest = max(abs(c) for *_, c in terms)
            yield from _solved(
                *(total(Term(c / largest, term.factors) for j, term, c in terms if j == k) for k in range(3))
            )


def relations(
    target: Target, choices: Sequence[Sequence[Base]], most: int = 250, *, quickly: bool = False
) -> list[Relation]:
    """Those of at `most` so many terms in y and a choice of atoms, the likeliest first; or one exact one."""
    shapes = [
        (sum(math.comb(len(atoms) + degree - k, degree - k) for k in range(order + 1)), place, order, degree)
        for place, atoms in enumerate(choices)
        for order, degree in itertools.product((1,) if quickly else (1, 2), range(2, 5 if quickly else 7))
    ]
    found = []
    for size, place, order, degree in sorted(shapes):
        if size <= min(most, len(target.y) // 2):
            relation = Relation(target, choices[place], order, degree)
            if relation.error < RESOLUTION / 2:
                return [relation]
            found.append((relation.error * size**0.5, relation))
    return [relation for _, relation in sorted(found, key=lambda entry: entry[0])]


def _taubin(values: np.ndarray, slopes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The stationary ratios |values @ c| / |slopes @ c|, the least first, and a column c for each."""
    R = _triangle(np.vstack([values, 1e-11 * np.eye(values.shape[1])]))
    whitened = scipy.linalg.solve_triangular(R, slopes.T, trans="T", check_finite=False)
    sizes, directions = np.linalg.eigh(whitened @ whitened.T)
    vectors = scipy.linalg.solve_triangular(R, directions[:, ::-1], check_finite=False)
    return np.maximum(sizes[::-1], 1e-300) ** -0.5, vectors


def _solved(c: Sum, b: Sum, a: Sum) -> Iterator[Sum]:
    """The roots of a*y**2 + b*y + c. A square comes out from under the root with its sign, or without."""
    if not a.terms:
        yield times(scaled(c, Term(-1)), power(b, -1))
        return
    under = plus(expanded(power(b, 2)), scaled(expanded(times(a, c)), Term(-4)))
    plain = plus(expanded(power(b, 2)), scaled(expanded(times(a, c)), Term(4)))
    sizes = {frozenset(term.factors): abs(float(term.coefficient)) for term in plain.terms}
    under = Sum(
        tuple(t for t in under.terms if abs(float(t.coefficient)) > 1e-3 * sizes.get(frozenset(t.factors), 0))
    )
    if not 0 < len(under.terms) <= _MOST_TERMS:
        return
    halves = [
        (base, min(dict(t.factors).get(base, 0) for t in under.terms) // 2)
        for base, _ in under.terms[0].factors
    ]
    root = power(scaled(under, Term(1, tuple((base, -2 * half) for base, half in halves))), Fraction(1, 2))
    outside = dict.fromkeys(
        [product(1, halves), product(1, [(magnitude(base), half) for base, half in halves])]
    )
    for (_, factors), sign in itertools.product(outside, (0.5, -0.5)):
        yield times(plus(scaled(b, Term(-0.5)), scaled(root, Term(sign, factors))), power(a, -1))


def quotient(target: Target, column: int, above: Sequence[int], below: int) -> Sum:
    """A polynomial with the powers `above`, over one of degree `below` that starts with 1.

    Multiplied out, that is linear. Each pass weights the rows by the last denominator (Sanathanan and
    Koerner, 1963), which makes its errors those of y.
    """
    unit = float(np.abs(target.X[:, column]).max())
    x, lower = target.X[:, column, None] / unit, np.arange(1, below + 1)
    table, weights = np.hstack([x ** np.array(above), -(x**lower) * target.y[:, None]]), target.scale
    for _ in range(5):
        solution = np.linalg.lstsq(table * weights[:, None], target.y * weights)[0]
        denominator = np.abs(1 + x**lower @ solution[len(above) :])
        weights = target.scale / (denominator + 1e-3 * np.median(denominator) + 1e-100)
    degrees = [*above, *lower.tolist()]
    terms = [
        power(column, e, float(c / np.float64(unit) ** e)) for c, e in zip(solution, degrees, strict=True)
    ]
    return times(plus(*terms[: len(above)]), power(plus(constant(1), *terms[len(above) :]), -1))
