"""What a candidate may use."""

from dataclasses import dataclass
from typing import Any

MB = 1 << 20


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
    forks: bool = False
    """It may copy itself, as a `multiprocessing` pool does."""
    commands: bool = False
    """Its source is not loaded. Its driver may run any program that it can read, or that it has built."""
    profiled: bool = False
    """It samples which of its lines is running; see `Child.profile`."""

    @property
    def spawns(self) -> bool:
        return self.forks or self.commands or bool(self.programs)
