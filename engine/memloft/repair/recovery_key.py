"""The key as text that a password manager can hold and a person can type."""

import hashlib
import re
import textwrap
import unicodedata
from pathlib import Path

from memloft.backups.files import list_backups
from memloft.errors import InputError, StoreKeyError
from memloft.store.connection import connect, driver, explained_failures, is_damage, is_undecipherable
from memloft.store.files import explained_file_failures, write_whole
from memloft.store.home import Home
from memloft.store.key import KEY_BYTES, read_key, retire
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
        raise InputError(
            f"That is not a recovery key, which is `{PREFIX}-` and nine groups of eight digits and letters, "
            "as `memloft key export` shows it."
        )
    key, check = bytes.fromhex(digits[: 2 * KEY_BYTES]), bytes.fromhex(digits[2 * KEY_BYTES :])
    if check != _check(key):
        raise InputError("The recovery key has a typing mistake: its last group does not fit the others.")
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
    with explained_file_failures("write the key", home.key_file):
        home.create()
        with home.lock("backups"), explained_failures("open", home.database):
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
                raise StoreKeyError(
                    f"That key does not open the store in {home.folder}, so nothing was changed. It may be "
                    "another store's, or from before a rotation: `memloft restore FILE --old-key` takes those."
                )
            home.key_file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            kept = retire(home, present) if present else None
            write_whole(home.key_file, key)
            return kept
