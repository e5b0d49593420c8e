"""The functions and methods of numpy that can be compiled. Each takes its arguments as numpy does."""

import ast
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from importlib import import_module

import numpy as np

from numsearch.problems.compiling import arrays, formulas, indexing, scalars, shaping
from numsearch.problems.compiling.arrays import Elements, computed, elements, elementwise, in_memory
from numsearch.problems.compiling.containers import list_from, make_tuple, unpacked
from numsearch.problems.compiling.finishing import define
from numsearch.problems.compiling.inputs import written_text
from numsearch.problems.compiling.reductions import REDUCTIONS, axis_of, product, reduction
from numsearch.problems.compiling.refusal import Refusal
from numsearch.problems.compiling.scalars import literal
from numsearch.problems.compiling.ufuncs import SPECIAL, UFUNCS, of_normal, part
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
from numsearch.problems.compiling.writer import FunctionWriter, Maybe, Typed

DTYPES: dict[str, type] = {
    **{kind.__name__: np.dtype(kind).type for kind in (bool, int, float, complex)},
    **{
        f"numpy.{name}": getattr(np, name)
        for name in ("bool_", "intp", *(kind.__name__ for kind in NUMPY_NUMBERS))
    },
}


_SPECIAL = (
    *("gamma", "gammaln", "psi", "beta", "betaln", "gammainc", "gammaincc", "betainc", "erfinv", "erfcx"),
    *("j0", "j1", "y0", "y1", "i0", "i1", "k0", "k1", "i0e", "i1e", "jv", "yv", "iv", "kv", "ive", "kve"),
    *("exp1", "expi", "ellipk", "ellipe", "ndtri", "log_ndtr", "logit", "xlogy", "dawsn", "voigt_profile"),
    *("hyp1f1", "hyp2f1"),
)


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


def as_array(out: FunctionWriter, a: Typed, dtype: Maybe = None) -> Typed:
    same = isinstance(a.type, ArrayType) and _dtype(dtype, a.type.dtype) is a.type.dtype
    return a if same else _array(out, a, dtype)


def _arange(out: FunctionWriter, *bounds: Typed) -> Typed:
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


def _linspace(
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
    (size,) = _sizes(out, num or literal(50))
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
    return elementwise(out, UFUNCS["power"], literal(10.0), _linspace(out, start, stop, num))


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


def _eye(out: FunctionWriter, n: Typed, *, dtype: Maybe = None) -> Typed:
    kind, (size,) = _dtype(dtype, np.float64), _sizes(out, n)
    return computed(
        out, kind, [size, size], lambda at: scalars.cast(Typed(f"({at[0]} == {at[1]})", number(bool)), kind)
    )


def _norm(
    out: FunctionWriter, x: Typed, ord: Maybe = None, axis: Maybe = None, keepdims: Maybe = None
) -> Typed:
    if ord and ord.type != NONE:
        array = elements(out, x)
        if ord.constant not in (1, 2, np.inf) or array.type.dtype is not np.float64:
            raise Refusal("this norm", "write out its formula")
        axis_of(out, array, axis)
        if ord.constant != 2:
            sizes = elementwise(out, UFUNCS["abs"], array)
            return reduction("sum" if ord.constant == 1 else "max")(out, sizes, axis, keepdims=keepdims)
    return reduction("norm")(out, x, axis, keepdims=keepdims)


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
        array = in_memory(out, shaping.vector(out, a))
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
    is_used_up = isinstance(out.program.parent(out.at), ast.BinOp | ast.AugAssign)
    if choices and not is_used_up and not any(map(arrays.is_array, (condition, *choices))):
        raise Refusal("`np.where` of single numbers, which gives an array", "write `a if condition else b`")
    return apply(UFUNCS["where"], 3, out, condition, *choices) if choices else _nonzero(out, condition)


def _searchsorted(out: FunctionWriter, a: Typed, v: Typed, side: Maybe = None) -> Typed:
    right = side is not None and written_text(out, side) == "right"
    ordered = out.named(in_memory(out, shaping.vector(out, a))).code
    kind = number(np.int64, bits=LENGTH_BITS)
    return elementwise(out, lambda x: Typed(f"lib.insertion_point({ordered}, {x.code}, {right})", kind), v)


def _interp(out: FunctionWriter, x: Typed, xp: Typed, fp: Typed) -> Typed:
    knots, values = (
        in_memory(out, as_array(out, shaping.vector(out, each), dtype_value(np.float64))) for each in (xp, fp)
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


def _quantile(scale: float, out: FunctionWriter, a: Typed, q: Typed) -> Typed:
    values = out.named(_native("{}", None, np.float64)(out, a)).code

    def one(share: Typed) -> Typed:
        return Typed(
            f"lib.quantile({values}, {scalars.held_as(share, 'float')} / {scale})", number(np.float64)
        )

    return out.named(arrays.settled(out, elementwise(out, one, q)))


def _digitize(out: FunctionWriter, x: Typed, bins: Typed) -> Typed:
    edges = out.temporary(f"lib.increasing({in_memory(out, shaping.vector(out, bins)).code})", "edges")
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
        bins = _linspace(out, low, high, scalars.arithmetic("+", bins, literal(1)))
    elif weights:  # numpy then takes differences of a running sum.
        raise Refusal("a histogram with edges and weights", "give the number of bins and their range")
    edges = in_memory(out, shaping.vector(out, bins))
    shares = out.named(_native("{}", None, np.float64)(out, weights)).code if weights else "None"
    out.require(f"len({shares if weights else edges.code}) {f'== len({values.code})' if weights else '> 1'}")
    counts = arrays.allocated(out, np.float64 if weights else np.int64, [f"({edges.sizes[0]} - 1)"], "zeros")
    out.emit(f"lib.histogram({values.code}, {edges.code}, {shares}, {counts.code})")
    return make_tuple([arrays.settled(out, each) for each in (counts, edges)])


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


def _small_solution(out: FunctionWriter, matrix: Elements, right: Typed) -> Typed:
    if matrix.sizes == ("2", "2"):
        (a, b), (c, d) = ([out.once(matrix.item([i, j]).code) for j in "01"] for i in "01")
        size = out.temporary(f"{a} * {d} - {b} * {c}", "determinant")
        out.require(f"max(1e-6 * abs({a} * {d}), 1e-290) < abs({size}) < np.inf")
        rows = f"(({d} / {size}, -{b} / {size}), (-{c} / {size}, {a} / {size}))"
        return product(out, Typed(rows, replace(matrix.type, roots=frozenset(), packed=True)), right)
    result = arrays.copied(out, elements(out, right))
    arrays.same_sizes(out, result.sizes[:1], matrix.sizes[:1])
    columns = result.code + "[:, None]" * (len(result.sizes) == 1)
    out.emit(f"lib.eliminated({arrays.copied(out, matrix).code}, {columns})")
    return result


def _linear(name: str, out: FunctionWriter, *operands: Typed) -> Typed:
    kinds = [each.type for each in operands if isinstance(each.type, ArrayType) and len(each.type.shape) < 3]
    is_real = len(kinds) == len(operands) == 1 + (name == "solve") and {k.dtype for k in kinds} == {
        np.float64
    }
    if name in ("inv", "solve") and is_real and kinds[0].shape in [(n, n) for n in range(1, 7)]:
        right = operands[1] if name == "solve" else _eye(out, literal(kinds[0].shape[0] or 0))
        return _small_solution(out, elements(out, operands[0]), right)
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


def _add_at(out: FunctionWriter, a: Typed, indices: Typed, b: Typed) -> Typed:
    indexing.add_at(out, a, indices, b)
    return Typed("None", NONE)


def as_python(out: FunctionWriter, value: Typed) -> Typed:
    """`item` of one of numpy's numbers."""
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
    **{"astype": _array, "reshape": _reshape, "round": _round, "transpose": shaping.FUNCTIONS["transpose"]},
    **{"fill": indexing.fill, "tolist": _tolist, "nonzero": _nonzero, "searchsorted": _searchsorted},
    "copy": lambda out, a: _array(out, a),
    "ravel": lambda out, a: _reshape(out, a, literal(-1)),
    "flatten": lambda out, a: _made(out, f"{in_memory(out, a).code}.flatten()", a.type.dtype, [None]),
    "argsort": _native("lib.untied_order({})", np.int64),
}
_FUNCTIONS: dict[str, Callable[..., Typed]] = {
    **shaping.FUNCTIONS,
    **formulas.FUNCTIONS,
    **{name: partial(apply, each, getattr(getattr(np, name), "nin", 1)) for name, each in UFUNCS.items()},
    **{name: each for name, each in METHODS.items() if name not in ("fill", "tolist", "flatten")},
    **{name: partial(_filled, name) for name in ("zeros", "ones", "empty")},
    **{f"{name}_like": partial(_like, name) for name in ("zeros", "ones", "empty")},
    **{f"linalg.{name}": partial(_linear, name) for name in ("inv", "solve", "det", "cholesky")},
    **{"percentile": partial(_quantile, 100.0), "quantile": partial(_quantile, 1.0), "logspace": _logspace},
    **{"digitize": _digitize, "histogram": _histogram, "select": _select, "triu_indices": _pairs_above},
    **{"array_equal": _array_equal, "unique": _native("np.unique(lib.comparable({}))", None)},
    **{name: partial(apply, partial(part, name), 1) for name in ("real", "imag")},
    **{"amax": reduction("max"), "amin": reduction("min"), "count_nonzero": reduction("count_nonzero")},
    **{"full": _full, "full_like": _full_like, "array": _array, "asarray": as_array, "arange": _arange},
    **{"linspace": _linspace, "eye": _eye, "identity": _eye, "matmul": product, "linalg.norm": _norm},
    **{"where": _where, "interp": _interp, "median": _median, "add.at": _add_at, "around": _round},
    **{"ndarray": partial(_filled, "empty"), "exp": _exp},
    "sort": _native("np.sort(lib.comparable({}))", None),
    "flatnonzero": _native("np.flatnonzero({})", np.int64, *NUMPY_NUMBERS),
}
CALLS: dict[str, Callable[..., Typed]] = {
    **{f"scipy.stats.norm.{name}": partial(_normal, name) for name in ("cdf", "sf", "pdf")},
    **{f"numpy.{name}": each for name, each in _FUNCTIONS.items()},
    **{f"scipy.special.{name}": partial(_special, name) for name in _SPECIAL},
    "scipy.stats.norm.ppf": lambda out, q: _special("ndtri", out, q),
    **{f"scipy.special.{name}": partial(apply, each, 1) for name, each in SPECIAL.items()},
    **{
        name: partial(apply, partial(scalars.cast, dtype=kind), 1)
        for name, kind in DTYPES.items()
        if "." in name
    },
}
