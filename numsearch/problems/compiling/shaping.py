"""The functions of numpy that move an array's elements about and compute nothing."""

import ast
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from numsearch.problems.compiling import arrays, filling, indexing, scalars
from numsearch.problems.compiling.arrays import Elements, computed, elements
from numsearch.problems.compiling.containers import make_tuple, unpacked
from numsearch.problems.compiling.indexing import Cut
from numsearch.problems.compiling.inputs import written_text
from numsearch.problems.compiling.reductions import axes_of, axis_of
from numsearch.problems.compiling.refusal import Refusal
from numsearch.problems.compiling.scalars import literal
from numsearch.problems.compiling.value_types import ListType, NumberType, TupleType, number
from numsearch.problems.compiling.writer import FunctionWriter, Maybe, Typed

# A shift up to this size is written out, and its loop is split at the edges.
_WIDEST_EDGE = 4
_PADDED_PLACES = {
    "edge": "min(max({0}, 0), {1} - 1)",
    "wrap": "lib.wrapped({0}, {1})",
    "reflect": "({1} - 1 - abs({1} - 1 - abs({0})))",
}


def vector(out: FunctionWriter, value: Typed) -> Elements:
    if len((array := elements(out, value)).sizes) != 1:
        raise Refusal("this function of an array of several dimensions", "apply it to each row")
    return array


def along(out: FunctionWriter, array: Elements, axis: int, part: indexing.Entry) -> Typed:
    """One index on one axis. None puts a new axis there."""
    rest = len(array.sizes) - axis - (part is not None)
    return indexing.indexed(out, array, [*[Cut()] * axis, part, *[Cut()] * rest])


def _several(out: FunctionWriter, value: Typed) -> list[Typed]:
    return unpacked(out, value) if isinstance(value.type, TupleType) else [value]


def _flip(out: FunctionWriter, a: Typed, axis: Maybe = None) -> Typed:
    array = elements(out, a)
    return along(out, array, axis_of(out, array, axis), Cut(step=literal(-1)))


def _transpose(out: FunctionWriter, a: Typed, axes: Maybe = None) -> Typed:
    array = elements(out, a)
    if axes is None:
        return arrays.transposed(array)
    order = [axis_of(out, array, each) for each in _several(out, axes)]
    if sorted(order) != list(range(len(array.sizes))):
        raise Refusal("such `axes`", "name each axis once")
    return arrays.rearranged(
        array,
        [array.sizes[axis] for axis in order],
        lambda at: [at[order.index(axis)] for axis in range(len(order))],
        f"{array.code}.transpose({tuple(order)})",
    )


def _moved(
    out: FunctionWriter, array: Elements, axis: int, size: str, place: Callable[[str], str]
) -> Elements:
    """A copy with another size on one axis. `place` gives the index there from which each element comes."""
    sizes = [*array.sizes[:axis], size, *array.sizes[axis + 1 :]]

    def item(at: Sequence[str]) -> Typed:
        return array.item([*at[:axis], place(at[axis]), *at[axis + 1 :]])

    return computed(out, array.type.dtype, sizes, item, array.costly)


def _roll(out: FunctionWriter, a: Typed, shift: Typed, axis: Maybe = None) -> Typed:
    array, shifts = elements(out, a), _several(out, shift)
    axes = [axis_of(out, array, each) for each in (_several(out, axis) if axis else [None])]
    if len(axes) != len(shifts):
        raise Refusal("such a `roll`", "give one shift for each axis")
    for each, steps in zip(axes, shifts, strict=True):
        size = array.sizes[each]
        if type(steps.constant) is int and abs(steps.constant) <= _WIDEST_EDGE:
            out.require(f"{size} >= {abs(steps.constant)}")
            moved = f"{'-' if steps.constant > 0 else '+'} {abs(steps.constant)}"
        else:
            moved = f"- {out.once(f'{scalars.integer(steps)} % max({size}, 1)', 'shift')}"
        array = _moved(out, array, each, size, f"lib.wrapped({{}} {moved}, {size})".format)
    return array


def _pad(
    out: FunctionWriter, array: Typed, pad_width: Typed, mode: Maybe = None, *, constant_values: Maybe = None
) -> Typed:
    inner, way = arrays.reusable(out, elements(out, array)), written_text(out, mode) if mode else "constant"
    width = out.once(scalars.integer(pad_width), "width")
    sizes = [f"({size} + 2 * {width})" for size in inner.sizes]
    out.require(f"{width} >= 0")
    if way != "constant" and (way not in _PADDED_PLACES or constant_values):
        raise Refusal("such a `pad`", 'use the mode "constant", "edge", "reflect" or "wrap"')
    result = arrays.allocated(out, inner.type.dtype, sizes)
    if way == "constant":
        out.emit(f"{result.code}[...] = {scalars.stored_as(constant_values or literal(0), inner.type.dtype)}")
    with out.loops(inner.sizes) as at:
        out.emit(f"{result.code}[{', '.join(f'{i} + {width}' for i in at)}] = {inner.item(at).code}")
    for axis, size in enumerate(inner.sizes if way != "constant" else ()):
        out.require(f"{size} > {width}")
        with out.loops([*sizes[:axis], f"(2 * {width})", *sizes[axis + 1 :]]) as at:
            place = out.temporary(f"{at[axis]} - {width} + ({size} if {at[axis]} >= {width} else 0)", "place")
            to, source = (
                ", ".join([*at[:axis], f"{each} + {width}", *at[axis + 1 :]])
                for each in (place, _PADDED_PLACES[way].format(place, size))
            )
            out.emit(f"{result.code}[{to}] = {result.code}[{source}]")
    return result


def _repeat(out: FunctionWriter, a: Typed, repeats: Typed, axis: Maybe = None) -> Typed:
    array, count = arrays.reusable(out, elements(out, a)), out.once(scalars.integer(repeats), "count")
    way = axis_of(out, array, axis)
    out.require(f"{count} >= 0")
    return _moved(out, array, way, f"({array.sizes[way]} * {count})", f"({{}} // {count})".format)


def _tile(out: FunctionWriter, a: Typed, reps: Typed) -> Typed:
    array, counts = arrays.reusable(out, elements(out, a)), _several(out, reps)
    while len(array.sizes) < len(counts):
        array = elements(out, along(out, array, 0, None))
    for axis, each in enumerate(counts, len(array.sizes) - len(counts)):
        size, count = array.sizes[axis], out.once(scalars.integer(each), "count")
        out.require(f"{count} >= 0")
        array = _moved(out, array, axis, f"({size} * {count})", f"({{}} % {size})".format)
    return arrays.copied(out, array)


def _expand_dims(out: FunctionWriter, a: Typed, axis: Typed) -> Typed:
    array = elements(out, a)
    return along(out, array, axes_of(out, axis, len(array.sizes) + 1)[0], None)


def _pieces(out: FunctionWriter, parts: Typed) -> list[Elements]:
    """A number among them counts as a vector of one."""
    if not parts.parts:
        raise Refusal("joining a list of arrays of unknown length", "do it after the loop")
    return [
        elements(out, make_tuple([each]) if isinstance(each.type, NumberType) else each)
        for each in parts.parts
    ]


def _joined(out: FunctionWriter, pieces: Sequence[Elements], axis: int) -> Typed:
    sizes, starts = list(pieces[0].sizes), ["0"]
    for piece in pieces:
        arrays.same_sizes(
            out, [sizes[axis] if n == axis else size for n, size in enumerate(piece.sizes)], sizes
        )
        starts.append(indexing.plus(starts[-1], piece.sizes[axis]))
    sizes[axis] = starts[-1]
    dtype = np.result_type(*(piece.type.dtype for piece in pieces)).type

    def item(at: Sequence[str]) -> Typed:
        piece, place = [(each, n) for each in pieces for n in range(int(each.sizes[0]))][int(at[0])]
        return piece.item([str(place)])

    if len(sizes) == 1 and arrays.will_pack(out, short := computed(out, dtype, sizes, item)):
        return arrays.settled(out, short)
    if len(sizes) == 1 and (target := filling.target_of(out, out.at)):
        arrays.same_sizes(out, (result := elements(out, target)).sizes, sizes)
    else:
        result = arrays.allocated(out, dtype, sizes)
    for piece, start in zip(pieces, starts, strict=False):
        with out.loops(piece.sizes) as at:
            place = ", ".join(
                indexing.plus(index, start) if n == axis else index for n, index in enumerate(at)
            )
            out.emit(f"{result.code}[{place}] = {scalars.stored_as(piece.item(at), result.type.dtype)}")
    return result


def _concatenate(out: FunctionWriter, parts: Typed, axis: Maybe = None) -> Typed:
    pieces = _pieces(out, parts)
    return _joined(out, pieces, axis_of(out, pieces[0], axis or literal(0)))


def _hstack(out: FunctionWriter, parts: Typed) -> Typed:
    pieces = _pieces(out, parts)
    return _joined(out, pieces, int(len(pieces[0].sizes) > 1))


def _stack(out: FunctionWriter, parts: Typed, axis: Maybe = None) -> Typed:
    if not parts.parts and not axis and isinstance(parts.type, ListType):
        return elements(out, parts)
    pieces = _pieces(out, parts)
    (new,) = axes_of(out, axis or literal(0), len(pieces[0].sizes) + 1)
    if any(isinstance(each.type, NumberType) for each in parts.parts or ()):
        raise Refusal("`np.stack` of single numbers", "use `np.array`")
    return _joined(out, [elements(out, along(out, each, new, None)) for each in pieces], new)


def _as_matrices(axis: int, out: FunctionWriter, parts: Typed) -> Typed:
    """`vstack` or `column_stack`."""
    if (
        not parts.parts
        and isinstance(parts.type, ListType)
        and len((rows := elements(out, parts)).sizes) == 2
    ):
        return arrays.transposed(rows) if axis else rows
    pieces = [along(out, each, axis, None) if len(each.sizes) == 1 else each for each in _pieces(out, parts)]
    return _joined(out, [elements(out, each) for each in pieces], axis)


def _append(out: FunctionWriter, arr: Typed, values: Typed) -> Typed:
    return _joined(out, [vector(out, each) for each in _pieces(out, make_tuple([arr, values]))], 0)


def run_together(out: FunctionWriter, parts: Sequence[Typed]) -> Typed:
    """`np.r_`, which like arithmetic lets an array decide the type of Python's numbers beside it."""
    pieces = _pieces(out, make_tuple(parts))
    if not {each.type.dtype for each in pieces} <= {np.int64, np.float64, np.complex128}:
        raise Refusal("`np.r_` of such numbers", "use `np.concatenate`")
    return _joined(out, pieces, 0)


def _insert(out: FunctionWriter, arr: Typed, obj: Typed, values: Typed) -> Typed:
    array, place = arrays.reusable(out, vector(out, arr)), Typed(out.once(scalars.integer(obj)), obj.type)
    out.require(f"abs({place.code}) <= {array.sizes[0]}")
    new = scalars.cast(values, array.type.dtype)
    ends = [] if obj.constant == 0 else [along(out, array, 0, each) for each in (Cut(None, obj), Cut(obj))]
    return _joined(out, _pieces(out, make_tuple([ends[0], new, ends[1]] if ends else [new, array])), 0)


def _delete(out: FunctionWriter, arr: Typed, obj: Typed, axis: Maybe = None) -> Typed:
    array = elements(out, arr)
    size = array.sizes[way := axis_of(out, array, axis)]
    place = out.once(indexing.checked(obj, size), "place")
    shorter = str(int(size) - 1) if size.isdigit() else f"({size} - 1)"
    return _moved(out, array, way, shorter, f"({{0}} + ({{0}} >= {place}))".format)


def _squeeze(out: FunctionWriter, a: Typed, axis: Maybe = None) -> Typed:
    array = elements(out, a)
    axes = (
        axes_of(out, axis, len(array.sizes)) if axis else [n for n, s in enumerate(array.sizes) if s == "1"]
    )
    if len(axes) == len(array.sizes) and not isinstance(out.program.parent(out.at), ast.BinOp):
        raise Refusal("`squeeze` down to a single number, which gives an array", "index the element")
    for place, size in enumerate(array.sizes):
        if (place in axes) != (size == "1") and (place in axes or not (axis or size.isdigit())):
            out.require(f"{size} {'==' if place in axes else '!='} 1")
    return indexing.indexed(out, array, [literal(0) if n in axes else Cut() for n in range(len(array.sizes))])


def _swap_axes(out: FunctionWriter, a: Typed, axis1: Typed, axis2: Typed) -> Typed:
    array = elements(out, a)
    one, other = (axis_of(out, array, each) for each in (axis1, axis2))
    order = ({one: other, other: one}.get(axis, axis) for axis in range(len(array.sizes)))
    return _transpose(out, array, make_tuple(list(map(literal, order))))


def _meshgrid(out: FunctionWriter, *vectors: Typed, indexing: Maybe = None) -> Typed:
    return grids(out, vectors, swapped=indexing is None or written_text(out, indexing) == "xy")


def grids(out: FunctionWriter, vectors: Sequence[Typed], swapped: bool) -> Typed:
    lines = [arrays.reusable(out, vector(out, each)) for each in vectors]
    axes = list(range(len(lines)))
    if swapped:
        axes[:2] = axes[:2][::-1]

    def grid(line: Elements, axis: int) -> Typed:
        sizes = [lines[each].sizes[0] for each in axes]
        return arrays.copied(out, computed(out, line.type.dtype, sizes, lambda at: line.item([at[axis]])))

    return make_tuple(list(map(grid, lines, axes)))


def _crossed(out: FunctionWriter, rows: Typed, columns: Typed) -> Typed:
    """`np.ix_`, as an index."""
    lines = [vector(out, each) for each in (rows, columns)]
    if {np.dtype(each.type.dtype).kind for each in lines} != {"i"} or not isinstance(
        out.program.parent(out.at), ast.Subscript
    ):
        raise Refusal("such an `np.ix_`", "write it in the index, with integers")
    return make_tuple([along(out, line, 1 - axis, None) for axis, line in enumerate(lines)])


def _where_indices(out: FunctionWriter, array: Elements, test: str) -> Typed:
    """The elements of a matrix whose row and column pass a test, and zeros elsewhere."""
    zero = scalars.cast(literal(0), array.type.dtype)

    def item(at: Sequence[str]) -> Typed:
        return Typed(
            f"({array.item(at).code} if {test.format(*at)} else {zero.code})", number(array.type.dtype)
        )

    return computed(out, array.type.dtype, array.sizes, item, array.costly)


def _triangle(symbol: str, out: FunctionWriter, m: Typed, k: Maybe = None) -> Typed:
    array, offset = elements(out, m), out.once(scalars.integer(k or literal(0)))
    arrays.same_sizes(out, array.sizes, array.sizes[:1] + array.sizes[-1:])
    return _where_indices(out, array, f"{{1}} - {{0}} {symbol} {offset}")


def diagonal(out: FunctionWriter, a: Typed) -> Elements:
    array = elements(out, a)
    if len(array.sizes) != 2:
        raise Refusal("the diagonal of anything but a matrix", "index it")
    size = (
        array.sizes[0] if len(set(array.sizes)) == 1 else out.once(f"min({', '.join(array.sizes)})", "size")
    )
    return arrays.rearranged(array, [size], lambda at: [at[0], at[0]], "")


def _diag(out: FunctionWriter, v: Typed, k: Maybe = None) -> Typed:
    array = elements(out, v)
    if k:
        if type(offset := k.constant) is not int:
            raise Refusal("`np.diag` with a computed offset", "write the number")
        line, size = vector(out, array), indexing.plus(array.sizes[0], str(abs(offset)))
        result = arrays.allocated(out, array.type.dtype, [size, size], "zeros")
        with out.loops(line.sizes) as (i,):
            out.emit(
                f"{result.code}[{i} + {max(-offset, 0)}, {i} + {max(offset, 0)}] = {line.item([i]).code}"
            )
        return result
    if len(array.sizes) == 1:
        rows = computed(out, array.type.dtype, array.sizes * 2, lambda at: array.item(at[:1]), array.costly)
        return _where_indices(out, rows, "{} == {}")
    if not isinstance(out.program.parent(out.at), arrays.CONSUMERS):
        raise Refusal("keeping `np.diag` of a matrix, which is a view,", "keep `np.diag(a).copy()`")
    return replace(diagonal(out, array), base=None, place=None)


def _fill_diagonal(out: FunctionWriter, a: Typed, val: Typed) -> Typed:
    scalars.numeric(val)
    return indexing.fill(out, diagonal(out, a), val)


FUNCTIONS: dict[str, Callable[..., Typed]] = {
    **{"flip": _flip, "transpose": _transpose, "roll": _roll, "pad": _pad, "meshgrid": _meshgrid},
    **{"concatenate": _concatenate, "hstack": _hstack, "stack": _stack, "append": _append},
    **{"vstack": partial(_as_matrices, 0), "column_stack": partial(_as_matrices, 1)},
    **{"triu": partial(_triangle, ">="), "tril": partial(_triangle, "<=")},
    **{"diag": _diag, "fill_diagonal": _fill_diagonal, "repeat": _repeat, "tile": _tile},
    **{"expand_dims": _expand_dims, "ix_": _crossed, "insert": _insert, "delete": _delete},
    **{"squeeze": _squeeze, "swapaxes": _swap_axes},
    **{"flipud": partial(_flip, axis=literal(0)), "fliplr": partial(_flip, axis=literal(1))},
}
