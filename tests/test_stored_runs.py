"""Runs stored by earlier releases open, resume and export. Never regenerate one of them."""

import json
import lzma
import re
import shutil
from pathlib import Path

import pytest

import numsearch
from numsearch.engine.store import FORMAT_VERSION, Store
from tests.engine.harness import invoke
from tests.solvers import assert_stands_alone

STORES = Path(__file__).parent / "stores"
DELETED = STORES / "1" / "deleted_methods"


def unpacked(packed, path):
    path.write_bytes(lzma.decompress(packed.read_bytes()))
    return path


def shown(folder):
    return json.loads(invoke("show", folder, "--json").stdout)


def lineage(nodes):
    return [[node[key] for key in ("parent", "score", "failure", "origin")] for node in nodes]


def fixtures():
    for packed in sorted(STORES.glob("*/*.sqlite.xz")):
        name = packed.name.split(".")[0]
        yield pytest.param(
            packed, id=f"{packed.parent.name}-{name}", marks=[pytest.mark.slow] * (name != "own")
        )


@pytest.mark.parametrize("packed", list(fixtures()))
def test_a_stored_run_opens_and_resumes_and_its_winner_comes_back(packed, tmp_path):
    name, store = packed.name.split(".")[0], unpacked(packed, tmp_path / "run.sqlite")
    before, expected = store.read_bytes(), json.loads((packed.parent / "nodes.json").read_text())[name]
    tree = shown(tmp_path)
    assert lineage(tree["nodes"]) == expected
    assert invoke("report", tmp_path).exit_code == 0 and store.read_bytes() == before
    assert re.search(rf"[Nn]ode {tree['best']}\b", (tmp_path / "report.html").read_text(encoding="utf-8"))
    options = {"problem": shutil.copy(packed.parent / "own.py", tmp_path)} if name == "own" else {}
    if packed.parent.name != "1":
        options["trust"] = True
    result = numsearch.resume(tmp_path, iterations=1, workers=1, **options)
    assert result.attempts >= len(expected) - 1 and result.summary["test"]["winner"]["failure"] is None
    if tree["nodes"][tree["best"]]["refusal"] is None:  # Otherwise its methods are gone; see below.
        now = shown(tmp_path)["nodes"]
        assert result.improved and now[result.best]["score"] >= now[tree["best"]]["score"]
    assert_stands_alone(result.solver)


@pytest.mark.parametrize("name", ["threshold", "hessenberg", "runge_kutta", "radau"])
def test_a_winner_whose_methods_are_gone_keeps_its_place(name, tmp_path):
    unpacked(DELETED / f"{name}.sqlite.xz", tmp_path / "run.sqlite")
    tree = shown(tmp_path)
    winner = tree["nodes"][tree["best"]]
    assert winner["score"] > 2 and "which the library no longer has" in winner["refusal"]
    assert "from numsearch.seeds.speedup" in invoke("show", tmp_path, "--node", winner["id"]).stdout
    refused = invoke("export", tmp_path, "--node", winner["id"])
    assert refused.exit_code == 2 and "no longer has" in refused.stderr


@pytest.mark.slow
def test_resume_grows_from_the_rest_and_says_what_became_of_the_leader(tmp_path):
    unpacked(DELETED / "hessenberg.sqlite.xz", tmp_path / "run.sqlite")
    before = shown(tmp_path)["nodes"]
    result = numsearch.resume(tmp_path, iterations=2)
    after = shown(tmp_path)["nodes"]
    assert after[: len(before)] == before and len(after) == len(before) + 2
    assert all(after[node["parent"]]["refusal"] is None for node in after[len(before) :])
    assert result.headline.startswith("Node 4 led the search but can no longer be run")


def test_the_migration_adopts_the_tested_export_and_never_loses_it(tmp_path):
    unpacked(DELETED / "threshold.sqlite.xz", tmp_path / "run.sqlite")
    solver = unpacked(DELETED / "threshold.solver.xz", tmp_path / "solver.py")
    tested = solver.read_bytes()
    assert invoke("export", tmp_path, "--to", tmp_path / "copy.py").exit_code == 0
    assert (tmp_path / "copy.py").read_bytes() == tested
    assert numsearch.resume(tmp_path, iterations=1).best == 1 and solver.read_bytes() == tested
    solver.unlink()
    assert invoke("export", tmp_path).exit_code == 0 and solver.read_bytes() == tested
    with Store(tmp_path) as store:
        assert store.format == FORMAT_VERSION


def test_the_migration_does_not_adopt_an_edited_export(tmp_path):
    unpacked(STORES / "1" / "own.sqlite.xz", tmp_path / "run.sqlite")
    (tmp_path / "solver.py").write_text("# mine\n")
    shutil.copy(STORES / "1" / "own.py", tmp_path)
    assert "own.py' with your rights" in invoke("export", tmp_path).stderr
    assert invoke("export", tmp_path, "--trust").exit_code == 0
    assert (tmp_path / "solver_previous.py").read_text() == "# mine\n"
    assert "def quick_erf" in (tmp_path / "solver.py").read_text()
