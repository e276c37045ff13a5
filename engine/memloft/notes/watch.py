"""Hear about changes in one folder, and say when it is due for a sync."""

import contextlib
import os
import queue
import threading
import time
from collections.abc import Callable
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

from memloft.messages import notice, say
from memloft.notes.exclusions import exclusion_test
from memloft.notes.folders import Folder
from memloft.notes.scan import note_test

POLL_SECONDS = 2.0
# Reading a note must not count as changing it.
_CHANGES: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileDeletedEvent,
    events.FileMovedEvent,
    events.DirCreatedEvent,
    events.DirDeletedEvent,
    events.DirMovedEvent,
    events.EventsLostEvent,
]
# Windows reports a folder that was deleted or moved away as a deleted file.
DELETED_FILE_MAY_BE_A_FOLDER = os.name == "nt"


class FolderWatch(events.FileSystemEventHandler):
    def __init__(self, folder: Folder, on_change: Callable[[], None]) -> None:
        self._root = folder.path
        self._is_excluded = exclusion_test(folder.path, folder.exclude)
        self._is_note = note_test(folder.path, folder.include)
        self._on_change = on_change
        self._observer: BaseObserver | None = None
        self._watched_inode: int | None = None
        self._guard = threading.Lock()
        self._touched: set[str] = set()
        self._handed_out: set[str] = set()
        self._folders_changed = True
        self._needs_a_scan = False
        self._polling = False
        self._last_due = 0.0

    def include(self, globs: tuple[str, ...]) -> None:
        """They may change while the folder is watched."""
        self._is_note = note_test(self._root, globs)

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        paths = {self._below_root(path) for path in (event.src_path, event.dest_path) if path}
        relevant = {
            path for path in paths if path is not None and (event.is_directory or self._is_note(path))
        }
        if not relevant or isinstance(event, events.DirModifiedEvent | events.EventsLostEvent):
            return
        with self._guard:
            self._folders_changed |= event.is_directory
            self._touched |= relevant
        self._on_change()

    def on_deleted(self, event: events.DirDeletedEvent | events.FileDeletedEvent) -> None:
        if DELETED_FILE_MAY_BE_A_FOLDER and self._below_root(event.src_path):
            self._ask_for_a_scan()

    def on_events_lost(self, event: events.EventsLostEvent) -> None:
        self._ask_for_a_scan()

    def _ask_for_a_scan(self) -> None:
        with self._guard:
            self._needs_a_scan = True
        self._on_change()

    def _below_root(self, path: str | bytes) -> str | None:
        full = Path(os.fsdecode(path))
        if not full.is_relative_to(self._root):
            return None
        below = full.relative_to(self._root)
        is_hidden = any(part.startswith(".") for part in below.parts)
        return None if is_hidden or self._is_excluded(below.as_posix()) else below.as_posix()

    def due(self, rescan_seconds: float) -> set[str] | None:
        """The files touched since the last call, or None when no sync is needed."""
        with self._guard:
            touched, self._touched = self._touched, set()
            folders_changed, self._folders_changed = self._folders_changed, False
            needs_a_scan, self._needs_a_scan = self._needs_a_scan, False
        # A folder moved in from outside gets no watch of its own, and nor does a root that came back.
        if folders_changed or self._inode() != self._watched_inode:
            self._restart()
        elif self._observer and not all(thread.is_alive() for thread in _threads_of(self._observer)):
            self.stop()
            self._poll_instead(say("notes.watcher_stopped"))
        else:
            wait = POLL_SECONDS if self._polling else rescan_seconds or float("inf")
            if not (touched or needs_a_scan) and time.monotonic() - self._last_due < wait:
                return None
        self._last_due, self._handed_out = time.monotonic(), touched
        return touched

    def try_again(self) -> None:
        """The last sync did not finish, so its files are due again."""
        with self._guard:
            self._touched |= self._handed_out
            self._folders_changed = True

    def _inode(self) -> int | None:
        with contextlib.suppress(OSError):
            return Path(self._root).stat().st_ino
        return None

    def _restart(self) -> None:
        self.stop()
        self._watched_inode = self._inode()
        self._polling = False
        if self._watched_inode is None:
            return
        observer = Observer()
        try:
            observer.schedule(self, self._root, recursive=True, event_filter=_CHANGES)
            observer.start()
        except OSError as error:
            self._poll_instead(error)
        except queue.Empty:  # On Windows, the thread that opens the folder failed.
            self._poll_instead(say("notes.watcher_stopped"))
        else:
            self._observer = observer

    def _poll_instead(self, cause: object) -> None:
        self._polling = True
        notice(say("notes.cannot_watch", folder=self._root, cause=cause, seconds=POLL_SECONDS))

    def stop(self) -> None:
        if self._observer:
            self._observer.stop()
            self._observer.join()
            self._observer = None


def _threads_of(observer: BaseObserver) -> list[threading.Thread]:
    """A failure ends one of them and is reported to nobody. On Windows each emitter has a private reader."""
    readers = (getattr(getattr(each, "_reader", None), "_reader_thread", None) for each in observer.emitters)
    return [observer, *observer.emitters, *filter(None, readers)]
