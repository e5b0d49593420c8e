"""Numbers as people write them in tables: with decimal commas, grouped digits, a typeset minus or a unit."""

import re
import statistics
from collections.abc import Iterable

_GAPS = {"", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "?", ".", "na", "n/a", "n.a.", "nan", "null", "none"}
_GAPS |= {"missing", "<na>", "#n/a", "#div/0!", "#value!", "#num!", "#ref!"}
_SPELLINGS = str.maketrans(
    {"\N{MINUS SIGN}": "-", "\N{EN DASH}": "-", "\N{INFINITY}": "inf", "\N{RIGHT SINGLE QUOTATION MARK}": "'"}
)
_SPACED_GROUPS = re.compile(r"[+-]?\d{1,3}(?:[\s']\d{3})+(?:[.,]\d*)?")
_POWER_OF_TEN = re.compile(r"(?<=[\d.])(?:d|\s?[x*\N{MULTIPLICATION SIGN}]\s?10\^)(?=[+-]?\d+$)")
# In cells such as 2j and 3 pi, the letters belong to the number.
_QUANTITY = re.compile(
    r"([$€£]?)\s?(.{0,40}?[\d.])\s?((?![ij]$|pi$|π|[ed][+-]?\d)(?:[^\W\d_]|[%°$€£℃])\S{0,11})?"
)


def _pattern(mark: str, group: str) -> re.Pattern[str]:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+)"
    return re.compile(rf"[+-]?(?:(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[+-]?\d+)?|inf|infinity)")


_WRITTEN_WITH = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def is_gap(cell: str) -> bool:
    return cell.lower() in _GAPS


def is_number(cell: str) -> bool:
    return bool(_readings(cell))


def without_unit(cell: str) -> tuple[str, str]:
    """Such as ("1.25", "kg"). A cell that is not a number with a unit comes back whole, with no unit."""
    found = None if is_number(cell) else _QUANTITY.fullmatch(cell)
    return (found[2], found[1] + (found[3] or "")) if found and is_number(found[2]) else (cell, "")


def unit_of(cells: Iterable[str]) -> str | None:
    """The commonest unit of a column, which may be "", or None if most of its cells are not numbers."""
    filled = [(cell, *without_unit(cell)) for cell in cells if not is_gap(cell)]
    units = [(unit, " " in cell) for cell, number, unit in filled if is_number(number)]
    usual = statistics.mode(unit for unit, _ in units) if units else None
    # A space tells mixed units, which must be mended, from labels such as 1a and 2b.
    return usual if 2 * sum(unit == usual or spaced for unit, spaced in units) > len(filled) else None


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark of the first cell that can be read in only one way, as 1,5 can and 1,500 cannot."""
    readings = (_readings(cell) for cell in cells if "," in cell or "." in cell)
    return next((next(iter(found)) for found in readings if len(found) == 1), None)


def plain_numeral(cell: str, mark: str | None) -> str:
    """The cell as Python writes numbers. The `ValueError` continues a sentence that begins with the cell.

    With no mark, 1,500 is refused. With the mark "?", which says that the file has both, so is 1.500.
    """
    readings = _readings(cell)
    if not readings:
        raise ValueError("is not a number. Write the digits alone")
    if len(set(readings.values())) > 1 and (mark == "?" or (mark is None and "," in cell)):
        raise ValueError(f"could be {readings[',']} or {readings['.']}. Add a decimal, or drop the mark")
    if mark in (".", ",") and mark not in readings:
        raise ValueError(f"does not fit the decimal mark {mark!r} of its column. Use one mark throughout")
    return readings.get(mark or ".") or next(iter(readings.values()))


def _readings(cell: str) -> dict[str, str]:
    """For each decimal mark under which the cell is a number, that number."""
    text = _POWER_OF_TEN.sub("e", cell.translate(_SPELLINGS).lower())
    if re.fullmatch(r"\([\d.,\s]+\)", text):  # Accountants' minus.
        text = "-" + text[1:-1].strip()
    if _SPACED_GROUPS.fullmatch(text):
        text = re.sub(r"[\s']", "", text)
    return {
        mark: text.replace("," if mark == "." else ".", "").replace(",", ".").replace("infinity", "inf")
        for mark, pattern in _WRITTEN_WITH.items()
        if pattern.fullmatch(text)
    }
