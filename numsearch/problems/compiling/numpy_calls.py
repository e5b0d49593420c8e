"""The functions and methods of numpy that can be compiled. Each takes its arguments as numpy does."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from numsearch.problems.compiling import arrays, indexing, scalars
from numsearch.problems.compiling.arrays import Elements, computed, elements, elementwise, in_memory
from numsearch.problems.compiling.containers import list_from, make_tuple, unpacked
from numsearch.problems.compiling.indexing import Cut
from numsearch.problems.compiling.reductions import REDUCTIONS, axes_of, product, reduction
from numsearch.problems.compiling.refusal import Refusal
from numsearch.problems.compiling.scalars import literal
from numsearch.problems.compiling.ufuncs import SPECIAL, UFUNCS, part
from numsearch.problems.compiling.value_types import (
    LENGTH,
    LENGTH_BITS,
    NONE,
    NUMPY_NUMBERS,
    ArrayType,
    NumberType,
    OutsideType,
    TupleType,
    class_text,
    number,
)
from numsearch.problems.compiling.writer import FunctionWriter, Typed

Maybe = Typed | None
DTYPES: dict[str, type] = {
    **{kind.__name__: np.dtype(kind).type for kind in (bool, int, float, complex)},
    **{
        f"numpy.{name}": getattr(np, name)
        for name in ("bool_", "intp", *(kind.__name__ for kind in NUMPY_NUMBERS))
    },
}


def dtype_value(dtype: type) -> Typed:
    return Typed("", OutsideType(class_text(dtype), (("dtype", dtype),)))


def _dtype(given: Maybe, default: type) -> type:
    if given is None or given.type == NONE:
        return default
    if isinstance(given.type, OutsideType) and given.type.seen[0][0] == "dtype":
        return given.type.seen[0][1]
    raise Refusal("such a dtype", "name one of numpy's types, as in `np.float64`")


def size_value(size: str) -> Typed:
    return literal(int(size)) if size.isdigit() else Typed(size, LENGTH)


def _sizes(out: FunctionWriter, shape: Typed) -> list[str]:
    parts = unpacked(out, shape) if isinstance(shape.type, TupleType) else shape.parts or [shape]
    codes = [scalars.integer(each) for each in parts]
    if not codes:
        raise Refusal("an array of no dimensions", "use a number")
    short = [each.constant in range(arrays.LONGEST_PACKED + 1) for each in parts]
    return [
        str(each.constant) if known else f"({code})" if code.isdigit() else out.once(code, "size")
        for each, code, known in zip(parts, codes, short, strict=True)
    ]


def _made(out: FunctionWriter, code: str, dtype: type, shape: Sequence[int | None]) -> Typed:
    return Typed(code, ArrayType(dtype, tuple(shape), out.site()))


def _filled(
    maker: str, out: FunctionWriter, shape: Typed, dtype: Maybe = None, default: type = np.float64
) -> Typed:
    kind, sizes = _dtype(dtype, default), _sizes(out, shape)
    constant = computed(out, kind, sizes, lambda _: scalars.cast(literal(maker == "ones"), kind))
    if arrays.will_pack(out, constant):
        return constant
    suffix = "" if kind is np.float64 else f", {class_text(kind)}"
    return _made(
        out,
        f"np.{maker}({sizes[0] if len(sizes) == 1 else arrays.tuple_text(sizes)}{suffix})",
        kind,
        constant.type.shape,
    )


def _like(maker: str, out: FunctionWriter, a: Typed, dtype: Maybe = None) -> Typed:
    array = elements(out, a)
    return _filled(maker, out, shape_value(array), dtype, array.type.dtype)


def shape_value(array: Elements) -> Typed:
    return make_tuple([size_value(size) for size in array.sizes])


def _full(out: FunctionWriter, shape: Typed, fill_value: Typed, dtype: Maybe = None) -> Typed:
    own = {np.dtype(kind).type for kind in scalars.numeric(fill_value).classes}
    if len(own) > 1 and not dtype:
        raise Refusal("an array whose type depends on the path", "give `dtype`")
    kind, sizes = _dtype(dtype, own.pop()), _sizes(out, shape)
    code = f"np.full({arrays.tuple_text(sizes)}, {scalars.stored_as(fill_value, kind)}, {class_text(kind)})"
    return _made(out, code, kind, arrays.shape_of(sizes))


def _full_like(out: FunctionWriter, a: Typed, fill_value: Typed, dtype: Maybe = None) -> Typed:
    array = elements(out, a)
    return _full(out, shape_value(array), fill_value, dtype or dtype_value(array.type.dtype))


def _array(out: FunctionWriter, a: Typed, dtype: Maybe = None) -> Typed:
    array = elements(out, a)
    kind = _dtype(dtype, array.type.dtype)
    if array.code and not array.type.packed and kind is array.type.dtype and None in array.type.shape:
        return _made(out, f"{array.code}.copy()", kind, array.type.shape)
    return elementwise(out, lambda x: scalars.cast(x, kind), array)


def _asarray(out: FunctionWriter, a: Typed, dtype: Maybe = None) -> Typed:
    same = isinstance(a.type, ArrayType) and _dtype(dtype, a.type.dtype) is a.type.dtype
    return a if same else _array(out, a, dtype)


def _arange(out: FunctionWriter, *bounds: Typed) -> Typed:
    if len(bounds) not in (1, 2) or any(scalars.numeric(each).classes - {int, np.int64} for each in bounds):
        raise Refusal("`np.arange` with a step or with floats", "scale `np.arange(n)`")
    start, stop = (out.named(each) for each in (literal(0), *bounds)[-2:])
    size = out.once(f"max({scalars.arithmetic('-', stop, start).code}, 0)", "size")
    kind = number(np.int64, bits=max(LENGTH_BITS, *(scalars.numeric(each).bits for each in bounds)))
    return computed(out, np.int64, [size], lambda at: Typed(indexing.plus(at[0], start.code), kind))


def _linspace(out: FunctionWriter, start: Typed, stop: Typed, num: Maybe = None) -> Typed:
    if {scalars.numeric(start).machine, scalars.numeric(stop).machine} - {"int", "float"}:
        raise Refusal("`np.linspace` of such numbers", "use float64")
    first, last = (out.once(scalars.held_as(each, "float")) for each in (start, stop))
    (size,) = _sizes(out, num or literal(50))
    step = out.once(f"({last} - {first}) / ({size} - 1)", "step")
    out.require(f"{size} > 1 and {step} != 0")
    kind = number(np.float64)
    return computed(
        out,
        np.float64,
        [size],
        lambda at: Typed(f"({last} if {at[0]} == {size} - 1 else {at[0]} * {step} + {first})", kind),
    )


def _eye(out: FunctionWriter, n: Typed, *, dtype: Maybe = None) -> Typed:
    kind, (size,) = _dtype(dtype, np.float64), _sizes(out, n)
    return computed(
        out, kind, [size, size], lambda at: scalars.cast(Typed(f"({at[0]} == {at[1]})", number(bool)), kind)
    )


def _axis(out: FunctionWriter, array: Elements, axis: Maybe) -> int:
    if len(axes := axes_of(out, axis, len(array.sizes))) != 1:
        raise Refusal("this function on a flattened array", "give `axis`")
    return axes[0]


def _along(out: FunctionWriter, array: Elements, axis: int, part: Cut) -> Typed:
    return indexing.indexed(out, array, [part if n == axis else Cut() for n in range(len(array.sizes))])


def _diff(out: FunctionWriter, a: Typed, *, axis: Maybe = None) -> Typed:
    array = arrays.reusable(out, elements(out, a))
    along = _axis(out, array, axis or literal(-1))
    later, earlier = (_along(out, array, along, each) for each in (Cut(literal(1)), Cut(None, literal(-1))))
    return elementwise(out, UFUNCS["subtract"], later, earlier)


def _flip(out: FunctionWriter, a: Typed, axis: Maybe = None) -> Typed:
    array = elements(out, a)
    return _along(out, array, _axis(out, array, axis), Cut(step=literal(-1)))


def _roll(out: FunctionWriter, a: Typed, shift: Typed, axis: Maybe = None) -> Typed:
    array = elements(out, a)
    along = _axis(out, array, axis)
    size = array.sizes[along]
    moved = out.once(f"{scalars.integer(shift)} % max({size}, 1)", "shift")

    def item(at: Sequence[str]) -> Typed:
        index = f"({at[along]} - {moved} + ({size} if {at[along]} < {moved} else 0))"
        return array.item([*at[:along], index, *at[along + 1 :]])

    return computed(out, array.type.dtype, array.sizes, item, array.costly)


def _outer(name: str, out: FunctionWriter, a: Typed, b: Typed) -> Typed:
    column = indexing.indexed(out, _vector(out, a), [Cut(), None])
    return elementwise(out, UFUNCS[name], column, _vector(out, b))


def _vector(out: FunctionWriter, value: Typed) -> Elements:
    if len((array := elements(out, value)).sizes) != 1:
        raise Refusal("this function of an array of several dimensions", "apply it to each row")
    return array


def _cross(out: FunctionWriter, a: Typed, b: Typed) -> Typed:
    u, v = (arrays.reusable(out, _vector(out, each)) for each in (a, b))
    arrays.same_sizes(out, [*u.sizes, *v.sizes], ["3", "3"])

    def term(m: int, n: int) -> Typed:
        return scalars.arithmetic("*", u.item([str(m % 3)]), v.item([str(n % 3)]))

    return elements(
        out, make_tuple([scalars.arithmetic("-", term(n + 1, n + 2), term(n + 2, n + 1)) for n in range(3)])
    )


def _dot(out: FunctionWriter, a: Typed, b: Typed) -> Typed:
    is_scalar = isinstance(a.type, NumberType) or isinstance(b.type, NumberType)
    return elementwise(out, UFUNCS["multiply"], a, b) if is_scalar else product(out, a, b)


def _norm(out: FunctionWriter, x: Typed, *, axis: Maybe = None, keepdims: Maybe = None) -> Typed:
    return reduction("norm")(out, x, axis, keepdims=keepdims)


def _concatenate(out: FunctionWriter, parts: Typed, axis: Maybe = None) -> Typed:
    if not parts.parts:
        raise Refusal("joining a list of arrays of unknown length", "do it after the loop")
    pieces = [elements(out, each) for each in parts.parts]
    along, sizes = _axis(out, pieces[0], axis or literal(0)), list(pieces[0].sizes)
    starts = ["0"]
    for piece in pieces:
        starts.append(indexing.plus(starts[-1], piece.sizes[along]))
        arrays.same_sizes(
            out, [n if place != along else sizes[along] for place, n in enumerate(piece.sizes)], sizes
        )
    sizes[along] = starts[-1]
    result = arrays.allocated(out, np.result_type(*(piece.type.dtype for piece in pieces)).type, sizes)
    for piece, start in zip(pieces, starts, strict=False):
        with out.loops(piece.sizes) as at:
            place = ", ".join(
                indexing.plus(index, start) if n == along else index for n, index in enumerate(at)
            )
            out.emit(f"{result.code}[{place}] = {scalars.stored_as(piece.item(at), result.type.dtype)}")
    return result


def _hstack(out: FunctionWriter, parts: Typed) -> Typed:
    first = parts.parts[0].type if parts.parts else None
    return _concatenate(out, parts, literal(int(isinstance(first, ArrayType) and len(first.shape) > 1)))


def _reshape(out: FunctionWriter, a: Typed, *shape: Typed) -> Typed:
    """numpy gives a view where it can, so the array must be one of which it surely can."""
    array = in_memory(out, a)
    sizes = _sizes(out, shape[0] if len(shape) == 1 else make_tuple(shape))
    out.require(f"{array.code}.flags.c_contiguous")
    roots = array.type.roots | (a.type.roots if isinstance(a.type, ArrayType) else frozenset())
    code = f"np.ascontiguousarray({array.code}).reshape({arrays.tuple_text(sizes)})"
    return Typed(code, ArrayType(array.type.dtype, arrays.shape_of(sizes), roots, view=True))


def _native(template: str, dtype: type | None, *allowed: type) -> Callable[[FunctionWriter, Typed], Typed]:
    """A function of a vector that Numba computes as numpy does."""

    def call(out: FunctionWriter, a: Typed) -> Typed:
        array = in_memory(out, _vector(out, a))
        if array.type.dtype not in (allowed or (np.float64, np.int64)):
            raise Refusal(
                f"this function of {array.type.dtype.__name__}", "convert the array to float64 first"
            )
        return _made(out, template.format(array.code), dtype or array.type.dtype, [None])

    return call


def _nonzero(out: FunctionWriter, a: Typed) -> Typed:
    array = in_memory(out, a)
    kind = ArrayType(np.int64, (None,), out.site())
    return Typed(f"np.nonzero({array.code})", TupleType((kind,) * len(array.sizes)))


def _where(out: FunctionWriter, condition: Typed, *choices: Typed) -> Typed:
    if choices and not any(map(arrays.is_array, (condition, *choices))):
        raise Refusal("`np.where` of single numbers, which gives an array", "write `a if condition else b`")
    return apply(UFUNCS["where"], 3, out, condition, *choices) if choices else _nonzero(out, condition)


def _searchsorted(out: FunctionWriter, a: Typed, v: Typed, side: Maybe = None) -> Typed:
    right = side is not None and (out.assembly.labels.get(side.code) or "") == "right"
    if side is not None and out.assembly.labels.get(side.code) not in ("left", "right"):
        raise Refusal("a `side` that is not written out", 'write "left" or "right"')
    ordered = out.named(in_memory(out, _vector(out, a))).code
    kind = number(np.int64, bits=LENGTH_BITS)
    return elementwise(out, lambda x: Typed(f"lib.insertion_point({ordered}, {x.code}, {right})", kind), v)


def _interp(out: FunctionWriter, x: Typed, xp: Typed, fp: Typed) -> Typed:
    knots, values = (
        in_memory(out, _asarray(out, _vector(out, each), dtype_value(np.float64))) for each in (xp, fp)
    )
    arrays.same_sizes(out, knots.sizes, values.sizes)
    tables = f"{out.temporary(f'lib.increasing({knots.code})', 'knots')}, {values.code}"
    return elementwise(
        out,
        lambda v: Typed(f"lib.interpolated({scalars.held_as(v, 'float')}, {tables})", number(np.float64)),
        x,
    )


def _median(out: FunctionWriter, a: Typed) -> Typed:
    return Typed(_native("lib.median({})", np.float64)(out, a).code, number(np.float64))


def _linear(name: str, out: FunctionWriter, *operands: Typed) -> Typed:
    made = [in_memory(out, each) for each in operands]
    if {each.type.dtype for each in made} not in ({np.float64}, {np.complex128}) or len(made[0].sizes) != 2:
        raise Refusal(f"`{name}` of such arrays", "use matrices of float64")
    out.require(f"{made[0].sizes[0]} > 0")
    code = f"np.linalg.{name}({', '.join(each.code for each in made)})"
    dtype = made[0].type.dtype
    return (
        Typed(code, number(dtype))
        if name == "det"
        else _made(out, f"np.ascontiguousarray({code})", dtype, made[-1].type.shape)
    )


def _triangle(symbol: str, out: FunctionWriter, m: Typed, k: Maybe = None) -> Typed:
    array, offset = elements(out, m), out.once(scalars.integer(k or literal(0)))
    arrays.same_sizes(out, array.sizes, array.sizes[:1] + array.sizes[-1:])
    zero = scalars.cast(literal(0), array.type.dtype)

    def item(at: Sequence[str]) -> Typed:
        return replace(
            zero, code=f"({array.item(at).code} if {at[1]} - {at[0]} {symbol} {offset} else {zero.code})"
        )

    return computed(out, array.type.dtype, array.sizes, item, array.costly)


def _fill(out: FunctionWriter, a: Typed, value: Typed) -> Typed:
    indexing.store(out, elements(out, a), value)
    return Typed("None", NONE)


def _add_at(out: FunctionWriter, a: Typed, indices: Typed, b: Typed) -> Typed:
    indexing.add_at(out, a, indices, b)
    return Typed("None", NONE)


def _tolist(out: FunctionWriter, a: Typed) -> Typed:
    array = in_memory(out, _vector(out, a))
    python = number(type(array.type.dtype(0).item()))
    return list_from(
        out, f"{array.code}.astype({class_text(np.dtype(python.widest).type)})", python, is_list=False
    )


def apply(function: Callable[..., Typed], most: int, out: FunctionWriter, *operands: Typed) -> Typed:
    if not 0 < len(operands) <= most:
        raise Refusal("a ufunc with an `out` argument", "assign its result")
    return elementwise(out, function, *operands)


def _round(out: FunctionWriter, a: Typed, decimals: Maybe = None) -> Typed:
    return elementwise(out, lambda x: UFUNCS["round"](x, decimals), a)


METHODS: dict[str, Callable[..., Typed]] = {
    **{name: reduction(name) for name in REDUCTIONS if name not in ("norm", "count_nonzero")},
    **{
        name: partial(apply, UFUNCS[name], 3 if name == "clip" else 1)
        for name in ("clip", "conj", "conjugate")
    },
    **{
        "copy": lambda out, a: _array(out, a),
        "astype": _array,
        "dot": _dot,
        "reshape": _reshape,
        "round": _round,
    },
    **{"fill": _fill, "tolist": _tolist, "nonzero": _nonzero, "searchsorted": _searchsorted},
    "ravel": lambda out, a: _reshape(out, a, literal(-1)),
    "flatten": lambda out, a: _made(out, f"{in_memory(out, a).code}.flatten()", a.type.dtype, [None]),
    "transpose": lambda out, a: arrays.transposed(elements(out, a)),
    "cumsum": _native("np.cumsum({})", None),
    "argsort": _native("lib.untied_order({})", np.int64),
}
_FUNCTIONS: dict[str, Callable[..., Typed]] = {
    **{name: partial(apply, each, getattr(getattr(np, name), "nin", 3)) for name, each in UFUNCS.items()},
    **{name: each for name, each in METHODS.items() if name not in ("fill", "tolist", "flatten")},
    **{name: partial(_filled, name) for name in ("zeros", "ones", "empty")},
    **{f"{name}_like": partial(_like, name) for name in ("zeros", "ones", "empty")},
    **{
        f"{name}.outer": partial(_outer, name)
        for name in ("add", "subtract", "multiply", "maximum", "minimum")
    },
    **{f"linalg.{name}": partial(_linear, name) for name in ("inv", "solve", "det")},
    **{name: partial(apply, partial(part, name), 1) for name in ("real", "imag")},
    **{"amax": reduction("max"), "amin": reduction("min"), "count_nonzero": reduction("count_nonzero")},
    **{"full": _full, "full_like": _full_like, "array": _array, "asarray": _asarray, "arange": _arange},
    **{"linspace": _linspace, "eye": _eye, "identity": _eye, "diff": _diff, "flip": _flip, "roll": _roll},
    **{"outer": partial(_outer, "multiply"), "cross": _cross, "matmul": product, "linalg.norm": _norm},
    **{"concatenate": _concatenate, "hstack": _hstack, "where": _where, "interp": _interp, "median": _median},
    **{
        "triu": partial(_triangle, ">="),
        "tril": partial(_triangle, "<="),
        "add.at": _add_at,
        "around": _round,
    },
    "ndarray": partial(_filled, "empty"),
    "sort": _native("np.sort(lib.comparable({}))", None),
    "flatnonzero": _native("np.flatnonzero({})", np.int64, *NUMPY_NUMBERS),
}
CALLS: dict[str, Callable[..., Typed]] = {
    **{f"numpy.{name}": each for name, each in _FUNCTIONS.items()},
    **{f"scipy.special.{name}": partial(apply, each, 1) for name, each in SPECIAL.items()},
    **{
        name: partial(apply, partial(scalars.cast, dtype=kind), 1)
        for name, kind in DTYPES.items()
        if "." in name
    },
}
