"""Rows and cells of a data frame, and the frames and series that pandas makes of it before the loop."""

import ast

import numpy as np

from numsearch.problems.compiling import arrays, containers, indexing, records, scalars
from numsearch.problems.compiling.inputs import admitted, kept
from numsearch.problems.compiling.refusal import Refusal
from numsearch.problems.compiling.value_types import (
    LENGTH,
    ArrayType,
    NumberType,
    OutsideType,
    PlainType,
    RowType,
)
from numsearch.problems.compiling.writer import Crossing, FunctionWriter, Passed, Typed, crossed

ACCESSORS = ("loc", "iloc", "at", "iat")
_REFUSAL = Refusal("this index into a data frame", "take one row, or one cell of a named column")


_SUMMARIES = ("sum", "mean", "median", "std", "var", "min", "max")
_ROW_TESTS = ("isin", "isna", "notna", "isnull", "notnull", "between")
SAME_COLUMNS = ("sort_values", "sort_index", "dropna", "head", "tail", "drop_duplicates", "reset_index")


def derived(out: FunctionWriter, table: OutsideType, name: str, call: ast.Call) -> Typed | None:
    """What a method with written-out arguments gives, if it is one that changes nothing."""
    texts = [ast.unparse(each) for each in (*call.args, *call.keywords)]
    if table.seen[0][0] == "Series" and name == "to_numpy" and texts in ([], ["float"], ["dtype=float"]):
        array = records.series_array(out, table)
        return arrays.elementwise(out, lambda x: scalars.cast(x, np.float64), array) if texts else array
    if table.seen[0][0] == "Series" and name in ("tolist", "to_list") and not texts:
        return containers.part_of(out, records.series_items(out, table))
    if (
        name == "to_dict"
        and texts in (["'records'"], ["orient='records'"])
        and table.seen[0][0] == "DataFrame"
    ):
        rows = f"range({records.table_length(out, table).code})"
        return containers.list_from(out, rows, records.frame_rows(table, "to_dict"), is_list=False)
    if any(isinstance(each, tuple) and each[0] == "cells" for each in out.assembly.choices):
        return None
    if name in _SUMMARIES and not texts and table.seen[0][0] == "Series":
        records.class_of(out, table)
        is_float = {each[:2] for each in records.part_seen(table.seen, "series")} == {("number", "float64")}
        return (
            admitted(out, f"{table.path}.{name}()", [("number", "float64", True, 31)]) if is_float else None
        )
    is_plain = not any(out.program.all(ast.Name, each) for each in (*call.args, *call.keywords))
    if name not in SAME_COLUMNS or not is_plain or any(text.startswith("inplace") for text in texts):
        return None
    records.class_of(out, table)
    variable = kept(out, f"{table.path}.{name}({', '.join(texts)})", f"after {name}")
    return Typed("", OutsideType(variable, table.seen))


def selection(out: FunctionWriter, table: OutsideType, index: ast.expr) -> Typed:
    """`frame[test]`, where the test reads only what the compiled code is given and never changes."""
    program = out.program
    is_test = isinstance(index, ast.Compare | ast.BinOp | ast.UnaryOp | ast.Call)
    is_plain = all(getattr(each.func, "attr", "") in _ROW_TESTS for each in program.all(ast.Call, index))
    if not (is_test and is_plain) or any(
        isinstance(c, tuple) and c[0] == "cells" for c in out.assembly.choices
    ):
        raise Refusal(_REFUSAL.construct, "select the rows before the loop")
    for name in program.all(ast.Name, index):
        value = out.value(name)
        is_given = name.id in out.assembly.crossings and isinstance(value.type, NumberType | PlainType)
        is_own = getattr(value.type, "path", "") == table.path == name.id
        if not (
            is_own
            or (is_given and value.code == name.id and out.caller is None and name.id not in out.variables)
        ):
            raise Refusal(
                "rows that are selected anew in each turn", "use `groupby`, or test each row in the loop"
            )
    records.class_of(out, table)
    test = kept(out, ast.unparse(index), "chosen")
    out.assembly.guards[f"lib.expect({test}.dtype == bool)"] = None
    return Typed("", OutsideType(kept(out, f"{table.path}[{test}]", f"{table.path} rows"), table.seen))


def _place(out: FunctionWriter, table: OutsideType, node: ast.expr, by_label: bool) -> Typed:
    if isinstance(node, ast.Slice | ast.Tuple):
        raise Refusal(_REFUSAL.construct, _REFUSAL.advice)
    place = out.value(node)
    if by_label and isinstance(place.type, RowType) and place.type.path == f"{table.path}.index":
        out.assembly.guards[f"lib.expect({table.path}.index.is_unique)"] = None
        return Typed(place.code, LENGTH)
    if not isinstance(place.type, NumberType):
        raise Refusal(_REFUSAL.construct, _REFUSAL.advice)
    if by_label:
        out.assembly.guards[f"lib.expect(lib.is_numbered({table.path}))"] = None
        out.require(f"{scalars.integer(place)} >= 0")
    return place


def _named_cell(table: Typed, way: str, index: ast.expr) -> tuple[OutsideType, ast.expr, str] | None:
    match table.type, index:
        case OutsideType(seen=seen) as kind, ast.Tuple(elts=[row, ast.Constant(value=str() as name)]):
            return (kind, row, name) if seen[0][0] == "DataFrame" and way in ("loc", "at") else None
    return None


def _changing(out: FunctionWriter, table: OutsideType, name: str) -> Typed:
    """A copy of a column, which is stored back."""
    records.class_of(out, table)
    path, seen = f"{table.path} cells {name}", records.part_seen(table.seen, f"itertuples {name}")
    if {each[:2] for each in seen} not in ({("number", "float64")}, {("number", "int64")}):
        raise Refusal(f"a store into the column `{name}`", "make it a column of floats before the loop")
    dtype = np.dtype(seen[0][1]).type

    def make(variable: str) -> Crossing:
        text = f"lib.array({table.path}[{name!r}].values, np.{dtype.__name__}, None).copy()"
        return Crossing(
            Typed(variable, ArrayType(dtype, (None,), frozenset({path}))),
            "",
            {variable: Passed(text, dtype, 1)},
            write_back=f"{table.path}.loc[:, {name!r}] = {{}}",
            is_copy=True,
            holders="DataFrame",
        )

    return crossed(out, path, make, f"{table.path} {name}")


def item(out: FunctionWriter, table: Typed, way: str, index: ast.expr) -> Typed:
    if cell := _named_cell(table, way, index):
        kind, index, name = cell
        is_changed = ("cells", kind.path, name) in out.assembly.choices
        table = _changing(out, kind, name) if is_changed else records.outside_field(out, kind, name)
    elif isinstance(table.type, OutsideType) and table.type.seen[0][0] in ("DataFrame", "Series"):
        kind = table.type
    else:
        raise Refusal(_REFUSAL.construct, _REFUSAL.advice)
    place = _place(out, kind, index, way in ("loc", "at"))
    if isinstance(own := table.type, OutsideType):
        if own.seen[0][0] == "DataFrame":
            position = indexing.checked(place, records.table_length(out, own).code)
            return Typed(out.temporary(position, "row"), records.frame_rows(own, "iloc"))
        if {each[0] for each in records.part_seen(own.seen, "series")} == {"str"}:
            values = records.series_items(out, own)
            return Typed(containers.position(values, place), containers.item_type(out, values.type))
        table = records.series_array(out, own)
    return indexing.indexed(out, arrays.elements(out, table), [place])


def store(out: FunctionWriter, table: Typed, way: str, index: ast.expr, value: Typed) -> None:
    if not (cell := _named_cell(table, way, index)):
        raise Refusal("this store into a data frame", 'store one cell, as in `frame.at[row, "name"]`')
    kind, row, name = cell
    out.assembly.choose(("cells", kind.path, name))
    column = _changing(out, kind, name)
    assert isinstance(column.type, ArrayType)
    if scalars.numeric(value).machine not in ("int", "float" if column.type.dtype is np.float64 else "int"):
        raise Refusal(f"a change to the type of the column `{name}`", "start it as floats")
    target = indexing.indexed(out, arrays.elements(out, column), [_place(out, kind, row, True)])
    out.stored(column.type.roots)
    out.emit(f"{target.code} = {scalars.exactly(value, scalars.numeric(target)).code}")
