import json
import math

import numpy as np
import pytest

from numsearch.core import InputError
from numsearch.problems.integrals import IntegralOptions
from numsearch.problems.integrals.problem import prepare
from numsearch.problems.integrals.user_cases import read_cases


def saved(tmp_path, name, text):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return str(tmp_path / name)


def test_the_test_split_holds_only_unseen_families():
    train, validation, test = prepare("integrals", IntegralOptions(), np.random.default_rng(0), False).cases
    seen, unseen = ({case["label"] for case in cases} for cases in (train + validation, test))
    assert len(unseen) >= 25 and not seen & unseen


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", 'integrand,a,b,value\n"besselj(0,x)",0.5,inf,pi/2\n1/x,-1,0,divergent\n'),
        ("a.csv", "My integrals\n\nIntegrand;A;B;Value\nbesselj(0,x);0,5;Infinity;pi/2\n1/x;-1;0;-inf\n"),
        (
            "a.json",
            '{"cases": [{"integrand": "besselj(0,x)", "a": 0.5, "closed_form": "pi/2"},'
            '{"integrand": "1/x", "a": -1, "b": 0, "value": "divergent"}]}',
        ),
    ],
)
def test_every_form_gives_the_same_cases(tmp_path, name, text):
    cases, _ = read_cases(saved(tmp_path, name, text))
    assert [(case["terms"], case["a"], case["b"], case["value"]) for case in cases] == [
        ([0.0, "x", "besselj"], 0.5, math.inf, math.pi / 2),
        ([1.0, "x", "/"], -1.0, 0.0, None),
    ]


def test_a_mixed_list_of_bug_reports(tmp_path):
    options = {"weight": "cos", "wvar": 0.0001}
    listed = [
        {"function": "hyp2f1", "args": [1, 2, 3, 0.5], "value": "1.5"},
        {"function": "quad", "integrand": "exp(-x)", "limits": [0, "inf"], "kwargs": options, "value": "1"},
    ]
    (case,), notes = read_cases(saved(tmp_path, "a.json", json.dumps({"cases": listed})))
    assert (case["a"], case["b"], case["options"]) == (0, math.inf, options)
    assert "other than quad" in notes[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("integrand,a,b\nx,0,1\n", "no column 'value'"),
        ("integrand,a,b,value\nx,0,1,0.5\nsinn(x),0,1,1\n", "line 3: Unknown function 'sinn'"),
        ("integrand,a,b,value\nx,0,1,0.5\nx,0,,1\n", "line 3: b is empty"),
        ("integrand,a,b,value\nx,0,x,1\n", "cannot depend on x"),
        ("integrand,a,b,value\nx,0,1,sqrt(-1)\n", "not a real number"),
        ("integrand,a,b,value,weight\nx,0,1,1,cos\n", "go together"),
        ("integrand,a,b,value,weight,wvar\nx,0,1,1,alg,2\n", "a pair"),
        ("integrand,a,b,value\n" + "x,0,1,1\n" * 2001, "limit is 2,000"),
        ("integrand,a,b,value\nx,0,1,0.5\n", "three ways"),
    ],
)
def test_bad_files_are_refused_with_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        prepare("integrals", IntegralOptions(saved(tmp_path, "a.csv", text)), np.random.default_rng(0), False)
