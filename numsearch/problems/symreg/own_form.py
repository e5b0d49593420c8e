"""`--form` and `--functions`: from what the user typed to a fitted form, and to a vocabulary."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from numsearch.core import InputError, suggestion
from numsearch.scorers.symreg.study import OwnForm, Study
from numsearch.seeds.symreg.expression import FUNCTIONS, columns_of, functions_of
from numsearch.seeds.symreg.fitting import Target
from numsearch.seeds.symreg.forms import Form, FormFit
from numsearch.seeds.symreg.groups import across_series
from numsearch.seeds.symreg.merit import Readings
from numsearch.seeds.symreg.parsing import VOCABULARY, FormulaError, parse
from numsearch.seeds.symreg.printing import text_of
from numsearch.seeds.symreg.snapping import rounded

MOST_CONSTANTS = 20
# A column in square brackets, or a word that is not a function, a module or the exponent of a number.
_NAME = re.compile(r"\[((?:[^\[\]]|\[[^\]]*\])+)\]|(?<![\w.])([^\W\d]\w*)(?![\w.]|\s*\()")


def vocabulary(given: Sequence[str]) -> list[str]:
    """Powers and roots are always allowed, so "none" and "sqrt" add nothing."""
    asked = {word for text in given for word in text.replace(",", " ").split()}
    if unknown := sorted(asked - {*VOCABULARY, "sqrt", "none"}):
        raise InputError(
            f"--functions has no {unknown[0]!r}. {suggestion(unknown[0], [*VOCABULARY, 'none'])}"
        )
    asked |= {"ramp"} if asked & {"min", "max"} else set()
    return [name for name in FUNCTIONS if name in asked or not given]


def fitted_form(text: str, study: Study, readings: Readings, rng: np.random.Generator) -> dict[str, Any]:
    """As plain data, which `own_form` reads."""
    (form, names), (X, y, sigma) = _read(text, study), readings
    if form.count > min(MOST_CONSTANTS, len(y)):
        raise InputError(
            f"--form has {form.count} constants ({', '.join(names[:30])}). The limit is {MOST_CONSTANTS}, "
            f"or the number of rows if that is less. The columns are {', '.join(study.names)}."
        )
    fit = FormFit(form, X, y, np.ones(len(y)) if sigma is None else sigma)
    if study.labels:
        grouped = across_series(fit, len(study.labels), rng)
        form, constants = grouped.form, grouped.constants
        names = [
            each
            for name, places in zip(names, grouped.places, strict=True)
            for each in ([f"{name}[{label}]" for label in study.series_names] if places[1:] else [name])
        ]
    else:
        constants = fit.from_nothing(rng)
    if not np.isfinite(form.values(X, constants)).all():
        raise InputError(f"No constants were found with which --form {text!r} has a real value on every row.")
    formula = rounded(
        form.formula(constants), Target(X, y, 1 / fit.sigma / (np.abs(y / fit.sigma).max() or 1.0))
    )
    texts = {"text": text, "form": text_of(form.expression), "formula": text_of(formula)}
    return texts | {"names": names, "constants": constants}


def own_form(facts: Mapping[str, Any], width: int) -> OwnForm:
    count = len(facts["names"])
    form = Form(parse(facts["form"], width + count), width, count)
    return OwnForm(facts["text"], form, facts["names"], facts["constants"], parse(facts["formula"], width))


def _read(text: str, study: Study) -> tuple[Form, list[str]]:
    """A name that is no column is a constant. Capitals count, since t may stand beside T."""
    width, names = len(study.columns), list[str]()

    def numbered(found: re.Match[str]) -> str:
        name = found[1] or found[2]
        columns = [i for i, column in enumerate(study.names) if name == column]
        columns = columns or [
            i for i, column in enumerate(study.names) if _without_unit(column) in (name, found[0])
        ]
        if len(columns) == 1:
            return f"x{columns[0]}"
        if columns or found[1] or name in (_without_unit(study.target), study.group):
            raise InputError(
                f"In --form, {name!r} is not one of the inputs, which are {', '.join(study.names)}."
            )
        if name == "pi":
            return name
        names.extend([name] * (name not in names))
        return f"x{width + names.index(name)}"

    right = _NAME.sub(numbered, text.rpartition("=")[2] if _names_target(text, study) else text)
    try:
        expression = parse(right, width + len(names))
    except FormulaError as error:
        spelled = dict(enumerate([*study.columns, *names]))
        cause = re.sub(r"\bx(\d+)\b", lambda found: spelled.get(int(found[1]), found[0]), str(error))
        raise InputError(f"Cannot read --form: {cause}.") from error
    if min(columns_of(expression), default=width) >= width:
        raise InputError(f"--form {text!r} has none of the inputs, which are {', '.join(study.names)}.")
    if not functions_of(expression) <= set(study.functions):
        raise InputError("--form has a function that is not among --functions. Add it there.")
    return Form(expression, width, len(names)), names


def _names_target(text: str, study: Study) -> bool:
    return text.rpartition("=")[0].strip() in ("y", study.target, _without_unit(study.target))


def _without_unit(name: str) -> str:
    return re.split(r"(?<=.)\s*[(\[]", name)[0]
