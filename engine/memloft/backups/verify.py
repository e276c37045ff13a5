"""Find a backup by what the user typed, and check it."""

import os
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from msgspec import Struct

from memloft.backups.files import Backup, described, list_backups
from memloft.backups.snapshot import count_memories, opened_snapshot
from memloft.errors import InputError, StoreError
from memloft.messages import message_of, say
from memloft.store import migrate
from memloft.store.files import expanded
from memloft.store.home import Home
from memloft.store.integrity import cipher_damage, structure_damage
from memloft.store.key import keyring


class BackupCheck(Struct, frozen=True, rename="camel"):
    name: str
    path: str
    ok: bool
    memories: int | None = None
    problem: str | None = None


def backups_held_still(home: Home) -> AbstractContextManager[object]:
    """In a read-only home there is no lock to take, and no writer to keep out."""
    return home.lock("backups") if home.is_writable and home.locks.is_dir() else nullcontext()


def is_a_file(typed: str | None) -> bool:
    return typed is not None and os.path.isfile(expanded(typed))  # noqa: PTH113 - Path raises for a long name


def find_backup(backups: Sequence[Backup], typed: str) -> Backup:
    if not typed.strip():
        raise InputError(say("backups.empty_name"))
    named = [backup for backup in backups if backup.name.startswith(typed.strip().lower())]
    if len({backup.name for backup in named}) > 1:
        raise InputError(say("backups.ambiguous_name", name=typed, count=len(named)))
    if named:
        return named[0]
    if is_a_file(typed):
        return described(expanded(typed).resolve())
    raise InputError(say("backups.no_such_backup", name=typed))


def check_backup(backup: Backup, keys: Sequence[bytes]) -> BackupCheck:
    try:
        with opened_snapshot(Path(backup.path), keys) as copy:
            migrate.require_known_format(migrate.format_of(copy), Path(backup.path))
            if damage := cipher_damage(copy) or structure_damage(copy):
                raise StoreError(say("backups.damaged", path=backup.path, damage=damage))
            return BackupCheck(backup.name, backup.path, True, count_memories(copy))
    except StoreError as error:
        return BackupCheck(backup.name, backup.path, False, problem=message_of(error))


def verify_backups(home: Home, name: str | None, folder: Path | None = None) -> list[BackupCheck]:
    with backups_held_still(home):
        backups = list_backups(home, folder)
        chosen = backups if name is None else [find_backup(backups, name)]
        return [check_backup(backup, keyring(home)) for backup in chosen]
