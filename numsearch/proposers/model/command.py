"""One request to a program that stands for the model: the prompt on its stdin, the reply on its stdout."""

import atexit
import contextlib
import os
import signal
import subprocess
import tempfile
import time
from functools import partial
from typing import IO

from numsearch.proposers.model.completion import LARGEST_REPLY, Completion, Messages, one_line
from numsearch.proposers.model.connection import Connection
from numsearch.proposers.model.troubles import Remedy, Trouble, diagnose_command

_HEADINGS = {"assistant": "# Your answer was\n\n"}
_POLL_SECONDS = 0.25
_TAIL = 400


class ModelCommand:
    name = "The model's command"

    def __init__(self, command: str, connection: Connection) -> None:
        self._command = command
        self._connection = connection

    def complete(self, messages: Messages) -> Completion:
        prompt = "\n\n".join(_HEADINGS.get(role, "") + text for role, text in messages) + "\n"
        try:
            return Completion.estimate(messages, self._connection.redacted(self._run(prompt)), "stop")
        except Trouble as trouble:
            return Completion("", "", 0, 0, trouble=trouble)

    def _run(self, prompt: str) -> str:
        """Files stand in for pipes, which a child that the command leaves behind would hold open."""
        with (
            tempfile.TemporaryDirectory(prefix="numsearch-model-", ignore_cleanup_errors=True) as folder,
            tempfile.TemporaryFile() as given,
            tempfile.TemporaryFile() as reply,
            tempfile.TemporaryFile() as errors,
        ):
            given.write(prompt.encode())
            given.seek(0)
            streams = {"stdin": given, "stdout": reply, "stderr": errors}
            process = subprocess.Popen(  # type: ignore[call-overload]
                self._command, shell=True, cwd=folder, start_new_session=True, **streams
            )
            end = atexit.register(partial(_end, process))
            try:
                self._wait(process, reply, errors)
            finally:
                end()
                atexit.unregister(end)
            text = _text_of(reply)
            if process.returncode:
                said = self._connection.redacted(_text_of(errors).strip() or text)[-_TAIL:]
                raise diagnose_command(process.returncode, one_line(said))
            return text

    def _wait(self, process: "subprocess.Popen[bytes]", *outputs: IO[bytes]) -> None:
        deadline, ended = time.monotonic() + self._connection.timeout, False
        while not ended:
            if time.monotonic() > deadline:
                raise self._connection.timed_out()
            with contextlib.suppress(subprocess.TimeoutExpired):
                ended = process.wait(_POLL_SECONDS) is not None
            if any(os.fstat(output.fileno()).st_size > LARGEST_REPLY for output in outputs):
                raise Trouble(
                    Remedy.RETRY, f"wrote more than {LARGEST_REPLY:,} bytes", "Check --model-command"
                )


def _end(process: "subprocess.Popen[bytes]") -> None:
    """Ends the command and all that it started."""
    with contextlib.suppress(OSError):
        if hasattr(os, "killpg"):
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()
    process.wait()


def _text_of(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read(LARGEST_REPLY).decode("utf-8-sig", errors="replace")
