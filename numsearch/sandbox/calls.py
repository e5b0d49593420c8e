"""The seccomp filter: a short list of system calls is allowed, and the rest are refused."""

import ctypes
import errno
import fcntl
import os
import resource
import socket
import tempfile
import termios

import pyseccomp as seccomp

from numsearch.sandbox.policy import Policy

_ALLOWED_CALLS = """
    read write readv writev pread64 pwrite64 lseek close close_range dup dup2 dup3 pipe pipe2 sendfile
    fstat stat lstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink readlinkat
    getdents getdents64 getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2
    ftruncate flock fsync fdatasync fadvise64 umask
    mmap munmap mremap mprotect madvise msync brk mbind get_mempolicy membarrier
    futex set_robust_list set_tid_address rseq arch_prctl sched_yield sched_getaffinity getcpu
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigsuspend rt_sigtimedwait sigaltstack restart_syscall
    alarm setitimer getitimer pause nanosleep clock_nanosleep clock_gettime clock_getres gettimeofday time
    times getrusage getrlimit sysinfo uname getrandom
    getpid getppid gettid getpgrp getuid geteuid getgid getegid getgroups getresuid getresgid
    poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd2
    recvfrom sendto wait4 waitid exit exit_group
""".split()  # noqa: SIM905
_CLONE_THREAD = 0x10000
_CLONE_NAMESPACES = 0x7E020000
# What shells, compilers and other languages' runtimes add. Landlock guards those that name a file.
_TOOL_CALLS = """
    creat link linkat symlink symlinkat mknod mknodat fallocate copy_file_range splice memfd_create
    getpgid getsid getpriority sched_getparam sched_getscheduler sched_get_priority_max sched_get_priority_min
    getpeername getsockname getsockopt
    mincore set_mempolicy rt_sigpending timer_create timer_settime timer_delete timerfd_create timerfd_settime
""".split()  # noqa: SIM905
_ATTRIBUTE_CALLS = [f"{form}{verb}xattr" for form in ("", "l", "f") for verb in ("get", "set", "list")]
DELEGATED_CALLS = ("chmod", "fchmod", "fchmodat", "utimensat", "kill")
"""A filter cannot see what these act on, so `steward` makes them for a child that starts processes."""
_SOCKET_TYPE = 0xF
# From linux/seccomp.h.
_SET_FILTER, _NEW_LISTENER = 1, 8


class _Compiled(ctypes.Structure):
    """The kernel's `sock_fprog`."""

    _fields_ = (("instructions", ctypes.c_ushort), ("code", ctypes.c_char_p))


def call_number(name: str) -> int:
    """Negative if this processor lacks the call, as Arm does the oldest."""
    return int(seccomp.resolve_syscall(seccomp.Arch.NATIVE, name))


class CallFilter:
    """Compiled once. `SyscallFilter.load` would do so in every child, which is a tenth of a child's cost."""

    def __init__(self, policy: Policy, *, guards_files: bool, guards_signals: bool) -> None:
        self._rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))
        self._delegates = policy.spawns and guards_files
        self._allow_computing()
        if policy.spawns:
            self._allow_processes(policy)
        else:
            self._allow("clone", seccomp.Arg(0, seccomp.MASKED_EQ, _CLONE_THREAD, _CLONE_THREAD))
        if guards_signals:
            for name in ("tgkill",) if policy.spawns else ("tgkill", "kill"):
                self._allow(name)
        with tempfile.TemporaryFile() as file:
            self._rules.export_bpf(file)
            file.seek(0)
            code = file.read()
        self._compiled = _Compiled(len(code) // 8, code)
        self._syscall = ctypes.CDLL(None, use_errno=True).syscall
        self._seccomp = call_number("seccomp")

    def install(self) -> int | None:
        """Bind this process for good. Returns the descriptor on which delegated calls arrive, if any."""
        if self._delegates and (listener := self._install(_NEW_LISTENER)) >= 0:
            return listener
        # Some containers hold the only listener that a process may have. Delegated calls then fail.
        if self._install(0) < 0:
            raise OSError(ctypes.get_errno(), "the kernel refused the seccomp filter")
        return None

    def _install(self, flags: int) -> int:
        return int(self._syscall(self._seccomp, _SET_FILTER, flags, ctypes.byref(self._compiled)))

    def _answer(self, action: int, name: str, *conditions: seccomp.Arg) -> None:
        if call_number(name) >= 0:
            self._rules.add_rule(action, name, *conditions)

    def _allow(self, name: str, *conditions: seccomp.Arg) -> None:
        self._answer(seccomp.ALLOW, name, *conditions)

    def _allow_computing(self) -> None:
        for name in _ALLOWED_CALLS:
            self._allow(name)
        # Before its third version, Landlock lets a read-only open truncate the file.
        for name, flags in (("open", 1), ("openat", 2)):
            for mask, value in ((os.O_TRUNC, 0), (os.O_ACCMODE, os.O_WRONLY), (os.O_ACCMODE, os.O_RDWR)):
                self._allow(name, seccomp.Arg(flags, seccomp.MASKED_EQ, mask, value))
        # Other requests can change a readable file's attributes, or aim signals at another process.
        for request in (
            termios.TCGETS,
            termios.TIOCGWINSZ,
            termios.FIOCLEX,
            termios.FIONCLEX,
            termios.FIONBIO,
        ):
            self._allow("ioctl", seccomp.Arg(1, seccomp.EQ, request))
        self._allow("fcntl", seccomp.Arg(1, seccomp.LE, fcntl.F_SETLKW))  # Descriptors' flags, and locks.
        for request in (fcntl.F_DUPFD_CLOEXEC, fcntl.F_OFD_GETLK, fcntl.F_OFD_SETLK, fcntl.F_OFD_SETLKW):
            self._allow("fcntl", seccomp.Arg(1, seccomp.EQ, request))
        self._allow("prlimit64", seccomp.Arg(2, seccomp.EQ, 0))  # Reading only: root could raise its limits.
        self._allow("sched_setaffinity", seccomp.Arg(0, seccomp.EQ, 0))  # Its own. MKL's OpenMP insists.
        # The flags of clone3 are out of a filter's sight. On this error libc falls back to the older call.
        for name in ("clone3", "fchmodat2", "openat2"):
            self._answer(seccomp.ERRNO(errno.ENOSYS), name)

    def _allow_processes(self, policy: Policy) -> None:
        self._allow("clone", seccomp.Arg(0, seccomp.MASKED_EQ, _CLONE_NAMESPACES, 0))
        for name in ("fork", "vfork", "sendmsg", "recvmsg", "shutdown"):
            self._allow(name)
        if policy.programs or policy.commands:
            self._allow("execve")
        # A pair of datagram sockets could also send to other addresses.
        for kind in (socket.SOCK_STREAM, socket.SOCK_SEQPACKET):
            self._allow("socketpair", seccomp.Arg(1, seccomp.MASKED_EQ, _SOCKET_TYPE, kind))
        for name in DELEGATED_CALLS:
            self._answer(seccomp.NOTIFY if self._delegates else seccomp.ALLOW, name)
        for name in _ATTRIBUTE_CALLS:
            self._answer(seccomp.ERRNO(errno.ENOTSUP), name)
        if policy.commands:
            for name in _TOOL_CALLS:
                self._allow(name)
            own_stack = seccomp.Arg(0, seccomp.EQ, 0), seccomp.Arg(1, seccomp.EQ, resource.RLIMIT_STACK)
            self._allow("prlimit64", *own_stack)
            # These seem to work and do nothing: no process may leave the group by which all are ended.
            # posix_spawn resets the user's ids to what they already are.
            for name in ("setsid", "setpgid", "setresuid", "setresgid"):
                self._answer(seccomp.ERRNO(0), name)
