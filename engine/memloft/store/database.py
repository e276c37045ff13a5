"""An open store. Each thread has its own connection, and nothing slow happens inside `write`.

Every transaction first checks that the file, its key and its format are still the ones it knows, so a process
carries on after another has restored the store or rotated its key.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import NamedTuple

from memloft.errors import StoreDamagedError, StoreError
from memloft.messages import say
from memloft.store import migrate
from memloft.store.connection import (
    BUSY_SECONDS,
    Connection,
    Deferred,
    connect,
    connect_with_any,
    driver,
    explained_failures,
    is_damage,
    is_undecipherable,
    lacks_room,
)
from memloft.store.files import companions, explained_file_failures
from memloft.store.home import Home
from memloft.store.key import keyring
from memloft.store.opening import cut_short, make_store_if_missing, why_it_does_not_open

WAL_WAIT_SECONDS = 5.0
BUSY_POLL_SECONDS = 0.11
# How long a write may hold up an answer: one that can be made later, and one that the answer is better for.
MOMENT_SECONDS = 0.05
SHORT_WAIT_SECONDS = 1.0
MOST_DEFERRED = 2000
_ROOMLESS_MODE = "mode=ro&readonly_shm=1"


class _Link(NamedTuple):
    db: Connection
    key: bytes
    mode: str
    file: tuple[int, ...]
    no_room: Exception | None = None
    """Why it can only read. Such a link serves one transaction, so that room is noticed when there is some."""

    def close(self) -> None:
        self.db.close()
        _WITHOUT_ROOM.discard(self)


# A process's connections to a file share its WAL index, so one opened beside these could never write.
_WITHOUT_ROOM: set[_Link] = set()


def _open_without_room(file: tuple[int, ...]) -> Exception | None:
    """Why links to the file can only read, if some are still open after a moment."""
    deadline = time.monotonic() + MOMENT_SECONDS
    while causes := [link.no_room for link in _WITHOUT_ROOM.copy() if link.file == file]:
        if time.monotonic() > deadline:
            return causes[0]
        time.sleep(0.001)
    return None


class _Patience(threading.local):
    seconds: float = BUSY_SECONDS


class Store:
    def __init__(self, home: Home, before_migrating: Callable[["Store", Connection], object]) -> None:
        """`backups.take.open_store` opens one, and has it backed up before its format changes."""
        self.home = home
        self._links: dict[threading.Thread, _Link] = {}
        self._patience = _Patience()
        self._deferred: deque[Deferred] = deque(maxlen=MOST_DEFERRED)
        self._deferring = threading.Lock()
        self._waiting_since: dict[threading.Thread, float] = {}
        self._in_use: set[threading.Thread] = set()
        self._letting_go = threading.Lock()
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
                self._migrate(before_migrating)
        except BaseException:
            self.close()
            raise

    def _migrate(self, before_migrating: Callable[["Store", Connection], object]) -> None:
        with self.read() as db:
            if migrate.format_of(db) == len(migrate.migrations()):
                return
        with self.home.lock("backups"):
            with self.read() as db:
                if 0 < migrate.format_of(db) < len(migrate.migrations()):
                    before_migrating(self, db)
            migrate.run_scripts(db, migrate.migrations())

    @property
    def key(self) -> bytes:
        """The one that this thread's latest transaction used."""
        if link := self._links.get(threading.current_thread()):
            return link.key
        with self.read():
            return self._link().key

    @property
    def incarnation(self) -> int:
        """Changes when another file takes the store's place, and with it every id but the memories' own."""
        with self._explained("read"):
            return self._file("mode=rw")[0]

    @property
    def is_held_up(self) -> bool:
        """Whether some thread has been waiting for another writer for longer than a batch takes."""
        now = time.monotonic()
        return now - min(self._waiting_since.copy().values(), default=now) > SHORT_WAIT_SECONDS

    def _file(self, mode: str) -> tuple[int, ...]:
        path = self.home.database
        try:
            status = path.stat()
        except FileNotFoundError:
            with self.home.lock("open"):  # a restore may be between its two moves
                if self.home.next_database.exists():
                    make_store_if_missing(self.home)
                if not path.exists():
                    raise StoreDamagedError(say("store.gone", path=path)) from None
                status = path.stat()
        if not status.st_size:  # SQLite would take it for a new store, and delete its WAL
            raise cut_short(path, 0)
        if mode in ("mode=rw", _ROOMLESS_MODE):
            return (status.st_ino,)
        return status.st_ino, status.st_mtime_ns, self.home.is_writable, companions(path)[0].exists()

    def _link(self) -> _Link:
        if self._closed:
            raise StoreError(say("store.closed", folder=self.home.folder))
        thread = threading.current_thread()
        if thread not in self._links:
            for other in list(self._links):
                if not other.is_alive() and (abandoned := self._links.pop(other, None)):
                    abandoned.close()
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
                if cause := _open_without_room(file):
                    return self._connect_without_room(keys, file, cause)
                try:
                    return _Link(*connect_with_any(home.database, keys, mode), mode, file)
                except driver.Error as error:
                    if mode == "mode=rw" and lacks_room(error):
                        return self._connect_without_room(keys, file, error)
                    if not is_undecipherable(error):
                        raise
                    if keys == keyring(home):
                        raise why_it_does_not_open(home, keys) from error

    def _connect_without_room(self, keys: list[bytes], file: tuple[int, ...], cause: Exception) -> _Link:
        """The first reader writes the WAL's index to disk. Told that it cannot, it keeps one in memory."""
        for path in companions(self.home.database)[:2]:
            path.touch(mode=0o600)
        link = _Link(*connect_with_any(self.home.database, keys, _ROOMLESS_MODE), _ROOMLESS_MODE, file, cause)
        _WITHOUT_ROOM.add(link)
        return link

    def reconnect(self) -> None:
        """This thread's next transaction starts on a new connection, with nothing cached."""
        if link := self._links.pop(threading.current_thread(), None):
            link.close()

    def let_go_if_being_replaced(self) -> None:
        """Windows cannot move a damaged file aside while any process has it open."""
        if self.home.next_database.exists():
            with self._letting_go:
                for thread in self._links.copy().keys() - self._in_use:
                    if link := self._links.pop(thread, None):
                        link.close()

    @contextmanager
    def _using_link(self) -> Iterator[None]:
        thread = threading.current_thread()
        with self._letting_go:
            self._in_use.add(thread)
        try:
            yield
        finally:
            self._in_use.discard(thread)

    def _begin(self, *statements: str, writing: bool) -> _Link:
        has_retried = False
        while True:
            link = self._link()
            link.db.unwritten = tuple(self._deferred)
            try:
                if writing and link.no_room:
                    raise link.no_room
                if self._file(link.mode) == link.file:
                    for statement in statements:
                        link.db.execute(statement)
                    # This deciphers the first page, which fails under a key that has been rotated.
                    migrate.require_known_format(migrate.format_of(link.db), self.home.database)
                    if self._file(link.mode) == link.file:  # still, after waiting for the lock
                        return link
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
            explained_failures(action, self.home.database, waited=self._patience.seconds),
        ):
            yield

    @contextmanager
    def _transaction(self, action: str, *statements: str) -> Iterator[Connection]:
        thread = threading.current_thread()
        self._waiting_since[thread] = time.monotonic()
        try:
            with self._explained(action):
                link = self._begin(*statements, writing=action != "read")
        finally:
            self._waiting_since.pop(thread, None)
        try:
            with explained_failures(action, self.home.database):
                try:
                    yield link.db
                finally:
                    link.db.rollback()
                    if link.no_room:
                        self.reconnect()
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
            with explained_failures(say("action.read"), self.home.database):
                yield db
        else:
            with self._using_link(), self._transaction(say("action.read"), "BEGIN") as db:
                yield db

    @contextmanager
    def write(self, *, durable: bool = True) -> Iterator[Connection]:
        """All or nothing. A write that is not `durable` survives a crash but perhaps not a power cut."""
        self._write_deferred()  # which happened first, and may decide what this one does
        with self._write(durable) as db:
            yield db

    @contextmanager
    def _write(self, durable: bool) -> Iterator[Connection]:
        assert not self._current(), "a write cannot begin inside another transaction"
        self.home.require_writable()
        synchronous = f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}"
        # Taking the lock first waits for it; upgrading a read later would fail at once.
        with (
            self._using_link(),
            self._transaction(
                say("action.write_to"), synchronous, *self._waiting_for("BEGIN IMMEDIATE")
            ) as db,
        ):
            started = time.monotonic()
            yield db
            db.commit()
        self._last_write_seconds = time.monotonic() - started
        self.has_written |= durable

    def _waiting_for(self, statement: str) -> tuple[str, ...]:
        # A failure closes the connection, so the shorter wait never outlasts the statement.
        wait, usual = int(min(self._patience.seconds, BUSY_SECONDS) * 1000), BUSY_SECONDS * 1000
        return f"PRAGMA busy_timeout = {wait}", statement, f"PRAGMA busy_timeout = {usual}"

    @contextmanager
    def waiting_at_most(self, seconds: float) -> Iterator[None]:
        """Inside it, each of this thread's writes fails if another writer keeps it waiting longer."""
        before, self._patience.seconds = self._patience.seconds, seconds
        try:
            yield
        finally:
            self._patience.seconds = before

    def write_soon(self, change: Deferred) -> bool:
        """Bookkeeping that no answer should wait for. False if it is kept until the store can take it."""
        with self._deferring:
            self._deferred.append(change)
        return self.catch_up()

    def catch_up(self) -> bool:
        """Whether all that was deferred is now written."""
        with suppress(StoreError), self.waiting_at_most(MOMENT_SECONDS):
            self._write_deferred()
            return True
        return False

    def _write_deferred(self) -> None:
        if not self._deferred:
            return
        # Held over the commit, so that no other thread writes the same changes again.
        with self._write(durable=False) as db, self._deferring:
            for change in self._deferred:
                change(db)
            db.commit()
            self._deferred.clear()

    @contextmanager
    def between_transactions(self) -> Iterator[Connection]:
        """For the statements that make a transaction of their own, such as VACUUM."""
        self.home.require_writable()
        with self._using_link(), self._transaction(say("action.write_to"), "PRAGMA synchronous = FULL") as db:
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
        self.catch_up()
        self._closed = True
        while self._links:
            self._links.popitem()[1].close()
