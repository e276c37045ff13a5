"""The threads of a long-running process: one mirrors folders, one embeds, and one takes routine backups.

They are apart so that an edit becomes searchable, and a backup is taken, while a model is busy for hours.
"""

import contextlib
import os
import threading
import time
from collections.abc import Callable

from filelock import BaseFileLock, Timeout

from memloft.errors import MemloftError
from memloft.messages import log, notice, say
from memloft.notes.folders import Folder
from memloft.notes.sync import FolderSync, SyncReport, tidy_notes
from memloft.notes.watch import FolderWatch
from memloft.repair.keys import finish_interrupted_work
from memloft.runtime.engine import Engine
from memloft.text.times import DAY_SECONDS

# A search waits for a first index or a loading model only this soon after the start.
STARTING_SECONDS = 10.0
# How soon another process's new folder, new setting or freed lock is noticed.
TICK_SECONDS = 2.0
# One save is several events.
SETTLE_SECONDS = 0.1
RETRY_SECONDS = 10.0
FIRST_BACKUP_CHECK_SECONDS = 5.0
BACKUP_CHECK_SECONDS = 60.0
HOUSEKEEPING_SECONDS = DAY_SECONDS


class _Stopping(Exception):
    """Unwinds long work from inside its progress report."""


class _ModelChanged(Exception):
    """Ends a fill for a model that is no longer wanted."""


class Background:
    def __init__(self, engine: Engine, on_sync: Callable[[SyncReport], None] | None = None) -> None:
        self._started_at = time.monotonic()
        self.problems: dict[str, str] = {}
        self.embedded_per_second: float | None = None
        self._engine = engine
        self._on_sync = on_sync
        self._watches: dict[int, tuple[FolderWatch, BaseFileLock]] = {}
        self._chunking: object = None
        self._next_housekeeping = self._started_at + 60
        self._stopping = threading.Event()
        self._scanned = threading.Event()
        self._notes_due = threading.Event()
        self._vectors_due = threading.Event()
        self._next_backup_check = self._started_at + FIRST_BACKUP_CHECK_SECONDS
        self._backed_up_state: object = None
        self._backup_due = threading.Event()
        self._letting_go_due = threading.Event()
        jobs = [
            ("notes", self._mirror, self._notes_due),
            ("vectors", self._embed, self._vectors_due),
            ("backups", self._back_up, self._backup_due),
        ]
        if os.name == "nt":  # The other threads may be waiting for the very restore that needs the file.
            jobs.append(("store", engine.store.let_go_if_being_replaced, self._letting_go_due))
        self._threads = [
            threading.Thread(target=self._repeat, args=job, name=f"memloft {job[0]}", daemon=True)
            for job in jobs
        ]
        engine.model_state(engine.settings)
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        for event in (
            self._stopping,
            self._notes_due,
            self._vectors_due,
            self._backup_due,
            self._letting_go_due,
        ):
            event.set()
        for thread in self._threads:
            thread.join()
        for folder_id in list(self._watches):
            self._unwatch(folder_id)

    def wait_until_ready(self, wait: float | None) -> None:
        store, deadline = self._engine.store, self._started_at + STARTING_SECONDS
        if wait is not None:
            deadline = min(deadline, time.monotonic() + wait)
        while time.monotonic() < deadline and not store.is_held_up and not self._is_ready():
            self._vectors_due.set()
            time.sleep(0.02)

    def _is_ready(self) -> bool:
        engine = self._engine
        settings, folders = engine.searchable_folders()
        if self.problems.keys() - {"backups"}:
            return True
        if not self._scanned.is_set() or any(folder.state == "indexing" for folder in folders):
            return False
        model = engine.model_state(settings)
        if (space := model.space) is None or space.is_hashed:
            return bool(space or model.problem)
        return not engine.is_worth_waiting_for(model, folders)

    def _repeat(self, name: str, work: Callable[[], None], due: threading.Event) -> None:
        while not self._stopping.is_set():
            due.clear()
            try:
                work()
                self.problems.pop(name, None)
            except _Stopping:
                return
            except Exception as error:  # the thread must outlive a full disk, and even a bug
                problem = say("runtime.background_failed", name=name, cause=error)
                if not isinstance(error, MemloftError | OSError) and problem != self.problems.get(name):
                    log.exception("Unexpected failure")
                self.problems[name] = problem
                notice(problem)
                self._stopping.wait(RETRY_SECONDS)
            if not self._stopping.is_set() and due.wait(TICK_SECONDS):
                self._stopping.wait(SETTLE_SECONDS if name == "notes" else 0)

    def _report(self, task: str, done: int, total: int) -> None:
        if self._stopping.is_set():
            raise _Stopping
        self._engine.progress(task, done, total)

    def _mirror(self) -> None:
        engine = self._engine
        settings, folders = engine.settings, engine.folders()
        for folder_id in self._watches.keys() - {folder.id for folder in folders}:
            self._unwatch(folder_id)
        chunking = (settings.chunk, settings.accept_spec_change)
        report = SyncReport()
        for folder in folders:
            if watch := self._watch(folder):
                if chunking != self._chunking:
                    watch.try_again()
                if (touched := watch.due(settings.sync_interval_ms / 1000)) is not None:
                    try:
                        FolderSync(engine.store, folder, settings, report).run(self._report, touched)
                    except BaseException:
                        watch.try_again()
                        raise
        self._chunking = chunking
        self._scanned.set()
        if report.folders:
            tidy_notes(engine.store, engine.shared_settings)
            self._vectors_due.set()
            if self._on_sync:
                self._on_sync(report)

    def _watch(self, folder: Folder) -> FolderWatch | None:
        """None while another process watches the folder."""
        if folder.id not in self._watches:
            lock = self._engine.store.home.lock(folder.watch_lock)
            try:
                lock.acquire(timeout=0)
            except Timeout:
                return None
            self._watches[folder.id] = FolderWatch(folder, self._notes_due.set), lock
        self._watches[folder.id][0].include(folder.include)
        return self._watches[folder.id][0]

    def _unwatch(self, folder_id: int) -> None:
        watch, lock = self._watches.pop(folder_id)
        watch.stop()
        lock.release()

    def _back_up(self) -> None:
        self._engine.store.catch_up()
        if time.monotonic() < self._next_backup_check:
            return
        engine = self._engine
        finish_interrupted_work(engine.store)
        if engine.backup_schedule.is_due():
            with engine.store.read() as db:
                state = db, db.execute("PRAGMA data_version").fetchone()[0]
            # Telling whether anything has changed reads every memory, so it waits for a commit.
            if state != self._backed_up_state:
                engine.backup_schedule.back_up_if_due()
                self._backed_up_state = state
        interval = engine.settings.backup.interval_hours * 3600
        self._next_backup_check = time.monotonic() + min(
            BACKUP_CHECK_SECONDS, interval or BACKUP_CHECK_SECONDS
        )

    def _embed(self) -> None:
        engine = self._engine
        if not self._scanned.wait(TICK_SECONDS):  # keywords come first
            self._vectors_due.set()
            return
        settings = engine.settings
        model = engine.model_state(settings, wait=0.2)
        started = time.monotonic()

        def report(task: str, done: int, total: int) -> None:
            if done:
                self.embedded_per_second = done / (time.monotonic() - started)
            self._report(task, done, total)
            if engine.model_state(engine.settings) is not model:
                raise _ModelChanged

        with contextlib.suppress(_ModelChanged):
            engine.fill_vectors(model, engine.folders(), report)
        if time.monotonic() > self._next_housekeeping:
            self._next_housekeeping = time.monotonic() + HOUSEKEEPING_SECONDS
            engine.keep_house()
