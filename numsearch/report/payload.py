"""The data that the page's script reads: gzipped JSON in base64, in which no text can pass for markup.

Programs in a tree share most of their lines, and prompts repeat them. So each distinct line is sent once,
and a text is a list of runs of line numbers: [first, count, first, count, ...].
"""

import base64
import gzip
import json
import zlib
from collections.abc import Iterator, Sequence
from typing import Any

from numsearch.core import Failure, Measurement, Node, Record
from numsearch.engine.store import Store
from numsearch.programs.private import without_folders

# Base64 makes this 16 MB, which leaves room for the tree and the picture within 20.
MOST_BYTES = 12_000_000
# What a browser can unpack and parse in about a second.
_MOST_UNPACKED = 60_000_000
_LONGEST_CHANGE = 200
_LONGEST_MESSAGE = 100_000


def tree_payload(nodes: Sequence[Node], best: int) -> str:
    """What is needed to draw the tree, by column."""
    columns = {
        "best": best,
        "parents": [node.parents for node in nodes],
        "score": [node.score for node in nodes],
        "failure": [node.failure for node in nodes],
        "refused": [node.refusal is not None for node in nodes],
        "origin": [node.origin for node in nodes],
        "change": [without_folders(node.change[:_LONGEST_CHANGE]) for node in nodes],
    }
    return base64.b64encode(gzip.compress(_json(columns), mtime=0)).decode()


def details_payload(store: Store, order: Sequence[int]) -> str:
    """The nodes' texts, in this order and as many as fit. Talks with a model come last."""
    packer = zlib.compressobj(wbits=31)
    packed, unpacked = bytearray(packer.compress(b"[{}")), 0
    for entry in _entries(store, order):
        text = b"," + _json(entry)
        packed += packer.compress(text)
        unpacked += len(text)
        if len(packed) > MOST_BYTES or unpacked > _MOST_UNPACKED:
            break
    return base64.b64encode(packed + packer.compress(b"]") + packer.flush()).decode()


class _LinePool:
    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self._unsent: list[str] = []

    def runs(self, text: str) -> list[int]:
        runs: list[int] = []
        for line in text.rstrip().replace("\r\n", "\n").split("\n") if text.strip() else ():
            number = self._numbers.get(line)
            if number is None:
                number = self._numbers[line] = len(self._numbers)
                self._unsent.append(without_folders(line))
            if runs and runs[-2] + runs[-1] == number:
                runs[-1] += 1
            else:
                runs += (number, 1)
        return runs

    def unsent(self) -> list[str]:
        lines, self._unsent = self._unsent, []
        return lines


def _entries(store: Store, order: Sequence[int]) -> Iterator[dict[str, Any]]:
    lines, talkers = _LinePool(), []
    for record in map(store.record, order):
        outcome = record.outcome
        yield {
            "id": record.id,
            "source": lines.runs(record.source),
            "feedback": lines.runs(
                outcome.detail if isinstance(outcome, Failure) else outcome.train.feedback
            ),
            "facts": _facts(record),
            "figures": [] if isinstance(outcome, Failure) else _figures(outcome.validation),
            "talked": bool(record.proposal.transcript),
            "lines": lines.unsent(),
        }
        if record.proposal.transcript:
            talkers.append(record.id)
    for record in map(store.record, talkers):
        talk = [(role, lines.runs(_shortened(text))) for role, text in record.proposal.transcript]
        yield {"id": record.id, "talk": talk, "lines": lines.unsent()}


def _figures(measured: Measurement) -> list[str]:
    figures = measured.figures.items()
    return [f"{name}: {value if isinstance(value, str) else format(value, '.4g')}" for name, value in figures]


def _facts(record: Record) -> list[tuple[str, str]]:
    outcome, spend, facts = record.outcome, record.proposal.spend, []
    if spend.calls:
        facts += [("model calls", f"{spend.calls}"), ("tokens", f"{spend.tokens:,}")]
    if spend.money:
        facts.append(("cost", f"{spend.money:.4g}"))
    if record.refusal is not None and not isinstance(outcome, Failure):
        facts.append(("refused", without_folders(record.refusal)))
    return facts


def _shortened(text: str) -> str:
    """The end is kept, since the answer follows the reasoning."""
    return text if len(text) <= _LONGEST_MESSAGE else f"[the start is left out]\n{text[-_LONGEST_MESSAGE:]}"


def _json(data: Any) -> bytes:
    return json.dumps(data, separators=(",", ":"), ensure_ascii=False).encode(errors="replace")
