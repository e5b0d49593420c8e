"""Wasteful matrix algebra: inverses and diagonal matrices as factors, a poor order, unused entries."""

import ast
from collections.abc import Iterator

from numsearch.problems.rewrites import Rewrite
from numsearch.problems.rewrites.edit import Rewriting, site
from numsearch.problems.rewrites.effects import may_change
from numsearch.programs.code import Code
from numsearch.programs.names import Function

_LAZY = {
    "numpy.linalg.inv": "lazy_inverse",
    "scipy.linalg.inv": "lazy_inverse",
    "numpy.diag": "lazy_diagonal",
}
_PARTS = {"numpy.trace": "trace_of", "numpy.diag": "diagonal_of", "numpy.diagonal": "diagonal_of"}


def rewrites(program: Code) -> Iterator[Rewrite]:
    for function in program.all(ast.FunctionDef):
        if any(isinstance(outer, Function) for outer in program.ancestors(function)):
            continue
        for named_products in (True, False):
            products = _Products(program, function, named_products)
            if products.savings:
                what = ", ".join(sorted(products.savings))
                yield products.edit.done(
                    f"{function.name} {named_products}",
                    f"the matrix products in `{function.name}` {what}",
                    3 if named_products else 2,
                )
    for call in program.calls("numpy.einsum"):
        if len(call.args) > 2 and not call.keywords:
            edit = Rewriting(program).add_keywords(call, "optimize=True")
            yield edit.done(
                site(program, call), f"{program.summary(call)} is contracted in the cheapest order", 2
            )


class _Products:
    """Rewrites a function's products. With `named_products`, one that a variable holds may be put off too."""

    def __init__(self, program: Code, function: ast.FunctionDef, named_products: bool) -> None:
        self.edit = Rewriting(program)
        self.savings: set[str] = set()
        self._program = program
        self._function = function
        self._named_products = named_products
        for node, text in self._changes(function):
            self.edit.replace(node, text)

    def _changes(self, outer: ast.AST) -> Iterator[tuple[ast.AST, str]]:
        for node in ast.iter_child_nodes(outer):
            if isinstance(node, ast.expr) and (text := self._rewritten(node)):
                yield node, text
            elif not isinstance(node, ast.JoinedStr):
                yield from self._changes(node)

    def _text(self, node: ast.expr) -> str:
        """An expression's text, with what is inside it rewritten."""
        if text := self._rewritten(node):
            return text
        source, (position, end), parts = self._program.source, self._program.span(node), []
        for inner, text in sorted(self._changes(node), key=lambda change: self._program.span(change[0])):
            parts += [source[position : self._program.span(inner)[0]], text]
            position = self._program.span(inner)[1]
        return "".join(parts) + source[position:end]

    def _rewritten(self, node: ast.expr) -> str | None:
        program = self._program
        if operands := self._operands(node):
            factors, by_dot = self._factors(node), operands[2]
            lazy = self._is_lazy(node)
            if not lazy and len(factors) == 2 and not any(map(self._holds_lazy, factors)):
                return None
            if lazy or len(factors) > 2:
                self.savings.add("are taken in the cheapest order")
            if lazy and isinstance(program.parent(node), ast.Assign):
                self.savings.add("skip intermediate matrices")
            arguments = [
                *map(self._text, factors),
                *([f"by={self.edit.library('matrices.dot')}"] if by_dot else []),
            ]
            return self._call("lazy_product" if lazy else "product", arguments)
        if part := self._part_taken(node):
            name, matrix = part
            if any(self._is_product(term) and self._holds_lazy(term) for term in self._terms(matrix)):
                self.savings.add("compute only the diagonal where that is all that is used")
                return self._call(name, [self._text(matrix)])
        if isinstance(node, ast.Call) and self._is_lazy(node):
            name = _LAZY[program.meaning(node.func)]
            self.savings.add(
                "solve instead of inverting" if name == "lazy_inverse" else "build no diagonal matrix"
            )
            by_scipy = [program.text(node.func)] if program.is_call(node, "scipy.linalg.inv") else []
            return self._call(name, [self._text(node.args[0]), *by_scipy])
        return None

    def _call(self, name: str, arguments: list[str]) -> str:
        return f"{self.edit.library(f'matrices.{name}')}({', '.join(arguments)})"

    def _operands(self, node: ast.AST) -> tuple[ast.expr, ast.expr, bool] | None:
        """The two sides of a product, and whether it is written with `dot`."""
        match node:
            case ast.BinOp(left=left, op=ast.MatMult(), right=right):
                return left, right, False
            case ast.Call(args=[left, right], keywords=[]) if self._program.is_call(
                node, "numpy.dot", "numpy.matmul"
            ):
                return left, right, self._program.is_call(node, "numpy.dot")
            case ast.Call(func=ast.Attribute(value=left, attr="dot"), args=[right], keywords=[]):
                return None if self._program.meaning(left) else (left, right, True)
        return None

    def _factors(self, node: ast.expr) -> list[ast.expr]:
        """Of a product that is taken from left to right, in one spelling."""
        operands = self._operands(node)
        assert operands is not None
        inner = self._operands(operands[0])
        return [
            *(self._factors(operands[0]) if inner and inner[2] == operands[2] else operands[:1]),
            operands[1],
        ]

    def _part_taken(self, node: ast.AST) -> tuple[str, ast.expr] | None:
        match node:
            case ast.Call(args=[matrix], keywords=[]) if self._program.is_call(node, *_PARTS):
                return _PARTS[self._program.meaning(node.func)], matrix
            case ast.Call(
                func=ast.Attribute(value=matrix, attr="trace" | "diagonal" as name), args=[], keywords=[]
            ):
                return f"{name}_of", matrix
        return None

    def _source(self, node: ast.expr) -> ast.expr:
        """The expression behind variables and transposes."""
        if isinstance(node, ast.Attribute) and node.attr == "T":
            return self._source(node.value)
        return self._program.value(node)

    def _terms(self, node: ast.expr) -> list[ast.expr]:
        match self._source(node):
            case ast.BinOp(left=left, op=ast.Add() | ast.Sub(), right=right):
                return [left, right]
        return [node]

    def _gives_only_its_diagonal(self, node: ast.expr) -> bool:
        """Whether a sum is used for nothing but its diagonal or its trace."""
        program = self._program
        match program.parent(node):
            case ast.Assign(targets=[ast.Name() as name]):
                own = isinstance(program.owner(name), Function) and program.value(name) is node
                uses = program.reads(name) if own and self._may_name_product(node) else []
                return bool(uses) and all(self._is_part_taken(use) for use in uses)
        return self._is_part_taken(node)

    def _is_part_taken(self, node: ast.expr) -> bool:
        outer, call = self._program.parent(node), self._program.parent(self._program.parent(node))
        in_text = any(isinstance(each, ast.JoinedStr) for each in self._program.ancestors(node))
        part = self._part_taken(call if isinstance(outer, ast.Attribute) else outer)
        return part is not None and part[1] is node and not in_text

    def _is_product(self, node: ast.expr) -> bool:
        return self._operands(self._source(node)) is not None

    def _holds_lazy(self, node: ast.expr) -> bool:
        return self._is_lazy(self._source(node))

    def _is_lazy(self, node: ast.expr) -> bool:
        """Whether this is an inverse, a diagonal matrix or a product, and all that gets it can wait."""
        if self._operands(node):
            return self._can_wait(node, is_product=True, may_name=self._may_name_product(node))
        match node:
            case ast.Call(args=[matrix], keywords=[]) if self._program.is_call(node, *_LAZY):
                takes_diagonal = self._program.is_call(node, "numpy.diag") and any(
                    map(self._is_product, self._terms(matrix))
                )
                return not takes_diagonal and self._can_wait(node, is_product=False, may_name=True)
        return False

    def _can_wait(self, node: ast.expr, is_product: bool, may_name: bool) -> bool:
        program = self._program
        outer = program.parent(node)
        if any(isinstance(each, ast.JoinedStr) for each in program.ancestors(node)):
            return False
        match outer:
            case ast.BinOp(op=ast.Add() | ast.Sub()):
                return is_product and self._gives_only_its_diagonal(outer)
            case ast.Attribute(attr="T"):
                return self._can_wait(outer, is_product, may_name)
            case ast.Attribute(attr="dot" | "trace" | "diagonal"):
                outer = program.parent(outer)
            case ast.Assign(targets=[ast.Name() as name]):
                own = (
                    isinstance(program.owner(name), Function)
                    and program.value(name) is self._source(node)
                    and node is outer.value
                )
                reads = program.reads(name)
                repeated = is_product and any(self._loops(read) != self._loops(name) for read in reads)
                return (
                    may_name
                    and own
                    and bool(reads)
                    and not repeated
                    and all(self._can_wait(read, is_product, False) for read in reads)
                )
        if is_product:
            return bool(self._operands(outer) or self._part_taken(outer))
        inverted = program.is_call(outer, "numpy.linalg.inv", "scipy.linalg.inv") and isinstance(
            outer, ast.Call
        )
        return bool(self._operands(outer)) or (
            inverted and isinstance(outer, ast.Call) and self._is_lazy(outer)
        )

    def _loops(self, node: ast.AST) -> list[ast.AST]:
        kinds = ast.For | ast.While | ast.ListComp | ast.GeneratorExp | ast.Lambda | Function
        return [outer for outer in self._program.ancestors(node) if isinstance(outer, kinds)]

    def _may_name_product(self, node: ast.expr) -> bool:
        """Only if no array in it is changed in place anywhere."""
        names = self._program.all(ast.Name, node)
        return self._named_products and not any(may_change(self._program, n, self._function) for n in names)
