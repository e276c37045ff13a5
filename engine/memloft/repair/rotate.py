"""Put the store and its backups under a new key.

The new key is on disk, as key.bin.next, before anything uses it, and replaces key.bin only when everything does.
Until then both are tried, so a kill at any point leaves every file readable, and the next process finishes.
"""

import shutil
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from msgspec import Struct

from memloft.backups.files import DRAFT_NAME, damaged_stores, remove_drafts, unreachable_folders
from memloft.backups.snapshot import opened_snapshot
from memloft.errors import StoreDamagedError, StoreError
from memloft.memories.traces import Unreached, backups_of, wal_unless_emptied
from memloft.repair.integrity import cipher_damage, store_damage
from memloft.store.connection import DAMAGED, connect_with_any, explained_failures
from memloft.store.database import Store
from memloft.store.files import draft_at, explained_file_failures, move, write_whole
from memloft.store.key import keyring, new_key, next_key, read_key, retire


class Rotated(Struct, frozen=True, rename="camel"):
    backups: int
    not_reached: list[Unreached]
    """What is still under an old key."""
    old_key_file: str | None
    """The old key is kept when something may still need it."""


def _rekey(path: Path, keys: Sequence[bytes], key: bytes) -> bool:
    """Every page in one transaction. SQLCipher reports no failure, so the file is opened again to see."""
    db, used = connect_with_any(path, [key, *keys])
    with closing(db):
        if used == key:
            return True
        db.execute("PRAGMA synchronous = FULL")
        db.execute(f"PRAGMA rekey = \"x'{key.hex()}'\"")
    db, used = connect_with_any(path, [key, *keys])
    db.close()
    return used == key


def _rekey_backup(path: Path, keys: Sequence[bytes], key: bytes) -> None:
    with opened_snapshot(path, keys) as copy:
        if damage := cipher_damage(copy):
            raise StoreDamagedError(f"The backup is damaged: {damage}.")
    with (
        explained_file_failures("change", path),
        explained_failures("change", path, is_backup=True),
        draft_at(path.with_name(DRAFT_NAME)) as draft,
    ):
        shutil.copy2(path, draft)
        draft.chmod(0o600)
        if not _rekey(draft, keys, key):
            raise StoreError(f"Cannot change {path}: the disk is full, or failing.")
        move(draft, path)


def _rekey_store(store: Store, key: bytes) -> None:
    home = store.home
    with explained_failures("change the key of", home.database):
        if not _rekey(home.database, keyring(home), key):
            raise StoreError(
                f"Cannot change the key of {home.database}, which needs as much free space again: the disk is "
                "full, or the file is damaged. The old key still holds. Run `memloft doctor`."
            )


def finish_rotation(store: Store) -> Rotated | None:
    """None if none is under way. The caller holds the `backups` lock."""
    home = store.home
    if (key := next_key(home)) is None:
        return None
    keys = keyring(home)
    _rekey_store(store, key)
    unreached = wal_unless_emptied(store)
    remove_drafts(home)
    changed = 0
    for backup in backups_of(store):
        try:
            _rekey_backup(Path(backup.path), keys, key)
            changed += 1
        except StoreError as error:
            unreached.append(Unreached(backup.path, str(error)))
    unreached += [
        Unreached(str(path), "This backup folder is offline.") for path in unreachable_folders(home)
    ]
    unreached += [
        Unreached(str(path), "A damaged store was set aside here.") for path in damaged_stores(home)
    ]
    with explained_file_failures("write the key", home.key_file):
        # A key file that is kept elsewhere may also be another store's.
        is_needed = unreached or home.key_file.resolve().parent != home.folder.resolve()
        kept = retire(home, read_key(home)) if is_needed else None
        move(home.next_key_file, home.key_file.resolve())
    return Rotated(changed, unreached, str(kept) if kept else None)


def rotate(store: Store) -> Rotated:
    home = store.home
    with home.lock("backups"):
        finish_rotation(store)
        if store_damage(store):
            raise StoreDamagedError(f"Cannot change the key of {home.database}: {DAMAGED}.")
        with explained_file_failures("write the key", home.next_key_file):
            write_whole(home.next_key_file, key := new_key())
        try:
            _rekey_store(store, key)
        except StoreError:
            with store.read():
                if store.key != key:
                    home.next_key_file.unlink()
            raise
        rotated = finish_rotation(store)
    assert rotated
    return rotated
