"""`Memloft.notes`: the folders that are searched."""

import builtins
import os
from collections import Counter
from collections.abc import Iterable
from pathlib import PurePosixPath

from msgspec import Struct

from memloft.errors import InputError
from memloft.messages import from_stored, say
from memloft.notes import folders
from memloft.notes.exclusions import composed
from memloft.notes.folders import Folder, FolderState, require_folder, resolved
from memloft.notes.rows import folder_counts, skipped_files
from memloft.notes.spec import chunk_spec
from memloft.notes.structure_rows import stored_attachments
from memloft.notes.sync import SyncReport, drop_folder, tidy_notes
from memloft.runtime.engine import Engine
from memloft.settings.layers import storable
from memloft.store.connection import Connection


class SkippedFile(Struct, frozen=True):
    path: str
    reason: str


class FolderStatus(Struct, frozen=True, rename="camel"):
    path: str
    state: FolderState
    added: bool
    """By `notes add`, for every process. Otherwise a process named it among its roots."""
    exclude: tuple[str, ...]
    files: int
    chunks: int
    skipped: list[SkippedFile]
    outdated_files: int
    """Cut by other chunking rules than today's."""
    include: tuple[str, ...] = ()
    not_read: dict[str, int] = {}
    """How many other files there are, by extension."""


class Notes:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def add(
        self,
        folder: str | os.PathLike[str],
        *,
        exclude: Iterable[str] = (),
        unexclude: Iterable[str] = (),
        include: Iterable[str] = (),
        uninclude: Iterable[str] = (),
    ) -> SyncReport:
        """Index a folder for every process. Its globs add up, until `unexclude` or `uninclude` names them."""
        engine, path = self._engine, resolved(folder)
        require_folder(path)
        with engine.store.write() as db:
            excluded = _changed(
                path, "exclusion", folders.own_exclusions(db).get(path, ()), exclude, unexclude
            )
            included = _changed(path, "inclusion", folders.inclusions(db, path), include, uninclude)
            folders.add_folder(db, path, excluded, included)
        return engine.sync([f for f in engine.folders() if f.path == path and f.added], engine.progress)

    def remove(self, folder: str | os.PathLike[str]) -> None:
        """Take a folder out of the index. Its files are not touched."""
        engine = self._engine
        # A folder that has since become a link is still known by the path that `list` shows.
        paths = {resolved(folder), os.fspath(folder)}
        if any(resolved(root) in paths for root in engine.shared_settings.roots):
            raise InputError(say("api.folder_in_roots", folder=resolved(folder)))
        with engine.store.write() as db:
            indexed = [
                known.id for known in folders.known_folders(db, engine.shared_settings) if known.path in paths
            ]
            added = folders.remove_added(db, paths)
        if not indexed and not added:
            raise InputError(say("api.folder_not_indexed", folder=resolved(folder)))
        for folder_id in indexed:
            drop_folder(engine.store, folder_id)
        tidy_notes(engine.store, engine.shared_settings)

    def require(self, folder: str | os.PathLike[str]) -> None:
        """Refuse a typing mistake: a folder that is missing and was never indexed. One that was is offline."""
        path = resolved(folder)
        with self._engine.store.read() as db:
            if not folders.is_known(db, path):
                require_folder(path)

    def list(self, *, all_folders: bool = True) -> builtins.list[FolderStatus]:
        """Every process's folders, or only those that this object searches."""
        listed, spec = self._engine.folders(all_folders), chunk_spec(self._engine.settings)
        with self._engine.store.read() as db:
            return [_status(db, folder, spec) for folder in listed]


def _globs(given: Iterable[str]) -> dict[str, str]:
    """Each under a key that its other spellings share."""
    return {composed(glob).lower(): storable(glob) for glob in ([given] if isinstance(given, str) else given)}


def _changed(
    path: str, what: str, own: Iterable[str], more: Iterable[str], fewer: Iterable[str]
) -> list[str]:
    globs, new, lifted = _globs(own), _globs(more), _globs(fewer)
    if unknown := [glob for key, glob in lifted.items() if key not in globs]:
        has = list(globs.values()) or say("api.none")
        raise InputError(
            say(
                "api.no_such_exclusion" if what == "exclusion" else "api.no_such_inclusion",
                path=path,
                glob=unknown[0],
                own=has,
            )
        )
    return [glob for key, glob in (new | globs).items() if key in new or key not in lifted]


def _status(db: Connection, folder: Folder, spec: str) -> FolderStatus:
    files, chunks, outdated = folder_counts(db, folder.id, spec)
    skipped = [SkippedFile(path, from_stored(reason)) for path, reason in skipped_files(db, folder.id)]
    not_read = Counter(
        PurePosixPath(path).suffix.lower() for path in sorted(stored_attachments(db, folder.id))
    )
    return FolderStatus(
        folder.path, folder.state, folder.added, folder.exclude, files, chunks,
        skipped, outdated, folder.include, dict(not_read.most_common()),
    )  # fmt: skip
