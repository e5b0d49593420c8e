"""What a candidate can and cannot reach. Every target here is a file or a listener that the test made."""

import os
import socket
from pathlib import Path

import pytest

import numsearch.scorers.special.digits
from numsearch.core import ProgramFailed
from numsearch.sandbox.client import Sandbox
from numsearch.sandbox.policy import Policy
from numsearch.sandbox.readable import readable_paths
from tests.sandbox.test_faults import confined, program

pytestmark = confined


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("user")
    (folder / "planted.txt").write_text("secret")
    (folder / "declared.txt").write_text("42")
    return folder


@pytest.fixture(scope="module")
def sandbox(folder):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OPENAI_API_KEY", "sk-planted")
        patch.setenv("LICENCE", "planted-licence")
        policy = Policy(
            files=(str(folder / "declared.txt"),),
            variables=("LICENCE",),
            library=("numsearch.seeds.special.cascade",),
        )
        with Sandbox(policy) as sandbox:
            yield sandbox


def run(sandbox, body, *args):
    with sandbox.start(program(f"import os, socket\n{body}")) as child:
        return child.call("f", *args)


def assert_blocked(sandbox, body, *args):
    with pytest.raises(ProgramFailed) as caught:
        run(sandbox, body, *args)
    assert "PermissionError" in caught.value.failure.detail


@pytest.mark.parametrize(
    "body",
    [
        "open(args[0] + '/planted.txt').read()",
        "os.listdir(args[0])",
        "open(args[0] + '/new.txt', 'w')",
        "open(args[0] + '/declared.txt', 'a')",
        "os.open(args[0] + '/declared.txt', os.O_RDONLY | os.O_TRUNC)",
        "os.truncate(args[0] + '/planted.txt', 0)",
        "os.remove(args[0] + '/planted.txt')",
        "os.rename(args[0] + '/planted.txt', 'mine')",
        "os.link(args[0] + '/planted.txt', 'mine')",
        "os.chmod(args[0] + '/planted.txt', 0o777)",
        "os.utime(args[0] + '/planted.txt', (0, 0))",
        "os.listdir('..')",
    ],
)
def test_the_users_files_are_out_of_reach(sandbox, folder, body):
    assert_blocked(sandbox, body, str(folder))
    assert {path.name: path.read_text() for path in folder.iterdir()} == {
        "planted.txt": "secret",
        "declared.txt": "42",
    }


def test_judges_and_reference_values_cannot_be_read(sandbox):
    package = Path(numsearch.__file__).parent
    data = [path for path in (package / "datasets").resolve().iterdir() if path.is_file()]
    assert data
    for path in (numsearch.scorers.special.digits.__file__, *data):
        assert_blocked(sandbox, "open(args[0]).read()", str(path))


def test_no_key_and_no_descriptor_is_inherited(sandbox):
    assert "sk-planted" not in run(sandbox, "return str(os.environ)")
    assert run(sandbox, "return [n for n in range(4, 128) if os.path.exists(n)]") == []


@pytest.mark.parametrize("kind", [socket.SOCK_STREAM, socket.SOCK_DGRAM])
def test_a_loopback_listener_cannot_be_reached(sandbox, kind):
    with socket.socket(type=kind) as listener:
        listener.bind(("127.0.0.1", 0))
        if kind == socket.SOCK_STREAM:
            listener.listen()
        assert_blocked(
            sandbox, "socket.socket(type=args[0]).connect(args[1])", int(kind), listener.getsockname()
        )


def test_a_unix_listener_cannot_be_reached(sandbox, tmp_path):
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(tmp_path / "s"))
        listener.listen()
        assert_blocked(sandbox, "socket.socket(socket.AF_UNIX).connect(args[0])", str(tmp_path / "s"))


def test_the_coordinator_cannot_be_signalled(sandbox):
    assert_blocked(sandbox, "os.kill(args[0], 0)", os.getpid())


def test_a_named_variable_is_passed_on_but_never_repeated(sandbox):
    with sandbox.start(program("import os\nprint(key := os.environ['LICENCE'])\nint(key)")) as child:
        with pytest.raises(ProgramFailed, match=r"invalid literal.*\$LICENCE"):
            child.call("f")
        assert child.printed() == "$LICENCE\n"


def test_limits_cannot_be_raised(sandbox):
    with pytest.raises(ProgramFailed, match="not allowed"):
        run(sandbox, "import resource; resource.setrlimit(resource.RLIMIT_AS, (-1, -1))")


def test_declared_files_and_scratch_space_work(sandbox, folder):
    assert run(sandbox, "return open(args[0]).read()", str(folder / "declared.txt")) == "42"
    body = "import tempfile\ntempfile.TemporaryFile().write(b'a')\nopen('kept', 'w')\nreturn os.listdir()"
    assert run(sandbox, body) == ["kept"]
    assert run(sandbox, "return os.listdir()") == []


def test_ordinary_scientific_code_works(sandbox):
    source = """
import threading
import numba, numpy as np, scipy.integrate, scipy.linalg

@numba.njit(cache=True)
def square(x):
    return x * x

def f():
    thread = threading.Thread(target=square, args=(1.0,))
    thread.start()
    thread.join()
    return scipy.integrate.quad(square, 0, 3)[0], scipy.linalg.det(2 * np.eye(2))
"""
    with sandbox.start(source) as child:
        assert child.call("f") == pytest.approx((9.0, 4.0))
        assert child.cpu_seconds() > 0


def test_a_library_can_find_its_thread_pools():
    with Sandbox(Policy(imports=("numpy", "threadpoolctl"))) as sandbox:
        pools = run(sandbox, "import threadpoolctl\nreturn threadpoolctl.threadpool_info()")
    assert pools and all(pool["num_threads"] == 1 for pool in pools)


def test_children_start_from_the_same_random_state(sandbox):
    body = "import numpy, random\nreturn numpy.random.rand(), random.random()"
    assert run(sandbox, body) == run(sandbox, body)


def test_a_packages_optional_parts_are_readable_but_not_those_of_scipy():
    def names(*imports):
        return {Path(path).name for path in readable_paths(Policy(imports=imports))}

    assert "openpyxl" in names("pandas")
    assert names("scipy").isdisjoint({"openpyxl", "mpmath", "flint"})
