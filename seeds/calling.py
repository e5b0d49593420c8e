"""Wrappers that let a faster copy of a function stand in for the original."""

import collections
import enum
import functools
import itertools
import numbers
from collections.abc import Callable
from typing import Any

import numpy as np

_LIBRARIES = ("builtins", "numpy", "pandas", "scipy")


def with_scalar_types(function: Callable[..., Any], casts: dict[tuple[Any, ...], type]) -> Callable[..., Any]:
    """Gives the scalars in the result the types that the original gave them; compiled code returns others.

    Each key is a path of indices, keys and attributes into the result. None stands for every item.
    """

    @functools.wraps(function)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        result = function(*args, **kwargs)
        for path, kind in casts.items():
            result = _cast(result, path, kind)
        return result

    return wrapper


def _cast(value: Any, path: tuple[Any, ...], kind: type) -> Any:
    if not path:
        return _exactly(kind, value) if isinstance(value, numbers.Number | np.bool_) else value
    step, rest = path[0], path[1:]
    if isinstance(value, tuple):
        items = _cast(list(value), path, kind)
        return value._make(items) if hasattr(value, "_make") else tuple(items)
    items = value if isinstance(value, list | dict) else getattr(value, "__dict__", {})
    keys = range(len(items)) if isinstance(items, list) else items.keys()
    for key in keys if step is None else [step] * (step in keys):
        items[key] = _cast(items[key], rest, kind)
    return value


def _exactly(kind: type, value: Any) -> Any:
    """The value as that type, unless other arguments have made it one that does not fit."""
    try:
        cast = kind(value)
    except (TypeError, ValueError, OverflowError):
        return value
    return cast if cast == value or cast != cast else value


def with_callers_classes(function: Callable[..., Any], namespace: dict[str, Any]) -> Callable[..., Any]:
    """Makes this file use the caller's classes in place of its own copies, once it is handed an instance.

    Otherwise `isinstance`, and comparison with the member of an enumeration, would fail on every argument.
    """

    @functools.wraps(function)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        for kind in _classes_in([*args, *kwargs.values()], depth=4):
            if isinstance(old := namespace.get(kind.__name__), type) and old is not kind:
                own = {name: value for name, value in namespace.items() if not name.startswith("__")}
                namespace.update(_swapped([own, function], old, kind, namespace, depth=6)[0])
        return function(*args, **kwargs)

    return wrapper


def _classes_in(values: list[Any], depth: int) -> set[type]:
    """Of the values, and of their parts down to that depth."""
    kinds, parts = set(map(type, values)), list[Any]()
    for kind in kinds if depth else ():
        alike: Any = (value for value in values if type(value) is kind)
        if issubclass(kind, dict):
            parts += (part for value in alike for part in (*value, *value.values()))
        elif issubclass(kind, list | tuple | set | frozenset | collections.deque):
            parts += itertools.chain.from_iterable(alike)
        elif kind.__module__.partition(".")[0] not in _LIBRARIES and not issubclass(kind, enum.Enum):
            parts += itertools.chain.from_iterable(getattr(value, "__dict__", {}).values() for value in alike)
    found = {
        base for kind in kinds if kind.__module__.partition(".")[0] not in _LIBRARIES for base in kind.__mro__
    }
    return found | _classes_in(parts, depth - 1) if parts else found


def _swapped(value: Any, old: type, new: Any, namespace: dict[str, Any], depth: int) -> Any:
    """With the new class and its members in place of the old: in tables, defaults and class attributes."""

    def swapped(part: Any) -> Any:
        return _swapped(part, old, new, namespace, depth - 1) if depth else part

    is_own = getattr(value, "__module__", None) == namespace["__name__"]
    is_own |= namespace.get(type(value).__name__) is type(value)  # Its class may have been swapped already.
    if value is old:
        return new
    if type(value) is old and isinstance(value, enum.Enum):
        return new[value.name]
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return swapped(type(value))(*map(swapped, value))
    if type(value) is old and not hasattr(old, "__slots__"):
        object.__setattr__(value, "__class__", new)
    if isinstance(value, staticmethod | classmethod) or hasattr(value, "cache_info"):
        swapped(getattr(value, "__wrapped__", None))
    if type(value) in (tuple, frozenset):
        return type(value)(map(swapped, value))
    if type(value) is list:
        value[:] = map(swapped, value)
    elif isinstance(value, dict | set):
        items = dict(map(swapped, value.items())) if isinstance(value, dict) else set(map(swapped, value))
        value.clear()
        value.update(items)
    elif getattr(value, "__globals__", None) is namespace:
        value.__defaults__, value.__kwdefaults__ = swapped((value.__defaults__, value.__kwdefaults__))
    elif is_own and not isinstance(value, enum.EnumType | enum.Enum):
        for name, part in list(getattr(value, "__dict__", {}).items()):
            if (found := swapped(part)) is not part and not name.startswith("__"):
                (setattr if isinstance(value, type) else object.__setattr__)(value, name, found)
    return value
