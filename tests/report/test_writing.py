"""When a report is written, and from what."""

import pytest
from click.testing import CliRunner

import numsearch
from numsearch.api.exports import report
from numsearch.cli import main
from numsearch.core import Failure, Proposal, Record
from numsearch.engine.store import Store
from tests import toy


def search(folder, **changes):
    numsearch.search(toy.problem(**changes), out=folder, iterations=4, workers=1)
    return (folder / "report.html").read_text(encoding="utf-8")


def test_every_run_writes_one_with_its_problems_picture(tmp_path):
    scores = []

    def picture(figure, baseline, winner):
        scores.extend((baseline.score, winner.score))
        figure.subplots().bar(["baseline", "winner"], scores)

    page = search(tmp_path, picture=picture)
    assert " won." in page and "data:image/png;base64,iVBOR" in page
    assert scores[0] == -3 < scores[1]


def test_a_picture_that_fails_does_not_fail_the_run(tmp_path):
    assert "drawing it raised ZeroDivisionError" in search(tmp_path, picture=lambda *_: 1 / 0)


def test_a_report_is_made_from_the_store_alone(tmp_path):
    page = search(tmp_path, picture=lambda figure, *_: figure.subplots().plot([1, 2]), title="my table")
    (tmp_path / "report.html").unlink()
    ran = CliRunner().invoke(main, ["report", str(tmp_path)])
    assert ran.exit_code == 0 and "report.html" in ran.output
    assert (tmp_path / "report.html").read_text(encoding="utf-8") == page and "<h1>my table</h1>" in page


def test_a_run_that_has_gone_on_says_that_its_verdict_is_old(tmp_path):
    search(tmp_path)
    with Store(tmp_path, write=True) as running:
        running.commit([Record(5, (0,), Proposal(""), Failure("error", ""))])
        page = report(tmp_path).read_text(encoding="utf-8")
    assert "still running" in page and "as exported after 4 attempts" in page


def test_a_folder_with_no_run_is_bad_input(tmp_path):
    with pytest.raises(numsearch.InputError, match="holds no run"):
        report(tmp_path)
    assert not list(tmp_path.iterdir())
