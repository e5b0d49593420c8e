"""What belongs to the user's machine, and so must never be written into a program or a message."""

import ast
import os

from numsearch.programs.source import parse

# A shorter value, such as 1, true or a user's name, stands in too many texts to be told apart.
_SHORTEST_SECRET = 8


def variables_read(source: str) -> tuple[str, ...]:
    """The environment variables that a program names, if it reads any."""
    if "environ" not in source and "getenv" not in source:
        return ()
    texts = (node.value for node in ast.walk(parse(source)) if isinstance(node, ast.Constant))
    return tuple(sorted({text for text in texts if isinstance(text, str)} & set(os.environ)))


def without_variables(text: str) -> str:
    """With $NAME in place of the value of an environment variable."""
    for name, value in sorted(os.environ.items(), key=lambda item: -len(item[1])):
        if len(value) >= _SHORTEST_SECRET:
            text = text.replace(value, f"${name}")
    return text
