"""Draws or reads the integrals, and puts the problem together."""

from functools import partial
from pathlib import Path

import numpy as np

from numsearch.core import InputError, Kind, Problem, Splits
from numsearch.problems import Setup
from numsearch.problems.integrals import IntegralOptions
from numsearch.problems.integrals.challenge import challenge
from numsearch.problems.integrals.families import classical, drawn
from numsearch.problems.integrals.picture import draw
from numsearch.problems.integrals.programs import LIBRARY, SEED, completed, is_plain
from numsearch.problems.integrals.rules import IntegralRules
from numsearch.problems.integrals.user_cases import read_cases
from numsearch.scorers.charge import PER_DOUBLING
from numsearch.scorers.integrals import judge as scorer

_TEST_DRAWS = 3

BRIEF = f"""\
Write a general solver for definite integrals: `quad(func, a, b)`, returning `(value, abserr)`.

`func` takes a float or a numpy array of any shape. It is a black box: find its scale, singularities and
phase by probing. `a` is finite and below `b`, and `b` may be infinity. The rest of scipy's interface is
added for you. A program that ends in `quad = integrator(...)`, from the library, has that interface already.

The integrals oscillate with any growth of phase and any mix of frequencies, and may have periodic factors
that are not smooth, singular ends, slow algebraic tails, or mass as far out as 1e6. Some are plain. Some
diverge, and must raise `scipy.integrate.IntegrationWarning` through `warnings.warn`.

Each integral scores its correct digits, up to {scorer.MOST_DIGITS:g}. A result worse than \
{scorer.ACCURATE:g} loses {scorer.SILENT_PENALTY:g} more
unless it warns or its abserr is at least a tenth of its true error. An accurate result that warns loses
{scorer.FALSE_ALARM_PENALTY:g}. Each doubling of the processor time costs {PER_DOUBLING:g} digits. \
An exception, {scorer.CASE_LIMITS[0]:,} evaluations or
{scorer.CASE_LIMITS[1]:g} processor seconds on one integral give it the worst score. The final test
uses other kinds \
of integral.
"""


def prepare(name: str, options: IntegralOptions, rng: np.random.Generator, whole: bool) -> Setup:
    if options.cases is None:
        tabled = classical()
        train, validation = (tabled[half::2] + drawn("development", 1, rng) for half in (0, 1))
        test = drawn("held_out", _TEST_DRAWS, rng)
        domain = f"{len(test)} integrals of {len(test) // _TEST_DRAWS} families that the search had none of"
        return Setup(Splits(train, validation, test), {"domain": domain, "notes": []})
    cases, notes = read_cases(options.cases)
    facts = {"title": f"the integrals of {Path(options.cases).name}", "notes": notes}
    if whole:
        return Setup(Splits([], [], cases), facts | {"domain": f"{len(cases)} integrals of yours"})
    if len(cases) < 3:
        raise InputError(
            f"A search splits its integrals three ways, and {options.cases} has only {len(cases)}. "
            "Add more, or use `numsearch score`."
        )
    shuffled = [cases[index] for index in rng.permutation(len(cases))]
    test, validation, train = (shuffled[third::3] for third in range(3))
    # A few integrals cannot tell which methods a general solver needs, so built-in ones stand beside them.
    train, validation = (own + drawn("development", 1, rng) for own in (train, validation))
    return Setup(Splits(train, validation, test), facts | {"domain": f"{len(test)} integrals of yours"})


def assemble(setup: Setup) -> Problem:
    assert setup.cases is not None
    judge = scorer.IntegralJudge(is_plain, setup.facts["notes"])
    return Problem(
        name="integrals",
        seed=SEED,
        entry="quad",
        cases=setup.cases,
        judge=judge,
        rules=IntegralRules(setup.cases.train),
        brief=BRIEF,
        kind=Kind(
            title=setup.facts.get("title", "hard integrals"),
            library=(LIBRARY,),
            challenge=partial(challenge, judge),
            package=lambda record: completed(record.source),
            replaces="scipy.integrate.quad",
            domain=setup.facts["domain"],
            picture=draw,
            defaults={"iterations": 40, "candidate_timeout": 120.0},
        ),
    )
