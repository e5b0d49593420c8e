"""Turns generated lines into source that reads well and uses the program's own names for modules."""

import ast
import re
from collections.abc import Sequence
from importlib import import_module

from numsearch.problems.compiling.fusing import fused
from numsearch.problems.compiling.stores import secured
from numsearch.problems.compiling.writer import FunctionWriter
from numsearch.problems.rewrites import COMPILED_LIBRARY
from numsearch.programs.edit import Edit
from numsearch.programs.source import parse

_WIDTH = 110
# A call counts the references to each array that it is given, which costs more than so many lines do.
_LONGEST_INLINED = 12
_STRING = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*["]""")
_NAME = re.compile(r"\bNAME\b")


def function_text(
    out: FunctionWriter, decorator: str, parameters: Sequence[str], lines: Sequence[str]
) -> str:
    """Numba checks the indices of plain loops. Fused loops need no checks, so beside them `at` does."""
    options = ['error_model="numpy"'] * (decorator != "lib.kernel") + ["boundscheck=True"] * (not out.fuses)
    body = [line for line in lines if not _is_unused_span(line, lines)]
    if out.fuses and not (out.assembly.learnt or out.assembly.refusals):  # Only the last pass counts.
        body = fused(body, out.memory, out.assembly.temporaries, out.fresh, out.caller is not None)
    body = (
        body
        if out.fuses
        else [_formatted(line, _WithoutChecks()) if "lib.at(" in line else line for line in body]
    )
    if not (out.assembly.learnt or out.assembly.refusals):
        body = secured(body, parameters, out.fresh)
    options += ["forceinline=True"] * (decorator != "lib.kernel" and len(body) <= _LONGEST_INLINED)
    body += ["pass"] * all(line.lstrip().startswith("#") for line in body)
    head = [f"@{decorator}({', '.join(options)})".removesuffix("()"), f"def NAME({', '.join(parameters)}):"]
    return "\n".join([*head, *(f"    {line}" for line in body)])


def _is_unused_span(line: str, lines: Sequence[str]) -> bool:
    names = re.match(r"\s*(\w+), (\w+) = lib\.span\(", line)
    return (
        bool(names)
        and len(re.findall(rf"\b({'|'.join(names.groups() if names else ())})\b", "\n".join(lines))) == 2
    )


def define(out: FunctionWriter, hint: str, text: str) -> str:
    """The name of a module-level definition, which is added unless it is there."""
    if text not in out.assembly.definitions:
        out.assembly.definitions[text] = out.assembly.fresh(f"_{hint.strip('_')}")
    return out.assembly.definitions[text]


def defined(out: FunctionWriter, name: str, parameters: Sequence[str]) -> str:
    return define(out, f"{name}_compiled", function_text(out, "imported.numba.njit", parameters, out.lines))


def finished(edit: Edit, definitions: dict[str, str]) -> str:
    texts = (_NAME.sub(name, text, count=1) for text, name in definitions.items())
    return "".join(
        "".join(_wrapped(resolved(edit, line)) + "\n" for line in text.split("\n")) + "\n\n" for text in texts
    )


def resolved(edit: Edit, line: str) -> str:
    return _formatted(line, _Imports(edit))


def _formatted(line: str, change: ast.NodeTransformer) -> str:
    """One line, changed, and without needless brackets."""
    text = line.lstrip()
    if text.startswith(("#", '"""')) or text == "else:":
        return line
    start = next((each for each in ("@", "el") if text.startswith("elif " if each == "el" else each)), "")
    opens = text.endswith(":")
    tree = change.visit(parse(text.removeprefix(start) + " pass" * opens))
    new = ast.unparse(tree).removesuffix("\n    pass") if opens else ast.unparse(tree)
    new = re.sub(r"^return \((.*)\)$", r"return \1", new) if _returns_pair(tree) else new
    indent = line[: len(line) - len(text)]
    return indent + start + new.replace("\n", f"\n{indent}")


def _returns_pair(tree: ast.Module) -> bool:
    match tree.body:
        case [ast.Return(value=ast.Tuple(elts=[_, _, *_]))]:
            return "\n" not in ast.unparse(tree) and len(ast.unparse(tree)) < _WIDTH // 2
    return False


def _wrapped(line: str) -> str:
    """A long line, broken after commas and before signs inside brackets."""
    if len(line) <= _WIDTH or "\n" in line or line.lstrip().startswith("#") or '"""' in line:
        return line
    if strings := _STRING.findall(line):  # What stands in a string is kept from the breaking.
        broken = _wrapped(_STRING.sub(lambda found: "\0" * len(found[0]), line))
        return re.sub("\0+", lambda _: strings.pop(0), broken)
    if found := re.fullmatch(r"(\s*(?:return|[^=]+ [-+*/]?=)) (.* [-+] .*)", line):
        line = f"{found[1]} ({found[2]})"
    indent, rows, depth = " " * (len(line) - len(line.lstrip()) + 4), [""], 0
    for piece in re.split(r"(?<=,) (?![^\[]*\])| (?=[-+] )(?![^\[]*\])", line):
        if depth > 0 and len(rows[-1]) + len(piece) >= _WIDTH:
            rows.append(indent + piece)
        else:
            rows[-1] += f" {piece}" if rows[-1] else piece
        depth += sum(map(piece.count, "([{")) - sum(map(piece.count, ")]}"))
    return "\n".join(rows)


class _WithoutChecks(ast.NodeTransformer):
    """`a[at(i, a.shape[0])]` becomes `a[i]`."""

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        self.generic_visit(node)
        indices = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        for axis, index in enumerate(indices):
            match index:
                case ast.Call(func=ast.Attribute(value=ast.Name(id="lib"), attr="at"), args=[plain, size]):
                    if ast.unparse(size) == f"{ast.unparse(node.value)}.shape[{axis}]":
                        indices[axis] = plain
        node.slice = node.slice if isinstance(node.slice, ast.Tuple) else indices[0]
        return node


class _Imports(ast.NodeTransformer):
    def __init__(self, edit: Edit) -> None:
        self._edit = edit

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        match node.value:
            case ast.Name(id="lib"):
                home = next(
                    module for module in COMPILED_LIBRARY if hasattr(import_module(module), node.attr)
                )
                return ast.Name(self._edit.imported(f"{home}.{node.attr}"))
            case ast.Name(id="imported"):
                return ast.Name(self._edit.imported(node.attr))
            case ast.Name(id="np" | "math" as module):
                return ast.Attribute(
                    ast.Name(self._edit.imported({"np": "numpy"}.get(module, module))), node.attr
                )
        return self.generic_visit(node)
