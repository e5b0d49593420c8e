"""Plain data as bytes. Unlike a pickle, decoding it runs nothing, so it may come from a candidate."""

import functools
import struct
from typing import Any

import msgpack
import numpy as np

from numsearch.sandbox.plain_tables import put_together, taken_apart

_TUPLE, _SET, _COMPLEX, _INTEGER, _ARRAY, _SCALAR, _TABLE = range(7)
_NUMERIC_KINDS = "biufcU"
# Each level of tuples takes some 40 kB of C stack, so deeper nesting could crash the reader.
_DEEPEST = 32


def encode(value: Any) -> bytes:
    """Raises TypeError for what is not plain data."""
    data: bytes = msgpack.packb(value, default=_extend, strict_types=True, unicode_errors="surrogatepass")
    return data


def decode(data: bytes | bytearray, depth: int = 0) -> Any:
    """Raises ValueError for bytes that `encode` did not write."""
    if depth > _DEEPEST:
        raise ValueError(f"its tuples are nested more than {_DEEPEST} deep")
    restore = functools.partial(_restore, depth + 1)
    try:
        return msgpack.unpackb(data, ext_hook=restore, strict_map_key=False, unicode_errors="surrogatepass")
    except (TypeError, RecursionError, OverflowError, SyntaxError, struct.error) as error:
        raise ValueError(f"not plain data: {error}") from error


def _extend(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in _NUMERIC_KINDS:
        # Fortran order is kept, because it changes how fast later code runs on the array.
        order = "F" if value.flags.f_contiguous and not value.flags.c_contiguous else "C"
        head = encode([value.dtype.str, list(value.shape), order])
        body = struct.pack("<H", len(head)) + head + np.asarray(value).tobytes(order)  # type: ignore[arg-type]
        return msgpack.ExtType(_ARRAY if isinstance(value, np.ndarray) else _SCALAR, body)
    if (parts := taken_apart(value)) is not None:
        return msgpack.ExtType(_TABLE, encode(parts))
    if isinstance(value, tuple):
        return msgpack.ExtType(_TUPLE, encode(list(value)))
    if isinstance(value, set | frozenset):
        return msgpack.ExtType(_SET, encode(list(value)))
    if isinstance(value, complex):
        return msgpack.ExtType(_COMPLEX, struct.pack("<dd", value.real, value.imag))
    if isinstance(value, int):
        return msgpack.ExtType(_INTEGER, value.to_bytes(value.bit_length() // 8 + 1, "little", signed=True))
    bases: tuple[Any, ...] = (dict, list, float, str)
    for kind in bases:
        if isinstance(value, kind):
            return kind(value)
    raise TypeError(f"a value of type {type(value).__name__} is not plain data")


def _restore(depth: int, code: int, data: bytes) -> Any:
    if code in (_ARRAY, _SCALAR):
        start = 2 + struct.unpack_from("<H", data)[0]
        name, shape, order = decode(data[2:start], depth)
        if not isinstance(name, str) or np.dtype(name).kind not in _NUMERIC_KINDS:
            raise ValueError(f"arrays of {name!r} are not plain data")
        array = np.frombuffer(data, name, offset=start).reshape(shape, order=order).copy(order)
        return array if code == _ARRAY else array[()]
    if code == _TABLE:
        return put_together(*decode(data, depth))
    if code == _TUPLE:
        return tuple(decode(data, depth))
    if code == _SET:
        return set(decode(data, depth))
    if code == _COMPLEX:
        return complex(*struct.unpack("<dd", data))
    if code == _INTEGER:
        return int.from_bytes(data, "little", signed=True)
    raise ValueError(f"unknown type code {code}")
