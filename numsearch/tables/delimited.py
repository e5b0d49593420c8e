"""Cuts text into rows of cells."""

import csv
import io
import itertools
import re
import statistics
from collections.abc import Iterable

from numsearch.core import InputError
from numsearch.tables.numerals import is_number
from numsearch.tables.table import JOINT, SAMPLE

LONGEST_LINE = 2**17  # The csv module's limit on a cell.
# Cells set apart by any space, with a unit in brackets kept on its name; and by two or more spaces.
_SPACES = {" ": r'"[^"]*"|[^\W\d]\S*\s[(\[][^)\]\d][^)\]]*[)\]]|\S+', "  ": r"\S+(?: \S+)*"}


def split_rows(path: str, data: bytes) -> tuple[str, list[str]]:
    """The separator, and for each line its cells, joined by `JOINT`."""
    rows = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read().split("\n")
    if max(map(len, rows), default=0) > LONGEST_LINE:
        raise InputError(f"{path} has a line past the limit of {LONGEST_LINE:,} characters. Is it a table?")
    top = list(itertools.islice((line for line in rows if line.strip(",;\t ")), SAMPLE))
    fitness = {separator: _fitness(top, separator) for separator in (JOINT, "\t", ";", ",", "|", *_SPACES)}
    separator = max(fitness, key=fitness.__getitem__)
    lines, spaced = enumerate(rows), separator in _SPACES
    for index, line in lines:
        if not spaced and '"' not in line:
            rows[index] = line.replace(separator, JOINT)
        elif separator == " " and not ('"' in line or "#" in line or "(" in line or "[" in line):
            rows[index] = JOINT.join(line.split())
        else:  # A cell in quotation marks may run over lines, but it should end, and not hold whole rows.
            more = itertools.chain([line], (following for _, following in lines))
            cells = _cells((f"{part}\n" for part in more), separator)
            parts = separator.join(cells).split("\n")
            whole_rows = sum(part.count(separator) >= len(cells) - 1 for part in parts)
            if len(parts) > 1 and (whole_rows > 1 or not parts[-1]):
                raise InputError(
                    f'{path}, line {index + 1} has a quotation mark (") that is left open, and would swallow '
                    "the rows below. Remove it or close it."
                )
            rows[index : index + len(parts)] = [JOINT.join(cells), *[""] * (len(parts) - 1)]
    return separator, rows


def _cells(lines: Iterable[str], separator: str) -> list[str]:
    """Those of the first record."""
    if separator in _SPACES:
        line = re.sub(r"^\s*#\s+", "#", next(iter(lines)))
        return [cell.strip('"') for cell in re.findall(_SPACES[separator], line)]
    try:
        return next(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    except csv.Error:  # A cell with no end.
        return ["\n"]


def _fitness(lines: list[str], separator: str) -> tuple[bool, bool]:
    """Whether a separator cuts most lines to one width, and whether a header has that width too."""
    rows = [[cell.strip() for cell in _cells([line], separator)[:SAMPLE]] for line in lines]
    body = [cells for cells in rows[len(rows) // 2 :] if cells and not cells[0].startswith("#")]
    widths = [len(cells) for cells in body if len(cells) > 1]
    if 2 * len(widths) < max(len(body), 1):
        return False, False
    width, numbers = statistics.mode(widths), max(sum(map(is_number, cells)) for cells in body)
    headers = [len(cells) for cells in rows[: len(rows) // 2 + 1] if 2 * sum(map(is_number, cells)) < numbers]
    if separator not in _SPACES:
        return True, not numbers or max(headers, default=0) >= max(2, width - 1)
    # Spaces also occur inside text, so they count only between the numbers of a table.
    headed = 2 * numbers >= width and width in headers
    return headed or 2 * numbers > width, headed
