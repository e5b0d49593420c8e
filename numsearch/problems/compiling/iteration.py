"""What a loop or a comprehension can go through, and how its items reach their variables."""

import ast
import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import replace

from numsearch.problems.compiling import (
    arrays,
    containers,
    functions,
    indexing,
    loose_records,
    records,
    scalars,
    strings,
    times,
    variables,
)
from numsearch.problems.compiling.refusal import Refusal
from numsearch.problems.compiling.value_types import (
    COUNTER_BITS,
    LABEL,
    LENGTH,
    NARROW,
    ArrayType,
    DictType,
    ListType,
    OutsideType,
    Static,
    TupleType,
    Type,
    in_words,
    is_text,
    joined,
    number,
)
from numsearch.problems.compiling.writer import FunctionWriter, Typed, usable
from numsearch.programs.names import Comprehension, names_in

_MOST_UNPACKED = 24


def as_table(out: FunctionWriter, value: Typed) -> Typed:
    """A dictionary with computed keys goes in whole, and a string that is taken apart as text."""
    if isinstance(value.type, OutsideType) and value.type.seen[0][0] == "dict":
        out.assembly.choose(("table", value.type.path))
    if isinstance(value.type, TupleType) and value.type.maker == "dict":
        out.assembly.choose(("table", *value.type.names))
    return strings.as_text(out, value)


def items(out: FunctionWriter, node: ast.expr) -> Typed:
    """The code of something that Numba can go through, with the type of its items."""
    program = out.program
    match node:
        case ast.Call(args=[_, *_], keywords=[]) if program.is_call(node, "range") and len(node.args) <= 3:
            return _range([out.value(each) for each in node.args])
        case ast.Call(args=[ast.Call(args=[_] | [_, _] as bounds) as inner]) if program.is_call(
            node, "reversed"
        ) and program.is_call(inner, "range"):
            start, stop = [scalars.literal(0), *map(out.value, bounds)][-2:]
            one = scalars.literal(1)
            return _range(
                [scalars.arithmetic("-", stop, one), scalars.arithmetic("-", start, one), scalars.literal(-1)]
            )
        case ast.Call(args=[inner]) if program.is_call(node, "reversed"):
            value = strings.as_text(out, out.value(inner))
            if isinstance(value.type, ListType | ArrayType) or is_text(value.type):
                found = _items_of(out, value)
                return Typed(f"{found.code}[::-1]", found.type)
        case ast.Call(args=[inner, *rest], keywords=[] | [ast.keyword(arg="start")]) if program.is_call(
            node, "enumerate"
        ):
            first = [out.value(each) for each in (*rest, *(k.value for k in node.keywords))]
            found, bits = items(out, inner), max([COUNTER_BITS, *(scalars.numeric(n).bits for n in first)])
            code = f"enumerate({', '.join([found.code, *map(scalars.integer, first)])})"
            return Typed(code, TupleType((number(int, bits=bits), found.type)))
        case ast.Call(args=[_, *_], keywords=[] | [ast.keyword(arg="strict", value=ast.Constant())]) if (
            program.is_call(node, "zip")
        ):
            parts = [items(out, each) for each in node.args]
            if any(ast.literal_eval(keyword.value) for keyword in node.keywords):
                out.require(" == ".join(f"len({part.code})" for part in parts))
            return Typed(
                f"zip({', '.join(part.code for part in parts)})",
                TupleType(tuple(part.type for part in parts)),
            )
        case ast.Call(
            func=ast.Attribute(attr="items" | "keys" | "values" | "iterrows" | "itertuples" as view), args=[]
        ):
            return _view(out, as_table(out, out.value(node.func.value)), view, node)  # type: ignore[attr-defined]
        case ast.Attribute(value=ast.Name() as name, attr="index"):
            if isinstance(kind := out.value(name).type, OutsideType) and kind.seen[0][0] in (
                "DataFrame",
                "Series",
            ):
                return _labels(out, kind)
    value = as_table(out, out.value(node))
    if isinstance(value.type, DictType) and value.type.maker == "set" and _ignores_order(out, node):
        return Typed(value.code, containers.item_type(out, value.type, "key"))
    return _items_of(out, value)


def _ignores_order(out: FunctionWriter, node: ast.expr) -> bool:
    """Whether a set is gone through to a result that is the same in any order."""
    parent = out.program.parent(node)
    return out.program.is_call(parent, "sorted", "max", "min", "set") and not any(
        each.arg == "key" for each in getattr(parent, "keywords", ())
    )


def _range(bounds: Sequence[Typed]) -> Typed:
    codes = [scalars.integer(bound) for bound in bounds]
    if len(bounds) == 3 and not bounds[2].constant:
        codes[2] = f"lib.nonzero({codes[2]})"
    bits = max(scalars.numeric(bound).bits for bound in bounds[:2])
    return Typed(
        f"range({', '.join(codes)})", number(int, bits=min(bits, COUNTER_BITS) if len(bounds) == 1 else bits)
    )


def _view(out: FunctionWriter, value: Typed, view: str, node: ast.Call) -> Typed:
    kind = value.type
    if loose_records.is_dictionary(value) and view in ("items", "keys", "values"):
        both, pair = _items_of(out, loose_records.pairs(out, value)), out.fresh("item")
        if view == "items":
            return both
        assert isinstance(both.type, TupleType)
        place = int(view == "values")
        return Typed(f"[{pair}[{place}] for {pair} in {both.code}]", both.type.items[place])
    if isinstance(kind, DictType) and not node.keywords and view in ("items", "keys", "values"):
        key, item = (containers.item_type(out, kind, role) for role in ("key", "item"))
        return Typed(
            f"{value.code}.{view}()", {"keys": key, "values": item}.get(view, TupleType((key, item)))
        )
    if not (isinstance(kind, OutsideType) and kind.seen[0][0] == "DataFrame" and view.startswith("iter")):
        raise Refusal(f"`{view}` of {in_words(kind)}", "go through a list or an array")
    rows = Typed(f"range({records.table_length(out, kind).code})", records.frame_rows(kind, view))
    if view == "itertuples":
        return rows
    match out.program.parent(node):
        case (
            ast.For(target=ast.Tuple(elts=[ast.Name() as name, _]))
            | ast.comprehension(target=ast.Tuple(elts=[ast.Name() as name, _]))
        ) if not out.program.reads(name):
            return Typed(f"enumerate({rows.code})", TupleType((LENGTH, rows.type)))
    index = _labels(out, kind)
    return Typed(f"zip({index.code}, {rows.code})", TupleType((index.type, rows.type)))


def _labels(out: FunctionWriter, table: OutsideType) -> Typed:
    if records.part_seen(table.seen, "index") == [("other", "Timestamp")]:
        rows = f"range({records.table_length(out, table).code})"
        return Typed(rows, times.moments(out, f"{table.path}.index"))
    return _items_of(out, records.series_items(out, table, "index"))


def _items_of(out: FunctionWriter, value: Typed) -> Typed:
    kind = usable(value.type)
    if isinstance(kind, OutsideType) and kind.seen[0][0] == "Series":
        return _items_of(out, records.series_items(out, kind))
    if isinstance(kind, ListType) or (isinstance(kind, DictType) and kind.maker != "set"):
        return Typed(
            value.code, containers.item_type(out, kind, "key" if isinstance(kind, DictType) else "item")
        )
    if is_text(kind):
        return Typed(value.code, LABEL)
    if isinstance(kind, TupleType) and kind.items and kind.maker != "dict":
        parts = containers.unpacked(out, value)
        common: Type = kind.items[0]
        for part in parts:
            common = joined(common, part.type)
        if not isinstance(common, Static):
            return Typed(
                arrays.tuple_text([containers.converted(out, part, common) for part in parts]), common
            )
    if isinstance(kind, DictType):
        raise Refusal("a loop over a set, whose order is Python's own,", "go through `sorted` of it")
    if not isinstance(kind, ArrayType):
        raise Refusal(f"a loop over {in_words(kind)}", "go through a range, a list, an array or a dictionary")
    if len(kind.shape) > 1:
        out.assembly.choose(*(("in memory", root) for root in kind.roots if all(kind.shape)))
    array = out.named(arrays.settled(out, arrays.elements(out, value)))
    kind = array.type
    assert isinstance(kind, ArrayType)
    if len(kind.shape) > 1:
        return Typed(array.code, ArrayType(kind.dtype, kind.shape[1:], kind.roots, view=True))
    if kind.dtype in NARROW:
        out.assembly.read_only |= kind.roots
        return Typed(f"{array.code}.astype(np.int64)", number(kind.dtype))
    return Typed(array.code, number(kind.dtype))


def _pattern(out: FunctionWriter, target: ast.expr, kind: Type) -> tuple[str, list[tuple[ast.expr, Typed]]]:
    """The text after `for`, and the assignments that it leaves to be made."""
    if isinstance(target, ast.Name):
        return out.variable(target.id), [(target, Typed(out.variable(target.id), kind))]
    if (
        isinstance(target, ast.Tuple | ast.List)
        and isinstance(kind, TupleType)
        and len(target.elts) == len(kind.items)
        and kind.maker != "dict"
    ):
        parts = [_pattern(out, *pair) for pair in zip(target.elts, kind.items, strict=True)]
        return arrays.tuple_text([text for text, _ in parts]), [pair for _, pairs in parts for pair in pairs]
    name = out.fresh("item")
    return name, [(target, Typed(name, kind))]


def destructured(out: FunctionWriter, value: Typed, count: int) -> list[Typed]:
    """The values for `a, b = value`, each safe from what the assignments change."""
    if isinstance(value.type, TupleType) and len(value.type.items) == count and value.type.maker != "dict":
        name = out.temporary(value.code, "items") if value.parts else value.code
        return containers.unpacked(out, out.named(Typed(name, value.type)))
    if isinstance(value.type, ListType):
        name = out.temporary(f"{value.code}[:]", "items")
        out.require(f"len({name}) == {count}")
        return [Typed(f"{name}[{n}]", containers.item_type(out, value.type)) for n in range(count)]
    if not isinstance(usable(value.type), ArrayType):
        raise Refusal(f"unpacking {in_words(value.type)} into {count} variables", "index it")
    array = arrays.elements(out, arrays.settled(out, value))
    arrays.same_sizes(out, array.sizes[:1], [str(count)])
    rest = [indexing.Cut()] * len(array.sizes[1:])
    parts = [
        arrays.settled(out, indexing.indexed(out, array, [scalars.literal(n), *rest])) for n in range(count)
    ]
    return destructured(out, containers.make_tuple(parts), count)


def all_items(out: FunctionWriter, value: Typed) -> list[Typed]:
    """For `*value` and `tuple(value)`. A list or a vector is held to the length that it was seen to have."""
    if isinstance(kind := usable(value.type), TupleType) and kind.maker != "dict":
        return containers.unpacked(out, value)
    counts = {count for root in getattr(kind, "roots", ()) for count in out.assembly.lengths.get(root, [0])}
    if isinstance(kind, ArrayType) and (kind.shape[0] or len(kind.shape) > 1):
        counts = {kind.shape[0] or 0}
    if len(counts) != 1 or not 0 < min(counts) <= _MOST_UNPACKED:
        raise Refusal(f"taking apart {in_words(kind)} of unknown length", "write its items out")
    return destructured(out, value, min(counts))


def bind(out: FunctionWriter, target: ast.expr, value: Typed) -> None:
    if isinstance(target, ast.Name):
        variables.assign(out, target.id, value)
    elif isinstance(target, ast.Tuple | ast.List):
        for pair in zip(target.elts, destructured(out, value, len(target.elts)), strict=True):
            bind(out, *pair)
    else:
        raise Refusal("such a loop variable", "use plain names")


def sources(out: FunctionWriter, target: ast.expr, node: ast.expr) -> list[tuple[ast.expr, Typed]]:
    """The nested loops for one `for`, each with its variables. Only `itertools` gives several."""
    if not (isinstance(node, ast.Call) and isinstance(target, ast.Tuple)):
        return [(target, items(out, node))]
    repeat = getattr(node.keywords[0].value, "value", 0) if node.keywords else 1
    if out.program.is_call(node, "itertools.product") and len(node.args) * repeat == len(target.elts):
        found = (items(out, each) for each in node.args)
        pools = [
            Typed(
                out.temporary(f.code if f.code.startswith(("range(", "(")) else f"list({f.code})", "items"),
                f.type,
            )
            for f in found
        ]
        return list(zip(target.elts, pools * repeat, strict=True))
    if (
        out.program.is_call(node, "itertools.combinations")
        and len(target.elts) == len(node.args) == 2
        and ast.unparse(node.args[-1]) == "2"
    ):
        each = items(out, node.args[0])
        pool, first = out.temporary(f"list({each.code})", "items"), out.fresh("place")
        place = ast.Tuple([ast.Name(first, ast.Store()), target.elts[0]], ast.Store())
        return [
            (place, Typed(f"enumerate({pool})", TupleType((LENGTH, each.type)))),
            (target.elts[1], Typed(f"{pool}[{first} + 1:]", each.type)),
        ]
    return [(target, items(out, node))]


@contextlib.contextmanager
def opened(out: FunctionWriter, loops: Sequence[tuple[ast.expr, Typed]]) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        for target, source in loops:
            text, assignments = _pattern(out, target, source.type)
            stack.enter_context(out.indented(f"for {text} in {source.code}:"))
            for assignment in assignments:
                bind(out, *assignment)
        yield


@contextlib.contextmanager
def comprehension(out: FunctionWriter, node: Comprehension) -> Iterator[None]:
    """Opens its loops and conditions. Its variables are its own."""
    saved = dict(out.variables), set(out.unset), dict(out.renamed)
    try:
        with contextlib.ExitStack() as stack:
            for clause in node.generators:
                loops = sources(out, clause.target, clause.iter)
                for name in sorted(names_in(clause.target)):
                    elsewhere = any(
                        n.id == name and out.program.owner(n) is not node
                        for n in out.program.all(ast.Name, out.node)
                    )
                    if elsewhere or name in out.variables or name in out.assembly.crossings:
                        out.renamed[name] = out.fresh(name)
                stack.enter_context(opened(out, loops))
                for test in clause.ifs:
                    stack.enter_context(out.indented(f"if {out.truth(test)}:"))
            yield
    finally:
        own = {name for clause in node.generators for name in names_in(clause.target)}
        out.variables, out.unset = saved[:2]
        out.renamed = {**{k: v for k, v in out.renamed.items() if k not in own}, **saved[2]}


@contextlib.contextmanager
def each_item(out: FunctionWriter, node: ast.expr, keeps: bool = True) -> Iterator[Typed]:
    """Opens a loop over a generator expression, or over anything else that has items."""
    if isinstance(node, ast.GeneratorExp | ast.ListComp):
        with comprehension(out, node):
            yield arrays.settled(out, out.value(node.elt)) if keeps else out.value(node.elt)
    elif isinstance(node, ast.Call) and out.program.is_call(node, "map") and len(node.args) == 2:
        function = out.value(node.args[0])
        with each_item(out, node.args[1]) as item:
            yield arrays.settled(out, functions.call(out, function, [item], {}))
    else:
        source, name = items(out, node), out.fresh("item")
        with out.indented(f"for {name} in {source.code}:"):
            yield Typed(name, source.type)


def listed(out: FunctionWriter, node: ast.expr, start: str = "") -> Typed:
    """A new list of the items. `start` begins its root."""
    kind = ListType(frozenset(start + root for root in out.site()))
    name = out.temporary(containers.empty(out, kind).code, "items")
    is_copied = out.program.is_call(out.program.parent(node), "numpy.array", "numpy.stack", "numpy.vstack")
    with each_item(out, node) as item:
        if is_copied and isinstance(item.type, ArrayType) and item.type.view:
            item = Typed(f"{item.code}.copy()", replace(item.type, roots=out.site(), view=False))
        out.emit(f"{name}.append({containers.put_in(out, kind, item)})")
    return Typed(name, kind)
