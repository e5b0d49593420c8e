"""Comparisons, and expressions of which only a part is evaluated."""

import ast
import functools
from collections.abc import Callable, Sequence

from numsearch.problems.compiling import (
    arrays,
    calls,
    containers,
    loose_records,
    objects,
    ordering,
    scalars,
    strings,
    times,
)
from numsearch.problems.compiling.inputs import label
from numsearch.problems.compiling.iteration import as_table
from numsearch.problems.compiling.refusal import Refusal
from numsearch.problems.compiling.value_types import (
    BOOL,
    LABEL,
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
    is_string,
    is_text,
    joined,
    layout,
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
    if isinstance(value.type, OptionalType):
        return f"({value.code} is not None and {_truth_of(present(value))})"
    if isinstance(value.type, TupleType) and value.type.maker in ("", "dict"):
        return str(bool(value.type.items))
    if is_label(value.type):
        return f"({value.code} != 0)"
    if isinstance(value.type, ListType | DictType) or is_text(value.type):
        return f"(len({value.code}) > 0)"
    return scalars.held_as(value, "bool")


def present(value: Typed) -> Typed:
    """A value that is used, and so must not be None."""
    return (
        Typed(f"lib.present({value.code})", value.type.inner)
        if isinstance(value.type, OptionalType)
        else value
    )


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
        operator = node.ops[0]
        if objects.is_member(out.program, node.comparators[0]):
            operator = {ast.Is: ast.Eq(), ast.IsNot: ast.NotEq()}.get(type(operator), operator)
        return _pair(out, operator, *calls.in_order(out, [node.left, *node.comparators]))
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
    if times.are_moments(left, right):
        return scalars.comparison(symbol, times.microseconds_between(out, left, right), scalars.literal(0))
    if arrays.is_array(present(left)) or arrays.is_array(present(right)):
        return arrays.elementwise(
            out, functools.partial(scalars.comparison, symbol), present(left), present(right)
        )
    if symbol not in ("==", "!="):
        return ordering.compared(out, symbol, present(left), present(right))
    if isinstance(left.type, NumberType) and isinstance(right.type, NumberType):
        return scalars.comparison(symbol, left, right)
    same = _equal(out, containers.as_label(left), containers.as_label(right))
    return Typed(
        same if symbol == "==" else {"True": "False", "False": "True"}.get(same, f"(not {same})"), BOOL
    )


def _equal(out: FunctionWriter, left: Typed, right: Typed) -> str:
    match left.type, right.type:
        case _ if NONE in (left.type, right.type):
            return _identity(out, True, *((right, left) if left.type == NONE else (left, right))).code
        case OptionalType(), OptionalType():
            raise Refusal("`==` of two values that may both be None", "test one for None first")
        case OptionalType(), _:
            return f"({left.code} is not None and {_equal(out, present(left), right)})"
        case _, OptionalType():
            return _equal(out, right, left)
        case TupleType(items=items, names=()), TupleType() if layout(left.type) == layout(right.type):
            if all(is_label(each) or getattr(each, "machine", "") == "int" for each in items):
                return f"({left.code} == {right.code})"
    if is_label(left.type) and is_label(right.type):
        return f"({left.code} == {right.code})"
    return scalars.comparison("==", left, right).code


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
    match node:
        case ast.Call(func=ast.Attribute(value=owner, attr="keys"), args=[]):
            if not isinstance((table := as_table(out, out.value(owner))).type, DictType):
                raise Refusal(f"`keys` of {in_words(table.type)}", "look in a dictionary")
            return containers.contains(out, table, value)
    if isinstance(node, ast.Constant) and isinstance(node.value, str) and node.value:
        value = Typed(strings.letter(out, value), LABEL)
        options = [label(out, each) for each in node.value]
    elif isinstance(node, ast.Tuple | ast.List | ast.Set) and node.elts:
        options = calls.in_order(out, node.elts)
    elif loose_records.is_dictionary(container := out.value(node)) and value.code in out.assembly.labels:
        return loose_records.has(out, container, out.assembly.labels[value.code])
    elif is_string(container.type):
        return strings.contains(out, container, value)
    elif isinstance(as_table(out, container).type, ListType | DictType):
        return containers.contains(out, container, value)
    elif isinstance(container.type, TupleType) and container.type.items and not container.type.maker:
        options = containers.unpacked(out, container)
    else:
        raise Refusal(f"`in` {in_words(container.type)}", "look in a list, a set or a dictionary")
    return Typed(f"({' or '.join(_truth_of(_pair(out, ast.Eq(), value, each)) for each in options)})", BOOL)
