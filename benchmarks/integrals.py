"""An exported `quad` beside scipy's `quad` and `tanhsinh`, and mpmath's `quad` and `quadosc`.

numsearch run integrals --out runs/integrals
python -m benchmarks.integrals runs/integrals/solver.py [--draws 10] [--quadosc]
"""

import argparse
import itertools
import math
import runpy
import statistics
import time
import warnings
from types import SimpleNamespace

import mpmath
import numpy as np
import scipy.integrate

from numsearch.problems.integrals.families import classical, drawn
from numsearch.problems.integrals.formulas import constant, parse
from numsearch.scorers.integrals.driver import OPERATIONS, function_of, solve
from numsearch.scorers.integrals.judge import CASE_LIMITS, Answer, Case, checked, figures

QUADOSC_CALLS = 10_000
SMOOTH = (
    *("exp(w*x/9)", "cos(w*x)", "1/(1+(w*x)**2)", "exp(-w*x**2)", "x**5*sin(w*x)", "log(2+w*x**2)"),
    *("tanh(w*x)", "j0(w*x)", "exp(sin(w*x))", "sqrt(1+w*x**2)", "sin(w*x**2)", "1/(x+1+1/w)"),
)


def tanhsinh(func, a, b):
    result = scipy.integrate.tanhsinh(func, a, b)
    if not result.success:
        warnings.warn("no convergence", scipy.integrate.IntegrationWarning, 2)
    return result.integral, result.error


def mpmath_quad(func, a, b):
    return mpmath.quad(lambda x: float(func(float(x))), [a, b], error=True)


def in_mpmath(terms, x):
    stack = []
    for term in terms:
        if term in OPERATIONS:
            count, function = OPERATIONS[term]
            arguments, stack = stack[-count:], stack[:-count]
            stack.append(getattr(mpmath, term, function)(*arguments))
        else:
            stack.append(x if isinstance(term, str) else mpmath.mpf(term))
    return stack[0]


def quadosc(cases: list[Case]) -> None:
    """It must be told a period, and gets that of sin(x). It converges only on values in its own precision."""
    errors, counts, began = [], [], time.process_time()
    for case in cases:
        calls = itertools.count()

        def func(x, terms=case["terms"], calls=calls):
            if next(calls) > QUADOSC_CALLS:
                raise OverflowError
            return in_mpmath(terms, x)

        try:
            errors.append(abs(mpmath.quadosc(func, [case["a"], case["b"]], omega=1) / case["value"] - 1))
        except ArithmeticError:
            errors.append(math.inf)
        counts.append(next(calls))
    within = ", ".join(f"{sum(e <= bar for e in errors)} within {bar:g}" for bar in (0.03, 1e-8))
    each = 1e3 * (time.process_time() - began) / len(cases)
    print(
        f"\nmpmath quadosc: {within}, median {statistics.median(counts):.0f} evaluations, {each:.0f} ms each."
    )


def measured(quad, cases: list[Case]) -> tuple[list[Answer], float]:
    program, began = SimpleNamespace(quad=quad), time.process_time()
    answers = [checked(c, solve(program, c["terms"], c["a"], c["b"], {}, CASE_LIMITS)) for c in cases]
    return answers, time.process_time() - began


def compare(title: str, methods: dict, cases: list[Case]) -> None:
    print(f"\n{title}\n")
    for index, (name, quad) in enumerate(methods.items()):
        answers, seconds = measured(quad, cases)
        row = figures(answers) | {"ms each": 1e3 * seconds / len(cases)}
        if not index:
            print("| |", " | ".join(row), "|\n" + "|---" * (len(row) + 1) + "|")
        cells = (f"{value:.5g}" if isinstance(value, float) else str(value) for value in row.values())
        print(f"| {name} |", " | ".join(cells), "|")


def smooth(quad, rng: np.random.Generator) -> None:
    ratios, worse = [], 0
    for formula in SMOOTH * 10:
        func = function_of(parse(formula, {"w": 10 ** rng.uniform(-1, 1.5)}))
        a, b = -rng.uniform(0, 1), 10 ** rng.uniform(-0.5, 1)
        ours, theirs = (method(func, a, b, full_output=1) for method in (quad, scipy.integrate.quad))
        # The reference is a fixed rule of 60,000 points, which shares nothing with either.
        edges = np.linspace(a, b, 2001)
        nodes, weights = np.polynomial.legendre.leggauss(30)
        x = edges[:-1, None] + np.diff(edges)[:, None] * (nodes + 1) / 2
        terms = (func(x) * weights * np.diff(edges)[:, None] / 2).ravel()
        truth, rounding = math.fsum(terms), 1e-13 * np.abs(terms).sum()
        worse += abs(ours[0] - truth) > max(abs(theirs[0] - truth), rounding)
        ratios.append(ours[2]["neval"] / theirs[2]["neval"])
    print(f"\nSmooth, on finite ranges: {len(ratios)} integrals, {worse} less accurate than scipy's.")
    print(f"Evaluations over scipy's: median {statistics.median(ratios):.2f}, most {max(ratios):.2f}.")


def far_mass(quad, rng: np.random.Generator) -> None:
    found, count = 0, 300
    for index in range(count):
        centre = float(rng.choice([-1, 1]) * 10 ** rng.uniform(-2, 6))
        half = max(0.01, 0.05 * abs(centre)) * 1.01 / 2
        beside, rest = [("0", "0"), ("exp(-x**2)", "sqrt(pi)"), ("1/(1+x**2)", "pi")][index % 3]
        func = function_of(parse(f"{beside} + max(0, 1-((x-c)/h)**2)*0.75/h", {"c": centre, "h": half}))
        found += abs(quad(func, -math.inf, math.inf)[0] / (constant(rest) + 1) - 1) < 1e-8
    print(f"\nBumps of the least promised width, 0 outside it: {found} of {count} within 1e-8.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("solver")
    parser.add_argument("--draws", type=int, default=10, help="cases of each held-out family")
    parser.add_argument(
        "--quadosc", action="store_true", help="run mpmath's quadosc too, which takes minutes"
    )
    options = parser.parse_args()
    quad, rng = runpy.run_path(options.solver)["quad"], np.random.default_rng(2024)
    quick = {"solver.py": quad, "scipy quad": scipy.integrate.quad, "scipy tanhsinh": tanhsinh}
    compare("The 38", quick | {"mpmath quad": mpmath_quad}, classical())
    if options.quadosc:
        quadosc(classical())
    compare("Held-out families", quick, drawn("held_out", options.draws, rng))
    smooth(quad, rng)
    far_mass(quad, rng)


if __name__ == "__main__":
    main()
