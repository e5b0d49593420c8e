"""Data frames and series that are made of the results. The kernel gives their columns as arrays."""

import ast
from dataclasses import replace

import numpy as np

from numsearch.problems.compiling import arrays, containers, records
from numsearch.problems.compiling.frames import SAME_COLUMNS
from numsearch.problems.compiling.refusal import Refusal
from numsearch.problems.compiling.value_types import ListType, NumberType, OutsideType, TableType, TupleType
from numsearch.problems.compiling.writer import FunctionWriter, Typed, usable

_ADVICE = "make it after the loop"


def _column(out: FunctionWriter, values: Typed) -> Typed:
    kind = usable(values.type)
    if isinstance(kind, ListType) and not isinstance(containers.item_type(out, kind), NumberType):
        return containers.part_of(out, values)
    array = arrays.elements(out, values)
    if array.type.dtype not in (np.bool_, np.int64, np.float64) or len(array.sizes) > 1:
        raise Refusal("a table with such a column", _ADVICE)
    return arrays.settled(out, arrays.copied(out, array))


def _written(out: FunctionWriter, node: ast.expr) -> str:
    """An option, as the guard can write it."""
    if not out.program.all(ast.Name, node):
        return ast.unparse(node)
    owner = out.value(node.value).type if isinstance(node, ast.Attribute) and node.attr == "index" else None
    if isinstance(owner, OutsideType):
        return f"{owner.path}.index"
    raise Refusal("a table with such options", _ADVICE)


def _made(out: FunctionWriter, columns: list[Typed], start: str, end: str) -> Typed:
    made = containers.make_tuple([out.named(_column(out, each)) for each in columns])
    assert isinstance(made.type, TupleType)
    return Typed(made.code, TableType(made.type, start, end, out.site()))


def data_frame(
    out: FunctionWriter, data: ast.expr, *, index: ast.expr | None = None, columns: ast.expr | None = None
) -> Typed:
    rows = out.named(out.value(data), "rows")
    kind = containers.item_type(out, rows.type) if isinstance(rows.type, ListType) else usable(rows.type)
    names = list(getattr(kind, "names", ()))
    if isinstance(columns, ast.List) and isinstance(rows.type, ListType):
        given = [each.value for each in columns.elts if isinstance(each, ast.Constant)]
        if len(given) == len(columns.elts) and names in ([], given):
            names, columns = given, None
    if not isinstance(kind, TupleType) or columns or not len(set(names)) == len(names) == len(kind.items):
        raise Refusal("such a `pd.DataFrame`", _ADVICE)
    if isinstance(rows.type, ListType):
        row = out.fresh("row")
        fields = containers.unpacked(out, Typed(row, kind))
        parts = [
            containers.list_from(
                out,
                f"[{each.code} for {row} in {rows.code}]",
                each.type,
                ListType(frozenset({f"{n} {min(out.site())}"})),
            )
            for n, each in enumerate(fields)
        ]
        out.require(f"len({rows.code}) > 0")
    elif kind.maker == "dict":
        parts = containers.unpacked(out, rows)
    else:
        raise Refusal("such a `pd.DataFrame`", _ADVICE)
    end = f", {_written(out, index) if index else None})"
    return _made(out, parts, f"lib.frame_of({tuple(names)!r}, ", end)


def series(
    out: FunctionWriter, data: ast.expr, index: ast.expr | None = None, *, name: ast.expr | None = None
) -> Typed:
    is_row = (
        out.assembly.expression
        and out.caller
        and isinstance(out.program.parent(out.at), ast.Return | ast.Lambda)
    )
    values = out.value(data)
    if is_row and isinstance(kind := values.type, TupleType) and kind.maker == "dict" and not (index or name):
        return containers.make_tuple(containers.unpacked(out, values), kind.names, records.SERIES)
    options = "".join(
        f", {key}={_written(out, each)}" for key, each in (("index", index), ("name", name)) if each
    )
    return _made(out, [values], "imported.pandas.Series(*", f"{options})")


def method(out: FunctionWriter, table: Typed, name: str, call: ast.Call) -> Typed:
    """pandas applies it once the table is made."""
    assert isinstance(table.type, TableType)
    given = (*call.args, *call.keywords)
    texts = list(map(ast.unparse, given))
    is_plain = not any(out.program.all(ast.Name, each) for each in given) and "inplace" not in "".join(texts)
    if name not in (*SAME_COLUMNS, "set_index", "round") or not is_plain:
        raise Refusal(f"the method `{name}` of a table", "call it after the loop")
    return Typed(table.code, replace(table.type, end=f"{table.type.end}.{name}({', '.join(texts)})"))
