"""The moves: edits of a program's choice of methods, ordered by how their parent fails in training."""

import enum
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from numsearch.core import Attempt, Move, Score
from numsearch.problems.integrals.programs import MethodCall, QuadProgram
from numsearch.scorers.integrals.driver import function_of
from numsearch.scorers.integrals.judge import MOST_DIGITS, Case


class Symptom(enum.Enum):
    WAVES = "digits are lost where the integrand oscillates"
    SLOPES = "digits are lost where it does not"
    SILENCE = "a wrong result came with no warning"
    WASTE = "some integrals take very many evaluations"


_ACCELERATORS = ("sidi_w", "wynn_epsilon")
# Each treatment: the symptom that it may cure, its arguments when it is added, and the guard that suits it.
_TREATMENTS: Mapping[str, tuple[Symptom, tuple[MethodCall | str, ...], str]] = {
    "cutoff": (Symptom.WAVES, _ACCELERATORS, "oscillates"),
    "logarithmic": (Symptom.SLOPES, _ACCELERATORS, "steady"),
    "extrapolated": (Symptom.SLOPES, _ACCELERATORS, "steady"),
    "local_mean": (Symptom.WAVES, (), "oscillates"),
    "in_logarithm": (Symptom.WAVES, (MethodCall("cutoff"),), "steady"),
}
_SETTINGS: Mapping[str, Mapping[str, tuple[MethodCall | str, ...]]] = {
    "cutoff": {
        "rule": tuple(MethodCall("kronrod", (order,)) for order in ("10", "15", "25", "30")),
        "sharpness": ("24.0", "30.0", "33.0"),
    },
}
# Ten times what a hard integral usually takes.
_WASTEFUL = 30_000


@dataclass(frozen=True)
class _EditedCall:
    """A call after one edit. The weights are judgements: 1 is an even chance of some gain."""

    call: MethodCall
    family: str
    change: str
    weight: float


class IntegralRules:
    def __init__(self, training: Sequence[Case]) -> None:
        self._wavy = [_oscillates(case) for case in training]

    def moves(self, attempt: Attempt) -> Iterator[Move]:
        program = QuadProgram.of(attempt.parent.source)
        assert isinstance(attempt.parent.outcome, Score)
        need = self._need(attempt.parent.outcome.train.evidence)

        def move(family: str, change: str, call: MethodCall) -> Move:
            return Move(family, str(call), change, lambda: replace(program, integrator=call).source)

        def ranked(call: MethodCall) -> list[_EditedCall]:
            # Weights within a factor of two may swap, so that runs with other seeds differ.
            return sorted(_variants(call, need), key=lambda v: -v.weight * attempt.rng.uniform(1, 2))

        for other in attempt.parents[1:]:
            yield move("cross", f"cross with {other.id}", _crossed(program, QuadProgram.of(other.source)))
        singles = ranked(program.integrator)
        yield from (move(one.family, one.change, one.call) for one in singles)
        # Two methods may help only together.
        for first in singles:
            for second in ranked(first.call):
                yield move("pair", f"{first.change}; {second.change}", second.call)

    def _need(self, evidence: Mapping[str, Any]) -> Mapping[Symptom, float]:
        """How pressing each symptom is: the root of the number of training cases that show it."""
        shown: Counter[Symptom] = Counter()
        # A node that was scored before counterexamples were appended has no evidence on them.
        for wavy, merit, evaluations in zip(
            self._wavy, evidence["merit"], evidence["evaluations"], strict=False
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


def _variants(call: MethodCall, need: Mapping[Symptom, float]) -> Iterator[_EditedCall]:
    steps = list(call.arguments)

    def with_steps(new: Sequence[MethodCall | str]) -> MethodCall:
        return replace(call, arguments=tuple(new))

    present = {treatment.name for treatment in map(_treatment, steps) if treatment}
    for name, (symptom, arguments, guard) in _TREATMENTS.items():
        if name not in present:
            new = MethodCall("step", (MethodCall(name, arguments),)).with_keyword("where", guard)
            # The two substitutions only prepare a tail for another treatment.
            weight = (3 + 6 * need[symptom]) / (1 if arguments == _ACCELERATORS else 2)
            yield _EditedCall(with_steps([*steps, new]), "add", f"add {name}", weight)
    for index, item in enumerate(steps):
        treatment, before, after = _treatment(item), steps[:index], steps[index + 1 :]
        name = treatment.name if treatment else f"step {index + 1}"
        yield _EditedCall(with_steps([*before, *after]), "drop", f"drop {name}", 0.05)
        if before:
            weight = 0.6 + need[Symptom.SILENCE] + need[Symptom.WASTE] / 4
            yield _EditedCall(with_steps([item, *before, *after]), "order", f"try {name} first", weight)
        if treatment and isinstance(item, MethodCall):
            for variant in _step_variants(item, treatment, need):
                yield replace(variant, call=with_steps([*before, variant.call, *after]))
    if call.get("otherwise") and steps:
        alone = call.with_keyword("otherwise", None)
        yield _EditedCall(alone, "drop", "drop the fallback", 1 + need[Symptom.SILENCE])


def _treatment(item: MethodCall | str) -> MethodCall | None:
    """The library treatment of a step, unless the step is a model's own."""
    match item:
        case MethodCall("step", (MethodCall(name) as treatment,)) if name in _TREATMENTS:
            return treatment
    return None


def _step_variants(
    item: MethodCall, treatment: MethodCall, need: Mapping[Symptom, float]
) -> Iterator[_EditedCall]:
    name = treatment.name
    symptom, arguments, guard = _TREATMENTS[name]

    def around(inner: MethodCall) -> MethodCall:
        return replace(item, arguments=(inner,))

    if item.get("where"):
        yield _EditedCall(
            item.with_keyword("where", None), "guard", f"unguard {name}", 0.3 + need[symptom] / 2
        )
    else:
        yield _EditedCall(item.with_keyword("where", guard), "guard", f"use {name} only where {guard}", 0.5)
    for keyword, values in _SETTINGS.get(name, {}).items():
        for value in values:
            if value != treatment.get(keyword):
                tuned = around(treatment.with_keyword(keyword, value))
                yield _EditedCall(tuned, keyword, f"set {keyword} to {value}", 0.8)
    for accelerator in _ACCELERATORS if arguments == _ACCELERATORS else ():
        chosen = tuple(sorted({*treatment.arguments} ^ {accelerator}, key=str))
        toggled = around(replace(treatment, arguments=chosen))
        if accelerator in chosen:
            yield _EditedCall(toggled, "accelerator", f"give {accelerator} to {name}", 1 + 2 * need[symptom])
        else:
            yield _EditedCall(toggled, "accelerator", f"take {accelerator} from {name}", 0.1)


def _crossed(first: QuadProgram, second: QuadProgram) -> MethodCall:
    """The first's call, with those of the second's library steps that it lacks."""
    steps = {(t.name if (t := _treatment(item)) else str(item)): item for item in first.integrator.arguments}
    for item in second.integrator.arguments:
        treatment = _treatment(item)
        if treatment and QuadProgram(second.prelude, MethodCall("integrator", (item,))).stands_alone:
            steps.setdefault(treatment.name, item)
    return replace(first.integrator, arguments=tuple(steps.values()))
