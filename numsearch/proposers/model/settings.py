"""The options that concern a model. They are stored with the run, so the key is not among them."""

import os
import re
import shlex
from dataclasses import dataclass

from numsearch.core.options import option

_SHELL_WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|[^\s"';|&<>()])+""")


@dataclass(frozen=True)
class ModelSettings:
    proposer: str | None = option(
        None,
        str,
        "Who rewrites programs. Default: rules, or both with a model.",
        choices=("rules", "model", "both"),
    )
    model: str | None = option(None, str, "A model at an OpenAI-compatible endpoint.", "NAME")
    model_command: str | None = option(
        None, str, "A command as the model: it reads the prompt on stdin and prints the reply.", "CMD"
    )
    base_url: str | None = option(None, str, "The endpoint. Default: OPENAI_BASE_URL, or OpenAI's.", "URL")
    model_param: tuple[str, ...] = option(
        (), str, "A field for every request, such as temperature=0.7. Repeatable.", "NAME=VALUE", many=True
    )
    request_timeout: float = option(600.0, float, "Time for one request.", "SECONDS", above=0, most=86_400)
    hint: str | None = option(None, str, "Your own knowledge, added to every prompt.", "TEXT")
    templates: str | None = option(None, str, "A folder of your own prompt templates.", "DIR")
    allow_import: tuple[str, ...] = option(
        (), str, "A further installed package that programs may import. Repeatable.", "PACKAGE", many=True
    )
    no_library: bool = option(False, bool, "Keep numsearch's methods, and so its rules, out of the search.")
    repairs: int = option(
        1, int, "Requests to mend a program that fails to run: 1 or 0.", "N", least=0, most=1
    )
    input_price: float | None = option(
        None, float, "The price of a million prompt tokens.", "AMOUNT", least=0
    )
    output_price: float | None = option(
        None, float, "The price of a million reply tokens.", "AMOUNT", least=0
    )
    max_tokens: int | None = option(None, int, "Stop the run after this many tokens in all.", "N", least=1)
    max_cost: float | None = option(
        None, float, "Stop the run after spending this much. Needs both prices.", "AMOUNT", above=0
    )

    def __post_init__(self) -> None:
        if self.templates is not None:  # A run may be resumed from another working directory.
            object.__setattr__(self, "templates", os.path.abspath(os.path.expanduser(self.templates)))
        if self.model_command is not None:
            object.__setattr__(self, "model_command", _SHELL_WORD.sub(_in_full, self.model_command.strip()))

    @property
    def has_model(self) -> bool:
        return bool(self.model or self.model_command)


def _in_full(word: re.Match[str]) -> str:
    """The command starts in an empty folder, so a word that names a file here becomes its full path."""
    path = word[0].strip("\"'")
    relative = ("." in path or os.sep in path) and not os.path.isabs(path) and os.path.isfile(path)
    return shlex.quote(os.path.abspath(path)) if relative else word[0]
