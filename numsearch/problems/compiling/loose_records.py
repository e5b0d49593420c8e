"""Dictionaries in an input list whose keys differ or are computed, as after JSON. They are only read."""

import ast

from numsearch.problems.compiling import containers, inputs, records
from numsearch.problems.compiling.inputs import Seens
from numsearch.problems.compiling.refusal import Refusal
from numsearch.problems.compiling.value_types import BOOL, NONE, RowType, TupleType, layout
from numsearch.problems.compiling.writer import FunctionWriter, Typed, crossed

_FLAG = ("number", "bool", False, 31)


def is_dictionary(value: Typed) -> bool:
    return isinstance(value.type, RowType) and value.type.seen[0][:2] == ("dict", "dict")


def _rows(row: Typed) -> RowType:
    assert isinstance(row.type, RowType)
    return row.type


def _for_each(out: FunctionWriter, row: Typed, formula: str, seen: Seens, hint: str) -> Typed:
    """The value of a Python expression in `record`."""
    path = inputs.kept(out, f"[{formula} for record in {_rows(row).path}]", f"each {_rows(row).path} {hint}")
    values = crossed(out, path, lambda name: inputs.list_crossing(out.root, path, seen, name), f"{path} list")
    return Typed(f"{values.code}[{row.code}]", containers.item_type(out, values.type))


def has(out: FunctionWriter, row: Typed, key: str) -> Typed:
    return Typed(_for_each(out, row, f"{key!r} in record", [_FLAG], f"has {key}").code, BOOL)


def pairs(out: FunctionWriter, row: Typed) -> Typed:
    """A list of its keys and values. That is a copy, so no field may be changed."""
    rows = _rows(row)
    keys, values = (dict.fromkeys(item for each in rows.seen for item in each[place]) for place in (4, 5))
    if any(each[0] not in ("number", "str") for each in values):
        raise Refusal("computed keys into such a record", "keep only numbers or strings in it")
    out.assembly.read_only |= {f"{rows.path}  {name}" for each in rows.seen for name, _ in each[2]}
    items = tuple(("tuple", (key, value)) for key in keys for value in values)
    return _for_each(out, row, "list(record.items())", [("list", "list", items, 0)], "entries")


def entry(out: FunctionWriter, row: Typed, index: ast.expr) -> tuple[str, Typed]:
    """The condition that it has the key, and the value if so."""
    if not (isinstance(index, ast.Constant) and isinstance(key := index.value, str)):
        return _searched(out, row, containers.as_label(out.value(index)))
    if records.part_seen(_rows(row).seen, key):
        return "True", records.row_field(out, row, key)
    seen = list(dict.fromkeys(found for each in _rows(row).seen if (found := dict(each[2]).get(key))))
    if not seen:
        out.require(f"not {has(out, row, key).code}")
        return "False", Typed("None", NONE)
    if {each[0] for each in seen} not in ({"number"}, {"str"}):
        raise Refusal(f"the entry `{key}`, which some records lack,", "give it to all")
    kind = "str" if seen[0][0] == "str" else inputs.classes_text(inputs.number_type(seen)).split(",")[0]
    return has(out, row, key).code, _for_each(out, row, f"record.get({key!r}, {kind}())", seen, key)


def _searched(out: FunctionWriter, row: Typed, key: Typed) -> tuple[str, Typed]:
    """Such dictionaries are short, so the search goes from the start."""
    items, key = out.named(pairs(out, row), "items"), out.named(key, "key")
    place, kind = out.temporary("0", "place"), containers.item_type(out, items.type)
    assert isinstance(kind, TupleType)
    if not layout(key.type) == layout(kind.items[0]) in ("label", "int"):
        raise Refusal("such a key into a record", "use strings or integers")
    with out.indented(f"while {place} < len({items.code}) and {items.code}[{place}][0] != {key.code}:"):
        out.emit(f"{place} += 1")
    return f"({place} < len({items.code}))", Typed(f"{items.code}[{place}][1]", kind.items[1])
