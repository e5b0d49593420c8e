"""Finds the final program in a model's reply."""

import ast
import builtins
import re
import textwrap
from dataclasses import dataclass

from numsearch.programs.files import join_files, overlay, split_files
from numsearch.programs.merging import leans_on, merged
from numsearch.programs.names import bound_by, bound_name, in_scope, names_in
from numsearch.programs.source import LONGEST_SOURCE, fingerprint, parse
from numsearch.proposers.model.demo import without_demo
from numsearch.proposers.model.edits import Replacement, Unusable, apply_edits, split_edits
from numsearch.proposers.model.markup import answer_of, captioned_blocks, split_blocks

_LONGEST_CHANGE = 160
_MOST_DRAFTS = 20
_STARTS_CODE = re.compile(r'import \w|from [\w.]+ import |def \w|class \w|@\w|"""|\w+ = ')
_SENTENCE = re.compile(r"</|[*#>\d. -]{0,8}[A-Z][\w']*[*:,]{0,3}( [A-Za-z`]|$)")
_LABELLED_CHANGE = re.compile(r"[*#_ ]{0,8}Change[*_ ]{0,4}:[*_ ]{0,4}(.+)", re.IGNORECASE)
_PLEASANTRY = re.compile(r"(here|sure|certainly|ok|okay|below)\b", re.IGNORECASE)
# What a model's tokeniser or its typography leaves in code: odd spaces, curly quotes, dashes, stray bytes.
_TYPOGRAPHY = str.maketrans(
    "\xa0\u202f\u2009\u2018\u2019\u201c\u201d\u2212\u2013\u2011",
    "   ''\"\"---",
    "\u200b\u200c\u200d\u2060\ufffd",
)


@dataclass(frozen=True)
class RepliedProgram:
    source: str
    change: str


@dataclass(frozen=True)
class _Block:
    source: str
    module: ast.Module | None


def read_reply(reply: str, parent: str, entry: str) -> RepliedProgram:
    """The program that defines `entry`, given whole, in part or as edits of `parent`. Raises `Unusable`."""
    answer = answer_of(reply)
    if not answer.strip():
        raise Unusable("the reply holds only reasoning, and no answer")
    if len(answer) > LONGEST_SOURCE:
        raise Unusable(f"the reply is longer than {LONGEST_SOURCE:,} characters")
    edits, rest = split_edits(answer)
    if split_files(parent):
        return _changed_files(rest, edits, parent)
    prose, fenced = split_blocks(rest)
    blocks = [_trimmed(source, entry) for source in fenced]
    whole = _program(blocks, parent, entry)
    if whole is None and not edits:
        prose, bare = _split_bare_code(prose, entry)
        whole = _program([_block(bare)], parent, entry)
    if edits:
        try:
            return RepliedProgram(_block(apply_edits(parent, edits)).source, _change(prose))
        except Unusable:
            if whole is None or fingerprint(whole) == fingerprint(parent):
                raise
    if whole is None:
        whole = parent
        for block in blocks[-_MOST_DRAFTS:]:
            whole = merged(whole, _undemonstrated(block, entry).source) or whole
        if whole == parent:
            raise Unusable(f"the reply holds no program that defines `{entry}`")
        return RepliedProgram(whole, _change(prose))
    program = _undemonstrated(_block(whole), entry)
    partial = program.module is not None and leans_on(program.module, parent)
    return RepliedProgram((partial and merged(parent, program.source)) or program.source, _change(prose))


def _undemonstrated(block: _Block, entry: str) -> _Block:
    return block if block.module is None else _block(without_demo(block.source, block.module, entry))


def _changed_files(answer: str, edits: list[Replacement], parent: str) -> RepliedProgram:
    """For a program of several files. A block is a file if its first line or its caption names one."""
    paths = list(split_files(parent))
    prose, blocks = captioned_blocks(answer)
    given: dict[str, str] = {}
    for caption, text in blocks:
        named = [path for path in paths if path in re.findall(r"[\w./-]*\w", caption)]
        if files := split_files(text):
            given |= files
        elif len(named) == 1 and text.strip() and not edits:
            given[named[0]] = text
    if not (given or edits or blocks):
        given = split_files(answer[max(answer.find("==> "), 0) :])
        if not given:
            raise Unusable("the reply holds no file and no edit")
    try:
        if given or not edits:
            parent = overlay(parent, join_files(given) or max((text for _, text in blocks), key=len))
    except ValueError as error:
        raise Unusable(str(error)) from None
    source = apply_edits(parent, edits)
    if list(split_files(source)) != paths:
        raise Unusable("an edit changes a line that names a file")
    return RepliedProgram(source, _change(prose))


def _block(source: str) -> _Block:
    for text in (source, source.translate(_TYPOGRAPHY)):
        try:
            return _Block(text, parse(text))
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            pass
    return _Block(source, None)


def _trimmed(source: str, entry: str) -> _Block:
    """Where a fence is left open, the prose after the program falls inside it."""
    block = _block(source)
    if block.module is None and _defines(block, entry):
        bare = _block(_split_bare_code(source.split("\n"), entry)[1])
        return block if bare.module is None else bare
    return block


def _program(blocks: list[_Block], parent: str, entry: str) -> str | None:
    """The last block that defines the entry, unless it only quotes or sketches another."""
    candidates = [block for block in blocks if _defines(block, entry) or _reexports(block, entry)][
        -_MOST_DRAFTS:
    ]
    if not candidates:
        return None
    quoted = fingerprint(parent)

    def merit(block: _Block) -> tuple[bool, ...]:
        sketch = re.search(r"^ *\.\.\. *(#.*)?$", block.source, re.MULTILINE)
        excerpt = any(block.source in other.source != block.source for other in candidates)
        new = fingerprint(block.source) != quoted
        return _defines(block, entry), new, block.module is not None, not (sketch or excerpt)

    chosen = max(reversed(candidates), key=merit)
    return _with_helpers(chosen, [block for block in blocks if not _defines(block, entry)])


def _defines(block: _Block, name: str) -> bool:
    if block.module is None:
        word = re.escape(name)
        return bool(re.search(rf"^((def|class) +{word}\b|{word} *=)", block.source, re.MULTILINE))
    return any(
        bound_name(node) == name and not isinstance(node, ast.alias) for node in in_scope(block.module)
    )


def _reexports(block: _Block, name: str) -> bool:
    """Whether it imports the name and leaves it at that, as a usage example would not."""
    module = block.module
    return module is not None and name in bound_by(module) and name not in names_in(module)


def _with_helpers(program: _Block, others: list[_Block]) -> str:
    """A program may be spread over blocks. Adds those that define a name which it lacks."""
    if program.module is None:
        return program.source
    parts, known = [program.source], {*dir(builtins), *map(bound_name, ast.walk(program.module))}
    missing = names_in(program.module) - known
    for block in reversed(others):
        if block.module is not None and missing.intersection(bound_by(block.module)):
            parts.insert(0, block.source)
            known.update(map(bound_name, ast.walk(block.module)))
            missing = (missing | names_in(block.module)) - known
    return "\n\n".join(parts)


def _split_bare_code(lines: list[str], entry: str) -> tuple[list[str], str]:
    """The prose and the program of a reply that has no fence around it."""
    lines = textwrap.dedent("\n".join(lines)).strip("\n").split("\n")
    first = next((n for n, line in enumerate(lines) if _STARTS_CODE.match(line)), len(lines))
    last = max(
        (n for n, line in enumerate(lines) if _STARTS_CODE.match(line) and entry in line), default=first
    )
    ends = (n for n in range(last + 1, len(lines)) if _SENTENCE.match(lines[n]) and lines[n][0] != " ")
    sentence = next(ends, len(lines))
    for start, end in ((0, len(lines)), (first, len(lines)), (first, sentence)):
        block = _block("\n".join(lines[start:end]).rstrip() + "\n")
        if block.module is not None:
            break
    return lines[:start] + lines[end:], block.source


def _change(prose: list[str]) -> str:
    lines = [line.strip() for line in prose if line.strip()]
    labelled = (match[1] for match in map(_LABELLED_CHANGE.match, lines) if match)
    sentences = (line for line in lines if line[0].isalpha() and not _PLEASANTRY.match(line))
    line = next(labelled, None) or next(sentences, "a rewrite").partition(". ")[0]
    return textwrap.shorten(line[: 2 * _LONGEST_CHANGE], _LONGEST_CHANGE, placeholder="...").rstrip(":")
