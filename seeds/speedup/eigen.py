"""Eigenproblems by cheaper routes than the general one, each taken only where the matrix allows."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.linalg

# A product such as `V @ D @ V.T` is symmetric only to a few roundings of its larger entries.
_ASYMMETRY = 16 * np.finfo(float).eps
# Solving with B costs the eigenvalues up to this many times the error of the QZ method.
_WORST_CONDITION = 1e4


def _is_square(matrix: np.ndarray) -> bool:
    return matrix.ndim == 2 and matrix.dtype.char in "dD" and 0 < len(matrix) == matrix.shape[1]


def _sizes(matrix: np.ndarray) -> np.ndarray:
    """For each entry, the lesser of the largest in its row and in its column."""
    largest = abs(matrix).max(axis=1)
    return np.minimum.outer(largest, largest)


def _is_hermitian(matrix: np.ndarray) -> bool:
    return (
        _is_square(matrix)
        and np.isfinite(matrix).all()
        and bool((abs(matrix - matrix.conj().T) <= _ASYMMETRY * _sizes(matrix)).all())
    )


def _if_hermitian(
    general: Callable[..., Any], with_vectors: bool, always_complex: bool
) -> Callable[..., Any]:
    def solve(a: Any, *args: Any, **options: Any) -> Any:
        matrix = np.asarray(a)
        if args or options or isinstance(a, np.matrix) or not _is_hermitian(matrix):
            return general(a, *args, **options)
        dtype = complex if always_complex else matrix.dtype
        if not with_vectors:
            return np.linalg.eigvalsh(matrix).astype(dtype)
        values, vectors = pair = np.linalg.eigh(matrix)
        return (
            (values.astype(dtype), vectors) if always_complex else type(pair)(values.astype(dtype), vectors)
        )

    return solve


symmetric_eig = _if_hermitian(np.linalg.eig, with_vectors=True, always_complex=False)
symmetric_eigvals = _if_hermitian(np.linalg.eigvals, with_vectors=False, always_complex=False)
symmetric_scipy_eig = _if_hermitian(scipy.linalg.eig, with_vectors=True, always_complex=True)
symmetric_scipy_eigvals = _if_hermitian(scipy.linalg.eigvals, with_vectors=False, always_complex=True)


def _reduced(general: Callable[..., Any]) -> Callable[..., Any]:
    def solve(a: Any, b: Any = None, *args: Any, **options: Any) -> Any:
        left, right = np.asarray(a), np.asarray(b)
        if _is_square(left) and _is_square(right) and left.shape == right.shape and np.isfinite(right).all():
            factorise, estimate, substitute = scipy.linalg.get_lapack_funcs(
                ("getrf", "gecon", "getrs"), (left, right)
            )
            factors, pivots, singular = factorise(right)
            well_posed = (
                not singular and estimate(factors, np.linalg.norm(right, 1))[0] * _WORST_CONDITION > 1
            )
            if well_posed and not args and not options:
                return general(substitute(factors, pivots, left)[0], overwrite_a=True)
        return general(a, b, *args, **options)

    return solve


reduced_eig = _reduced(scipy.linalg.eig)
reduced_eigvals = _reduced(scipy.linalg.eigvals)
