"""Make the index mirror a folder. Any number of processes may do so at once."""

import os
from collections.abc import Collection, Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from memloft.messages import from_stored, say
from memloft.notes.folders import Folder, FolderState, inclusions, known_folders
from memloft.notes.large_changes import is_large_change, settle_index
from memloft.notes.reader import NOT_OPENED, Reader
from memloft.notes.review import review_old_notes
from memloft.notes.rows import (
    ReadNote,
    chunk_texts,
    compare_chunks,
    index_chunks,
    remove_files,
    sweep_released_texts,
    write_notes,
    write_structures,
)
from memloft.notes.scan import FileState, Scan, scan_folder
from memloft.notes.spec import chunk_spec, is_of_older_rules
from memloft.notes.structure_rows import change_attachments, stored_attachments
from memloft.progress import Progress, unreported
from memloft.settings.settings import Settings
from memloft.store.connection import Connection
from memloft.store.database import Store
from memloft.store.term_counts import put_off_counting

# Under half a second of writing, which is the longest that another writer waits.
BATCH_CHUNKS = 2500
BATCH_REMOVED_FILES = 300
BATCH_STRUCTURES = 200


class SyncReport(Struct, rename="camel"):
    folders: int = 0
    files_read: int = 0
    files_unchanged: int = 0
    files_removed: int = 0
    files_skipped: int = 0
    chunks_added: int = 0
    chunks_removed: int = 0
    embedded: int = 0
    offline: list[str] = []
    files_not_read: int = 0


class _Stored(NamedTuple):
    state: FileState
    spec: str
    skipped: str | None


class FolderSync:
    """One pass over one folder. What it did is added to `report`."""

    def __init__(self, store: Store, folder: Folder, settings: Settings, report: SyncReport) -> None:
        self._store = store
        self._folder = folder
        self._settings = settings
        self._report = report
        self._spec = chunk_spec(settings)
        self._reader = Reader(folder.path, self._spec, settings.chunk.max_chars)

    def run(self, progress: Progress = unreported, touched: Collection[str] = ()) -> None:
        """`touched` files are read even if their mtime and size are the same."""
        review_old_notes(self._store)
        self._report.folders += 1
        with self._store.read() as db:
            stored, include = self._stored(db), inclusions(db, self._folder.path)
            attachments = stored_attachments(db, self._folder.id)
            due = self._due_for_cutting(db, stored)
        scan = scan_folder(self._folder.path, self._folder.exclude, include)
        if scan is None or self._is_unmounted(scan):
            self._report.offline.append(self._folder.path)
            self._set_state("offline")
            return
        in_the_cloud = self._leave_in_the_cloud(scan, stored)
        if not stored and scan.files:
            self._set_state("indexing")
        stale = sorted(
            path
            for path, state in scan.files.items()
            if path in touched or path in due or path not in stored or stored[path].state != state
        )
        self._report.files_unchanged += sum(
            stored[path].skipped is None for path in scan.files.keys() - stale
        )
        is_large = is_large_change(self._store, [scan.files[path].size for path in stale])
        with closing(self._reader.read_all({path: scan.files[path] for path in stale})) as read:
            for batch in self._in_batches(read, len(stale), stored, progress):
                # A file that went away since the scan, perhaps with its drive, is left to the next one.
                present = (n for n in batch if os.path.lexists(Path(self._folder.path, n.path)))
                notes = [note for note in present if not self._is_skipped_as_before(note, stored)]
                self._write(notes, is_large)
                if is_large:
                    self._store.let_others_write()
        unopened = [ReadNote(path, NOT_OPENED, self._spec, skipped=why) for path, why in scan.skipped.items()]
        self._write([note for note in unopened if not self._is_skipped_as_before(note, stored)])
        out_of_reach = tuple(scan.unreadable_folders)
        gone = stored.keys() - scan.files.keys() - scan.skipped.keys() - in_the_cloud
        self._remove({path: stored[path] for path in gone if not path.startswith(out_of_reach)})
        self._list_attachments(scan, attachments)
        if any(is_of_older_rules(stored[path].spec) for path in scan.files.keys() - stale):
            self._add_missing_structures(scan)
        self._set_state("ready")
        settle_index(self._store, progress)
        with self._store.read() as db:
            self._report.files_skipped += db.execute(
                "SELECT count(skipped) FROM note_files WHERE folder_id = ?", (self._folder.id,)
            ).fetchone()[0]

    def _leave_in_the_cloud(self, scan: Scan, stored: dict[str, _Stored]) -> set[str]:
        """Gives the online-only notes that keep their text. Only one whose text is out of date is downloaded."""
        kept = set()
        for path in scan.online_only:
            known = stored.get(path)
            if known is None or known.skipped is not None:
                scan.files.pop(path, None)
                scan.skipped[path] = say("notes.online_only")
            elif scan.files.get(path, known.state) == known.state:
                scan.files.pop(path, None)
                kept.add(path)
        self._report.files_unchanged += len(kept)
        return kept

    def _is_unmounted(self, scan: Scan) -> bool:
        """A drive that is taken away leaves its mount point behind, which looks like an emptied folder."""
        with self._store.read() as db:
            query = "SELECT 1 FROM note_mount_points WHERE folder_id = ?"
            was_mounted = bool(db.execute(query, (self._folder.id,)).fetchone())
        is_mounted = os.path.ismount(self._folder.path)
        if was_mounted and not is_mounted and not scan.files:
            return True
        if was_mounted != is_mounted:
            with self._store.write(durable=False) as db:
                db.execute(
                    "INSERT OR IGNORE INTO note_mount_points SELECT id FROM note_folders WHERE id = ?"
                    if is_mounted
                    else "DELETE FROM note_mount_points WHERE folder_id = ?",
                    (self._folder.id,),
                )
        return False

    def _stored(self, db: Connection, path: str | None = None) -> dict[str, _Stored]:
        rows = db.execute(
            "SELECT path, real_path, mtime_ns, size, spec, skipped FROM note_files WHERE folder_id = :folder"
            + (" AND path = :path" if path else ""),
            {"folder": self._folder.id, "path": path},
        )
        return {row[0]: _Stored(FileState(*row[1:4]), row[4], from_stored(row[5])) for row in rows}

    def _due_for_cutting(self, db: Connection, stored: dict[str, _Stored]) -> set[str]:
        """Unless the user has said either way, an upgrade cuts again the notes that no model has embedded."""
        if (accepted := self._settings.accept_spec_change) is not None:
            return {path for path, file in stored.items() if accepted and file.spec != self._spec}
        if not (older := {path for path, file in stored.items() if is_of_older_rules(file.spec)}):
            return older
        embedded = db.execute(
            """SELECT path FROM note_files f WHERE folder_id = ? AND EXISTS (
                   SELECT 1 FROM vector_models m CROSS JOIN note_chunks c ON c.file_id = f.id
                   CROSS JOIN embeddings e ON e.text_hash = c.text_hash AND e.model_id = m.id
                   WHERE m.identity NOT LIKE 'hashed-%')""",
            (self._folder.id,),
        )
        return older - {path for (path,) in embedded}

    def _add_missing_structures(self, scan: Scan) -> None:
        """Links, tags, properties and tasks cost no vectors, so they do not wait with the chunks."""
        with self._store.read() as db:
            rows = db.execute(
                """SELECT path FROM note_files f WHERE folder_id = ? AND skipped IS NULL
                   AND NOT EXISTS (SELECT 1 FROM note_names WHERE file_id = f.id)""",
                (self._folder.id,),
            )
            paths = [path for (path,) in rows if path in scan.files]
        for start in range(0, len(paths), BATCH_STRUCTURES):
            notes = [
                self._reader.read(path, scan.files[path]) for path in paths[start : start + BATCH_STRUCTURES]
            ]
            if self._settings.accept_spec_change is None:
                junky = [note for note in notes if self._has_junk_chunks(note)]
                self._write(junky)
                self._report.files_read += len(junky)
                self._report.files_unchanged -= len(junky)
            with self._store.write(durable=False) as db:
                write_structures(db, self._folder.id, notes)

    def _has_junk_chunks(self, note: ReadNote) -> bool:
        """Junk would be recalled as if it were prose, which is worse than embedding the note again."""
        from memloft.notes.prose import Reading, has_words

        with self._store.read() as db:
            texts = chunk_texts(db, self._folder.id, note.path)
        seen = (Reading(text).between(0, len(text)) for text in texts if text)
        return note.skipped is None and (note.has_bulk or not all(map(has_words, seen)))

    def _list_attachments(self, scan: Scan, stored: set[str]) -> None:
        self._report.files_not_read += len(scan.attachments)
        if stored != scan.attachments:
            with self._store.write(durable=False) as db:
                change_attachments(db, self._folder.id, scan.attachments - stored, stored - scan.attachments)

    @staticmethod
    def _is_skipped_as_before(note: ReadNote, stored: dict[str, _Stored]) -> bool:
        return note.skipped is not None and stored.get(note.path) == (note.state, note.spec, note.skipped)

    def _in_batches(
        self, notes: Iterator[ReadNote], total: int, stored: Collection[str], progress: Progress
    ) -> Iterator[list[ReadNote]]:
        batch, rows = [], 0
        for done in range(total):
            progress("Reading notes", done, total)
            note = next(notes)
            self._report.files_read += note.skipped is None
            new = note.chunks
            if note.path in stored:
                with self._store.read() as db:
                    new = list(compare_chunks(db, self._folder.id, note)[0].values())
            note.cut_terms(new)
            batch.append(note)
            if (rows := rows + 1 + len(new)) >= BATCH_CHUNKS:
                yield batch
                batch, rows = [], 0
        if total:
            progress("Reading notes", total, total)
        yield batch

    def _write(self, notes: list[ReadNote], is_large: bool = False) -> None:
        if not notes:
            return
        with self._store.write(durable=False) as db:
            if db.execute("SELECT 1 FROM note_folders WHERE id = ?", (self._folder.id,)).fetchone():
                if is_large:
                    put_off_counting(db)
                current = (note for note in notes if not self._was_overtaken(db, note))
                added, removed = write_notes(db, self._folder.id, current)
                index_chunks(db, added)
                self._report.chunks_added += len(added)
                self._report.chunks_removed += removed

    def _was_overtaken(self, db: Connection, note: ReadNote) -> bool:
        """Whether another process has meanwhile stored a later version of the file."""
        stored = self._stored(db, note.path).get(note.path)
        if stored is None or stored.state[1:] == note.state[1:] or note.state == NOT_OPENED:
            return False
        try:
            status = Path(self._folder.path, note.path).stat()
        except OSError:
            return False
        return stored.state[1:] == (status.st_mtime_ns, status.st_size)

    def _remove(self, gone: dict[str, _Stored]) -> None:
        paths = sorted(gone)
        is_large = is_large_change(self._store, [file.state.size for file in gone.values()])
        for start in range(0, len(paths), BATCH_REMOVED_FILES):
            with self._store.write(durable=False) as db:
                if is_large:
                    put_off_counting(db)
                # A row that changed since the scan belongs to a file that has come back.
                batch = [
                    path
                    for path in paths[start : start + BATCH_REMOVED_FILES]
                    if self._stored(db, path).get(path) == gone[path]
                ]
                self._report.chunks_removed += remove_files(db, self._folder.id, batch)
                self._report.files_removed += len(batch)
            if is_large:
                self._store.let_others_write()

    def _set_state(self, state: FolderState) -> None:
        with self._store.read() as db:
            row = db.execute("SELECT state FROM note_folders WHERE id = ?", (self._folder.id,)).fetchone()
        if row and row["state"] != state:
            with self._store.write(durable=False) as db:
                db.execute("UPDATE note_folders SET state = ? WHERE id = ?", (state, self._folder.id))


def drop_folder(store: Store, folder_id: int) -> None:
    review_old_notes(store)
    with store.read() as db:
        sizes = db.execute("SELECT size FROM note_files WHERE folder_id = ?", (folder_id,)).fetchall()
    is_large = is_large_change(store, [size for (size,) in sizes])
    while True:
        with store.write() as db:
            if is_large:
                put_off_counting(db)
            rows = db.execute(
                "SELECT path FROM note_files WHERE folder_id = ? LIMIT ?", (folder_id, BATCH_REMOVED_FILES)
            ).fetchall()
            remove_files(db, folder_id, [row["path"] for row in rows])
            if len(rows) < BATCH_REMOVED_FILES:
                db.execute("DELETE FROM vector_progress WHERE folder_id = ?", (folder_id,))
                db.execute("DELETE FROM note_folders WHERE id = ?", (folder_id,))
                break
        store.let_others_write()
    settle_index(store)


def tidy_notes(store: Store, shared: Settings) -> None:
    """Run after every folder has been synced, when a text that only moved has its new chunk."""
    with store.read() as db:
        abandoned = [folder.id for folder in known_folders(db, shared) if folder.is_abandoned]
    for folder_id in abandoned:
        drop_folder(store, folder_id)
    with store.read() as db:
        any_released = db.execute("SELECT 1 FROM released_texts").fetchone()
    if any_released:
        with store.write(durable=False) as db:
            sweep_released_texts(db)
