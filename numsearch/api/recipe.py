"""From a problem's name to the problem, and from a store back to the same problem."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from numsearch.api.proposers import with_import_options
from numsearch.core import InputError, Problem, Splits, suggestion
from numsearch.core.options import parse, refuse_unknown
from numsearch.engine.store import Store
from numsearch.problems import Listing, Setup, listings
from numsearch.problems.own import OwnOptions

if TYPE_CHECKING:
    from numsearch.problems.own.problem import OwnProblem


@dataclass(frozen=True)
class Recipe:
    """How a run's problem is made: from a built-in listing, or from what the user wrote."""

    listing: str | None
    setup: Setup
    own: "OwnProblem | None" = None

    @classmethod
    def prepare(
        cls, problem: str | Problem, given: Mapping[str, Any], *others: type, seed: int, whole: bool = False
    ) -> Self:
        """`others` declare the given options that are not the problem's."""
        rng = np.random.default_rng(seed)
        if isinstance(problem, Problem) or problem.endswith(".py"):
            refuse_unknown(
                given, problem if isinstance(problem, str) else "This problem", OwnOptions, *others
            )
            own = _own(problem)
            return cls(None, own.setup(parse(OwnOptions, given), rng, whole), own)
        listing = _listing(problem)
        refuse_unknown(given, problem, listing.options, *others)
        prepare = import_module(listing.module).prepare
        return cls(listing.name, prepare(problem, parse(listing.options, given), rng, whole))

    @classmethod
    def stored(cls, store: Store, passed: str | os.PathLike[str] | Problem | None = None) -> Self:
        """A problem that came from Python must be passed again. One that has changed is refused."""
        cases, recipe = store.fact("cases"), store.fact("recipe")
        setup = Setup(cases and Splits(*cases), recipe["facts"])
        if recipe["listing"] is not None:
            if passed is not None and passed != recipe["listing"]:
                raise InputError(
                    f"This run is of the built-in problem {recipe['listing']}. Leave out `problem`."
                )
            return cls(recipe["listing"], setup)
        from numsearch.problems.own.problem import find_file

        own = _own(passed or find_file(setup, store.folder))
        own.check_unchanged(setup)
        return cls(None, setup, own)

    def to_facts(self) -> dict[str, Any]:
        return {"recipe": {"listing": self.listing, "facts": self.setup.facts}, "cases": self.setup.cases}

    def with_cases(self, cases: Splits) -> Self:
        return replace(self, setup=replace(self.setup, cases=cases))

    def assemble(self, settings: Mapping[str, Any] | None = None) -> Problem:
        """`settings` may allow or withhold imports."""
        maker = self.own or import_module(_listing(str(self.listing)).module)
        return with_import_options(maker.assemble(self.setup), settings or {})


def _own(problem: str | os.PathLike[str] | Problem) -> "OwnProblem":
    from numsearch.problems.own.problem import OwnProblem

    return (
        OwnProblem.from_object(problem)
        if isinstance(problem, Problem)
        else OwnProblem.from_file(Path(problem))
    )


def _listing(name: str) -> Listing:
    known = listings()
    if name not in known:
        hint = suggestion(name, [*known, *[f"{name}.py"] * os.path.isfile(f"{name}.py")])
        raise InputError(
            f"There is no problem {name!r}. {hint} `numsearch list` shows them; a problem file ends in .py."
        )
    return known[name]
