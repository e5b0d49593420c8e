"""`run.sqlite`: one writer, any number of readers, and every commit on disk before it returns."""

import contextlib
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Self

from numsearch.core import (
    InputError,
    Node,
    Proposal,
    Record,
    RunError,
    Spend,
)
from numsearch.engine.locking import check_locks, writer_lock
from numsearch.engine.packing import outcome_from, pack, proposal_from, to_plain, unpack, verified
from numsearch.programs.source import fingerprint

FILE_NAME = "run.sqlite"
FORMAT_VERSION = 2
_APPLICATION_ID = 0x6E756D73  # "nums"
_SCHEMA = (
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
    "CREATE TABLE facts (name TEXT PRIMARY KEY, value BLOB NOT NULL)",
    "CREATE TABLE nodes (id INTEGER PRIMARY KEY, fingerprint BLOB NOT NULL, node BLOB NOT NULL)",
    "CREATE TABLE records (id INTEGER PRIMARY KEY, proposal BLOB NOT NULL, outcome BLOB NOT NULL)",
    "CREATE TABLE pending (attempt INTEGER PRIMARY KEY, parents BLOB NOT NULL, proposal BLOB NOT NULL)",
)
_VALUES = {"facts": "value", "nodes": "node", "records": "proposal, outcome", "pending": "parents, proposal"}


class Store:
    """Threads may share it. Its facts are named plain data, such as the run's settings and cases."""

    def __init__(self, folder: Path, *, write: bool = False) -> None:
        """Open an existing run. Use `create` for a new one."""
        self.folder = folder
        self.path = folder / FILE_NAME
        if folder.is_file():
            raise InputError(f"{folder} is a file. Give the run's folder, such as {folder.parent}.")
        if not self.path.is_file():
            raise InputError(f"{folder} holds no run: it has no {FILE_NAME}. Start one with `numsearch run`.")
        self._mutex = threading.RLock()
        self._upgrade: Mapping[str, Any] = {}
        with contextlib.ExitStack() as opened:
            with self._reading():
                # A writer that was killed as it opened or closed leaves a journal for SQLite to roll back.
                mode = "rw" if (folder / f"{FILE_NAME}-journal").exists() else "ro"
                self._db = opened.enter_context(contextlib.closing(_connect(self.path, mode)))
                self._check_format(thoroughly=write)
            if write:
                opened.close()
                opened.enter_context(writer_lock(folder))
                with self._writing():
                    self._db = opened.enter_context(contextlib.closing(_connect(self.path, "rw")))
                    self._db.execute("PRAGMA journal_mode = WAL")
                    self._db.execute("PRAGMA synchronous = FULL")
                opened.callback(self._fold_log)
            self._opened = opened.pop_all()

    @classmethod
    def create(cls, folder: Path, facts: Mapping[str, Any], root: Record) -> Self:
        """A new run. The file appears whole or not at all."""
        draft = folder / f"{FILE_NAME}.new"
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"Cannot make the folder {folder}: {error.strerror}. Choose another --out."
            ) from error
        with writer_lock(folder):
            if (folder / FILE_NAME).exists():
                raise InputError(f"{folder} already holds a run. Use `numsearch resume`, or another --out.")
            try:
                draft.unlink(missing_ok=True)
                with contextlib.closing(_connect(draft, "rwc")) as db:
                    db.execute("PRAGMA journal_mode = OFF")
                    for statement in _SCHEMA:
                        db.execute(statement)
                    _put_facts(db, facts)
                    _put_record(db, root)
                draft.rename(folder / FILE_NAME)
            except (sqlite3.Error, OSError) as error:
                draft.unlink(missing_ok=True)
                check_locks(folder)
                raise RunError(f"Cannot write {folder / FILE_NAME}: {error}. Is the disk full?") from error
        return cls(folder, write=True)

    def fact(self, name: str, default: Any = None) -> Any:
        with self._reading():
            return unpack(blob) if (blob := self.packed(name)) else default

    def packed(self, name: str) -> bytes:
        """A fact as it is stored; empty if there is none."""
        with self._reading():
            if name in self._upgrade:
                return pack(self._upgrade[name])
            row = self._db.execute("SELECT value FROM facts WHERE name = ?", (name,)).fetchone()
            return row[0] if row else b""

    def upgrade(self, facts: Mapping[str, Any]) -> None:
        """Read an older store with these facts added. Its next write stores them, in today's format."""
        self._upgrade = facts

    def note(self, **facts: Any) -> None:
        with self._transaction():
            _put_facts(self._db, facts)

    @property
    def spend(self) -> Spend:
        return Spend(**self.fact("spend", {}))

    def charge(self, spend: Spend) -> None:
        """Add to what the run has used, whether or not a node comes of it."""
        with self._mutex:
            self.note(spend=to_plain(self.spend + spend))

    @property
    def attempts(self) -> int:
        with self._reading():
            return int(self._db.execute("SELECT max(id) FROM nodes").fetchone()[0])

    def nodes(self, start: int = 0) -> list[Node]:
        """In commit order, from the id `start` on."""
        with self._reading():
            rows = self._db.execute("SELECT node FROM nodes WHERE id >= ? ORDER BY id", (start,))
            return [Node(**unpack(row[0])) for row in rows]

    def sources_holding(self, text: str) -> list[tuple[int, str]]:
        query = "SELECT id, proposal FROM records WHERE instr(proposal, ?)"
        with self._reading():
            return [(row[0], unpack(row[1])["source"]) for row in self._db.execute(query, (text.encode(),))]

    def fingerprints(self) -> list[tuple[int, bytes]]:
        with self._reading():
            return self._db.execute("SELECT id, fingerprint FROM nodes ORDER BY id").fetchall()

    def record(self, node_id: int) -> Record:
        query = "SELECT node, proposal, outcome FROM nodes JOIN records USING (id) WHERE id = ?"
        with self._reading():
            row = self._db.execute(query, (node_id,)).fetchone() if 0 <= node_id < 2**63 else None
            if row is not None:
                node, proposal, outcome = map(unpack, row)
                return Record(
                    node_id, node["parents"], proposal_from(proposal), outcome_from(outcome), node["refusal"]
                )
        raise InputError(f"The run in {self.folder} has no node {node_id}. `numsearch show` lists its nodes.")

    def commit(self, records: Iterable[Record], *, settles: int | None = None, **facts: Any) -> None:
        """Write records and facts at once, and forget the pending attempt that they settle."""
        with self._transaction():
            for record in records:
                _put_record(self._db, record)
            self._db.execute("DELETE FROM pending WHERE attempt = ?", (settles,))
            _put_facts(self._db, facts)

    def hold(self, attempt: int, parents: tuple[int, ...], proposal: Proposal) -> None:
        """Keep a proposal that was paid for, until it is scored and committed."""
        row = (attempt, pack(parents), pack(to_plain(proposal)))
        with self._transaction():
            self._db.execute("REPLACE INTO pending VALUES (?, ?, ?)", row)

    def pending(self) -> list[tuple[int, tuple[int, ...], Proposal]]:
        with self._reading():
            rows = self._db.execute("SELECT * FROM pending ORDER BY attempt")
            return [(number, unpack(parents), proposal_from(unpack(held))) for number, parents, held in rows]

    def close(self) -> None:
        with self._mutex:
            self._opened.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _check_format(self, thoroughly: bool) -> None:
        if self._db.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
            raise sqlite3.DatabaseError("it is not a numsearch store")
        self.format: int = self._db.execute("PRAGMA user_version").fetchone()[0]
        if self.format > FORMAT_VERSION:
            raise InputError(
                f"{self.path} has format {self.format}, and this numsearch reads up to {FORMAT_VERSION}. "
                "Upgrade numsearch to open it."
            )
        if thoroughly:
            self._check_contents()

    def _check_contents(self) -> None:
        """Find any damage before the first write."""
        if self._db.execute("PRAGMA integrity_check(1)").fetchone()[0] != "ok":
            raise sqlite3.DatabaseError("its pages fail SQLite's check")
        query = (
            "SELECT count(*), 1 + max((SELECT max(id) FROM nodes), (SELECT max(id) FROM records)) "
            "FROM nodes JOIN records USING (id)"
        )
        present, expected = self._db.execute(query).fetchone()
        if present != expected:
            raise sqlite3.DatabaseError("some of its nodes are missing")
        for table, columns in _VALUES.items():
            for row in self._db.execute(f"SELECT {columns} FROM {table}"):
                for blob in row:
                    verified(blob)

    def _fold_log(self) -> None:
        """Leave one file, which opens in a read-only folder too, unless a reader or a full disk forbids."""
        with contextlib.suppress(sqlite3.Error):
            self._db.execute("PRAGMA busy_timeout = 0")
            self._db.execute("PRAGMA journal_mode = DELETE")

    @contextlib.contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            with self._mutex:
                yield
        except InputError:
            raise
        except (sqlite3.Error, ValueError, TypeError, KeyError) as error:
            if isinstance(error, sqlite3.OperationalError):
                check_locks(self.folder)
            raise InputError(
                f"{self.path} is damaged or unreadable ({error}), and was left untouched. "
                "Restore it from a copy, or start a new run."
            ) from error

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            with self._mutex:
                yield
        except sqlite3.Error as error:
            raise RunError(
                f"Cannot write {self.path}: {error}. Is the disk full? The committed nodes are safe: "
                "free some space, then use `numsearch resume`."
            ) from error

    @contextlib.contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._writing():
            with self._db:
                self._db.execute("BEGIN IMMEDIATE")
                if self._upgrade:
                    _put_facts(self._db, self._upgrade)
                    self._db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
                yield
            self._upgrade = {}


def _connect(path: Path, mode: str) -> sqlite3.Connection:
    uri = f"{path.resolve().as_uri()}?mode={mode}"
    return sqlite3.connect(uri, uri=True, timeout=30, isolation_level=None, check_same_thread=False)


def _put_facts(db: sqlite3.Connection, facts: Mapping[str, Any]) -> None:
    db.executemany("REPLACE INTO facts VALUES (?, ?)", [(name, pack(v)) for name, v in facts.items()])


def _put_record(db: sqlite3.Connection, record: Record) -> None:
    node, proposal, outcome = (pack(to_plain(p)) for p in (record.node, record.proposal, record.outcome))
    db.execute("REPLACE INTO nodes VALUES (?, ?, ?)", (record.id, fingerprint(record.source), node))
    db.execute("REPLACE INTO records VALUES (?, ?, ?)", (record.id, proposal, outcome))
