"""Outputs that are computed and never used."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from numsearch.problems.rewrites import Rewrite
from numsearch.problems.rewrites.edit import Rewriting, site
from numsearch.problems.rewrites.order import ANY_ORDER, ignores_order, is_order_free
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
            # Without the vectors LAPACK takes other steps, and the general solver does not sort its values.
            reorders = program.meaning(call.func).endswith((".eig", "reduced_eig"))
            assumes = ANY_ORDER if reorders and not _ignores_order_of_values(program, call) else ""
            change = f"the unused outputs of {program.summary(call)} are no longer computed"
            yield edit.done(site(program, call), change, 3.5, assumes)
    for call in program.calls("numpy.linalg.svd", "scipy.linalg.svd"):
        if len(call.args) == 1 and not call.keywords:
            yield _thin(program, call)


def _ignores_order_of_values(program: Code, call: ast.Call) -> bool:
    match outer := program.parent(call):
        case ast.Assign(targets=[ast.Tuple(elts=[ast.Name() as values, _])]):
            return is_order_free(program, values)
    return isinstance(outer, ast.Subscript) and ignores_order(program, outer)


def _thin(program: Code, call: ast.Call) -> Rewrite:
    """Only the longer side has singular vectors to spare, so each call looks at its matrix."""
    edit, key, what = Rewriting(program), f"thin {site(program, call)}", program.summary(call)
    match program.parent(call):
        case ast.Assign(targets=[ast.Tuple(elts=[ast.Name() as left, _, ast.Name() as right])]):
            counts = [_vectors_used(program, left, 1), _vectors_used(program, right, 0)]
            if counts != ["None", "None"]:
                start = program.span(call.args[0])[0]
                edit.replace(call.func, edit.library("matrices.sparing_svd"))
                edit.splice(start, start, f"{program.text(call.func)}, ")
                edit.add_keywords(call, f"left={counts[0]}, right={counts[1]}")
                return edit.done(key, f"{what} computes no singular vectors beyond those that are used", 2)
    assumes = "singular vectors beyond the shorter side of the matrix are not used"
    edit.add_keywords(call, "full_matrices=False")
    return edit.done(key, f"{what} is the thin decomposition", 2, assumes)


def _vectors_used(program: Code, factor: ast.Name, axis: int) -> str:
    """The `k` of `u[:, :k]` or `vt[:k]`, if that is the only use, and is known beforehand; else "None"."""
    counts = set()
    for read in program.reads(factor):
        index = getattr(program.parent(read), "slice", read)
        parts = index.elts if isinstance(index, ast.Tuple) else [index]
        match (
            parts[axis:] if len(parts) <= 2 and getattr(program.parent(read), "value", None) is read else []
        ):
            case [ast.Slice(lower=None, upper=ast.expr() as count, step=None), *_] if _is_given(
                program, count
            ):
                counts.add(program.text(count))
            case _:
                return "None"
    return "None" if len(counts) > 1 else counts.pop() if counts else "0"


def _is_given(program: Code, count: ast.expr) -> bool:
    if isinstance(count, ast.Name):
        bindings = program.bindings(count)
        return (
            len(bindings) == 1
            and isinstance(bindings[0], ast.arg)
            and program.scope(count) is program.owner(count)
        )
    return isinstance(count, ast.Constant)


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
