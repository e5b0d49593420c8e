"""Why some code is not compiled."""

from dataclasses import dataclass


@dataclass(unsafe_hash=True)
class Refusal(Exception):
    construct: str
    """What cannot be compiled. It is empty for a refusal that only follows from an earlier one."""
    advice: str = "move it out of the loop"
    """What to write instead."""
    line: int = 0


class Reconsider(Exception):
    """The translation starts again with these choices, such as to keep a small vector in memory."""
