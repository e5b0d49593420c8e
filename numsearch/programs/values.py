"""Live values as source: a literal where one gives exactly the value, and else a pickle."""

import base64
import contextlib
import inspect
import io
import math
import pickle
import re
import zlib
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from pathlib import PurePath
from types import ModuleType
from typing import Any

import numpy as np

from numsearch.programs.source import is_standard
from numsearch.seeds.copies import array_in

_LARGEST_LITERAL = 10_000
_MUTABLE = list | dict | set | bytearray | np.random.Generator
# Such a text inside a library's objects names one of its types or options, as large_string and PCG64 do.
_LIBRARY_WORD = re.compile(r"[A-Za-z_.]*\d{0,3}|.")


class Snapshot(pickle.Pickler):
    """A value as it stands, and what it is made of. `data` is empty if it cannot be pickled."""

    def __init__(self, value: Any, is_own: Callable[[Any], bool]) -> None:
        super().__init__(stream := io.BytesIO(), protocol=5)
        self.definitions: list[Any] = []
        """The modules, and the user's functions and classes, which are named and not copied."""
        self.packages: set[str] = set()
        self.texts: set[str] = set()
        """Those that it holds as data, and not as the names of keys, classes and types."""
        self._is_own, self._names = is_own, set[str]()
        self._mutable: dict[int, Any] = {}
        self._memories: dict[int, _Memory] = {}
        self.data = b""
        with contextlib.suppress(Exception):  # Pickling runs the value's own code.
            self.dump(value)
            self.data = stream.getvalue()
        self.literal = literal(value, set())
        self.texts -= self._names
        if any(_package_of(type(each)) in self.packages for each in self._mutable.values()):
            self.texts = {text for text in self.texts if not _LIBRARY_WORD.fullmatch(text)}
        self.texts |= {value.decode("latin-1")} if isinstance(value, bytes) else set()

    @property
    def packed(self) -> str:
        return base64.b64encode(zlib.compress(self.data)).decode()

    def matches(self, other: "Snapshot") -> bool:
        return self.data == other.data and self._signs() == other._signs()

    def shares_with(self, other: "Snapshot") -> bool:
        """Whether a change to one value could show in the other."""
        common = self._memories.keys() & other._memories.keys()
        pairs = (
            (a, b) for key in common for a in self._memories[key].users for b in other._memories[key].users
        )
        return bool(self._mutable.keys() & other._mutable.keys()) or any(np.shares_memory(*p) for p in pairs)

    def persistent_id(self, value: Any) -> int | None:
        if isinstance(value, ModuleType) or value is array_in or (callable(value) and self._is_own(value)):
            self.definitions += [value] * all(value is not known for known in self.definitions)
            return [value is known for known in self.definitions].index(True)
        if isinstance(value, str | PurePath):
            self.texts.add(str(value))
        elif isinstance(value, type) or inspect.isroutine(value):
            self.packages |= {_package_of(value)} - {""}
            self._names |= {value.__module__, value.__name__, value.__qualname__}
        elif isinstance(value, Decimal | Fraction):
            self._names.add(str(value))
        elif isinstance(value, np.dtype):  # With the orders of an array's axes and bytes.
            self._names |= {*"CF<>|", value.str[1:], f"O{value.itemsize}", *(value.names or ())}
        elif isinstance(value, _MUTABLE) or hasattr(value, "__dict__"):
            self._mutable[id(value)] = value
            self._names.update(key for key in value if isinstance(key, str)) if type(value) is dict else None
        return None

    def reducer_override(self, value: Any) -> Any:
        """numpy's own way forgets strides, shared memory and the attributes of a subclass."""
        if (
            not isinstance(value, np.ndarray)
            or value.dtype.hasobject
            or not value.size
            or value is np.ma.masked
        ):
            return NotImplemented
        array, root = np.asarray(value), _root(value)
        start, end = np.lib.array_utils.byte_bounds(root)
        memory = self._memories.setdefault(id(root), _Memory(end - start))
        memory.users.append(array)
        self.texts.update(array.ravel().tolist() if array.dtype.kind == "U" else ())
        layout = (array.shape, array.dtype, array.ctypes.data - start, array.strides, array.flags.writeable)
        return array_in, (memory, layout, array.tobytes(), type(value), dict(getattr(value, "__dict__", {})))

    def _signs(self) -> list[Any]:
        """What tells the definitions from others, and is the same in a copy of their file."""
        signs = []
        for definition in self.definitions:
            held = [value for value in closure_of(definition).values() if not callable(value)]
            signs.append((getattr(definition, "__name__", ""), held and Snapshot(held, callable).data))
        return signs


class _Memory:
    """Comes back as zeros, so that what lies between the entries of a view is not copied with it."""

    __slots__ = ("size", "users")

    def __init__(self, size: int) -> None:
        self.size, self.users = size, list[np.ndarray]()

    def __reduce__(self) -> Any:
        return np.zeros, (self.size, np.uint8)


def literal(value: Any, seen: set[int]) -> str | None:
    """None unless it has just the value's types and layout, and no part of the value is there twice."""
    kind = type(value)
    if kind in (list, dict, set, np.ndarray):
        if id(part := _root(value)) in seen:
            return None
        seen.add(id(part))
    if kind is np.ndarray or isinstance(value, np.generic):
        return _numpy_literal(value)
    if kind in (list, tuple, set, dict) and 0 < len(value) <= _LARGEST_LITERAL:
        items = [literal(item, seen) or "" for item in (*value, *(value.values() if kind is dict else ()))]
        if not all(items):
            return None
        if kind is dict:
            items = [f"{key}: {item}" for key, item in zip(items, items[len(value) :], strict=False)]
        brackets = {"list": "[]", "tuple": "()"}.get(kind.__name__, "{}")
        return brackets[0] + ", ".join(items) + "," * (kind is tuple and len(items) == 1) + brackets[1]
    if kind is complex:
        return f"complex({literal(value.real, seen)}, {literal(value.imag, seen)})"
    if kind is float and not math.isfinite(value):
        return f'float("{value}")'
    is_empty = kind in (list, tuple, set, dict) and not value
    return repr(value) if is_empty or kind in (type(None), bool, int, float, str) else None


def closure_of(function: Any) -> dict[str, Any]:
    found = {}
    if inspect.isfunction(function):
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            with contextlib.suppress(ValueError):  # It has no value yet.
                found[name] = cell.cell_contents
    return found


def _package_of(definition: Any) -> str:
    """Empty for one of the standard library."""
    package = (definition.__module__ or "builtins").partition(".")[0]
    return "" if is_standard(package) else package


def _numpy_literal(value: Any) -> str | None:
    if value.dtype.char not in "?bhilqBHILQefdFD" or not value.dtype.isnative:
        return None
    if isinstance(value, np.generic):
        return f"np.{value.dtype.name}({literal(value.item(), set())})"
    if not (0 < value.size <= _LARGEST_LITERAL and value.flags.forc and value.flags.writeable):
        return None
    order = "" if value.flags.c_contiguous else ', order="F"'
    return f'np.array({literal(value.tolist(), set())}, "{value.dtype.name}"{order})'


def _root(value: Any) -> Any:
    while isinstance(value, np.ndarray) and isinstance(value.base, np.ndarray):
        value = value.base
    return value
