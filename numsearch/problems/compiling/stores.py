"""Keeps Numba from dropping a store.

In a function with a comprehension, Numba removes `a[i] = x` if the name `a` is not used again, although the
array or list may have another. So a store that could be lost is followed by a use of its target.
"""

import ast
import re
from collections.abc import Callable, Collection, Sequence

from numsearch.problems.compiling.outline import Effects, Line, outline, texts_of

_NEW = re.compile(r"np\.(empty|zeros|ones|full)|lib\.(scratch|blank)|.*\.copy")


def secured(texts: Sequence[str], parameters: Collection[str], fresh: Callable[[str], str]) -> list[str]:
    function = Line(None, body=outline(texts))
    order = list(function.walk())

    def is_safe(name: str, store: Line, loop: Line | None) -> bool:
        binders = [line for line in order if name in Line(line.node).bound()]
        if name in parameters and not binders:
            return True
        if loop and name not in loop.bound() and not _may_end_early(loop):
            return True  # The next turn uses it.
        place = next(n for n, line in enumerate(order) if line is store)
        before = order if loop and name not in loop.bound() else order[:place]
        is_shared = any(_may_share(line, name) for line in before)
        return name not in parameters and all(map(_makes_array, binders)) and not is_shared

    def secure(block: list[Line], loop: Line | None) -> list[Line]:
        done = []
        for line in block:
            line.body = secure(line.body, line if isinstance(line.node, ast.For | ast.While) else loop)
            done.append(line)
            if (target := _stored(line)) is None:
                continue
            if not isinstance(target.value, ast.Name):
                name = fresh("part")
                done[-1:-1] = outline([f"{name} = {ast.unparse(target.value)}"])
                target.value = ast.Name(name, ast.Load())
            elif is_safe(target.value.id, line, loop):
                continue
            done += outline([f"lib.keep({target.value.id})"])
        return done

    return list(texts_of(secure(function.body, None)))


def _stored(line: Line) -> ast.Subscript | None:
    match line.node:
        case (
            ast.Assign(targets=[ast.Subscript() as target]) | ast.AugAssign(target=ast.Subscript() as target)
        ):
            return target
    return None


def _may_end_early(loop: Line) -> bool:
    return any(isinstance(line.node, ast.Break | ast.Return) for line in loop.walk())


def _makes_array(line: Line) -> bool:
    match line.node:
        case ast.Assign(value=ast.Call(func=maker)):
            return bool(_NEW.fullmatch(ast.unparse(maker)))
    return False


def _may_share(line: Line, name: str) -> bool:
    """Whether it uses the whole, or may give a name to a view."""
    uses = [each for each in Effects(Line(line.node)).accesses if each.name == name and not each.stores]
    return any(not each.indices or _stored(line) is None for each in uses)
