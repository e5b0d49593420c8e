"""What a prompt holds, and what it must not."""

import shutil
import sys

import pytest

from numsearch import InputError
from numsearch.core import Failure, Measurement, Node, Proposal, Record, Score
from numsearch.proposers.model.library import describe_library
from numsearch.proposers.model.prompt import BUILT_IN, Prompts
from numsearch.proposers.model.settings import ModelSettings
from tests import toy
from tests.endpoint import Endpoint, fenced


def scored(source):
    train, validation = Measurement(-1.0, feedback="worst at x=1"), Measurement(-2.5, feedback="worst at x=9")
    return Record(0, (), Proposal(source), Score(train, validation))


def prompts(**options):
    return Prompts(toy.problem(), ModelSettings(**options))


def test_a_runs_prompts_share_their_start_and_hold_only_training_cases(run):
    replies = [
        f"Change: try {slope}.\n" + fenced(f"def guess(x):\n    return {slope} * x") for slope in (-1, -2.0)
    ]
    with Endpoint(*replies) as endpoint:
        run(endpoint, iterations=3, repairs=0, hint="It is {{ odd }} in x.")
    (system,) = {request.body["messages"][0]["content"] for request in endpoint.requests}
    assert all(part in system for part in ("Define guess(x).", "library, numpy.", "It is {{ odd }} in x."))
    last = endpoint.prompts[-1]
    assert all(part in last for part in (toy.SEED, "score is -3", "[1.0, 2.0]", "try -2.0.: score -5"))
    cases = toy.problem().cases
    assert not any(str(case) in "".join(endpoint.prompts) for case in (*cases.validation, *cases.test))


def test_a_failed_parent_comes_with_its_traceback():
    parent = Record(1, (0,), Proposal("guess = 1 / 0\n"), Failure("error", "ZeroDivisionError"))
    tried = [Node(2, (1,), "model", "drop the zero", None, failure="timeout")]
    text = prompts().rewrite([parent], tried)
    assert all(part in text for part in ("ZeroDivisionError", "Mend", "- drop the zero: failed (timeout)"))


def test_two_parents_are_crossed():
    text = prompts().rewrite([scored("guess = abs\n"), scored("guess = float\n")], [])
    assert all(part in text for part in ("guess = abs", "guess = float", "Cross")) and "x=9" not in text


def test_only_a_long_parent_may_be_edited():
    assert "SEARCH" not in prompts().rewrite([scored(toy.SEED)], [])
    assert "SEARCH" in prompts().rewrite([scored(toy.SEED * 200)], [])


def test_a_fence_in_the_parent_does_not_end_its_block():
    assert '````python\n"""\n```\n"""\n````' in prompts().rewrite([scored('"""\n```\n"""\n')], [])


def test_a_users_template_replaces_only_its_namesake(tmp_path):
    (tmp_path / "system.md").write_bytes("\ufeffÉcris {{ entry }}.\r\nMerci.\r\n".encode())
    own = prompts(templates=str(tmp_path))
    assert own.system == "Écris guess.\nMerci."
    assert own.rewrite([scored(toy.SEED)], []) == prompts().rewrite([scored(toy.SEED)], [])


@pytest.mark.parametrize("text", [b"{{ parnet.source }}", b"{% if %}", b"\xff\xfe", b"{{ parent.outcome }}"])
def test_a_faulty_template_is_refused_at_the_start(tmp_path, text):
    (tmp_path / "rewrite.md").write_bytes(text)
    with pytest.raises(InputError, match=r"rewrite\.md is faulty"):
        prompts(templates=str(tmp_path))


def test_a_misnamed_template_is_not_ignored(tmp_path):
    shutil.copy(BUILT_IN / "system.md", tmp_path / "system.txt")
    with pytest.raises(InputError, match=r"Did you mean 'system\.md'"):
        prompts(templates=str(tmp_path))


def test_the_library_is_listed_without_importing_it(tmp_path, monkeypatch):
    package = tmp_path / "shelf"
    package.mkdir()
    (package / "__init__.py").touch()
    (package / "plain.py").write_text(
        'raise SystemExit\n@jit\ndef series(a: float, n=3) -> float:\n    """Sums it.\n\n    More."""\n'
        "def _hidden(): ...\ndef warm(): ...\nclass Step:\n    accept: float = 0.5\n"
    )
    (package / "chosen.py").write_text(
        '__all__ = ["shown", "PI"]\nPI = 3\ndef shown(): ...\ndef other(): ...\n'
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert describe_library(("shelf.plain", "shelf.chosen")) == {
        "shelf.plain": ["series(a: float, n=3) -> float  # Sums it.", "Step(accept: float = 0.5)"],
        "shelf.chosen": ["shown()", "PI"],
    }
    del sys.modules["shelf"]


def test_the_system_message_lists_the_problems_library():
    system = Prompts(toy.problem(library=("numsearch.seeds.jit",)), ModelSettings()).system
    assert "numsearch.seeds.jit\n    kernel(function" in system
