"""A tiny problem for tests of everything that knows no problem: find the number 3."""

import re

from numsearch.core import Kind, Measurement, Problem, ProgramFailed, Proposal, Splits

SEED = "def guess(x):\n    return 0.0 * x\n"


def judge(program, cases):
    with program.start() as process:
        answers = [process.call("guess", x) for x in cases]
    if not all(isinstance(answer, float) and abs(answer) < 1e100 for answer in answers):
        raise ProgramFailed("answer", "guess must return a finite float")
    error = sum(abs(answer - 3 * x) for answer, x in zip(answers, cases, strict=True)) / sum(cases)
    return Measurement(-error, figures={"error": error}, feedback=f"the error on {cases} is {error:.3g}")


class Nudge:
    def propose(self, attempt):
        def nudged(match):
            return f"{float(match[0]) + attempt.rng.gauss(0, 0.7):.4f}"

        return Proposal(re.sub(r"-?\d+\.\d+", nudged, attempt.parent.source, count=1), "nudge the constant")


def problem(**changes):
    fields = {
        "name": "toy",
        "seed": SEED,
        "entry": "guess",
        "cases": Splits([1.0, 2.0], [3.25, 4.25], [5.75, 6.75]),
        "judge": judge,
        "rules": Nudge(),
        "brief": "Define guess(x).",
        "imports": ("numpy",),
    }
    of_kind = {name: changes.pop(name) for name in list(changes) if name in Kind.__dataclass_fields__}
    return Problem(**fields | changes, kind=Kind(**of_kind))
