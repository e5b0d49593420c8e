"""Values that go from Python into compiled code: their types, from what was seen, and their guards."""

import ast
import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from numsearch.problems.compiling import containers
from numsearch.problems.compiling.refusal import Refusal
from numsearch.problems.compiling.value_types import (
    COUNTER_BITS,
    LABEL,
    NONE,
    ArrayType,
    DictType,
    ListType,
    NumberType,
    OutsideType,
    PlainType,
    RowType,
    TupleType,
    Type,
    class_text,
    joined,
    layout,
    number,
)
from numsearch.problems.compiling.writer import Crossing, FunctionWriter, Passed, Typed, crossed, usable

STRICT = "strict"
"""Without this choice, an input that was a float or an int may also be numpy's, and the other way round."""
HELD_AS: dict[str, type] = {
    "bool": np.bool_,
    "int": np.int64,
    "single": np.float32,
    "float": np.float64,
    "complex": np.complex128,
}
_TWINS = ({float, np.float64}, {int, np.int64})
# An axis that was always this short is taken to be fixed: it counts coordinates or species, not data.
_LONGEST_FIXED_AXIS = 4
_OUTSIDE = ("object", "function", "curve", "DataFrame", "Series", "Generator", "RandomState", "Random")
_SEQUENCES = ({"list"}, {"range"}, {"set"}, {"deque"})
Seens = Sequence[Any]


def sort_of(path: str, seen: Seens) -> str:
    if len(sorts := {each[0] for each in seen}) != 1:
        raise Refusal(f"`{path}`, which holds values of different types,", "keep to one type")
    return str(sorts.pop())


def number_type(seen: Seens) -> NumberType:
    python = {"bool": bool, "int64": int, "float64": float, "complex128": complex}
    kinds = [
        number(np.dtype(name).type if is_numpy else python[name], bits=bits)
        for _, name, is_numpy, bits in seen
    ]
    kind = usable(functools.reduce(joined, kinds))  # type: ignore[arg-type]
    assert isinstance(kind, NumberType)
    return kind if kind.machine == "int" else number(*kind.classes, bits=min(kind.bits, COUNTER_BITS))


def classes_text(kind: NumberType) -> str:
    return ", ".join(map(class_text, sorted(kind.classes, key=lambda k: (k is not kind.widest, k.__name__))))


def array_type(path: str, seen: Seens) -> ArrayType:
    shapes = [each[2] for each in seen]
    if len({(each[1], len(each[2])) for each in seen}) > 1 or not shapes[0]:
        raise Refusal(
            f"`{path}`, whose dtype or number of axes varies or is none,", "keep to one kind of array"
        )
    dtype = getattr(np, seen[0][1], np.object_)
    if dtype is np.object_ or np.dtype(dtype).kind not in "biufc":
        raise Refusal(f"`{path}`, an array of {seen[0][1]},", "use arrays of numbers")
    shape = (
        sizes[0] if len(set(sizes)) == 1 and 0 < sizes[0] <= _LONGEST_FIXED_AXIS else None
        for sizes in zip(*shapes, strict=True)
    )
    return ArrayType(number(dtype).widest, tuple(shape), frozenset({path}))


def array_text(kind: ArrayType) -> str:
    return ", ".join([class_text(kind.dtype), *map(str, kind.shape)])


def kept(out: FunctionWriter, text: str, hint: str) -> str:
    """The name of a variable in the guard that holds the value of a Python expression."""
    guards = out.assembly.guards
    name = next((name for name, _, value in (line.partition(" = ") for line in guards) if value == text), "")
    name = name or out.assembly.fresh("_".join(re.findall(r"[^\W\d]\w*", hint)))
    guards[f"{name} = {text}"] = None
    return name


def admitted(out: FunctionWriter, path: str, seen: Seens, hint: str = "") -> Typed:
    """The value of a Python expression that was seen to hold these."""
    sort, guards = sort_of(path, seen), out.assembly.guards
    if sort in _OUTSIDE or (sort == "dict" and ("table", path) not in out.assembly.choices):
        return Typed("", OutsideType(path, tuple(seen)))
    if sort == "NoneType":
        guards[f"lib.expect({path} is None)"] = None
        return Typed("None", NONE)
    if sort == "tuple" and len({len(each[1]) for each in seen}) == 1:
        guards[f"lib.expect(type({path}) is tuple and len({path}) == {len(seen[0][1])})"] = None
        items = zip(*(each[1] for each in seen), strict=True)
        return containers.make_tuple([admitted(out, f"{path}[{n}]", each) for n, each in enumerate(items)])
    makers = {"number": _number, "array": _array, "str": _string, "list": _list, "dict": _dict}
    if sort not in makers or (sort == "list" and {each[1] for each in seen} not in _SEQUENCES):
        what = seen[0][1] if sort in ("other", "list") else "tuple of varying length"
        raise Refusal(f"`{path}`, of the type {what},", "pass numbers, strings, arrays, lists or records")
    return crossed(
        out, path, functools.partial(makers[sort], out.root, path, seen), hint * (sort in ("list", "dict"))
    )


def _number(out: FunctionWriter, path: str, seen: Seens, name: str) -> Crossing:
    kind = number_type(seen)
    if STRICT not in out.assembly.choices:
        kind = number(
            *next((twins for twins in _TWINS if kind.classes <= twins), kind.classes), bits=kind.bits
        )
    bits = f", bits={kind.bits}" if 1 < kind.bits < 63 else ""
    return Crossing(
        Typed(name, kind),
        "",
        {name: Passed(f"lib.number({path}, {classes_text(kind)}{bits})", HELD_AS[kind.machine])},
    )


def _array(out: FunctionWriter, path: str, seen: Seens, name: str) -> Crossing:
    kind = array_type(path, seen)
    out.assembly.lengths[path] = {each[2][-1] for each in seen}
    return Crossing(
        Typed(name, kind),
        path,
        {name: Passed(f"lib.array({path}, {array_text(kind)})", kind.dtype, len(kind.shape))},
    )


def _string(out: FunctionWriter, path: str, seen: Seens, name: str) -> Crossing:
    if ("text", path) in out.assembly.choices:
        return Crossing(
            Typed(name, PlainType("text")), "", {name: Passed(f"lib.letters(labels, {path})", rank=1)}
        )
    return Crossing(Typed(name, PlainType("label", frozenset({path}))), "", {name: Passed(f"labels[{path}]")})


def label(out: FunctionWriter, text: str) -> Typed:
    """A string that the code writes out."""
    hint = f"text_{text[:20]}" if text.isascii() else "label"
    value = crossed(
        out,
        repr(text),
        lambda name: Crossing(Typed(name, LABEL), "", {name: Passed(f"labels[{text!r}]")}),
        hint,
    )
    out.assembly.labels[value.code] = text
    return value


def written_text(out: FunctionWriter, option: Typed) -> str:
    if option.code not in out.assembly.labels:
        raise Refusal("an option that is not written out", "write the string in the call")
    return out.assembly.labels[option.code]


@dataclass(frozen=True)
class Stream:
    """The items of a Python sequence, as arrays, and the compiled code that goes through them again."""

    arguments: dict[str, Passed]
    code: str
    item: Type


def streamed(out: FunctionWriter, values: str, seen: Seens, name: str, root: str, depth: int = 0) -> Stream:
    sort, guards, each = sort_of(f"{root}[...]", seen), out.assembly.guards, f"each{depth or ''}"
    if sort == "tuple" and len({len(one[1]) for one in seen}) == 1 and seen[0][1]:
        guards[f"lib.all_of({values}, 'tuple')"] = None
        guards[f"lib.expect(set(map(len, {values})) <= {{{len(seen[0][1])}}})"] = None
        columns = [
            streamed(out, f"[{each}[{n}] for {each} in {values}]", kinds, name, f"{root}[{n}]", depth + 1)
            for n, kinds in enumerate(zip(*(one[1] for one in seen), strict=True))
        ]
        arguments = {key: text for column in columns for key, text in column.arguments.items()}
        return Stream(
            arguments, f"zip({', '.join(c.code for c in columns)})", TupleType(tuple(c.item for c in columns))
        )
    argument = out.assembly.fresh(f"{name}_items")
    if sort == "number":
        kind = number_type(seen)
        text = f"lib.column({values}, {class_text(HELD_AS[kind.machine])}, {classes_text(kind)})"
        return Stream(
            {argument: Passed(text, HELD_AS[kind.machine], 1)},
            argument,
            number(*kind.classes) if kind.machine == "int" else kind,
        )
    if sort == "str":
        return Stream({argument: Passed(f"labels.numbers({values})", rank=1)}, argument, LABEL)
    if sort == "array":
        array = array_type(f"{root}[]", seen)
        out.assembly.members.setdefault("ndarray", {})[values] = None
        passed = Passed(f"lib.stacked({values}, {array_text(array)})", array.dtype, 1 + len(array.shape))
        return Stream({argument: passed}, argument, array)
    if (
        sort == "list"
        and {one[1] for one in seen} == {"list"}
        and (inner := [i for one in seen for i in one[2]])
    ):
        items = kept(out, f"[item for {each} in {values} for item in {each}]", f"all_{name}")
        flat = streamed(out, items, inner, name, f"{root}[]", depth + 1)
        guards[f"lib.all_of({values}, 'list')"] = None
        rows = ListType(frozenset({f"{root}[]"}))
        if layout(containers.held(out, rows, flat.item)) != layout(flat.item):
            raise Refusal(
                "a list of lists whose items change their type", "keep to one type, and to the same lists"
            )
        ends = f"np.cumsum([0, *map(len, {values})])"
        out.assembly.members.setdefault("ListType", {})[values] = None
        return Stream(
            {**flat.arguments, argument: Passed(ends, rank=1)},
            f"lib.divided(list({flat.code}), {argument})",
            rows,
        )
    if sort in ("object", "dict") and len({one[1] for one in seen}) == 1:
        guards[f"lib.all_of({values}, {seen[0][1]!r})"] = None
        out.assembly.members.setdefault(seen[0][1], {})[values] = None
        return Stream(
            {argument: Passed(f"len({values})")}, f"range({argument})", RowType(values, tuple(seen))
        )
    raise Refusal(f"`{root}`, with what it holds,", "use an array, or a list of numbers, tuples or records")


def list_crossing(out: FunctionWriter, path: str, items: Seens, name: str, values: str = "") -> Crossing:
    kind = ListType(frozenset({path}))
    crossing = Crossing(Typed(name, kind), path, {}, write_back=f"{path}[:] = {{}}", is_copy=True)
    with out.aside() as crossing.entry:
        if items:
            stream = streamed(out, values or path, items, name, path)
            crossing.arguments = stream.arguments
            made = containers.list_from(out, stream.code, stream.item, kind, is_list=False)
        else:
            out.assembly.guards[f"lib.expect(not {path})"] = None
            made = containers.empty(out, kind)
        out.emit(f"{name} = {made.code}")
    return crossing


def _only_gone_through(out: FunctionWriter, path: str) -> None:
    """A range goes in as a list, which must not show."""
    program = out.program
    reads = (each for each in program.all(ast.Name) if each.id == path and isinstance(each.ctx, ast.Load))
    if not path.isidentifier() or not all(
        isinstance(use, ast.For | ast.comprehension) or program.is_call(use, "enumerate", "zip", "len")
        for use in map(program.parent, reads)
    ):
        raise Refusal(f"this use of the range `{path}`", "pass a list")
    out.assembly.guards[f"lib.expect(len({path}) < 10**7)"] = None


def _list(out: FunctionWriter, path: str, seen: Seens, name: str) -> Crossing:
    items = [item for each in seen for item in each[2]]
    out.assembly.lengths[path] = {each[3] for each in seen}
    if seen[0][1] == "deque":
        out.assembly.guards[
            f"lib.expect(lib.instance({path}, imported.collections.deque).maxlen is None)"
        ] = None
        return replace(
            list_crossing(out, path, items, name), write_back=f"{path}.clear(); {path}.extend({{}})"
        )
    out.assembly.guards[f"lib.instance({path}, {seen[0][1]})"] = None
    if seen[0][1] == "range":
        _only_gone_through(out, path)
    if seen[0][1] != "set":
        return list_crossing(out, path, items, name)
    crossing = _table(out, path, DictType(frozenset({path}), "set"), name, items, ())
    crossing.write_back = f"{path}.intersection_update({{0}}); {path}.update({{0}})"
    return crossing


def _dict(out: FunctionWriter, path: str, seen: Seens, name: str) -> Crossing:
    if len(kinds := {(each[1], each[3]) for each in seen}) > 1 or seen[0][3] not in (
        "",
        "int",
        "float",
        "list",
        "set",
    ):
        raise Refusal(
            f"`{path}`, such a dictionary,", "use a `dict`, or a `defaultdict` of int, float or list"
        )
    maker, factory = kinds.pop()
    out.assembly.guards[
        f"lib.instance({path}, {maker if maker == 'dict' else f'imported.collections.{maker}'})"
    ] = None
    if maker == "defaultdict":
        out.assembly.guards[f"lib.expect({path}.default_factory is {factory or None})"] = None
    keys, values = ([item for each in seen for item in each[place]] for place in (4, 5))
    crossing = _table(out, path, DictType(frozenset({path}), maker, factory), name, keys, values)
    crossing.write_back = f"{path}.clear(); dict.update({path}, {{}})"
    return crossing


def _table(out: FunctionWriter, path: str, kind: DictType, name: str, keys: Seens, values: Seens) -> Crossing:
    crossing = Crossing(Typed(name, kind), path, {}, is_copy=True)
    with out.aside() as crossing.entry:
        out.emit(f"{name} = {containers.empty(out, kind).code}")
        if not keys:
            out.assembly.guards[f"lib.expect(not {path})"] = None
            return crossing
        streams = [streamed(out, f"list({path})", keys, name, f"{path} keys")]
        streams += [streamed(out, f"list({path}.values())", values, name, path)] if values else []
        key, value = out.fresh("key"), out.fresh("value")
        with out.indented(
            f"for {key}, {f'{value}' * len(streams[1:])} in zip({', '.join(s.code for s in streams)}):"
        ):
            item = streams[-1].item if values else number(bool)
            code = f"lib.growing({value})" if isinstance(item, ListType) else value if values else "True"
            stored = containers.put_in(out, kind, Typed(code, item))
            out.emit(f"{name}[{containers.put_in(out, kind, Typed(key, streams[0].item), 'key')}] = {stored}")
        crossing.arguments = {key: text for stream in streams for key, text in stream.arguments.items()}
    return crossing
