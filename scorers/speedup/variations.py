"""Arguments like the user's, changed in the ways that later calls may differ."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np

from numsearch.scorers.speedup.agreement import numbers

Arguments = tuple[Any, ...]
_Change = Callable[[np.ndarray], np.ndarray]
SINGLE = "arrays in single precision"
# An axis no longer than this is taken to have a meaning, such as x, y and z.
_LONGEST_FIXED_AXIS = 8
_MOST_ULPS, _LARGEST_SWITCH = 4, 9


def _mapped(value: Any, change: _Change, of_scalars: bool = False) -> Any:
    """With each array, list of numbers or numeric column changed or, if `of_scalars`, each lone number."""
    if isinstance(value, int | float | complex | np.number) and not isinstance(value, bool):
        new = change(np.asarray(value)) if of_scalars else value
        return np.asarray(new)[()] if isinstance(value, np.number) else np.asarray(new).tolist()
    if type(value) is np.ndarray and value.dtype.kind in "iufc":
        return value if of_scalars or not value.ndim else change(value.copy())
    if type(value) is list and len(set(map(type, value))) == 1 and (array := numbers(value)) is not None:
        return (
            value if type(value[0]) not in (int, float, list) else _mapped(array, change, of_scalars).tolist()
        )
    if type(value) in (list, tuple):
        return type(value)(_mapped(item, change, of_scalars) for item in value)
    if type(value) is dict:
        return {key: _mapped(item, change, of_scalars) for key, item in value.items()}
    if type(value).__name__ in ("DataFrame", "Series") and value.ndim == 1:
        return type(value)(_mapped(value.values, change, of_scalars), value.index, name=value.name)
    if type(value).__name__ == "DataFrame":
        return value.apply(_mapped, args=(change, of_scalars))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value) if field.init}
        return dataclasses.replace(value, **_mapped(fields, change, of_scalars))
    return value


def _on(kinds: str, change: _Change, of_scalars: bool = False) -> Callable[[Arguments], Arguments]:
    return lambda arguments: _mapped(
        arguments, lambda a: change(a) if a.dtype.kind in kinds else a, of_scalars
    )


def _cut(value: Any, length: int) -> Any:
    if isinstance(value, np.ndarray):
        return value[
            (*(slice(length if side > _LONGEST_FIXED_AXIS else None) for side in value.shape), ...)
        ].copy()
    if isinstance(value, list | str) or hasattr(value, "iloc"):
        return value[:length] if len(value) > _LONGEST_FIXED_AXIS else value
    if type(value) is dict:
        return {key: _cut(item, length) for key, item in value.items()}
    return tuple(_cut(item, length) for item in value) if type(value) is tuple else value


def _with(entry: float) -> _Change:
    def change(array: np.ndarray) -> np.ndarray:
        array.flat[array.size // 3] = entry
        return array

    return change


def _fading(array: np.ndarray) -> np.ndarray:
    return array * np.logspace(0, -30, array.size, dtype=array.real.dtype).reshape(array.shape)


def _aliased(arguments: Arguments) -> Arguments:
    first: dict[Any, np.ndarray] = {}
    return tuple(
        first.setdefault((a.shape, a.dtype), a) if isinstance(a, np.ndarray) else a for a in arguments
    )


unvaried = _on("", lambda array: array)
VARIATIONS: dict[str, Callable[[Arguments], Arguments]] = {
    "a NaN in each array": _on("fc", _with(np.nan)),
    "arrays that fade to 1e-30 of their size": _on("fc", _fading),
    "the same array for all arguments of its shape": _aliased,
    "empty arrays": lambda arguments: _cut(arguments, 0),
    "arrays of length 1": lambda arguments: _cut(arguments, 1),
    "arrays of length 4": lambda arguments: _cut(arguments, 4),
    "arrays of length 37": lambda arguments: _cut(arguments, 37),
    "a first argument cut to length 5": lambda arguments: (*_cut(arguments[:1], 5), *arguments[1:]),
    "arrays of integers": _on("f", lambda array: np.rint(10 * array).astype(np.int64)),
    "integers near 2**61": _on("i", lambda array: array + 2**61 if array.itemsize == 8 else array),
    SINGLE: _on("f", lambda array: array.astype(np.float32)),
    "many equal entries": _on("f", lambda array: array.round(1)),
    "an infinity in each array": _on("fc", _with(np.inf)),
    "arrays 1e30 times as large": _on("fc", lambda array: array * 1e30),
    "arrays 1e30 times as small": _on("fc", lambda array: array * 1e-30),
    "negated arrays": _on("ifc", np.negative),
    "arrays of zeros": _on("iufc", np.zeros_like),
    "transposed arrays": _on("iufc", np.transpose),
    "0 for each lone number": _on("iuf", np.zeros_like, of_scalars=True),
    "negated lone numbers": _on("if", np.negative, of_scalars=True),
    "integers for lone floats": _on("f", lambda number: np.ceil(number).astype(np.int64), of_scalars=True),
}


def nudged(arguments: Arguments, salt: int, wholes: bool = False) -> Arguments:
    """Each float moved by a few units in its last place. Equal ones stay equal, and so matrices symmetric.

    A lone whole number may be a switch or a count, so it moves only if it is large, and with `wholes`.
    """

    def nudge(array: np.ndarray) -> np.ndarray:
        bits = np.array(abs(array), float).view(np.uint64)
        ulps = (bits % np.uint64(1009 + salt) % np.uint64(2 * _MOST_ULPS + 1)).astype(int) - _MOST_ULPS
        exact = not (array.ndim or (wholes and abs(array) > _LARGEST_SWITCH)) and array == np.rint(array)
        return array if exact else (array * (1 + ulps * np.finfo(array.dtype).eps)).astype(array.dtype)

    moved = _on("fc", nudge, of_scalars=True)(_on("fc", nudge)(arguments))
    copies: dict[int, Any] = {}  # Arguments that were one array remain so.
    return tuple(copies.setdefault(id(old), new) for old, new in zip(arguments, moved, strict=True))
