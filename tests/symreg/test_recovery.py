"""The benchmark's judge, its laws and its command."""

import json

import numpy as np
import pytest
from click.testing import CliRunner

from numsearch.cli import main
from numsearch.problems.symreg.laws import laws_of, official_laws
from numsearch.scorers.symreg.recovery import recovery
from numsearch.seeds.symreg.expression import evaluate
from numsearch.seeds.symreg.forms import DECIMAL
from numsearch.seeds.symreg.parsing import parse
from numsearch.seeds.symreg.printing import text_of

LAW = "x0*sqrt(1 - x1**2/x2**2)/(2*pi)"
RANGES = [(1, 5), (1, 2), (3, 10)]


def recovered(found, law=LAW, ranges=RANGES, **options):
    return recovery(parse(found, 3), parse(law, 3), ranges, **options).recovered


@pytest.mark.parametrize(
    "found", [LAW, "x0*sqrt((x2 - x1)*(x2 + x1))/(2*pi*x2)", "0.159155*x0*(1.000001 - x1**2/x2**2)**0.500001"]
)
def test_the_law_written_otherwise_passes(found):
    assert recovered(found)


@pytest.mark.parametrize(
    "found",
    [
        LAW + " + 1e-7*x1",
        LAW + " + 1e-30*x1",
        LAW + "*x1**1e-6",
        LAW + "*exp(1e-14*x1)",
        "-" + LAW,
        "0.16*x0*sqrt(1 - x1**2/x2**2)",
        "x0*sqrt(1 - x1**2/x2**2)*7/44",
        "x0*(1 - x1**2/x2**2)**0.51/(2*pi)",
        "x0*(1 - x1**2/(2*x2**2) - x1**4/(8*x2**4) - x1**6/(16*x2**6))/(2*pi)",
        "x0*sqrt(x1**2/x2**2 - 1)/(2*pi)",
    ],
)
def test_near_misses_fail(found):
    assert not recovered(found)


def test_a_formula_that_is_right_only_on_the_sampled_ranges_fails():
    assert not recovered("abs(x2 - x1)", "x2 - x1")


def test_a_formula_with_erf_can_be_judged():
    assert recovered("1.50001*erf(x1)", "3*erf(x1)/2") and not recovered("1.5*erf(x1)")


def test_noise_widens_the_rounding_but_admits_no_junk():
    assert recovered("0.1594*x0*sqrt(1 - x1**2/x2**2)", rounding=0.01)
    assert not recovered("0.1592*x0*sqrt(1 - x1**2/x2**2) + 0.0001", rounding=0.01)


@pytest.mark.parametrize(("suite", "count"), [("lsr-transform", 111), ("textbook", 40), ("textbook-2", 40)])
def test_every_law_gives_finite_rows_in_single_precision(suite, count):
    laws = laws_of(suite)
    assert len({law.name for law in laws}) == count
    for law in laws:
        X, y = law.sample(law.rng(0), 200)
        assert X.shape == (200, len(law.ranges)) and np.array_equal(y, y.astype(np.float32))
        assert np.median(np.abs(law.values(X) / y - 1)) < 1e-6


def test_a_mimic_of_a_law_on_its_path_is_no_recovery():
    law = next(law for law in laws_of("lsr-synth") if law.name == "CRK18")
    X, y = law.sample(law.rng(0))
    mimic = " + ".join(f"{c:.17e}*x1**{k}" for k, c in enumerate(np.polyfit(X[:, 1], y, 6)[::-1]))
    truth, ranges = parse(law.formula, 0, list(law.ranges)), list(law.ranges.values())
    assert evaluate(parse(mimic, 2), X) == pytest.approx(y, abs=2e-7)
    assert not recovery(parse(mimic, 2), truth, ranges).recovered
    assert recovery(parse(DECIMAL.sub(lambda n: n[0][:8], text_of(truth)), 2), truth, ranges).recovered


@pytest.mark.slow
def test_the_suite_resumes_and_never_mixes_conditions(tmp_path):
    def bench(*arguments):
        return CliRunner().invoke(main, ["bench", "symreg", "--out", str(tmp_path), *arguments])

    first = bench("--law", "i.10.7_1_0")
    assert "Recovered 1 of 1" in first.stdout and "regenerated" in first.stdout
    stored = json.loads((tmp_path / "law-i.10.7_1_0.json").read_text())
    both = json.loads(bench("--law", "i.10.7_1_0", "--law", "i.11.19_0_0", "--json").stdout)
    assert both["recovered"] == 2 and both["results"][0] == stored
    mixed = bench("--noise", "0.01")
    assert mixed.exit_code == 2 and "--noise 0.0" in mixed.stderr


def test_a_copy_of_the_official_files(tmp_path):
    h5py, _ = pytest.importorskip("h5py"), pytest.importorskip("pyarrow")
    import pandas as pd

    (tmp_path / "data").mkdir()
    entry = {"name": "I.1_0_0", "symbols": ["v", "gamma", "E"], "expression": "E*gamma**2"}
    pd.DataFrame([entry]).to_parquet(tmp_path / "data" / "lsr_transform-00000-of-00001.parquet")
    X = np.random.default_rng(0).uniform(1, 5, (50, 2))
    with h5py.File(tmp_path / "lsr_bench_data.hdf5", "w") as file:
        file["/lsr_transform/I.1_0_0/train"] = np.column_stack([X[:, 1] * X[:, 0] ** 2, X])
    ((law, inputs, y),) = official_laws(tmp_path)
    assert np.array_equal(inputs, X) and law.values(X) == pytest.approx(y)
