"""Whole runs, from a table to the exported file."""

import re
import runpy
import subprocess
import sys
from importlib import resources

import numpy as np
import pandas as pd
import pytest
import sympy
from matplotlib.figure import Figure

import numsearch
from numsearch.api.exports import score_file
from numsearch.api.progress import Progress
from numsearch.api.recipe import Recipe
from numsearch.core import Measurement, Proposal, Record, Score
from numsearch.engine.store import Store
from numsearch.problems.symreg.columns import read_columns
from numsearch.problems.symreg.package import solver_source
from numsearch.scorers.symreg.study import Study
from numsearch.tables.reading import Table
from tests.endpoint import Endpoint, fenced

DATASETS = resources.files("numsearch") / "datasets"
NAMES = ["lambda", "E", "масса $x^ (kg)"]


def search(data, target, folder, **options):
    return numsearch.search("symreg", data=data, target=target, out=folder / "run", workers=1, **options)


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    folder = tmp_path_factory.mktemp("awkward")
    frame = pd.DataFrame(np.random.default_rng(0).uniform(1, 5, (300, 3)), columns=NAMES)
    frame["gamma"] = frame["lambda"] * frame[NAMES[2]] / frame["E"] ** 2
    frame["who"] = "someone"
    frame.loc[3, "E"] = np.nan
    frame.to_csv(folder / "table.csv", sep=";", decimal=",", encoding="utf-8-sig")
    return frame.dropna(), search(folder / "table.csv", "gamma", folder)


@pytest.mark.slow
def test_the_planets_give_keplers_third_law(tmp_path):
    result = search(DATASETS / "planets.csv", "period", tmp_path, iterations=2)
    expression = sympy.sympify(runpy.run_path(result.solver)["EXPRESSION"])
    constant = float(expression / sympy.Symbol("distance (Gm)") ** sympy.Rational(3, 2))
    assert constant == pytest.approx(0.19907, 3e-3)  # The geometric mean over the table's eight rows.
    assert (
        result.verdict.subject.seen == "all"
        and result.verdict.subject.title == "period (days) in planets.csv"
    )


def test_the_export_holds_the_law_over_awkward_names(awkward):
    frame, result = awkward
    solver, (a, b, c) = runpy.run_path(result.solver), map(sympy.Symbol, NAMES)
    assert sympy.sympify(solver["EXPRESSION"]) == a * c / b**2
    assert solver["predict"](frame) == pytest.approx(frame["gamma"])
    assert solver["predict"](frame[NAMES].to_numpy()) == pytest.approx(frame["gamma"])
    with pytest.raises(ValueError, match="lacks the columns"):
        solver["predict"](frame[NAMES].add_prefix("other "))
    assert (
        subprocess.run([sys.executable, "-m", "ruff", "check", "--isolated", result.solver]).returncode == 0
    )


@pytest.mark.parametrize(("times", "used"), [((0, 2, 4, 6, 8), ["time"]), ((0, 2, 3, 7, 8), ["Nr", "time"])])
def test_a_named_counter_is_dropped_only_where_it_repeats_a_column(tmp_path, times, used):
    pd.DataFrame({"Nr": range(1, 6), "time": times, "y": np.sqrt(times)}).to_csv(
        tmp_path / "t.csv", index=False
    )
    assert read_columns(str(tmp_path / "t.csv"), "y", []).study.names == used


def test_no_column_is_converted_twice(tmp_path, monkeypatch):
    (tmp_path / "t.csv").write_text("Nr,x,y\n1,2,1\n2,3,4\n3,5,9\n4,9,16\n")
    converted, numbers = [], Table.numbers
    monkeypatch.setattr(
        Table, "numbers", lambda table, name, **how: converted.append(name) or numbers(table, name, **how)
    )
    read_columns(str(tmp_path / "t.csv"), "y", [])
    assert sorted(converted) == ["Nr", "x", "y"]


def exported(names, *formulas):
    measured = Measurement(0.0, 0.0, evidence={"formulas": formulas})
    solver = {}
    exec(solver_source(Study(names), Record(0, (), Proposal(""), Score(measured, measured))), solver)
    return solver


def test_a_flat_list_is_read_only_where_it_has_one_meaning():
    assert exported(["a"], "2*x0")["predict"]([3, 5]).tolist() == [6, 10]
    assert exported(["a", "b"], "x0*x1")["predict"]([3, 5]).tolist() == [15]
    predict = exported(["a", "b"], "2*x1")["predict"]
    assert predict([[3, 5]]).tolist() == [10]
    with pytest.raises(ValueError, match=r"must be rows of the columns \['a', 'b'\]"):
        predict([3, 5])


def test_a_bare_constant_is_not_among_the_simpler_formulas():
    assert exported(["a"], "2*x0**2", "0", "2.5", "3*x0")["SIMPLER"] == ["3*a"]
    assert exported(["a"], "3*x0", "2.5")["SIMPLER"] == []


def test_it_stops_early_and_says_what_it_left_out(awkward):
    result, said = awkward[1], " ".join(awkward[1].remarks)
    assert result.attempts == 1 and "This law is exact" in said
    assert "'who'" in said and "1 of 300 rows" in said and "line 5" in said and "counts the rows" in said


def test_the_picture_keeps_names_as_text(awkward):
    result, figure = awkward[1], Figure()
    with Store(result.folder) as store:
        Recipe.stored(store).assemble().kind.picture(figure, result.verdict.baseline, result.verdict.winner)
    figure.savefig(result.folder / "picture.png")
    typeset, key = figure.axes[0].texts
    assert r"\frac" in typeset.get_text() and NAMES[2] not in typeset.get_text()
    assert NAMES[2] in key.get_text() and not key.get_parse_math()


@pytest.mark.slow
def test_an_export_can_be_scored_but_its_predict_must_match_its_formula(awkward, tmp_path):
    result = awkward[1]
    options = {"data": result.folder.parent / "table.csv", "target": "gamma"}
    assert score_file("symreg", result.solver, options, Progress()).winner.figures["finding"] == "exact law"
    (tmp_path / "false.py").write_text(result.solver.read_text().replace("    return ", "    return 2*"))
    assert score_file("symreg", tmp_path / "false.py", options, Progress()).winner.kind == "answer"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("law", "finding"),
    [
        (lambda X, rng: rng.normal(size=len(X)), "no law"),
        (lambda X, _: np.floor(X).prod(1) % 3 + X[:, 0], "approximation"),
    ],
)
def test_a_table_with_no_short_law_claims_none(tmp_path, law, finding):
    rng = np.random.default_rng(1)
    X = rng.uniform(1, 5, (600, 2))
    np.savetxt(tmp_path / "table.txt", np.column_stack([X, law(X, rng)]), header="a b y")
    result = search(tmp_path / "table.txt", "y", tmp_path, iterations=5)
    assert result.summary["test"]["winner"]["figures"]["finding"] == finding
    assert result.remarks[1].startswith("No ")


@pytest.mark.slow
def test_a_models_form_is_fitted_and_its_text_is_never_run(tmp_path):
    t = np.linspace(0, 5, 200)
    np.savetxt(tmp_path / "table.txt", np.column_stack([t, 2.37 * np.exp(-0.61 * t) + 0.83]), header="t y")
    attack = f"open({str(tmp_path / 'proof')!r}, 'w')"
    programs = [f"def fit(X, y):\n    return {text!r}" for text in (attack, "c0*exp(c1*x0) + c2")]
    with Endpoint(*map(fenced, programs)) as endpoint:
        result = search(
            tmp_path / "table.txt", "y", tmp_path, proposer="model", iterations=2, **endpoint.options
        )
    assert "y = 2.37*exp(-0.61*t) + 0.83" in result.remarks
    assert "x0 is 't'" in endpoint.prompts[0] and not (tmp_path / "proof").exists()


def test_a_concentration_in_brackets_can_be_named_and_each_series_constant_is_listed(tmp_path):
    s, km = np.tile(np.arange(1.0, 9), 2), np.repeat([2.3, 5.93], 8)
    v = 9.7 * s / (km + s) + np.random.default_rng(0).normal(0, 0.003, 16)
    pd.DataFrame({"kind": np.repeat(["a", "b"], 8), "[S] (mM)": s, "v": v}).to_csv(
        tmp_path / "t.csv", index=False
    )
    result = search(tmp_path / "t.csv", "v", tmp_path, group="kind", form="V*[S]/(K + [S])", iterations=1)
    assert "c1[b] = 5.9" in " ".join(result.remarks) and "K[b] = 5.9" in " ".join(result.remarks)


@pytest.mark.slow
def test_several_series_with_error_bars_get_one_form(tmp_path):
    t, rng = np.tile(np.linspace(0, 6, 20), 3), np.random.default_rng(0)
    frame = pd.DataFrame({"run": np.repeat(["cold", "warm", "$hot$"], 20), "t": t, "dy": 0.004})
    frame["y"] = 4.7 * np.exp(-np.repeat([0.31, 0.62, 1.3], 20) * t) + rng.normal(0, 0.004, 60)
    frame.to_csv(tmp_path / "table.csv", index=False)
    result = search(tmp_path / "table.csv", "y", tmp_path, group="run", sigma="dy", iterations=3)
    assert re.fullmatch(
        r"y = 4\.[67]\d*\*exp\(-t\*c1\)", next(r for r in result.remarks if r.startswith("y ="))
    )
    assert "c1[warm] = 0.6" in " ".join(result.remarks) and "reduced chi-squared" in " ".join(result.remarks)
    assert runpy.run_path(result.solver)["predict"](frame) == pytest.approx(frame["y"], abs=0.02)


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("1,1,0\n2,2,1\n3,3,1\n4,4,1\n", {"sigma": "z"}, "line 2.*not a positive error bar"),
        ("1,1,1\n", {"sigma": "y"}, "is the target"),
        ("1,1,a\n2,2,a\n3,3,a\n4,4,a\n", {"group": "z"}, "must name 2 to 20 series"),
        ("1,1,a\n2,2,a\n3,3,a\n4,4,a\n5,5,b\n", {"group": "z"}, "'b' of 'z' has 1 rows"),
    ],
)
def test_refused_error_bars_and_groups(tmp_path, text, options, cause):
    (tmp_path / "table.csv").write_text("x,y,z\n" + text)
    with pytest.raises(numsearch.InputError, match=cause):
        read_columns(str(tmp_path / "table.csv"), "y", [], **options)


def test_inputs_can_be_picked():
    planets = str(DATASETS / "planets.csv")
    assert read_columns(planets, "period", ["mass, distance"]).study.names == [
        "mass (1e24 kg)",
        "distance (Gm)",
    ]


@pytest.mark.parametrize(
    ("text", "inputs", "cause"),
    [
        ("x,y\n1,2\n2,\n3,4\n", [], "2 complete rows"),
        ("x,y\na,1\nb,2\nc,3\nd,4\n", [], "no column of numbers"),
        ("x,y\n1,a\n2,b\n3,c\n4,d\n", [], "line 2, column 'y'"),
        ("x,y\n1,1\n2,2\n3,3\n4,1e200\n", [], "line 5.*past the limit"),
        ("x,y\n1,1\n", ["y"], "is the target"),
        (",".join(f"c{i}" for i in range(31)) + ",y\n" + ",".join("1" * 32), [], "limit is 30"),
    ],
)
def test_refusals(tmp_path, text, inputs, cause):
    (tmp_path / "table.csv").write_text(text)
    with pytest.raises(numsearch.InputError, match=cause):
        read_columns(str(tmp_path / "table.csv"), "y", inputs)
