"""The functions of `numsearch run special`, which have fitted pieces and, for some, a series."""

import functools
import re

import scipy.special

from numsearch.core import InputError, suggestion
from numsearch.problems.special.plan import FITTED
from numsearch.scorers.special.function import MethodFamily, SpecialFunction
from numsearch.scorers.special.other_functions import ALIASES, DEFINITIONS, reference
from numsearch.seeds.special import series_forms


def other_function(name: str, also_known: tuple[str, ...]) -> SpecialFunction:
    defined = ALIASES.get(name, name)
    if defined not in DEFINITIONS:
        known = sorted({*DEFINITIONS, *ALIASES, *also_known})
        if hasattr(scipy.special, name):
            raise InputError(
                f"scipy.special.{name} has no real reference values. These have: {', '.join(known)}."
            )
        raise InputError(f"scipy.special has no function {name!r}. {suggestion(name, known)}")
    declaration, formula = DEFINITIONS[defined]
    declared = re.findall(r"(\w+)=(\S+?)(:|\.\.)(\S+)", declaration)
    arguments = tuple(argument for argument, *_ in declared)
    outputs = getattr(getattr(scipy.special, name), "nout", 1)
    forms = [form for form in (f"{defined}_series", f"{defined}_quotient") if hasattr(series_forms, form)]
    return SpecialFunction(
        name=name,
        arguments=arguments,
        ranges={argument: (float(low), float(high)) for argument, low, _, high in declared},
        domain="",
        reference=functools.partial(reference, formula, outputs),
        real=MethodFamily(
            (FITTED[outputs], *(f"series_forms:{form}" for form in forms)), {}, arguments, None
        ),
        outputs=outputs,
        integers=tuple(argument for argument, _, mark, _ in declared if mark == ".."),
        trusts_scipy=True,
    )
