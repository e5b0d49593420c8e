"""Instances of the program's classes that compiled code makes. Each is held as the tuple of its fields."""

import ast
from collections.abc import Sequence

from numsearch.problems.compiling import functions
from numsearch.problems.compiling.containers import make_list, make_record
from numsearch.problems.compiling.records import class_named, method_of
from numsearch.problems.compiling.refusal import Refusal
from numsearch.problems.compiling.value_types import LABEL, FunctionType
from numsearch.problems.compiling.writer import Crossing, FunctionWriter, Passed, Typed, crossed
from numsearch.programs.code import Code

_HARMLESS = ("__init__", "__repr__", "__str__", "__call__")


def constructed(
    out: FunctionWriter, owner: ast.ClassDef, args: Sequence[Typed], keywords: dict[str, Typed]
) -> Typed:
    program = out.program
    marks = [program.meaning(getattr(each, "func", each)) for each in (*owner.decorator_list, *owner.bases)]
    start = method_of(program, owner.name, "__init__")
    names = (each.name for each in owner.body if isinstance(each, ast.FunctionDef))
    is_special = any(name.startswith("__") and name not in _HARMLESS for name in names)
    if class_named(program, owner.name) and not (is_special or owner.keywords):
        if start and marks in ([], ["object"]):
            return functions.call(out, Typed("", FunctionType(start)), [functions.UNBORN, *args], keywords)
        if not start and marks in (["dataclasses.dataclass"], ["typing.NamedTuple"]):
            return _of_fields(out, owner, args, keywords)
    raise Refusal(f"making a `{owner.name}`", "make it before the loop, or use a plain class")


def _of_fields(
    out: FunctionWriter, owner: ast.ClassDef, args: Sequence[Typed], keywords: dict[str, Typed]
) -> Typed:
    """A dataclass or a named tuple."""
    program = out.program
    fields = [each for each in owner.body if isinstance(each, ast.AnnAssign)]
    names = [ast.unparse(each.target) for each in fields]
    given = {**dict(zip(names, args, strict=False)), **keywords}
    for name, field in zip(names, fields, strict=True):
        if name not in given and field.value and not program.all(ast.Name, field.value):
            given[name] = out.value(field.value)
        elif (
            name not in given and field.value and ast.unparse(field.value).endswith("(default_factory=list)")
        ):
            out.at = field
            given[name] = make_list(out, [])
    if (
        given.keys() != set(names)
        or len(args) > len(names)
        or not keywords.keys().isdisjoint(names[: len(args)])
    ):
        raise Refusal(f"making a `{owner.name}` of these arguments", "give every field")
    return make_record(out, [given[name] for name in names], names, owner.name)


def class_constant(program: Code, class_name: str, name: str) -> ast.expr | None:
    """The value of a class's attribute, if it is written out and nothing stores into one of that name."""
    owner = class_named(program, class_name)
    stores = (each for each in program.all(ast.Attribute) if not isinstance(each.ctx, ast.Load))
    targets = [each for each in program.all(ast.Name, owner) if program.scope(each) is owner] if owner else []
    targets = [each for each in targets if each.id == name and isinstance(each.ctx, ast.Store)]
    if len(targets) != 1 or any(each.attr == name for each in stores):
        return None
    match program.statement(targets[0]):
        case ast.Assign(targets=[ast.Name()], value=value):
            pass
        case ast.Assign(targets=[ast.Tuple(elts=names)], value=ast.Tuple(elts=values)) if targets[0] in names:
            value = values[names.index(targets[0])]
        case _:
            return None
    return value if functions.is_literal(value) else None


def is_member(program: Code, node: ast.expr) -> bool:
    """Whether it names a member of one of the program's enums."""
    match node:
        case ast.Attribute(value=ast.Name() as name) if owner := class_named(program, name.id):
            is_enum = list(map(program.meaning, owner.bases)) == ["enum.Enum"]
            return (
                is_enum and program.bindings(name) == [owner] and not method_of(program, name.id, node.attr)
            )
    return False


def member(out: FunctionWriter, node: ast.expr) -> Typed:
    text = ast.unparse(node)
    return crossed(
        out, text, lambda name: Crossing(Typed(name, LABEL), "", {name: Passed(f"labels[{text}]")})
    )
