"""Comparisons, and expressions of which only a part is evaluated."""

import ast
import functools
from collections.abc import Callable, Sequence

from numsearch.problems.compiling import arrays, calls, containers, scalars
from numsearch.problems.compiling.inputs import label
from numsearch.problems.compiling.iteration import as_table
from numsearch.problems.compiling.refusal import Refusal
from numsearch.problems.compiling.value_types import (
    BOOL,
    NONE,
    DictType,
    ListType,
    NumberType,
    OptionalType,
    RowType,
    Static,
    TupleType,
    in_words,
    is_label,
    joined,
)
from numsearch.problems.compiling.writer import FunctionWriter, Typed, usable

Later = Callable[[], Typed]


def truth(out: FunctionWriter, node: ast.expr) -> str:
    """The code of a condition. It is `True` or `False` if the types decide it."""
    match node:
        case ast.UnaryOp(op=ast.Not()):
            inner = truth(out, node.operand)
            return {"True": "False", "False": "True"}.get(inner, f"(not {inner})")
        case ast.BoolOp():
            tests = [
                functools.partial(lambda each: Typed(truth(out, each), BOOL), each) for each in node.values
            ]
            return _chain(out, isinstance(node.op, ast.And), tests).code
    return _truth_of(out.value(node))


def _truth_of(value: Typed) -> str:
    if value.type == NONE:
        return "False"
    if isinstance(value.type, ListType | DictType):
        return f"(len({value.code}) > 0)"
    return scalars.held_as(value, "bool")


def short_circuit(out: FunctionWriter, node: ast.BoolOp) -> Typed:
    return _chain(
        out, isinstance(node.op, ast.And), [functools.partial(out.value, each) for each in node.values]
    )


def _chain(out: FunctionWriter, is_and: bool, operands: Sequence[Later]) -> Typed:
    first = operands[0]()
    if len(operands) == 1 or first.code == str(not is_and):
        return first
    if first.code == str(is_and):
        return _chain(out, is_and, operands[1:])
    with out.aside() as lines:
        rest = _chain(out, is_and, operands[1:])
    if not lines and all(
        isinstance(each.type, NumberType) and each.type.machine == "bool" for each in (first, rest)
    ):
        return Typed(f"({first.code} {'and' if is_and else 'or'} {rest.code})", joined(first.type, rest.type))

    def later() -> Typed:
        out.put(lines)
        return rest

    first = out.named(first, "test")
    return chosen(out, _truth_of(first), *([later, lambda: first] if is_and else [lambda: first, later]))


def chosen(out: FunctionWriter, test: str, then: Later, otherwise: Later) -> Typed:
    if test in ("True", "False"):
        return then() if test == "True" else otherwise()
    blocks, values = [], []
    for branch in (then, otherwise):
        with out.aside() as lines:
            values.append(arrays.settled(out, branch()))
        blocks.append(lines)
    if isinstance(kind := usable(joined(values[0].type, values[1].type)), Static):
        raise Refusal(f"a choice of {in_words(kind)}", "choose before the loop")
    codes = []
    for block, value in zip(blocks, values, strict=True):
        with out.aside() as lines:
            codes.append(containers.converted(out, value, kind))
        block += lines
    if not any(blocks):
        return Typed(f"({codes[0]} if {test} else {codes[1]})", kind)
    name = out.fresh("value")
    for head, block, code in zip((f"if {test}:", "else:"), blocks, codes, strict=True):
        with out.indented(head):
            out.put([*block, f"{name} = {code}"])
    return Typed(name, kind)


def compared(out: FunctionWriter, node: ast.Compare) -> Typed:
    if isinstance(node.ops[0], ast.In | ast.NotIn) and len(node.ops) == 1:
        found = _member(out, out.value(node.left), node.comparators[0])
        return found if isinstance(node.ops[0], ast.In) else Typed(f"(not {found.code})", BOOL)
    if len(node.ops) == 1:
        return _pair(out, node.ops[0], *calls.in_order(out, [node.left, *node.comparators]))
    values = [out.value(node.left)]

    def link(operator: ast.cmpop, right: ast.expr) -> Typed:
        values.append(out.value(right))
        return _pair(out, operator, *values[-2:])

    return _chain(
        out, True, [functools.partial(link, *pair) for pair in zip(node.ops, node.comparators, strict=True)]
    )


def _pair(out: FunctionWriter, operator: ast.cmpop, left: Typed, right: Typed) -> Typed:
    if isinstance(operator, ast.Is | ast.IsNot):
        return _identity(out, isinstance(operator, ast.Is), left, right)
    if (symbol := scalars.SYMBOLS.get(type(operator))) is None:
        raise Refusal("`in` within a chain of comparisons", "use `and`")
    if arrays.is_array(left) or arrays.is_array(right):
        return arrays.elementwise(out, functools.partial(scalars.comparison, symbol), left, right)
    if symbol in ("==", "!=") and is_label(left.type) and is_label(right.type):
        return Typed(f"({left.code} {symbol} {right.code})", BOOL)
    match left.type, right.type:
        case TupleType(items=mine, names=()), TupleType(items=theirs, names=()) if len(mine) == len(theirs):
            if all(isinstance(each, NumberType) and each.machine == "int" for each in mine + theirs):
                return Typed(f"({left.code} {symbol} {right.code})", BOOL)
    return scalars.comparison(symbol, left, right)


def _identity(out: FunctionWriter, same: bool, left: Typed, right: Typed) -> Typed:
    if right.type == NONE and isinstance(left.type, OptionalType):
        return Typed(f"({left.code} is {'' if same else 'not '}None)", BOOL)
    if right.type == NONE:
        if isinstance(left.type, Static) and (path := getattr(usable(left.type), "path", None)):
            out.assembly.guards[f"lib.expect({path} is not None)"] = None
        return Typed(str((left.type == NONE) == same), BOOL)
    if not (isinstance(left.type, RowType) and left.type == right.type and not left.type.method):
        raise Refusal(
            "`is`, other than with None or between records of one list,", "compare values or indices"
        )
    out.assembly.guards[f"lib.distinct({left.type.path})"] = None
    return Typed(f"({left.code} {'==' if same else '!='} {right.code})", BOOL)


def _member(out: FunctionWriter, value: Typed, node: ast.expr) -> Typed:
    value = out.named(value)
    if isinstance(node, ast.Constant) and isinstance(node.value, str) and node.value and is_label(value.type):
        out.require(f"{value.code} >= 0")  # It is a single character.
        options = [label(out, each) for each in node.value]
    elif isinstance(node, ast.Tuple | ast.List | ast.Set) and node.elts:
        options = calls.in_order(out, node.elts)
    elif isinstance((container := as_table(out, out.value(node))).type, ListType | DictType):
        return containers.contains(out, container, value)
    else:
        raise Refusal(f"`in` {in_words(container.type)}", "look in a list, a set or a dictionary")
    return Typed(f"({' or '.join(_truth_of(_pair(out, ast.Eq(), value, each)) for each in options)})", BOOL)
