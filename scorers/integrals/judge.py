"""Judges a `quad` by its correct digits, the honesty of its error estimates, and its evaluations."""

import math
import statistics
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

from numsearch.core import Measurement, Program, ProgramFailed
from numsearch.scorers.charge import Charge

DRIVER = "numsearch.scorers.integrals.driver"
MOST_DIGITS = 10.0
"""The export's default tolerance is 1e-9, so more than this would reward work that nobody asked for."""
ACCURATE, ROUGHLY_RIGHT = 1e-8, 0.03
PUBLISHED_FLOOR = -20.0
"""The published score of a case with no finite answer, and the least of any: an error of 5e8."""
SILENT_PENALTY, FALSE_ALARM_PENALTY = 3.0, 1.0
CASE_LIMITS = (5_000_000, 10.0)
"""Evaluations and processor seconds for one integral."""


class Case(TypedDict):
    label: str
    terms: list[float | str]
    a: float
    b: float
    value: float | None
    """None if the integral diverges."""
    options: dict[str, Any]


@dataclass(frozen=True)
class Answer:
    """What a program made of one case."""

    truth: float | None
    value: float
    abserr: float
    warned: bool
    evaluations: int
    fault: str

    @property
    def error(self) -> float:
        """Relative, but absolute where the integral is 0. A divergent integral is right if it warned."""
        if self.truth is None:
            return 0.0 if self.warned else math.inf
        error = abs(self.value - self.truth) / (abs(self.truth) or 1.0)
        return error if math.isfinite(error) else math.inf

    @property
    def digits(self) -> float:
        return min(max(-math.log10(max(self.error, 1e-300)), 0.0), MOST_DIGITS)

    @property
    def silent(self) -> bool:
        """It is wrong, and neither a warning nor an abserr of a tenth of the true error says so."""
        if self.warned or self.error <= ACCURATE:
            return False
        return self.truth is None or not self.abserr >= abs(self.value - self.truth) / 10

    @property
    def false_alarm(self) -> bool:
        return self.warned and self.truth is not None and self.error <= ACCURATE

    @property
    def merit(self) -> float:
        return self.digits - SILENT_PENALTY * self.silent - FALSE_ALARM_PENALTY * self.false_alarm

    @property
    def published(self) -> float:
        return max(-math.log1p(self.error), PUBLISHED_FLOOR)


def checked(case: Case, reply: Any) -> Answer:
    """A driver's reply, which the candidate could have forged."""
    kinds = (float, float, bool, int, str)
    if not (isinstance(reply, tuple | list) and tuple(map(type, reply)) == kinds):
        raise ProgramFailed("answer", "it tampered with the code that calls quad")
    value, abserr, warned, evaluations, fault = reply
    return Answer(case["value"], value, abserr, warned, min(max(evaluations, 0), CASE_LIMITS[0]), fault[:200])


@dataclass(frozen=True)
class _Answers:
    answers: list[Answer]
    seconds: float


def _run(program: Program, cases: Sequence[Case], complete: bool) -> _Answers:
    with program.start(DRIVER) as process:
        before = process.cpu_seconds()
        answers = [
            checked(case, process.call("solve", *_question(case), CASE_LIMITS, complete)) for case in cases
        ]
        seconds = process.cpu_seconds() - before
    if all(answer.fault for answer in answers) and program.source != program.baseline.source:
        raise ProgramFailed("error", f"quad failed on every integral, first with {answers[0].fault}")
    return _Answers(answers, seconds)


def _question(case: Case) -> tuple[Any, ...]:
    return case["terms"], case["a"], case["b"], case["options"]


class IntegralJudge:
    """A `Problem.judge`. It runs the baseline once for each split.

    `is_plain` tells from its source whether a program's `quad` takes just (func, a, b).
    """

    def __init__(self, is_plain: Callable[[str], bool], remarks: Sequence[str] = ()) -> None:
        self._is_plain = is_plain
        self._remarks = tuple(remarks)
        self._baselines: dict[str, _Answers] = {}

    def answers(self, program: Program, cases: Sequence[Case]) -> list[Answer]:
        """Of a program as the search holds it."""
        return _run(program, cases, self._is_plain(program.source)).answers

    def __call__(self, program: Program, cases: Sequence[Case]) -> Measurement:
        key = repr(cases)
        if key not in self._baselines:
            self._baselines[key] = _run(program.baseline, cases, complete=False)
        baseline = self._baselines[key]
        complete = program.split != "test" and self._is_plain(program.source)
        run = baseline if program.source == program.baseline.source else _run(program, cases, complete)
        answers = run.answers
        charge = Charge(_doublings(answers))
        if program.foreign:
            charge = Charge.timed(run.seconds, baseline.seconds, _doublings(baseline.answers))
        regressions = sum(
            before.error <= ACCURATE < after.error
            for before, after in zip(baseline.answers, answers, strict=True)
        )
        measured = Measurement(
            score=statistics.fmean(answer.merit for answer in answers),
            regressions=regressions,
            figures=figures(answers),
            remarks=self._remarks,
            feedback=_feedback(cases, answers),
            evidence=_evidence(cases, answers, labelled=program.split == "test"),
            features={
                "decades of evaluations": charge.doublings * math.log10(2),
                "warnings": sum(a.warned for a in answers),
            },
        )
        return charge.on(measured)


def _doublings(answers: Sequence[Answer]) -> float:
    return statistics.fmean(math.log2(max(answer.evaluations, 1)) for answer in answers)


def figures(answers: Sequence[Answer]) -> dict[str, float | str]:
    convergent = [answer for answer in answers if answer.truth is not None]
    divergent = [answer for answer in answers if answer.truth is None]
    rows: dict[str, float | str] = {}
    if convergent:
        rows = {
            f"correct digits, of {MOST_DIGITS:g}": statistics.fmean(a.digits for a in convergent),
            "published score": statistics.fmean(a.published for a in convergent),
            "within 3%": f"{sum(a.error <= ROUGHLY_RIGHT for a in convergent)} of {len(convergent)}",
            "within 1e-8": f"{sum(a.error <= ACCURATE for a in convergent)} of {len(convergent)}",
        }
    if divergent:
        rows["divergent, and warned"] = f"{sum(a.warned for a in divergent)} of {len(divergent)}"
    return rows | {
        "wrong without saying so": sum(a.silent for a in answers),
        "right but warned": sum(a.false_alarm for a in answers),
        "median evaluations": statistics.median(a.evaluations for a in answers),
    }


def _evidence(cases: Sequence[Case], answers: Sequence[Answer], labelled: bool) -> dict[str, Any]:
    evidence: dict[str, Any] = {
        "merit": [round(answer.merit, 1) for answer in answers],
        "evaluations": [answer.evaluations for answer in answers],
    }
    if labelled:
        evidence["labels"] = [case["label"] for case in cases]
        evidence["errors"] = [answer.error for answer in answers]
        evidence["warned"] = [answer.warned for answer in answers]
    return evidence


def _feedback(cases: Sequence[Case], answers: Sequence[Answer]) -> str:
    """Totals and the worst cases. It holds no formula, family, limit or value to look up."""
    lines = [
        ", ".join(
            f"{k}: {v:.4g}" if isinstance(v, float) else f"{k}: {v}" for k, v in figures(answers).items()
        )
    ]
    faults = Counter(answer.fault for answer in answers if answer.fault)
    lines += [f"{count} of the integrals ended in {fault}" for fault, count in faults.most_common(3)]
    missed = [(answer, case) for answer, case in zip(answers, cases, strict=True) if answer.merit < 8]
    for answer, case in sorted(missed, key=lambda pair: pair[0].merit)[:10]:
        reach = ("finite", "half-infinite", "infinite")[math.isinf(case["a"]) + math.isinf(case["b"])]
        outcome = "it diverges" if answer.truth is None else f"relative error {answer.error:.0e}"
        said = "warned" if answer.warned else "abserr far too small" if answer.silent else "no warning"
        lines.append(f"- {reach} range: {outcome}, {said}, {answer.evaluations} evaluations")
    return "\n".join(lines)
