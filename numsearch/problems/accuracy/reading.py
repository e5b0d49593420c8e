"""Reads the user's function as one formula. Nothing of their file is run."""

import ast
import contextlib
import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial, reduce
from typing import NoReturn

from numsearch.core import InputError, suggestion
from numsearch.problems.accuracy import vocabulary
from numsearch.problems.accuracy.vocabulary import Misfit, as_float, as_test, chosen, is_test, items
from numsearch.programs.code import Code
from numsearch.scorers.accuracy.expression import INFINITY, NAN, Expression, call, number, variable

_SIGNS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**", ast.Mod: "mod"}
_TESTS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="}
_SAME_VALUES = ("numpy.vectorize", "numpy.errstate", "functools.cache", "functools.lru_cache", "numba.")
_WORDS = {"float('inf')": INFINITY, "float('-inf')": -INFINITY, "float('nan')": NAN}
_LARGEST_FORMULA, _LARGEST_TREE, _MOST_STATEMENTS = 300, 20_000, 5_000
_Scope = dict[str, Expression]
_Helper = ast.FunctionDef | ast.Lambda
_Step = ast.stmt | tuple[ast.expr, Expression]
"""A statement, or the target of a loop with its value for one turn."""


class Reader:
    """Follows assignments, branches and helpers, with an expression in place of each value.

    While it reads, the operation "tuple" stands for a tuple or a list.
    """

    def __init__(self, source: str, file: str) -> None:
        self._file = file
        self._calling: list[ast.AST] = []
        self._statements = 0
        self._mask: Expression | None = None
        self._checking = False
        try:
            self._code = Code(source)
        except SyntaxError as error:
            raise InputError(f"{file}, line {error.lineno}, is not valid Python: {error.msg}.") from error

    def function(self, name: str) -> ast.FunctionDef:
        defined = {s.name: s for s in self._code.tree.body if isinstance(s, ast.FunctionDef)}
        if name not in defined:
            raise InputError(
                f"{self._file} has no function {name!r}. {suggestion(name, defined) * bool(defined)}"
            )
        return defined[name]

    def formula(self, function: ast.FunctionDef) -> Expression:
        if function.args.kwonlyargs:
            self._refuse(function, "takes other than plain arguments")
        formula = self._called(function, function, [variable(name) for name in parameters(function)], {}, {})
        if formula.op == "tuple":
            self._refuse(function, "returns several numbers; name a function that returns one of them")
        if not formula.variables:
            self._refuse(function, "does not depend on an argument")
        return as_float(formula)

    def value(self, node: ast.expr, scope: _Scope) -> Expression:
        with self._fitting(node):
            value = self._value(node, scope)
        if len(value.parts) > _LARGEST_FORMULA or value.size > _LARGEST_TREE:
            self._refuse(node, f"has more than the limit of {_LARGEST_FORMULA} operations")
        return value

    def _value(self, node: ast.expr, scope: _Scope) -> Expression:
        value = partial(self.value, scope=scope)
        match node:
            case ast.Constant(value=int() | float() as constant) if abs(constant) < math.inf:
                return number(constant)
            case ast.Name(id=name) if name in scope:
                return scope[name]
            case ast.Name() | ast.Attribute():
                return self._constant(node)
            case ast.BinOp(left, op, right):
                return self._operation(node, op, value(left), value(right))
            case ast.UnaryOp(ast.USub() | ast.UAdd() as op, operand):
                return as_float(value(operand)) * (1 if isinstance(op, ast.UAdd) else -1)
            case ast.UnaryOp(_, operand):
                return call("not", as_test(value(operand)))
            case ast.BoolOp(op, operands):
                return reduce(partial(_joined, isinstance(op, ast.And)), map(value, operands))
            case ast.Compare(left, ops, others) if all(type(op) in _TESTS for op in ops):
                sides = [as_float(value(side)) for side in (left, *others)]
                return reduce(
                    partial(call, "&"), map(call, (_TESTS[type(op)] for op in ops), sides, sides[1:])
                )
            case ast.IfExp(test, then, otherwise):
                return chosen(value(test), value(then), value(otherwise))
            case ast.Tuple(values) | ast.List(values):
                return call("tuple", *map(value, values))
            case ast.GeneratorExp(item, [loop]) | ast.ListComp(item, [loop]) if not loop.ifs:
                turns = (scope | self._bound(loop.target, each) for each in items(value(loop.iter)))
                return call("tuple", *(self.value(item, turn) for turn in turns))
            case ast.Subscript(whole, index) if self._mask and value(index) == self._mask:
                return as_float(value(whole))
            case ast.Subscript(whole, index):
                listed, place = items(value(whole)), value(index)
                if any(map(place.is_number, range(-len(listed), len(listed)))):
                    return listed[int(place.number)]
            case ast.Call():
                return _WORDS.get(ast.unparse(node)) or self._call(node, scope)
        self._refuse(node, "is not arithmetic on floats")

    def _operation(self, node: ast.AST, op: ast.operator, a: Expression, b: Expression) -> Expression:
        if isinstance(op, ast.BitAnd | ast.BitOr) and is_test(a) and is_test(b):
            return _joined(isinstance(op, ast.BitAnd), a, b)
        if type(op) not in _SIGNS:
            self._refuse(node, "is not arithmetic on floats")
        sign, whole = (
            _SIGNS[type(op)],
            all(x.is_number(int(x.number)) and abs(x.number) < 2**26 for x in (a, b)),
        )
        if whole and sign in ("+", "-", "*"):  # So that it can be an index, or the end of a range.
            return {"+": a + b, "-": a - b, "*": a * b}[sign]
        return call(sign, as_float(a), as_float(b))

    def _constant(self, node: ast.Name | ast.Attribute) -> Expression:
        if known := vocabulary.constant(self._code.meaning(node)):
            return known
        assigned = self._code.value(node)
        if assigned is node or assigned in self._calling or self._code.scope(assigned) is not self._code.tree:
            self._refuse(node, "is not an argument, or a number that the module assigns once")
        self._calling.append(assigned)
        constant = self.value(assigned, {})
        self._calling.pop()
        return constant

    def _call(self, node: ast.Call, scope: _Scope) -> Expression:
        args = [
            self.value(arg, scope) for arg in node.args if ast.unparse(arg) not in ("float", "np.float64")
        ]
        keywords = {str(k.arg): self.value(k.value, scope) for k in node.keywords if k.arg != "dtype"}
        if any(
            k.arg == "dtype" and not ast.unparse(k.value).endswith(("float", "float64"))
            for k in node.keywords
        ):
            self._refuse(node, "is not in float64")
        match (
            [self._code.value(node.func), *self._code.bindings(node.func)]
            if isinstance(node.func, ast.Name)
            else []
        ):
            case [ast.Lambda() as helper, _] | [_, ast.FunctionDef() as helper]:
                inner = scope if self._code.scope(helper) is not self._code.tree else {}
                return self._called(helper, node, args, keywords, inner)
        meaning = self._code.meaning(node.func)
        if self._checking and meaning in ("numpy.any", "numpy.all") and len(args) == 1:
            return as_test(args[0])
        if (known := vocabulary.called(meaning, args, keywords)) is None:
            self._refuse(node, "is not a call whose true value numsearch can compute")
        return known

    def _called(
        self,
        function: _Helper,
        at: ast.AST,
        args: Sequence[Expression],
        keywords: Mapping[str, Expression],
        outer: _Scope,
    ) -> Expression:
        if function in self._calling or function.args.vararg or function.args.kwarg:
            self._refuse(at, "recurs, or takes other than plain arguments")
        for decorator in getattr(function, "decorator_list", ()):
            if not self._code.meaning(getattr(decorator, "func", decorator)).startswith(_SAME_VALUES):
                self._refuse(decorator, "is a decorator that may change the function's value")
        names, named = parameters(function), [argument.arg for argument in function.args.kwonlyargs]
        defaults = (
            *zip(names[::-1], function.args.defaults[::-1], strict=False),
            *zip(named, function.args.kw_defaults, strict=True),
        )
        scope = {name: self.value(default, {}) for name, default in defaults if default}
        scope |= {**dict(zip(names, args, strict=False)), **keywords}
        if set(scope) != {*names, *named} or len(args) > len(names):
            self._refuse(at, "does not fit the parameters of its function")
        self._calling.append(function)
        body = [ast.Return(function.body)] if isinstance(function, ast.Lambda) else function.body
        if (result := self._returned(body, outer | scope)) is None:
            self._refuse(function, "can end with no `return`")
        self._calling.pop()
        return result

    def _returned(self, body: Sequence[_Step], scope: _Scope) -> Expression | None:
        """None if it runs to its end, which leaves the scope as the statements do. What raises is NaN."""
        steps = list(body)
        while steps:
            match statement := steps.pop(0):
                case (target, item):
                    with self._fitting(target):
                        scope |= self._bound(target, item)
                case ast.Return(value=ast.expr() as result):
                    return self.value(result, scope)
                case ast.Raise():
                    return NAN
                case ast.Assert(test):
                    steps.insert(0, ast.copy_location(ast.If(test, [], [ast.Raise()]), statement))
                case ast.If() if any(
                    isinstance(node, ast.Return | ast.Raise | ast.Assert) for node in ast.walk(statement)
                ):
                    return self._either(statement, steps, scope)
                case ast.If():
                    self._either(statement, [], scope)
                case ast.For(target, values, inside, []):
                    with self._fitting(values):
                        for item in items(self.value(values, scope))[::-1]:
                            steps[:0] = [(target, item), *inside]
                case ast.With([ast.withitem(opened)], inside) if self._code.is_call(opened, "numpy.errstate"):
                    steps[:0] = inside
                case ast.stmt():
                    with self._fitting(statement):
                        scope |= self._assigned(statement, scope)
        return None

    def _either(self, statement: ast.If, rest: list[_Step], scope: _Scope) -> Expression | None:
        """Reads both ways, each with `rest` after it."""
        self._statements += 1 + len(rest)
        if self._statements > _MOST_STATEMENTS:
            self._refuse(statement, "has too many ways through it")
        ways = (statement.body, statement.orelse)
        # In a check of the arguments, `np.any` and `np.all` are read as of each point.
        self._checking = any(isinstance(step, ast.Raise) for way in ways for step in way)
        test, self._checking = self.value(statement.test, scope), False
        first, second = dict(scope), dict(scope)
        a, b = self._returned([*ways[0], *rest], first), self._returned([*ways[1], *rest], second)
        with self._fitting(statement):
            if a and b:
                return chosen(test, a, b)
            scope |= {
                name: chosen(test, first.get(name, NAN), second.get(name, NAN)) for name in first | second
            }
        if a or b:
            self._refuse(statement, "can end with no `return`")
        return None

    def _assigned(self, statement: ast.stmt, scope: _Scope) -> _Scope:
        match statement:
            case ast.Expr(ast.Constant()) | ast.Pass() | ast.FunctionDef() | ast.Import() | ast.ImportFrom():
                return {}
            case ast.Assign([ast.Name()], ast.Lambda()):
                return {}
            case ast.Assign([ast.Subscript(ast.Name(name), index)], value) if self._is_alone(name, scope):
                if is_test(mask := self.value(index, scope)):
                    self._mask = mask
                    new, self._mask = self.value(value, scope), None
                    return {name: chosen(mask, as_float(new), as_float(scope[name]))}
            case ast.Assign(targets, value):
                new = self.value(value, scope)
                return {name: item for target in targets for name, item in self._bound(target, new).items()}
            case ast.AnnAssign(target, _, ast.expr() as value):
                return self._bound(target, self.value(value, scope))
            case ast.AugAssign(ast.Name(name) as target, op, value):
                return {
                    name: self._operation(statement, op, self.value(target, scope), self.value(value, scope))
                }
        self._refuse(statement, "is not an assignment, an `if`, a `for` of fixed length or a `return`")

    def _is_alone(self, name: str, scope: _Scope) -> bool:
        """Whether writing into this array changes no other variable."""
        for assignment in self._code.all(ast.Assign, self._calling[-1]):
            sides = [
                side.id for side in (*assignment.targets, assignment.value) if isinstance(side, ast.Name)
            ]
            if name in sides and len(sides) > 1:
                return False
        return name in scope and (not scope[name].variables or [*scope.values()].count(scope[name]) == 1)

    def _bound(self, target: ast.expr, value: Expression) -> _Scope:
        match target:
            case ast.Name(name):
                return {name: value}
            case ast.Tuple(targets) | ast.List(targets) if len(targets) == len(items(value)):
                return {k: v for bound in map(self._bound, targets, value.args) for k, v in bound.items()}
        self._refuse(target, "is not a name, or as many names as there are values")

    @contextlib.contextmanager
    def _fitting(self, node: ast.AST) -> Iterator[None]:
        try:
            yield
        except Misfit:
            self._refuse(node, "is not arithmetic on single floats, or on a list of fixed length")

    def _refuse(self, node: ast.AST, why: str) -> NoReturn:
        raise InputError(
            f"{self._file}, line {getattr(node, 'lineno', 1)}: {self._code.summary(node)} {why}. "
            "`accuracy` reads assignments, `if`, the module's constants and helpers, and the common "
            "functions of math, numpy and scipy.special."
        ) from None


def _joined(both: bool, a: Expression, b: Expression) -> Expression:
    """Python's `and` or `or`, which of two numbers gives one."""
    if is_test(a) and is_test(b):
        return call("&" if both else "|", a, b)
    return chosen(a, b, a) if both else chosen(a, a, b)


def parameters(function: _Helper) -> list[str]:
    return [argument.arg for argument in (*function.args.posonlyargs, *function.args.args)]
