import contextlib
import errno
import shutil
import sqlite3
from random import Random

import numpy as np
import pytest

from numsearch.core import InputError, Proposal, Record
from numsearch.engine.store import FILE_NAME, FORMAT_VERSION, Store
from tests.engine.harness import grown, new_store, scored


@pytest.fixture
def path(tmp_path):
    grown(tmp_path, 30)
    return tmp_path / FILE_NAME


def execute(path, statement):
    with contextlib.closing(sqlite3.connect(path)) as db, db:
        db.execute(statement)


def everything(folder):
    with Store(folder, write=True) as store:
        return [store.record(node.id) for node in store.nodes()], store.fact("seconds"), store.pending()


def test_a_record_comes_back_as_it_went_in(tmp_path):
    proposal = Proposal("π = '\ud800'\n", "a\nchange", "model", transcript=(("user", "x"),))
    record = Record(1, (0,), proposal, scored(1.5, evidence={"digits": np.arange(3.0), 2: (1j, None)}), "no")
    with new_store(tmp_path) as store:
        store.commit([record])
    with Store(tmp_path) as store:
        assert repr(store.record(1)) == repr(record)
        assert (store.attempts, store.nodes(1)) == (1, [record.node])


def test_a_second_writer_is_refused_and_a_reader_is_not(tmp_path):
    with new_store(tmp_path) as writer:
        with pytest.raises(InputError, match="Another numsearch is writing"):
            Store(tmp_path, write=True)
        with Store(tmp_path) as reader:
            writer.commit([Record(1, (0,), Proposal("x = 1"), scored(1.0))])
            assert len(reader.nodes()) == 2
    Store(tmp_path, write=True).close()


@pytest.mark.parametrize("number", [errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_file_system_with_no_locks_is_named_as_the_cause(tmp_path, monkeypatch, number):
    def refuse(*_):
        raise OSError(number, "no locks")

    monkeypatch.setattr("fcntl.flock", refuse)
    with pytest.raises(InputError, match="has no file locks"):
        new_store(tmp_path)


def test_a_closed_store_is_one_file(path):
    assert {file.name for file in path.parent.glob("run.*")} == {FILE_NAME}


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(b"no database at all\n" * 500),
        lambda path: path.write_bytes(path.read_bytes()[: path.stat().st_size // 2]),
        lambda path: path.write_bytes(path.read_bytes().replace(b"def guess", b"def guesz", 1)),
        lambda path: execute(path, "DELETE FROM records WHERE id = 7"),
        lambda path: execute(path, "DELETE FROM nodes WHERE id = 30"),
        lambda path: execute(path, "DROP TABLE pending"),
        lambda path: execute(path, "UPDATE facts SET value = 3"),
        lambda path: execute(path, "PRAGMA application_id = 1"),
    ],
)
def test_a_damaged_store_is_left_untouched(path, damage):
    damage(path)
    before = path.read_bytes()
    with pytest.raises(InputError, match=r"damaged .* left untouched"):
        Store(path.parent, write=True)
    assert path.read_bytes() == before


def test_a_changed_byte_is_refused_or_changes_nothing(path):
    whole, expected, rng, refused = path.read_bytes(), everything(path.parent), Random(0), 0
    for _ in range(150):
        data = bytearray(whole)
        data[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
        path.write_bytes(data)
        try:
            assert everything(path.parent) == expected
        except InputError:
            refused += 1
            assert path.read_bytes() == data
    assert refused > 20


@pytest.mark.parametrize("write", [False, True])
def test_a_newer_format_is_left_untouched(path, write):
    execute(path, f"PRAGMA user_version = {FORMAT_VERSION + 1}")
    before = path.read_bytes()
    with pytest.raises(InputError, match="Upgrade numsearch"):
        Store(path.parent, write=write)
    assert path.read_bytes() == before


def test_a_half_made_change_is_rolled_back(path, tmp_path):
    """What a writer leaves if it is killed while it changes the journal's mode."""
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.executescript("PRAGMA cache_size = 1; BEGIN; DELETE FROM nodes;")
        db.execute("INSERT INTO facts VALUES ('spill', zeroblob(1000000))")
        killed = shutil.copytree(tmp_path, tmp_path / "killed")
    with Store(killed) as store:
        assert len(store.nodes()) == 31
