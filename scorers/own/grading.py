"""Calls the user's `score`, and reads what it gives."""

import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from numsearch.core import InputError, ProgramFailed, Rejected
from numsearch.scorers.own.wording import CaseWording, place_of, public, shown, users_traceback

# A score has no known worst value. So a rejected case lies this many times the seed's largest score below
# every other: far enough that no gain on other cases makes up for it, and near enough to keep their digits.
_REJECTION = 1e6
# Where the seed has no score at all, there is no scale, and any answer must beat none.
_LOWEST = -1e100


@dataclass(frozen=True)
class Grade:
    """What the score made of one answer."""

    value: float | None
    """Signed so that higher is better. None if the answer was rejected."""
    text: str = ""


class Grader:
    def __init__(self, score: Callable[..., Any], minimise: bool, wording: CaseWording, alone: bool) -> None:
        """`alone`: the problem has one instance, so the score takes no case."""
        if not takes(score, 1 if alone else 2):
            raise InputError(
                f"The score{place_of(score)} must be a function of (answer, case) or "
                "(answer, case, time_ratio); or of (answer) alone, if the problem has no cases."
            )
        name = getattr(score, "__name__", "")
        self.name = name.replace("_", " ") if name.isidentifier() else "score"
        self.timed = "time_ratio" in inspect.signature(score).parameters
        self.sign = -1.0 if minimise else 1.0
        self._score, self._wording, self._alone = score, wording, alone

    def grade(self, answer: Any, case: Any, time_ratio: float = 1.0) -> Grade:
        extra = {"time_ratio": time_ratio} if self.timed else {}
        try:
            with np.errstate(all="ignore"):
                given = self._score(answer, **extra) if self._alone else self._score(answer, case, **extra)
        except Rejected as rejection:
            return Grade(None, public(str(rejection)))
        except Exception as error:
            told = self._wording.withholding(users_traceback(error), case)
            raise ProgramFailed(
                "answer", f"the score failed on the answer {shown(answer)}:\n{told}"
            ) from error
        has_text = isinstance(given, tuple) and len(given) == 2 and isinstance(given[1], str)
        value, text = given if has_text else (given, "")
        number = np.asarray(value if np.isscalar(value) or isinstance(value, np.ndarray) else None)
        if number.size != 1 or number.dtype.kind not in "biuf" or not math.isfinite(number.item()):
            raise ProgramFailed(
                "answer",
                f"the score{place_of(self._score)} must be one finite number, but is "
                f"{self._wording.withholding(shown(given), case)} "
                f"for the answer {shown(answer)} to {self._wording.case(case)}",
            )
        return Grade(self.sign * float(number.item()), public(text))


def takes(score: Callable[..., Any], count: int) -> bool:
    """Whether the score can be called with so many arguments, besides any `time_ratio`."""
    try:
        signature = inspect.signature(score)
        signature.bind(
            *[None] * count, **({"time_ratio": 1.0} if "time_ratio" in signature.parameters else {})
        )
    except (TypeError, ValueError):
        return False
    return True


def accepted(grades: Sequence[Grade]) -> np.ndarray:
    return np.array([grade.value for grade in grades if grade.value is not None])


def scores_of(grades: Sequence[Grade], of_seed: Sequence[Grade]) -> np.ndarray:
    """One number for each case, also for a rejected one."""
    known = accepted(of_seed)
    worst = known.min() - _REJECTION * (np.abs(known).max() or 1.0) if known.size else _LOWEST
    worst = accepted(grades).min(initial=max(worst, -np.finfo(float).max))
    return np.array([worst if grade.value is None else grade.value for grade in grades])


def holds_nan(answer: Any) -> bool:
    if isinstance(answer, Mapping | list | tuple):
        return any(map(holds_nan, answer.values() if isinstance(answer, Mapping) else answer))
    if hasattr(answer, "isna"):  # From pandas.
        return bool(answer.isna().to_numpy().any())
    values = answer.tocoo().data if sparse.issparse(answer) else answer
    return bool(np.any(values != values))
