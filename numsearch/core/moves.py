"""What a kind of problem offers the rules proposer."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

from numsearch.core.slots import Attempt


@dataclass(frozen=True)
class Move:
    """One edit of a parent. The node that comes of it keeps its `family`, `key` and `change`."""

    family: str
    """What sort of edit it is. A run learns which families pay."""
    key: str
    """Tells it from the parent's other moves. No key is tried twice from one parent."""
    change: str
    """What it does, for people. No code reads it."""
    source: "str | Callable[[], str | Move | None]"
    """The child's program, or a function that is called for it only if the move is chosen.

    The function may run experiments. It returns None if they come to nothing, or a finished move if they
    decide what there is to say.
    """


class Rules(Protocol):
    """The moves of a kind of problem. It is called from many threads at once."""

    def moves(self, attempt: Attempt) -> Iterator[Move]:
        """The most promising first. Only a few are read, and every parent of the attempt has a score."""
