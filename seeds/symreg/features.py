"""Many small building blocks, tabulated on a few rows, so that a matrix product can try them all at once.

A block is an elementary function of a scaled argument. An argument is a short product of powers of the
columns, or of a difference or sum of two. None is a formula of its own: a fit moves its scale and exponents.
"""

import itertools
import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from numsearch.seeds.symreg.expression import (
    Base,
    Number,
    Sum,
    Term,
    call,
    constant,
    evaluate,
    functions_of,
    plus,
    power,
    product,
    scaled,
    times,
    total,
)
from numsearch.seeds.symreg.fitting import sign_of

Powers = tuple[tuple[int, int], ...]
_ONE = constant(1)
# Beyond this many radians, neighbouring rows no longer share a period and the angle cannot be refined.
_WIDEST_ANGLE = 300.0


@dataclass(frozen=True)
class BlockFamily:
    """A function g, for blocks g(s*u). The scale s is one of `plain`, or relative to the values of u."""

    values: Callable[[np.ndarray], np.ndarray]
    build: Callable[[Sum], Sum]
    plain: tuple[float, ...] = ()
    of_median: tuple[float, ...] = ()
    of_largest: tuple[float, ...] = ()
    of_smallest: tuple[float, ...] = ()
    periodic: bool = False
    domain: tuple[float, float] = (0.0, math.inf)
    """The sizes of s*u for which g has a value."""


def _named(name: str, **fields: Any) -> BlockFamily:
    return BlockFamily(getattr(np, name), lambda z: call(name, z), periodic=name in ("sin", "cos"), **fields)


_ANGLES = (0.5, 1, 2, math.pi, 2 * math.pi)
FAMILIES = (
    BlockFamily(lambda z: 1 + z, lambda z: plus(_ONE, z), (1,), (1, 0.2)),
    BlockFamily(lambda z: 1 - z, lambda z: plus(_ONE, scaled(z, Term(-1))), (1,), of_largest=(0.7, 0.97)),
    _named("exp", of_median=(-1, 0.5)),
    BlockFamily(np.expm1, lambda z: plus(constant(-1), call("exp", z)), (), (-1, 0.7)),
    BlockFamily(lambda z: 1 + np.exp(z), lambda z: plus(_ONE, call("exp", z)), (), (-1.5, 1.5)),
    _named("log", plain=(1,), of_median=(1,)),
    BlockFamily(np.log1p, lambda z: call("log", plus(_ONE, z)), (1,), (1, 0.2)),
    _named("cosh", of_median=(1,)),
    _named("tanh", of_median=(1,)),
    _named("atan", of_median=(1,)),
    _named("asin", plain=(0.5, 1, 2), of_largest=(0.99,), domain=(0, 1)),
    _named("acos", plain=(0.5, 1, 2), of_largest=(0.99,), domain=(0, 1)),
    _named("atanh", plain=(0.5, 1, 2), of_largest=(0.98,), domain=(0, 1)),
    _named("acosh", plain=(0.5, 1, 2), of_smallest=(1.02,), domain=(1, math.inf)),
    _named("sin", plain=_ANGLES),
    _named("cos", plain=_ANGLES),
    BlockFamily(
        lambda z: np.sin(z) / z, lambda z: times(call("sin", z), power(z, -1)), (0.5, 1), periodic=True
    ),
)
ANGULAR = [kind for kind, family in enumerate(FAMILIES) if family.periodic][:2]
# The kinds of 1 + u, 1 - u and exp(u), which nearly every law could hold.
COMMON = (0, 1, 2)
# Blocks that belong to no family above.
MONOMIAL, VARIABLE_POWER = len(FAMILIES), len(FAMILIES) + 1


def short_products(atoms: int, most: int, rng: np.random.Generator) -> list[Powers]:
    """Products of powers of atoms, the simplest first. Of the first kind that is too many, a random part."""
    found: list[Powers] = []
    for shape in ((1,), (2,), (1, 1), (1, 1, 1), (2, 2), (2, 1), (1, 1, 1, 1), (3,), (2, 1, 1), (2, 2, 2)):
        orders = [
            tuple(size * sign for size, sign in zip(sizes, signs, strict=True))
            for sizes in sorted(set(itertools.permutations(shape)))
            for signs in itertools.product((1, -1), repeat=len(shape))
        ]
        places = list(itertools.combinations(range(atoms), len(shape)))
        count, room = len(places) * len(orders), most - len(found)
        chosen = range(count) if count <= room else rng.choice(count, room * 2 // 3, replace=False).tolist()
        found += [tuple(zip(places[i // len(orders)], orders[i % len(orders)], strict=True)) for i in chosen]
        if most - len(found) < 20:
            break
    return found


class Blocks:
    """`values` has a row for each block, and `kinds` says which family it is of."""

    def __init__(
        self,
        X: np.ndarray,
        rng: np.random.Generator,
        size: int,
        *,
        atoms: Sequence[Base] = (),
        directions: Sequence[Base] = (),
        functions: Collection[str] | None = None,
    ) -> None:
        """`size` bounds the number of arguments, to which `directions` are added. `atoms` enter monomials.

        Without a collection of the `functions` that blocks may use, they are all monomials.
        """
        count = X.shape[1]
        self._atoms: list[Base] = [*range(count), *atoms]
        self._makers: list[Callable[[int], Sum]] = []
        self._tables: list[np.ndarray] = []
        self._kinds: list[int] = []
        monomials = [(), *short_products(len(self._atoms), 2 * size, rng)]
        arguments = (
            short_products(count, size, rng) + self._with_pairs(count, size // 2, rng)
            if functions is not None
            else []
        )
        arguments += [((len(self._atoms) + k, e),) for k in range(len(directions)) for e in (1, -1)]
        self._atoms += directions
        self._values = np.array([evaluate(atom, X) for atom in self._atoms])
        with np.errstate(all="ignore"):
            table = self._tabulated(monomials)
            self._add(
                MONOMIAL,
                table / np.abs(table).max(axis=1, keepdims=True),
                lambda i: self._product(monomials[i]),
            )
            if functions is not None:
                self._add_families(arguments, set(functions))
                if "exp" in functions and "log" in functions:
                    self._add_variable_powers(count, size, rng)
            values = np.concatenate(self._tables)
            self._usable = np.flatnonzero(np.isfinite(values.sum(axis=1)) & values.any(axis=1))
        sizes = [len(table) for table in self._tables]
        self._starts = np.cumsum([0, *sizes])
        self.values = values[self._usable]
        self.kinds = np.repeat(self._kinds, sizes)[self._usable]

    def expression(self, block: int) -> Sum:
        index = self._usable[block]
        part = int(np.searchsorted(self._starts, index, side="right")) - 1
        return self._makers[part](int(index - self._starts[part]))

    def _add(self, kind: int, table: np.ndarray, maker: Callable[[int], Sum]) -> None:
        self._tables.append(table.astype(np.float32, copy=False))
        self._kinds.append(kind)
        self._makers.append(maker)

    def _product(self, powers: Powers, coefficient: Number = 1) -> Sum:
        return total([product(coefficient, [(self._atoms[atom], e) for atom, e in powers])])

    def _tabulated(self, products: Sequence[Powers]) -> np.ndarray:
        ladder = np.concatenate([self._values**exponent for exponent in range(-3, 4)])
        count, none = len(self._values), ((0, 0),) * 4
        places = np.array([[(e + 3) * count + atom for atom, e in (*p, *none)[:4]] for p in products])
        return ladder[places[:, 0]] * ladder[places[:, 1]] * ladder[places[:, 2]] * ladder[places[:, 3]]

    def _with_pairs(self, count: int, most: int, rng: np.random.Generator) -> list[Powers]:
        """Arguments that hold the difference or the sum of two columns, which become atoms here."""
        alone: list[Powers] = []
        joined: list[Powers] = []
        for (i, j), sign in itertools.product(itertools.combinations(range(count), 2), (-1, 1)):
            pair = len(self._atoms)
            self._atoms.append(plus(power(self._atoms[i]), power(self._atoms[j], 1, sign)))
            alone += [((pair, 1),)] + [((pair, 2),)] * (sign < 0)
            shapes = ((1, 1), (1, -1), (2, -2)) if sign < 0 else ()
            joined += [((pair, a), (k, b)) for k in range(count) if k not in (i, j) for a, b in shapes]
        fours = [
            (a, *rest)
            for a, *others in itertools.combinations(range(min(count, 6)), 4)
            for rest in (others, others[1:] + others[:1], others[::-1])
        ]
        for a, b, c, d in fours:  # As in the phase of a travelling wave.
            joined.append(((len(self._atoms), 1),))
            self._atoms.append(plus(times(a, b), scaled(times(c, d), Term(-1))))
        return (alone + [joined[i] for i in rng.permutation(len(joined))])[:most]

    def _add_families(self, arguments: Sequence[Powers], functions: set[str]) -> None:
        table = self._tabulated(arguments)
        ordered = np.sort(np.abs(table), axis=1)
        smallest, median, largest = ordered[:, 0], ordered[:, table.shape[1] // 2], ordered[:, -1]
        side = np.where(table.max(axis=1) <= 0, -1.0, 1.0)
        unit = (table / median[:, None]).astype(np.float32)
        # An angle is rarely a long product or a reciprocal.
        angular = np.array(
            [len(p) <= 3 and sum(abs(e) for _, e in p) <= 3 and max(e for _, e in p) > 0 for p in arguments]
        )
        short = np.array([len(p) <= 2 for p in arguments])
        for kind, family in enumerate(FAMILIES):
            if not functions_of(family.build(power(0))) <= functions:
                continue
            for scales, wanted, exact in _scales(family, side, smallest, median, largest):
                if family.periodic:
                    wanted = (
                        angular & (np.abs(scales) * median < _WIDEST_ANGLE) & (largest * np.abs(scales) > 0.5)
                    )
                    wanted &= short | (exact in (0.5, 1, 2))
                chosen = np.flatnonzero(wanted)
                z = unit[chosen] * (scales * median)[chosen, None].astype(np.float32)

                def make(
                    i: int,
                    family: BlockFamily = family,
                    chosen: np.ndarray = chosen,
                    scales: np.ndarray = scales,
                ) -> Sum:
                    argument = self._product(arguments[chosen[i]])
                    scale = float(scales[chosen[i]])
                    return family.build(scaled(argument, _angle(scale) if family.periodic else Term(scale)))

                self._add(kind, family.values(z), make)

    def _add_variable_powers(self, count: int, most: int, rng: np.random.Generator) -> None:
        """a**b, for short products a and b."""
        products = [
            p for p in short_products(count, 200, rng) if len(p) <= 2 and all(abs(e) == 1 for _, e in p)
        ]
        table = self._tabulated(products)
        pairs = [
            (i, j)
            for i, a in enumerate(products)
            if a[0][1] > 0 and table[i].min() > 0
            for j, b in enumerate(products)
            if len(a) + len(b) <= 3
        ]
        if pairs:
            chosen = np.array(pairs)[rng.permutation(len(pairs))[: 2 * most]]
            exponents = np.log(table)[chosen[:, 0]] * table[chosen[:, 1]]
            scales = 1 / np.maximum(1.0, np.abs(exponents).max(axis=1) / 8)

            def make(i: int) -> Sum:
                a, b = products[chosen[i, 0]], products[chosen[i, 1]]
                return call("exp", times(self._product(b, float(scales[i])), call("log", self._product(a))))

            self._add(VARIABLE_POWER, np.exp((exponents * scales[:, None]).astype(np.float32)), make)


def _scales(
    family: BlockFamily, side: np.ndarray, smallest: np.ndarray, median: np.ndarray, largest: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray, float | None]]:
    """Each scale for every argument, the arguments for which it is worth having, and its plain value."""
    for scale in family.plain:
        inside = (scale * smallest >= family.domain[0]) & (scale * largest <= family.domain[1])
        yield np.full(len(median), float(scale)), inside & (median > 1e-3) & (median < 1e3), scale
    for shares, size in (
        (family.of_median, median),
        (family.of_largest, largest),
        (family.of_smallest, smallest),
    ):
        for share in shares:
            yield share * side / size, size > 0, None


def _angle(scale: float) -> Term:
    turns = scale / math.pi
    return Term(int(turns), (("pi", 1),)) if turns in (1, 2) else Term(Fraction(scale))


def gains(
    table: np.ndarray, squares: np.ndarray, direction: np.ndarray, basis: np.ndarray, residual: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each row of the table, times `direction`: the squared error that it removes, and its coefficient.

    `basis` is orthonormal and spans what a refit can already do. `residual` is orthogonal to it.
    """
    size = np.abs(direction).max() or 1.0
    unit = direction / size
    with np.errstate(all="ignore"):
        products = table @ (np.column_stack([residual, basis]) * unit[:, None]).astype(np.float32)
        whole = squares @ np.square(unit).astype(np.float32)
        # The last term is the rounding of single precision, without which a spanned row would seem new.
        new = np.maximum(whole - np.einsum("ij,ij->i", products[:, 1:], products[:, 1:]), 0) + 3e-6 * whole
        slopes = np.nan_to_num(products[:, 0] / new, nan=0.0, posinf=0.0, neginf=0.0)
        return np.nan_to_num(slopes * products[:, 0]), slopes.astype(float) / size


def log_sizes(values: np.ndarray) -> np.ndarray:
    return np.log(np.nan_to_num(np.abs(values)) + np.finfo(values.dtype).tiny)


def beyond_power_laws(logs: np.ndarray, X: np.ndarray) -> np.ndarray:
    """The part of each row of logarithms that no power law explains.

    For a gentle block that is a small part, which single precision would otherwise lose in `gains`.
    """
    plain = np.array([np.ones(len(X)), *(log_sizes(column) for column in X.T if sign_of(column))])
    basis = orthonormal(plain).astype(np.float32)
    return logs - (logs @ basis) @ basis.T


def best_of_each(kinds: np.ndarray, gains: np.ndarray) -> list[int]:
    """The block with the greatest gain in each family, the greatest first."""
    edges = [0, *(np.flatnonzero(np.diff(kinds)) + 1).tolist(), len(gains)]
    bests = [start + int(np.argmax(gains[start:stop])) for start, stop in itertools.pairwise(edges) if stop]
    return sorted(bests, key=lambda block: -gains[block])


def orthonormal(vectors: np.ndarray) -> np.ndarray:
    """Columns that span the given rows."""
    norms = np.linalg.norm(vectors, axis=1)
    unit = vectors[norms > 0] / norms[norms > 0, None]
    sizes, directions = np.linalg.eigh(unit @ unit.T)
    kept = sizes > 1e-11
    return unit.T @ (directions[:, kept] / np.sqrt(sizes[kept]))
