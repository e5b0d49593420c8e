"""A colleague's run."""

import pytest

import numsearch
from numsearch.engine.store import Store
from tests.endpoint import Endpoint, fenced
from tests.engine.harness import invoke

PROBLEM = """\
import pathlib
from tests import toy

pathlib.Path(__file__).with_name("it ran").touch()
problem = toy.problem()
"""


@pytest.fixture
def endpoint():
    with Endpoint(fenced("def guess(x):\n    return 2.0 * x\n")) as endpoint:
        yield endpoint


@pytest.fixture
def theirs(tmp_path, monkeypatch, endpoint):
    (tmp_path / "theirs.py").write_text(PROBLEM)
    with monkeypatch.context() as as_them:
        as_them.setenv("XDG_DATA_HOME", str(tmp_path / "their home"))
        numsearch.search(tmp_path / "theirs.py", out=tmp_path / "run", iterations=1, **endpoint.options)
    (tmp_path / "it ran").unlink()
    endpoint.requests.clear()
    return tmp_path / "run"


def test_showing_reporting_and_exporting_the_winner_run_nothing(theirs):
    tested = (theirs / "solver.py").read_bytes()
    (theirs / "solver.py").unlink()
    for command in ("show", "report", "export"):
        assert invoke(command, theirs).exit_code == 0
    assert (theirs / "solver.py").read_bytes() == tested
    assert not (theirs.parent / "it ran").exists()


def test_anything_more_needs_trust_once(theirs, endpoint):
    draft = theirs / "solver.py"
    for command, *more in (
        ["resume", "--iterations", 1],
        ["export", "--node", 0],
        ["ask"],
        ["try", draft],
        ["tell", draft],
    ):
        refused = invoke(command, theirs, *more)
        assert refused.exit_code == 2
        for named in ("theirs.py", endpoint.options["base_url"], "--trust"):
            assert named in refused.stderr
    assert not (theirs.parent / "it ran").exists() and not endpoint.requests
    assert invoke("resume", theirs, "--trust").exit_code == 0
    assert numsearch.resume(theirs, iterations=1).attempts == 2


def test_trust_ends_when_another_changes_where_the_key_goes(theirs):
    numsearch.resume(theirs, trust=True)
    with Store(theirs, write=True) as store:
        store.note(settings=store.fact("settings") | {"base_url": "http://127.0.0.1:1/elsewhere"})
    with pytest.raises(numsearch.InputError, match="elsewhere"):
        numsearch.resume(theirs)
