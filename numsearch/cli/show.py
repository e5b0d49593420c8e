"""`numsearch show`."""

import difflib
import json
from collections import Counter
from dataclasses import replace
from typing import Any

import click

from numsearch.cli.display import describe_spend, print_sections, print_table, printable
from numsearch.core import Failure, Node
from numsearch.engine.packing import to_plain
from numsearch.engine.retirement import retired
from numsearch.engine.store import Store
from numsearch.report.conclusion import counted, subject_of
from numsearch.report.verdict import Subject

_LATEST = 10


def show_tree(store: Store, as_json: bool) -> None:
    nodes = store.nodes()
    best = max(nodes, key=lambda node: node.standing)
    gone = retired(store)
    nodes = [
        replace(node, refusal=gone[node.id]) if node.admitted and node.id in gone else node for node in nodes
    ]
    if as_json:
        head = {"problem": store.fact("problem"), "best": best.id, "spend": to_plain(store.spend)}
        click.echo(json.dumps(head | {"nodes": [_json(node) for node in nodes]}))
        return
    failures = Counter(node.failure for node in nodes if node.failure)
    kinds = ", ".join(f"{count} {kind}" for kind, count in failures.most_common())
    attempts = counted(len(nodes) - 1, "attempt")
    click.echo(printable(f"{store.fact('problem')}: {attempts}; the best is node {best.id}."))
    if failures:
        click.echo(printable(f"Failed: {kinds}."))
    if store.spend.calls:
        click.echo(f"{describe_spend(store.spend)}.")
    line = [best]
    while line[-1].parent is not None:
        line.append(nodes[line[-1].parent])
    for title, chosen in (("The winning line", line[::-1]), ("The latest nodes", nodes[-_LATEST:])):
        click.echo(f"\n{title}")
        _print_nodes(chosen, subject_of(store))


def show_node(store: Store, node_id: int, as_json: bool) -> None:
    record = store.record(node_id)
    node, proposal, outcome = record.node, record.proposal, record.outcome
    feedback = outcome.detail if isinstance(outcome, Failure) else outcome.train.feedback
    diff = ""
    if node.parent is not None and record.source:
        sides = (store.record(node.parent).source.splitlines(), record.source.splitlines())
        diff = "\n".join(difflib.unified_diff(*sides, f"node {node.parent}", f"node {node.id}", lineterm=""))
    if as_json:
        transcript = [{"role": role, "text": text} for role, text in proposal.transcript]
        more = {"source": record.source, "diff": diff, "feedback": feedback, "transcript": transcript}
        click.echo(json.dumps(_json(node) | more | {"spend": to_plain(proposal.spend)}, indent=2))
        return
    _print_nodes([node], subject_of(store))
    sections = [
        ("Refused", node.refusal or retired(store).get(node.id)),
        ("Used", proposal.spend.calls and describe_spend(proposal.spend)),
        *(
            ("Reply" if role == "assistant" else f"Prompt ({role})", text)
            for role, text in proposal.transcript
        ),
        ("Source", record.source),
        ("Diff from the parent", diff),
        ("Failure" if node.failure else "Feedback from training", feedback),
    ]
    print_sections(sections)


def show_standing(store: Store, node_id: int) -> None:
    """What the author of a new node needs to hear."""
    record, best = store.record(node_id), max(store.nodes(), key=lambda node: node.standing)
    if isinstance(outcome := record.outcome, Failure):
        click.echo(printable(f"Node {node_id} failed ({outcome.kind}):\n{outcome.detail}"))
        return
    subject = subject_of(store)
    rank = "It leads" if best.id == node_id else f"Node {best.id} leads, with {subject.shown(best.score)}"
    click.echo(
        f"Node {node_id} scores {subject.shown(record.node.score)} ({subject.better} is better). {rank}."
    )
    print_sections([("Refused", record.refusal), ("Feedback from training", outcome.train.feedback)])


def _json(node: Node) -> dict[str, Any]:
    names = ("id", "parent", "parents", "score", "cost", "failure", "refusal", "origin", "change")
    return {name: getattr(node, name) for name in names}


def _print_nodes(nodes: list[Node], subject: Subject) -> None:
    rows = (_row(node, subject) for node in nodes)
    print_table(("node", "parent", "score", "origin", "change"), rows, text_columns=(3, 4))


def _row(node: Node, subject: Subject) -> tuple[str, ...]:
    score = (
        f"failed: {node.failure}"
        if node.score is None
        else subject.shown(node.score) + " (refused)" * bool(node.refusal)
    )
    return (str(node.id), "" if node.parent is None else str(node.parent), score, node.origin, node.change)
