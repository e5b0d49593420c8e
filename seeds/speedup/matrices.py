"""Products of matrices in the cheapest order, without forming inverses or diagonal matrices.

The `lazy_` functions describe a factor without computing it. Wherever something other than finite,
well-conditioned floating-point matrices turns up, it is computed after all, as it was written.
"""

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.linalg

# Below this squared norm no order of a few products overflows. NaN and infinity are not below it.
_LARGEST_SQUARE = 1e100
# Past this condition number, solving and inverting may differ in the eighth digit.
_WORST_CONDITION = 1e8


def _is_plain(value: Any, *dimensions: int) -> bool:
    if type(value) is not np.ndarray or value.ndim not in dimensions or value.dtype.char not in "dD":
        return False
    flat = value.ravel("K")
    return value.size > 0 and bool(np.vdot(flat, flat).real < _LARGEST_SQUARE)


class _Described:
    shape: tuple[int, ...]

    def dense(self) -> np.ndarray:
        raise NotImplementedError


class _Diagonal(_Described):
    def __init__(self, entries: np.ndarray) -> None:
        self.entries, self.shape = entries, entries.shape * 2

    @property
    def T(self) -> "_Diagonal":
        return self

    def dense(self) -> np.ndarray:
        return np.diag(self.entries)

    def times(self, right: np.ndarray) -> np.ndarray:
        return (self.entries * right.T).T


class _Inverse(_Described):
    def __init__(self, factors: np.ndarray, pivots: np.ndarray, transposed: bool = False) -> None:
        self._factors, self._pivots, self._transposed, self.shape = factors, pivots, transposed, factors.shape

    @property
    def T(self) -> "_Inverse":
        return _Inverse(self._factors, self._pivots, not self._transposed)

    def dense(self) -> np.ndarray:
        return self.times(np.eye(self.shape[0]))

    def times(self, right: np.ndarray) -> np.ndarray:
        if right.ndim == 2 and right.shape[1] > 2 * self.shape[0]:  # A product is faster than a substitution.
            return self.dense() @ right
        substitute = scipy.linalg.get_lapack_funcs("getrs", (self._factors, right))
        return substitute(self._factors, self._pivots, right, trans=int(self._transposed))[0]


def _factorised(matrix: Any) -> _Inverse | None:
    if not _is_plain(matrix, 2) or matrix.shape[0] != matrix.shape[1]:
        return None
    factorise, estimate = scipy.linalg.get_lapack_funcs(("getrf", "gecon"), (matrix,))
    factors, pivots, singular = factorise(matrix)
    sound = not singular and estimate(factors, np.linalg.norm(matrix, 1))[0] * _WORST_CONDITION > 1
    return _Inverse(factors, pivots) if sound else None


class _Sum(_Described):
    def __init__(self, operation: Callable[[Any, Any], Any], left: Any, right: Any) -> None:
        self.operation, self.terms = operation, (left, right)

    def dense(self) -> np.ndarray:
        return self.operation(*map(_dense, self.terms))


class _Product(_Described):
    __array_ufunc__ = None  # An array then leaves `array + product` to the methods here.

    def __init__(self, factors: list[Any]) -> None:
        self.factors, self.shape = factors, (factors[0].shape[0], factors[-1].shape[1])

    @property
    def T(self) -> "_Product":
        return _Product([factor.T for factor in reversed(self.factors)])

    def dense(self) -> np.ndarray:
        return _dense(_multiplied(self.factors))

    def __add__(self, other: Any) -> _Sum:
        return _Sum(operator.add, self, other)

    def __radd__(self, other: Any) -> _Sum:
        return _Sum(operator.add, other, self)

    def __sub__(self, other: Any) -> _Sum:
        return _Sum(operator.sub, self, other)

    def __rsub__(self, other: Any) -> _Sum:
        return _Sum(operator.sub, other, self)


def lazy_diagonal(entries: Any) -> Any:
    """`np.diag`, for use as a factor."""
    return _Diagonal(entries.copy()) if _is_plain(entries, 1) else np.diag(entries)


def lazy_inverse(matrix: Any, invert: Callable[[Any], Any] = np.linalg.inv) -> Any:
    """An inverse for use as a factor. A singular matrix raises here, as it would have."""
    if isinstance(matrix, _Diagonal) and matrix.entries.all():
        return _Diagonal(1 / matrix.entries)
    matrix = _dense(matrix)
    return _factorised(matrix) or invert(matrix)


def repeated_solver(solve: Callable[[Any, Any], Any], make: Callable[[], Any]) -> Callable[[Any], Any]:
    """`lambda right: solve(make(), right)`, for a matrix that stays the same."""
    matrix = functools.cache(make)
    inverse = functools.cache(lambda: _factorised(matrix()))

    def solved(right: Any) -> Any:
        if (kept := inverse()) and _is_plain(right, 1, 2) and len(right) == kept.shape[0]:
            return np.ascontiguousarray(kept.times(right))
        return solve(matrix(), right)

    return solved


def sparing_svd(svd: Callable[..., Any], matrix: Any, left: Any, right: Any) -> Any:
    """`svd(matrix)`, of whose left and right vectors only so many are used. None stands for all."""
    shape = np.shape(matrix)
    used = None if len(shape) != 2 else left if shape[0] > shape[1] else right
    thin = isinstance(used, int | np.integer) and 0 <= used <= min(shape)
    return svd(matrix, full_matrices=not thin)


def dot(left: Any, right: Any) -> Any:
    """For the `by` of a product that was written with `dot`, which differs from `@` on scalars and stacks."""
    return left.dot(right) if hasattr(left, "dot") else np.dot(left, right)


def lazy_product(*factors: Any, by: Callable[[Any, Any], Any] = operator.matmul) -> Any:
    """A product for use as a factor. Its own factors must not change in the meantime."""
    chain = _chain(factors)
    if chain and all(len(factor.shape) == 2 for factor in chain):
        return _Product(chain)
    return product(*factors, by=by)


def product(*factors: Any, by: Callable[[Any, Any], Any] = operator.matmul) -> Any:
    chain = _chain(factors)
    if chain is None:
        return functools.reduce(by, map(_dense, factors))
    result = _dense(_multiplied(chain))
    return np.ascontiguousarray(result) if result.ndim else result


def diagonal_of(matrix: Any) -> Any:
    """`np.diag`, which for a lazy product computes no other entry."""
    if isinstance(matrix, _Sum):
        left, right = matrix.terms
        if (
            all(isinstance(term, _Product) or _is_plain(term, 2) for term in matrix.terms)
            and left.shape == right.shape
        ):
            return matrix.operation(diagonal_of(left), diagonal_of(right))
    if not isinstance(matrix, _Product) or matrix.shape[0] != matrix.shape[1]:
        return np.diag(_dense(matrix))
    plans, count = _plans(tuple(map(_signature, matrix.factors))), len(matrix.factors)
    cut = min(range(1, count), key=lambda k: plans[0, k][0] + plans[k, count][0])
    left, right = (_dense(_multiplied(part)) for part in (matrix.factors[:cut], matrix.factors[cut:]))
    return np.einsum("ij,ji->i", left, right)


def trace_of(matrix: Any) -> Any:
    return diagonal_of(matrix).sum() if isinstance(matrix, _Product | _Sum) else np.trace(_dense(matrix))


def _dense(factor: Any) -> Any:
    return factor.dense() if isinstance(factor, _Described) else factor


def _chain(factors: tuple[Any, ...]) -> list[Any] | None:
    """The factors with nested products opened, if their order is free: only the ends may be vectors."""
    chain = [
        part for factor in factors for part in (factor.factors if isinstance(factor, _Product) else [factor])
    ]
    for place, factor in enumerate(chain):
        if not (isinstance(factor, _Described) or _is_plain(factor, 2, 2 - (place in (0, len(chain) - 1)))):
            return None
        if place and chain[place - 1].shape[-1] != factor.shape[0]:
            return None
    return chain


def _signature(factor: Any) -> tuple[type, tuple[int, ...]]:
    return type(factor), factor.shape


@functools.lru_cache(maxsize=256)
def _plans(factors: tuple[tuple[type, tuple[int, ...]], ...]) -> dict[tuple[int, int], tuple[int, int]]:
    """For each run of factors, the fewest multiplications and the cut that gives them."""
    sides = [shape[0] if len(shape) == 2 or place else 1 for place, (_, shape) in enumerate(factors)]
    sides.append(factors[-1][1][1] if len(factors[-1][1]) == 2 else 1)
    plans = {(first, first + 1): (0, 0) for first in range(len(factors))}
    for length in range(2, len(factors) + 1):
        for first in range(len(factors) - length + 1):
            last, options = first + length, []
            for cut in range(first + 1, last):
                scaling = any(
                    all(kind is _Diagonal for kind, _ in part)
                    for part in (factors[first:cut], factors[cut:last])
                )
                cost = sides[first] * sides[last] * (1 if scaling else sides[cut])
                if length == 2 and np.ndarray not in (factors[first][0], factors[cut][0]):
                    cost += sides[cut] ** 3
                options.append((cost + plans[first, cut][0] + plans[cut, last][0], cut))
            plans[first, last] = min(options)
    return plans


def _multiplied(chain: list[Any]) -> Any:
    if len(chain) == 1:
        return chain[0]
    cut = _plans(tuple(map(_signature, chain)))[0, len(chain)][1] if len(chain) > 2 else 1
    left, right = _multiplied(chain[:cut]), _multiplied(chain[cut:])
    if isinstance(left, _Diagonal) and isinstance(right, _Diagonal):
        return _Diagonal(left.entries * right.entries)
    if isinstance(right, _Diagonal) or (isinstance(right, _Inverse) and not isinstance(left, _Described)):
        return right.T.times(_dense(left).T).T
    return left.times(_dense(right)) if isinstance(left, _Diagonal | _Inverse) else left @ right
