"""Splits a reply into reasoning, prose and fenced blocks, in time linear in its length."""

import re
import textwrap
from typing import NamedTuple

_TAGS = "think|thinking|thought|thoughts|reasoning|reflection|scratchpad|analysis|seed:think"
# Besides XML-like tags: Mistral's [THINK], Kimi's triangles, and gpt-oss's channels.
_REASONING = re.compile(
    rf"(?P<opens><(?:{_TAGS})>|\[THINK\]|◁think▷|<\|channel\|>analysis<\|message\|>)"
    rf"|</(?:{_TAGS})>|\[/THINK\]|◁/think▷|<\|channel\|>final<\|message\|>",
    re.IGNORECASE,
)
_NEARBY = 200
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\ufeff]")
_OPENING_FENCE = re.compile(r"(?<![`~])(`{3,}+|~{3,}+) ?([\w+-]*+)([^`]*+)$")
_PYTHON = ("", "python", "python3", "py", "py3", "numba")


class _Fenced(NamedTuple):
    language: str
    caption: str
    lines: list[str]


def answer_of(reply: str) -> str:
    """The reply without its reasoning, its control characters, or any line ending but a newline."""
    text = _CONTROLS.sub("", re.sub(r"\r\n?", "\n", reply))
    kept: list[str] = []
    start: int | None = 0  # Where the present stretch of answer began; None within reasoning.
    for tag in _REASONING.finditer(text):
        if start is None:
            start = None if tag["opens"] else tag.end()
            continue
        before = text[max(start, tag.start() - _NEARBY) : tag.start()].rpartition("\n")[2]
        after = text[tag.end() : tag.end() + _NEARBY].partition("\n")[0]
        if tag["opens"]:
            if not before.strip():
                kept.append(text[start : tag.start()])
                start = None
        elif not (after.strip() and _is_quoted(before, after)):
            # A chat template may put the opening tag in the prompt, so all up to here was reasoning.
            kept, start = [], tag.end()
    return "".join(kept) + ("" if start is None else text[start:])


def _is_quoted(before: str, after: str) -> bool:
    """Whether a tag with this around it on its line is part of a comment or a string."""
    return "#" in before or any(before.count(mark) % 2 and mark in after for mark in "\"'`")


def split_blocks(answer: str) -> tuple[list[str], list[str]]:
    """The lines of prose, and the fenced blocks that may be Python. A block need not be closed."""
    prose, blocks = _fenced_blocks(answer)
    python = [block for block in blocks if block.language in _PYTHON] or blocks
    return prose, [textwrap.dedent("\n".join(block.lines)).strip("\n") + "\n" for block in python]


def captioned_blocks(answer: str) -> tuple[list[str], list[tuple[str, str]]]:
    """The lines of prose, and every block as it stands, with the line that introduces it."""
    prose, blocks = _fenced_blocks(answer)
    return prose, [(block.caption, "\n".join(block.lines).strip("\n") + "\n") for block in blocks]


def _fenced_blocks(answer: str) -> tuple[list[str], list[_Fenced]]:
    prose: list[str] = []
    blocks: list[_Fenced] = []
    caption = ""
    fence, indent, in_string = "", 0, False
    for line in answer.split("\n"):
        bare = line.strip()
        depth = len(line) - len(line.lstrip())
        opening = _opening(line)
        # A fence within a docstring, or well to the right of the opening one, is the program's own text.
        if fence and not in_string and depth < indent + 4 and bare.startswith(fence):
            fence = ""
            if not (opening and opening[2].lower() in _PYTHON[1:]):
                continue
        if fence and not in_string and bare.endswith(fence) and not bare.startswith((fence, "#")):
            blocks[-1].lines.append(line.rstrip().rstrip(fence[0]))
            fence = ""
        elif fence:
            blocks[-1].lines.append(line)
            in_string ^= line.count('"""') % 2 == 1
        elif opening:
            prose.append(line[: opening.start()])
            blocks.append(_Fenced(opening[2].lower(), f"{caption} {line}", []))
            fence, indent, in_string, caption = opening[1], depth, False, ""
        else:
            prose.append(line)
            caption = bare or caption
    return prose, blocks


def _opening(line: str) -> re.Match[str] | None:
    """A fence that starts its line, or that ends a line of prose."""
    match = _OPENING_FENCE.search(line[: 5 * _NEARBY])
    if match is None or not line[: match.start()].strip():
        return match
    return None if match[3].strip() or match[1] in line[: match.start()] else match
