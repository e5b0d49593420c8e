"""Reading a project, its metric and its patch. Nothing here starts a sandbox."""

import subprocess

import pytest

from numsearch.core import InputError, ProgramFailed
from numsearch.core.options import parse
from numsearch.problems.project import ProjectOptions, tools
from numsearch.problems.project.layout import layout_of
from numsearch.problems.project.problem import assemble, prepare
from numsearch.problems.project.texts import Originals
from numsearch.sandbox.machine import Guards
from numsearch.scorers.project.metric import printed_metric
from tests.project.folders import PACKAGE, PACKAGE_OPTIONS, write


def prepared(**options):
    return prepare("project", parse(ProjectOptions, options), None, False)


@pytest.mark.parametrize(
    ("printed", "value"),
    [
        ("loss: 3\nloss: 2\ndone", 2),
        ("step=4,loss=-1.5e-3,val_loss=9", -1.5e-3),
        (" loss =   1.25D+02", 125),
        ("loss: 0.5 (mean of 3)\r\n", 0.5),
        ("loss: 3\rloss: 1.", 1),
        ('{"loss": 0.25, "parts": {"loss": 7}}\nmake: Leaving directory', 0.25),
        ("{'loss': np.float64(0.75)}", 0.75),
        ("loss: 4\nloss: information follows", 4),
        ("val_loss: 1\nlosses: 2\nval/loss: 3", None),
    ],
)
def test_the_metric_is_the_last_value_under_its_name(printed, value):
    assert printed_metric("loss", printed) == value


@pytest.mark.parametrize(
    "last", ["loss: nan", "loss=-Infinity", "loss: 1,5", '{"loss": null}', "loss: 1e999"]
)
def test_a_bad_last_value_does_not_uncover_an_earlier_one(last):
    with pytest.raises(ProgramFailed, match="finite number"):
        printed_metric("loss", f"loss: 1\n{last}")


@pytest.mark.parametrize(
    "saved",
    ["a = 1\nb\n", "a = 1\r\nb\r\n", "\ufeffa = 1\n", "b\na = 1", "b\r\na = 1", "é\f\na = 1\r\nb\n"],
)
def test_git_applies_the_patch_in_a_folder_of_a_repository(tmp_path, saved):
    files = {"my dir/a.py": saved, "same.txt": "no end", "empty.py": ""}
    folder, originals = write(tmp_path / "inner", files), Originals(files)
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    patch = "# A header.\n\n" + originals.patch(originals.source.replace("a = 1", "a = 2"))
    subprocess.run(["git", "apply"], input=patch.encode(), cwd=folder, check=True)
    assert (folder / "my dir/a.py").read_bytes() == saved.replace("1", "2").encode()
    assert "same.txt" not in patch and originals.patch(originals.source) == ""


def test_files_and_fixed_text_must_stay():
    originals = Originals({"a.c": "x\n// EVOLVE-BLOCK-START\ny\n// EVOLVE-BLOCK-END\n", "b.c": "z\n"})
    assert originals.failure(originals.source.replace("y", "w").replace("z", "w")) is None
    assert originals.failure(originals.source.replace("x", "w")).kind == "fixed"
    assert originals.failure(originals.source + "==> ../c.c <==\n").kind == "files"


def test_large_data_and_environments_are_linked_and_private_things_left_out(tmp_path):
    files = {"a.py": "", "b.py": "", "data/small": "1", "data/large": bytes(5 << 20), "env/pyvenv.cfg": ""}
    files |= {f"images/{n}": "" for n in range(1001)} | {".env": "", ".git/HEAD": "", "old/run.sqlite": ""}
    layout = layout_of(write(tmp_path, files), ["a.py"])
    assert set(layout.copied) == {"b.py", "data/small"}
    assert set(layout.linked) == {"data/large", "env", "images"}


def test_without_landlock_nothing_writable_is_linked(tmp_path, monkeypatch):
    monkeypatch.setattr("numsearch.problems.project.problem.guards", lambda: Guards(0, True))
    setup = prepared(dir=write(tmp_path, PACKAGE | {"env/pyvenv.cfg": ""}), **PACKAGE_OPTIONS)
    assemble(setup)
    write(tmp_path, {"out.h5": bytes(5 << 20)})
    with pytest.raises(InputError, match=r"out\.h5 is too large to copy"):
        assemble(setup)


def test_a_run_inside_the_folder_does_not_change_the_project(tmp_path):
    setup = prepared(dir=write(tmp_path, PACKAGE), **PACKAGE_OPTIONS)
    before = assemble(setup)
    write(tmp_path, {"runs/project/run.sqlite": "", "runs/project/draft1.txt": ""})
    after = assemble(setup)
    assert (after.brief, after.kind.language.surroundings) == (
        before.brief,
        before.kind.language.surroundings,
    )


def test_tools_are_readable_but_not_what_lies_beside_them(tmp_path, monkeypatch):
    home = write(
        tmp_path, {".cargo/bin/cargo": "", ".cargo/credentials": "", "work/a.py": "", ".rustup/a": ""}
    )
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.delenv("RUSTUP_HOME", raising=False)
    monkeypatch.setenv("PATH", f"{home}/.cargo/bin:{home}:{home}/work")
    paths = {path for path in tools.readable(home / "work", ["cargo run"]) if path.exists()}
    assert {path for path in paths if path.is_relative_to(home)} == {home / ".cargo/bin", home / ".rustup"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"edit": "*.f90"}, "matches no file"),
        ({"edit": "../*"}, "inside --dir"),
        ({"edit": "latin.py"}, "not UTF-8"),
        ({"edit": "tail.txt"}, "starts a file"),
        ({"edit": "mark.c"}, "mark.c, line 1"),
        ({"metric": None}, "needs --edit, --measure and --metric"),
        ({"program": "bench.py"}, "both --program and --evaluator"),
        ({"read": "absent"}, "does not exist"),
        ({"dir": "/"}, "could read all"),
    ],
)
def test_bad_input_is_named(tmp_path, options, message):
    odd = {"latin.py": b"# \xe9\n", "tail.txt": "a\n==> b <==\n", "mark.c": "x = 1; // tune 2:1\n"}
    with pytest.raises(InputError, match=message):
        prepared(**{"dir": write(tmp_path, PACKAGE | odd), **PACKAGE_OPTIONS, **options})


def test_the_brief_has_the_configs_message_and_not_the_test_command(tmp_path):
    config = "prompt:\n  system_message: |\n    Pack circles.\nevaluator:\n  timeout: 9\n"
    write(tmp_path, {"p.py": "", "judge/evaluator.py": "", "c.yaml": config, "bad.yaml": "- a\n"})
    task = {"program": tmp_path / "p.py", "evaluator": tmp_path / "judge", "test": "./unseen"}
    problem = assemble(prepared(**task, config=tmp_path / "c.yaml"))
    assert problem.brief.startswith("Pack circles.") and "unseen" not in problem.brief
    assert problem.kind.defaults["candidate_timeout"] == 9
    with pytest.raises(InputError, match="Cannot read the config"):
        prepared(**task, config=tmp_path / "bad.yaml")
