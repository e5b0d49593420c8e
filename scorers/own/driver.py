"""Runs in the sandbox, beside a program of the user's own problem."""

import os
import reprlib
import signal
import sys
from types import ModuleType
from typing import Any, NoReturn

if __name__ == "driver":
    sys.path.append(os.getcwd())  # The user's own modules are linked into the scratch folder.


def answers(program: ModuleType, entry: str, calls: list[Any]) -> list[Any]:
    function = getattr(program, entry)
    results = []
    for args, keywords in calls:
        try:
            results.append(function(*args, **keywords))
        except Exception as error:
            error.add_note(f"The call was {entry}({', '.join(map(reprlib.repr, args))}).")
            raise
    return results


def answers_of(_: ModuleType, source: str, entry: str, calls: list[Any], seconds: float) -> list[Any]:
    """The answers of a variant. A slow one raises, so that it does not end the child and the optimiser."""
    variant = sys.modules["variant"] = ModuleType("variant")
    variant.__file__ = "program.py"
    _limit_processor_time(seconds)
    try:
        exec(compile(source, variant.__file__, "exec"), variant.__dict__)
        return answers(variant, entry, calls)
    finally:
        _limit_processor_time(0)


def _limit_processor_time(seconds: float) -> None:
    def give_up(*_: object) -> NoReturn:
        raise TimeoutError

    if sys.platform != "win32":
        signal.signal(signal.SIGPROF, give_up)
        signal.setitimer(signal.ITIMER_PROF, seconds)
