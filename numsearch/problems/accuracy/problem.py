"""Puts the problem together."""

import ast
import copy
from dataclasses import asdict
from functools import partial

import numpy as np

from numsearch.core import InputError, Kind, Problem, Splits, suggestion
from numsearch.problems import Setup
from numsearch.problems.accuracy import AccuracyOptions
from numsearch.problems.accuracy.findings import draw, findings
from numsearch.problems.accuracy.points import Sampler
from numsearch.problems.accuracy.reading import Reader, parameters
from numsearch.problems.accuracy.rules import AccuracyRules
from numsearch.problems.accuracy.writing import LIBRARY, RESERVED, Heading, exported, text_of
from numsearch.programs.importing import located
from numsearch.programs.linking import pruned
from numsearch.programs.source import read_program
from numsearch.scorers.accuracy.expression import from_plain
from numsearch.scorers.accuracy.judge import AccuracyJudge

_LARGEST = float(np.finfo(float).max)
_MOST_ARGUMENTS = 10
_BRIEF = """\
Rewrite `{entry}({parameters})` so that it keeps its digits in float64, for {domain}.

The truth is the original formula in exact arithmetic, at the exact float arguments. The score is minus the
mean digits lost, at points drawn over all bit patterns and at everyday magnitudes. A point that does worse
than the original counts double, and time costs a little.

It must take floats and arrays, and give no warning. Each branch must be the same mathematics, or a series
with a stated range: fit no constant. Use neither arbitrary precision nor longdouble."""


def prepare(name: str, options: AccuracyOptions, rng: np.random.Generator, whole: bool) -> Setup:
    if options.function is None:
        raise InputError("Name your function, as in: numsearch run accuracy --function model.py:versine")
    path, entry = located("--function", options.function)
    source = read_program(path)
    reader = Reader(source, path.name)
    function = reader.function(entry)
    formula, names = reader.formula(function), parameters(function)
    if len(names) > _MOST_ARGUMENTS:
        raise InputError(f"{entry} may have at most {_MOST_ARGUMENTS} arguments.")
    if taken := sorted({entry, *names}.intersection(RESERVED)):
        raise InputError(f"The export needs the name `{taken[0]}` itself. Give yours another.")
    plain = copy.deepcopy(function.args)
    plain.defaults = [
        ast.parse(text_of(reader.value(default, {})), mode="eval").body for default in plain.defaults
    ]
    for argument in (*plain.posonlyargs, *plain.args):
        argument.annotation = None
    signature = Heading(entry, names, ast.unparse(plain), ast.get_docstring(function, clean=False) or "")
    box = _box(names, options.range)
    facts = {"seed": pruned(source, entry), "file": path.name, "formula": formula.to_plain(), "box": box}
    sampler = Sampler(formula, box)
    return Setup(
        Splits(*(sampler.points(rng) for _ in Splits._fields)), facts | {"signature": asdict(signature)}
    )


def assemble(setup: Setup) -> Problem:
    assert setup.cases is not None
    facts, signature = setup.facts, Heading(**setup.facts["signature"])
    formula, names = from_plain(facts["formula"]), signature.names
    judge = AccuracyJudge(signature.entry, names, partial(findings, formula, names))
    domain = ", ".join(
        f"any {name}" if (low, high) == (-_LARGEST, _LARGEST) else f"{name} from {low:.6g} to {high:.6g}"
        for name, (low, high) in facts["box"].items()
    )
    domain += ", wherever the true value is a finite float"
    return Problem(
        name="accuracy",
        seed=facts["seed"],
        entry=signature.entry,
        cases=setup.cases,
        judge=judge,
        rules=AccuracyRules(formula, signature, setup.cases.train),
        brief=_BRIEF.format(entry=signature.entry, parameters=signature.parameters, domain=domain),
        imports=("numpy", "scipy"),
        kind=Kind(
            title=f"{signature.entry} in {facts['file']}",
            replaces=f"{signature.entry} in {facts['file']}",
            domain=domain,
            library=LIBRARY,
            challenge=partial(Sampler(formula, facts["box"]).counterexamples, judge),
            package=partial(exported, formula, signature),
            picture=partial(draw, names),
            defaults={"iterations": 36, "processor_time": 22.0, "workers": 1},
        ),
    )


def _box(names: list[str], ranges: tuple[str, ...]) -> dict[str, tuple[float, float]]:
    box = dict.fromkeys(names, (-_LARGEST, _LARGEST))
    for given in ranges:
        name, _, ends = (part.strip() for part in given.partition("="))
        try:
            low, high = (float(np.clip(float(end), -_LARGEST, _LARGEST)) for end in ends.split(":"))
        except ValueError:
            raise InputError(
                f"--range takes NAME=LOW:HIGH, such as x=0:1e3 or x=0:inf, not {given!r}."
            ) from None
        if name not in box:
            raise InputError(f"--range names {name!r}, which is not an argument. {suggestion(name, names)}")
        if not low <= high:
            raise InputError(f"In --range {given}, the low end must not lie above the high one.")
        box[name] = (low, high)
    return box
