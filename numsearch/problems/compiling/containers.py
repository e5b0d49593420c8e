"""Tuples, lists, dictionaries and sets. What one holds is learnt from all that is ever put into it."""

import functools
from collections.abc import Callable, Sequence

from numsearch.problems.compiling import scalars
from numsearch.problems.compiling.refusal import Refusal
from numsearch.problems.compiling.value_types import (
    BOOL,
    DEQUE,
    LABEL,
    LENGTH,
    NONE,
    PENDING,
    ArrayType,
    CellType,
    DictType,
    FormattedType,
    ListType,
    NumberType,
    OptionalType,
    RowType,
    Static,
    TableType,
    TupleType,
    Type,
    class_text,
    in_words,
    is_label,
    is_text,
    joined,
    layout,
    loses_digits,
)
from numsearch.problems.compiling.writer import FunctionWriter, Typed, usable

_SAMPLES = {"bool": "False", "int": "0", "single": "np.float32(0)", "float": "0.0", "complex": "0j"}


def make_tuple(parts: Sequence[Typed], names: Sequence[str] = (), maker: str = "") -> Typed:
    kind = TupleType(tuple(part.type for part in parts), tuple(names), maker)
    return Typed(f"({''.join((part.code or 'None') + ', ' for part in parts)})", kind, tuple(parts))


def make_record(out: FunctionWriter, parts: Sequence[Typed], names: Sequence[str], maker: str) -> Typed:
    fields = []
    for name, part in zip(names, map(as_label, parts), strict=True):
        if (root := cell_root(maker, names, name)) in out.assembly.choices:
            part = Typed(_cell(into_cell(out, root, part), part.type), CellType(root))
        fields.append(part)
    made = make_tuple(fields, names, maker)
    has_cells = any(isinstance(each.type, CellType) for each in fields)
    return Typed(out.temporary(made.code, "record"), made.type) if has_cells else made


def _cell(code: str, kind: Type) -> str:
    return f"[{code}]" if isinstance(kind, ArrayType) else f"np.full(1, {code})"


def cell_root(maker: str, names: Sequence[str], name: str) -> str:
    return f"cell {name} of {maker}({', '.join(names)})"


def into_cell(out: FunctionWriter, root: str, value: Typed) -> str:
    kind = usable(out.assembly.learn(root, value.type))
    if isinstance(kind, ArrayType) and not kind.view:
        if not kind.packed:
            out.require(f"{(value := out.named(value)).code}.flags.c_contiguous")
        return value.code if kind.packed else f"np.ascontiguousarray({value.code})"
    if not (isinstance(kind, NumberType) or is_label(kind)):
        raise Refusal("changing a field that holds no number, string or whole array", "keep it in a variable")
    return converted(out, value, kind)


def _slots(out: FunctionWriter, value: Typed) -> list[Typed]:
    kind = value.type
    assert isinstance(kind, TupleType)
    if value.parts is not None:
        return list(value.parts)
    name = out.named(value, "items").code
    return [
        Typed("" if isinstance(item, Static) else f"{name}[{n}]", item) for n, item in enumerate(kind.items)
    ]


def unpacked(out: FunctionWriter, value: Typed) -> list[Typed]:
    return [
        Typed(f"{each.code}[0]", out.assembly.facts[each.type.root])
        if isinstance(each.type, CellType)
        else each
        for each in _slots(out, value)
    ]


def as_label(value: Typed) -> Typed:
    """A text, or a tuple with one, as it is compared and kept. Other values stay as they are."""
    if isinstance(value.type, TupleType) and any(map(is_text, value.type.items)):
        parts = value.parts or [Typed(f"{value.code}[{n}]", each) for n, each in enumerate(value.type.items)]
        return make_tuple(list(map(as_label, parts)), value.type.names, value.type.maker)
    return Typed(f"lib.word({value.code})", LABEL) if is_text(value.type) else value


def _lists_in(out: FunctionWriter, kind: Type) -> list[ListType]:
    if isinstance(kind, TupleType):
        return [each for item in kind.items for each in _lists_in(out, item)]
    return [kind, *_lists_in(out, held(out, kind))] if isinstance(kind, ListType) else []


def is_growing(out: FunctionWriter, kind: ListType) -> bool:
    """Whether a list may be in a dictionary, where Numba needs another kind of list."""
    choices = [("growing", root) for root in kind.roots]
    if found := not out.assembly.choices.isdisjoint(choices):
        out.assembly.choose(*choices)
    return found


def _new_list(out: FunctionWriter, code: str, kind: ListType, parts: Sequence[Typed] = ()) -> Typed:
    return Typed(f"lib.growing({code})" if is_growing(out, kind) else code, kind, tuple(parts) or None)


def held(out: FunctionWriter, container: Type, new: Type = PENDING, role: str = "item") -> Type:
    """The type of a container's items or keys, once it may hold `new` too."""
    assert isinstance(container, ListType | DictType)
    if isinstance(new, Static | OptionalType | TableType) and new != PENDING:
        raise Refusal(f"{in_words(usable(new))} in a list or dictionary", "keep numbers or arrays there")
    if isinstance(container, ListType):
        is_growing(out, container)
    for root in container.roots:
        new = joined(new, out.assembly.facts.get((role, root), PENDING))
    for root in sorted(container.roots):
        new = out.assembly.learn((role, root), new)
    if isinstance(new, OptionalType) or new == NONE:
        raise Refusal("None in a list or dictionary", "use NaN or -1 for a missing value")
    if isinstance(container, DictType):
        out.assembly.choose(*(("growing", root) for each in _lists_in(out, new) for root in each.roots))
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
        parts = zip(_slots(out, value), target.items, strict=True)
        return f"({''.join(converted(out, *pair) + ', ' for pair in parts)})"
    return value.code


def put_in(out: FunctionWriter, container: Type, value: Typed, role: str = "item") -> str:
    """The code of a value that goes into a container."""
    value = out.assembly.as_key(out, value) if role == "key" else as_label(value)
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
    if layout(held(out, table, role="key")) != layout(as_label(key).type):
        return put_in(out, table, key, "key")
    key = out.assembly.as_key(out, key)
    return _key(out, key, key.type)


def _key(out: FunctionWriter, value: Typed, kind: Type) -> str:
    if isinstance(usable(kind), TupleType) and isinstance(kind, TupleType) and not kind.maker:
        if any(isinstance(each, FormattedType) for each in kind.items):
            raise Refusal("a formatted string as part of a key", "use a tuple of the values")
        if layout(kind) == layout(value.type) and all(is_label(k) or layout(k) == "int" for k in kind.items):
            return value.code
        pairs = zip(unpacked(out, value), kind.items, strict=True)
        return f"({''.join(_key(out, *pair) + ', ' for pair in pairs)})"
    if isinstance(kind, NumberType) and kind.machine == "float":  # NaN is found only by its identity.
        return f"lib.finite({converted(out, value, kind)})"
    is_whole = isinstance(kind, NumberType) and kind.machine in ("int", "bool")
    if not (is_whole or is_label(kind) or isinstance(kind, FormattedType)):
        raise Refusal(f"{in_words(kind)} as a key", "use integers, strings or tuples of them")
    return converted(out, value, kind)


def sample(out: FunctionWriter, kind: Type) -> str:
    """Any value of a type, by which Numba learns what an empty container will hold."""
    match kind:
        case NumberType():
            return _SAMPLES[kind.machine]
        case ArrayType(packed=True):
            zero = f"{class_text(kind.dtype)}(0)"
            return functools.reduce(lambda code, n: f"({f'{code}, ' * (n or 0)})", kind.shape[::-1], zero)
        case CellType():
            return _cell(sample(out, inner := out.assembly.facts[kind.root]), inner)
        case FormattedType():
            return sample(out, kind.fields)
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
        return _new_list(out, f"[{item} for _ in range(0)]", kind)
    return Typed(f"{{{sample(out, held(out, kind, role='key'))}: {item} for _ in range(0)}}", kind)


def make_list(out: FunctionWriter, parts: Sequence[Typed]) -> Typed:
    kind, parts = ListType(out.site()), list(map(as_label, parts))
    for part in parts:
        held(out, kind, part.type)
    if not parts:
        return empty(out, kind)
    out.assembly.lengths |= {root: {len(parts)} for root in kind.roots}
    return _new_list(out, f"[{', '.join(put_in(out, kind, part) for part in parts)}]", kind, parts)


def list_from(
    out: FunctionWriter, code: str, item: Type, target: ListType | None = None, is_list: bool = True
) -> Typed:
    """A new list of the items that `code` gives. With `is_list`, that is a new list of the plain kind."""
    target = target or ListType(out.site())
    kind = held(out, target, item)
    if kind == PENDING or (layout(kind) == layout(item) and not loses_digits(item, kind)):
        return _new_list(out, code if is_list else f"list({code})", target)
    name, each = out.temporary(empty(out, target).code, "items"), out.fresh("item")
    with out.indented(f"for {each} in {code}:"):
        out.emit(f"{name}.append({put_in(out, target, Typed(each, item))})")
    return Typed(name, target)


def part_of(out: FunctionWriter, items: Typed, cut: str = ":", target: ListType | None = None) -> Typed:
    assert isinstance(items.type, ListType)
    is_plain = not is_growing(out, items.type)
    return list_from(out, f"{items.code}[{cut}]", item_type(out, items.type), target, is_plain)


def position(value: Typed, index: Typed) -> str:
    return f"{value.code}[{scalars.integer(index)}]"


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
        return set_default(out, table, key, functools.partial(missing, out, kind))
    return Typed(f"{table.code}[{sought(out, kind, key)}]", item_type(out, kind))


def missing(out: FunctionWriter, kind: DictType) -> Typed:
    """What a `defaultdict` makes for a new key."""
    roots, name = frozenset(f"{root}[]" for root in kind.roots), kind.factory.rpartition(".")[2]
    if kind.default:
        return out.assembly.settled(out, out.value(kind.default))
    if name in ("int", "float"):
        return scalars.literal(0 if name == "int" else 0.0)
    if name == "deque":
        return empty(out, ListType(frozenset(DEQUE + root for root in roots)))
    return empty(out, ListType(roots) if name == "list" else DictType(roots, name))


def set_item(out: FunctionWriter, table: Typed, key: Typed, value: Typed) -> None:
    assert isinstance(table.type, DictType)
    out.stored(table.type.roots)
    out.emit(f"{table.code}[{put_in(out, table.type, key, 'key')}] = {put_in(out, table.type, value)}")


def get(out: FunctionWriter, table: Typed, key: Typed, default: Typed) -> Typed:
    code, default = out.once(sought(out, table.type, key), "key"), as_label(default)
    if default.type == TupleType(()) and isinstance(held(out, table.type), ListType):
        default = make_list(out, [])  # It can only be gone through.
    kind = usable(joined(held(out, table.type), default.type))
    if isinstance(kind, ListType | DictType):
        held(out, kind)
    if layout(kind) == layout(held(out, table.type)) and (isinstance(kind, NumberType) or is_label(kind)):
        return Typed(f"lib.entry_or({table.code}, {code}, {converted(out, default, kind)})", kind)
    if held(out, table.type) == PENDING:
        return default
    found = converted(out, Typed(f"{table.code}[{code}]", held(out, table.type)), kind)
    return Typed(f"({found} if {code} in {table.code} else {converted(out, default, kind)})", kind)


def set_default(out: FunctionWriter, table: Typed, key: Typed, default: Callable[[], Typed]) -> Typed:
    key = out.named(as_label(key), "key")
    code = sought(out, table.type, key)
    with out.indented(f"if {code} not in {table.code}:"):
        set_item(out, table, key, default())
    return Typed(f"{table.code}[{code}]", item_type(out, table.type))


def contains(out: FunctionWriter, container: Typed, value: Typed) -> Typed:
    if isinstance(container.type, DictType):
        return Typed(f"({sought(out, container.type, value)} in {container.code})", BOOL)
    value = out.assembly.as_key(out, value)
    kind = usable(joined(item_type(out, container.type), value.type))
    if layout(kind) != layout(item_type(out, container.type)) or isinstance(kind, RowType):
        raise Refusal("`in` between values of different types", "keep to one type")
    return Typed(f"({_key(out, value, kind)} in {container.code})", BOOL)


def limit_of(out: FunctionWriter, kind: Type) -> Typed | None:
    """The `maxlen` of a deque."""
    limits = [out.assembly.limits.get(root) for root in getattr(kind, "roots", ())]
    if any(limits) and len(limits) > 1:
        raise Refusal("a variable that holds several deques with `maxlen`", "keep each in its own")
    return limits[0] if limits else None


def length(value: Typed) -> Typed:
    return Typed(f"len({value.code})", LENGTH)
