"""Long sums and implicit relations, as sparse combinations of monomials with whole exponents."""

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
from numsearch.seeds.symreg.features import Blocks, gains, orthonormal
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


def pruned(table: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Backward elimination: the rows of the table that y needs, and their coefficients."""
    norms = np.linalg.norm(table, axis=1)
    kept = np.flatnonzero(np.isfinite(norms) & (norms > 0))
    least = RESOLUTION**2
    while len(kept):
        # The small ridge keeps dependent rows, such as sin**2, cos**2 and 1, from breaking the solve.
        ridge = 1e-11 * np.eye(len(kept), len(kept) + 1)
        R = _triangle(np.vstack([np.column_stack([(table[kept] / norms[kept, None]).T, y]), ridge]))
        inverse = scipy.linalg.solve_triangular(R[:-1, :-1], np.eye(len(kept)), check_finite=False)
        solution = inverse @ R[:-1, -1]
        worth = (
            solution**2
            / np.square(inverse).sum(axis=1)
            / (R[-1, -1] ** 2 / max(len(y) - len(kept), 1) + least)
        )
        order = np.argsort(worth)
        weak = int(np.sum(worth < _WORTH))
        if len(kept) == 1 or (not weak and len(kept) <= _MOST_TERMS):
            return kept, solution / norms[kept]
        kept = np.delete(kept, order[: max(1, weak // 5, (len(kept) - _MOST_TERMS) // 8)])
    return kept, np.zeros(0)


def sparse_sum(target: Target, atoms: Sequence[Base], blocks: Blocks | None) -> Sum:
    """Orthogonal least squares picks too many terms, and backward elimination then drops the wrong ones."""
    degree = max((d for d in range(2, 7) if math.comb(len(atoms) + d, d) <= 1500), default=1)
    terms = monomials(atoms, degree)
    exact = _tabulated(terms, target.X)
    with np.errstate(all="ignore"):
        table = np.nan_to_num(exact / np.abs(exact).max(axis=1, keepdims=True)).astype(np.float32)
    # Among terms that help about as much, the simpler is taken.
    favour = np.array([0.93 ** sum(e for _, e in term.factors) for term in terms], float)
    if blocks is not None:
        table = np.vstack([table, np.clip(blocks.values, -1e18, 1e18)])
        favour = np.concatenate([favour, np.full(len(blocks.values), 0.6)])
    squares, y = np.square(table), target.y * target.scale
    chosen: dict[Sum, np.ndarray] = {Sum((terms[0],)): target.scale}
    for _ in range(min(len(y) // 3, 40 if blocks is None else 16)):
        basis = orthonormal(np.array(list(chosen.values())))
        residual = y - basis @ (basis.T @ y)
        gain = gains(table, squares, target.scale, basis, residual)[0]
        at = int(np.argmax(gain * favour))
        if gain[at] < 10 * (np.mean(residual**2) + RESOLUTION**2):
            break
        term = Sum((terms[at],)) if blocks is None or at < len(terms) else blocks.expression(at - len(terms))
        chosen[term] = np.nan_to_num(evaluate(term, target.X)) * target.scale
        favour[at] = 0
    kept, coefficients = pruned(np.array(list(chosen.values())), y)
    forms = list(chosen)
    return plus(*(power(forms[k], 1, float(c)) for k, c in zip(kept, coefficients, strict=True)))


class Relation:
    """A polynomial F(atoms, y) that is nearly zero on the rows: of order 1 in y for a quotient, 2 for a root.

    It minimises |F| / |dF/dy| (Taubin, 1991), which is to first order the error in y.
    """

    def __init__(self, target: Target, atoms: Sequence[Base], order: int, degree: int) -> None:
        self._parts = [(k, term) for k in range(order + 1) for term in monomials(atoms, degree - k)]
        orders = np.array([k for k, _ in self._parts])[:, None]
        rows = 3 * len(orders) + 100
        plain, y = _tabulated([term for _, term in self._parts], target.X[:rows]), target.y[:rows]
        self._values = np.nan_to_num(plain * y**orders).clip(-1e150, 1e150)
        slopes = np.nan_to_num(plain * orders * y ** np.maximum(orders - 1, 0) / target.scale[:rows]).clip(
            -1e150, 1e150
        )
        sizes = np.abs(self._values).mean(axis=1, keepdims=True) + 1e-300
        weights = 1 / np.linalg.norm(self._values / sizes, axis=0)
        self._coefficients = _taubin(self._values * weights, slopes * weights)
        slope = np.abs(self._coefficients @ slopes)
        self._weights = 1 / (np.hypot(slope, 0.5 * np.median(slope)) + 1e-300)
        self._leading = orders[:, 0] == order
        squares = np.square(self._coefficients @ self._values * self._weights)
        self.error = math.sqrt(squares.sum() / max(len(y) - len(orders), 1))

    def roots(self) -> Iterator[Sum]:
        """Formulas for y, from the few terms that the relation needs."""
        table, parts = self._values * self._weights, self._parts
        pivot = int(np.argmax(np.abs(self._coefficients) * np.linalg.norm(table, axis=1) * self._leading))
        others, size = np.delete(np.arange(len(parts)), pivot), self._coefficients[pivot] or 1.0
        kept, solution = pruned(table[others], -size * table[pivot])
        found = [
            (parts[pivot], 1.0),
            *((parts[k], c / size) for k, c in zip(others[kept], solution, strict=True)),
        ]
        return _solved(
            *(total(Term(float(c), term.factors) for (j, term), c in found if j == k) for k in range(3))
        )


def relations(target: Target, choices: Sequence[Sequence[Base]], *, quickly: bool = False) -> list[Relation]:
    """Relations among y and each choice of atoms, the most promising first. It stops at an exact one."""
    shapes = [
        (sum(math.comb(len(atoms) + degree - k, degree - k) for k in range(order + 1)), place, order, degree)
        for place, atoms in enumerate(choices)
        for order, degree in itertools.product((1,) if quickly else (1, 2), range(2, 5 if quickly else 7))
    ]
    found = []
    for size, place, order, degree in sorted(shapes):
        if size <= min(60 if quickly else 130 if place else 250, len(target.y) // 2):
            relation = Relation(target, choices[place], order, degree)
            if relation.error < 3 * RESOLUTION:
                return [relation]
            found.append((relation.error * size**0.5, relation))
    return [relation for _, relation in sorted(found, key=lambda entry: entry[0])]


def _taubin(values: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    norms = np.linalg.norm(values, axis=1)[:, None] + 1e-300
    R = _triangle(np.vstack([(values / norms).T, 1e-11 * np.eye(len(values))]))
    whitened = scipy.linalg.solve_triangular(R, slopes / norms, trans="T", check_finite=False)
    direction = np.linalg.eigh(whitened @ whitened.T)[1][:, -1]
    return scipy.linalg.solve_triangular(R, direction, check_finite=False) / norms[:, 0]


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
