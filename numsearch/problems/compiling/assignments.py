"""Translates assignments. An array that is only a step of a longer formula is never made."""

import ast
import re
from collections.abc import Sequence

from numsearch.problems.compiling import (
    arrays,
    container_methods,
    containers,
    expressions,
    frames,
    functions,
    indexing,
    iteration,
    records,
    scalars,
    variables,
)
from numsearch.problems.compiling.arrays import Elements
from numsearch.problems.compiling.conditions import present
from numsearch.problems.compiling.purity import changes_anything, is_consumed, is_private
from numsearch.problems.compiling.refusal import Refusal
from numsearch.problems.compiling.value_types import (
    ArrayType,
    DictType,
    FunctionType,
    ListType,
    TupleType,
    in_words,
)
from numsearch.problems.compiling.writer import FunctionWriter, Typed, usable
from numsearch.programs.names import names_in


def assignment(
    out: FunctionWriter, targets: Sequence[ast.expr], node: ast.expr, block: Sequence[ast.stmt]
) -> None:
    count, made = len(out.lines), len(out.made)
    value = out.value(node)
    match targets:
        case [ast.Name() as name] if isinstance(value, Elements) and _can_wait(out, name, value, block):
            out.variables[name.id] = value
            out.unset.discard(name.id)
            return
        case [ast.Name() as name]:
            value, variable = arrays.settled(out, value), out.variable(name.id)
            written = "\n".join(out.lines[count:])
            if value.code in out.made[made:] and not re.search(rf"\b{variable}\b", written):
                out.lines[count:] = re.sub(rf"(?<![\w.]){value.code}\b", variable, written).split("\n")
                value = Typed(variable, value.type)
        case [ast.Tuple(elts=names)] if (
            value.parts and len(names) == len(value.parts) and _at_once(out, names, value)
        ):
            return
        case [_, _, *_]:
            value = arrays.settled(out, value)
            value = Typed(value.code and out.temporary(value.code), value.type)
    for target in targets:
        _store(out, target, value)


def _at_once(out: FunctionWriter, names: Sequence[ast.expr], value: Typed) -> bool:
    """Writes `a, b = b, a + b` as it stands, if it can."""
    pairs = [
        (n.id, part)
        for n, part in zip(names, value.parts or (), strict=True)
        if isinstance(n, ast.Name) and part.code
    ]
    if len(dict(pairs)) < len(names) or not isinstance(value.type, TupleType) or value.type.names:
        return False
    out.emit(f"{arrays.tuple_text([out.variable(name) for name, _ in pairs])} = {value.code}")
    for name, part in pairs:
        variables.assign(out, name, Typed(out.variable(name), part.type))
    return True


def _store(out: FunctionWriter, target: ast.expr, value: Typed) -> None:
    if isinstance(target, ast.Name):
        variables.assign(out, target.id, value)
    elif isinstance(target, ast.Tuple | ast.List) and (stars := out.program.all(ast.Starred, target)):
        values = iteration.all_items(out, out.named(arrays.settled(out, present(value)), "items"))
        if stars[0] not in target.elts or len(values) < len(target.elts):
            raise Refusal("such an assignment with `*`", "index the values")
        place, outer, out.at = target.elts.index(stars[0]), out.at, stars[0]
        starred = slice(place, place + len(values) - len(target.elts) + 1)
        values[starred], out.at = [containers.make_list(out, values[starred])], outer
        for each, part in zip(target.elts, [out.named(part) for part in values], strict=True):
            _store(out, stars[0].value if each is stars[0] else each, part)
    elif isinstance(target, ast.Tuple | ast.List):
        for pair in zip(
            target.elts, iteration.destructured(out, present(value), len(target.elts)), strict=True
        ):
            _store(out, *pair)
    elif isinstance(target, ast.Attribute):
        owner, value = out.value(target.value), arrays.settled(out, value)
        if owner.type == functions.UNBORN.type:
            if records.has_hooks(out.program, getattr(out.program.parent(out.node), "name", ""), target.attr):
                raise Refusal(f"a store into the property `{target.attr}`", "use a plain field")
            variables.assign(out, functions.unborn_field(out, target.attr), value)
        elif isinstance(owner.type, FunctionType):
            functions.set_attribute(out, owner.type, target.attr, value)
        else:
            records.store_field(out, owner, target.attr, value)
    elif isinstance(target, ast.Subscript) and getattr(rows := target.value, "attr", "") in frames.ACCESSORS:
        assert isinstance(rows, ast.Attribute)
        frames.store(out, out.value(rows.value), rows.attr, target.slice, present(value))
    elif isinstance(target, ast.Subscript):
        value = present(value)
        if changes_anything(out.program, target):
            value = out.named(arrays.settled(out, value))
        _store_item(out, out.value(target.value), target.slice, value)
    else:
        raise Refusal("such an assignment", "index the values")
    out.known.clear()


def _store_item(out: FunctionWriter, owner: Typed, index: ast.expr, value: Typed) -> None:
    kind = usable(owner.type)
    if isinstance(kind, ArrayType):
        indexing.store_subscript(out, owner, index, value)
        return
    value = arrays.settled(out, value)
    if (name := expressions.field_name(owner, index)) is not None:
        records.store_field(out, owner, name, value)
    elif isinstance(iteration.as_table(out, owner).type, DictType):
        containers.set_item(out, owner, out.value(index), value)
    elif isinstance(kind, ListType) and not isinstance(index, ast.Slice):
        out.stored(kind.roots)
        out.emit(f"{containers.position(owner, out.value(index))} = {containers.put_in(out, kind, value)}")
    else:
        raise Refusal(
            f"this store into {in_words(kind)}",
            "collect the values in a list or an array, and store them after the loop",
        )


def deletion(out: FunctionWriter, target: ast.Subscript) -> None:
    owner = iteration.as_table(out, out.value(target.value))
    if not isinstance(owner.type, ListType | DictType):
        raise Refusal(f"`del` from {in_words(owner.type)}", "use a list or a dictionary")
    methods = (
        container_methods.LIST_METHODS if isinstance(owner.type, ListType) else container_methods.DICT_METHODS
    )
    methods["pop"](out, owner, out.value(target.slice))


def _tallied(out: FunctionWriter, node: ast.AugAssign) -> bool:
    """Adds to an entry of a `Counter` or `defaultdict` with two searches, if the right side cannot see it."""
    target = node.target
    if not (isinstance(target, ast.Subscript) and isinstance(target.value, ast.Name)):
        return False
    kind, stores = getattr(out.variables.get(target.value.id), "type", None), len(out.assembly.stores)
    if not (isinstance(kind, DictType) and (kind.factory in ("int", "float") or kind.maker == "Counter")):
        return False
    with out.aside() as lines:
        table, key = out.value(target.value), out.named(containers.as_label(out.value(target.slice)), "key")
        old = containers.get(out, table, key, scalars.literal(0.0 if kind.factory == "float" else 0))
        new = expressions.operation(out, node.op, old, out.value(node.value))
    names = (out.variables.get(name) for name in names_in(node.value))
    if out.assembly.stores[stores:] or any(isinstance(getattr(each, "type", 0), DictType) for each in names):
        return False
    out.put(lines)
    containers.set_item(out, table, key, arrays.settled(out, new))
    return True


def augmented(out: FunctionWriter, node: ast.AugAssign) -> None:
    if not changes_anything(out.program, node.value) and _tallied(out, node):
        return
    target, symbol = node.target, scalars.SYMBOLS.get(type(node.op))
    if symbol is None or _changes(out, target):
        raise Refusal(
            f"{out.program.summary(node)}, with a call on its left or with `@=`,",
            "put the index in a variable first",
        )
    old, count, stores = out.value(target), len(out.lines), len(out.assembly.stores)
    value = out.value(node.value)
    if out.assembly.stores[stores:] and not isinstance(target, ast.Name) and not arrays.is_array(old):
        del out.lines[count:]  # Python reads the old value before the right side can change it.
        out.known.clear()
        old, value = out.named(old), out.value(node.value)
    if isinstance(old.type, ListType) and symbol == "+" and not arrays.is_array(value):
        container_methods.extend(out, old, value)
    elif isinstance(old.type, ListType | DictType):
        raise Refusal(f"`{symbol}=` on {in_words(old.type)}", "use a numpy array")
    elif not isinstance(old.type, ArrayType):
        _store(out, target, expressions.operation(out, node.op, old, value))
        _shorten(out, symbol)
    elif old.type.packed and isinstance(target, ast.Name) and is_private(out.program, target):
        array = arrays.elements(out, old)
        result = arrays.elements(out, indexing.combined(out, array, value, symbol))
        arrays.same_sizes(out, result.sizes, array.sizes)
        variables.assign(
            out, target.id, arrays.elementwise(out, lambda x: scalars.cast(x, array.type.dtype), result)
        )
    else:
        indexing.store(out, arrays.elements(out, old, masked=True), value, symbol)


def _changes(out: FunctionWriter, target: ast.expr) -> bool:
    """Whether a call in it stores anything, so that it must not be worked out twice."""
    stores = len(out.assembly.stores)
    with out.aside():
        for call in out.program.all(ast.Call, target):
            if changes_anything(out.program, call) and getattr(call.func, "attr", "") != "setdefault":
                out.value(call)
    return len(out.assembly.stores) > stores


def _shorten(out: FunctionWriter, symbol: str) -> None:
    """`a = (a + b)` becomes `a += b` again."""
    left, _, right = out.lines[-1].partition(" = ")
    if right.startswith(start := f"({left.strip()} {symbol} "):
        out.lines[-1] = f"{left} {symbol}= ({right.removeprefix(start)}"


def _can_wait(out: FunctionWriter, name: ast.Name, value: Elements, block: Sequence[ast.stmt]) -> bool:
    """Whether a formula can be worked out where it is used: in the same block, before anything changes."""
    program, reads = out.program, out.program.reads(name)
    if value.base or arrays.will_pack(out, value) or len(program.bindings(name)) > 1 or not reads:
        return False
    uses = [read for read in reads if getattr(program.parent(read), "attr", "") not in ("shape", "size")]
    if (value.costly and len(uses) > 1) or not all(
        program.scope(r) is out.node and is_consumed(program, r) for r in reads
    ):
        return False
    start = block.index(program.statement(name))
    places = [block.index(each) if (each := program.statement(read)) in block else -1 for read in reads]
    if min(places) <= start:
        return False
    *between, last = block[start + 1 : max(places) + 1]
    earlier = set().union(*map(names_in, block[: start + 1]))

    def is_step(statement: ast.stmt) -> bool:
        return isinstance(statement, ast.Assign) and all(
            isinstance(t, ast.Name) and t.id not in earlier for t in statement.targets
        )

    simple = (
        isinstance(last, ast.Assign | ast.AugAssign | ast.Return)
        and len(getattr(last, "targets", [last])) == 1
    )
    return (
        simple
        and all(map(is_step, between))
        and not any(changes_anything(program, each) for each in (*between, last))
    )
