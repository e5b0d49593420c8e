"""Makes straight runs of arithmetic fit to be vectorised: no call of C's functions, and no way out.

A check that would raise only clears a flag, which is read once the run is over.
"""

import ast
import re
from collections.abc import Callable, Collection, Sequence

from numsearch.problems.compiling.outline import Line, outline, texts_of

_STAND_INS = {
    **{"exp": "exponential", "log": "logarithm", "sin": "sine", "cos": "cosine"},
    **dict.fromkeys(("arctan", "arctan2", "atan", "atan2"), "arctangent"),
}
_CONDITIONS = {
    **{"finite": "np.isfinite({})", "nonzero": "{} != 0"},
    **dict.fromkeys(("sin", "cos"), "not abs({}) > 2.0**40"),
}
_HAS_LANES = re.compile(
    rf"(np|math)\.({'|'.join(_STAND_INS)}|sqrt|fabs|float64|isnan|radians|degrees|deg2rad|rad2deg)|abs|int|max|"
    r"lib\.(finite|nonzero|exponential|hypotenuse|half_power|m..imum|either|larger|smaller|accumulate|rank)"
)
_Fresh = Callable[[str], str]


def loops(block: list[Line], indices: Collection[str], fresh: _Fresh) -> None:
    """The innermost loops over the axes of arrays."""
    for line in list(block):
        match line.node:
            case ast.For(target=ast.Name(id=index)) if index in indices and _gains(line.body):
                line.body, flag = _rewritten(line.body, fresh)
                if flag:
                    place = next(n for n, each in enumerate(block) if each is line)
                    start, end = outline([f"{flag} = True", f"lib.require({flag})"])
                    block[place : place + 1] = [start, line, end]
            case _:
                loops(line.body, indices, fresh)


def formula(texts: Sequence[str], fresh: _Fresh) -> list[str] | None:
    """The body of a function of numbers, made to give NaN where it would raise, if it is a straight run."""
    *steps, last = body = outline(texts)
    if not (isinstance(last.node, ast.Return) and _is_straight(body)) or any(
        isinstance(node, ast.Return) for line in steps for node in line.nodes()
    ):
        return None
    body, flag = _rewritten(body, fresh)
    *lines, result = texts_of(body)
    guarded = f"return ({result.removeprefix('return ')}) if {flag} else np.nan"
    return [f"{flag} = True", *lines, guarded] if flag else [*lines, result]


def _calls(node: ast.AST) -> list[str]:
    return [ast.unparse(each.func) for each in ast.walk(node) if isinstance(each, ast.Call)]


def _gains(body: Sequence[Line]) -> bool:
    names = (name for line in body for each in line.walk() if each.node for name in _calls(each.node))
    return any(name.partition(".")[2] in _STAND_INS for name in names) and _is_straight(body)


def _is_straight(body: Sequence[Line]) -> bool:
    for node in (each.node for line in body for each in line.walk() if each.node):
        if not isinstance(node, ast.Assign | ast.AugAssign | ast.If | ast.Return):
            return False
        if not all(map(_HAS_LANES.fullmatch, _calls(node))):
            return False
    # The stand-ins take only floats, and `lib.finite` marks each of numpy's functions of a complex number.
    return not any("lib.finite(np." in text for text in texts_of(body))


def _rewritten(body: list[Line], fresh: _Fresh) -> tuple[list[Line], str]:
    """With the name of the flag, if one is needed."""
    change = _StandIns(fresh)
    return change.block(body), change.flag


class _StandIns(ast.NodeTransformer):
    def __init__(self, fresh: _Fresh) -> None:
        self._fresh, self.flag = fresh, ""
        self._before: list[str] = []
        self._is_certain = True
        """Whether the node at hand is evaluated whenever its line is reached."""

    def block(self, body: list[Line]) -> list[Line]:
        done: list[Line] = []
        for line in body:
            self._before, self._is_certain = [], not line.start
            line.node = line.node and self.visit(line.node)
            lines = [*outline(self._before), line]
            line.comments, lines[0].comments = [], line.comments
            done, line.body = done + lines, self.block(line.body)
        return done

    def _uncertain(self, node: ast.AST) -> ast.AST:
        outer, self._is_certain = self._is_certain, False
        self.generic_visit(node)
        self._is_certain = outer
        return node

    visit_IfExp = visit_BoolOp = visit_ListComp = visit_DictComp = _uncertain

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if (name := getattr(node.func, "attr", "")) in _CONDITIONS:
            if not self._is_certain:
                return node
            self.flag = self.flag or self._fresh("sound")
            if not isinstance(node.args[0], ast.Name):
                value = self._fresh("angle" if name in _STAND_INS else "value")
                self._before.append(f"{value} = {ast.unparse(node.args[0])}")
                node.args[0] = ast.Name(value, ast.Load())
            check = f"{self.flag} &= {_CONDITIONS[name].format(ast.unparse(node.args[0]))}"
            if check not in self._before:
                self._before.append(check)
        if name in _STAND_INS:
            node.func = ast.Attribute(ast.Name("lib", ast.Load()), _STAND_INS[name], ast.Load())
        return node.args[0] if name in ("finite", "nonzero") else node
