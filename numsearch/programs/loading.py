"""Runs the user's own source in this process, and blames it for what it raises."""

import contextlib
import linecache
import sys
import sysconfig
import traceback
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

from numsearch.core import InputError

_NOT_THEIRS = (
    sysconfig.get_path("stdlib"),
    sysconfig.get_path("purelib"),
    str(Path(__file__).parent.parent),
    "<",
)


def load(source: str, name: str) -> ModuleType:
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = filename = f"<{name}>"
    linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
    exec(compile(source, filename, "exec"), vars(module))
    return module


@contextlib.contextmanager
def blamed(doing: str) -> Iterator[None]:
    """Turns any error into an `InputError` that begins with `doing`."""
    try:
        yield
    except InputError:
        raise
    except ModuleNotFoundError as error:
        package = (error.name or str(error)).partition(".")[0]
        raise InputError(
            f"{doing} needs the package {package!r}, which is not installed ({error})."
        ) from error
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)[2:]
        theirs = [frame for frame in frames if not frame.filename.startswith(_NOT_THEIRS)]
        place = "".join(f"\n  {Path(f.filename).name}, line {f.lineno}: {f.line}" for f in theirs[-1:])
        raise InputError(f"{doing} raised {type(error).__name__}: {str(error)[:1000]}{place}") from error
