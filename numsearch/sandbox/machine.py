"""Which of the kernel's guards this machine offers."""

import functools
import sys
from dataclasses import dataclass

_LANDLOCK_CURE = "It comes with Linux 5.13 or later, where the boot option lsm= includes landlock"
_SECCOMP_CURE = "Install the package libseccomp2 (Debian, Ubuntu) or libseccomp (RHEL, conda-forge)"


@dataclass(frozen=True)
class Guards:
    landlock: int
    """The version of its interface, or 0 if there is none."""
    seccomp: bool

    def gaps(self) -> list[tuple[str, str]]:
        """For each missing guard, what that leaves open, and the cure."""
        if sys.platform != "linux":
            return [("this is not Linux, so a candidate has all your rights", "Use Linux, or a Linux VM")]
        files = "this kernel offers no Landlock, so a candidate can read and write your files and keys"
        calls = "libseccomp is missing, so a candidate can use the network and start processes"
        return [(files, _LANDLOCK_CURE)] * (not self.landlock) + [(calls, _SECCOMP_CURE)] * (not self.seccomp)


@functools.cache
def guards() -> Guards:
    return Guards(_landlock_version(), _has_seccomp()) if sys.platform == "linux" else Guards(0, False)


def _landlock_version() -> int:
    import py_landlock

    try:
        return int(py_landlock.get_abi_version())
    except py_landlock.LandlockError:
        return 0


def _has_seccomp() -> bool:
    try:
        import pyseccomp  # noqa: F401
    except RuntimeError:
        return False
    return True
