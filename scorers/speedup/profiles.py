"""Where a program's time goes, from the stacks that the driver sampled."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

Shares = Sequence[tuple[Sequence[Sequence[int]], float]]
"""Shares of the time, each with the program's lines that were on the stack, as ranges, innermost first."""

_FRAME = re.compile(r'File "(.*)", line (\d+) in (.*)')
_FEWEST_SAMPLES = 8
_LEAST_SHOWN, _MOST_SHOWN, _LONGEST_LINE = 0.02, 10, 100


@dataclass(frozen=True)
class TimeProfile:
    shares: Shares = ()
    callees: Sequence[tuple[str, float]] = ()
    """The Python functions of other packages that took most, by their own time."""

    @classmethod
    def read(cls, dump: Any) -> Self:
        """From what `faulthandler` wrote. It is only advice, so it is empty if it makes no sense."""
        stacks = [_FRAME.findall(stack) for stack in str(dump).split("most recent call first")]
        stacks = [stack for stack in stacks if stack]
        if len(stacks) < _FEWEST_SAMPLES:
            return cls()
        lines = Counter(
            tuple(dict.fromkeys((int(line),) * 2 for file, line, _ in stack if file == "program.py"))
            for stack in stacks
        )
        callees = Counter(
            f"{name} in {file.rpartition('/')[2]}" for (file, _, name), *_ in stacks if "/" in file
        )
        return cls(
            [(list(ranges), count / len(stacks)) for ranges, count in lines.items()],
            [(name, count / len(stacks)) for name, count in callees.most_common(_MOST_SHOWN // 2)],
        )

    @property
    def hot_lines(self) -> list[tuple[int, float]]:
        """Line numbers with their shares, the largest first. 0 stands for time outside the program."""
        totals: dict[int, float] = {}
        for ranges, share in self.shares:
            line = ranges[0][0] if ranges else 0
            totals[line] = totals.get(line, 0.0) + share
        ranked = sorted(totals.items(), key=lambda item: -item[1])
        return [(line, share) for line, share in ranked[:_MOST_SHOWN] if share >= _LEAST_SHOWN]

    def table(self, source: str) -> str:
        rows = [
            f"{share:4.0%}  line {line}: {line_text(source, line)}"
            if line
            else f"{share:4.0%}  outside the program: the pass over the containers of the answer"
            for line, share in self.hot_lines
        ]
        callees = ", ".join(f"{name} {share:.0%}" for name, share in self.callees if share >= _LEAST_SHOWN)
        rows += [f"Of this, in packages: {callees}."] if callees else []
        return "\n".join(["Where the time goes:", *rows]) if rows else ""


def line_text(source: str, line: int) -> str:
    return "".join(source.split("\n")[line - 1 : line]).strip()[:_LONGEST_LINE]
