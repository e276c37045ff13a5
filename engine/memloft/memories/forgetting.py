"""Remove memories because the user asked to, and leave no trace of them."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import Struct

from memloft.errors import InputError
from memloft.memories import rows, tombstones, turns
from memloft.memories.admission import copies_of
from memloft.memories.conversations import compacted_at
from memloft.memories.echoes import Echo, echoes_of, quotations_of
from memloft.memories.memory import StoredMemory
from memloft.memories.project import known_project_key
from memloft.store.backup_files import Backup
from memloft.store.connection import Connection
from memloft.store.database import Store
from memloft.store.marks import Subject, Trait
from memloft.store.roles import Caller
from memloft.store.traces import Unreached, vectors_not_rewritten, wipe_traces

_SHOWN_CHARS = 160


class Forgot(Struct, frozen=True, rename="camel"):
    id: str
    copies: list[str]
    """The ids of the captured copies that went with it."""
    still_said: list[Echo]
    not_reached: list[Unreached]

    def describe(self) -> str:
        copies = f" and {len(self.copies)} captured {'copy' if len(self.copies) == 1 else 'copies'}"
        lines = [f"Forgot #{self.id}{copies if self.copies else ''}."]
        for echo in self.still_said:
            place = f"The note {echo.path}:{echo.line}" if echo.path else f"Memory #{echo.id}"
            lines.append(
                f"{place} still says something like it: {' '.join(echo.text.split())[:_SHOWN_CHARS]}"
            )
        return "\n".join(lines + [copy.describe() for copy in self.not_reached])


class Removed(Struct, frozen=True, rename="camel"):
    count: int
    not_reached: list[Unreached]
    backup: Backup | None = None
    """Where they still are, after a `clear`."""


@contextmanager
def leaving_no_trace(store: Store) -> Iterator[list[Unreached]]:
    """The list is filled at the end. If the process dies before then, the next to open the store finishes."""
    unreached: list[Unreached] = []
    with store.home.lock("backups"):
        yield unreached
        unreached += vectors_not_rewritten(store) + wipe_traces(store)


def _witnesses(db: Connection, memories: list[StoredMemory]) -> list[Subject]:
    """The conversations that said, saved or were shown any version of them, and were not compacted since."""
    versions = [*memories, *(old for memory in memories for old in rows.history_of(db, memory.uid))]
    heard = [(version.session, version.time) for version in versions if version.session is not None]
    heard += db.execute(
        """WITH uids AS (SELECT value FROM json_each(?))
           SELECT session, time FROM recall_events JOIN recall_items ON event_id = id WHERE memory_uid IN uids
           UNION SELECT session, started_at FROM turns
                 WHERE captured_uid IN uids OR repeated_uid IN uids OR saved_uid IN uids""",
        (json.dumps([version.uid for version in versions]),),
    )
    sessions = {session for session, when in heard if when >= compacted_at(db, session)}
    return [tombstones.witness(session) for session in sessions]


def _erase(store: Store, db: Connection, memories: list[StoredMemory], *also: Subject) -> None:
    store.home.unfinished_forgetting.touch()
    witnesses = _witnesses(db, memories)
    removed = rows.delete(db, memories)
    tombstones.bury(db, removed, [*also, *witnesses])
    uids = json.dumps([memory.uid for memory in removed])
    for column in ("captured_uid", "repeated_uid", "saved_uid"):
        # A reply that is still to come would repeat it, and a plain hash of the prompt could confirm a guess.
        db.execute(
            f"""UPDATE turns SET {column} = NULL, prompt_hash = NULL, sealed = coalesce(sealed, 'forgot')
                WHERE {column} IN (SELECT value FROM json_each(?))""",
            (uids,),
        )


def _captured_copies(db: Connection, memory: StoredMemory) -> list[StoredMemory]:
    versions = [memory, *rows.history_of(db, memory.uid)]
    found = [copy for version in versions for copy in (*copies_of(db, version), *quotations_of(db, version))]
    own = {version.uid for version in versions} | {rows.current_version(db, memory).uid}
    return list({copy.uid: copy for copy in found if copy.uid not in own and not copy.pinned}.values())


def forget_memory(store: Store, typed_id: str, caller: Caller) -> Forgot:
    with store.read() as db:
        _captured_copies(db, rows.find(db, typed_id))  # loads the dictionaries before anyone has to wait
    with leaving_no_trace(store) as unreached, store.write() as db:
        memory = rows.find(db, typed_id)
        copies = _captured_copies(db, memory)
        _erase(store, db, [memory, *copies])
        if caller.session is not None:
            turn = turns.turn_in_progress(db, caller)
            turns.seal(db, turn, "forgot")
            turns.store_turn(db, turn)
    with store.read() as db:
        echoes = echoes_of(db, memory.statement or memory.text)
    return Forgot(memory.uid, [copy.uid for copy in copies], echoes, unreached)


def forget_conversation(store: Store, session: str) -> Removed:
    with leaving_no_trace(store) as unreached, store.write() as db:
        memories = rows.select(db, "session = ?", session)
        if not memories:
            raise InputError(f"No memory comes from the conversation {session!r:.200}.")
        _erase(store, db, memories, (Trait.CONVERSATION, session))
        db.execute("DELETE FROM recall_events WHERE session = ?", (session,))
    return Removed(sum(not memory.replaced_by for memory in memories), unreached)


def forget_project(store: Store, project: str) -> Removed:
    with leaving_no_trace(store) as unreached, store.write() as db:
        key = known_project_key(db, project)
        memories = rows.select(db, "project_key = ?", key)
        _erase(store, db, memories, (Trait.PROJECT, key))
    return Removed(sum(not memory.replaced_by for memory in memories), unreached)
