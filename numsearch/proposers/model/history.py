"""What a prompt says of the rest of the search, and which approach it asks for."""

import heapq
from collections.abc import Iterator, Sequence
from typing import Any

from numsearch.core import Attempt, Node
from numsearch.core.problem import shown_score

# They name no technique, since they must suit any problem.
APPROACHES = (
    "use a different algorithm from the program's",
    "find what loses most of the score, going by the feedback, and cure just that",
    "restate the problem in an equivalent mathematical form that is easier to solve",
    "exploit structure in the inputs that the program ignores",
    "keep the method, and carry it out as well as it can be done",
    "divide the inputs into regimes, and give each the method that suits it",
    "find the simplest program that could do better",
    "bring in the best method that the literature has for this problem",
)
_TRIED_SHOWN, _LINE_SHOWN, _LEADERS_SHOWN = 12, 8, 5
# In rewrites by a model or an agent. Both are small, since such a search often has only tens of them.
_YOUNG_UNTIL, _STALLED_AFTER = 3, 4
_WRITERS = ("model", "agent")


def history_of(attempt: Attempt, minimise: bool) -> dict[str, Any]:
    """Variables of the templates."""
    parent = attempt.parent.node
    nodes = list(attempt.nodes)
    line = list(_ancestry(parent, nodes))[::-1]
    tried = [node for node in attempt.tried if node.failure != "exhausted"][-_TRIED_SHOWN:]
    leaders = heapq.nlargest(_LEADERS_SHOWN, (n for n in nodes if n.admitted), key=lambda n: n.standing)
    listed = {node.id for node in (*line, *tried)}
    best = leaders[0] if leaders else parent
    written = [node.id for node in nodes if node.origin in _WRITERS]
    since_best = sum(number > best.id for number in written)
    return {
        "tried": [_entry(node, minimise) for node in tried],
        "line": [_entry(node, minimise) for node in line] if len(line) > 1 else [],
        "leaders": [_entry(node, minimise) for node in leaders if node.id not in listed],
        "best": shown_score(best.score, minimise),
        "young": len(written) < _YOUNG_UNTIL,
        "stalled": since_best if since_best >= _STALLED_AFTER else 0,
        **_division_of_work(attempt),
    }


def _division_of_work(attempt: Attempt) -> dict[str, Any]:
    """An attempt that has its parent to itself is left free to choose."""
    rivals = [number for number, parents in attempt.in_flight.items() if parents[0] == attempt.parent.id]
    turn = attempt.number % len(APPROACHES)
    return {
        "in_flight": len(attempt.in_flight),
        "rivals": len(rivals),
        "approach": APPROACHES[turn] if rivals else None,
        "passed_over": sum(number % len(APPROACHES) == turn for number in rivals),
    }


def _ancestry(node: Node, nodes: Sequence[Node]) -> Iterator[Node]:
    for _ in range(_LINE_SHOWN):
        yield node
        if node.parent is None or node.parent >= len(nodes):
            return
        node = nodes[node.parent]


def _entry(node: Node, minimise: bool) -> dict[str, Any]:
    score = shown_score(node.score, minimise)
    return {"change": node.change, "score": score, "failure": node.failure, "refusal": node.refusal}
