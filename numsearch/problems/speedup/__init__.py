"""The same answers, faster: for a task of AlgoTune's, or for the user's own function."""

from dataclasses import dataclass

from numsearch.core.options import option
from numsearch.problems import Listing


@dataclass(frozen=True)
class SpeedupOptions:
    task: str | None = option(None, str, "A built-in task, or with --algotune any of its tasks.", "NAME")
    algotune: str | None = option(None, str, "A checkout of AlgoTune to take --task from.", "DIR")
    size: int | None = option(None, int, "The task's size. Default: AlgoTune's.", "N", least=1)
    function: str | None = option(None, str, "Your own function.", "FILE.py:NAME")
    inputs: str | None = option(
        None, str, "A function that makes its tuple of arguments from a numpy Generator.", "FILE.py:NAME"
    )
    rtol: float | None = option(
        None, float, "How far its answers may move. Default: 1e-8.", "TOLERANCE", least=0, most=0.5
    )


LISTINGS = (
    Listing(
        "speedup",
        "The same answers, faster: your function, or an AlgoTune task.",
        SpeedupOptions,
        f"{__name__}.problem",
    ),
)
