"""Puts the page together. The verdict and the winning line are plain HTML; the rest needs its script."""

import base64
import hashlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import jinja2

from numsearch import __version__
from numsearch.core import Node
from numsearch.engine.store import Store
from numsearch.programs.private import without_folders
from numsearch.report.conclusion import Conclusion, counted, subject_of
from numsearch.report.payload import details_payload, tree_payload

_ASSETS = Path(__file__).with_name("assets")
_SCRIPTS = ("data.js", "text.js", "plot.js", "tree.js", "progress.js", "panel.js", "main.js")
_MOST_STEPS = 200


def render(store: Store, conclusion: Conclusion | None, usage: str) -> str:
    """`conclusion` is None for a run that has never ended."""
    nodes = store.nodes()
    ranked = sorted(nodes, key=lambda node: node.standing, reverse=True)
    finished = conclusion is not None and conclusion.attempts == len(nodes) - 1
    best = nodes[conclusion.best] if conclusion is not None and finished else ranked[0]
    line = _ancestry(best, nodes)
    order = list(dict.fromkeys(node.id for node in (best, *line, *ranked)))
    style, script = _asset("page.css"), "".join(map(_asset, _SCRIPTS))
    templates = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    templates.filters["without_folders"] = without_folders
    return templates.from_string(_asset("page.html")).render(
        version=__version__,
        subject=subject_of(store),
        usage=usage,
        counted=counted,
        settings=store.fact("settings", {}),
        conclusion=conclusion,
        finished=finished,
        best=best,
        attempts=len(nodes) - 1,
        duration=_duration(store.fact("seconds", 0.0)),
        spend=store.spend,
        failures=Counter(node.failure for node in nodes if node.failure).most_common(),
        steps=[(node, _gain(node, nodes)) for node in line[-_MOST_STEPS:]],
        earlier_steps=len(line[:-_MOST_STEPS]),
        tree=tree_payload(nodes, best.id),
        details=details_payload(store, order),
        style=style,
        script=script,
        policy=f"default-src 'none'; img-src data:; style-src {_hash(style)}; script-src {_hash(script)}; "
        "base-uri 'none'; form-action 'none'",
    )


def _ancestry(node: Node, nodes: Sequence[Node]) -> list[Node]:
    line = [node]
    while line[-1].parent is not None:
        line.append(nodes[line[-1].parent])
    return line[::-1]


def _gain(node: Node, nodes: Sequence[Node]) -> float | None:
    before = None if node.parent is None else nodes[node.parent].score
    return None if before is None or node.score is None else node.score - before


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.{int(seconds < 10)}f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    """How a content security policy names the one inline script, or style, that it allows."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
