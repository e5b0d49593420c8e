"""The Python side of a compiled function: what goes in is checked, and what fails is undone."""

import contextlib
import logging
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np


def gives_way(fast: Callable[..., Any]) -> Callable[..., Any]:
    """Makes `fast` return None where it would raise, so that its caller runs the original code."""

    def attempt(*args: Any) -> Any:
        try:
            return None if "raise" in np.geterr().values() else fast(*args)
        except Exception as error:
            logging.getLogger("compiled").debug("%s gave way to Python: %r", fast.__name__, error)

    return attempt


def expect(condition: bool) -> None:
    if not condition:
        raise TypeError("an input is not like those that the code was compiled for")


def number(value: Any, *classes: Any, bits: int = 63) -> Any:
    """The value, as the first of the classes that it may have."""
    if type(value) not in classes or (isinstance(value, int | np.integer) and abs(int(value)) >> bits):
        raise TypeError(f"the code was not compiled for {value!r}")
    return int(value) if issubclass(classes[0], np.integer) else classes[0](value)


def array(value: Any, dtype: type, *shape: int | None) -> Any:
    fits = type(value) is np.ndarray and value.dtype == dtype and value.ndim == len(shape)
    if not fits or any(size not in (None, actual) for size, actual in zip(shape, value.shape, strict=True)):
        raise TypeError(f"the code was compiled for an array of {dtype.__name__} with the shape {shape}")
    return value


def instance(value: Any, kind: type) -> Any:
    if type(value) is not kind:
        raise TypeError(f"the code was compiled for {kind.__name__}, not {type(value).__name__}")
    return value


def all_of(values: Sequence[Any], name: str) -> None:
    expect(all(kind.__name__ == name for kind in set(map(type, values))))


def none_overrides(values: Sequence[Any], method: str) -> None:
    expect(not any(method in getattr(value, "__dict__", ()) for value in values))


def column(values: Sequence[Any], dtype: type, *classes: type) -> Any:
    """Numbers of these classes, as an array."""
    found = set(map(type, values))
    expect(found <= set(classes))
    result: Any = np.fromiter(values, dtype, len(values))
    rounded = result.dtype.kind in "fc" and any(issubclass(kind, int | np.integer) for kind in found)
    expect(not (rounded and (abs(result) >= 2**53).any()))
    return result


def stacked(arrays: Sequence[Any], dtype: type, *shape: int | None) -> Any:
    return np.stack([array(each, dtype, *shape) for each in arrays])


def separate(changed: Sequence[Any], others: Sequence[Any]) -> None:
    """What the code changes must be reached by no other name."""
    for place, first in enumerate(changed):
        for second in (*changed[:place], *others):
            arrays = isinstance(first, np.ndarray) and isinstance(second, np.ndarray)
            if first is second or (arrays and np.may_share_memory(first, second)):
                raise ValueError("two inputs share their memory")


def distinct(*groups: Sequence[Any]) -> None:
    """No object is there twice, and no array is a view of another."""
    items = [item for group in groups for item in group]
    owners = {
        id(item.base if isinstance(item, np.ndarray) and item.base is not None else item) for item in items
    }
    expect(len(owners) == len(items))


@contextlib.contextmanager
def undone_on_error(*arrays: Any) -> Iterator[None]:
    expect(all(each.flags.writeable for each in arrays))
    saved = [each.copy() for each in arrays]
    try:
        yield
    except Exception:
        for each, before in zip(arrays, saved, strict=True):
            each[...] = before
        raise


def surely(kind: type, value: Any, *starts: Any, fractional: bool = False) -> Any:
    """A result as `kind`, unless its value leaves open that Python would have given another type."""
    if value in starts or (fractional and value.real % 1 == 0):
        raise ValueError(f"the result {value} may be of another type in Python; start it as {kind.__name__}")
    return kind(value)


def plain_callback(kernel: Callable[..., Any], kind: type, extras: Any, original: Any) -> Any:
    """A function of one float for scipy to call: `kernel` where that works, and otherwise `original`."""
    if extras is None:
        return original

    def call(x: Any, *args: Any) -> Any:
        try:
            if isinstance(x, float):
                return kind(kernel(x, extras))
        except Exception as error:
            logging.getLogger("compiled").debug("%s gave way to Python: %r", kernel.__name__, error)
        return original(x, *args)

    return call
