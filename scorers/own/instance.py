"""The judge of a problem with one instance, where the answer matters as much as the program."""

import itertools
from dataclasses import replace
from typing import Any

import numpy as np

from numsearch.core import Measurement, Program, ProgramFailed, Score, Splits
from numsearch.programs.private import without_variables
from numsearch.sandbox import plain
from numsearch.scorers.own import answer_file
from numsearch.scorers.own.judge import Answered, CaseJudge
from numsearch.scorers.own.wording import shown

FILE_NAME = "answer.json"
# Every node keeps its answer up to this size, in case its program never finds it again.
_LARGEST_KEPT = 1 << 20


class InstanceJudge(CaseJudge):
    """Its one case is empty."""

    alone = True

    def __call__(self, program: Program, cases: list[Any]) -> Measurement:
        run = self._answered(program, cases)
        if program.split == "test":
            return self._saved(program, cases, run)
        kept = len(plain.encode(run.answers)) <= _LARGEST_KEPT and not self.grader.timed
        kept = kept and without_variables(repr(run.answers)) == repr(run.answers)
        return replace(self._judged(program, cases, run), evidence={"answers": run.answers} if kept else {})

    def both(self, program: Program, cases: Splits) -> Score:
        """With nothing to hold out, one run both guides and ranks."""
        measured = self(program, cases.train)
        return Score(measured, replace(measured, feedback="", evidence={}))

    def _judged(self, program: Program, cases: list[Any], run: Answered) -> Measurement:
        """A lucky answer is a true gain, since it is kept. A lucky score of the same answer is not."""
        regraded = (replace(run, grades=self.grades(run.answers, cases)) for _ in itertools.count())
        runs = itertools.chain([run], regraded)
        return self._steadied(program, lambda: self._measurement(program, cases, next(runs)))

    def _saved(self, program: Program, cases: list[Any], fresh: Answered) -> Measurement:
        """Of the better of this run's answer and the search's, as it reads back from the text of its file."""
        runs, remarks = [fresh], []
        if (answers := program.evidence.get("answers")) and plain.encode(answers) != plain.encode(
            fresh.answers
        ):
            runs.append(replace(fresh, answers=answers, grades=self.grades(answers, cases)))
        best = max(runs, key=lambda run: self.scores(run.grades, cases)[0])
        if best is not fresh:
            remarks.append(
                "The program does not repeat: the figure is that of the answer that it gave in the search. "
                f"Run again, its answer {self._told(fresh.grades[0])}"
            )
        if best.grades[0].value is None:
            return self._measurement(program, cases, best)
        text = without_variables(answer_file.written(best.answers[0]))
        answers = [answer_file.read(text, like=best.answers[0])]
        read = self.grades(answers, cases)
        if read[0].value is None:
            raise ProgramFailed("answer", f"read back from {FILE_NAME}, its answer {self._told(read[0])}")
        timed = self.grader.timed
        measured = self._judged(
            program, cases, best if timed else replace(best, answers=answers, grades=read)
        )
        figure = repr(self.grader.sign * read[0].value) + " at the seed's speed" * timed
        saved = f"Its answer is saved as {FILE_NAME}. Read back from there, it scores {figure}."
        return replace(measured, remarks=(saved, *remarks, *measured.remarks), evidence={FILE_NAME: text})

    def _figures(self, run: Answered) -> dict[str, float | str]:
        value = run.grades[0].value
        return {self.grader.name: "rejected" if value is None else self.grader.sign * value}

    def _feedback(self, run: Answered, cases: list[Any], scores: np.ndarray) -> list[str]:
        return [f"Its answer {self._told(run.grades[0])}", f"The answer is {shown(run.answers[0])}"]


def attachments(measured: Measurement) -> dict[str, str]:
    return {name: text for name, text in measured.evidence.items() if name == FILE_NAME}
