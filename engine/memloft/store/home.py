"""Where a store's files are."""

import os
from dataclasses import dataclass
from pathlib import Path

from filelock import BaseFileLock, FileLock


@dataclass(frozen=True)
class Home:
    folder: Path
    key_file: Path

    @classmethod
    def locate(cls, folder: str | os.PathLike[str] | None = None) -> "Home":
        default = Path(os.environ.get("DSH_HOME") or "~/.dsh") / "storages" / "memloft"
        home = Path(folder or os.environ.get("MEMLOFT_HOME") or default).expanduser().absolute()
        key_file = Path(os.environ.get("MEMLOFT_KEY_FILE") or home / "key.bin")
        return cls(home, key_file.expanduser().absolute())

    @property
    def database(self) -> Path:
        return self.folder / "memloft.db"

    @property
    def models(self) -> Path:
        return self.folder / "models"

    @property
    def locks(self) -> Path:
        return self.folder / "locks"

    def create(self) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.locks.mkdir(mode=0o700, exist_ok=True)

    def lock(self, name: str) -> BaseFileLock:
        """An OS lock, which the system frees when its holder dies."""
        return FileLock(self.locks / f"{name}.lock", thread_local=False)
