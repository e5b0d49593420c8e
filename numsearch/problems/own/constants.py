"""The numbers in a program that the rules may change."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random

from numsearch.programs.code import Code

FIXED = "# fixed"
# A longer list of numbers is a table of data.
_LONGEST_TUNED_LIST = 12
_LARGEST_COUNT = 1_000_000
_SHAPE_KEYWORDS = ("axis", "axes", "ndmin", "shape", "usecols", "skiprows", "ddof", "timeout")


@dataclass(frozen=True)
class Constant:
    span: tuple[int, int]
    value: float
    """With its sign. It is an `int` if it was written as one."""
    name: str | None
    """The variable or keyword whose whole value it is. None for a term of a formula."""
    is_base: bool = False
    """It is raised to a power, so a minus sign needs brackets."""

    @property
    def whole(self) -> bool:
        return isinstance(self.value, int)


def is_fixed(program: Code, node: ast.AST) -> bool:
    """Whether the mark ends the node's line, or the simple statement that holds it."""
    statement = program.statement(node)
    ends = (node, node if hasattr(statement, "body") else statement)
    return any(FIXED in program.source[program.span(end)[1] :].partition("\n")[0] for end in ends)


def constants(program: Code) -> list[Constant]:
    """In the order in which they are written."""
    found = []
    for literal in program.all(ast.Constant):
        if not isinstance(literal.value, int | float) or isinstance(literal.value, bool):
            continue
        node: ast.AST = literal
        value, outer = literal.value, program.parent(literal)
        if isinstance(outer, ast.UnaryOp) and isinstance(outer.op, ast.USub):
            node, value, outer = outer, -value, program.parent(outer)
        if abs(value) < 1e300 and not _is_structure(program, node, value) and not is_fixed(program, node):
            is_base = isinstance(outer, ast.BinOp) and isinstance(outer.op, ast.Pow) and outer.left is node
            name = _name(program, node)
            found.append(Constant(program.span(node), value, name, is_base))
    return sorted(found, key=lambda constant: constant.span)


def with_values(source: str, chosen: Sequence[Constant], values: Sequence[float]) -> str:
    for constant, value in sorted(zip(chosen, values, strict=True), key=lambda pair: -pair[0].span[0]):
        if value != constant.value:
            text = f"({value!r})" if value < 0 and constant.is_base else repr(value)
            source = source[: constant.span[0]] + text + source[constant.span[1] :]
    return source


def described(chosen: Sequence[Constant], values: Sequence[float]) -> str:
    changes = [
        f"{constant.name} from " * bool(constant.name) + f"{constant.value:.6g} to {value:.6g}"
        for constant, value in zip(chosen, values, strict=True)
        if value != constant.value
    ]
    return ", ".join(changes[:3]) + f" and {len(changes) - 3} more" * (len(changes) > 3)


def steps(program: Code, rng: Random) -> Iterator[tuple[str, str]]:
    """Random changes of one constant, large and small, each with its description."""
    found = constants(program)
    # A whole number inside a formula is more often mathematics than a choice.
    weights = [0.2 if constant.whole and not constant.name else 1.0 for constant in found]
    for constant in rng.choices(found, weights, k=30) if found else ():
        value = constant.value
        if constant.whole:
            value = rng.choice((value + 1, value - 1, value * 2, value // 2, value * 4))
            if abs(value) > _LARGEST_COUNT:
                continue
        elif 0 < abs(value) <= 1e-3 and rng.random() < 0.5:
            value = float(f"{value * 10 ** rng.choice((-2, -1, 1, 2)):.6g}")
        else:
            size = rng.gauss(0, 1) * 10 ** rng.uniform(-1.5, 0)
            value = float(f"{value * 2**size if value else size:.6g}")
        yield with_values(program.source, [constant], [value]), f"change {described([constant], [value])}"


def _is_structure(program: Code, node: ast.AST, value: float) -> bool:
    """An index, a shape, a format, a type or an entry in a table."""
    inner = node
    for outer in program.ancestors(node):
        match outer:
            case ast.Subscript(slice=index) if index is inner and isinstance(value, int):
                return True
            case ast.keyword(arg=name) if name in _SHAPE_KEYWORDS:
                return True
            case ast.Dict(keys=keys) if inner in keys:
                return True
            case ast.List(elts=items) | ast.Tuple(elts=items) if len(items) > _LONGEST_TUNED_LIST:
                return True
            case ast.JoinedStr() | ast.Assert() | ast.Raise() | ast.MatchValue():
                return True
        inner = outer
    return False


def _name(program: Code, node: ast.AST) -> str | None:
    match program.parent(node):
        case ast.Assign(targets=[target]) | ast.AnnAssign(target=target):
            return program.text(target)
        case ast.keyword(arg=name):
            return name
        case ast.Dict(keys=keys, values=values):
            key = keys[[value is node for value in values].index(True)]
            return None if key is None else program.text(key)
        case ast.arguments() as arguments:
            positional = (*arguments.posonlyargs, *arguments.args)[::-1]
            pairs = [
                *zip(positional, arguments.defaults[::-1], strict=False),
                *zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True),
            ]
            return next(parameter.arg for parameter, default in pairs if default is node)
        case ast.Tuple(elts=items) as outer:
            match program.parent(outer):
                case ast.Assign(targets=[ast.Tuple(elts=targets)]) if len(targets) == len(items):
                    return program.text(targets[[item is node for item in items].index(True)])
    return None
