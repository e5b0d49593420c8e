"""`scipy.ndimage`'s geometric transforms of a float64 image by cubic splines, with a constant outside.

The prefilter is the recursive one of Unser, Aldroubi and Eden (IEEE Trans. Signal Process. 41, 1993).
"""

import functools
import math
from typing import Any

import numpy as np
import scipy.ndimage
import scipy.special
from llvmlite import ir
from numba.core import cgutils, types

from numsearch.seeds.jit import kernel
from numsearch.seeds.speedup.packs import intrinsic

_POLE = math.sqrt(3) - 2
# The pole's powers would underflow soon after this many terms.
_HORIZON = 500
# The sum over a mirrored row is taken for one period, after which the pole's powers are below rounding.
_SMALLEST_SIDE = 31
_ROWS_AT_ONCE, _TILE = 32, 64
# Six times the cubic B-spline at the four knots round a point x past the second: the terms in x^3, ..., 1.
_B_SPLINE = ([-1.0, 3.0, -3.0, 1.0], [3.0, -6.0, 3.0, 0.0], [-3.0, 0.0, 3.0, 0.0], [1.0, 4.0, 1.0, 0.0])
_USUAL: dict[str, Any] = {"order": 3, "mode": "constant", "prefilter": True, "output": None}


@kernel(fastmath={"contract"})
def _filter_columns(table: np.ndarray) -> None:
    """In place, down the columns, with a mirror at each end. The gain of 6 is left to the caller."""
    rows, columns = table.shape
    for k in range(1, min(rows, _HORIZON)):
        mirrored = 2 * rows - 2 - k
        power = _POLE**k + (_POLE**mirrored if k < mirrored < _HORIZON else 0.0)
        first, other = table[0], table[k]
        for j in range(columns):
            first[j] += power * other[j]
    for i in range(1, rows):
        row, above = table[i], table[i - 1]
        for j in range(columns):
            row[j] += _POLE * above[j]
    for j in range(columns):
        table[-1, j] = (table[-1, j] + _POLE * table[-2, j]) * _POLE / (_POLE**2 - 1)
    for i in range(rows - 2, -1, -1):
        row, below = table[i], table[i + 1]
        for j in range(columns):
            row[j] = _POLE * (below[j] - row[j])


@kernel
def _coefficients(image: np.ndarray, padded: np.ndarray) -> None:
    """Fill `padded`, which has a mirrored border of one entry before and two after."""
    rows, columns = image.shape
    strip = np.zeros((columns, _ROWS_AT_ONCE))
    for top in range(0, rows, strip.shape[1]):
        count = min(strip.shape[1], rows - top)
        for j in range(columns):
            for i in range(count):
                strip[j, i] = image[np.uint64(top + i), j]
        _filter_columns(strip)
        for i in range(count):
            row = padded[top + i + 1, 1:]
            for j in range(columns):
                row[j] = strip[j, i]
            padded[top + i + 1, 0], row[columns], row[columns + 1] = (
                row[1],
                row[columns - 2],
                row[columns - 3],
            )
    _filter_columns(padded[1 : rows + 1])
    for j in range(columns + 3):
        padded[0, j], padded[-2, j], padded[-1, j] = padded[2, j], padded[-4, j], padded[-5, j]


@intrinsic
def _blend(context: Any, padded: Any, top: Any, left: Any, down: Any, across: Any) -> Any:
    """The spline's value from the four rows of four coefficients at `top`, `left`, each row as one vector."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        four, index = ir.VectorType(ir.DoubleType(), 4), ir.IntType(32)

        def times_plus(a: Any, b: Any, c: Any) -> Any:
            return builder.fadd(builder.fmul(a, b, flags=("fast",)), c, flags=("fast",))

        def spread(vector: Any, lane: int) -> Any:
            return builder.shuffle_vector(vector, vector, ir.VectorType(index, 4)([lane] * 4))

        def weights(fraction: Any) -> Any:
            x = spread(builder.insert_element(four(None), fraction, index(0)), 0)
            return functools.reduce(lambda total, terms: times_plus(total, x, terms), map(four, _B_SPLINE))

        array, total = context.make_array(padded)(context, builder, values[0]), four(None)
        by_row = weights(values[3])
        for row in range(4):
            place = [builder.add(values[1], values[1].type(row)), values[2]]
            address = cgutils.get_item_pointer(context, builder, padded, array, place)
            entries = builder.load(builder.bitcast(address, four.as_pointer()), align=8)
            total = times_plus(entries, spread(by_row, row), total)
        total = builder.fmul(total, weights(values[4]))
        return functools.reduce(builder.fadd, (builder.extract_element(total, index(k)) for k in range(4)))

    return types.float64(padded, types.int64, types.int64, types.float64, types.float64), generate


@kernel
def _resample(
    padded: np.ndarray, matrix: np.ndarray, offset: np.ndarray, outside: float, out: np.ndarray
) -> None:
    last_row, last_column = padded.shape[0] - 4.0, padded.shape[1] - 4.0
    a, b, c, d = matrix[0, 0], matrix[0, 1], matrix[1, 0], matrix[1, 1]
    for left in range(0, out.shape[1], _TILE):  # A narrow strip keeps the source's rows in the cache.
        for i in range(out.shape[0]):
            for j in range(left, min(left + _TILE, out.shape[1])):
                y, x = offset[0] + a * i + b * j, offset[1] + c * i + d * j
                if 0 <= y <= last_row and 0 <= x <= last_column:
                    out[i, np.uint64(j)] = _blend(padded, int(y), int(x), y - np.floor(y), x - np.floor(x))
                else:
                    out[i, np.uint64(j)] = outside


def _transformed(
    image: Any, matrix: Any, offset: Any, shape: Any, options: dict[str, Any]
) -> np.ndarray | None:
    usual = all(
        name == "cval" or (name in _USUAL and np.array_equal(_USUAL[name], value))
        for name, value in options.items()
    )
    if not usual or (np.shape(matrix), np.shape(offset), np.shape(shape)) != ((2, 2), (2,), (2,)):
        return None
    padded = np.empty(np.add(image.shape, 3))
    _coefficients(np.ascontiguousarray(image), padded)
    if not np.isfinite(padded[0, 0]):  # The filters spread one bad entry everywhere.
        return None
    out = np.empty(shape)
    _resample(padded, np.array(matrix, float), np.array(offset, float), float(options.get("cval", 0.0)), out)
    return out


def _suits(image: Any, args: tuple[Any, ...]) -> bool:
    return (
        type(image) is np.ndarray
        and image.dtype == float
        and image.ndim == 2
        and min(image.shape) >= _SMALLEST_SIDE
        and not args
    )


def spline_affine_transform(
    input: Any, matrix: Any, offset: Any = 0.0, output_shape: Any = None, *args: Any, **options: Any
) -> Any:
    result = None
    if _suits(input, args) and np.ndim(matrix) == 2 and np.shape(offset) in ((), (2,)):
        linear, shift = np.asarray(matrix), np.broadcast_to(offset, 2)
        if linear.shape == (2, 3) or (linear.shape == (3, 3) and linear[2].tolist() == [0, 0, 1]):
            linear, shift = linear[:2, :2], linear[:2, 2]
        result = _transformed(
            input, linear, shift, input.shape if output_shape is None else output_shape, options
        )
    if result is None:
        return scipy.ndimage.affine_transform(input, matrix, offset, output_shape, *args, **options)
    return result


def spline_shift(input: Any, shift: Any, *args: Any, **options: Any) -> Any:
    result = None
    if _suits(input, args) and np.shape(shift) in ((), (2,)):
        result = _transformed(
            input, np.eye(2), -np.broadcast_to(shift, 2).astype(float), input.shape, options
        )
    return scipy.ndimage.shift(input, shift, *args, **options) if result is None else result


def spline_zoom(input: Any, zoom: Any, *args: Any, **options: Any) -> Any:
    result = None
    if _suits(input, args) and np.shape(zoom) in ((), (2,)):
        shape = np.rint(np.multiply(input.shape, zoom)).astype(int)
        if shape.min() > 1:
            result = _transformed(
                input, np.diag(np.subtract(input.shape, 1) / (shape - 1)), (0, 0), shape, options
            )
    return scipy.ndimage.zoom(input, zoom, *args, **options) if result is None else result


def spline_rotate(input: Any, angle: float, *args: Any, **options: Any) -> Any:
    result, rest = None, dict(options)
    if _suits(input, args):
        cosine, sine = scipy.special.cosdg(angle), scipy.special.sindg(angle)
        matrix, sides = np.array([[cosine, sine], [-sine, cosine]]), np.array(input.shape)
        shape = (abs(matrix) @ sides + 0.5).astype(int) if rest.pop("reshape", True) else sides
        result = _transformed(input, matrix, (sides - 1) / 2 - matrix @ ((shape - 1) / 2), shape, rest)
    return scipy.ndimage.rotate(input, angle, *args, **options) if result is None else result


def precompile() -> None:
    spline_shift(np.zeros((_SMALLEST_SIDE, _SMALLEST_SIDE)), 0.5)
