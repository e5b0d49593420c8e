"""Joins the user's file and the modules of theirs that it imports into one source.

The modules are already imported, so that Python itself says where each name leads. The text is edited in
place, which keeps the user's comments. A name that two modules use for different things gets its module's
name in front.
"""

import ast
import builtins
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from importlib import util
from pathlib import Path
from types import ModuleType
from typing import Any

from numsearch.programs.names import alias_name, bound_by, global_variables, globals_in, source_lines
from numsearch.programs.statements import DEFINITIONS

_Edit = tuple[int, int, bytes]


@dataclass
class Part:
    """One of the user's modules."""

    module: ModuleType
    source: str
    tree: ast.Module
    names: dict[str, str] = field(default_factory=dict)
    """What each of its global names is called in the bundle."""

    @property
    def imports(self) -> list[ast.Import | ast.ImportFrom]:
        return [node for node in ast.walk(self.tree) if isinstance(node, ast.Import | ast.ImportFrom)]

    def origin(self, statement: ast.ImportFrom) -> str:
        name = "." * statement.level + (statement.module or "")
        return util.resolve_name(name, self.module.__package__) if self.module.__package__ else name


class Bundle:
    def __init__(self, main: str, sources: Mapping[str, str]) -> None:
        """`sources` holds the text of each of the user's modules, by its name in `sys.modules`."""
        self._sources = sources
        self.parts: dict[str, Part] = {}
        """Each after those that it imports."""
        self._add(main, set())
        self._choose_names()

    @property
    def source(self) -> str:
        imports = [statement for part in self.parts.values() for statement in part.imports]
        futures = {ast.unparse(s) for s in imports if getattr(s, "module", None) == "__future__"}
        return "\n\n".join([*sorted(futures), *map(self._edited, self.parts.values())]) + "\n"

    def _add(self, name: str, seen: set[str]) -> None:
        if name in seen or name not in self._sources:
            return
        seen.add(name)
        source = "".join(source_lines(self._sources[name]))
        part = Part(sys.modules[name], source, ast.parse(source))
        for statement in part.imports:
            prefix = f"{part.origin(statement)}." if isinstance(statement, ast.ImportFrom) else ""
            for alias in statement.names:
                path = (prefix + alias.name).split(".")
                for length in range(len(path)):
                    self._add(".".join(path[: length + 1]), seen)
        self.parts[name] = part

    def _part_of(self, value: Any) -> Part | None:
        return self.parts.get(value.__name__) if isinstance(value, ModuleType) else None

    def _choose_names(self) -> None:
        parts = list(reversed(self.parts.values()))
        # `config.dt` becomes a bare name, which a local `dt` must not hide.
        hidden = {
            (id(owner), name)
            for part in parts
            for _, owner, name in self._accesses(part)
            if name in _local_names(part.tree)
        }
        inherited = {
            name for part in parts for name in globals_in(part.tree) if name not in vars(part.module)
        }
        owners: dict[str, Any] = {name: object() for name in inherited if hasattr(builtins, name)}
        for part in parts:
            for name in self._globals(part):
                meaning = self._meaning(part, name, set())
                free = (id(part), name) not in hidden and owners.setdefault(name, meaning) == meaning
                prefix = "" if free or part is parts[0] else part.module.__name__.replace(".", "_") + "_"
                part.names[name] = prefix + name

    def _globals(self, part: Part) -> list[str]:
        declared = (
            name for node in ast.walk(part.tree) if isinstance(node, ast.Global) for name in node.names
        )
        starred = (name for statement in part.imports for name in self._starred(part, statement))
        return sorted({*bound_by(part.tree), *declared, *starred} - {"*"})

    def _starred(self, part: Part, statement: ast.Import | ast.ImportFrom) -> list[str]:
        """The names that `from module import *` brings, of those that any part mentions."""
        if not isinstance(statement, ast.ImportFrom) or statement.names[0].name != "*":
            return []
        module = sys.modules.get(part.origin(statement))
        offered = getattr(module, "__all__", None) or [name for name in dir(module) if name[0] != "_"]
        nodes = (node for other in self.parts.values() for node in ast.walk(other.tree))
        return sorted({getattr(node, "id", None) or getattr(node, "attr", "") for node in nodes} & {*offered})

    def _meaning(self, part: Part, name: str, seen: set[int]) -> Any:
        """Equal for two modules' names just if they always stand for the same thing."""
        own = any(
            node.id == name and not isinstance(node.ctx, ast.Load) for node in global_variables(part.tree)
        )
        if (
            own
            or id(part) in seen
            or any(isinstance(s, DEFINITIONS) and s.name == name for s in part.tree.body)
        ):
            return (part.module.__name__, name)
        for statement in reversed(part.imports):
            source = self.parts.get(part.origin(statement)) if isinstance(statement, ast.ImportFrom) else None
            brought = {alias_name(alias): alias.name for alias in statement.names}
            brought.update((starred, starred) for starred in self._starred(part, statement))
            if source is not None and name in brought:
                return self._meaning(source, brought[name], seen | {id(part)})
        return id(vars(part.module).get(name))

    def _accesses(self, part: Part) -> Iterator[tuple[ast.Attribute, Part, str]]:
        """Each `module.name` whose module is the user's."""
        modules = {node: vars(part.module).get(node.id) for node in global_variables(part.tree)}
        nested = {
            alias_name(alias): sys.modules.get(alias.name if alias.asname else alias_name(alias))
            for statement in part.imports
            if isinstance(statement, ast.Import) and statement not in part.tree.body
            for alias in statement.names
        }

        def value(node: ast.expr) -> Any:
            if isinstance(node, ast.Attribute):
                owner = self._part_of(value(node.value))
                return owner and vars(owner.module).get(node.attr)
            return modules.get(node, nested.get(node.id)) if isinstance(node, ast.Name) else None

        for node in ast.walk(part.tree):
            if not isinstance(node, ast.Attribute) or self._part_of(value(node)):
                continue
            if owner := self._part_of(value(node.value)):
                yield node, owner, node.attr

    def _edited(self, part: Part) -> str:
        lines = [line.encode() for line in source_lines(part.source)]
        text = b"".join(lines)
        starts = [0]
        for line in lines:
            starts.append(starts[-1] + len(line))

        def over(node: Any, new: str) -> _Edit:
            return (
                starts[node.lineno - 1] + node.col_offset,
                starts[node.end_lineno - 1] + node.end_col_offset,
                new.encode(),
            )

        edits = [over(node, owner.names.get(name, name)) for node, owner, name in self._accesses(part)]
        # The export lies elsewhere, and must still find the data beside the user's file.
        names = {**part.names, "__file__": repr(str(Path(part.module.__file__ or "").absolute()))}
        edits += [
            over(node, names[node.id])
            for node in global_variables(part.tree)
            if names.get(node.id, node.id) != node.id
        ]
        for statement in part.imports:
            if (new := self._import(part, statement)) is not None:
                indent = lines[statement.lineno - 1][: statement.col_offset].decode()
                joint = "; " if indent.strip() else f"\n{indent}"
                edits.append(over(statement, joint.join(new) or "pass"))
        for node in ast.walk(part.tree):
            if isinstance(node, ast.Global):
                edits.append(over(node, "global " + ", ".join(names[name] for name in node.names)))
            elif isinstance(node, DEFINITIONS) and node in part.tree.body:
                keyword = text.index(
                    b"class" if isinstance(node, ast.ClassDef) else b"def", over(node, "")[0]
                )
                start = text.index(
                    node.name.encode(), keyword + len("class" if isinstance(node, ast.ClassDef) else "def")
                )
                edits.append((start, start + len(node.name.encode()), names[node.name].encode()))
        pieces, position = [], 0
        for start, end, replacement in sorted(edits, key=lambda edit: (edit[0], -edit[1])):
            if start >= position:
                pieces += [text[position:start], replacement]
                position = end
        return b"".join([*pieces, text[position:]]).decode()

    def _import(self, part: Part, statement: ast.Import | ast.ImportFrom) -> list[str] | None:
        """The statements that take the place of an import, or None if it can stay."""
        functions = (node for node in ast.walk(part.tree) if isinstance(node, DEFINITIONS))
        names = {} if any(statement in ast.walk(function) for function in functions) else part.names
        aliases = [ast.alias(name) for name in self._starred(part, statement)]
        aliases += [alias for alias in statement.names if alias.name != "*"]
        targets = [names.get(alias_name(alias), alias_name(alias)) for alias in aliases]
        origin = part.origin(statement) if isinstance(statement, ast.ImportFrom) else None
        if origin == "__future__":
            return []
        if origin is not None and (source := self.parts.get(origin)):
            pairs = (
                (target, source.names.get(alias.name)) for alias, target in zip(aliases, targets, strict=True)
            )
            modules = {
                source.names.get(name) for name, value in vars(source.module).items() if self._part_of(value)
            }
            return [f"{target} = {name}" for target, name in pairs if name not in (target, None, *modules)]
        clauses = [
            ast.unparse(alias) if target == alias_name(alias) else f"{alias.name} as {target}"
            for alias, target in zip(aliases, targets, strict=True)
            if origin is not None or alias.name not in self.parts
        ]
        if clauses == list(map(ast.unparse, statement.names)):
            return None
        return [("import " if origin is None else f"from {origin} import ") + ", ".join(clauses)] * bool(
            clauses
        )


def _local_names(tree: ast.Module) -> set[str]:
    """The names that some function, or comprehension, binds for itself."""
    names = {node for node in ast.walk(tree) if isinstance(node, ast.Name)} - set(global_variables(tree))
    return {node.id for node in names} | {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
