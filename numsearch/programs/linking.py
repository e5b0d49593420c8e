"""Replaces a program's imports from the method library with just the definitions that it uses.

A library module must keep to a plain form: imports, and top-level functions, classes and assignments.
It takes other library names as `from numsearch.seeds.MODULE import NAME`. Comments that stand directly
above a definition travel with it. Where two modules, or a module and the program, use one name for
different things, the library's gets a suffix.
"""

import ast
import builtins
import functools
import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from importlib import util
from pathlib import Path

from numsearch.programs.names import bound_by, globals_in, only_statements, renamed, source_lines
from numsearch.programs.source import parse

LIBRARY = "numsearch.seeds."
_STAND_INS = {"numsearch.seeds.jit": "numsearch.seeds.jit_standalone"}
_PROGRAM = "the program"
_BUILTINS = {name for name in vars(builtins) if not name.startswith("_")}


@dataclass(frozen=True)
class _Import:
    """One name that an import statement binds."""

    module: str
    name: str | None
    alias: str | None

    @property
    def bound(self) -> str:
        return self.alias or self.name or self.module.partition(".")[0]

    @property
    def meaning(self) -> str:
        if self.name is None:
            return self.module if self.alias else self.bound
        return f"{self.module}.{self.name}"


@dataclass(frozen=True)
class _Definition:
    module: str
    names: tuple[str, ...]
    uses: tuple[str, ...]
    mentions: tuple[str, ...]
    """The names in its quoted annotations, which may be defined later."""
    text: str


@dataclass(frozen=True)
class _Module:
    imports: tuple[_Import, ...]
    definitions: tuple[_Definition, ...]


def inline(source: str) -> str:
    """The same program with no import of numsearch. One that has none comes back as it is."""
    tree = parse(source)
    wanted = [i for statement in tree.body for i in _imports_in(statement) if i.module.startswith(LIBRARY)]
    if not wanted:
        return source
    # Imports further down may depend on the code above them, so only the leading ones are merged.
    start = int(ast.get_docstring(tree) is not None)
    head = next((n for n, s in enumerate(tree.body) if n >= start and not _movable(s)), len(tree.body))
    own_imports = [i for s in tree.body[start:head] for i in _imports_in(s) if i not in wanted]
    rest = [s for s in tree.body[head:] if not any(i in wanted for i in _imports_in(s))]
    linker = _Linker(_taken_names(rest, own_imports, wanted))
    aliases = []
    for item in wanted:
        name = linker.link(item.module, item.name or "")
        if name != item.bound:
            aliases.append(f"{item.bound} = {name}")
    while linker.mentioned:
        linker.link(*linker.mentioned.pop())
    body = only_statements(source, tree, rest)
    docstring = ast.get_source_segment(source, tree.body[0]) if start else ""
    blocks = [_import_block([*own_imports, *linker.imports])]
    meanings = {(item.bound, item.meaning) for item in own_imports}
    if len(dict(meanings)) < len(meanings) or "*" in dict(meanings):  # Their order matters.
        blocks = ["\n".join(_import_block([item]) for item in own_imports), _import_block(linker.imports)]
    top = "\n\n".join(filter(None, [docstring, *blocks]))
    code = "\n\n\n".join(filter(None, [*linker.texts, "\n".join(aliases), body]))
    # Import sorters want two blank lines before a function or a class, and one before anything else.
    gap = "\n\n\n" if re.match(r"(#.*\n)*(@|def |class )", code) else "\n\n"
    return gap.join(filter(None, [top, code])) + "\n"


def _taken_names(
    body: list[ast.stmt], imports: list[_Import], wanted: list[_Import]
) -> dict[str, tuple[str, str]]:
    """What each name means to the program. A star import may have bound any that it reads, or any builtin."""
    starred = any(item.name == "*" for item in imports)
    read = {name for statement in body for name in globals_in(statement)} - {item.bound for item in wanted}
    taken = {name: (_PROGRAM, name) for name in read | (_BUILTINS if starred else set())}
    taken |= {name: ("import", f"builtins.{name}") for name in read & _BUILTINS if not starred}
    taken |= {item.bound: ("import", item.meaning) for item in imports}
    return taken | {name: (_PROGRAM, name) for statement in body for name in bound_by(statement)}


class _Linker:
    """Gathers definitions, each after those that it uses, and gives each a name of its own."""

    def __init__(self, taken: Mapping[str, tuple[str, str]]) -> None:
        self.imports: list[_Import] = []
        self.texts: list[str] = []
        self.mentioned: list[tuple[str, str]] = []
        self._owners = dict(taken)
        self._linked: dict[tuple[str, str], str] = {}

    def link(self, module_name: str, name: str) -> str:
        """Bring in what `name` means in that module, and return what it is called in the export."""
        module_name = _STAND_INS.get(module_name, module_name)
        if (module_name, name) in self._linked:
            return self._linked[module_name, name]
        module = _read(module_name)
        for definition in module.definitions:
            if name in definition.names:
                self._define(definition)
                return self._linked[module_name, name]
        found = name
        if name in _BUILTINS and not any(item.bound == name for item in module.imports):
            found = self._free(name, ("import", f"builtins.{name}"))
            self.imports += [_Import("builtins", name, found)] * (found != name)
        for item in module.imports:
            if item.bound == name and item.module.startswith(LIBRARY):
                found = self.link(item.module, item.name or "")
            elif item.bound == name:
                found = self._free(name, ("import", item.meaning))
                if found != name and item.name is None and item.alias is None and "." in item.module:
                    # A plain `import a.b` would bind `a` after all.
                    self.imports.append(
                        _Import(item.module, None, f"{found}_{item.module.replace('.', '_')}")
                    )
                    item = _Import(item.bound, None, None)
                self.imports.append(item if found == name else _Import(item.module, item.name, found))
        return found

    def _define(self, definition: _Definition) -> None:
        for name in definition.names:
            self._linked[definition.module, name] = self._free(name, (definition.module, name))
        names = {name: self.link(definition.module, name) for name in (*definition.names, *definition.uses)}
        self.texts.append(renamed(definition.text, {old: new for old, new in names.items() if old != new}))
        self.mentioned += [(definition.module, name) for name in definition.mentions]

    def _free(self, name: str, owner: tuple[str, str]) -> str:
        candidate, count = name, 1
        while self._owners.setdefault(candidate, owner) != owner:
            count += 1
            candidate = f"{name}_{count}"
        return candidate


@functools.cache
def _read(module_name: str) -> _Module:
    spec = util.find_spec(module_name)
    assert spec is not None and spec.origin is not None, module_name
    source = Path(spec.origin).read_text(encoding="utf-8")
    lines = source_lines(source)
    imports: list[_Import] = []
    definitions: list[_Definition] = []
    for statement in parse(source).body:
        imports += _imports_in(statement)
        if isinstance(statement, ast.FunctionDef | ast.ClassDef | ast.Assign | ast.AnnAssign):
            first = min(part.lineno for part in (statement, *getattr(statement, "decorator_list", ()))) - 1
            while first and lines[first - 1].startswith("#"):
                first -= 1
            text = re.sub(r"  # type: ignore\S*", "", "".join(lines[first : statement.end_lineno]).rstrip())
            definitions.append(
                _Definition(
                    module_name,
                    tuple(bound_by(statement)),
                    globals_in(statement),
                    _mentioned(statement),
                    text,
                )
            )
    return _Module(tuple(imports), tuple(definitions))


def _mentioned(statement: ast.stmt) -> tuple[str, ...]:
    notes = [
        getattr(node, field, None) for node in ast.walk(statement) for field in ("annotation", "returns")
    ]
    parts = (part for note in notes if note is not None for part in ast.walk(note))
    quoted = " ".join(
        part.value for part in parts if isinstance(part, ast.Constant) and isinstance(part.value, str)
    )
    return tuple(re.findall(r"\w+", quoted))


def _movable(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Import | ast.ImportFrom)


def _imports_in(statement: ast.stmt) -> Iterator[_Import]:
    if isinstance(statement, ast.Import):
        yield from (_Import(alias.name, None, alias.asname) for alias in statement.names)
    elif isinstance(statement, ast.ImportFrom):
        yield from (_Import(statement.module or "", alias.name, alias.asname) for alias in statement.names)


def _import_block(imports: list[_Import]) -> str:
    """Each import once, in the usual groups and order."""
    groups: defaultdict[int, list[str]] = defaultdict(list)
    members: defaultdict[str, list[str]] = defaultdict(list)

    def group(module: str) -> list[str]:
        return groups[
            0 if module == "__future__" else 2 - (module.partition(".")[0] in sys.stdlib_module_names)
        ]

    for item in sorted(
        set(imports), key=lambda i: (i.module, not i.bound.isupper(), i.name or "", i.alias or "")
    ):
        suffix = f" as {item.alias}" if item.alias else ""
        if item.name is None:
            group(item.module).append(f"import {item.module}{suffix}")
        else:
            members[item.module].append(item.name + suffix)
    for module, names in members.items():
        group(module).append(f"from {module} import {', '.join(names)}")
    return "\n\n".join("\n".join(groups[key]) for key in sorted(groups))
