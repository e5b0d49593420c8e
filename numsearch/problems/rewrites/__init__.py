"""General rewrites that may make a program faster.

Each one edits the text of a program. Most match code alone; the typed ones also need to know what its
variables held. None is trusted: the search keeps a rewrite only if the result still checks and is faster.
"""

import ast
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from numsearch.problems.compiling.observing import Seen

__all__ = ["LIBRARY", "ODE_LIBRARY", "Rewrite", "may_gain", "rewrites", "solves_odes", "typed_rewrites"]

_COMPILED = ("checks", "orders", "storage", "elementary", "guards", "draws", "strings", "frames")
_SOLVING = ("solvers", "quadrature", "fitting", "curves", "stepping", "events")
COMPILED_LIBRARY = (
    *(f"numsearch.seeds.compiled.{name}" for name in _COMPILED + _SOLVING),
    "numsearch.seeds.jit",
)
LIBRARY = COMPILED_LIBRARY + tuple(
    f"numsearch.seeds.speedup.{name}"
    for name in (
        "convolution",
        "eigen",
        "fourier",
        "hulls",
        "long_convolution",
        "matrices",
        "precision",
        "scans",
        "splines",
    )
)
"""The modules that a rewritten program may import."""
ODE_LIBRARY = ("numsearch.seeds.speedup.equations",)
"""Apart from the rest, since it needs CyRK, which does not load on every processor."""

_FAMILIES = ("algebra", "hoisting", "outputs", "precision", "replacements", "rows", "waste")
_TYPED_FAMILIES = ("compiled", "odes")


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
    lines: frozenset[int] = frozenset()
    """The lines of the program whose work it takes over, if it leaves them standing as its way out."""


def rewrites(source: str) -> Iterator[Rewrite]:
    """Every single rewrite of a program, the most promising first. One that does not parse has none."""
    return _of_families(source, _FAMILIES)


def typed_rewrites(source: str, seen: "Seen") -> Iterator[Rewrite]:
    """The further rewrites that rest on what was seen when the program ran."""
    return _of_families(source, _TYPED_FAMILIES, seen)


def may_gain(source: str) -> bool:
    """Whether a rewrite matches, or the program has loops or equations that may be compiled."""
    loops = (
        isinstance(node, ast.For | ast.While | ast.comprehension) for node in ast.walk(ast.parse(source))
    )
    return any(loops) or solves_odes(source) or any(rewrites(source))


def solves_odes(source: str) -> bool:
    return "solve_ivp" in source or "odeint" in source


def _of_families(source: str, families: tuple[str, ...], *known: "Seen") -> Iterator[Rewrite]:
    from numsearch.programs.code import Code

    found: dict[str, Rewrite] = {}
    seen: Counter[str] = Counter()
    try:
        program = Code(source)
        for family in families:
            for new in import_module(f"{__name__}.{family}").rewrites(program, *known):
                seen[key := f"{family} {new.key}"] += 1
                key += f" #{seen[key]}" if seen[key] > 1 else ""
                found[new.source] = replace(new, key=key, family=family)
    except (SyntaxError, RecursionError):
        return
    yield from sorted(found.values(), key=lambda rewrite: -rewrite.promise)
