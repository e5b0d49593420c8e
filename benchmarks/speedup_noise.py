"""Submits references as candidates, and counts how often one is measured as a gain.

    python -m benchmarks.speedup_noise

To take the lead, a candidate must be measured as a gain twice, so this count bounds that one.
"""

import argparse

import numpy as np

from benchmarks.busy_machine import busy_loops
from numsearch.engine.scoring import SandboxedProgram
from numsearch.problems.speedup import SpeedupOptions, problem
from numsearch.sandbox.client import Sandbox
from numsearch.sandbox.policy import Policy

# From calls of microseconds, which are timed in batches, to tens of milliseconds.
CASES = {"lu_factorization": 8, "ode_brusselator": 20, "psd_cone_projection": 120, "fft_convolution": 20_000}
# A file that is the reference to the letter would not be timed at all.
EDITS = ("\n# A copy.\n", "\nclass Solver(Solver):\n    pass\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=25, help="for each of four tasks")
    parser.add_argument("--busy-loops", type=int, default=6)
    arguments, gains = parser.parse_args(), 0
    policy = Policy(imports=("numpy", "scipy.integrate", "scipy.linalg", "scipy.signal"))
    with busy_loops(arguments.busy_loops), Sandbox(policy) as sandbox:
        for name, size in CASES.items():
            options = SpeedupOptions(task=name, size=size)
            task = problem.assemble(problem.prepare("speedup", options, np.random.default_rng(0), False))
            sources = (task.seed + EDITS[trial % 2] for trial in range(arguments.trials))
            programs = (SandboxedProgram(sandbox, source, task.seed, "train", False) for source in sources)
            scores = [task.kind.judge_both(program, task.cases).validation.score for program in programs]
            gains += sum(score > 1 for score in scores)
            print(f"{name:22} scores from {min(scores):.2f} to {max(scores):.2f}", flush=True)
    print(f"measured as a gain: {gains} of {arguments.trials * len(CASES)}")


if __name__ == "__main__":
    main()
