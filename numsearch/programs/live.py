"""Finds the source of code that is running: in a file, in a notebook's cells, or inside another function."""

import ast
import contextlib
import inspect
import linecache
import re
import sys
from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any

from numsearch.core import InputError
from numsearch.programs.code import Code
from numsearch.programs.edit import Edit
from numsearch.programs.gathering import Variable
from numsearch.programs.linking import library_module
from numsearch.programs.modules import Importing, Module, first_line, is_main_block
from numsearch.programs.names import Definition, Function, bound_by, source_lines
from numsearch.programs.scopes import globals_in
from numsearch.programs.values import closure_of

# The names that a notebook gives its cells start alike for at least this long.
_CELL_PREFIX = 6


class LiveModules:
    def __init__(self, own_module: Callable[[str], ModuleType | None]) -> None:
        """`own_module` gives the module of a name if it is the user's, and to be copied."""
        self.by_name: dict[str, Module] = {}
        self._own_module = own_module
        self._homes: dict[int, Variable] = {}

    def find(self, name: str) -> Module | None:
        if name not in self.by_name and (module := self._own_module(name)):
            self.of(vars(module), vars(module).get("__file__") or "")
        return self.by_name.get(name) or library_module(name)

    def of(self, namespace: Mapping[str, Any], file: str) -> Module:
        name = namespace.get("__name__", "__main__")
        if name not in self.by_name:
            linecache.checkcache(file)
            if _is_cell(file):
                self.by_name[name] = Module(name, _history(file, namespace), "", namespace)
            else:
                code = Code("".join(linecache.getlines(file)))
                ran = (s.body if name == "__main__" and is_main_block(s) else [s] for s in code.tree.body)  # type: ignore[attr-defined]
                self.by_name[name] = Module(
                    name, _flat(code, [s for part in ran for s in part]), file, namespace
                )
        return self.by_name[name]

    def is_own(self, value: Any) -> bool:
        """Whether a function or a class needs its source, since no program could import it."""
        value = _unwrapped(value)
        if not (inspect.isfunction(value) or inspect.isclass(value)):
            return False
        module = value.__module__ or ""
        return "<" in value.__qualname__ or module in self.by_name or bool(self._own_module(module))

    def home(self, value: Any) -> Variable:
        """A variable that stands for a function or a class of the user's."""
        inner = _unwrapped(value)
        if inspect.isfunction(inner):
            module = self.of(inner.__globals__, inner.__code__.co_filename)
        else:
            namespace = getattr(sys.modules.get(inner.__module__), "__dict__", {"__name__": inner.__module__})
            module = self.of(namespace, namespace.get("__file__", ""))
        name = inner.__name__
        if _unwrapped(module.namespace.get(name)) is inner and module.binders.get(name):
            return module, name
        if id(inner) not in self._homes:
            self._homes[id(inner)] = (self._hoisted(inner, module), name)
        return self._homes[id(inner)]

    def _hoisted(self, value: Any, outer: Module) -> Module:
        """A module that stands for the functions inside which `value` was defined."""
        is_function = inspect.isfunction(value)
        file = value.__code__.co_filename if is_function else outer.file
        code = Code("".join(linecache.getlines(file))) if file else outer.code
        named = [node for node in code.nodes if isinstance(node, Definition) and node.name == value.__name__]
        named = [
            node for node in named if not is_function or first_line(node) == value.__code__.co_firstlineno
        ]
        if not named:
            raise InputError(
                f"Python has no source for `{value.__name__}`. Give the seed as text or as a file."
            )
        namespace = _enclosed(value, {value.__name__: value})
        if is_function:  # As in `def f(x, k=k)`, whose `k` is in no closure.
            defaults = zip(named[-1].args.defaults, value.__defaults__ or (), strict=False)  # type: ignore[union-attr]
            local = (
                (n, v) for n, v in defaults if isinstance(n, ast.Name) and code.owner(n) is not code.tree
            )
            namespace |= {node.id: default for node, default in local}
        enclosing = [node for node in code.ancestors(named[-1]) if isinstance(node, Function)]
        statements = [
            node
            for node in code.nodes
            if isinstance(node, ast.Assign | ast.AnnAssign | Importing | Definition)
            and code.scope(node) in enclosing
            and node not in enclosing
            and _may_be_live(node, namespace, file)
        ]
        statements += [named[-1]] * (named[-1] not in statements)
        used = {n.id for s in statements for n in code.global_uses(s) if isinstance(n, ast.Name)} - {
            *namespace
        }
        imports = "".join(f"\nfrom {outer.name} import {name}" for name in sorted(used) if outer.has(name))
        name = f"_closure_{len(self.by_name)}"
        self.by_name[name] = Module(name, _flat(code, statements) + imports, file, namespace)
        return self.by_name[name]


def _unwrapped(value: Any) -> Any:
    return inspect.unwrap(value) if callable(value) and not inspect.isclass(value) else value


def _enclosed(function: Any, found: dict[str, Any]) -> dict[str, Any]:
    """The variables in its closure, and in those of the functions that were defined beside it."""
    for name, value in closure_of(function).items():
        if name not in found:
            found[name] = value
            place = getattr(_unwrapped(value), "__qualname__", "").rpartition(".")[0]
            if place and function.__qualname__.startswith(place):
                _enclosed(_unwrapped(value), found)
    return found


def _may_be_live(statement: ast.stmt, namespace: Mapping[str, Any], file: str) -> bool:
    """False for a `def` whose name now stands for a function from elsewhere."""
    code = getattr(_unwrapped(namespace.get(getattr(statement, "name", ""))), "__code__", None)
    return code is None or (code.co_filename, code.co_firstlineno) == (file, first_line(statement))


def _flat(code: Code, statements: list[Any]) -> str:
    """These statements at the top level, each on the lines where it stood. Comments stay."""
    edit = Edit(code)
    for node in code.all(ast.Nonlocal):
        if any(code.scope(node) is statement for statement in statements):
            edit.replace(node, f"global {', '.join(node.names)}")
    lines = source_lines(edit.spliced())
    texts = (node for node in code.nodes if isinstance(node, ast.Constant | ast.JoinedStr))
    in_texts = {row for node in texts for row in range(node.lineno, node.end_lineno or 0)}
    flat = [
        line.lstrip() if line.lstrip().startswith("#") and n not in in_texts else "\n"
        for n, line in enumerate(lines)
    ]
    for statement in statements:
        first = first_line(statement) - 1
        indent = lines[first][: len(lines[first]) - len(lines[first].lstrip())]
        if code.parent(statement) is not code.tree and statement.col_offset != len(indent):
            continue  # It shares the line of an `if`. Its value will be copied.
        end = statement.end_lineno
        while end < len(lines) and re.match(rf"{indent}[ \t]+#", lines[end]):  # Its closing comments.
            end += 1
        for row in range(first, end):
            flat[row] = lines[row] if row in in_texts else lines[row].removeprefix(indent)
    return "".join(flat)


def _is_cell(file: str) -> bool:
    entry = linecache.cache.get(file, ())
    return len(entry) > 1 and entry[1] is None


def _history(file: str, namespace: Mapping[str, Any]) -> str:
    """The notebook's cells as one module, without what later ones have replaced."""
    texts, replaced = [], set[str]()
    for cell in reversed([name for name in linecache.cache if name[:_CELL_PREFIX] == file[:_CELL_PREFIX]]):
        with contextlib.suppress(SyntaxError):  # It may hold magics.
            code, kept = Code("".join(linecache.getlines(cell)) if _is_cell(cell) else ""), []
            for statement in reversed(code.tree.body):
                bound = set(bound_by(statement))
                if not (bound and bound <= replaced) and _may_be_live(statement, namespace, cell):
                    kept.append(statement)
                    if isinstance(statement, Definition):
                        replaced |= bound
                    elif isinstance(statement, ast.Assign):
                        replaced |= bound - globals_in(statement.value)
            texts.append(_flat(code, kept))
    return "\n".join(reversed(texts))
