import math
from dataclasses import dataclass

import numpy as np


@dataclass
class Tree:
    x: float
    y: float
    dbh: float  # stem diameter, cm
    species: str
    alive: bool


def tree_crowding(trees, radius):
    """Hegyi's competition index for every living tree on a plot."""
    living = [t for t in trees if t.alive]
    index = []
    for tree in living:
        total = 0.0
        for other in living:
            if other is tree:
                continue
            dist = math.hypot(tree.x - other.x, tree.y - other.y)
            if dist < radius:
                # neighbours of the same species compete harder
                weight = 1.0 if other.species == tree.species else 0.6
                total += weight * other.dbh / (tree.dbh * max(dist, 0.5))
        index.append(total)
    return np.array(index)


def inputs(rng):
    names = ["oak", "beech", "spruce", "birch"]
    trees = [Tree(rng.uniform(0, 100), rng.uniform(0, 100), rng.lognormal(3.2, 0.4),
                  names[rng.integers(4)], bool(rng.random() < 0.9)) for _ in range(750)]
    return trees, 10.0
