"""The comments at the top of an export."""

import textwrap

from numsearch import __version__
from numsearch.programs.private import without_folders
from numsearch.report.verdict import Subject, Verdict

SIGNATURE = "# Written by numsearch"
_LICENCE = (
    "Licence: what it holds of numsearch's method library is Copyright (c) 2026 The numsearch contributors, "
    "under the MIT licence. Your own code stays under your own terms."
)


def header(subject: Subject, verdict: Verdict | None) -> str:
    """Says what the file replaces, where it was tested and with what result."""
    what = "This file changes" if subject.command else f"`{subject.entry}` in this file replaces"
    lines = _wrapped(f"{what} {subject.replaces}.")
    if verdict is None:
        lines += _wrapped("It has not been tested yet: `numsearch export` tests it and writes it again.")
    else:
        lines += _wrapped(f"It was tested on {subject.cases}{f': {subject.domain}' * bool(subject.domain)}.")
        compared = [row for row in verdict.rows if row[1] != "-"] or verdict.rows
        rows = [tuple(map(_one_line, row)) for row in [("", "baseline", "this file"), *compared]]
        widths = [max(len(row[column]) for row in rows) for column in range(3)]
        lines += ["", *(f"  {a:<{widths[0]}}  {b:>{widths[1]}}  {c:>{widths[2]}}" for a, b, c in rows)]
        for remark in filter(None, (verdict.shortfall and f"It {verdict.shortfall}.", *verdict.remarks)):
            lines += ["", *_wrapped(remark)]
    if not subject.command:  # A patch holds nothing of the library.
        lines += ["", *_wrapped(_LICENCE)]
    # The second line stays blank, because Python would take "coding:" there as the file's encoding.
    return "\n".join([f"{SIGNATURE} {__version__}.", "#", *(f"# {line}".rstrip() for line in lines)]) + "\n\n"


def _one_line(text: str) -> str:
    """Text that cannot leave a comment."""
    return "".join(character if character.isprintable() else " " for character in text)


def _wrapped(text: str) -> list[str]:
    return textwrap.wrap(_one_line(without_folders(text)), 100, break_on_hyphens=False)
