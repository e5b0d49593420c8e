"""The options of a run that belong to no problem and no model."""

from dataclasses import dataclass

from numsearch.core.options import option

DEFAULT_ITERATIONS = 100
# These define what the stored nodes mean, so `resume` cannot change them.
FIXED_AT_START = ("seed", "start", "no_library")


@dataclass(frozen=True)
class Limits:
    """What one candidate may use."""

    candidate_timeout: float = option(
        60.0, float, "Processor time for one candidate on one split.", "SECONDS", above=0
    )
    memory: int = option(2048, int, "Memory for one candidate.", "MB", least=16, most=2**30)
    allow_unconfined: bool = option(False, bool, "Run a model's programs even where they can't be confined.")


@dataclass(frozen=True)
class RunSettings:
    iterations: int | None = option(None, int, "Attempts to make; each ends as one node.", "N", least=0)
    time: float | None = option(None, float, "Start no attempt after this long.", "SECONDS", above=0)
    processor_time: float | None = option(
        None, float, "Start no attempt after this much processor time.", "SECONDS", above=0
    )
    workers: int | None = option(
        None, int, "Attempts in flight. Default: one a core.", "N", least=1, most=4096
    )
    seed: int = option(0, int, "Seeds the cases and the search.", "N", least=0)
    start: str | None = option(
        None, str, "A program to use as the root, in place of the baseline.", "FILE.py"
    )
    strategy: str = option(
        "flat-puct",
        str,
        "How parents are chosen. Default: flat-puct.",
        choices=("flat-puct", "hill-climb", "genetic", "archive", "random"),
    )
    screen: str = option(
        "none",
        str,
        "Where scoring is slow: stop hopeless candidates after a few cases, or skip them on a prediction.",
        choices=("none", "stages", "surrogate", "both"),
    )
    dask: str | None = option(None, str, "Score on a Dask cluster, or start one here.", "ADDRESS|local")
