"""Make the store's file, put another in its place, and say why one does not open."""

from collections.abc import Sequence
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path

from memloft.errors import StoreDamagedError, StoreError, StoreKeyError
from memloft.messages import say
from memloft.store import migrate
from memloft.store.connection import DAMAGED, PAGE_BYTES, connect, connect_with_any, driver, failed_pages
from memloft.store.files import companions, draft_at, move
from memloft.store.home import Home, backup_files
from memloft.store.key import keyring, make_key_if_missing

# On Windows, a running memloft needs a few seconds to notice that its store is being replaced, and close it.
LET_GO_SECONDS = 15.0


class NoStoreError(StoreError):
    """Nothing has been stored in this home."""


def require_store(home: Home) -> None:
    """A store of which only the backups are left counts, since it can be restored."""
    if not (home.database.exists() or home.next_database.exists() or backup_files(home)):
        raise NoStoreError(say("store.not_found", folder=home.folder, next_step=say("store.check_home")))


def make_store_if_missing(home: Home) -> None:
    """The file appears whole, so an empty one is always damage. The caller holds the `open` lock."""
    if home.database.exists():
        return
    if home.next_database.exists():  # a restore was cut short
        _set_aside(home)
        move(home.next_database, home.database)
        return
    if backup_files(home):  # an empty store would hide the loss
        keyring(home)
        raise StoreDamagedError(
            say("store.missing_but_backed_up", database=home.database, folder=home.folder)
        )
    from memloft.store.drives import warn_of_drive  # Importing subprocess would slow every other start.

    warn_of_drive(home)
    make_key_if_missing(home)
    _set_aside(home)
    with draft_at(home.folder / ".new.draft") as draft:
        with closing(connect(draft, keyring(home)[0])) as db:
            migrate.run_scripts(db, migrate.migrations())
            db.execute("PRAGMA journal_mode = WAL")  # readers and the writer never wait for each other
        move(draft, home.database)


def swap_in(home: Home, draft: Path) -> Path | None:
    """Returns the folder that now holds the old file. Open connections notice at their next transaction."""
    with home.lock("open"):
        move(draft, home.next_database)
        try:
            aside = _set_aside(home)
        except PermissionError as error:
            home.next_database.unlink()
            raise StoreError(
                say("store.cannot_move_aside", database=home.database, cause=error.strerror)
            ) from error
        move(home.next_database, home.database)
    return aside


def _set_aside(home: Home) -> Path | None:
    """A WAL left beside another file would be played into it."""
    present = [path for path in (home.database, *companions(home.database)) if path.exists()]
    if not present:
        return None
    folder = home.folder / f"damaged-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"
    folder.mkdir(mode=0o700)
    try:
        for path in present:
            with suppress(FileNotFoundError):  # The last process to let go removes the WAL.
                move(path, folder / path.name, LET_GO_SECONDS)
    finally:
        with suppress(OSError):
            folder.rmdir()  # This succeeds only if nothing could be moved.
    return folder


def key_opens_a_backup(home: Home, keys: Sequence[bytes]) -> bool:
    for path in backup_files(home):
        with suppress(driver.Error, StoreError):
            connect_with_any(path, keys)[0].close()
            return True
    return False


def key_opens_a_page(path: Path, key: bytes) -> bool:
    with closing(connect(path, key, mode="immutable=1", probe=False)) as db:
        return len(failed_pages(db)) < path.stat().st_size // PAGE_BYTES


def why_it_does_not_open(home: Home, keys: Sequence[bytes]) -> StoreError:
    """SQLCipher says the same for a wrong key and for a damaged first page."""
    size = home.database.stat().st_size
    if size < PAGE_BYTES or size % PAGE_BYTES:
        return cut_short(home.database, size)
    if any(key_opens_a_page(home.database, key) for key in keys):
        return StoreDamagedError(say("store.cannot_open", path=home.database, cause=DAMAGED))
    if key_opens_a_backup(home, keys):
        return StoreDamagedError(say("store.start_damaged", path=home.database, cause=DAMAGED))
    return StoreKeyError(say("store.wrong_key", key_file=home.key_file, database=home.database))


def cut_short(path: Path, size: int) -> StoreDamagedError:
    return StoreDamagedError(say("store.cut_short", path=path, size=size, cause=DAMAGED))
