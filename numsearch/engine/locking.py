"""One writer for a run's folder."""

import contextlib
import sqlite3
import tempfile
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock, Timeout

from numsearch.core import InputError


@contextlib.contextmanager
def writer_lock(folder: Path, name: str = ".lock", wait: bool = False) -> Iterator[None]:
    """The system frees it when its process dies, so a killed run never blocks `resume`."""
    lock = FileLock(folder / name, blocking=False, thread_local=False)
    try:
        try:
            lock.acquire()
        except (OSError, NotImplementedError):
            check_locks(folder)
            lock.acquire(blocking=wait)
    except Timeout:
        raise InputError(
            f"Another numsearch is writing to {folder}. Wait for it to end, or stop it."
        ) from None
    except OSError as error:
        raise InputError(f"Cannot write in {folder}: {error.strerror}. Use a folder of your own.") from error
    try:
        yield
    finally:
        lock.release()


def check_locks(folder: Path) -> None:
    """Raise `InputError` if even a file that nobody else knows can't be locked here."""
    with contextlib.suppress(OSError), tempfile.TemporaryDirectory(dir=folder, prefix=".") as private:
        try:
            with (
                FileLock(Path(private, "lock"), blocking=False),
                contextlib.closing(sqlite3.connect(Path(private, "store"), timeout=0)) as db,
            ):
                db.execute("PRAGMA user_version")  # SQLite takes another sort of lock, even to read.
        except (OSError, NotImplementedError, sqlite3.Error):
            raise InputError(
                f"The file system of {folder} has no file locks, which a run's store needs. Keep the run "
                "on a local disk, with --out, or have this one mounted with locks (on Lustre: -o flock)."
            ) from None
