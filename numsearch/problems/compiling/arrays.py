"""Array expressions as recipes for one element, so that a whole expression becomes one loop."""

import ast
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, replace

import numpy as np

from numsearch.problems.compiling import scalars
from numsearch.problems.compiling.containers import item_type
from numsearch.problems.compiling.refusal import Refusal
from numsearch.problems.compiling.value_types import (
    NARROW,
    SPAN,
    ArrayType,
    ListType,
    NumberType,
    TupleType,
    class_text,
    in_words,
    number,
)
from numsearch.problems.compiling.writer import FunctionWriter, Typed, usable

# Enough for a position and a velocity in space.
LONGEST_PACKED, _LARGEST_PACKED = 6, 16
_PACKABLE = (np.float64, np.int64, np.bool_, np.complex128)
CONSUMERS = (ast.BinOp, ast.UnaryOp, ast.Compare, ast.Call, ast.Attribute)
"""What holds an expression and seldom keeps it."""
Item = Callable[[Sequence[str]], Typed]


@dataclass(frozen=True)
class Elements(Typed):
    """An array that need not exist. Its `code` is empty unless it is one that does, or a view of one."""

    type: ArrayType
    _: KW_ONLY
    sizes: tuple[str, ...]
    item: Item
    """The element at these indices. It may write lines."""
    base: Typed | None = None
    place: Callable[[Sequence[str]], list[str]] | None = None
    """For a view, the indices in `base` of an element."""
    mask: "tuple[str, Elements] | None" = None
    """Only the elements where this array is true belong to it. The text tells masks apart."""
    costly: bool = False
    """An element takes more than a few additions, so it should not be worked out twice."""


def is_array(value: Typed) -> bool:
    return isinstance(value.type, ArrayType)


def shape_of(sizes: Sequence[str]) -> tuple[int | None, ...]:
    return tuple(int(size) if size.isdigit() else None for size in sizes)


def tuple_text(items: Sequence[str]) -> str:
    return f"({''.join(f'{item}, ' for item in items)})"


def computed(
    out: FunctionWriter, dtype: type, sizes: Sequence[str], item: Item, costly: bool = False
) -> Elements:
    kind = ArrayType(dtype, shape_of(sizes), out.site())
    return Elements("", kind, sizes=tuple(sizes), item=item, costly=costly)


def elements(out: FunctionWriter, value: Typed, masked: bool = False) -> Elements:
    """Any array, or a list that numpy would take as one. A selection by a mask is made, unless `masked`."""
    if isinstance(value, Elements):
        return value if masked or not value.mask else elements(out, settled(out, value))
    if isinstance(value.type, ListType | TupleType):
        return _from_sequence(out, value)
    if not isinstance(kind := usable(value.type), ArrayType):
        raise Refusal(f"{in_words(kind)} in place of an array", "pass a numpy array")
    out.note(base := out.named(value))

    def item(indices: Sequence[str]) -> Typed:
        out.reads.append((base, list(indices)))
        code = f"{base.code}[{('][' if kind.packed else ', ').join(indices)}]"
        return Typed(f"np.int64({code})" if kind.dtype in NARROW else code, number(kind.dtype))

    sizes = tuple(f"{base.code}.shape[{axis}]" if n is None else str(n) for axis, n in enumerate(kind.shape))
    return Elements(base.code, kind, sizes=sizes, item=item, base=base, place=list)


def _from_sequence(out: FunctionWriter, value: Typed) -> Elements:
    maker = getattr(value.type, "maker", "")
    if maker in ("dict", SPAN) or any(
        each.name == maker and "NamedTuple" not in "".join(map(ast.unparse, each.bases))
        for each in out.program.all(ast.ClassDef)
    ):
        raise Refusal("an array of objects", "keep them in a list")
    value = value if value.parts else out.named(value, "items")
    if isinstance(value.type, TupleType) or value.parts:
        kinds = value.type.items if isinstance(value.type, TupleType) else ()
        parts = value.parts or [Typed(f"{value.code}[{n}]", kind) for n, kind in enumerate(kinds)]
        if not parts:
            raise Refusal("an array of no items", "use `np.empty(0)`")
        if not all(isinstance(part.type, NumberType) for part in parts):
            return stacked(out, [elements(out, part) for part in parts])
        dtype = _dtype_of_items(out, parts)
        name = out.temporary(tuple_text([scalars.stored_as(part, dtype) for part in parts]), "items")
        return computed(out, dtype, [str(len(parts))], lambda at: Typed(f"{name}[{at[0]}]", number(dtype)))
    inner = item_type(out, value.type)
    first = Typed(f"{value.code}[0]", inner)
    out.require(f"len({value.code}) > 0")  # An empty list gives floats, and one dimension.
    if isinstance(inner, NumberType):
        dtype = _dtype_of_items(out, [first], value.code)
        return computed(
            out,
            dtype,
            [f"len({value.code})"],
            lambda at: scalars.cast(Typed(f"{value.code}[{at[0]}]", inner), dtype),
        )
    row = elements(out, first)
    result = allocated(out, row.type.dtype, [f"len({value.code})", *row.sizes])
    with out.loops(result.sizes[:1]) as (index,):
        each = elements(out, Typed(f"{value.code}[{index}]", inner))
        same_sizes(out, each.sizes, result.sizes[1:])
        with out.loops(each.sizes) as rest:
            out.emit(f"{result.code}[{', '.join([index, *rest])}] = {each.item(rest).code}")
    return result


def _dtype_of_items(out: FunctionWriter, items: Sequence[Typed], list_code: str = "") -> type:
    """Items that may each be an integer or a float make an array of floats if one of them has a fraction."""
    kinds = [scalars.numeric(item) for item in items]
    dtype = np.result_type(*(np.dtype(each) for kind in kinds for each in kind.classes)).type
    if any({np.dtype(each).type for each in kind.classes} == {dtype} for kind in kinds):
        return number(dtype).widest
    if dtype is np.float64 and list_code:
        out.require(f"np.any(np.array({list_code}) % 1 != 0)")
    elif dtype is np.float64:
        out.require(" or ".join(f"{item.code} % 1 != 0" for item in items))
    elif any(len({np.dtype(each) for each in kind.classes}) > 1 for kind in kinds):
        raise Refusal("an array of numbers whose types depend on the path", "keep to one type")
    return number(dtype).widest


def stacked(out: FunctionWriter, rows: Sequence[Elements]) -> Elements:
    dtype = np.result_type(*(row.type.dtype for row in rows)).type
    lazy = computed(out, dtype, [str(len(rows)), *rows[0].sizes], lambda at: rows[int(at[0])].item(at[1:]))
    if will_pack(out, lazy) and all(row.sizes == rows[0].sizes for row in rows):
        return elements(out, settled(out, lazy))
    result = allocated(out, dtype, [str(len(rows)), *rows[0].sizes])
    for place, row in enumerate(rows):
        same_sizes(out, row.sizes, rows[0].sizes)
        with out.loops(row.sizes) as at:
            out.emit(
                f"{result.code}[{', '.join([str(place), *at])}] = {scalars.stored_as(row.item(at), dtype)}"
            )
    return result


def same_sizes(out: FunctionWriter, first: Sequence[str], second: Sequence[str]) -> None:
    pairs = [(a, b) for a, b in zip(first, second, strict=False) if a != b]
    if len(first) != len(second) or any(a.isdigit() and b.isdigit() for a, b in pairs):
        raise Refusal("arrays whose shapes do not match", "give them the same shape")
    if pairs:
        out.require(" and ".join(f"{a} == {b}" for a, b in pairs))


def allocated(out: FunctionWriter, dtype: type, sizes: Sequence[str], maker: str = "empty") -> Elements:
    shape = sizes[0] if len(sizes) == 1 else tuple_text(sizes)
    name = out.temporary(
        f"np.{maker}({shape}{'' if dtype is np.float64 else ', ' + class_text(dtype)})", "result"
    )
    return replace(
        elements(out, Typed(name, ArrayType(dtype, shape_of(sizes), out.site()))), sizes=tuple(sizes)
    )


def will_pack(out: FunctionWriter, value: Elements) -> bool:
    kind = value.type
    sizes = [size or 0 for size in kind.shape]
    short = len(sizes) <= 2 and max(sizes) <= LONGEST_PACKED and 0 < math.prod(sizes) <= _LARGEST_PACKED
    short &= kind.dtype in _PACKABLE
    return short and not any(("in memory", root) in out.assembly.choices for root in kind.roots)


def settled(out: FunctionWriter, value: Typed) -> Typed:
    """The value itself, and no longer a recipe for it."""
    if not isinstance(value, Elements) or value.code:
        return Typed(value.code, value.type, value.parts)
    if value.mask:
        return _selected(out, value)
    if will_pack(out, value):
        out.assembly.packed |= value.type.roots
        return Typed(_written_out(value, []), replace(value.type, packed=True, view=False))
    return Typed(copied(out, value).code, replace(value.type, packed=False, view=False))


def _written_out(array: Elements, at: list[str]) -> str:
    if len(at) == len(array.sizes):
        return scalars.stored_as(array.item(at), array.type.dtype)
    return tuple_text([_written_out(array, [*at, str(n)]) for n in range(int(array.sizes[len(at)]))])


def in_memory(out: FunctionWriter, value: Typed) -> Elements:
    """An array that Numba's own functions can take."""
    array = elements(out, value)
    return array if array.code and not array.type.packed else copied(out, array)


def copied(out: FunctionWriter, array: Elements) -> Elements:
    result = allocated(out, array.type.dtype, array.sizes)
    with out.loops(array.sizes) as at:
        out.emit(f"{result.code}[{', '.join(at)}] = {array.item(at).code}")
    return result


def _selected(out: FunctionWriter, value: Elements) -> Typed:
    assert value.mask
    result, count = (
        allocated(out, value.type.dtype, [f"({' * '.join(value.sizes)})"]),
        out.temporary("0", "count"),
    )
    with out.loops(value.sizes) as at, out.indented(f"if {value.mask[1].item(at).code}:"):
        out.emit(f"{result.code}[{count}] = {value.item(at).code}")
        out.emit(f"{count} += 1")
    return Typed(f"{result.code}[:{count}]", replace(result.type, shape=(None,)))


def reusable(out: FunctionWriter, array: Elements) -> Elements:
    """An array whose elements may each be read many times."""
    return elements(out, settled(out, array)) if array.costly else array


def broadcast(out: FunctionWriter, arrays: Sequence[Elements]) -> tuple[list[str], list[Item]]:
    """The common sizes, and each array's items by the common indices. Only a known size of 1 is stretched."""
    rank = max(len(array.sizes) for array in arrays)
    padded = [("1",) * (rank - len(array.sizes)) + array.sizes for array in arrays]
    sizes = [
        min(column, key=lambda size: (size == "1", not size.isdigit()))
        for column in zip(*padded, strict=True)
    ]
    items: list[Item] = []
    for array, own in zip(arrays, padded, strict=True):
        same_sizes(
            out, [common if size == "1" else size for size, common in zip(own, sizes, strict=True)], sizes
        )
        items.append(_aligned(reusable(out, array) if _is_stretched(array, sizes) else array))
    return sizes, items


def _is_stretched(array: Elements, sizes: Sequence[str]) -> bool:
    own = ("1",) * (len(sizes) - len(array.sizes)) + array.sizes
    return any(size == "1" != common for size, common in zip(own, sizes, strict=True))


def _aligned(array: Elements) -> Item:
    sizes = array.sizes
    return lambda at: array.item(
        ["0" if n == "1" else i for n, i in zip(sizes, at[-len(sizes) :], strict=True)]
    )


def elementwise(out: FunctionWriter, function: Callable[..., Typed], *operands: Typed) -> Typed:
    """Apply a function of numbers to numbers, or to the elements of arrays."""
    if not any(is_array(operand) or isinstance(operand.type, ListType | TupleType) for operand in operands):
        return function(*operands)
    masks = {
        each.mask[0] if isinstance(each, Elements) and each.mask else ""
        for each in operands
        if is_array(each)
    }
    values = [
        elements(out, each, masked=len(masks) == 1)
        if not isinstance(each.type, NumberType)
        else Typed(each.code if each.constant is not None else out.once(each.code, "factor"), each.type)
        for each in operands
    ]
    arrays = [value for value in values if isinstance(value, Elements)]
    sample = function(*(Typed("_", number(v.type.dtype)) if isinstance(v, Elements) else v for v in values))
    if len(classes := scalars.numeric(sample).classes) > 1:
        raise Refusal(
            "an array whose type depends on the path", "start the numbers that go into it as floats"
        )
    sizes, items = broadcast(out, arrays)

    def item(at: Sequence[str]) -> Typed:
        each = iter(items)
        return function(*(next(each)(at) if isinstance(value, Elements) else value for value in values))

    heavy = bool(
        re.search(r"/|np\.|math\.|lib\.(expon|hypot|half|interp|insert|poly|curve)", sample.code)
    ) or ("**" in sample.code and "** 2)" not in sample.code)
    heavy |= any(each.costly and not _is_stretched(each, sizes) for each in arrays)
    result = computed(out, np.dtype(next(iter(classes))).type, sizes, item, heavy)
    return (
        replace(result, mask=arrays[0].mask, type=replace(result.type, shape=(None,)))
        if arrays[0].mask
        else result
    )


def rearranged(
    array: Elements, sizes: Sequence[str], source: Callable[[Sequence[str]], list[str]], code: str
) -> Elements:
    """A view: `source` gives the indices in `array` of its elements, and `code` is how numpy writes it."""
    place = array.place
    return replace(
        array,
        code=code if array.code and not array.type.packed else "",
        type=replace(array.type, shape=shape_of(sizes), packed=False, view=True),
        sizes=tuple(sizes),
        item=lambda at: array.item(source(at)),
        place=place and (lambda at: place(source(at))),
    )


def transposed(array: Elements) -> Elements:
    return rearranged(array, array.sizes[::-1], lambda at: list(at)[::-1], f"{array.code}.T")
