"""Search-and-replace edits, with which a model changes a long program without repeating it."""

import re
from dataclasses import dataclass

from numsearch.programs.source import LONGEST_SOURCE

_MOST_EDITS = 100
_SEARCH = re.compile(r"<{4,} ?SEARCH>?", re.IGNORECASE)
_DIVIDER = re.compile(r"={4,}")
_REPLACE = re.compile(r">{4,} ?REPLACE", re.IGNORECASE)


class Unusable(Exception):
    """A reply from which no program can be had. The message says why."""


@dataclass
class Replacement:
    old: list[str]
    new: list[str] | None = None
    closed: bool = False


def split_edits(answer: str) -> tuple[list[Replacement], str]:
    """The edits in an answer, and the rest of it."""
    edits: list[Replacement] = []
    rest: list[str] = []
    for line in answer.split("\n"):
        edit = edits[-1] if edits and not edits[-1].closed else None
        if _SEARCH.fullmatch(line.strip()):
            edits.append(Replacement([]))
        elif edit is None:
            rest.append(line)
        elif edit.new is None and _DIVIDER.fullmatch(line.strip()):
            edit.new = []
        elif _REPLACE.fullmatch(line.strip()):
            edit.closed = True
        else:
            (edit.old if edit.new is None else edit.new).append(line)
    return edits, "\n".join(rest)


def apply_edits(source: str, edits: list[Replacement]) -> str:
    """All of the edits, in order, or else `Unusable`."""
    if len(edits) > _MOST_EDITS:
        raise Unusable(f"the reply has more than {_MOST_EDITS} edits")
    for number, edit in enumerate(edits, 1):
        if edit.new is None or not edit.closed:
            raise Unusable(f"edit {number} is unfinished: it needs ======= and >>>>>>> REPLACE")
        try:
            source = _replaced(source, edit.old, edit.new)
        except Unusable as error:
            raise Unusable(f"the search text of edit {number} {error}") from None
        if len(source) > LONGEST_SOURCE:
            raise Unusable(f"the edits make the program longer than {LONGEST_SOURCE:,} characters")
    return source


def _replaced(source: str, old: list[str], new: list[str]) -> str:
    """Matches whole lines, then whole lines whatever their spacing, then part of a line."""
    lines = source.split("\n")
    filled = [index for index, line in enumerate(lines) if line.strip()]
    wanted = [line for line in old if line.strip()]
    if not wanted:
        raise Unusable("is empty")
    for key in (str.rstrip, lambda line: "".join(line.split())):
        text = "\n".join(["", *(key(lines[index]) for index in filled), ""])
        position = _only_place(text, "\n".join(["", *map(key, wanted), ""]))
        if position is not None:
            before = text.count("\n", 0, position)
            first, last = filled[before], filled[before + len(wanted) - 1]
            lines[first : last + 1] = _reindented(new, wanted[0], lines[first])
            return "\n".join(lines)
    fragment = "\n".join(old).strip()
    if _only_place(source, fragment) is None:
        raise Unusable(f"is not in the program: {wanted[0].strip()[:80]!r}")
    return source.replace(fragment, "\n".join(new).strip())


def _only_place(text: str, part: str) -> int | None:
    position = text.find(part)
    if position >= 0 and text.find(part, position + 1) >= 0:
        raise Unusable("is in the program more than once")
    return None if position < 0 else position


def _reindented(lines: list[str], quoted: str, actual: str) -> list[str]:
    """A model that misquotes a line's indentation usually does the same in its replacement."""
    wrong, right = _indent(quoted), _indent(actual)
    if _indent(next(filter(str.strip, lines), "")) == right:
        return lines
    return [right + line[len(wrong) :] if line.strip() and line.startswith(wrong) else line for line in lines]


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]
