"""Strings in compiled code. A label is a string held as one number. A text is an array of its letters."""

import contextlib
import enum
import functools
from collections.abc import Callable, Sequence
from typing import Any

import numba
import numpy as np

from numsearch.seeds.compiled.checks import require
from numsearch.seeds.compiled.guards import expect, instance


class Labels(dict[Any, int]):
    """Numbers that stand for strings. One of up to eight ASCII letters has its own bytes."""

    def __missing__(self, text: str) -> int:
        is_short = len(instance(text, str)) <= 8 and text.isascii() and "\0" not in text
        return self.setdefault(text, int.from_bytes(text.encode(), "big") if is_short else -1 - len(self))

    def numbers(self, texts: Sequence[str]) -> Any:
        return np.fromiter(map(self.__getitem__, texts), np.int64, len(texts))


class LabelsWithEnums(Labels):
    def __missing__(self, text: Any) -> int:
        if type(text).__bases__ != (enum.Enum,):
            return super().__missing__(text)
        expect(bool(text) and vars(type(text)).keys().isdisjoint(("__eq__", "__ne__")))
        return self.setdefault(text, -1 - len(self))


def label_reader(labels: Labels) -> Callable[[int], str]:
    known = {code: text for text, code in labels.items()}
    return functools.cache(lambda code: known.get(code) or code.to_bytes(8, "big").lstrip(b"\0").decode())


def column_labels(labels: Labels, column: Any) -> Any:
    places, texts = column.factorize()
    expect(places.min() >= 0)  # None is missing.
    return labels.numbers(texts.tolist())[places]


def letters(labels: Labels, text: str) -> Any:
    if not instance(text, str).isascii() or "\0" in text:
        return labels.numbers(text)
    codes = np.frombuffer(text.encode(), np.uint8).astype(np.int64)
    labels.numbers([chr(code) for code in np.flatnonzero(np.bincount(codes))])
    return codes


def tabulated(labels: Labels, function: Callable[[str], Any]) -> Any:
    """The labels so far, in order, above what a function makes of each. Where it raises, one is left out."""
    table = {}
    for text, code in list(labels.items()):
        with contextlib.suppress(Exception):
            table[code] = function(text)
    return np.array(sorted(table.items()), np.int64).reshape(-1, 2).T.copy()


def ranks(labels: Labels) -> Any:
    return tabulated(labels, {text: rank for rank, text in enumerate(sorted(labels))}.__getitem__)


def spellings(labels: Labels) -> Any:
    """The labels so far, in order; where the letters of each start; and all their letters."""
    texts = sorted(labels, key=labels.__getitem__)
    return labels.numbers(texts), np.cumsum([0, *map(len, texts)]), letters(labels, "".join(texts))


def ends_clearly(labels: Labels, text: str, separator: str) -> bool:
    """Whether no shorter label, with the separator after it, starts as this one does."""
    return not any(
        (text + separator).startswith(separator, n) and text[:n] in labels for n in range(len(text))
    )


@numba.njit
def place_of(codes: Any, label: int) -> int:
    low, count = 0, len(codes)
    while count > 1:
        low += count // 2 * (codes[low + count // 2] <= label)
        count -= count // 2
    require(count > 0 and codes[low] == label)
    return low


@numba.njit
def looked_up(table: Any, label: int) -> int:
    return table[1, place_of(table[0], label)]


@numba.njit
def spelt(table: Any, label: int) -> Any:
    codes, starts, text = table
    place = place_of(codes, label)
    return text[starts[place] : starts[place + 1]]


@numba.njit
def word(text: Any) -> int:
    """The label of a text."""
    label = 0
    for letter in text:
        require(len(text) == 1 or (len(text) <= 8 and letter > 0))
        label = label << 8 | letter
    return label


@numba.njit
def occurrences(text: Any, letter: int) -> int:
    count = 0
    for place in range(len(text)):
        count += text[place] == letter
    return count
