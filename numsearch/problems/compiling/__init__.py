"""Translates Python to Numba, during the search. A program gets only the result, a guard, and a way out."""

from numsearch.problems.compiling.callbacks import FLOAT, VECTOR, CompiledCallback, callback
from numsearch.problems.compiling.observing import Seen, observe, observe_here
from numsearch.problems.compiling.refusal import Refusal
from numsearch.problems.compiling.search import translations

__all__ = [
    "FLOAT",
    "VECTOR",
    "CompiledCallback",
    "Refusal",
    "Seen",
    "callback",
    "observe",
    "observe_here",
    "translations",
]
