"""Set-ups that scientists have: ordinary libraries, other installs, and kernels that lack a guard."""

import os
import shutil
import signal
import site
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import h5py
import pytest
from click.testing import CliRunner

import numsearch
from numsearch.cli.doctor import doctor
from numsearch.sandbox import launchers
from numsearch.sandbox.client import Sandbox
from numsearch.sandbox.machine import Guards
from numsearch.sandbox.policy import Policy
from tests.sandbox.test_confinement import assert_blocked, run
from tests.sandbox.test_faults import confined, failure_of, processes_in

pytestmark = confined
ROOT = str(Path(numsearch.__file__).parent.parent)
DOCTOR = "from numsearch.cli.doctor import doctor; doctor()"
# The calls fail as they do on a kernel that was built without them.
NO_LANDLOCK = """
import errno, pyseccomp
calls = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
calls.add_rule(pyseccomp.ERRNO(errno.ENOSYS), "landlock_create_ruleset")
calls.load()
"""


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    with h5py.File(folder / "a.h5", "w") as file:
        file["x"] = [1, 2]
    with closing(sqlite3.connect(folder / "a.db")) as database:
        database.executescript("create table t (x); insert into t values (7)")
    return folder


@pytest.fixture(scope="module")
def sandbox(data):
    with Sandbox(Policy(imports=("h5py",), files=(str(data),))) as sandbox:
        yield sandbox


@pytest.fixture(scope="module")
def forking(data):
    with Sandbox(Policy(imports=(), files=(str(data),), forks=True)) as sandbox:
        yield sandbox


ORDINARY = {
    "import h5py\nreturn h5py.File(args[0] + '/a.h5')['x'][1]": 2,
    "import sqlite3\nreturn sqlite3.connect(args[0] + '/a.db').execute('select x from t').fetchone()": (7,),
    "import sqlite3\nreturn sqlite3.connect('new.db').execute('create table t (x)').rowcount": -1,
    "import shutil\nreturn shutil.copy(args[0] + '/a.db', 'b'), shutil.copytree(args[0], 'c')": ("b", "c"),
    "import datetime as d, zoneinfo as z\nreturn d.datetime(2020, 7, 1, tzinfo=z.ZoneInfo('Europe/Oslo')).tzname()": "CEST",  # noqa: E501
    "return os.sched_setaffinity(0, os.sched_getaffinity(0))": None,
}


@pytest.mark.parametrize("body", ORDINARY)
def test_ordinary_libraries_work(sandbox, data, body):
    assert run(sandbox, body, str(data)) == ORDINARY[body]


POOLS = """
import concurrent.futures, multiprocessing, time

def work(x):
    began = time.process_time()
    while time.process_time() < began + 0.05:
        pass
    return x * x

def pool(method):
    with multiprocessing.get_context(method).Pool(2) as workers:
        return workers.map(work, range(4))

def executor(_):
    with concurrent.futures.ProcessPoolExecutor(2) as workers:
        return list(workers.map(work, multiprocessing.Array("i", range(4))))
"""


@pytest.mark.parametrize(("name", "method"), [("pool", None), ("pool", "spawn"), ("executor", None)])
def test_a_pool_works_and_its_time_counts(forking, name, method):
    with forking.start(POOLS) as child:
        assert child.call(name, method) == [0, 1, 4, 9]
        assert child.cpu_seconds() > 0.17  # The kernel counts ended workers in hundredths.


def test_a_forked_worker_can_control_threads():
    source = """
import multiprocessing, threadpoolctl
def f():
    with multiprocessing.Pool(1) as workers:
        return len(workers.apply(threadpoolctl.threadpool_info))
"""
    with Sandbox(Policy(imports=("numpy", "threadpoolctl"), forks=True)) as box, box.start(source) as child:
        assert child.call("f") > 0


def test_a_pool_that_the_seed_does_not_use_is_refused_with_the_cause(sandbox):
    assert "only if the seed does" in failure_of(sandbox, "import multiprocessing as m; m.Pool(2)").detail


def test_a_child_with_processes_changes_modes_and_times_of_its_own_files_only(forking, data):
    body = "open('a', 'w')\nos.chmod('a', 0o750)\nos.utime('a', (5, 6))\nreturn os.stat('a')[::8]"
    assert run(forking, body) == (0o100750, 6)
    before = (data / "a.db").stat()
    for body in ("os.chmod(args[0], 0)", "os.fchmod(os.open(args[0], 0), 0)", "os.utime(args[0], (0, 0))"):
        assert_blocked(forking, body, str(data / "a.db"))
    assert (data / "a.db").stat().st_ctime_ns == before.st_ctime_ns
    assert_blocked(forking, "os.kill(args[0], 0)", os.getpid())
    assert_blocked(forking, "os.execv('/bin/true', ['true'])")
    assert_blocked(forking, "socket.socketpair(type=socket.SOCK_DGRAM)")


def test_the_doctor_finds_all_confined():
    said = CliRunner().invoke(doctor).output
    assert "cannot: read your files, write your files, use the network, start processes" in said


@pytest.mark.slow
def test_without_libseccomp_the_doctor_says_what_is_open(monkeypatch):
    for place in ("numsearch.sandbox.machine.guards", "numsearch.sandbox.launchers.guards"):
        monkeypatch.setattr(place, lambda: Guards(1, False))
    said = CliRunner().invoke(doctor).output
    assert "CAN: use the network, start processes" in said and "Install the package libseccomp" in said
    assert "libseccomp is missing" in launchers.confinement_obstacle()


@pytest.mark.slow
def test_without_landlock_seccomp_still_holds():
    said = subprocess.check_output([sys.executable, "-c", NO_LANDLOCK + DOCTOR], text=True)
    assert "cannot: use the network, start processes" in said
    assert "CAN: read your files, write your files" in said and "no Landlock" in said


@pytest.mark.slow
def test_without_landlock_no_child_outlives_a_hangup(tmp_path):
    script = """
from numsearch.sandbox.client import Sandbox, Policy
with Sandbox(Policy(imports=())).start("import time; f = time.sleep") as child:
    print(flush=True)
    child.call("f", 600)
"""
    command, variables = [sys.executable, "-c", NO_LANDLOCK + script], os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=variables) as coordinator:
        coordinator.stdout.readline()
        assert len(processes_in(tmp_path)) == 2
        coordinator.send_signal(signal.SIGHUP)
    deadline = time.monotonic() + 120
    while processes_in(tmp_path) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not processes_in(tmp_path)


@pytest.mark.slow
@pytest.mark.skipif(sys.prefix == sys.base_prefix, reason="needs an interpreter that lacks our packages")
def test_packages_may_lie_under_pythonuserbase(tmp_path):
    packages = tmp_path / "lib" / f"python3.{sys.version_info.minor}" / "site-packages"
    packages.parent.mkdir(parents=True)
    packages.symlink_to(site.getsitepackages()[0])
    variables = os.environ | {"PYTHONUSERBASE": str(tmp_path), "PYTHONPATH": ROOT}
    said = subprocess.check_output([os.path.realpath(sys.executable), "-c", DOCTOR], env=variables, text=True)
    assert "run confined" in said


@pytest.mark.external
@pytest.mark.skipif(shutil.which("micromamba") is None, reason="needs micromamba")
def test_conda_forge_with_mkl_and_netcdf(tmp_path):
    wanted = ["python=3.12", "pip", "libblas=*=*mkl", "numpy", "scipy", "numba", "netcdf4"]
    subprocess.run(
        ["micromamba", "create", "-qy", "-p", tmp_path / "env", "-c", "conda-forge", *wanted], check=True
    )
    python = tmp_path / "env" / "bin" / "python"
    subprocess.run([python, "-m", "pip", "install", "-q", ROOT], check=True)
    script = """
import netCDF4
from numsearch.sandbox.client import Sandbox, Policy
with netCDF4.Dataset("a.nc", "w") as file:
    file.size = 300
source = '''
import netCDF4, numpy, scipy.linalg, threadpoolctl
def f(path):
    eye = numpy.eye(netCDF4.Dataset(path).size)
    return scipy.linalg.eigh(eye @ eye)[0].sum(), [p["internal_api"] for p in threadpoolctl.threadpool_info()]
'''
import os
policy = Policy(imports=("netCDF4", "threadpoolctl"), files=(os.path.abspath("a.nc"),))
with Sandbox(policy) as sandbox, sandbox.start(source) as child:
    print(*child.call("f", policy.files[0]))
"""
    said = subprocess.check_output([python, "-c", script], cwd=tmp_path, text=True)
    assert said.startswith("300.0") and "mkl" in said
