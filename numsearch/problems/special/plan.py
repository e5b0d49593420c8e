"""A program as the rules see it: for each kind of argument, a list of steps and a fallback.

Whatever else the source holds, such as a model's function, is kept as it is, above the lists.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from numsearch.scorers.special.digits import CONDITION_PENALTY, STEP_PENALTY
from numsearch.scorers.special.function import SpecialFunction

PACKAGE = "numsearch.seeds.special"
FITTED = {1: "fitted:fitted_pieces", 2: "fitted:fitted_pairs", 4: "fitted:fitted_fours"}
"""The methods that take a table, by the function's number of results."""
LIST_NAMES = ("cascade", "step")


class Condition(NamedTuple):
    trait: str
    above: bool
    """Whether the trait must be above the threshold, or below."""
    threshold: float

    def __str__(self) -> str:
        return f"{self.trait} {'>' if self.above else '<'} {self.threshold!r}"


@dataclass(frozen=True)
class PlannedStep:
    method: str
    """As `module:name`."""
    accept: float
    guard: tuple[Condition, ...] = ()
    table: str | None = None
    """The literal of the fitted numbers that the method takes, if any."""

    @property
    def name(self) -> str:
        return self.method.partition(":")[2]

    @property
    def penalty(self) -> float:
        return STEP_PENALTY + CONDITION_PENALTY * len(self.guard)

    def __str__(self) -> str:
        where = f" where {' and '.join(map(str, self.guard))}" if self.guard else ""
        return self.name + where


@dataclass(frozen=True)
class PlannedRoute:
    steps: tuple[PlannedStep, ...] = ()
    otherwise: str | None = None
    """The name of the program's own function, or None for scipy's."""


@dataclass(frozen=True)
class CascadePlan:
    routes: Mapping[str, PlannedRoute] = field(default_factory=dict)
    own_code: str = ""

    def route(self, kind: str) -> PlannedRoute:
        return self.routes.get(kind, PlannedRoute())

    def with_steps(self, kind: str, steps: tuple[PlannedStep, ...]) -> "CascadePlan":
        return replace(self, routes={**self.routes, kind: replace(self.route(kind), steps=steps)})

    @property
    def steps(self) -> list[PlannedStep]:
        return [step for route in self.routes.values() for step in route.steps]

    @property
    def tables(self) -> dict[str, str]:
        """The name under which each table is written."""
        literals = dict.fromkeys(step.table for step in self.steps if step.table)
        return {literal: f"FITTED_{number}" for number, literal in enumerate(literals, 1)}


def fallback_of(function: SpecialFunction, route: PlannedRoute) -> str:
    return route.otherwise or f"scipy.special.{function.name}"


def library_imports(plan: CascadePlan, wanted: Iterable[str]) -> str:
    """Statements that import the plan's methods, and further things named as `module:name`."""
    modules: dict[str, set[str]] = {}
    for item in (*wanted, *(step.method for step in plan.steps)):
        module, _, name = item.partition(":")
        modules.setdefault(f"{PACKAGE}.{module}", set()).add(name)
    return "\n".join(
        f"from {module} import {', '.join(sorted(modules[module]))}" for module in sorted(modules)
    )


def table_definitions(plan: CascadePlan) -> list[str]:
    return [f"{name} = np.array({literal})" for literal, name in plan.tables.items()]


def write(plan: CascadePlan, function: SpecialFunction) -> str:
    packages = "import numpy as np\n" * bool(plan.tables) + "import scipy.special"
    library = library_imports(plan, [f"cascade:{name}" for name in LIST_NAMES] if plan.steps else [])
    blocks = [*filter(None, [plan.own_code, packages, library]), *table_definitions(plan)]
    for kind in function.families:
        route, entry = plan.route(kind), function.entry(kind)
        if route.steps:
            lines = [_step_text(step, plan, function) for step in route.steps]
            lines.append(f"otherwise={fallback_of(function, route)}")
            lines += [f"outputs={function.outputs}"] * (function.outputs > 1)
            blocks.append(f"{entry} = cascade(\n" + "".join(f"    {line},\n" for line in lines) + ")")
        elif kind == "real" or route.otherwise:
            blocks.append(f"{entry} = {fallback_of(function, route)}")
    return "\n\n".join(blocks) + "\n"


def _step_text(step: PlannedStep, plan: CascadePlan, function: SpecialFunction) -> str:
    parts = [step.name]
    if step.guard:
        tests = [f"({condition})" if len(step.guard) > 1 else str(condition) for condition in step.guard]
        parts.append(f"where=lambda {', '.join(function.arguments)}: {' & '.join(tests)}")
    parts.append(f"accept={step.accept!r}")
    if step.table:
        parts.append(f"table={plan.tables[step.table]}")
    return f"step({', '.join(parts)})"
