"""General rewrites that may make a program faster.

Each one edits the text of a program, matches code alone and runs nothing. None is trusted: the search keeps
a rewrite only if the result still checks and is faster.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from importlib import import_module

__all__ = ["LIBRARY", "Rewrite", "rewrites"]

LIBRARY = tuple(
    f"numsearch.seeds.speedup.{name}"
    for name in (
        "convolution",
        "eigen",
        "fourier",
        "hessenberg",
        "hulls",
        "ivp",
        "loops",
        "matrices",
        "precision",
        "scans",
        "splines",
    )
)
"""The modules that a rewritten program may import."""

_FAMILIES = ("algebra", "hoisting", "loops", "outputs", "precision", "replacements", "thresholds", "waste")


@dataclass(frozen=True)
class Rewrite:
    source: str
    """The whole program after the change."""
    change: str
    """What changed, in words that tell it from the other rewrites of that program."""
    assumes: str = ""
    """A property of the input that the new program relies on and does not check."""
    promise: float = 1.0
    """A rough guess at the speed-up, good only for deciding what to try first."""


def rewrites(source: str) -> Iterator[Rewrite]:
    """Every single rewrite of a program, the most promising first. One that does not parse has none."""
    from numsearch.programs.code import Code

    try:
        program = Code(source)
        families = [import_module(f"{__name__}.{family}") for family in _FAMILIES]
        found = {new.source: new for family in families for new in family.rewrites(program)}
    except (SyntaxError, RecursionError):
        return
    seen: Counter[str] = Counter()
    for rewrite in sorted(found.values(), key=lambda rewrite: -rewrite.promise):
        seen[rewrite.change] += 1
        count = seen[rewrite.change]
        yield rewrite if count == 1 else replace(rewrite, change=f"{rewrite.change} (place {count})")
