"""Remove memories because the user asked to."""

from pathlib import Path

from msgspec import Struct

from memloft.errors import InputError
from memloft.memories import rows, tombstones, turns
from memloft.memories.admission import copies_of
from memloft.memories.project import project_of
from memloft.store.connection import Connection
from memloft.store.database import Store
from memloft.store.roles import Caller
from memloft.text.fold import fold


class Echo(Struct, frozen=True):
    """Another memory or a note that says the same."""

    id: str
    kind: str
    text: str
    path: str | None = None
    line: int | None = None


class Unreached(Struct, frozen=True):
    path: str
    reason: str


class Forgot(Struct, frozen=True, rename="camel"):
    id: str
    copies: list[str] = []
    """The ids of the captured copies that went with it."""
    still_said: list[Echo] = []
    not_reached: list[Unreached] = []

    def describe(self) -> str:
        return f"Forgot #{self.id}."


def forget_memory(store: Store, typed_id: str, caller: Caller) -> Forgot:
    with store.write() as db:
        memory = rows.find(db, typed_id)
        tombstones.bury(db, rows.delete(db, [memory, *copies_of(db, memory)]))
        if caller.session is not None:
            turn = turns.turn_in_progress(db, caller)
            turns.seal(db, turn, "forgot")
            turns.store_turn(db, turn)
    return Forgot(memory.uid)


def forget_conversation(store: Store, session: str) -> int:
    with store.write() as db:
        memories = rows.select(db, "session = ?", session)
        if not memories:
            raise InputError(f"No memory comes from the conversation {session!r}.")
        rows.delete(db, memories)
        db.execute("DELETE FROM recall_events WHERE session = ?", (session,))
    return sum(not memory.replaced_by for memory in memories)


def forget_project(store: Store, project: str) -> int:
    with store.write() as db:
        memories = rows.select(db, "project_key = ?", project_key(db, project))
        rows.delete(db, memories)
    return sum(not memory.replaced_by for memory in memories)


def project_key(db: Connection, project: str) -> str:
    """By its name, or by any folder inside it."""
    known = dict(
        db.execute("SELECT DISTINCT project_key, project FROM memory_items WHERE project IS NOT NULL")
    )
    named = [key for key, name in known.items() if fold(name) == fold(project)]
    if len(named) > 1:
        raise InputError(f"Several projects are named {project!r}: {', '.join(named)}. Give the folder.")
    # A mistyped name must not be taken for a folder inside the current project.
    is_folder = Path(project).expanduser().is_dir()
    key = named[0] if named else project_of(project).key if is_folder else project
    if key not in known:
        raise InputError(f"No memory belongs to the project {project!r}.")
    return str(key)


def clear(store: Store) -> int:
    with store.write() as db:
        memories = rows.select(db, "replaced_by IS NULL")
        rows.delete(db, memories)
        for table in ("recall_events", "turns"):
            db.execute(f"DELETE FROM {table}")
    return len(memories)
