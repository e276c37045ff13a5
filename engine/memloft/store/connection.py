"""The one place that opens connections, and the words for what can go wrong with one."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import resources
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from memloft.errors import StoreError

if TYPE_CHECKING:  # the driver is a fork of the standard one, without its type stubs
    import sqlite3 as driver
else:
    from sqlcipher3 import dbapi2 as driver

__all__ = ["Connection", "Row", "connect", "driver", "explained_failures", "statement"]

Connection = driver.Connection
Row = driver.Row

BUSY_SECONDS = 120
CACHE_KIB = 64 * 1024
WAL_KEPT_BYTES = 16 * 1024 * 1024

_CAUSES = {
    "SQLITE_FULL": "the disk is full. Free some space and try again",
    "SQLITE_READONLY": "it is read-only. Make the file and its folder writable",
    "SQLITE_CANTOPEN": "the file cannot be opened. Check that it and its folder are readable and writable",
    "SQLITE_BUSY": f"another process has kept it locked for {BUSY_SECONDS} s. End that process",
    "SQLITE_IOERR": "the disk reported an error. Check its free space and health",
    "SQLITE_CORRUPT": "the file is damaged. Keep it, and put back a copy",
    "SQLITE_NOTADB": "the file is damaged. Keep it, and put back a copy",
}


def connect(path: Path, key: bytes, *, read_only: bool = False) -> Connection:
    db = driver.connect(
        f"{path.as_uri()}?mode={'ro' if read_only else 'rwc'}",
        uri=True,
        timeout=BUSY_SECONDS,
        isolation_level=None,  # transactions are explicit
        check_same_thread=False,  # only so that closing the store can close every thread's connection
    )
    try:
        db.execute("PRAGMA cipher_log_level = NONE")  # our own message says it better
        db.execute(f"PRAGMA key = \"x'{key.hex()}'\"")  # a raw key skips a slow derivation
        db.execute("PRAGMA temp_store = MEMORY")  # temporary files would not be encrypted
        db.execute(f"PRAGMA cache_size = -{CACHE_KIB}")  # a cached page is not decrypted again
        db.execute("PRAGMA secure_delete = ON")  # deleted text is zeroed, not left in free pages
        db.execute("PRAGMA foreign_keys = ON")
        db.execute(f"PRAGMA journal_size_limit = {WAL_KEPT_BYTES}")  # a first index leaves no large WAL
        db.enable_load_extension(True)
        db.load_extension(_vector_extension())
        db.enable_load_extension(False)
    except BaseException:
        db.close()
        raise
    db.row_factory = Row
    return db


def _vector_extension() -> str:
    # Importing sqlite_vec would import numpy, which most commands do not need.
    spec = find_spec("sqlite_vec")
    assert spec and spec.origin
    return str(Path(spec.origin).with_name("vec0"))


@cache
def statement(name: str) -> str:
    return resources.files("memloft.schema").joinpath(f"{name}.sql").read_text("utf-8")


@contextmanager
def explained_failures(action: str, path: Path) -> Iterator[None]:
    try:
        yield
    except driver.Error as error:
        family = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
        raise StoreError(f"Cannot {action} {path}: {_CAUSES.get(family, error)}.") from error
