"""The moves for ranges and choices, on a text that is no Python."""

import re
from random import Random

from numsearch.core import Attempt, Failure, Move, Proposal, Record
from numsearch.proposers.rules import RulesProposer
from numsearch.proposers.settings import SettingRules
from tests.engine.harness import scored

CONFIG = "gravity: 9.81\nrelax: 1.1  # tune 1:2\nblock: 8  # tune 64,8,16,32\nway: a  # tune a,b,c\n"


def outcome(source):
    values = dict(re.findall(r"(\w+): (\S+)", source))
    if values.get("way") == "b":
        return Failure("error", "")
    miss = (float(values.get("relax", 0)) - 1.7) ** 2 + abs(int(values["block"]) - 32) / 50
    return scored(-miss - (values.get("way") != "c"))


def grown(source, attempts, resumed=False):
    records, proposer = [Record(0, (), Proposal(source), outcome(source))], RulesProposer(SettingRules())
    for number in range(attempts):
        nodes, sources = [record.node for record in records], {record.source for record in records}
        parent = records[max(nodes, key=lambda node: node.standing).id]
        attempt = Attempt((parent,), (), Random(number), lambda s, old=sources: s not in old, nodes=nodes)
        made = (RulesProposer(SettingRules()) if resumed else proposer).propose(attempt)
        records.append(Record(len(records), (parent.id,), made, made.failure or outcome(made.source)))
    return records


def test_it_finds_mixed_settings_and_needs_no_memory():
    records = grown(CONFIG, 30)
    best = max(records, key=lambda record: record.node.standing)
    assert best.node.score > -1e-3
    assert all(re.match(r"gravity: 9.81\nrelax: (1\.\d+|2\.0) ", record.source) for record in records)
    assert grown(CONFIG, 12, resumed=True) == records[:13]


def test_few_choices_are_each_tried_once_and_then_exhausted():
    *tried, last = grown("block: 12 ; tune 8,16,32", 4)
    assert sorted(int(record.source.split()[1]) for record in tried) == [8, 12, 16, 32]
    assert last.outcome.kind == "exhausted"


def test_a_move_that_changes_fixed_text_costs_no_attempt():
    seed = "a = 1\n# EVOLVE-BLOCK-START\nb = 1\n# EVOLVE-BLOCK-END\n"

    class Moves:
        def moves(self, attempt):
            return (Move("edit", name, name, seed.replace(f"{name} = 1", f"{name} = 2")) for name in "ab")

    attempt = Attempt((Record(0, (), Proposal(seed), scored(0)),), (), Random(0), lambda _: True)
    assert RulesProposer(Moves()).propose(attempt).change == "b"
