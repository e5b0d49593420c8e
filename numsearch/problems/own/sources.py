"""The files behind a user's problem: running the problem file, and finding what it rests on."""

import contextlib
import os
import re
import shutil
import sys
import threading
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import fields
from pathlib import Path
from types import ModuleType

from numsearch.core import InputError, Problem, suggestion
from numsearch.programs.source import imported_modules, is_standard, parse, read_program
from numsearch.scorers.own.wording import users_traceback

_MODULE = "numsearch_problem"
_one_at_a_time = threading.Lock()
_loading = ContextVar("loading", default=False)


@contextlib.contextmanager
def loaded(path: Path) -> Iterator[Problem]:
    """Run a problem file from its own folder, as Python would a script, and give its problem.

    Afterwards Python forgets the file and the modules beside it. So a later load sees any edit, and their
    functions go to a cluster by value.
    """
    refuse_while_loading()
    source = read_program(path)
    with _one_at_a_time, _module_for(path) as module:
        token = _loading.set(True)
        try:
            with contextlib.chdir(path.parent), contextlib.redirect_stdout(sys.stderr):
                exec(compile(source, path, "exec"), module.__dict__)
        except (Exception, SystemExit) as error:
            raise InputError(f"The problem file fails:\n{users_traceback(error)}{_hint(error)}") from error
        finally:
            _loading.reset(token)
        yield _problem_in(module, path)


def refuse_while_loading() -> None:
    if _loading.get():
        raise InputError('A problem file must not start a search, except under `if __name__ == "__main__":`.')


@contextlib.contextmanager
def _module_for(path: Path) -> Iterator[ModuleType]:
    known = set(sys.modules)
    module = sys.modules[_MODULE] = ModuleType(_MODULE)
    module.__file__ = str(path)
    sys.path.insert(0, str(path.parent))
    try:
        yield module
    finally:
        sys.path.remove(str(path.parent))
        for name in set(sys.modules) - known:
            top = name.partition(".")[0]
            if name == _MODULE or (top not in known and _local_module(top, path.parent)):
                del sys.modules[name]


def _hint(error: BaseException) -> str:
    unknown = re.match(r"Problem\.__init__\(\) got an unexpected keyword argument '(\w+)'$", str(error))
    return f". {suggestion(unknown[1], (item.name for item in fields(Problem)))}" if unknown else ""


def _problem_in(module: ModuleType, path: Path) -> Problem:
    found = {name: value for name, value in vars(module).items() if isinstance(value, Problem)}
    if "problem" in found or len(found) == 1:
        return found.get("problem") or next(iter(found.values()))
    has = f"several problems ({', '.join(found)})" if found else "no problem"
    raise InputError(
        f"{path} defines {has}. End it with `problem = numsearch.Problem(...)`; `numsearch new` shows how."
    )


def imports_of(source: str, folder: Path) -> dict[str, Path | None]:
    """The packages that a program imports, also through the user's own modules, each with its path."""
    found: dict[str, Path | None] = {}
    waiting = [source]
    while waiting:
        with contextlib.suppress(SyntaxError, ValueError):
            for module in imported_modules(parse(waiting.pop())):
                name = module.partition(".")[0]
                if name not in (*found, "", "numsearch") and not is_standard(name):
                    found[name] = path = _local_module(name, folder)
                    waiting += [read_program(file) for file in files_in(path) if file.suffix == ".py"]
    return found


def find_program(name: str, folder: Path) -> str:
    """The name as it stands if the program lies in the problem's folder, or else its path."""
    local = shutil.which(folder / name)
    found = local or shutil.which(name)
    if found is None:
        raise InputError(f"`programs` names {name!r}, but no such executable is in {folder} or on the PATH.")
    return name if local and os.pardir not in Path(name).parts else os.path.abspath(found)


def _local_module(name: str, folder: Path) -> Path | None:
    if (folder / name / "__init__.py").is_file():
        return folder / name
    return folder / f"{name}.py" if (folder / f"{name}.py").is_file() else None


def files_in(path: Path | None) -> list[Path]:
    if path is None or not path.is_dir():
        return [] if path is None else [path]
    return sorted(file for file in path.rglob("*") if file.is_file() and "__pycache__" not in file.parts)
