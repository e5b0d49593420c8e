"""An edit that ends as a rewrite."""

from numsearch.problems.rewrites import Rewrite
from numsearch.programs.edit import Edit


class Rewriting(Edit):
    def library(self, name: str) -> str:
        """What to call `MODULE.NAME` of the speed-up library, which is imported if need be."""
        return self.imported(f"numsearch.seeds.speedup.{name}")

    def done(self, change: str, promise: float, assumes: str = "") -> Rewrite:
        return Rewrite(self.source(), change, assumes, promise)
