"""Small, noisy tables such as labs make: is a wrong form ever called a law, and is the right one shown?

python -m benchmarks.symreg_lab [FILE] [--seconds 30] [--only ID ...] [--pure-noise N]

FILE is JSON: {"cases": [{"id": "decay", "formula": "5.2*exp(-t/1.3)", "ranges": {"t": [0, 6]}, "rows": 20,
"noise": 0.01, "seed": 1}, ...]}. The inputs are uniform in their ranges. The noise is Gaussian, as a share of
the standard deviation of the values or, with "relative": true, of each value. A formula of null is pure
noise. The seconds are processor time.
"""

import argparse
import json
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from numsearch.api.discovery import discover
from numsearch.engine.budget import Budget
from numsearch.scorers.symreg.findings import EXACT, NOISY
from numsearch.seeds.symreg.expression import Sum, Term, evaluate
from numsearch.seeds.symreg.forms import Form, FormFit
from numsearch.seeds.symreg.merit import Readings
from numsearch.seeds.symreg.parsing import parse
from numsearch.seeds.symreg.printing import text_of


def drawn(case: dict[str, Any]) -> Readings:
    rng, (low, high) = np.random.default_rng(case.get("seed", 0)), np.array(list(case["ranges"].values())).T
    X = rng.uniform(low, high, (case["rows"], len(low)))
    noise = case["noise"] * rng.normal(size=len(X))
    if case["formula"] is None:
        return Readings(X, noise)
    values = evaluate(parse(case["formula"], 0, list(case["ranges"])), X)
    return Readings(X, values + noise * (values if case.get("relative") else values.std()))


def is_right(found: Sum, case: dict[str, Any]) -> bool:
    """Whether it equals the law once its decimals and coefficients move, with none of them left idle."""
    X, y, _ = drawn(case | {"rows": 200, "noise": 0, "seed": 10**6})
    form, start = Form.of(Sum(tuple(Term(float(c), factors) for c, factors in found.terms)), X.shape[1])
    fit = FormFit(form, X, y, np.full(len(y), y.std() * len(y) ** 0.5))
    constants = fit.refined(start, 500)
    effects = np.linalg.norm(form.slopes(X, constants) * constants[:, None] / fit.sigma, axis=1)
    return fit.loss(constants) < 1e-16 and bool(np.all(effects > 1e-6))


def pure_noise(count: int) -> list[dict[str, Any]]:
    rng = np.random.default_rng(0)
    sizes = zip(rng.integers(1, 4, count).tolist(), rng.integers(8, 61, count).tolist(), strict=True)
    return [
        {"id": f"noise{i}", "formula": None, "ranges": {f"x{c}": [1, 5] for c in range(width)}, "rows": rows}
        | {"noise": 1, "seed": i}
        for i, (width, rows) in enumerate(sizes)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", nargs="?", type=Path, default=Path(__file__).with_name("lab_tables.json"))
    parser.add_argument("--seconds", type=float, default=30.0)
    parser.add_argument("--only", nargs="+")
    parser.add_argument("--pure-noise", type=int, default=0)
    given = parser.parse_args()
    cases = pure_noise(given.pure_noise) or json.loads(given.file.read_text(encoding="utf-8"))["cases"]
    counts = Counter[str]()
    for case in (case for case in cases if not given.only or case["id"] in given.only):
        found = discover(drawn(case), Budget(80, processor_seconds=given.seconds), 0)
        conclusion = found.conclusion()
        forms = [found.formula, *(rival.formula for rival in conclusion.rivals)]
        right = [case["formula"] is not None and is_right(form, case) for form in forms]
        law = conclusion.finding.kind in (EXACT, NOISY)
        outcome = "leads" if right[0] else "is among the rivals" if any(right) else "is not shown"
        counts.update(["tables", f"the right form {outcome}"])
        counts.update([f"a {'right' if right[0] else 'wrong'} form is called a law"] * law)
        text = text_of(found.formula, list(case["ranges"]))
        said = f"{conclusion.finding.kind} in {found.processor_seconds:.1f} s; the right form {outcome}"
        print(f"{case['id']}: {said}: {text}", flush=True)
    print(*(f"{count:4} {what}" for what, count in sorted(counts.items())), sep="\n")


if __name__ == "__main__":
    main()
