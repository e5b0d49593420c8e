"""A program as the rules see it: a formula for all points, and others that replace it where a test holds."""

import ast
from dataclasses import dataclass

from numsearch.problems.accuracy.pairing import paired
from numsearch.scorers.accuracy.expression import Expression, from_plain


@dataclass(frozen=True)
class Branch:
    formula: Expression
    steps: tuple[str, ...] = ()
    """How it was reached from the original, in words."""
    unbounded: bool = False
    """It is computed with no bound on the exponent wherever it must be."""
    test: Expression | None = None
    """None for the first branch. Of several that hold, the last counts."""
    in_pairs: bool = False
    """Every step carries what its rounding lost. Never together with `unbounded`."""
    confined: bool = False
    """It is the same mathematics only where its test holds, as a series or one side of an `if` is."""

    @property
    def computed(self) -> Expression:
        return (self.in_pairs and paired(self.formula)) or self.formula


Branches = tuple[Branch, ...]


def key_of(branches: Branches) -> str:
    """The key of the move that makes them, from which `branches_of` gets them back."""
    return repr(
        [
            (b.formula.to_plain(), b.steps, b.unbounded, b.test and b.test.to_plain(), b.in_pairs, b.confined)
            for b in branches
        ]
    )


def branches_of(key: str) -> Branches:
    return tuple(
        Branch(from_plain(formula), steps, unbounded, test and from_plain(test), *flags)
        for formula, steps, unbounded, test, *flags in ast.literal_eval(key)
    )
