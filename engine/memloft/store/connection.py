"""The one place that opens connections, and the words for what can go wrong with one."""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from importlib import resources
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from memloft.errors import StoreDamagedError, StoreError
from memloft.messages import say
from memloft.store.files import DISK_FULL, READ_ONLY

if TYPE_CHECKING:  # the driver is a fork of the standard one, without its type stubs
    import sqlite3 as driver
else:
    from sqlcipher3 import dbapi2 as driver

__all__ = ["Connection", "Row", "connect", "driver", "explained_failures", "statement"]

Row = driver.Row
Deferred = Callable[["Connection"], object]


class Connection(driver.Connection):
    unwritten: Sequence[Deferred] = ()
    """What this process still had to write when the transaction began, oldest first."""


BUSY_SECONDS = 120
CACHE_KIB = 64 * 1024
PAGE_BYTES = 4096
WAL_KEPT_BYTES = 16 * 1024 * 1024
# With less room than this, a failed write is put down to a full disk.
NEARLY_FULL_BYTES = 1024 * 1024

DAMAGED = say("store.damaged")
_CAUSES = {
    "SQLITE_FULL": DISK_FULL,
    "SQLITE_READONLY": READ_ONLY,
    "SQLITE_CANTOPEN": say("store.unopenable"),
    "SQLITE_IOERR": say("store.disk_failing"),
}


def connect(path: Path, key: bytes, *, mode: str = "mode=rw", probe: bool = True) -> Connection:
    """The file must exist. Without `probe` nothing is read, so the connection only serves to check pages."""
    db = driver.connect(
        # SQLite would refuse `path.as_uri()` of a network path, in which the server's name is the authority.
        f"file:{quote(os.fsencode(path), safe='')}?{mode}",
        uri=True,
        factory=Connection,
        timeout=BUSY_SECONDS,
        isolation_level=None,  # transactions are explicit
        check_same_thread=False,  # only so that closing the store can close every thread's connection
    )
    try:
        db.execute("PRAGMA cipher_log_level = NONE")  # our own message says it better
        db.execute(f"PRAGMA key = \"x'{key.hex()}'\"")  # a raw key skips a slow derivation
        if not probe:
            return db
        db.execute("PRAGMA user_version")  # a wrong key fails here
        db.execute("PRAGMA temp_store = MEMORY")  # temporary files would not be encrypted
        db.execute(f"PRAGMA cache_size = -{CACHE_KIB}")  # a cached page is not decrypted again
        db.execute("PRAGMA secure_delete = ON")  # deleted text is zeroed, not left in free pages
        db.execute("PRAGMA fullfsync = ON")  # on macOS a plain sync leaves a commit in the drive's cache
        db.execute("PRAGMA foreign_keys = ON")
        db.execute(f"PRAGMA journal_size_limit = {WAL_KEPT_BYTES}")  # a first index leaves no large WAL
        _load_vector_extension(db)
    except BaseException:
        db.close()
        raise
    db.row_factory = Row
    return db


def connect_in_memory() -> Connection:
    db = driver.connect(":memory:", isolation_level=None, factory=Connection)
    db.execute("PRAGMA temp_store = MEMORY")
    _load_vector_extension(db)
    db.row_factory = Row
    return db


def connect_with_any(path: Path, keys: Sequence[bytes], mode: str = "mode=rw") -> tuple[Connection, bytes]:
    for key in keys[:-1]:
        try:
            return connect(path, key, mode=mode), key
        except driver.Error as error:
            if not is_undecipherable(error):
                raise
    return connect(path, keys[-1], mode=mode), keys[-1]


def failed_pages(db: Connection) -> set[str]:
    """SQLCipher's complaint about each page of the file, not the WAL, that is not as it was written."""
    return {complaint for (complaint,) in db.execute("PRAGMA cipher_integrity_check")}


def _load_vector_extension(db: Connection) -> None:
    # Importing sqlite_vec would import numpy, which most commands do not need.
    spec = find_spec("sqlite_vec")
    assert spec and spec.origin
    db.enable_load_extension(True)
    db.load_extension(str(Path(spec.origin).with_name("vec0")))
    db.enable_load_extension(False)


@cache
def statement(name: str) -> str:
    return resources.files("memloft.schema").joinpath(f"{name}.sql").read_text("utf-8")


def _family(error: BaseException) -> str:
    return "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])


def is_undecipherable(error: BaseException) -> bool:
    return _family(error) == "SQLITE_NOTADB"


def is_damage(error: BaseException) -> bool:
    return _family(error) in ("SQLITE_NOTADB", "SQLITE_CORRUPT")


def lacks_room(error: BaseException) -> bool:
    return _family(error) in ("SQLITE_FULL", "SQLITE_IOERR")


def _is_nearly_full(path: Path) -> bool:
    try:
        return shutil.disk_usage(path).free < NEARLY_FULL_BYTES
    except OSError:
        return False


@contextmanager
def explained_failures(
    action: str, path: Path, *, is_backup: bool = False, waited: float = BUSY_SECONDS
) -> Iterator[None]:
    try:
        yield
    except driver.Error as error:
        if is_damage(error):
            other_key = say("store.backup_unreadable")
            cause = other_key if is_backup else DAMAGED
            raise StoreDamagedError(say("store.cannot", action=action, path=path, cause=cause)) from error
        family = _family(error)
        if family in ("SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_ERROR") and _is_nearly_full(path):
            family = "SQLITE_FULL"
        causes = _CAUSES | {"SQLITE_BUSY": say("store.locked", waited=waited)}
        cause = causes.get(family) or say("store.other_failure", cause=error)
        raise StoreError(say("store.cannot", action=action, path=path, cause=cause)) from error
