"""`Memloft.memories`: read and correct what has been kept."""

import builtins
from collections.abc import Callable, Iterable
from typing import Literal

from msgspec import structs

from memloft.api.conversation import MAX_LIMIT, Conversation
from memloft.errors import InputError
from memloft.forgetting import clear as clearing
from memloft.forgetting import forget as forgetting
from memloft.forgetting.forget import Removed
from memloft.memories import curation, links, rows
from memloft.memories.categories import parse_category
from memloft.memories.memory import Kind, Memory, Pinned, StoredMemory, public_memory
from memloft.memories.projects import project_named, project_names
from memloft.messages import say
from memloft.runtime.engine import Engine
from memloft.settings.roles import Caller
from memloft.store.connection import Connection

_MOST_ROWS = 2**31
# The filters apply after the search, and may reject many of its hits.
_SPARE_MATCHES = 200


class Memories:
    """Wherever an id is taken, its first four or more characters do too, with or without #."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def list(
        self,
        query: str | None = None,
        *,
        category: str | None = None,
        kind: Kind | None = None,
        project: str | None = None,
        session: str | None = None,
        pinned: bool | None = None,
        limit: int = 50,
        offset: int = 0,
    ) -> builtins.list[Memory]:
        """Newest first, or the best matches for a query first."""
        if limit < 0 or offset < 0:
            raise InputError(say("api.negative_page"))
        if kind not in (None, "saved", "captured"):
            raise InputError(say("api.bad_kind", kind=kind))
        limit, offset = min(limit, _MOST_ROWS), min(offset, _MOST_ROWS)
        matches = self._matching(query, limit + offset) if query else None
        with self._engine.store.read() as db:
            filters = {
                "category": category and str(parse_category(category)),
                "kind": kind,
                "project_key": project and project_named(db, project).key,
                "session": session,
                "pinned": pinned,
            }
            given = {column: value for column, value in filters.items() if value is not None}
            conditions = " AND ".join(["replaced_by IS NULL", *(f"{column} = ?" for column in given)])
            if matches is None:
                newest_first = f"{conditions} ORDER BY time DESC, id DESC LIMIT ? OFFSET ?"
                found = rows.select(db, newest_first, *given.values(), limit, offset)
            else:
                by_id = f"{conditions} AND uid = ?"
                allowed = [m for uid in matches for m in rows.select(db, by_id, *given.values(), uid)]
                found = allowed[offset : offset + limit]
            return [_public(db, memory) for memory in found]

    def _matching(self, query: str, wanted: int) -> builtins.list[str]:
        limit = min(MAX_LIMIT, wanted + _SPARE_MATCHES)
        found = Conversation(self._engine, Caller()).search(query, limit=limit, kind="memory")
        return [hit.id for hit in found.hits]

    def show(self, id: str) -> Memory:
        with self._engine.store.read() as db:
            return _public(db, rows.find(db, id))

    def edit(
        self,
        id: str,
        *,
        text: str | None = None,
        tags: Iterable[str] | None = None,
        category: str | None = None,
        project: str | None = None,
        if_text: str | None = None,
    ) -> Memory:
        """The old text stays as history. The category "auto" gives the choice back to the rules.

        `project` is a name, a folder, or "*" for all projects. With `if_text`, the edit is refused unless
        the memory still says that.
        """
        from memloft.text.words import load_dictionaries

        def change(db: Connection, memory: StoredMemory) -> None:
            if if_text not in (None, memory.text):
                raise InputError(say("api.changed_meanwhile", id=memory.uid))
            curation.edit(db, memory, text, tags, category, project)

        load_dictionaries()  # outside the transaction
        return self._change(id, change)

    def pin(self, id: str, pinned: bool = True) -> Pinned:
        """A pinned memory opens every conversation in its project, and is never evicted."""
        from memloft.api.briefings import left_out_beside

        changed = self._change(id, lambda db, memory: setattr(memory, "pinned", pinned))
        left_out = left_out_beside(self._engine, changed.id) if pinned else []
        return Pinned(**structs.asdict(changed), left_out=left_out)

    def block(self, id: str, blocked: bool = True) -> Memory:
        """A blocked memory is found by searching, but never recalled automatically."""
        return self._change(id, lambda db, memory: setattr(memory, "blocked", blocked))

    def feedback(self, id: str, verdict: Literal["useful", "useless"]) -> Memory:
        return self._change(id, lambda db, memory: curation.give_feedback(memory, verdict))

    def revert(self, id: str) -> Memory:
        """Make a version in a memory's history the current one again."""
        with self._engine.store.write() as db:
            return _public(db, curation.reinstate(db, rows.find(db, id)))

    def forget_conversation(self, session: str, *, dry_run: bool = False) -> Removed:
        """Remove what was said only there, from the store and its backups."""
        return forgetting.forget_conversation(self._engine.store, session, dry_run=dry_run)

    def forget_project(self, project: str, *, dry_run: bool = False) -> Removed:
        """By its name or a folder in it."""
        return forgetting.forget_project(self._engine.store, project, dry_run=dry_run)

    def clear(self, *, everywhere: bool = False) -> Removed:
        """Remove every memory, after a backup; `everywhere` deletes the backups too. Notes stay."""
        if everywhere:
            return clearing.clear_everywhere(self._engine.store)
        return clearing.clear(self._engine.store, self._engine.backup_schedule.folder)

    def _change(self, id: str, change: Callable[[Connection, StoredMemory], None]) -> Memory:
        with self._engine.store.write() as db:
            memory = rows.find(db, id)
            if memory.replaced_by:
                current = rows.current_version(db, memory).uid
                raise InputError(say("api.replaced", id=memory.uid, current=current))
            change(db, memory)
            rows.put(db, memory)
            return _public(db, memory)


def _public(db: Connection, memory: StoredMemory) -> Memory:
    later = links.amendments_of(db, memory)
    return public_memory(memory, rows.history_of(db, memory.uid), later, project_names(db))
