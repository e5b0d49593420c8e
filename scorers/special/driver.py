"""Runs in the sandbox, beside a program for a special function. The library may be out of its reach."""

import gc
import traceback
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import scipy.special

_timed: list[Callable[[], Any]] = []


def trace(program: Any, name: str, columns: Sequence[np.ndarray], outputs: int) -> tuple[Any, ...]:
    """A node of the tree. Unless it has a function for complex arguments, those are left to scipy."""
    function = getattr(program, name)
    if columns[-1].dtype.kind == "c":
        function = getattr(program, f"{name}_complex", getattr(scipy.special, name))
    if hasattr(function, "trace"):
        return tuple(function.trace(columns))
    warnings.simplefilter("ignore")
    call = _on_arrays if hasattr(function, "nout") else _on_points  # Any kind of ufunc has `nout`.
    return _untraced(*call(function, columns, outputs))


def use(program: Any, name: str, columns: Sequence[np.ndarray], outputs: int) -> tuple[Any, ...]:
    """A finished file, called as its user would: on arrays if it takes them, or else point by point."""
    gc.set_threshold(50_000)  # An export compiles here, and that makes millions of short-lived objects.
    warnings.simplefilter("ignore")
    function, with_error = getattr(program, name), getattr(program, f"{name}_with_error", None)
    if columns[-1].dtype.kind == "c" and with_error is None:
        function = getattr(program, f"{name}_complex", getattr(scipy.special, name))
    if function is getattr(scipy.special, name) and _refuses(function, columns):
        _timed[:] = [lambda: None]
        return _untraced(np.full((len(columns[0]), outputs), np.nan), "")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            call, found = _on_arrays, _on_arrays(function, columns, outputs)
        except Exception:
            call, found = _on_points, _on_points(function, columns, outputs)
    _timed[:] = [lambda: call(function, columns, outputs)]
    values, errors, *rest = _untraced(*found)
    if with_error is not None and call is _on_arrays and caught:
        bounds = np.reshape(with_error(*columns)[1], (outputs, -1)).T
        errors = np.where(np.isinf(bounds), np.inf, np.nan_to_num(bounds / np.abs(values))).max(axis=1)
    return values, errors, *rest


def repeat(program: Any, times: int) -> None:
    for _ in range(times):
        _timed[0]()


def _refuses(function: Any, columns: Sequence[np.ndarray]) -> bool:
    try:
        function(*(column[:0] for column in columns))
    except TypeError:
        return True
    return False


def _untraced(values: np.ndarray, complaint: str) -> tuple[Any, ...]:
    count = len(values)
    return values, np.full(count, np.nan), np.zeros(count), np.full(count, -1), complaint


def _on_arrays(function: Any, columns: Sequence[np.ndarray], outputs: int) -> tuple[np.ndarray, str]:
    result = np.asarray(function(*(column.copy() for column in columns)))
    return result.reshape(outputs, len(columns[0])).T, ""


def _on_points(function: Any, columns: Sequence[np.ndarray], outputs: int) -> tuple[np.ndarray, str]:
    """The values, and the first exception. A point that raises one is NaN."""
    results, complaint = [], ""
    for point in zip(*(column.tolist() for column in columns), strict=True):
        try:
            results.append(function(*point))
        except (ArithmeticError, ValueError, RecursionError) as error:
            results.append(np.nan if outputs == 1 else (np.nan,) * outputs)
            complaint = complaint or f"at {point}: {''.join(traceback.format_exception(error, limit=-1))}"
    values = np.array(results)
    if values.size != len(results) * outputs or values.dtype.kind not in "iufc":
        raise TypeError(f"the result must be {outputs} number(s), not {results[0]!r:.60}")
    if values.dtype.kind == "c" and columns[-1].dtype.kind != "c":
        values = np.where(np.abs(values.imag) <= 1e-10 * np.abs(values.real), values.real, np.nan)
    return values.reshape(-1, outputs), complaint
