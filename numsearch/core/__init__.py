"""Frozen values and the four slots. Standard library only."""

from numsearch.core.errors import InputError, ProgramFailed, Rejected, RunError, suggestion
from numsearch.core.moves import Move, Rules
from numsearch.core.problem import Judge, Kind, Language, Problem, Process, Program, Split, Splits
from numsearch.core.slots import Attempt, Committer, Proposer, Scorer, Selector
from numsearch.core.values import Failure, Measurement, Node, Outcome, Proposal, Record, Score, Spend

__all__ = [
    "Attempt",
    "Committer",
    "Failure",
    "InputError",
    "Judge",
    "Kind",
    "Language",
    "Measurement",
    "Move",
    "Node",
    "Outcome",
    "Problem",
    "Process",
    "Program",
    "ProgramFailed",
    "Proposal",
    "Proposer",
    "Record",
    "Rejected",
    "Rules",
    "RunError",
    "Score",
    "Scorer",
    "Selector",
    "Spend",
    "Split",
    "Splits",
    "suggestion",
]
