"""Changes spliced into a program's text, so that its comments and layout survive."""

import ast
import itertools
import re
from collections.abc import Mapping, Sequence
from typing import Self

from numsearch.programs.code import Code
from numsearch.programs.names import alias_name, bound_name, source_lines
from numsearch.programs.scopes import variable_name

_USUAL_ALIASES = {"numpy": "np"}


class Edit:
    def __init__(self, program: Code) -> None:
        self._program = program
        self._splices: list[tuple[int, int, str]] = []
        self._imports: dict[str, str] = {}
        self._taken = set(program.names)

    def splice(self, start: int, end: int, text: str) -> Self:
        self._splices.append((start, end, text))
        return self

    def replace(self, node: ast.AST, text: str) -> Self:
        return self.splice(*self._program.span(node), text)

    def rename(self, node: ast.AST, names: Mapping[str, str]) -> Self:
        """Change the variable that this one node reads, binds or declares, if it is among the names."""
        if isinstance(node, ast.Global):
            return self.replace(node, "global " + ", ".join(names.get(name, name) for name in node.names))
        old = variable_name(node)
        if names.get(old, old) == old:
            return self
        if isinstance(node, ast.alias):
            return self.replace(node, import_clause(node, names[old]))
        pattern = re.compile(rf"(?:\b(?:def|class|as)\s+|\*\s*)({old})\b")
        found = pattern.search(self._program.source, *self._program.span(node))
        return self.splice(*found.span(1), names[old]) if found else self.replace(node, names[old])

    def add_keywords(self, call: ast.Call, text: str) -> Self:
        """Put keyword arguments at the end of a call that has at least one argument."""
        close = self._program.span(call)[1] - 1
        last = max(self._program.span(argument)[1] for argument in (*call.args, *call.keywords))
        between = "".join(line.partition("#")[0] for line in self._program.source[last:close].split("\n"))
        return self.splice(close, close, f" {text}" if "," in between else f", {text}")

    def remove(self, statement: ast.stmt) -> Self:
        source = self._program.source
        start, end = self._program.span(statement)
        first, last = self.line_start(statement), (source + "\n").index("\n", end)
        outer = self._program.parent(statement)
        only = any(getattr(outer, block, None) == [statement] for block in ("body", "orelse", "finalbody"))
        if only or source[first:start].strip() or source[end:last].partition("#")[0].strip():
            return self.replace(statement, "pass")
        return self.splice(first, last + 1, "")

    def insert_above(self, statement: ast.AST, text: str) -> Self:
        """Put lines before a top-level statement and the comments that introduce it."""
        return self.splice(self._top_of(statement), self._top_of(statement), text)

    def _top_of(self, statement: ast.AST) -> int:
        source, position = self._program.source, self.line_start(statement)
        while position and source.startswith("#", above := source.rfind("\n", 0, position - 1) + 1) and above:
            position = above
        return position

    def line_start(self, node: ast.AST) -> int:
        first = next(iter(getattr(node, "decorator_list", ())), node)
        return self._program.source.rfind("\n", 0, self._program.span(first)[0]) + 1

    def fresh(self, name: str) -> str:
        """A name like this one that the program does not use."""
        candidates = itertools.chain([name], (f"{name}_{count}" for count in itertools.count(2)))
        found = next(candidate for candidate in candidates if candidate not in self._taken)
        self._taken.add(found)
        return found

    def imported(self, meaning: str) -> str:
        """What to call a module or a member of one, which is imported if need be."""
        program = self._program
        for alias in program.all(ast.alias):
            name = bound_name(alias)
            if name and program.imported(alias) == meaning and program.parent(alias) in self._head():
                rivals = [node for node in program.nodes if bound_name(node) == name]
                if all(program.imported(rival) == meaning for rival in rivals):
                    return name
        if meaning not in self._imports:
            self._imports[meaning] = self.fresh(_USUAL_ALIASES.get(meaning, meaning.rpartition(".")[2]))
        return self._imports[meaning]

    def source(self) -> str:
        """The program after the changes."""
        head = self._head()
        lines = "".join(_import_line(meaning, name) for meaning, name in self._imports.items())
        if head:
            position = (self._program.source + "\n").index("\n", self._program.span(head[-1])[1]) + 1
        else:
            position, lines = self._top_of(self._program.tree.body[0]), lines and lines + "\n\n"
        self._splices.insert(0, (position, position, lines))
        return _without_orphans(Code(self.spliced()), self._program)

    def _head(self) -> list[ast.stmt]:
        """The docstring and imports with which the program starts."""
        body = self._program.tree.body
        start = int(ast.get_docstring(self._program.tree) is not None)
        imports = itertools.takewhile(lambda s: isinstance(s, ast.Import | ast.ImportFrom), body[start:])
        return [*body[:start], *imports]

    def spliced(self, position: int = 0, stop: int | None = None) -> str:
        """The text, or a part that holds the splices. Of two that overlap, the first to start is made."""
        source, parts = self._program.source, []
        for start, end, text in sorted(self._splices, key=lambda splice: splice[:2]):
            if start >= position:
                parts += [source[position:start], text]
                position = end
        return "".join(parts) + source[position:stop]


def renamed(source: str, names: Mapping[str, str]) -> str:
    """The source with these module-level names changed. Locals, attributes and comments stay as they are."""
    if not names:
        return source
    program = Code(source)
    edit = Edit(program)
    for node in (*program.global_uses(program.tree), *program.all(ast.Global)):
        edit.rename(node, names)
    return edit.spliced()


def only_statements(source: str, module: ast.Module, kept: Sequence[ast.stmt]) -> str:
    """The source without the module's other statements. Comments stay, unless statements share a line."""

    def rows(statement: ast.stmt) -> range:
        return range(statement.lineno - 1, statement.end_lineno or statement.lineno)

    dropped = {row for statement in module.body if statement not in kept for row in rows(statement)}
    if any(row in dropped for statement in kept for row in rows(statement)):
        return "\n".join(map(ast.unparse, kept))
    return "".join(line for row, line in enumerate(source_lines(source)) if row not in dropped).strip()


def with_imports(source: str, imports: str) -> str:
    """The source with these lines after its leading imports."""
    module, lines, end = ast.parse(source), source_lines(source), 0
    for statement in module.body[ast.get_docstring(module) is not None :]:
        if not isinstance(statement, ast.Import | ast.ImportFrom):
            break
        end = statement.end_lineno or 0
    return "".join([*lines[:end], imports, *lines[end:]])


def import_clause(alias: ast.alias, name: str) -> str:
    """What follows `import`, to bind the same thing under this name."""
    if name == alias_name(alias):
        return ast.unparse(alias)
    if alias.asname or "." not in alias.name:
        return f"{alias.name} as {name}"
    return f"{alias.name} as _{alias.name.replace('.', '_')}, {alias_name(alias)} as {name}"


def _import_line(meaning: str, name: str) -> str:
    module, _, member = meaning.rpartition(".")
    statement = f"from {module} import {member}" if module else f"import {member}"
    return f"{statement}\n" if name == member else f"{statement} as {name}\n"


def _without_orphans(after: Code, before: Code) -> str:
    """Drop the imports whose last use has just gone."""
    orphans = {name.id for name in before.all(ast.Name)} - {name.id for name in after.all(ast.Name)}
    edit = Edit(after)
    for statement in after.nodes:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            kept = [alias for alias in statement.names if bound_name(alias) not in orphans]
            if not kept:
                edit.remove(statement)
            elif kept != statement.names:
                statement.names = kept
                edit.replace(statement, ast.unparse(statement))
    return edit.spliced()
