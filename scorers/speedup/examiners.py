"""Who draws the instances and checks the answers: for a built-in task, a checkout's task or a function."""

import logging
import os
import pickle
import random
import sys
from collections.abc import Callable
from dataclasses import dataclass
from logging.handlers import BufferingHandler
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np
from threadpoolctl import ThreadpoolController

from numsearch.core import InputError
from numsearch.programs.loading import blamed, load
from numsearch.sandbox.child import load_library
from numsearch.sandbox.policy import Policy
from numsearch.scorers.speedup.agreement import (
    Wrong,
    all_finite,
    numbers,
    require,
    require_near,
    require_same,
    revived,
)
from numsearch.scorers.speedup.driver import TASK_MODULE
from numsearch.scorers.speedup.remote import Remote
from numsearch.scorers.speedup.samples import sample
from numsearch.scorers.speedup.variations import VARIATIONS, nudged, unvaried

if TYPE_CHECKING:  # The tasks load much of scipy, which the other examiners' processes can do without.
    from numsearch.scorers.speedup.tasks import Task

# AlgoTune stores longer lists of numbers as arrays: those above 100 KiB.
_LONGEST_STORED_LIST = 100 * 1024 // 8
# The usual tolerance of AlgoTune's checkers.
WEAK_CHECKER_RTOL = 1e-5
_MOST_RECORDS, _LONGEST_COMPLAINT = 1000, 500


def stored(value: Any) -> Any:
    """An instance as it comes out of AlgoTune's storage."""
    if type(value) is dict:
        return {key: stored(item) for key, item in value.items()}
    if type(value) not in (list, tuple):
        return value
    if isinstance(value, list) and value and isinstance(value[0], int | float | list):
        array = numbers(value)
        if array is not None and array.dtype.kind != "c":
            return array.astype(float, copy=False) if array.size > _LONGEST_STORED_LIST else value
    return type(value)(map(stored, value))


def _pickled(instance: Any, protocol: str) -> bytes:
    return pickle.dumps(stored(instance) if protocol == "upstream" else instance)


class BuiltIn:
    seconds_elsewhere = 0.0

    def __init__(self, task: "Task", size: int) -> None:
        self._task = task
        self._size = size
        # Idle BLAS threads spin for a while, and would disturb the next timing.
        self._threads = ThreadpoolController()

    def draw(self, seed: int, protocol: str) -> bytes:
        with self._threads.limit(limits=1):
            return _pickled(self._task.draw(self._size, np.random.default_rng(seed)), protocol)

    def draw_other_size(self, protocol: str) -> None:
        return None

    def check(self, instance: bytes, answer: Any, expected: Any) -> None:
        with self._threads.limit(limits=1), np.errstate(all="ignore"):
            self._task.check(pickle.loads(instance), answer, expected)


@dataclass(frozen=True)
class Elsewhere:
    """An examiner in another process."""

    remote: Remote

    @property
    def seconds_elsewhere(self) -> float:
        return self.remote.seconds

    def draw(self, seed: int, protocol: str) -> bytes:
        return bytes(self.remote.call("Drawing the inputs", "draw", seed, protocol))

    def draw_other_size(self, protocol: str) -> bytes | None:
        return self.remote.call("Drawing the inputs", "draw_other_size", protocol)

    def check(self, instance: bytes, answer: Any, expected: Any) -> None:
        try:
            self.remote.call("Checking it", "check", instance, answer, expected)
        except InputError as error:
            raise Wrong(str(error)) from error


class Checkout:
    """A task file of AlgoTune's. If its checker is `weak`, an answer must also be near the reference's."""

    def __init__(self, name: str, source: str, size: int, weak: bool = False) -> None:
        self.name, self.size, self._weak = name, size, weak
        logging.disable(logging.WARNING)
        self._complaints = BufferingHandler(_MOST_RECORDS)
        logging.getLogger().addHandler(self._complaints)
        forbid_caches()
        # The real base module imports AlgoTune's agent. The tasks use only these two names from it.
        registered: dict[str, type] = {}
        base = sys.modules["AlgoTuneTasks.base"] = ModuleType("AlgoTuneTasks.base")
        sys.modules["AlgoTuneTasks"] = ModuleType("AlgoTuneTasks")

        def register_task(alias: str) -> Callable[[type], type]:
            return lambda kind: registered.setdefault(alias, kind)

        vars(base).update(
            register_task=register_task, Task=type("Task", (), {"__init__": lambda *_, **__: None})
        )
        with blamed(f"The task {name}"):
            load(source, TASK_MODULE)
            if not registered:
                raise InputError(f"{name}.py registers no task.")
            self.task = (registered.get(name) or next(iter(registered.values())))()

    def draw(self, seed: int, protocol: str) -> bytes:
        with blamed(f"Drawing an instance of {self.name}"):
            return _pickled(self.task.generate_problem(self.size, seed), protocol)

    def draw_other_size(self, protocol: str) -> bytes:
        with blamed(f"Drawing an instance of {self.name}"):
            return _pickled(self.task.generate_problem(self.size - 1 or 2, 0), protocol)

    def accepts(self, instance: bytes, answer: Any) -> bool:
        self._complaints.flush()
        try:
            return bool(self.task.is_solution(pickle.loads(instance), revived(answer)))
        except Exception as error:  # Many checkers raise on an answer of the wrong form.
            logging.error("it raised %r", error)
            return False

    def check(self, instance: bytes, answer: Any, expected: Any) -> None:
        require(all_finite(answer) or not all_finite(expected), "it holds NaN or infinity")
        if self._weak:
            require_near(answer, expected, WEAK_CHECKER_RTOL)
        if not self.accepts(instance, answer):
            said = "".join(f": {record.getMessage()}" for record in self._complaints.buffer[:1])
            # Some checkers refuse their own reference on a few instances, which AlgoTune then skips.
            refusal = f"the task's checker refuses it{said[:_LONGEST_COMPLAINT]}"
            require(not self.accepts(instance, expected), refusal)
            require_near(answer, expected, WEAK_CHECKER_RTOL)


class Inputs:
    """The user's inputs function, from a source that stands alone."""

    def __init__(self, source: str, name: str, folder: str) -> None:
        from numba import cloudpickle

        forbid_caches()
        if os.path.isdir(folder):
            os.chdir(folder)
        with blamed(f"Loading {name}"):
            module = load(source, "numsearch_inputs")
        # The program gets the user's classes and functions by value, and not as its own copies of them,
        # just as the exported file will.
        cloudpickle.register_pickle_by_value(module)
        self._dumps: Callable[[Any], bytes] = cloudpickle.dumps
        self._name, self._make = name, getattr(module, name)

    def draw(self, seed: int, protocol: str) -> bytes:
        arguments = drawn_arguments(self._make, self._name, seed)
        with blamed(f"Copying what {self._name} returns"):
            return bytes(self._dumps(arguments))

    def varied(self, seed: int, label: str) -> bytes | None:
        """None if this variation does not apply."""
        arguments = drawn_arguments(self._make, self._name, seed)
        if label not in VARIATIONS:
            return self._dumps(arguments)
        try:
            # Copies share less than their originals, and so pickle differently.
            before, after = (self._dumps(make(arguments)) for make in (unvaried, VARIATIONS[label]))
        except Exception:  # The user's own classes may refuse such values.
            return None
        return None if before == after else after

    def nudged(self, instance: bytes, salt: int, wholes: bool) -> bytes:
        try:
            return self._dumps(nudged(pickle.loads(instance), salt, wholes))
        except Exception:
            return instance

    def sample(self, seed: int) -> str:
        return sample(drawn_arguments(self._make, self._name, seed))


def drawn_arguments(make: Callable[..., Any], name: str, seed: int) -> tuple[Any, ...]:
    random.seed(seed)
    np.random.seed(seed)
    with blamed(f"{name}(rng)"):
        arguments = make(np.random.default_rng(seed))
    if not isinstance(arguments, tuple):
        raise InputError(
            f"{name} must return a tuple of the function's arguments, not a value of type "
            f"{type(arguments).__name__}. For a single argument, write `return (x,)`."
        )
    return tuple(arguments)


@dataclass(frozen=True)
class OwnFunction(Elsewhere):
    """The user's function is the reference, both in its result and in what it leaves in its arguments."""

    rtol: float

    def draw_other_size(self, protocol: str) -> None:
        return None

    def check(self, instance: bytes, answer: Any, expected: Any) -> None:
        require_same_call(answer, expected, self.rtol)

    def varied(self, seed: int, label: str) -> bytes | None:
        return self.remote.call("Varying the inputs", "varied", seed, label)

    def nudged(self, instance: bytes, salt: int, wholes: bool) -> bytes:
        return self.remote.call("Varying the inputs", "nudged", instance, salt, wholes)


def require_same_call(answer: Any, expected: Any, rtol: float) -> None:
    """Each is a result, with the arguments as the call left them."""
    require(isinstance(answer, tuple) and len(answer) == 2, "it interfered with the timing")
    require_same(answer[0], expected[0], rtol)
    require_same(answer[1], expected[1], rtol, "after the call, arguments")


def forbid_caches() -> None:
    """Numba's `cache=True` would write beside the user's file, and fails for a source that has no file."""
    load_library(Policy())
