"""Make the index mirror a folder. Any number of processes may do so at once."""

import os
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from memloft.messages import from_stored, message_of, say
from memloft.notes.folders import Folder, FolderState, inclusions, known_folders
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
from memloft.store.keyword_index import NOTE_INDEX, PUBLIC_INDEX, Tally

# Under half a second of writing, which is the longest that another writer waits.
BATCH_CHUNKS = 2500
BATCH_REMOVED_FILES = 100
BATCH_STRUCTURES = 200
# Stands for a file that could not be opened. Fixing that changes no mtime, so it is tried every time.
_NOT_OPENED = FileState("", -1, -1)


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


class _Batch(NamedTuple):
    notes: list[ReadNote]
    tally: Tally


class _ReadAhead(ThreadPoolExecutor):
    """Lets the next batch be read on a second core while one is written."""

    def __init__(self, batches: Iterator[_Batch]) -> None:
        super().__init__(1, "memloft reading")
        self._batches = batches
        self._next: Future[_Batch | None] | None = None

    def start(self) -> None:
        self._next = self.submit(self._read)

    def take(self) -> _Batch | None:
        started, self._next = self._next, None
        return started.result() if started else self._read()

    def _read(self) -> _Batch | None:
        return next(self._batches, None)


class FolderSync:
    """One pass over one folder. What it did is added to `report`."""

    def __init__(self, store: Store, folder: Folder, settings: Settings, report: SyncReport) -> None:
        self._store = store
        self._folder = folder
        self._settings = settings
        self._report = report
        self._spec = chunk_spec(settings)

    def run(self, progress: Progress = unreported, touched: Collection[str] = ()) -> None:
        """`touched` files are read even if their mtime and size are the same."""
        review_old_notes(self._store)
        self._report.folders += 1
        added_before = self._report.chunks_added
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
        with _ReadAhead(self._read_in_batches(stale, scan, stored, progress)) as batches:
            while batch := batches.take():
                # A file that went away since the scan, perhaps with its drive, is left to the next one.
                present = (n for n in batch.notes if os.path.lexists(Path(self._folder.path, n.path)))
                notes = [note for note in present if not self._is_skipped_as_before(note, stored)]
                self._write(notes, batch.tally, batches.start)
        unopened = [
            ReadNote(path, _NOT_OPENED, self._spec, skipped=why) for path, why in scan.skipped.items()
        ]
        self._write([note for note in unopened if not self._is_skipped_as_before(note, stored)])
        out_of_reach = tuple(scan.unreadable_folders)
        gone = stored.keys() - scan.files.keys() - scan.skipped.keys() - in_the_cloud
        self._remove({path: stored[path] for path in gone if not path.startswith(out_of_reach)})
        self._list_attachments(scan, attachments)
        if any(is_of_older_rules(stored[path].spec) for path in scan.files.keys() - stale):
            self._add_missing_structures(scan)
        self._set_state("ready")
        self._merge_index(self._report.chunks_added - added_before, progress)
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
            notes = [self._read(path, scan.files[path]) for path in paths[start : start + BATCH_STRUCTURES]]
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

    def _read_in_batches(
        self, paths: list[str], scan: Scan, stored: Collection[str], progress: Progress
    ) -> Iterator[_Batch]:
        batch = _Batch([], Tally())
        for done, path in enumerate(paths):
            progress("Reading notes", done, len(paths))
            note = self._read(path, scan.files[path])
            self._report.files_read += note.skipped is None
            new = note.chunks
            if path in stored:
                with self._store.read() as db:
                    new = list(compare_chunks(db, self._folder.id, note)[0].values())
            for chunk in new:
                note.entry(chunk, batch.tally)  # cut its terms now, outside the transaction
            batch.notes.append(note)
            if len(batch.notes) + len(batch.tally.entries) >= BATCH_CHUNKS:
                yield batch
                batch = _Batch([], Tally())
        if paths:
            progress("Reading notes", len(paths), len(paths))
        yield batch

    def _read(self, path: str, state: FileState) -> ReadNote:
        # The parsers take a while to import, and most syncs read nothing.
        from memloft.notes.labels import day_of, labels_of, level_of
        from memloft.notes.note import parse_note
        from memloft.notes.read import SkippedNote, read_text

        name = path.rpartition("/")[2]
        try:
            note = parse_note(read_text(Path(self._folder.path, path)), name, self._settings.chunk.max_chars)
        except SkippedNote as skipped:
            was_opened = not isinstance(skipped.__cause__, OSError)
            return ReadNote(
                path, state if was_opened else _NOT_OPENED, self._spec, skipped=message_of(skipped)
            )
        level = level_of(note, state.real_path)
        labels, day = labels_of(note, path), day_of(note, path)
        return ReadNote(
            path, state, self._spec, labels, day, level, note.chunks, None, note.structure, note.has_bulk
        )

    def _write(
        self, notes: list[ReadNote], tally: Tally | None = None, meanwhile: Callable[[], None] = lambda: None
    ) -> None:
        if not notes:
            return
        with self._store.write(durable=False) as db:
            if db.execute("SELECT 1 FROM note_folders WHERE id = ?", (self._folder.id,)).fetchone():
                current = (note for note in notes if not self._was_overtaken(db, note))
                added, removed = write_notes(db, self._folder.id, current)
                meanwhile()  # the rest is SQLite's own work, and most of the time
                index_chunks(db, added, tally)
                self._report.chunks_added += len(added)
                self._report.chunks_removed += removed

    def _was_overtaken(self, db: Connection, note: ReadNote) -> bool:
        """Whether another process has meanwhile stored a later version of the file."""
        stored = self._stored(db, note.path).get(note.path)
        if stored is None or stored.state[1:] == note.state[1:] or note.state == _NOT_OPENED:
            return False
        try:
            status = Path(self._folder.path, note.path).stat()
        except OSError:
            return False
        return stored.state[1:] == (status.st_mtime_ns, status.st_size)

    def _remove(self, gone: dict[str, _Stored]) -> None:
        paths = sorted(gone)
        for start in range(0, len(paths), BATCH_REMOVED_FILES):
            with self._store.write(durable=False) as db:
                # A row that changed since the scan belongs to a file that has come back.
                batch = [
                    path
                    for path in paths[start : start + BATCH_REMOVED_FILES]
                    if self._stored(db, path).get(path) == gone[path]
                ]
                self._report.chunks_removed += remove_files(db, self._folder.id, batch)
                self._report.files_removed += len(batch)

    def _merge_index(self, added: int, progress: Progress) -> None:
        """Merging rewrites the whole index, so it follows only a pass that wrote much of it."""
        if added <= BATCH_CHUNKS:
            return
        with self._store.read() as db:
            (chunks,) = db.execute("SELECT items FROM index_sizes WHERE name = 'notes'").fetchone()
        is_unfinished = added > chunks / 4
        while is_unfinished:
            self._store.let_others_write()
            with self._store.write(durable=False) as db:
                is_unfinished = NOTE_INDEX.merge_some(db) or PUBLIC_INDEX.merge_some(db)
            progress("Merging the index", int(not is_unfinished), 1)

    def _set_state(self, state: FolderState) -> None:
        with self._store.read() as db:
            row = db.execute("SELECT state FROM note_folders WHERE id = ?", (self._folder.id,)).fetchone()
        if row and row["state"] != state:
            with self._store.write(durable=False) as db:
                db.execute("UPDATE note_folders SET state = ? WHERE id = ?", (state, self._folder.id))


def drop_folder(store: Store, folder_id: int) -> None:
    review_old_notes(store)
    while True:
        with store.write() as db:
            rows = db.execute(
                "SELECT path FROM note_files WHERE folder_id = ? LIMIT ?", (folder_id, BATCH_REMOVED_FILES)
            ).fetchall()
            remove_files(db, folder_id, [row["path"] for row in rows])
            if len(rows) < BATCH_REMOVED_FILES:
                db.execute("DELETE FROM vector_progress WHERE folder_id = ?", (folder_id,))
                db.execute("DELETE FROM note_folders WHERE id = ?", (folder_id,))
                return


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
