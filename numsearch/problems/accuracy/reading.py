"""Reads the user's function as one formula. Nothing of their file is run."""

import ast
import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce
from typing import NoReturn

import scipy.constants

from numsearch.core import InputError, suggestion
from numsearch.programs.code import Code
from numsearch.scorers.accuracy.expression import FUNCTIONS, Expression, call, number, variable

_PI = Expression("pi")
_SIGNS = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.Pow: "**",
    ast.BitAnd: "&",
    ast.BitOr: "|",
}
_TESTS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="}
_HOMES = ("", "math", "numpy", "scipy.special")
_ALIASES = {f"a{name}": f"arc{name}" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "tan2")}
_ALIASES |= {
    "fabs": "abs",
    "absolute": "abs",
    "lgamma": "gammaln",
    "psi": "digamma",
    "pow": "**",
    "power": "**",
}
_ALIASES |= {
    "add": "+",
    "subtract": "-",
    "multiply": "*",
    "divide": "/",
    "logical_and": "&",
    "logical_or": "|",
}
_LARGEST_FORMULA = 300


def _pick(test: str, *values: Expression) -> Expression:
    return reduce(lambda a, b: call("where", call(test, a, b), a, b), values)


_SPELLED_OUT: Mapping[str, Callable[..., Expression]] = {
    **dict.fromkeys(("float", "float64", "asarray", "array"), lambda x: x),
    **dict.fromkeys(("max", "maximum"), partial(_pick, ">")),
    **dict.fromkeys(("min", "minimum"), partial(_pick, "<")),
    **dict.fromkeys(("radians", "deg2rad"), lambda x: x * (_PI / 180)),
    **dict.fromkeys(("degrees", "rad2deg"), lambda x: x * (number(180) / _PI)),
    "clip": lambda x, low, high: _pick("<", _pick(">", x, low), high),
    "square": lambda x: x * x,
    "reciprocal": lambda x: number(1) / x,
    "exp2": lambda x: number(2) ** x,
    "log2": lambda x: call("log", x) / call("log", 2),
    "log10": lambda x: call("log", x) / call("log", 10),
    "ndtr": lambda x: call("erfc", -x / call("sqrt", 2)) / 2,
    "logit": lambda x: call("log", x / (number(1) - x)),
    "xlogy": lambda x, y: call("where", call("==", x, 0), 0, x * call("log", y)),
    "beta": lambda a, b: call("gamma", a) * call("gamma", b) / call("gamma", a + b),
    "betaln": lambda a, b: call("gammaln", a) + call("gammaln", b) - call("gammaln", a + b),
}


class Reader:
    """Follows assignments, branches and helpers, with an expression in place of each value."""

    def __init__(self, source: str, file: str) -> None:
        self._file = file
        self._calling: list[ast.AST] = []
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
        formula = self._called(
            function, function, [], {name: variable(name) for name in parameters(function)}
        )
        if len(formula.parts) > _LARGEST_FORMULA:
            self._refuse(function, f"has more than the limit of {_LARGEST_FORMULA} operations")
        if not formula.variables:
            self._refuse(function, "does not depend on an argument")
        return formula

    def value(self, node: ast.expr, scope: Mapping[str, Expression]) -> Expression:
        value = partial(self.value, scope=scope)
        match node:
            case ast.Constant(value=int() | float() as constant) if abs(constant) < math.inf:
                return number(constant)
            case ast.Name(id=name) if name in scope:
                return scope[name]
            case ast.Name() | ast.Attribute():
                return self._constant(node)
            case ast.BinOp(left, op, right) if type(op) in _SIGNS:
                return call(_SIGNS[type(op)], value(left), value(right))
            case ast.UnaryOp(ast.USub() | ast.UAdd() as op, operand):
                return value(operand) if isinstance(op, ast.UAdd) else -value(operand)
            case ast.UnaryOp(_, operand):
                return call("not", value(operand))
            case ast.BoolOp(op, operands):
                return reduce(partial(call, "&" if isinstance(op, ast.And) else "|"), map(value, operands))
            case ast.Compare(left, ops, others) if all(type(op) in _TESTS for op in ops):
                links = zip(ops, (left, *others), others, strict=False)
                return reduce(
                    partial(call, "&"), (call(_TESTS[type(op)], value(a), value(b)) for op, a, b in links)
                )
            case ast.IfExp(test, then, otherwise):
                return call("where", self._test(test, scope), value(then), value(otherwise))
            case ast.Call():
                return self._call(node, scope)
        self._refuse(node, "is not arithmetic on floats")

    def _test(self, node: ast.expr, scope: Mapping[str, Expression]) -> Expression:
        test = self.value(node, scope)
        return test if test.op in (*_TESTS.values(), "&", "|", "not") else call("!=", test, 0)

    def _constant(self, node: ast.Name | ast.Attribute) -> Expression:
        home, _, name = self._code.meaning(node).rpartition(".")
        if name == "pi" or (home in _HOMES and name in ("e", "tau")):
            return {"pi": _PI, "tau": _PI * 2, "e": call("exp", 1)}[name]
        if home == "scipy.constants" and isinstance(getattr(scipy.constants, name, None), float):
            return number(getattr(scipy.constants, name))
        assigned = self._code.value(node)
        if assigned is node or assigned in self._calling or self._code.scope(assigned) is not self._code.tree:
            self._refuse(node, "is not an argument, or a number that the module assigns once")
        self._calling.append(assigned)
        constant = self.value(assigned, {})
        self._calling.pop()
        return constant

    def _call(self, node: ast.Call, scope: Mapping[str, Expression]) -> Expression:
        args = [
            self.value(arg, scope) for arg in node.args if ast.unparse(arg) not in ("float", "np.float64")
        ]
        keywords = {str(k.arg): self.value(k.value, scope) for k in node.keywords if k.arg != "dtype"}
        match self._code.bindings(node.func) if isinstance(node.func, ast.Name) else []:
            case [ast.FunctionDef() as helper]:
                inner = scope if self._code.scope(helper) is not self._code.tree else {}
                return self._called(helper, node, args, keywords, inner)
        home, _, name = self._code.meaning(node.func).rpartition(".")
        op = _ALIASES.get(name, name)
        if home in _HOMES and not keywords:
            if (home, op, len(args)) == ("math", "log", 2):
                return call("log", args[0]) / call("log", args[1])
            if op in _SIGNS.values() and len(args) == 2:
                return call(op, *args)
            if op == "where" and len(args) == 3:
                return call(op, self._test(node.args[0], scope), *args[1:])
            if op in FUNCTIONS and len(args) == getattr(FUNCTIONS[op][1], "nin", None):
                return call(op, *args)
            try:
                return _SPELLED_OUT[op](*args)
            except (KeyError, TypeError):
                pass
        self._refuse(node, "is not a call whose true value numsearch can compute")

    def _called(
        self,
        function: ast.FunctionDef,
        at: ast.AST,
        args: Sequence[Expression],
        keywords: Mapping[str, Expression],
        outer: Mapping[str, Expression] | None = None,
    ) -> Expression:
        if (
            function in self._calling
            or function.args.vararg
            or function.args.kwarg
            or function.args.kwonlyargs
        ):
            self._refuse(at, "recurs, or takes other than plain arguments")
        names, defaults = parameters(function), function.args.defaults
        scope = {
            name: self.value(default, {}) for name, default in zip(names[::-1], defaults[::-1], strict=False)
        }
        scope |= {**dict(zip(names, args, strict=False)), **keywords}
        if set(scope) != set(names) or len(args) > len(names):
            self._refuse(at, f"does not fit the parameters of {function.name}")
        self._calling.append(function)
        result = self._returned(function.body, {**(outer or {}), **scope}, function)
        self._calling.pop()
        return result

    def _returned(
        self, body: Sequence[ast.stmt], scope: dict[str, Expression], function: ast.AST
    ) -> Expression:
        """What follows an `if` is read once for each of its ways."""
        for place, statement in enumerate(body):
            match statement:
                case ast.Return(value=ast.expr() as result):
                    return self.value(result, scope)
                case ast.If(test, then, otherwise):
                    ways = (
                        self._returned([*way, *body[place + 1 :]], dict(scope), function)
                        for way in (then, otherwise)
                    )
                    return call("where", self._test(test, scope), *ways)
                case ast.With([ast.withitem(opened)], inside) if self._code.is_call(opened, "numpy.errstate"):
                    return self._returned([*inside, *body[place + 1 :]], scope, function)
                case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(
                    ast.Name(name), _, ast.expr() as value
                ):
                    scope[name] = self.value(value, scope)
                case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if len(targets) == len(values):
                    scope |= {
                        ast.unparse(t): self.value(v, scope) for t, v in zip(targets, values, strict=True)
                    }
                case ast.AugAssign(ast.Name(name) as target, op, value) if type(op) in _SIGNS:
                    scope[name] = call(_SIGNS[type(op)], self.value(target, scope), self.value(value, scope))
                case (
                    ast.Expr(ast.Constant())
                    | ast.Pass()
                    | ast.FunctionDef()
                    | ast.Import()
                    | ast.ImportFrom()
                ):
                    pass
                case _:
                    self._refuse(statement, "is not an assignment, an `if` or a `return`")
        self._refuse(function, "can end with no `return`")

    def _refuse(self, node: ast.AST, why: str) -> NoReturn:
        raise InputError(
            f"{self._file}, line {getattr(node, 'lineno', 1)}: {self._code.summary(node)} {why}. "
            "`accuracy` reads assignments, `if`, the module's constants and helpers, and the common "
            "functions of math, numpy and scipy.special."
        )


def parameters(function: ast.FunctionDef) -> list[str]:
    return [argument.arg for argument in (*function.args.posonlyargs, *function.args.args)]
