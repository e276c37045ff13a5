"""Erase from the backups what has been forgotten since they were taken. The caller holds the `backups` lock."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

from msgspec import Struct

from memloft.backups.files import Backup, list_backups, stored_folder, unreachable_folders
from memloft.backups.snapshot import insert_rows, kept_tables_in, mark_memories, opened_snapshot
from memloft.errors import StoreError
from memloft.memories.projects import Project, every_project
from memloft.messages import message_of, say
from memloft.store.connection import Connection
from memloft.store.database import Store
from memloft.store.key import keyring
from memloft.store.marks import SOME_SENTENCE, IsBuried, Subject, Trait, marks, secrets_of

Found = TypeVar("Found")

# Deleting a row would shuffle its neighbours and leave stray copies of them. Shrinking it moves nothing.
_BLANK: dict[str, object] = {
    "text": "", "prompt": None, "reply": None, "tags": "", "speaker": None, "project": None, "project_key": None,
    "session": None, "origins": "", "runners_up": "", "category_reasons": "", "text_hash": 0,
}  # fmt: skip
# What forgetting may take from a memory that stays.
_REWRITTEN = (
    "text", "text_hash", "prompt", "reply", "prompt_states", "only_asks", "session", "position", "origins",
    "category_reasons",
)  # fmt: skip


class Unreached(Struct, frozen=True):
    """A copy that may still hold what was to go."""

    path: str
    reason: str

    def describe(self) -> str:
        return f"Not reached: {self.path}. {self.reason}"


class Forgotten(NamedTuple):
    """What a store knows to be forgotten, and the memories that it still holds."""

    secrets: frozenset[bytes] = frozenset()
    tombstones: frozenset[tuple[int, float]] = frozenset()
    spared: frozenset[str] = frozenset()
    remainders: Mapping[str, Mapping[str, object]] = {}
    """By uid, what is left of the spared memories that lost a sentence or an origin."""

    @classmethod
    def known_to(cls, db: Connection, *, sparing: bool) -> "Forgotten":
        held = [uid for (uid,) in db.execute("SELECT uid FROM memory_items")] if sparing else []
        secrets, tombstones = secrets_of(db), dict(db.execute("SELECT mark, forgotten_at FROM tombstones"))
        query = f"SELECT {', '.join(_REWRITTEN)} FROM memory_items WHERE uid = ?"
        remainders = {
            uid: dict(zip(_REWRITTEN, db.execute(query, (uid,)).fetchone(), strict=True))
            for uid in (held if tombstones else ())
            if next(marks(secrets, [(Trait.ID, uid)])) in tombstones
        }
        return cls(frozenset(secrets), frozenset(tombstones.items()), frozenset(held), remainders)

    def joined(self, other: "Forgotten") -> "Forgotten":
        return Forgotten(
            self.secrets | other.secrets,
            self.tombstones | other.tombstones,
            self.spared | other.spared,
            {**self.remainders, **other.remainders},
        )


def unknown_tombstones(copy: Connection, forgotten: Forgotten) -> frozenset[tuple[int, float]]:
    known = dict(copy.execute("SELECT mark, forgotten_at FROM tombstones"))
    return frozenset((mark, time) for mark, time in forgotten.tombstones if time > known.get(mark, 0))


def scrub(copy: Connection, forgotten: Forgotten) -> None:
    """Erase what has been forgotten since the backup was taken."""
    news = unknown_tombstones(copy, forgotten)
    if not news:
        return
    copy.execute("BEGIN IMMEDIATE")
    other_secrets = list(forgotten.secrets.difference(secrets_of(copy)))
    insert_rows(copy, "tombstone_secrets", ((secret,) for secret in other_secrets))
    mark_memories(copy, other_secrets)
    doomed: dict[int, str] = {}
    for tombstone in news:
        # Words forgotten before the backup was taken can only be in it because they were saved again.
        doomed.update(
            copy.execute(
                """SELECT id, uid FROM backup_marks JOIN memory_items ON id = item
                   WHERE mark = ? AND (is_id OR ? >= (SELECT taken_at FROM backup_facts))""",
                tombstone,
            ).fetchall()
        )
    taken_at = copy.execute("SELECT taken_at FROM backup_facts").fetchone()[0]
    since = {mark for mark, time in news if time >= taken_at}

    def is_buried(subjects: list[Subject]) -> bool:
        return not since.isdisjoint(marks(forgotten.secrets, subjects))

    projects = every_project(copy) if "projects" in kept_tables_in(copy) else []
    for project in projects:  # the store may have known it under another key, after a `clear`
        if is_buried([(Trait.PROJECT, name) for name in project.own_identities]):
            query = "SELECT id, uid FROM memory_items WHERE project_key = ?"
            doomed.update(copy.execute(query, (project.key,)).fetchall())
    if is_buried([SOME_SENTENCE]):
        doomed |= _trim_talk(copy, {*forgotten.spared, *doomed.values()}, projects, is_buried)
    waiting = [(item, uid) for item, uid in doomed.items() if uid not in forgotten.spared]
    erased = set()
    while waiting:
        item, uid = waiting.pop()
        erased.add(item)
        history = copy.execute("SELECT id, uid FROM memory_items WHERE replaced_by = ?", (uid,))
        waiting += [(i, older) for i, older in history if i not in erased and older not in forgotten.spared]
    for item, uid in doomed.items():
        if remainder := forgotten.remainders.get(uid):
            _overwrite(copy, [item], remainder)
    _overwrite(copy, sorted(erased), _BLANK)
    if projects:
        copy.execute(
            """DELETE FROM projects WHERE NOT EXISTS (
                   SELECT 1 FROM memory_items WHERE project_key = key OR instr(origins, json_quote(key)))"""
        )
    insert_rows(copy, "tombstones", sorted(news))
    copy.commit()


def _trim_talk(
    copy: Connection, settled: set[str], projects: list[Project], is_buried: IsBuried
) -> dict[int, str]:
    """Returns the rows that said nothing else."""
    from memloft.backups.trimming import trimmed_talk

    emptied = {}
    for row, left in trimmed_talk(copy, settled, projects, is_buried):
        if left["text"]:
            _overwrite(copy, [row["id"]], left)
        else:
            emptied[row["id"]] = row["uid"]
    return emptied


def _overwrite(copy: Connection, items: list[int], values: Mapping[str, object]) -> None:
    """A backup stays in the format that it was taken in, which may lack some of the columns."""
    columns = [column["name"] for column in copy.execute("PRAGMA table_info(memory_items)")]
    assignments = ", ".join(f"{name} = :{name}" for name in columns if name in values)
    copy.executemany(
        f"UPDATE memory_items SET {assignments} WHERE id = :item",
        ({**values, "item": item} for item in items),
    )


def backups_of(store: Store) -> list[Backup]:
    with store.read() as db:
        return list_backups(store.home, stored_folder(store.home, db))


def look_in_backups(store: Store, look: Callable[[Connection], Found | None]) -> Found | None:
    """The first answer, from the newest backup on. One that cannot be read is named when it is scrubbed."""
    for backup in backups_of(store):
        with suppress(StoreError), opened_snapshot(Path(backup.path), keyring(store.home)) as copy:
            if found := look(copy):
                return found
    return None


def scrub_backups(store: Store) -> list[Unreached]:
    with store.read() as db:
        forgotten = Forgotten.known_to(db, sparing=True)
    keys, unreached = keyring(store.home), []
    for backup in backups_of(store) if forgotten.tombstones else ():
        try:
            with opened_snapshot(Path(backup.path), keys, say("action.change")) as copy:
                scrub(copy, forgotten)
        except StoreError as error:
            unreached.append(Unreached(backup.path, message_of(error)))
    return unreached


def offline_copies(store: Store) -> list[Unreached]:
    reason = say("memories.repair_backups_later")
    return [Unreached(str(folder), reason) for folder in unreachable_folders(store.home)]
