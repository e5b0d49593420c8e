"""What a search is made of.

"Plain data" means None, booleans, numbers, text, bytes, numeric arrays, and lists, tuples, sets and
dicts of those. It is what the store keeps and what may leave the sandbox.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any


@dataclass(frozen=True, slots=True)
class Failure:
    """Why an attempt has no score."""

    kind: str
    """One word, such as error, syntax, import, answer, timeout, memory, crash or duplicate."""
    detail: str


@dataclass(frozen=True, slots=True)
class Measurement:
    """A judge's view of one program on one split."""

    score: float
    """Finite, higher is better, and any penalty is already taken off."""
    cost: float = 0.0
    """Breaks ties in the score: the cheaper ranks higher."""
    regressions: int = 0
    """Cases that the baseline gets right and this program does not."""
    figures: Mapping[str, float | str] = field(default_factory=dict)
    """The rows of the closing table, by label."""
    remarks: tuple[str, ...] = ()
    """Sentences for the summary and the export's header."""
    feedback: str = ""
    """What a model is told. Only that of the training split is ever sent."""
    evidence: Mapping[str, Any] = field(default_factory=dict)
    """Plain data: from the training split for the rules, from the test split for the picture."""
    features: Mapping[str, float] = field(default_factory=dict)
    """Traits that tell kinds of program apart, for selectors that keep a variety."""
    final: bool = False
    """Nothing is left to gain, so the search may stop early."""
    patience: int = 0
    """With `final`: how many attempts must first fail to beat this node."""
    noise: float = 0.0
    """How much higher chance alone, as in a timing, could make the score. A leader must gain more."""

    def __post_init__(self) -> None:
        if not (math.isfinite(self.score) and math.isfinite(self.cost)):
            raise ValueError(f"a score and its cost must be finite, not {self.score} and {self.cost}")


@dataclass(frozen=True, slots=True)
class Score:
    """Training guides the next rewrite; validation ranks the tree."""

    train: Measurement
    validation: Measurement


Outcome = Score | Failure


@dataclass(frozen=True, slots=True)
class Spend:
    """What requests to a model have used."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    money: float = 0.0

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Spend") -> "Spend":
        return Spend(
            self.calls + other.calls,
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.money + other.money,
        )


@dataclass(frozen=True, slots=True)
class Proposal:
    """A rewritten program, or the reason why there is none."""

    source: str
    change: str = ""
    """What was changed, in one line."""
    origin: str = "rules"
    """Who wrote it: baseline, start, rules or model."""
    failure: Failure | None = None
    foreign: bool = False
    """It holds code from a model, so it needs confinement and its own counts of work are not believed."""
    repairable: bool = False
    """If it fails to run, the proposer is asked again within the same attempt."""
    spend: Spend = Spend()
    transcript: tuple[tuple[str, str], ...] = ()
    """The (role, text) messages exchanged with a model."""
    family: str = ""
    key: str = ""
    """Those of the `Move` that made it, if one did."""


@dataclass(frozen=True, slots=True)
class Node:
    """A committed attempt, light enough that a whole tree of them stays in memory."""

    id: int
    """The position in commit order. The root is 0."""
    parents: tuple[int, ...]
    """The node that it hangs under, then any other that it was crossed with."""
    origin: str
    change: str
    score: float | None
    """The validation score; None if it failed."""
    cost: float = 0.0
    failure: str | None = None
    """The kind of its failure."""
    refusal: str | None = None
    """Why it may neither become a parent nor win."""
    features: Mapping[str, float] = field(default_factory=dict)
    family: str = ""
    key: str = ""

    @property
    def parent(self) -> int | None:
        return self.parents[0] if self.parents else None

    @property
    def admitted(self) -> bool:
        """It has a score and was not refused, so it may win."""
        return self.score is not None and self.refusal is None

    @property
    def standing(self) -> tuple[float, float, int]:
        """Sorts nodes from worst to best: by score, then the cheaper, then the older."""
        if self.score is None or self.refusal is not None:
            return (-math.inf, 0.0, -self.id)
        return (self.score, -self.cost, -self.id)


@dataclass(frozen=True, slots=True)
class Record:
    """A node with all that the store keeps about it."""

    id: int
    parents: tuple[int, ...]
    proposal: Proposal
    outcome: Outcome
    refusal: str | None = None

    @property
    def source(self) -> str:
        return self.proposal.source

    @property
    def node(self) -> Node:
        made, outcome = self.proposal, self.outcome
        node = Node(self.id, self.parents, made.origin, made.change, None, family=made.family, key=made.key)
        if isinstance(outcome, Failure):
            return replace(node, failure=outcome.kind, refusal=self.refusal)
        ranked = outcome.validation
        score, cost = float(ranked.score), float(ranked.cost)
        return replace(node, score=score, cost=cost, refusal=self.refusal, features=ranked.features)
