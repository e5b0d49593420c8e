"""Runs beside a candidate in its child. It never sees a true value."""

import warnings
from types import ModuleType
from typing import Any

import numpy as np


def values(program: ModuleType, entry: str, points: np.ndarray, pointwise: bool) -> tuple[np.ndarray, str]:
    """The function on each row, and any warning that it gave. `pointwise` allows one that takes no arrays."""
    function = getattr(program, entry)
    with warnings.catch_warnings(record=True) as given:
        warnings.simplefilter("always")
        try:
            result = np.array(np.broadcast_to(function(*points.T.copy()), len(points)), float)
            if pointwise and not _is_elementwise(function, points, result):
                raise ValueError
        except Exception:  # The user's own checks may raise anything.
            if not pointwise:
                raise
            result = np.array([_one(function, row) for row in points.tolist()])
    return result, str(given[0].message) if given else ""


def repeat(program: ModuleType, entry: str, points: np.ndarray, copies: int) -> None:
    function, many = getattr(program, entry), np.tile(points, (copies, 1))
    with warnings.catch_warnings(action="ignore"):
        try:
            function(*many.T.copy())
        except Exception:
            for row in many.tolist():
                _one(function, row)


def _is_elementwise(function: Any, points: np.ndarray, result: np.ndarray) -> bool:
    """`np.sum([a, b])`, for one, is right for floats, and for arrays gives something else."""
    rows = range(0, len(points), len(points) // 20 + 1)
    alone = [np.ravel(function(*points[[row]].T))[0] for row in rows]
    return np.allclose(alone, result[rows], 1e-9, 0, equal_nan=True)


def _one(function: Any, row: list[float]) -> float:
    try:
        return float(function(*row))
    except Exception:  # Python's way to say infinite, NaN or complex.
        return np.nan
