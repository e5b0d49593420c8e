"""Lets parts of the standard library work in a confined child, without what they would usually reach for."""

import ctypes
import mmap
import shutil
from typing import Any

from numsearch.sandbox.policy import Policy


def adapt_standard_library(policy: Policy) -> None:
    if policy.spawns:
        _keep_pools_private()
    else:  # Such a child can change no file's mode or times, and has no use for those of a copy.
        shutil.copymode = shutil.copystat = lambda *_, **__: None


def _keep_pools_private() -> None:
    """`multiprocessing` keeps locks and arrays in /dev/shm, among those of the user's other programs.

    Forked workers need no name for them, so inherited memory serves.
    """
    import _multiprocessing
    from multiprocessing import context, heap, synchronize  # noqa: F401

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
