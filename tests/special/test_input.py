"""`--range` and `--cases`."""

import json
from random import Random

import numpy as np
import pytest

import numsearch
from numsearch.problems.special.problem import function_named
from numsearch.problems.special.user_input import parse_ranges, read_cases
from numsearch.scorers.special.digits import correct_digits
from numsearch.tables.reading import read_table

HYP2F1 = function_named("hyp2f1")


@pytest.mark.parametrize(
    ("problem", "options", "cause"),
    [
        ("hyp2f1", {"range": "a=5:1"}, "reversed"),
        ("hyp2f1", {"range": "a="}, "empty"),
        ("hyp2f1", {"range": "a=1:1"}, "empty"),
        ("hyp2f1", {"range": "a=0:inf"}, "not finite"),
        ("hyp2f1", {"range": "a=0-5"}, "two numbers"),
        ("hyp2f1", {"range": "q=0:1"}, "no argument 'q'"),
        ("hyp2f1", {"range": ["a=0:1", "a=1:2"]}, "twice"),
        ("hyp2f1", {"range": "z=2:3"}, "undefined"),
        ("hyperu", {"range": "x=-5:-1"}, "undefined"),
        ("special", {"function": "y0", "range": "x=-5:-1"}, "undefined"),
        ("special", {"function": "expn", "range": "n=0.2:0.8"}, "whole number"),
        ("special", {"function": "struv"}, "Did you mean 'struve'"),
        ("special", {"function": "mathieu_a"}, "no real reference"),
        ("special", {}, "--function"),
    ],
)
def test_a_bad_domain_is_refused_with_its_cause(tmp_path, problem, options, cause):
    with pytest.raises(numsearch.InputError, match=cause):
        numsearch.search(problem, out=tmp_path / "run", **options)
    assert not (tmp_path / "run").exists()


def test_ranges_as_people_type_them():
    box = parse_ranges(HYP2F1, [" a = \N{MINUS SIGN}1e2 : 200 ", "b=0:1, z=-.5:+.5"])
    assert box == {"a": (-100, 200), "b": (0, 1), "c": (-30, 30), "z": (-0.5, 0.5)}


def test_any_text_is_a_range_or_a_clear_refusal():
    rng, accepted = Random(0), 0
    pieces = [
        "a",
        "z",
        "=",
        ":",
        "-",
        "1",
        "2.5",
        "e",
        "999",
        ",",
        " ",
        "nan",
        "inf",
        "\0",
        "\N{ARABIC-INDIC DIGIT ONE}",
    ]
    for _ in range(5000):
        text = list(rng.choice(["a=1:2", "z=-1:0.5,b=0:3"]))
        for _ in range(rng.randrange(1, 4)):
            text.insert(rng.randrange(len(text) + 1), rng.choice(pieces))
        try:
            box = parse_ranges(HYP2F1, ["".join(text)])
        except numsearch.InputError:
            continue
        accepted += 1
        assert all(-np.inf < low < high < np.inf for low, high in box.values())
    assert accepted > 100


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("cases.csv", "a,b,c,z,value\n1,1,2,0.5,1.3862943611198906\n"),
        ("cases.csv", "z;c;b;a\n0,5;2;1;1\n"),
        (
            "cases.json",
            json.dumps({"cases": [{"a": 1, "b": 1, "c": 2, "z": 0.5, "value": "1.386294361119890618834"}]}),
        ),
        (
            "cases.json",
            json.dumps({"cases": [{"function": "hyp2f1", "args": [1, 1, 2, 0.5]}, {"function": "quad"}]}),
        ),
    ],
)
def test_cases_in_each_form(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    batch = read_cases(HYP2F1, read_table(tmp_path / name))["real"]
    assert np.ravel(batch.columns).tolist() == [1, 1, 2, 0.5] and batch.truth[0, 0] == 2 * np.log(2)


def test_complex_cases(tmp_path):
    (tmp_path / "cases.csv").write_text("a,b,c,z\n1,1,2,0.5\n1,1,2,0+1i\n1,1,2,2-0j\n")
    found = read_cases(HYP2F1, read_table(tmp_path / "cases.csv"))
    assert len(found["real"]) == 1 and found["complex"].truth[:, 0] == pytest.approx(
        [np.log(1 - 1j) / -1j, -np.pi / 2 * 1j]
    )


def test_complex_parameters_are_read(tmp_path):
    (tmp_path / "cases.csv").write_text("a,b,x\n1,2,0.5\n1,2,2i\n1+1i,1+1i,3\n")
    found = read_cases(function_named("hyp1f1"), read_table(tmp_path / "cases.csv"))
    expected = {"real": np.expm1(0.5) / 0.5, "complex": np.expm1(2j) / 2j, "all_complex": np.exp(3)}
    assert {kind: batch.truth.item() for kind, batch in found.items()} == pytest.approx(expected, rel=1e-15)
    assert found["complex"].baseline > 12 and found["all_complex"].baseline == 0


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b,z\n1,1,0.5\n", "'c'"),
        ("a,b,c,z\n1,1,2,0.5\n1,x,2,0.5\n", "line 3"),
        ("a,b,c,z\n1,1,2,0.5\n1,1,-2,0.5\n", "line 3.*undefined"),
        ("a,b,c,z\n1,1,2,inf\n", "finite"),
        ("a,b,c,z\n1,1,2,0.5\n", "at least 3"),
        ("a,b,c,z\n1i,1,2,0.5\n", "numsearch score"),
    ],
)
def test_a_malformed_file_names_the_place(tmp_path, text, cause):
    (tmp_path / "cases.csv").write_text(text)
    with pytest.raises(numsearch.InputError, match=cause):
        numsearch.search("hyp2f1", out=tmp_path / "run", cases=tmp_path / "cases.csv")


@pytest.mark.parametrize(
    ("value", "truth", "digits"),
    [
        (1.001, 1, 3),
        (np.nan, 1, 0),
        (np.inf, 1, 0),
        (np.inf, np.inf, 15),
        (-np.inf, np.inf, 0),
        (0, 0, 15),
        (1e-20, 0, 0),
        (1, 1, 15),
    ],
)
def test_correct_digits(value, truth, digits):
    assert correct_digits(np.array([[value]], float), np.array([[truth]], float))[0] == pytest.approx(digits)
