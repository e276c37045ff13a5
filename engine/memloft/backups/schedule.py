"""Take the store's backups, on request or when one is due."""

import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import Timeout

from memloft.backups.files import ROUTINE, Backup, chosen_folder, list_backups
from memloft.backups.take import has_changed, prune, take_backup
from memloft.memories.traces import scrub_backups
from memloft.store.key import keyring

if TYPE_CHECKING:
    from memloft.runtime.engine import Engine


def backup_folder(engine: "Engine") -> Path:
    return chosen_folder(engine.store.home, engine.settings.backup.folder)


def back_up(engine: "Engine", reason: str) -> Backup:
    """Any reason but "routine" makes it a forced one, which routine ones never push out."""
    with engine.store.home.lock("backups"):
        return _back_up(engine, reason)


def _back_up(engine: "Engine", reason: str) -> Backup:
    store, folder = engine.store, backup_folder(engine)
    # A process's own, lower figure must not cost the others their backups.
    keep = max(engine.settings.backup.keep, engine.shared_settings.backup.keep)
    with store.read() as db:
        backup = take_backup(store.home, db, store.key, folder, reason)
        prune(db, list_backups(store.home, folder), keyring(store.home), keep)
    scrub_backups(store)  # a folder that was offline when something was forgotten may be back
    return backup


def back_up_if_due(engine: "Engine") -> Backup | None:
    """A routine backup, if the interval has passed and something has changed."""
    if not is_backup_due(engine):
        return None
    home = engine.store.home
    # Whoever holds the lock may be taking it, and nobody should have to wait for a routine backup.
    with suppress(Timeout), home.lock("backups").acquire(timeout=0):
        with engine.store.read() as db:
            is_needed = is_backup_due(engine) and has_changed(db, _latest(engine), keyring(home))
        return _back_up(engine, ROUTINE) if is_needed else None
    return None


def is_backup_due(engine: "Engine") -> bool:
    """Whether the interval has passed since the latest backup."""
    if not (interval := engine.settings.backup.interval_hours * 3600):
        return False
    latest = _latest(engine)
    # By the file's own time too, because after a wrong clock its name may lie in the future.
    return latest is None or abs(time.time() - min(latest.seconds, _written_at(latest))) >= interval


def _latest(engine: "Engine") -> Backup | None:
    return next(iter(list_backups(engine.store.home, backup_folder(engine))), None)


def _written_at(backup: Backup) -> float:
    try:
        return Path(backup.path).stat().st_mtime
    except FileNotFoundError:
        return 0.0
