"""What `doctor` reports, and its checks of the files themselves."""

import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec import Struct

from memloft.backups.files import list_backups, unreachable_folders
from memloft.backups.scrub import Forgotten, unknown_tombstones
from memloft.backups.snapshot import opened_snapshot
from memloft.backups.verify import check_backup
from memloft.memories.rows import is_empty
from memloft.messages import say
from memloft.store.connection import NEARLY_FULL_BYTES
from memloft.store.home import Home
from memloft.store.key import keyring

REPAIR = say("repair.run_repair")


class Finding(Struct, frozen=True, rename="camel"):
    check: str
    problem: str
    next_step: str


class Checkup(Struct, rename="camel"):
    healthy: bool = True
    passed: list[str] = []
    """The checks that found nothing. One that is neither here nor among the findings could not be run."""
    findings: list[Finding] = []
    repaired: list[str] = []
    remarks: list[str] = []
    """Worth knowing, but no fault."""

    def record(self, check: str, problems: Iterable[tuple[str, str]]) -> None:
        """Each problem comes with its next step."""
        found = [Finding(check, *problem) for problem in problems]
        self.findings += found
        self.passed += [] if found else [check]
        self.healthy = not self.findings


def key_file_problems(home: Home) -> Iterator[tuple[str, str]]:
    if (
        os.name == "posix"
        and home.key_file.stat().st_mode & 0o044
        and home.key_file.parent.stat().st_mode & 0o011
    ):
        yield (
            say("repair.key_exposed", key_file=home.key_file),
            say("repair.hide_key", key_file=home.key_file),
        )
    if home.next_key_file.exists():
        yield say("repair.rotation_unfinished"), say("repair.finish_rotation")


def disk_problems(home: Home) -> Iterator[tuple[str, str]]:
    if not home.is_writable:
        yield say("repair.read_only", folder=home.folder), say("repair.make_writable")
    elif (free := shutil.disk_usage(home.folder).free) < NEARLY_FULL_BYTES:
        yield say("repair.disk_full", folder=home.folder, free=free), say("repair.free_space")


def backup_problems(home: Home, folder: Path | None, forgotten: Forgotten) -> Iterator[tuple[str, str]]:
    offline = unreachable_folders(home)
    for missing in offline:
        yield (
            say("backups.folder_offline", folder=missing),
            say("repair.connect_or_unlist", listing=home.backup_folders),
        )
    if folder and folder not in offline and home.is_writable:
        nearest = next(path for path in (folder, *folder.parents) if os.access(path, os.F_OK))
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):
            yield say("repair.backups_unwritable", folder=folder), say("repair.choose_backup_folder")
    keys = keyring(home)
    for backup in list_backups(home, folder):
        if problem := check_backup(backup, keys).problem:
            yield problem, say("repair.replace_backup")
            continue
        with opened_snapshot(Path(backup.path), keys) as copy:
            if not is_empty(copy) and unknown_tombstones(copy, forgotten):
                yield say("repair.backup_holds_forgotten", path=backup.path), REPAIR
