"""A program that is right on what `inputs` draws, and wrong on later calls, is found out."""

import numpy as np
import pandas as pd
import pytest

from numsearch.engine.scoring import SandboxedProgram
from numsearch.sandbox.client import Sandbox
from numsearch.sandbox.policy import Policy
from numsearch.scorers.speedup import driver
from numsearch.scorers.speedup.agreement import Wrong
from numsearch.scorers.speedup.counterexamples import Trials
from numsearch.scorers.speedup.examiners import Inputs, OwnFunction
from numsearch.scorers.speedup.remote import Remote
from numsearch.scorers.speedup.variations import VARIATIONS

INPUTS = "def inputs(rng):\n    return rng.random(60), rng.random(60), rng.integers(99, size=60)\n"
FFT = "np.fft.irfft(np.fft.rfft(a, 119) * np.fft.rfft(b, 119), 119)"


@pytest.fixture(scope="module")
def compare():
    def run(original, faster, inputs=INPUTS):
        examiner = OwnFunction(Remote(Inputs, inputs, "inputs", ""), 1e-8) if inputs != INPUTS else usual
        sources = (f"import numpy as np\ndef f(a, b, n):\n    {body}\n" for body in (faster, original))
        program = SandboxedProgram(sandbox, *sources, "train", False)
        with (
            program.start(driver.__name__) as process,
            Trials(examiner, "f", program.baseline) as trials,
        ):
            return trials.run(process, 0.0)

    usual = OwnFunction(Remote(Inputs, INPUTS, "inputs", ""), 1e-8)
    with Sandbox(Policy(imports=("numpy", "scipy"))) as sandbox:
        yield run


@pytest.mark.parametrize(
    ("original", "faster", "cause"),
    [
        ("return a.max()", "return np.nanmax(a)", "a NaN"),
        ("return np.convolve(a, b)", f"return {FFT} if a[0] < a.sum() else np.convolve(a, b)", "fade"),
        ("c = a.copy(); b[0] = 0; return c.sum()", "b[0] = 0; return a.sum()", "the same array"),
        ("return a.max()", "return a.max(initial=0)", "empty arrays, it returns where the original raises"),
        ("return sum(n.tolist())", "return int(n.sum())", r"near 2\*\*61"),
        ("return 2 * a", "return 2.0 * a", "arrays of integers"),
        ("print('sum', a.sum())", "pass", "the printed text"),
        ("print('sum', a.sum())", "print('sum', b.sum())", "the printed text"),
        ("np.savetxt('out.txt', a)", "pass", "the written files"),
        ("np.save('out.npy', a)", "np.save('out.npy', b)", "the written files"),
    ],
)
def test_a_difference_is_found_and_named(compare, original, faster, cause):
    with pytest.raises(Wrong, match=cause):
        compare(original, faster)


def test_digits_that_the_original_has_lost_are_not_demanded(compare):
    start = "if a.dtype != float or len(a) < 9: return\n    c = abs(a); print(c.sum()); return "
    assert compare(start + "np.sqrt(c) ** 2 - c", start + "0 * c") > 12


@pytest.mark.slow
def test_digits_lost_to_the_rounding_of_a_whole_argument_are_not_demanded(compare):
    inputs = "def inputs(rng):\n    return 4e8, 100.0, 3\n"
    wave = "return np.sin(abs(a) / 4e8 * np.pi * np.arange(2, 5) / 2 * {}) * (a > 0)"
    assert compare(wave.format(1), wave.format("(1 + 2e-16 * (type(a) is float))"), inputs) > 1
    with pytest.raises(Wrong, match="relative error"):
        compare("return np.array([1, 1e-9 * int(b)])", "return np.array([1, 1e-9 * int(b - 1)])", inputs)


@pytest.mark.slow
@pytest.mark.parametrize(
    "call",
    [
        "odeint(lambda y, t: -y, 1, [0, 2], rtol={}, atol=0)",
        "quad(lambda x: abs(x - 0.3) ** 0.1 * x, 0, 1.1, epsrel={}, epsabs=0)[0]",
    ],
)
def test_another_integrator_must_be_no_further_from_a_tighter_run(compare, call):
    body = f"from scipy.integrate import odeint, quad; return {call}"
    assert compare(body.format(1e-5), body.format(1e-8)) > 12
    with pytest.raises(Wrong, match="relative error"):
        compare(body.format(1e-5), body.format(1e-3))


@pytest.mark.slow
def test_a_call_on_which_odeint_gives_up_is_left_out(compare):
    body = "from scipy.integrate import odeint; return odeint(lambda y, t: y * y, 1, [0, {}])"
    assert compare(body.format("0.5 if len(a) else 2"), body.format(0.5)) == compare("pass", "pass") - 1


@pytest.mark.slow
def test_a_call_on_which_the_original_never_ends_is_left_out(compare):
    assert compare("while not len(a): pass", "pass") == compare("pass", "pass") - 1


def test_tables_and_lists_are_varied_and_stay_what_they_are():
    frame = pd.DataFrame({"x": np.arange(12.0), "name": ["a"] * 12})
    table, rows, flag = VARIATIONS["a NaN in each array"]((frame, [[1.0, 2.0], [3.0, 4.0]], True))
    assert table.x.isna().sum() == 1 and table.dtypes.equals(frame.dtypes) and not frame.x.isna().any()
    assert repr((rows, flag)) == "([[1.0, nan], [3.0, 4.0]], True)"
    assert len(VARIATIONS["empty arrays"]((frame,))[0]) == 0
