"""The two functions that stand for a piece of code: the kernel, and the Python function that guards it."""

import re
from collections.abc import Sequence

from numsearch.problems.compiling.arrays import tuple_text
from numsearch.problems.compiling.containers import held
from numsearch.problems.compiling.finishing import define, function_text
from numsearch.problems.compiling.outputs import outgoing, restored
from numsearch.problems.compiling.refusal import Refusal
from numsearch.problems.compiling.strings import has_enums
from numsearch.problems.compiling.value_types import ArrayType, ListType, NumberType, Type
from numsearch.problems.compiling.writer import Crossing, FunctionWriter, Passed


def _changed(out: FunctionWriter) -> dict[str, Crossing]:
    assembly = out.assembly
    stores, changed = set(assembly.stores), {}
    inner = {root for root in stores if "[]" in root and root.partition("[")[0] in assembly.crossings}
    for path, crossing in assembly.crossings.items():
        rows = held(out, crossing.value.type) if isinstance(crossing.value.type, ListType) else None
        if f"{path}[]" in stores and path not in stores and isinstance(rows, ListType | ArrayType):
            inner.discard(f"{path}[]")
            back = f"for row, new in zip({path}, {{}}): row[:] = new"
            changed[path] = Crossing(
                crossing.value, path, {}, write_back=back, is_copy=True, holders=type(rows).__name__
            )
        elif path in stores:
            changed[path] = crossing
    if inner or stores & assembly.read_only:
        raise Refusal(
            "a change to a part of something that compiled code holds as a copy",
            "use one numpy array of int64 or float64",
        )
    return changed


def guard_lines(out: FunctionWriter) -> list[str]:
    """What must hold of the inputs, apart from what their conversions check."""
    assembly, changed = out.assembly, _changed(out)
    lines = list(assembly.guards)
    originals = {path: each.original for path, each in assembly.crossings.items() if each.original}
    mine = [text for path, text in originals.items() if path in changed]
    rows = [
        f"*{each}" for each in (*assembly.members.get("ndarray", ()), *assembly.members.get("ListType", ()))
    ]
    if mine and len(originals) + len(rows) > 1:
        others = [*(text for path, text in originals.items() if path not in changed), *rows]
        lines.append(f"lib.separate([{', '.join(mine)}], [{', '.join(others)}])")
    for name in dict.fromkeys(
        {"ArrayType": "ndarray"}.get(each.holders, each.holders) for each in changed.values() if each.holders
    ):
        groups = [
            *assembly.members[name],
            *([f"[{', '.join(originals.values())}]"] if name in ("ndarray", "ListType") else []),
        ]
        if len(groups) > 1 or not re.fullmatch(r"\[[\w.]+\]", groups[0]):
            lines.append(f"lib.distinct({', '.join(groups)})")
    tables = [f"[{each.original}]" for each in changed.values() if each.write_back and not each.holders]
    if tables and "dict" in assembly.members:
        lines.append(f"lib.distinct({', '.join([*tables, *assembly.members['dict']])})")
    return lines


def kernel_arguments(out: FunctionWriter) -> dict[str, Passed]:
    found = (pair for each in out.assembly.crossings.values() for pair in each.arguments.items())
    return dict(
        sorted(found, key=lambda pair: pair[1].is_late + ("lambda" not in pair[1].text) * pair[1].is_late)
    )


def entry_lines(out: FunctionWriter) -> list[str]:
    return [line for each in out.assembly.crossings.values() for line in each.entry]


def python_function(out: FunctionWriter, hint: str, purpose: str, body: Sequence[str]) -> str:
    """Defines a function of the variables that go in, and returns the call of it."""
    uses_labels = any(re.search(r"(?<![\w.])labels\b(?!['\"])", line) for line in body)
    maker = "LabelsWithEnums" if has_enums(out.program) else "Labels"
    lines = [f'"""{purpose}"""', *[f"labels = lib.{maker}()"] * uses_labels, *body]
    text = "\n".join(body)
    used = {
        name: own for name, own in out.assembly.parameters.items() if re.search(rf"(?<![\w.]){name}\b", text)
    }
    head = ["@lib.gives_way", f"def NAME({', '.join(used)}):"]
    name = define(out, hint, "\n".join([*head, *(f"    {line}" for line in lines)]))
    return f"{name}({', '.join(used.values())})"


def wrapped(
    out: FunctionWriter,
    hint: str,
    results: Sequence[Type],
    appended: Sequence[tuple[str, Type]],
    before: Sequence[str] = (),
) -> str:
    """Defines both functions, and returns the call, which gives a tuple of the results or None.

    The kernel's lines return the results, then the new items of the lists in `appended`, then `CHANGED`.
    `before` names the variables that held the results at the start, if any did.
    """
    assembly, changed = out.assembly, _changed(out)
    copies = {path: each for path, each in changed.items() if each.is_copy}
    contents = "".join(f"{outgoing(out, each.value)}, " for each in copies.values())
    lines = [
        re.sub(r"\bCHANGED\)$", lambda _: f"{contents})", line) for line in (*entry_lines(out), *out.lines)
    ]
    arguments = kernel_arguments(out)
    kernel = define(out, f"{hint}_kernel", function_text(out, "lib.kernel", list(arguments), lines))

    kinds = [*results, *(kind for _, kind in appended)]
    texts = [restored(out, kind, f"results[{n}]") for n, kind in enumerate(kinds)]
    for n, name in enumerate(before):  # A number that the loop left alone keeps its class.
        if (
            name
            and isinstance(kind := kinds[n], NumberType)
            and len(kind.free) > 1
            and "surely" not in texts[n]
        ):
            texts[n] = f"({name} if results[{n}] == {name} else {texts[n]})"
    texts += [
        _contents(out, path, each, f"results[{n}]")
        for n, (path, each) in enumerate(copies.items(), len(kinds))
    ]
    if assembly.series_of:
        texts[0] = f"{assembly.series_of}{texts[0]})"
    body = [f"{'results = ' * bool(texts)}{kernel}({', '.join(each.text for each in arguments.values())})"]
    body += ["label_text = lib.label_reader(labels)"] * any("label_text(" in text for text in texts)
    stores = [f"{name}.extend({{}})" for name, _ in appended] + [each.write_back for each in copies.values()]
    if stores:  # All is converted, which may still fail, before anything is stored.
        body.append(f"results = {tuple_text(texts)}")
        body += [
            text.replace("{0}", "{}").replace("{}", f"results[{n}]")
            for n, text in enumerate(stores, len(results))
        ]
        texts = [f"results[{n}]" for n in range(len(results))]
    body.append(f"return {tuple_text(texts)}")

    arrays = [each.original for each in changed.values() if not each.is_copy and not each.context]
    contexts = [
        f"{each.context} as {each.value.code}" for each in assembly.crossings.values() if each.context
    ]
    contexts += [f"lib.undone_on_error({', '.join(arrays)})"] if arrays else []
    if contexts:
        body = [f"with {', '.join(contexts)}:", *(f"    {line}" for line in body)]
    purpose = f"The results of `{kernel}`, or None, with nothing changed, if Python must do the work."
    return python_function(out, f"{hint}_fast", purpose, [*guard_lines(out), *body])


def _contents(out: FunctionWriter, path: str, crossing: Crossing, text: str) -> str:
    if (field := out.assembly.facts.get(("field", path))) is not None:
        return f"[{restored(out, field, 'item', 1)} for item in {text}.tolist()]"
    is_arrays = isinstance(crossing.value.type, ArrayType) or crossing.holders == "ArrayType"
    return text if is_arrays else restored(out, crossing.value.type, text)
