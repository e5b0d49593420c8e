"""Puts the special-function problems together."""

import functools
from importlib import import_module
from typing import Any

import numpy as np

from numsearch.core import InputError, Kind, Problem, Splits
from numsearch.problems import Setup
from numsearch.problems.special import AnyOptions, SpecialOptions, cases, picture, plan, user_input
from numsearch.problems.special.counterexamples import Challenger
from numsearch.problems.special.package import package
from numsearch.problems.special.reading import outline_of
from numsearch.problems.special.rules import CascadeRules
from numsearch.scorers.charge import PER_DOUBLING
from numsearch.scorers.special import digits as scoring
from numsearch.scorers.special.batch import batches
from numsearch.scorers.special.function import SpecialFunction
from numsearch.scorers.special.judge import DigitsJudge
from numsearch.tables.reading import read_table

_WITH_OWN_METHODS = ("hyp2f1", "hyp1f1", "hyperu", "pbdv")

_BRIEF = """\
Write `{name}({arguments})`, a more accurate replacement for `scipy.special.{name}`. {definition}

It is called with Python floats, one point at a time, and returns {returns}.{complex} Infinite and NaN \
arguments and poles are handled elsewhere. Where the true value is beyond float64, return infinity or zero.
The cases cover {domain}.

The score is the mean number of correct digits, at most 15. A case with fewer than 10 loses {silent:g} \
more, and another {regression:g} if scipy has 12 there. Each doubling of the time costs {doubling:g}. Numba \
may be used, and its compiling is not charged. A `numba.vectorize` function is given whole arrays, which \
saves the cost of the calls. Arbitrary-precision packages are not available."""


def function_named(name: str) -> SpecialFunction:
    if name in _WITH_OWN_METHODS:
        function: SpecialFunction = import_module(f"{__package__}.functions.{name}").FUNCTION
        return function
    from numsearch.problems.special.functions.others import other_function

    return other_function(name, _WITH_OWN_METHODS)


def prepare(name: str, options: SpecialOptions, rng: np.random.Generator, whole: bool) -> Setup:
    if isinstance(options, AnyOptions):
        if options.function is None:
            raise InputError(
                "Name the function, as in: numsearch run special --function struve --range x=0:50"
            )
        name = options.function.removeprefix("scipy.special.")
    function = function_named(name)
    box = (
        user_input.parse_ranges(function, options.range)
        if options.range or not function.real.strata
        else None
    )
    if options.cases is None:
        domain = function.domain if box is None else cases.describe(box)
        facts: dict[str, Any] = {"function": name, "box": box, "drawn": True, "domain": domain}
        return Setup(cases.dealt(cases.draw(function, box, rng), rng), facts)
    table = read_table(options.cases, expect=function.arguments)
    found = user_input.read_cases(function, table)
    if not whole and not found.keys() <= function.families.keys():
        raise InputError(
            f"{table.path} has complex arguments for which an export of {name} uses fixed methods, so there "
            "is nothing to search. Remove those rows, or test an export on them with `numsearch score`."
        )
    domain = "cases of your own" if whole else "a third of your own cases"
    if box is not None and options.range:
        found, domain = (
            user_input.merged(found, cases.draw(function, box, rng)),
            f"{cases.describe(box)} and {domain}",
        )
    else:
        box = cases.bounding_box(function, next(iter(found.values())))
        domain += f", with {cases.describe(box)}"
    facts = {
        "function": name,
        "box": box,
        "drawn": bool(options.range),
        "domain": domain,
        "notes": table.notes,
    }
    if whole:
        return Setup(Splits({}, {}, {kind: batch.to_plain() for kind, batch in found.items()}), facts)
    return Setup(cases.dealt(found, rng), facts)


def assemble(setup: Setup) -> Problem:
    assert setup.cases is not None
    function, box, domain = function_named(setup.facts["function"]), setup.facts["box"], setup.facts["domain"]
    train = batches(setup.cases.train)
    methods = {kind: family.methods for kind, family in function.families.items() if kind in setup.cases.test}
    modules = sorted({method.partition(":")[0] for names in methods.values() for method in names})
    return Problem(
        name=function.name,
        seed=plan.write(plan.CascadePlan(), function),
        entry=function.name,
        cases=setup.cases,
        judge=DigitsJudge(function, functools.partial(outline_of, function), setup.facts.get("notes", ())),
        rules=CascadeRules(function, train, box or function.ranges),
        brief=_brief(function, domain, "complex" in train),
        kind=Kind(
            title=f"scipy.special.{function.name}",
            library=tuple(f"{plan.PACKAGE}.{module}" for module in ("cascade", *modules)),
            warm_calls=tuple(
                _warm_call(function, kind, method) for kind in train for method in methods[kind]
            ),
            challenge=Challenger(
                function, cases.strata_of(function, box) if setup.facts["drawn"] else {}, box
            ),
            package=functools.partial(package, function, box, train),
            replaces=f"scipy.special.{function.name}",
            domain=domain,
            picture=functools.partial(picture.draw, function),
            # The lists have settled by then. It is just short of the first round of counterexamples, since
            # one follows the last attempt anyway.
            defaults={"iterations": 24},
        ),
    )


def _warm_call(function: SpecialFunction, kind: str, method: str) -> tuple[str, str, tuple]:
    module, _, name = method.partition(":")
    point = (*[0.75] * (len(function.arguments) - 1), 0.25j if kind == "complex" else 0.25)
    return (
        f"{plan.PACKAGE}.{module}",
        name,
        (point, np.zeros(2 * len(point))) if method in plan.FITTED.values() else point,
    )


def _brief(function: SpecialFunction, domain: str, with_complex: bool) -> str:
    last = function.arguments[-1]
    also = f" Optionally define `{function.name}_complex` for complex {last}, which else goes to scipy."
    return _BRIEF.format(
        name=function.name,
        arguments=", ".join(function.arguments),
        definition=function.brief,
        returns="a float" if function.outputs == 1 else f"a tuple of {function.outputs} floats",
        complex=also * with_complex,
        domain=domain,
        silent=scoring.SILENT_PENALTY,
        regression=scoring.REGRESSION_PENALTY,
        doubling=PER_DOUBLING,
    )
