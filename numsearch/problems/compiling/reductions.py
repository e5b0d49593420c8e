"""Sums, extremes and products of arrays, fused with the expression that they reduce."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from numsearch.problems.compiling import arrays, scalars
from numsearch.problems.compiling.arrays import Elements, elements, elementwise
from numsearch.problems.compiling.containers import unpacked
from numsearch.problems.compiling.refusal import Refusal
from numsearch.problems.compiling.ufuncs import UFUNCS
from numsearch.problems.compiling.value_types import (
    COUNTER_BITS,
    LENGTH,
    NONE,
    ArrayType,
    TupleType,
    class_text,
    machine_of,
    number,
)
from numsearch.problems.compiling.writer import FunctionWriter, Typed

Step = Callable[[str, Typed], str]
# Sums of so few terms need no loop.
_WRITTEN_OUT = ("1", "2", "3", "4")


def axes_of(out: FunctionWriter, axis: Typed | None, rank: int) -> list[int]:
    if axis is None or axis.type == NONE:
        return list(range(rank))
    given = [each.constant for each in (unpacked(out, axis) if isinstance(axis.type, TupleType) else [axis])]
    if not all(type(each) is int and -rank <= each < rank for each in given):
        raise Refusal("an axis that is not a constant", "write the number")
    return sorted({each % rank for each in given})


def axis_of(out: FunctionWriter, array: Elements, axis: Typed | None) -> int:
    if len(axes := axes_of(out, axis, len(array.sizes))) != 1:
        raise Refusal("this function on a flattened array", "give `axis`")
    return axes[0]


@contextlib.contextmanager
def _over(
    out: FunctionWriter, array: Elements, axes: Sequence[int], kept: Sequence[str]
) -> Iterator[list[str]]:
    """Loops over some axes, and yields the indices of all."""
    with out.loops([array.sizes[axis] for axis in axes]) as inner, contextlib.ExitStack() as stack:
        rest = iter(kept)
        at = [inner[axes.index(axis)] if axis in axes else next(rest) for axis in range(len(array.sizes))]
        if array.mask:
            stack.enter_context(out.indented(f"if {array.mask[1].item(at).code}:"))
        yield at


def _fold(
    out: FunctionWriter, array: Elements, axes: list[int], dtype: type, start: str, step: Step
) -> Typed:
    def item(kept: Sequence[str]) -> Typed:
        total = out.temporary(start, "total")
        with _over(out, array, axes, kept) as at:
            out.emit(f"{total} = {step(total, array.item(at))}")
        return Typed(total, number(dtype))

    kept = [axis for axis in range(len(array.sizes)) if axis not in axes]
    sizes = [array.sizes[axis] for axis in kept]
    if not kept:
        return item([])
    if axes[-1] > kept[-1] or sizes[-1].isdigit() or all(array.sizes[axis].isdigit() for axis in axes):
        return arrays.computed(out, dtype, sizes, item, costly=True)
    # Going along the rows, as they lie in memory, is faster than a sum down each column.
    result = arrays.allocated(out, dtype, sizes)
    out.emit(f"{result.code}[...] = {start}")
    with out.loops(array.sizes) as at:
        total = f"{result.code}[{', '.join(at[axis] for axis in kept)}]"
        out.emit(f"{total} = {step(total, array.item(at))}")
    return result


def _sum(out: FunctionWriter, array: Elements, axes: list[int], dtype: type | None = None) -> Typed:
    dtype = dtype or np.ones(1, array.type.dtype).sum().dtype.type
    if dtype is np.float32:
        raise Refusal("a sum of float32, which depends on its order", "convert the array to float64 first")
    machine = machine_of(number(dtype).widest)
    adder = "wrapping_add" if machine == "int" and array.type.dtype is np.int64 else "accumulate"
    start, size = {"int": "0", "float": "0.0", "complex": "0j"}[machine], array.sizes[axes[0]]
    if machine != "int" and len(axes) == 1 and not array.mask and size in _WRITTEN_OUT:

        def item(kept: Sequence[str]) -> Typed:
            terms = (array.item([*kept[: axes[0]], str(n), *kept[axes[0] :]]) for n in range(int(size)))
            return Typed(f"({' + '.join(scalars.held_as(term, machine) for term in terms)})", number(dtype))

        sizes = [each for axis, each in enumerate(array.sizes) if axis != axes[0]]
        return (
            arrays.computed(out, dtype, sizes, item, costly=True) if sizes else out.named(item([]), "total")
        )
    return _fold(
        out, array, axes, dtype, start, lambda t, x: f"lib.{adder}({t}, {scalars.held_as(x, machine)})"
    )


def _product(out: FunctionWriter, array: Elements, axes: list[int]) -> Typed:
    if array.type.dtype not in (np.int64, np.float64):
        raise Refusal("a product of such an array", "convert it to float64 first")
    dtype, start = array.type.dtype, "1" if array.type.dtype is np.int64 else "1.0"
    return _fold(
        out, array, axes, dtype, start, lambda t, x: scalars.arithmetic("*", Typed(t, x.type), x).code
    )


def _count(out: FunctionWriter, array: Elements, axes: list[int]) -> Typed:
    """How many elements go into each result. There must be one."""
    if array.mask:
        code = _sum(out, array.mask[1], axes).code
    else:
        code = out.once(f"({' * '.join(array.sizes[axis] for axis in axes)})", "count")
    out.require(f"{code} > 0")
    return Typed(code, LENGTH)


def _mean(out: FunctionWriter, array: Elements, axes: list[int]) -> Typed:
    count, dtype = _count(out, array, axes), np.ones(1, array.type.dtype).mean().dtype.type
    return elementwise(out, UFUNCS["divide"], _sum(out, array, axes, dtype), count)


def _variance(out: FunctionWriter, array: Elements, axes: list[int], ddof: Typed | None = None) -> Typed:
    array = arrays.reusable(out, array) if not array.mask else elements(out, array)
    axes = axes[: len(array.sizes)]
    deviations = elementwise(
        out, UFUNCS["subtract"], array, _with_axes(out, _mean(out, array, axes), array, axes)
    )
    count = scalars.arithmetic("-", _count(out, array, axes), ddof or scalars.literal(0))
    out.require(f"{count.code} > 0")
    return elementwise(out, UFUNCS["divide"], _sum(out, _squares(out, deviations), axes), count)


def _squares(out: FunctionWriter, value: Typed) -> Elements:
    def square(x: Typed) -> Typed:
        x = scalars.absolute(x) if scalars.numeric(x).machine == "complex" else x
        return UFUNCS["square"](x if scalars.numeric(x).machine == "single" else scalars.cast(x, np.float64))

    return elements(out, elementwise(out, square, value), masked=True)


def _extreme(name: str) -> Callable[[FunctionWriter, Elements, list[int]], Typed]:
    def reduce(out: FunctionWriter, array: Elements, axes: list[int]) -> Typed:
        dtype, low = array.type.dtype, name == "maximum"
        _count(out, array, axes)
        if dtype is np.float64 and len(axes) == len(array.sizes) and not array.sizes[-1].isdigit():
            sign = "" if low else "-"  # Only the largest of integers can be vectorised.
            top = _fold(
                out,
                array,
                axes,
                np.int64,
                str(1 - 2**63),
                lambda t, x: f"max({t}, lib.rank({sign}({x.code})))",
            )
            return Typed(f"({sign}lib.of_rank({top.code}))", number(dtype))
        if machine_of(dtype) == "int":
            start = str(-(2**63) + 1 if low else 2**63 - 1) + " - 1" * low
        elif machine_of(dtype) in ("float", "single"):
            start = f"{class_text(dtype)}({'-' * low}np.inf)"
        else:
            raise Refusal("the extreme of such an array", "use `any`, `all` or `abs`")
        return _fold(out, array, axes, dtype, start, lambda t, x: UFUNCS[name](Typed(t, x.type), x).code)

    return reduce


def _place_of_extreme(symbol: str) -> Callable[[FunctionWriter, Elements, list[int]], Typed]:
    def reduce(out: FunctionWriter, array: Elements, axes: list[int]) -> Typed:
        array = elements(out, array)
        if machine_of(array.type.dtype) == "complex":
            raise Refusal("an order of complex numbers", "use their `abs` or `.real`")
        _count(out, array, axes)

        def item(kept: Sequence[str]) -> Typed:
            first = array.item([*kept[: axes[0]], *["0"] * len(axes), *kept[axes[0] :]])
            best, place = out.temporary(first.code, "best"), out.temporary("0", "place")
            with _over(out, array, axes, kept) as at:
                new = out.temporary(array.item(at).code)
                with out.indented(f"if {new} {symbol} {best} or ({new} != {new} and {best} == {best}):"):
                    flat = functools.reduce(
                        lambda code, axis: f"({code}) * {array.sizes[axis]} + {at[axis]}",
                        axes[1:],
                        at[axes[0]],
                    )
                    out.emit(f"{best}, {place} = {new}, {flat}")
            return Typed(place, number(np.int64, bits=COUNTER_BITS))

        sizes = [size for axis, size in enumerate(array.sizes) if axis not in axes]
        return arrays.computed(out, np.int64, sizes, item, costly=True) if sizes else item([])

    return reduce


def _truths(out: FunctionWriter, array: Elements) -> Elements:
    return elements(out, elementwise(out, lambda x: scalars.cast(x, np.bool_), array), masked=True)


REDUCTIONS: dict[str, Callable[..., Typed]] = {
    "sum": _sum,
    "prod": _product,
    "mean": _mean,
    "var": _variance,
    "std": lambda out, *args: elementwise(out, UFUNCS["sqrt"], _variance(out, *args)),
    "max": _extreme("maximum"),
    "min": _extreme("minimum"),
    "argmax": _place_of_extreme(">"),
    "argmin": _place_of_extreme("<"),
    "any": lambda out, a, axes: _fold(
        out, _truths(out, a), axes, np.bool_, "False", lambda t, x: f"{t} | {x.code}"
    ),
    "all": lambda out, a, axes: _fold(
        out, _truths(out, a), axes, np.bool_, "True", lambda t, x: f"{t} & {x.code}"
    ),
    "count_nonzero": lambda out, a, axes: _sum(out, _truths(out, a), axes),
    "norm": lambda out, a, axes: elementwise(out, UFUNCS["sqrt"], _sum(out, _squares(out, a), axes)),
}


def reduction(name: str) -> Callable[..., Typed]:
    def reduce(
        out: FunctionWriter,
        a: Typed,
        axis: Typed | None = None,
        *,
        keepdims: Typed | None = None,
        ddof: Typed | None = None,
    ) -> Typed:
        if (ddof and name not in ("std", "var")) or (keepdims and keepdims.constant is None):
            raise Refusal(f"`{name}` with these arguments", "leave out the options")
        array = elements(out, a, masked=not (axis or keepdims or name.startswith("arg")))
        axes = axes_of(out, axis, len(array.sizes))
        result = REDUCTIONS[name](out, array, axes, *([ddof] if ddof else []))
        if name == "count_nonzero" and axis is None:
            return Typed(result.code, number(type(np.count_nonzero([1])), bits=COUNTER_BITS))
        return _with_axes(out, result, array, axes) if keepdims and keepdims.constant else result

    return reduce


def _with_axes(out: FunctionWriter, result: Typed, array: Elements, axes: list[int]) -> Elements:
    """A reduction's result with a size of 1 where the axes were."""
    sizes = ["1" if axis in axes else size for axis, size in enumerate(array.sizes)]
    if not arrays.is_array(result):
        value = out.named(result)
        return arrays.computed(out, scalars.numeric(value).widest, sizes, lambda _: value)
    made = arrays.reusable(out, elements(out, result))
    return arrays.computed(
        out, made.type.dtype, sizes, lambda at: made.item([i for n, i in enumerate(at) if n not in axes])
    )


def product(out: FunctionWriter, left: Typed, right: Typed) -> Typed:
    """`left @ right`. Two matrices of unknown size go to BLAS, and all else is a fused sum."""
    a, b = elements(out, left), elements(out, right)
    if max(len(a.sizes), len(b.sizes)) > 2 or np.bool_ in (a.type.dtype, b.type.dtype):
        raise Refusal("a product of stacks of matrices", "leave it to numpy")
    arrays.same_sizes(out, a.sizes[-1:], b.sizes[:1])
    inner = min(a.sizes[-1], b.sizes[0], key=lambda size: not size.isdigit())
    dtype, rows, columns = np.result_type(a.type.dtype, b.type.dtype).type, a.sizes[:-1], b.sizes[1:]
    if dtype not in (np.int64, np.float64, np.complex128):
        raise Refusal(f"a product of {dtype.__name__} arrays", "convert them to float64 first")
    thin = any(size.isdigit() for size in (*rows, inner, *columns))
    if rows and columns and not thin and a.type.dtype is b.type.dtype is not np.int64:
        first, second = (f"np.ascontiguousarray({arrays.in_memory(out, each).code})" for each in (a, b))
        return Typed(f"np.dot({first}, {second})", ArrayType(dtype, (None, None), out.site()))
    a, b = arrays.reusable(out, a) if columns else a, arrays.reusable(out, b) if rows else b
    middle = len(rows)

    def term(at: Sequence[str]) -> Typed:
        return scalars.arithmetic("*", a.item(at[: middle + 1]), b.item(at[middle:]))

    return _sum(out, arrays.computed(out, dtype, [*rows, inner, *columns], term), [middle])
