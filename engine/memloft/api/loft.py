"""The public way in."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Literal, Self, Unpack

from memloft.api.conversation import Conversation
from memloft.api.notes import Notes
from memloft.api.sql import Table, Value, run_sql
from memloft.errors import InputError
from memloft.messages import say
from memloft.notes.sync import SyncReport
from memloft.progress import Progress, unreported
from memloft.repair.compact import Compacted, compact
from memloft.runtime.engine import Engine
from memloft.search.filter import Filters
from memloft.search.results import Explanation, Recall, SearchResult
from memloft.settings.roles import MAX_AGENT_CHARS, Caller, Role
from memloft.store.connection import Connection
from memloft.store.home import Home
from memloft.text.identity import accepted

if TYPE_CHECKING:
    from memloft.api.excerpts import Excerpt
    from memloft.api.links import Links
    from memloft.api.memories import Memories
    from memloft.api.models import Models
    from memloft.api.rules import Rules
    from memloft.api.safety import Backups, Key
    from memloft.api.status import Status
    from memloft.api.timeline import Timeline
    from memloft.forgetting.forget import Forgot
    from memloft.memories.save import Saved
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
    def rules(self) -> "Rules":
        from memloft.api.rules import Rules

        return Rules(self._engine)

    @property
    def model(self) -> "Models":
        from memloft.api.models import Models

        return Models(self._engine)

    @property
    def backups(self) -> "Backups":
        from memloft.api.safety import Backups

        return Backups(self._engine)

    @property
    def key(self) -> "Key":
        from memloft.api.safety import Key

        return Key(self._engine.store)

    def conversation(
        self,
        session: str | None = None,
        *,
        cwd: str | None = None,
        turn: str | None = None,
        parent: str | None = None,
        role: str | None = None,
        wait: float | None = None,
        agent: str | None = None,
    ) -> Conversation:
        """`role` overrides the session map, so never take it from a request. `wait` is in seconds."""
        if role is not None and role not in list(Role):
            raise InputError(say("api.bad_role", role=role, roles=list(Role)))
        agent = accepted(agent, say("input.agent"), MAX_AGENT_CHARS) if agent else None
        caller = Caller(session, cwd or None, turn, parent, Role(role) if role else None, agent)
        return Conversation(self._engine, caller, wait)

    def claim_call(self, agent: str, arguments: object) -> Conversation | None:
        """The conversation of this agent that announced a tool call with these arguments. It is the owner's."""
        from memloft.memories.announced_calls import claim

        caller = claim(self._engine.store, agent, arguments)
        return Conversation(self._engine, caller) if caller else None

    def search(
        self,
        query: str,
        *,
        limit: int = 10,
        session: str | None = None,
        cwd: str | None = None,
        all_folders: bool = False,
        **filters: Unpack[Filters],
    ) -> SearchResult:
        """The best notes and memories. The first search also looks for changed notes."""
        return self.conversation(session, cwd=cwd).search(
            query, limit=limit, all_folders=all_folders, **filters
        )

    def read(
        self, note: str, *, heading: str | None = None, session: str | None = None, cwd: str | None = None
    ) -> "Excerpt":
        """A note as it is written, by its path, name, alias or `[[link]]`, whole or one section."""
        return self.conversation(session, cwd=cwd).read(note, heading=heading, for_model=False)

    def links(self, note: str, *, session: str | None = None, cwd: str | None = None) -> "Links":
        """A note's links, backlinks and related notes."""
        return self.conversation(session, cwd=cwd).links(note, for_model=False)

    def recall(self, prompt: str, *, session: str, cwd: str | None = None) -> Recall:
        """What a model should be shown with this prompt, which is often nothing."""
        return self.conversation(session, cwd=cwd).recall(prompt)

    def explain(
        self,
        query: str,
        *,
        limit: int = 10,
        session: str | None = None,
        cwd: str | None = None,
        all_folders: bool = False,
        **filters: Unpack[Filters],
    ) -> Explanation:
        """How each candidate scored, and whether it would be recalled. Nothing is recorded."""
        return self.conversation(session, cwd=cwd).explain(
            query, limit=limit, all_folders=all_folders, **filters
        )

    def timeline(
        self, period: str | None = None, *, project: str | None = None, limit: int = 100
    ) -> "Timeline":
        """The turns and daily notes of a period such as "yesterday" or 2026-03-05, or else the latest turns."""
        return self.conversation().timeline(period, project=project, limit=limit)

    def save(
        self,
        text: str,
        *,
        tags: Iterable[str] = (),
        replaces: str | None = None,
        project: str | None = None,
        rule: Literal["project", "global"] | None = None,
        session: str | None = None,
        cwd: str | None = None,
    ) -> "Saved":
        """Returns once the memory is on disk. `project` is a name, a folder, or "*" for all projects."""
        return self.conversation(session, cwd=cwd).save(
            text, tags=tags, replaces=replaces, project=project, rule=rule
        )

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
        return self.conversation(session, cwd=cwd).capture(text, role=role, time=time, speaker=speaker)

    def forget(self, id: str | Iterable[str], *, dry_run: bool = False) -> "Forgot":
        """Remove one memory or several, and the same words in other turns, from the store and its backups."""
        return self.conversation().forget(id, dry_run=dry_run)

    def sync(self, *, all_folders: bool = False) -> SyncReport:
        """Returns once every folder's text and vectors are current."""
        return self._engine.sync(self._engine.folders(all_folders), self._engine.progress)

    def watch(self, on_sync: Callable[[SyncReport], None] | None = None) -> None:
        """Keep the index current in the background, until `close`."""
        from memloft.runtime.background import Background
        from memloft.store.drives import warn_of_drive

        warn_of_drive(self._engine.store.home)
        self._engine.background = self._engine.background or Background(self._engine, on_sync)

    @contextmanager
    def upkeep(self) -> Iterator[None]:
        """For a process that answers once, in place of `watch`.

        Inside it, a recall waits for notes and the model no longer than its conversation's `wait`. Leaving it
        finishes the index, the vectors and a backup that is due, however long they take.
        """
        from memloft.runtime.upkeep import Upkeep

        if self._engine.background:
            yield
            return
        upkeep = self._engine.background = Upkeep(self._engine)
        try:
            yield
            upkeep.finish()
        finally:
            upkeep.stop()
            self._engine.background = None

    def status(self) -> "Status":
        from memloft.api.status import take_status

        return take_status(self._engine)

    def export(self, format: Literal["jsonl", "markdown"] = "jsonl") -> Iterator[str]:
        """Every memory with its history, in plaintext, a line at a time."""
        from memloft.api import transfer

        return transfer.export(self._engine, format)

    def export_file(
        self, path: str | os.PathLike[str], format: str | None = None, *, force: bool = False
    ) -> Path:
        """Whole or not at all, and readable only by its owner. Without a format, the file's ending decides."""
        from memloft.api import transfer

        return transfer.export_to_file(self._engine, os.fspath(path), format, force=force)

    def import_(self, path: str | os.PathLike[str], *, dry_run: bool = False) -> "ImportReport":
        """Read a JSON Lines export, or the folder of dsh-memory's store. All or nothing."""
        from memloft.api import transfer

        return transfer.import_path(self._engine, path, dry_run=dry_run)

    def import_stream(
        self, stream: BinaryIO, *, name: str = say("input.the_input"), dry_run: bool = False
    ) -> "ImportReport":
        """Read a JSON Lines export from an open file, which errors call `name`."""
        from memloft.api.transfer import import_bytes
        from memloft.transfer.reading import MAX_FILE_BYTES

        return import_bytes(self._engine, stream.read(MAX_FILE_BYTES + 1), dry_run=dry_run, name=name)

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

    def compact(self) -> Compacted:
        """Give back the space of deleted notes and memories, and remove their last traces."""
        self._engine.mirror(self._engine.folders(every=True), self._engine.progress)
        return compact(self._engine.store)

    def sql(self, statement: str, parameters: "Sequence[Value]" = ()) -> Table:
        """Run one read-only statement."""
        return run_sql(self._engine, statement, parameters)

    def read_tables(self) -> AbstractContextManager[Connection]:
        """One view of the tables, for the panel's own queries. They change between releases; `sql` does not."""
        return self._engine.store.read()

    def close(self) -> None:
        self._engine.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
