"""What a candidate may use."""

import os
import re
from dataclasses import dataclass, replace
from typing import Any, Self

MB = 1 << 20
_POOL = re.compile(r"^[^#\n]*\b(multiprocessing|ProcessPoolExecutor)\b", re.MULTILINE)


def uses_pool(source: str) -> bool:
    return _POOL.search(source) is not None


@dataclass(frozen=True)
class Policy:
    """Plain values only: it is sent to the fork server, whose memory every candidate inherits."""

    seconds: float = 60.0
    """For one child over all its calls: processor time with its descendants', plus time spent asleep."""
    memory: int = 2048 * MB
    """The address space that a child may add to what it inherits."""
    output: int = 1 * MB
    scratch: int = 256 * MB
    scratch_files: int = 2000
    processes: int = 16
    """At once, where it `spawns`; otherwise a child cannot start a process at all."""
    imports: tuple[str, ...] = ("numpy", "scipy", "numba")
    library: tuple[str, ...] = ()
    warm_calls: tuple[tuple[str, str, tuple[Any, ...]], ...] = ()
    """The (module, name, args) of library calls to make before any child starts, which compiles them."""
    files: tuple[str, ...] = ()
    programs: tuple[str, ...] = ()
    links: tuple[tuple[str, str], ...] = ()
    """The (relative name, target) of links in each scratch folder, so that relative paths work there."""
    variables: tuple[str, ...] = ()
    """The names of further environment variables to pass on. Their values are masked in what it says."""
    forks: bool = False
    """It may copy itself, as a `multiprocessing` pool does."""
    commands: bool = False
    """Its source is not loaded. Its driver may run any program that it can read, or that it has built."""
    compiles: bool = True
    """Its programs are likely to use Numba, so the server loads that once for all of them."""
    profiled: bool = False
    """It samples which of its lines is running; see `Child.profile`."""

    @property
    def spawns(self) -> bool:
        return self.forks or self.commands or bool(self.programs)

    def suited_to(self, seed: str) -> Self:
        """With the room that a build needs, or a pool if the seed uses one: by default a worker a core."""
        processes = self.processes + 4 * (os.cpu_count() or 1)
        if self.commands:
            return replace(self, processes=4 * processes, scratch=4096 * MB, scratch_files=50_000)
        suited = replace(self, compiles=bool(self.library) or "numba" in seed)
        return replace(suited, processes=processes, forks=True) if uses_pool(seed) else suited
