"""Python's own functions that can be compiled."""

import ast
import sys
from collections.abc import Callable
from functools import partial

from numsearch.problems.compiling import arrays, containers, functions, numpy_calls, records, scalars, ufuncs
from numsearch.problems.compiling.containers import converted, held
from numsearch.problems.compiling.iteration import as_table, each_item
from numsearch.problems.compiling.refusal import Refusal
from numsearch.problems.compiling.scalars import held_as, literal, numeric
from numsearch.problems.compiling.value_types import (
    BOOL,
    FLOAT,
    PENDING,
    DictType,
    ListType,
    OutsideType,
    TupleType,
    in_words,
    is_text,
    number,
)
from numsearch.problems.compiling.writer import FunctionWriter, Typed, usable


def listed(out: FunctionWriter, node: ast.expr) -> Typed:
    """A new list of the items."""
    kind = ListType(out.site())
    name = out.temporary(containers.empty(out, kind).code, "items")
    with each_item(out, node) as item:
        out.emit(f"{name}.append({containers.put_in(out, kind, item)})")
    return Typed(name, kind)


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


def _default_dict(out: FunctionWriter, factory: ast.expr) -> Typed:
    if (name := out.program.meaning(factory)) not in ("int", "float", "list"):
        raise Refusal("such a `defaultdict`", "use one of int, float or list")
    return containers.empty(out, DictType(out.site(), "defaultdict", name))


def _total(symbol: str, out: FunctionWriter, iterable: ast.expr, start: ast.expr | None = None) -> Typed:
    first, key = out.value(start) if start else literal(int(symbol == "*")), (out.key, iterable, "total")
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
        new = scalars.arithmetic(symbol, total, item)
        out.emit(f"{total.code} = {converted(out, new, out.assembly.learn(key, new.type))}")
    return total


def _exact_sum(out: FunctionWriter, iterable: ast.expr) -> Typed:
    terms = out.temporary("[0.0]", "items")
    with each_item(out, iterable) as item:
        out.emit(f"{terms}.append({held_as(item, 'float')})")
    return Typed(f"lib.exact_sum({terms})", FLOAT)


def _extreme(name: str, out: FunctionWriter, *nodes: ast.expr, key: ast.expr | None = None) -> Typed:
    if len(nodes) != 1:
        if key or not nodes:
            raise Refusal(f"`{name}` of several arguments with a key", "put them in a list")
        result, *others = map(out.value, nodes)
        for other in others:
            result = scalars.extreme(name, result, other)
        return result
    facts, roles = out.assembly.facts, ("best", "rank")[: 1 + bool(key)]
    kinds = [facts.get((out.key, nodes[0], role), PENDING) for role in roles]
    names = [
        out.temporary(containers.sample(out, kind), role) for kind, role in zip(kinds, roles, strict=True)
    ]
    first, ranking = out.temporary("True", "first"), key and out.value(key)
    with each_item(out, nodes[0]) as item:
        values = [out.named(item)]
        values += [out.named(functions.call(out, ranking, values, {}))] if ranking else []
        kinds = [
            out.assembly.learn((out.key, nodes[0], role), v.type)
            for role, v in zip(roles, values, strict=True)
        ]
        better = scalars.comparison(">" if name == "max" else "<", values[-1], Typed(names[-1], kinds[-1]))
        with out.indented(f"if {first} or {better.code}:"):
            codes = [converted(out, *pair) for pair in zip(values, kinds, strict=True)]
            out.emit(f"{', '.join([*names, first])} = {', '.join([*codes, 'False'])}")
    out.require(f"not {first}")
    return Typed(names[0], kinds[0])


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


def _sorted(out: FunctionWriter, iterable: ast.expr) -> Typed:
    items = listed(out, iterable)
    containers.orderable(out, "", held(out, items.type))
    out.emit(f"{items.code} = lib.in_order({items.code})")
    return items


def _length(out: FunctionWriter, value: Typed) -> Typed:
    kind = usable(as_table(out, value).type)
    if isinstance(kind, TupleType):
        return literal(len(kind.items))
    if arrays.is_array(value):
        return numpy_calls.size_value(arrays.elements(out, value).sizes[0])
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
    if not numeric(value).classes.isdisjoint({float, bool}):
        raise Refusal(
            "`round` of a float to decimals, which Python does in decimal,",
            "use `np.round`, or round after the loop",
        )
    return ufuncs.UFUNCS["round"](value, digits)


def _divmod(out: FunctionWriter, a: Typed, b: Typed) -> Typed:
    return containers.make_tuple([scalars.arithmetic(symbol, a, b) for symbol in ("//", "%")])


def _of_numbers(function: Callable[..., Typed], out: FunctionWriter, *values: Typed) -> Typed:
    return function(*values)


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
    **{name: partial(_extreme, name) for name in ("max", "min")},
    **{"sum": partial(_total, "+"), "math.prod": partial(_total, "*"), "math.fsum": _exact_sum},
    **{"any": partial(_decided, True), "all": partial(_decided, False), "sorted": _sorted, "float": _float},
    "set": lambda out, items=None: tabled(out, "set", items),
    "collections.defaultdict": _default_dict,
    "collections.Counter": lambda out, items=None, /: tabled(out, "Counter", items),
    "list": lambda out, items=None: listed(out, items) if items else containers.make_list(out, []),
    "dict": lambda out: containers.empty(out, DictType(out.site())),
}
"""These are given their arguments unevaluated."""
OF_VALUES: dict[str, Callable[..., Typed]] = {
    **{f"math.{name}": partial(_of_numbers, each) for name, each in ufuncs.MATH.items()},
    **{f"cmath.{name}": partial(_of_numbers, each) for name, each in ufuncs.CMATH.items()},
    **{"len": _length, "complex": _complex, "round": _round, "divmod": _divmod},
    **{"heapq.heappush": containers.heap_push, "heapq.heappop": containers.heap_pop},
    **{f"bisect.bisect{end}": partial(_bisect, end != "_left") for end in ("", "_left", "_right")},
    "abs": lambda out, x: (
        arrays.elementwise(out, scalars.absolute, x) if arrays.is_array(x) else scalars.absolute(x)
    ),
    "int": lambda out, x: ufuncs.to_integer("", x),
    "bool": lambda out, x: Typed(held_as(x, "bool"), BOOL),
    "pow": lambda out, a, b: scalars.arithmetic("**", a, b),
    "ord": lambda out, x: (
        Typed(f"lib.within({x.code}, 0, {sys.maxunicode})", number(int, bits=21))
        if containers.is_label(x.type)
        else _length(out, literal(0))
    ),
}
