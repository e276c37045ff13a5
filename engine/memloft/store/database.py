"""An open store. Each thread has its own connection, and nothing slow happens inside `write`.

Every transaction first checks that the file, its key and its format are still the ones it knows, so a process
carries on after another has restored the store or rotated its key.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import NamedTuple

from memloft.errors import StoreDamagedError, StoreError
from memloft.store import migrate
from memloft.store.connection import (
    BUSY_SECONDS,
    Connection,
    connect,
    connect_with_any,
    driver,
    explained_failures,
    is_damage,
    is_undecipherable,
)
from memloft.store.files import companions, explained_file_failures
from memloft.store.home import Home
from memloft.store.key import keyring
from memloft.store.opening import cut_short, make_store_if_missing, why_it_does_not_open

WAL_WAIT_SECONDS = 5.0
BUSY_POLL_SECONDS = 0.11


class _Link(NamedTuple):
    db: Connection
    key: bytes
    mode: str
    file: tuple[int, ...]


class Store:
    def __init__(self, home: Home) -> None:
        self.home = home
        self._links: dict[threading.Thread, _Link] = {}
        self._closed = False
        self._last_write_seconds = 0.0
        self.has_written = False
        try:
            with self._explained("open"):
                if not home.locks.is_dir() and (home.is_writable or not home.database.exists()):
                    home.create()
                if not home.database.exists():
                    with home.lock("open"):
                        make_store_if_missing(home)
                self._migrate()
        except BaseException:
            self.close()
            raise

    def _migrate(self) -> None:
        with self.read() as db:
            if migrate.format_of(db) == len(migrate.migrations()):
                return
        from memloft.store.backing_up import take_backup
        from memloft.store.backup_files import stored_folder

        with self.home.lock("backups"):
            with self.read() as db:
                if 0 < migrate.format_of(db) < len(migrate.migrations()):
                    take_backup(self.home, db, self.key, stored_folder(self.home, db), "migration")
            migrate.run_scripts(db, migrate.migrations())

    @property
    def key(self) -> bytes:
        """The one that this thread's latest transaction used."""
        return self._link().key

    @property
    def incarnation(self) -> int:
        """Changes when another file takes the store's place, and with it every id but the memories' own."""
        with self._explained("read"):
            return self._file("mode=rw")[0]

    def _file(self, mode: str) -> tuple[int, ...]:
        path = self.home.database
        try:
            status = path.stat()
        except FileNotFoundError:
            with self.home.lock("open"):  # a restore may be between its two moves
                if self.home.next_database.exists():
                    make_store_if_missing(self.home)
                if not path.exists():
                    raise StoreDamagedError(f"{path} has gone. `memloft restore` brings it back.") from None
                status = path.stat()
        if not status.st_size:  # SQLite would take it for a new store, and delete its WAL
            raise cut_short(path, 0)
        if mode == "mode=rw":
            return (status.st_ino,)
        return status.st_ino, status.st_mtime_ns, self.home.is_writable, companions(path)[0].exists()

    def _link(self) -> _Link:
        if self._closed:
            raise StoreError(f"The store in {self.home.folder} has been closed.")
        thread = threading.current_thread()
        if thread not in self._links:
            for other in list(self._links):
                if not other.is_alive() and (abandoned := self._links.pop(other, None)):
                    abandoned.db.close()
            self._links[thread] = self._connect()
        return self._links[thread]

    def _connect(self) -> _Link:
        home = self.home
        # Without a WAL to read, SQLite would try to make one in a read-only folder.
        has_wal = companions(home.database)[0].exists()
        mode = "mode=rw" if home.is_writable else "mode=ro" if has_wal else "immutable=1"
        while True:
            file, keys = self._file(mode), keyring(home)
            # Under the lock, the file and its WAL cannot be swapped between opening one and the other.
            with home.lock("open") if mode == "mode=rw" else nullcontext():
                if not home.database.exists() or home.database.stat().st_ino != file[0]:
                    continue
                try:
                    return _Link(*connect_with_any(home.database, keys, mode), mode, file)
                except driver.Error as error:
                    if not is_undecipherable(error):
                        raise
                    if keys == keyring(home):
                        raise why_it_does_not_open(home, keys) from error

    def reconnect(self) -> None:
        """This thread's next transaction starts on a new connection, with nothing cached."""
        if link := self._links.pop(threading.current_thread(), None):
            link.db.close()

    def _begin(self, *statements: str) -> Connection:
        has_retried = False
        while True:
            link = self._link()
            try:
                if self._file(link.mode) == link.file:
                    for statement in statements:
                        link.db.execute(statement)
                    # This deciphers the first page, which fails under a key that has been rotated.
                    migrate.require_known_format(migrate.format_of(link.db), self.home.database)
                    if self._file(link.mode) == link.file:  # still, after waiting for the lock
                        return link.db
            except BaseException as error:
                self.reconnect()
                if not is_damage(error) or (has_retried and self._link().key == link.key):
                    raise
                has_retried = True
            self.reconnect()

    @contextmanager
    def _explained(self, action: str) -> Iterator[None]:
        with (
            explained_file_failures(action, self.home.database),
            explained_failures(action, self.home.database),
        ):
            yield

    @contextmanager
    def _transaction(self, action: str, *statements: str) -> Iterator[Connection]:
        with self._explained(action):
            db = self._begin(*statements)
        try:
            with explained_failures(action, self.home.database):
                try:
                    yield db
                finally:
                    db.rollback()
        except StoreDamagedError:
            self.reconnect()  # after one bad page, SQLCipher refuses the good ones too
            raise

    def connect_read_only(self) -> Connection:
        """A connection of the caller's own."""
        with self.read():
            link = self._link()
            return connect(self.home.database, link.key, mode=link.mode.replace("=rw", "=ro"))

    def _current(self) -> Connection | None:
        link = self._links.get(threading.current_thread())
        return link.db if link and link.db.in_transaction else None

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One consistent view, whatever other processes commit meanwhile."""
        if db := self._current():
            with explained_failures("read", self.home.database):
                yield db
        else:
            with self._transaction("read", "BEGIN") as db:
                yield db

    @contextmanager
    def write(self, *, durable: bool = True) -> Iterator[Connection]:
        """All or nothing. A write that is not `durable` survives a crash but perhaps not a power cut."""
        assert not self._current(), "a write cannot begin inside another transaction"
        self.home.require_writable()
        synchronous = f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}"
        # Taking the lock first waits for it; upgrading a read later would fail at once.
        with self._transaction("write to", synchronous, "BEGIN IMMEDIATE") as db:
            started = time.monotonic()
            yield db
            db.commit()
        self._last_write_seconds = time.monotonic() - started
        self.has_written |= durable

    @contextmanager
    def between_transactions(self) -> Iterator[Connection]:
        """For the statements that make a transaction of their own, such as VACUUM."""
        self.home.require_writable()
        with self._transaction("write to", "PRAGMA synchronous = FULL") as db:
            yield db

    def let_others_write(self) -> None:
        """Between the steps of long work. SQLite's waiters do not queue: they look every tenth of a second."""
        time.sleep(min(BUSY_POLL_SECONDS, self._last_write_seconds))

    def empty_wal(self) -> bool:
        """The WAL holds earlier versions of pages. False if a long read elsewhere keeps it from being cut."""
        deadline = time.monotonic() + WAL_WAIT_SECONDS
        while True:
            with self.between_transactions() as db:
                db.execute("PRAGMA wal_checkpoint(PASSIVE)")  # most of the work, with no writer kept waiting
                db.execute("PRAGMA busy_timeout = 250")
                try:
                    is_blocked = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
                finally:
                    db.execute(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}")
            if not is_blocked or time.monotonic() > deadline:
                return not is_blocked
            time.sleep(0.05)

    def close(self) -> None:
        self._closed = True
        while self._links:
            self._links.popitem()[1].db.close()
