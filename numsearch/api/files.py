"""The files of a run folder, and a new problem file."""

import contextlib
import glob
import itertools
import logging
import os
import re
from collections.abc import Iterable
from pathlib import Path

from numsearch.core import InputError, RunError
from numsearch.engine.store import FILE_NAME, Store
from numsearch.problems.own import TEMPLATE
from numsearch.report.conclusion import Export


def check_folder(folder: Path, outputs: Iterable[str] = ("solver.py", "summary.json", "report.html")) -> None:
    """Refuse an --out in which a new run would overwrite anything."""
    if os.path.exists(folder / FILE_NAME):
        raise InputError(f"{folder} already holds a run. Use `numsearch resume {folder}`, or another --out.")
    if os.path.isfile(folder):
        raise InputError(f"{folder} is a file, and --out must be a folder.")
    for name in outputs:
        if os.path.exists(folder / name):
            raise InputError(f"A run would overwrite {folder / name}. Move that file, or use another --out.")


def fresh_folder(problem: str) -> Path:
    """A new folder in runs/. Making it is what claims it, so two runs that start at once get two."""
    stem = re.sub(r"\W", "_", problem)
    for count in itertools.count(1):
        folder = Path("runs", stem if count == 1 else f"{stem}_{count}")
        try:
            folder.mkdir(parents=True)
            break
        except OSError as error:
            if not os.path.lexists(folder):
                raise InputError(f"Cannot make the folder {folder}: {error.strerror}. Use --out.") from error
    return folder


def write_export(store: Store, export: Export, path: Path) -> None:
    """With its attachments, in the run's folder. A file that the store can't give back is moved aside."""
    assert export.text is not None
    kept = [store.fact("draft")]
    for earlier in Export.stored(store):
        kept += [earlier.text, *earlier.attachments.values()]
    known = {_encoded(text) for text in kept if text is not None}
    files = {path: export.text}
    if path.parent == store.folder:
        files |= {store.folder / Path(name).name: text for name, text in export.attachments.items()}
    for file, text in files.items():
        if file.is_file() and (old := file.read_bytes()) != _encoded(text):
            _remove_compiled(file)
            if old not in (*known, b""):
                _set_aside(file)
        write_whole(file, text)


def _remove_compiled(file: Path) -> None:
    """Numba names its caches by line, so those of an earlier export would stay for ever."""
    for cache in file.parent.glob(f"__pycache__/{glob.escape(file.stem)}.*.nb[ic]"):
        with contextlib.suppress(OSError):
            cache.unlink()


def _set_aside(file: Path) -> None:
    stems = (f"{file.stem}_previous" + f"_{count}" * (count > 1) for count in itertools.count(1))
    place = next(path for path in map(file.with_stem, stems) if not os.path.lexists(path))
    try:
        file.rename(place)
    except OSError as error:
        raise RunError(f"Cannot move your {file} to {place.name}: {error.strerror}.") from error
    logging.getLogger("numsearch").warning(
        "%s was not as the run wrote it. Your version is now %s.", file, place
    )


def write_problem(path: Path) -> None:
    if path.suffix != ".py":
        raise InputError(f"A problem file ends in .py, and {path} does not. Try {path}.py.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(TEMPLATE)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another name.") from error


def write_whole(path: Path, text: str) -> None:
    """Replace a file in one step, so that a failed write leaves the old one."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_bytes(_encoded(text))
        draft.replace(path)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise RunError(f"Cannot write {path}: {error.strerror}.") from error


def _encoded(text: str) -> bytes:
    return text.encode(errors="replace")
