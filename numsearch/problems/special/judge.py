"""Measures a program for a special function. The reference values never leave this process."""

import contextlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from numsearch.core import Measurement, Process, Program, ProgramFailed
from numsearch.engine.workers import Workers
from numsearch.problems.special import plan as plans
from numsearch.problems.special.cases import Batch, batches
from numsearch.problems.special.function import Function
from numsearch.problems.special.reading import read_plan
from numsearch.scorers.special import digits as scoring
from numsearch.seeds.special.broadcast import Trace
from numsearch.seeds.special.fallback import SETTLED

DRIVER = "numsearch.problems.special.driver"
_WORST_SHOWN = 8
# scipy is "already right" if no case has fewer digits than this.
_ALREADY_RIGHT = 13.0
_TIMED_SECONDS = 0.05


def trace_of(process: Process, verb: str, function: Function, columns: tuple[np.ndarray, ...]) -> Trace:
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


@dataclass(frozen=True)
class _Run:
    """One program on one batch."""

    batch: Batch
    trace: Trace
    digits: np.ndarray
    warnings: np.ndarray
    seconds: float


class Judge:
    def __init__(self, function: Function, notes: Sequence[str]) -> None:
        self._function = function
        self._notes = notes
        self._baseline_seconds: dict[str, float] = {}

    def __call__(self, program: Program, split: Mapping[str, Any]) -> Measurement:
        runs = self._runs(program, batches(split))
        digits, warnings = (
            np.concatenate([getattr(run, name) for run in runs.values()]) for name in ("digits", "warnings")
        )
        baseline = np.concatenate([run.batch.baseline for run in runs.values()])
        score = float(scoring.merits(digits, warnings, baseline).mean())
        regressions = int(scoring.regressed(digits, baseline).sum())
        if program.split == "test":
            return self._report(program, runs, score, regressions)
        plan = read_plan(program.source, self._function)
        doublings = self._timed_doublings(program, runs) if program.foreign else _counted_doublings(runs)
        return Measurement(
            score - scoring.DOUBLING_PENALTY * doublings - sum(step.penalty for step in plan.steps),
            cost=2**doublings,
            regressions=regressions,
            feedback=self._feedback(runs) if program.split == "train" else "",
            evidence=_evidence(runs, plan) if program.split == "train" else {},
            features={"steps": len(plan.steps), "work": round(doublings)},
            final=self._function.trusts_scipy and min(baseline.min(), digits.min()) >= _ALREADY_RIGHT,
        )

    def _runs(self, program: Program, cases: Mapping[str, Batch]) -> dict[str, _Run]:
        if program.split == "test":
            runs = self._used(program, cases)
        else:
            with program.start(DRIVER) as process:
                runs = {kind: self._traced(process, program.foreign, batch) for kind, batch in cases.items()}
        complaints = [run.trace.complaint for run in runs.values() if np.isnan(run.trace.values).all()]
        if any(complaints):
            raise ProgramFailed("error", f"it gave no number on any case; {max(complaints)}")
        return runs

    def _traced(self, process: Process, foreign: bool, batch: Batch) -> _Run:
        if foreign:  # Compiling is not charged.
            trace_of(process, "trace", self._function, batch[np.arange(1)].columns)
        began = process.cpu_seconds()
        trace = trace_of(process, "trace", self._function, batch.columns)
        seconds, warnings = process.cpu_seconds() - began, scoring.warned(trace.errors)
        if self._function.trusts_scipy:
            warnings &= trace.steps >= 0
        return _Run(batch, trace, scoring.correct_digits(trace.values, batch.truth), warnings, seconds)

    def _used(self, program: Program, cases: Mapping[str, Batch]) -> dict[str, _Run]:
        """An export compiles its real and its complex steps apart, so each kind gets a child of its own."""

        def first_call(process: Process, batch: Batch) -> Trace | ProgramFailed:
            try:
                return trace_of(process, "use", self._function, batch.columns)
            except ProgramFailed as error:
                return error

        with contextlib.ExitStack() as stack:
            children = {kind: stack.enter_context(program.start(DRIVER)) for kind in cases}
            jobs: Workers[str] = Workers()
            for kind, batch in cases.items():
                jobs.submit(kind, first_call, children[kind], batch)
            traces, runs = dict(jobs.next() for _ in cases), {}
            for kind, batch in cases.items():
                if isinstance(trace := traces[kind], ProgramFailed):
                    raise trace
                digits = scoring.correct_digits(trace.values, batch.truth)
                seconds = _seconds_a_call(children[kind])
                runs[kind] = _Run(batch, trace, digits, scoring.warned(trace.errors), seconds)
        return runs

    def _timed_doublings(self, program: Program, runs: Mapping[str, _Run]) -> float:
        """Its processor time over the baseline's, in steps of four so that noise seldom changes it."""
        if program.split not in self._baseline_seconds:
            baseline = self._runs(program.baseline, {kind: run.batch for kind, run in runs.items()})
            self._baseline_seconds[program.split] = sum(run.seconds for run in baseline.values())
        ratio = sum(run.seconds for run in runs.values()) / max(self._baseline_seconds[program.split], 1e-6)
        return 2.0 * max(0, math.ceil(math.log(max(ratio, 1.0), 4)))

    def _feedback(self, runs: Mapping[str, _Run]) -> str:
        lines = []
        for kind, run in runs.items():
            batch, entry = run.batch, plans.entry_of(self._function, kind)
            means = (
                f"{name} {run.digits[batch.strata == name].mean():.1f}" for name in np.unique(batch.strata)
            )
            lines.append(f"Mean correct digits of {entry}, by stratum: {'; '.join(means)}.")
            # The worst of each stratum come first, so that one kind of failure does not hide the others.
            order = np.argsort(run.digits, kind="stable")
            firsts = np.sort(np.unique(batch.groups[order], return_index=True)[1])
            for index in list(dict.fromkeys([*order[firsts], *order[:_WORST_SHOWN]]))[:_WORST_SHOWN]:
                if run.digits[index] < scoring.MOST_DIGITS:
                    point = ", ".join(repr(column[index].item()) for column in batch.columns)
                    got, true = (
                        ", ".join(map(repr, rows[index].tolist())) for rows in (run.trace.values, batch.truth)
                    )
                    lines.append(f"  {entry}({point}) gave {got}; the truth is {true}")
            if run.trace.complaint:
                lines.append(f"It raised {run.trace.complaint}")
        return "\n".join(lines)

    def _report(
        self, program: Program, runs: Mapping[str, _Run], score: float, regressions: int
    ) -> Measurement:
        digits, warnings = (
            np.concatenate([getattr(run, name) for run in runs.values()]) for name in ("digits", "warnings")
        )
        wrong = digits < scoring.WRONG
        figures: dict[str, float | str] = {
            "cases": len(digits),
            "mean correct digits": float(digits.mean()),
            "worst case, digits": float(digits.min()),
            "% with 10 digits or more": float(100 * np.mean(~wrong)),
            "wrong with no warning": int(np.sum(wrong & ~warnings)),
            "warned": int(warnings.sum()),
            "time, microseconds a point": 1e6 * sum(run.seconds for run in runs.values()) / len(digits),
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


def _counted_doublings(runs: Mapping[str, _Run]) -> float:
    total = 0.0
    for run in runs.values():
        work = run.trace.work + scoring.BASELINE_WORK * ~(run.trace.errors <= SETTLED)
        total += scoring.doublings(work, run.batch.groups)
    return total / sum(len(run.batch) for run in runs.values())


def _evidence(runs: Mapping[str, _Run], plan: plans.Plan) -> dict[str, Any]:
    """How the fallback did where it was used, and how many cases each step gave the value for."""
    evidence: dict[str, Any] = {"fallback_tenths": {}, "fallback_least": {}, "answered": {}}
    evidence["estimates"] = any(not np.isnan(run.trace.errors).all() for run in runs.values())
    evidence["wrong"] = sum(int(np.sum(run.digits < scoring.WRONG)) for run in runs.values())
    for kind, run in runs.items():
        fell, route = run.trace.steps < 0, plan.route(kind)
        if not route.steps:
            fell = np.ones_like(fell)
        if route.otherwise is not None:
            evidence["fallback_tenths"][kind] = (10 * run.digits * fell).astype(np.uint8)
        evidence["fallback_least"][kind] = (
            int(fell.sum()),
            float(run.digits[fell].min(initial=scoring.MOST_DIGITS)),
        )
        evidence["answered"][kind] = [
            int(np.sum(run.trace.steps == index)) for index in range(len(route.steps))
        ]
    return evidence


def _seconds_a_call(process: Process) -> float:
    """The least processor time of several batches, each long enough to hide the cost of asking."""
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
