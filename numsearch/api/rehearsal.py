"""Tries a user's problem with its seed: before a search starts, and again before it goes on."""

import math

from numsearch.core import Failure, InputError, Problem, Program, ProgramFailed, Proposal, Record, Score
from numsearch.engine.scoring import Job, Runner

# Another machine's BLAS may round differently, but not by this share of a mean score.
_SAME_SCORE = 1e-6


def rehearse(problem: Problem, runner: Runner, baseline: Record) -> float | None:
    """The seed's training score if it repeats, or None if chance or time is in it.

    The seed also runs on the test cases, so that a fault there shows now and not after the search.
    """
    _score(problem, runner, _test_score)
    again = _score(problem, runner, _training_score)
    assert isinstance(baseline.outcome, Score)
    return again if again == baseline.outcome.train.score else None


def check_same_scoring(problem: Problem, runner: Runner, before: float) -> None:
    """Catches what no digest can, such as an undeclared file that the score reads."""
    now = _score(problem, runner, _training_score)
    if not math.isclose(now, before, rel_tol=_SAME_SCORE, abs_tol=1e-14):
        sign = -1 if problem.minimise else 1
        raise InputError(
            f"The problem has changed since the run began: the seed now scores {sign * now:.9g} on the "
            f"training cases, not {sign * before:.9g}. Restore what the score depends on, or start a new run."
        )


def _score(problem: Problem, runner: Runner, job: Job) -> float:
    try:
        return float(runner.run(job, Proposal(problem.seed)))
    except ProgramFailed as error:
        raise root_error("The seed program", error.failure) from error


def root_error(name: str, failure: Failure) -> InputError:
    if failure.kind == "answer":  # The program ran, so the fault may as well lie in the score.
        return InputError(f"{name} cannot be scored, so the search cannot start:\n{failure.detail}")
    return InputError(f"{name} fails ({failure.kind}), so the search cannot start:\n{failure.detail}")


def _training_score(problem: Problem, program: Program) -> float:
    return problem.measure(program, problem.cases.train).score


def _test_score(problem: Problem, program: Program) -> float:
    return problem.measure(program, problem.cases.test).score
