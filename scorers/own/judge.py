"""The judge of a problem that has a `score` for each case."""

import ast
import operator
import re
import statistics
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from numsearch.core import Measurement, Problem, Program, ProgramFailed
from numsearch.programs.marks import mark_on
from numsearch.programs.moved import moved
from numsearch.programs.source import parse
from numsearch.scorers.charge import Charge
from numsearch.scorers.own.grading import Grade, Grader, accepted, holds_nan, scores_of
from numsearch.scorers.own.signature import Signature
from numsearch.scorers.own.wording import CaseWording, public, shown, users_traceback
from numsearch.scorers.repeats import Bar, noise_of, remark_on

DRIVER = "numsearch.scorers.own.driver"
NO_MARK = (
    "The rules left every number as it is, since none is marked. To let them tune one, end its line with "
    "`# tune` and start a new run. That mark on a `def` line frees the whole function."
)
_WORST_SHOWN = 5
_PRINTED_SHOWN = 1500
_STAGES_KEPT = 16
# A change in a case's score below this share of it is rounding, not a regression.
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Answered:
    """A program's answers to some cases, and what came of them."""

    answers: list[Any]
    seconds: float = 0.0
    printed: str = ""
    grades: tuple[Grade, ...] = ()
    noise: float = 0.0


class CaseJudge:
    """A program that raises on any case fails as a whole. Only the score can reject a single case."""

    alone = False

    def __init__(
        self, problem: Problem, places: Mapping[int, tuple[str, int]], remarks: tuple[str, ...]
    ) -> None:
        """`places` gives the user's file and line for a line of the seed."""
        assert problem.score is not None
        self.signature = Signature.of(problem.seed, problem.entry)
        self.wording = CaseWording(self.signature, problem.shown)
        self.grader = Grader(problem.score, problem.minimise, self.wording, self.alone)
        self._problem, self._places, self._remarks = problem, places, remarks
        # By the id of a case: the case, which keeps that id its own, the seed's grade, and if it gave NaN.
        self._of_seed: dict[int, tuple[Any, Grade, bool]] = {}
        self._latest: deque[tuple[str, list[Any], Answered]] = deque(maxlen=_STAGES_KEPT)
        self._bar = Bar()

    def __call__(self, program: Program, cases: list[Any]) -> Measurement:
        def measure() -> Measurement:
            return self._measurement(program, cases, self._answered(program, cases))

        return measure() if program.split == "train" else self._steadied(program, measure)

    def learn_seed(self, program: Program, cases: list[Any]) -> None:
        if unseen := [case for case in cases if id(case) not in self._of_seed]:
            self._remember(self._run(program.baseline, unseen).answers, unseen)

    def grades(self, answers: Any, cases: list[Any], time_ratio: float = 1.0) -> tuple[Grade, ...]:
        """`learn_seed` must have seen these cases."""
        _check_count(answers, cases)
        for answer, case in zip(answers, cases, strict=True):
            # A comparison with NaN is false, so a score could pass it by accident.
            if holds_nan(answer) and not self._of_seed[id(case)][2]:
                raise ProgramFailed("answer", f"it gave NaN for {self.wording.case(case)}")
        return tuple(self.grader.grade(*pair, time_ratio) for pair in zip(answers, cases, strict=True))

    def scores(self, grades: tuple[Grade, ...], cases: list[Any]) -> np.ndarray:
        """Signed so that higher is better."""
        return scores_of(grades, self._seed_grades(cases))

    def _steadied(self, program: Program, measure: Callable[[], Measurement]) -> Measurement:
        """A would-be leader or an export is measured again, since a program or a score may be random."""
        first, closing = measure(), program.split == "test"
        if self.grader.timed:  # Its noise is known.
            return first
        if first.score <= self._bar.score and not closing:
            return replace(first, noise=self._bar.noise)
        runs = self._bar.repeated(first, measure, lambda run: run.score)
        scores = [run.score for run in runs]
        score, noise = statistics.mean(scores), noise_of(scores)
        if not closing:
            self._bar.lift(score, noise)
        if not noise:
            return first
        figures = {
            label: statistics.mean(float(run.figures[label]) for run in runs if label in run.figures)
            for label, value in first.figures.items()
            if not isinstance(value, str)
        }
        remarks = (remark_on(len(runs), noise), *first.remarks) * closing
        return replace(first, score=score, noise=noise, figures={**first.figures, **figures}, remarks=remarks)

    def _answered(self, program: Program, cases: list[Any]) -> Answered:
        if program.source == self._problem.seed:
            run = self._run(program, cases)
            self._remember(run.answers, cases)
            return replace(run, grades=self._seed_grades(cases))
        self.learn_seed(program, cases)
        if self.grader.timed:
            return self._timed(program, cases)
        earlier = self._first_stage(program, cases)
        rest = cases[len(earlier.answers) :]
        run = self._run(program, rest)
        grades = earlier.grades + self.grades(run.answers, rest)
        run = replace(run, answers=earlier.answers + run.answers, grades=grades)
        if program.split == "train":
            self._latest.append((program.source, cases, run))
        return run

    def _timed(self, program: Program, cases: list[Any]) -> Answered:
        """The noise is what the score would lose if the program had merely been lucky in its timing."""
        run = self._run(program, cases)
        charge = Charge.timed(run.seconds, self._run(program.baseline, cases).seconds)
        grades, unlucky = (
            self.grades(run.answers, cases, 2 ** (charge.doublings + more)) for more in (0, charge.noise)
        )
        noise = np.mean(self.scores(grades, cases) - self.scores(unlucky, cases))
        return replace(run, grades=grades, noise=abs(float(noise)))

    def _first_stage(self, program: Program, cases: list[Any]) -> Answered:
        """For the leading cases, if screening has just run them."""
        for source, few, run in list(self._latest):
            if source == program.source and len(few) < len(cases) and all(map(operator.is_, few, cases)):
                return run
        return Answered([])

    def _seed_grades(self, cases: list[Any]) -> tuple[Grade, ...]:
        return tuple(self._of_seed[id(case)][1] for case in cases)

    def _remember(self, answers: list[Any], cases: list[Any]) -> None:
        for answer, case in zip(answers, cases, strict=True):
            self._of_seed[id(case)] = (case, self.grader.grade(answer, case), holds_nan(answer))

    def _run(self, program: Program, cases: list[Any]) -> Answered:
        entry, calls = self._problem.entry, [self.signature.call(case) for case in cases]
        try:
            with program.start(DRIVER) as process:
                if self.grader.timed and not self.alone:  # The first call may compile.
                    process.call("answers", entry, calls[:1])
                began = process.cpu_seconds()
                answers = process.call("answers", entry, calls)
                seconds = process.cpu_seconds() - began
                printed = public(process.printed().strip())[-_PRINTED_SHOWN:]
        except ProgramFailed as error:
            detail = error.failure.detail
            if program.source == self._problem.seed:
                detail = self._in_users_terms(detail)
            raise ProgramFailed(error.failure.kind, public(detail)) from error
        _check_count(answers, cases)
        return Answered(answers, seconds, printed)

    def _in_users_terms(self, detail: str) -> str:
        def place(match: re.Match[str]) -> str:
            return 'File "{}", line {}'.format(*self._places.get(int(match[1]), ("the seed", match[1])))

        detail = re.sub(r'File "program\.py", line (\d+)', place, detail)
        if re.search(r"PermissionError|FileNotFoundError", detail):
            detail += "\nA program may use only what the problem declares in `files` and `programs`."
        return detail

    def _measurement(self, program: Program, cases: list[Any], run: Answered) -> Measurement:
        scores, before = self.scores(run.grades, cases), self.scores(self._seed_grades(cases), cases)
        measured = Measurement(
            float(np.sum(scores / len(scores))),
            regressions=self._regressions(scores, before),
            figures=self._figures(run),
            features=self._features(program.source, run.answers, float(np.mean(scores > before))),
            noise=run.noise,
        )
        if program.split != "test":
            printed = [f"It printed:\n{run.printed}"] * bool(run.printed)
            return replace(measured, feedback="\n".join([*self._feedback(run, cases, scores), *printed]))
        drawn = [np.nan if grade.value is None else grade.value for grade in run.grades]
        return replace(
            measured,
            figures={**measured.figures, "time for a case (ms)": 1000 * run.seconds / len(cases)},
            remarks=(*self._what_moved(program), *self._remarks),
            evidence={"scores": self.grader.sign * np.array(drawn)},
        )

    def _figures(self, run: Answered) -> dict[str, float | str]:
        values, sign = accepted(run.grades), self.grader.sign
        figures: dict[str, float | str] = {}
        if values.size:
            figures[f"mean {self.grader.name}"] = sign * float(np.sum(values / len(values)))
            figures["worst case"] = sign * float(values.min())
        if rejected := len(run.grades) - len(values):
            figures["rejected cases, left out of the mean"] = rejected
        return figures

    def _feedback(self, run: Answered, cases: list[Any], scores: np.ndarray) -> list[str]:
        figures = "; ".join(f"{label}: {value:.6g}" for label, value in self._figures(run).items())
        worst = (
            f"- {self.wording.case(cases[n])} gives {shown(run.answers[n])}, "
            f"which {self._told(run.grades[n])}"
            for n in np.argsort(scores)[:_WORST_SHOWN]
        )
        return [f"{figures}. The worst cases:", *worst]

    def _told(self, grade: Grade) -> str:
        verdict = "is rejected" if grade.value is None else f"scores {self.grader.sign * grade.value:.12g}"
        return f"{verdict}: {grade.text}" if grade.text else f"{verdict}."

    def _what_moved(self, program: Program) -> list[str]:
        seed = self._problem.seed
        if changes := moved(seed, program.source):
            return [f"What moved: {'; '.join(changes)}."]
        marked = any(mark_on(line) is not None for line in seed.splitlines())
        return [] if marked or program.foreign or self._problem.rules else [NO_MARK]

    def _regressions(self, scores: np.ndarray, before: np.ndarray) -> int:
        if self._problem.good_enough is None:
            return int(np.sum(scores < before - _ROUNDING * np.abs(before)))
        bar = self.grader.sign * self._problem.good_enough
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
                "answer", f"`features` must give numbers by name:\n{public(users_traceback(error))}"
            ) from error


def _check_count(answers: Any, cases: list[Any]) -> None:
    if not isinstance(answers, list) or len(answers) != len(cases):
        raise ProgramFailed("answer", "it did not give one answer for each case")
