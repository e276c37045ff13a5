"""The rules for when a backup is taken, and for how many are kept."""

import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from filelock import Timeout

from memloft.backups.files import ROUTINE, Backup, chosen_folder, list_backups
from memloft.backups.scrub import scrub_backups
from memloft.backups.take import has_changed, remove_own_backups, take_backup
from memloft.settings.settings import Settings
from memloft.store.database import Store
from memloft.store.key import keyring


class BackupSchedule:
    def __init__(self, store: Store, settings: Settings, shared: Settings) -> None:
        self._store, self._home = store, store.home
        self.folder = chosen_folder(store.home, settings.backup.folder)
        self._interval = settings.backup.interval_hours * 3600
        # A process's own, lower figure must not cost the others their backups.
        self._keep = max(settings.backup.keep, shared.backup.keep)

    def back_up(self, reason: str) -> Backup:
        """Any reason but "routine" makes it a forced one, which routine ones never push out."""
        with self._home.lock("backups"):
            return self._back_up(reason)

    def _back_up(self, reason: str) -> Backup:
        with self._store.read() as db:
            backup = take_backup(self._home, db, self._store.key, self.folder, reason)
            unwanted = surplus(list_backups(self._home, self.folder), self._keep)
            remove_own_backups(db, unwanted, keyring(self._home))
        scrub_backups(self._store)  # a folder that was offline when something was forgotten may be back
        return backup

    def back_up_if_due(self) -> Backup | None:
        """A routine backup, if the interval has passed and something has changed."""
        if not self.is_due():
            return None
        # Whoever holds the lock may be taking it, and nobody should have to wait for a routine backup.
        with suppress(Timeout), self._home.lock("backups").acquire(timeout=0):
            with self._store.read() as db:
                is_needed = self.is_due() and has_changed(db, self._latest(), keyring(self._home))
            return self._back_up(ROUTINE) if is_needed else None
        return None

    def back_up_and_evict(self, cap: int, newest_uid: str) -> None:
        """Neither happens unless the pool is over its cap."""
        from memloft.memories.eviction import evict_after_a_backup  # A search has no use for it.

        store = self._store
        evict_after_a_backup(
            store,
            cap,
            lambda db: take_backup(store.home, db, store.key, self.folder, "eviction").name,
            newest_uid,
        )

    def is_due(self) -> bool:
        """Whether the interval has passed since the latest backup."""
        if not self._interval:
            return False
        latest = self._latest()
        # By the file's own time too, because after a wrong clock its name may lie in the future.
        return latest is None or abs(time.time() - min(latest.seconds, _written_at(latest))) >= self._interval

    def _latest(self) -> Backup | None:
        return next(iter(list_backups(self._home, self.folder)), None)


def surplus(backups: Sequence[Backup], keep: int) -> list[Backup]:
    """Routine and forced ones are counted apart, and the latest for each reason always stays."""
    routine = [backup for backup in backups if backup.reason == ROUTINE]
    forced = [backup for backup in backups if backup.reason != ROUTINE]
    latest = {backup.reason: backup for backup in reversed(backups)}
    return [backup for backup in routine[keep:] + forced[keep:] if backup is not latest[backup.reason]]


def _written_at(backup: Backup) -> float:
    try:
        return Path(backup.path).stat().st_mtime
    except FileNotFoundError:
        return 0.0
