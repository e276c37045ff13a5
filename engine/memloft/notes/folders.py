"""Which folders are indexed, and which of them a process searches."""

import json
import os
import time
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal

from memloft.errors import InputError
from memloft.messages import say
from memloft.settings.layers import full_path, storable
from memloft.settings.settings import Settings
from memloft.store.connection import Connection
from memloft.store.database import Store
from memloft.text.times import DAY_SECONDS

UNNAMED_DAYS = 30

FolderState = Literal["indexing", "ready", "offline"]
_Identity = tuple[str, str]


@dataclass(frozen=True)
class Folder:
    id: int
    path: str
    exclude: tuple[str, ...]
    state: FolderState
    added: bool
    named_at: float | None
    include: tuple[str, ...] = ()
    """Globs of other text files to read. They hold for every process that searches this path."""

    @property
    def identity(self) -> _Identity:
        return _identity(self.path, self.exclude)

    @property
    def watch_lock(self) -> str:
        return f"watch-{self.id}"

    @property
    def is_abandoned(self) -> bool:
        return not self.added and (self.named_at or 0) < time.time() - UNNAMED_DAYS * DAY_SECONDS


def resolved(path: str | os.PathLike[str]) -> str:
    if not os.fspath(path):  # an unset shell variable must not index the working directory
        raise InputError(say("notes.empty_folder_name"))
    real = os.path.realpath(full_path(storable(os.fspath(path))))
    return storable(real)


# A root is resolved once, so that no search touches a slow or absent drive.
_resolved_root = lru_cache(maxsize=256)(resolved)


def _identity(path: str, exclude: Iterable[str]) -> _Identity:
    return path, json.dumps(sorted(set(exclude)), ensure_ascii=False)


def own_exclusions(db: Connection) -> dict[str, list[str]]:
    """The globs of each added folder."""
    return {path: json.loads(own) for path, own in db.execute("SELECT path, exclude FROM added_folders")}


def inclusions(db: Connection, path: str) -> tuple[str, ...]:
    row = db.execute("SELECT include FROM added_folders WHERE path = ?", (path,)).fetchone()
    return tuple(json.loads(row[0])) if row else ()


def _added(db: Connection, shared: Settings) -> set[_Identity]:
    return {_identity(path, [*shared.exclude, *own]) for path, own in own_exclusions(db).items()}


def known_folders(db: Connection, shared: Settings) -> list[Folder]:
    added = _added(db, shared)
    rows = db.execute("SELECT id, path, exclude, state, named_at FROM note_folders ORDER BY path, id")
    return [
        Folder(
            folder_id,
            path,
            tuple(json.loads(exclude)),
            state,
            (path, exclude) in added,
            named_at,
            inclusions(db, path),
        )
        for folder_id, path, exclude, state, named_at in rows
    ]


def _named(db: Connection, settings: Settings) -> set[_Identity]:
    """Naming a folder that was also added does not bring back what was excluded from it."""
    own = own_exclusions(db) if settings.roots else {}
    paths = map(_resolved_root, settings.roots)
    return {_identity(path, [*settings.exclude, *own.get(path, ())]) for path in paths}


def folders_in_scope(db: Connection, settings: Settings, shared: Settings) -> list[Folder] | None:
    """The added folders and this process's roots. None if they first need `enter_folders`."""
    named = _named(db, settings)
    wanted = named | _added(db, shared)
    folders = [folder for folder in known_folders(db, shared) if folder.identity in wanted]
    yesterday = time.time() - DAY_SECONDS
    is_recent = all((folder.named_at or 0) > yesterday for folder in folders if folder.identity in named)
    return folders if is_recent and len(folders) == len(wanted) else None


def enter_folders(store: Store, settings: Settings, shared: Settings) -> list[Folder]:
    """Enter the folders in scope that are new, and note that this process names its roots."""
    with store.write(durable=False) as db:
        named = _named(db, settings)
        wanted = named | _added(db, shared)
        db.executemany("INSERT OR IGNORE INTO note_folders (path, exclude) VALUES (?, ?)", sorted(wanted))
        db.executemany(
            "UPDATE note_folders SET named_at = ? WHERE path = ? AND exclude = ?",
            ((time.time(), *identity) for identity in named),
        )
        return [folder for folder in known_folders(db, shared) if folder.identity in wanted]


def require_folder(path: str) -> None:
    if not Path(path).is_dir():
        exists = Path(path).exists()
        raise InputError(say("notes.folder_is_a_file" if exists else "notes.no_such_folder", path=path))


def is_known(db: Connection, path: str) -> bool:
    return bool(db.execute("SELECT 1 FROM note_folders WHERE path = ?", (path,)).fetchone())


def add_folder(db: Connection, path: str, exclude: Iterable[str], include: Iterable[str] = ()) -> None:
    globs = json.dumps(sorted(exclude)), json.dumps(sorted(include))
    db.execute("INSERT OR REPLACE INTO added_folders VALUES (?, ?, ?)", (path, *globs))


def remove_added(db: Connection, paths: Iterable[str]) -> int:
    return int(
        db.executemany("DELETE FROM added_folders WHERE path = ?", ((path,) for path in paths)).rowcount
    )
