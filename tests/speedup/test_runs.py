"""Whole runs, from the options to the exported file."""

import inspect
import io
import json
import pickle
import runpy
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from matplotlib.figure import Figure

import numsearch
from numsearch.cli import main
from numsearch.core import InputError, Measurement
from numsearch.problems.speedup import algotune, wording
from numsearch.problems.speedup.picture import draw_speedups
from numsearch.scorers.speedup.agreement import Wrong
from numsearch.scorers.speedup.examiners import Checkout, Elsewhere
from numsearch.scorers.speedup.remote import Remote
from tests.endpoint import Endpoint, fenced

OWN = {"function": "slow.py:f", "inputs": "slow.py:inputs", "out": "run"}


def test_the_rules_speed_up_a_function_that_reads_data(write):
    text = """
        from pathlib import Path
        import numpy as np
        from scipy.signal import convolve2d
        from optics import Blurred

        GAIN = np.loadtxt(Path(__file__).parent / "gain.txt")

        def f(image, psf, *, mode="same"):
            print("blurring" * 1000)
            return Blurred(GAIN * convolve2d(image, psf, mode=mode), np.loadtxt("gain.txt").item())

        def inputs(rng):
            return rng.random((100, 100)), rng.random((41, 41))
        """
    optics = "from collections import namedtuple\nBlurred = namedtuple('Blurred', 'image gain')\n"
    write({"slow.py": text, "optics.py": optics, "gain.txt": "2.0\n"})
    before = Path("slow.py").read_bytes()
    result = numsearch.search("speedup", **OWN, iterations=1)
    assert result.improved and "FFT" in " ".join(result.remarks)
    assert Path("slow.py").read_bytes() == before
    Path("slow.py").unlink()
    Path("optics.py").unlink()
    faster = runpy.run_path("run/solver.py")["f"]
    assert str(inspect.signature(faster)) == "(image, psf, *, mode='same')"
    np.testing.assert_allclose(faster(np.ones((3, 3)), np.ones((3, 3)), mode="valid").image, [[18.0]])
    assert numsearch.resume("run", iterations=1).attempts == 2


@pytest.mark.slow
def test_an_export_that_needs_cyrk_is_tested_and_names_it(write):
    text = """
        from scipy.integrate import solve_ivp

        def f(rate):
            return solve_ivp(lambda t, y: [y[1], -rate * y[0]], (0, 9), [1, 0], "RK23", rtol=1e-4).y

        def inputs(rng):
            return (rng.uniform(1, 2),)
        """
    write({"slow.py": text})
    result = numsearch.search("speedup", **OWN, iterations=1)
    header, _, body = result.solver.read_text().partition("\n\n")
    assert result.improved and "CyRK" in header and "import CyRK" in body


@pytest.mark.slow
def test_the_users_own_file_scores_as_no_gain(write, no_luck):
    text = """
        from constants import SCALE

        def f(x):
            return SCALE * sum(x.tolist())

        def inputs(rng):
            return (rng.random(1000),)

        if __name__ == "__main__":
            import sympy
        """
    write({"slow.py": text, "constants.py": "SCALE = 2"})
    command = "score speedup slow.py --function slow.py:f --inputs slow.py:inputs --json"
    scored = json.loads(CliRunner().invoke(main, command, catch_exceptions=False).stdout)
    assert scored["failure"] is None and scored["score"] <= 1


@pytest.mark.slow
def test_a_models_program_is_checked_timed_and_exported(write):
    text = """
        def f(x):
            total = 0.0
            for i in range(len(x)):
                total += x[i]
                x[i] = 0
            return total

        def inputs(rng):
            return (rng.random(20_000),)
        """
    write({"slow.py": text})
    forgetful = "def f(x):\n    return x.sum()\n"
    right = "def f(x):\n    total = float(x.sum())\n    x[:] = 0\n    return total\n# [changed] one sum\n"
    with Endpoint(fenced(forgetful), fenced(right)) as endpoint:
        result = numsearch.search("speedup", **OWN, proposer="model", iterations=2, **endpoint.options)
    assert (
        "float64 array (20000,), from" in endpoint.prompts[0]
        and "after the call, arguments[0]" in endpoint.prompts[1]
    )
    assert result.improved and "What changed: one sum." in result.remarks
    total = runpy.run_path("run/solver.py")["f"](np.ones(3))
    assert total == 3 and type(total) is np.float64


@pytest.mark.slow
def test_a_reference_may_limit_its_threads(write):
    result = numsearch.search("speedup", task="polynomial_real", size=20, iterations=0)
    assert not result.improved and "threadpool_limits" in result.solver.read_text()


TASK = """
    import logging
    import numpy as np
    from operator import add as Solver
    from scipy import signal
    from AlgoTuneTasks.base import register_task, Task

    TOLERANCE = 1e-7

    @register_task("NAME")
    class Example(Task):
        def __init__(self, **kwargs):
            super().__init__(title="example", **kwargs)
            self.mode = "full"

        def generate_problem(self, n, random_seed=1):
            logging.warning("drawing")
            return np.random.default_rng(random_seed).random((2, n, n))

        def _work(self, a, b):
            return WORK

        def solve(self, problem):
            return self._work(*problem)

        def is_solution(self, problem, solution):
            return CHECK
    """
STRICT = "np.allclose(solution, self.solve(problem), TOLERANCE)"
WEAK = "not np.linalg.norm(solution - self.solve(problem)) > 1e-6"


@pytest.fixture
def checkout(write):
    def task(name, work, check):
        return TASK.replace("NAME", name).replace("WORK", work).replace("CHECK", check)

    tasks = {
        "blur": task("blur", "signal.convolve2d(a, b, mode=self.mode)", WEAK),
        "add": task("add", "Solver(a, b)", STRICT),
        "lax": task("lax", "a + b", "np.shape(solution) == problem.shape[1:]"),
        "exotic": "import absent_package\n",
    }
    tasks["exotic"] = "    " + tasks["exotic"] + task("exotic", "a", STRICT)
    write({f"AlgoTuneTasks/{name}/{name}.py": text for name, text in tasks.items()})
    write({"reports/generation.json": json.dumps({name: {"n": 60} for name in tasks})})
    return "."


def test_the_reference_carries_neither_generator_nor_checker(checkout):
    facts = algotune.facts(checkout, "add", 3, 0)
    assert facts["fooled_by"] == []
    assert not any(
        word in facts["seed"] for word in ("generate_problem", "is_solution", "AlgoTune", "logging")
    )


def test_a_model_is_told_the_description_the_checker_and_real_values(checkout, write):
    write({"AlgoTuneTasks/add/description.txt": "Add two {matrices}."})
    brief = wording.brief(algotune.facts(checkout, "add", 3, 0))
    first = np.random.default_rng(0).random()
    assert "Add two {matrices}." in brief and STRICT in brief and f"{first:.3f}" in brief
    assert "TOLERANCE = 1e-07" in brief and "generate_problem" not in brief


def test_the_checkers_complaint_is_passed_on(checkout):
    examiner = Elsewhere(Remote(Checkout, "add", algotune.task_source(checkout, "add"), 3))
    instance = examiner.draw(0, "plain")
    with pytest.raises(Wrong, match=r"refuses it: it raised ValueError.*broadcast"):
        examiner.check(instance, np.ones(5), sum(pickle.loads(instance)))


def test_a_weak_checker_is_found_and_backed_by_the_reference(checkout):
    facts = algotune.facts(checkout, "lax", 3, 0)
    assert facts["fooled_by"] == ["NaN", "zeros", "one value repeated", "another instance's answer"]
    examiner = Elsewhere(Remote(Checkout, "lax", facts["source"], 3, True))
    instance, expected = examiner.draw(0, "plain"), np.ones((3, 3))
    examiner.check(instance, expected + 1e-9, expected)
    for wrong in (0 * expected, np.nan * expected):
        with pytest.raises(Wrong):
            examiner.check(instance, wrong, expected)


def test_a_missing_package_is_named(checkout):
    with pytest.raises(InputError, match="needs the package 'absent_package'"):
        numsearch.search("speedup", task="exotic", algotune=checkout)


@pytest.mark.slow
def test_a_sweep_counts_every_task_and_resumes(checkout):
    command = ["bench", "algotune", "--algotune", checkout, "--iterations", "1", "--json"]
    first = json.loads(CliRunner().invoke(main, command, catch_exceptions=False).stdout)
    speedups = {entry["task"]: entry["speedup"] for entry in first["tasks"]}
    totals = first["suites"]["all"]
    assert (totals["tasks"], totals["load"], totals["gain"]) == (4, 3, 1)
    assert totals["harmonic_mean"] == pytest.approx(4 / (3 + 1 / speedups["blur"]))
    assert json.loads(CliRunner().invoke(main, command).stdout) == first


def test_the_picture_shows_each_protocol_with_its_interval():
    timings = {"upstream": ((20.0, 18.0, 23.0), [(1.0, 0.05)] * 3), "plain": ((4.0, 3.5, 4.4), [(1.0, 0.25)])}
    for winner, labels in (({"timings": timings}, ["20.00", "4.00"]), ({}, [])):
        figure = Figure()
        draw_speedups(figure, Measurement(1.0), Measurement(1.0, evidence=winner))
        figure.savefig(io.BytesIO())
        assert [text.get_text() for text in figure.axes[0].texts] == labels
