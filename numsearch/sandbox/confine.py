"""Landlock, seccomp and rlimits, or as many as the machine has. None needs root or a user namespace.

Landlock guards files. It lets UDP, Unix sockets and chmod through, which seccomp stops. All that can be is
prepared once, in the server.
"""

import ctypes
import os
import resource
from collections.abc import Sequence
from pathlib import Path

import py_landlock as landlock
from py_landlock import AccessFs
from py_landlock.prctl import set_no_new_privs

from numsearch.sandbox.machine import Guards
from numsearch.sandbox.policy import Policy

_READ = AccessFs.READ_FILE | AccessFs.READ_DIR
_FILE_RIGHTS = AccessFs.READ_FILE | AccessFs.WRITE_FILE | AccessFs.EXECUTE | AccessFs.TRUNCATE
_SCRATCH = (
    _READ
    | AccessFs.WRITE_FILE
    | AccessFs.TRUNCATE
    | AccessFs.MAKE_REG
    | AccessFs.MAKE_DIR
    | AccessFs.REMOVE_FILE
    | AccessFs.REMOVE_DIR
    | AccessFs.REFER
)
# The file rights known to Landlock's ABI versions 1, 2, 3, 4, and 5 or later.
_KNOWN_RIGHTS = ((1 << 13) - 1, (1 << 14) - 1, (1 << 15) - 1, (1 << 15) - 1, (1 << 16) - 1)
_SIGNAL_SCOPE_ABI = 6
_BUILDING = AccessFs.EXECUTE | AccessFs.MAKE_SYM | AccessFs.MAKE_FIFO
_OPEN_FILES, _OPEN_FILES_WITH_PROCESSES = 128, 1024
_THREADS_A_PROCESS = 16

prctl = ctypes.CDLL(None, use_errno=True).prctl


class Confinement:
    """Made in the server, entered by each child."""

    def __init__(
        self, policy: Policy, guards: Guards, readable: Sequence[str], listable: Sequence[str]
    ) -> None:
        self._policy = policy
        # Each rule holds a descriptor open, and a conda environment has thousands of shared libraries.
        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        self._files = _FileRules(policy, guards.landlock, readable, listable) if guards.landlock else None
        self._calls = None
        if guards.seccomp:
            from numsearch.sandbox.calls import CallFilter  # It cannot be imported without libseccomp.

            scoped = guards.landlock >= _SIGNAL_SCOPE_ABI
            self._calls = CallFilter(policy, guards_files=bool(guards.landlock), guards_signals=scoped)

    def ruleset(self, scratch: str) -> int | None:
        """A descriptor for one child's file rules. Filling it in the server spares the child page faults."""
        return self._files.ruleset(scratch) if self._files else None

    def enter(self, ruleset: int | None, last_descriptor: int) -> int | None:
        """Confine this process for good, and close every descriptor above the channel's.

        Returns what `CallFilter.install` does.
        """
        policy = self._policy
        inherited = int(Path("/proc/self/statm").read_bytes().split()[0]) * resource.getpagesize()
        # The kernel counts all of a user's tasks, so this only backs up the coordinator's own count.
        tasks = int(Path("/proc/loadavg").read_bytes().split()[3].partition(b"/")[2])
        set_no_new_privs()
        if self._files and ruleset is not None:
            self._files.enter(ruleset)
        os.closerange(4, last_descriptor + _OPEN_FILES)
        for kind, limit in (
            (resource.RLIMIT_AS, inherited + policy.memory),
            (resource.RLIMIT_FSIZE, policy.scratch),
            (resource.RLIMIT_NPROC, tasks + _THREADS_A_PROCESS * policy.processes),
            (resource.RLIMIT_NOFILE, _OPEN_FILES_WITH_PROCESSES if policy.spawns else _OPEN_FILES),
            (resource.RLIMIT_CORE, 0),
        ):
            ceiling = resource.getrlimit(kind)[1]
            value = limit if ceiling == resource.RLIM_INFINITY else min(limit, ceiling)
            resource.setrlimit(kind, (value, value))
        return self._calls.install() if self._calls else None


class _FileRules:
    def __init__(self, policy: Policy, abi: int, readable: Sequence[str], listable: Sequence[str]) -> None:
        self._known = _KNOWN_RIGHTS[min(abi, len(_KNOWN_RIGHTS)) - 1]
        self._scope = int(landlock.Scope.SIGNAL) if abi >= _SIGNAL_SCOPE_ABI else 0
        self._scratch = _SCRATCH | _BUILDING if policy.commands else _SCRATCH
        reading = _READ | AccessFs.EXECUTE if policy.commands else _READ
        grants = [(path, reading) for path in readable] + [(path, AccessFs.READ_DIR) for path in listable]
        grants.append((os.devnull, AccessFs.READ_FILE | AccessFs.WRITE_FILE | AccessFs.TRUNCATE))
        grants += [(path, AccessFs.READ_FILE | AccessFs.EXECUTE) for path in _executables(policy.programs)]
        self._rules = [self._rule(path, rights) for path, rights in grants]

    def ruleset(self, scratch: str) -> int:
        ruleset = landlock.create_ruleset(landlock.RulesetAttr(self._known, 0, self._scope))
        own = self._rule(scratch, self._scratch)
        for rule in (*self._rules, own):
            landlock.add_rule(ruleset, rule)
        os.close(own.parent_fd)
        return ruleset

    def enter(self, ruleset: int) -> None:
        # Libraries that control threads, as scikit-learn's does, find BLAS in their own process's map.
        landlock.add_rule(landlock.RulesetFd(ruleset), self._rule("/proc/self/maps", _READ))
        landlock.restrict_self(landlock.RulesetFd(ruleset), None)

    def _rule(self, path: str, rights: AccessFs) -> landlock.PathBeneathAttr:
        usable = rights if os.path.isdir(path) else rights & _FILE_RIGHTS
        return landlock.PathBeneathAttr(usable & self._known, os.open(path, os.O_PATH))


def _executables(programs: Sequence[str]) -> list[str]:
    """The programs, the interpreters that those which are scripts name, and the dynamic loader."""
    found = list(programs)
    for program in programs:
        with open(program, "rb") as file:
            first = file.readline(256)
        if first.startswith(b"#!"):
            found += [os.fsdecode(word) for word in first[2:].split()[:1] if os.path.exists(word)]
    if programs:
        found += [str(path) for folder in ("/lib", "/lib64") for path in Path(folder).glob("ld-*.so*")]
    return found
