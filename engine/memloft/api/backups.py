"""`Memloft.backups`: encrypted snapshots of everything that cannot be made again from the notes."""

import builtins
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import Timeout

from memloft.errors import StoreDamagedError
from memloft.store.backing_up import has_changed, prune, take_backup
from memloft.store.backup_files import MANUAL, ROUTINE, Backup, chosen_folder, list_backups
from memloft.store.key import keyring
from memloft.store.traces import scrub_backups

if TYPE_CHECKING:
    from memloft.api.engine import Engine
    from memloft.safety.restoring import Restored
    from memloft.safety.verifying import BackupCheck


class Backups:
    """Wherever a name is taken, so is the start of one, or the path of a backup file."""

    def __init__(self, engine: "Engine") -> None:
        self._engine = engine
        self._home = engine.store.home

    @property
    def folder(self) -> Path:
        return chosen_folder(self._home, self._engine.settings.backup.folder)

    def _folder_if_readable(self) -> Path | None:
        try:
            return self.folder
        except StoreDamagedError:  # which is when the backups are needed
            return None

    def create(self, reason: str = MANUAL) -> Backup:
        """Any reason but "routine" makes it a forced one, which routine ones never push out."""
        with self._home.lock("backups"):
            return self._create(reason)

    def _create(self, reason: str) -> Backup:
        store, folder = self._engine.store, self.folder
        with store.read() as db:
            backup = take_backup(self._home, db, store.key, folder, reason)
            # A process's own, lower figure must not cost the others their backups.
            keep = max(self._engine.settings.backup.keep, self._engine.shared_settings.backup.keep)
            prune(db, self.list(), keyring(self._home), keep)
        scrub_backups(store)  # a folder that was offline when something was forgotten may be back
        return backup

    def create_if_due(self) -> Backup | None:
        """A routine backup, if the interval has passed and something has changed."""
        if not self.is_due():
            return None
        # Whoever holds the lock may be taking it, and nobody should have to wait for a routine backup.
        with suppress(Timeout), self._home.lock("backups").acquire(timeout=0):
            with self._engine.store.read() as db:
                latest = next(iter(self.list()), None)
                is_needed = self.is_due() and has_changed(db, latest, keyring(self._home))
            return self._create(ROUTINE) if is_needed else None
        return None

    def is_due(self) -> bool:
        """Whether the interval has passed since the latest backup."""
        interval = self._engine.settings.backup.interval_hours * 3600
        # By the files' own times, because after a wrong clock the names may lie in the future.
        return interval > 0 and not any(
            abs(time.time() - min(backup.seconds, _written_at(backup))) < interval
            for backup in self.list()[:1]
        )

    def list(self) -> builtins.list[Backup]:
        """Newest first, from every folder that has been the backup folder."""
        return list_backups(self._home, self._folder_if_readable())

    def verify(self, name: str | None = None) -> builtins.list["BackupCheck"]:
        """Read every page of one backup, or of all."""
        from memloft.safety.verifying import verify_backups

        return verify_backups(self._home, name, self._folder_if_readable())

    def restore(self, name: str | None = None) -> "Restored":
        """Go back to a backup, or to the latest sound one. What was forgotten since stays forgotten."""
        from memloft.safety.restoring import restore

        restored = restore(self._home, name, self._folder_if_readable())
        self._engine.look_again()
        return restored


def _written_at(backup: Backup) -> float:
    try:
        return Path(backup.path).stat().st_mtime
    except FileNotFoundError:
        return 0.0
