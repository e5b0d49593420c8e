"""Tells a table's header and data from what people write above and below them."""

import itertools
import re
from collections.abc import Callable, Iterable

from numsearch.core import InputError
from numsearch.tables.numerals import is_gap, is_number, unit_of, without_unit
from numsearch.tables.table import JOINT, bare, folded

_UNIT = re.compile(r"[(\[].*[)\]]|-*")
_TOTAL = r"(sub-?|grand )?totals?:?"
_SURE = (
    r"(sub-?|grand |overall )?(totals?|sum|mean|average|avg|median)|(st|std|standard)\.? ?(dev\w*|err\w*)|std"
)
# These may also be a name, a state or an element, and "Total protein" may be data.
_UNSURE = r"s\.?[de]\.?m?|min(imum)?|max(imum)?|n|count|var(iance)?|cv|rsd|range"
_SUMMARY = re.compile(rf"(?P<sure>({_SURE})\.?( \(.*\))?:?)|({_SURE}|{_UNSURE})\.?([ :].*)?", re.IGNORECASE)


def numeric_places(rows: list[list[str]]) -> dict[int, str]:
    """The unit of each column that holds numbers in the lower half of the rows, where no title reaches."""
    wide = [row for row in rows if len(row) > 1 and not any(map(_SUMMARY.fullmatch, row[:1]))] or rows
    units = map(unit_of, itertools.zip_longest(*wide[len(wide) // 2 :], fillvalue=""))
    return {place: unit for place, unit in enumerate(units) if unit is not None}


def header_and_data(
    rows: list[list[str]], numeric: dict[int, str], wanted: set[str]
) -> tuple[int | None, int]:
    """The indices of the header, if there is one, and of the first row of data."""

    def numbers(row: list[str]) -> list[bool]:
        cells = ((row[place], unit) for place, unit in numeric.items() if place < len(row))
        return [is_number(without_unit(cell)[0] if unit else cell) for cell, unit in cells if cell]

    def is_data(row: list[str]) -> bool:
        gaps = sum(is_gap(row[place]) for place in numeric if place < len(row) and row[place])
        return not is_comment(row) and 2 * sum(numbers(row)) > len(numbers(row)) - gaps

    def likeness(index: int) -> tuple[int, int, bool, bool, int]:
        row = rows[index]
        words = numbers(row).count(False) if numeric else sum(map(bool, row))
        units = all(map(_UNIT.fullmatch, row))
        return mentions(row, wanted), words, not units, not is_comment(row), index if numeric else -index

    def is_units(row: list[str]) -> bool:
        labels = [cell for place, cell in enumerate(row) if place not in numeric]
        worded = not any(numbers(row)) and (not all(map(is_gap, row)) or set(row) <= {"", "-"})
        counted = row == [f"({place})" for place in range(1, len(row) + 1)]
        return is_comment(row) or counted or (worded and all(map(_UNIT.fullmatch, labels)))

    first = next((index for index, row in enumerate(rows) if is_data(row)), 0)
    above = [index for index, row in enumerate(rows) if mentions(row, wanted)][:5]
    at = max([*above, *range(first if numeric else len(rows))], key=likeness, default=None)
    if at is None or (numeric and not any(likeness(at)[:2])):
        return None, first
    at = rows.index(rows[at])  # Files that were joined end to end repeat their header.
    below = (index for index in range(at + 1, len(rows)) if not is_units(rows[index]))
    return at, next(below, at + 1) if numeric else at + 1


def has_row_names(header: list[str], rows: list[list[str]], quoted: bool) -> bool:
    """Whether each row starts with a name that the header leaves out, as in R's write.table."""
    names = [row[0] for row in rows]
    named = quoted or names == [str(n + 1) for n in range(len(rows))] or not any(map(is_number, names))
    return (
        bool(header)
        and named
        and len(set(names)) == len(names)
        and {len(row) for row in rows} == {len(header) + 1}
    )


def is_aside(row: list[str], header: list[str], numeric: dict[int, str]) -> bool:
    """Whether a line among the data is a remark, a comment, a subtotal or the header again."""
    remark = len(row) == 1 < len(header) and not (0 in numeric and is_number(without_unit(row[0])[0]))
    total = re.fullmatch(_TOTAL, row[0], re.IGNORECASE)
    return row == header or is_comment(row) or bool(numeric and (remark or total))


def plain_row(header: list[str], width: int) -> Callable[[str], object]:
    """Matches only rows of that width that cannot be asides, which spares a long table the closer look."""
    starts = "|".join(["#", _TOTAL, *(re.escape(name) + rf"\s*{JOINT}" for name in header[:1] if name)])
    cell = f"[^{JOINT}]*+"
    cells = rf"{(cell + JOINT) * (width - 1)}\s*+[^{JOINT}]{cell}"
    return re.compile(rf"(?:(?=[-0-9])|(?!\s*(?i:{starts}))){cells}").fullmatch


def closing_rows(rows: list[list[str]], where: str) -> int:
    """How many of the last rows sum up the others. `where` is the place of the last, for a question."""
    labels: list[re.Match[str]] = []
    for index in range(len(rows) - 1, 0, -1):
        label = next((cell for cell in rows[index] if cell and not is_number(cell)), "")
        if not (found := _SUMMARY.fullmatch(label)) or any(label in row for row in rows[:index]):
            break
        labels.append(found)
    if len(labels) == 1 and not (labels[0]["sure"] and labels[0][0] == next(filter(None, rows[-1]))):
        raise InputError(
            f"{where} is labelled {labels[0][0]!r}. Is it data, or does it sum up the rows above? "
            "If it is data, move it up or change its label. If not, delete it."
        )
    return len(labels)


def is_comment(row: list[str]) -> bool:
    return row[0].startswith("#") and not re.fullmatch(r"#\d*|#[A-Z/0]+[!?]?", row[0])


def mentions(cells: Iterable[str], wanted: set[str]) -> int:
    return len(wanted & {form(cell.lstrip("# ")) for cell in cells for form in (folded, bare)})
