"""The commands through which a coding agent drives a search."""

import json
from dataclasses import asdict
from pathlib import Path

import click

from numsearch.cli.flags import folder_argument, json_flag, trust_flag

_file = click.argument("file", metavar="FILE.py", type=click.Path(path_type=Path))
_ticket = click.option(
    "--ticket", type=int, metavar="T", help="From `ask`. With none, the parent is the leader."
)
_LONGEST_OUTPUT = 8000


@click.command()
@folder_argument
@json_flag
@trust_flag
def ask(folder: Path, as_json: bool, trust: bool) -> None:
    """Get a parent to rewrite, with all that an agent needs to know."""
    from numsearch.api import agents
    from numsearch.cli.display import printable

    question = agents.ask(folder, trust)
    click.echo(json.dumps(asdict(question), indent=2) if as_json else printable(question.prompt))


@click.command("try")
@folder_argument
@_file
@_ticket
@json_flag
@trust_flag
def try_draft(folder: Path, file: Path, ticket: int | None, as_json: bool, trust: bool) -> None:
    """Run a draft on the training cases. It makes no node, and exits with 1 if the draft fails."""
    from numsearch.api import agents
    from numsearch.cli.display import print_sections
    from numsearch.core import Failure
    from numsearch.engine.store import Store
    from numsearch.report.conclusion import subject_of

    trial = agents.try_draft(folder, file, ticket, trust)
    outcome, printed = trial.outcome, trial.printed
    if len(printed) > _LONGEST_OUTPUT:
        printed = f"{printed[: _LONGEST_OUTPUT // 2]}\n...\n{printed[-_LONGEST_OUTPUT // 2 :]}"
    if isinstance(outcome, Failure):
        score, failure, feedback = None, outcome.kind, outcome.detail
    else:
        score, failure, feedback = float(outcome.score), None, outcome.feedback
    if as_json:
        profile = [{"line": line, "share": share, "text": text} for line, share, text in trial.profile]
        parts = {"score": score, "failure": failure, "feedback": feedback, "printed": printed}
        click.echo(json.dumps(parts | {"profile": profile}, indent=2))
    else:
        with Store(folder) as store:
            subject = subject_of(store)
        scored = f"Training score: {subject.shown(score)} ({subject.better} is better)."
        click.echo(f"It failed ({failure})." if failure else scored)
        hot = "\n".join(f"{share:4.0%}  line {line}: {text}" for line, share, text in trial.profile)
        if not isinstance(outcome, Failure):  # A judge's own profile is in the feedback, and is finer.
            hot = "" if outcome.evidence.get("profile") else hot or "Its calls were too short to be sampled."
        unseen = "" if printed.strip() in feedback else printed
        print_sections(
            [("Failure" if failure else "Feedback", feedback), ("Printed", unseen), ("Profile", hot)]
        )
    if failure:
        raise SystemExit(1)


@click.command()
@folder_argument
@_file
@_ticket
@click.option("--change", metavar="TEXT", help="What you changed, in one line.")
@json_flag
@trust_flag
def tell(
    folder: Path, file: Path, ticket: int | None, change: str | None, as_json: bool, trust: bool
) -> None:
    """Score a program and commit it as a node."""
    from numsearch.api import agents
    from numsearch.cli.show import show_node, show_standing
    from numsearch.engine.store import Store

    node = agents.tell(folder, file, ticket, change, trust)
    with Store(folder) as store:
        if as_json:
            show_node(store, node, as_json)
        else:
            show_standing(store, node)
