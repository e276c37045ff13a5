"""Remove memories because the user asked to, and leave no trace of them."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct

from memloft.errors import InputError
from memloft.memories import rows, tombstones, turns
from memloft.memories.admission import copies_of
from memloft.memories.echoes import Echo, echoes_of, quotations_of
from memloft.memories.memory import StoredMemory
from memloft.memories.project import project_of
from memloft.notices import log
from memloft.store.backing_up import take_backup
from memloft.store.backup_files import Backup, damaged_stores, stored_folder, unreachable_folders
from memloft.store.connection import Connection
from memloft.store.database import Store
from memloft.store.files import expanded, remove_database
from memloft.store.marks import Subject, Trait
from memloft.store.roles import Caller
from memloft.store.traces import Unreached, backups_of, wipe_traces
from memloft.store.vector_index import MEMORY_FOLDER, drop_unused_embeddings, remove_vectors
from memloft.text.fold import fold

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
def _leaving_no_trace(store: Store) -> Iterator[list[Unreached]]:
    """The list is filled at the end. If the process dies before then, the next to open the store finishes."""
    unreached: list[Unreached] = []
    with store.home.lock("backups"):
        yield unreached
        unreached += wipe_traces(store)


def _erase(store: Store, db: Connection, memories: list[StoredMemory], *also: Subject) -> list[StoredMemory]:
    store.home.unfinished_forgetting.touch()
    removed = rows.delete(db, memories)
    tombstones.bury(db, removed, also)
    uids = json.dumps([memory.uid for memory in removed])
    for column in ("captured_uid", "repeated_uid", "saved_uid"):
        # A reply that is still to come would repeat it, and a plain hash of the prompt could confirm a guess.
        db.execute(
            f"""UPDATE turns SET {column} = NULL, prompt_hash = NULL, sealed = coalesce(sealed, 'forgot')
                WHERE {column} IN (SELECT value FROM json_each(?))""",
            (uids,),
        )
    return removed


def _captured_copies(db: Connection, memory: StoredMemory) -> list[StoredMemory]:
    versions = [memory, *rows.history_of(db, memory.uid)]
    found = [copy for version in versions for copy in (*copies_of(db, version), *quotations_of(db, version))]
    own = {version.uid for version in versions} | {rows.current_version(db, memory).uid}
    return list({copy.uid: copy for copy in found if copy.uid not in own and not copy.pinned}.values())


def forget_memory(store: Store, typed_id: str, caller: Caller) -> Forgot:
    with store.read() as db:
        _captured_copies(db, rows.find(db, typed_id))  # loads the dictionaries before anyone has to wait
    with _leaving_no_trace(store) as unreached, store.write() as db:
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


def erase_conversation(store: Store, session: str) -> Removed:
    with _leaving_no_trace(store) as unreached, store.write() as db:
        memories = rows.select(db, "session = ?", session)
        if not memories:
            raise InputError(f"No memory comes from the conversation {session!r:.200}.")
        _erase(store, db, memories, (Trait.CONVERSATION, session))
        db.execute("DELETE FROM recall_events WHERE session = ?", (session,))
    return Removed(sum(not memory.replaced_by for memory in memories), unreached)


def erase_project(store: Store, project: str) -> Removed:
    with _leaving_no_trace(store) as unreached, store.write() as db:
        key = project_key(db, project)
        memories = rows.select(db, "project_key = ?", key)
        _erase(store, db, memories, (Trait.PROJECT, key))
    return Removed(sum(not memory.replaced_by for memory in memories), unreached)


def project_key(db: Connection, project: str) -> str:
    """By its name, or by any folder inside it."""
    known = dict(
        db.execute("SELECT DISTINCT project_key, project FROM memory_items WHERE project IS NOT NULL")
    )
    named = [key for key, name in known.items() if fold(name) == fold(project)]
    if len(named) > 1:
        raise InputError(f"Several projects are named {project!r}: {', '.join(named)}. Give the folder.")
    # A mistyped name must not be taken for a folder inside the current project.
    is_folder = expanded(project).is_dir()
    key = named[0] if named else project_of(project).key if is_folder else project
    if key not in known:
        raise InputError(f"No memory belongs to the project {project!r}.")
    return str(key)


def _empty_the_pool(store: Store, db: Connection) -> int:
    """Table by table, which is far quicker than row by row."""
    store.home.unfinished_forgetting.touch()
    current = db.execute("SELECT id, text_hash FROM memory_items WHERE replaced_by IS NULL").fetchall()
    for statement in (
        "DELETE FROM memory_items",
        "INSERT INTO memory_index (memory_index) VALUES ('delete-all')",
        "DELETE FROM term_counts WHERE notes <= 0",
        "UPDATE term_counts SET memories = 0 WHERE memories <> 0",
        "UPDATE index_sizes SET items = 0, terms = 0 WHERE name = 'memories'",
        "DELETE FROM recall_events",
        "DELETE FROM turns",
        "DELETE FROM capture_receipts",
    ):
        db.execute(statement)
    remove_vectors(db, MEMORY_FOLDER, [row["id"] for row in current])
    drop_unused_embeddings(db, {row["text_hash"] for row in current})
    return len(current)


def erase_all(store: Store, backup_folder: Path | None = None) -> Removed:
    """Nothing is marked as forgotten, so the backup that is taken first can bring it all back."""
    with _leaving_no_trace(store), store.write() as db:
        if not db.execute("SELECT 1 FROM memory_items").fetchone():
            return Removed(0, [])  # a backup of nothing would become the latest one
        backup = take_backup(
            store.home, db, store.key, backup_folder or stored_folder(store.home, db), "clear"
        )
        count = _empty_the_pool(store, db)
    return Removed(count, [], backup)


def erase_everywhere(store: Store) -> Removed:
    home, left = store.home, []
    with _leaving_no_trace(store) as unreached:
        with store.write() as db:
            count = _empty_the_pool(store, db)
            db.execute("DELETE FROM conversations WHERE NOT capture_off")
        for path in [*(Path(backup.path) for backup in backups_of(store)), *damaged_stores(home)]:
            try:
                shutil.rmtree(path) if path.is_dir() else remove_database(path)
            except OSError as error:
                left.append(Unreached(str(path), f"It could not be deleted: {error.strerror}."))
    reason = "This backup folder is offline. When it is back, delete the backups in it."
    left += [Unreached(str(folder), reason) for folder in unreachable_folders(home)]
    return Removed(count, list({copy.path: copy for copy in unreached + left}.values()))


def _count_of(removed: Removed) -> int:
    """For callers that show a number, so that what else there is to say still reaches the user."""
    for copy in removed.not_reached:
        log.warning("%s", copy.describe())
    if removed.backup:
        log.warning("The cleared memories are still in the backup %s.", removed.backup.path)
    return removed.count


def forget_conversation(store: Store, session: str) -> int:
    return _count_of(erase_conversation(store, session))


def forget_project(store: Store, project: str) -> int:
    return _count_of(erase_project(store, project))


def clear(store: Store, *, everywhere: bool = False) -> int:
    return _count_of(erase_everywhere(store) if everywhere else erase_all(store))
