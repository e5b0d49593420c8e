"""A program's source as the rules see it: any code, then `quad = integrator(...)`."""

import ast
import itertools
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

from numsearch.programs.code import Code
from numsearch.programs.edit import Edit, renamed
from numsearch.programs.names import bound_by, names_in, source_lines
from numsearch.programs.source import parse
from numsearch.seeds.integrals import __all__ as LIBRARY_NAMES

LIBRARY = "numsearch.seeds.integrals"
SEED = "import scipy.integrate\n\nquad = scipy.integrate.quad\n"
_COMPANIONS = ("dblquad", "tplquad", "nquad", "quad_vec")
_OPENING = (
    "Call `quad`, `dblquad`, `tplquad`, `nquad` and `quad_vec` as you call those of `scipy.integrate`.\n\n"
    "The others are built on `quad`, which is made just below the imports.\n"
)
_SCIPY_OPTIONS = {"args", "full_output", "epsabs", "epsrel", "points", "weight", "wvar", "complex_func"}


@dataclass(frozen=True)
class MethodCall:
    """A call of a library method. Any other expression is kept as its text."""

    name: str
    arguments: "tuple[MethodCall | str, ...]" = ()
    keywords: "tuple[tuple[str, MethodCall | str], ...]" = ()

    def get(self, keyword: str) -> "MethodCall | str | None":
        return dict(self.keywords).get(keyword)

    def with_keyword(self, keyword: str, value: "MethodCall | str | None") -> Self:
        """None removes it. Keywords are sorted, so that equal programs have equal text."""
        kept = {**dict(self.keywords), keyword: value}
        return replace(self, keywords=tuple((k, v) for k in sorted(kept) if (v := kept[k]) is not None))

    def parts(self) -> list[str]:
        return [*map(str, self.arguments), *(f"{keyword}={value}" for keyword, value in self.keywords)]

    def __str__(self) -> str:
        return f"{self.name}({', '.join(self.parts())})"


@dataclass(frozen=True)
class QuadProgram:
    prelude: str
    """The code of a model or a user, or the baseline."""
    integrator: MethodCall

    @classmethod
    def of(cls, source: str) -> Self:
        """A program that does not end in `integrator(...)` becomes the fallback of an empty one."""
        module = parse(source)
        call = _final_call(module)
        if call is None or call.name != "integrator":
            prelude, name = _with_quad_renamed(source)
            return cls(prelude, MethodCall("integrator", keywords=(("otherwise", name),)))
        lines = source_lines(source)
        above = "".join(lines[: module.body[-1].lineno - 1])
        # The import that `source` writes stands last, and is written afresh each time.
        return cls(re.sub(rf"(?m)^from {re.escape(LIBRARY)} import (\([^)]*\)|.*)\s*\Z", "", above), call)

    @property
    def stands_alone(self) -> bool:
        """Whether it uses nothing of its prelude."""
        return _names_in(parse(str(self.integrator))) <= set(LIBRARY_NAMES)

    @property
    def call_text(self) -> str:
        return "integrator(\n" + "".join(f"    {part},\n" for part in self.integrator.parts()) + ")"

    @property
    def source(self) -> str:
        text = f"quad = {self.call_text}\n"
        imported = sorted(_names_in(parse(text)) & set(LIBRARY_NAMES))
        return _joined("" if self.stands_alone else self.prelude, imported, text)


def is_plain(source: str) -> bool:
    """Whether its `quad` lacks scipy's interface, and must be given it."""
    module = parse(source)
    if source == SEED or _final_call(module) is not None:
        return False
    last = [s for s in module.body if isinstance(s, ast.FunctionDef) and s.name == "quad"][-1:]
    return not any({a.arg for a in (*s.args.args, *s.args.kwonlyargs)} >= _SCIPY_OPTIONS for s in last)


def completed(source: str) -> str:
    """The program to export: its methods first, where a reader looks, and all of scipy's entry points."""
    if source == SEED:
        return source + "".join(f"{name} = scipy.integrate.{name}\n" for name in _COMPANIONS)
    call, summary = _final_call(parse(source)), _OPENING
    if call is not None and call.name == "integrator":
        if names := re.findall(r"\bstep\((\w+)", str(call)):
            summary += "On each tail and singular end that plain panels do not settle, it tries in order:\n"
            summary += f"{', '.join(names)}.\n"
        program = QuadProgram.of(source)
        prelude, made = program.prelude, program.call_text
    else:
        prelude, name = _with_quad_renamed(source)
        made = f"full_quad({name})" if is_plain(source) else name
    for name in set(_COMPANIONS) & _names_in(parse(prelude)):
        prelude = renamed(prelude, {name: _unused(f"own_{name}", prelude)})
    maker = _unused("make_quad", prelude)
    opening = f"def {maker}():\n{textwrap.indent(f'return {made}', '    ')}\n"
    if ast.get_docstring(parse(prelude)) is None:
        prelude = f'"""{summary}"""\n\n{prelude}'
    last = f"quad = {maker}()\ndblquad, tplquad, nquad = nested(quad)\nquad_vec = componentwise(quad)\n"
    used = _names_in(parse(made)) & set(LIBRARY_NAMES)
    whole = _joined(prelude, sorted(used | {"componentwise", "nested"}), last)
    lines, place = source_lines(whole), _end_of_imports(parse(whole))
    return "".join([*lines[:place], f"\n\n{opening}\n\n", *lines[place:]])


def _end_of_imports(module: ast.Module) -> int:
    """How many lines hold only the docstring and the leading imports."""
    end = 0
    for statement, following in itertools.pairwise(module.body):
        is_docstring = statement is module.body[0] and ast.get_docstring(module) is not None
        if not (is_docstring or isinstance(statement, ast.Import | ast.ImportFrom)):
            break
        if statement.end_lineno != following.lineno:
            end = statement.end_lineno or end
    return end


def _joined(prelude: str, imported: list[str], last: str) -> str:
    """The prelude's own names give way to the library's."""
    module = parse(prelude)
    ours = {alias.asname or alias.name for alias in _library_aliases(module)}
    for name in set(imported) & (_names_in(module) - ours):
        prelude = renamed(prelude, {name: _unused(f"own_{name}", prelude)})
    # The inliner takes library names only from the top level, in any order.
    wanted = ", ".join(name for name in imported if name not in ours)
    if len(wanted) > 60:
        wanted = "(\n" + textwrap.indent(wanted.replace(", ", ",\n"), "    ") + ",\n)"
    parts = [prelude.strip("\n"), f"from {LIBRARY} import {wanted}" if wanted else "", last]
    return "\n\n".join(filter(None, parts))


def _final_call(module: ast.Module) -> MethodCall | None:
    """The library call that the last statement assigns to `quad`, if it does so."""
    ours = {alias.name for alias in _library_aliases(module) if alias.asname is None}
    match module.body[-2:]:
        case [before, ast.Assign(targets=[ast.Name(id="quad")], value=value) as last]:
            call = _expression(value, ours)
            if isinstance(call, MethodCall) and before.end_lineno != last.lineno:
                return call if call.name in ("integrator", "full_quad") else None
    return None


def _expression(node: ast.expr, ours: set[str]) -> MethodCall | str:
    match node:
        case ast.Call(func=ast.Name(id=name)) if name in ours and all(k.arg for k in node.keywords):
            keywords = tuple((str(k.arg), _expression(k.value, ours)) for k in node.keywords)
            return MethodCall(name, tuple(_expression(argument, ours) for argument in node.args), keywords)
    return ast.unparse(node)


def _library_aliases(module: ast.Module) -> Iterator[ast.alias]:
    for statement in module.body:
        if isinstance(statement, ast.ImportFrom) and statement.module == LIBRARY:
            yield from statement.names


def _names_in(code: ast.AST) -> set[str]:
    return names_in(code) | set(bound_by(code))


def _unused(name: str, source: str) -> str:
    return Edit(Code(source)).fresh(name)


def _with_quad_renamed(source: str) -> tuple[str, str]:
    name = _unused("plain_quad", source)
    return renamed(source, {"quad": name}), name
