"""`Memloft.memories`: read and correct what has been kept."""

import builtins
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Literal, Unpack

from msgspec import structs

from memloft.api.conversation import MAX_LIMIT
from memloft.errors import InputError
from memloft.forgetting import clear as clearing
from memloft.forgetting import forget as forgetting
from memloft.forgetting.forget import Removed
from memloft.memories import curation, links, rows
from memloft.memories.categories import parse_category
from memloft.memories.memory import Memory, Pinned, StoredMemory, public_memory
from memloft.memories.projects import project_names
from memloft.messages import say
from memloft.notes.review import read_reviewed
from memloft.runtime.engine import Engine
from memloft.search.filter import Filter, Filters, with_operators
from memloft.search.narrowing import memory_condition
from memloft.search.searcher import find
from memloft.settings.roles import Caller
from memloft.store.connection import Connection
from memloft.text.identity import accepted

_MOST_ROWS = 2**31
# The first pages come from one pool of matches, so that they neither overlap nor skip any.
_POOL = 250


class Memories:
    """Wherever an id is taken, its first four or more characters do too, with or without #."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def list(
        self,
        query: str | None = None,
        *,
        category: str | None = None,
        session: str | None = None,
        pinned: bool | None = None,
        blocked: bool | None = None,
        limit: int = 50,
        offset: int = 0,
        **filters: Unpack[Filters],
    ) -> builtins.list[Memory]:
        """Newest first, or the best matches for a query first. The filters are those of a search."""
        if limit < 0 or offset < 0:
            raise InputError(say("api.negative_page"))
        limit, offset = min(limit, _MOST_ROWS), min(offset, _MOST_ROWS)
        query, wanted = with_operators(accepted(query or "", say("input.query")), Filter.of(**filters))
        if not wanted.admits_memories:
            raise InputError(say("filter.only_memories"))
        wanted = replace(
            wanted,
            kind=wanted.kind or "memory",
            category=str(parse_category(category)) if category else None,
            session=session,
            pinned=pinned,
            blocked=blocked,
        )
        with self._engine.store.read() as db:
            condition, values = memory_condition(db, wanted)  # which refuses an unknown project
            if not query:
                newest = f"{condition} ORDER BY time DESC, id DESC LIMIT ? OFFSET ?"
                return [_public(db, memory) for memory in rows.select(db, newest, *values, limit, offset)]
        engine = self._engine
        situation = engine.situation(Caller(), engine.get_current()).for_person()
        with read_reviewed(engine.store) as db:
            found = find(engine.store, situation, query, min(MAX_LIMIT, max(limit + offset, _POOL)), wanted)
            matches = [memory for evidence in found.matches if (memory := evidence.candidate.memory)]
            return [_public(db, memory) for memory in matches[offset : offset + limit]]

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

        def change(db: Connection, memory: StoredMemory) -> None:
            if if_text not in (None, memory.text):
                raise InputError(say("api.changed_meanwhile", id=memory.uid))
            curation.edit(db, memory, text, tags, category, project)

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
