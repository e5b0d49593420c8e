"""A type for compiled code: a pack of `LANES` complex numbers, which is worked on by vector instructions.

Packs add, subtract and multiply, with each other and with numbers. In memory a pack is its real parts and
then its imaginary parts, and a buffer of packs is a flat array of floats. LLVM splits a pack to suit the CPU.
"""

import functools
import operator
from typing import Any

import numba.extending
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import models, overload, register_model

# Its declared type keeps the first parameter, which callers do not pass.
intrinsic: Any = numba.extending.intrinsic
LANES = 8
PACK = 2 * LANES
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_FUSED = ("contract",)


@functools.cache
def _pack_type() -> Any:
    class Pack(types.Type):
        pass

    @register_model(Pack)
    class Model(models.PrimitiveModel):
        def __init__(self, manager: Any, kind: Any) -> None:
            super().__init__(manager, kind, ir.ArrayType(_VECTOR, 2))

    for operation in (operator.add, operator.sub, operator.mul):
        _define(operation, Pack)
    return Pack(f"pack{id(Pack)}")


def _define(operation: Any, pack: type) -> None:
    @intrinsic
    def apply(context: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            (a, b), (c, d) = (
                _split(context, builder, *each) for each in zip(signature.args, values, strict=True)
            )
            plus, minus, times = (
                functools.partial(each, flags=_FUSED) for each in (builder.fadd, builder.fsub, builder.fmul)
            )
            if operation is not operator.mul:
                combine = plus if operation is operator.add else minus
                return _join(builder, combine(a, c), combine(b, _VECTOR(None) if d is None else d))
            if d is None:
                return _join(builder, times(a, c), times(b, c))
            return _join(builder, minus(times(a, c), times(b, d)), plus(times(a, d), times(b, c)))

        return left(left, right), generate

    @overload(operation, strict=False)
    def choose(left: Any, right: Any) -> Any:
        return (lambda left, right: apply(left, right)) if isinstance(left, pack) else None


def _split(context: Any, builder: Any, kind: Any, value: Any) -> tuple[Any, Any]:
    """The real and imaginary vectors of a pack or a number. A real number has no imaginary one."""

    def spread(number: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), number, ir.IntType(32)(0))
        return _shuffled(builder, first, first, [0] * LANES)

    if not isinstance(kind, types.Number):
        return builder.extract_value(value, 0), builder.extract_value(value, 1)
    if isinstance(kind, types.Complex):
        return spread(builder.extract_value(value, 0)), spread(builder.extract_value(value, 1))
    return spread(context.cast(builder, value, kind, types.float64)), None


def _join(builder: Any, real: Any, imaginary: Any) -> Any:
    return cgutils.pack_array(builder, [real, imaginary])


def _shuffled(builder: Any, first: Any, second: Any, places: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(ir.IntType(32), len(places))(places))


def _addresses(context: Any, builder: Any, kind: Any, array: Any, place: Any) -> list[Any]:
    """Of the two vectors of a pack."""
    unit = 1 if isinstance(kind.dtype, types.Complex) else PACK
    data = context.make_array(kind)(context, builder, array).data
    first = builder.bitcast(builder.gep(data, [builder.mul(place, place.type(unit))]), _VECTOR.as_pointer())
    return [first, builder.gep(first, [place.type(1)])]


def _read(context: Any, builder: Any, kind: Any, array: Any, place: Any) -> list[Any]:
    parts = [builder.load(address, align=8) for address in _addresses(context, builder, kind, array, place)]
    if isinstance(kind.dtype, types.Complex):
        return [_shuffled(builder, parts[0], parts[1], list(range(part, PACK, 2))) for part in (0, 1)]
    return parts


def _write(context: Any, builder: Any, kind: Any, array: Any, place: Any, parts: Any) -> None:
    if isinstance(kind.dtype, types.Complex):
        places = [lane + LANES * part for lane in range(LANES) for part in (0, 1)]
        parts = [_shuffled(builder, parts[0], parts[1], half) for half in (places[:LANES], places[LANES:])]
    for part, address in zip(parts, _addresses(context, builder, kind, array, place), strict=True):
        builder.store(part, address, align=8)


@intrinsic
def load(context: Any, array: Any, place: Any) -> Any:
    """Pack number `place` of a buffer or, from a complex array, the `LANES` entries that start at `place`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _join(builder, *_read(context, builder, array, *values))

    return _pack_type()(array, types.int64), generate


@intrinsic
def store(context: Any, array: Any, place: Any, pack: Any) -> Any:
    """The inverse of `load`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        _write(context, builder, array, values[0], values[1], _split(context, builder, pack, values[2]))

    return types.none(array, types.int64, pack), generate


@intrinsic
def turned(context: Any, pack: Any) -> Any:
    """The pack times i."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        real, imaginary = _split(context, builder, pack, values[0])
        return _join(builder, builder.fneg(imaginary), real)

    return pack(pack), generate


@intrinsic
def conjugated(context: Any, pack: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        real, imaginary = _split(context, builder, pack, values[0])
        return _join(builder, real, builder.fneg(imaginary))

    return pack(pack), generate


@intrinsic
def transpose(context: Any, source: Any, first: Any, stride: Any, target: Any, place: Any, step: Any) -> Any:
    """Transpose the `LANES` packs at `first`, `first + stride`, ... into `place`, `place + step`, ..."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def nth(start: Any, gap: Any, count: int) -> Any:
            return builder.add(start, builder.mul(gap, gap.type(count)))

        packs = [
            _read(context, builder, source, values[0], nth(values[1], values[2], k)) for k in range(LANES)
        ]
        parts = [[pack[part] for pack in packs] for part in (0, 1)]
        half = LANES // 2
        zipped = [
            [lane + start + LANES * side for lane in range(half) for side in (0, 1)] for start in (0, half)
        ]
        for _ in range(LANES.bit_length() - 1):  # Each round is a perfect shuffle.
            parts = [
                [
                    _shuffled(builder, rows[k], rows[k + half], places)
                    for k in range(half)
                    for places in zipped
                ]
                for rows in parts
            ]
        for row, pair in enumerate(zip(*parts, strict=True)):
            _write(context, builder, target, values[3], nth(values[4], values[5], row), pair)

    return types.none(source, types.int64, types.int64, target, types.int64, types.int64), generate


def new_buffer(packs: int) -> np.ndarray:
    """Uninitialised, and aligned to a cache line."""
    raw = np.empty(packs * PACK + LANES)
    return raw[-(raw.ctypes.data // 8) % LANES :][: packs * PACK]
