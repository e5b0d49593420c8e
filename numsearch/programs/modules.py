"""A module as the linker sees it: which of its top-level statements make each of its variables."""

import ast
import functools
import itertools
import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from importlib import util
from typing import Any, NamedTuple

from numsearch.programs.code import Code, star_names
from numsearch.programs.names import Definition, bound_name, in_scope, source_lines
from numsearch.programs.scopes import variable_name

Importing = ast.Import | ast.ImportFrom
# Calls that set up a library, and so can change what a function does.
_SETTINGS = {"seed", "seterr", "setrecursionlimit", "filterwarnings", "simplefilter", "load_dotenv"}
_DIRECTIVE = re.compile(r"#!|#.*coding[:=]")


class Import(NamedTuple):
    """One name that an import statement binds."""

    module: str
    member: str | None = None
    alias: str | None = None

    @property
    def bound(self) -> str:
        return self.alias or self.member or self.module.partition(".")[0]


class Module:
    def __init__(
        self, name: str, source: str, file: str = "", namespace: Mapping[str, Any] | None = None
    ) -> None:
        """`namespace` holds its variables, if it has been run."""
        self.name, self.file, self.namespace = name, file, namespace or {}
        self.code = Code(source)
        self.body = [statement for statement in self.code.tree.body if not is_main_block(statement)]
        self.late = False
        """Its statement needs definitions of the modules that use it, so it must come after those."""
        self.binders: defaultdict[str, list[ast.stmt]] = defaultdict(list)
        """By name, the statements that give it a value."""
        self.changers: defaultdict[str, list[ast.stmt]] = defaultdict(list)
        """By name, the statements that store into it, as `x[i] = ...` and `x.a = ...` do."""
        for statement in self.body:
            for node in in_scope(statement):
                if isinstance(node, Importing):
                    for item in self.imports(node):
                        self.binders[item.bound].append(statement)
                elif (bound := bound_name(node)) and not isinstance(node, ast.alias):
                    self.binders[bound].append(statement)
                elif isinstance(node, ast.Name) and self._is_stored_into(node):
                    self.changers[node.id].append(statement)

    @functools.cached_property
    def locals(self) -> set[str]:
        code = self.code
        return {
            name for node in code.nodes if (name := bound_name(node)) and code.owner(node) is not code.tree
        }

    def imports(self, statement: Importing) -> list[Import]:
        """A star stands for the names that it brings, where those are known."""
        if isinstance(statement, ast.Import):
            return [Import(alias.name, None, alias.asname) for alias in statement.names]
        origin, package = "." * statement.level + (statement.module or ""), self.namespace.get("__package__")
        origin = util.resolve_name(origin, package) if package else origin
        if statement.names[0].name == "*":
            return [Import(origin, name) for name in star_names(origin) or "*"]
        return [Import(origin, alias.name, alias.asname) for alias in statement.names]

    def has(self, name: str) -> bool:
        live = name in self.namespace and not name.startswith("__")
        return live or bool(self.binders.get(name) or self.code.global_bindings(name))

    def may_change(self, name: str) -> list[ast.stmt]:
        """The statements that may change a variable in any way, also through the functions that they call."""
        uses = {statement: self.code.global_uses(statement) for statement in self.body}
        found = {s for s in self.body if any(variable_name(n) == name and self._changes(n) for n in uses[s])}
        callees: set[str] = set()
        while more := {s.name for s in found if isinstance(s, Definition)} - callees:
            callees |= more
            found.update(s for s in self.body if callees.intersection(map(variable_name, uses[s])))
        return [s for s in self.body if s in found and (not isinstance(s, Definition) or s.decorator_list)]

    def comments(self, kept: Collection[ast.stmt], every: bool) -> dict[ast.stmt | None, list[str]]:
        """The lines of comment above each kept statement, and under None those after the last.

        They are those that stand directly above it and the marks of blocks, or else `every` one.
        """
        lines, found, end = source_lines(self.code.source), {}, 0
        waiting: list[str] = []
        for previous, statement in itertools.pairwise((None, *self.code.tree.body, None)):
            gap = lines[end : first_line(statement) - 1 if statement else None]
            gap = [line for row, line in enumerate(gap, end) if row > 1 or not _DIRECTIVE.match(line)]
            if not (every or previous in kept):  # Indented comments close the statement before.
                gap = list(itertools.dropwhile(lambda line: line[0].isspace(), gap))
            near = len(gap)
            while statement in kept and near and gap[near - 1].startswith("#"):
                near -= 1
            waiting += [line for n, line in enumerate(gap) if every or n >= near or "EVOLVE-BLOCK" in line]
            if statement is None or statement in kept:
                found[statement], waiting = "".join(waiting).strip("\n").splitlines(), []
            end = (statement and statement.end_lineno) or 0
        return found

    def _is_stored_into(self, node: ast.AST) -> bool:
        """Whether it is assigned to, or is the `x` of `x.f().a[i] = ...`."""
        outer = self.code.parent(node)
        while isinstance(outer, ast.Attribute | ast.Subscript | ast.Call):
            if node is not (outer.func if isinstance(outer, ast.Call) else outer.value):
                break
            node, outer = outer, self.code.parent(outer)
        return isinstance(getattr(node, "ctx", None), ast.Store | ast.Del)

    def _changes(self, node: ast.AST) -> bool:
        """A call whose result is not used is there for its effect, unless that is to show something."""
        statement = self.code.statement(node)
        for_effect = isinstance(statement, ast.Expr) and not re.match(
            r"print\(|plt\.", ast.unparse(statement)
        )
        return for_effect or self._is_stored_into(node)


def first_line(statement: ast.stmt) -> int:
    return min(part.lineno for part in (statement, *getattr(statement, "decorator_list", ())))


def is_main_block(statement: ast.stmt) -> bool:
    tests = ("__name__ == '__main__'", "'__main__' == __name__")
    return isinstance(statement, ast.If) and ast.unparse(statement.test) in tests and not statement.orelse


def is_setting(statement: ast.stmt) -> bool:
    call = statement.value if isinstance(statement, ast.Expr) else None
    return isinstance(call, ast.Call) and ast.unparse(call.func).rpartition(".")[2] in _SETTINGS
