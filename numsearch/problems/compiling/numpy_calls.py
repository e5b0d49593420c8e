"""The functions and methods of numpy that can be compiled. Each takes its arguments as numpy does."""

import ast
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib import import_module

import numpy as np

from numsearch.problems.compiling import (
    arrays,
    creating,
    formulas,
    indexing,
    matrices,
    scalars,
    searching,
    shaping,
    trends,
)
from numsearch.problems.compiling.arrays import Elements, elements, elementwise, in_memory
from numsearch.problems.compiling.containers import list_from, make_tuple
from numsearch.problems.compiling.creating import DTYPES, made_by, new_array, sizes_of
from numsearch.problems.compiling.finishing import define
from numsearch.problems.compiling.reductions import REDUCTIONS, axes_of, reduction
from numsearch.problems.compiling.refusal import Refusal
from numsearch.problems.compiling.scalars import literal
from numsearch.problems.compiling.ufuncs import SPECIAL, UFUNCS, of_normal, part
from numsearch.problems.compiling.value_types import (
    LENGTH_BITS,
    NONE,
    NUMPY_NUMBERS,
    ArrayType,
    TupleType,
    class_text,
    number,
)
from numsearch.problems.compiling.writer import FunctionWriter, Maybe, Typed

_SPECIAL = (
    *("gamma", "gammaln", "psi", "beta", "betaln", "gammainc", "gammaincc", "betainc", "erfinv", "erfcx"),
    *("j0", "j1", "y0", "y1", "i0", "i1", "k0", "k1", "i0e", "i1e", "jv", "yv", "iv", "kv", "ive", "kve"),
    *("exp1", "expi", "ellipk", "ellipe", "ndtri", "log_ndtr", "logit", "xlogy", "dawsn", "voigt_profile"),
    *("hyp1f1", "hyp2f1"),
)


def _reshape(out: FunctionWriter, a: Typed, *shape: Typed) -> Typed:
    """numpy gives a view where it can, so the array must be one of which it surely can."""
    array = in_memory(out, a)
    sizes = sizes_of(out, shape[0] if len(shape) == 1 else make_tuple(shape))
    out.require(f"{array.code}.flags.c_contiguous")
    roots = array.type.roots | (a.type.roots if isinstance(a.type, ArrayType) else frozenset())
    code = f"np.ascontiguousarray({array.code}).reshape({arrays.tuple_text(sizes)})"
    return Typed(code, ArrayType(array.type.dtype, arrays.shape_of(sizes), roots, view=True))


def _nonzero(out: FunctionWriter, a: Typed) -> Typed:
    array = in_memory(out, a)
    kind = ArrayType(np.int64, (None,), out.site())
    return Typed(f"np.nonzero({array.code})", TupleType((kind,) * len(array.sizes)))


def _places(out: FunctionWriter, a: Typed) -> Typed:
    array = in_memory(out, a)
    return made_by(out, f"np.argwhere({array.code})", np.int64, [None, len(array.sizes)])


def _unravelled(out: FunctionWriter, indices: Typed, shape: Typed) -> Typed:
    place, sizes = out.once(scalars.integer(indices), "place"), sizes_of(out, shape)
    out.require(f"0 <= {place} < {' * '.join(sizes)} and min(1, {', '.join(sizes)}) > 0")
    codes = (f"({place} // ({' * '.join(['1', *sizes[n + 1 :]])}) % {size})" for n, size in enumerate(sizes))
    return make_tuple([Typed(code, number(np.int64, bits=LENGTH_BITS)) for code in codes])


def _size(out: FunctionWriter, a: Typed, axis: Maybe = None) -> Typed:
    sizes = elements(out, a).sizes
    return creating.size_value(f"({' * '.join(sizes[n] for n in axes_of(out, axis, len(sizes)))})")


def _where(out: FunctionWriter, condition: Typed, *choices: Typed) -> Typed:
    is_used_up = isinstance(out.program.parent(out.at), ast.BinOp | ast.AugAssign)
    if choices and not is_used_up and not any(map(arrays.is_array, (condition, *choices))):
        raise Refusal("`np.where` of single numbers, which gives an array", "write `a if condition else b`")
    return apply(UFUNCS["where"], 3, out, condition, *choices) if choices else _nonzero(out, condition)


def _clip(out: FunctionWriter, a: Typed, min: Maybe = None, max: Maybe = None, **options: Typed) -> Typed:
    names = {"maximum": options.pop("a_min", min), "minimum": options.pop("a_max", max)}
    bounds = {name: each for name, each in names.items() if each and each.type != NONE}
    if len(bounds) == 1:
        return apply(UFUNCS[next(iter(bounds))], 2, out, a, *bounds.values(), **options)
    return apply(UFUNCS["clip"], 3, out, a, *bounds.values(), **options)


def _select(out: FunctionWriter, condlist: Typed, choicelist: Typed, default: Maybe = None) -> Typed:
    if not (condlist.parts and choicelist.parts and len(condlist.parts) == len(choicelist.parts)):
        raise Refusal("`np.select` of lists that are not written out", "write them in the call")
    result = default or literal(0)
    for test, choice in zip(condlist.parts[::-1], choicelist.parts[::-1], strict=True):
        result = _where(out, test, choice, result)
    return result


def _pairs_above(out: FunctionWriter, n: Typed, k: Maybe = None) -> Typed:
    kind = ArrayType(np.int64, (None,), out.site())
    out.require(f"{scalars.integer(n)} >= 0")
    return Typed(f"np.triu_indices({n.code}, {scalars.integer(k or literal(0))})", TupleType((kind, kind)))


def _array_equal(out: FunctionWriter, a: Typed, b: Typed) -> Typed:
    first, second = elements(out, a), elements(out, b)
    arrays.same_sizes(out, first.sizes, second.sizes)
    return Typed(reduction("all")(out, elementwise(out, UFUNCS["equal"], first, second)).code, number(bool))


def _special(name: str, out: FunctionWriter, *given: Typed) -> Typed:
    """Compiled code calls scipy's own function."""
    function = define(out, f"scipy_{name}", f"NAME = lib.special_function({name!r}, {len(given)})")

    def call(*numbers: Typed) -> Typed:
        if scalars.result_of(lambda *each: np.exp(sum(each)), *numbers).classes != {np.float64}:
            raise Refusal(f"`{name}` of such numbers", "use float64")
        codes = (scalars.held_as(each, "float") for each in numbers)
        return Typed(f"{function}({', '.join(codes)}, np.intc(0))", number(np.float64))

    if len(given) != getattr(import_module("scipy.special"), name).nin:
        raise Refusal(f"`{name}` with these arguments", "use its plainest form")
    result = elementwise(out, call, *given)
    return replace(result, costly=True) if isinstance(result, Elements) else result


def _add_at(out: FunctionWriter, a: Typed, indices: Typed, b: Typed) -> Typed:
    indexing.add_at(out, a, indices, b)
    return Typed("None", NONE)


def as_python(out: FunctionWriter, value: Typed) -> Typed:
    """`item` of one of numpy's numbers, or of an array of one."""
    if arrays.is_array(value):
        array = elements(out, value)
        arrays.same_sizes(out, array.sizes, ["1"] * len(array.sizes))
        value = array.item(["0"] * len(array.sizes))
    kind = scalars.numeric(value)
    if not kind.classes.issubset(NUMPY_NUMBERS) or kind.machine == "single":
        raise Refusal("`item` of such a number", "use `float` or `int`")
    return Typed(value.code, number(*(type(each(0).item()) for each in kind.classes), bits=kind.bits))


def as_double(value: Typed) -> Typed:
    return scalars.cast(value, np.float64)


def _tolist(out: FunctionWriter, a: Typed) -> Typed:
    array = in_memory(out, shaping.vector(out, a))
    python = number(type(array.type.dtype(0).item()))
    return list_from(
        out, f"{array.code}.astype({class_text(np.dtype(python.widest).type)})", python, is_list=False
    )


def apply(
    function: Callable[..., Typed], most: int, out: FunctionWriter, /, *given: Typed, **options: Typed
) -> Typed:
    """A ufunc. An argument beyond the `most` that it takes is its `out`."""
    targets = [*given[most:], *options.values()]
    if not given or len(targets) > 1 or options.keys() - {"out"} or not all(map(arrays.is_array, targets)):
        raise Refusal("a ufunc with these arguments", "use its plainest form")
    try:
        result = elementwise(out, function, *given[:most])
    except TypeError:
        raise Refusal("a ufunc with these arguments", "give all its operands by position") from None
    if targets:
        indexing.fill(out, targets[0], result)
    return targets[0] if targets else result


def _exp(out: FunctionWriter, x: Typed, /, *rest: Typed, **options: Typed) -> Typed:
    def of_double(each: Typed) -> Typed:
        return Typed(f"lib.exponential({each.code})", number(np.float64))

    is_long = isinstance(x.type, ArrayType) and x.type.dtype is np.float64 and None in x.type.shape
    return apply(of_double if is_long else UFUNCS["exp"], 1, out, x, *rest, **options)


def _normal(name: str, out: FunctionWriter, x: Typed, loc: Maybe = None, scale: Maybe = None) -> Typed:
    return elementwise(out, partial(of_normal, name), x, loc or literal(0.0), scale or literal(1.0))


def _round(out: FunctionWriter, a: Typed, decimals: Maybe = None) -> Typed:
    return elementwise(out, lambda x: UFUNCS["round"](x, decimals), a)


METHODS: dict[str, Callable[..., Typed]] = {
    **formulas.METHODS,
    **{name: reduction(name) for name in REDUCTIONS if name not in ("norm", "count_nonzero")},
    **{name: partial(apply, UFUNCS[name], 1) for name in ("conj", "conjugate")},
    **{"clip": _clip, "repeat": shaping.FUNCTIONS["repeat"]},
    **{
        "astype": new_array,
        "reshape": _reshape,
        "round": _round,
        "transpose": shaping.FUNCTIONS["transpose"],
    },
    **{"fill": indexing.fill, "tolist": _tolist, "nonzero": _nonzero, "item": as_python},
    **{name: shaping.FUNCTIONS[name] for name in ("squeeze", "swapaxes")},
    **searching.METHODS,
    "copy": lambda out, a: new_array(out, a),
    "ravel": lambda out, a: _reshape(out, a, literal(-1)),
    "flatten": lambda out, a: made_by(out, f"{in_memory(out, a).code}.flatten()", a.type.dtype, [None]),
}
_FUNCTIONS: dict[str, Callable[..., Typed]] = {
    **shaping.FUNCTIONS,
    **formulas.FUNCTIONS,
    **{name: partial(apply, each, getattr(getattr(np, name), "nin", 1)) for name, each in UFUNCS.items()},
    **{name: each for name, each in METHODS.items() if name not in ("fill", "tolist", "flatten", "item")},
    **creating.FUNCTIONS,
    **searching.FUNCTIONS,
    **matrices.FUNCTIONS,
    **trends.FUNCTIONS,
    **{name: partial(apply, partial(part, name), 1) for name in ("real", "imag")},
    **{"amax": reduction("max"), "amin": reduction("min"), "count_nonzero": reduction("count_nonzero")},
    **{"select": _select, "triu_indices": _pairs_above, "array_equal": _array_equal, "where": _where},
    **{"add.at": _add_at, "around": _round, "exp": _exp, "argwhere": _places, "size": _size},
    "unravel_index": _unravelled,
    "shape": lambda out, a: creating.shape_value(elements(out, a)),
}
CALLS: dict[str, Callable[..., Typed]] = {
    **formulas.OF_SCIPY,
    **{f"scipy.stats.norm.{name}": partial(_normal, name) for name in ("cdf", "sf", "pdf", "logpdf")},
    **{f"numpy.{name}": each for name, each in _FUNCTIONS.items()},
    **{f"scipy.special.{name}": partial(_special, name) for name in _SPECIAL},
    "scipy.special.jn": partial(_special, "jv"),
    "scipy.stats.norm.ppf": lambda out, q: _special("ndtri", out, q),
    **{f"scipy.special.{name}": partial(apply, each, 1) for name, each in SPECIAL.items()},
    **{
        name: partial(apply, partial(scalars.cast, dtype=kind), 1)
        for name, kind in DTYPES.items()
        if "." in name
    },
}
