"""Whether the user has been given the recovery key of the store's present key."""

import hashlib
from contextlib import suppress

from memloft.errors import StoreError
from memloft.messages import say
from memloft.store.database import SHORT_WAIT_SECONDS, Store


def _fingerprint(store: Store) -> str:
    """A rotation changes it, which makes the reminder due again."""
    return hashlib.sha256(b"exported" + store.key).hexdigest()


def key_reminder(store: Store) -> str | None:
    with store.read() as db:
        exported = db.execute(
            "SELECT 1 FROM store_facts WHERE name = 'exported_key' AND value = ?", (_fingerprint(store),)
        ).fetchone()
    return None if exported else say("repair.key_reminder")


def note_export(store: Store, key: bytes) -> None:
    """A store that is busy, full or read-only must still give its key, and then goes on reminding."""
    with suppress(StoreError), store.waiting_at_most(SHORT_WAIT_SECONDS), store.write() as db:
        if store.key == key:
            db.execute(
                "INSERT OR REPLACE INTO store_facts VALUES ('exported_key', ?)", (_fingerprint(store),)
            )
