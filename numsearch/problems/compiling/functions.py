"""Calls of the program's own functions, lambdas and methods. Each is compiled for its types."""

import ast
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from numsearch.problems.compiling import arrays, filling, variables
from numsearch.problems.compiling.containers import converted, held, make_record, make_tuple, unpacked
from numsearch.problems.compiling.finishing import defined
from numsearch.problems.compiling.refusal import Refusal
from numsearch.problems.compiling.value_types import (
    NONE,
    PENDING,
    ArrayType,
    DictType,
    FunctionType,
    ListType,
    NumberType,
    OutsideType,
    Static,
    TupleType,
    Type,
    in_words,
    layout,
)
from numsearch.problems.compiling.writer import FunctionWriter, Typed, usable

_AXES = ("axis", "ax", "dim", "keepdims")
_PLAIN_DECORATORS = {"staticmethod", "property"}
# A function that another returns is held as a record: under this name itself, and then what it captured.
_CLOSURE, _RECEIVER = "()", "(self)"
UNBORN = Typed("", OutsideType("self", (("unborn", ""),)))
"""The object that an `__init__` is making. Until that returns, each field is a variable, `self_NAME`."""
_FIELD = "self_"


@dataclass(frozen=True)
class Invocation:
    name: str
    arguments: list[str]
    result: Type
    changes: set[str]
    """The roots of what the function stores into."""


def function_of(out: FunctionWriter, value: Typed) -> FunctionType:
    """The definition behind a value, which the guard holds it to."""
    program, kind = out.program, usable(value.type)
    if isinstance(kind, TupleType) and _CLOSURE in kind.names:
        kind = kind.items[0]
    if isinstance(kind, FunctionType):
        return kind
    if not (isinstance(kind, OutsideType) and {each[0] for each in kind.seen} == {"function"}):
        raise Refusal(f"calling {in_words(kind)}", "call a plain function of your own")
    nodes = [node for node in program.nodes if isinstance(node, ast.FunctionDef | ast.Lambda)]
    qualified, line = kind.seen[0][1], kind.seen[0][3]
    alike = [each for each in nodes if _qualified(out, each) == qualified]
    found = [each for each in alike if each.lineno == line]
    if len(found) != 1 or len({(each[1], each[3]) for each in kind.seen}) > 1:
        raise Refusal(
            f"`{kind.path}`, which is decorated or not always the same function,", "call a plain function"
        )
    names = [
        each for each in program.all(ast.Name) if each.id == kind.path and isinstance(each.ctx, ast.Load)
    ]
    if not names or any(
        found[0] not in (*program.bindings(each), program.value(each)) or len(program.bindings(each)) > 1
        for each in names
    ):
        if len(alike) > 1:
            raise Refusal(
                f"`{kind.path}`, one of several functions of one name,", "define each with its own name"
            )
        same = f"{kind.path}.__qualname__ == {qualified!r} and {kind.path}.__globals__ is globals()"
        out.assembly.guards[f"lib.expect({same})"] = None
    return FunctionType(found[0], kind)


def _qualified(out: FunctionWriter, node: ast.AST) -> str:
    name = getattr(node, "name", "<lambda>")
    outer = next(
        (
            n
            for n in out.program.ancestors(node)
            if isinstance(n, ast.FunctionDef | ast.Lambda | ast.ClassDef)
        ),
        None,
    )
    return (
        f"{_qualified(out, outer)}{'' if isinstance(outer, ast.ClassDef) else '.<locals>'}.{name}"
        if outer
        else name
    )


def made_here(out: FunctionWriter, node: ast.FunctionDef | ast.Lambda) -> Typed:
    """A function that the compiled code defines. Its defaults are worked out now."""
    for default in filter(None, (*node.args.defaults, *node.args.kw_defaults)):
        if not is_literal(default):
            value = arrays.settled(out, out.value(default))
            out.given[default] = Typed(value.code and out.temporary(value.code, "default"), value.type)
    return Typed("", FunctionType(node))


def set_attribute(out: FunctionWriter, function: FunctionType, name: str, value: Typed) -> None:
    """As `terminal` is set for an event. It must be set whenever the function is made."""
    program, node = out.program, function.node
    if name not in ("terminal", "direction") or not isinstance(value.type, NumberType):
        raise Refusal(f"setting `{name}` of a function", "keep the value in a variable")
    if program.parent(program.statement(out.at)) is not program.parent(program.statement(node)):
        raise Refusal(f"setting `{name}` of a function here", "set it just after the function's definition")
    is_constant = value.constant is not None
    out.given[node, name] = value if is_constant else Typed(out.temporary(value.code, name), value.type)


def _closure(out: FunctionWriter, function: Typed) -> Typed:
    """A function that `out` made, with the variables of `out` that it reads."""
    program, node = out.program, function_of(out, function).node
    if program.scope(node) is not out.node or any(key[0] is node for key in out.given if type(key) is tuple):
        raise Refusal("returning such a function", "call it before the loop")
    names = {each.id: each for each in program.all(ast.Name, node) if program.owner(each) is out.node}
    parts = [arrays.settled(out, variables.read(out, each)) for each in names.values()]
    if any(isinstance(each.type, FunctionType) for each in parts):
        raise Refusal("returning a function that calls another of the same maker", "join the two")
    return make_tuple([function, *parts], [_CLOSURE, *names])


def unborn_field(out: FunctionWriter, name: str) -> str:
    """The variable for a field of `UNBORN`."""
    if getattr(out.node, "name", "") != "__init__" or any(n.startswith(_FIELD) for n in out.program.names):
        raise Refusal("this use of an object that is still being made", "set its fields in `__init__` itself")
    return _FIELD + name


def bound_method(method: ast.FunctionDef, owner: Typed) -> Typed:
    """Of an object that compiled code made, held as a closure that captured it."""
    return make_tuple([Typed("", FunctionType(method)), owner], [_CLOSURE, _RECEIVER])


def is_literal(node: ast.expr) -> bool:
    return all(
        isinstance(n, ast.Constant | ast.UnaryOp | ast.BinOp | ast.Tuple)
        for n in ast.walk(node)
        if isinstance(n, ast.expr)
    )


def _default(out: FunctionWriter, function: FunctionType, node: ast.expr | None, place: int) -> Typed:
    if node is not None and is_literal(node):
        return out.value(node)
    found = out.given_to(node) or (
        node and function.origin and variables.function_part(out, function.origin, f"__defaults__[{place}]")
    )
    if not found:
        raise Refusal("a call that leaves out such an argument", "pass it")
    return found


def _bound(
    out: FunctionWriter, function: FunctionType, args: Sequence[Typed], keywords: dict[str, Typed]
) -> dict[str, Typed]:
    formal = function.node.args
    names = [each.arg for each in (*formal.posonlyargs, *formal.args)]
    only = {each.arg: default for each, default in zip(formal.kwonlyargs, formal.kw_defaults, strict=True)}
    allowed = {*names[max(len(args), len(formal.posonlyargs)) :], *only}
    if formal.kwarg or (len(args) > len(names) and not formal.vararg) or not allowed.issuperset(keywords):
        raise Refusal("a call with `**keywords`, or with arguments that do not fit,", "name the parameters")
    bound = dict(zip(names, args, strict=False))
    for place, name in itertools.islice(enumerate(names, len(formal.defaults) - len(names)), len(args), None):
        bound[name] = keywords.get(name) or _default(
            out, function, formal.defaults[place] if place >= 0 else None, place
        )
    for name, default in only.items():
        bound[name] = keywords.get(name) or _default(out, function, default, -1)
    return {**bound, formal.vararg.arg: make_tuple(args[len(names) :])} if formal.vararg else bound


def _sort(out: FunctionWriter, kind: Type) -> Any:
    """Calls whose arguments are alike in this share one compiled function."""
    if isinstance(kind, ListType | DictType):
        return type(kind), layout(item) if isinstance(item := held(out, kind), NumberType) else type(item)
    return (
        tuple(_sort(out, item) for item in kind.items) + kind.names
        if isinstance(kind, TupleType)
        else layout(kind)
    )


def invoked(
    out: FunctionWriter,
    callee: Typed,
    args: Sequence[Typed],
    keywords: dict[str, Typed],
    target: Typed | None = None,
) -> Invocation:
    """With a `target`, the function stores its result there."""
    function, assembly = function_of(out, callee), out.assembly
    node, name = function.node, getattr(function.node, "name", "lambda")
    if any(writer.node is node for writer in out.chain()):
        raise Refusal(f"the recursion of `{name}`", "write it as a loop")
    if not {out.program.meaning(each) for each in getattr(node, "decorator_list", ())} <= _PLAIN_DECORATORS:
        raise Refusal(f"the decorated function `{name}`", "call a plain function")
    captured: dict[str, Typed] = {}
    if isinstance(callee.type, TupleType):
        captured = dict(list(zip(callee.type.names, unpacked(out, callee), strict=True))[1:])
    receiver = [Typed("", function.receiver)] if function.receiver else []
    receiver += [captured.pop(_RECEIVER)] if _RECEIVER in captured else []
    settled = {key: arrays.settled(out, value) for key, value in keywords.items()}
    bound = captured | _bound(out, function, [*receiver, *(arrays.settled(out, v) for v in args)], settled)
    # An axis must be known, so a function gets a version for each value of such an argument.
    axes = (value.constant for name, value in bound.items() if name in _AXES)
    passed = {key: value for key, value in bound.items() if value.code and value.type != NONE}
    key = (
        node,
        function.origin,
        target and target.type,
        *axes,
        *(_sort(out, value.type) for value in bound.values()),
    )
    writer = FunctionWriter(assembly, node, key, out)
    writer.origin, stores, refused = function.origin, len(assembly.stores), len(assembly.refusals)
    variables.flags(writer)
    for parameter, value in bound.items():
        if parameter in passed:
            value = variables.held_in(writer, parameter, assembly.learn((key, parameter), value.type))
        variables.assign(writer, parameter, value)
    if target:
        writer.target = Typed(writer.fresh("out"), target.type)
        writer.displays = filling.displays(out.program, node)
    _write_body(writer, node)
    if inner := list(assembly.refusals.values())[refused:]:
        for statement in list(assembly.refusals)[refused:]:
            del assembly.refusals[statement]
        raise replace(next((each for each in inner if each.construct), inner[0]))
    parameters = [*map(writer.variable, passed), *writer.borrowed.values()]
    arguments = [*(value.code for value in passed.values()), *writer.borrowed]
    if target and writer.target:
        parameters, arguments = [*parameters, writer.target.code], [*arguments, target.code]
    result = assembly.facts.get((key, "return"), PENDING)
    return Invocation(defined(writer, name, parameters), arguments, result, set(assembly.stores[stores:]))


def _write_body(out: FunctionWriter, node: ast.FunctionDef | ast.Lambda) -> None:
    def on_return(value: Typed) -> None:
        if value.type == NONE and getattr(node, "name", "") == "__init__":
            raise Refusal("`return` in `__init__`", "use `else`")
        if out.target:
            is_stored = value.code == out.target.code
            out.assembly.learn(
                (out.key, "return"), value.type if is_stored else filling.fill(out, out.target, value)
            )
            out.emit("return")
            return
        value = _closure(out, value) if isinstance(value.type, FunctionType) else arrays.settled(out, value)
        if isinstance(usable(value.type), Static):
            raise Refusal(f"returning {in_words(value.type)}", "do that before the loop")
        out.emit(f"return {converted(out, value, out.assembly.learn((out.key, 'return'), value.type))}")

    out.on_return = on_return
    if isinstance(node, ast.Lambda):
        on_return(out.value(node.body))
        return
    out.assembly.execute(out, node.body)
    if out.reachable and UNBORN.type in (each.type for each in out.variables.values()):
        names = sorted(name for name in out.variables if name.startswith(_FIELD))
        fields = [variables.own(out, name) for name in names]
        made = [name.removeprefix(_FIELD) for name in names], out.program.parent(node).name  # type: ignore[attr-defined]
        on_return(make_record(out, fields, *made))
        return
    if out.reachable and (out.target or out.assembly.learn((out.key, "return"), NONE) != NONE):
        on_return(Typed("None", NONE))


def call(
    out: FunctionWriter,
    callee: Typed,
    args: Sequence[Typed],
    keywords: dict[str, Typed],
    node: ast.Call | None = None,
) -> Typed:
    target = filling.target_of(out, node)
    found = invoked(out, callee, args, keywords, target)
    value = Typed(f"{found.name}({', '.join(found.arguments)})", usable(found.result))
    if target or value.type == NONE:
        out.emit(value.code)
        value = Typed(target.code if target else "None", value.type)
    if found.changes:
        out.known.clear()
    return out.named(value) if found.changes else value


def adapted(
    out: FunctionWriter,
    callee: Typed,
    leading: dict[str, Type],
    extra: Sequence[Typed],
    holder: str = "extras",
    fills: type | None = None,
    into: str = "out",
) -> tuple[Typed, str]:
    """A call that a solver can make, which reads `leading` and `extras`; and the code of `extras`.

    With `fills`, it stores its result in `into`, a vector of that dtype.
    """
    marks = {f"solver.{name}": name for name in leading} | {"solver.out": into}
    vector = frozenset({"the solver's vector"})
    target = Typed("solver.out", ArrayType(fills, (None,), vector)) if fills else None
    args = [*(Typed(f"solver.{name}", kind) for name, kind in leading.items()), *extra]
    found = invoked(out, callee, args, {}, target)
    outer = {root for path in out.assembly.crossings for root in (path, f"{path}[]")}
    outer |= {
        root for w in out.chain() for v in w.variables.values() for root in getattr(v.type, "roots", ())
    }
    outer |= {root for kind in leading.values() for root in getattr(kind, "roots", ())}
    if found.changes & outer or any(root.startswith("cell ") for root in found.changes):
        raise Refusal("a solver's function that changes anything outside itself", "return the value only")
    extras = [code for code in found.arguments if code not in marks]
    codes = [marks.get(code) or f"{holder}[{extras.index(code)}]" for code in found.arguments]
    return Typed(f"{found.name}({', '.join(codes)})", usable(found.result)), arrays.tuple_text(extras)
