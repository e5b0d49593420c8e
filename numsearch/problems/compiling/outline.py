"""Generated lines as a tree, with what each reads and writes."""

import ast
import functools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from numsearch.programs.source import parse

_PURE = re.compile(
    r"(np|math)\.[\w.]+|lib\.(?!histogram|eliminated|state_at|legacy_|python_)\w+|"
    r"\w+\.copy|max|min|abs|len|int|complex|range"
)


@dataclass
class Line:
    node: ast.stmt | None
    """A statement, or the head of one with `pass` for its body. None stands for `else`."""
    start: str = ""
    """`el`, before the `if` of an `elif`."""
    comments: list[str] = field(default_factory=list)
    body: list["Line"] = field(default_factory=list)

    def walk(self) -> Iterator["Line"]:
        yield self
        for line in self.body:
            yield from line.walk()

    def nodes(self) -> Iterator[ast.AST]:
        return (node for line in self.walk() if line.node for node in ast.walk(line.node))

    def bound(self) -> set[str]:
        return {n.id for n in self.nodes() if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}


def outline(texts: Sequence[str]) -> list[Line]:
    blocks: list[list[Line]] = [[]]
    comments: list[str] = []
    for indented in texts:
        if (text := indented.lstrip()).startswith("#"):
            comments.append(text)
            continue
        start, depth = "el" * text.startswith("elif "), (len(indented) - len(text)) // 4
        source = text.removeprefix(start) + " pass" * text.endswith(":")
        line = Line(None if text == "else:" else parse(source).body[0], start, comments)
        blocks[depth].append(line)
        blocks[depth + 1 :], comments = [line.body], []
    return blocks[0]


def texts_of(block: Sequence[Line], indent: str = "") -> Iterator[str]:
    for line in block:
        yield from (indent + comment for comment in line.comments)
        head = ast.unparse(line.node).partition("\n")[0] if line.node else "else:"
        yield indent + line.start + head
        yield from texts_of(line.body or [Line(ast.Pass())] * head.endswith(":"), f"{indent}    ")


@dataclass(frozen=True)
class Access:
    name: str
    indices: tuple[str, ...]
    """None if the whole is used."""
    stores: bool = False


def indices_of(node: ast.Subscript) -> list[ast.expr]:
    return node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]


class Effects:
    def __init__(self, line: Line) -> None:
        self._nodes = list(line.nodes())
        self.bound = line.bound()
        self.names = {node.id for node in self._nodes if isinstance(node, ast.Name)}

    @functools.cached_property
    def is_plain(self) -> bool:
        """It only computes, binds names and stores into arrays that have names."""
        return not any(
            isinstance(node, ast.Return | ast.Break | ast.Continue | ast.Raise | ast.Delete | ast.While)
            or (isinstance(node, ast.Call) and not _PURE.fullmatch(ast.unparse(node.func)))
            or (
                isinstance(node, ast.Subscript)
                and isinstance(node.ctx, ast.Store)
                and not isinstance(node.value, ast.Name)
            )
            for node in self._nodes
        )

    @functools.cached_property
    def accesses(self) -> set[Access]:
        found, explained = set(), set[ast.AST]()
        for node in self._nodes:  # Parents come before their children.
            match node:
                case ast.Subscript(value=ast.Name(id=name) as base):
                    indices = tuple(map(ast.unparse, indices_of(node)))
                    found.add(Access(name, indices, isinstance(node.ctx, ast.Store)))
                    explained.add(base)
                case ast.Attribute(attr="shape"):
                    explained.add(node.value)
                case ast.Name(ctx=ast.Load()) if node not in explained:
                    found.add(Access(node.id, ()))
        return found
