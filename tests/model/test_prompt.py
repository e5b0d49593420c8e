"""What a prompt holds, and what it must not."""

import shutil
import sys
from dataclasses import replace
from random import Random

import numpy
import pytest

from numsearch import InputError
from numsearch.core import Attempt, Failure, Measurement, Node, Proposal, Record, Score
from numsearch.proposers.model.library import describe_library
from numsearch.proposers.model.prompt import BUILT_IN, Prompts
from tests import toy
from tests.endpoint import Endpoint, fenced


def scored(source):
    train, validation = Measurement(-1.0, feedback="worst at x=1"), Measurement(-2.5, feedback="worst at x=9")
    return Record(0, (), Proposal(source), Score(train, validation))


def prompts(**options):
    return Prompts(toy.problem(), options)


def attempt(parents, tried=(), **fields):
    return Attempt(tuple(parents), tuple(tried), Random(0), lambda _: True, **fields)


def chain(*scores, origin="model"):
    """A root, and a line of descendants with these scores."""
    rest = [Node(n, (n - 1,), origin, f"step {n}", score) for n, score in enumerate(scores, 1)]
    return [scored(toy.SEED).node, *rest]


def test_a_runs_prompts_share_their_start_and_hold_only_training_cases(run):
    replies = [
        f"Change: try {slope}.\n" + fenced(f"def guess(x):\n    return {slope} * x") for slope in (-1, -2.0)
    ]
    with Endpoint(*replies) as endpoint:
        run(endpoint, iterations=3, repairs=0, hint="It is {{ odd }} in x.")
    (system,) = {request.body["messages"][0]["content"] for request in endpoint.requests}
    assert all(
        part in system
        for part in ("Define guess(x).", f"library, numpy {numpy.__version__}.", "It is {{ odd }} in x.")
    )
    last = endpoint.prompts[-1]
    assert all(part in last for part in (toy.SEED, "score is -3", "[1.0, 2.0]", "try -2.0.: score -5"))
    cases = toy.problem().cases
    assert not any(str(case) in "".join(endpoint.prompts) for case in (*cases.validation, *cases.test))


def test_a_failed_parent_comes_with_its_traceback():
    parent = Record(1, (0,), Proposal("guess = 1 / 0\n"), Failure("error", "ZeroDivisionError"))
    tried = [Node(2, (1,), "model", "drop the zero", None, failure="timeout")]
    text = prompts().rewrite(attempt([parent], tried))
    assert all(part in text for part in ("ZeroDivisionError", "Mend", "- drop the zero: failed (timeout)"))


def test_the_task_has_the_limits_and_like_the_situation_no_form_of_reply():
    built = prompts(candidate_timeout=7.0, memory=123)
    assert "7 seconds" in built.task and "123 MB" in built.task and built.task in built.system
    text = built.task + built.situation(attempt([scored(toy.SEED * 200)]))
    assert not any(word in text for word in ("Change:", "fenced", "SEARCH", "EVOLVE"))
    marked = toy.problem(seed=f"# EVOLVE-BLOCK-START\n{toy.SEED}# EVOLVE-BLOCK-END\n")
    assert "EVOLVE-BLOCK-START" in Prompts(marked, {}).task


def test_general_methods_are_asked_for_only_where_cases_are_held_out():
    assert "not shown" in prompts().task
    assert "not shown" not in Prompts(toy.problem(held_out=False), {}).task


def test_the_parents_line_and_the_leaders_are_shown():
    parent = replace(scored(toy.SEED), id=2, parents=(1,), proposal=Proposal(toy.SEED, "step 2"))
    text = prompts().situation(attempt([parent], nodes=chain(-9.0, -2.5, -1.0)))
    line, leaders = text.split("# The best other programs")
    assert "- step 1: score -9\n- step 2: score -2.5" in line
    assert "- step 3: score -1\n" in leaders and "step 2" not in leaders and "best so far, -1." in leaders


def test_workers_on_one_parent_are_asked_for_different_things():
    built, flying = prompts(), lambda number: dict.fromkeys(range(number), (0,))
    texts = [built.situation(attempt([scored(toy.SEED)], number=n, in_flight=flying(n))) for n in range(20)]
    assert len({text.partition("yours is to")[2] for text in texts}) == 20


@pytest.mark.parametrize(
    ("nodes", "young", "stalled"),
    [
        (chain(-9, -9, -9, -9, -9, origin="rules"), True, False),
        (chain(-9, -9, -9, -1), False, False),
        (chain(-1, -9, -9, None, -9, origin="agent"), False, True),
    ],
)
def test_a_search_starts_wide_and_changes_tactic_at_a_stall(nodes, young, stalled):
    text = prompts().situation(attempt([scored(toy.SEED)], nodes=nodes))
    assert ("just begun" in text, "Change tactic" in text) == (young, stalled)


def test_methods_that_are_not_offered_are_described_only_where_they_are_used():
    built = Prompts(toy.problem(library=("numsearch.seeds.jit",), offered=()), {})
    assert "kernel" not in built.system + built.situation(attempt([scored(toy.SEED)]))
    assert "kernel(function" in built.situation(attempt([scored("from numsearch.seeds.jit import kernel")]))


def test_two_parents_are_crossed():
    text = prompts().rewrite(attempt([scored("guess = abs\n"), scored("guess = float\n")]))
    assert all(part in text for part in ("guess = abs", "guess = float", "Cross")) and "x=9" not in text


def test_only_a_long_parent_may_be_edited():
    assert "SEARCH" not in prompts().rewrite(attempt([scored(toy.SEED)]))
    assert "SEARCH" in prompts().rewrite(attempt([scored(toy.SEED * 200)]))


def test_a_fence_in_the_parent_does_not_end_its_block():
    assert '````python\n"""\n```\n"""\n````' in prompts().rewrite(attempt([scored('"""\n```\n"""\n')]))


def test_a_users_template_replaces_only_its_namesake(tmp_path):
    (tmp_path / "system.md").write_bytes("\ufeffÉcris {{ entry }}.\r\nMerci.\r\n".encode())
    own = prompts(templates=str(tmp_path))
    assert own.system == "Écris guess.\nMerci."
    assert own.rewrite(attempt([scored(toy.SEED)])) == prompts().rewrite(attempt([scored(toy.SEED)]))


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
    system = Prompts(toy.problem(library=("numsearch.seeds.jit",)), {}).system
    assert "numsearch.seeds.jit\n    kernel(function" in system
