"""Numbers as people write them in tables: with decimal commas, grouped digits or a typeset minus."""

import re
from collections.abc import Iterable

_GAPS = {"", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "?", ".", "na", "n/a", "n.a.", "nan", "null", "none"}
_GAPS |= {"missing", "<na>", "#n/a", "#div/0!", "#value!", "#num!", "#ref!"}
_SPELLINGS = str.maketrans(
    {"\N{MINUS SIGN}": "-", "\N{EN DASH}": "-", "\N{INFINITY}": "inf", "\N{RIGHT SINGLE QUOTATION MARK}": "'"}
)
_SPACED_GROUPS = re.compile(r"[+-]?\d{1,3}(?:[\s']\d{3})+(?:[.,]\d*)?")
_POWER_OF_TEN = re.compile(r"(?<=[\d.])(?:d|\s?[x*\N{MULTIPLICATION SIGN}]\s?10\^)(?=[+-]?\d+$)")


def _pattern(mark: str, group: str) -> re.Pattern[str]:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+)"
    return re.compile(rf"[+-]?(?:(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[+-]?\d+)?|inf|infinity)")


_WRITTEN_WITH = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def is_gap(cell: str) -> bool:
    return cell.lower() in _GAPS


def is_number(cell: str) -> bool:
    return bool(_readings(cell))


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark of the first cell that can be read in only one way, as 1,5 can and 1,500 cannot."""
    readings = (_readings(cell) for cell in cells if "," in cell or "." in cell)
    return next((next(iter(found)) for found in readings if len(found) == 1), None)


def plain_numeral(cell: str, mark: str | None) -> str:
    """The cell as Python writes numbers. The `ValueError` continues a sentence that begins with the cell."""
    readings = _readings(cell)
    if not readings:
        raise ValueError("is not a number. Write digits alone, with any unit in the header")
    if mark is None and "," in cell and len(readings) > 1:
        raise ValueError(f"could be {readings[',']} or {readings['.']}. Write it in one of those ways")
    if mark is not None and mark not in readings:
        raise ValueError(f"does not fit the decimal mark {mark!r} of its column. Use one mark throughout")
    return readings[mark] if mark else next(iter(readings.values()))


def _readings(cell: str) -> dict[str, str]:
    """For each decimal mark under which the cell is a number, that number."""
    text = _POWER_OF_TEN.sub("e", cell.translate(_SPELLINGS).lower())
    if _SPACED_GROUPS.fullmatch(text):
        text = re.sub(r"[\s']", "", text)
    return {
        mark: text.replace("," if mark == "." else ".", "").replace(",", ".").replace("infinity", "inf")
        for mark, pattern in _WRITTEN_WITH.items()
        if pattern.fullmatch(text)
    }
