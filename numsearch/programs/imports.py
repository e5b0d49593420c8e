"""Makes a program's optional imports fail everywhere as they do in the sandbox."""

from numsearch.core import Problem
from numsearch.programs.code import Code
from numsearch.programs.edit import Edit
from numsearch.programs.source import PARSE_ERRORS, guarded_imports, imported_modules, may_import


def with_guards_settled(source: str, problem: Problem) -> str:
    """Each guarded import of what is not allowed becomes a `raise`.

    Otherwise an export would, wherever that package is installed, take a path that was never scored.
    """
    try:
        edit = Edit(code := Code(source))
    except PARSE_ERRORS:
        return source
    for node in guarded_imports(code.tree):
        if refused := [name for name in imported_modules(node) if not may_import(name, problem)]:
            edit.replace(node, f'raise ModuleNotFoundError("{refused[0]} was not allowed in the search")')
    return edit.spliced()
