"""What the public classes share: one store, its settings, the model and the background work."""

import time
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from filelock import Timeout

from memloft.errors import ModelError, StoreError
from memloft.memories.eviction import drop_old_bookkeeping
from memloft.memories.failed_captures import FailedCaptures
from memloft.notes.folders import Folder, folders_in_scope, known_folders
from memloft.notes.sync import FolderSync, SyncReport, tidy_notes
from memloft.notices import notice
from memloft.progress import Progress, unreported
from memloft.safety.unfinished import finish_interrupted_work
from memloft.search.searcher import Situation
from memloft.store.config import Config, check_overrides, current_settings, shared_settings
from memloft.store.database import Store
from memloft.store.home import Home
from memloft.store.roles import Caller, Role, Roles
from memloft.store.settings import Settings
from memloft.store.vector_index import MEMORY_FOLDER

if TYPE_CHECKING:
    from memloft.api.background import Background
    from memloft.embeddings.active import ActiveModel, ModelState

# A search waits for a first index or a loading model only this soon after the start.
STARTING_SECONDS = 10.0
# Without background work, the first search spends up to this long on missing vectors.
FIRST_EMBEDDING_SECONDS = 5.0


class Engine:
    def __init__(self, home: Home, overrides: Mapping[str, Any], progress: Progress = unreported) -> None:
        checked = check_overrides(overrides)  # before a store is made for a command that cannot run
        self.store = Store(home)
        finish_interrupted_work(self.store)
        self._incarnation = self.store.incarnation
        self.config = Config(self.store, checked)
        self.roles = Roles()
        self.failed_captures = FailedCaptures(home)
        self.progress = progress
        self.background: Background | None = None
        self._refreshed: set[int] = set()

    @property
    def settings(self) -> Settings:
        if self._incarnation != (incarnation := self.store.incarnation):
            self._incarnation = incarnation
            self.look_again()
            if "model" in vars(self):
                self.model.close()  # it is entered in the new file when it is next used
        return current_settings(self.config)

    def look_again(self) -> None:
        """After a restore, the next search checks the folders and vectors as the first one did."""
        self._refreshed = set()

    @property
    def shared_settings(self) -> Settings:
        return shared_settings(self.config)

    @cached_property
    def model(self) -> "ActiveModel":
        from memloft.embeddings.active import ActiveModel  # with numpy, which most commands do not need

        return ActiveModel(self.store)

    def role_of(self, caller: Caller) -> Role:
        return self.roles.of(caller, self.settings)

    def folders(self, every: bool = False) -> list[Folder]:
        own = folders_in_scope(self.store, self.settings, self.shared_settings)
        if not every:
            return own
        with self.store.read() as db:
            return [folder for folder in known_folders(db, self.shared_settings) if not folder.is_abandoned]

    def situation(
        self, caller: Caller, *, every_folder: bool = False, wait: float | None = None
    ) -> Situation:
        """Get as current as `wait` seconds allow, then take stock."""
        settings = self.settings
        if self.background:
            starting_until = self.background.started_at + STARTING_SECONDS
            deadline = starting_until if wait is None else min(starting_until, time.monotonic() + wait)
            self.background.wait_until_ready(deadline)
            model = self.model.state(settings)
        else:
            model = self._refresh_once(every_folder)
        if self.store.home.is_writable:
            self.embed_new_memories()
        return Situation(caller, self.roles.of(caller, settings), settings, self.folders(every_folder), model)

    def _refresh_once(self, every_folder: bool) -> "ModelState":
        """Nothing watches for this process, so it looks at each folder before it first searches it."""
        self.model.state(self.settings)  # loads while the folders are read
        if not self.store.home.is_writable:
            return self.model.state(self.settings, wait=None)
        folders = [folder for folder in self.folders(every_folder) if folder.id not in self._refreshed]
        for folder in folders:
            if folder.state == "indexing" or not self._is_watched(folder):
                FolderSync(self.store, folder, self.settings, SyncReport()).run(self.progress)
        model = self.model.state(self.settings, wait=None)
        if folders or MEMORY_FOLDER not in self._refreshed:
            tidy_notes(self.store, self.shared_settings)
            self.fill_vectors(model, folders, self.progress, FIRST_EMBEDDING_SECONDS)
        self._refreshed |= {MEMORY_FOLDER, *(folder.id for folder in folders)}
        return model

    def _is_watched(self, folder: Folder) -> bool:
        try:
            with self.store.home.lock(folder.watch_lock).acquire(timeout=0):
                return False
        except Timeout:
            return True

    def mirror(self, folders: list[Folder], progress: Progress) -> SyncReport:
        """The notes' text, without their vectors."""
        report = SyncReport()
        for folder in folders:
            FolderSync(self.store, folder, self.settings, report).run(progress)
        tidy_notes(self.store, self.shared_settings)
        return report

    def sync(self, folders: list[Folder], progress: Progress) -> SyncReport:
        self.model.state(self.settings)
        report = self.mirror(folders, progress)
        report.embedded = self.fill_vectors(self.model.state(self.settings, wait=None), folders, progress)
        self._refreshed |= {folder.id for folder in folders}
        return report

    def fill_vectors(
        self, model: "ModelState", folders: list[Folder], progress: Progress, seconds: float | None = None
    ) -> int:
        from memloft.embeddings.backfill import Backfill

        if (space := model.space) is None:
            return 0
        try:
            return Backfill(self.store, space).run([folder.id for folder in folders], progress, seconds)
        except ModelError as error:
            model.fail(error)
            return 0

    def embed_new_memories(self) -> None:
        """With whatever embedder is ready; a command that only saves never loads one."""
        if "model" in vars(self) and (space := (model := self.model.state(self.settings)).space):
            from memloft.embeddings.backfill import Backfill

            try:
                Backfill(self.store, space).catch_up(MEMORY_FOLDER)
            except ModelError as error:
                model.fail(error)

    def keep_house(self) -> None:
        from memloft.embeddings.backfill import drop_unused_models

        drop_unused_models(self.store)
        with self.store.write(durable=False) as db:
            drop_old_bookkeeping(db)

    def close(self) -> None:
        if self.background:
            self.background.stop()
        if "model" in vars(self):
            self.model.close()
        try:
            if self.store.has_written:
                self.store.has_written = False
                self._back_up_if_due()
        finally:
            self.store.close()

    def _back_up_if_due(self) -> None:
        """Someone who only uses the terminal has no background work to do it."""
        from memloft.api.backups import Backups

        try:
            Backups(self).create_if_due()
        except StoreError as error:
            notice(f"The routine backup failed. {error}")
