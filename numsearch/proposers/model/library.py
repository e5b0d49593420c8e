"""Lists the library's methods for a prompt, from their source: importing them would compile them."""

import ast
from collections.abc import Iterator
from importlib import resources

from numsearch.programs.source import parse

_FOR_THE_SANDBOX = ("warm", "precompile")


def describe_library(modules: tuple[str, ...]) -> dict[str, list[str]]:
    """For each module that offers any, a line per public name: how it is called and what it does."""
    described = {module: list(_describe(module)) for module in modules}
    return {module: lines for module, lines in described.items() if lines}


def describe_imported(source: str, modules: set[str]) -> list[str]:
    """A line for each name that a program takes from these modules."""
    try:
        body = parse(source).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []
    imports = [node for node in body if isinstance(node, ast.ImportFrom) and node.module in modules]
    return [_entry(alias.name, _statements(str(node.module))) for node in imports for alias in node.names]


def _describe(module: str) -> Iterator[str]:
    body = _statements(module)
    names = _declared(body)
    if names is None:
        defined = (node.name for node in body if isinstance(node, ast.FunctionDef | ast.ClassDef))
        names = [name for name in defined if not name.startswith("_") and name not in _FOR_THE_SANDBOX]
    return (_entry(name, body) for name in names)


def _statements(module: str) -> list[ast.stmt]:
    package, *folders = module.split(".")
    path = resources.files(package).joinpath(*folders, "__init__.py")
    if not path.is_file():
        path = resources.files(package).joinpath(*folders[:-1], f"{folders[-1]}.py")
    return ast.parse(path.read_text(encoding="utf-8")).body


def _declared(body: list[ast.stmt]) -> list[str] | None:
    for node in body:
        match node:
            case ast.Assign([ast.Name("__all__")], value) | ast.AnnAssign(
                ast.Name("__all__"), _, ast.expr() as value
            ):
                return list(ast.literal_eval(value))
    return None


def _entry(name: str, body: list[ast.stmt]) -> str:
    for node in body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and node.name == name:
            summary = (ast.get_docstring(node) or "").partition("\n")[0]
            return _signature(node) + (f"  # {summary}" if summary else "")
        imported = isinstance(node, ast.ImportFrom) and name in (a.name for a in node.names) and node.module
        if imported and imported.startswith("numsearch.seeds."):
            return _entry(name, _statements(imported))
    return name


def _signature(node: ast.FunctionDef | ast.ClassDef) -> str:
    if isinstance(node, ast.FunctionDef):
        returns = f" -> {ast.unparse(node.returns)}" if node.returns else ""
        return f"{node.name}({ast.unparse(node.args)}){returns}"
    for member in node.body:
        if isinstance(member, ast.FunctionDef) and member.name == "__init__":
            return f"{node.name}({ast.unparse(member.args).removeprefix('self').removeprefix(', ')})"
    fields = (ast.unparse(member) for member in node.body if isinstance(member, ast.AnnAssign))
    return f"{node.name}({', '.join(fields)})"
