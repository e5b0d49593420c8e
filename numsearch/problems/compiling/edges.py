"""Takes the ends off a loop whose indices wrap round, so that the rest can be vectorised."""

import ast
import copy
import re
from collections.abc import Collection
from typing import cast

from numsearch.problems.compiling.outline import Line, outline, texts_of


def split(block: list[Line], temporaries: Collection[str]) -> None:
    """The turns keep their order: the first few, the middle, and the last few."""
    for place, line in enumerate(block):
        split(line.body, temporaries)
        match line.node:
            case ast.For(target=ast.Name(id=index), iter=ast.Call(args=[bound])) if index in temporaries:
                size, texts = ast.unparse(bound), list(texts_of(line.body))
            case _:
                continue
        wrapped = re.compile(rf"lib\.wrapped\({index} ([-+] \d), {re.escape(size)}\)")
        width = max((int(shift[-1]) for text in texts for shift in wrapped.findall(text)), default=0)
        if not width or size.isdigit() or any(text.lstrip().startswith(("for ", "break")) for text in texts):
            continue
        side = f"{index}_side"
        ends = f"max({size} - {width}, {width}) * {side}, {size} if {side} else min({width}, {size})"
        heads = [f"for {side} in range(2):", f"    for {index} in range({ends}):"]
        (whole,) = outline([*heads, f"    for {index} in range(0 if {side} else {size} - {2 * width}):"])
        middle = outline([wrapped.sub(rf"({index} \1)", text) for text in texts if text.lstrip()[0] != "#"])
        for each in (each for top in middle for each in top.walk()):
            if each.node:
                each.node = cast(ast.stmt, _Shifted(index, width).visit(copy.deepcopy(each.node)))
        whole.comments, whole.body[0].body, whole.body[1].body = line.comments, line.body, middle
        block[place] = whole


class _Shifted(ast.NodeTransformer):
    def __init__(self, index: str, width: int) -> None:
        self._index, self._width = index, width

    def visit(self, node: ast.AST) -> ast.AST:
        if not isinstance(node, ast.Name | ast.BinOp) or not (
            found := re.fullmatch(rf"{self._index}( [-+] \d+)?", ast.unparse(node))
        ):
            return self.generic_visit(node)
        shift, name = self._width + int((found[1] or "0").replace(" ", "")), ast.Name(self._index, ast.Load())
        return ast.BinOp(name, ast.Add(), ast.Constant(shift)) if shift else name
