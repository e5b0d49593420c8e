"""An edit that ends as a rewrite."""

import ast

from numsearch.problems.rewrites import Rewrite
from numsearch.programs.code import Code
from numsearch.programs.edit import Edit


class Rewriting(Edit):
    def library(self, name: str) -> str:
        """What to call `MODULE.NAME` of the speed-up library, which is imported if need be."""
        return self.imported(f"numsearch.seeds.speedup.{name}")

    def done(self, key: str, change: str, promise: float, assumes: str = "") -> Rewrite:
        return Rewrite(self.source(), key, change, assumes, promise)


def site(program: Code, node: ast.AST) -> str:
    """Names a node for a key, by its function and its own text, since other rewrites move its line."""
    return f"{program.place(node)} {program.summary(node)}"


def uses_of(program: Code, call: ast.Call) -> list[ast.expr]:
    """Where the result of a call is read: in place, or through the variable that takes it."""
    match program.parent(call):
        case ast.Assign(targets=[ast.Name() as name]) if program.owner(name) is not program.tree:
            return [*program.reads(name)]
    return [call]
