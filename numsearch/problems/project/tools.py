"""The compilers, interpreters and environments that a project's commands may use, as this shell has them."""

import configparser
import os
import re
import shutil
import site
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from numsearch.problems.project.layout import is_environment

_SYSTEM = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store", "/dev/random", "/proc/stat"),
    *("/etc/alternatives", "/etc/ld.so.conf", "/etc/ld.so.conf.d", "/etc/passwd", "/etc/group"),
    *("/etc/fonts", "/etc/matplotlibrc", "/etc/R", "/etc/perl", "/etc/ssl/openssl.cnf"),
)
_BESIDE_BIN = ("bin", "lib", "lib64", "libexec", "include")
_SEARCH_PATHS = """
    PATH LD_LIBRARY_PATH LIBRARY_PATH CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH PKG_CONFIG_PATH
    CMAKE_PREFIX_PATH JAVA_HOME MKLROOT
    PYTHONPATH R_LIBS R_LIBS_USER JULIA_DEPOT_PATH VIRTUAL_ENV CONDA_PREFIX PYENV_ROOT RUSTUP_HOME
""".split()  # noqa: SIM905
# Where these tools look if their variable is not set. In the sandbox, the home folder is another.
_UNDER_HOME = {"RUSTUP_HOME": ".rustup", "PYENV_ROOT": ".pyenv"}
_BUILD_SETTINGS = "CC CXX FC F77 F90 CFLAGS CXXFLAGS CPPFLAGS FFLAGS FCFLAGS LDFLAGS PYENV_VERSION".split()  # noqa: SIM905


def variables(folder: Path, edited: Iterable[str]) -> dict[str, str]:
    """Named ones only, so that no key gets through. `<scratch>` stands for the sandbox's folder."""
    given = {name: os.environ[name] for name in _BUILD_SETTINGS if name in os.environ}
    given |= {name: os.pathsep.join(map(str, paths)) for name in _SEARCH_PATHS if (paths := _entries(name))}
    # After `pip install -e`, an edited package would otherwise be imported from the user's own folder.
    roots = dict.fromkeys(str(root) for name in edited for root in _import_root(folder, name))
    search = ["<scratch>/site", *roots, *map(str, _entries("PYTHONPATH"))]
    return given | {"PYTHONPATH": os.pathsep.join(search), "PYTHONUSERBASE": site.getuserbase()}


def readable(folder: Path, commands: Iterable[str]) -> set[Path]:
    """Never the home folder or the project's as a whole, and nothing that holds either."""
    programs = (shutil.which(word) for command in commands for word in re.findall(r"[\w./+-]+", command))
    bins = {*_entries("PATH"), *(Path(path).resolve().parent for path in (*programs, sys.executable) if path)}
    prefixes = {
        Path(sys.prefix),
        *(place.parent for place in bins),
        *filter(is_environment, folder.glob("*")),
    }
    paths = {Path(site.getusersitepackages()), *(path for name in _SEARCH_PATHS for path in _entries(name))}
    paths.update(bins, (path for prefix in prefixes for path in _installation(prefix)))
    private = (folder, Path.home().resolve())
    kept = {path for path in map(Path.resolve, paths) if not any(p.is_relative_to(path) for p in private)}
    system = {*map(Path, _SYSTEM), *Path("/etc").glob("python3*"), *Path("/etc").glob("java*")}
    return system | {path for path in kept if not path.is_relative_to(folder)}


def _entries(variable: str) -> list[Path]:
    usual = str(Path.home() / _UNDER_HOME[variable]) if variable in _UNDER_HOME else ""
    entries = os.environ.get(variable, usual).split(os.pathsep)
    return [Path(os.path.abspath(entry)) for entry in entries if entry]


def _installation(prefix: Path) -> Iterator[Path]:
    """Only parts of a prefix such as ~/.local or ~/.cargo, where keys may lie too."""
    if is_environment(prefix) or os.path.isdir(prefix / "shims"):
        yield prefix
    yield from (prefix / name for name in _BESIDE_BIN)
    settings = configparser.ConfigParser(interpolation=None)
    if os.path.isfile(prefix / "pyvenv.cfg"):
        settings.read_string("[venv]\n" + (prefix / "pyvenv.cfg").read_text(encoding="utf-8"))
        base = Path(settings["venv"].get("home", "/usr/bin")).parent
        yield from (base / name for name in _BESIDE_BIN)


def _import_root(folder: Path, name: str) -> Iterator[Path]:
    """The folder from which a file's package is imported, if it lies in one."""
    packages = [up for up in Path(name).parents[:-1] if (folder / up / "__init__.py").exists()]
    if packages:
        yield folder / packages[-1].parent
