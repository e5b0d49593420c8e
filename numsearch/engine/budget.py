"""When to stop starting attempts."""

from dataclasses import dataclass

from numsearch.engine.tree import Tree


@dataclass(frozen=True)
class Budget:
    """Totals for the whole run, over every resume. None means no limit."""

    attempts: int | None = None
    seconds: float | None = None
    tokens: int | None = None
    money: float | None = None
    patience: int | None = None
    """How many attempts in a row may find that the rules have no new edit."""
    processor_seconds: float | None = None
    strict: bool = False
    """At `seconds`, attempts in flight are given up; but never the first, so that there is an answer."""

    def longest_wait(self, tree: Tree) -> float | None:
        return self.seconds - tree.seconds if self.strict and self.seconds and tree.attempts else None

    def spent(self, tree: Tree, in_flight: int = 0) -> str | None:
        """Which limit is reached, in words, or None while another attempt may start."""
        if tree.solved:
            return "nothing is left to gain"
        if self.attempts is not None and tree.attempts + in_flight >= self.attempts:
            return "the attempts are used up"
        if (
            self.seconds is not None
            and tree.seconds >= self.seconds
            and (tree.attempts or in_flight or not self.strict)
        ):
            return "the time is used up"
        if self.processor_seconds is not None and tree.processor_seconds >= self.processor_seconds:
            return "the processor time is used up"
        if self.patience is not None and tree.exhausted_in_a_row >= self.patience:
            return "the rules have no new edit"
        return self.overdrawn(tree)

    def overdrawn(self, tree: Tree) -> str | None:
        """Which limit on a model's bill is reached, if any."""
        if self.tokens is not None and tree.store.spend.tokens >= self.tokens:
            return "--max-tokens is reached"
        if self.money is not None and tree.store.spend.money >= self.money:
            return "--max-cost is reached"
        return None
