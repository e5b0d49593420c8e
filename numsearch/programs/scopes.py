"""Python's rules of scope: which variable each name in a program stands for."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from typing import TypeVar

from numsearch.programs.names import Comprehension, Function, bound_name

_Node = TypeVar("_Node", bound=ast.AST)


class Scopes:
    def __init__(self, tree: ast.Module) -> None:
        self.tree = tree
        self.nodes = list(ast.walk(tree))
        self._parents = {child: node for node in self.nodes for child in ast.iter_child_nodes(node)}
        self._scopes: dict[ast.AST, ast.AST] = {tree: tree}
        self._declared: dict[tuple[ast.AST, str], ast.AST] = {}
        for node in self.nodes:  # Parents come before their children.
            scope = self._scopes.setdefault(node, self.scope(self.parent(node)))
            self._scopes.update(self._parts_elsewhere(node, scope))
            if isinstance(node, ast.Global | ast.Nonlocal):
                self._declared.update(((scope, name), node) for name in node.names)
        binders = [(node, name) for node in self.nodes if (name := bound_name(node))]
        self._bound = {(self.scope(node), name) for node, name in binders}
        self._bindings: defaultdict[tuple[ast.AST, str], list[ast.AST]] = defaultdict(list)
        for node, name in binders:
            self._bindings[self._owner(name, self.scope(node)), name].append(node)
        self.names = {name for _, name in binders} | {node.id for node in self.all(ast.Name)}

    def all(self, kind: type[_Node], within: ast.AST | None = None) -> list[_Node]:
        return [node for node in (ast.walk(within) if within else self.nodes) if isinstance(node, kind)]

    def parent(self, node: ast.AST) -> ast.AST:
        return self._parents.get(node, self.tree)

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node is not self.tree:
            node = self.parent(node)
            yield node

    def statement(self, node: ast.AST) -> ast.stmt:
        return next(outer for outer in (node, *self.ancestors(node)) if isinstance(outer, ast.stmt))

    def scope(self, node: ast.AST) -> ast.AST:
        """The scope in which a node is evaluated."""
        return self._scopes.get(node, self.tree)

    def owner(self, node: ast.AST) -> ast.AST:
        """The scope of the variable that a node reads or binds."""
        name = variable_name(node)
        owner = self._owner(name, self.scope(node))
        if isinstance(owner, ast.ClassDef) and isinstance(node, ast.Name) and not bound_name(node):
            # Until a class has bound a name, as on the right of `sigma = sigma`, it reads the module's.
            first = min(self.statement(binding).lineno for binding in self._bindings[owner, name])
            return owner if first < self.statement(node).lineno else self.tree
        return owner

    def bindings(self, name: ast.Name) -> list[ast.AST]:
        return self._bindings.get((self.owner(name), name.id), [])

    def global_bindings(self, name: str) -> list[ast.AST]:
        return self._bindings.get((self.tree, name), [])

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

    def global_uses(self, within: ast.AST) -> list[ast.AST]:
        """The nodes that read or bind a variable of the module."""
        return [node for node in ast.walk(within) if variable_name(node) and self.owner(node) is self.tree]

    def _owner(self, name: str, start: ast.AST) -> ast.AST:
        scope = start
        while scope is not self.tree and not isinstance(self._declared.get((scope, name)), ast.Global):
            visible = scope is start or not isinstance(scope, ast.ClassDef)
            if visible and (scope, name) in self._bound and (scope, name) not in self._declared:
                return scope
            scope = self.scope(scope)
        return self.tree

    def _parts_elsewhere(self, node: ast.AST, scope: ast.AST) -> dict[ast.AST, ast.AST]:
        """Those of a node's parts whose scope is not that of their parent."""
        if isinstance(node, ast.ClassDef):
            return dict.fromkeys(node.body, node)
        if isinstance(node, Function | ast.Lambda):
            parameters = [part for part in ast.iter_child_nodes(node.args) if isinstance(part, ast.arg)]
            body = node.body if isinstance(node.body, list) else [node.body]
            outside = {each.annotation: scope for each in parameters if each.annotation}
            return {**dict.fromkeys((*parameters, *body), node), **outside}
        if isinstance(node, Comprehension):
            return {**dict.fromkeys(ast.iter_child_nodes(node), node), node.generators[0].iter: scope}
        if isinstance(node, ast.NamedExpr):
            while isinstance(scope, Comprehension):
                scope = self.scope(scope)
            return {node.target: scope}
        return {}


def variable_name(node: ast.AST) -> str:
    """The name that this one node reads or binds, or ""."""
    return node.id if isinstance(node, ast.Name) else bound_name(node) or ""


def globals_in(code: ast.AST) -> set[str]:
    """The variables of its module that a statement or an expression reads or assigns."""
    scopes = Scopes(code if isinstance(code, ast.Module) else ast.Module([code], []))  # type: ignore[list-item]
    return {node.id for node in scopes.global_uses(code) if isinstance(node, ast.Name)}
