"""Puts a few definitions into the program that they belong to."""

import ast
import builtins
import re
import textwrap
from collections import defaultdict

from numsearch.programs.modules import Importing, first_line
from numsearch.programs.names import Definition, bound_by, bound_name, names_in, source_lines
from numsearch.programs.source import PARSE_ERRORS, parse


def leans_on(part: ast.Module, program: str) -> bool:
    """Whether it uses a name that it does not bind, and that the program mentions."""
    missing = names_in(part) - {*dir(builtins), *map(bound_name, ast.walk(part))}
    starred = any(isinstance(node, ast.alias) and node.name == "*" for node in ast.walk(part))
    return not (starred or missing.isdisjoint(re.findall(r"\w+", program)))


def merged(program: str, part: str) -> str | None:
    """The program with the part's statements in place of their namesakes, and its others added.

    None unless the part redefines one of the program's functions, classes or methods.
    """
    try:
        new = parse(part).body
        program = _parsable(program, [node.name for node in new if isinstance(node, Definition)])
        old = parse(program).body
    except PARSE_ERRORS:
        return None
    places = {statement: _namesake(statement, old) for statement in new}
    if not any(isinstance(place, Definition) for place in places.values()):
        return None
    lines, given = [*source_lines(program.rstrip() + "\n"), ""], source_lines(part.rstrip() + "\n")
    imported = {ast.dump(statement) for statement in old if isinstance(statement, Importing)}
    before: defaultdict[int, str] = defaultdict(str)
    imports, waiting, read = "", "", 0
    for statement, place in places.items():
        text, read = "".join(given[read : _rows(statement).stop]).lstrip("\n"), _rows(statement).stop
        if isinstance(statement, Importing):
            imports += text * (ast.dump(statement) not in imported)
        elif place is None:
            waiting += f"{text}\n\n"
        else:
            rows = _rows(place)
            indented = textwrap.indent(text, lines[place.lineno - 1][: place.col_offset])
            lines[rows.start : rows.stop] = [indented, *[""] * (len(rows) - 1)]
            # What is new goes before the next statement that has a place, since that may need it.
            before[next(top.start for top in map(_rows, old) if rows.start in top)] += waiting
            waiting = ""
    before[len(lines) - 1] += f"\n\n{waiting}"
    first = next(_rows(statement).start for statement in old if not _must_lead(statement))
    before[first] = imports + before[first]
    return "".join(before[row] + line for row, line in enumerate(lines)).rstrip() + "\n"


def _parsable(program: str, names: list[str]) -> str:
    """A syntax error may be what is being mended. The functions that will be replaced are then emptied."""
    try:
        parse(program)
    except SyntaxError:
        for name in names:
            function = rf"^( *)def {name}\b.*(?:\n(?:\1[ \t)].*|[ \t]*(?=\n)))*"
            program = re.sub(function, rf"\1def {name}(): pass\n", program + "\n", flags=re.MULTILINE)
    return program


def _namesake(statement: ast.stmt, body: list[ast.stmt]) -> ast.stmt | None:
    """A statement of the same sort if there is one, since `f = wrap(f)` may follow `def f`."""
    names = set(bound_by(statement))
    if not names or not isinstance(statement, Definition | ast.Assign | ast.AnnAssign):
        return None
    if isinstance(statement, ast.FunctionDef) and [a.arg for a in statement.args.args[:1]] == ["self"]:
        body = [member for owner in body if isinstance(owner, ast.ClassDef) for member in owner.body]
    same = [old for old in body if set(bound_by(old)) == names and not isinstance(old, Importing)]
    alike = [old for old in same if type(old) is type(statement)] or same
    return alike[0] if len(alike) == 1 else None


def _must_lead(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Constant()) | ast.ImportFrom("__future__"):
            return True
    return False


def _rows(statement: ast.stmt) -> range:
    return range(first_line(statement) - 1, statement.end_lineno or statement.lineno)
