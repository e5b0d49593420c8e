"""Python's own functions that can be compiled."""

import ast
import sys
from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial

from numsearch.problems.compiling import (
    arrays,
    container_methods,
    containers,
    creating,
    ordering,
    records,
    scalars,
    strings,
    tables,
    ufuncs,
)
from numsearch.problems.compiling.containers import converted
from numsearch.problems.compiling.inputs import STRICT
from numsearch.problems.compiling.iteration import all_items, as_table, destructured, each_item, listed
from numsearch.problems.compiling.refusal import Refusal
from numsearch.problems.compiling.scalars import held_as, literal, numeric
from numsearch.problems.compiling.value_types import (
    BOOL,
    DEQUE,
    FLOAT,
    PENDING,
    PYTHON_NUMBERS,
    ArrayType,
    DictType,
    ListType,
    OutsideType,
    TupleType,
    in_words,
    is_string,
    is_text,
    joined,
    number,
)
from numsearch.problems.compiling.writer import FunctionWriter, Typed, usable


def tabled(out: FunctionWriter, maker: str, node: ast.expr | None = None) -> Typed:
    """A new set or counter."""
    table = out.named(containers.empty(out, DictType(out.site(), maker)), "table")
    if node is not None:
        if (
            maker == "Counter"
            and isinstance(node, ast.Name)
            and isinstance(as_table(out, out.value(node)).type, DictType)
        ):
            raise Refusal("a counter made from a dictionary", "make it before the loop")
        with each_item(out, node) as item:
            item = out.named(item, "key")
            count = (
                scalars.arithmetic("+", containers.lookup(out, table, item), literal(1))
                if maker == "Counter"
                else None
            )
            containers.set_item(out, table, item, count or literal(True))
    return table


def _tabled(maker: str, out: FunctionWriter, items: ast.expr | None = None, /) -> Typed:
    return tabled(out, maker, items)


def _list(out: FunctionWriter, items: ast.expr | None = None, /) -> Typed:
    return listed(out, items) if items else containers.make_list(out, [])


def _default_dict(out: FunctionWriter, factory: ast.expr) -> Typed:
    program, name = out.program, out.program.meaning(factory)
    if name in ("int", "float", "list", "set", "dict", "collections.Counter", "collections.deque"):
        return containers.empty(out, DictType(out.site(), "defaultdict", "imported." * ("." in name) + name))
    if not isinstance(factory, ast.Lambda) or not all(
        program.owner(each) is program.tree and each.id not in out.variables
        for each in program.all(ast.Name, factory)
    ):
        raise Refusal("such a `defaultdict`", "give it a type, or a lambda that uses none of your variables")
    return containers.empty(out, DictType(out.site(), "defaultdict", ast.unparse(factory), factory.body))


def _deque(out: FunctionWriter, items: ast.expr | None = None, *, maxlen: ast.expr | None = None) -> Typed:
    empty = ListType(frozenset(DEQUE + root for root in out.site()))
    if maxlen:
        loops = (each for each in out.program.ancestors(maxlen) if isinstance(each, ast.For | ast.While))
        limit = out.value(maxlen)
        if items or out.caller or (limit.constant is None and any(loops)):
            raise Refusal("such a deque with `maxlen`", "make it empty, before the loop")
        limit = Typed(out.temporary(scalars.integer(limit), "most"), limit.type)
        out.require(f"{limit.code} >= 0")
        out.assembly.limits.update(dict.fromkeys(empty.roots, limit))
    return listed(out, items, DEQUE) if items else containers.empty(out, empty)


def _dict(out: FunctionWriter, source: ast.expr | None = None, /) -> Typed:
    table = out.named(containers.empty(out, DictType(out.site())), "table")
    if source is None:
        return table
    gives_pairs = out.program.is_call(source, "zip", "enumerate", "sorted") or ast.unparse(source).endswith(
        ".items()"
    )
    if not (gives_pairs or isinstance(source, ast.GeneratorExp | ast.ListComp)):
        source = ast.copy_location(ast.Call(ast.Attribute(source, "items", ast.Load()), [], []), source)
    with each_item(out, source) as pair:
        containers.set_item(out, table, *destructured(out, pair, 2))
    return table


def _tuple(out: FunctionWriter, items: Typed) -> Typed:
    is_written = items.parts is not None and not getattr(items.type, "names", None)
    return containers.make_tuple(items.parts or () if is_written else all_items(out, items))


def _integer(out: FunctionWriter, value: Typed) -> Typed:
    if is_string(value.type):
        return strings.worked_out(out, value, "int(text)", number(int))
    return ufuncs.to_integer("", value)


def _total(symbol: str, out: FunctionWriter, iterable: ast.expr, start: ast.expr | None = None) -> Typed:
    first, key = out.value(start) if start else literal(int(symbol == "*")), (out.key, iterable, "total")
    if isinstance(out.assembly.facts.get((key, "array")), ArrayType):
        return _array_total(symbol, out, iterable, first, (key, "array"))
    kind = out.assembly.learn(key, numeric(first))
    # From 3.12, Python adds its own floats with a correction.
    if sys.version_info >= (3, 12) and symbol == "+" and float in numeric(Typed("", kind)).free:
        terms = listed(out, iterable)
        item = Typed("item", containers.item_type(out, terms.type))
        kind = out.assembly.learn(key, scalars.arithmetic("+", Typed("total", kind), item).type)
        floats = f"[{held_as(first, 'float')}] + [{held_as(item, 'float')} for item in {terms.code}]"
        return Typed(f"lib.exact(lib.exact_sum({floats}))", kind)
    total = Typed(out.temporary(converted(out, first, kind), "total"), kind)
    with each_item(out, iterable) as item:
        if arrays.is_array(item):
            out.assembly.learn((key, "array"), _combined(symbol, out, first, item).type)
        new = scalars.arithmetic(symbol, total, item)
        out.emit(f"{total.code} = {converted(out, new, out.assembly.learn(key, new.type))}")
    return total


def _combined(symbol: str, out: FunctionWriter, total: Typed, item: Typed) -> Typed:
    return arrays.settled(out, arrays.elementwise(out, partial(scalars.arithmetic, symbol), total, item))


def _array_total(symbol: str, out: FunctionWriter, iterable: ast.expr, first: Typed, key: Hashable) -> Typed:
    kind = out.assembly.facts[key]
    total, is_empty = (
        Typed(out.temporary(containers.sample(out, kind), "total"), kind),
        out.temporary("True", "first"),
    )
    with each_item(out, iterable, keeps=False) as item:
        for head, old in ((f"if {is_empty}:", first), ("else:", total)):
            with out.indented(head):
                new = _combined(symbol, out, old, item)
                usable(out.assembly.learn(key, new.type))
                out.emit(f"{total.code}, {is_empty} = {new.code}, False")
    out.require(f"not {is_empty}")
    return total


def _exact_sum(out: FunctionWriter, iterable: ast.expr) -> Typed:
    terms = out.temporary("[0.0]", "items")
    with each_item(out, iterable) as item:
        out.emit(f"{terms}.append({held_as(item, 'float')})")
    return Typed(f"lib.exact_sum({terms})", FLOAT)


def _decided(by: bool, out: FunctionWriter, iterable: ast.expr) -> Typed:
    """`any` or `all`, which look no further than the item that decides."""
    if isinstance(iterable, ast.GeneratorExp) and (
        len(iterable.generators) > 1
        or "itertools" in out.program.meaning(getattr(iterable.generators[0].iter, "func", iterable))
    ):
        raise Refusal("`any` or `all` over nested loops", "write the loops out")
    result = out.temporary(str(not by), "found")
    with each_item(out, iterable) as item, out.indented(f"if {'' if by else 'not '}{held_as(item, 'bool')}:"):
        out.emit(f"{result} = {by}")
        if not isinstance(iterable, ast.ListComp):
            out.emit("break")
    return Typed(result, BOOL)


def _first(out: FunctionWriter, items: ast.expr, default: ast.expr | None = None, /) -> Typed:
    """`next` of a generator that is written in the call."""
    if (
        not isinstance(items, ast.GeneratorExp)
        or len(items.generators) > 1
        or "itertools" in out.program.meaning(getattr(items.generators[0].iter, "func", items))
    ):
        raise Refusal("such a `next`", "write a loop with `break`")
    otherwise = out.named(containers.as_label(out.value(default))) if default else None
    key, found = (out.key, items, "first"), out.temporary("False", "found")
    kind = out.assembly.facts.get(key, PENDING)
    name = out.temporary(containers.sample(out, kind), "first")
    with each_item(out, items) as item:
        kind = out.assembly.learn(key, (item := containers.as_label(item)).type)
        out.emit(f"{name}, {found} = {converted(out, item, kind)}, True")
        out.emit("break")
    if otherwise is None:
        out.require(found)
        return Typed(name, kind)
    both = usable(joined(kind, otherwise.type))
    return Typed(
        f"({converted(out, Typed(name, kind), both)} if {found} else {converted(out, otherwise, both)})", both
    )


def _length(out: FunctionWriter, value: Typed) -> Typed:
    kind = usable((value := as_table(out, value)).type)
    if isinstance(kind, TupleType):
        return literal(len(kind.items))
    if arrays.is_array(value):
        return creating.size_value(arrays.elements(out, value).sizes[0])
    if isinstance(kind, OutsideType) and kind.seen[0][0] in ("DataFrame", "Series"):
        return records.table_length(out, kind)
    if not (isinstance(kind, ListType | DictType) or is_text(kind)):
        raise Refusal(f"the length of {in_words(kind)}", "work it out before the loop")
    return containers.length(value)


def _float(out: FunctionWriter, node: ast.expr) -> Typed:
    if (
        isinstance(node, ast.Constant)
        and isinstance(node.value, str)
        and node.value.lower().lstrip("+-") in ("inf", "nan")
    ):
        return literal(float(node.value))
    return Typed(held_as(out.value(node), "float"), FLOAT)


def _complex(out: FunctionWriter, real: Typed, imag: Typed | None = None) -> Typed:
    code = (
        f"complex({held_as(real, 'float')}, {held_as(imag, 'float')})" if imag else held_as(real, "complex")
    )
    return Typed(code, number(complex))


def _round(out: FunctionWriter, value: Typed, digits: Typed | None = None) -> Typed:
    if digits is None:
        return ufuncs.to_integer("rint", value)
    kind, as_numpy = numeric(value), ufuncs.UFUNCS["round"](value, digits)
    if kind.classes.isdisjoint(PYTHON_NUMBERS):
        return as_numpy
    code = value.code if kind.machine == "int" else f"lib.rounded({value.code}, 1e{digits.constant})"
    if kind.classes - {int, float} and kind.machine != "int":  # Python and numpy differ near ties.
        if len(kind.free) > 1:
            out.assembly.choose(STRICT)
        if not any(each in PYTHON_NUMBERS for each in kind.free) and all(
            round(v, digits.constant) == v for _, v in kind.fixed
        ):
            return Typed(as_numpy.code, kind)
        out.require(f"{code} == {as_numpy.code}")
    fixed = frozenset((each, round(v, digits.constant)) for each, v in kind.fixed)
    return Typed(code, replace(kind, fixed=fixed))


def _distance(out: FunctionWriter, p: Typed, q: Typed) -> Typed:
    if not (
        isinstance(p.type, TupleType)
        and isinstance(q.type, TupleType)
        and len(p.type.items) == len(q.type.items) > 1
    ):
        raise Refusal("`math.dist` of anything but tuples", "use `np.linalg.norm`")
    ends = (
        [Typed(held_as(each, "float"), FLOAT) for each in containers.unpacked(out, end)] for end in (p, q)
    )
    return ufuncs.MATH["hypot"](*map(partial(scalars.arithmetic, "-"), *ends))


def _is_missing(missing: bool, out: FunctionWriter, value: Typed) -> Typed:
    """pandas's `isna` or `notna`. A string that goes in is never missing."""
    if containers.is_label(value.type):
        return Typed(str(not missing), BOOL)
    return Typed(f"({'' if missing else 'not '}{ufuncs.MATH['isnan'](value).code})", BOOL)


def _divmod(out: FunctionWriter, a: Typed, b: Typed) -> Typed:
    return containers.make_tuple([scalars.arithmetic(symbol, a, b) for symbol in ("//", "%")])


def _of_numbers(
    function: Callable[..., Typed], out: FunctionWriter, *values: Typed, **options: Typed
) -> Typed:
    try:
        return function(*values, **options)
    except TypeError:
        raise Refusal("a function of `math` with these arguments", "use its plainest form") from None


def _bisect(right: bool, out: FunctionWriter, items: Typed, value: Typed) -> Typed:
    item = (
        number(items.type.dtype)
        if isinstance(items.type, arrays.ArrayType)
        else containers.item_type(out, items.type)
    )
    if numeric(Typed("", item)).machine != numeric(value).machine:
        raise Refusal("a search among numbers of another type", "keep to one type")
    return Typed(
        f"lib.insertion_point({arrays.settled(out, items).code}, {value.code}, {right})", containers.LENGTH
    )


OF_NODES: dict[str, Callable[..., Typed]] = {
    **{
        "max": partial(ordering.extreme, ">"),
        "min": partial(ordering.extreme, "<"),
        "collections.deque": _deque,
    },
    **{"sum": partial(_total, "+"), "math.prod": partial(_total, "*"), "math.fsum": _exact_sum},
    **{
        "any": partial(_decided, True),
        "all": partial(_decided, False),
        "sorted": ordering.in_order,
        "float": _float,
    },
    **{"set": partial(_tabled, "set"), "collections.Counter": partial(_tabled, "Counter")},
    **{"collections.defaultdict": _default_dict, "list": _list, "next": _first},
    **{"dict": _dict, "pandas.DataFrame": tables.data_frame, "pandas.Series": tables.series},
}
"""These are given their arguments unevaluated."""
OF_VALUES: dict[str, Callable[..., Typed]] = {
    **{f"math.{name}": partial(_of_numbers, each) for name, each in ufuncs.MATH.items()},
    **{f"cmath.{name}": partial(_of_numbers, each) for name, each in ufuncs.CMATH.items()},
    **{
        f"pandas.{name}": partial(_is_missing, name.startswith("is"))
        for name in ("isna", "isnull", "notna", "notnull")
    },
    **{"math.dist": _distance, "len": _length, "complex": _complex, "round": _round, "divmod": _divmod},
    **{"heapq.heappush": container_methods.heap_push, "heapq.heappop": container_methods.heap_pop},
    **{f"bisect.bisect{end}": partial(_bisect, end != "_left") for end in ("", "_left", "_right")},
    "abs": lambda out, x: (
        arrays.elementwise(out, scalars.absolute, x) if arrays.is_array(x) else scalars.absolute(x)
    ),
    **{"int": _integer, "tuple": _tuple},
    "str": strings.converted,
    "bool": lambda out, x: Typed(held_as(x, "bool"), BOOL),
    "pow": lambda out, a, b: scalars.arithmetic("**", a, b),
    "ord": lambda out, x: Typed(f"lib.within({strings.letter(out, x)}, 1, 127)", number(int, bits=7)),
}
