"""Which values differ between two versions of a text in any language, for a verdict to list."""

import contextlib
import difflib
import re
from collections.abc import Iterator

from numsearch.core import InputError
from numsearch.programs.marks import NUMBER, QUOTED, mark_on, name_before, number, settings_in, with_settings

_TOKEN = re.compile(rf"\((?:{NUMBER})\)|{NUMBER}|{QUOTED}|\w+|\S")


def moved(before: str, after: str) -> list[str]:
    """A phrase for each number or choice that changed, on a line that is marked or otherwise the same."""
    old, new = before.splitlines(), after.splitlines()
    old_forms, new_forms = ([" ".join(_form(line)) for line in lines] for lines in (old, new))
    phrases: list[str] = []
    for kind, start, end, new_start, new_end in _differences(old_forms, new_forms):
        for row in range(start, end):
            others = [new_start + row - start] if kind == "equal" else range(new_start, new_end)
            if kind != "equal":
                marked = mark_on(old[row]) is not None
                forms = {new_forms[n]: n for n in others if marked and mark_on(new[n]) == mark_on(old[row])}
                others = [forms[form] for form in difflib.get_close_matches(old_forms[row], forms, 1, 0.5)]
            phrases += (phrase for n in others if old[row] != new[n] for phrase in _on(old[row], new[n]))
    return phrases


def _on(old: str, new: str) -> Iterator[str]:
    if phrases := _settings_on(old, new):
        yield from phrases
        return
    ours, theirs = list(_TOKEN.finditer(old)), list(_TOKEN.finditer(new))
    choices = "," in (mark_on(old) or "")
    for kind, start, end, new_start, new_end in _differences(_form(old), _form(new)):
        if kind == "equal" or (choices and end - start == new_end - new_start):
            for was, now in zip(ours[start:end], theirs[new_start:new_end], strict=True):
                if was[0] != now[0] and (kind != "equal" or _value(was[0]) != _value(now[0])):
                    yield _phrase(old, was.span(), f"from {was[0].strip('()')} to {now[0].strip('()')}")
        else:
            for now in theirs[new_start:new_end]:
                if _value(now[0]) is not None and (name := name_before(new[: now.start()])):
                    yield f"{name} from its default to {now[0]}"


def _settings_on(old: str, new: str) -> list[str]:
    """Empty unless the lines differ in their marked ranges and choices alone, which may be any text."""
    with contextlib.suppress(InputError, ValueError):  # A model may have changed the mark.
        pairs = list(zip(settings_in(old), settings_in(new), strict=True))
        if mark_on(old) and with_settings(old, [(was, now.text) for was, now in pairs]) == new:
            return [
                _phrase(old, was.span, f"from {was.text} to {now.text}")
                for was, now in pairs
                if was.text != now.text
            ]
    return []


def _phrase(line: str, span: tuple[int, int], change: str) -> str:
    name = name_before(line[: span[0]])
    whole = not re.match(r"\s*(?:[*+^]|-[^-]|/[^/*])", line[span[1] :])
    return f"{name} {change}" if name and whole else f"{change} in `{_start_of(line)}`"


def _form(line: str) -> list[str]:
    return [token if _value(token) is None else "0" for token in _TOKEN.findall(line)]


def _value(token: str) -> float | None:
    return number(token.strip("()"))


def _differences(old: list[str], new: list[str]) -> list[tuple[str, int, int, int, int]]:
    if old == new:  # Comparing a long table of numbers with itself would take quadratic time.
        return [("equal", 0, len(old), 0, len(new))]
    return list(difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes())


def _start_of(line: str) -> str:
    code = re.sub(r"\s*(?:<!--|\W{1,2}) ?tune\b.*", "", line).strip()
    return code if len(code) <= 60 else code[:57] + "..."
