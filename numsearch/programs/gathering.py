"""Follows names through modules, and keeps the statements that they need."""

import ast
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

from numsearch.programs.modules import Import, Importing, Module
from numsearch.programs.scopes import variable_name

Variable = tuple[Module, str]
Symbol = Variable | Import | Module
"""What a name stands for in the end: a variable, something from outside, or a module that is linked in."""


@dataclass
class Gathering:
    find: Callable[[str], Module | None]
    """The module of this name, if it is to be linked in and not imported."""
    also: Callable[[ast.stmt], bool] = lambda _: False
    """Picks the statements to keep in each module that is reached, though no name needs them."""
    redirects: Mapping[Variable, Variable] = field(default_factory=dict)
    """Variables whose place another takes."""
    widened: Collection[Variable] = ()
    """Variables that need every statement that may change them."""
    in_place: Collection[ast.stmt] = ()
    """Imports that must not move to the top."""

    kept: dict[Module, set[ast.stmt]] = field(default_factory=dict)
    symbols: dict[Variable, Symbol] = field(default_factory=dict)
    places: dict[ast.AST, tuple[Module, Symbol]] = field(default_factory=dict)
    """Each name in a kept statement that leads to a symbol, and each `module.name`."""
    submodules: defaultdict[Import, set[str]] = field(default_factory=lambda: defaultdict(set))
    """The `a.b` of `import a.b`, by the symbol of `a`."""
    _imported: defaultdict[Module, list[Module]] = field(default_factory=lambda: defaultdict(list))
    _unread: list[tuple[Module, ast.stmt]] = field(default_factory=list)

    def need(self, module: Module, names: Collection[str], statements: Collection[ast.stmt] = ()) -> None:
        self._keep(module, statements)
        for name in names:
            self._resolve(module, name)
        while self._unread:
            self._read(*self._unread.pop(0))

    def modules(self, main: Module) -> list[Module]:
        """Each after those that it imports."""
        order: list[Module] = []
        seen = set()

        def visit(module: Module) -> None:
            if module not in seen:
                seen.add(module)
                for other in self._imported[module]:
                    visit(other)
                order.append(module)

        visit(main)
        return order

    def follow(self, module: Module, item: Import) -> Symbol:
        source = self._reach(module, item.module if item.member or item.alias else item.bound)
        if source is not None:
            return self._member(module, source, item.member) if item.member else source
        if item.member or item.alias:
            return item
        self.submodules[Import(item.bound)].add(item.module)
        return Import(item.bound)

    def _resolve(self, module: Module, name: str) -> Symbol:
        variable = (module, name)
        if variable in self.symbols:
            return self.symbols[variable]
        self.symbols[variable] = variable if module.has(name) else Import("builtins", name)
        if variable in self.redirects:
            self._imported[module].append(self.redirects[variable][0])
            self.symbols[variable] = self._resolve(*self.redirects[variable])
            return self.symbols[variable]
        binders = module.binders.get(name, [])
        items = [i for s in binders if isinstance(s, Importing) for i in module.imports(s) if i.bound == name]
        if items and self._only_imports(module, name, items[-1]):
            plain = [item for item in items if not (item.member or item.alias)]
            *_, self.symbols[variable] = (self.follow(module, item) for item in (*plain, items[-1]))
            binders = []
        for item in items if binders else ():
            self.follow(module, item)
        changers = module.may_change(name) if variable in self.widened else module.changers.get(name, [])
        self._keep(module, [*binders, *changers])
        return self.symbols[variable]

    def _only_imports(self, module: Module, name: str, last: Import) -> bool:
        """Whether a name is no variable of its own, but always stands for what was last imported."""
        if last.member and name in module.namespace and (source := self.find(last.module)):
            now = source.namespace.get(last.member, module.namespace[name])
            if now is not module.namespace[name]:
                return False
        statements = [*module.binders[name], *map(module.code.statement, module.code.global_bindings(name))]
        return all(
            isinstance(s, Importing) and s in module.body and s not in self.in_place for s in statements
        )

    def _reach(self, module: Module, name: str) -> Module | None:
        if (found := self.find(name)) is not None:
            self._imported[module].append(found)
        return found

    def _member(self, module: Module, source: Module, name: str) -> Symbol:
        """What `module` gets for `source.name`."""
        binders = source.binders.get(name, [])
        imports = [item for s in binders if isinstance(s, Importing) for item in source.imports(s)]
        if not binders or Import(source.name, name) in imports:
            return self._reach(module, f"{source.name}.{name}") or self._resolve(source, name)
        return self._resolve(source, name)

    def _keep(self, module: Module, statements: Collection[ast.stmt]) -> None:
        if module not in self.kept:
            statements = [*filter(self.also, module.body), *statements]
        kept = self.kept.setdefault(module, set())
        for statement in statements:
            if statement not in kept:
                kept.add(statement)
                self._unread.append((module, statement))

    def _read(self, module: Module, statement: ast.stmt) -> None:
        code = module.code
        for node in ast.walk(statement):
            if isinstance(node, Importing):
                for item in module.imports(node) if node.names[0].name != "*" else ():
                    self.follow(module, item)
            elif isinstance(node, ast.Global):
                for name in node.names:
                    self._resolve(module, name)
            elif (name := variable_name(node)) and code.owner(node) is code.tree:
                self._place(module, node, self._resolve(module, name))
            elif isinstance(node, ast.Name):  # A function may import one of the modules for itself.
                importing = [s for s in map(code.statement, code.bindings(node)) if isinstance(s, Importing)]
                for item in (item for s in importing for item in module.imports(s) if item.bound == name):
                    if isinstance(symbol := self.follow(module, item), Module):
                        self._place(module, node, symbol)
            for quoted in _quoted_names(node):
                if module.binders.get(quoted):
                    self._resolve(module, quoted)

    def _place(self, module: Module, node: ast.AST, symbol: Symbol) -> None:
        while isinstance(symbol, Module) and isinstance(outer := module.code.parent(node), ast.Attribute):
            node, symbol = outer, self._member(module, symbol, outer.attr)
        self.places[node] = (module, symbol)


def _quoted_names(node: ast.AST) -> list[str]:
    """Those in the node's annotation, if that is in quotes."""
    note = getattr(node, "annotation", None) or getattr(node, "returns", None)
    parts = [part.value for part in ast.walk(note) if isinstance(part, ast.Constant)] if note else []
    return [word for part in parts if isinstance(part, str) for word in re.findall(r"\w+", part)]
