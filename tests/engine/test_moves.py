"""The scheduler of moves."""

from collections import Counter

from numsearch import Move
from numsearch.proposers.rules import RulesProposer
from tests import toy
from tests.engine.harness import grown


class Offering:
    def __init__(self, moves):
        self.moves = moves


def with_slope(slope):
    return toy.SEED.replace("0.0", f"{slope:.4f}")


def slope_of(attempt):
    return 3 + attempt.parent.node.score


def test_a_key_is_tried_once_from_a_parent_also_across_a_resume(tmp_path):
    def moves(attempt):
        for key in "abc" if attempt.parent.id == 0 else "":
            yield Move("down", key, "go down", with_slope(-attempt.rng.uniform(0.1, 0.4)))

    for budget in (2, 30):
        tree = grown(tmp_path, budget, proposer=RulesProposer(Offering(moves)))
    assert [(node.family, node.key) for node in tree.nodes if node.key] == [("down", key) for key in "abc"]


def test_a_family_that_pays_overtakes_one_that_does_not_also_across_a_resume(tmp_path):
    def moves(attempt):
        for family, sign in (("down", -1), ("up", 1)):
            slope = slope_of(attempt) + sign * attempt.rng.uniform(0.01, 0.05)
            yield Move(family, str(slope), family, with_slope(slope))

    def search(folder, *budgets):
        return [grown(folder, budget, proposer=RulesProposer(Offering(moves))) for budget in budgets][
            -1
        ].nodes

    nodes = search(tmp_path / "unbroken", 30)
    assert Counter(node.family for node in nodes)["up"] > 25 and nodes[1].family == "down"
    assert search(tmp_path / "resumed", 10, 30) == nodes


def test_a_move_is_made_only_when_chosen_and_may_come_to_nothing(tmp_path):
    def moves(attempt):
        yield Move("tune", "in vain", "", lambda: None)
        yield Move("tune", "tuned", "", lambda: Move("tune", "tuned", "found 3", with_slope(3)))
        yield Move("tune", "never", "", lambda: 1 / 0)

    node = grown(tmp_path, 1, proposer=RulesProposer(Offering(moves))).nodes[1]
    assert (node.key, node.change, node.score) == ("tuned", "found 3", 0.0)
