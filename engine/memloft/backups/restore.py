"""Go back to a backup's memories.

A sound store is changed in one transaction, so other processes simply see it happen and the notes stay indexed.
A damaged one is set aside, and a new file takes its place.
"""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from pathlib import Path

from msgspec import Struct, structs

from memloft.backups.choices import (
    CHOICE_TABLES,
    Choices,
    adopt,
    block_again,
    blocks_among,
    choices_in,
    latest_blocks,
    versions_in,
)
from memloft.backups.files import Backup, list_backups, stored_folder
from memloft.backups.rescue import Rescued, replace_store, rescuing
from memloft.backups.scrub import Forgotten, scrub
from memloft.backups.snapshot import insert_rows, opened_snapshot, turn_into_store
from memloft.backups.take import open_store, take_backup
from memloft.backups.verify import check_backup, find_backup
from memloft.errors import InputError, StoreDamagedError, StoreError
from memloft.memories import rows
from memloft.memories.memory import StoredMemory
from memloft.memories.projects import drop_unused_projects
from memloft.messages import say
from memloft.store.connection import Connection, Row, explained_failures
from memloft.store.database import Store
from memloft.store.files import draft_at, explained_file_failures
from memloft.store.home import Home
from memloft.store.integrity import store_damage
from memloft.store.key import keyring
from memloft.store.keyword_index import MEMORY_INDEX, Entry
from memloft.store.marks import secrets_of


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
    dropped: int = 0
    """Newer memories, and newer wordings, that the store held and the backup does not."""
    settings_from: Backup | None = None
    """The backup that gave a new or damaged store the settings and folders that it lacked."""


def restore(
    home: Home, name: str | None, folder: Path | None = None, old_key: bytes | None = None
) -> Restored:
    with explained_file_failures(say("action.restore"), home.database):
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
        return open_store(home)
    except StoreDamagedError:  # but not a wrong key, with which a sound store would be set aside
        return None


def _no_backup(passed_over: list[str]) -> str:
    none = say("backups.none_sound", problem=passed_over[0]) if passed_over else say("backups.none")
    return say("backups.give_path", cause=none)


def _choose(
    backups: list[Backup], name: str | None, keys: Sequence[bytes]
) -> tuple[Backup | None, list[str]]:
    problems: list[str] = []
    for backup in backups if name is None else [find_backup(backups, name)]:
        if not (problem := check_backup(backup, keys).problem):
            return backup, problems
        if name is not None:
            raise StoreError(say("backups.not_restored", problem=problem))
        problems.append(problem)
    return None, problems


@contextmanager
def _contents(
    home: Home, backup: Backup, keys: Sequence[bytes], forgotten: Forgotten
) -> Iterator[Connection]:
    """A scratch copy in today's format, without what has been forgotten since."""
    with draft_at(home.restore_draft) as draft:
        shutil.copyfile(backup.path, draft)
        with opened_snapshot(draft, keys, say("action.write_to")) as copy:
            scrub(copy, forgotten)
            turn_into_store(copy, Path(backup.path))
            yield copy


def _latest_choices(
    home: Home, backups: list[Backup], keys: Sequence[bytes], store_secrets: frozenset[bytes]
) -> tuple[Backup, Choices] | None:
    """From the newest sound backup of the store with those secrets, or of any store if they are not known."""
    for backup in backups:
        with suppress(StoreError):
            if store_secrets and store_secrets.isdisjoint(_secrets_in(backup, keys)):
                continue
            if check_backup(backup, keys).ok:
                with _contents(home, backup, keys, Forgotten()) as copy:
                    return backup, choices_in(copy)
    return None


def _secrets_in(backup: Backup, keys: Sequence[bytes]) -> frozenset[bytes]:
    """A store's secrets tell its own backups from another's."""
    with opened_snapshot(Path(backup.path), keys) as copy:
        return frozenset(secrets_of(copy))


def _down_to(home: Home, chosen: Backup, folder: Path | None) -> list[Backup]:
    """The later backups, also those that lie beside it, newest first, and then itself."""
    known = {*list_backups(home, folder), *list_backups(home, Path(chosen.path).parent)}
    later = [backup for backup in known if not chosen.reason or backup.name > chosen.name]
    # A renamed copy does not say when it was taken, so the store's own backups come first.
    return [*sorted(later, key=lambda backup: backup.name, reverse=True), chosen]


def _another_stores_choices(
    home: Home, backups: list[Backup], keys: Sequence[bytes], own_secrets: frozenset[bytes]
) -> tuple[Backup, Choices] | None:
    """None unless the last of the backups, the chosen one, comes from a store that this one has never held."""
    theirs = _secrets_in(backups[-1], keys)
    return _latest_choices(home, backups, keys, theirs) if own_secrets.isdisjoint(theirs) else None


def _count_dropped(held: Iterable[Row], copy: Connection) -> int:
    """The current memories that the backup does not have, or has in other words."""
    returning = dict(copy.execute("SELECT uid, text FROM memory_items"))
    return sum(not row["replaced_by"] and returning.get(row["uid"]) != row["text"] for row in held)


def _in_place(store: Store, backup: Backup, keys: Sequence[bytes], folder: Path) -> Restored:
    home, backups = store.home, _down_to(store.home, backup, folder)
    with store.read() as db:
        forgotten, held = Forgotten.known_to(db, sparing=True), versions_in(db)
    foreign = _another_stores_choices(home, backups, keys, forgotten.secrets)
    with _contents(home, backup, keys, forgotten) as copy:
        wanted = rows.every(copy)
        blocks = latest_blocks(held, copy, backups, keys)
        # Cutting terms is the slow part, so it is done before other writers have to wait.
        entries = {m.uid: rows.memory_entry(m) for m in wanted if m.uid not in forgotten.spared}
        with store.write() as db:
            safety = take_backup(home, db, store.key, folder, "restore")
            dropped = _count_dropped(db.execute("SELECT uid, replaced_by, text FROM memory_items"), copy)
            blocks |= blocks_among(versions_in(db))
            _put_back_memories(db, wanted, entries)
            _put_back_the_rest(db, copy)
            block_again(db, blocks)
            if foreign:
                adopt(db, foreign[1])
    count = sum(not memory.replaced_by for memory in wanted)
    return Restored(backup, count, safety, dropped=dropped, settings_from=foreign[0] if foreign else None)


def _put_back_memories(db: Connection, wanted: list[StoredMemory], entries: dict[str, Entry]) -> None:
    """Rows that are the same stay as they are, with their vectors."""
    uids = {memory.uid for memory in wanted}
    rows.delete(db, [memory for memory in rows.every(db) if memory.uid not in uids])
    present = {memory.uid: memory for memory in rows.every(db)}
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
    for table in ("amendments", "capture_receipts"):
        db.execute(f"DELETE FROM {table}")
        insert_rows(db, table, copy.execute(f"SELECT * FROM {table}"))
    # Today's rows win: a project may have moved, and more may have been forgotten.
    for table in ("projects", "tombstones", "tombstone_secrets"):
        own = db.execute(f"SELECT * FROM {table}").fetchall()
        insert_rows(db, table, [*copy.execute(f"SELECT * FROM {table}"), *own])
    drop_unused_projects(db)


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
                say(
                    "backups.nothing_readable",
                    database=home.database,
                    no_backup=_no_backup(passed_over),
                    folder=home.folder,
                )
            )
        forgotten = rescued.forgotten.joined(_forgotten_according_to_backups(home, keys))
        held = rescued.rows.get("memory_items", [])
        kept = rescued if keep_later else _without_memories(rescued)
        backups = _down_to(home, backup, None) if backup else []
        own = rescued.forgotten.secrets
        foreign = _another_stores_choices(home, backups, keys, own) if backup and own else None
        source = _fill_in_choices(home, kept, [*list_backups(home), *backups] if foreign else backups, keys)
        with (
            explained_failures(say("action.restore"), home.database),
            _contents(home, backup, keys, forgotten) if backup else nullcontext() as copy,
        ):
            blocks = latest_blocks(held, copy, backups, keys) if copy else {}
            dropped = _count_dropped(held, copy) if copy and not keep_later else 0

            def keep_choices(db: Connection) -> None:
                block_again(db, blocks)
                if foreign:
                    adopt(db, foreign[1])

            count, aside = replace_store(home, copy, kept, keep_choices)
    return Restored(
        backup,
        count,
        rescued=len(held) if keep_later else 0,
        may_have_lost="memory_items" not in kept.whole,
        set_aside=str(aside) if aside else None,
        passed_over=passed_over,
        dropped=dropped,
        settings_from=foreign[0] if foreign else source,
    )


def _without_memories(rescued: Rescued) -> Rescued:
    rest = rescued.rows.keys() - {"memory_items", "amendments", "capture_receipts"}
    return Rescued({table: rescued.rows[table] for table in rest}, rescued.whole & set(CHOICE_TABLES))


def _fill_in_choices(
    home: Home, kept: Rescued, backups: list[Backup], keys: Sequence[bytes]
) -> Backup | None:
    """Those that could not be read. Returns the backup that gave them."""
    lost = set(CHOICE_TABLES) - kept.whole
    if not lost or not (latest := _latest_choices(home, backups, keys, kept.forgotten.secrets)):
        return None
    kept.rows |= {table: latest[1][table] for table in lost}
    kept.whole |= lost
    return latest[0]
