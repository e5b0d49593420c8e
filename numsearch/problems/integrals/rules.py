"""The model-free proposer: general edits of a recipe, weighted by how its parent fails in training."""

import enum
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Any

import numpy as np

from numsearch.core import Attempt, Proposal, Score
from numsearch.problems.integrals.programs import Call, Recipe
from numsearch.scorers.integrals.driver import function_of
from numsearch.scorers.integrals.judge import MOST_DIGITS, Case


class Symptom(enum.Enum):
    WAVES = "digits are lost where the integrand oscillates"
    SLOPES = "digits are lost where it does not"
    SILENCE = "a wrong result came with no warning"
    WASTE = "some integrals take very many evaluations"


_ACCELERATORS = ("sidi_w", "wynn_epsilon")
# Each treatment: the symptom that it may cure, whether it takes accelerators, and the guard that suits it.
_TREATMENTS = {
    "logarithmic": (Symptom.SLOPES, True, "steady"),
    "extrapolated": (Symptom.SLOPES, True, "steady"),
    "cutoff": (Symptom.WAVES, True, "oscillates"),
    "local_mean": (Symptom.WAVES, False, "oscillates"),
    "in_logarithm": (Symptom.WAVES, False, "steady"),
}
# The probes that a call can take. A lack of one shows as a silent miss or as waste.
_PROBES: Mapping[str, Mapping[str, tuple[str, ...]]] = {
    "integrator": {"locate": ("find_breaks",), "scan_to": ("1000000.0", "100000000.0")},
    "cutoff": {"wait_for": ("stationary_phase",)},
}
_SETTINGS: Mapping[str, Mapping[str, tuple[Call | str, ...]]] = {
    "cutoff": {
        "rule": tuple(Call("kronrod", (order,)) for order in ("10", "20", "25", "30")),
        "sharpness": ("30.0", "36.0"),
    },
}
_WASTEFUL = 50_000
_DRAWS = 200


@dataclass(frozen=True)
class _Edit:
    result: Call
    change: str
    weight: float


class IntegralRules:
    def __init__(self, training: Sequence[Case]) -> None:
        self._wavy = [_oscillates(case) for case in training]

    def propose(self, attempt: Attempt) -> Proposal:
        return attempt.first_new(self._proposals(attempt))

    def _proposals(self, attempt: Attempt) -> Iterator[Proposal]:
        rng, recipe = attempt.rng, Recipe.of(attempt.parent.source)
        for other in attempt.parents[1:]:
            for _ in range(5):
                yield Proposal(
                    _crossed(recipe, Recipe.of(other.source), rng).source, f"cross with {other.id}"
                )
        assert isinstance(attempt.parent.outcome, Score)
        need = self._need(attempt.parent.outcome.train.evidence)
        failing = need[Symptom.WAVES] + need[Symptom.SLOPES] > 0.5
        for draw in range(_DRAWS):
            call, changes = recipe.integrator, list[str]()
            # Two methods may help only together, and a parent whose single edits are used up needs more.
            for _ in range(1 + (rng.random() < (0.6 if failing else 0.2)) + draw // 50):
                edits = list(_edits(call, need, rng))
                (edit,) = rng.choices(edits, [edit.weight for edit in edits])
                call, changes = edit.result, [*changes, edit.change]
            yield Proposal(replace(recipe, integrator=call).source, "; ".join(changes))

    def _need(self, evidence: Mapping[str, Any]) -> Mapping[Symptom, float]:
        """How pressing each symptom is: the root of the number of training cases that show it."""
        shown: Counter[Symptom] = Counter()
        for wavy, merit, evaluations in zip(
            self._wavy, evidence["merit"], evidence["evaluations"], strict=True
        ):
            shown[Symptom.WAVES if wavy else Symptom.SLOPES] += merit < MOST_DIGITS - 0.9
            shown[Symptom.SILENCE] += merit < 0
            shown[Symptom.WASTE] += evaluations > _WASTEFUL
        return {symptom: math.sqrt(shown[symptom]) for symptom in Symptom}


def _oscillates(case: Case) -> bool:
    low, high = np.clip(sorted((case["a"], case["b"])), -1e9, 1e9)
    x = low + (high - low) * np.geomspace(1e-12, 0.999, 400)
    with np.errstate(all="ignore"):
        slopes = np.sign(np.diff(function_of(case["terms"])(x)))
    return bool(np.sum(slopes[1:] * slopes[:-1] < 0) > 10)


def _edits(call: Call, need: Mapping[Symptom, float], rng: Random) -> Iterator[_Edit]:
    steps = list(call.arguments)

    def with_steps(new: Sequence[Call | str], change: str, weight: float) -> _Edit:
        return _Edit(replace(call, arguments=tuple(new)), change, weight)

    present = {treatment.name for treatment in map(_treatment, steps) if treatment}
    for name, (symptom, accelerated, guard) in _TREATMENTS.items():
        if name not in present:
            chosen: tuple[Call | str, ...] = tuple(
                a for a in _ACCELERATORS if accelerated and rng.random() < 0.7
            )
            if name == "in_logarithm":  # A substitution, which needs a treatment to hand on to.
                chosen = (Call("cutoff"),)
            new = Call("step", (Call(name, chosen),)).with_keyword("where", rng.choice((guard, None)))
            place = rng.randint(0, len(steps))
            yield with_steps([*steps[:place], new, *steps[place:]], f"add {name}", 3 + 6 * need[symptom])
    for index, item in enumerate(steps):
        treatment, before, after = _treatment(item), steps[:index], steps[index + 1 :]
        name = treatment.name if treatment else f"step {index + 1}"
        yield with_steps([*before, *after], f"drop {name}", 0.05)
        if before:
            place = rng.randrange(index)
            moved = [*before[:place], item, *before[place:], *after]
            yield with_steps(moved, f"try {name} earlier", 0.6 + need[Symptom.SILENCE])
        if treatment and isinstance(item, Call):
            for edit in _step_edits(item, treatment, need):
                yield with_steps([*before, edit.result, *after], edit.change, edit.weight)
    yield from _keyword_edits(call, need)
    if call.get("otherwise") and steps:
        yield _Edit(call.with_keyword("otherwise", None), "drop the fallback", 1 + need[Symptom.SILENCE])


def _treatment(item: Call | str) -> Call | None:
    """The library treatment of a step, unless the step is a model's own."""
    match item:
        case Call("step", (Call(name) as treatment,)) if name in _TREATMENTS:
            return treatment
    return None


def _step_edits(item: Call, treatment: Call, need: Mapping[Symptom, float]) -> Iterator[_Edit]:
    name = treatment.name
    symptom, accelerated, guard = _TREATMENTS[name]
    if item.get("where"):
        yield _Edit(item.with_keyword("where", None), f"unguard {name}", 0.2 + need[symptom] / 2)
    else:
        yield _Edit(item.with_keyword("where", guard), f"use {name} only where {guard}", 1.0)
    inner = list(_keyword_edits(treatment, need))
    for accelerator in _ACCELERATORS if accelerated else ():
        toggled = replace(treatment, arguments=tuple(sorted({*treatment.arguments} ^ {accelerator}, key=str)))
        if accelerator in treatment.arguments:
            inner.append(_Edit(toggled, f"take {accelerator} from {name}", 0.05))
        else:
            inner.append(_Edit(toggled, f"give {accelerator} to {name}", 1 + 2 * need[symptom]))
    for edit in inner:
        yield replace(edit, result=replace(item, arguments=(edit.result,)))


def _keyword_edits(call: Call, need: Mapping[Symptom, float]) -> Iterator[_Edit]:
    lacking = 3 + 4 * need[Symptom.SILENCE] + need[Symptom.WASTE]
    for table, if_unset in ((_PROBES, lacking), (_SETTINGS, 1.0)):
        for keyword, values in table.get(call.name, {}).items():
            weight = (0.3 if call.get(keyword) else if_unset) / len(values)
            for value in values:
                if value != call.get(keyword):
                    yield _Edit(call.with_keyword(keyword, value), f"set {keyword} to {value}", weight)


def _crossed(first: Recipe, second: Recipe, rng: Random) -> Recipe:
    """The first, with some of the second's library steps and probes in place of its own or beside them."""
    call = first.integrator
    steps = {(t.name if (t := _treatment(item)) else str(item)): item for item in call.arguments}
    for item in second.integrator.arguments:
        treatment = _treatment(item)
        if treatment and Recipe(second.prelude, Call("integrator", (item,))).stands_alone:
            steps[treatment.name] = rng.choice((steps.get(treatment.name, item), item))
    for keyword, values in _PROBES["integrator"].items():
        if (value := second.integrator.get(keyword)) in values and not call.get(keyword):
            call = call.with_keyword(keyword, value)
    return replace(first, integrator=replace(call, arguments=tuple(steps.values())))
