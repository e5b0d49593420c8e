"""Measures a program for a special function. The reference values never leave this process."""

import contextlib
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np

from numsearch.core import Measurement, Process, Program, ProgramFailed
from numsearch.scorers.charge import Charge
from numsearch.scorers.special import digits as scoring
from numsearch.scorers.special.batch import Batch, batches
from numsearch.scorers.special.feedback import Evaluation, feedback
from numsearch.scorers.special.function import SpecialFunction
from numsearch.seeds.special.broadcast import Trace
from numsearch.seeds.special.fallback import SETTLED

DRIVER = "numsearch.scorers.special.driver"
# scipy is "already right" if no case has fewer digits than this.
_ALREADY_RIGHT = 13.0
# Long enough to hide the cost of asking the child.
_TIMED_SECONDS = 0.05

Evaluations = Mapping[str, Evaluation]
"""By kind of argument."""


@dataclass(frozen=True)
class StepsOutline:
    """What the judge needs to know of a program's lists of steps."""

    steps: Mapping[str, int]
    """How many there are, by kind of argument."""
    own_fallbacks: frozenset[str]
    """The kinds whose list ends in the program's own function, not in scipy's."""
    penalty: float


def trace_of(process: Process, verb: str, function: SpecialFunction, columns: Sequence[np.ndarray]) -> Trace:
    """What the driver reports, checked."""
    reply, count = process.call(verb, function.name, columns, function.outputs), len(columns[0])
    shapes = [(count, function.outputs), (count,), (count,), (count,)]
    if isinstance(reply, tuple) and len(reply) == len(Trace._fields) and isinstance(reply[-1], str):
        arrays = zip(reply, shapes, ("iufc", "f", "f", "i"), strict=False)
        if all(
            isinstance(a, np.ndarray) and a.shape == shape and a.dtype.kind in kinds
            for a, shape, kinds in arrays
        ):
            return Trace(*reply)
    raise ProgramFailed("answer", f"{function.name} must return {function.outputs} number(s) for each case")


class DigitsJudge:
    def __init__(
        self, function: SpecialFunction, outline_of: Callable[[str], StepsOutline], notes: Sequence[str]
    ) -> None:
        self._function = function
        self._outline_of = outline_of
        self._notes = notes

    def __call__(self, program: Program, split: Mapping[str, Any]) -> Measurement:
        cases = batches(split)
        runs = self._evaluations(program, cases)
        digits, warnings = _gathered(runs)
        baseline = np.concatenate([batch.baseline for batch in cases.values()])
        score = float(scoring.merits(digits, warnings, baseline).mean())
        regressions = int(scoring.regressed(digits, baseline).sum())
        if program.split == "test":
            return self._report(runs, score, regressions)
        outline, training = self._outline_of(program.source), program.split == "train"
        charge, seconds = Charge(_counted_doublings(runs)), None
        if program.foreign:
            seconds = _seconds(runs), _seconds(self._evaluations(program.baseline, cases))
            charge = Charge.timed(*seconds)
        return charge.on(
            Measurement(
                score - outline.penalty,
                regressions=regressions,
                feedback=feedback(self._function, runs, seconds) if training else "",
                evidence=_evidence(runs, outline) if training else {},
                features={"steps": sum(outline.steps.values()), "work": round(charge.doublings)},
                final=self._function.trusts_scipy and min(baseline.min(), digits.min()) >= _ALREADY_RIGHT,
            )
        )

    def _evaluations(self, program: Program, cases: Mapping[str, Batch]) -> Evaluations:
        if program.split == "test":
            runs = self._used(program, cases)
        else:
            with program.start(DRIVER) as process:
                runs = {kind: self._traced(process, program, batch) for kind, batch in cases.items()}
        complaints = [run.trace.complaint for run in runs.values() if np.isnan(run.trace.values).all()]
        if any(complaints):
            raise ProgramFailed("error", f"it gave no number on any case; {max(complaints)}")
        return runs

    def _traced(self, process: Process, program: Program, batch: Batch) -> Evaluation:
        if program.foreign and "numba" in program.source:
            # Compiling is not charged. Points beside the cases reach the kernels, but fill no memo.
            *parameters, last = batch.columns
            trace_of(process, "trace", self._function, (*parameters, last * (1 - 2.0**-40)))
        began = process.cpu_seconds()
        trace = trace_of(process, "trace", self._function, batch.columns)
        seconds, warnings = process.cpu_seconds() - began, scoring.warned(trace.errors)
        if self._function.trusts_scipy:
            warnings &= trace.steps >= 0
        return Evaluation(batch, trace, scoring.correct_digits(trace.values, batch.truth), warnings, seconds)

    def _used(self, program: Program, cases: Mapping[str, Batch]) -> Evaluations:
        """An export compiles its real and its complex steps apart, so each kind gets a child of its own."""
        runs = {}
        # The children end before the threads are awaited, so that an interruption is prompt.
        with ThreadPoolExecutor() as threads, contextlib.ExitStack() as stack:
            children = {kind: stack.enter_context(program.start(DRIVER)) for kind in cases}
            first_calls = [
                threads.submit(trace_of, children[kind], "use", self._function, batch.columns)
                for kind, batch in cases.items()
            ]
            traces = [call.result() for call in first_calls]
            for (kind, batch), trace in zip(cases.items(), traces, strict=True):
                digits = scoring.correct_digits(trace.values, batch.truth)
                seconds = _seconds_a_call(children[kind])
                runs[kind] = Evaluation(batch, trace, digits, scoring.warned(trace.errors), seconds)
        return runs

    def _report(self, runs: Evaluations, score: float, regressions: int) -> Measurement:
        digits, warnings = _gathered(runs)
        wrong = digits < scoring.WRONG
        figures: dict[str, float | str] = {
            "cases": len(digits),
            "mean correct digits": float(digits.mean()),
            "worst case, digits": float(digits.min()),
            "% with 10 digits or more": float(100 * np.mean(~wrong)),
            "wrong with no warning": int(np.sum(wrong & ~warnings)),
            "warned": int(warnings.sum()),
            "time, microseconds a point": 1e6 * _seconds(runs) / len(digits),
        }
        evidence = {
            kind: {"columns": run.batch.columns, "strata": run.batch.strata, "digits": run.digits}
            for kind, run in runs.items()
        }
        remarks = list(self._notes)
        if (
            self._function.trusts_scipy
            and min(run.batch.baseline.min() for run in runs.values()) >= _ALREADY_RIGHT
        ):
            remarks.append(
                f"scipy is already right here: it has {_ALREADY_RIGHT:g} digits or more on every test case."
            )
        return Measurement(
            score, regressions=regressions, figures=figures, remarks=tuple(remarks), evidence=evidence
        )


def _gathered(runs: Evaluations) -> tuple[np.ndarray, np.ndarray]:
    """The digits and the warnings of all cases."""
    return (
        np.concatenate([run.digits for run in runs.values()]),
        np.concatenate([run.warnings for run in runs.values()]),
    )


def _seconds(runs: Evaluations) -> float:
    return sum(run.seconds for run in runs.values())


def _counted_doublings(runs: Evaluations) -> float:
    total = 0.0
    for run in runs.values():
        work = run.trace.work + scoring.BASELINE_WORK * ~(run.trace.errors <= SETTLED)
        total += scoring.doublings(work, run.batch.groups)
    return total / sum(len(run.batch) for run in runs.values())


def _evidence(runs: Evaluations, outline: StepsOutline) -> dict[str, Any]:
    """How the fallback did where it was used, and how many cases each step gave the value for."""
    evidence: dict[str, Any] = {"fallback_tenths": {}, "fallback_least": {}, "answered": {}}
    evidence["estimates"] = any(not np.isnan(run.trace.errors).all() for run in runs.values())
    evidence["wrong"] = sum(int(np.sum(run.digits < scoring.WRONG)) for run in runs.values())
    for kind, run in runs.items():
        steps = outline.steps.get(kind, 0)
        fell = (run.trace.steps < 0) | (steps == 0)
        if kind in outline.own_fallbacks:
            evidence["fallback_tenths"][kind] = (10 * run.digits * fell).astype(np.uint8)
        evidence["fallback_least"][kind] = (
            int(fell.sum()),
            float(run.digits[fell].min(initial=scoring.MOST_DIGITS)),
        )
        evidence["answered"][kind] = [int(np.sum(run.trace.steps == index)) for index in range(steps)]
    return evidence


def _seconds_a_call(process: Process) -> float:
    """The least processor time of several batches."""
    times = 1
    timings: list[float] = []
    while len(timings) < 3:
        began = process.cpu_seconds()
        process.call("repeat", times)
        spent = process.cpu_seconds() - began
        if spent >= 20 * _TIMED_SECONDS:
            return spent / times
        if spent >= _TIMED_SECONDS or times >= 10_000:
            timings.append(spent / times)
        else:
            times *= 4
    return min(timings)
