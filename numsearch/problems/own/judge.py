"""The judge of a problem that has a `score` for each case."""

import ast
import inspect
import math
import operator
import re
import reprlib
import time
import traceback
from collections import deque
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from numsearch.core import InputError, Measurement, Problem, Program, ProgramFailed
from numsearch.problems.own.cases import Signature
from numsearch.problems.own.extract import Seed
from numsearch.programs.source import parse

DRIVER = "numsearch.problems.own.driver"
_WORST_SHOWN = 5
_STAGES_KEPT = 16
# A change in a case's score below this share of it is rounding, not a regression.
_ROUNDING = 1e-9


class CaseJudge:
    """A program that fails on any case fails as a whole, since a user's score has no known worst value."""

    def __init__(self, problem: Problem, seed: Seed, remarks: tuple[str, ...] = ()) -> None:
        assert problem.score is not None
        self.signature = Signature.of(seed.source, problem.entry)
        self.timed = _takes_time(problem.score)
        self.sign = -1.0 if problem.minimise else 1.0
        self._problem = problem
        self._score = problem.score
        self._seed = seed
        self._remarks = remarks
        # By the id of a case: the case, which keeps that id its own, the seed's score, and if it gave NaN.
        self._of_seed: dict[int, tuple[Any, float, bool]] = {}
        self._latest: deque[tuple[str, list[Any], list[Any], np.ndarray]] = deque(maxlen=_STAGES_KEPT)

    def __call__(self, program: Program, cases: list[Any]) -> Measurement:
        if program.source == self._seed.source:
            answers, seconds = self._run(program, cases)
            scores = self._remember(answers, cases)
            return self._measurement(program, cases, answers, scores, scores, seconds)
        done, earlier, earlier_scores = self._first_stage(program, cases)
        answers, seconds = self._run(program, cases[done:])
        ratio = seconds / self._run(program.baseline, cases)[1] if self.timed else 1.0
        before = self.seed_scores(program, cases)
        scores = np.append(earlier_scores, self.scores(answers, cases[done:], ratio))
        if program.split == "train" and not self.timed:
            self._latest.append((program.source, cases, earlier + answers, scores))
        return self._measurement(program, cases, earlier + answers, scores, before, seconds)

    def _first_stage(self, program: Program, cases: list[Any]) -> tuple[int, list[Any], np.ndarray]:
        """How many of the leading cases screening has just run, with their answers and scores."""
        for source, few, answers, scores in list(self._latest):
            if source == program.source and len(few) < len(cases) and all(map(operator.is_, few, cases)):
                return len(few), answers, scores
        return 0, [], np.zeros(0)

    def seed_scores(self, program: Program, cases: list[Any]) -> np.ndarray:
        if unseen := [case for case in cases if id(case) not in self._of_seed]:
            self._remember(self._run(program.baseline, unseen)[0], unseen)
        return np.array([self._of_seed[id(case)][1] for case in cases])

    def scores(self, answers: Any, cases: list[Any], time_ratio: float = 1.0) -> np.ndarray:
        """The user's scores, signed so that higher is better. `seed_scores` must have seen these cases."""
        _check_count(answers, cases)
        for answer, case in zip(answers, cases, strict=True):
            # A comparison with NaN is false, so a score could pass it by accident.
            if _holds_nan(answer) and not self._of_seed[id(case)][2]:
                raise ProgramFailed("answer", f"it gave NaN for {_shown(case)}")
        return np.array([self._one(*pair, time_ratio) for pair in zip(answers, cases, strict=True)])

    def _remember(self, answers: list[Any], cases: list[Any]) -> np.ndarray:
        scores = [self._one(answer, case, 1.0) for answer, case in zip(answers, cases, strict=True)]
        for answer, case, score in zip(answers, cases, scores, strict=True):
            self._of_seed[id(case)] = (case, score, _holds_nan(answer))
        return np.array(scores)

    def _run(self, program: Program, cases: list[Any]) -> tuple[list[Any], float]:
        calls = [self.signature.call(case) for case in cases]
        try:
            with program.start(DRIVER) as process:
                if self.timed:  # The first call may compile.
                    process.call("answers", self._problem.entry, calls[:1])
                # The time of an outside program is not on its parent's clock.
                clock = time.perf_counter if self._problem.programs else process.cpu_seconds
                began = clock()
                answers = process.call("answers", self._problem.entry, calls)
                seconds = max(clock() - began, 1e-9)
        except ProgramFailed as error:
            if program.source != self._seed.source:
                raise
            raise ProgramFailed(error.failure.kind, self._in_users_terms(error.failure.detail)) from error
        _check_count(answers, cases)
        return answers, seconds

    def _in_users_terms(self, detail: str) -> str:
        def place(match: re.Match[str]) -> str:
            return 'File "{}", line {}'.format(*self._seed.places.get(int(match[1]), ("the seed", match[1])))

        detail = re.sub(r'File "program\.py", line (\d+)', place, detail)
        if re.search(r"PermissionError|FileNotFoundError", detail):
            detail += "\nA program may use only what the problem declares in `files` and `programs`."
        return detail

    def _one(self, answer: Any, case: Any, time_ratio: float) -> float:
        extra = {"time_ratio": time_ratio} if self.timed else {}
        try:
            with np.errstate(all="ignore"):
                value = self._score(answer, case, **extra)
        except Exception as error:
            raise ProgramFailed(
                "answer", f"the score failed on the answer {_shown(answer)}:\n{users_traceback(error)}"
            ) from error
        number = np.asarray(value if np.isscalar(value) or isinstance(value, np.ndarray) else None)
        if number.size != 1 or number.dtype.kind not in "biuf" or not math.isfinite(number.item()):
            raise ProgramFailed(
                "answer",
                f"the score{_place_of(self._score)} must be one finite number, but is {_shown(value)} "
                f"for the answer {_shown(answer)} to {_shown(case)}",
            )
        return self.sign * float(number.item())

    def _measurement(
        self,
        program: Program,
        cases: list[Any],
        answers: list[Any],
        scores: np.ndarray,
        before: np.ndarray,
        seconds: float,
    ) -> Measurement:
        mean = float(np.sum(scores / len(scores)))
        name = getattr(self._score, "__name__", "")
        name = name.replace("_", " ") if name.isidentifier() else "score"
        figures = {f"mean {name}": self.sign * mean, "worst case": self.sign * float(scores.min())}
        worst = [
            f"- {_shown(cases[i])}: the answer {_shown(answers[i])} scores {self.sign * scores[i]:.6g}"
            for i in np.argsort(scores)[:_WORST_SHOWN]
        ]
        testing = program.split == "test"
        return Measurement(
            mean,
            regressions=self._regressions(scores, before),
            figures=figures | ({"time for a case (ms)": 1000 * seconds / len(cases)} if testing else {}),
            remarks=self._remarks if testing else (),
            feedback="\n".join([f"The mean {name} is {self.sign * mean:.6g}. The worst cases:", *worst]),
            evidence={"scores": self.sign * scores} if testing else {},
            features=self._features(program.source, answers, float(np.mean(scores > before))),
        )

    def _regressions(self, scores: np.ndarray, before: np.ndarray) -> int:
        if self._problem.good_enough is None:
            return int(np.sum(scores < before - _ROUNDING * np.abs(before)))
        bar = self.sign * self._problem.good_enough
        return int(np.sum((before >= bar) & (scores < bar)))

    def _features(self, source: str, answers: list[Any], improved: float) -> dict[str, float]:
        if self._problem.features is None:
            return {"size": float(len(list(ast.walk(parse(source))))), "share of cases improved": improved}
        try:
            return {
                str(name): float(value) for name, value in self._problem.features(source, answers).items()
            }
        except Exception as error:
            raise ProgramFailed(
                "answer", f"`features` must give numbers by name:\n{users_traceback(error)}"
            ) from error


def draw_scores(figure: Any, baseline: Measurement, winner: Measurement) -> None:
    axes = figure.add_subplot()
    order = np.argsort(baseline.evidence["scores"])
    for label, measured in (("seed", baseline), ("winner", winner)):
        axes.plot(measured.evidence["scores"][order], ".", label=label)
    if all(measured.evidence["scores"].min() > 0 for measured in (baseline, winner)):
        axes.set_yscale("log")
    axes.set(xlabel="test cases, in order of the seed's score", ylabel="score")
    axes.legend()


def users_traceback(error: BaseException) -> str:
    """The frames in the first file that our code called, and the error."""
    frames = traceback.extract_tb(error.__traceback__)[1:]
    own = [frame for frame in frames if frame.filename == frames[0].filename]
    return "".join([*traceback.format_list(own[-5:]), *traceback.format_exception_only(error)]).rstrip()


def _takes_time(score: Callable[..., float]) -> bool:
    try:
        signature = inspect.signature(score)
        timed = "time_ratio" in signature.parameters
        signature.bind(None, None, **({"time_ratio": 1.0} if timed else {}))
    except (TypeError, ValueError) as error:
        raise InputError(
            f"The score{_place_of(score)} must be a function of (answer, case) or (answer, case, time_ratio)."
        ) from error
    return timed


def _place_of(function: Any) -> str:
    code = getattr(function, "__code__", None)
    return f' (File "{code.co_filename}", line {code.co_firstlineno})' if code else ""


def _check_count(answers: Any, cases: list[Any]) -> None:
    if not isinstance(answers, list) or len(answers) != len(cases):
        raise ProgramFailed("answer", "it did not give one answer for each case")


def _holds_nan(answer: Any) -> bool:
    if isinstance(answer, Mapping | list | tuple):
        return any(map(_holds_nan, answer.values() if isinstance(answer, Mapping) else answer))
    return bool(np.any(answer != answer) if isinstance(answer, np.ndarray) else answer != answer)


def _shown(value: Any) -> str:
    short = reprlib.Repr()
    short.maxdict, short.maxother = 12, 120
    return re.sub(r"np\.\w+\(([^()]*)\)", r"\1", short.repr(value))
