"""Looks for a call on which a program does not do what the user's function does."""

import contextlib
import io
import random
import re
from operator import itemgetter
from typing import Any

import numpy as np

from numsearch.core import Process, Program, ProgramFailed
from numsearch.programs.source import imported_modules, parse
from numsearch.scorers.speedup import driver
from numsearch.scorers.speedup.agreement import Doubt, Wrong, require, require_same
from numsearch.scorers.speedup.examiners import OwnFunction
from numsearch.scorers.speedup.variations import SINGLE, VARIATIONS

_AS_DRAWN = "arguments as they are drawn"
_ORDINARY_CALLS, _NUDGES, _MOST_NUDGES = 2, 5, 40
_SINGLE_RTOL = 1e-4
# The original may never end on odd arguments. It gets this many times its first call, and a second.
_PATIENCE = 4
# A fifth-order method takes ten times the steps for the tighter run.
_TIGHTER_PATIENCE = 10
_MOVED_STEPS = 100
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
SOLVERS = re.compile(rf"\b({'|'.join(driver.TOLERANCES)}|minimize_scalar|fminbound)\b")
_CLOCKS = {"datetime", "time", "timeit", "tqdm"}
_PARTS = {
    "result": "the result",
    "arguments": "after the call, arguments",
    "printed": "the printed text",
    "files": "the written files",
}


class Trials(contextlib.ExitStack):
    """Single calls of a program and of the original, which is started again whenever one ends it."""

    def __init__(self, examiner: OwnFunction, entry: str, original: Program) -> None:
        super().__init__()
        self._examiner, self._entry, self._original = examiner, entry, original
        self._seconds = 0.0  # No limit, for the arguments that are drawn.
        self._reads_clock = not _CLOCKS.isdisjoint(imported_modules(parse(original.source)))
        self._has_tolerances = SOLVERS.search(original.source) is not None
        self._process: Process | None = None

    def run(self, program: Process, first_seconds: float) -> int:
        """Raises `Wrong` at the first difference. Returns how many calls were compared."""
        self._seconds = 1 + _PATIENCE * first_seconds
        rng, compared = random.SystemRandom(), 0
        for label in (*[_AS_DRAWN] * _ORDINARY_CALLS, *VARIATIONS):
            instance = self._examiner.varied(rng.getrandbits(31), label)
            if instance is None or (expected := self._expected(instance)) is None:
                continue
            try:
                compared += self._compare(program, instance, expected, label)
            except (Wrong, ProgramFailed) as error:
                raise Wrong(f"given {label}, {error}") from error
        return compared

    def excuses(self, instance: bytes, answer: Any, expected: Any) -> bool:
        """Whether a timed answer that differs lies within the error of the original's solver."""
        if not (self._has_tolerances and isinstance(answer, tuple) and len(answer) == 2):
            return False
        found, wanted = (
            {"raised": "", "result": each[0], "arguments": each[1]} for each in (answer, expected)
        )
        rtol = self._examiner.rtol
        if _agree(found, wanted, rtol, Doubt(tighter=self._tighter(instance, wanted))):
            return True
        # Rounding moves a solver's steps and a minimum's place. Chaos moves a result further.
        return self._is_by_moved_steps(instance, found, wanted, rtol)

    def _is_by_moved_steps(self, instance: bytes, found: Any, wanted: Any, rtol: float) -> bool:
        """A first step is chosen from rounding noise, which a few nudges often leave as it was."""
        return _agree(found, wanted, _MOVED_STEPS * rtol, None) and any(
            _agree(found, wanted, rtol, Doubt(self._nearby(instance, wanted, count)))
            for count in (_NUDGES, _MOST_NUDGES)
        )

    def _compare(self, program: Process, instance: bytes, expected: dict[str, Any], label: str) -> bool:
        """False if the original is too unsteady on this instance for a verdict."""
        found = self._readable(program.call("trial", self._entry, instance, 0.0))
        rtol = max(self._examiner.rtol, _SINGLE_RTOL * (label == SINGLE))
        if _agree(found, expected, rtol, Doubt()):
            return True
        # Only now is it worth finding out which digits of the original's own answer are uncertain.
        tighter = self._tighter(instance, expected)
        if tighter and _agree(found, expected, rtol, Doubt(tighter=tighter)):
            return True
        if self._has_tolerances and self._is_by_moved_steps(instance, found, expected, rtol):
            return True
        nearby = self._nearby(instance, expected, _NUDGES)
        if len(nearby) < _NUDGES:
            return False
        if not _agree(found, expected, rtol, Doubt(nearby, tighter)):
            # A frequency of 4e8 may be all that an entry depends on. Where moving it does more than rounding
            # would, it was a count.
            further = self._nearby(instance, expected, _NUDGES, wholes=True)
            nearby += [each for each in further if _agree(each, expected, rtol, None)]
            _require_same_effects(found, expected, rtol, Doubt(nearby, tighter))
        return True

    def _nearby(
        self, instance: bytes, expected: dict[str, Any], count: int, wholes: bool = False
    ) -> list[dict[str, Any]]:
        nudged = (self._expected(self._examiner.nudged(instance, salt, wholes)) for salt in range(count))
        return [each for each in nudged if each is not None and _has_same_form(each, expected)]

    def _tighter(self, instance: bytes, expected: dict[str, Any]) -> list[dict[str, Any]]:
        tight = self._has_tolerances and self._expected(instance, "tighter_trial", _TIGHTER_PATIENCE)
        return [tight] if tight and _has_same_form(tight, expected) else []

    def _expected(self, instance: bytes, how: str = "trial", patience: int = 1) -> dict[str, Any] | None:
        if self._process is None:
            self._process = self.enter_context(self._original.start(driver.__name__))
        try:
            effects = self._process.call(how, self._entry, instance, patience * self._seconds)
            # When `odeint` gives up, its result holds whatever was in the memory.
            return None if effects["gave up"] else self._readable(effects)
        except ProgramFailed:
            self.close()
            self._process = None
            return None

    def _readable(self, effects: Any) -> dict[str, Any]:
        try:
            files = {name: self._contents(data) for name, data in effects["files"].items()}
            parts = {part: effects[part] for part in ("raised", "result", "arguments")}
            return {**parts, "printed": self._words(effects["printed"]), "files": files}
        except (TypeError, LookupError, AttributeError) as error:
            raise Wrong("it interfered with the check") from error

    def _words(self, text: str) -> dict[str, Any]:
        """The numbers in a text may differ as others do, and freely if they can be times."""
        found = [] if self._reads_clock else [float(number) for number in _NUMBER.findall(text)]
        return {"words": " ".join(_NUMBER.sub(" # ", text).split()), "numbers": np.array(found)}

    def _contents(self, data: bytes) -> Any:
        """Of a text or an array. Any other file only has to exist."""
        try:
            return np.load(io.BytesIO(data)) if data.startswith(b"\x93NUMPY") else self._words(data.decode())
        except ValueError:
            return None


def _require_same_effects(
    found: dict[str, Any], expected: dict[str, Any], rtol: float, doubt: Doubt | None
) -> None:
    raised = [f"raises {each['raised']}" if each["raised"] else "returns" for each in (found, expected)]
    require(raised[0] == raised[1], f"it {raised[0]} where the original {raised[1]}")
    for part in () if expected["raised"] else filter(expected.__contains__, _PARTS):
        require_same(found[part], expected[part], rtol, _PARTS[part], doubt and doubt.of(itemgetter(part)))


def _agree(found: dict[str, Any], expected: dict[str, Any], rtol: float, doubt: Doubt | None) -> bool:
    try:
        _require_same_effects(found, expected, rtol, doubt)
    except Wrong:
        return False
    return True


def _has_same_form(other: dict[str, Any], expected: dict[str, Any]) -> bool:
    return _agree(other, expected, np.inf, None)
