"""Runs a function of numbers, however it is written, on columns of arguments."""

import traceback
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np


class Trace(NamedTuple):
    """What a function did at each of n points."""

    values: np.ndarray
    """Of shape (n, outputs)."""
    errors: np.ndarray
    """Estimates of the relative error; NaN where none is claimed."""
    work: np.ndarray
    steps: np.ndarray
    """The index of the step that gave the value, or -1 for a plain function's."""
    complaint: str = ""
    """The first exception that a plain function raised. Such points are NaN."""


def as_rows(values: Any, count: int, outputs: int) -> np.ndarray:
    """Methods' values in the shape (n, outputs). A pair of results comes packed in a complex number."""
    array = np.ascontiguousarray(values)
    if outputs == 2 and array.dtype.kind == "c":
        array = array.view(np.float64)
    return array.reshape(count, outputs)


def traced(function: Callable[..., Any], columns: Sequence[np.ndarray], outputs: int) -> Trace:
    """A cascade traces itself, any ufunc takes the arrays, and anything else is called point by point."""
    if hasattr(function, "trace"):
        return function.trace(columns)
    count, complaint = len(columns[0]), ""
    values = np.full((count, outputs), np.nan, columns[-1].dtype)
    with np.errstate(all="ignore"):
        if hasattr(function, "nout") or str(getattr(function, "__module__", "")).startswith(
            ("scipy", "numpy")
        ):
            values[:] = np.reshape(function(*columns), (outputs, count)).T
        else:
            for index, point in enumerate(zip(*(column.tolist() for column in columns), strict=True)):
                try:
                    values[index] = _result(function(*point), outputs, values.dtype)
                except (ArithmeticError, ValueError, RecursionError) as error:
                    complaint = (
                        complaint or f"at {point}: {''.join(traceback.format_exception(error, limit=-1))}"
                    )
    return Trace(values, np.full(count, np.nan), np.zeros(count), np.full(count, -1), complaint)


def _result(value: Any, outputs: int, kind: np.dtype) -> Any:
    if type(value) is float and outputs == 1:
        return value
    array = np.asarray(value)
    if array.size != outputs or array.dtype.kind not in "biufc":
        raise TypeError(f"the result must be {outputs} number(s), not {value!r:.60}")
    if array.dtype.kind == "c" and kind.kind != "c":
        return np.where(np.abs(array.imag) <= 1e-10 * np.abs(array.real), array.real, np.nan).ravel()
    return array.ravel()
