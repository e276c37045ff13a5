"""The 32 random bytes that open a store."""

import glob
import secrets
from pathlib import Path

from filelock import FileLock

from memloft.errors import StoreKeyError
from memloft.messages import notice, say
from memloft.store.files import explained_file_failures, write_whole
from memloft.store.home import Home

KEY_BYTES = 32
_WAY_BACK = say("store.put_key_back")


def new_key() -> bytes:
    return secrets.token_bytes(KEY_BYTES)


def _content(path: Path) -> bytes | None:
    try:
        with path.open("rb") as file:
            return file.read(KEY_BYTES + 1)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise StoreKeyError(say("store.key_unreadable", path=path, cause=error.strerror)) from error


def read_key(home: Home) -> bytes:
    key = _content(home.key_file)
    if key is None:
        raise StoreKeyError(
            say("store.key_missing", key_file=home.key_file, database=home.database, folder=home.folder)
        )
    if len(key) != KEY_BYTES:
        raise StoreKeyError(
            say("store.not_a_key", key_file=home.key_file, size=KEY_BYTES, next_step=_WAY_BACK)
        )
    return key


def next_key(home: Home) -> bytes | None:
    """It exists from the start of a rotation to its end."""
    key = _content(home.next_key_file)
    return key if key and len(key) == KEY_BYTES else None


def retired_key_files(home: Home) -> list[Path]:
    real = home.key_file.resolve()
    return sorted(real.parent.glob(f"{glob.escape(real.name)}.retired-*"))


def retire(home: Home, key: bytes) -> Path:
    """Keep a key that something may still need."""
    for path in retired_key_files(home):
        if _content(path) == key:
            return path
    path = Path(f"{home.key_file.resolve()}.retired-{secrets.token_hex(4)}")
    write_whole(path, key)
    return path


def keyring(home: Home) -> list[bytes]:
    """Every key that the store or a backup may be under, the current one first."""
    coming = next_key(home)  # read first, since the end of a rotation moves it over the current one
    keys = [read_key(home), coming, *map(_content, retired_key_files(home))]
    return list(dict.fromkeys(key for key in keys if key and len(key) == KEY_BYTES))


def make_key_if_missing(home: Home) -> None:
    path = home.key_file
    if path.exists():
        return
    with explained_file_failures(say("action.write_key"), path):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Homes that share a key file must not each make one, and they share no other lock.
        is_shared = path.parent != home.folder
        with FileLock(path.with_name(f".{path.name}.lock")) if is_shared else home.lock("key"):
            if path.exists():
                return
            write_whole(path, new_key())
    notice(say("store.key_made", path=path))
