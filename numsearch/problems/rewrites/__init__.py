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
        "hulls",
        "long_convolution",
        "loops",
        "matrices",
        "precision",
        "scans",
        "splines",
    )
)
"""The modules that a rewritten program may import."""

_FAMILIES = ("algebra", "hoisting", "loops", "outputs", "precision", "replacements", "waste")


@dataclass(frozen=True)
class Rewrite:
    source: str
    """The whole program after the change."""
    key: str
    """Tells it from the program's other rewrites, and stays the same when one of those is made first."""
    change: str
    """What changed, for people."""
    assumes: str = ""
    """What the new program relies on and does not check."""
    promise: float = 1.0
    """A rough guess at the speed-up, good only for deciding what to try first."""
    family: str = ""
    """The module that made it."""


def rewrites(source: str) -> Iterator[Rewrite]:
    """Every single rewrite of a program, the most promising first. One that does not parse has none."""
    from numsearch.programs.code import Code

    found: dict[str, Rewrite] = {}
    seen: Counter[str] = Counter()
    try:
        program = Code(source)
        for family in _FAMILIES:
            for new in import_module(f"{__name__}.{family}").rewrites(program):
                seen[key := f"{family} {new.key}"] += 1
                key += f" #{seen[key]}" if seen[key] > 1 else ""
                found[new.source] = replace(new, key=key, family=family)
    except (SyntaxError, RecursionError):
        return
    yield from sorted(found.values(), key=lambda rewrite: -rewrite.promise)
