"""Tunes a program's constants on the training cases, with an optimiser from scipy.

The optimiser runs beside the judge, and one child runs all the variants, so the answers stay outside.
"""

import contextlib
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from numsearch.core import Problem, Process, Program, ProgramFailed
from numsearch.problems.own.constants import with_values
from numsearch.programs.marks import Range, Setting
from numsearch.scorers.own.judge import DRIVER, CaseJudge

METHODS = ("least squares", "Nelder-Mead", "Powell")
# One attempt starts no evaluation after this much processor time, whatever `Problem.tuning` still allows.
_SECONDS = 10.0
# Large enough for its square to dwarf any real residual's, and small enough for that square to be finite.
_FAILED = 1e100


class _Spent(Exception):
    """Stops scipy's optimiser."""


@dataclass(frozen=True)
class Tuning:
    """A job for `Attempt.experiment`."""

    constants: tuple[Setting, ...]
    method: str
    logarithmic: bool
    """Move each constant by factors, which keeps its sign and suits rates and tolerances."""

    def __call__(self, problem: Problem, program: Program) -> tuple[str, list[float]]:
        """The method that was used, and the best values that it found."""
        judge, cases = problem.judge, problem.cases.train
        assert isinstance(judge, CaseJudge)
        judge.learn_seed(program, cases)
        method = self.method
        with program.start(DRIVER) as process, np.errstate(all="ignore"):
            trials = _Trials(judge, process, program.source, self.constants, cases, problem.tuning)
            with contextlib.suppress(_Spent):
                start = trials.scores(trials.best)
                if start is not None:
                    # Only scores that are errors, with 0 as the best, can be read as squared residuals.
                    method = (
                        METHODS[1] if method == METHODS[0] and (start.max() > 0 or judge.alone) else method
                    )
                    self._optimise(trials, method, start)
            trials.round_off()
        return method, trials.best

    def _optimise(self, trials: "_Trials", method: str, start: np.ndarray) -> None:
        from scipy import optimize

        origin = list(trials.best)
        free = [index for index in range(len(origin)) if _matters(trials, origin, index, start)]
        scale = abs(start.mean()) or 1.0

        def scores(x: np.ndarray) -> np.ndarray | None:
            values = list(origin)
            for index, step in zip(free, x - 1, strict=True):
                value, allowed = origin[index], self.constants[index].allowed
                small = abs(value) < 1e-3
                by_factor = value and (
                    allowed.log if isinstance(allowed, Range) else self.logarithmic or small
                )
                values[index] = float(value * np.exp(step) if by_factor else value + step * (abs(value) or 1))
            return trials.scores(values)

        def loss(x: np.ndarray) -> float:
            return _FAILED if (found := scores(x)) is None else min(-found.mean() / scale, _FAILED)

        def residuals(x: np.ndarray) -> np.ndarray:
            found = scores(x)
            return np.sqrt(
                np.full(len(start), _FAILED) if found is None else np.clip(-found / scale, 0, _FAILED)
            )

        # Starting from ones gives scipy's relative steps and first trust region a sensible size.
        ones = np.ones(len(free))
        if free and method == METHODS[0]:
            optimize.least_squares(residuals, ones, diff_step=1e-6)
        elif free:
            simplex = np.vstack([ones, ones + 0.25 * np.eye(len(free))])
            options = {"initial_simplex": simplex, "adaptive": len(free) > 2, "xatol": 1e-7, "fatol": 1e-9}
            optimize.minimize(loss, ones, method=method, options=options if method == METHODS[1] else None)


def _matters(trials: "_Trials", origin: list[float], index: int, start: np.ndarray) -> bool:
    """Whether a constant may take a fractional value, and changes any score when it does."""
    if trials.constants[index].allowed:
        return True
    moved = list(origin)
    moved[index] = origin[index] * 1.0625 or 0.0625
    found = trials.scores(moved)
    return isinstance(origin[index], float) if found is None else not np.array_equal(found, start)


class _Trials:
    """Runs variants of a program within a budget, and keeps the best."""

    def __init__(
        self,
        judge: CaseJudge,
        process: Process,
        source: str,
        constants: Sequence[Setting],
        cases: list[Any],
        evaluations: int,
    ) -> None:
        self.best = [constant.value for constant in constants]
        self._best_score = self._first_score = -np.inf
        self._judge = judge
        self._process = process
        self._source = source
        self.constants = constants
        self._cases = cases
        self._calls = [judge.signature.call(case) for case in cases]
        self._left = evaluations
        self._began = self._seconds()
        self._patience = 0.0

    def scores(self, values: list[float]) -> np.ndarray | None:
        """Each case's score, or None if the variant fails."""
        self._left -= 1
        if self._left < 0 or self._seconds() - self._began > _SECONDS:
            raise _Spent
        if not np.isfinite(np.array(values, float)).all():
            return None
        values = list(map(Setting.within, self.constants, values))
        found = self._run(values)
        if found is not None and not self._patience:
            self._first_score = found.mean()
            self._patience = 1 + 10 * (self._seconds() - self._began)
        if found is not None and found.mean() > self._best_score:
            self.best, self._best_score = values, found.mean()
        return found

    def round_off(self) -> None:
        """Keep only the digits that earn their place."""
        if self._best_score <= self._first_score:
            return
        slack = 1e-3 * min(self._best_score - self._first_score, abs(self._best_score))
        with contextlib.suppress(_Spent):
            for digits in (4, 7, 11):
                rounded = [
                    value if value == constant.value else float(f"{value:.{digits}g}")
                    for value, constant in zip(self.best, self.constants, strict=True)
                ]
                found = self._run(rounded)
                if found is not None and found.mean() >= self._best_score - slack:
                    self.best = rounded
                    return

    def _seconds(self) -> float:
        """The processor time of the variants and of the score, which does not grow with the load."""
        return self._process.cpu_seconds() + time.thread_time()

    def _run(self, values: list[float]) -> np.ndarray | None:
        source = with_values(self._source, self.constants, values)
        try:
            entry = self._judge.signature.entry
            answers = self._process.call("answers_of", source, entry, self._calls, self._patience)
            return self._judge.scores(self._judge.grades(answers, self._cases), self._cases)
        except ProgramFailed as error:
            if error.failure.kind not in ("error", "answer"):  # The child is gone.
                raise _Spent from error
            return None
