"""The analysis of names that the exporter, the reader of replies and the rewrites share."""

import pytest

from numsearch.programs.edit import renamed
from numsearch.programs.names import bound_by
from numsearch.programs.scopes import globals_in
from numsearch.programs.source import parse


@pytest.mark.parametrize(
    ("source", "bound"),
    [
        ("import os.path, numpy as np", "os np"),
        ("a, b = [c for c in d], lambda e: e", "a b"),
        ("try:\n    a = 1\nexcept OSError as b:\n    del c", "a b"),
        ("match x:\n    case [a, *b]:\n        def c(d):\n            e = 1", "a b c"),
        pytest.param("a = " + " + ".join(["x"] * 1500), "a", id="deeper than the recursion limit"),
    ],
)
def test_bound_names_come_in_order(source, bound):
    assert list(bound_by(parse(source))) == bound.split()


def test_a_comprehensions_first_iterable_is_read_outside_it():
    source = "[t for t in t if t > limit]"
    assert set(globals_in(parse(source))) == {"t", "limit"}
    assert renamed(source, {"t": "times"}) == "[t for t in times if t > limit]"


def test_a_class_reads_the_modules_name_until_it_has_bound_its_own():
    source = "class A:\n    sigma: float = sigma\n    twice = 2 * sigma\n"
    assert "sigma" in globals_in(parse(source))
    assert renamed(source, {"sigma": "s"}) == source.replace("= sigma", "= s")
