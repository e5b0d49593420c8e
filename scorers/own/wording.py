"""How cases, answers and errors are told. Prompts and the report repeat it, so nothing private is in it."""

import os
import re
import reprlib
import traceback
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from numsearch.programs.private import without_folders, without_variables
from numsearch.scorers.own.signature import Signature, as_mapping, has_items

# A shorter text, such as 1 or a, would be found in any message.
_SHORTEST_WITHHELD = 3


@dataclass(frozen=True)
class CaseWording:
    signature: Signature
    named: Collection[str | int]
    """The fields that the problem lets be shown, though the seed does not take them."""

    def case(self, case: Any) -> str:
        """As the call that a program gets."""
        args, keywords = self.signature.call(case)
        given = [*map(shown, args), *(f"{name}={shown(value)}" for name, value in keywords.items())]
        more = [f"{name}: {shown(value)}" for name, value in self._others(case) if name in self.named]
        return f"{self.signature.entry}({', '.join(given)})" + f" with {', '.join(more)}" * bool(more)

    def withholding(self, text: str, case: Any) -> str:
        """The message of an error, without whatever it quotes of the case's other fields."""
        hidden = (value for name, value in self._others(case) if name not in self.named)
        for word in sorted({word for value in hidden for word in _words(value)}, key=len, reverse=True):
            if len(word) >= _SHORTEST_WITHHELD:
                text = text.replace(word, "...")
        return public(text)

    def _others(self, case: Any) -> list[tuple[Any, Any]]:
        args, keywords = self.signature.call(case)
        case = as_mapping(case)
        if isinstance(case, Mapping):
            return [item for item in case.items() if item[0] not in (*self.signature.required, *keywords)]
        is_whole = any(argument is case for argument in args) or not has_items(case)
        return [] if is_whole else list(enumerate(case))[len(args) :]


def public(text: str) -> str:
    """Without the folders of absolute paths, or the value of any environment variable."""
    return without_variables(without_folders(text))


def shown(value: Any) -> str:
    return " ".join(re.sub(r"np\.\w+\(([^()]*)\)", r"\1", _Brief().repr(value)).split())


def users_traceback(error: BaseException) -> str:
    """The frames in the first file that our code called, and the error."""
    frames = traceback.extract_tb(error.__traceback__)[1:]
    own = [frame for frame in frames if frame.filename == frames[0].filename]
    return "".join([*traceback.format_list(own[-5:]), *traceback.format_exception_only(error)]).rstrip()


def place_of(function: Any) -> str:
    code = getattr(function, "__code__", None)
    return f' (File "{os.path.basename(code.co_filename)}", line {code.co_firstlineno})' if code else ""


class _Brief(reprlib.Repr):
    def __init__(self) -> None:
        super().__init__()
        self.maxdict, self.maxother = 12, 200

    def repr_str(self, text: str, level: int) -> str:
        return super().repr_str(public(text), level)  # Once shortened, a secret would not be recognised.


def _words(value: Any) -> Iterator[str]:
    yield from (str(value), repr(value).strip("'\""))
    if isinstance(value, Mapping | list | tuple | set):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _words(item)
