"""A parsed program, and the questions that rewrites ask about its names."""

import ast
import builtins
import contextlib
import itertools
import sys
from importlib import import_module

from numsearch.programs.names import Function, source_lines
from numsearch.programs.scopes import Scopes
from numsearch.programs.source import parse

# Only these are imported to see what `from MODULE import *` brings: importing any other could run anything.
_KNOWN_PACKAGES = ("math", "numpy", "scipy")
_LONGEST_SUMMARY = 60


class Code(Scopes):
    def __init__(self, source: str) -> None:
        self._lines = source_lines(source)
        self._starts = [0, *itertools.accumulate(map(len, self._lines))]
        self.source = "".join(self._lines)
        super().__init__(parse(self.source))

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

    def place(self, node: ast.AST) -> str:
        """Where a node is, in words."""
        return next((f"`{n.name}`" for n in self.ancestors(node) if isinstance(n, Function)), "the module")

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
            if statement.names[0].name == "*" and node.id in star_names(statement.module or ""):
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


def star_names(module: str) -> list[str]:
    """What `from module import *` brings, if the module is known or already loaded."""
    if module.partition(".")[0] in _KNOWN_PACKAGES:
        with contextlib.suppress(ImportError):
            import_module(module)
    members = getattr(sys.modules.get(module), "__dict__", {})
    return list(members.get("__all__") or (name for name in members if not name.startswith("_")))
