"""`numsearch bench algotune`."""

import json
from pathlib import Path
from typing import Any

import click

from numsearch.api.settings import Limits, RunSettings
from numsearch.cli.flags import flags, given
from numsearch.proposers.model.settings import ModelSettings


@click.command("algotune")
@click.option(
    "--suite",
    type=click.Choice(["headline", "odes", "others", "all"]),
    default="all",
    help="Which tasks. Default: all twenty, or all of the checkout.",
)
@click.option("--task", "tasks", multiple=True, metavar="NAME", help="Only this task. May be repeated.")
@click.option("--algotune", "checkout", metavar="DIR", help="Take the tasks from this checkout of AlgoTune.")
@click.option(
    "--size", type=int, metavar="N", help="For a quick trial. Default: AlgoTune's size for each task."
)
@click.option(
    "--out",
    metavar="DIR",
    type=click.Path(path_type=Path, file_okay=False),
    default="runs/algotune",
    help="Holds a run for each task. Default: runs/algotune.",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@flags(RunSettings, Limits, ModelSettings, without=("start",))
def command(
    suite: str, tasks: tuple[str, ...], checkout: str | None, out: Path, as_json: bool, **options: Any
) -> None:
    """Speed up AlgoTune's tasks, and print the harmonic mean.

    The budgets apply to each task. Run the same command again to continue after an interruption.
    """
    from numsearch.api.algotune import chosen_tasks, run_task, summary
    from numsearch.cli.display import print_table, printable

    names, entries = chosen_tasks(suite, tasks, checkout), []
    for number, name in enumerate(names, 1):
        entries.append(entry := run_task(name, checkout, out, given(options)))
        click.echo(printable(f"{number}/{len(names)} {name}: {entry.speedup:.2f} ({entry.note})"), err=True)
    totals = summary(entries)
    if as_json:
        click.echo(json.dumps(totals, indent=2))
        return
    print_table(
        ("task", "speed-up", "99% interval", "plain"),
        (
            (e.task, f"{e.speedup:.2f}" if e.loads else "does not load", e.interval, f"{e.plain:.2f}")
            for e in entries
        ),
    )
    click.echo()
    print_table(
        ("suite", "tasks", "load", "gain", "harmonic mean", "plain"),
        ((name, *(f"{value:.4g}" for value in row.values())) for name, row in totals["suites"].items()),
    )
