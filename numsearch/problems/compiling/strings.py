"""Strings. Python works out what their methods give, once for each string that goes in."""

import ast
from collections.abc import Sequence

import numpy as np

from numsearch.problems.compiling import containers, indexing
from numsearch.problems.compiling.refusal import Refusal
from numsearch.problems.compiling.value_types import (
    BOOL,
    LABEL,
    LENGTH,
    TEXT,
    FormattedType,
    NumberType,
    PlainType,
    TupleType,
    Type,
    in_words,
    is_label,
    is_string,
    is_text,
)
from numsearch.problems.compiling.writer import Crossing, FunctionWriter, Passed, Typed, crossed
from numsearch.programs.code import Code

_RESULTS: dict[str, Type] = {
    **dict.fromkeys(("lower", "upper", "title", "capitalize", "casefold", "replace", "zfill"), LABEL),
    **dict.fromkeys(("strip", "lstrip", "rstrip", "removeprefix", "removesuffix"), LABEL),
    **dict.fromkeys(("startswith", "endswith", "isdigit", "isalpha", "isalnum", "isupper", "islower"), BOOL),
    **dict.fromkeys(("count", "find", "index"), LENGTH),
}


def _table(out: FunctionWriter, text: str, hint: str, path: str = "") -> str:
    def make(name: str) -> Crossing:
        return Crossing(Typed(name, PlainType("table")), "", {name: Passed(text, np.int64, 2, is_late=True)})

    return crossed(out, path or text, make, hint).code


def worked_out(out: FunctionWriter, value: Typed, formula: str, kind: Type) -> Typed:
    """The value of a Python expression in `text`. Each place has its own table, which covers those before."""
    text = f"lib.tabulated(labels, lambda text: {f'labels[{formula}]' if is_label(kind) else formula})"
    label = containers.as_label(value).code
    code = f"lib.looked_up({_table(out, text, 'by_label', f'{text} {min(out.site())}')}, {label})"
    return Typed(f"({code} != 0)" if kind == BOOL else code, kind)


def has_enums(program: Code) -> bool:
    """If so, a label may be a member of one."""
    return any(
        program.meaning(base) == "enum.Enum" for each in program.all(ast.ClassDef) for base in each.bases
    )


def converted(out: FunctionWriter, value: Typed) -> Typed:
    """Python's `str`."""
    if is_label(value.type) and has_enums(out.program):
        return worked_out(out, value, "str(text)", LABEL)
    return value if is_string(value.type) else formatted(out, [(value, "")])


def added(out: FunctionWriter, *parts: Typed) -> Typed:
    for part in parts:
        if is_label(part.type) and has_enums(out.program) and part.code not in out.assembly.labels:
            out.require(worked_out(out, part, "type(text) is str", BOOL).code)
    return formatted(out, [(part, "") for part in parts])


def _constants(nodes: Sequence[ast.expr]) -> str:
    try:
        return ", ".join(repr(ast.literal_eval(node)) for node in nodes)
    except ValueError:
        raise Refusal("a string's method with computed arguments", "write them out") from None


def method(out: FunctionWriter, owner: Typed, name: str, call: ast.Call) -> Typed:
    if name == "count" and len(call.args) == 1 and is_text(as_text(out, owner, only_inputs=True).type):
        return Typed(f"lib.occurrences({owner.code}, {letter(out, out.value(call.args[0]))})", LENGTH)
    if name not in _RESULTS or call.keywords:
        raise Refusal(f"the method `{name}` of a string", "call it before or after the loop")
    return worked_out(out, owner, f"text.{name}({_constants(call.args)})", _RESULTS[name])


def piece(out: FunctionWriter, call: ast.Call, place: ast.expr) -> Typed:
    """`text.split(...)[place]` and its kin."""
    assert isinstance(call.func, ast.Attribute)
    if call.keywords or not is_string((owner := out.value(call.func.value)).type):
        raise Refusal(f"such a `{call.func.attr}`", "call it before the loop")
    formula = f"text.{call.func.attr}({_constants(call.args)})[{_constants([place])}]"
    return worked_out(out, owner, formula, LABEL)


def letter(out: FunctionWriter, value: Typed) -> str:
    known = out.assembly.labels.get(value.code)
    if not is_string(value.type) or (known is not None and len(known) != 1):
        raise Refusal("a search for several letters in a string", "compare slices")
    code = out.once(containers.as_label(value).code)
    if known is None:
        out.require(f"0 < {code} < 128")
    return code


def contains(out: FunctionWriter, whole: Typed, part: Typed) -> Typed:
    if is_label(whole.type) and part.code in out.assembly.labels:
        return worked_out(out, whole, f"{out.assembly.labels[part.code]!r} in text", BOOL)
    return Typed(f"(lib.occurrences({as_text(out, whole).code}, {letter(out, part)}) > 0)", BOOL)


def as_text(out: FunctionWriter, value: Typed, only_inputs: bool = False) -> Typed:
    """A string that is taken apart. An argument then goes in as its letters. Other values are kept."""
    if isinstance(value.type, PlainType) and is_label(value.type):
        out.assembly.choose(*(("text", root) for root in value.type.roots))
        if not only_inputs:
            table = _table(out, "lib.spellings(labels)", "spellings")
            return Typed(out.temporary(f"lib.spelt({table}, {value.code})", "text"), TEXT)
    return value


def item(out: FunctionWriter, owner: Typed, index: ast.expr) -> Typed:
    if is_label(as_text(out, owner, only_inputs=True).type) and not out.program.all(ast.Name, index):
        return worked_out(out, owner, f"text[{ast.unparse(index)}]", LABEL)
    text = out.named(as_text(out, owner), "text").code
    if not isinstance(index, ast.Slice):
        return Typed(f"{text}[{indexing.checked(out.value(index), f'{text}.shape[0]')}]", LABEL)
    if (part := indexing.cut(out, index)).step and not part.step.constant:
        raise Refusal("a slice of a string with such a step", "use a constant step")
    return Typed(f"{text}[{part.code}]" + ".copy()" * bool(part.step), TEXT)


def rank(out: FunctionWriter, value: Typed) -> str:
    """A number that orders strings as Python does."""
    return f"lib.looked_up({_table(out, 'lib.ranks(labels)', 'ranks')}, {containers.as_label(value).code})"


def formatted(out: FunctionWriter, parts: Sequence[str | tuple[Typed, str]]) -> Typed:
    """A string made of written pieces and of values with their formats. It is held as the values."""
    pieces, specs, fields = [""], list[str](), list[Typed]()
    for part in parts:
        value, spec = (Typed("", LABEL), "") if isinstance(part, str) else part
        if isinstance(part, str) or (value.code in out.assembly.labels and not spec):
            pieces[-1] += part if isinstance(part, str) else out.assembly.labels[value.code]
        elif isinstance(kind := value.type, FormattedType) and not spec:
            pieces[-1:] = [pieces[-1] + kind.pieces[0], *kind.pieces[1:]]
            specs += kind.specs
            fields += containers.unpacked(out, Typed(value.code, kind.fields))
        elif isinstance(kind, NumberType) or is_string(kind):
            pieces, specs, fields = [*pieces, ""], [*specs, spec], [*fields, containers.as_label(value)]
        else:
            raise Refusal(f"{in_words(kind)} in a string", "format it after the loop")
    made = containers.make_tuple(fields)
    assert isinstance(made.type, TupleType)
    return Typed(made.code, FormattedType(tuple(pieces), tuple(specs), made.type))


def f_string(out: FunctionWriter, node: ast.JoinedStr) -> Typed:
    def part(each: ast.expr) -> str | tuple[Typed, str]:
        if not isinstance(each, ast.FormattedValue):
            return str(ast.literal_eval(each))
        spec = getattr(each.format_spec, "values", [])
        if each.conversion != -1 or not all(isinstance(piece, ast.Constant) for piece in spec):
            raise Refusal("an f-string with `!` or a computed format", "format it after the loop")
        return out.named(out.value(each.value)), "".join(piece.value for piece in spec)

    return formatted(out, list(map(part, node.values)))


def _is_whole(value: Typed) -> bool:
    return isinstance(value.type, NumberType) and value.type.classes <= {int, np.int64}


def as_key(out: FunctionWriter, value: Typed) -> Typed:
    """Formatted strings are equal just if their values are, provided that each value's end can be seen."""
    if not isinstance(kind := value.type, FormattedType):
        return containers.as_label(value)
    value = out.named(value, "key")
    fields = containers.unpacked(out, Typed(value.code, kind.fields))
    for place, (field, spec, after) in enumerate(zip(fields, kind.specs, kind.pieces[1:], strict=True), 1):
        is_whole = _is_whole(field)
        if is_label(field.type) and not (spec or after) and any(map(_is_whole, fields[place : place + 1])):
            out.require(
                worked_out(out, field, "text.isalpha()", BOOL).code
            )  # It ends where the digits begin.
            continue
        is_plain = spec.strip("0123456789") in ("", "d") if is_whole else is_label(field.type) and not spec
        is_unclear = after[:1] in ("0123456789" + " " * bool(spec) if is_whole else "")
        if not is_plain or (place < len(fields) and is_unclear):
            raise Refusal("such a formatted string as a key", "use a tuple of the values")
        if place < len(fields) and not is_whole:
            out.require(worked_out(out, field, f"lib.ends_clearly(labels, text, {after!r})", BOOL).code)
    return value
