"""The 32 random bytes that open a store."""

import os
import secrets
import tempfile
from pathlib import Path

from memloft.errors import StoreKeyError
from memloft.notices import notice
from memloft.store.home import Home

KEY_BYTES = 32


def obtain_key(home: Home) -> bytes:
    """Read the key, or make one if there is no store yet. The caller holds the home's `open` lock."""
    if not home.key_file.exists():
        if home.database.exists():
            raise StoreKeyError(
                f"The key {home.key_file} is missing, and {home.database} cannot be opened without it. "
                "Put the key back or set MEMLOFT_KEY_FILE. To start afresh, move the store away."
            )
        _make_key(home.key_file)
    try:
        with home.key_file.open("rb") as file:
            key = file.read(KEY_BYTES + 1)
    except OSError as error:
        raise StoreKeyError(f"Cannot read the key {home.key_file}: {error.strerror}.") from error
    if len(key) != KEY_BYTES:
        raise StoreKeyError(
            f"{home.key_file} is not a memloft key: a key is exactly {KEY_BYTES} bytes. "
            "Put back the file that was made with this store."
        )
    return key


def _make_key(path: Path) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # The draft is readable by the user alone. Linking shows it whole or not at all, and never replaces
    # the key of another home that shares this file.
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".key-") as draft:
        draft.write(secrets.token_bytes(KEY_BYTES))
        draft.flush()
        os.fsync(draft.fileno())
        try:
            os.link(draft.name, path)
        except FileExistsError:
            return
    notice(f"Made a new key at {path}. Keep a copy somewhere safe: without it the store is lost.")
