"""Flat PUCT, as in ERA (arXiv 2509.06503).

With N nodes in ascending order of standing, rank = position / (N - 1), and the parent is the oldest node
that maximises rank + c (1/N) sqrt(all visits) / (1 + its visits). A visit counts on a node and on all its
ancestors, and an attempt in flight already counts on its parent's line, so that workers spread out.
"""

from collections import Counter
from random import Random

import numpy as np

from numsearch.core import Node
from numsearch.seeds.jit import kernel

_PARENT, _VISITS, _OPEN = range(3)
# Up to this many new nodes are inserted one by one. More, as on resume, are cheaper to sort afresh.
_INSERT_AT_MOST = 64


class FlatPuct:
    def __init__(self, exploration: float = 1.0) -> None:
        self._exploration = exploration
        self._size = 0
        self._total_visits = 0
        self._in_flight: Counter[int] = Counter()
        self._arrived: list[Node] = []
        self._links = np.zeros((0, 3), np.int64)
        self._standing = np.zeros((0, 2))
        self._order = np.zeros(0, np.int32)

    def add(self, node: Node) -> None:
        self._arrived.append(node)

    def select(self, rng: Random) -> tuple[int, ...]:
        self._absorb()
        parent = _scan(self._order, self._links, self._size, self._total_visits, self._exploration)
        self._total_visits += _visit(self._links, parent)
        self._in_flight[parent] += 1
        return (parent,)

    def _absorb(self) -> None:
        arrived, self._arrived = self._arrived, []
        first, self._size = self._size, self._size + len(arrived)
        if self._size > len(self._order):
            self._links = np.resize(self._links, (2 * self._size, 3))
            self._standing = np.resize(self._standing, (2 * self._size, 2))
            self._order = np.resize(self._order, 2 * self._size)
        uncounted = []
        for node in arrived:
            parent = node.parent
            self._links[node.id] = (
                -1 if parent is None else parent,
                parent is not None,
                node.refusal is None,
            )
            self._standing[node.id] = node.standing[:2]
            if parent is not None:
                self._total_visits += 1
                if self._in_flight[parent]:
                    self._in_flight[parent] -= 1
                else:
                    uncounted.append(parent)
        if len(arrived) <= _INSERT_AT_MOST:
            for index in range(first, self._size):
                _insert(self._order, self._standing, index)
            self._total_visits += sum(_visit(self._links, parent) for parent in uncounted)
        else:
            score, cheapness = self._standing[: self._size].T
            self._order[: self._size] = np.lexsort((-np.arange(self._size), cheapness, score))
            counts = np.bincount(np.array(uncounted, np.int64), minlength=self._size)
            self._total_visits += _visit_all(self._links, counts)


@kernel
def _scan(order: np.ndarray, links: np.ndarray, size: int, total_visits: int, exploration: float) -> int:
    bonus = exploration * (1 / size) * np.sqrt(total_visits)
    best, best_value = 0, -1.0
    for position in range(size - 1, -1, -1):
        rank = position / (size - 1) if size > 1 else 0.5
        if rank + bonus < best_value:  # Even with no visit, nothing further down can win.
            break
        node = order[position]
        value = rank + bonus / (1 + links[node, _VISITS])
        if links[node, _OPEN] and (value > best_value or (value == best_value and node < best)):
            best, best_value = node, value
    return best


@kernel
def _insert(order: np.ndarray, standing: np.ndarray, node: int) -> None:
    """Place the newest node, which ranks below every equal one."""
    key = (standing[node, 0], standing[node, 1])
    low, high = 0, node
    while low < high:
        middle = (low + high) // 2
        if (standing[order[middle], 0], standing[order[middle], 1]) < key:
            low = middle + 1
        else:
            high = middle
    tail = order[low : node + 1]
    for index in range(len(tail) - 1, 0, -1):
        tail[np.uint64(index)] = tail[np.uint64(index - 1)]  # Unsigned indices let this become a memmove.
    order[low] = node


@kernel
def _visit(links: np.ndarray, node: int) -> int:
    """Count a visit on a node and its ancestors, and return how many that is."""
    count = 0
    while node >= 0:
        links[node, _VISITS] += 1
        node = links[node, _PARENT]
        count += 1
    return count


@kernel
def _visit_all(links: np.ndarray, counts: np.ndarray) -> int:
    """`_visit` for each node as often as `counts` says, in one pass from the leaves."""
    for node in range(len(counts) - 1, -1, -1):
        links[node, _VISITS] += counts[node]
        if node > 0:
            counts[links[node, _PARENT]] += counts[node]
    return counts.sum()
