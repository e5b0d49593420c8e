"""What of a project is copied for each candidate, and what is linked to, read-only.

Scripts must be copies: Python looks for imports beside a link's target, and would find the unedited files.
"""

import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from numsearch.core import InputError
from numsearch.engine.store import FILE_NAME
from numsearch.sandbox.policy import MB
from numsearch.scorers.project.driver import Copied

# Copying this much takes about as long as starting a compiler or importing numpy.
_LARGEST_COPY, _ALL_COPIES, _MOST_IN_A_FOLDER = 4 * MB, 32 * MB, 1000
_MOST_FILES = 10_000
_LEFT_OUT = {".git", ".hg", ".svn", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"}
_SECRETS = (".env", ".netrc")


@dataclass
class Layout:
    """Names count from the project's folder. Neither part holds an edited file."""

    copied: dict[str, int] = field(default_factory=dict)
    """With their sizes. An empty folder is copied too."""
    linked: dict[str, str] = field(default_factory=dict)
    """With their targets."""

    def __len__(self) -> int:
        return len(self.copied) + len(self.linked)


def is_environment(folder: Path) -> bool:
    return any(os.path.exists(folder / mark) for mark in ("pyvenv.cfg", "conda-meta"))


def is_foreign(folder: Path) -> bool:
    """Whether it holds no work of the user's: it is a cache, an environment or a run of ours."""
    return _is_left_out(folder) or is_environment(folder)


def layout_of(folder: Path, edited: Collection[str]) -> Layout:
    layout = _walk(folder, Path(), edited)
    room = _ALL_COPIES
    for name, size in sorted(layout.copied.items(), key=lambda item: item[1]):
        if (room := room - size) < 0 or size > _LARGEST_COPY:
            del layout.copied[name]
            layout.linked[name] = str(folder / name)
    return layout


def check_links_are_safe(folder: Path, layout: Layout) -> None:
    """For a machine on which nothing makes a link read-only, so that a build would write through it."""
    for name, target in layout.linked.items():
        path = Path(target)
        if path.is_relative_to(folder) and os.access(path, os.W_OK) and not is_environment(path):
            raise InputError(
                f"{name} is too large to copy, and this machine has no Landlock to keep commands from "
                "writing it. If it is an old output, delete it. If it is data, protect it with "
                "`chmod -R a-w`, or move it out of the folder and give --read."
            )


def snapshot(folder: Path, names: Iterable[str]) -> dict[str, Copied]:
    """Read once, so that the user may go on working in the folder while the search runs."""
    files = {}
    for name in names:
        if (path := folder / name).exists():
            status = path.stat()
            files[name] = (
                b"" if path.is_dir() else path.read_bytes(),
                status.st_mode | 0o600,
                status.st_mtime_ns,
            )
    return files


def _is_left_out(path: Path) -> bool:
    is_secret = path.name.startswith(_SECRETS) and os.path.isfile(path)
    return path.name in _LEFT_OUT or is_secret or os.path.exists(path / FILE_NAME)


def _walk(root: Path, place: Path, edited: Collection[str]) -> Layout:
    whole = Layout(linked={place.as_posix(): str(root / place)})
    may_link = bool(place.parts) and not any(Path(name).is_relative_to(place) for name in edited)
    if may_link and (is_environment(root / place) or not os.access(root / place, os.R_OK | os.X_OK)):
        return whole
    layout = Layout()
    for path in sorted((root / place).iterdir()):
        name = (place / path.name).as_posix()
        if name in edited or _is_left_out(path):
            continue
        if path.is_symlink():
            target = Path(os.path.realpath(path))
            inside = target.is_relative_to(root)
            layout.linked[name] = os.path.relpath(target, path.parent) if inside else str(target)
        elif path.is_dir():
            inner = _walk(root, place / path.name, edited)
            layout.copied |= inner.copied
            layout.linked |= inner.linked
        elif path.is_file() and os.access(path, os.R_OK):
            layout.copied[name] = path.stat().st_size
        if may_link and len(layout) > _MOST_IN_A_FOLDER:
            return whole
        if len(layout) > _MOST_FILES:
            raise InputError(
                f"{root / place} has more than {_MOST_FILES:,} files around those to edit. "
                "Move the data into a folder of its own, or give a smaller --dir."
            )
    return Layout({place.as_posix(): 0}) if may_link and not layout else layout
