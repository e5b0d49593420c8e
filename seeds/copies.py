"""Brings back values that were copied out of the user's file, where no literal could write them."""

import base64
import io
import pickle
import zlib
from typing import Any

import numpy as np


def restored(text: str, *needed: Any) -> Any:
    """From a packed pickle, and the classes, functions and packages to which it refers."""

    class Reader(pickle.Unpickler):
        def persistent_load(self, place: int) -> Any:
            return needed[place]

    return Reader(io.BytesIO(zlib.decompress(base64.b64decode(text)))).load()


def array_in(memory: Any, layout: tuple[Any, ...], data: bytes, kind: type, traits: dict[str, Any]) -> Any:
    """An array with its class, its strides and its place in memory that others may share."""
    shape, dtype, offset, strides, writeable = layout
    array: Any = np.ndarray(shape, dtype, memory, offset, strides)
    array[...] = np.frombuffer(data, dtype).reshape(shape)
    array = array.view(kind)
    getattr(array, "__dict__", {}).update(traits)
    array.flags.writeable = writeable
    return array
