"""numpy's straight line through two vectors, and their correlation."""

from collections.abc import Callable

import numpy as np

from numsearch.problems.compiling import arrays
from numsearch.problems.compiling.arrays import Elements, computed, elements, elementwise
from numsearch.problems.compiling.containers import make_tuple
from numsearch.problems.compiling.reductions import product, reduction
from numsearch.problems.compiling.refusal import Refusal
from numsearch.problems.compiling.shaping import vector
from numsearch.problems.compiling.ufuncs import UFUNCS
from numsearch.problems.compiling.value_types import number
from numsearch.problems.compiling.writer import FunctionWriter, Typed


def _centred(out: FunctionWriter, values: Typed) -> tuple[Elements, Typed]:
    array = arrays.reusable(out, vector(out, values))
    if array.type.dtype not in (np.int64, np.float64):
        raise Refusal(f"this function of {array.type.dtype.__name__}", "convert the array to float64 first")
    mean = out.named(reduction("mean")(out, array))
    return elements(out, elementwise(out, UFUNCS["subtract"], array, mean)), mean


def _line(out: FunctionWriter, x: Typed, y: Typed, deg: Typed) -> Typed:
    """`polyfit` of degree 1. Where x varies little beside its size, numpy's own rounding would show."""
    if deg.constant != 1:
        raise Refusal("`np.polyfit` of another degree than 1", "fit all columns in one call")
    (dx, x0), (dy, y0) = _centred(out, x), _centred(out, y)
    arrays.same_sizes(out, dx.sizes, dy.sizes)
    spread = out.named(product(out, dx, dx))
    out.require(f"max(1e-12 * {dx.sizes[0]} * {x0.code} ** 2, 1e-290) < {spread.code} < np.inf")
    out.require(f"{product(out, dy, dy).code} * {spread.code} > 1e-290")
    slope = out.temporary(f"lib.finite({product(out, dx, dy).code} / {spread.code})", "slope")
    codes = slope, f"({y0.code} - {slope} * {x0.code})"
    return elements(out, make_tuple([Typed(code, number(np.float64)) for code in codes]))


def _correlation(out: FunctionWriter, x: Typed, y: Typed) -> Typed:
    """`corrcoef` of two vectors."""
    pair = _centred(out, x)[0], _centred(out, y)[0]
    arrays.same_sizes(out, pair[0].sizes, pair[1].sizes)
    one, other = (out.temporary(f"np.sqrt({product(out, each, each).code})", "spread") for each in pair)
    out.require(f"1e-140 < min({one}, {other}) and {one} + {other} < 1e140")
    r = out.temporary(f"min(max({product(out, *pair).code} / {one} / {other}, -1.0), 1.0)", "correlation")
    return computed(
        out,
        np.float64,
        ["2", "2"],
        lambda at: Typed(f"(1.0 if {at[0]} == {at[1]} else {r})", number(np.float64)),
    )


FUNCTIONS: dict[str, Callable[..., Typed]] = {"polyfit": _line, "corrcoef": _correlation}
