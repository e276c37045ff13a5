"""Turn a folder's files into notes that are ready to be written. Many files are read on several cores."""

import os
from collections.abc import Generator, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from memloft.messages import message_of
from memloft.notes.rows import ReadNote
from memloft.notes.scan import FileState

# Stands for a file that could not be opened. Fixing that changes no mtime, so it is tried every time.
NOT_OPENED = FileState("", -1, -1)
# Less is read in the time that other processes take to start.
WORTH_PROCESSES_BYTES = 2_000_000
PARCEL_BYTES = 128_000
# An empty file takes as long as this much text.
_FILE_BYTES = 1000
# More would only wait for the one process that writes.
MOST_PROCESSES = 2


class Reader(NamedTuple):
    root: str
    spec: str
    max_chars: int

    def read(self, path: str, state: FileState) -> ReadNote:
        # The parsers take a while to import, and most syncs read nothing.
        from memloft.notes.labels import day_of, labels_of, level_of
        from memloft.notes.note import parse_note
        from memloft.notes.read import SkippedNote, read_text

        try:
            note = parse_note(read_text(Path(self.root, path)), path.rpartition("/")[2], self.max_chars)
        except SkippedNote as skipped:
            was_opened = not isinstance(skipped.__cause__, OSError)
            return ReadNote(path, state if was_opened else NOT_OPENED, self.spec, skipped=message_of(skipped))
        level = level_of(note, state.real_path)
        labels, day = labels_of(note, path), day_of(note, path)
        return ReadNote(
            path, state, self.spec, labels, day, level, note.chunks, None, note.structure, note.has_bulk
        )

    def read_all(self, files: Mapping[str, FileState]) -> Generator[ReadNote, None, None]:
        """In their order. Closing it ends the processes that it has started."""
        processes = min(os.cpu_count() or 1, MOST_PROCESSES)
        if processes == 1 or sum(map(_work_of, files.values())) < WORTH_PROCESSES_BYTES:
            yield from (self.read(path, state) for path, state in files.items())
            return
        from memloft.notes.processes import Processes

        with Processes(processes) as pool:
            for notes in pool.map(self._read_and_cut, _parcels(files)):
                yield from notes

    def _read_and_cut(self, files: Mapping[str, FileState]) -> list[ReadNote]:
        notes = [self.read(path, state) for path, state in files.items()]
        for note in notes:
            note.cut_terms(note.chunks)
        return notes


def _work_of(state: FileState) -> int:
    return _FILE_BYTES + state.size


def _parcels(files: Mapping[str, FileState]) -> Iterator[dict[str, FileState]]:
    parcel, work = {}, 0
    for path, state in files.items():
        parcel[path] = state
        if (work := work + _work_of(state)) >= PARCEL_BYTES:
            yield parcel
            parcel, work = {}, 0
    yield parcel
