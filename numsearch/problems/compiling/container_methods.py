"""The methods that change a list, a deque, a heap, a dictionary or a set."""

from collections.abc import Callable
from dataclasses import replace

from numsearch.problems.compiling import scalars
from numsearch.problems.compiling.containers import (
    as_label,
    contains,
    get,
    is_growing,
    item_type,
    limit_of,
    list_from,
    orderable,
    part_of,
    put_in,
    set_default,
    set_item,
    sought,
)
from numsearch.problems.compiling.refusal import Refusal
from numsearch.problems.compiling.value_types import (
    LENGTH,
    NARROW,
    NONE,
    ArrayType,
    DictType,
    ListType,
    number,
)
from numsearch.problems.compiling.writer import FunctionWriter, Typed


def list_operation(out: FunctionWriter, symbol: str, a: Typed, b: Typed) -> Typed:
    if symbol == "+" and isinstance(a.type, ListType) and isinstance(b.type, ListType):
        result = out.named(part_of(out, a), "items")
        extend(out, result, b)
        return result
    items, count = (a, b) if isinstance(a.type, ListType) else (b, a)
    assert isinstance(items.type, ListType)
    if symbol != "*" or isinstance(item := item_type(out, items.type), ListType | DictType | ArrayType):
        raise Refusal(f"`{symbol}` on such a list", "use a comprehension or a numpy array")
    plain = f"list({items.code})" if is_growing(out, items.type) else items.code
    target = items.type if items.parts else None  # Nothing else can reach a list that is written out here.
    return list_from(out, f"({plain} * {scalars.integer(count)})", item, target)


def _action(out: FunctionWriter, container: Typed, code: str, may_be_bounded: bool = False) -> Typed:
    if not may_be_bounded and ".pop(" not in code and limit_of(out, container.type):
        raise Refusal("this change to a deque with `maxlen`", "use `append`")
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
    done = _action(out, items, f"{items.code}.append({put_in(out, items.type, value)})", may_be_bounded=True)
    if limit := limit_of(out, items.type):
        with out.indented(f"if len({items.code}) > {out.borrow(out.root, limit).code}:"):
            out.emit(f"{items.code}.pop(0)")
    return done


def extend(out: FunctionWriter, items: Typed, more: Typed) -> Typed:
    assert isinstance(items.type, ListType)
    match more.type:
        case ListType():
            new = part_of(out, more, target=items.type)
        case ArrayType(dtype=dtype, shape=[_]) if dtype not in NARROW:
            new = list_from(
                out, out.assembly.settled(out, more).code, number(dtype), items.type, is_list=False
            )
        case _:
            raise Refusal("extending a list with anything but a list or a vector", "append in a loop")
    return _action(out, items, f"{items.code}.extend({new.code})")


def heap_push(out: FunctionWriter, heap: Typed, value: Typed) -> Typed:
    item = orderable(out, f"({put_in(out, heap.type, value)},)", item_type(out, heap.type))
    return _action(out, heap, f"imported.heapq.heappush({heap.code}, {item}[0])")


def heap_pop(out: FunctionWriter, heap: Typed) -> Typed:
    out.require(f"len({heap.code}) > 0")
    return taken(out, heap, f"imported.heapq.heappop({heap.code})")


def _index(out: FunctionWriter, name: str, items: Typed, value: Typed) -> str:
    """A call of a method that looks for a value in a list."""
    return f"{items.code}.{name}({contains(out, items, value).code[1:].rpartition(' in ')[0]})"


def _insert(out: FunctionWriter, items: Typed, place: Typed, value: Typed) -> Typed:
    return _action(
        out, items, f"{items.code}.insert({scalars.integer(place)}, {put_in(out, items.type, value)})"
    )


def _pop(out: FunctionWriter, table: Typed, key: Typed, default: Typed | None = None) -> Typed:
    if default is None:
        return taken(out, table, f"{table.code}.pop({sought(out, table.type, key)})")
    found = get(out, table, key := out.named(as_label(key), "key"), default)
    found = Typed(found.code and out.temporary(found.code, "taken"), found.type)
    _discard(out, table, key)
    return found


def _add(out: FunctionWriter, members: Typed, value: Typed) -> Typed:
    set_item(out, members, value, scalars.literal(True))
    return Typed("None", NONE)


def _discard(out: FunctionWriter, members: Typed, value: Typed) -> Typed:
    code = out.once(sought(out, members.type, value), "key")
    with out.indented(f"if {code} in {members.code}:"):
        return _action(out, members, f"del {members.code}[{code}]")


LIST_METHODS: dict[str, Callable[..., Typed]] = {
    "append": _append,
    "extend": extend,
    "pop": lambda out, items, at=None: taken(
        out, items, f"{items.code}.pop({scalars.integer(at) if at else ''})"
    ),
    "popleft": lambda out, items: taken(out, items, f"{items.code}.pop(0)"),
    "appendleft": lambda out, items, value: _insert(out, items, scalars.literal(0), value),
    "insert": _insert,
    "index": lambda out, items, value: Typed(_index(out, "index", items, value), LENGTH),
    "count": lambda out, items, value: Typed(_index(out, "count", items, value), LENGTH),
    "remove": lambda out, items, value: _action(out, items, _index(out, "remove", items, value)),
    "clear": lambda out, items: _action(out, items, f"{items.code}.clear()"),
    "copy": lambda out, items: part_of(out, items),
    "reverse": lambda out, items: _action(out, items, f"{items.code}.reverse()"),
}


DICT_METHODS: dict[str, Callable[..., Typed]] = {
    "get": lambda out, table, key, default=None: get(out, table, key, default or Typed("None", NONE)),
    "setdefault": lambda out, table, key, default: set_default(out, table, key, lambda: default),
    "pop": _pop,
    "clear": LIST_METHODS["clear"],
    "copy": lambda out, table: replace(table, code=f"{table.code}.copy()"),
}


SET_METHODS: dict[str, Callable[..., Typed]] = {
    **{"add": _add, "discard": _discard, "clear": LIST_METHODS["clear"]},
    "remove": lambda out, members, value: _action(
        out, members, f"del {members.code}[{sought(out, members.type, value)}]"
    ),
}
