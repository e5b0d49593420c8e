"""Which variables a statement needs from the code before it, and which it leaves for the code after."""

import ast
from collections.abc import Iterable, Iterator

from numsearch.programs.code import Code
from numsearch.programs.names import Comprehension, Function, bound_name, in_scope


def assigned(node: ast.AST) -> list[str]:
    """The variables that a statement may assign, in order of appearance."""
    return list(dict.fromkeys(filter(None, map(bound_name, in_scope(node)))))


def _read(node: ast.AST) -> set[str]:
    if isinstance(node, ast.Name):
        return {node.id} if not isinstance(node.ctx, ast.Store) else set()
    children = list(ast.iter_child_nodes(node))
    names: set[str] = set().union(*map(_read, children))
    if isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
        names.add(node.target.id)
    if isinstance(node, Function | ast.Lambda | Comprehension):
        names -= {name for child in children for name in assigned(child)}
        names |= _read(node.generators[0].iter) if isinstance(node, Comprehension) else set()
    return names


def follow(statements: Iterable[ast.stmt]) -> tuple[set[str], set[str]]:
    """The variables that a block may read before assigning them, and those that it is sure to assign."""
    needed: set[str] = set()
    sure: set[str] = set()
    for statement in statements:
        match statement:
            case ast.If():
                (first, then), (second, otherwise) = follow(statement.body), follow(statement.orelse)
                reads = _read(statement.test) | first | second
                ends = [
                    sets
                    for sets, block in ((then, statement.body), (otherwise, statement.orelse))
                    if not _leaves(block)
                ]
                writes = set.intersection(*ends) if ends else set()
            case ast.For():
                inside = follow(statement.body)[0] - set(assigned(statement.target))
                reads, writes = (
                    _read(statement.iter) | _read(statement.target) | inside | follow(statement.orelse)[0],
                    set(),
                )
            case ast.While():
                reads, writes = (
                    _read(statement.test) | follow(statement.body)[0] | follow(statement.orelse)[0],
                    set(),
                )
            case ast.With():
                inside, writes = follow(statement.body)
                names = {name for item in statement.items for name in assigned(item)}
                reads, writes = (inside - names).union(*map(_read, statement.items)), writes | names
            case ast.Try():
                ways = (statement.body + statement.orelse, *(each.body for each in statement.handlers))
                ends = [follow(way)[1] for way in ways if not _leaves(way)]
                caught = {each.name for each in statement.handlers}  # Python unbinds these.
                reads, writes = _read(statement), set.intersection(*ends) - caught if ends else set()
            case ast.Match() | ast.AnnAssign(value=None):
                reads, writes = _read(statement), set()
            case _:
                reads, writes = _read(statement), set(assigned(statement))
        needed |= reads - sure
        sure |= writes
    return needed, sure


def _leaves(block: list[ast.stmt]) -> bool:
    return bool(block) and isinstance(block[-1], ast.Return | ast.Raise | ast.Continue | ast.Break)


def _levels(program: Code, statement: ast.stmt) -> Iterator[tuple[ast.AST, list[ast.stmt], list[ast.stmt]]]:
    """Outwards to the function: each enclosing statement, and what comes before and after within it."""
    node: ast.AST = statement
    while node is not program.scope(statement):
        outer = program.parent(node)
        block = next(each for _, each in ast.iter_fields(outer) if isinstance(each, list) and node in each)
        place = block.index(node)
        yield (outer, block[:place], block[place + 1 :]) if isinstance(node, ast.stmt) else (outer, [], [])
        node = outer


def set_before(program: Code, statement: ast.stmt) -> set[str]:
    """The variables of its function that are sure to have values when a statement starts."""
    names: set[str] = set()
    for outer, before, _ in _levels(program, statement):
        names |= follow(before)[1]
        for header in (
            getattr(outer, "target", None),
            getattr(outer, "args", None),
            *getattr(outer, "items", ()),
        ):
            names.update(assigned(header) if header else ())
    return names


def needed_after(program: Code, statement: ast.stmt) -> set[str]:
    names: set[str] = set()
    for outer, _, after in _levels(program, statement):
        names |= follow(after)[0]
        if isinstance(outer, ast.For | ast.While | ast.Try):
            names |= follow([outer])[0]
    return names
