"""Finds what a call is of, and evaluates its arguments in Python's order."""

import ast
import inspect
from collections.abc import Callable, Sequence
from typing import Any

from numsearch.problems.compiling import (
    arrays,
    builtin_calls,
    conditions,
    container_methods,
    containers,
    draws,
    equations,
    frames,
    functions,
    loose_records,
    numpy_calls,
    objects,
    ordering,
    purity,
    records,
    searching,
    solving,
    strings,
    tables,
    ufuncs,
    uses,
)
from numsearch.problems.compiling.iteration import all_items, as_table, each_item
from numsearch.problems.compiling.refusal import Refusal
from numsearch.problems.compiling.value_types import (
    NONE,
    SPAN,
    TEXT,
    ArrayType,
    DictType,
    FunctionType,
    ListType,
    NumberType,
    OutsideType,
    RowType,
    TableType,
    TupleType,
    Type,
    in_words,
    is_string,
)
from numsearch.problems.compiling.writer import FunctionWriter, Typed, usable
from numsearch.programs.names import bound_name

_OF_VALUES = {**numpy_calls.CALLS, **builtin_calls.OF_VALUES, **solving.CALLS, **equations.CALLS}
_ADVICE = {
    "print": "print after the loop, or move the loop's work into a function of its own",
    "numpy.random.default_rng": "make the generator before the loop",
    "isinstance": "test the type before the loop",
}


def in_order(out: FunctionWriter, nodes: Sequence[ast.expr]) -> list[Typed]:
    """If one of several expressions changes anything, each is worked out in full before the next."""
    stores, count, known = len(out.assembly.stores), len(out.lines), dict(out.known)
    values = [out.value(node) for node in nodes[:1]]
    later = len(out.assembly.stores)
    values += [out.value(node) for node in nodes[1:]]
    crossings = out.assembly.crossings
    if all(root in crossings and crossings[root].context for root in out.assembly.stores[later:]):
        return values
    del out.lines[count:], out.assembly.stores[stores:]
    out.known = known
    return [out.named(arrays.settled(out, out.value(node))) for node in nodes]


def arguments(
    out: FunctionWriter, args: Sequence[ast.expr], keywords: Sequence[ast.keyword] = ()
) -> tuple[list[Typed], dict[str, Typed]]:
    nodes = [each.value if isinstance(each, ast.Starred) else each for each in args]
    nodes += [keyword.value for keyword in keywords]
    values, plain = in_order(out, nodes), list[Typed]()
    for node, value in zip(args, values, strict=False):
        plain += all_items(out, value) if isinstance(node, ast.Starred) else [value]
    named = [
        pair
        for keyword, value in zip(keywords, values[len(args) :], strict=True)
        for pair in ([(keyword.arg, value)] if keyword.arg else records.entries(out, value))
    ]
    if len(dict(named)) < len(named):
        raise Refusal("an argument that is given twice", "give it once")
    return plain, dict(named)


def _fitted(
    function: Callable[..., Typed], what: str, args: Sequence[Any], keywords: dict[str, Any]
) -> Typed:
    try:
        inspect.signature(function).bind(*args, **keywords)
    except TypeError:
        raise Refusal(f"`{what}` with these arguments", "use its plainest form") from None
    return function(*args, **keywords)


def call(out: FunctionWriter, node: ast.Call) -> Typed:
    program, meaning = out.program, out.program.meaning(node.func)
    if meaning in builtin_calls.OF_NODES:
        return _fitted(
            builtin_calls.OF_NODES[meaning],
            meaning,
            [out, *node.args],
            {str(k.arg): k.value for k in node.keywords},
        )
    if meaning in _OF_VALUES:
        args, keywords = arguments(out, node.args, node.keywords)
        out.at = node
        return _fitted(_OF_VALUES[meaning], ast.unparse(node.func), [out, *args], keywords)
    if meaning == "map" and (mapped := _mapped(out, node)):
        return mapped
    module, _, name = meaning.rpartition(".")
    if module in draws.MODULES and meaning not in _ADVICE:
        return _method(out, node, Typed("", draws.MODULES[module]), name)
    if meaning:
        raise Refusal(
            f"`{ast.unparse(node.func)}`",
            _ADVICE.get(meaning, "call it before or after the loop, on whole arrays"),
        )
    if isinstance(node.func, ast.Attribute):
        return _method(out, node, _appended_to(out, node.func) or out.value(node.func.value), node.func.attr)
    if isinstance(node.func, ast.Name) and (
        classes := [n for n in program.bindings(node.func) if isinstance(n, ast.ClassDef)]
    ):
        args, keywords = arguments(out, node.args, node.keywords)
        settled = {key: arrays.settled(out, value) for key, value in keywords.items()}
        return objects.constructed(out, classes[0], [arrays.settled(out, value) for value in args], settled)
    if isinstance(node.func, ast.Name) and (names := _tuple_fields(out, node.func)):
        args, keywords = arguments(out, node.args, node.keywords)
        if len(args) > len(names) or sorted(keywords) != sorted(names[len(args) :]):
            raise Refusal(f"making a `{node.func.id}` of these arguments", "give every field")
        parts = [
            arrays.settled(out, each) for each in (*args, *map(keywords.__getitem__, names[len(args) :]))
        ]
        return containers.make_record(out, parts, names, node.func.id)
    return _of_value(out, node)


def _appended_to(out: FunctionWriter, method: ast.Attribute) -> Typed | None:
    match method:
        case ast.Attribute(value=ast.Attribute(value=ast.Name() as name, attr=field), attr="append"):
            if isinstance(kind := out.value(name).type, OutsideType) and kind.seen[0][0] == "object":
                return records.new_items(out, kind, field)
    return None


def _of_value(out: FunctionWriter, node: ast.Call) -> Typed:
    callee, (args, keywords) = out.value(node.func), arguments(out, node.args, node.keywords)
    if isinstance(callee.type, OutsideType) and callee.type.seen[0][0] == "curve":
        if not (any(map(arrays.is_array, args)) or uses.is_only_operand(out.program, node)):
            raise Refusal("keeping what an interpolator gives for a number, an array,", "write `float(...)`")
        return _fitted(searching.on_curve, ast.unparse(node.func), [out, callee.type.path, *args], keywords)
    return _written_out(out, node, args) or functions.call(out, callee, args, keywords, node)


def _written_out(out: FunctionWriter, node: ast.Call, args: Sequence[Typed]) -> Typed | None:
    """A formula of long arrays takes the place of its call, and so joins the loop around it."""
    program, is_long = out.program, any(None in getattr(each.type, "shape", ()) for each in args)
    if not (is_long and (found := purity.formula_of(program, node))):
        return None
    (function, body), saved = found, (dict(out.variables), set(out.unset))
    given = dict(zip((each.arg for each in function.args.args), args, strict=True))
    homes = {each.id: program.owner(each) for each in program.all(ast.Name, body) if each.id not in given}
    own = {bound_name(each) for each in ast.walk(out.node)}
    if any(
        home is not out.node and (home is not program.tree or name in own) for name, home in homes.items()
    ):
        return None
    for name, value in given.items():
        out.variables[name] = (
            arrays.reusable(out, value) if isinstance(value, arrays.Elements) else out.named(value)
        )
    out.unset -= given.keys()
    out.assembly.statements.add(program.statement(body))
    try:
        return out.value(body)
    finally:
        out.variables, out.unset = saved


def _mapped(out: FunctionWriter, node: ast.Call) -> Typed | None:
    """`a, b = map(f, (a, b))`, with a library's function."""
    match node.args, out.program.parent(node):
        case [function, ast.List(elts=items) | ast.Tuple(elts=items)], ast.Assign(targets=[ast.Tuple()]):
            if (meaning := out.program.meaning(function)) in _OF_VALUES:
                values = arguments(out, items)[0]
                parts = (_fitted(_OF_VALUES[meaning], meaning, [out, each], {}) for each in values)
                return containers.make_tuple([arrays.settled(out, each) for each in parts])
    return None


def _tuple_fields(out: FunctionWriter, name: ast.Name) -> list[str]:
    """The fields of a class that `namedtuple` made, at the top of the module."""
    program = out.program
    match made := program.value(name):
        case ast.Call(args=[_, fields], keywords=[]) if program.is_call(made, "collections.namedtuple"):
            if program.owner(name) is program.tree and not program.all(ast.Name, fields):
                names = ast.literal_eval(fields)
                return names.replace(",", " ").split() if isinstance(names, str) else list(names)
    return []


def user_method(out: FunctionWriter, owner: Typed, name: str) -> ast.FunctionDef | None:
    match owner.type:
        case OutsideType(path=path, seen=seen) if seen[0][0] == "object" and not records.part_seen(
            seen, name
        ):
            method, instances = (
                records.method_of(out.program, records.class_of(out, owner.type), name),
                f"[{path}]",
            )
        case RowType(path=instances, seen=seen) if seen[0][0] == "object" and not records.part_seen(
            seen, name
        ):
            method = records.method_of(out.program, seen[0][1], name)
        case _:
            return records.method_of(out.program, getattr(owner.type, "maker", ""), name)
    if method and not is_marked(method, "property"):
        out.assembly.guards[f"lib.none_overrides({instances}, {name!r})"] = None
    return method


def is_marked(method: ast.FunctionDef, decorator: str) -> bool:
    return decorator in map(ast.unparse, method.decorator_list)


def _method(out: FunctionWriter, node: ast.Call, owner: Typed, name: str) -> Typed:
    kind = owner.type
    sort = kind.seen[0][0] if isinstance(kind, OutsideType) else ""
    if method := user_method(out, owner, name):
        args, keywords = arguments(out, node.args, node.keywords)
        receiver = [] if is_marked(method, "staticmethod") else [owner]
        return functions.call(out, Typed("", FunctionType(method)), [*receiver, *args], keywords, node)
    if sort == "object":
        return _of_value(out, node)
    if isinstance(kind, OutsideType) and sort in ("DataFrame", "Series") and name in ("apply", "map"):
        return _applied(out, node, kind)
    if (
        isinstance(kind, OutsideType)
        and sort in ("DataFrame", "Series")
        and (made := frames.derived(out, kind, name, node))
    ):
        return made
    if name == "sol" and equations.STEPS in getattr(kind, "names", ()):
        args, keywords = arguments(out, node.args, node.keywords)
        return _fitted(equations.dense_output, name, [out, owner, *args], keywords)
    if isinstance(kind, TableType):
        return tables.method(out, owner, name, node)
    if name == "join" and out.assembly.labels.get(owner.code) == "" and len(node.args) == 1:
        return _joined(out, node.args[0])
    if is_string(kind):
        return strings.method(out, owner, name, node)
    if (
        isinstance(kind, ListType)
        and name == "sort"
        and isinstance(node.func, ast.Attribute)
        and not node.args
    ):
        return ordering.sort(out, node.func.value, **{str(each.arg): each.value for each in node.keywords})
    if isinstance(kind, TupleType) and kind.maker == SPAN and name == "total_seconds":
        return containers.unpacked(out, owner)[0]
    if isinstance(kind, RowType) and (kind.method, name, node.args) == ("moment", "weekday", []):
        return records.row_field(out, owner, "dayofweek")
    if name == "get" and (found := _entry(out, node, owner)):
        return found
    if sort == "dict" or isinstance(kind, TupleType):
        as_table(out, owner)
    methods: dict[str, Callable[..., Typed]] = {}
    if isinstance(kind, ArrayType):
        methods = numpy_calls.METHODS
    elif isinstance(kind, ListType | DictType):
        is_set = isinstance(kind, DictType) and kind.maker == "set"
        methods = (
            container_methods.LIST_METHODS
            if isinstance(kind, ListType)
            else container_methods.SET_METHODS
            if is_set
            else container_methods.DICT_METHODS
        )
        owner = out.named(owner, "items")
    elif isinstance(kind, NumberType):
        methods = {"conjugate": lambda out, x: ufuncs.part("conjugate", x), "item": numpy_calls.as_python}
    args, keywords = (
        arguments(out, node.args, node.keywords) if name in methods or draws.is_source(kind) else ([], {})
    )
    out.at = node
    if (
        isinstance(kind, OutsideType)
        and draws.is_source(kind)
        and (draw := draws.Drawing(out, kind).methods().get(name))
    ):
        return _fitted(draw, name, args, keywords)
    if name not in methods:
        raise Refusal(f"the method `{name}` of {in_words(kind)}", "call it before or after the loop")
    if not isinstance(kind, ArrayType):
        args = [arrays.settled(out, value) for value in args]
    return _fitted(methods[name], name, [out, owner, *args], keywords)


def _joined(out: FunctionWriter, letters: ast.expr) -> Typed:
    """`"".join`, of single letters."""
    text, count = out.temporary("np.empty(8, np.int64)", "text"), out.temporary("0", "count")
    with each_item(out, letters) as item:
        with out.indented(f"if {count} == len({text}):"):
            out.emit(f"{text} = np.concatenate(({text}, {text}))")
        out.emit(f"{text}[{count}] = {strings.letter(out, item)}")
        out.emit(f"{count} += 1")
    return Typed(f"{text}[:{count}]", TEXT)


def _entry(out: FunctionWriter, node: ast.Call, owner: Typed) -> Typed | None:
    """`options.get("name", default)`, where the name was always there or never."""
    match owner.type, node.args:
        case OutsideType(seen=seen) as kind, [ast.Constant(value=str() as key), *rest] if seen[0][:2] == (
            "dict",
            "dict",
        ):
            default = out.value(rest[0]) if rest else Typed("None", NONE)
            if records.part_seen(seen, key):
                return records.outside_field(out, kind, key)
            if not any(records.part_seen([each], key) for each in seen):
                records.class_of(out, kind)
                out.assembly.guards[f"lib.expect({key!r} not in {kind.path})"] = None
                return default
        case RowType(), [index, *rest] if loose_records.is_dictionary(owner) and len(rest) < 2:
            if not any(purity.changes_anything(out.program, each) for each in rest):
                is_there, value = loose_records.entry(out, owner, index)
                default = out.named(arrays.settled(out, out.value(rest[0]))) if rest else Typed("None", NONE)
                return conditions.chosen(out, is_there, lambda: value, lambda: default)
    return None


def _assembled(table: OutsideType, result: Type, expands: bool) -> str:
    """The start of the call that makes an `apply`'s result of its values."""
    parts = result.items if isinstance(result, TupleType) else (result,)
    maker = result.maker if isinstance(result, TupleType) else None
    is_plain = all(
        isinstance(each, NumberType | containers.FormattedType) or is_string(each) for each in parts
    )
    if not is_plain or maker not in (None, "", "dict", records.SERIES) or (expands and maker is None):
        raise Refusal(f"an `apply` that gives {in_words(result)} for each row", "return numbers or strings")
    if isinstance(result, TupleType) and (expands or maker == records.SERIES):
        return f"lib.frame_like({table.path}, {list(result.names) or None}, "
    return f"lib.series_like({table.path}, "


def _applied(out: FunctionWriter, node: ast.Call, table: OutsideType) -> Typed:
    """The values of `frame.apply(f, axis=1)` or `series.apply(f)`. The wrapper makes the series."""
    options = {keyword.arg: keyword.value for keyword in node.keywords}
    is_frame, axis = table.seen[0][0] == "DataFrame", options.pop("axis", None)
    expands = "result_type" in options and ast.unparse(options["result_type"]) == "'expand'"
    options = {name: value for name, value in options.items() if name != "result_type" or not expands}
    by_rows = axis is not None and ast.unparse(axis) in ("1", "'columns'")
    if (
        len(node.args) != 1
        or by_rows != is_frame
        or None in options
        or {"raw", "result_type", "na_action"} & options.keys()
    ):
        raise Refusal("`apply` with these options", "apply a function to each row, with `axis=1`")
    if node is not out.assembly.expression:
        raise Refusal("", "")
    function, extra = out.value(node.args[0]), [ast.Starred(options.pop("args"))] if "args" in options else []
    args, keywords = arguments(out, extra, [ast.keyword(name, value) for name, value in options.items()])
    kind, item = ListType(frozenset({"applied"})), out.fresh("row")
    if is_frame:
        source, each = (
            f"range({records.table_length(out, table).code})",
            Typed(item, records.frame_rows(table, "iterrows")),
        )
    else:
        values = records.series_items(out, table)
        source, each = values.code, Typed(item, containers.item_type(out, values.type))
    results = Typed(out.temporary(containers.empty(out, kind).code, "items"), kind)
    out.require(f"len({source}) > 0")
    with out.indented(f"for {item} in {source}:"):
        result = functions.call(out, function, [each, *args], keywords)
        out.assembly.series_of = _assembled(table, usable(result.type), expands)
        if isinstance(result.type, TupleType) and "lib.frame_like" in out.assembly.series_of:
            result = containers.make_tuple(containers.unpacked(out, result))
        out.emit(f"{results.code}.append({containers.put_in(out, kind, result)})")
    return arrays.in_memory(out, results) if isinstance(result.type, NumberType) else results
