"""The search for counterexamples: the same integrals in other units, mirrored, and layers on a background."""

from random import Random

import numpy as np

from numsearch.core import Program, Splits
from numsearch.problems.integrals.families import drawn
from numsearch.scorers.integrals.judge import ACCURATE, Case, IntegralJudge

# The powers of ten that quantities in SI units span, from Planck's constant to the Earth's mass.
SI_DECADES = (-34, 24)
# Every later attempt pays for a case that is added.
_MOST_ADDED = 6


def transformed(case: Case, stretch: float, height: float) -> Case:
    """The case for height f(x / stretch). A negative stretch mirrors the range."""
    stretched: list[float | str] = ["x", stretch, "/"]
    terms = [new for term in case["terms"] for new in (stretched if term == "x" else [term])]
    a, b = sorted((case["a"] * stretch, case["b"] * stretch))
    value = None if case["value"] is None else case["value"] * abs(stretch) * height
    options = {name: [x * stretch for x in points] for name, points in case["options"].items()}
    return Case(label=case["label"], terms=[*terms, height, "*"], a=a, b=b, value=value, options=options)


def in_other_units(cases: list[Case], rng: np.random.Generator) -> list[Case]:
    """Half of them are mirrored too."""
    stretches, heights = 10.0 ** rng.integers(*SI_DECADES, (2, len(cases)), endpoint=True)
    stretches *= rng.choice([-1, 1], len(cases))
    return list(map(transformed, cases, stretches.tolist(), heights.tolist()))


def challenge(judge: IntegralJudge, program: Program, splits: Splits, rng: Random) -> Splits | None:
    """The splits with some integrals that the program misses, silent errors first."""
    generator = np.random.default_rng(rng.getrandbits(64))
    layers = drawn("layers", 1, generator)
    cases = layers + in_other_units(layers + drawn("development", 1, generator), generator)
    answers = judge.answers(program, cases)
    missed = sorted((answer.merit, index) for index, answer in enumerate(answers) if answer.error > ACCURATE)
    added = [cases[index] for _, index in missed[:_MOST_ADDED]]
    if not added:
        return None
    # Only validation ranks the tree, so a lone case goes there.
    return Splits([*splits.train, *added[1::2]], [*splits.validation, *added[::2]], splits.test)
