"""A command as the model."""

import shlex
import sys
from random import Random

import psutil
import pytest

import numsearch
from numsearch.proposers.model import client
from numsearch.proposers.model.settings import ModelSettings
from tests import toy

pytestmark = pytest.mark.usefixtures("short_pauses")
MODEL = """
import os, sys
prompt = sys.stdin.read()
assert "Define guess(x)." in prompt and not os.listdir()
open("litter", "w").close()
slope = "3.0" if "NameError" in prompt else "k"
print("Change: triple it.\\n```python\\ndef guess(x):\\n    return", slope, "* x\\n```")
"""


def ask(store, command, **options):
    shared = client.Client(ModelSettings(model_command=command, **options), store)
    return shared.ask([("user", "a prompt " * 100_000)], Random(0))


def test_a_command_is_asked_repaired_counted_and_resumed(tmp_path, monkeypatch):
    (tmp_path / "my model.py").write_text(MODEL)
    monkeypatch.chdir(tmp_path)
    command = f"{shlex.quote(sys.executable)} 'my model.py'"
    result = numsearch.search(toy.problem(), model_command=command, iterations=1, out=tmp_path / "run")
    assert result.improved and result.spend.calls == 2 and result.spend.tokens > 100
    monkeypatch.chdir(tmp_path / "run")
    again = numsearch.resume(tmp_path / "run", problem=toy.problem(), iterations=1, proposer="model")
    assert again.spend.calls == 4


@pytest.mark.parametrize(
    ("command", "cause", "calls"),
    [
        ("no-such-model-command", "status 127", 1),
        ("echo not logged in >&2; exit 3", r"status 3 \(not logged in\)", len(client.PAUSES) + 1),
    ],
)
def test_a_command_that_fails_stops_the_run_with_its_words(store, command, cause, calls):
    with pytest.raises(numsearch.RunError, match=f"{cause}.*--model-command"):
        ask(store, command)
    assert store.spend.calls == calls


def test_a_flood_is_cut_short(store, monkeypatch):
    monkeypatch.setattr(client, "PAUSES", ())
    with pytest.raises(numsearch.RunError, match="wrote more than"):
        ask(store, "head -c 20000000 /dev/zero; sleep 600")


def test_a_slow_command_times_out(store, monkeypatch):
    monkeypatch.setattr(client, "PAUSES", ())
    with pytest.raises(numsearch.RunError, match="--request-timeout"):
        ask(store, "sleep 600", request_timeout=0.1)


def test_what_a_command_leaves_running_is_ended(store):
    pid = int(ask(store, "sleep 600 & echo $!").text)
    left = [process for process in psutil.process_iter() if process.pid == pid]
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in psutil.wait_procs(left, timeout=2)[1])
