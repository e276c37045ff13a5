"""Where the backups are, and what their names say."""

import contextlib
import json
import os
import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from pathlib import Path

from msgspec import Struct

from memloft.errors import InputError, StoreError
from memloft.messages import say
from memloft.store.connection import Connection
from memloft.store.files import expanded, remove_database, write_whole
from memloft.store.home import BACKUP_NAME, Home, other_backup_folders
from memloft.text.times import to_iso

MANUAL, ROUTINE = "manual", "routine"
DRAFT_NAME = ".backup.draft"
_REASON = "[a-z]{1,20}"
_STAMP = "%Y%m%d-%H%M%S-%f"


class Backup(Struct, frozen=True, rename="camel"):
    name: str
    path: str
    time: str
    reason: str
    """routine, or why it was forced: manual, migration, clear, import or restore."""
    bytes: int

    @property
    def seconds(self) -> float:
        return datetime.fromisoformat(self.time).timestamp()


def _moment(name: str) -> datetime | None:
    try:
        named = BACKUP_NAME.fullmatch(name)
        return datetime.strptime(named[1], _STAMP).replace(tzinfo=UTC) if named else None
    except ValueError:
        return None


def new_name(reason: str, earlier: Iterable[Backup] = ()) -> str:
    """In UTC, and after the earlier ones even if the clock went back, so that names sort by age."""
    if not re.fullmatch(_REASON, reason):
        raise InputError(say("backups.bad_reason", reason=reason))
    moments = filter(None, (_moment(backup.name) for backup in earlier))
    moment = max([datetime.now(UTC), *(moment + timedelta(milliseconds=1) for moment in moments)])
    return f"{moment.strftime(_STAMP)[:-3]}-{reason}.db"


def described(path: Path) -> Backup:
    """A copy that the user renamed has no reason, and its file's time."""
    status, moment = path.stat(), _moment(path.name)
    seconds, reason = (moment.timestamp(), path.stem.split("-")[-1]) if moment else (status.st_mtime, "")
    return Backup(path.name, str(path), to_iso(seconds), reason, status.st_size)


def stored_folder(home: Home, db: Connection) -> Path:
    row = db.execute("SELECT value FROM settings WHERE key = 'backup.folder'").fetchone()
    return chosen_folder(home, json.loads(row[0]) if row else "")


def chosen_folder(home: Home, setting: str) -> Path:
    return home.folder / expanded(setting or "backups")


def prepare_folder(home: Home, folder: Path) -> None:
    known = other_backup_folders(home)
    if folder in known and not folder.parent.is_dir():
        raise StoreError(say("backups.choose_folder", folder=folder))
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if folder not in (home.backups, *known):
        write_whole(home.backup_folders, b"".join(os.fsencode(path) + b"\n" for path in [*known, folder]))


def all_folders(home: Home, current: Path | None = None) -> list[Path]:
    folders = [home.backups, *other_backup_folders(home), *filter(None, [current])]
    return list(dict.fromkeys(folder.resolve() for folder in folders))


def unreachable_folders(home: Home) -> list[Path]:
    used = [*other_backup_folders(home), *([home.backups] if home.backups.exists() else [])]
    return [folder for folder in used if not os.access(folder, os.R_OK | os.X_OK)]


def list_backups(home: Home, current: Path | None = None) -> list[Backup]:
    """Newest first."""
    found = []
    for folder in all_folders(home, current):
        for path in folder.glob("*.db") if os.access(folder, os.R_OK | os.X_OK) else ():
            try:
                found += [described(path)] if _moment(path.name) else []
            except FileNotFoundError:  # another process has just pruned it
                continue
    return sorted(found, key=lambda backup: backup.name, reverse=True)


def remove_drafts(home: Home) -> None:
    """The copies that a killed process left half made. The caller holds the `backups` lock."""
    in_home = [home.store_draft, home.restore_draft, home.next_database]
    for draft in [*in_home, *(folder / DRAFT_NAME for folder in all_folders(home))]:
        with contextlib.suppress(OSError):  # such a folder is reported as not reached
            remove_database(draft)


def damaged_stores(home: Home) -> list[Path]:
    """The folders that hold what a restore or repair set aside."""
    return sorted(home.folder.glob("damaged-*"))
