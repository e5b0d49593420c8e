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
        except (TypeError, ValueError):
            if not pointwise:
                raise
            result = np.array([_one(function, row) for row in points.tolist()])
    return result, str(given[0].message) if given else ""


def repeat(program: ModuleType, entry: str, points: np.ndarray, copies: int) -> None:
    values(program, entry, np.tile(points, (copies, 1)), True)


def _one(function: Any, row: list[float]) -> float:
    try:
        return float(function(*row))
    except (ArithmeticError, ValueError, TypeError):  # Python's way to say infinite, NaN or complex.
        return np.nan
