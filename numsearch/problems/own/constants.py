"""The numbers in a Python program that the rules may change: those under a `# tune` mark."""

import ast
import re
from collections.abc import Iterator, Sequence
from random import Random

from numsearch.programs.blocks import blocks
from numsearch.programs.code import Code
from numsearch.programs.marks import Range, Setting, is_fixed, mark_on, settings_in, with_settings
from numsearch.programs.names import Function

# In a marked function, a longer list of numbers is a table of data.
_LONGEST_TUNED_LIST = 12
_LARGEST_COUNT = 1_000_000
_STEPS = 30
_SHAPE_KEYWORDS = ("axis", "axes", "ndmin", "shape", "usecols", "skiprows", "ddof", "timeout")


def mark_over(program: Code, node: ast.AST) -> str | None:
    """The mark on a node's line: its range or choices, "" if it is bare, or "fixed". Else its function's."""
    statement = program.statement(node)
    ends = (node, node if hasattr(statement, "body") else statement)
    if any(is_fixed(_line_at(program, program.span(end)[1])) for end in ends):
        return "fixed"
    if (own := _mark_at(program, program.span(node)[0])) is not None:
        return own
    for outer in program.ancestors(node):
        if isinstance(outer, Function):
            start, body = program.span(outer)[0], program.span(outer.body[0])[0]
            closing = re.compile(r"(?m)^[^#\n]*:\s*#.*$").finditer(program.source, start, body)
            if "" in (_mark_at(program, place) for place in (start, *(line.end() for line in closing))):
                return ""
    return None


def constants(program: Code) -> list[Setting]:
    """Those under a bare mark and those with a range, in the order in which they are written."""
    found = [setting for setting in settings_in(program.source) if isinstance(setting.allowed, Range)]
    free = blocks(program.source) or [(0, len(program.source))]
    for literal in program.all(ast.Constant):
        if not isinstance(literal.value, int | float) or isinstance(literal.value, bool):
            continue
        node: ast.AST = literal
        value, outer = literal.value, program.parent(literal)
        if isinstance(outer, ast.UnaryOp) and isinstance(outer.op, ast.USub):
            node, value, outer = outer, -value, program.parent(outer)
        if abs(value) < 1e300 and mark_over(program, node) == "" and not _is_structure(program, node, value):
            is_base = isinstance(outer, ast.BinOp) and isinstance(outer.op, ast.Pow) and outer.left is node
            span = program.span(node)
            if any(start <= span[0] <= end for start, end in free):
                found.append(Setting(_name(program, node) or "", span, repr(value), None, is_base))
    return sorted(found, key=lambda constant: constant.span)


def with_values(source: str, chosen: Sequence[Setting], values: Sequence[float]) -> str:
    changed = [pair for pair in zip(chosen, values, strict=True) if pair[1] != pair[0].value]
    return with_settings(source, [(constant, repr(constant.within(value))) for constant, value in changed])


def described(chosen: Sequence[Setting], values: Sequence[float]) -> str:
    changes = [
        f"{constant.name} from " * bool(constant.name) + f"{constant.value:.6g} to {value:.6g}"
        for constant, value in zip(chosen, values, strict=True)
        if value != constant.value
    ]
    return ", ".join(changes[:3]) + f" and {len(changes) - 3} more" * (len(changes) > 3)


def steps(found: Sequence[Setting], rng: Random) -> Iterator[tuple[Setting, float]]:
    """Random changes of one constant, large and small."""
    # A whole number inside a formula is more often mathematics than a choice.
    weights = [0.2 if constant.whole and not constant.name else 1.0 for constant in found]
    for constant in rng.choices(found, weights, k=_STEPS) if found else ():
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
        yield constant, value


def _line_at(program: Code, place: int) -> str:
    source = program.source
    end = source.find("\n", place)
    return source[source.rfind("\n", 0, place) + 1 : None if end < 0 else end]


def _mark_at(program: Code, place: int) -> str | None:
    line = _line_at(program, place)
    return mark_on(line) if "#" in line else None  # In Python, `x % tune` is no comment.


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
                return _mark_at(program, program.span(node)[0]) is None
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
