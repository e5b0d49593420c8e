"""Branches as a short numpy program."""

import ast
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import count

from numsearch.core import Record
from numsearch.problems.accuracy.branches import Branch, Branches
from numsearch.programs.edit import with_imports
from numsearch.programs.names import names_in
from numsearch.scorers.accuracy.expression import FUNCTIONS, NAN, OF_PAIRS, Expression, rounded
from numsearch.scorers.accuracy.judge import WORK

LIBRARY = tuple(
    f"numsearch.seeds.accuracy.{name}" for name in ("rounding", "unbounded", "pairs", "arguments")
)
_IMPORTS = {
    "np": "import numpy as np",
    "polyval": "from numpy.polynomial.polynomial import polyval",
    "special": "from scipy import special",
    "product_error": f"from {LIBRARY[0]} import product_error",
    "sum_error": f"from {LIBRARY[0]} import sum_error",
    "without_overflow": f"from {LIBRARY[1]} import without_overflow",
    "for_any_arguments": f"from {LIBRARY[3]} import for_any_arguments",
    **{name: f"from {LIBRARY[2]} import {name}" for name in (*OF_PAIRS, "in_blocks")},
}
RESERVED = tuple(_IMPORTS)
_LONGEST_TEXT = 70


@dataclass(frozen=True)
class Heading:
    entry: str
    names: list[str]
    parameters: str
    """As they stand in the `def`, with numbers for the defaults."""
    docstring: str


def text_of(expression: Expression, named: Mapping[Expression, str] | None = None) -> str:
    return ast.unparse(ast.parse(_bracketed(expression, named or {}), mode="eval"))


def _bracketed(part: Expression, named: Mapping[Expression, str]) -> str:
    if part in named or part.op == "variable":
        return named.get(part, part.name)
    if part == NAN:
        return "np.nan"
    if not part.args:
        value = rounded(part.number)
        short = max(abs(part.number.numerator), part.number.denominator) <= 10**6
        exact = short and (part.number.denominator == 1 or value != part.number)
        return (
            "np.pi"
            if part.op == "pi"
            else f"({part.number if exact else repr(value).replace('inf', 'np.inf')})"
        )
    args = [_bracketed(arg, named) for arg in part.args]
    if part.op == "polynomial":
        return f"polyval({args[0]}, [{', '.join(args[1:])}])"
    if part.op in FUNCTIONS:
        return f"{FUNCTIONS[part.op][0]}({', '.join(args)})"
    return (
        f"({'-' if part.op == 'neg' else '~'}{args[0]})"
        if len(args) == 1
        else f"({f' {part.op} '.join(args)})"
    )


def described(branch: Branch) -> str:
    steps = (
        *branch.steps,
        *["keep the exponent apart"] * branch.unbounded,
        *["carry what each rounding loses"] * branch.in_pairs,
    )
    return ", ".join(steps) or "use the formula as it was written"


def program_of(branches: Branches, signature: Heading, doublings: float) -> str:
    names, entry = signature.names, signature.entry
    unused = _unused(names)
    result, here = (f"{name}_" if name in names else name for name in ("result", "here"))
    listed, arrays = ", ".join(names), ", ".join(f"np.asarray({name}, float)" for name in names)
    lines = [f"def {entry}({signature.parameters}):"]
    lines += [f"    {_quoted(signature.docstring)}"] * bool(signature.docstring)
    lines += [f"    {listed} = {arrays if len(names) == 1 else f'np.broadcast_arrays({arrays})'}"]
    lines += ['    with np.errstate(all="ignore"):']
    helpers = []
    for place, branch in enumerate(branches):
        helper = f"_{entry}_{place + 1}"
        helpers.append(_helper(helper, branch, names, unused))
        if branch.test is None:
            lines.append(f"        # {'First' if branches[1:] else 'Everywhere'}: {described(branch)}.")
            copy = "asarray" if branch.formula.args else "array"  # An argument itself must not be written to.
            lines.append(f"        {result} = np.{copy}({helper}({listed}))")
        else:
            lines.append(f"        # Where {text_of(branch.test).replace('np.', '')}: {described(branch)}.")
            lines.append(f"        if np.any({here} := {text_of(branch.test)}):")
            lines.append(
                f"            {result}[{here}] = {helper}({', '.join(f'{name}[{here}]' for name in names)})"
            )
    code = "\n\n\n".join(["\n".join([*lines, f"    return {result}[()]"]), *helpers]) + "\n"
    return f"{_imports_of(code)}{code}\n\n# Doublings of the original's work: {doublings:.1f}\n"


def exported(original: Expression, signature: Heading, record: Record) -> str:
    """A program, behind the test for arguments that it was not made for."""
    if record.proposal.origin == "baseline":
        return record.source
    entry, written = signature.entry, f"_{signature.entry}_as_written"
    helper = _helper(written, Branch(original), signature.names, _unused(signature.names))
    code = f"{helper}\n\n\n{entry} = for_any_arguments({entry}, {written})\n"
    source = WORK.sub("\n", record.source)
    lacking = (line for line in _imports_of(code).splitlines(keepends=True) if line not in source)
    return f"{with_imports(source, ''.join(lacking))}\n\n{code}"


def _imports_of(code: str) -> str:
    used = names_in(ast.parse(code))
    return "".join(f"{line}\n" for name, line in _IMPORTS.items() if name in used) + "\n\n"


def _unused(names: list[str]) -> Iterator[str]:
    return (name for number in count(1) if (name := f"t{number}") not in names)


def _helper(name: str, branch: Branch, names: list[str], unused: Iterator[str]) -> str:
    """A part that recurs, or that is long, gets a name."""
    uses = Counter(arg for part in branch.computed.parts for arg in part.args)
    lines = ["@without_overflow"] * branch.unbounded + ["@in_blocks"] * branch.in_pairs
    lines += [f"def {name}({', '.join(names)}):"]
    named: dict[Expression, str] = {}
    for part in branch.computed.parts[:-1]:
        text = text_of(part, named)
        if part.args and part != NAN and (uses[part] > 1 or len(text) > _LONGEST_TEXT):
            named[part] = next(unused)
            lines.append(f"    {named[part]} = {text}")
    return "\n".join([*lines, f"    return {text_of(branch.computed, named)}"])


def _quoted(docstring: str) -> str:
    return ast.unparse(ast.Module([ast.Expr(ast.Constant(docstring))], []))
