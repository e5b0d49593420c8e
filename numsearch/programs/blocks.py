"""`EVOLVE-BLOCK-START` and `EVOLVE-BLOCK-END`: where a seed has them, the text outside them stays fixed."""

import ast
import re

from numsearch.core import Failure
from numsearch.programs.files import split_files
from numsearch.programs.names import Definition, bound_by, source_lines
from numsearch.programs.source import PARSE_ERRORS, parse

# Any sign starts a comment, as C does in old Fortran. A block that is never closed runs to the end.
_MARK = r"^(?:[cC] )?[^\w\n]*EVOLVE-BLOCK-"
_BLOCK = re.compile(rf"{_MARK}START.*?(?:{_MARK}END[^\n]*|\Z)", re.MULTILINE | re.DOTALL)
# The header of an export, from which a new run may start, and the notes that rules leave.
_OUR_COMMENTS = re.compile(
    r"\A# Written by numsearch.*\n(?:#.*\n)*|^# \[(?:changed|assumes)\] .*", re.MULTILINE
)
_CHANGED = "it changes or drops text outside EVOLVE-BLOCK-START and EVOLVE-BLOCK-END"


def blocks(text: str) -> list[tuple[int, int]]:
    """Where each block starts and ends, with its marks."""
    return [found.span() for found in _BLOCK.finditer(text)] if "EVOLVE-BLOCK" in text else []


def fixed_text_failure(seed: str, text: str) -> Failure | None:
    """Blank lines, and the spaces that end a line, may change anywhere. So may a file with no block."""
    if not blocks(seed):
        return None
    if not (originals := split_files(seed)):
        return None if _keeps_program(seed, text) else Failure("fixed", _CHANGED)
    files = split_files(text)
    for name, original in originals.items():
        if blocks(original) and _outside(files.get(name, "")) != _outside(original):
            return Failure("fixed", f"in {name}, {_CHANGED}")
    return None


def _outside(text: str) -> list[list[str]]:
    return [[line.rstrip() for line in part.splitlines() if line.strip()] for part in _BLOCK.split(text)]


def _keeps_program(seed: str, text: str) -> bool:
    """A block inside a function has no room for imports and helpers, so those under new names may join it."""
    seed, text = (_OUR_COMMENTS.sub("", source) for source in (seed, text))
    try:
        before, after = _statements_outside(seed), _statements_outside(text)
    except PARSE_ERRORS:
        return _outside(seed) == _outside(text)
    taken = set(re.findall(r"\w+", _BLOCK.sub("", seed)))
    read = {n.id for n in ast.walk(parse(text)) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)}
    old, new = _imports(before), _imports(after)
    if any(name in taken or name not in read for name, _ in new - old):
        return False
    if any(name in read or name == "*" for name, _ in old - new):
        return False
    helpers: list[ast.stmt] = [
        statement
        for statement in after
        if isinstance(statement, Definition | ast.Assign | ast.AnnAssign)
        and set() < {*bound_by(statement)} <= read - taken
    ]
    return _outside(_without(seed, before, [])) == _outside(_without(text, after, helpers))


def _statements_outside(source: str) -> list[ast.stmt]:
    """Those of the top level that hold no line of a block."""
    rows = [
        (source.count("\n", 0, start) + 1, source.count("\n", 0, end) + 1) for start, end in blocks(source)
    ]
    return [
        statement
        for statement in parse(source).body
        if not any(statement.lineno <= last and first <= (statement.end_lineno or 0) for first, last in rows)
    ]


def _imports(statements: list[ast.stmt]) -> set[tuple[str, str]]:
    """Each imported name, with what it means."""
    return {
        (alias.asname or alias.name.partition(".")[0], f"{getattr(statement, 'module', '')}:{alias.name}")
        for statement in statements
        if isinstance(statement, ast.Import | ast.ImportFrom)
        for alias in statement.names
    }


def _without(source: str, statements: list[ast.stmt], helpers: list[ast.stmt]) -> str:
    """Without the imports among the statements, and the helpers with the comments above them."""
    lines = source_lines(source)
    shared = {s.lineno for s in statements if s.col_offset}  # As in `import a; f = a.g`.
    for statement in statements:
        is_import = isinstance(statement, ast.Import | ast.ImportFrom)
        if (is_import or statement in helpers) and shared.isdisjoint(
            (statement.lineno, statement.end_lineno)
        ):
            start = min(part.lineno for part in (statement, *getattr(statement, "decorator_list", ()))) - 1
            while not is_import and start and re.match(r"#(?!.*EVOLVE-BLOCK)", lines[start - 1]):
                start -= 1
            lines[start : statement.end_lineno] = [""] * len(lines[start : statement.end_lineno])
    return "".join(lines)
