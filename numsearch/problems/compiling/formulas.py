"""The functions of numpy and scipy that are short formulas in slices, elementwise operations and sums."""

import ast
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from numsearch.problems.compiling import arrays, indexing, scalars, shaping
from numsearch.problems.compiling.arrays import Elements, computed, elements, elementwise
from numsearch.problems.compiling.containers import make_tuple
from numsearch.problems.compiling.indexing import Cut
from numsearch.problems.compiling.inputs import written_text
from numsearch.problems.compiling.reductions import axis_of, product, reduction
from numsearch.problems.compiling.refusal import Refusal
from numsearch.problems.compiling.scalars import literal
from numsearch.problems.compiling.shaping import along, diagonal, vector
from numsearch.problems.compiling.ufuncs import UFUNCS
from numsearch.problems.compiling.value_types import NumberType, number
from numsearch.problems.compiling.writer import FunctionWriter, Maybe, Typed

_sum = reduction("sum")


def _each(out: FunctionWriter, name: str, *operands: Typed) -> Typed:
    return elementwise(out, UFUNCS[name], *operands)


def _doubles(out: FunctionWriter, value: Typed) -> Elements:
    if (array := elements(out, value)).type.dtype is not np.float64:
        raise Refusal(f"this function of {array.type.dtype.__name__}", "convert the array to float64 first")
    return arrays.reusable(out, array)


def _neighbours(out: FunctionWriter, name: str, a: Typed, *, axis: Maybe = None) -> Typed:
    """A ufunc of each element and the one before it."""
    array = arrays.reusable(out, elements(out, a))
    cuts = (Cut(literal(1)), Cut(None, literal(-1)))
    return _each(
        out, name, *(along(out, array, axis_of(out, array, axis or literal(-1)), cut) for cut in cuts)
    )


def _diff(
    out: FunctionWriter,
    a: Typed,
    n: Maybe = None,
    axis: Maybe = None,
    prepend: Maybe = None,
    append: Maybe = None,
) -> Typed:
    if prepend or append:
        a = shaping.FUNCTIONS["concatenate"](
            out, make_tuple([each for each in (prepend, vector(out, a), append) if each])
        )
    if (order := n.constant if n else 1) not in (1, 2, 3):
        raise Refusal("`np.diff` of such an order", "write 1, 2 or 3")
    for _ in range(order):
        a = _neighbours(out, "subtract", a, axis=axis)
    return a


def _running_area(
    out: FunctionWriter, y: Typed, x: Maybe = None, dx: Maybe = None, *, initial: Maybe = None
) -> Typed:
    """scipy's `cumulative_trapezoid`."""
    values = vector(out, _doubles(out, y))
    if initial and initial.constant != 0:
        raise Refusal("such an `initial`", "write 0")
    out.require(f"{values.sizes[0]} > 0")
    totals = _running("add", out, _areas(out, values, x, dx))
    return shaping.run_together(out, [literal(0.0), totals]) if initial else totals


def _areas(out: FunctionWriter, y: Typed, x: Maybe, dx: Maybe) -> Typed:
    steps = _diff(out, vector(out, x)) if x else dx or literal(1.0)
    return _each(out, "divide", _each(out, "multiply", steps, _neighbours(out, "add", y)), literal(2.0))


def _trapezoid(out: FunctionWriter, y: Typed, x: Maybe = None, dx: Maybe = None) -> Typed:
    return _sum(out, _areas(out, y, x, dx), literal(-1))


def _gradient(out: FunctionWriter, f: Typed, *spacings: Typed, axis: Maybe = None) -> Typed:
    array = _doubles(out, f)
    axes = [axis_of(out, array, axis)] if axis else range(len(array.sizes))
    steps = [out.once(scalars.held_as(each, "float"), "step") for each in spacings or [literal(1.0)]]
    if len(steps) not in (1, len(axes)):
        raise Refusal("such a `gradient`", "give one spacing for each axis")

    def slope(axis: int, step: str) -> Typed:
        out.require(f"{array.sizes[axis]} > 1")

        def item(at: Sequence[str]) -> Typed:
            ends = f"min({at[axis]} + 1, {array.sizes[axis]} - 1)", f"max({at[axis]} - 1, 0)"
            high, low = (array.item([*at[:axis], end, *at[axis + 1 :]]).code for end in ends)
            return Typed(f"(({high} - {low}) / (({' - '.join(ends)}) * {step}))", number(np.float64))

        return computed(out, np.float64, array.sizes, item, costly=True)

    slopes = list(map(slope, axes, steps * len(axes)))
    return slopes[0] if len(slopes) == 1 else make_tuple([arrays.settled(out, each) for each in slopes])


def _running(name: str, out: FunctionWriter, a: Typed, axis: Maybe = None) -> Typed:
    """`cumsum` and its kin."""
    array = elements(out, a)
    way, dtype = (
        axis_of(out, array, axis),
        getattr(np, name).accumulate(np.ones(1, array.type.dtype)).dtype.type,
    )
    result = arrays.allocated(out, number(dtype).widest, array.sizes)
    with out.loops(array.sizes) as at:
        new = out.named(scalars.cast(array.item(at), dtype))
        step = UFUNCS[name](result.item([*at[:way], f"{at[way]} - 1", *at[way + 1 :]]), new)
        out.emit(f"{result.code}[{', '.join(at)}] = {step.code} if {at[way]} else {new.code}")
    return result


def _outer(name: str, out: FunctionWriter, a: Typed, b: Typed) -> Typed:
    return _each(out, name, along(out, vector(out, a), 1, None), vector(out, b))


def _cross(out: FunctionWriter, a: Typed, b: Typed) -> Typed:
    u, v = (arrays.reusable(out, elements(out, each)) for each in (a, b))
    arrays.same_sizes(out, [u.sizes[-1], v.sizes[-1]], ["3", "3"])

    def term(m: int, n: int) -> Typed:
        factors = (along(out, each, len(each.sizes) - 1, literal(k % 3)) for each, k in ((u, m), (v, n)))
        return _each(out, "multiply", *factors)

    parts = make_tuple([_each(out, "subtract", term(n + 1, n + 2), term(n + 2, n + 1)) for n in range(3)])
    is_one = len(u.sizes) == len(v.sizes) == 1
    return elements(out, parts) if is_one else shaping.FUNCTIONS["stack"](out, parts, literal(-1))


def _convolve(out: FunctionWriter, a: Typed, v: Typed, mode: Maybe = None) -> Typed:
    signal, taps = (vector(out, _doubles(out, each)) for each in (a, v))
    (n,), (m,), way = signal.sizes, taps.sizes, written_text(out, mode) if mode else "full"
    first, size = {"same": (f"({m} - 1) // 2", n), "valid": (f"({m} - 1)", f"({n} - {m} + 1)")}.get(
        way, ("0", f"({n} + {m} - 1)")
    )
    out.require(f"{n} >= {m} > 0" if way in ("full", "same", "valid") else "False")
    result = arrays.allocated(out, np.float64, [size], "zeros")
    with out.loops([m]) as (k,):
        shift = out.temporary(f"{first} - {k}", "shift")
        low = out.temporary(f"max(-{shift}, 0)", "start")
        with out.loops([f"min({size}, {n} - {shift}) - {low}"]) as (i,):
            term = f"{signal.item([f'({i} + max({shift}, 0))']).code} * {taps.item([k]).code}"
            out.emit(f"{result.code}[{i} + {low}] += {term}")
    return result


def _dot(out: FunctionWriter, a: Typed, b: Typed) -> Typed:
    is_scalar = isinstance(a.type, NumberType) or isinstance(b.type, NumberType)
    return _each(out, "multiply", a, b) if is_scalar else product(out, a, b)


def _inner(out: FunctionWriter, a: Typed, b: Typed) -> Typed:
    return product(out, vector(out, a), vector(out, b))


def _vdot(out: FunctionWriter, a: Typed, b: Typed) -> Typed:
    return _inner(out, _each(out, "conj", vector(out, a)), b)


def _tensordot(out: FunctionWriter, a: Typed, b: Typed) -> Typed:
    """Of two matrices. That is an array of no axes, which must not be kept."""
    first, second = (_doubles(out, each) for each in (a, b))
    holder = out.program.parent(out.at)
    if len(first.sizes) != 2 or not (
        isinstance(holder, ast.BinOp) or out.program.is_call(holder, "numpy.sqrt")
    ):
        raise Refusal("such a `tensordot`", "use `np.einsum`")
    arrays.same_sizes(out, first.sizes, second.sizes)
    return _sum(out, _each(out, "multiply", first, second))


def _log_sum_exp(out: FunctionWriter, a: Typed, axis: Maybe = None) -> Typed:
    array = _doubles(out, a)
    top = reduction("max")(out, array, axis, keepdims=literal(True))
    top = arrays.copied(out, elements(out, top))
    out.require(reduction("all")(out, _each(out, "isfinite", top)).code)
    total = _sum(out, _each(out, "exp", _each(out, "subtract", array, top)), axis)
    result = _each(out, "add", _each(out, "log", total), reduction("max")(out, top, axis))
    result = out.named(arrays.settled(out, result))
    # Near 0 the logarithm would have lost the digits that scipy keeps.
    is_clear = _each(out, "greater", _each(out, "abs", result), literal(1e-6))
    out.require((reduction("all")(out, is_clear) if arrays.is_array(is_clear) else is_clear).code)
    return result


def _einsum(out: FunctionWriter, subscripts: Typed, *operands: Typed) -> Typed:
    given, arrow, kept = written_text(out, subscripts).replace(" ", "").partition("->")
    terms, factors = given.split(","), [_doubles(out, each) for each in operands]
    if (
        not arrow
        or len(terms) < 2
        or list(map(len, terms)) != [len(each.sizes) for each in factors]
        or "." in given
    ):
        raise Refusal("such an `einsum`", "give several operands, every index and `->`")
    sizes: dict[str, str] = {}
    for term, factor in zip(terms, factors, strict=True):
        arrays.same_sizes(out, list(map(sizes.setdefault, term, factor.sizes)), factor.sizes)
    letters = [*kept, *(letter for letter in sizes if letter not in kept)]

    def item(at: Sequence[str]) -> Typed:
        parts = (f.item([at[letters.index(each)] for each in t]) for t, f in zip(terms, factors, strict=True))
        return Typed(f"({' * '.join(part.code for part in parts)})", number(np.float64))

    products = computed(out, np.float64, [sizes[letter] for letter in letters], item)
    summed = list(map(literal, range(len(kept), len(letters))))
    return _sum(out, products, make_tuple(summed)) if summed else products


def _polyval(out: FunctionWriter, p: Typed, x: Typed) -> Typed:
    coefficients = out.named(arrays.settled(out, _doubles(out, p))).code

    def value(each: Typed) -> Typed:
        return Typed(f"lib.polynomial({coefficients}, {scalars.held_as(each, 'float')})", number(np.float64))

    return elementwise(out, value, x)


def _average(out: FunctionWriter, a: Typed, *, weights: Typed) -> Typed:
    values, shares = (_doubles(out, each) for each in (a, weights))
    arrays.same_sizes(out, values.sizes, shares.sizes)
    total = _sum(out, shares)
    out.require(f"{total.code} != 0")
    return _each(out, "divide", _sum(out, _each(out, "multiply", values, shares)), total)


def _without_nan(name: str, out: FunctionWriter, a: Typed, axis: Maybe = None) -> Typed:
    array = _doubles(out, a)
    known = elements(out, _each(out, "logical_not", _each(out, "isnan", array)))
    if axis is None:
        return reduction(name)(out, indexing.masked(out, array, known, "known"))
    if name not in ("sum", "mean"):
        raise Refusal(f"`nan{name}` along an axis", "use `np.where` for the gaps")
    total = _sum(out, _each(out, "where", known, array, literal(0.0)), axis)
    return total if name == "sum" else _each(out, "divide", total, _sum(out, known, axis))


def _ptp(out: FunctionWriter, a: Typed, axis: Maybe = None) -> Typed:
    array = _doubles(out, a)
    return _each(out, "subtract", *(reduction(name)(out, array, axis) for name in ("max", "min")))


def _isclose(out: FunctionWriter, a: Typed, b: Typed, rtol: Maybe = None, atol: Maybe = None) -> Typed:
    return elementwise(out, _is_close, a, b, rtol or literal(1e-5), atol or literal(1e-8))


def _is_close(*numbers: Typed) -> Typed:
    if any(scalars.numeric(each).machine == "single" for each in numbers):
        raise Refusal("this function of float32", "convert the array to float64 first")
    codes = (scalars.held_as(each, "float") for each in numbers)
    return Typed(f"lib.is_close({', '.join(codes)})", number(np.bool_))


def _allclose(out: FunctionWriter, a: Typed, b: Typed, rtol: Maybe = None, atol: Maybe = None) -> Typed:
    close = _isclose(out, a, b, rtol, atol)
    return Typed((reduction("all")(out, close) if arrays.is_array(close) else close).code, number(bool))


def _bincount(out: FunctionWriter, x: Typed, weights: Maybe = None, minlength: Maybe = None) -> Typed:
    places = arrays.reusable(out, vector(out, x))
    least, most = (scalars.integer(reduction(name)(out, places)) for name in ("min", "max"))
    length = scalars.integer(minlength or literal(0))
    out.require(f"{least} >= 0 and {length} >= 0")
    result = arrays.allocated(
        out, np.float64 if weights else np.int64, [f"max({most} + 1, {length})"], "zeros"
    )
    shares = _doubles(out, weights) if weights else places
    arrays.same_sizes(out, shares.sizes, places.sizes)
    with out.loops(places.sizes) as at:
        out.emit(f"{result.code}[{places.item(at).code}] += {shares.item(at).code if weights else 1}")
    return result


METHODS: dict[str, Callable[..., Typed]] = {
    **{
        "cumsum": partial(_running, "add"),
        "cumprod": partial(_running, "multiply"),
    },
    "dot": _dot,
    "trace": lambda out, a: _sum(out, diagonal(out, a)),
}
FUNCTIONS: dict[str, Callable[..., Typed]] = {
    **{
        f"{name}.outer": partial(_outer, name)
        for name in ("add", "subtract", "multiply", "maximum", "minimum")
    },
    **{f"{name}.accumulate": partial(_running, name) for name in ("maximum", "minimum")},
    **{f"nan{name}": partial(_without_nan, name) for name in ("sum", "mean", "std", "max", "min")},
    **{"diff": _diff, "trapezoid": _trapezoid, "gradient": _gradient, "polyval": _polyval, "ptp": _ptp},
    **{"outer": partial(_outer, "multiply"), "cross": _cross, "einsum": _einsum, "average": _average},
    **{"isclose": _isclose, "allclose": _allclose, "bincount": _bincount, "convolve": _convolve},
    **{"inner": _inner, "vdot": _vdot, "tensordot": _tensordot},
}
OF_SCIPY: dict[str, Callable[..., Typed]] = {
    **{"scipy.integrate.trapezoid": _trapezoid, "scipy.integrate.cumulative_trapezoid": _running_area},
    "scipy.special.logsumexp": _log_sum_exp,
}
