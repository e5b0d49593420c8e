"""Sorting, and the order of tuples and strings."""

import ast

from numsearch.problems.compiling import arrays, containers, functions, scalars, strings
from numsearch.problems.compiling.containers import converted, held
from numsearch.problems.compiling.iteration import as_table, each_item, listed
from numsearch.problems.compiling.refusal import Refusal
from numsearch.problems.compiling.value_types import (
    BOOL,
    NONE,
    ListType,
    NumberType,
    TupleType,
    in_words,
    is_string,
    joined,
)
from numsearch.problems.compiling.writer import FunctionWriter, Typed, usable


def _numbers(out: FunctionWriter, value: Typed) -> list[str]:
    """Numbers whose order, one after the other, is the value's."""
    kind = usable(value.type)
    if isinstance(kind, TupleType) and not kind.maker:
        return [code for part in containers.unpacked(out, value) for code in _numbers(out, part)]
    if is_string(kind):
        return [strings.rank(out, value)]
    if not isinstance(kind, NumberType) or kind.machine == "complex":
        raise Refusal(f"an order in which {in_words(kind)} takes part", "give a `key` of numbers")
    return [value.code]


def compared(out: FunctionWriter, symbol: str, left: Typed, right: Typed) -> Typed:
    if isinstance(left.type, NumberType) or isinstance(right.type, NumberType):
        return scalars.comparison(symbol, left, right)
    left, right = containers.as_label(left), containers.as_label(right)
    kind = usable(joined(left.type, right.type))
    sides = [_numbers(out, Typed(converted(out, each, kind), kind)) for each in (left, right)]
    if len(sides[0]) == 1:
        return Typed(f"({sides[0][0]} {symbol} {sides[1][0]})", BOOL)
    first, second = map(arrays.tuple_text, sides)
    return Typed(f"(lib.without_nan({first}) {symbol} lib.without_nan({second}))", BOOL)


def ranked(out: FunctionWriter, key: ast.expr | None, item: Typed) -> Typed:
    """What a `key` makes of an item."""
    match key:
        case None:
            return item
        case ast.Attribute(attr="get" | "__getitem__"):
            table = as_table(out, out.value(key.value))
            if isinstance(table.type, containers.DictType) and not table.type.factory:
                return containers.lookup(out, table, item)
        case ast.Name() if out.program.meaning(key) == "abs":
            return scalars.absolute(item)
        case ast.Call(args=[ast.Constant(value=int() as n)]) if out.program.is_call(
            key, "operator.itemgetter"
        ):
            if isinstance(item.type, TupleType) and not item.type.maker and n < len(item.type.items):
                return containers.unpacked(out, item)[n]
    return functions.call(out, out.value(key), [item], {})


def picked(out: FunctionWriter, symbol: str, first: Typed, second: Typed) -> Typed:
    """The second if it is beyond the first, as Python's `max` and `min` choose."""
    if isinstance(first.type, NumberType):
        return scalars.extreme("max" if symbol == ">" else "min", first, second)
    first, second = (out.named(containers.as_label(each)) for each in (first, second))
    kind, test = usable(joined(first.type, second.type)), compared(out, symbol, second, first).code
    return Typed(f"({converted(out, second, kind)} if {test} else {converted(out, first, kind)})", kind)


def in_order(
    out: FunctionWriter, iterable: ast.expr, *, key: ast.expr | None = None, reverse: ast.expr | None = None
) -> Typed:
    """`sorted`. Each item's place goes last in its key, so that equal ones keep their order."""
    if isinstance(iterable, ast.Tuple | ast.List) and len(iterable.elts) == 2 and not (key or reverse):
        a, b = (out.named(containers.as_label(out.value(each))) for each in iterable.elts)
        kind, swap = usable(joined(a.type, b.type)), out.temporary(compared(out, "<", b, a).code, "swap")
        one, other = converted(out, a, kind), converted(out, b, kind)
        pair = f"({other} if {swap} else {one})", f"({one} if {swap} else {other})"
        return containers.make_list(out, [Typed(code, kind) for code in pair])
    items, sign = listed(out, iterable), f"(-1 if {out.truth(reverse)} else 1)" if reverse else ""
    kind = containers.item_type(out, items.type)
    if isinstance(kind, NumberType) and not (key or reverse):
        return containers.list_from(out, f"lib.in_order({containers.orderable(out, items.code, kind)})", kind)
    keys, place, item = out.fresh("keys"), out.fresh("place"), out.fresh("item")
    with out.aside() as lines:
        codes = (
            *_numbers(out, out.named(ranked(out, key, Typed(item, kind)))),
            f"{sign} * " * bool(sign) + place,
        )
    out.emit(f"{keys} = []")
    with out.indented(f"for {place}, {item} in enumerate({items.code}):"):
        out.put([*lines, f"{keys}.append(lib.without_nan({arrays.tuple_text(codes)}))"])
    order = f"lib.in_order({keys})" + f"[::{sign}]" * bool(sign)
    return containers.list_from(out, f"[{items.code}[abs({item}[-1])] for {item} in {order}]", kind)


def sort(out: FunctionWriter, owner: ast.expr, **options: ast.expr) -> Typed:
    items = out.value(owner)
    assert isinstance(items.type, ListType)
    if options.keys() - {"key", "reverse"} or out.program.all(ast.Call, owner):
        raise Refusal("such a `sort`", "put the list in a variable first")
    new = containers.list_from(out, in_order(out, owner, **options).code, held(out, items.type), items.type)
    out.stored(items.type.roots)
    out.emit(f"{items.code}[:] = {new.code}")
    return Typed("None", NONE)


def extreme(
    symbol: str,
    out: FunctionWriter,
    *nodes: ast.expr,
    key: ast.expr | None = None,
    default: ast.expr | None = None,
) -> Typed:
    """Python's `max` or `min`."""
    if len(nodes) != 1:
        if key or default or not nodes:
            raise Refusal("`max` or `min` of several arguments with a key", "put them in a list")
        result, *others = map(out.value, nodes)
        for other in others:
            result = picked(out, symbol, result, other)
        return result
    places = [(out.key, nodes[0], role) for role in ("best", "rank")[: 1 + bool(key)]]
    kinds = [out.assembly.facts.get(place, containers.PENDING) for place in places]
    names = [out.temporary(containers.sample(out, k), p[-1]) for k, p in zip(kinds, places, strict=True)]
    first = out.temporary("True", "first")
    with each_item(out, nodes[0]) as item:
        values = [out.named(containers.as_label(item))]
        values += [out.named(ranked(out, key, values[0]))] if key else []
        kinds = [usable(out.assembly.learn(p, v.type)) for p, v in zip(places, values, strict=True)]
        better = compared(out, symbol, values[-1], Typed(names[-1], kinds[-1]))
        with out.indented(f"if {first} or {better.code}:"):
            codes = [converted(out, *pair) for pair in zip(values, kinds, strict=True)]
            out.emit(f"{', '.join([*names, first])} = {', '.join([*codes, 'False'])}")
    if default is None:
        out.require(f"not {first}")
        return Typed(names[0], kinds[0])
    kind = usable(joined(kinds[0], (otherwise := out.value(default)).type))
    best = converted(out, Typed(names[0], kinds[0]), kind)
    return Typed(f"({converted(out, otherwise, kind)} if {first} else {best})", kind)
