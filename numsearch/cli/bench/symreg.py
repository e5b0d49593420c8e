"""`numsearch bench symreg`."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from numsearch.cli.flags import flags, given
from numsearch.core.options import option, parse


@dataclass(frozen=True)
class SymregSuiteOptions:
    suite: str = option(
        "lsr-transform",
        str,
        "Which laws.",
        "NAME",
        choices=("lsr-transform", "lsr-synth", "textbook", "textbook-2"),
    )
    official: str | None = option(None, str, "Take LSR-Transform from a copy of its official files.", "DIR")
    noise: float = option(
        0.0, float, "Relative noise on the target, such as 0.01.", "SHARE", least=0, most=0.5
    )
    irrelevant: int = option(0, int, "Columns to add that the law does not use.", "N", least=0, most=20)
    time: float = option(30.0, float, "The processor time for each law.", "SECONDS", above=0)
    iterations: int | None = option(None, int, "The most attempts for each law.", "N", least=1)
    seed: int = option(0, int, "Seeds the rows and the search.", "N", least=0)
    pysr: float | None = option(None, float, "Also run PySR for this long on each law.", "SECONDS", above=0)


@click.command("symreg")
@click.option("--law", "laws", multiple=True, metavar="NAME", help="Only this law. May be repeated.")
@click.option(
    "--out",
    metavar="DIR",
    type=click.Path(path_type=Path, file_okay=False),
    help="Holds a result for each law. Default: a folder in runs/, named for the suite and the noise.",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@flags(SymregSuiteOptions)
def command(laws: tuple[str, ...], out: Path | None, as_json: bool, **options: Any) -> None:
    """Recover known laws from 4000 rows each, with no names and no model.

    Run the same command again to continue after an interruption.
    """
    from numsearch.api.symreg_suite import Conditions, run_suite, summary
    from numsearch.cli.display import printable

    conditions, results = Conditions(**vars(parse(SymregSuiteOptions, given(options)))), []
    out = (
        out
        or Path("runs") / f"{conditions.suite}-noise-{conditions.noise:g}-irrelevant-{conditions.irrelevant}"
    )
    for result in run_suite(conditions, laws, out):
        results.append(result)
        outcome = f"{'recovered' if result['recovered'] else 'missed'} in {result['seconds']:.1f} s"
        click.echo(printable(f"{result['name']}: {outcome}: {result['found']}"), err=True)
    totals = summary(conditions, results)
    if as_json:
        click.echo(json.dumps(totals, indent=2))
        return
    click.echo(
        "Recovered {recovered} of {laws}, in a median of {median_seconds:.2f} s of processor time.".format(
            **totals
        )
    )
    if conditions.pysr:
        click.echo(f"PySR alone recovered {totals['recovered_by_pysr']}.")
    if "caveat" in totals:
        click.echo(totals["caveat"])
