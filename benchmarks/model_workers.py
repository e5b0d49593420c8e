"""Attempts a second by 1 worker and by 16, on hyp2f1, against an endpoint that takes three seconds.

Each reply is a new program that beats scipy, so the search for counterexamples runs beside the attempts.
"""

import tempfile
from importlib import import_module

import numsearch
from tests.endpoint import Answer, Endpoint, Request, completion, fenced

PROGRAM = """\
import scipy.special


def hyp2f1(a, b, c, z):
    if z < -1 - {number} * 1e-9:
        return (1 - z) ** -a * scipy.special.hyp2f1(a, c - b, c, z / (z - 1))
    return scipy.special.hyp2f1(a, b, c, z)
"""


def slow_answer(request: Request) -> Answer:
    return completion(fenced(PROGRAM.format(number=request.number)), delay=3.0)


def attempts_a_second(workers: int, attempts: int) -> float:
    with Endpoint(slow_answer) as endpoint, tempfile.TemporaryDirectory() as folder:
        options = {"proposer": "model", "workers": workers, "iterations": attempts, **endpoint.options}
        summary = numsearch.search("hyp2f1", out=folder, **options).summary
    print(f"--workers {workers}: {summary['attempts']} attempts in {summary['seconds']:.1f} s")
    return float(summary["attempts"] / summary["seconds"])


def main() -> None:
    import_module("openai")  # Or the first run alone would pay for it.
    one, sixteen = attempts_a_second(1, 12), attempts_a_second(16, 192)
    print(f"ratio: {sixteen / one:.1f}")


if __name__ == "__main__":
    main()
