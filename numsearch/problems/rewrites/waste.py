"""Needless lists, copies and checks."""

import ast
from collections.abc import Iterator

from numsearch.problems.rewrites import Rewrite
from numsearch.problems.rewrites.edit import Rewriting, site, uses_of
from numsearch.problems.rewrites.effects import is_shared, may_change, may_escape
from numsearch.programs.code import Code
from numsearch.programs.names import Comprehension, Function

# The routines of `scipy.linalg` that take `check_finite`, and the option that lets each use up its input.
_CHECKING = {
    **dict.fromkeys(
        ("cho_factor", "cholesky", "det", "eig", "eigh", "eigvals", "eigvalsh", "inv"), "overwrite_a"
    ),
    **dict.fromkeys(
        ("hessenberg", "lstsq", "lu", "lu_factor", "qr", "qz", "schur", "solve", "svd"), "overwrite_a"
    ),
    **dict.fromkeys(("cho_solve", "lu_solve", "solve_banded", "solve_toeplitz", "solve_triangular"), ""),
}
_TRANSFORMS = ("fft", "ifft", "fft2", "ifft2", "fftn", "ifftn", "dct", "dctn", "dst", "dstn")
_OVERWRITING = {
    **{f"scipy.linalg.{name}": option for name, option in _CHECKING.items() if option},
    **{
        f"{module}.{name}": "overwrite_x" for module in ("scipy.fft", "scipy.fftpack") for name in _TRANSFORMS
    },
    **{f"numsearch.seeds.speedup.fourier.packed_{name}": "overwrite_x" for name in _TRANSFORMS},
}
_ARRAY_LIBRARIES = ("numpy.", "scipy.", "numsearch.seeds.speedup.scans.")


def rewrites(program: Code) -> Iterator[Rewrite]:
    yield from _lists(program)
    yield from _ranges(program)
    yield from _copies(program)
    yield from _checks(program)
    yield from _overwriting(program)


def _lists(program: Code) -> Iterator[Rewrite]:
    found = [
        (call, call.func.value)
        for call in program.all(ast.Call)
        if isinstance(call.func, ast.Attribute) and call.func.attr == "tolist" and program.is_timed(call)
    ]
    for chosen in [found, *([each] for each in found if len(found) > 1)] if found else []:
        edit = Rewriting(program)
        for call, array in chosen:
            edit.replace(call, program.operand(array))
        what = "arrays are" if len(chosen) > 1 else f"{program.summary(chosen[0][1])} is"
        yield edit.done(
            "lists" if chosen is found else f"list {site(program, chosen[0][0])}",
            f"{what} no longer turned into lists"
            if len(chosen) > 1
            else f"{what} no longer turned into a list",
            4 if chosen is found else 1.05,
            "an array may stand for the list",
        )


def _ranges(program: Code) -> Iterator[Rewrite]:
    """`list(range(...))` that is only passed to numpy or scipy."""
    edit, found = Rewriting(program), False
    for call in program.calls("list", "numpy.array"):
        if len(call.args) == 1 and not call.keywords and program.is_call(inner := call.args[0], "range"):
            uses = uses_of(program, call)
            callees = [program.meaning(getattr(program.parent(use), "func", use)) for use in uses]
            if not program.is_call(call, "list") or all(
                each.startswith(_ARRAY_LIBRARIES) for each in callees
            ):
                edit.replace(call, f"{edit.imported('numpy')}.a{program.text(inner)}")
                found = True
    if found:
        yield edit.done("ranges", "ranges of numbers are made as arrays, not lists", 2, "no range is empty")


def _copies(program: Code) -> Iterator[Rewrite]:
    edit, found = Rewriting(program), False
    for call in filter(program.is_timed, program.all(ast.Call)):
        match call:
            case ast.Call(args=[ast.Name() | ast.Subscript() | ast.Attribute() | ast.Call()]):
                usual = all(each.arg == "dtype" for each in call.keywords)
                if program.is_call(call, "numpy.array", "numpy.copy") and usual and _needless(program, call):
                    edit.replace(call.func, f"{edit.imported('numpy')}.asarray")
                    found = True
            case ast.Call(func=ast.Attribute(value=array, attr="flatten"), args=[]) if _needless(
                program, call
            ):
                edit.splice(program.span(call.func)[1] - len("flatten"), program.span(call.func)[1], "ravel")
                found = True
            case ast.Call(func=ast.Attribute(value=array, attr="copy"), args=[]) if _needless(program, call):
                edit.replace(call, program.operand(array))
                found = True
    if found:
        yield edit.done("copies", "arrays that are only read are no longer copied", 1.15)


def _needless(program: Code, copy: ast.Call) -> bool:
    """Neither the copy nor what it is made from is changed, under any name, and the caller never gets it."""
    function = [outer for outer in program.ancestors(copy) if isinstance(outer, Function | ast.Lambda)][-1]
    source = copy.args[0] if copy.args else getattr(copy.func, "value", copy)
    if isinstance(function, ast.Lambda) or may_escape(program, copy, function):
        return False
    return not may_change(program, copy, function) and not may_change(program, source, function)


def _lacks(call: ast.Call, option: str) -> bool:
    return bool(call.args) and all(each.arg not in (None, option) for each in call.keywords)


def _checks(program: Code) -> Iterator[Rewrite]:
    calls = [
        call
        for call in program.calls(*(f"scipy.linalg.{name}" for name in _CHECKING))
        if _lacks(call, "check_finite")
    ]
    if calls:
        edit = Rewriting(program)
        for call in calls:
            edit.add_keywords(call, "check_finite=False")
        yield edit.done(
            "checks", "`scipy.linalg` no longer checks for NaN and infinity", 1.05, "the matrices are finite"
        )


def _overwriting(program: Code) -> Iterator[Rewrite]:
    for call in program.calls(*_OVERWRITING):
        option = _OVERWRITING[program.meaning(call.func)]
        repeats = ast.For | ast.While | ast.Lambda | Comprehension
        if not _lacks(call, option) or any(isinstance(outer, repeats) for outer in program.ancestors(call)):
            continue
        given = call.args[0]
        if all(
            read is name
            for name in program.all(ast.Name, given)
            if not program.meaning(name)
            for read in program.reads(name)
            if read.lineno >= call.lineno
        ):
            temporary = not is_shared(program, given, program.scope(call))
            yield (
                Rewriting(program)
                .add_keywords(call, f"{option}=True")
                .done(
                    f"workspace {site(program, given)}",
                    f"{program.summary(given)} is used as workspace in {program.place(call)}",
                    1.2,
                    ""
                    if temporary
                    else f"the caller has no further use for {program.summary(given)}, which is overwritten",
                )
            )
