"""Reading and storing parts of arrays: elements, slices, masks and arrays of indices."""

import ast
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from numsearch.problems.compiling import arrays, scalars
from numsearch.problems.compiling.arrays import Elements, elements
from numsearch.problems.compiling.containers import unpacked
from numsearch.problems.compiling.refusal import Refusal
from numsearch.problems.compiling.ufuncs import choice
from numsearch.problems.compiling.value_types import (
    NARROW,
    NONE,
    ArrayType,
    NumberType,
    TupleType,
    machine_of,
)
from numsearch.problems.compiling.writer import FunctionWriter, Typed
from numsearch.programs.code import Code

_COSTLY = re.compile(r"\*\*|(np|math)\.|lib\.(?!m..imum|wrapping|either)")


@dataclass(frozen=True)
class Cut:
    """A slice."""

    start: Typed | None = None
    stop: Typed | None = None
    step: Typed | None = None

    @property
    def code(self) -> str:
        bounds = (self.start, self.stop, self.step)[: 3 if self.step else 2]
        return ":".join(scalars.integer(bound) if bound else "" for bound in bounds)


Entry = Typed | Cut | None
"""One index. None adds an axis."""


def cut(out: FunctionWriter, node: ast.Slice) -> Cut:
    bounds = [part and out.value(part) for part in (node.lower, node.upper, node.step)]
    return Cut(*(bound if bound and bound.type != NONE else None for bound in bounds))


def written_slice(program: Code, node: ast.expr) -> ast.expr | None:
    """For `slice(1, -1)`, `np.s_[1:-1]`, a tuple of such, or a name for one: the index, if it is constant."""
    match found := program.value(node):
        case ast.Call(args=[_, *_] as bounds, keywords=[]) if (
            program.is_call(found, "slice") and len(bounds) < 4
        ):
            index: ast.expr = ast.Slice(*([None, *bounds] if len(bounds) == 1 else bounds))
        case ast.Subscript(value=maker, slice=index) if program.meaning(maker) == "numpy.s_":
            pass
        case ast.Tuple(elts=[_, *_] as items) if all(
            parts := [written_slice(program, each) for each in items]
        ):
            index = ast.Tuple(list(filter(None, parts)), ast.Load())
        case _:
            return None
    return None if any(isinstance(each, ast.Name) for each in ast.walk(index)) else index


def _entries(out: FunctionWriter, index: ast.expr, rank: int) -> list[Entry]:
    found: list[Entry] = []
    rest = None
    for name in out.program.all(ast.Name, index):
        if out.program.owner(name) is out.program.tree and written_slice(out.program, name):
            out.assembly.guards[f"lib.expect({name.id} == {ast.unparse(out.program.value(name))})"] = None
    index = written_slice(out.program, index) or index
    for node in index.elts if isinstance(index, ast.Tuple) else [index]:
        if isinstance(named := written_slice(out.program, node) or node, ast.Slice):
            found.append(cut(out, named))
        elif isinstance(node, ast.Constant) and node.value is Ellipsis:
            rest = len(found)
        elif isinstance((value := out.value(node)).type, TupleType) and node is index:
            found += unpacked(out, value)
        else:
            found.append(None if value.type == NONE else value)
    used = sum(_rank(each) if _is_mask(each) else each is not None for each in found)
    if used > rank:
        raise Refusal("more indices than the array has axes", "remove one")
    rest = len(found) if rest is None else rest
    return [*found[:rest], *[Cut()] * (rank - used), *found[rest:]]


def _is_mask(entry: Entry) -> bool:
    return isinstance(entry, Typed) and isinstance(entry.type, ArrayType) and entry.type.dtype is np.bool_


def _rank(entry: Entry) -> int:
    return len(entry.type.shape) if isinstance(entry, Typed) and isinstance(entry.type, ArrayType) else 0


def plus(a: str, b: str) -> str:
    if a.isdigit() and b.isdigit():
        return str(int(a) + int(b))
    return b if a == "0" else a if b == "0" else f"({a} + {b})"


def checked(index: Typed, size: str) -> str:
    """An index that is in range and not negative."""
    code = scalars.integer(index)
    if index.constant is not None and size.isdigit() and -int(size) <= index.constant < int(size):
        return str(index.constant % int(size))
    return f"lib.at({code}, {size})"


def _extent(out: FunctionWriter, part: Cut, size: str) -> tuple[str, Callable[[str], str]]:
    """A slice's length, and the index in the whole for an index in the slice."""
    bounds = (part.start, part.stop, part.step)
    start, stop, step = (bound.constant if bound else None for bound in bounds)
    fixed = all(bound is None or bound.constant is not None for bound in bounds)
    if part.step and not (step and (step > 0 or (step == -1 and not (part.start or part.stop)))):
        raise Refusal("a slice with such a step", "use a constant positive step, or reverse with `[::-1]`")
    if step == -1:
        return size, lambda index: f"({size} - 1 - {index})"
    if fixed and size.isdigit():
        chosen = range(int(size))[start:stop]
        first, length = str(chosen.start), str(len(chosen))
    elif fixed and (start or 0) >= 0 and (stop is None or stop < 0):
        first, lost = str(start or 0), (start or 0) - (stop or 0)
        length = f"max({size} - {lost}, 0)" if lost else size
    elif fixed and stop is not None and 0 <= (start or 0) <= stop <= arrays.LONGEST_PACKED:
        out.require(f"{size} >= {stop}")
        first, length = str(start or 0), str(stop - (start or 0))
    else:
        low = scalars.integer(part.start) if part.start else 0
        span = f"lib.span({low}, {scalars.integer(part.stop) if part.stop else size}, {size})"
        if span not in out.known:
            out.known[span] = f"{out.fresh('start')}, {out.fresh('length')}"
            out.emit(f"{out.known[span]} = {span}")
        first, length = out.known[span].split(", ")
        first = first if part.start else "0"
    if step is None or step == 1:
        return length, lambda index: plus(index, first)
    length = str(-(-int(length) // step)) if length.isdigit() else f"(({length} + {step - 1}) // {step})"
    return length, lambda index: plus(f"({step} * {index})", first)


def subscript(out: FunctionWriter, value: Typed, index: ast.expr) -> Typed:
    """An element, a view, or a recipe for a selection. Each can also be stored into."""
    array = elements(out, value)
    entries = _entries(out, index, len(array.sizes))
    if len(entries) == 1 and isinstance(entries[0], Typed) and _is_mask(entries[0]):
        # A mask that calls a function may differ from one that is written alike.
        key = str(id(index)) if out.program.all(ast.Call, index) else ast.unparse(index)
        return masked(out, array, elements(out, entries[0]), key)
    return indexed(out, array, entries)


def masked(out: FunctionWriter, array: Elements, mask: Elements, key: str) -> Elements:
    arrays.same_sizes(out, mask.sizes, array.sizes)
    return replace(array, code="", type=ArrayType(array.type.dtype, (None,), out.site()), mask=(key, mask))


def indexed(out: FunctionWriter, array: Elements, entries: Sequence[Entry]) -> Typed:
    if all(isinstance(entry, Typed) and isinstance(entry.type, NumberType) for entry in entries):
        at = [checked(e, size) for e, size in zip(entries, array.sizes, strict=True) if isinstance(e, Typed)]
        return array.item(
            at if array.base and not array.type.view else [out.once(each, "place") for each in at]
        )
    lists = {
        n: e for n, e in enumerate(entries) if isinstance(e, Typed) and not isinstance(e.type, NumberType)
    }
    if lists or None in entries:
        array = arrays.reusable(out, array)
    old = iter(array.sizes)
    sizes: list[str] = []
    sources: list[Callable[[Sequence[str]], str]] = []
    gathered: dict[int, arrays.Item] = {}
    for place, entry in enumerate(entries):
        if entry is None:
            sizes.append("1")
        elif isinstance(entry, Cut):
            length, source = _extent(out, entry, next(old))
            axis = len(sizes)
            sources.append(lambda at, axis=axis, source=source: source(at[axis]))  # type: ignore[misc]
            sizes.append(length)
        elif place in lists:
            if not gathered:
                shape, gathered = _index_arrays(out, entries, lists, array)
                axes = slice(len(sizes), len(sizes) + len(shape))
                sizes += shape
            item, size = gathered[place], next(old)
            sources.append(lambda at, item=item, size=size, axes=axes: checked(item(at[axes]), size))  # type: ignore[misc]
        else:
            fixed = out.once(checked(entry, next(old)), "place")
            sources.append(lambda at, fixed=fixed: fixed)  # type: ignore[misc]
    native = (
        ", ".join(_native(out, entry, size) for entry, size in _with_sizes(entries, array))
        if not lists
        else ""
    )
    view = arrays.rearranged(
        array, sizes, lambda at: [source(at) for source in sources], f"{array.code}[{native}]"
    )
    return replace(view, code="", type=replace(view.type, roots=out.site())) if lists else view


def _with_sizes(entries: Sequence[Entry], array: Elements) -> list[tuple[Entry, str]]:
    sizes = iter(array.sizes)
    return [(entry, "1" if entry is None else next(sizes)) for entry in entries]


def _native(out: FunctionWriter, entry: Entry, size: str) -> str:
    return out.once(checked(entry, size)) if isinstance(entry, Typed) else entry.code if entry else "None"


def _index_arrays(
    out: FunctionWriter, entries: Sequence[Entry], lists: dict[int, Typed], array: Elements
) -> tuple[list[str], dict[int, arrays.Item]]:
    if not all(
        isinstance(entry, Typed) for entry in entries[_first(entries) : len(entries) - _first(entries[::-1])]
    ):
        raise Refusal("arrays of indices with a slice between them", "index in two steps")
    indices = []
    for place, entry in lists.items():
        each = elements(out, entry)
        if each.type.dtype is np.bool_:
            arrays.same_sizes(out, each.sizes, [_with_sizes(entries, array)[place][1]])
            code = f"np.flatnonzero({arrays.in_memory(out, each).code})"
            each = elements(out, Typed(code, ArrayType(np.int64, (None,), out.site())))
        indices.append(each)
    shape, items = arrays.broadcast(out, indices)
    return shape, dict(zip(lists, items, strict=True))


def _first(entries: Sequence[Entry]) -> int:
    return next(place for place, entry in enumerate(entries) if isinstance(entry, Typed))


def store_subscript(
    out: FunctionWriter, array: Typed, index: ast.expr, value: Typed, symbol: str = ""
) -> None:
    """`array[index] = value`, or with a symbol, `array[index] += value` and its kin."""
    whole = elements(out, array)
    if not whole.base or (isinstance(array, Elements) and not array.code and not array.base):
        raise Refusal("a store into a copy", "store into the array itself")
    out.stored(whole.type.roots)
    target = subscript(out, whole, index)
    if isinstance(target, Elements):
        store(out, target, value, symbol)
        return
    new = scalars.stored_as(scalars.arithmetic(symbol, target, value) if symbol else value, whole.type.dtype)
    out.emit(f"{target.code.removeprefix('np.int64')} = {new}")


def combined(out: FunctionWriter, target: Elements, value: Typed, symbol: str) -> Typed:
    """What `target += value` and its kin store."""
    result = arrays.elementwise(out, lambda a, b: scalars.arithmetic(symbol, a, b), target, value)
    assert isinstance(result.type, ArrayType)
    if not np.can_cast(result.type.dtype, target.type.dtype, "same_kind"):
        raise Refusal(
            f"`{symbol}=` with a result of another type than the array's", "make the array of floats"
        )
    return result


def store(out: FunctionWriter, target: Elements, value: Typed, symbol: str = "") -> None:
    """One loop over the target. A value that reads what the loop would already have changed is made first."""
    assert target.base and target.place and isinstance(target.base.type, ArrayType)
    out.stored(target.base.type.roots)
    if target.mask and not isinstance(value.type, NumberType) and _mask_key(value) != _mask_key(target):
        _store_in_turn(out, target, value, symbol)
        return
    value = combined(out, target, value, symbol) if symbol else value
    if not isinstance(value.type, NumberType):
        value = elements(out, value, masked=bool(target.mask))
    elif value.constant is None:
        value = Typed(out.once(value.code), value.type)
    # Indices may repeat, and then each must get what was worked out before any store.
    scatters = not target.code and not target.mask
    with out.aside() as lines:
        overlaps = _loop(out, target, value)
    if overlaps is None or (scatters and symbol):
        if target.mask:
            _store_in_turn(out, target, value, "")
        elif isinstance(value, Elements) and _loop(out, target, arrays.copied(out, value)) is not None:
            pass
        else:
            raise Refusal("indices that are read from the array being stored into", "copy the indices first")
        return
    for other in overlaps:
        out.require(f"{other}.ctypes.data != {target.base.code}.ctypes.data")
    out.put(lines)


def fill(out: FunctionWriter, a: Typed, value: Typed) -> Typed:
    if not (target := elements(out, a)).base:
        raise Refusal("a store into a copy", "store into the array itself")
    store(out, target, value)
    return Typed("None", NONE)


def _mask_key(value: Typed) -> str:
    return value.mask[0] if isinstance(value, Elements) and value.mask else ""


def _loop(out: FunctionWriter, target: Elements, value: Typed) -> list[str] | None:
    """Writes the loop. Returns the arrays that must not be the target, or None if it reads its stores."""
    assert target.base and target.place and isinstance(target.base.type, ArrayType)
    kind = target.base.type
    item: arrays.Item = lambda _: value  # noqa: E731
    sizes: Sequence[str] = target.sizes
    if isinstance(value, Elements):
        sizes, (_, item) = arrays.broadcast(out, [replace(target, costly=False), value])
        arrays.same_sizes(out, sizes, target.sizes)
    out.reads, made = [], len(out.made)
    with out.loops(sizes) as at:
        place = target.place(at)
        entry, test = f"{target.base.code}[{', '.join(place)}]", target.mask and target.mask[1].item(at).code
        with out.aside() as lines:
            new = scalars.stored_as(item(at), kind.dtype)
        if test and (lines or kind.dtype in NARROW or _COSTLY.search(new)):
            with out.indented(f"if {test}:"):
                out.put([*lines, f"{entry} = {new}"])
        else:  # Storing every element is faster than storing some.
            out.put([*lines, f"{entry} = {choice(test, new, entry) if test else new}"])
    varying, others = set(out.made[made:]), []
    for base, read in out.reads:
        if not isinstance(base.type, ArrayType) or base.type.packed or base.type.roots.isdisjoint(kind.roots):
            continue
        if base.code != target.base.code:
            if base.type.view or kind.view:
                return None
            others.append(base.code)
        elif any(
            a != b and varying & {*re.findall(r"\w+", f"{a} {b}")} for a, b in zip(read, place, strict=True)
        ):
            return None
    return list(dict.fromkeys(others))


def _store_in_turn(out: FunctionWriter, target: Elements, value: Typed, symbol: str) -> None:
    """The places where a mask is true take the values of a vector, one after the other."""
    assert target.mask and target.base and target.place
    base, place, mask = target.base, target.place, arrays.copied(out, target.mask[1])
    target = replace(target, mask=("made", mask))
    if not isinstance(value, Elements) and isinstance(value.type, NumberType):
        _loop(out, target, value)
        return
    values = arrays.copied(out, elements(out, combined(out, target, value, symbol) if symbol else value))
    arrays.same_sizes(out, values.sizes, [f"np.count_nonzero({mask.code})"])
    count = out.temporary("0", "count")
    with out.loops(target.sizes) as at, out.indented(f"if {mask.item(at).code}:"):
        new = scalars.stored_as(values.item([count]), target.type.dtype)
        out.emit(f"{base.code}[{', '.join(place(at))}] = {new}")
        out.emit(f"{count} += 1")


def add_at(out: FunctionWriter, array: Typed, indices: Typed, values: Typed) -> None:
    """`np.add.at`, in which every repeat of an index counts."""
    whole = elements(out, array)
    entries: list[Entry] = [*(unpacked(out, indices) if isinstance(indices.type, TupleType) else [indices])]
    entries = [
        arrays.copied(out, elements(out, e)) if e and arrays.is_array(e) else e
        for e in entries
        if isinstance(e, Typed)
    ]
    target = indexed(out, whole, [*entries, *[Cut()] * (len(whole.sizes) - len(entries))])
    if not (isinstance(target, Elements) and target.base) or machine_of(whole.type.dtype) == "bool":
        raise Refusal("`np.add.at` with these arguments", "use `+=` on the element")
    out.stored(whole.type.roots)
    values = arrays.copied(out, elements(out, values)) if arrays.is_array(values) else out.named(values)
    _loop(out, target, combined(out, target, values, "+"))
