"""Take backups, and let old ones go. The caller holds the home's `backups` lock."""

import contextlib
from collections.abc import Sequence
from pathlib import Path

from memloft.backups.files import (
    DRAFT_NAME,
    MANUAL,
    Backup,
    described,
    list_backups,
    new_name,
    prepare_folder,
    stored_folder,
    unreachable_folders,
)
from memloft.backups.snapshot import content_digest, opened_snapshot, write_snapshot
from memloft.errors import StoreDamagedError, StoreError
from memloft.memories import rows
from memloft.messages import notice, say
from memloft.store.connection import Connection
from memloft.store.database import Store
from memloft.store.files import draft_at, explained_file_failures, move, remove_database
from memloft.store.home import Home
from memloft.store.marks import secrets_of


def take_backup(home: Home, db: Connection, key: bytes, folder: Path, reason: str) -> Backup:
    """`db` is inside a transaction. An unplugged drive must not hold up a migration, or stop routine backups."""
    if reason != MANUAL and folder != home.backups:
        try:
            # Made again, it could lie on the wrong disk, hidden as soon as its drive is back.
            if folder in unreachable_folders(home):
                raise StoreError(say("backups.folder_offline", folder=folder))
            return _write_backup(home, db, key, folder, reason)
        except StoreDamagedError:
            raise
        except StoreError as error:
            notice(say("backups.backing_up_elsewhere", folder=home.backups, cause=error))
            folder = home.backups
    return _write_backup(home, db, key, folder, reason)


def _write_backup(home: Home, db: Connection, key: bytes, folder: Path, reason: str) -> Backup:
    with explained_file_failures(say("action.write_backup"), folder):
        path = folder / new_name(reason, list_backups(home, folder))
        prepare_folder(home, folder)
        with draft_at(folder / DRAFT_NAME) as draft:
            write_snapshot(db, draft, key)
            move(draft, path)
        return described(path.resolve())


def has_changed(db: Connection, latest: Backup | None, keys: Sequence[bytes]) -> bool:
    if latest is None:
        return not rows.is_empty(db)
    try:
        with opened_snapshot(Path(latest.path), keys) as copy:
            digest: bytes = copy.execute("SELECT digest FROM backup_facts").fetchone()[0]
    except StoreError:  # one that cannot be read protects nothing
        return True
    return digest != content_digest(db)


def remove_own_backups(db: Connection, backups: Sequence[Backup], keys: Sequence[bytes]) -> None:
    """Only what is surely this store's goes: another store may share the folder, or have been here before."""
    own = set(secrets_of(db))
    for backup in backups:
        with contextlib.suppress(StoreError, OSError):  # `memloft doctor` names what cannot be read
            with opened_snapshot(Path(backup.path), keys) as copy:
                is_own = own.issuperset(secrets_of(copy))
            if is_own:
                remove_database(Path(backup.path))


def open_store(home: Home) -> Store:
    """One in an older format is backed up before it is migrated."""
    return Store(
        home, lambda store, db: take_backup(home, db, store.key, stored_folder(home, db), "migration")
    )
