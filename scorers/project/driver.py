"""In the sandbox: lay out a copy of the project, and run commands in it. It loads no candidate's code."""

import os
import re
import shutil
import stat
import subprocess
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import IO

_COPY = "project"
"""The copy's name in the scratch folder. Beside it lie temporary files and our own scripts."""
Copied = tuple[bytes, int, int]
"""A file's content, its mode, and when it was modified, in nanoseconds."""
_KEPT_BYTES = 200_000
_stamps: dict[str, tuple[int, int] | None] = {}


def lay_out(
    _: object, copied: Mapping[str, Copied], linked: Mapping[str, str], written: Mapping[str, str]
) -> None:
    """Names count from the copy. What is written stays new, so `make` builds again all that depends on it."""
    for name, (content, mode, modified) in copied.items():
        path = _place(name)
        if stat.S_ISDIR(mode):
            path.mkdir(exist_ok=True)
            continue
        with open(os.open(path, os.O_WRONLY | os.O_CREAT, mode & 0o777), "wb") as file:
            file.write(content)
        if name not in written:
            os.utime(path, ns=(modified, modified))
    for name, target in linked.items():
        _place(name).symlink_to(target)
    for name, text in written.items():
        _place(name).write_bytes(text.encode(errors="replace"))
    _stamps.update({name: _stamp(name) for name in (*copied, *linked, *written)})


def run(_: object, command: str, folder: str, variables: Mapping[str, str]) -> tuple[int, str, str]:
    """The exit status, and the ends of the output and of the errors. `folder` comes to mean the copy."""
    copy = os.path.abspath(_COPY)

    def moved(text: str) -> str:
        text = re.sub(rf"(?<![\w./-]){re.escape(folder)}(?![\w.-])", lambda _: copy, text)
        return text.replace("<scratch>", os.getcwd())

    with (
        subprocess.Popen(
            [shutil.which("bash") or "/bin/sh", "-c", moved(command)],
            cwd=copy,
            env={**os.environ, **{name: moved(value) for name, value in variables.items()}},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        ) as shell,
        ThreadPoolExecutor(2) as readers,
    ):
        ends = readers.map(_end_of, filter(None, (shell.stdout, shell.stderr)))
        output, errors = (text.replace(copy + os.sep, "") for text in ends)
    return shell.returncode, output, errors


def touched(_: object) -> list[str]:
    """The laid-out files that a command has since written, replaced or removed."""
    return [name for name, stamp in _stamps.items() if _stamp(name) != stamp]


def _place(name: str) -> Path:
    path = Path(os.path.normpath(Path(_COPY, name)))
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def _stamp(name: str) -> tuple[int, int] | None:
    """No process can set a file's time of change, so putting the old text back does not hide an edit."""
    try:
        status = os.lstat(Path(_COPY, name))
    except OSError:
        return None
    return None if stat.S_ISDIR(status.st_mode) else (status.st_ino, status.st_ctime_ns)


def _end_of(stream: IO[bytes]) -> str:
    kept = b""
    while chunk := stream.read(_KEPT_BYTES):
        kept = (kept + chunk)[-_KEPT_BYTES:]
    return kept.decode(errors="replace")
