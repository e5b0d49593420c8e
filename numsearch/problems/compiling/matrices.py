"""`numpy.linalg`. Small systems are solved in place, and the others by LAPACK."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from numsearch.problems.compiling import arrays
from numsearch.problems.compiling.arrays import Elements, elements, elementwise, in_memory
from numsearch.problems.compiling.creating import eye, made_by
from numsearch.problems.compiling.reductions import axis_of, product, reduction
from numsearch.problems.compiling.refusal import Refusal
from numsearch.problems.compiling.scalars import literal
from numsearch.problems.compiling.ufuncs import UFUNCS
from numsearch.problems.compiling.value_types import (
    NONE,
    ArrayType,
    number,
)
from numsearch.problems.compiling.writer import FunctionWriter, Maybe, Typed


def _norm(
    out: FunctionWriter, x: Typed, ord: Maybe = None, axis: Maybe = None, keepdims: Maybe = None
) -> Typed:
    if ord and ord.type != NONE:
        array = elements(out, x)
        if ord.constant not in (1, 2, np.inf) or array.type.dtype is not np.float64:
            raise Refusal("this norm", "write out its formula")
        axis_of(out, array, axis)
        if ord.constant != 2:
            sizes = elementwise(out, UFUNCS["abs"], array)
            return reduction("sum" if ord.constant == 1 else "max")(out, sizes, axis, keepdims=keepdims)
    return reduction("norm")(out, x, axis, keepdims=keepdims)


def _small_solution(out: FunctionWriter, matrix: Elements, right: Typed) -> Typed:
    if matrix.sizes == ("2", "2"):
        (a, b), (c, d) = ([out.once(matrix.item([i, j]).code) for j in "01"] for i in "01")
        size = out.temporary(f"{a} * {d} - {b} * {c}", "determinant")
        out.require(f"max(1e-6 * abs({a} * {d}), 1e-290) < abs({size}) < np.inf")
        rows = f"(({d} / {size}, -{b} / {size}), (-{c} / {size}, {a} / {size}))"
        return product(out, Typed(rows, replace(matrix.type, roots=frozenset(), packed=True)), right)
    result = arrays.copied(out, elements(out, right))
    arrays.same_sizes(out, result.sizes[:1], matrix.sizes[:1])
    columns = result.code + "[:, None]" * (len(result.sizes) == 1)
    out.emit(f"lib.eliminated({arrays.copied(out, matrix).code}, {columns})")
    return result


def _linear(name: str, out: FunctionWriter, *operands: Typed) -> Typed:
    kinds = [each.type for each in operands if isinstance(each.type, ArrayType) and len(each.type.shape) < 3]
    is_real = len(kinds) == len(operands) == 1 + (name == "solve") and {k.dtype for k in kinds} == {
        np.float64
    }
    if name in ("inv", "solve") and is_real and kinds[0].shape in [(n, n) for n in range(1, 7)]:
        right = operands[1] if name == "solve" else eye(out, literal(kinds[0].shape[0] or 0))
        return _small_solution(out, elements(out, operands[0]), right)
    made = [in_memory(out, each) for each in operands]
    if {each.type.dtype for each in made} not in ({np.float64}, {np.complex128}) or len(made[0].sizes) != 2:
        raise Refusal(f"`{name}` of such arrays", "use matrices of float64")
    out.require(f"{made[0].sizes[0]} > 0")
    code = f"np.linalg.{name}({', '.join(each.code for each in made)})"
    dtype = made[0].type.dtype
    return (
        Typed(code, number(dtype))
        if name == "det"
        else made_by(out, f"np.ascontiguousarray({code})", dtype, made[-1].type.shape)
    )


def _symmetric_values(out: FunctionWriter, a: Typed) -> Typed:
    matrix = in_memory(out, a)
    if matrix.type.dtype is not np.float64 or len(matrix.sizes) != 2:
        raise Refusal("`eigvalsh` of such an array", "use a matrix of float64")
    out.require(f"{matrix.sizes[0]} > 0")
    return made_by(out, f"np.linalg.eigvalsh({matrix.code})", np.float64, matrix.type.shape[:1])


FUNCTIONS: dict[str, Callable[..., Typed]] = {
    **{f"linalg.{name}": partial(_linear, name) for name in ("inv", "solve", "det", "cholesky")},
    **{"matmul": product, "linalg.norm": _norm, "linalg.eigvalsh": _symmetric_values},
}
