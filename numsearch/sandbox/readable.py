"""The paths that a candidate may read.

Reference values lie inside site-packages or the checkout, so neither root is ever allowed whole: only
the single, resolved folders of the packages that the policy names, and of what those require.
"""

import functools
import sys
import sysconfig
import zoneinfo
from collections.abc import Iterator
from importlib import metadata, util
from pathlib import Path

from packaging.requirements import Requirement

from numsearch.sandbox.policy import Policy

_ALWAYS = ("numpy", "scipy", "numba")
_FOR_DEVELOPERS = ("test", "dev", "doc", "lint", "bench", "example", "build", "all", "full", "complete")
_PACKAGE_ROOTS = {"site-packages", "dist-packages"}
_SYSTEM_FILES = (
    "/etc/ld.so.cache",
    "/etc/localtime",
    "/dev/urandom",
    "/dev/zero",
    "/proc/cpuinfo",
    "/proc/meminfo",
    "/sys/devices/system/cpu",
)


def readable_paths(policy: Policy) -> list[str]:
    """Existing files and folders, resolved."""
    paths = {*_standard_library(), *_system_libraries(), *map(Path, (*_SYSTEM_FILES, *policy.files))}
    paths.update(map(Path, zoneinfo.TZPATH), _import_locations("tzdata"))
    for package in {*_ALWAYS, *policy.imports}:
        paths.update(_package_paths(package))
    if policy.library:
        paths.update(_import_locations("numsearch.seeds"))
    return sorted({str(path.resolve()) for path in paths if path.exists()})


def listable_paths() -> list[str]:
    """Folders whose names, not contents, an import has to see."""
    roots = {
        sysconfig.get_path("stdlib"),
        *(entry for entry in sys.path if Path(entry).name in _PACKAGE_ROOTS),
    }
    return sorted(root for root in roots if Path(root).is_dir())


def _standard_library() -> Iterator[Path]:
    for entry in Path(sysconfig.get_path("stdlib")).iterdir():
        if entry.name not in _PACKAGE_ROOTS:
            yield entry


def _system_libraries() -> Iterator[Path]:
    """Shared libraries. A folder that also holds Python packages is allowed file by file."""
    yield from (Path("/usr/lib") / name for name in (sysconfig.get_config_var("MULTIARCH"), "locale") if name)
    for folder in {Path("/usr/lib64"), Path("/usr/lib"), Path(sys.base_prefix) / "lib"}:
        if any(folder.glob("python*")):
            yield from folder.glob("*.so*")
        else:
            yield folder


@functools.cache
def _owners() -> dict[str, list[str]]:
    return dict(metadata.packages_distributions())


@functools.cache
def _package_paths(package: str) -> frozenset[Path]:
    paths = set(_import_locations(package))
    seen: set[str] = set()
    waiting = [package] if _installed(package) else list(_owners().get(package, ()))
    # A package may load optional parts, as cvxpy does its solvers. Those of scipy would bring in mpmath.
    with_extras = set() if package in _ALWAYS else set(waiting)
    while waiting:
        name = waiting.pop()
        if name in seen or name == "numsearch" or not _installed(name):
            continue
        seen.add(name)
        distribution = metadata.distribution(name)
        record = distribution.read_text("RECORD") or ""
        tops = {line.partition(",")[0].partition("/")[0] for line in record.splitlines()}
        paths.update(
            Path(str(distribution.locate_file(top))) for top in tops - {"", ".", "..", "__pycache__"}
        )
        paths.update(_import_locations(name) if name.isidentifier() else ())
        offered = (distribution.metadata.get_all("Provides-Extra") or ()) if name in with_extras else ()
        extras = ["", *(extra for extra in offered if not extra.startswith(_FOR_DEVELOPERS))]
        for needed in map(Requirement, distribution.requires or ()):
            if needed.marker is None or any(needed.marker.evaluate({"extra": extra}) for extra in extras):
                waiting.append(needed.name)
    return frozenset(paths)


def _installed(distribution: str) -> bool:
    return next(iter(metadata.distributions(name=distribution)), None) is not None


def _import_locations(package: str) -> list[Path]:
    spec = util.find_spec(package) if package != "numsearch" else None
    if spec is None:
        return []
    return [Path(place) for place in spec.submodule_search_locations or [spec.origin or ""] if place]
