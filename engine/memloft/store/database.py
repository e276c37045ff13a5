"""An open store. Each thread has its own connection, and nothing slow happens inside `write`."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from memloft.errors import StoreError, StoreKeyError
from memloft.store.connection import Connection, connect, driver, explained_failures
from memloft.store.home import Home
from memloft.store.key import obtain_key
from memloft.store.migrate import migrate, migrations


class Store:
    def __init__(self, home: Home) -> None:
        self.home = home
        self._connections: dict[threading.Thread, Connection] = {}
        self._closed = False
        try:
            home.create()
            with home.lock("open"), explained_failures("open", home.database):
                self._key = obtain_key(home)
                if not home.database.exists():
                    home.database.touch(mode=0o600)
                self._migrate()
        except OSError as error:
            raise StoreError(
                f"Cannot open the store in {home.folder}: {error.strerror} ({error.filename})."
            ) from error

    def _migrate(self) -> None:
        try:
            migrate(self._connection(), self.home.database, migrations())
        except BaseException as error:
            self.close()
            if isinstance(error, driver.Error) and error.sqlite_errorname == "SQLITE_NOTADB":
                raise StoreKeyError(
                    f"Wrong key: {self.home.key_file} does not open {self.home.database}. Put back the key "
                    "that was made with this store. If this is that key, the start of the file is damaged."
                ) from error
            raise

    def _connection(self) -> Connection:
        if self._closed:
            raise StoreError(f"The store in {self.home.folder} has been closed.")
        thread = threading.current_thread()
        if thread not in self._connections:
            for other in list(self._connections):
                if not other.is_alive() and (abandoned := self._connections.pop(other, None)):
                    abandoned.close()
            self._connections[thread] = connect(self.home.database, self._key)
        return self._connections[thread]

    def connect_read_only(self) -> Connection:
        """A connection of the caller's own."""
        with explained_failures("read", self.home.database):
            return connect(self.home.database, self._key, read_only=True)

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One consistent view, whatever other processes commit meanwhile."""
        with explained_failures("read", self.home.database):
            db = self._connection()
            if db.in_transaction:
                yield db
                return
            db.execute("BEGIN")
            try:
                yield db
            finally:
                db.rollback()

    @contextmanager
    def write(self, *, durable: bool = True) -> Iterator[Connection]:
        """All or nothing. A write that is not `durable` survives a crash but perhaps not a power cut."""
        with explained_failures("write to", self.home.database):
            db = self._connection()
            db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            # Taking the lock first waits for it; upgrading a read later would fail at once.
            db.execute("BEGIN IMMEDIATE")
            try:
                yield db
                db.commit()
            finally:
                db.rollback()

    def close(self) -> None:
        self._closed = True
        while self._connections:
            self._connections.popitem()[1].close()
