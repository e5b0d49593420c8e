"""Whole searches on a Python package and on a C kernel."""

import shutil
import subprocess

import pytest

import numsearch
from numsearch.api import agents
from tests.project.folders import KERNEL, KERNEL_OPTIONS, PACKAGE, PACKAGE_OPTIONS, contents, write
from tests.sandbox.test_faults import confined

pytestmark = confined
GAUSS = """==> src/quad/nodes.py <==
def nodes(n):
    return [(i + 0.5 + side / 12**0.5) / n for i in range(n) for side in (-1, 1)]
==> src/quad/rule.py <==
from quad.nodes import nodes

def integrate(f, n):
    return sum(map(f, nodes(n))) / (2 * n)
"""


def apply(patch, folder):
    subprocess.run(["git", "apply", patch], cwd=folder, check=True)


def test_the_rules_tune_a_package_and_the_patch_applies(tmp_path):
    folder = write(tmp_path / "quad", PACKAGE)
    before = contents(folder)
    result = numsearch.search("project", dir=folder, out=tmp_path / "run", workers=1, **PACKAGE_OPTIONS)
    assert contents(folder) == before
    test = result.summary["test"]
    assert test["baseline"]["score"] < -0.3 and -0.01 < test["winner"]["score"] < -0.008  # With rate 2.
    apply(tmp_path / "run/change.patch", folder)
    assert (folder / "src/quad/nodes.py").read_text().startswith("OFFSET = 0.5  # tune")


@pytest.mark.slow
def test_one_draft_changes_two_files_and_a_changed_benchmark_ends_the_run(tmp_path):
    folder, run = write(tmp_path / "quad", PACKAGE), tmp_path / "run"
    numsearch.search("project", dir=folder, out=run, iterations=0, **PACKAGE_OPTIONS)
    draft, stray = write(run, {"draft1.txt": GAUSS}) / "draft1.txt", run / "stray.txt"
    assert f"tell {run} {draft} --ticket 1" in agents.ask(run, False).prompt
    assert agents.try_draft(run, draft, 1, False).outcome.score > -1e-6
    assert agents.tell(run, draft, 1, "Gauss's rule", False) == 1
    stray.write_text("==> bench.py <==\nprint('error: 0')\n")
    with pytest.raises(numsearch.InputError, match="not among the files that may change"):
        agents.tell(run, stray, None, None, False)
    assert numsearch.resume(run, iterations=0).summary["test"]["winner"]["score"] > -1e-5
    assert (run / "change.patch").read_text().count("\n+++ b/") == 2
    patched = {name: text + "# Edited.\n" for name, text in PACKAGE.items() if name != "bench.py"}
    write(folder, patched)
    with pytest.raises(numsearch.InputError, match="patches no longer apply"):
        numsearch.resume(run, iterations=1)
    write(folder, PACKAGE | {"bench.py": PACKAGE["bench.py"].replace("8", "16")})
    with pytest.raises(numsearch.InputError, match="has changed since the run began"):
        numsearch.resume(run, iterations=1)
    draft.write_text(GAUSS + "# Again.\n")
    with pytest.raises(numsearch.InputError, match="has changed since the run began"):
        agents.tell(run, draft, None, None, False)


@pytest.mark.slow
@pytest.mark.skipif(not (shutil.which("make") and shutil.which("cc")), reason="needs make and a C compiler")
def test_a_c_kernel_gets_faster_although_old_builds_lie_around(tmp_path):
    folder = write(tmp_path / "kernel", KERNEL)
    subprocess.run(["make", "-s"], cwd=folder, check=True)
    result = numsearch.search("project", dir=folder, out=folder / "run", workers=1, **KERNEL_OPTIONS)
    assert "nothing was held out" in (folder / "run/change.patch").read_text().replace("\n# ", " ")
    assert result.best == 1
    apply(folder / "run/change.patch", folder)
    assert "PASSES 1 " in (folder / "kernel.h").read_text()
