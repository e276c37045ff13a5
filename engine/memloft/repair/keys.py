"""Export, import and rotate the store's key, and finish what a killed process had begun.

A new key is on disk, as key.bin.next, before anything uses it, and replaces key.bin only when everything does.
Until then both are tried, so a kill at any point leaves every file readable, and the next process finishes.
"""

import hashlib
import re
import shutil
import textwrap
import unicodedata
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from filelock import Timeout
from msgspec import Struct

from memloft.backups.files import DRAFT_NAME, damaged_stores, list_backups, remove_drafts, unreachable_folders
from memloft.backups.scrub import Unreached, backups_of
from memloft.backups.snapshot import opened_snapshot
from memloft.errors import InputError, StoreDamagedError, StoreError, StoreKeyError
from memloft.forgetting.traces import wal_unless_emptied, wipe_traces
from memloft.messages import message_of, notice, say
from memloft.store.connection import (
    DAMAGED,
    connect,
    connect_with_any,
    driver,
    explained_failures,
    is_damage,
    is_undecipherable,
)
from memloft.store.database import Store
from memloft.store.files import draft_at, explained_file_failures, move, write_whole
from memloft.store.home import Home
from memloft.store.integrity import cipher_damage, store_damage
from memloft.store.key import KEY_BYTES, keyring, new_key, next_key, read_key, retire
from memloft.store.opening import key_opens_a_backup, key_opens_a_page

PREFIX = "memloft"
CHECK_BYTES = 4
MAX_TYPED_CHARS = 1000
_LOOKALIKES = str.maketrans("oil", "011")


def _check(key: bytes) -> bytes:
    return hashlib.sha256(key).digest()[:CHECK_BYTES]


def to_text(key: bytes) -> str:
    """Eight groups are the key in hexadecimal, and the ninth catches a typing mistake."""
    return "-".join([PREFIX, *textwrap.wrap((key + _check(key)).hex(), 8)])


def from_text(typed: str) -> bytes:
    plain = re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", typed[:MAX_TYPED_CHARS])).lower()
    digits = plain.removeprefix(PREFIX).translate(_LOOKALIKES)
    if not re.fullmatch(f"[0-9a-f]{{{2 * (KEY_BYTES + CHECK_BYTES)}}}", digits):
        raise InputError(say("repair.not_a_recovery_key", prefix=PREFIX))
    key, check = bytes.fromhex(digits[: 2 * KEY_BYTES]), bytes.fromhex(digits[2 * KEY_BYTES :])
    if check != _check(key):
        raise InputError(say("repair.recovery_key_typo"))
    return key


def _opens_the_store(home: Home, key: bytes) -> bool:
    if not home.database.exists() or not home.database.stat().st_size:
        return False
    try:
        connect(home.database, key).close()
    except driver.Error as error:
        if not is_damage(error):
            raise
        return not is_undecipherable(error) or key_opens_a_page(home.database, key)
    return True


def import_key(home: Home, key: bytes) -> Path | None:
    """Returns where the key that was there before has been kept, if there was another."""
    with explained_file_failures(say("action.write_key"), home.key_file):
        home.create()
        with home.lock("backups"), explained_failures(say("action.open"), home.database):
            try:
                present = read_key(home)
            except StoreKeyError:
                present = None
            if present == key:
                return None
            is_right = _opens_the_store(home, key) or (
                not (present and _opens_the_store(home, present)) and key_opens_a_backup(home, [key])
            )
            if not is_right and (home.database.exists() or list_backups(home)):
                raise StoreKeyError(say("repair.key_does_not_open", folder=home.folder))
            home.key_file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            kept = retire(home, present) if present else None
            write_whole(home.key_file, key)
            return kept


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
            raise StoreDamagedError(say("repair.backup_damaged", damage=damage))
    with (
        explained_file_failures(say("action.change"), path),
        explained_failures(say("action.change"), path, is_backup=True),
        draft_at(path.with_name(DRAFT_NAME)) as draft,
    ):
        shutil.copy2(path, draft)
        draft.chmod(0o600)
        if not _rekey(draft, keys, key):
            raise StoreError(say("repair.cannot_change", path=path))
        move(draft, path)


def _rekey_store(store: Store, key: bytes) -> None:
    home = store.home
    with explained_failures(say("action.change_key"), home.database):
        if not _rekey(home.database, keyring(home), key):
            raise StoreError(say("repair.no_room_to_rotate", database=home.database))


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
            unreached.append(Unreached(backup.path, message_of(error)))
    unreached += [
        Unreached(str(path), say("repair.backup_folder_offline")) for path in unreachable_folders(home)
    ]
    unreached += [Unreached(str(path), say("repair.damaged_store_here")) for path in damaged_stores(home)]
    with explained_file_failures(say("action.write_key"), home.key_file):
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
            raise StoreDamagedError(say("repair.cannot_rotate", database=home.database, cause=DAMAGED))
        with explained_file_failures(say("action.write_key"), home.next_key_file):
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


def finish_interrupted_work(store: Store) -> None:
    """Finish the rotation or the forgetting that a killed process had begun."""
    home = store.home
    if not (home.next_key_file.exists() or home.unfinished_forgetting.exists()) or not home.is_writable:
        return
    try:
        with home.lock("backups").acquire(timeout=0):
            if finish_rotation(store):
                notice(say("repair.rotation_finished"))
            for copy in wipe_traces(store) if home.unfinished_forgetting.exists() else ():
                notice(copy.describe())
    except Timeout:  # whoever began it is still at work
        return
    except (StoreError, OSError) as error:  # the store works meanwhile
        notice(say("repair.still_unfinished", cause=error))
