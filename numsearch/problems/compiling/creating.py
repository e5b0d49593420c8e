"""The functions of numpy that make a new array: filled, spaced, or converted from another."""

import ast
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from numsearch.problems.compiling import arrays, indexing, scalars, shaping
from numsearch.problems.compiling.arrays import Elements, computed, elements, elementwise
from numsearch.problems.compiling.containers import make_tuple, unpacked
from numsearch.problems.compiling.refusal import Refusal
from numsearch.problems.compiling.scalars import literal
from numsearch.problems.compiling.ufuncs import UFUNCS
from numsearch.problems.compiling.value_types import (
    LENGTH,
    LENGTH_BITS,
    NONE,
    NUMPY_NUMBERS,
    ArrayType,
    OutsideType,
    TupleType,
    class_text,
    number,
)
from numsearch.problems.compiling.writer import FunctionWriter, Maybe, Typed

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


def sizes_of(out: FunctionWriter, shape: Typed) -> list[str]:
    parts = unpacked(out, shape) if isinstance(shape.type, TupleType) else shape.parts or [shape]
    codes = [scalars.integer(each) for each in parts]
    if not codes:
        raise Refusal("an array of no dimensions", "use a number")
    short = [each.constant in range(arrays.LONGEST_PACKED + 1) for each in parts]
    return [
        str(each.constant) if known else f"({code})" if code.isdigit() else out.once(code, "size")
        for each, code, known in zip(parts, codes, short, strict=True)
    ]


def made_by(out: FunctionWriter, code: str, dtype: type, shape: Sequence[int | None]) -> Typed:
    return Typed(code, ArrayType(dtype, tuple(shape), out.site()))


def _filled(
    maker: str, out: FunctionWriter, shape: Typed, dtype: Maybe = None, default: type = np.float64
) -> Typed:
    kind, sizes = _dtype(dtype, default), sizes_of(out, shape)
    constant = computed(out, kind, sizes, lambda _: scalars.cast(literal(maker == "ones"), kind))
    if arrays.will_pack(out, constant):
        return constant
    suffix = "" if kind is np.float64 else f", {class_text(kind)}"
    return made_by(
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
    kind, sizes = _dtype(dtype, own.pop()), sizes_of(out, shape)
    code = f"np.full({arrays.tuple_text(sizes)}, {scalars.stored_as(fill_value, kind)}, {class_text(kind)})"
    return made_by(out, code, kind, arrays.shape_of(sizes))


def _full_like(out: FunctionWriter, a: Typed, fill_value: Typed, dtype: Maybe = None) -> Typed:
    array = elements(out, a)
    return _full(out, shape_value(array), fill_value, dtype or dtype_value(array.type.dtype))


def new_array(out: FunctionWriter, a: Typed, dtype: Maybe = None) -> Typed:
    array = elements(out, a)
    kind = _dtype(dtype, array.type.dtype)
    if array.code and not array.type.packed and kind is array.type.dtype and None in array.type.shape:
        return made_by(out, f"{array.code}.copy()", kind, array.type.shape)
    return elementwise(out, lambda x: scalars.cast(x, kind), array)


def as_array(out: FunctionWriter, a: Typed, dtype: Maybe = None) -> Typed:
    same = isinstance(a.type, ArrayType) and _dtype(dtype, a.type.dtype) is a.type.dtype
    return a if same else new_array(out, a, dtype)


def _arange(out: FunctionWriter, *bounds: Typed, dtype: Maybe = None) -> Typed:
    if dtype:
        whole = _arange(out, *bounds)
        if _dtype(dtype, np.float64) not in (np.float64, getattr(whole.type, "dtype", None)):
            raise Refusal("`np.arange` with such a dtype", "use `astype`")
        return as_array(out, whole, dtype)
    if not 0 < len(bounds) <= 3:
        raise Refusal("`np.arange` with these arguments", "use its plainest form")
    if len(bounds) == 3 or any(scalars.numeric(each).classes - {int, np.int64} for each in bounds):
        return _stepped(out, *[literal(0)] * (len(bounds) == 1), *bounds)
    start, stop = (out.named(each) for each in (literal(0), *bounds)[-2:])
    size = out.once(f"max({scalars.arithmetic('-', stop, start).code}, 0)", "size")
    kind = number(np.int64, bits=max(LENGTH_BITS, *(scalars.numeric(each).bits for each in bounds)))
    return computed(out, np.int64, [size], lambda at: Typed(indexing.plus(at[0], start.code), kind))


def _stepped(out: FunctionWriter, start: Typed, stop: Typed, step: Maybe = None) -> Typed:
    """numpy goes on in steps of the difference between its first two entries."""
    bounds = [out.named(each) for each in (start, stop, step or literal(1))]
    dtypes = {
        np.dtype(each).type for each in scalars.result_of(lambda *numbers: sum(numbers), *bounds).classes
    }
    if dtypes not in ({np.int64}, {np.float64}):
        raise Refusal("`np.arange` of such numbers", "use integers or float64")
    (dtype,), ratio = (
        dtypes,
        scalars.arithmetic("/", scalars.arithmetic("-", bounds[1], bounds[0]), bounds[2]),
    )
    size = out.once(f"max(lib.whole(np.ceil({ratio.code})), 0)", "size")
    first, given = (out.once(scalars.stored_as(each, dtype)) for each in bounds[::2])
    apart = out.once(f"{first} + {given} - {first}", "step")
    return computed(out, dtype, [size], lambda at: Typed(f"({first} + {at[0]} * {apart})", number(dtype)))


def linspace(
    out: FunctionWriter,
    start: Typed,
    stop: Typed,
    num: Maybe = None,
    endpoint: Maybe = None,
    *,
    dtype: Maybe = None,
) -> Typed:
    if _dtype(dtype, np.float64) is not np.float64 or {
        scalars.numeric(start).machine,
        scalars.numeric(stop).machine,
    } - {"int", "float"}:
        raise Refusal("`np.linspace` of such numbers", "use float64")
    first, last = (out.once(scalars.held_as(each, "float")) for each in (start, stop))
    (size,) = sizes_of(out, num or literal(50))
    if endpoint and endpoint.constant is None:
        raise Refusal("a computed `endpoint`", "write True or False")
    ends = not endpoint or bool(endpoint.constant)
    step = out.once(f"({last} - {first}) / ({size} - {int(ends)})", "step")
    out.require(f"{size} > 1 and {step} != 0")

    def item(at: Sequence[str]) -> Typed:
        code = f"({at[0]} * {step} + {first})"
        return Typed(f"({last} if {at[0]} == {size} - 1 else {code})" if ends else code, number(np.float64))

    return computed(out, np.float64, [size], item)


def _logspace(out: FunctionWriter, start: Typed, stop: Typed, num: Maybe = None) -> Typed:
    return elementwise(out, UFUNCS["power"], literal(10.0), linspace(out, start, stop, num))


def grid(out: FunctionWriter, cuts: Sequence[ast.expr]) -> Typed:
    """`np.mgrid`, of whole numbers."""
    lines = []
    for node in cuts:
        if not isinstance(node, ast.Slice) or (part := indexing.cut(out, node)).step or not part.stop:
            raise Refusal("such an `mgrid`", "use `np.meshgrid`")
        bounds = (part.start or literal(0), part.stop)
        out.require("{} <= {}".format(*map(scalars.integer, bounds)))
        lines.append(_arange(out, *bounds))
    if not isinstance(getattr(out.program.parent(out.at), "targets", [None])[0], ast.Tuple):
        raise Refusal("an `mgrid` that is kept whole", "unpack it")
    return shaping.grids(out, lines, swapped=False)


def eye(out: FunctionWriter, n: Typed, *, dtype: Maybe = None) -> Typed:
    kind, (size,) = _dtype(dtype, np.float64), sizes_of(out, n)
    return computed(
        out, kind, [size, size], lambda at: scalars.cast(Typed(f"({at[0]} == {at[1]})", number(bool)), kind)
    )


FUNCTIONS: dict[str, Callable[..., Typed]] = {
    **{name: partial(_filled, name) for name in ("zeros", "ones", "empty")},
    **{f"{name}_like": partial(_like, name) for name in ("zeros", "ones", "empty")},
    **{"full": _full, "full_like": _full_like, "array": new_array, "asarray": as_array, "arange": _arange},
    **{"linspace": linspace, "logspace": _logspace, "eye": eye, "identity": eye},
    "ndarray": partial(_filled, "empty"),
}
