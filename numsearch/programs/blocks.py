"""`EVOLVE-BLOCK-START` and `EVOLVE-BLOCK-END`: where a seed has them, the text outside them stays fixed."""

import re

from numsearch.core import Failure

_BLOCK = re.compile(
    r"^[^\w\n]*EVOLVE-BLOCK-START.*?^[^\w\n]*EVOLVE-BLOCK-END[^\n]*", re.MULTILINE | re.DOTALL
)


def blocks(text: str) -> list[tuple[int, int]]:
    """Where each block starts and ends, with its marks."""
    return [found.span() for found in _BLOCK.finditer(text)]


def fixed_text_failure(seed: str, text: str) -> Failure | None:
    """Blank lines, and the spaces that end a line, may change anywhere."""
    fixed = _outside(seed)
    if len(fixed) == 1 or _outside(text) == fixed:
        return None
    return Failure("fixed", "it changes or drops text outside EVOLVE-BLOCK-START and EVOLVE-BLOCK-END")


def _outside(text: str) -> list[list[str]]:
    return [[line.rstrip() for line in part.splitlines() if line.strip()] for part in _BLOCK.split(text)]
