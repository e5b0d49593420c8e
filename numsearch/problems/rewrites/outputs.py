"""Outputs that are computed and never used."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from numsearch.problems.rewrites import Rewrite
from numsearch.problems.rewrites.edit import Rewriting, site
from numsearch.programs.code import Code


@dataclass(frozen=True)
class _Lesser:
    """How to get just one of the outputs of a routine."""

    place: int
    function: str
    keywords: str = ""
    most_arguments: int = 1


_EIGEN = "numsearch.seeds.speedup.eigen"
_LESSER = {
    "numpy.linalg.eig": _Lesser(0, "numpy.linalg.eigvals"),
    "numpy.linalg.eigh": _Lesser(0, "numpy.linalg.eigvalsh", most_arguments=2),
    "scipy.linalg.eig": _Lesser(0, "scipy.linalg.eigvals", most_arguments=2),
    "scipy.linalg.eigh": _Lesser(0, "scipy.linalg.eigvalsh", most_arguments=4),
    "scipy.linalg.eigh_tridiagonal": _Lesser(0, "scipy.linalg.eigvalsh_tridiagonal", most_arguments=4),
    f"{_EIGEN}.symmetric_eig": _Lesser(0, f"{_EIGEN}.symmetric_eigvals"),
    f"{_EIGEN}.symmetric_scipy_eig": _Lesser(0, f"{_EIGEN}.symmetric_scipy_eigvals"),
    f"{_EIGEN}.reduced_eig": _Lesser(0, f"{_EIGEN}.reduced_eigvals", most_arguments=2),
    "numpy.linalg.svd": _Lesser(1, "", "compute_uv=False", 2),
    "scipy.linalg.svd": _Lesser(1, "", "compute_uv=False", 2),
    "numpy.linalg.qr": _Lesser(1, "", 'mode="r"'),
}


def rewrites(program: Code) -> Iterator[Rewrite]:
    for call in program.calls(*_LESSER):
        lesser = _LESSER[program.meaning(call.func)]
        named = {each.arg for each in call.keywords}
        if (
            not call.args
            or len(call.args) + len(named) > lesser.most_arguments
            or named & {None, "compute_uv"}
        ):
            continue
        edit = Rewriting(program)
        if _takes_only(program, call, lesser.place, edit):
            if lesser.keywords:
                edit.add_keywords(call, lesser.keywords)
            else:
                _rename(program, call, lesser.function, edit)
            yield edit.done(
                site(program, call),
                f"the unused outputs of {program.summary(call)} are no longer computed",
                3.5,
            )
    for call in program.calls("numpy.linalg.svd", "scipy.linalg.svd"):
        if len(call.args) == 1 and not call.keywords:
            edit = Rewriting(program).add_keywords(call, "full_matrices=False")
            assumes = "singular vectors beyond the shorter side of the matrix are not used"
            yield edit.done(
                f"thin {site(program, call)}",
                f"{program.summary(call)} is the thin decomposition",
                2,
                assumes,
            )


def _takes_only(program: Code, call: ast.Call, place: int, edit: Rewriting) -> bool:
    """If only this output is used, edit the code that picks it out to take the call's whole result."""
    match outer := program.parent(call):
        case ast.Subscript(slice=ast.Constant(value=index)) if index == place:
            edit.splice(program.span(call)[1], program.span(outer)[1], "")
            return program.span(call)[0] == program.span(outer)[0]
        case ast.Assign(targets=[ast.Tuple(elts=targets) as pattern]) if len(targets) > place:
            others = [each for each in targets if each is not targets[place]]
            if all(isinstance(each, ast.Name) and not program.reads(each) for each in others):
                edit.replace(pattern, program.text(targets[place]))
                return True
    return False


def _rename(program: Code, call: ast.Call, function: str, edit: Rewriting) -> None:
    if isinstance(call.func, ast.Attribute):
        edit.replace(call.func, f"{program.text(call.func.value)}.{function.rpartition('.')[2]}")
    else:
        edit.replace(call.func, edit.imported(function))
