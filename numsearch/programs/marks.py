"""The `tune` marks in a text of any language, which say what may change.

    relax = 1.5      # tune 1:2
    tol = 1d-6       ! tune 1e-10:1e-3 log
    #define BLOCK 16 // tune 8,16,32,64
    method: RK45     # tune RK45,DOP853
    drag = 0.01      % tune

A mark is a comment of its own, after the code of its line. No language is parsed, only that line.
"""

import contextlib
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from numsearch.core import InputError
from numsearch.programs.blocks import blocks

QUOTED = r""""(?:\\.|[^"\\\n])*"|(?<![\w)\]])'(?:\\.|[^'\\\n])*'"""
# A minus belongs to the number unless it subtracts. A suffix, as in 1.5f or 1.5_dp, does not.
NUMBER = (
    r"(?:(?<![\w)\].-])-)?(?<![\w.])(?!0[xXbo])"
    r"(?:\d+(?:_\d+)*(?:\.\d*)?|\.\d+)(?:[eEdD][-+]?\d+)?(?!\.?\d)"
)
_LEADER = r"#|//|!|%|;|--|/\*"
_CHOICE = rf"{QUOTED}|[^\s,'\"]+"
# `tune` alone, before a range or before a list. Any other comment that starts with the word is prose.
_MARK = re.compile(
    rf"({_LEADER})[ \t]*tune(?:\s+((?:[-+.\d]\S*?)?\s*:.*?|(?:{_CHOICE})(?:\s*,\s*(?:{_CHOICE}))+))?"
    r"\s*(?:\*/\s*)?(?:\s\1.*)?$"
)
# Other ways to write a range. Taken as choices or as prose, they would spoil the code or tune nothing.
_MISWRITTEN = re.compile(
    rf"({_LEADER})[ \t]*(?i:tune):?\s*[\[(]?[-+.\d][-+.\deE]*\s*(?:[-:,]|\.\.|to )\s*[-+.]?\d"
)
_HOW_TO_WRITE = "write a range as `tune LOW:HIGH` or `tune LOW:HIGH log`, with LOW below HIGH"
_FIXED = re.compile(rf"(?:{_LEADER})[ \t]*fixed\b")
_ASSIGNMENT = re.compile(r"(?<![=<>!:])(?:=|:=?|<-)(?![=:])")


@dataclass(frozen=True)
class Range:
    low: float
    high: float
    log: bool = False


@dataclass(frozen=True)
class Setting:
    """One value that a mark lets change."""

    name: str
    """What it is assigned to, or else its line."""
    span: tuple[int, int]
    text: str
    allowed: Range | tuple[str, ...] | None
    """A range, or choices as they would be written. None if the mark gives neither."""
    bracketed: bool = False
    """It stands beside an operator, so a negative value needs brackets."""

    @property
    def value(self) -> float:
        value = number(self.text)
        assert value is not None, "only a number has a value"
        return value

    def within(self, value: float) -> float:
        """The nearest value that its range allows."""
        if not isinstance(self.allowed, Range):
            return value
        nearest = min(max(value, self.allowed.low), self.allowed.high)
        return round(nearest) if self.whole else float(nearest)

    @property
    def whole(self) -> bool:
        """Whether it and its bounds are all written as whole numbers."""
        bounds = (self.allowed.low, self.allowed.high) if isinstance(self.allowed, Range) else ()
        return all(isinstance(value, int) for value in (number(self.text), *bounds))

    def written(self, value: float) -> str:
        """As Fortran needs a `d` to stay double, and YAML a point before an exponent."""
        digits, _, exponent = repr(value).partition("e")
        if exponent and "." not in digits:
            digits += ".0"
        if "d" in self.text.lower():
            return f"{digits}d{exponent or 0}"
        return f"{digits}e{exponent}" if exponent else digits


def number(text: str) -> float | None:
    """An `int` if it is written as one. None if it is no number."""
    for kind in (int, float):
        with contextlib.suppress(ValueError):
            value = kind(text.lower().replace("d", "e"))
            return value if abs(value) < math.inf else None
    return None


def settings_in(text: str, where: str = "the program") -> list[Setting]:
    """In the order in which they are written, each under a name of its own.

    A mark that makes no sense is an `InputError`.
    """
    found, seen, free = [], Counter[str](), blocks(text) or [(0, len(text))]
    for row, line in enumerate(re.finditer(r"(?m)^.*$", text), 1):
        if "tune" not in line[0].lower() or not any(start <= line.start() <= end for start, end in free):
            continue
        try:
            for setting in _on_line(line[0]):
                seen[setting.name] += 1
                name = setting.name + f" ({seen[setting.name]})" * (seen[setting.name] > 1)
                span = (line.start() + setting.span[0], line.start() + setting.span[1])
                found.append(replace(setting, name=name, span=span))
        except ValueError as error:
            raise InputError(f"In {where}, line {row}, `{line[0].strip()[:120]}`: {error}.") from None
    return found


def with_settings(text: str, values: Iterable[tuple[Setting, str]]) -> str:
    for setting, new in sorted(values, key=lambda pair: pair[0].span, reverse=True):
        if new != setting.text:
            new = f"({new})" if setting.bracketed and new.startswith("-") else new
            text = text[: setting.span[0]] + new + text[setting.span[1] :]
    return text


def mark_on(line: str) -> str | None:
    """What follows `tune` in the line's mark, which may be nothing. None if it has no mark."""
    mark = _mark(line)
    return mark and (mark[2] or "")


def is_fixed(line: str) -> bool:
    return bool(_FIXED.search(_blanked(QUOTED, line)))


def name_before(code: str) -> str:
    """The variable, keyword or macro whose value starts where this code ends, if any."""
    found = re.search(r"""([A-Za-z_][\w.-]*)["']?\s*(?::\s*\w+\s*=|=|:=?|<-)\s*$|define\s+(\w+)\s+$""", code)
    return found[1] or found[2] if found else ""


def _mark(line: str) -> re.Match[str] | None:
    bare = _blanked(QUOTED, line)
    leaders = re.finditer(rf"(?=(?:{_LEADER})[ \t]*tune\b)", bare)
    marks = (_MARK.match(line, leader.start()) for leader in leaders)
    return None if is_fixed(line) else next(filter(None, marks), None)


def _on_line(line: str) -> Iterator[Setting]:
    mark = _mark(line)
    if is_fixed(line) or not (found := mark or _MISWRITTEN.search(_blanked(QUOTED, line))):
        return
    code = _blanked(r"/\*.*?\*/", line[: found.start()])
    code = code[: (_blanked(QUOTED, code) + found[1]).index(found[1])]
    if not code.strip():
        return
    if mark is None:
        raise ValueError(_HOW_TO_WRITE)
    allowed = _allowed(mark[2]) if mark[2] else None
    for value in _values(code, allowed):
        before, after = code[: value.start()], code[value.end() :]
        beside = before.rstrip().endswith(tuple("+-*/^")) and not before.rstrip().endswith("<-")
        bracketed = (beside and before.strip() != "-") or after.lstrip().startswith(("**", "^"))
        name = name_before(before) or f"`{' '.join(re.sub(NUMBER, '_', code).split())}`"
        yield Setting(name, value.span(), value[0], allowed, bracketed)


def _allowed(words: str) -> Range | tuple[str, ...]:
    if "," in words and (len(choices := re.findall(_CHOICE, words)) > 1):
        if any(re.match(r"[\[({]|[-+.\d]\S*:", choice) for choice in choices):
            raise ValueError(f"write choices as `tune 8,16,32`, with no brackets, and {_HOW_TO_WRITE}")
        return tuple(dict.fromkeys(choices))
    found = re.fullmatch(r"(\S+?)\s*:\s*(\S+)(\s+log)?", words)
    low, high = (number(found[1]), number(found[2])) if found else (None, None)
    if found is None or low is None or high is None or low >= high:
        raise ValueError(_HOW_TO_WRITE)
    if found[3] and low <= 0:
        raise ValueError("a range with `log` must lie above 0")
    return Range(low, high, bool(found[3]))


def _values(code: str, allowed: Range | tuple[str, ...] | None) -> list[re.Match[str]]:
    """The values that a mark speaks of. What is assigned to, kinds, indices and whole exponents are none."""
    code = _blanked(r"(?i)\bkind\s*=\s*\d+", code) if "::" in code else code
    assignment = _ASSIGNMENT.search(_blanked(QUOTED, code))
    start = assignment.end() if assignment else 0
    bare = _blanked(rf"{QUOTED}|(?<=[\w\]])\[\d+\]|(?:\*\*|\^)\s*\d+(?![\d.])", code)
    numbers = list(re.compile(NUMBER).finditer(bare, start)) or list(re.finditer(NUMBER, bare))
    if allowed is None:
        return numbers
    numbers = numbers or list(re.finditer(NUMBER, code))  # In quotation marks, as XML has them.
    if isinstance(allowed, Range):
        fitting = [found for found in numbers if allowed.low <= (number(found[0]) or 0) <= allowed.high]
        others = numbers
    elif all(number(choice) is not None for choice in allowed):
        fitting = [found for found in numbers if number(found[0]) in map(number, allowed)]
        others = numbers
    else:
        tokens = list(re.compile(rf"{QUOTED}|[\w.+/-]+").finditer(code, start))
        fitting = [found for found in tokens if found[0].strip("'\"") in (c.strip("'\"") for c in allowed)]
        others = [found for found in tokens if found[0][0] in "'\"" and allowed[0][0] in "'\""]
        others = others or (tokens if assignment else [])
    if not fitting and len(others) != 1:
        raise ValueError("it is not clear which value the mark means. Give that value a line of its own")
    return fitting or others


def _blanked(pattern: str, text: str) -> str:
    """With spaces in place of the matches, so that all else stays where it is."""
    return re.sub(pattern, lambda found: " " * len(found[0]), text)
