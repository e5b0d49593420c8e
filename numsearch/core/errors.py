"""The ways to go wrong that are not bugs of ours."""

import difflib
from collections.abc import Iterable

from numsearch.core.values import Failure


class InputError(ValueError):
    """The user's input is at fault. The message names the value and the fix; the exit status is 2."""


class RunError(RuntimeError):
    """The run cannot go on, as with a full disk or a refused key. What was committed can be resumed."""


class ProgramFailed(Exception):
    """A candidate broke. Raised inside a judge, it ends as a failed node and never stops the run."""

    def __init__(self, kind: str, detail: str) -> None:
        super().__init__(kind, detail)
        self.failure = Failure(kind, detail)


class Rejected(Exception):
    """Raised by a problem's `score`, with the reason: this one case scores worst, and the program goes on."""


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest of the known names, or else all of them."""
    names = list(known)
    close = difflib.get_close_matches(word, names, n=1)
    return f"Did you mean {close[0]!r}?" if close else f"Choose from: {', '.join(names)}."
