"""The public way in."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal, Self

from memloft.api import keeping, searching
from memloft.api.notes import Notes
from memloft.notes.sync import SyncReport
from memloft.progress import Progress, unreported
from memloft.runtime.engine import Engine
from memloft.search.results import Explanation, Recall, SearchResult
from memloft.settings.roles import Caller
from memloft.store.home import Home

if TYPE_CHECKING:
    from memloft.api.backups import Backups
    from memloft.api.keys import Key
    from memloft.api.memories import Memories
    from memloft.api.models import Models
    from memloft.api.sql import Table, Value
    from memloft.api.status import Status
    from memloft.forgetting.forget import Forgot
    from memloft.memories.save import Saved
    from memloft.repair.compact import Compacted
    from memloft.repair.findings import Checkup
    from memloft.transfer.reports import BackfillReport, ImportReport


class Memloft:
    """One encrypted store of notes and memories. Any number of threads and processes may use it at once.

    `settings` hold for this object only. `progress` is called during long work with a task, done and total.
    A `session` names a conversation, whose role then applies; without one the caller is the owner.
    """

    def __init__(
        self,
        home: str | os.PathLike[str] | None = None,
        *,
        settings: Mapping[str, Any] | None = None,
        progress: Progress = unreported,
    ) -> None:
        self._engine = Engine(Home.locate(home), settings or {}, progress)
        self.config = self._engine.config
        self.notes = Notes(self._engine)

    @property
    def memories(self) -> "Memories":
        from memloft.api.memories import Memories

        return Memories(self._engine)

    @property
    def model(self) -> "Models":
        from memloft.api.models import Models

        return Models(self._engine)

    @property
    def backups(self) -> "Backups":
        from memloft.api.backups import Backups

        return Backups(self._engine)

    @property
    def key(self) -> "Key":
        from memloft.api.keys import Key

        return Key(self._engine.store)

    def search(
        self,
        query: str,
        *,
        limit: int = 10,
        session: str | None = None,
        cwd: str | None = None,
        all_folders: bool = False,
    ) -> SearchResult:
        """The best notes and memories. The first search also looks for changed notes."""
        return searching.search(self._engine, Caller(session, cwd), query, limit, every_folder=all_folders)

    def recall(self, prompt: str, *, session: str, cwd: str | None = None) -> Recall:
        """What a model should be shown with this prompt, which is often nothing."""

        return searching.recall(self._engine, Caller(session, cwd), prompt)

    def explain(
        self,
        query: str,
        *,
        limit: int = 10,
        session: str | None = None,
        cwd: str | None = None,
        all_folders: bool = False,
    ) -> Explanation:
        """How each candidate scored, and whether it would be recalled. Nothing is recorded."""

        return searching.explain(self._engine, Caller(session, cwd), query, limit, every_folder=all_folders)

    def save(
        self,
        text: str,
        *,
        tags: Iterable[str] = (),
        replaces: str | None = None,
        project: str | None = None,
        session: str | None = None,
        cwd: str | None = None,
    ) -> "Saved":
        """Returns once the memory is on disk. `project` is a name, a folder, or "*" for all projects."""
        return keeping.save(self._engine, Caller(session, cwd), keeping.Fact(text, tags, replaces, project))

    def capture(
        self,
        text: str,
        *,
        session: str,
        role: Literal["user", "assistant"],
        cwd: str | None = None,
        time: str | datetime | None = None,
        speaker: str | None = None,
    ) -> str | None:
        """Offer one message of a conversation. Returns the id of the memory that holds it, if any does."""
        return keeping.capture(self._engine, Caller(session, cwd), role, text, time, speaker)

    def forget(self, id: str | Iterable[str], *, dry_run: bool = False) -> "Forgot":
        """Remove one memory or several, and the same words in other turns, from the store and its backups."""
        return keeping.forget(self._engine, Caller(), id, dry_run=dry_run)

    def sync(self, *, all_folders: bool = False) -> SyncReport:
        """Returns once every folder's text and vectors are current."""
        return self._engine.sync(self._engine.folders(all_folders), self._engine.progress)

    def watch(self, on_sync: Callable[[SyncReport], None] | None = None) -> None:
        """Keep the index current in the background, until `close`."""
        from memloft.runtime.background import Background

        self._engine.background = self._engine.background or Background(self._engine, on_sync)

    def status(self) -> "Status":
        from memloft.api.status import take_status

        return take_status(self._engine)

    def export(self, format: Literal["jsonl", "markdown"] = "jsonl") -> Iterator[str]:
        """Every memory with its history, in plaintext, a line at a time."""
        from memloft.api import transfer

        return transfer.export(self._engine, format)

    def import_(self, path: str | os.PathLike[str], *, dry_run: bool = False) -> "ImportReport":
        """Read a JSON Lines export, or the folder of dsh-memory's store. All or nothing."""
        from memloft.api import transfer

        return transfer.import_path(self._engine, path, dry_run=dry_run)

    def backfill(
        self, sessions_dir: str | os.PathLike[str] | None = None, *, dry_run: bool = False
    ) -> "BackfillReport":
        """Capture earlier conversations from DSH's logs, by default those in `$DSH_HOME/sessions`."""
        from memloft.api import transfer

        return transfer.backfill(self._engine, sessions_dir, dry_run=dry_run)

    def doctor(self, *, repair: bool = False) -> "Checkup":
        """Check everything that the store depends on. `repair` rebuilds what can be derived."""
        from memloft.api.doctor import run_doctor

        engine = self._engine
        return run_doctor(engine.store.home, repair=repair, engine=engine, progress=engine.progress)

    def compact(self) -> "Compacted":
        """Give back the space of deleted notes and memories, and remove their last traces."""
        from memloft.repair.compact import compact

        self._engine.mirror(self._engine.folders(every=True), self._engine.progress)
        return compact(self._engine.store)

    def sql(self, statement: str, parameters: "Sequence[Value]" = ()) -> "Table":
        """Run one read-only statement."""
        from memloft.api.sql import run_sql

        return run_sql(self._engine, statement, parameters)

    def close(self) -> None:
        self._engine.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def engine_of(loft: Memloft) -> Engine:
    """For memloft's own doors, which need more than is worth promising to other programs."""
    return loft._engine
