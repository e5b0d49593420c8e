"""Joins what a program needs of several modules into one file, with its comments.

The main module keeps its names. Where another uses one for a different thing, that gets a suffix.
"""

import ast
import functools
import itertools
import os
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from numsearch import seeds
from numsearch.programs.edit import Edit, import_clause
from numsearch.programs.gathering import Gathering, Symbol
from numsearch.programs.modules import Import, Importing, Module, first_line, is_setting
from numsearch.programs.names import Definition, bound_by
from numsearch.programs.scopes import variable_name
from numsearch.programs.source import imported_modules, parse

LIBRARY = "numsearch.seeds."
_STAND_INS = {"numsearch.seeds.jit": "numsearch.seeds.jit_standalone"}


@dataclass(frozen=True)
class Linked:
    source: str
    places: Mapping[int, tuple[str, int]]
    """For a line of the source, the user's file and line."""


def inline(source: str) -> str:
    """The same program with no import of numsearch. One that has none comes back as it is."""
    if not any(name.startswith(LIBRARY) for name in imported_modules(parse(source))):
        return source
    main = Module("", source)
    body = main.code.tree.body
    start = int(ast.get_docstring(main.code.tree) is not None)
    # Imports further down may depend on the code above them, so only the leading ones move.
    moving = list(itertools.takewhile(lambda statement: isinstance(statement, Importing), body[start:]))
    moving += [s for s in body if isinstance(s, ast.ImportFrom) and library_module(s.module or "")]
    rest = [statement for statement in body if statement not in moving]
    gathering = Gathering(library_module, in_place=rest)
    gathering.need(main, [name for statement in moving for name in bound_by(statement) if name != "*"], rest)
    return Linker(main, gathering, whole=True).linked().source


def pruned(source: str, name: str, also: Callable[[ast.stmt], bool] = is_setting) -> str:
    """What `name` needs of a source, as it was written, with the imports at the top."""
    main, gathering = Module("", source), Gathering(lambda _: None, also)
    gathering.need(main, [name])
    return Linker(main, gathering).linked().source


@functools.cache
def library_module(name: str) -> Module | None:
    stem = Path(seeds.__path__[0], *_STAND_INS.get(name, name).split(".")[2:])
    files = [file for file in (stem.with_suffix(".py"), stem / "__init__.py") if file.is_file()]
    if not (name.startswith(LIBRARY) and files):
        return None
    return Module(name, re.sub(r"  # type: ignore\S*", "", files[0].read_text(encoding="utf-8")))


class Linker:
    """Names the gathered symbols, and writes the gathered statements."""

    def __init__(
        self, main: Module, gathering: Gathering, whole: bool = False, anchored: bool = False
    ) -> None:
        """`whole`: all of the main module is kept. `anchored`: `__file__` still means the user's file."""
        self._main, self._gathering, self._whole, self._anchored = main, gathering, whole, anchored
        self._owners = {
            name: symbol for (module, name), symbol in gathering.symbols.items() if module is main
        }
        self._spellings: defaultdict[Symbol, set[tuple[Module, str]]] = defaultdict(set)
        for node, (module, symbol) in gathering.places.items():
            if module is not main or isinstance(node, ast.Attribute):
                self._spellings[symbol].add((module, variable_name(node)))
        self.names: dict[Symbol, str] = {}
        symbols = dict.fromkeys(s for s in gathering.symbols.values() if not isinstance(s, Module))
        for symbol in sorted(symbols, key=lambda symbol: not isinstance(symbol, Import)):
            self.names[symbol] = self._name_for(symbol)

    def linked(self) -> Linked:
        main, kept = self._main, self._gathering.kept
        statements = self._in_order()
        comments = {m: m.comments(kept[m], every=self._whole and m is main) for m in kept}
        lines: list[str] = []
        places: dict[int, tuple[str, int]] = {}
        roomy = False
        if self._whole and ast.get_docstring(main.code.tree) is not None:
            statements.remove((main, docstring := main.code.tree.body[0]))
            lines += [*comments[main][docstring], main.code.text(docstring), ""]
        lines = "\n".join([*lines, self._import_block()]).strip().splitlines()
        previous = None
        for module, statement in statements:
            if isinstance(statement, str):
                above, text, adjoins = [], statement, False
            else:
                above, text = comments[module][statement], self._text(module, statement)
                adjoins = previous == (module, first_line(statement) - len(above) - 1)
                previous = (module, statement.end_lineno)
            is_roomy = isinstance(statement, Definition)
            lines += [""] * (2 if roomy or is_roomy else not adjoins) * bool(lines) + above
            if module.file and not isinstance(statement, str):
                rows = range(text.count("\n") + 1)
                places |= {len(lines) + 1 + n: (module.file, first_line(statement) + n) for n in rows}
            lines += text.split("\n")
            roomy = is_roomy
        return Linked("\n".join([*lines, *comments[main][None]]) + "\n", places)

    def _name_for(self, symbol: Symbol) -> str:
        assert not isinstance(symbol, Module)
        base = symbol.bound if isinstance(symbol, Import) else symbol[1]
        for name in itertools.chain([base], (f"{base}_{count}" for count in itertools.count(2))):
            # `config.dt` becomes a bare name, which a local `dt` must not hide.
            hidden = any(name != was and name in m.locals for m, was in self._spellings[symbol])
            if self._owners.get(name) == symbol and symbol == (self._main, name):
                break
            if not hidden and self._owners.setdefault(name, symbol) == symbol:
                break
        return name

    def _name_in(self, module: Module, name: str) -> str:
        return name if module is self._main else self.names.get(self._gathering.symbols[module, name], name)

    def _in_order(self) -> list[tuple[Module, ast.stmt | str]]:
        main, gathering = self._main, self._gathering
        order: list[tuple[Module, ast.stmt | str]] = []
        for module in gathering.modules(main):
            if module is main:
                owned = ((name, self.names.get(symbol, name)) for name, symbol in self._owners.items())
                order += [(main, f"{name} = {other}") for name, other in owned if name != other]
            order += [(module, s) for s in module.code.tree.body if s in gathering.kept.get(module, ())]
        for module, statement in [entry for entry in order if entry[0].late]:
            # A copied value comes as early as it can: after the classes and functions that it holds.
            held = [symbol for where, symbol in gathering.places.values() if where is module]
            makers = {
                s for each in held if not isinstance(each, Import | Module) for s in each[0].binders[each[1]]
            }
            last = max(n for n, entry in enumerate(order) if entry[1] in makers)
            if (place := order.index((module, statement))) < last:
                order.insert(last, order.pop(place))
        # An export shows first the functions for which it was written.
        own = [(main, s) for s in main.body if s in gathering.kept[main] and not _is_text(s)] * self._whole
        leading = list(itertools.takewhile(lambda entry: self._can_lead(entry[1]), own))
        return [*leading, *(entry for entry in order if entry not in leading)]

    def _can_lead(self, statement: ast.stmt) -> bool:
        code = self._main.code
        read_at_once = (n for n in code.all(ast.Name, statement) if code.scope(n) is code.tree)
        is_outside = (isinstance(self._gathering.places[node][1], Import) for node in read_at_once)
        return isinstance(statement, ast.FunctionDef) and all(is_outside)

    def _text(self, module: Module, statement: ast.stmt) -> str:
        code, edit = module.code, Edit(module.code)
        for node in ast.walk(statement):
            _, symbol = self._gathering.places.get(node, (None, None))
            if isinstance(node, Importing):
                edit.replace(node, "; ".join(self._imports(module, node)) or "pass")
            elif isinstance(node, ast.Global):
                edit.rename(node, {name: self._name_in(module, name) for name in node.names})
            elif isinstance(node, ast.Attribute) and symbol in self.names:
                is_local = not isinstance(node.ctx, ast.Load) and code.scope(node) is not code.tree
                edit.replace(node, f"globals()[{self.names[symbol]!r}]" if is_local else self.names[symbol])
            elif symbol == Import("builtins", "__file__") and self._anchored and module.file:
                edit.replace(node, repr(os.path.abspath(module.file)))
            elif symbol in self.names and not isinstance(node, ast.alias):
                edit.rename(node, {variable_name(node): self._name_in(module, variable_name(node))})
        start, end = code.span(statement)
        start = edit.line_start(statement) if getattr(statement, "decorator_list", None) else start
        comment = re.match(r"[ \t]*#.*", code.source[end : end + 1000])
        return edit.spliced(start, end + (comment.end() if comment else 0))

    def _imports(self, module: Module, statement: Importing) -> Iterator[str]:
        """What takes the place of an import that stays where it is."""
        is_global = module.code.owner(statement.names[0]) is module.code.tree
        outside = {}
        for item in module.imports(statement):
            if statement.names[0].name == "*" and (module, item.bound) not in self._gathering.symbols:
                continue
            name = self._name_in(module, item.bound) if is_global else item.bound
            if self._gathering.find(item.module) is None:
                outside[item] = name
            elif (other := self.names.get(self._gathering.follow(module, item), name)) != name:
                yield f"{name} = {other}"
        yield from _lines(outside, outside)

    def _import_block(self) -> str:
        """Each import once, in the usual groups and order."""
        names: dict[Import, str] = {}
        for symbol, name in self.names.items():
            if isinstance(symbol, Import) and symbol != Import("builtins", name):
                dotted = self._gathering.submodules.get(symbol, ())
                names |= dict.fromkeys(map(Import, dotted) if dotted else [symbol], name)
        for module in self._gathering.kept:  # These act though nothing names them.
            items = (item for s in module.body if isinstance(s, ast.ImportFrom) for item in module.imports(s))
            names |= {item: item.bound for item in items if item.module == "__future__" or item.member == "*"}
        groups = defaultdict(list)
        for item in sorted(names, key=lambda i: (i.module, not i.bound.isupper(), i.member or "", names[i])):
            standard = item.module.partition(".")[0] in sys.stdlib_module_names
            groups[item.module != "__future__", item.member != "*", not standard].append(item)
        return "\n\n".join("\n".join(_lines(groups[key], names)) for key in sorted(groups))


def _lines(items: Iterable[Import], names: Mapping[Import, str]) -> list[str]:
    """Import statements that bind these, under these names."""
    plain, members = [], defaultdict(list)
    for item in items:
        clause = import_clause(ast.alias(item.member or item.module, item.alias), names[item])
        if item.member:
            # As isort has it, a name that is imported under another gets a line of its own.
            members[item.module, clause if " as " in clause else ""].append(clause)
        else:
            plain.append(f"import {clause}")
    return [*plain, *(f"from {key[0]} import {', '.join(clauses)}" for key, clauses in members.items())]


def _is_text(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
