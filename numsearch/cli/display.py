"""Results go to standard output; progress to standard error, live on a terminal and plain in a log."""

import contextlib
import sys
import time
from collections.abc import Iterable, Iterator

import click
from rich import box, progress
from rich.console import Console
from rich.table import Column, Table

from numsearch.api.progress import Progress
from numsearch.api.result import Result
from numsearch.cli.stopping import discard
from numsearch.core import Node, Spend
from numsearch.engine.budget import Budget
from numsearch.engine.tree import Tree
from numsearch.report.conclusion import counted, subject_of
from numsearch.report.verdict import Verdict

_QUIET_SECONDS = 5.0


def printable(text: str) -> str:
    """Text that cannot steer a terminal."""
    return "".join(c if c.isprintable() or c in "\n\t" else " " for c in text.replace("\r\n", "\n"))


def describe_spend(spend: Spend) -> str:
    money = f", cost {spend.money:.4g}" if spend.money else ""
    tokens = f"{spend.input_tokens:,} tokens in and {spend.output_tokens:,} out"
    return f"{counted(spend.calls, 'model call')}, {tokens}{money}"


class _Lines(Progress):
    """A line for each new leader, and one now and then to show life."""

    def __init__(self) -> None:
        self._last = time.monotonic()
        self._unread = False

    def stage(self, text: str) -> None:
        self._say(text)

    def node(self, node: Node, tree: Tree, budget: Budget) -> None:
        count = f"attempt {tree.attempts}" + (f"/{budget.attempts}" if budget.attempts else "")
        if node is tree.best:
            score = subject_of(tree.store).shown(node.score)
            self._say(f"{count}: new best {score} by {node.origin}: {node.change}{_bill(tree)}")
        elif time.monotonic() - self._last > _QUIET_SECONDS:
            self._say(f"{count}: {_status(tree)}")
        if self._unread:
            raise KeyboardInterrupt

    def _say(self, text: str) -> None:
        self._last = time.monotonic()
        try:
            click.echo(printable(text), err=True)
        except OSError:  # The pipe was closed, as by `head`.
            self._unread = True
            discard(sys.stderr)


class _Live(Progress):
    def __init__(self, bar: progress.Progress) -> None:
        self._bar = bar
        self._task = bar.add_task("Starting", total=None)

    def stage(self, text: str) -> None:
        self._bar.update(self._task, description=printable(text))

    def node(self, node: Node, tree: Tree, budget: Budget) -> None:
        if node is tree.best:
            self._bar.console.print(
                printable(f"{node.id:>5}  {subject_of(tree.store).shown(node.score):<14} {node.change}")
            )
        done, total = (tree.attempts, budget.attempts) if budget.attempts else (tree.seconds, budget.seconds)
        self._bar.update(
            self._task,
            description=f"{counted(tree.attempts, 'attempt')}, {_status(tree)}",
            completed=done,
            total=total,
        )


@contextlib.contextmanager
def watching() -> Iterator[Progress]:
    console = _console(stderr=True)
    if not console.is_interactive:
        yield _Lines()
        return
    text = progress.TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=False))
    columns = (
        progress.SpinnerColumn(finished_text="*"),
        text,
        progress.BarColumn(20),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(*columns, console=console, transient=True, refresh_per_second=4) as bar:
        yield _Live(bar)


def print_table(
    headings: tuple[str, ...], rows: Iterable[tuple[str, ...]], text_columns: tuple[int, ...] = (0,)
) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, heading in enumerate(headings):
        table.add_column(
            printable(heading), justify="left" if index in text_columns else "right", overflow="fold"
        )
    for row in rows:
        table.add_row(*map(printable, row))
    _console().print(table)


def print_sections(sections: Iterable[tuple[str, object]]) -> None:
    """Each title and its text, if it has any."""
    for title, text in sections:
        if text:
            click.echo(f"\n--- {title} ---\n{printable(str(text)).rstrip()}")


def print_verdict(verdict: Verdict, name: str, remarks: Iterable[str]) -> None:
    click.echo(f"On {verdict.subject.cases}:\n")
    print_table(("", "baseline", name), verdict.rows)
    for remark in remarks:
        click.echo(f"\n{printable(remark)}")
    click.echo()


def print_result(result: Result) -> None:
    click.echo(f"\n{result.headline}")
    if result.spend.calls:
        click.echo(f"{describe_spend(result.spend)}.")
    click.echo()
    print_verdict(result.verdict, "export", result.remarks)
    if result.verdict.subject.command and not result.improved:
        click.echo(printable(f"Wrote {result.solver}, which changes nothing."))
    else:
        click.echo(printable(f"Wrote {result.solver}. To use it:\n\n    {result.import_line}\n"))


def _console(stderr: bool = False) -> Console:
    console = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 200
    return console


def _status(tree: Tree) -> str:
    best, root = (subject_of(tree.store).shown(node.score) for node in (tree.best, tree.nodes[0]))
    return f"best {best} (baseline {root}){_bill(tree)}"


def _bill(tree: Tree) -> str:
    spend = tree.store.spend
    return f"; {describe_spend(spend)}" if spend.calls else ""
