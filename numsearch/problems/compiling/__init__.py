"""Translates Python to Numba, during the search. A program gets only the result, a guard, and a way out."""

from numsearch.problems.compiling.callbacks import FLOAT, VECTOR, CompiledCallback, callback
from numsearch.problems.compiling.finishing import LIBRARY
from numsearch.problems.compiling.observing import Calls, Seen, observe, observe_here
from numsearch.problems.compiling.refusal import Refusal
from numsearch.problems.compiling.search import Translation, Translations, gave_way, translations

__all__ = [
    "FLOAT",
    "LIBRARY",
    "VECTOR",
    "Calls",
    "CompiledCallback",
    "Refusal",
    "Seen",
    "Translation",
    "Translations",
    "callback",
    "gave_way",
    "observe",
    "observe_here",
    "translations",
]
