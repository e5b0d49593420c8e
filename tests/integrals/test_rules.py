import math
from random import Random

import numpy as np
import pytest

from numsearch.core import Attempt, Measurement, Proposal, Record, Score
from numsearch.problems.integrals.families import drawn
from numsearch.problems.integrals.programs import SEED, QuadProgram, completed
from numsearch.problems.integrals.rules import IntegralRules
from numsearch.programs.linking import inline
from numsearch.proposers.rules import Scheduler

CASES = drawn("development", 1, np.random.default_rng(0))
RULES = IntegralRules(CASES)
FOREIGN = [
    SEED,
    "from scipy.integrate import quad\n",
    '"""Mine."""\nfrom scipy import integrate\n\nstep = cutoff = 0  # Not the library\'s.\n\n\n'
    "def quad(func, a, b):\n    if a < -1:\n        return quad(func, -1, b)\n"
    "    return integrate.quad(func, a + step + cutoff, b)\n",
    "import scipy.integrate as si; quad = lambda f, a, b, quad=si.quad: quad(f, a, b)",
    "from numsearch.seeds.integrals import cutoff, integrator, step\nLIMIT = 5\n"
    "quad = integrator(step(cutoff(), where=lambda tail: tail.start < LIMIT))\n",
]


def child(rng, *sources, failing=lambda case: True):
    evidence = {"merit": [0 if failing(case) else 10 for case in CASES], "evaluations": [100] * len(CASES)}
    score = Score(Measurement(0, evidence=evidence), Measurement(0))
    parents = tuple(Record(index, (), Proposal(source), score) for index, source in enumerate(sources))
    return Scheduler(RULES).propose(Attempt(parents, (), rng, lambda source: source != sources[0]))


def loaded(source):
    names = {"__name__": __name__}
    exec(inline(source), names)
    return names["quad"]


@pytest.mark.parametrize("source", FOREIGN)
def test_any_program_can_be_completed_and_edited_again_and_again(source):
    assert loaded(completed(source))(pow, 1, 0, args=(2,))[0] == pytest.approx(-1 / 3)
    rng = Random(1)
    for _ in range(12):
        source = child(rng, source).source
        assert QuadProgram.of(source).source == source
    assert loaded(source)(math.exp, 0, 1)[0] == pytest.approx(math.e - 1)


def test_a_wrapped_parent_answers_what_the_library_cannot():
    parent = "def quad(func, a, b):\n    return 42.0, 0.0\n"
    quad = loaded(QuadProgram.of(parent).source)
    assert quad(math.exp, 0, 1)[0] == pytest.approx(math.e - 1)
    assert quad(lambda x: 1 / (1 + x), 0, math.inf, full_output=1)[0] == pytest.approx(42.0)


def test_edits_follow_the_failures():
    def share_of_cutoffs(family):
        changes = (child(Random(n), SEED, failing=lambda c: family in c["label"]).change for n in range(30))
        return sum(change.startswith("add cutoff") for change in changes)

    assert share_of_cutoffs("phase") > 2 * share_of_cutoffs("log_end")


def test_two_parents_are_crossed():
    head = "from numsearch.seeds.integrals import cutoff, extrapolated, find_breaks, integrator, step\n"
    first = head + "quad = integrator(step(cutoff()))\n"
    second = head + "quad = integrator(step(extrapolated()), locate=find_breaks)\n"
    crossed = str(QuadProgram.of(child(Random(0), first, second).source).integrator)
    assert crossed == "integrator(step(cutoff()), step(extrapolated()))"
