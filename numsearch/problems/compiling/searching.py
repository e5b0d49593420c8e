"""The functions of numpy that sort a vector or search it."""

from collections.abc import Callable
from functools import partial

import numpy as np

from numsearch.problems.compiling import arrays, scalars, shaping
from numsearch.problems.compiling.arrays import Elements, elementwise, in_memory
from numsearch.problems.compiling.containers import make_tuple, unpacked
from numsearch.problems.compiling.creating import as_array, dtype_value, linspace, made_by
from numsearch.problems.compiling.inputs import written_text
from numsearch.problems.compiling.reductions import reduction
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


def _interp(out: FunctionWriter, x: Typed, xp: Typed, fp: Typed) -> Typed:
    knots, values = (
        in_memory(out, as_array(out, shaping.vector(out, each), dtype_value(np.float64))) for each in (xp, fp)
    )
    arrays.same_sizes(out, knots.sizes, values.sizes)
    tables = f"{_increasing(out, knots)}, {values.code}"
    return elementwise(
        out,
        lambda v: Typed(f"lib.interpolated({scalars.held_as(v, 'float')}, {tables})", number(np.float64)),
        x,
    )


def on_curve(out: FunctionWriter, path: str, x: Typed, /) -> Typed:
    """The values of one of scipy's interpolators."""
    text, kind = f"lib.curve_table({path})", ArrayType(np.float64, (None, None))

    def make(name: str) -> Crossing:
        return Crossing(Typed(name, kind), "", {name: Passed(text, np.float64, 2)})

    table = crossed(out, text, make, f"{path} table").code
    return elementwise(
        out, lambda v: Typed(f"lib.curve_at({table}, {scalars.held_as(v, 'float')})", number(np.float64)), x
    )


def _median(out: FunctionWriter, a: Typed) -> Typed:
    return Typed(_native("lib.median({})", np.float64)(out, a).code, number(np.float64))


def _quantile(scale: float, out: FunctionWriter, a: Typed, q: Typed) -> Typed:
    values = out.named(_native("{}", None, np.float64)(out, a)).code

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
    "median": _median,
    "digitize": _digitize,
    "histogram": _histogram,
    "interp": _interp,
    "unique": _native("np.unique(lib.comparable({}))", None),
    "sort": _native("np.sort(lib.comparable({}))", None),
    "flatnonzero": _native("np.flatnonzero({})", np.int64, *NUMPY_NUMBERS),
}
