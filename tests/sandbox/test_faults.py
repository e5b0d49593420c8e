"""A bad candidate ends as a failure with its reason, and leaves nothing behind."""

import os
import shutil
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import numsearch
from numsearch.core import ProgramFailed, Proposal, RunError
from numsearch.engine.store import Store
from numsearch.sandbox import client
from numsearch.sandbox.client import Sandbox
from numsearch.sandbox.launchers import ForkServer, Subprocesses, confinement_obstacle
from numsearch.sandbox.policy import MB, Policy
from tests import toy

confined = pytest.mark.skipif(confinement_obstacle() is not None, reason="this kernel cannot confine")

FAULTS = {
    "crash": "import ctypes; ctypes.string_at(0)",
    "exit": "import os; os._exit(3)",
    "memory": "bytearray(4 << 30)",
    "output": "while True: print('x' * 1000)",
    "scratch": "for n in range(100): open(str(n), 'wb').write(bytes(1 << 20))",
    "import": "__import__('mpmath')",
    "answer": "return object()",
    "error": "raise KeyError('lost')",
}


def program(body, name="f"):
    return f"def {name}(*args):\n    " + body.replace("\n", "\n    ") + "\n"


def failure_of(sandbox, body):
    with pytest.raises(ProgramFailed) as caught, sandbox.start(program(body)) as child:
        child.call("f")
    return caught.value.failure


def processes_in(folder):
    """Those whose working directory is, or was, inside the folder."""
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        try:
            found += [int(link.parent.name)] * os.readlink(link).startswith(str(folder))
        except OSError:
            continue
    return found


@pytest.fixture(scope="module")
def sandbox():
    with Sandbox(Policy(memory=256 * MB, scratch=8 * MB, imports=("numpy",))) as sandbox:
        yield sandbox


@confined
@pytest.mark.parametrize("kind", FAULTS)
def test_each_fault_has_its_kind_and_spares_the_next_child(sandbox, kind):
    assert failure_of(sandbox, FAULTS[kind]).kind == kind
    with sandbox.start(program("return args[0] + 1")) as child:
        assert child.call("f", 1) == 2


def test_sys_exit_is_a_failure(sandbox):
    assert failure_of(sandbox, "import sys; sys.exit(0)").kind == "exit"


def test_a_traceback_shows_the_programs_line_and_no_path(sandbox):
    detail = failure_of(sandbox, "import numpy\nnumpy.linalg.inv([[0.0]])").detail
    assert "numpy.linalg.inv([[0.0]])" in detail and "Singular" in detail
    assert sys.prefix not in detail


@pytest.mark.parametrize(
    "junk", [r"b'\xff' * 8", r"b'\x01' + bytes(7) + b'\xc1'", r"b'\x01' + bytes(7) + b'\x05'"]
)
@confined
def test_junk_on_the_channel_is_a_failure(sandbox, junk):
    assert failure_of(sandbox, f"import os; os.write(3, {junk})").kind == "answer"


@pytest.mark.parametrize("body", ["while True: pass", "import time; time.sleep(3600)"])
def test_the_time_limit_ends_a_child(body):
    with Sandbox(Policy(seconds=1.5, imports=())) as sandbox:
        assert failure_of(sandbox, body).kind == "timeout"


BURN = "import time\nwhile time.process_time() < args[0]: pass"


@confined
@pytest.mark.slow
def test_waiting_for_a_core_is_not_counted_and_the_total_holds_every_child():
    """Six children share one core, so each takes three times its limit in wall time."""

    def burn(_):
        with sandbox.start(program(BURN), core=min(os.sched_getaffinity(0))) as child:
            child.call("f", 0.2)
            return child.slept_seconds()

    with Sandbox(Policy(seconds=0.4, imports=())) as sandbox, ThreadPoolExecutor(6) as pool:
        assert min(pool.map(burn, range(6))) == 0
        assert 6 * 0.2 <= sandbox.processor_seconds < 6 * 0.4


@confined
@pytest.mark.parametrize("loop", ["while :; do :; done", "while :; do /bin/sh -c :; done"])
def test_the_time_of_a_childs_children_counts(loop):
    with Sandbox(Policy(seconds=0.5, imports=(), programs=("/bin/sh",))) as sandbox:
        failure = failure_of(sandbox, f"import os; os.system({loop!r})")
        assert failure.detail == "it ran for more than 0.5 s"
        assert sandbox.processor_seconds > 0.25


def test_what_a_child_printed_can_be_read_while_it_runs_and_after(sandbox):
    with sandbox.start(program("import sys; print(args[0]); print(1 / args[0], file=sys.stderr)")) as child:
        child.call("f", 2)
        assert sorted(child.printed().split()) == ["0.5", "2"]
        with pytest.raises(ProgramFailed):
            child.call("f", 0)
    assert sorted(child.printed().split()) == ["0", "0.5", "2"]


@confined
def test_no_process_can_start_unless_the_problem_names_a_program(sandbox):
    failure = failure_of(sandbox, "import os\nfor _ in range(20):\n    if os.fork() == 0: os._exit(0)")
    assert "PermissionError" in failure.detail


@confined
def test_many_processes_fail_and_none_is_left(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    sleep = shutil.which("sleep")
    body = (
        f"import subprocess\nall = [subprocess.Popen([{sleep!r}, '600']) for _ in range(30)]\nall[0].wait()"
    )
    with Sandbox(Policy(imports=(), programs=(sleep,))) as sandbox:
        assert failure_of(sandbox, body).kind == "processes"
        assert len(processes_in(tmp_path)) == 1  # The server.
    assert not processes_in(tmp_path) and not list(tmp_path.iterdir())


@confined
@pytest.mark.slow
def test_a_run_goes_on_past_every_fault(tmp_path):
    sources = [program(body, "guess") for body in FAULTS.values()]
    sources += [
        program("return float('nan')", "guess"),
        "import flint",
        "def guess(:",
        program("return 3 * args[0]", "guess"),
    ]

    class Scripted:
        def propose(self, attempt):
            return Proposal(sources.pop(0))

    count = len(sources)
    result = numsearch.search(
        toy.problem(), out=tmp_path, iterations=count, workers=1, proposer=Scripted(), memory=256
    )
    with Store(tmp_path) as store:
        failures = [node.failure for node in store.nodes()[1:]]
    # A hundred megabytes fit in the default scratch space, so that program fails only by returning None.
    assert failures == [
        *("answer" if kind == "scratch" else kind for kind in FAULTS),
        "answer",
        "import",
        "syntax",
        None,
    ]
    assert result.best == count


@confined
def test_the_server_ends_quietly_when_a_request_was_withdrawn(tmp_path, capfd):
    server, (ours, theirs) = ForkServer(Policy(), tmp_path), socket.socketpair()
    with ours, theirs, open(os.devnull, "wb") as output, pytest.raises(RunError):
        server.launch(tmp_path / "removed", None, theirs, output)
    server.close()
    assert capfd.readouterr().err == ""


def test_children_can_be_ended_from_another_thread(sandbox):
    with sandbox.start("import time; f = time.sleep") as child, ThreadPoolExecutor(1) as pool:
        sleeping = pool.submit(child.call, "f", 3600)
        sandbox.end_children()
        assert sleeping.exception().failure.detail == "the search's time was up"
    assert failure_of(sandbox, FAULTS["exit"]).kind == "exit"


@confined
def test_the_profile_finds_the_slow_line_even_after_a_timeout():
    with Sandbox(Policy(seconds=0.5, imports=(), profiled=True)) as sandbox:
        source = program("sum(range(100))\nwhile sum(range(100_000)): pass")
        with pytest.raises(ProgramFailed), sandbox.start(source) as child:
            child.call("f")
        assert child.profile()[3] > 0.9


@confined
def test_the_profile_leaves_out_the_import_and_compiling():
    with Sandbox(Policy(profiled=True)) as sandbox:
        source = program("import numba\nnumba.njit(lambda x: x**2.5)(2)\nfor _ in range(10**7): pass")
        with sandbox.start(source + "\nsum(range(10**7))") as child:
            child.call("f")
            assert child.profile()[4] > 0.5


@pytest.mark.slow
def test_off_linux_a_subprocess_keeps_the_time_limit(monkeypatch):
    monkeypatch.setattr(client, "ForkServer", lambda policy, _: Subprocesses(policy))
    with Sandbox(Policy(seconds=60)) as sandbox:
        with sandbox.start(program("return args")) as child:
            assert child.call("f", 1, 2j) == (1, 2j)
        assert failure_of(sandbox, FAULTS["exit"]).kind == "exit"
    with Sandbox(Policy(seconds=1)) as sandbox:
        assert failure_of(sandbox, "while True: pass").kind == "timeout"
