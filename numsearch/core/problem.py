"""A problem, and the view that its judge has of a program."""

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from random import Random
from typing import Any, Literal, NamedTuple, Protocol

from numsearch.core.moves import Rules
from numsearch.core.slots import Committer, Proposer
from numsearch.core.values import Failure, Measurement, Record, Score

Split = Literal["train", "validation", "test"]


class Splits(NamedTuple):
    """Training gives feedback, validation ranks the tree, and test is used only to report."""

    train: Any
    validation: Any
    test: Any


class Process(Protocol):
    """A program loaded in the sandbox. If it breaks or passes a limit, `call` raises `ProgramFailed`."""

    def call(self, name: str, *args: Any) -> Any:
        """The plain data that `name(*args)` returns; with a driver, `driver.name(program, *args)`."""

    def cpu_seconds(self) -> float:
        """Its processor time so far, with that of the processes that it started, read from outside."""

    def slept_seconds(self) -> float:
        """For how long, in its calls so far, it neither had a core nor wanted one.

        It is sampled every 50 ms, or every 2 ms if the process was started on one core.
        """

    def printed(self) -> str:
        """All that it has written to standard output and error so far. Also after it has failed or ended."""


class Program(Protocol):
    """A candidate as its judge sees it."""

    @property
    def source(self) -> str: ...

    @property
    def split(self) -> Split:
        """On the test split the program is an exported file, or one given to `numsearch score`."""

    @property
    def foreign(self) -> bool:
        """Whether it holds code that the rules did not write; see `Proposal.foreign`."""

    @property
    def evidence(self) -> Mapping[str, Any]:
        """In the closing test, what the judge kept from the node's training. Otherwise empty."""

    @property
    def baseline(self) -> "Program":
        """The problem's seed, on the same split."""

    def start(self, driver: str | None = None, *, core: int | None = None) -> AbstractContextManager[Process]:
        """Load it in a fresh child.

        `driver` names a module of ours whose source is sent along, to run beside the program; it can
        import only what the program can. `core` pins the child to one processor.
        """


Judge = Callable[[Program, Any], Measurement]


def _callers_folder() -> str:
    """That of the file which is making a `Problem`, or "" for a notebook and for our own problems."""
    caller = sys._getframe(2).f_globals
    ours = caller.get("__name__", "").startswith("numsearch.")
    return "" if ours or "__file__" not in caller else os.path.dirname(os.path.abspath(caller["__file__"]))


@dataclass(frozen=True, kw_only=True)
class Language:
    """How to treat programs that are not one Python module."""

    check: Callable[[str], Failure | None]
    """Why a program is not worth running, if so."""
    merged: Callable[[str, str], str]
    """From a parent and a draft, which may give only what it changes, the whole program."""
    file_name: str
    file_text: Callable[[str], str]
    """What to export for a program. Lines that start with # are put above it."""
    usage: str
    """The command that uses the export, with {} for its path."""
    surroundings: str = ""
    """A digest of what else a score depends on. If it changes, the seed must still score as before."""


@dataclass(frozen=True, kw_only=True)
class Kind:
    """What a kind of problem adds to the fields that a user fills in. None of it is needed."""

    title: str = ""
    """What this run is about, such as a table or a function. By default, the problem's name."""
    replaces: str = "the seed program"
    domain: str = ""
    """On what the export is tested."""
    held_out: bool = True
    """Whether the search never sees the test cases."""
    counts_regressions: bool = True
    picture: Callable[[Any, Measurement, Measurement], None] | None = None
    """Draws the baseline's and the winner's test measurements on a matplotlib figure."""
    defaults: Mapping[str, Any] = field(default_factory=dict)
    """Settings that suit it, such as `iterations` and `candidate_timeout`."""

    library: tuple[str, ...] = ()
    """The modules of `numsearch.seeds` that a program may import. The sandbox calls the `warm()` of each."""
    offered: tuple[str, ...] | None = None
    """Those of them that a prompt lists; by default, all. What a parent imports is described anyway."""
    withheld: tuple[str, ...] = ()
    """Those of them that only the judge's driver may import, as under `--no-library`."""
    warm_calls: tuple[tuple[str, str, tuple[Any, ...]], ...] = ()
    """The (module, name, arguments) of library calls that the sandbox makes once, to compile them."""
    judge_both: Callable[[Program, Splits], Score] | None = None
    """Replaces the two calls of the judge in a search, where what is fitted in training is validated."""
    challenge: Callable[[Program, Splits, Random], Splits | None] | None = None
    """Looks for cases that the leader gets wrong. Returns the splits with those added, or None."""

    package: Callable[[Record], str] | None = None
    """The source to export for a node, before the library is linked in. By default, its own source."""
    exported: str | None = None
    """The name that `solver.py` offers, where it is not the problem's `entry`."""
    attachments: Callable[[Measurement], Mapping[str, str]] | None = None
    """From the export's test measurement, the texts of further files to keep beside it, by name."""
    language: Language | None = None
    """By default a program is a Python module, and its export `solver.py`."""


@dataclass(frozen=True, kw_only=True)
class Problem:
    """A seed program, cases, and a way to score any program on them.

    `Problem(seed=function, cases=[...], score=function)` is enough; a run fills in the rest. Where programs
    are not simply called once for each case, give a `judge` in place of `score`.
    """

    seed: Any
    """The baseline, which is the root of the tree: source, a function, or the path of a .py file."""
    cases: Any = ()
    """A list, which a run splits three ways, or `Splits`. With none, the problem has one instance."""
    score: Callable[..., float | tuple[float, str]] | None = None
    """`score(answer, case)`, whose mean over the cases counts, or `score(answer)` for one instance.

    It may also take `time_ratio`, give a text for the proposer after its number, or raise `Rejected`.
    """
    shown: Sequence[str | int] = ()
    """Fields of a case that prompts and the report may show, besides those that the seed takes."""
    minimise: bool = False
    """Lower values of `score` are better."""
    good_enough: float | None = None
    """The `score` at which a case is right. Without it, any case that gets worse is a regression."""
    features: Callable[[str, list[Any]], Mapping[str, float]] | None = None
    """From a program's source and answers, the traits by which the archive strategy tells it from others."""
    tuning: int = 300
    """How often the optimiser of constants may run the training cases in one attempt."""

    name: str = ""
    entry: str = ""
    """The name that every program must define. By default, the seed's function."""
    judge: Judge | None = None
    """In place of `score`: measures a program on one split, outside the sandbox, from many threads."""
    rules: Rules | Proposer | None = None
    """The moves to make with no model, or a proposer. Either is only given parents that have a score."""
    brief: str = ""
    """The task and the program's contract, as a model is told them."""
    few_cases: Callable[[Any], Any] | None = None
    """A small part of the training cases, on which `--screen` tries a candidate first."""
    governance: Committer | None = None
    """Which programs may become parents or win."""

    imports: tuple[str, ...] = ("numpy", "scipy", "numba")
    """The packages that a program may import, besides the standard library."""
    files: Sequence[str] = ()
    """Further files and folders that a program may read."""
    programs: Sequence[str] = ()
    """Outside programs that a program may run."""
    folder: str = field(default_factory=_callers_folder)
    """Where relative paths start. By default, beside the file that makes the problem."""

    kind: Kind = field(default_factory=Kind)

    def measure(self, program: Program, cases: Any) -> Measurement:
        """By the judge. A run builds one from `score` before it measures anything."""
        assert self.judge is not None
        return self.judge(program, cases)


def shown_score(score: float | None, minimise: bool) -> str | None:
    """The engine holds higher as better. This gives a score the sign that the user wrote."""
    return None if score is None else f"{0.0 - score if minimise else score:.10g}"
