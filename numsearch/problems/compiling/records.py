"""Objects, dictionaries of parameters, lists of records and data frames. Only the fields in use go in."""

import ast
from dataclasses import replace
from typing import Any

from numsearch.problems.compiling import inputs, scalars, times
from numsearch.problems.compiling.containers import (
    as_label,
    cell_root,
    converted,
    empty,
    held,
    into_cell,
    item_type,
    unpacked,
)
from numsearch.problems.compiling.inputs import HELD_AS, Seens, admitted, sort_of
from numsearch.problems.compiling.refusal import Refusal
from numsearch.problems.compiling.value_types import (
    LABEL,
    LENGTH,
    ArrayType,
    ListType,
    NumberType,
    OutsideType,
    RowType,
    TupleType,
    Type,
    class_text,
    layout,
    number,
)
from numsearch.problems.compiling.writer import Crossing, FunctionWriter, Passed, Typed, crossed
from numsearch.programs.code import Code

SERIES = "pandas.Series"
"""The maker of a record that stands for a series."""


def part_seen(seen: Seens, name: str) -> list[Any]:
    """What a field was seen to hold. It is empty unless the field was always there."""
    found = [dict(each[2]).get(name) if len(each) > 2 else None for each in seen]
    return list(dict.fromkeys(found)) if all(found) else []


def _needed(seen: Seens, name: str, what: str) -> list[Any]:
    if not (found := part_seen(seen, name)):
        raise Refusal(what, "read it into a variable before the loop")
    return found


def class_named(program: Code, name: str) -> ast.ClassDef | None:
    found = [each for each in program.all(ast.ClassDef) if each.name == name]
    return found[0] if len(found) == 1 and program.parent(found[0]) is program.tree else None


def method_of(program: Code, class_name: str, name: str) -> ast.FunctionDef | None:
    """A method of one of the program's classes, or of its only base."""
    if (owner := class_named(program, class_name)) is None:
        return None
    own = [each for each in owner.body if isinstance(each, ast.FunctionDef) and each.name == name]
    if own or len(owner.bases) != 1:
        return own[0] if own else None
    return method_of(program, ast.unparse(owner.bases[0]), name)


def class_of(out: FunctionWriter, kind: OutsideType) -> str:
    """The name of an object's class, which the guard holds it to."""
    name = kind.seen[0][1] or kind.seen[0][0]
    if len({each[:2] for each in kind.seen}) > 1:
        raise Refusal(f"`{kind.path}`, whose class varies,", "keep to one class")
    # The caller's classes are not the export's own copies of them, so only their names are compared.
    out.assembly.guards[f"lib.expect(type({kind.path}).__name__ == {name!r})"] = None
    out.assembly.members.setdefault(name, {})[f"[{kind.path}]"] = None
    return str(name)


def outside_field(out: FunctionWriter, kind: OutsideType, name: str) -> Typed:
    """An attribute of an object, the entry of a dictionary under a string, or a column."""
    class_of(out, kind)
    sort = kind.seen[0][0]
    if sort == "DataFrame":
        _unchanged(out, kind.path, name)
        cells = _needed(kind.seen, f"itertuples {name}", f"`{name}` of the data frame `{kind.path}`")
        return Typed(
            "", OutsideType(f"{kind.path}[{name!r}]", tuple(("Series", "", (("series", c),)) for c in cells))
        )
    path = kind.path + _accessor(kind.seen, name)
    if f"new {path}" in out.assembly.crossings:
        out.assembly.choose(("read", path))
    if ("cell", path) in out.assembly.choices and _holds_array(kind, name):
        cell = _array_cell(out, kind, name)
        return Typed(out.once(f"{cell.code}[0]", "part"), item_type(out, cell.type))
    if ("cell", path) in out.assembly.choices:
        return row_field(out, Typed("0", RowType(f"[{kind.path}]", kind.seen)), name)
    return admitted(out, path, _needed(kind.seen, name, f"`{path}`"))


def new_items(out: FunctionWriter, kind: OutsideType, name: str) -> Typed | None:
    """What is appended to an object's list, if that is all its use. What it holds stays in Python."""
    path, key = f"{kind.path}.{name}", f"new {kind.path}.{name}"
    is_list = {each[:2] for each in part_seen(kind.seen, name)} == {("list", "list")}
    if not is_list or not out.assembly.choices.isdisjoint({("read", path), ("cell", path)}):
        return None
    if path in out.assembly.crossings:
        out.assembly.choose(("read", path))
    class_of(out, kind)
    out.assembly.guards[f"lib.instance({path}, list)"] = None

    def make(variable: str) -> Crossing:
        items = ListType(frozenset({key}))
        crossing = Crossing(Typed(variable, items), path, {}, write_back=f"{path}.extend({{}})", is_copy=True)
        crossing.entry = [f"{variable} = {empty(out.root, items).code}"]
        return crossing

    return crossed(out, key, make, key)


def _holds_array(kind: OutsideType, name: str) -> bool:
    return {each[0] for each in part_seen(kind.seen, name)} == {"array"}


def _array_cell(out: FunctionWriter, kind: OutsideType, name: str) -> Typed:
    """A list of one array, for a field that is given new ones."""
    path, root = kind.path + _accessor(kind.seen, name), out.root
    first, cell = admitted(root, path, part_seen(kind.seen, name)), ListType(frozenset({f"cell {path}"}))

    def make(variable: str) -> Crossing:
        crossing = Crossing(Typed(variable, cell), "", {}, write_back=f"{path} = {{}}[0]", is_copy=True)
        crossing.holders = kind.seen[0][1]
        with root.aside() as crossing.entry:
            root.emit(f"{variable} = [{into_cell(root, f'cell {path}', first)}]")
        return crossing

    held(out, cell, first.type)
    return crossed(out, f"cell {path}", make, f"{path} now")


def entries(out: FunctionWriter, value: Typed) -> list[tuple[str, Typed]]:
    """What `**value` passes."""
    match kind := value.type:
        case TupleType(names=names, maker="dict"):
            return list(zip(names, unpacked(out, value), strict=True))
        case OutsideType(path=path, seen=seen) if seen[0][0] == "dict":
            keys = [key for key, _ in seen[0][2]]
            out.assembly.guards[f"lib.expect(sorted({path}) == {sorted(keys)})"] = None
            return [(key, outside_field(out, kind, key)) for key in keys]
    raise Refusal("a call with such `**keywords`", "name the arguments")


def _unchanged(out: FunctionWriter, frame: str, name: str) -> None:
    if ("cells", frame, name) in out.assembly.choices:
        raise Refusal(f"reading the column `{name}` in this way while it changes", "read it by `at` too")


def _accessor(seen: Seens, name: str) -> str:
    return f"[{name!r}]" if seen[0][0] == "dict" else f".{name}"


def _field_seen(rows: RowType, name: str) -> list[Any]:
    way = {"to_dict": "itertuples"}.get(rows.method, rows.method)
    return _needed(rows.seen, f"{way} {name}".strip(), f"the field `{name}` of `{rows.path}`")


def _column(out: FunctionWriter, rows: RowType, name: str) -> tuple[str, Typed, Type]:
    """A field's root, its array, and the type of its values."""
    root = f"{rows.path} {rows.method} {name}"
    _unchanged(out, rows.path, name)
    seen = _field_seen(rows, name)
    sort, each = sort_of(name, seen), f"record{_accessor(rows.seen, name)}"
    values = f"[{each} for record in {rows.path}]"
    item: Type
    if sort == "array" and not rows.method:
        array = inputs.array_type(root, seen)
        item, shape, dtype = replace(array, view=True), (None, *array.shape), array.dtype
        text, each = f"lib.stacked({values}, {inputs.array_text(array)})", f"{each}[...]"
        out.assembly.learn(("array", root), array)
        out.assembly.members.setdefault("ndarray", {})[values] = None
    elif sort in ("number", "str"):
        item = first = inputs.number_type(seen) if sort == "number" else LABEL
        shape, dtype = (None,), HELD_AS[first.machine if isinstance(first, NumberType) else "int"]
        classes = inputs.classes_text(first) if isinstance(first, NumberType) else "str"
        if rows.method in ("iterrows", "iloc") and any(
            ("other", "Timestamp") in dict(s[2]).values() for s in rows.seen
        ):
            out.assembly.guards[f"lib.expect(lib.has_plain_rows({rows.path}))"] = None
        if rows.method:
            first_row = {"iterrows": "lib.first_values({})", "iloc": "list({}.iloc[0].values)"}.get(
                rows.method
            )
            row = inputs.kept(out, first_row.format(rows.path), "first_row") if first_row else ""
            values = f"lib.frame_column({rows.path}, {name!r}, {classes.partition(',')[0]}, {row})"
        text = (
            f"{values}.astype({class_text(dtype)})"
            if rows.method
            else f"lib.column({values}, {class_text(dtype)}, {classes})"
        )
        if sort == "str":
            text = f"lib.column_labels(labels, {values})" if rows.method else f"labels.numbers({values})"
        item = out.assembly.learn(
            ("field", root), number(*first.classes) if isinstance(first, NumberType) else first
        )
        if layout(item) != layout(first):
            raise Refusal(f"a change to the type of the field `{name}`", "start it as a float")
    else:
        raise Refusal(
            f"the field `{name}`, which holds no number, string or array,", "keep plain values in records"
        )

    def make(variable: str) -> Crossing:
        back = f"for record, new in zip({rows.path}, {{}}): {each} = new"
        value = Typed(variable, ArrayType(dtype, shape, frozenset({root})))
        holders = "ndarray" if sort == "array" else rows.seen[0][1]
        return Crossing(
            value,
            "",
            {variable: Passed(text, dtype, len(shape))},
            write_back=back,
            is_copy=True,
            holders=holders,
        )

    return root, crossed(out, root, make, f"{rows.path} {name}"), item


def row_field(out: FunctionWriter, row: Typed, name: str) -> Typed:
    assert isinstance(row.type, RowType)
    rows = row.type
    if rows.method == "moment":
        return times.field(out, row, rows.path, name)
    if rows.method == "itertuples" and name == "Index":
        labels = series_items(out, OutsideType(rows.path, rows.seen), "index")
        return Typed(f"{labels.code}[{row.code}]", item_type(out, labels.type))
    seen = _field_seen(rows, name)
    if rows.method and set(seen) == {("other", "Timestamp")}:
        return Typed(row.code, times.moments(out, f"{rows.path}[{name!r}]"))
    if not rows.method and sort_of(name, seen) in ("list", "tuple", "object", "dict"):
        hint = f"{rows.path} {name}"
        path = inputs.kept(
            out, f"[record{_accessor(rows.seen, name)} for record in {rows.path}]", f"each {hint}"
        )
        values = crossed(
            out, path, lambda variable: inputs.list_crossing(out.root, path, seen, variable), hint
        )
        return Typed(f"{values.code}[{row.code}]", item_type(out, values.type))
    _, column, item = _column(out, rows, name)
    return Typed(f"{column.code}[{row.code}]", item)


def has_hooks(program: Code, class_name: str, name: str) -> bool:
    """Whether a store into an attribute does anything else."""
    marks = map(ast.unparse, getattr(class_named(program, class_name), "decorator_list", ()))
    is_frozen = any("frozen=True" in mark for mark in marks)
    return is_frozen or any(method_of(program, class_name, hook) for hook in ("__setattr__", name))


def store_field(out: FunctionWriter, owner: Typed, name: str, value: Typed) -> None:
    value = as_label(value)
    if isinstance(made := owner.type, TupleType) and name in made.names and made.maker:
        if has_hooks(out.program, made.maker, name):
            raise Refusal(f"a store into `{name}` of a `{made.maker}`", "use a plain field")
        out.assembly.choose(root := cell_root(made.maker, made.names, name))
        out.stored(frozenset({root}))
        out.emit(f"{owner.code}[{made.names.index(name)}][0] = {into_cell(out, root, value)}")
        return
    if isinstance(owner.type, OutsideType) and owner.type.seen[0][0] in ("object", "dict"):
        class_of(out, owner.type)
        out.assembly.choose(("cell", path := owner.type.path + _accessor(owner.type.seen, name)))
        if _holds_array(owner.type, name) and not has_hooks(out.program, owner.type.seen[0][1], name):
            cell = _array_cell(out, owner.type, name)
            held(out, cell.type, value.type)
            out.stored(frozenset({f"cell {path}"}))
            out.emit(f"{cell.code}[0] = {into_cell(out, f'cell {path}', value)}")
            return
        owner = Typed("0", RowType(f"[{owner.type.path}]", owner.type.seen))
    if not isinstance(rows := owner.type, RowType) or rows.method:
        raise Refusal(
            "a store into such a record", "collect the values in a list, and store them after the loop"
        )
    root, column, item = _column(out, rows, name)
    if isinstance(item, ArrayType) or has_hooks(out.program, rows.seen[0][1], name):
        raise Refusal(
            f"giving the field `{name}` a new object", f"change the array in place: `.{name}[:] = ...`"
        )
    if isinstance(item, NumberType):
        scalars.numeric(value)
    kind = out.assembly.learn(("field", root), value.type)
    out.stored(frozenset({root}))
    out.emit(f"{column.code}[{owner.code}] = {converted(out, value, kind)}")


def table_length(out: FunctionWriter, kind: OutsideType) -> Typed:
    class_of(out, kind)
    path = f"len({kind.path})"
    return crossed(out, path, lambda name: Crossing(Typed(name, LENGTH), "", {name: Passed(path)}))


def frame_rows(kind: OutsideType, method: str) -> RowType:
    return RowType(kind.path, kind.seen, method)


def series_items(out: FunctionWriter, kind: OutsideType, part: str = "series") -> Typed:
    """The values of a series, or the index, as a list."""
    class_of(out, kind)
    path = f"list({kind.path}{'.index' * (part == 'index')})"
    items = _needed(kind.seen, part, f"`{kind.path}`")
    value = crossed(out, path, lambda name: inputs.list_crossing(out.root, path, items, name))
    assert isinstance(value.type, ListType)
    return value


def numbers_of(out: FunctionWriter, value: Typed) -> Typed:
    """For a function that takes a series as it takes an array."""
    is_series = isinstance(value.type, OutsideType) and value.type.seen[0][0] == "Series"
    return series_array(out, value.type) if isinstance(value.type, OutsideType) and is_series else value


def series_array(out: FunctionWriter, kind: OutsideType) -> Typed:
    class_of(out, kind)
    seen = [
        ("array", each[1] if each[0] == "number" else "object", (0,))
        for each in _needed(kind.seen, "series", "it")
    ]
    return admitted(out, f"{kind.path}.to_numpy()", seen)
