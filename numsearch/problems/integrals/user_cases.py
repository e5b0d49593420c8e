"""The user's own integrals, from a table with the columns integrand, a, b and value."""

import json
import math
from collections.abc import Mapping
from typing import Any

from numsearch.core import InputError, suggestion
from numsearch.problems.integrals.formulas import constant, parse
from numsearch.scorers.integrals.judge import Case
from numsearch.tables.numerals import is_number, plain_numeral
from numsearch.tables.reading import Table, read_table

MOST_CASES = 2000
_WEIGHTS = ("cos", "sin", "cauchy", "alg", "alg-loga", "alg-logb", "alg-log")
_OPTIONS = ("weight", "wvar", "points", "epsabs", "epsrel", "limit")
_COLUMNS = ("integrand", "a", "b", "value", "closed_form", "limits", "kwargs", "function", "id", "name")


def read_cases(path: str) -> tuple[list[Case], list[str]]:
    """The cases, and sentences on what was passed over."""
    table = read_table(path, expect=("integrand", "a", "b", "value"))
    if len(table) > MOST_CASES:
        raise InputError(f"{path} has {len(table):,} integrals, and the limit is {MOST_CASES:,}. Use a part.")
    table.find("integrand")
    for usual, other in (("a", "limits"), ("value", "closed_form")):
        if other not in table:
            table.find(usual)
    columns = {name: table.text(name) for name in (*_COLUMNS, *_OPTIONS) if name in table}
    cases, notes = [], list(table.notes)
    for row in range(len(table)):
        cells = {name: column[row] for name, column in columns.items() if column[row]}
        if cells.get("function", "quad") == "quad":
            try:
                cases.append(_case(cells, table))
            except InputError as error:
                raise InputError(f"{table.where(row)}: {error}") from None
    if not cases:
        raise InputError(f"{path} has no case whose function is quad.")
    if len(cases) < len(table):
        notes.append(f"Passed over {len(table) - len(cases)} cases of functions other than quad.")
    if "b" not in table and "limits" not in table:
        notes.append("There is no column b, so every upper limit is infinity.")
    return cases, notes


def _case(cells: Mapping[str, str], table: Table) -> Case:
    def required(name: str) -> str:
        if name not in cells:
            raise InputError(f"{name} is empty. Fill it in, or remove the row.")
        return cells[name]

    if "limits" in cells:
        limits = _json(cells["limits"], list, "limits", '[0, "inf"]')
        if len(limits) != 2:
            raise InputError(f'limits must be a pair, such as [0, "inf"], not {cells["limits"][:60]}.')
        a, b = (_number(str(limit), ".") for limit in limits)
    else:
        # A case in JSON may leave b out. In a table an empty cell is more likely a slip.
        upper = required("b") if "b" in table and table.line_word != "case" else cells.get("b", "inf")
        a, b = _number(required("a"), table.decimal), _number(upper, table.decimal)
    known = cells.get("value") or cells.get("closed_form") or required("value")
    value = math.inf if known.lower() in ("divergent", "diverges") else _number(known, table.decimal)
    return Case(
        label=(cells.get("id") or cells.get("name") or required("integrand"))[:60],
        terms=parse(required("integrand")),
        a=a,
        b=b,
        value=value if math.isfinite(value) else None,
        options=_options(cells, table),
    )


def _number(text: str, decimal: str | None) -> float:
    """A numeral as spreadsheets write it, or a formula such as pi/2."""
    try:
        value = float(plain_numeral(text, decimal)) if is_number(text) else constant(text)
    except ValueError as error:
        raise InputError(str(error) if isinstance(error, InputError) else f"{text[:60]!r} {error}.") from None
    if math.isnan(value):
        raise InputError(f"{text[:60]!r} is not a real number.")
    return value


def _json(text: str, kind: type, name: str, example: str) -> Any:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, kind):
        raise InputError(f"{name} must be written like {example}, not {text[:60]}.")
    return value


def _options(cells: Mapping[str, str], table: Table) -> dict[str, Any]:
    """Keywords for quad, from columns of their own or from `kwargs`."""
    given = _json(cells.get("kwargs", "{}"), dict, "kwargs", '{"weight": "cos", "wvar": 2}')
    given |= {name: cells[name] for name in _OPTIONS if name in cells}
    options: dict[str, Any] = {}
    for name, value in given.items():
        if name not in _OPTIONS:
            raise InputError(f"kwargs cannot hold {name[:40]!r}. {suggestion(name, _OPTIONS)}")
        if isinstance(value, str) and value.startswith("["):
            value = _json(value, list, name, "[0.5, 2]")
        if name == "weight":
            if value not in _WEIGHTS:
                raise InputError(
                    f"There is no weight {str(value)[:40]!r}. {suggestion(str(value), _WEIGHTS)}"
                )
            options[name] = value
        elif isinstance(value, list):
            options[name] = [_number(str(item), ".") for item in value]
        else:
            number = _number(str(value), table.decimal if name in cells else ".")
            options[name] = [number] if name == "points" else number
    _check(options)
    return options | ({"limit": int(options["limit"])} if "limit" in options else {})


def _check(options: Mapping[str, Any]) -> None:
    if ("weight" in options) != ("wvar" in options):
        raise InputError("weight and wvar go together. Give both, or neither.")
    for name in ("wvar", "epsabs", "epsrel", "limit"):
        pair = name == "wvar" and options.get("weight", "").startswith("alg")
        value = options.get(name, [0, 0] if pair else 1.0)
        if not (isinstance(value, list) and len(value) == 2 if pair else isinstance(value, float)):
            raise InputError(f"{name} must be {'a pair such as [0.5, 2]' if pair else 'one number'}.")
    if not 1 <= options.get("limit", 1) <= 1e6:
        raise InputError(f"limit must be from 1 to 1000000, not {options['limit']:g}.")
