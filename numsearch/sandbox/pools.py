"""Lets `multiprocessing` work without /dev/shm, where the user's other programs keep their own things.

Forked workers need no names for their locks and arrays, so inherited memory serves. This file is also
given to a project's own interpreter, as its `sitecustomize`, so it imports only the standard library.
"""

import _multiprocessing
import ctypes
import mmap
from multiprocessing import context, heap
from typing import Any


def keep_pools_private() -> None:
    named: Any = _multiprocessing.SemLock
    initialise = ctypes.CDLL(None).sem_init
    pages = []

    def unnamed(kind: int, value: int, most: int, *_: object) -> Any:
        pages.append(mmap.mmap(-1, mmap.PAGESIZE))
        address = ctypes.addressof(ctypes.c_char.from_buffer(pages[-1]))
        initialise(ctypes.c_void_p(address), True, value)
        return named._rebuild(address, kind, most, None)

    unnamed.SEM_VALUE_MAX = named.SEM_VALUE_MAX  # type: ignore[attr-defined]
    _multiprocessing.SemLock = unnamed
    heap.Arena._dir_candidates = []  # type: ignore[attr-defined]
    # A fresh interpreter could not import the program, which is no file.
    methods = vars(context)["_concrete_contexts"]
    methods.update(dict.fromkeys(methods, methods["fork"]))
    vars(context)["_default_context"]._default_context = methods["fork"]


if __name__ == "sitecustomize":
    keep_pools_private()
