"""What is known of a value before the program runs, and what remains known where two paths meet."""

import ast
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from numsearch.problems.compiling.refusal import Reconsider, Refusal

# An integer's size is bounded in bits. A length has at most 40. A counter has 52, since it would take weeks
# to count further, and so it is still exact in a float.
LENGTH_BITS, COUNTER_BITS, ALL_BITS = 40, 52, 64
PYTHON_NUMBERS = (bool, int, float, complex)
NARROW = (np.int8, np.int16, np.int32, np.uint8, np.uint16, np.uint32)
NUMPY_NUMBERS = (np.bool_, *NARROW, np.int64, np.float32, np.float64, np.complex128)
MACHINES = ("bool", "int", "single", "float", "complex")


def machine_of(kind: type) -> str:
    """How compiled code holds a number of this class. Every integer takes 64 bits."""
    letter = np.dtype(kind).kind
    return "single" if kind is np.float32 else {"b": "bool", "f": "float", "c": "complex"}.get(letter, "int")


@dataclass(frozen=True)
class NumberType:
    """A number whose class in Python may depend on the path, as a total's does that starts as `0`."""

    free: frozenset[type]
    """The classes in which it may have any value."""
    fixed: frozenset[tuple[type, Any]] = frozenset()
    """The constants that it may be besides."""
    bits: int = 0
    """If it is an integer, it is smaller than 2 to this power."""

    @property
    def classes(self) -> frozenset[type]:
        return self.free | {kind for kind, _ in self.fixed}

    @property
    def widest(self) -> type:
        return max(
            self.classes, key=lambda k: (MACHINES.index(machine_of(k)), k in NUMPY_NUMBERS, k.__name__)
        )

    @property
    def machine(self) -> str:
        return machine_of(self.widest)


def number(*classes: type, bits: int = ALL_BITS) -> NumberType:
    for kind in classes:
        if kind not in (*PYTHON_NUMBERS, *NUMPY_NUMBERS):
            raise Refusal(f"a number of the type {kind.__name__}", "use float64, int64 or complex128")
    sizes = [
        {"b": 1, "i": 8 * d.itemsize, "u": 8 * d.itemsize}.get(d.kind, 0) for d in map(np.dtype, classes)
    ]
    return NumberType(frozenset(classes), bits=min(bits, max(sizes)))


@dataclass(frozen=True)
class ArrayType:
    dtype: type
    shape: tuple[int | None, ...]
    roots: frozenset[str] = frozenset()
    """The inputs and the allocations whose memory it may share."""
    packed: bool = False
    """It is a short vector that is held as a tuple, which costs no allocation."""
    view: bool = False
    """It may be a part of its memory only."""


@dataclass(frozen=True)
class TupleType:
    items: tuple["Type", ...]
    names: tuple[str, ...] = ()
    maker: str = ""
    """With names: `dict`, or the class of the record that the tuple stands for."""


@dataclass(frozen=True)
class ListType:
    roots: frozenset[str]
    """The inputs and the places that may have made it. What it holds is learnt under these."""


@dataclass(frozen=True)
class DictType:
    roots: frozenset[str]
    maker: str = "dict"
    """Or `set`, `Counter` or `defaultdict`."""
    factory: str = ""
    """The source of a `defaultdict`'s factory."""
    default: ast.expr | None = None
    """If that is a lambda, its body."""


@dataclass(frozen=True)
class CellType:
    """A record's field that is changed, as an array or list of one item. Its type is learnt under `root`."""

    root: str


@dataclass(frozen=True)
class FormattedType:
    """A string made of written pieces with values between them, held as the tuple of the values."""

    pieces: tuple[str, ...]
    specs: tuple[str, ...]
    fields: TupleType


@dataclass(frozen=True)
class TableType:
    """A data frame or a series that the guard makes of columns, by the Python text before and after them."""

    columns: TupleType
    start: str
    end: str
    roots: frozenset[str]


@dataclass(frozen=True)
class PlainType:
    name: str
    """`None`; `label`, a string held as a number; or `text`, a string held as an array of its letters."""
    roots: frozenset[str] = frozenset()


@dataclass(frozen=True)
class OptionalType:
    inner: "Type"


@dataclass(frozen=True)
class RowType:
    """A record of an input list or data frame, held as its number. Each field is an array."""

    path: str
    seen: tuple[Any, ...]
    method: str = ""
    """For a data frame: `iterrows`, `iloc` or `itertuples`, which give numbers of different classes."""


@dataclass(frozen=True)
class OutsideType:
    """An object that stays in Python. Only the parts of it that are used go in."""

    path: str
    seen: tuple[Any, ...]


@dataclass(frozen=True)
class FunctionType:
    node: ast.FunctionDef | ast.Lambda
    origin: OutsideType | None = None
    """The function object, if it was made outside the compiled code."""
    receiver: OutsideType | None = None
    """For a bound method, its object."""


@dataclass(frozen=True)
class UnusableType:
    """Reading such a variable is refused."""

    refusal: Refusal


Type = (
    NumberType
    | ArrayType
    | TupleType
    | ListType
    | DictType
    | CellType
    | FormattedType
    | TableType
    | PlainType
    | OptionalType
    | RowType
    | OutsideType
    | FunctionType
    | UnusableType
)
Static = OutsideType | FunctionType | UnusableType
"""These have no variable in compiled code."""

NONE, LABEL, TEXT = PlainType("None"), PlainType("label"), PlainType("text")
SPAN = "pandas.Timedelta"
"""The maker of the record that stands for the difference of two time stamps."""
DEQUE = "deque "
"""The start of the root of a list that stands for a deque."""
BOOL, FLOAT, LENGTH = number(bool), number(float), number(int, bits=LENGTH_BITS)
PENDING = UnusableType(Refusal(""))
_MIXED = UnusableType(Refusal("a variable or list that holds values of different types", "keep to one type"))


def joined(a: Type, b: Type) -> Type:
    if a == b or b == PENDING:
        return a
    match a, b:
        case _ if a == PENDING:
            return b
        case NumberType(), NumberType() if (a.machine == "single") == (b.machine == "single"):
            return NumberType(a.free | b.free, a.fixed | b.fixed, max(a.bits, b.bits))
        case ArrayType(), ArrayType() if (a.dtype, len(a.shape)) == (b.dtype, len(b.shape)):
            if (a.packed or b.packed) and (a.packed, a.shape) != (b.packed, b.shape):
                raise Reconsider(*(("in memory", root) for root in a.roots | b.roots))
            shape = tuple(m if m == n else None for m, n in zip(a.shape, b.shape, strict=True))
            return ArrayType(a.dtype, shape, a.roots | b.roots, a.packed, a.view or b.view)
        case TupleType(), TupleType() if (len(a.items), a.names, a.maker) == (len(b.items), b.names, b.maker):
            items = tuple(map(joined, a.items, b.items))
            lossy = any(map(loses_digits, a.items + b.items, items + items))
            return (
                _MIXED
                if lossy or any(isinstance(item, Static) for item in items)
                else replace(a, items=items)
            )
        case ListType(), ListType():
            return ListType(a.roots | b.roots)
        case DictType(), DictType() if (a.maker, a.factory) == (b.maker, b.factory):
            return replace(a, roots=a.roots | b.roots)
        case FormattedType(), FormattedType() if layout(a) == layout(b):
            fields = joined(a.fields, b.fields)
            return replace(a, fields=fields) if isinstance(fields, TupleType) else fields
        case TableType(), TableType() if replace(a, columns=b.columns) == b:
            columns = joined(a.columns, b.columns)
            return replace(a, columns=columns) if isinstance(columns, TupleType) else columns
        case PlainType(), PlainType() if a.name == b.name:
            return replace(a, roots=a.roots | b.roots)
        case (UnusableType(), _) | (_, UnusableType()):
            return a if isinstance(a, UnusableType) else b
        case _ if NONE in (a, b) or OptionalType in (type(a), type(b)):
            inners = [
                each.inner if isinstance(each, OptionalType) else each for each in (a, b) if each != NONE
            ]
            inner = joined(inners[0], inners[-1])
            is_alike = isinstance(inner, ListType | DictType) or len(set(map(layout, inners))) == 1
            return OptionalType(inner) if is_alike and not isinstance(inner, Static) else _MIXED
    return _MIXED


def widened(new: Type, old: Type) -> Type:
    """A bound that has grown jumps ahead, so that a loop's types settle in a few passes."""
    if isinstance(new, NumberType) and isinstance(old, NumberType) and new.bits > old.bits:
        return replace(new, bits=next(b for b in (8, LENGTH_BITS, COUNTER_BITS, ALL_BITS) if b >= new.bits))
    if isinstance(new, TupleType) and isinstance(old, TupleType):
        return replace(new, items=tuple(map(widened, new.items, old.items)))
    if isinstance(new, OptionalType) and isinstance(old, OptionalType):
        return OptionalType(widened(new.inner, old.inner))
    return new


def loses_digits(source: Type, target: Type) -> bool:
    if not (isinstance(source, NumberType) and isinstance(target, NumberType)):
        return False
    return source.machine == "int" != target.machine and source.bits > COUNTER_BITS


def is_label(kind: Type) -> bool:
    return isinstance(kind, PlainType) and kind.name == "label"


def is_text(kind: Type) -> bool:
    return isinstance(kind, PlainType) and kind.name == "text"


def is_string(kind: Type) -> bool:
    return is_label(kind) or is_text(kind)


def layout(kind: Type) -> Any:
    """Equal for types that compiled code holds alike."""
    match kind:
        case NumberType():
            return kind.machine
        case ArrayType():
            return (kind.dtype, kind.shape if kind.packed else len(kind.shape))
        case TupleType():
            return (*map(layout, kind.items), kind.names, kind.maker)
        case FormattedType():
            return (kind.pieces, kind.specs, layout(kind.fields))
        case ListType() | DictType():
            return type(kind)
        case PlainType():
            return kind.name
        case OptionalType():
            return ("optional", layout(kind.inner))
    return kind


def class_text(kind: type) -> str:
    return (
        kind.__name__ if kind in PYTHON_NUMBERS else "np.bool_" if kind is np.bool_ else f"np.{kind.__name__}"
    )


def in_words(kind: Type) -> str:
    match kind:
        case OutsideType():
            return f"`{kind.path}`"
        case ArrayType():
            return f"an array of {len(kind.shape)} dimensions"
        case FormattedType():
            return "a formatted string"
        case PlainType():
            return "None" if kind == NONE else "a string"
    return "a " + type(kind).__name__.removesuffix("Type").lower()
