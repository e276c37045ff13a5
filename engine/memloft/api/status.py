"""The state of the store, and what needs the user's attention."""

from importlib.metadata import version
from typing import Literal

from msgspec import Struct

from memloft.api.notes import FolderStatus, Notes
from memloft.backups.files import Backup, list_backups, unreachable_folders
from memloft.embeddings import models
from memloft.embeddings.models.loading import require_extra
from memloft.errors import ModelError
from memloft.memories.eviction import eviction_notice
from memloft.memories.rows import current_counts
from memloft.messages import message_of, say
from memloft.repair.findings import disk_problems
from memloft.repair.key_reminder import key_reminder
from memloft.runtime.engine import Engine
from memloft.store.vector_index import MEMORY_FOLDER, count_waiting, find_model


class Counts(Struct, frozen=True, rename="camel"):
    files: int
    chunks: int
    memories: int
    saved: int
    captured: int
    pinned: int
    pending_captures: int


class ModelStatus(Struct, frozen=True, rename="camel"):
    name: str | None
    """None for the built-in embedder."""
    state: Literal["ready", "loading", "embedding", "broken"]
    waiting: int
    """Texts of this process's folders, and memories, that have no vector yet."""
    seconds_left: int | None


class Status(Struct, frozen=True, rename="camel"):
    version: str
    home: str
    bytes: int
    writable: bool
    capture: bool
    counts: Counts
    folders: list[FolderStatus]
    model: ModelStatus
    backups: list[Backup]
    problems: list[str]
    key_reminder: str | None = None
    """Set until the recovery key has been exported. Nothing is wrong, so it is not among the problems."""


def take_status(engine: Engine) -> Status:
    folders, home = Notes(engine).list(), engine.store.home
    with engine.store.read() as db:
        memories, saved, pinned = current_counts(db)
        evicted = eviction_notice(db)
        size = db.execute("PRAGMA page_count").fetchone()[0] * int(
            db.execute("PRAGMA page_size").fetchone()[0]
        )
    counts = Counts(
        files=sum(folder.files for folder in folders),
        chunks=sum(folder.chunks for folder in folders),
        memories=memories,
        saved=saved,
        captured=memories - saved,
        pinned=pinned,
        pending_captures=engine.failed_captures.count(),
    )
    model, model_problem = _model_status(engine)
    problems = [
        *(
            say("api.problem_and_step", problem=problem, next_step=next_step)
            for problem, next_step in disk_problems(home)
        ),
        *(say("backups.folder_offline", folder=folder) for folder in unreachable_folders(home)),
        *_folder_problems(folders),
        *_process_problems(engine, counts),
        *filter(None, [model_problem, evicted]),
    ]
    capture = engine.settings.memory.capture
    return Status(
        version("memloft"), str(home.folder), size, home.is_writable, capture, counts, folders, model,
        list_backups(home, engine.backup_schedule.folder), problems, key_reminder(engine.store),
    )  # fmt: skip


def _model_status(engine: Engine) -> tuple[ModelStatus, str | None]:
    from memloft.embeddings.active import options_of
    from memloft.embeddings.embedder import HASHED_IDENTITY

    settings = engine.settings
    name, identity = settings.wanted_model or None, HASHED_IDENTITY
    running = engine.model.state(settings) if engine.background else None
    try:
        if name:
            found = models.find(name, engine.store.home.models)
            require_extra(found.runtime)
            identity = models.identity_with(found, options_of(settings))
    except ModelError as error:
        return ModelStatus(name, "broken", 0, None), message_of(error)
    if running and running.problem:
        return ModelStatus(name, "broken", 0, None), running.problem
    folder_ids = [MEMORY_FOLDER, *(folder.id for folder in engine.folders())]
    with engine.store.read() as db:
        row = find_model(db, identity)
        waiting = count_waiting(db, row["id"] if row else None, folder_ids)
    if running and running.space is None:
        return ModelStatus(name, "loading", waiting, None), None
    rate = engine.background.embedded_per_second if engine.background and waiting else None
    return ModelStatus(
        name, "embedding" if waiting else "ready", waiting, round(waiting / rate) if rate else None
    ), None


def _folder_problems(folders: list[FolderStatus]) -> list[str]:
    problems = []
    for folder in folders:
        if folder.state == "offline":
            problems.append(say("api.offline_but_searchable", path=folder.path))
        if folder.outdated_files:
            problems.append(say("api.outdated_chunks", count=folder.outdated_files, path=folder.path))
    return problems


def _process_problems(engine: Engine, counts: Counts) -> list[str]:
    problems = [*engine.background.problems.values()] if engine.background else []
    if session_map := engine.settings.session_map:
        engine.roles.refresh(session_map)
        problems += filter(None, [engine.roles.problem])
    if counts.pending_captures:
        waiting = say("api.captures_waiting", count=counts.pending_captures)
        cause = engine.failed_captures.last_error
        problems.append(say("api.captures_failed", waiting=waiting, cause=cause) if cause else waiting)
    return problems
