"""Go back to a backup.

A sound store is changed in one transaction, so other processes simply see it happen and the notes stay indexed.
A damaged one is set aside, and a new file takes its place.
"""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from pathlib import Path

from msgspec import Struct, structs

from memloft.errors import InputError, StoreDamagedError, StoreError
from memloft.memories import rows
from memloft.memories.memory import StoredMemory
from memloft.safety.integrity import store_damage
from memloft.safety.rebuilding import replace_store, rescuing
from memloft.safety.rescue import Rescued
from memloft.safety.verifying import check_backup, find_backup
from memloft.store.backing_up import take_backup
from memloft.store.backup_files import Backup, list_backups, stored_folder
from memloft.store.connection import Connection, explained_failures
from memloft.store.database import Store
from memloft.store.files import draft_at, explained_file_failures
from memloft.store.home import Home
from memloft.store.key import keyring
from memloft.store.keyword_index import MEMORY_INDEX, Entry
from memloft.store.snapshot import Forgotten, insert_rows, opened_snapshot, scrub, turn_into_store


class Restored(Struct, frozen=True, rename="camel"):
    backup: Backup | None
    """None when a damaged store had no backup, so that it holds only what could be read."""
    memories: int
    safety_backup: Backup | None = None
    """What the store held before. Restoring that undoes this."""
    rescued: int = 0
    """Memories, and earlier versions, that were read from the damaged store."""
    may_have_lost: bool = False
    """Not every memory was taken from the damaged store, so some changes since the backup may be missing."""
    set_aside: str | None = None
    """The folder that holds the damaged store."""
    passed_over: list[str] = []
    """Why later backups could not be used."""


def restore(
    home: Home, name: str | None, folder: Path | None = None, old_key: bytes | None = None
) -> Restored:
    with explained_file_failures("restore", home.database):
        home.require_writable()
        home.create()
        store = _opened(home)
        with closing(store) if store else nullcontext(), home.lock("backups"):
            if store and store_damage(store):
                store.close()
                store = None
            if store and not folder:
                with store.read() as db:
                    folder = stored_folder(home, db)
            keys = [*keyring(home), *filter(None, [old_key])]
            backup, passed_over = _choose(list_backups(home, folder), name, keys)
            if store and folder:
                if backup is None:
                    raise InputError(_no_backup(passed_over))
                with suppress(StoreDamagedError):  # an index may prove to be broken only now
                    return structs.replace(_in_place(store, backup, keys, folder), passed_over=passed_over)
                store.close()
            return _instead_of_damaged(home, backup, keys, passed_over, keep_later=name is None)


def _opened(home: Home) -> Store | None:
    try:
        return Store(home)
    except StoreDamagedError:  # but not a wrong key, with which a sound store would be set aside
        return None


def _no_backup(passed_over: list[str]) -> str:
    none = f"There is no sound backup. {passed_over[0]}" if passed_over else "There is no backup."
    return f"{none} If you have one elsewhere, give its path: `memloft restore FILE`. Nothing was changed."


def _choose(
    backups: list[Backup], name: str | None, keys: Sequence[bytes]
) -> tuple[Backup | None, list[str]]:
    problems: list[str] = []
    for backup in backups if name is None else [find_backup(backups, name)]:
        if not (problem := check_backup(backup, keys).problem):
            return backup, problems
        if name is not None:
            raise StoreError(f"{problem} Nothing was changed. `memloft backup verify` shows which are sound.")
        problems.append(problem)
    return None, problems


@contextmanager
def _contents(
    home: Home, backup: Backup, keys: Sequence[bytes], forgotten: Forgotten
) -> Iterator[Connection]:
    """A scratch copy in today's format, without what has been forgotten since."""
    with draft_at(home.restore_draft) as draft:
        shutil.copyfile(backup.path, draft)
        with opened_snapshot(draft, keys, "write to") as copy:
            scrub(copy, forgotten)
            turn_into_store(copy, Path(backup.path))
            yield copy


def _in_place(store: Store, backup: Backup, keys: Sequence[bytes], folder: Path) -> Restored:
    with store.read() as db:
        forgotten = Forgotten.known_to(db, sparing=True)
    with _contents(store.home, backup, keys, forgotten) as copy:
        wanted = rows.select(copy, "1 ORDER BY id")
        # Cutting terms is the slow part, so it is done before other writers have to wait.
        entries = {m.uid: rows.memory_entry(m) for m in wanted if m.uid not in forgotten.spared}
        with store.write() as db:
            safety = take_backup(store.home, db, store.key, folder, "restore")
            _put_back_memories(db, wanted, entries)
            _put_back_the_rest(db, copy)
    return Restored(backup, sum(not memory.replaced_by for memory in wanted), safety)


def _put_back_memories(db: Connection, wanted: list[StoredMemory], entries: dict[str, Entry]) -> None:
    """Rows that are the same stay as they are, with their vectors."""
    uids = {memory.uid for memory in wanted}
    rows.delete(db, [memory for memory in rows.select(db, "1") if memory.uid not in uids])
    present = {memory.uid: memory for memory in rows.select(db, "1")}
    for memory in wanted:
        if (now := present.get(memory.uid)) and now != structs.replace(memory, id=now.id):
            rows.put(db, memory)
    indexed = []
    for memory in wanted:
        if memory.uid not in present:
            item = rows.insert_unindexed(db, memory)
            if not memory.replaced_by:
                indexed.append((item, entries.get(memory.uid) or rows.memory_entry(memory)))
    MEMORY_INDEX.add(db, indexed)


def _put_back_the_rest(db: Connection, copy: Connection) -> None:
    # Where backups go is today's business, and what the user kept private since stays private.
    for table, replaced in (
        ("settings", "key <> 'backup.folder'"),
        ("added_folders", "1"),
        ("capture_receipts", "1"),
    ):
        db.execute(f"DELETE FROM {table} WHERE {replaced}")
        insert_rows(db, table, copy.execute(f"SELECT * FROM {table} WHERE {replaced}"))
    for table in ("conversations", "tombstones", "tombstone_secrets"):
        own = db.execute(f"SELECT * FROM {table}").fetchall()
        insert_rows(db, table, [*copy.execute(f"SELECT * FROM {table}"), *own])


def _forgotten_according_to_backups(home: Home, keys: Sequence[bytes]) -> Forgotten:
    forgotten = Forgotten()
    for backup in list_backups(home):
        with suppress(StoreError), opened_snapshot(Path(backup.path), keys) as copy:
            forgotten = forgotten.joined(Forgotten.known_to(copy, sparing=False))
    return forgotten


def _instead_of_damaged(
    home: Home, backup: Backup | None, keys: Sequence[bytes], passed_over: list[str], *, keep_later: bool
) -> Restored:
    with rescuing(home, keys) as rescued:
        if backup is None and not rescued.rows.get("memory_items") and not rescued.is_whole:
            raise StoreDamagedError(
                f"No memory can be read from {home.database}. {_no_backup(passed_over)} "
                f"To start afresh, move {home.folder} away."
            )
        forgotten = rescued.forgotten.joined(_forgotten_according_to_backups(home, keys))
        kept = rescued if keep_later else Rescued({t: r for t, r in rescued.rows.items() if "tombstone" in t})
        with (
            explained_failures("restore", home.database),
            _contents(home, backup, keys, forgotten) if backup else nullcontext() as copy,
        ):
            count, aside = replace_store(home, copy, kept)
    read = len(kept.rows.get("memory_items", ()))
    may_have_lost = "memory_items" not in kept.whole
    return Restored(backup, count, None, read, may_have_lost, str(aside) if aside else None, passed_over)
