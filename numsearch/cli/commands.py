"""The commands."""

import json
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from numsearch import __version__
from numsearch.api.settings import FIXED_AT_START, Limits, RunSettings
from numsearch.cli import agents
from numsearch.cli.bench import bench
from numsearch.cli.doctor import doctor
from numsearch.cli.flags import flags, folder_argument, given, json_flag, problem_flags, trust_flag
from numsearch.cli.stopping import stop_on_signals
from numsearch.core import InputError, RunError, suggestion
from numsearch.core.options import flag, options_of
from numsearch.problems import listings
from numsearch.proposers.model.settings import ModelSettings

if TYPE_CHECKING:
    from numsearch.api.progress import Progress
    from numsearch.api.result import Result

BAD_INPUT, UNFINISHED, INTERRUPTED = 2, 1, 130


class _Commands(click.Group):
    """Turns our errors into a message and an exit status."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (InputError, RunError) as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(BAD_INPUT if isinstance(error, InputError) else UNFINISHED)
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            ctx.exit(INTERRUPTED)

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if args[0] not in self.commands and not args[0].startswith("-") and not ctx.resilient_parsing:
            ctx.fail(f"There is no command {args[0]!r}. {suggestion(args[0], self.commands)}")
        return super().resolve_command(ctx, args)


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(__version__, prog_name="numsearch")
def main() -> None:
    """Improve scientific code by tree search. Try `numsearch run hyp2f1`."""


for _command in (bench, doctor, agents.ask, agents.try_draft, agents.tell):
    main.add_command(_command)


@main.command("list")
def list_problems() -> None:
    """List the built-in problems and their options."""
    text = click.HelpFormatter(max_width=110)
    rows = [
        (n, f"{p.summary} Options: {', '.join(map(flag, options_of(p.options)))}")
        for n, p in listings().items()
    ]
    text.write_dl([*rows, ("FILE.py", "A problem of your own; `numsearch new` writes one. Options: --cases")])
    click.echo(text.getvalue(), nl=False)


@main.command()
@click.argument("problem")
@click.option("--out", metavar="DIR", help="The run's folder. Default: runs/PROBLEM.")
@flags(RunSettings, Limits, ModelSettings)
@problem_flags()
def run(problem: str, out: str | None, **options: Any) -> None:
    """Search, and write DIR/solver.py.

    PROBLEM is a name from `numsearch list`, or the path of a problem file.
    """
    from numsearch.api.runs import start_run

    _watch(lambda progress: start_run(problem, out, given(options), {}, progress))


@main.command()
@folder_argument
@flags(RunSettings, Limits, ModelSettings, without=FIXED_AT_START)
@trust_flag
def resume(folder: Path, trust: bool, **options: Any) -> None:
    """Finish a run's budget, or add to it.

    --iterations and --time count from where the run stands. --max-tokens and --max-cost stay totals.
    """
    from numsearch.api.runs import resume_run

    _watch(lambda progress: resume_run(folder, None, given(options), {}, progress, trust))


@main.command()
@folder_argument
@click.option("--node", type=int, metavar="ID", help="One node in full.")
@json_flag
def show(folder: Path, node: int | None, as_json: bool) -> None:
    """Show a finished or running search."""
    from numsearch.cli.show import show_node, show_tree
    from numsearch.engine.store import Store

    with Store(folder) as store:
        if node is None:
            show_tree(store, as_json)
        else:
            show_node(store, node, as_json)


@main.command()
@click.argument("problem")
@click.argument("file", metavar="FILE.py", type=click.Path(path_type=Path))
@json_flag
@flags(RunSettings, Limits, only=("seed", "candidate_timeout", "memory"))
@problem_flags()
def score(problem: str, file: Path, as_json: bool, **options: Any) -> None:
    """Compare any program with the baseline."""
    from numsearch.api.exports import score_file
    from numsearch.cli.display import print_verdict, watching
    from numsearch.core import Failure

    with watching() as progress:
        verdict = score_file(problem, file, given(options), progress)
    if as_json:
        baseline, program = verdict.summary.values()
        click.echo(json.dumps({**program, "baseline": baseline, "remarks": verdict.remarks}, indent=2))
    else:
        print_verdict(verdict, file.name, verdict.remarks)
    if isinstance(verdict.winner, Failure):
        raise SystemExit(UNFINISHED)


@main.command()
@folder_argument
@click.option("--node", type=int, metavar="ID", help="Default: the best.")
@click.option("--to", metavar="FILE", type=click.Path(path_type=Path), help="Default: DIR/solver.py.")
@trust_flag
def export(folder: Path, node: int | None, to: Path | None, trust: bool) -> None:
    """Write a node as one file, testing it first if it is new."""
    from numsearch.api import exports
    from numsearch.cli.display import print_verdict, watching

    with watching() as progress:
        written = exports.export(folder, node, to, trust, progress)
    print_verdict(written.verdict, written.path.name, written.remarks)
    click.echo(f"Wrote {written.path}")


@main.command()
@folder_argument
def report(folder: Path) -> None:
    """Write DIR/report.html for a finished or running search."""
    from numsearch.api import exports

    click.echo(f"Wrote {exports.report(folder)}")


@main.command()
@click.argument("file", metavar="FILE.py", type=click.Path(path_type=Path))
def new(file: Path) -> None:
    """Write a working problem file to edit."""
    from numsearch.api.files import write_problem

    write_problem(file)
    click.echo(f"Wrote {file}. Edit it, or try it as it is:\n\n    numsearch run {shlex.quote(str(file))}")


def _watch(search: Callable[["Progress"], "Result"]) -> None:
    from numsearch.api.result import Result
    from numsearch.cli.display import print_result, watching

    stop_on_signals()
    try:
        with watching() as progress:
            result = search(progress)
    except KeyboardInterrupt as interruption:
        for result in interruption.args:
            if isinstance(result, Result):
                print_result(result)
                click.echo(f"To go on: numsearch resume {shlex.quote(str(result.folder))}")
        raise
    print_result(result)
