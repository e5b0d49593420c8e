"""Tuples, lists, dictionaries and sets. What one holds is learnt from all that is ever put into it."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from numsearch.problems.compiling import scalars
from numsearch.problems.compiling.refusal import Refusal
from numsearch.problems.compiling.value_types import (
    BOOL,
    LENGTH,
    NONE,
    PENDING,
    ArrayType,
    DictType,
    ListType,
    NumberType,
    OptionalType,
    RowType,
    Static,
    TupleType,
    Type,
    class_text,
    in_words,
    is_label,
    joined,
    layout,
    loses_digits,
)
from numsearch.problems.compiling.writer import FunctionWriter, Typed, usable

_SAMPLES = {"bool": "False", "int": "0", "single": "np.float32(0)", "float": "0.0", "complex": "0j"}


def make_tuple(parts: Sequence[Typed], names: Sequence[str] = (), maker: str = "") -> Typed:
    kind = TupleType(tuple(part.type for part in parts), tuple(names), maker)
    return Typed(f"({''.join((part.code or 'None') + ', ' for part in parts)})", kind, tuple(parts))


def unpacked(out: FunctionWriter, value: Typed) -> list[Typed]:
    kind = value.type
    assert isinstance(kind, TupleType)
    if value.parts is not None:
        return list(value.parts)
    name = out.named(value, "items").code
    return [
        Typed("" if isinstance(item, Static) else f"{name}[{n}]", item) for n, item in enumerate(kind.items)
    ]


def held(out: FunctionWriter, container: Type, new: Type = PENDING, role: str = "item") -> Type:
    """The type of a container's items or keys, once it may hold `new` too."""
    assert isinstance(container, ListType | DictType)
    if isinstance(new, Static | OptionalType) and new != PENDING:
        raise Refusal(f"{in_words(usable(new))} in a list or dictionary", "keep numbers or arrays there")
    for root in container.roots:
        new = joined(new, out.assembly.facts.get((role, root), PENDING))
    for root in sorted(container.roots):
        new = out.assembly.learn((role, root), new)
    if isinstance(new, OptionalType) or new == NONE:
        raise Refusal("None in a list or dictionary", "use NaN or -1 for a missing value")
    return new


def item_type(out: FunctionWriter, container: Type, role: str = "item") -> Type:
    return usable(held(out, container, role=role))


def converted(out: FunctionWriter, value: Typed, target: Type) -> str:
    """The code of a value, held as a type that it was joined into."""
    if isinstance(usable(target), OptionalType) and isinstance(target, OptionalType):
        return (
            value.code
            if value.type == NONE or isinstance(value.type, OptionalType)
            else converted(out, value, target.inner)
        )
    if isinstance(target, NumberType):
        return scalars.exactly(value, target).code
    if isinstance(target, TupleType) and layout(value.type) != layout(target):
        parts = zip(unpacked(out, value), target.items, strict=True)
        return f"({''.join(converted(out, *pair) + ', ' for pair in parts)})"
    return value.code


def put_in(out: FunctionWriter, container: Type, value: Typed, role: str = "item") -> str:
    """The code of a value that goes into a container."""
    kind = held(out, container, value.type, role)
    if role == "key":
        return _key(out, value, kind)
    if isinstance(kind, ArrayType) and not kind.packed:
        if kind.view:
            raise Refusal("a view of an array in a list or dictionary", "put in its `.copy()`")
        return f"np.ascontiguousarray({value.code})"
    return converted(out, value, kind)


def sought(out: FunctionWriter, table: Type, key: Typed) -> str:
    """The code of a key that is only looked up."""
    alike = layout(held(out, table, role="key")) == layout(key.type)
    return _key(out, key, key.type) if alike else put_in(out, table, key, "key")


def _key(out: FunctionWriter, value: Typed, kind: Type) -> str:
    if isinstance(usable(kind), TupleType) and isinstance(kind, TupleType) and not kind.maker:
        pairs = zip(unpacked(out, value), kind.items, strict=True)
        return f"({''.join(_key(out, *pair) + ', ' for pair in pairs)})"
    if isinstance(kind, NumberType) and kind.machine == "float":  # NaN is found only by its identity.
        return f"lib.finite({converted(out, value, kind)})"
    if not (is_label(kind) or (isinstance(kind, NumberType) and kind.machine in ("int", "bool"))):
        raise Refusal(f"{in_words(kind)} as a key", "use integers, strings or tuples of them")
    return converted(out, value, kind)


def sample(out: FunctionWriter, kind: Type) -> str:
    """Any value of a type, by which Numba learns what an empty container will hold."""
    match kind:
        case NumberType():
            return _SAMPLES[kind.machine]
        case ArrayType(packed=True):
            return f"({f'{class_text(kind.dtype)}(0), ' * (kind.shape[0] or 0)})"
        case ArrayType():
            return f"np.empty({(0,) * len(kind.shape)}, {class_text(kind.dtype)})"
        case TupleType():
            return f"({''.join(sample(out, item) + ', ' for item in kind.items)})"
        case ListType() | DictType():
            return empty(out, kind).code
    return "0"


def empty(out: FunctionWriter, kind: ListType | DictType) -> Typed:
    item = sample(out, held(out, kind))
    if isinstance(kind, ListType):
        return Typed(f"[{item} for _ in range(0)]", kind)
    if isinstance(held(out, kind), ListType | DictType):
        item = f"lib.growing({item})" if isinstance(held(out, kind), ListType) else item
    return Typed(f"{{{sample(out, held(out, kind, role='key'))}: {item} for _ in range(0)}}", kind)


def make_list(out: FunctionWriter, parts: Sequence[Typed]) -> Typed:
    kind = ListType(out.site())
    for part in parts:
        held(out, kind, part.type)
    if not parts:
        return empty(out, kind)
    return Typed(f"[{', '.join(put_in(out, kind, part) for part in parts)}]", kind, tuple(parts))


def list_from(
    out: FunctionWriter, code: str, item: Type, target: ListType | None = None, is_list: bool = True
) -> Typed:
    """A new list of the items that `code` gives."""
    target = target or ListType(out.site())
    kind = held(out, target, item)
    if kind == PENDING or (layout(kind) == layout(item) and not loses_digits(item, kind)):
        return Typed(code if is_list else f"list({code})", target)
    name, each = out.temporary(empty(out, target).code, "items"), out.fresh("item")
    with out.indented(f"for {each} in {code}:"):
        out.emit(f"{name}.append({put_in(out, target, Typed(each, item))})")
    return Typed(name, target)


def position(value: Typed, index: Typed) -> str:
    return f"{value.code}[{scalars.integer(index)}]"


def list_operation(out: FunctionWriter, symbol: str, a: Typed, b: Typed) -> Typed:
    if symbol == "+" and isinstance(a.type, ListType) and isinstance(b.type, ListType):
        kind = ListType(out.site())
        for each in (a, b):
            held(out, kind, held(out, each.type))
        first, second = (list_from(out, each.code, held(out, each.type), kind) for each in (a, b))
        return Typed(f"({first.code} + {second.code})", kind)
    items, count = (a, b) if isinstance(a.type, ListType) else (b, a)
    if symbol != "*" or not isinstance(item_type(out, items.type), NumberType | TupleType):
        raise Refusal(f"`{symbol}` on such a list", "use a comprehension or a numpy array")
    if items.parts:  # Nothing else can reach a list that is written out here.
        return Typed(f"({items.code} * {scalars.integer(count)})", items.type)
    return list_from(out, f"({items.code} * {scalars.integer(count)})", item_type(out, items.type))


def orderable(out: FunctionWriter, code: str, item: Type) -> str:
    """The code of a list whose order in Numba is Python's."""
    parts = item.items if isinstance(item, TupleType) else (item,)
    if not all(isinstance(part, NumberType) and part.machine != "complex" for part in parts):
        raise Refusal("an order of anything but real numbers and tuples of them", "order numbers")
    return f"lib.comparable({code})"


def lookup(out: FunctionWriter, table: Typed, key: Typed) -> Typed:
    """`table[key]`, for a dictionary."""
    kind = table.type
    assert isinstance(kind, DictType)
    if kind.maker == "Counter":
        return get(out, table, key, scalars.literal(0))
    if kind.factory:
        defaults = {"int": scalars.literal(0), "float": scalars.literal(0.0)}
        inner = ListType(frozenset(f"{root}[]" for root in kind.roots))
        return set_default(out, table, key, defaults.get(kind.factory) or empty(out, inner))
    return Typed(f"{table.code}[{sought(out, kind, key)}]", item_type(out, kind))


def entry(out: FunctionWriter, table: Typed, value: Typed) -> str:
    """The code of a value that goes into a dictionary, where Numba needs another kind of list."""
    code = put_in(out, table.type, value)
    if not isinstance(value.type, ListType):
        return code
    if not code.startswith("["):
        raise Refusal("a named list as a dictionary's value", "append to the list through the dictionary")
    return f"lib.growing({code})"


def set_item(out: FunctionWriter, table: Typed, key: Typed, value: Typed) -> None:
    assert isinstance(table.type, DictType)
    out.stored(table.type.roots)
    out.emit(f"{table.code}[{put_in(out, table.type, key, 'key')}] = {entry(out, table, value)}")


def get(out: FunctionWriter, table: Typed, key: Typed, default: Typed) -> Typed:
    code, kind = sought(out, table.type, key), usable(joined(held(out, table.type), default.type))
    if layout(kind) == layout(held(out, table.type)) and isinstance(kind, NumberType):
        return Typed(f"lib.entry_or({table.code}, {code}, {converted(out, default, kind)})", kind)
    if held(out, table.type) == PENDING:
        return default
    found = converted(out, Typed(f"{table.code}[{code}]", held(out, table.type)), kind)
    return Typed(f"({found} if {code} in {table.code} else {converted(out, default, kind)})", kind)


def set_default(out: FunctionWriter, table: Typed, key: Typed, default: Typed) -> Typed:
    key = out.named(key, "key")
    code = sought(out, table.type, key)
    with out.indented(f"if {code} not in {table.code}:"):
        set_item(out, table, key, default)
    return Typed(f"{table.code}[{code}]", item_type(out, table.type))


def contains(out: FunctionWriter, container: Typed, value: Typed) -> Typed:
    if isinstance(container.type, DictType):
        return Typed(f"({sought(out, container.type, value)} in {container.code})", BOOL)
    kind = usable(joined(item_type(out, container.type), value.type))
    if layout(kind) != layout(item_type(out, container.type)) or isinstance(kind, RowType):
        raise Refusal("`in` between values of different types", "keep to one type")
    return Typed(f"({_key(out, value, kind)} in {container.code})", BOOL)


def _action(out: FunctionWriter, container: Typed, code: str) -> Typed:
    assert isinstance(container.type, ListType | DictType)
    out.stored(container.type.roots)
    out.emit(code)
    return Typed("None", NONE)


def taken(out: FunctionWriter, container: Typed, code: str) -> Typed:
    """An item that `code` removes."""
    name = out.fresh("taken")
    _action(out, container, f"{name} = {code}")
    return Typed(name, item_type(out, container.type))


def _append(out: FunctionWriter, items: Typed, value: Typed) -> Typed:
    return _action(out, items, f"{items.code}.append({put_in(out, items.type, value)})")


def extend(out: FunctionWriter, items: Typed, more: Typed) -> Typed:
    if not (isinstance(more.type, ListType) and isinstance(items.type, ListType)):
        raise Refusal("extending a list with anything but a list", "append in a loop")
    new = list_from(out, f"{more.code}[:]", item_type(out, more.type), items.type)
    return _action(out, items, f"{items.code}.extend({new.code})")


def heap_push(out: FunctionWriter, heap: Typed, value: Typed) -> Typed:
    item = orderable(out, f"({put_in(out, heap.type, value)},)", item_type(out, heap.type))
    return _action(out, heap, f"imported.heapq.heappush({heap.code}, {item}[0])")


def heap_pop(out: FunctionWriter, heap: Typed) -> Typed:
    out.require(f"len({heap.code}) > 0")
    return taken(out, heap, f"imported.heapq.heappop({heap.code})")


def _sort(out: FunctionWriter, items: Typed) -> Typed:
    return _action(out, items, f"{orderable(out, items.code, item_type(out, items.type))}.sort()")


def _add(out: FunctionWriter, members: Typed, value: Typed) -> Typed:
    set_item(out, members, value, scalars.literal(True))
    return Typed("None", NONE)


def _discard(out: FunctionWriter, members: Typed, value: Typed) -> Typed:
    return _action(out, members, f"{members.code}.pop({sought(out, members.type, value)}, False)")


def length(value: Typed) -> Typed:
    return Typed(f"len({value.code})", LENGTH)


LIST_METHODS: dict[str, Callable[..., Typed]] = {
    "append": _append,
    "extend": extend,
    "pop": lambda out, items, at=None: taken(
        out, items, f"{items.code}.pop({scalars.integer(at) if at else ''})"
    ),
    "copy": lambda out, items: list_from(out, f"{items.code}[:]", item_type(out, items.type)),
    "reverse": lambda out, items: _action(out, items, f"{items.code}.reverse()"),
    "sort": _sort,
}
DICT_METHODS: dict[str, Callable[..., Typed]] = {
    "get": lambda out, table, key, default=None: get(out, table, key, default or Typed("None", NONE)),
    "setdefault": set_default,
    "pop": lambda out, table, key: taken(out, table, f"{table.code}.pop({sought(out, table.type, key)})"),
    "copy": lambda out, table: replace(table, code=f"{table.code}.copy()"),
}
SET_METHODS: dict[str, Callable[..., Typed]] = {"add": _add, "discard": _discard}
