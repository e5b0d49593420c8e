"""`ask`, `try` and `tell`: a coding agent, or a person, as the proposer. Each is one short sitting."""

import contextlib
import shlex
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from numsearch.api.migration import open_run
from numsearch.api.progress import Progress
from numsearch.api.recipe import Recipe
from numsearch.api.runs import check_same_judging
from numsearch.api.session import Session
from numsearch.api.settings import Limits
from numsearch.api.tester import may_run_foreign
from numsearch.api.trust import require_trust
from numsearch.core import InputError, Problem, Proposal, Record
from numsearch.core.options import parse
from numsearch.engine.confirmation import Confirmed
from numsearch.engine.locking import writer_lock
from numsearch.engine.store import Store
from numsearch.engine.trial import Trial, trial
from numsearch.programs.imports import with_guards_settled
from numsearch.programs.source import fingerprint, read_program
from numsearch.sandbox.launchers import confinement_obstacle

# After this long a ticket counts as lost, and no longer steers others from its parent. It can still be told.
_TICKET_SECONDS = 3600.0
_CHANGED_FILES = "the files that you change, whole and each after its line `==> NAME <==`,"
_NEXT_STEPS = """\
# What to do next

Write {what} to a file, such as {draft}. Then:

    numsearch try {folder} {draft} --ticket {ticket}
        Gives its score and feedback, what it prints, and a profile. It commits nothing.
    numsearch tell {folder} {draft} --ticket {ticket} --change "What you changed, in one line"
        Scores it as the search ranks programs, and commits it to the tree.
    numsearch ask {folder}
        Gives the next ticket.
    numsearch export {folder}
        When you are done: tests the leader and writes it.

Use only what these commands print. Don't read the run's folder: it holds what the search must not see."""


@dataclass(frozen=True)
class Question:
    ticket: int
    parent: int
    source: str
    prompt: str


def ask(folder: Path, trust: bool) -> Question:
    from numsearch.proposers.model.prompt import Prompts

    with _turn(folder) as store, _session(store, trust) as session:
        tree, selector, tickets = session.tree, session.selector(), store.fact("tickets", {})
        if not tree.best.admitted:
            raise InputError("The library no longer has the methods of any program here. Start a new run.")
        for ticket in tickets.values():
            if ticket["node"] is None and time.time() < ticket["issued"] + _TICKET_SECONDS:
                selector.select(tree.rng("select"))  # As when it was issued, which counts it as in flight.
                tree.begin(ticket["parents"], None)
        opened = tree.begin(selector.select(tree.rng(f"select {len(tickets)}")), None)
        number, prompts = len(tickets) + 1, Prompts(session.problem, session.settings)
        what, draft = "the whole program", "draft.py"
        if session.problem.kind.language:  # Anywhere else, a draft might become part of the project.
            what, draft = _CHANGED_FILES, shlex.quote(str(folder / f"draft{number}.txt"))
        steps = _NEXT_STEPS.format(what=what, draft=draft, folder=shlex.quote(str(folder)), ticket=number)
        prompt = "\n\n".join((prompts.task, prompts.situation(opened.attempt), steps))
        store.note(
            tickets=tickets | {number: {"parents": opened.parents, "issued": time.time(), "node": None}}
        )
        return Question(number, opened.parents[0], opened.attempt.parent.source, prompt)


def try_draft(folder: Path, file: Path, ticket: int | None, trust: bool) -> Trial:
    draft = read_program(file)
    with open_run(folder) as store, _session(store, trust, draft) as session:
        source = _whole(draft, store.record(_parents(session, ticket)[0]), session.problem)
        limits = parse(Limits, session.settings)
        return trial(session.problem, source, limits.candidate_timeout, limits.memory)


def tell(folder: Path, file: Path, ticket: int | None, change: str | None, trust: bool) -> int:
    """The node that holds the program. Several agents score at once, and take turns only to commit."""
    draft = read_program(file)
    with _turn(folder):  # A running search is met now, and not after the scoring.
        pass
    with open_run(folder) as store, _session(store, trust, draft) as session:
        parents = _parents(session, ticket)
        source = _whole(draft, store.record(parents[0]), session.problem)
        if (node := _told_before(store, source, ticket)) is not None:
            return node
        if session.problem.kind.language:
            session.check_unchanged()
        proposal = Proposal(source, " ".join((change or file.name).split()), "agent", foreign=True)
        tree, cases = session.tree, store.packed("cases")
        outcome = tree.screen(tree.begin(parents, None), proposal) or Confirmed(session.runner, tree).score(
            proposal
        )
    with _turn(folder) as store:
        if (node := _told_before(store, source, ticket)) is not None:
            return node
        if store.packed("cases") != cases:
            raise InputError("The run's cases changed while this was scored. Give the same command again.")
        record, tickets = Record(store.attempts + 1, parents, proposal, outcome), store.fact("tickets", {})
        if ticket is not None:
            tickets[ticket]["node"] = record.id
        store.commit([replace(record, refusal=session.committer.review(record, tree.root))], tickets=tickets)
        return record.id


@contextlib.contextmanager
def _turn(folder: Path) -> Iterator[Store]:
    """The store to write in, after any other agent has done so."""
    Store(folder).close()  # No lock is made in a folder that holds no run.
    with writer_lock(folder, ".turn", wait=True), open_run(folder, write=True) as store:
        yield store


def _session(store: Store, trust: bool, draft: str | None = None) -> Session:
    require_trust(store, trust)
    check_same_judging(store, {})
    settings = {**store.fact("settings"), "dask": None}
    if draft is not None and not may_run_foreign(parse(Limits, settings)):
        raise InputError(
            f"An agent's programs cannot be confined here: {confinement_obstacle()}. To accept the risk, "
            f"use `numsearch resume {store.folder} --allow-unconfined` once."
        )
    recipe = Recipe.stored(store)
    problem = recipe.assemble(settings)
    # Loading all of the compiled library takes seconds, so only what the draft names is loaded.
    wanted = tuple(call for call in problem.kind.warm_calls if call[0] in f"{problem.seed}{draft}")
    session = Session(
        recipe, replace(problem, kind=replace(problem.kind, warm_calls=wanted)), settings, {}, Progress()
    )
    session.store = store
    return session


def _ticket(store: Store, number: int) -> dict[str, Any]:
    tickets: dict[int, dict[str, Any]] = store.fact("tickets", {})
    if number not in tickets:
        raise InputError(f"There is no ticket {number}. Get one with `numsearch ask`, or leave out --ticket.")
    return tickets[number]


def _parents(session: Session, ticket: int | None) -> tuple[int, ...]:
    """With no ticket, the leader."""
    return (session.tree.best.id,) if ticket is None else _ticket(session.store, ticket)["parents"]


def _whole(draft: str, parent: Record, problem: Problem) -> str:
    language = problem.kind.language
    if language is None:
        return with_guards_settled(draft, problem)
    try:
        return language.merged(parent.source, draft)
    except ValueError as error:
        raise InputError(f"The draft does not fit the project: {error}.") from error


def _told_before(store: Store, source: str, ticket: int | None) -> int | None:
    mark = fingerprint(source)
    twins = [store.record(node) for node, known in store.fingerprints() if known == mark]
    used = None if ticket is None else _ticket(store, ticket)["node"]
    if used is not None and used not in (twin.id for twin in twins):
        raise InputError(f"Ticket {ticket} was used for node {used}. Ask for another, or leave out --ticket.")
    return used or next((twin.id for twin in twins if twin.proposal.origin == "agent"), None)
