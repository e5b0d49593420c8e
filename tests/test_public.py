"""The public names and flags. One that is taken away needs its upgrade step in the changelog."""

import dataclasses
import inspect

import pytest

import numsearch
from numsearch.cli import main

LIMITS = "candidate-timeout memory"
SEARCH = f"""iterations time processor-time workers strategy screen dask allow-unconfined {LIMITS}
    proposer model base-url model-command allow-import
    model-param request-timeout hint templates repairs input-price output-price max-tokens max-cost"""
PROJECT = "dir edit measure metric minimise check test read program evaluator config"
PROBLEMS = f"""cases range function task algotune size inputs rtol data target sigma group form functions
    pysr {PROJECT}"""
FLAGS = {
    "list": "",
    "run": f"out seed start no-library {SEARCH} {PROBLEMS}",
    "resume": f"trust {SEARCH}",
    "ask": "json trust",
    "try": "ticket json trust",
    "tell": "ticket change json trust",
    "show": "node json",
    "score": f"json seed {LIMITS} {PROBLEMS}",
    "export": "node to trust",
    "report": "",
    "new": "",
    "doctor": "",
    "bench algotune": f"suite task algotune size out json seed no-library {SEARCH}",
    "bench symreg": "law out json suite official noise irrelevant time iterations seed pysr",
}
SLOTS = "selector proposer scorer committer"
# Each public name, with its arguments, fields or methods.
NAMES = {
    "search": f"problem out {SLOTS}",
    "resume": f"folder problem trust {SLOTS}",
    "Problem": """seed cases score minimise good_enough features tuning name entry judge rules brief imports
        files programs few_cases governance kind shown""",
    "Kind": "title replaces domain held_out counts_regressions exported package picture challenge defaults",
    "Move": "family key change source",
    "Splits": "train validation test",
    "SymbolicRegressor": "time_limit random_state form functions group fit predict",
    "Selector": "add select",
    "Proposer": "propose",
    "Scorer": "score",
    "Committer": "review",
    "Node": "id parent parents score failure refusal features admitted family key",
    "Record": "id source outcome node",
    "Attempt": "parent parents rng tried first_new nodes",
    "Proposal": "source change",
    "Score": "train validation",
    "Measurement": "score regressions figures feedback evidence noise",
    "Failure": "kind detail",
    "Governance": "imports max_lines max_regressions require",
    "check_selector": "",
    "ProgramFailed": "",
    "Rejected": "",
    "InputError": "",
    "RunError": "",
}


def test_nothing_else_is_public():
    assert sorted(numsearch.__all__) == sorted(NAMES)


@pytest.mark.parametrize("name", NAMES)
def test_a_name_keeps_its_members(name):
    public = getattr(numsearch, name)
    members = set(dir(public))
    if dataclasses.is_dataclass(public):
        members |= {field.name for field in dataclasses.fields(public)}
    elif NAMES[name]:
        members |= set(inspect.signature(public).parameters)
    assert set(NAMES[name].split()) <= members


@pytest.mark.parametrize("words", FLAGS)
def test_a_command_keeps_its_flags(words):
    command = main
    for word in words.split():
        command = command.commands[word]
    flags = {flag[2:] for parameter in command.params for flag in parameter.opts if flag.startswith("--")}
    assert flags == set(FLAGS[words].split())
