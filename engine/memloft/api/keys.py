"""`Memloft.key`: the key that opens the store and its backups."""

from memloft.repair.keys import Rotated, rotate, to_text
from memloft.store.database import Store


class Key:
    def __init__(self, store: Store) -> None:
        self._store = store

    def export(self) -> str:
        """The recovery key, which `memloft key import` takes back. Whoever has it can read the store."""
        with self._store.read():
            return to_text(self._store.key)

    def rotate(self) -> Rotated:
        """Put the store and its backups under a new key. Other processes carry on with it."""
        return rotate(self._store)
