"""Scores a candidate by a project's metric, repeating the commands where the metric does not repeat."""

import statistics
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from numsearch.core import Measurement, Program, ProgramFailed, Score, Splits
from numsearch.scorers.project.metric import json_object, printed_metric
from numsearch.scorers.project.trial import CommandResults, Ran, Workspace, ending, run_trial
from numsearch.scorers.repeats import REPEATS, Bar, noise_of, remark_on

TIME = "time"
# Processor time drifts with the machine's load more than five runs in a row show, and the kernel counts that
# of ended processes in hundredths of a second.
_TIME_DRIFT, _TIME_STEP = 0.15, 0.02
# On a busy machine, two processor times of one command can differ by a factor of 1.6.
_WIDEST_DRIFT = 2.0


@dataclass(frozen=True)
class Goal:
    metric: str
    minimise: bool
    evaluated: bool = False
    """The last line printed is the report of `evaluating.py`."""


class ProjectJudge:
    """Its cases are commands by role. Threads may share it."""

    def __init__(self, workspace: Workspace, goal: Goal, describe: Callable[[str], Sequence[str]]) -> None:
        self._workspace = workspace
        self._goal = goal
        self._sign = -1 if goal.minimise else 1
        self._seed_score: float | None = None
        self._describe = describe
        self._products: dict[tuple[str, ...], frozenset[str]] = {}
        self._bar = Bar()

    def both(self, program: Program, cases: Splits) -> Score:
        """A project has one measure, which both guides and ranks."""
        measured = self(program, cases.train)
        return Score(measured, replace(measured, feedback=""))

    def __call__(self, program: Program, commands: Mapping[str, str]) -> Measurement:
        trial = self._trial(program, commands)
        readings = [self._read(trial)]
        role = "test" if "test" in readings[0] else "measure"
        contends, noise = self._sign * readings[0][role] > self._bar.score, self._bar.noise
        if contends or program.split == "test":
            readings = self._bar.repeated(readings[0], lambda: self._reading(program, commands), dict)
            noise = self._noise([reading[role] for reading in readings])
        means = {name: statistics.mean(reading[name] for reading in readings) for name in readings[0]}
        score = self._sign * means[role]
        if contends and program.split != "test":
            noise = self._contend(program, commands, score, noise)
        label = "time in seconds" if self._goal.metric == TIME else self._goal.metric
        labels = {"measure": label}
        if role == "test":
            labels = {"measure": f"{label}, --measure (not held out)", "test": f"{label}, --test"}
        return Measurement(
            score,
            noise=noise,
            figures={labels[name]: mean for name, mean in means.items()},
            remarks=(*self._remarks(trial, role, len(readings), noise), *self._describe(program.source)),
            feedback=f"{label}: {means[role]:.10g}\n\n{self._feedback(trial.commands['measure'])}".strip(),
        )

    def _contend(self, program: Program, commands: Mapping[str, str], score: float, noise: float) -> float:
        """Raise the bar if it can. Returns the noise of its score.

        The machine may have been busier when the seed was timed, so a small noisy gain must also hold against
        runs of the seed that are made now. If it does not, the whole score is in doubt.
        """
        if program.source == program.baseline.source:
            self._seed_score = score
        elif noise and score - noise > self._bar.score and not self._is_beyond_drift(score):
            again = [self._reading(program.baseline, commands) for _ in range(REPEATS)]
            if score - noise <= self._sign * statistics.mean(reading["measure"] for reading in again):
                return noise + abs(score)
        self._bar.lift(score, noise)
        return noise

    def _is_beyond_drift(self, score: float) -> bool:
        if self._seed_score is None:
            return False
        small, large = sorted(map(abs, (score, self._seed_score)))
        return large > _WIDEST_DRIFT * small

    def _reading(self, program: Program, commands: Mapping[str, str]) -> dict[str, float]:
        return self._read(self._trial(program, commands))

    def _trial(self, program: Program, commands: Mapping[str, str]) -> CommandResults:
        """Files that the seed's own run rewrites are its products. No other may change."""
        trial = run_trial(program, self._workspace, commands)
        roles = tuple(commands)
        if program.source == program.baseline.source:
            self._products[roles] = trial.touched
        elif trial.touched:
            if roles not in self._products:
                self._trial(program.baseline, commands)
            if others := sorted(trial.touched - self._products[roles]):
                raise ProgramFailed("tampering", f"as it ran, it changed {', '.join(others[:5])}")
        return trial

    def _read(self, trial: CommandResults) -> dict[str, float]:
        """The metric of the measure command, and that of the test command if it gives one."""
        values = {role: self._value(ran) for role, ran in trial.commands.items() if role != "check"}
        if values["measure"] is None:
            ran, name = trial.commands["measure"], self._goal.metric
            wanted = f"no {name}" if self._goal.evaluated else f"no line with `{name}: NUMBER`"
            raise ProgramFailed("answer", f"there is {wanted}; see --metric.\n{self._feedback(ran)}")
        return {role: value for role, value in values.items() if value is not None}

    def _value(self, ran: Ran) -> float | None:
        if self._goal.metric == TIME:
            return ran.seconds
        if self._goal.evaluated and (report := _report(ran)):
            return printed_metric(self._goal.metric, _last_line(ran)) if self._goal.metric in report else None
        return printed_metric(self._goal.metric, ran.output, ran.errors)

    def _noise(self, values: Sequence[float]) -> float:
        spread = noise_of(values)
        if self._goal.metric == TIME:
            return max(spread, _TIME_DRIFT * statistics.mean(values), _TIME_STEP)
        return spread

    def _feedback(self, ran: Ran) -> str:
        if self._goal.evaluated and (report := _report(ran)):
            said = ending(ran.output.rstrip().rpartition("\n")[0], ran.errors)
            return "\n".join([*(f"{name}: {ending(str(value))}" for name, value in report.items()), said])
        return f"It printed:\n{said}" if (said := ending(ran.output, ran.errors)) else ""

    def _remarks(self, trial: CommandResults, role: str, runs: int, noise: float) -> list[str]:
        remarks, name = [], self._goal.metric
        if noise and runs > 1:
            remarks.append(remark_on(runs, noise))
        if "test" in trial.commands and role != "test":
            remarks.append(f"--test passed, but printed no {name}, so the figure is that of --measure.")
        if self._goal.evaluated:
            if error := _report(trial.commands["measure"]).get("error"):
                remarks.append(f"The evaluator reports an error: {str(error)[:300]}")
            remarks.append(
                "The evaluator runs the program with its own rights, so a program can fake its score."
            )
        return remarks


def _last_line(ran: Ran) -> str:
    return ran.output.rstrip().rpartition("\n")[2]


def _report(ran: Ran) -> dict[str, object]:
    return json_object(_last_line(ran))
