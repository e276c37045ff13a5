"""Name files, and put them in place so that a kill or a power cut leaves the old one or the new one."""

import contextlib
import errno
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from memloft.errors import StoreError
from memloft.messages import say

DISK_FULL = say("store.disk_full")
READ_ONLY = say("store.read_only")
_CAUSES = {
    errno.ENOSPC: DISK_FULL,
    errno.EDQUOT: DISK_FULL,
    errno.EROFS: READ_ONLY,
    errno.EACCES: READ_ONLY,
}
SCAN_SECONDS = 2.5
_RETRY_SECONDS = 0.05
_ACCESS_DENIED, _SHARING_VIOLATION = 5, 32


def _may_be_in_use(error: OSError) -> bool:
    """Windows answers "access is denied" also when the file that is to be replaced is open."""
    code = getattr(error, "winerror", None)
    return code == _SHARING_VIOLATION or (code == _ACCESS_DENIED and error.filename2 is not None)


def patiently(change: Callable[[], object], seconds: float = SCAN_SECONDS) -> None:
    """Windows cannot rename or delete an open file, and a virus scanner briefly opens each new one."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            change()
            return
        except PermissionError as error:
            if not _may_be_in_use(error) or time.monotonic() > deadline:
                raise
        time.sleep(_RETRY_SECONDS)


@contextmanager
def explained_file_failures(action: str, path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = _CAUSES.get(error.errno or 0) or f"{error.strerror or error} ({error.filename or path})"
        if _may_be_in_use(error):
            cause = say("store.in_use")
        raise StoreError(say("store.cannot", action=action, path=path, cause=cause)) from error


def companions(database: Path) -> list[Path]:
    return [database.with_name(database.name + ending) for ending in ("-wal", "-shm", "-journal")]


def remove_database(database: Path) -> None:
    for path in (database, *companions(database)):
        patiently(partial(path.unlink, missing_ok=True))


def move(source: Path, target: Path, seconds: float = SCAN_SECONDS) -> None:
    patiently(partial(source.replace, target), seconds)
    with contextlib.suppress(OSError):  # Windows and some network drives cannot sync a folder
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


@contextmanager
def draft_at(path: Path) -> Iterator[Path]:
    """An empty file that only the user can read. It is removed unless it was moved. The caller holds a lock."""
    remove_database(path)
    path.touch(mode=0o600)
    try:
        yield path
    finally:
        remove_database(path)


def write_whole(path: Path, content: bytes) -> None:
    with draft_at(path.with_name(f".{path.name}.draft")) as draft:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        move(draft, path)


def expanded(path: str | os.PathLike[str]) -> Path:
    """With ~ as the user's home. `Path.expanduser` raises for a name such as ~drafts."""
    if os.name == "nt" and Path(path).parts[:1] != ("~",):  # There it would be guessed to be a user's name.
        return Path(path)
    return Path(os.path.expanduser(path))  # noqa: PTH111
