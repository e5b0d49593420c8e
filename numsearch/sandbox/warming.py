"""Compiles a method library's kernels, on two cores where there are two."""

import contextlib
import gc
import os
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from importlib import import_module
from typing import Any

Call = tuple[str, str, tuple[Any, ...]]

# Processor time. Loading a kernel from the cache takes less, even with Numba's start.
_COMPILED_SECONDS = 1.5
# Compiling makes millions of short-lived objects, and Python's usual 700 spends 8% of the time on them.
_ALLOCATIONS_A_COLLECTION = 50_000


def warm(calls: Sequence[Call]) -> None:
    """Make each call. Once one has had to compile, a forked helper fills the cache for half of the rest."""
    thresholds, left = gc.get_threshold(), list(calls)
    gc.set_threshold(_ALLOCATIONS_A_COLLECTION)
    try:
        while left:
            if _make(left.pop(0)) > _COMPILED_SECONDS and len(left) > 1 and _has_second_core():
                half = len(left) // 2
                with _helper(left[half:]):
                    for call in left[:half]:
                        _make(call)
                for call in left[half:]:
                    _make(call)
                return
    finally:
        gc.set_threshold(*thresholds)


def _make(call: Call) -> float:
    """The processor time that it takes."""
    module, name, args = call
    function, began = getattr(import_module(module), name), time.process_time()
    function(*args)
    return time.process_time() - began


def _has_second_core() -> bool:
    return sys.platform == "linux" and len(os.sched_getaffinity(0)) > 1


@contextlib.contextmanager
def _helper(calls: Sequence[Call]) -> Iterator[None]:
    """It leaves nothing but the cache. Whatever it fails at, the caller then does itself."""
    parent, child = os.getpid(), None
    with _saving_in_turn():
        with contextlib.suppress(OSError):
            child = os.fork()
        if child == 0:
            try:
                for call in calls:
                    if os.getppid() == parent:
                        _make(call)
            finally:
                os._exit(0)
        yield
        if child:
            os.waitpid(child, 0)


@contextlib.contextmanager
def _saving_in_turn() -> Iterator[None]:
    """Two processes that save one function for different types at once would choose the same file."""
    import fcntl

    from numba.core.caching import Cache

    save = Cache.save_overload

    def save_in_turn(*args: Any) -> None:
        with contextlib.suppress(OSError):  # Some file systems have no locks.
            fcntl.lockf(turn, fcntl.LOCK_EX)
        save(*args)
        with contextlib.suppress(OSError):
            fcntl.lockf(turn, fcntl.LOCK_UN)

    with tempfile.TemporaryFile() as turn:
        Cache.save_overload = save_in_turn  # type: ignore[method-assign]
        try:
            yield
        finally:
            Cache.save_overload = save  # type: ignore[method-assign]
