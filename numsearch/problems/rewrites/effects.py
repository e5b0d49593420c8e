"""Which arrays code may change in place, under whatever name.

An array's origins are the expressions that may have made its memory. All that comes from outside a function
has one origin, since two arguments may be the same array.
"""

import ast
import contextlib
import inspect
from collections.abc import Iterator

import numpy as np

from numsearch.programs.code import Code

_OUTSIDE, _ANYTHING = "outside", "anything"
_Origins = set[ast.AST | str]
_CONTAINERS = ast.List | ast.Tuple | ast.Dict | ast.ListComp | ast.DictComp | ast.GeneratorExp
_LIBRARIES = ("numpy.", "scipy.", "math.", "numsearch.seeds.speedup.")
_MAKE_NEW = {
    *("arange", "array", "concatenate", "copy", "dot", "empty", "eye", "full", "identity", "linspace"),
    *("empty_like", "full_like", "ones", "ones_like", "outer", "stack", "zeros", "zeros_like"),
}
_CHANGE_FIRST_ARGUMENT = {"at", "copyto", "fill_diagonal", "place", "put", "put_along_axis", "putmask"}
_READING_BUILTINS = {
    *("abs", "complex", "enumerate", "float", "int", "isinstance", "len", "list", "max", "min", "print"),
    *("range", "round", "sorted", "sum", "tuple", "zip", "ValueError"),
}
_READING_METHODS = {
    *("all", "any", "argmax", "argmin", "argsort", "astype", "conj", "copy", "cumsum", "diagonal", "dot"),
    *("flatten", "get", "item", "max", "mean", "min", "prod", "ravel", "reshape", "squeeze", "std", "sum"),
    *("tolist", "trace", "transpose", "var"),
}
_WRITING_METHODS = {"append", "extend", "fill", "insert", "pop", "sort", "normal", "random", "uniform"}


def may_change(program: Code, value: ast.expr, region: ast.AST) -> bool:
    """Whether running the region could write to the memory of this value."""
    written = set().union(*_writes(program, region, ()))
    origins = _origins(program, value, set())
    return bool(written and origins and (written & origins or _ANYTHING in written | origins))


def is_constant_in(program: Code, expression: ast.expr, region: ast.AST) -> bool:
    """Whether no variable of an expression is assigned or changed within a region."""
    inside = set(ast.walk(region))
    return not any(
        inside.intersection(program.bindings(name)) or may_change(program, name, region)
        for name in program.all(ast.Name, expression)
        if not program.meaning(name)
    )


def may_escape(program: Code, value: ast.expr, function: ast.AST) -> bool:
    """Whether the function's caller may get the memory that this expression makes."""
    for node in ast.walk(function):
        match node:
            case ast.Return(value=ast.expr() as kept) | ast.Yield(value=ast.expr() as kept):
                reached = _origins(program, kept, set())
            case ast.Assign(targets=targets, value=kept) if not all(_is_own(program, t) for t in targets):
                reached = _origins(program, kept, set())
            case ast.Call(func=ast.Attribute(attr="append" | "extend" | "insert"), args=[*_, kept]):
                reached = _origins(program, kept, set())
            case _:
                continue
        if reached & {value, _ANYTHING}:
            return True
    return False


def is_shared(program: Code, use: ast.expr, function: ast.AST) -> bool:
    """Whether anything but this one use could see the array afterwards."""
    made = program.value(use)
    if _origins(program, use, set()) != {made}:
        return True
    return isinstance(use, ast.Name) and (program.reads(use) != [use] or program.owner(use) is not function)


def _is_own(program: Code, target: ast.expr) -> bool:
    if isinstance(target, ast.Tuple):
        return all(_is_own(program, each) for each in target.elts)
    return isinstance(target, ast.Name) and program.owner(target) is program.scope(target)


def _origins(program: Code, node: ast.AST, seen: set[ast.AST]) -> _Origins:
    if node in seen or isinstance(node, ast.Constant) or program.meaning(node):
        return set()
    seen.add(node)
    match node:
        case ast.Name():
            outer: _Origins = set() if program.owner(node) in _scopes(program, node) else {_OUTSIDE}
            return outer.union(*(_bound(program, binding, seen) for binding in program.bindings(node)))
        case ast.Subscript(value=whole) | ast.Attribute(value=whole) | ast.Starred(value=whole):
            return _parts(_origins(program, whole, seen))
        case ast.BinOp() | ast.UnaryOp() | ast.Compare() if not program.all(ast.List, node):
            return {node}
        case ast.Call() if _makes_new(program, node):
            return {node}
        case ast.Call() if not _is_known(program, node):
            return {_ANYTHING}
    inner = (each for each in ast.iter_child_nodes(node) if not isinstance(each, ast.expr_context))
    own: _Origins = {node}
    return own.union(*(_origins(program, each, seen) for each in inner))


def _scopes(program: Code, name: ast.Name) -> list[ast.AST]:
    """Those round a name, up to its function."""
    outers = list(program.ancestors(name))
    return next((outers[: n + 1] for n, outer in enumerate(outers) if isinstance(outer, ast.FunctionDef)), [])


def _bound(program: Code, binding: ast.AST, seen: set[ast.AST]) -> _Origins:
    unpacked = False
    while isinstance(outer := program.parent(binding), ast.Tuple):
        binding, unpacked = outer, True
    match outer:
        case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value):
            origins = _origins(program, value, seen)
            return _parts(origins) if unpacked and not isinstance(value, ast.Tuple) else origins
        case ast.For(iter=items) | ast.comprehension(iter=items):
            return _parts(_origins(program, items, seen))
        case ast.AugAssign():
            return set()
    return {_OUTSIDE if isinstance(binding, ast.arg) else _ANYTHING}


def _parts(whole: _Origins) -> _Origins:
    """Any array may have been put in a list or a dictionary."""
    return {_ANYTHING} if any(isinstance(origin, _CONTAINERS) for origin in whole) else whole


def _makes_new(program: Code, call: ast.Call) -> bool:
    meaning = program.meaning(call.func)
    if any((each.arg or "out").startswith(("out", "copy", "overwrite")) for each in call.keywords):
        return False
    if not meaning:
        return getattr(call.func, "attr", "") in ("copy", "flatten", "sum", "mean", "max", "min", "dot")
    name = meaning.removeprefix("numpy.")
    ufunc = getattr(np, name, None)
    return (
        name in (*_MAKE_NEW, "sum", "mean", "len", "float", "int", "range")
        or name.startswith("linalg.")
        or (isinstance(ufunc, np.ufunc) and len(call.args) == ufunc.nin)
    )


def _is_known(program: Code, call: ast.Call) -> bool:
    if meaning := program.meaning(call.func):
        return meaning.startswith(_LIBRARIES) or meaning in _READING_BUILTINS
    return getattr(call.func, "attr", "") in _READING_METHODS | _WRITING_METHODS


def _writes(program: Code, region: ast.AST, callers: tuple[ast.AST, ...]) -> Iterator[_Origins]:
    for node in ast.walk(region):
        if isinstance(node, ast.Subscript | ast.Attribute) and not isinstance(node.ctx, ast.Load):
            yield _origins(program, node.value, set())
        elif isinstance(node, ast.AugAssign):
            yield _origins(program, node.target, set())
        elif isinstance(node, ast.Yield | ast.YieldFrom | ast.Await | ast.Global | ast.Nonlocal):
            yield {_ANYTHING}
        elif isinstance(node, ast.Call) and _is_known(program, node):
            yield from (_origins(program, each, set()) for each in _written_by(program, node))
            # A solver hands its arguments on to the function that it is given.
            callbacks = [each for each in program.all(ast.Name, node) if _is_function(program, each)]
            if not all(_is_harmless(program, each, callers) for each in callbacks):
                yield {_ANYTHING}
        elif isinstance(node, ast.Call) and not _is_harmless(program, node.func, callers):
            yield {_ANYTHING}


def _is_function(program: Code, name: ast.Name) -> bool:
    return any(isinstance(each, ast.FunctionDef) for each in program.bindings(name))


def _is_harmless(program: Code, callee: ast.expr, callers: tuple[ast.AST, ...]) -> bool:
    """Whether this is a function of the program's that writes only to arrays that it makes."""
    match program.bindings(callee) if isinstance(callee, ast.Name) else []:
        case [ast.FunctionDef(decorator_list=[]) as helper] if helper not in callers:
            return not set().union(*_writes(program, helper, (*callers, helper))) & {_OUTSIDE, _ANYTHING}
    return False


def _written_by(program: Code, call: ast.Call) -> list[ast.expr]:
    meaning, given = program.meaning(call.func), _by_name(program, call)
    written = [value for name, value in given if name in ("**", "out", "output")]
    if not meaning and isinstance(call.func, ast.Attribute) and call.func.attr in _WRITING_METHODS:
        written.append(call.func.value)
    if any(name.startswith(("overwrite", "copy")) for name, _ in given):
        written += call.args
    if meaning.rpartition(".")[2] in (*_CHANGE_FIRST_ARGUMENT, "shuffle"):
        written += call.args[:1]
    # A ufunc, a product or a filter takes its output as a further argument.
    operands = getattr(getattr(np, meaning.removeprefix("numpy."), None), "nin", len(call.args))
    operands = 2 if meaning == "numpy.dot" else 1 if meaning.startswith("scipy.ndimage.") else operands
    return written + call.args[operands:]


def _by_name(program: Code, call: ast.Call) -> list[tuple[str, ast.expr]]:
    """The arguments whose parameters are known: keywords, and all that go to a function of numpy's."""
    names: list[str] = []
    with contextlib.suppress(AttributeError, TypeError, ValueError):
        names = [
            *inspect.signature(getattr(np, program.meaning(call.func).removeprefix("numpy."))).parameters
        ]
    return [*zip(names, call.args, strict=False), *((each.arg or "**", each.value) for each in call.keywords)]
