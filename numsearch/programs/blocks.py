"""`EVOLVE-BLOCK-START` and `EVOLVE-BLOCK-END`: where a seed has them, the text outside them stays fixed."""

import re

from numsearch.core import Failure
from numsearch.programs.files import split_files

# Any sign starts a comment, as C does in old Fortran. A block that is never closed runs to the end.
_MARK = r"^(?:[cC] )?[^\w\n]*EVOLVE-BLOCK-"
_BLOCK = re.compile(rf"{_MARK}START.*?(?:{_MARK}END[^\n]*|\Z)", re.MULTILINE | re.DOTALL)
_HEADER = re.compile(rf"\A(?:(?!{_MARK})(?:#.*|[ \t]*)\n)*", re.MULTILINE)


def blocks(text: str) -> list[tuple[int, int]]:
    """Where each block starts and ends, with its marks."""
    return [found.span() for found in _BLOCK.finditer(text)]


def fixed_text_failure(seed: str, text: str) -> Failure | None:
    """Blank lines, and the spaces that end a line, may change anywhere. So may a file with no block."""
    originals, files = split_files(seed), split_files(text)
    if not originals:  # An export has a header of its own, and a new run may start from one.
        originals, files = ({"": _HEADER.sub("", source)} for source in (seed, text))
    for name, original in originals.items():
        fixed = _outside(original)
        if len(fixed) > 1 and _outside(files.get(name, "")) != fixed:
            what = "it changes or drops text outside EVOLVE-BLOCK-START and EVOLVE-BLOCK-END"
            return Failure("fixed", f"in {name}, {what}" if name else what)
    return None


def _outside(text: str) -> list[list[str]]:
    return [[line.rstrip() for line in part.splitlines() if line.strip()] for part in _BLOCK.split(text)]
