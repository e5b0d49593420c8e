"""An export's compiled code is cached where it can be, however the file is loaded."""

import os
import subprocess
import sys
import time

import pytest

from numsearch.programs.linking import inline
from numsearch.sandbox.caches import remove_stale

SOURCE = """
import numba
from numsearch.seeds.jit import kernel

@numba.extending.register_jitable
def inner(x):
    return {} * x

@numba.njit
def helper(x):
    return inner(x)

@kernel
def f(x):
    return helper(x)
"""
BY_PATH = """
import importlib.util as u
def load(path, name):
    spec = u.spec_from_file_location(name, path)
    module = u.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
"""
REPORT = "\nprint(solver.f(1.0), sum(solver.f.stats.cache_hits.values()))"


def python(folder, code):
    return subprocess.run(
        [sys.executable, "-c", code], cwd=folder, capture_output=True, text=True, check=True
    ).stdout.split()


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    for name, factor in (("two", 2), ("three", 3)):
        (tmp_path / name).mkdir()
        (tmp_path / name / "solver.py").write_text(inline(SOURCE.format(factor)))
    return tmp_path


@pytest.mark.slow
def test_one_cache_serves_every_way_of_loading(folder):
    assert python(folder, BY_PATH + "solver = load('two/solver.py', 'first')" + REPORT) == ["2.0", "0"]
    assert python(folder, BY_PATH + "solver = load('two/solver.py', 'second')" + REPORT) == ["2.0", "1"]
    assert python(folder, "from two import solver" + REPORT) == ["2.0", "1"]
    both = "import two.solver, three.solver; print(two.solver.f(1.0), three.solver.f(1.0))"
    assert python(folder, both) == python(folder, both) == ["2.0", "3.0"]


@pytest.mark.slow
def test_it_imports_where_no_cache_can_be_written(folder, monkeypatch):
    # Files stand where the folders would go, which stops root too.
    (folder / "two" / "__pycache__").touch()
    (folder / "home").touch()
    for variable in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(variable, str(folder / "home"))
    assert python(folder, "from two import solver" + REPORT) == ["2.0", "0"]


def test_only_the_librarys_long_unused_caches_are_removed(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    long_ago = time.time() - 40 * 24 * 3600
    stale, *kept = (f"{'a' * 16}/s/f.nbi", f"{'b' * 16}/s/f.nbi", f"{'c' * 16}/s/notes.txt", "theirs/s/f.nbi")
    for path in (tmp_path / name for name in (stale, *kept)):
        path.parent.mkdir(parents=True)
        path.touch()
        for each in (path, path.parent.parent):
            os.utime(each, (long_ago, long_ago))
    os.utime(tmp_path / kept[0], (time.time(), long_ago))
    remove_stale()
    assert sorted(str(path.relative_to(tmp_path)) for path in tmp_path.glob("*/*/*")) == kept
    assert not (tmp_path / ("a" * 16)).exists()
