"""Writes sizes that are known to be equal alike, and drops the checks that this settles."""

import ast
import copy
import re
from collections.abc import Collection
from typing import Any

from numsearch.problems.compiling.outline import Line

_MOST_AXES = 6
_Known = dict[str, ast.expr]


def unify(block: list[Line], temporaries: Collection[str], outer: _Known | None = None) -> None:
    known = dict(outer or {})
    for line in block:
        bound = line.bound()
        if isinstance(line.node, ast.For | ast.While):
            _forget(known, bound)
        line.node = line.node and _Alike(known).visit(line.node)
        unify(line.body, temporaries, known)
        found = _implied(line, known, temporaries)
        _forget(known, bound)
        for key, each in found:
            if _is_size(each) and (key.startswith("span ") or bound.isdisjoint(_names(each))):
                known[key] = each
    drop(block, [line for line in block if isinstance(line.node, ast.Pass)])


def drop(block: list[Line], lines: list[Line]) -> None:
    """Their comments go on to the next line."""
    for line in lines:
        place = next(n for n, each in enumerate(block) if each is line)
        del block[place]
        for following in block[place : place + 1]:
            following.comments[:0] = line.comments


def _names(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def _forget(known: _Known, names: set[str]) -> None:
    for key in [k for k, each in known.items() if names & {*re.findall(r"\w+", k), *_names(each)}]:
        del known[key]


def _is_axis(node: ast.expr) -> bool:
    return bool(re.fullmatch(r"\w+\.shape\[\d\]", ast.unparse(node)))


def _is_size(node: ast.expr) -> bool:
    """Whether its value can change only with a name's."""
    text = re.sub(r"\.shape\[\d\]|\b(max|min)\(", "", ast.unparse(node))
    return not re.search(r"[.\[]|\w\(", text)


def _implied(line: Line, known: _Known, temporaries: Collection[str]) -> list[tuple[str, ast.expr]]:
    """What may be written for what, after a line. A check loses the parts that already hold."""
    match line.node:
        case ast.Expr(value=ast.Call(func=ast.Attribute(attr="require"), args=[test]) as call):
            tests = test.values if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And) else [test]
            parts = [each for each in tests if _is_news(each, known)]
            call.args = parts if len(parts) == 1 else [ast.BoolOp(ast.And(), parts)]
            line.node = line.node if parts else ast.Pass()
        case ast.Assign(targets=[ast.Name(id=name)], value=value):
            return _assigned(name, value, known, name in temporaries)
        case ast.Assign(
            targets=[ast.Tuple(elts=names)], value=ast.Call(func=ast.Attribute(attr="span")) as call
        ):
            if all(map(_is_size, call.args)):
                keys = [f"span {n} of {ast.unparse(ast.Tuple(call.args))}" for n in range(2)]
                own = [ast.unparse(each) for each in names]
                if all(key in known for key in keys):
                    return [(name, known[key]) for name, key in zip(own, keys, strict=True)]
                return [(key, ast.Name(name, ast.Load())) for key, name in zip(keys, own, strict=True)]
    return []


def _is_news(test: ast.expr, known: _Known) -> bool:
    if not (isinstance(test, ast.Compare) and len(test.ops) == 1 and isinstance(test.ops[0], ast.Eq)):
        return True
    sides = [_Alike(known).visit(copy.deepcopy(each)) for each in (test.left, *test.comparators)]
    texts = list(map(ast.unparse, sides))
    if not all(map(_is_size, sides)) or not any(".shape" in text or "length" in text for text in texts):
        return True
    for side, text, other in zip(sides, texts, sides[::-1], strict=True):
        if (
            _is_axis(side) or isinstance(side, ast.Call) or re.fullmatch(r"length(_\d+)?", text)
        ) and text not in ast.unparse(other):
            known[text] = other
            break
    return texts[0] != texts[1]


def _assigned(name: str, value: ast.expr, known: _Known, is_temporary: bool) -> list[tuple[str, ast.expr]]:
    match value:
        case ast.Call(func=ast.Attribute(value=ast.Name(id="np"), attr="empty" | "zeros" | "ones" | "full")):
            sizes = getattr(value.args[0], "elts", value.args[:1])
        case ast.Call(func=ast.Attribute(value=ast.Name() as source, attr="copy")) | (ast.Name() as source):
            axes = (ast.parse(f"{source.id}.shape[{axis}]", mode="eval").body for axis in range(_MOST_AXES))
            sizes = [_Alike(known).visit(each) for each in axes]
        case _:
            sizes = []
    is_size = is_temporary and name.startswith("size") and (_is_axis(value) or isinstance(value, ast.Name))
    return [(name, value)] if is_size else [(f"{name}.shape[{n}]", size) for n, size in enumerate(sizes)]


class _Alike(ast.NodeTransformer):
    def __init__(self, known: _Known) -> None:
        self._known = known

    def visit(self, node: ast.AST) -> Any:
        self.generic_visit(node)
        match node:
            case ast.Call(func=ast.Name(id="min"), args=[a, b]) if _is_size(a) and ast.dump(a) == ast.dump(b):
                return a
            case (
                ast.Name(ctx=ast.Load())
                | ast.Subscript(value=ast.Attribute())
                | ast.Call(func=ast.Name(id="max"))
            ):
                if found := self._known.get(ast.unparse(node)):
                    return self.visit(copy.deepcopy(found))
        return node
