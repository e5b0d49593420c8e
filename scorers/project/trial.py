"""One run of a project's commands, on a fresh copy that holds a candidate's files."""

import signal
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from numsearch.core import Process, Program, ProgramFailed
from numsearch.scorers.project import driver

_SHOWN_CHARACTERS = 3000
_REFUSAL = (
    "\nIn the sandbox, a command has no network, writes only in the copy of the project and in $TMPDIR, and "
    "cannot write the project's large files. Give --read for anything else that it must read or run."
)


@dataclass(frozen=True)
class Workspace:
    """How to make a copy of the project; see `driver.lay_out`."""

    folder: str
    copied: Mapping[str, driver.Copied]
    linked: Mapping[str, str]
    written: Callable[[str], Mapping[str, str]]
    """From a candidate's source."""
    variables: Mapping[str, str]


@dataclass(frozen=True)
class Ran:
    """A command that exited with 0."""

    output: str
    errors: str
    seconds: float
    """Processor time and time asleep: the wall time that it would take alone on one core."""


@dataclass(frozen=True)
class CommandResults:
    commands: Mapping[str, Ran]
    """By role: measure, check or test."""
    touched: frozenset[str]


def run_trial(program: Program, workspace: Workspace, commands: Mapping[str, str]) -> CommandResults:
    with program.start(driver.__name__) as process:
        written = workspace.written(program.source)
        process.call("lay_out", workspace.copied, workspace.linked, written)
        ran = {role: _run(process, workspace, role, command) for role, command in commands.items()}
        return CommandResults(ran, frozenset(process.call("touched")))


def ending(*streams: str) -> str:
    return "\n".join(text.strip()[-_SHOWN_CHARACTERS:] for text in streams if text.strip())


def _run(process: Process, workspace: Workspace, role: str, command: str) -> Ran:
    before = process.cpu_seconds() + process.slept_seconds()
    status, output, errors = process.call("run", command, workspace.folder, workspace.variables)
    if status == 0:
        return Ran(output, errors, process.cpu_seconds() + process.slept_seconds() - before)
    how = f"exited with status {status}" if status > 0 else f"died: {signal.strsignal(-status)}"
    said = ending(output, errors)
    refused = "Permission denied" in said or "not permitted" in said
    detail = f"the {role} command {how}\n{said}{_REFUSAL * refused}"
    raise ProgramFailed("check" if role == "check" else "error", detail.strip())
