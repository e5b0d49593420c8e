"""The seeds of SkyDiscover's mathematical tasks: our score beside that of their evaluator, run plainly.

    python -m benchmarks.project_tasks CHECKOUT [--seconds 30]

A task whose seed needs more processor time than that is skipped, and named.
"""

import argparse
import math
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from numsearch.core import Failure, Proposal
from numsearch.engine.scoring import SandboxScorer, policy_for
from numsearch.problems.project import ProjectOptions
from numsearch.problems.project.problem import assemble, prepare
from numsearch.sandbox.client import Sandbox

PLAIN = """
import os, sys, evaluator
result = evaluator.evaluate(os.path.abspath(sys.argv[1]))
print(f"\\n{float(getattr(result, 'metrics', result)['combined_score'])!r}")
"""


def plain_score(task: Path, evaluator: Path) -> float:
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(shutil.copytree(task, Path(folder, "task")))
        command = [sys.executable, "-c", PLAIN, str(copy / "initial_program.py")]
        ran = subprocess.run(
            command, cwd=copy / evaluator.parent.relative_to(task), capture_output=True, check=True
        )
    return float(ran.stdout.split()[-1])


def compared(task: Path, seconds: float) -> str:
    evaluator = min(task.rglob("evaluator.py"), key=lambda path: len(path.parts))
    program, config = (str(task / name) for name in ("initial_program.py", "config.yaml"))
    options = ProjectOptions(program=program, evaluator=str(evaluator), config=config)
    problem = assemble(prepare("project", options, None, False))
    with Sandbox(policy_for(problem, seconds, problem.kind.defaults["memory"])) as sandbox:
        outcome = SandboxScorer(problem, sandbox, 1).score(Proposal(problem.seed))
    if isinstance(outcome, Failure):
        return f"{'skipped' if outcome.kind == 'timeout' else 'FAILED'}: {outcome.detail[-300:]}"
    ours, theirs = outcome.validation, plain_score(task, evaluator)
    verdict = "same" if math.isclose(ours.score, theirs, rel_tol=1e-9) else "DIFFERENT"
    if ours.noise and abs(ours.score - theirs) <= 2 * ours.noise:
        verdict = f"does not repeat; within twice its noise of {ours.noise:.2g}"
    errors = [remark for remark in ours.remarks if "reports an error" in remark]
    return " ".join([f"{ours.score:.12g} beside {theirs:.12g}: {verdict}", *errors])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--only", default="", help="A part of the tasks' names.")
    arguments = parser.parse_args()
    root = arguments.checkout.resolve() / "benchmarks" / "math"
    for program in sorted(root.rglob("initial_program.py")):
        if arguments.only in (name := str(program.parent.relative_to(root))):
            print(f"{name:28}{compared(program.parent, arguments.seconds)}", flush=True)


if __name__ == "__main__":
    main()
