"""What a model's program may import."""

import runpy
from dataclasses import replace

import pytest

import numsearch
from numsearch.api.proposers import resumed_settings, with_import_options
from numsearch.programs.source import static_failure
from numsearch.proposers.model.prompt import Prompts
from tests import toy
from tests.endpoint import Endpoint, fenced

GUESS = "def guess(x):\n    return SLOPE * x\n"
GUARDED = (
    "try:\n    import mpmath\n    SLOPE = 3.0\nexcept (OSError, ImportError):\n    SLOPE = 2.0\n" + GUESS
)


@pytest.mark.parametrize(("allowed", "slope"), [((), 2.0), (("mpmath",), 3.0)])
def test_an_export_takes_the_side_of_a_guard_that_was_scored(run, records, allowed, slope):
    with Endpoint(fenced(GUARDED)) as endpoint:
        result = run(endpoint, allow_import=allowed)
    assert records()[0].node.score == slope - 3
    assert runpy.run_path(str(result.solver))["guess"](1.0) == slope
    assert ("mpmath" in endpoint.prompts[0]) == bool(allowed)


@pytest.mark.parametrize(
    ("source", "passes"),
    [
        (GUARDED, True),
        (GUARDED + "import mpmath\n", False),
        (GUARDED.replace(", ImportError", ","), False),
        ("try:\n    import math\nexcept ImportError:\n    import mpmath\n", False),
    ],
)
def test_only_a_guarded_import_is_let_through(source, passes):
    assert (static_failure(source, toy.problem()) is None) == passes


@pytest.mark.parametrize(
    ("name", "fix"), [("scikit-learn", "as sklearn"), ("absent_package", "Install"), ("numsearch", "judges")]
)
def test_a_package_that_cannot_be_allowed(name, fix):
    with pytest.raises(numsearch.InputError, match=fix):
        with_import_options(toy.problem(), {"allow_import": [name]})


def test_no_library_keeps_it_from_the_prompt_and_the_imports():
    problem, source = toy.problem(library=("numsearch.seeds.jit",)), "from numsearch.seeds.jit import kernel"
    assert static_failure(source, problem) is None
    problem = with_import_options(problem, {"no_library": True})
    assert static_failure(source, problem).detail.endswith("library and numpy")
    assert "seeds" not in Prompts(problem, {}).system and problem.rules is None


def test_resume_adds_packages_and_may_change_the_sort_of_model():
    stored = {"model": "a", "base_url": "http://127.0.0.1/v1", "allow_import": ["mpmath"]}
    settings = resumed_settings(stored, {"model_command": "cat", "allow_import": "sympy"})
    assert (settings["model"], settings["base_url"], settings["allow_import"]) == (
        None,
        None,
        ("mpmath", "sympy"),
    )
    assert resumed_settings(settings, {"model": "b"})["model_command"] is None
    assert resumed_settings({"max_cost": 1.0}, {})["max_cost"] is None


def test_llvmlite_comes_with_numba():
    source = f"from llvmlite import ir\n{GUARDED}"
    assert static_failure(source, replace(toy.problem(), imports=("numba",))) is None
    assert static_failure(source, toy.problem()).kind == "import"
