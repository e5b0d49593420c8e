"""`numsearch doctor`: what this machine can confine, and why."""

import platform
import tempfile
from pathlib import Path

import click

from numsearch.core import ProgramFailed, RunError

# Each trial is harmless where it succeeds: the file is our own, and the socket is never connected.
_TRIALS = """
import os, socket
import numpy

def compute(_):
    numpy.linalg.inv(numpy.eye(300) @ numpy.eye(300))

def read(path):
    open(path).close()

def write(path):
    open(path, "a").close()

def network(_):
    socket.socket().close()

def process(_):
    if not hasattr(os, "fork"):
        return
    if os.fork() == 0:
        os._exit(0)
"""
_WORDS = {"read": "read your files", "write": "write your files", "network": "use the network"}
_WORDS["process"] = "start processes"


@click.command()
def doctor() -> None:
    """Try the sandbox, and say what it confines on this machine."""
    from numsearch.sandbox.machine import guards

    found = guards()
    landlock = f"Landlock version {found.landlock}" if found.landlock else "no Landlock"
    seccomp = "seccomp" if found.seccomp else "no seccomp"
    click.echo(f"{platform.system()} {platform.release()}, with {landlock} and {seccomp}.")
    allowed = _allowed()
    for verb, outcome in (("cannot", False), ("CAN", True)):
        if deeds := [words for name, words in _WORDS.items() if allowed[name] == outcome]:
            click.echo(f"In a trial, a candidate {verb}: {', '.join(deeds)}.")
    for gap, cure in found.gaps():
        click.echo(f"Cause: {gap}. {cure}.")
    if found.gaps():
        click.echo("The rules' programs run as usual. A model's need --allow-unconfined.")
    elif any(allowed.values()):
        raise RunError("The kernel's guards are present but do not hold. Run no model's programs here.")
    else:
        click.echo("A model's programs run confined.")


def _allowed() -> dict[str, bool]:
    from numsearch.sandbox.client import Sandbox
    from numsearch.sandbox.policy import Policy

    allowed = dict.fromkeys(_WORDS, True)
    with tempfile.TemporaryDirectory() as folder, Sandbox(Policy(imports=("numpy",))) as sandbox:
        planted = Path(folder, "planted")
        planted.touch()
        for name in ("compute", *_WORDS):
            try:
                with sandbox.start(_TRIALS) as child:
                    child.call(name, str(planted))
            except ProgramFailed as error:
                if name == "compute" or "PermissionError" not in error.failure.detail:
                    raise RunError(f"A trial program fails in the sandbox: {error.failure.detail}") from error
                allowed[name] = False
    return allowed
