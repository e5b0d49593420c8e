"""What belongs to the user's machine, and so must never be written into a program or a message."""

import ast
import os
import re

from numsearch.core.environment import masked
from numsearch.programs.source import parse

PRIVATE_SOURCE = re.compile(r"\b(environb?(?!\[[^]]*\] = )|getenv|getpass|keyring|dotenv_values|netrc)\b")
"""Finds code that reads a private value."""
_OF_THE_MODEL = {"OPENAI_API_KEY", "OPENAI_BASE_URL"}
# A shorter value, such as 1, true or a user's name, stands in too many texts to be told apart.
_SHORTEST_SECRET = 8
# A quoted path may hold spaces. What stands before a bare one tells it from a quotient or an address.
_PATH = re.compile(
    r"""(?<=["'])(?:[A-Za-z]:\\|/)[^"'\n]*[/\\](?=[^"'\n]*["'])|(?<![^\s(\[=,`])/(?:[^\s/"'()]+/)+"""
)


def variables_read(source: str) -> tuple[str, ...]:
    """The environment variables that a program names, if it reads any. Never the model's key."""
    if "environ" not in source and "getenv" not in source:
        return ()
    texts = (node.value for node in ast.walk(parse(source)) if isinstance(node, ast.Constant))
    return tuple(sorted({text for text in texts if isinstance(text, str)} & set(os.environ) - _OF_THE_MODEL))


def without_variables(text: str) -> str:
    """With $NAME in place of the value of an environment variable."""
    return masked(text, os.environ, _SHORTEST_SECRET)


def without_folders(text: str) -> str:
    """Each absolute path is cut to its last part."""

    def cut(found: re.Match[str]) -> str:
        is_path = not found[0].startswith("/") or os.path.isdir("/" + (found[0].split("/")[1] or "?"))
        return ".../" if is_path else found[0]

    return _PATH.sub(cut, text)
