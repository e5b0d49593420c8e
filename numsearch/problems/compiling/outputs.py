"""Values that go back to Python, in the types that Python itself would have given them."""

import ast

import numpy as np

from numsearch.problems.compiling.containers import held, is_growing, limit_of
from numsearch.problems.compiling.inputs import STRICT, kept
from numsearch.problems.compiling.records import SERIES, method_of
from numsearch.problems.compiling.refusal import Refusal
from numsearch.problems.compiling.value_types import (
    DEQUE,
    NONE,
    PENDING,
    PYTHON_NUMBERS,
    SPAN,
    ArrayType,
    CellType,
    DictType,
    FormattedType,
    ListType,
    NumberType,
    OptionalType,
    RowType,
    TableType,
    TupleType,
    Type,
    class_text,
    in_words,
    is_label,
    machine_of,
)
from numsearch.problems.compiling.writer import FunctionWriter, Typed, usable


def outgoing(out: FunctionWriter, value: Typed) -> str:
    """The code that the kernel returns. Numba's dictionaries and their lists are slow to read from Python."""
    match kind := value.type:
        case DictType() | ListType():
            key, item = out.fresh("key"), out.fresh("item")
            each = outgoing(out, Typed(item, held(out, kind)))
            if isinstance(kind, DictType):
                pairs = f"[({key}, {each}) for {key}, {item} in {value.code}.items()]"
                return f"list({value.code}.items())" if each == item else pairs
            if each != item or is_growing(out, kind):
                return f"[{each} for {item} in {value.code}]"
        case TupleType():
            parts = value.parts or [Typed(f"{value.code}[{n}]", each) for n, each in enumerate(kind.items)]
            if (codes := [outgoing(out, part) for part in parts]) != [part.code for part in parts]:
                return f"({''.join(code + ', ' for code in codes)})"
        case CellType():
            return f"{value.code}[0]"
        case OptionalType():
            inner = Typed(f"lib.present({value.code})", kind.inner)
            if (code := outgoing(out, inner)) != inner.code:
                return f"(None if {value.code} is None else {code})"
    return value.code


def changeable(out: FunctionWriter, kind: Type) -> set[str]:
    """The roots of the lists, dictionaries and changing records in a value, of which Python gets copies."""
    match kind:
        case ListType() | DictType():
            return {*kind.roots, *changeable(out, held(out, kind))}
        case TableType():
            return set(kind.roots)
        case OptionalType():
            return changeable(out, kind.inner)
        case TupleType():
            stores = [each for each in out.program.nodes if isinstance(getattr(each, "ctx", None), ast.Store)]
            fields = {
                getattr(each, "attr", None) or getattr(getattr(each, "slice", None), "value", 0)
                for each in stores
            }
            own = {f"{kind.maker} {kind.names}"} if fields.intersection(kind.names) else set()
            return own.union(*(changeable(out, item) for item in kind.items))
    return set()


def roots_of(kind: Type) -> list[frozenset[str]]:
    if isinstance(kind, TupleType):
        return [roots for item in kind.items for roots in roots_of(item)]
    return [kind.roots] if isinstance(kind, ListType | DictType | ArrayType) else []


def restored(out: FunctionWriter, kind: Type, text: str, depth: int = 0) -> str:
    """The Python expression for a value that the kernel returned as `text`."""
    item = f"item{depth or ''}"
    match usable(kind):
        case NumberType() as each:
            return _number(out, each, text, is_item=depth > 0)
        case ArrayType(packed=True, dtype=dtype):
            return f"np.array({text}, {class_text(dtype)})"
        case ArrayType(roots=roots):
            if any(root.endswith("[]") or ("array", root) in out.assembly.facts for root in roots):
                raise Refusal(
                    "handing on an array that belongs to a list or a record", "hand on its `.copy()`"
                )
            return text
        case OptionalType(inner=inner):
            return f"(None if {text} is None else {restored(out, inner, text, depth)})"
        case TupleType(items=items, names=names, maker=maker) if maker != SERIES and (maker or not names):
            parts = [restored(out, each, f"{text}[{n}]", depth) for n, each in enumerate(items)]
            if maker == "dict":
                return (
                    f"{{{', '.join(f'{name!r}: {part}' for name, part in zip(names, parts, strict=True))}}}"
                )
            if maker == SPAN or method_of(out.program, maker, "__init__"):
                raise Refusal(f"handing a `{maker}` back to Python", "hand on its fields")
            if maker:
                return (
                    f"{maker}({', '.join(f'{name}={part}' for name, part in zip(names, parts, strict=True))})"
                )
            plain = parts == [f"{text}[{n}]" for n in range(len(items))]
            return text if plain else f"({''.join(part + ', ' for part in parts)})"
        case TableType(columns=columns, start=start, end=end):
            return f"{start}{restored(out, columns, text, depth)}{end}"
        case CellType(root=root):
            return restored(out, out.assembly.facts[root], text, depth + 1)
        case FormattedType(pieces=pieces, specs=specs, fields=fields):
            safe = (piece.replace("{", "{{").replace("}", "}}") for piece in pieces)
            template = next(safe) + "".join(f"{{:{spec}}}{next(safe)}" for spec in specs)
            return f"{template!r}.format(*{restored(out, fields, text, depth)})"
        case ListType(roots=roots):
            if len(sorts := {root.startswith(DEQUE) for root in roots}) > 1 or limit_of(out, kind):
                raise Refusal("handing such a deque back to Python", "hand on a list of it")
            listed = _list(out, held(out, kind), text, depth)
            return f"imported.collections.deque({listed})" if any(sorts) else listed
        case DictType(maker=maker, factory=factory):
            key = name = f"key{depth or ''}"
            value = item
            if held(out, kind) != PENDING:
                key = restored(out, held(out, kind, role="key"), name, depth + 1)
                value = restored(out, held(out, kind), item, depth + 1)
            if maker == "set":
                return f"{{{key} for {name}, _ in {text}}}"
            entries = f"{{{key}: {value} for {name}, {item} in {text}}}"
            entries = f"dict({text})" if (key, value) == (name, item) else entries
            return (
                entries
                if maker == "dict"
                else f"imported.collections.{maker}({f'{factory}, ' * bool(factory)}{entries})"
            )
        case RowType(path=path, method="moment"):
            return f"{kept(out, f'list({path})', 'times')}[{text}]"
        case RowType(path=path, method=""):
            return f"{path}[{text}]"
    if kind == NONE or is_label(kind):
        return text if kind == NONE else f"label_text({text})"
    raise Refusal(f"handing {in_words(kind)} back to Python", "do that after the loop")


def _list(out: FunctionWriter, item: Type, text: str, depth: int) -> str:
    name = f"item{depth or ''}"
    each = name if item == PENDING else restored(out, item, name, depth + 1)
    if each == name:
        return f"list({text})"
    if (
        isinstance(item, NumberType)
        and each == f"{class_text(item.widest)}({name})"
        and each.startswith("np.")
    ):
        return f"list(np.array({text}, {class_text(item.widest)}))"
    return f"[{each} for {name} in {text}]"


def _number(out: FunctionWriter, kind: NumberType, text: str, is_item: bool) -> str:
    """A number of several possible classes has the widest, if its value rules out the others.

    Where Python's and numpy's class of the same sort are both possible, it gets numpy's.
    """
    main = kind.widest
    if len(kind.classes) == 1:
        return text if main in PYTHON_NUMBERS else f"{class_text(main)}({text})"
    rivals = {each for each in kind.free - {main} if np.dtype(each) != np.dtype(main)}
    if len(kind.free - rivals) > 1:
        out.assembly.choose(STRICT)
    if any(machine_of(each) not in ("int", "bool") for each in rivals) or (rivals and kind.machine == "int"):
        raise Refusal("a result whose type depends on the path", "keep to one type")
    unsure = [
        value
        for each, value in kind.fixed
        if each is not main and not (is_item and np.dtype(each) == np.dtype(main))
    ]
    starts = "".join(f", {value!r}".replace("inf", "np.inf") for value in sorted(unsure, key=repr))
    if not (starts or rivals):
        return f"{class_text(main)}({text})"
    return f"lib.surely({class_text(main)}, {text}{starts}{', fractional=True' * bool(rivals)})"
