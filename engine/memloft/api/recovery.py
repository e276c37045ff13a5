"""What must work while the store does not open, and so takes a home instead of an engine."""

from contextlib import closing
from pathlib import Path

from memloft.api.keys import Key
from memloft.backups.files import Backup, list_backups, stored_folder
from memloft.backups.restore import Restored, restore
from memloft.backups.take import open_store
from memloft.backups.verify import BackupCheck, is_a_file, verify_backups
from memloft.errors import StoreDamagedError, StoreError
from memloft.notices import notice
from memloft.repair.keys import finish_interrupted_work, from_text, import_key, to_text
from memloft.store.home import Home
from memloft.store.key import read_key
from memloft.store.opening import require_store


class Recovery:
    def __init__(self, folder: str | None) -> None:
        self.home = Home.locate(folder)

    def list_backups(self) -> list[Backup]:
        return list_backups(self.home, self._backup_folder())

    def verify_backups(self, name: str | None) -> list[BackupCheck]:
        if is_a_file(name) and self.home.key_file.exists():  # a file and its key need no store
            return verify_backups(self.home, name)
        return verify_backups(self.home, name, self._backup_folder())

    def _backup_folder(self) -> Path | None:
        require_store(self.home)
        try:
            with closing(open_store(self.home)) as store, store.read() as db:
                return stored_folder(self.home, db)
        except StoreError as error:
            notice(str(error))
            return None

    def restore(self, name: str | None, old_recovery_key: str | None) -> Restored:
        old_key = None if old_recovery_key is None else from_text(old_recovery_key)
        if not is_a_file(name):
            require_store(self.home)
        return restore(self.home, name, old_key=old_key)

    def export_key(self) -> str:
        require_store(self.home)
        try:
            with closing(open_store(self.home)) as store:
                finish_interrupted_work(store)
                return Key(store).export()
        except StoreDamagedError:  # the backups still need it
            return to_text(read_key(self.home))

    def import_key(self, recovery_key: str) -> Path | None:
        """Returns where the key that was there before has been kept, if there was another."""
        return import_key(self.home, from_text(recovery_key))
