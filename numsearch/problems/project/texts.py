"""The edited files: from the user's folder into one source text, and from that back to files and a patch."""

import difflib
import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from numsearch.core import Failure, InputError
from numsearch.problems.project.layout import is_foreign
from numsearch.programs.blocks import fixed_text_failure
from numsearch.programs.files import join_files, split_files
from numsearch.programs.source import LONGEST_SOURCE

_BYTE_ORDER_MARK = "\ufeff"


def matching_files(folder: Path, patterns: Sequence[str]) -> list[str]:
    """Relative names, in the order of the patterns."""
    names: list[str] = []
    for pattern in patterns:
        place = Path(pattern)
        if place.is_absolute() and place.parent.resolve().is_relative_to(folder):
            place = place.parent.resolve().relative_to(folder) / place.name
        if place.is_absolute() or ".." in place.parts or not place.parts:
            raise InputError(f"--edit {pattern} must name files inside --dir.")
        try:
            paths = [folder / place] if (folder / place).is_file() else sorted(folder.glob(str(place)))
        except ValueError as error:
            raise InputError(f"--edit {pattern}: {error}.") from error
        found = [path.relative_to(folder) for path in paths if path.is_file()]
        found = [name for name in found if not any(is_foreign(folder / up) for up in name.parents[:-1])]
        if not found:
            raise InputError(f"--edit {pattern} matches no file in {folder}. It counts from --dir.")
        names += (name.as_posix() for name in found)
    return list(dict.fromkeys(names))


def read_files(folder: Path, names: Sequence[str]) -> dict[str, str]:
    """Each exactly as it is saved, since a patch must match it."""
    files, room = {}, LONGEST_SOURCE
    for name in names:
        path = folder / name
        if path.resolve() != path:
            raise InputError(
                f"{name} lies behind a symbolic link, which a patch cannot follow. Name its target."
            )
        try:
            with path.open(encoding="utf-8", newline="") as file:
                files[name] = text = file.read(room + 1)
        except OSError as error:
            raise InputError(f"Cannot read {name}: {error.strerror}.") from error
        except UnicodeError as error:
            raise InputError(f"{name} is not UTF-8 text. Save it so, or leave it out of --edit.") from error
        if "\0" in text:
            raise InputError(f"{name} is not UTF-8 text. Save it so, or leave it out of --edit.")
        if (room := room - len(text)) < 0:
            raise InputError(f"The files to edit are longer than the limit of {LONGEST_SOURCE:,} characters.")
        if list(split_files(join_files({name: _plain(text)}))) != [name]:
            raise InputError(f"{name} has a line like `==> name <==`, which here starts a file. Indent it.")
    return files


@dataclass(frozen=True)
class Originals:
    files: Mapping[str, str]

    @property
    def source(self) -> str:
        return join_files({name: _plain(text) for name, text in self.files.items()})

    def failure(self, source: str) -> Failure | None:
        if len(source) > 2 * LONGEST_SOURCE:
            return Failure("size", f"it is longer than {2 * LONGEST_SOURCE} characters")
        if split_files(source).keys() != self.files.keys():
            wanted = ", ".join(self.files)
            return Failure("files", f"it must hold just these, each after a line `==> NAME <==`: {wanted}")
        return fixed_text_failure(self.source, source)

    def saved(self, source: str) -> dict[str, str]:
        """A candidate's files, with the line ends and byte-order mark of the originals."""
        return {name: _like(self.files[name], text) for name, text in split_files(source).items()}

    def patch(self, source: str) -> str:
        """With no `diff --git` lines, so that it also applies in a folder inside a repository."""
        files = self.saved(source).items()
        return "".join(line for name, text in files for line in _difference(name, self.files[name], text))


def _has_windows_ends(text: str) -> bool:
    return 0 < text.count("\r\n") == text.count("\n")


def _plain(text: str) -> str:
    text = text.removeprefix(_BYTE_ORDER_MARK)
    return text.replace("\r\n", "\n") if _has_windows_ends(text) else text


def _like(original: str, text: str) -> str:
    if not original.endswith("\n"):
        text = text.removesuffix("\n")
    if _has_windows_ends(original):
        text = text.replace("\r\n", "\n").replace("\n", "\r\n")
    return _BYTE_ORDER_MARK * original.startswith(_BYTE_ORDER_MARK) + text


def _difference(name: str, before: str, after: str) -> Iterator[str]:
    # `splitlines` would also split at form feeds. The tab tells where a name with spaces ends.
    old, new = (io.StringIO(text, newline="\n").readlines() for text in (before, after))
    for line in difflib.unified_diff(old, new, f"a/{name}\t", f"b/{name}\t"):
        yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"
