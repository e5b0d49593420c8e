"""How a run ended, as data that the store keeps, and the sentences that follow from it."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Self

from numsearch.core import Failure, Spend
from numsearch.engine.store import Store
from numsearch.programs.private import without_folders
from numsearch.report.picture import Picture
from numsearch.report.verdict import Subject, Verdict

RETIRED = "retired"
"""The kind of failure of a node that can't be tested, since its methods are gone."""


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def subject_of(store: Store) -> Subject:
    name = store.fact("problem", "")
    return Subject(**store.fact("subject", {"problem": name, "title": name}))


@dataclass(frozen=True)
class Export:
    """A file that passed its test. The store keeps each, so a result outlives any change to the library."""

    node: int
    """-1 for the baseline of a run that began from the user's program."""
    text: str | None
    """None if it was made in format 1, and has been changed or lost since."""
    attachments: Mapping[str, str]
    verdict: Verdict

    @classmethod
    def stored(cls, store: Store) -> list[Self]:
        """The oldest first."""
        subject = subject_of(store)
        entries = store.fact("exports", [])
        return [cls(**data | {"verdict": Verdict.from_plain(subject, data["verdict"])}) for data in entries]

    def added_to(self, store: Store) -> dict[str, Any]:
        """The fact that holds it, after the store's others."""
        others = [data for data in store.fact("exports", []) if data["text"] != self.text]
        return {"exports": [*others, vars(self) | {"verdict": self.verdict.to_plain()}]}


@dataclass(frozen=True, repr=False)
class Conclusion:
    export: Export
    improved: bool
    """If not, the export is the baseline."""
    passed_over: tuple[tuple[int, Failure], ...]
    """The nodes that ranked above the exported one, and why each could not be exported."""
    attempts: int
    seconds: float
    stopped: str
    """Why the search ended."""
    spend: Spend
    picture: Picture | None

    @classmethod
    def stored(cls, store: Store) -> "Conclusion | None":
        """How the run last ended, if it has."""
        if (data := store.fact("conclusion")) is None:
            return None
        parts = {
            "export": [export for export in Export.stored(store) if export.node == data["export"]][-1],
            "passed_over": tuple((node, Failure(*why)) for node, *why in data["passed_over"]),
            "spend": Spend(**data["spend"]),
            "picture": data["picture"] and Picture(**data["picture"]),
        }
        return Conclusion(**data | parts)

    def save(self, store: Store) -> None:
        parts = {
            "export": self.export.node,
            "passed_over": [(node, why.kind, why.detail) for node, why in self.passed_over],
            "spend": asdict(self.spend),
            "picture": self.picture and asdict(self.picture),
        }
        store.note(conclusion=vars(self) | parts, **self.export.added_to(store))

    @property
    def verdict(self) -> Verdict:
        return self.export.verdict

    @property
    def best(self) -> int:
        """The id of the exported node."""
        return max(self.export.node, 0)

    @property
    def outcome(self) -> str:
        if self.passed_over:
            leader, why = self.passed_over[0]
            fate = "can no longer be run" if why.kind == RETIRED else f"failed its closing test ({why.kind})"
            instead = f"node {self.best}" if self.improved else "the baseline"
            doubt = f" It {self.verdict.shortfall}." if self.improved and self.verdict.shortfall else ""
            return f"Node {leader} led the search but {fate}, so {instead} is exported.{doubt}"
        if not self.improved:
            cause = "Nothing beat the baseline" if self.attempts else "The run holds the baseline alone"
            return f"{cause}, so it is exported."
        if self.verdict.shortfall:
            return f"Node {self.best} led the search and is exported, but it {self.verdict.shortfall}."
        return f"Node {self.best} won."

    @property
    def headline(self) -> str:
        return f"{self.outcome} {counted(self.attempts, 'attempt')} in {self.seconds:.0f} s; {self.stopped}."

    @property
    def remarks(self) -> tuple[str, ...]:
        reasons = (
            f"Node {node} was passed over ({why.kind}): {why.detail}" for node, why in self.passed_over
        )
        return tuple(map(without_folders, (*reasons, *self.verdict.remarks)))
