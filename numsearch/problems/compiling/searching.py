"""The functions of numpy that sort a vector or search it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from numsearch.problems.compiling import arrays, records, scalars, shaping
from numsearch.problems.compiling.arrays import Elements, elementwise, in_memory
from numsearch.problems.compiling.containers import make_tuple, unpacked
from numsearch.problems.compiling.creating import as_array, dtype_value, linspace, made_by
from numsearch.problems.compiling.inputs import written_text
from numsearch.problems.compiling.reductions import axis_of, reduction
from numsearch.problems.compiling.refusal import Refusal
from numsearch.problems.compiling.scalars import literal
from numsearch.problems.compiling.value_types import (
    LENGTH_BITS,
    NUMPY_NUMBERS,
    ArrayType,
    NumberType,
    TupleType,
    number,
)
from numsearch.problems.compiling.writer import Crossing, FunctionWriter, Maybe, Passed, Typed, crossed


def _native(template: str, dtype: type | None, *allowed: type) -> Callable[[FunctionWriter, Typed], Typed]:
    """A function of a vector that Numba computes as numpy does."""

    def call(out: FunctionWriter, a: Typed) -> Typed:
        array = in_memory(out, shaping.vector(out, a))
        if array.type.dtype not in (allowed or (np.float64, np.int64)):
            raise Refusal(
                f"this function of {array.type.dtype.__name__}", "convert the array to float64 first"
            )
        return made_by(out, template.format(array.code), dtype or array.type.dtype, [None])

    return call


def _searchsorted(out: FunctionWriter, a: Typed, v: Typed, side: Maybe = None) -> Typed:
    right = side is not None and written_text(out, side) == "right"
    ordered = out.named(in_memory(out, shaping.vector(out, a))).code
    kind = number(np.int64, bits=LENGTH_BITS)
    return elementwise(out, lambda x: Typed(f"lib.insertion_point({ordered}, {x.code}, {right})", kind), v)


def _increasing(out: FunctionWriter, knots: Elements) -> str:
    """The name of a vector that is checked to increase: once, if it is an input that never changes."""
    roots, assembly = knots.type.roots, out.assembly
    given = assembly.crossings.get(min(roots)) if len(roots) == 1 and not knots.type.view else None
    if not given or given.value.type != knots.type or ("changed", min(roots)) in assembly.facts:
        return out.temporary(f"lib.increasing({knots.code})", "knots")
    if (check := f"lib.increasing({given.value.code})") not in given.entry:
        given.entry.append(check)
    return knots.code


def _interp(
    out: FunctionWriter, x: Typed, xp: Typed, fp: Typed, left: Maybe = None, right: Maybe = None
) -> Typed:
    knots, values = (
        in_memory(
            out, as_array(out, shaping.vector(out, records.numbers_of(out, each)), dtype_value(np.float64))
        )
        for each in (xp, fp)
    )
    arrays.same_sizes(out, knots.sizes, values.sizes)
    name = _increasing(out, knots)
    fills = {
        test: out.once(scalars.held_as(each, "float"))
        for test, each in ((f"< {name}[0]", left), (f"> {name}[-1]", right))
        if each
    }

    def one(place: Typed) -> Typed:
        at = scalars.held_as(place, "float")
        beyond = "".join(f"{fill} if {at} {test} else " for test, fill in fills.items())
        return Typed(f"({beyond}lib.interpolated({at}, {name}, {values.code}))", number(np.float64))

    return elementwise(out, one, x)


def on_curve(out: FunctionWriter, path: str, x: Typed, /) -> Typed:
    """The values of one of scipy's interpolators."""
    text, kind = f"lib.curve_table({path})", ArrayType(np.float64, (None, None))

    def make(name: str) -> Crossing:
        return Crossing(Typed(name, kind), "", {name: Passed(text, np.float64, 2)})

    table = crossed(out, text, make, f"{path} table").code
    return elementwise(
        out, lambda v: Typed(f"lib.curve_at({table}, {scalars.held_as(v, 'float')})", number(np.float64)), x
    )


def _flat(out: FunctionWriter, a: Typed) -> Typed:
    """The elements in any order."""
    if len((array := arrays.elements(out, a)).sizes) == 1:
        return array
    return made_by(out, f"{arrays.copied(out, array).code}.ravel()", array.type.dtype, [None])


def _median(out: FunctionWriter, a: Typed, axis: Maybe = None) -> Typed:
    if axis is None:
        return Typed(_native("lib.median({})", np.float64)(out, _flat(out, a)).code, number(np.float64))
    array = in_memory(out, a)
    way = axis_of(out, array, axis)
    if len(array.sizes) == 1:
        return _median(out, array)
    result = arrays.allocated(out, np.float64, [*array.sizes[:way], *array.sizes[way + 1 :]])
    with out.loops(result.sizes) as at:
        line = f"{array.code}[{', '.join([*at[:way], ':', *at[way:]])}]"
        middle = _median(out, Typed(line, replace(array.type, shape=(None,), view=True)))
        out.emit(f"{result.code}[{', '.join(at)}] = {middle.code}")
    return result


def _known_median(out: FunctionWriter, a: Typed) -> Typed:
    values = out.named(_native("{}", None, np.float64)(out, _flat(out, a))).code
    return Typed(f"lib.median({values}[~np.isnan({values})])", number(np.float64))


def _quantile(scale: float, out: FunctionWriter, a: Typed, q: Typed) -> Typed:
    values = out.named(_native("{}", None, np.float64)(out, _flat(out, a))).code

    def one(share: Typed) -> Typed:
        return Typed(
            f"lib.quantile({values}, {scalars.held_as(share, 'float')} / {scale})", number(np.float64)
        )

    return out.named(arrays.settled(out, elementwise(out, one, q)))


def _digitize(out: FunctionWriter, x: Typed, bins: Typed) -> Typed:
    edges = _increasing(out, in_memory(out, shaping.vector(out, bins)))
    kind = number(np.int64, bits=LENGTH_BITS)
    return elementwise(out, lambda v: Typed(f"lib.insertion_point({edges}, {v.code}, True)", kind), x)


def _histogram(
    out: FunctionWriter, a: Typed, bins: Maybe = None, range: Maybe = None, *, weights: Maybe = None
) -> Typed:
    values, bins = out.named(_native("{}", None, np.float64)(out, a)), bins or literal(10)
    if isinstance(bins.type, NumberType):
        ends = unpacked(out, range) if range and isinstance(range.type, TupleType) else range and range.parts
        if range and len(ends or ()) != 2:
            raise Refusal("such a `range`", "give a pair")
        low, high = ends or [reduction(name)(out, values) for name in ("min", "max")]
        bins = linspace(out, low, high, scalars.arithmetic("+", bins, literal(1)))
    elif weights:  # numpy then takes differences of a running sum.
        raise Refusal("a histogram with edges and weights", "give the number of bins and their range")
    edges = in_memory(out, shaping.vector(out, bins))
    shares = out.named(_native("{}", None, np.float64)(out, weights)).code if weights else "None"
    out.require(f"len({shares if weights else edges.code}) {f'== len({values.code})' if weights else '> 1'}")
    counts = arrays.allocated(out, np.float64 if weights else np.int64, [f"({edges.sizes[0]} - 1)"], "zeros")
    out.emit(f"lib.histogram({values.code}, {edges.code}, {shares}, {counts.code})")
    return make_tuple([arrays.settled(out, each) for each in (counts, edges)])


METHODS: dict[str, Callable[..., Typed]] = {
    "searchsorted": _searchsorted,
    "argsort": _native("lib.untied_order({})", np.int64),
}
FUNCTIONS: dict[str, Callable[..., Typed]] = {
    **{"percentile": partial(_quantile, 100.0), "quantile": partial(_quantile, 1.0)},
    **{"median": _median, "nanmedian": _known_median},
    "digitize": _digitize,
    "histogram": _histogram,
    "interp": _interp,
    "unique": _native("np.unique(lib.comparable({}))", None),
    "sort": _native("np.sort(lib.comparable({}))", None),
    "flatnonzero": _native("np.flatnonzero({})", np.int64, *NUMPY_NUMBERS),
}
