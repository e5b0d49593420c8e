"""Objects, dictionaries of parameters, lists of records and data frames. Only the fields in use go in."""

import ast
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from numsearch.problems.compiling import inputs, scalars
from numsearch.problems.compiling.containers import converted, make_tuple
from numsearch.problems.compiling.inputs import HELD_AS, Seens, admitted, crossed, sort_of
from numsearch.problems.compiling.refusal import Refusal
from numsearch.problems.compiling.value_types import (
    LABEL,
    LENGTH,
    ArrayType,
    ListType,
    NumberType,
    OutsideType,
    RowType,
    Type,
    class_text,
    layout,
    number,
)
from numsearch.problems.compiling.writer import Crossing, FunctionWriter, Passed, Typed
from numsearch.programs.code import Code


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
        cells = _needed(kind.seen, f"itertuples {name}", f"`{name}` of the data frame `{kind.path}`")
        return Typed(
            "", OutsideType(f"{kind.path}[{name!r}]", tuple(("Series", "", (("series", c),)) for c in cells))
        )
    path = kind.path + _accessor(kind.seen, name)
    if ("cell", path) in out.assembly.choices:
        return row_field(out, Typed("0", RowType(f"[{kind.path}]", kind.seen)), name)
    return admitted(out, path, _needed(kind.seen, name, f"`{path}`"))


def _accessor(seen: Seens, name: str) -> str:
    return f"[{name!r}]" if seen[0][0] == "dict" else f".{name}"


def _column(out: FunctionWriter, rows: RowType, name: str) -> tuple[str, Typed, Type]:
    """A field's root, its array, and the type of its values."""
    root = f"{rows.path} {rows.method} {name}"
    seen = _needed(rows.seen, f"{rows.method} {name}".strip(), f"the field `{name}` of `{rows.path}`")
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
        if rows.method:
            values = f"lib.frame_column({rows.path}, {name!r}, {rows.method!r}, {classes.partition(',')[0]})"
        text = (
            f"{values}.astype({class_text(dtype)})"
            if rows.method
            else f"lib.column({values}, {class_text(dtype)}, {classes})"
        )
        text = text if sort == "number" else f"labels.numbers({values})"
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
    _, column, item = _column(out, row.type, name)
    return Typed(f"{column.code}[{row.code}]", item)


def store_field(out: FunctionWriter, owner: Typed, name: str, value: Typed) -> None:
    if isinstance(owner.type, OutsideType) and owner.type.seen[0][0] in ("object", "dict"):
        class_of(out, owner.type)
        out.assembly.choose(("cell", owner.type.path + _accessor(owner.type.seen, name)))
        owner = Typed("0", RowType(f"[{owner.type.path}]", owner.type.seen))
    if not isinstance(rows := owner.type, RowType) or rows.method:
        raise Refusal(
            "a store into such a record", "collect the values in a list, and store them after the loop"
        )
    root, column, item = _column(out, rows, name)
    hooks = (method_of(out.program, rows.seen[0][1], hook) for hook in ("__setattr__", name))
    if isinstance(item, ArrayType) or any(hooks):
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


def series_array(out: FunctionWriter, kind: OutsideType) -> Typed:
    class_of(out, kind)
    seen = [
        ("array", each[1] if each[0] == "number" else "object", (0,))
        for each in _needed(kind.seen, "series", "it")
    ]
    return admitted(out, f"{kind.path}.to_numpy()", seen)


def constructed(
    out: FunctionWriter, owner: ast.ClassDef, args: Sequence[Typed], keywords: dict[str, Typed]
) -> Typed:
    """A plain dataclass or named tuple, held as the tuple of its fields."""
    program = out.program
    marks = [program.meaning(getattr(each, "func", each)) for each in (*owner.decorator_list, *owner.bases)]
    fields = [each for each in owner.body if isinstance(each, ast.AnnAssign)]
    names = [ast.unparse(each.target) for each in fields]
    special = any(each.name.startswith("__") for each in program.all(ast.FunctionDef, owner))
    special |= any(
        each.attr in names and isinstance(each.ctx, ast.Store) for each in program.all(ast.Attribute)
    )
    if (
        marks not in (["dataclasses.dataclass"], ["typing.NamedTuple"])
        or special
        or not class_named(program, owner.name)
    ):
        raise Refusal(f"making a `{owner.name}`", "make it before the loop, or use a plain dataclass")
    defaults = {
        n: out.value(f.value) for n, f in zip(names, fields, strict=True) if isinstance(f.value, ast.Constant)
    }
    given = {**defaults, **dict(zip(names, args, strict=False)), **keywords}
    if (
        given.keys() != set(names)
        or len(args) > len(names)
        or not keywords.keys().isdisjoint(names[: len(args)])
    ):
        raise Refusal(f"making a `{owner.name}` of these arguments", "give every field")
    return make_tuple([given[name] for name in names], names, owner.name)
