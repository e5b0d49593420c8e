"""A parsed program, and the questions that rewrites ask about its names."""

import ast
import builtins
import itertools
from collections import defaultdict
from collections.abc import Iterator
from importlib import import_module
from typing import TypeVar

from numsearch.programs.names import bound_name, source_lines
from numsearch.programs.source import parse

Function = ast.FunctionDef | ast.AsyncFunctionDef
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_Node = TypeVar("_Node", bound=ast.AST)
_Scope = Function | Comprehension | ast.Lambda | ast.ClassDef | ast.Module
# Only these are imported to see what `from MODULE import *` brings: importing any other could run anything.
_KNOWN_PACKAGES = ("math", "numpy", "scipy")
_LONGEST_SUMMARY = 60


class Code:
    def __init__(self, source: str) -> None:
        lines = source_lines(source)
        self.source = "".join(lines)
        self.tree = parse(self.source)
        self.nodes = list(ast.walk(self.tree))
        self._lines = lines
        self._starts = [0, *itertools.accumulate(map(len, lines))]
        self._parents = {child: node for node in self.nodes for child in ast.iter_child_nodes(node)}
        self._shared = {
            (self.scope(node), name)
            for node in self.nodes
            if isinstance(node, ast.Global | ast.Nonlocal)
            for name in node.names
        }
        self._bindings: defaultdict[tuple[ast.AST, str], list[ast.AST]] = defaultdict(list)
        for node in self.nodes:
            if name := bound_name(node):
                self._bindings[self.scope(node), name].append(node)
        for scope, name in self._shared:
            moved = self._bindings.pop((scope, name), [])
            self._bindings[self._owner(name, scope), name] += moved
        self.names = {name for _, name in self._bindings} | {n.id for n in self.all(ast.Name)}

    def all(self, kind: type[_Node], within: ast.AST | None = None) -> list[_Node]:
        return [node for node in (ast.walk(within) if within else self.nodes) if isinstance(node, kind)]

    def span(self, node: ast.AST) -> tuple[int, int]:
        """Where a node starts and ends in the source. The parser counts columns in bytes."""
        row, column, last_row, last_column = (getattr(node, field) for field in node._attributes)
        return (
            self._starts[row - 1] + len(self._lines[row - 1].encode()[:column].decode()),
            self._starts[last_row - 1] + len(self._lines[last_row - 1].encode()[:last_column].decode()),
        )

    def text(self, node: ast.AST) -> str:
        return self.source[slice(*self.span(node))]

    def operand(self, node: ast.AST) -> str:
        """The text of an expression, in brackets unless it is safe beside any operator."""
        simple = ast.Name | ast.Attribute | ast.Subscript | ast.Call | ast.List | ast.ListComp
        text = self.text(node)
        return text if isinstance(node, simple) and "\n" not in text else f"({text})"

    def parent(self, node: ast.AST) -> ast.AST:
        return self._parents.get(node, self.tree)

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node is not self.tree:
            node = self.parent(node)
            yield node

    def scope(self, node: ast.AST) -> ast.AST:
        return next((outer for outer in self.ancestors(node) if isinstance(outer, _Scope)), self.tree)

    def statement(self, node: ast.AST) -> ast.stmt:
        return next(outer for outer in (node, *self.ancestors(node)) if isinstance(outer, ast.stmt))

    def place(self, node: ast.AST) -> str:
        """Where a node is, in words."""
        return next((f"`{n.name}`" for n in self.ancestors(node) if isinstance(n, Function)), "the module")

    def owner(self, name: ast.Name) -> ast.AST:
        """The scope that a name belongs to."""
        return self._owner(name.id, self.scope(name))

    def _owner(self, name: str, scope: ast.AST) -> ast.AST:
        visible = (scope, *(outer for outer in self.ancestors(scope) if not isinstance(outer, ast.ClassDef)))
        return next((outer for outer in visible if self._bindings.get((outer, name))), self.tree)

    def bindings(self, name: ast.Name) -> list[ast.AST]:
        return self._bindings.get((self.owner(name), name.id), [])

    def reads(self, name: ast.Name) -> list[ast.Name]:
        """Every place where the same variable is read."""
        owner = self.owner(name)
        return [
            other
            for other in self.all(ast.Name, owner)
            if other.id == name.id
            and (isinstance(other.ctx, ast.Load) or isinstance(self.parent(other), ast.AugAssign))
            and self.owner(other) is owner
        ]

    def value(self, node: ast.expr) -> ast.expr:
        """The expression behind a variable that is assigned just once; otherwise the node itself."""
        if isinstance(node, ast.Name) and len(bindings := self.bindings(node)) == 1:
            match self.parent(bindings[0]):
                case ast.Assign(targets=[ast.Name()], value=value) | ast.AnnAssign(value=ast.expr() as value):
                    return value
        return node

    def meaning(self, node: ast.AST) -> str:
        """The full dotted name of an imported or built-in object, or "" for anything else."""
        if isinstance(node, ast.Attribute):
            base = self.meaning(node.value)
            return base and f"{base}.{node.attr}"
        if not isinstance(node, ast.Name):
            return ""
        meanings = {self.imported(binding) for binding in self.bindings(node)}
        if meanings:
            return meanings.pop() if len(meanings) == 1 else ""
        for statement in reversed(self.all(ast.ImportFrom)):
            if statement.names[0].name == "*" and _offers(statement.module or "", node.id):
                return f"{statement.module}.{node.id}"
        return node.id if hasattr(builtins, node.id) else ""

    def imported(self, binding: ast.AST) -> str:
        if not isinstance(binding, ast.alias):
            return ""
        statement = self.parent(binding)
        if isinstance(statement, ast.ImportFrom):
            return f"{'.' * statement.level}{statement.module}.{binding.name}"
        return binding.name if binding.asname else binding.name.partition(".")[0]

    def is_call(self, node: ast.AST, *meanings: str) -> bool:
        return isinstance(node, ast.Call) and self.meaning(node.func) in meanings

    def calls(self, *meanings: str) -> list[ast.Call]:
        """The calls of these functions, inside functions: code that runs at import is never timed."""
        return [call for call in self.all(ast.Call) if self.is_call(call, *meanings) and self.is_timed(call)]

    def summary(self, node: ast.AST) -> str:
        """The start of a node's code, for telling the user which one is meant."""
        text = ast.unparse(node).partition("\n")[0].removesuffix(":")
        return f"`{text if len(text) <= _LONGEST_SUMMARY else text[: _LONGEST_SUMMARY - 3] + '...'}`"

    def is_timed(self, node: ast.AST) -> bool:
        return any(isinstance(outer, Function | ast.Lambda) for outer in self.ancestors(node))


def argument(call: ast.Call, place: int, name: str) -> ast.expr | None:
    """What a call passes for a parameter, by position or by name."""
    if place < len(call.args):
        return call.args[place]
    return next((keyword.value for keyword in call.keywords if keyword.arg == name), None)


def _offers(module: str, name: str) -> bool:
    if module.partition(".")[0] not in _KNOWN_PACKAGES:
        return False
    try:
        loaded = import_module(module)
    except ImportError:
        return False
    return name in getattr(loaded, "__all__", dir(loaded))
