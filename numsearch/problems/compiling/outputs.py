"""Values that go back to Python, in the types that Python itself would have given them."""

import numpy as np

from numsearch.problems.compiling.containers import held, unpacked
from numsearch.problems.compiling.inputs import STRICT
from numsearch.problems.compiling.refusal import Refusal
from numsearch.problems.compiling.value_types import (
    NONE,
    PENDING,
    PYTHON_NUMBERS,
    ArrayType,
    DictType,
    ListType,
    NumberType,
    OptionalType,
    RowType,
    TupleType,
    Type,
    class_text,
    in_words,
    is_label,
    machine_of,
)
from numsearch.problems.compiling.writer import FunctionWriter, Typed, usable


def outgoing(out: FunctionWriter, value: Typed) -> str:
    """The code that the kernel returns. Numba's own dictionaries are slow to read from Python."""
    if isinstance(value.type, DictType):
        return f"list({value.code}.items())"
    if isinstance(value.type, TupleType) and any(isinstance(item, DictType) for item in value.type.items):
        return f"({''.join(outgoing(out, part) + ', ' for part in unpacked(out, value))})"
    return value.code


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
        case TupleType(items=items, names=names, maker=maker) if maker or not names:
            parts = [restored(out, each, f"{text}[{n}]", depth) for n, each in enumerate(items)]
            if maker == "dict":
                return (
                    f"{{{', '.join(f'{name!r}: {part}' for name, part in zip(names, parts, strict=True))}}}"
                )
            if maker:
                return (
                    f"{maker}({', '.join(f'{name}={part}' for name, part in zip(names, parts, strict=True))})"
                )
            plain = parts == [f"{text}[{n}]" for n in range(len(items))]
            return text if plain else f"({''.join(part + ', ' for part in parts)})"
        case ListType():
            return _list(out, held(out, kind), text, depth)
        case DictType(maker=maker, factory=factory) if not depth:
            if held(out, kind) == PENDING:
                key, value = "key", item
            else:
                key, value = (
                    restored(out, held(out, kind, role="key"), "key", 1),
                    restored(out, held(out, kind), item, 1),
                )
            if maker == "set":
                return f"{{{key} for key, _ in {text}}}"
            entries = f"{{{key}: {value} for key, {item} in {text}}}"
            return (
                entries
                if maker == "dict"
                else f"imported.collections.{maker}({f'{factory}, ' * bool(factory)}{entries})"
            )
        case RowType(path=path, method=""):
            return f"{path}[{text}]"
    if kind == NONE or is_label(kind):
        return text if kind == NONE else f"labels.text({text})"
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
