"""What can be told about a program without running it."""

import ast
import functools
import hashlib
import os
import sys
import threading
import tokenize
import warnings
from collections import Counter
from collections.abc import Iterator

from numsearch.core import Failure, InputError, Problem

LONGEST_SOURCE = 1_000_000
PARSE_ERRORS = (SyntaxError, ValueError, RecursionError, MemoryError)
_DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)
_parsing = threading.Lock()


def read_program(path: str | os.PathLike[str]) -> str:
    try:
        with tokenize.open(path) as file:
            source = file.read(LONGEST_SOURCE + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except (SyntaxError, UnicodeError) as error:
        raise InputError(f"Cannot read {path} as Python source: {error}. Save it as UTF-8.") from error
    if len(source) > LONGEST_SOURCE:
        raise InputError(f"{path} is longer than the limit of {LONGEST_SOURCE:,} characters.")
    return source


def parse(source: str) -> ast.Module:
    """`ast.parse`, quiet about dubious escapes and safe to call from several threads."""
    with _parsing, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return ast.parse(source, "program.py")


@functools.lru_cache(maxsize=64)
def fingerprint(source: str) -> bytes:
    """Equal for programs that differ only in comments, docstrings and layout."""
    try:
        module = parse(source)
        for node in ast.walk(module):
            if isinstance(node, _DOCUMENTED) and ast.get_docstring(node, clean=False) is not None:
                del node.body[0]
        source = ast.dump(module)
    except PARSE_ERRORS:
        pass
    return hashlib.blake2b(source.encode(errors="surrogatepass"), digest_size=16).digest()


def imported_modules(module: ast.AST, members: bool = False) -> Iterator[str]:
    """With `members`, `from a import b` gives a.b and not a."""
    for node in ast.walk(module):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            name = "." * node.level + (node.module or "")
            yield from (f"{name}.{alias.name}" for alias in node.names) if members else (name,)


def is_standard(module: str) -> bool:
    return module.partition(".")[0] in sys.stdlib_module_names


def may_import(name: str, problem: Problem) -> bool:
    if name in problem.kind.library:
        return name not in problem.kind.withheld
    package = name.partition(".")[0]
    # Numba's intrinsics are written with llvmlite, which comes with it.
    return is_standard(name) or ("numba" if package == "llvmlite" else package) in problem.imports


def guarded_imports(module: ast.Module) -> set[ast.stmt]:
    """The imports that stand in a `try` which catches their failure."""
    guarded: set[ast.stmt] = set()
    for node in ast.walk(module):
        if isinstance(node, ast.Try) and any(map(_catches_imports, node.handlers)):
            guarded.update(part for part in node.body if isinstance(part, ast.Import | ast.ImportFrom))
    return guarded


def _catches_imports(handler: ast.ExceptHandler) -> bool:
    names = ("ImportError", "ModuleNotFoundError", "Exception", "BaseException")
    return handler.type is None or any(getattr(node, "id", "") in names for node in ast.walk(handler.type))


def static_failure(source: str, problem: Problem) -> Failure | None:
    """Why this program is not worth starting, if so."""
    if len(source) > LONGEST_SOURCE:
        return Failure("size", f"it is longer than {LONGEST_SOURCE} characters")
    try:
        module = parse(source)
    except PARSE_ERRORS as error:
        return Failure("syntax", f"{type(error).__name__}: {error}")
    optional = Counter(name for node in guarded_imports(module) for name in imported_modules(node))
    for name in Counter(imported_modules(module)) - optional:
        if not may_import(name, problem):
            choices = ", ".join(
                n for n in (*problem.imports, *problem.kind.library) if may_import(n, problem)
            )
            return Failure("import", f"it imports {name}; allowed are the standard library and {choices}")
    # An export replaces just these statements with the library's code.
    for node in ast.walk(module):
        inlinable = isinstance(node, ast.ImportFrom) and node in module.body and node.names[0].name != "*"
        is_import = isinstance(node, ast.Import | ast.ImportFrom)
        if (
            is_import
            and not inlinable
            and any(name in problem.kind.library for name in imported_modules(node))
        ):
            return Failure("import", "import library methods at the top level, as `from MODULE import NAME`")
    return None
