"""Click options, made from the dataclasses that declare them."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import click

from numsearch.core.options import Option, flag, options_of
from numsearch.problems import listings
from numsearch.problems.own import OwnOptions

F = TypeVar("F", bound=Callable[..., Any])

folder_argument = click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
json_flag = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
trust_flag = click.option(
    "--trust", is_flag=True, help="Allow a run that is not yours to run its stored code."
)


def flags(*declarations: type, only: tuple[str, ...] = (), without: tuple[str, ...] = ()) -> Callable[[F], F]:
    declared = {name: option for kind in declarations for name, option in options_of(kind).items()}
    chosen = {name: o for name, o in declared.items() if name not in without and (not only or name in only)}
    return _decorator(chosen, {name: option.help for name, option in chosen.items()})


def problem_flags() -> Callable[[F], F]:
    """The options of every problem. The API refuses those that are not the chosen problem's."""
    declared: dict[str, Option] = {}
    owners: dict[str, dict[str, list[str]]] = {}
    forms: dict[str, dict[str, None]] = {}
    for owner, options in {**{n: p.options for n, p in listings().items()}, "FILE.py": OwnOptions}.items():
        for name, option in options_of(options).items():
            declared[name] = option if option.many else declared.get(name, option)
            owners.setdefault(name, {}).setdefault(option.help, []).append(owner)
            forms.setdefault(name, {})[option.metavar or ""] = None
    declared = {name: replace(option, metavar="|".join(forms[name])) for name, option in declared.items()}
    helps = {
        name: " ".join(f"[{', '.join(names)}] {text}" for text, names in texts.items())
        for name, texts in owners.items()
    }
    return _decorator(declared, helps)


def given(values: Mapping[str, Any]) -> dict[str, Any]:
    """Only what the user typed."""
    return {name: value for name, value in values.items() if value is not None and value != ()}


def _decorator(declared: Mapping[str, Option], helps: Mapping[str, str]) -> Callable[[F], F]:
    def decorate(command: F) -> F:
        for name, option in reversed(list(declared.items())):
            shape: dict[str, Any] = {"type": option.kind, "multiple": option.many}
            shape["metavar"] = "|".join(option.choices) or option.metavar
            if option.kind is bool:
                shape = {"is_flag": True, "default": None}
            command = click.option(flag(name), name, help=helps[name], **shape)(command)
        return command

    return decorate
