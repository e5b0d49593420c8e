import pkgutil
import subprocess
import sys

import pytest

import numsearch.seeds
from numsearch.core import Measurement
from numsearch.programs.edit import renamed
from numsearch.programs.linking import inline
from numsearch.programs.source import imported_modules, parse
from numsearch.report.header import header
from numsearch.report.verdict import Subject, Verdict
from tests import toy

FALLBACK = "numsearch.seeds.special.fallback"


def run(source):
    assert not any(name.startswith("numsearch") for name in imported_modules(parse(source)))
    names = {"__name__": "solver"}
    exec(source, names)
    return names


def test_a_program_without_the_library_is_unchanged():
    assert inline(toy.SEED) == toy.SEED


def test_only_what_is_used_comes_along_with_its_comment():
    source = inline(f'"""Mine."""\nfrom {FALLBACK} import VOUCHED\n# my note\nlimit = VOUCHED\n')
    assert run(source)["limit"] == 2e-11
    assert source.startswith('"""Mine."""') and "# my note" in source and "# Estimates can" in source
    assert "second_opinion" not in source and "numpy" not in source


@pytest.mark.parametrize(
    "own", ["HOPELESS = None", "np = None", "import math as np", "def AGREEMENT(): pass"]
)
def test_the_programs_names_do_not_capture_the_librarys(own):
    source = f"from {FALLBACK} import second_opinion as choose\nimport numpy\n{own}\n"
    source += "taken = choose(numpy.ones((1, 1)), numpy.array([1e-9]), numpy.full((1, 1), 2.0))[2]"
    assert run(inline(source))["taken"].tolist() == [False]


@pytest.mark.parametrize(
    "own", ["from math import *\nfrom operator import *", "len = zip = None\nfrom operator import pow"]
)
def test_the_program_and_the_library_keep_their_own_builtins(own):
    source = f"from numsearch.seeds.special.broadcast import traced\n{own}\nimport numpy\n"
    names = run(inline(source + "cube = traced(lambda x: pow(int(x), 3), [numpy.array([2.0])], 1).values"))
    assert names["cube"].tolist() == [[8.0]] and names["pow"].__module__ == "_operator"


def test_the_programs_own_functions_come_first():
    source = inline(
        f"from {FALLBACK} import HOPELESS\ndef f():\n    return HOPELESS\ndef g(x=HOPELESS): ...\n"
    )
    assert source.index("def f") < source.index("HOPELESS =") < source.index("def g")


def test_an_import_may_share_its_line():
    assert run(inline(f"from {FALLBACK} import HOPELESS; x = 2 * HOPELESS"))["x"] == 2e-3


def test_renaming_follows_scope():
    source = "from m import f\ndef g(f): return f\ndef h(): return f(x.f, f=1)  # f\n"
    source += "class C:\n    f = 1\n    y = f\n"
    assert renamed(source, {"f": "k", "h": "hh"}) == source.replace("import f", "import f as k").replace(
        "def h(): return f(", "def hh(): return k("
    )


@pytest.mark.slow
def test_every_library_module_inlines_to_code_with_no_undefined_name(tmp_path):
    for module in pkgutil.walk_packages(numsearch.seeds.__path__, "numsearch.seeds."):
        if not module.ispkg:
            path = module.module_finder.find_spec(module.name).origin
            with open(path, encoding="utf-8") as file:
                names = [node.name for node in parse(file.read()).body if hasattr(node, "name")]
            if names:
                source = inline(f"from {module.name} import {', '.join(names)}\n")
                (tmp_path / f"{module.name.replace('.', '_')}.py").write_text(source, encoding="utf-8")
    checked = subprocess.run(
        [sys.executable, "-m", "ruff", "check", "--isolated", "--select", "F", tmp_path],
        capture_output=True,
        text=True,
    )
    assert checked.returncode == 0, checked.stdout


def test_text_in_the_header_cannot_become_code():
    nasty = "x\nraise SystemExit\r1/0\x0c coding: nope"
    measured = Measurement(0.0, figures={nasty: nasty}, remarks=(nasty,))
    subject = Subject.of(toy.problem(replaces=nasty, domain=nasty))
    text = header(subject, Verdict(subject, measured, measured))
    assert not compile(text.encode(), "solver.py", "exec").co_names
