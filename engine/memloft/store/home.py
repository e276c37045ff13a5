"""Where a store's files are."""

import os
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from filelock import BaseFileLock, FileLock

from memloft.errors import StoreError
from memloft.messages import say
from memloft.store.files import READ_ONLY, expanded

BACKUP_NAME = re.compile(r"(\d{8}-\d{6}-\d{3})-([a-z]{1,20})\.db")


def dsh_home() -> Path:
    return expanded(os.environ.get("DSH_HOME") or "~/.dsh").absolute()


@dataclass(frozen=True)
class Home:
    folder: Path
    key_file: Path

    @classmethod
    def locate(cls, folder: str | os.PathLike[str] | None = None) -> "Home":
        default = dsh_home() / "storages" / "memloft"
        home = expanded(folder or os.environ.get("MEMLOFT_HOME") or default).absolute()
        return cls(home, expanded(os.environ.get("MEMLOFT_KEY_FILE") or home / "key.bin").absolute())

    @cached_property
    def database(self) -> Path:
        return self.folder / "memloft.db"

    @property
    def models(self) -> Path:
        return self.folder / "models"

    @cached_property
    def locks(self) -> Path:
        return self.folder / "locks"

    @property
    def backups(self) -> Path:
        return self.folder / "backups"

    @property
    def backup_folders(self) -> Path:
        return self.folder / "backup-folders.txt"

    @property
    def next_database(self) -> Path:
        return self.folder / "memloft.db.next"

    @property
    def store_draft(self) -> Path:
        return self.folder / ".store.draft"

    @property
    def restore_draft(self) -> Path:
        return self.folder / ".restore.draft"

    @property
    def next_key_file(self) -> Path:
        """Beside the real file, if the key file is a link, so that it can be moved over it."""
        real = self.key_file.resolve()
        return real.with_name(f"{real.name}.next")

    @property
    def unfinished_forgetting(self) -> Path:
        """An empty file, there while traces of something forgotten may remain."""
        return self.locks / "forgetting.unfinished"

    @property
    def is_writable(self) -> bool:
        paths = (self.folder, self.locks, self.database)
        return all(os.access(path, os.W_OK) or not os.access(path, os.F_OK) for path in paths)

    def require_writable(self) -> None:
        if not self.is_writable:
            raise StoreError(say("store.unwritable", folder=self.folder, cause=READ_ONLY))

    def create(self) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.locks.mkdir(mode=0o700, exist_ok=True)

    def lock(self, name: str) -> BaseFileLock:
        """An OS lock, which the system frees when its holder dies."""
        self.require_writable()
        return FileLock(self.locks / f"{name}.lock", thread_local=False)


def other_backup_folders(home: Home) -> list[Path]:
    """Every other folder that was given a backup. A damaged store could not tell, so a file lists them."""
    try:
        lines = home.backup_folders.read_bytes().splitlines()
    except FileNotFoundError:
        return []
    return [Path(os.fsdecode(line)) for line in lines if line.strip()]


def backup_files(home: Home) -> list[Path]:
    """They tell a store that was lost from one that was never made."""
    folders = [
        folder
        for folder in (home.backups, *other_backup_folders(home))
        if os.access(folder, os.R_OK | os.X_OK)
    ]
    return [path for folder in folders for path in folder.glob("*.db") if BACKUP_NAME.fullmatch(path.name)]
