"""`Memloft.backups` and `Memloft.key`, and `Recovery` for when the store does not open."""

import builtins
import os
from contextlib import closing
from pathlib import Path

from memloft.backups.files import MANUAL, Backup, list_backups, stored_folder
from memloft.backups.restore import Restored, restore
from memloft.backups.take import open_store
from memloft.backups.verify import BackupCheck, is_a_file, verify_backups
from memloft.errors import StoreDamagedError, StoreError
from memloft.messages import message_of, notice
from memloft.progress import Progress, unreported
from memloft.repair.findings import Checkup
from memloft.repair.key_reminder import key_reminder, note_export
from memloft.repair.keys import Rotated, finish_interrupted_work, from_text, import_key, rotate, to_text
from memloft.runtime.engine import Engine
from memloft.store.database import Store
from memloft.store.home import Home
from memloft.store.key import read_key
from memloft.store.opening import require_store


class Backups:
    """Wherever a name is taken, so is the start of one, or the path of a backup file."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._home = engine.store.home

    def _folder_if_readable(self) -> Path | None:
        try:
            return self._engine.backup_schedule.folder
        except StoreDamagedError:  # which is when the backups are needed
            return None

    def create(self) -> Backup:
        return self._engine.backup_schedule.back_up(MANUAL)

    def list(self) -> builtins.list[Backup]:
        """Newest first, from every folder that has been the backup folder."""
        return list_backups(self._home, self._folder_if_readable())

    def verify(self, name: str | None = None) -> builtins.list[BackupCheck]:
        """Read every page of one backup, or of all."""
        return verify_backups(self._home, name, self._folder_if_readable())

    def restore(self, name: str | None = None) -> Restored:
        """Go back to a backup's memories, or to the latest sound one's. Settings, blocks and forgetting stay."""
        folder = self._folder_if_readable()
        self._engine.store.reconnect()  # Windows cannot move a damaged file aside while it is open.
        restored = restore(self._home, name, folder)
        self._engine.look_again()
        return restored


class Key:
    def __init__(self, store: Store) -> None:
        self._store = store

    def export(self) -> str:
        """The recovery key, which `memloft key import` takes back. Whoever has it can read the store."""
        with self._store.read():
            key = self._store.key
        note_export(self._store, key)
        return to_text(key)

    def reminder(self) -> str | None:
        """What to tell the user, until the recovery key of the present key has been exported."""
        return key_reminder(self._store)

    def rotate(self) -> Rotated:
        """Put the store and its backups under a new key. Other processes carry on with it."""
        return rotate(self._store)


class Recovery:
    """What must work while the store does not open. Each method opens only as much as it needs."""

    def __init__(self, home: str | os.PathLike[str] | None = None) -> None:
        self._home = Home.locate(home)

    @property
    def key_file(self) -> Path:
        return self._home.key_file

    def doctor(self, *, repair: bool = False, progress: Progress = unreported) -> Checkup:
        from memloft.api.doctor import run_doctor

        return run_doctor(self._home, repair=repair, progress=progress)

    def list_backups(self) -> list[Backup]:
        return list_backups(self._home, self._backup_folder())

    def verify_backups(self, name: str | None = None) -> list[BackupCheck]:
        if is_a_file(name) and self._home.key_file.exists():  # a file and its key need no store
            return verify_backups(self._home, name)
        return verify_backups(self._home, name, self._backup_folder())

    def _backup_folder(self) -> Path | None:
        require_store(self._home)
        try:
            with closing(open_store(self._home)) as store, store.read() as db:
                return stored_folder(self._home, db)
        except StoreError as error:
            notice(message_of(error))
            return None

    def restore(self, name: str | None = None, old_recovery_key: str | None = None) -> Restored:
        old_key = None if old_recovery_key is None else from_text(old_recovery_key)
        if not is_a_file(name):
            require_store(self._home)
        return restore(self._home, name, old_key=old_key)

    def export_key(self) -> str:
        require_store(self._home)
        try:
            with closing(open_store(self._home)) as store:
                finish_interrupted_work(store)
                return Key(store).export()
        except StoreDamagedError:  # the backups still need it
            return to_text(read_key(self._home))

    def import_key(self, recovery_key: str) -> Path | None:
        """Returns where the key that was there before has been kept, if there was another."""
        return import_key(self._home, from_text(recovery_key))
