import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import numsearch
from numsearch.engine.store import Store
from numsearch.problems.own import TEMPLATE
from tests import toy
from tests.engine.harness import environment, invoke, nodes_in, wait_until, write_problem

pytest.importorskip("distributed")
from numsearch.engine import cluster as engine_cluster
from tests.platform.clusters import cluster

pytestmark = pytest.mark.slow


def test_a_killed_worker_loses_no_attempt(tmp_path):
    out, stuck = tmp_path / "run", tmp_path / "stuck"

    def judge(program, cases):
        if program.source != toy.SEED and program.split == "validation" and not stuck.exists():
            with (tmp_path / f"pid{os.getpid()}").open("w") as file:
                file.write(program.source)
            try:
                stuck.symlink_to(file.name)
                time.sleep(600)
            except FileExistsError:
                pass
        return toy.judge(program, cases)

    with ThreadPoolExecutor() as pool, cluster(tmp_path, 2) as (scheduler, workers):
        address = scheduler.scheduler_address
        run = pool.submit(numsearch.search, toy.problem(judge=judge), out=out, iterations=12, dask=address)
        wait_until(lambda: stuck.exists() or (run.done() and run.result()))
        (victim,) = [worker for worker in workers if stuck.resolve().name == f"pid{worker.pid}"]
        victim.kill()
        assert run.result(300).attempts == 12
    with Store(out) as store:
        records = [store.record(node.id) for node in store.nodes()]
    assert [record.node.admitted for record in records if record.source == stuck.read_text()] == [True]
    assert len({record.source for record in records}) == 13


def test_a_script_with_no_guard_grows_the_same_tree_on_a_local_cluster(tmp_path):
    (tmp_path / "mine.py").write_text(TEMPLATE)
    script = tmp_path / "script.py"
    script.write_text(
        "import numsearch\nnumsearch.search('mine.py', out='dask', iterations=6, workers=1, dask='local')"
    )
    ran = subprocess.run(
        [sys.executable, script], cwd=tmp_path, env=environment(), capture_output=True, text=True
    )
    assert (ran.returncode, ran.stderr) == (0, "")
    numsearch.search(tmp_path / "mine.py", out=tmp_path / "here", iterations=6, workers=1)
    assert nodes_in(tmp_path / "dask") == nodes_in(tmp_path / "here")


def test_another_version_on_a_worker_is_refused(tmp_path):
    with cluster(tmp_path, 1, "import numsearch; numsearch.__version__ = '0.0.1'") as (scheduler, _):
        result = invoke(
            "run", write_problem(tmp_path), "--out", tmp_path / "run", "--dask", scheduler.scheduler_address
        )
    assert result.exit_code == 2
    assert f"has numsearch 0.0.1, and this run uses {numsearch.__version__}" in result.stderr
    assert not (tmp_path / "run").exists()


def test_a_lost_scheduler_leaves_a_run_to_resume(tmp_path):
    out, problem = tmp_path / "run", write_problem(tmp_path, 0.02)
    with ThreadPoolExecutor() as pool, cluster(tmp_path, 1) as (scheduler, _):
        run = pool.submit(
            numsearch.search, problem, out=out, iterations=10**6, dask=scheduler.scheduler_address
        )
        wait_until(lambda: len(nodes_in(out)) > 2 or (run.done() and run.result()))
        scheduler.close()
        with pytest.raises(numsearch.RunError, match="scheduler was lost"):
            run.result(300)
    before = len(nodes_in(out))
    assert numsearch.resume(out, iterations=2).attempts == before + 1


def test_an_unreachable_scheduler_is_named(tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"tcp://127.0.0.1:{listener.getsockname()[1]}"
    monkeypatch.setattr(engine_cluster, "_CONNECT_SECONDS", 1)
    result = invoke("run", write_problem(tmp_path), "--out", tmp_path / "run", "--dask", address)
    assert result.exit_code == 2
    assert f"Cannot reach a Dask scheduler at {address}" in result.stderr
