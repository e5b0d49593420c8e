"""Turns the user's function into a program that stands alone, or says why it cannot be searched."""

import ast
import copy
import inspect
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from numsearch.core import InputError
from numsearch.problems.speedup import wording
from numsearch.programs.edit import with_imports
from numsearch.programs.importing import UserFiles, located
from numsearch.programs.loading import blamed, load
from numsearch.programs.scopes import globals_in
from numsearch.programs.source import imported_modules
from numsearch.scorers.speedup.agreement import Wrong
from numsearch.scorers.speedup.driver import OBJECT, described
from numsearch.scorers.speedup.examiners import Inputs, drawn_arguments, forbid_caches, require_same_call
from numsearch.scorers.speedup.remote import Remote

# Further inputs are tried for this long, to meet an error that only some of them cause.
_TRIAL_SECONDS, _TRIALS = 1.5, 30
_COPY = "numsearch_copy"


def facts(function: str, inputs: str, rtol: float, seed: int) -> dict[str, Any]:
    target, maker = located("--function", function), located("--inputs", inputs)
    label = f"{target[1]} in {target[0].name}"
    remote = Remote(Vetting, target, maker, rtol, seed)
    try:
        remote.call(f"Importing and calling {label}", "try_original")
        remote.call(f"Calling {label}", "repeat")
        found = remote.call(f"Calling {label}", "stand_alone")
    finally:
        remote.close()
    return {
        "kind": "function",
        "entry": target[1],
        "rtol": rtol,
        "replaces": label,
        "drawn_by": f"{maker[1]} in {maker[0].name}",
        "accepts": wording.tolerance(rtol, found["seed"]),
        **found,
    }


class Vetting:
    """Runs in a process of its own, since it imports the user's files."""

    def __init__(self, target: tuple[Path, str], maker: tuple[Path, str], rtol: float, seed: int) -> None:
        self._name, self._maker_name, self._rtol, self._seed = target[1], maker[1], rtol, seed
        self._folder = os.getcwd()
        forbid_caches()
        self._files = UserFiles()
        self._function, self._maker = self._files.function(*target)[1], self._files.function(*maker)[1]
        # Before any call can change the state of their modules.
        self._cut, self._cut_of_maker = self._files.standalone(*target), self._files.standalone(*maker)
        self._calls: list[tuple[tuple[Any, ...], Any]] = []
        self._seconds = 0.0

    def try_original(self) -> None:
        began = time.monotonic()
        while not self._calls or (len(self._calls) < _TRIALS and time.monotonic() - began < _TRIAL_SECONDS):
            arguments = drawn_arguments(self._maker, self._maker_name, self._seed + len(self._calls))
            self._check_fit(arguments)
            self._calls.append((arguments, self._answer(self._function, arguments)))
        self._seconds = (time.monotonic() - began) / len(self._calls)

    def repeat(self) -> None:
        arguments, first = self._calls[0]
        try:
            require_same_call(self._answer(self._function, arguments), first, self._rtol)
        except Wrong as error:
            raise InputError(
                f"{self._name} is not repeatable: on a second call with the same arguments, {error}. "
                "If it draws random numbers, pass it a seed or a Generator as an argument."
            ) from error

    def stand_alone(self) -> dict[str, Any]:
        """A cut of the user's modules that behaves as they do."""
        sources, cut = self._files.sources(), self._cut
        imports = "from numsearch.seeds.calling import with_callers_classes\n"
        seed = (
            f"{with_imports(cut, imports)}\n\n{self._name} = with_callers_classes({self._name}, globals())\n"
        )
        if not self._tests_classes(cut) and self._fault_in(cut) is None:
            seed = cut
        elif fault := self._fault_in(seed):
            raise InputError(
                f"{self._name} is not repeatable in a copy of its file: {fault}. It may rely on state "
                "left by earlier calls, or on modules that it reaches indirectly."
            )
        recipe = (self._cut_of_maker, self._maker_name, self._folder)
        Inputs(*recipe).draw(self._seed, "function")
        return {
            "seed": seed,
            "inputs": recipe,
            "files": self._files.data_files(),
            "folder": self._folder,
            "modules": self._files.modules_here(),
            "packages": sorted(
                {*sources, *(name for text in sources.values() for name in imported_modules(ast.parse(text)))}
            ),
            "seconds": self._seconds,
            "example": wording.outline(self._calls[0][0]),
        }

    def _check_fit(self, arguments: tuple[Any, ...]) -> None:
        try:
            signature = inspect.signature(self._function)
            signature.bind(*arguments)
        except TypeError as error:
            raise InputError(
                f"The {len(arguments)} arguments from {self._maker_name} do not fit "
                f"{self._name}{signature}: {error}."
            ) from error
        except ValueError:  # A compiled function may have no signature; calling it will tell.
            pass

    def _answer(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        with blamed(f"Copying what {self._maker_name} returns"):
            arguments = copy.deepcopy(arguments)
        with blamed(f"{self._name}, on the arguments from {self._maker_name},"):
            result = function(*arguments)
        try:
            if isinstance(result, Iterator):
                raise TypeError("an iterator does its work later, so return a list")
            return copy.deepcopy(described((result, arguments)))
        except (TypeError, RecursionError) as error:
            raise InputError(f"What {self._name} returns cannot be compared: {error}.") from error

    def _fault_in(self, source: str) -> str | None:
        try:
            with blamed("loading it"):
                function = getattr(load(source, _COPY), self._name)
            for arguments, expected in self._calls:
                require_same_call(self._answer(function, arguments), expected, self._rtol)
        except (Wrong, InputError) as error:
            return str(error)
        return None

    def _tests_classes(self, source: str) -> bool:
        """Whether the copy may ask if an argument belongs to one of the user's classes."""
        module = ast.parse(source)
        passed = {name for _, (_, arguments) in self._calls for name in _class_names(arguments)}
        classes = {s.name: s for s in module.body if isinstance(s, ast.ClassDef)}
        if passed.isdisjoint(classes):
            return False
        bases = (ast.unparse(base) for definition in classes.values() for base in definition.bases)
        tests = (node for node in ast.walk(module) if isinstance(node, ast.Call | ast.MatchClass))
        named = (
            globals_in(node)
            for node in tests
            if isinstance(node, ast.MatchClass) or "isinstance" in globals_in(node.func)
        )
        return any("Enum" in base for base in bases) or any(classes.keys() & names for names in named)


def _class_names(value: Any) -> Iterator[str]:
    """Those of the objects in a described value."""
    if isinstance(value, tuple) and value and value[0] is OBJECT:
        yield value[1]
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _class_names(item)
