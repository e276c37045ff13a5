"""What the public classes share: one store, its settings, the model and the background work."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from filelock import Timeout

from memloft.backups.schedule import BackupSchedule
from memloft.backups.take import open_store
from memloft.errors import ModelError, StoreDamagedError, StoreError
from memloft.memories.capture.failures import FailedCaptures
from memloft.memories.exclusions import note_excluded
from memloft.messages import message_of, notice, say
from memloft.notes.folders import Folder, enter_folders, folders_in_scope, known_folders, resolved
from memloft.notes.sync import FolderSync, SyncReport, tidy_notes
from memloft.progress import Progress, unreported
from memloft.repair.keys import finish_interrupted_work
from memloft.search.searcher import Situation
from memloft.settings.layers import Config, check_overrides, layers_of
from memloft.settings.roles import Caller, Roles
from memloft.settings.settings import Settings
from memloft.store.database import MOMENT_SECONDS, SHORT_WAIT_SECONDS, Store
from memloft.store.home import Home
from memloft.store.vector_index import MEMORY_FOLDER, count_waiting

if TYPE_CHECKING:
    from memloft.embeddings.active import ActiveModel, ModelState
    from memloft.recall.log import RecallLog

# Without background work, the first search spends up to this long on missing vectors.
FIRST_EMBEDDING_SECONDS = 5.0
# With more texts than this waiting for a model, a first search goes ahead without them.
WORTH_WAITING_FOR = 200


def _ids(folders: list[Folder]) -> set[int]:
    return {MEMORY_FOLDER, *(folder.id for folder in folders)}


class Current(NamedTuple):
    """What `Engine.get_current` arrived at."""

    settings: Settings
    folders: list[Folder]
    model: "ModelState"
    behind: str | None
    """Why the notes could not be brought up to date."""


class BackgroundWork(Protocol):
    problems: dict[str, str]
    embedded_per_second: float | None

    def wait_until_ready(self, wait: float | None) -> None: ...

    def stop(self) -> None: ...


class _OptionalWrites:
    """A search only has to read, so a busy, full or read-only store leaves it with what is indexed."""

    def __init__(self, store: Store, patience: float) -> None:
        self._store, self._patience = store, patience
        self.behind: str | None = None

    @contextmanager
    def attempt(self) -> Iterator[None]:
        try:
            with self._store.waiting_at_most(MOMENT_SECONDS if self.behind else self._patience):
                yield
        except StoreDamagedError:
            raise
        except StoreError as error:
            self.behind = say("runtime.notes_behind", cause=error)


class Engine:
    def __init__(self, home: Home, overrides: Mapping[str, Any], progress: Progress = unreported) -> None:
        checked = check_overrides(overrides)  # before a store is made for a command that cannot run
        self.store = open_store(home)
        with self.store.waiting_at_most(SHORT_WAIT_SECONDS):
            finish_interrupted_work(self.store)
        self._incarnation = self.store.incarnation
        self.config = Config(self.store, checked, note_excluded)
        self.roles = Roles()
        self.failed_captures = FailedCaptures(home)
        self.progress = progress
        self.background: BackgroundWork | None = None
        self._model: ActiveModel | None = None
        self._making_model = threading.Lock()
        self._refreshed: set[int] = set()

    @property
    def settings(self) -> Settings:
        self._notice_a_new_file()
        return layers_of(self.config).own

    def _notice_a_new_file(self) -> None:
        if self._incarnation != (incarnation := self.store.incarnation):
            self._incarnation = incarnation
            self.look_again()
            if self._model:
                self._model.close()  # it is entered in the new file when it is next used

    def look_again(self) -> None:
        """After a restore, the next search checks the folders and vectors as the first one did."""
        self._refreshed = set()

    @property
    def backup_schedule(self) -> BackupSchedule:
        return BackupSchedule(self.store, self.settings, self.shared_settings)

    @property
    def shared_settings(self) -> Settings:
        return layers_of(self.config).shared

    @property
    def model(self) -> "ActiveModel":
        """Made on first use, since it brings numpy, which most commands do not need."""
        from memloft.embeddings.active import ActiveModel

        with self._making_model:
            self._model = self._model or ActiveModel(self.store)
            return self._model

    @cached_property
    def recall_log(self) -> "RecallLog":
        from memloft.recall.log import RecallLog  # slow to import, and most commands have no conversation

        return RecallLog(self.store)

    def model_state(self, settings: Settings, wait: float | None = 0.0) -> "ModelState":
        """Keywords serve while the store cannot take the built-in embedder's entry."""
        from memloft.embeddings.active import ModelState

        try:
            with self.store.waiting_at_most(MOMENT_SECONDS):
                return self.model.state(settings, wait)
        except StoreDamagedError:
            raise
        except StoreError as error:
            return ModelState(problem=message_of(error))

    def folders(self, every: bool = False) -> list[Folder]:
        """This process's folders, or `every` process's."""
        return self._settings_and_folders(every)[1]

    def searchable_folders(
        self, every: bool = False, writes: _OptionalWrites | None = None
    ) -> tuple[Settings, list[Folder]]:
        """Without those that are new, while the store cannot take their entries."""
        with (writes or _OptionalWrites(self.store, MOMENT_SECONDS)).attempt():
            return self._settings_and_folders(every)
        settings = self.settings
        roots = {resolved(root) for root in settings.roots}
        with self.store.read() as db:
            known = known_folders(db, self.shared_settings)
        if every:
            return settings, [folder for folder in known if not folder.is_abandoned]
        return settings, [
            f for f in known if f.added or (f.path in roots and set(f.exclude) == set(settings.exclude))
        ]

    def _settings_and_folders(self, every: bool) -> tuple[Settings, list[Folder]]:
        """In one transaction, since every search begins here."""
        self._notice_a_new_file()
        with self.store.read() as db:
            _, shared, settings = layers_of(self.config)
            folders = folders_in_scope(db, settings, shared)
        if folders is None:
            folders = enter_folders(self.store, settings, shared)
        if every:
            with self.store.read() as db:
                folders = [folder for folder in known_folders(db, shared) if not folder.is_abandoned]
        return settings, folders

    def get_current(self, *, every_folder: bool = False, wait: float | None = None) -> Current:
        """Read changed notes and embed what is new, or wait up to `wait` seconds for the background to."""
        if self.background:
            self.background.wait_until_ready(wait)
        writes = _OptionalWrites(self.store, MOMENT_SECONDS if self.background else SHORT_WAIT_SECONDS)
        settings, folders = self.searchable_folders(every_folder, writes)
        is_writable = self.store.home.is_writable
        if not self.background and is_writable and not self._refreshed >= _ids(folders):
            with writes.attempt():
                self._refresh(settings, folders)
            folders = self.searchable_folders(every_folder, writes)[1]
        model = self.model_state(settings, wait=0.0 if self.background else None)
        if is_writable:
            with suppress(StoreError), self.store.waiting_at_most(MOMENT_SECONDS):  # keywords find them
                self._catch_up(model)
        return Current(settings, folders, model, writes.behind)

    def situation(self, caller: Caller, current: Current) -> Situation:
        role = self.roles.of(caller, current.settings)
        return Situation(caller, role, current.settings, current.folders, current.model)

    def _refresh(self, settings: Settings, in_scope: list[Folder]) -> None:
        """Nothing watches for this process, so it looks at each folder before it first searches it."""
        folders = [folder for folder in in_scope if folder.id not in self._refreshed]
        self.model_state(settings)  # loads while the folders are read
        unwatched = [f for f in folders if f.state == "indexing" or not self.is_watched(f)]
        self.mirror(unwatched, self.progress)
        model = self.model.state(settings, wait=None)
        if self.is_worth_waiting_for(model, folders):
            self.fill_vectors(model, folders, self.progress, FIRST_EMBEDDING_SECONDS)
        self._refreshed |= _ids(folders)

    def is_worth_waiting_for(self, model: "ModelState", folders: list[Folder]) -> bool:
        """Whether vectors are missing, and few enough that a first search should have them."""
        if (space := model.space) is None:
            return False
        with self.store.read() as db:
            waiting = count_waiting(db, space.model_id, list(_ids(folders)), WORTH_WAITING_FOR + 1)
        return waiting > 0 and (space.is_hashed or waiting <= WORTH_WAITING_FOR)

    def is_watched(self, folder: Folder) -> bool:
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
        from memloft.embeddings.fill import Fill

        if (space := model.space) is None:
            return 0
        try:
            return Fill(self.store, space).run([folder.id for folder in folders], progress, seconds)
        except ModelError as error:
            model.fail(error)
            return 0

    def embed_new_memories(self) -> None:
        """With whatever embedder is ready; a command that only saves never loads one."""
        if self._model:
            self._catch_up(self.model.state(self.settings))

    def _catch_up(self, model: "ModelState") -> None:
        from memloft.embeddings.fill import Fill

        try:
            if space := model.space:
                Fill(self.store, space).catch_up(MEMORY_FOLDER)
        except ModelError as error:
            model.fail(error)

    def keep_house(self) -> None:
        from memloft.embeddings.fill import drop_unused_models
        from memloft.memories.eviction import drop_old_bookkeeping

        drop_unused_models(self.store)
        with self.store.write(durable=False) as db:
            drop_old_bookkeeping(db)

    def close(self) -> None:
        if self.background:
            self.background.stop()
        if self._model:
            self._model.close()
        try:
            if self.store.has_written:
                self.store.has_written = False
                self._back_up_if_due()
        finally:
            self.store.close()

    def _back_up_if_due(self) -> None:
        """Someone who only uses the terminal has no background work to do it."""
        try:
            self.backup_schedule.back_up_if_due()
        except StoreError as error:
            notice(say("runtime.backup_failed", cause=error))
