"""What a verdict says follows from what was measured."""

from pathlib import Path

import pytest

import numsearch
from numsearch.core import Measurement, Splits
from numsearch.programs.private import variables_read, without_folders
from numsearch.report.verdict import Subject, Verdict
from tests import toy


@pytest.mark.parametrize(
    ("changes", "seen"),
    [
        ({}, "none"),
        ({"cases": Splits([1.0], [2.0], [2.0, 3.0])}, "some"),
        ({"cases": Splits(*[[1.0, 2.0]] * 3)}, "all"),
        ({"held_out": False}, "all"),
    ],
)
def test_cases_are_called_unseen_only_if_they_are(changes, seen):
    subject = Subject.of(toy.problem(**changes))
    assert (subject.seen, "never saw" in subject.cases) == (seen, seen == "none")


def test_regressions_are_shown_only_where_they_are_counted():
    verdict = Verdict(Subject("p", "p", counts_regressions=False), Measurement(0.0), Measurement(1.0))
    assert [row[0] for row in verdict.rows] == ["score"]
    assert verdict.regressions is None is verdict.summary["winner"]["regressions"]


def test_figures_that_differ_look_different():
    verdict = Verdict(Subject("p", "p"), Measurement(2.635977), Measurement(2.635983))
    assert verdict.rows[0] == ("score", "2.635977", "2.635983")


def test_a_gain_within_the_noise_is_no_gain():
    assert (
        "within the noise"
        in Verdict(Subject("p", "p"), Measurement(1), Measurement(1.1, noise=0.2)).shortfall
    )


def test_only_paths_lose_their_folders():
    home = Path.home()
    assert without_folders(f'File "{home}/my work/a.py", line 3') == 'File ".../a.py", line 3'
    assert without_folders(f"needs {home}/data/t.csv.") == "needs .../t.csv."
    for text in ("y = a /b/c", "x/tmp/y", "'/' + a + '/'", "https://example.org/tmp/page"):
        assert without_folders(text) == text


def test_shared_files_hold_no_absolute_path(tmp_path):
    def judge(program, cases):
        said = f"It read {tmp_path}/table.csv"
        return Measurement(toy.judge(program, cases).score, remarks=(said,), feedback=said)

    result = numsearch.search(
        toy.problem(judge=judge, domain=f"rows of {tmp_path}/t"), out=tmp_path, iterations=1
    )
    assert str(tmp_path) in result.import_line
    for name in ("summary.json", "report.html", "solver.py"):
        text = (tmp_path / name).read_text(encoding="utf-8")
        assert str(tmp_path) not in text and "table.csv" in text
    assert "MIT licence" in " ".join(result.solver.read_text().replace("#", "").split())


def test_one_repeated_case_of_an_own_problem_does_not_hide_the_unseen_ones(tmp_path):
    def half(x):
        return 0.4 * x

    cases = Splits([{"x": 1.0}], [{"x": 2.0}], [{"x": 2.0}, {"x": 3.0}])
    problem = numsearch.Problem(seed=half, cases=cases, score=lambda answer, case: answer)
    assert "some of which" in numsearch.search(problem, iterations=0, out=tmp_path).solver.read_text()


def test_the_models_key_is_never_among_a_seeds_variables(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "secret")
    monkeypatch.setenv("UNITS", "metric")
    assert variables_read("import os\nos.environ['OPENAI_API_KEY'], os.getenv('UNITS')") == ("UNITS",)
