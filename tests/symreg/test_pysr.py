import json
import os
import sys
from importlib import util

import numpy as np
import pytest

import numsearch
from numsearch.engine.store import Store
from numsearch.problems.symreg.pysr import PYTHON_VARIABLE


@pytest.fixture
def table(tmp_path):
    X = np.random.default_rng(0).uniform(1, 5, (300, 2))
    path = tmp_path / "table.csv"
    rows = np.column_stack([X, X[:, 0] * X[:, 1] ** 2 / 2 + 2])
    np.savetxt(path, rows, delimiter=",", header="m,v,energy", comments="")
    return path


def search(table):
    out = table.parent / "run"
    result = numsearch.search(
        "symreg", data=table, target="energy", pysr=10, iterations=3, workers=1, out=out
    )
    with Store(out) as store:
        return result, [store.record(node.id) for node in store.nodes()]


@pytest.mark.skipif(util.find_spec("pysr") is not None, reason="PySR is installed")
def test_without_the_extra_it_gives_the_install_command(table, monkeypatch):
    monkeypatch.delenv(PYTHON_VARIABLE, raising=False)
    with pytest.raises(numsearch.InputError, match=r"pip install '\.\[pysr\]'"):
        search(table)
    assert not (table.parent / "run").exists()


@pytest.mark.skipif(os.name != "posix", reason="the stand-in is a script")
@pytest.mark.slow
def test_its_formulas_are_the_baseline_and_the_first_proposal(table, tmp_path, monkeypatch):
    formulas = json.dumps(["((x0 * (x1 * x1)) * 0.4991) + 2.03", "__import__('os')", "x0 * Inf", "x1"])
    stand_in = tmp_path / "python"
    stand_in.write_text(f"#!{sys.executable}\nopen('formulas.json', 'w').write({formulas!r})\n")
    stand_in.chmod(0o755)
    monkeypatch.setenv(PYTHON_VARIABLE, str(stand_in))
    result, records = search(table)
    assert "0.4991" in records[0].source
    assert "PySR" in records[1].proposal.change and "import__" not in records[1].source
    assert result.best == 1 and "energy = m*v**2/2 + 2" in result.remarks


@pytest.mark.external
def test_the_real_pysr(table):
    result, records = search(table)
    assert "What PySR found" in records[0].source
    assert result.summary["test"]["baseline"]["figures"]["R squared"] > 0.9
    assert "PySR" in records[1].proposal.change and records[1].node.score is not None
    assert "energy = m*v**2/2 + 2" in result.remarks
