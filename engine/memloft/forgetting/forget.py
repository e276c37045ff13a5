"""Remove memories because the user asked to, and leave no trace of them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from msgspec import Struct, structs

from memloft.backups.files import Backup
from memloft.backups.scrub import Unreached, look_in_backups
from memloft.backups.snapshot import kept_tables_in
from memloft.errors import InputError
from memloft.forgetting.echoes import Echo, echoes_of, holds_everywhere, statements_of, talk_without
from memloft.forgetting.traces import vectors_not_rewritten, wipe_traces
from memloft.memories import rows, tombstones, turns
from memloft.memories.conversations import compacted_at, drop_reasons
from memloft.memories.draft import categorise
from memloft.memories.memory import Origin, StoredMemory, StoredOrigin, Version, origins_of, versions_of
from memloft.memories.projects import (
    ALL_PROJECTS,
    Project,
    drop_unused_projects,
    every_project,
    find_project,
    project_names,
)
from memloft.memories.remainders import to_bury
from memloft.messages import say
from memloft.settings.levels import Level
from memloft.settings.roles import Caller
from memloft.store.connection import Connection
from memloft.store.database import Store
from memloft.store.marks import Subject, Trait

MOST_IDS = 1000
_SHOWN_CHARS = 160


def _brief(text: str) -> str:
    return " ".join(text.split())[:_SHOWN_CHARS]


class Trimmed(Struct, frozen=True):
    """Another turn, which lost only the words that said the same."""

    id: str
    removed: list[str]
    text: str


class Kept(Struct, frozen=True, rename="camel"):
    """A memory that stays, because it was also said elsewhere or belongs elsewhere."""

    id: str
    text: str
    origins: list[Origin]
    belongs_to: str | None = None
    """The project that it stays for, or "*" for all, if it was said only in the one that is forgotten."""

    def describe(self) -> str:
        if self.belongs_to:
            owner = "all projects" if self.belongs_to == ALL_PROJECTS else self.belongs_to
            return f"#{self.id} stays, since it belongs to {owner}: {_brief(self.text)}"
        places = dict.fromkeys(origin.describe() for origin in self.origins)
        return (
            f"#{self.id} stays, since it was also said {' and '.join(list(places)[:3])}: {_brief(self.text)}"
        )


class Forgot(Struct, frozen=True, rename="camel"):
    id: str
    """The first of `ids`."""
    copies: list[str]
    """The ids of the captured turns that said nothing else, and went too."""
    still_said: list[Echo]
    not_reached: list[Unreached]
    ids: list[str]
    removed: list[Version]
    """Everything that went whole: what was named, its history and its copies."""
    trimmed: list[Trimmed]
    dry_run: bool

    def describe(self, *, quoting: bool = True) -> str:
        """A model is not told the forgotten words once more."""
        forgot, took = ("Would forget", "Would take") if self.dry_run else ("Forgot", "Took")
        lines = []
        for gone in self.removed:
            what = (
                ""
                if gone.id in self.ids
                else "the copy "
                if gone.id in self.copies
                else "the earlier version "
            )
            lines.append(f"{forgot} {what}#{gone.id}" + (f": {_brief(gone.text)}" if quoting else "."))
        for turn in self.trimmed:
            words = f": {_brief(' '.join(turn.removed))}" if quoting else "."
            lines.append(f"{took} the same words out of #{turn.id}, and left the rest{words}")
        for echo in self.still_said:
            place = f"The note {echo.path}:{echo.line}" if echo.path else f"Memory #{echo.id}"
            lines.append(f"{place} still says something like it: {_brief(echo.text)}")
        return "\n".join(lines + [copy.describe() for copy in self.not_reached])


class Removed(Struct, frozen=True, rename="camel"):
    count: int
    not_reached: list[Unreached]
    backup: Backup | None = None
    """Where they still are, after a `clear`."""
    removed: list[Version] = []
    """What went when a conversation or a project was forgotten, with its history."""
    kept: list[Kept] = []
    dry_run: bool = False


@dataclass
class _Erasure:
    """What forgetting would do to the store as it is now."""

    gone: dict[str, StoredMemory] = field(default_factory=dict)
    rewritten: dict[str, StoredMemory] = field(default_factory=dict)
    belonging_elsewhere: set[str] = field(default_factory=set)
    sources: list[Subject] = field(default_factory=list)
    """What else is buried: a conversation, a project, or sentences."""


@contextmanager
def leaving_no_trace(store: Store) -> Iterator[list[Unreached]]:
    """The list is filled at the end. If the process dies before then, the next to open the store finishes."""
    unreached: list[Unreached] = []
    with store.home.lock("backups"):
        yield unreached
        unreached += vectors_not_rewritten(store) + wipe_traces(store)


def _erase(store: Store, db: Connection, erasure: _Erasure) -> None:
    store.home.unfinished_forgetting.touch()
    gone = list(erasure.gone.values())
    was = [rows.find(db, uid) for uid in erasure.rewritten]
    witnesses = _witnesses(db, gone + [old for old in was if old.text != erasure.rewritten[old.uid].text])
    for memory in erasure.rewritten.values():
        rows.put(db, memory)
    rows.withdraw(db, gone)
    drop_reasons(db, erasure.rewritten)
    drop_unused_projects(db)
    # The id of a rewritten memory is buried too, so that the backups' older wording of it is replaced.
    subjects = [*erasure.sources, *((Trait.ID, uid) for uid in erasure.rewritten)]
    tombstones.bury(db, gone, [*subjects, *map(tombstones.witness, witnesses)])
    rows.mark_changed(
        db, erasure.rewritten
    )  # after the burial, so that a later export of them is not refused
    turns.forget_traces(db, list(erasure.gone), witnesses)


def _witnesses(db: Connection, memories: list[StoredMemory]) -> set[str]:
    """The conversations that said, saved or were shown any of them, and were not compacted since."""
    heard = [(origin.session, memory.time) for memory in memories for origin in memory.origins]
    heard += turns.sessions_that_heard(db, [memory.uid for memory in memories])
    return {session for session, when in heard if session is not None and when >= compacted_at(db, session)}


def _named_memories(db: Connection, typed_ids: Sequence[str], clearance: Level) -> tuple[_Erasure, Forgot]:
    named = {memory.uid: memory for memory in (rows.find(db, typed) for typed in typed_ids)}
    erasure = _Erasure(named | {old.uid: old for uid in named for old in rows.history_of(db, uid)})
    versions = list(erasure.gone.values())
    standing = {rows.current_version(db, memory).uid for memory in named.values()}
    taken: dict[str, list[str]] = {}
    identities = {project.key: project.own_identities for project in every_project(db)}
    for version in versions:
        said = statements_of(version)
        for talk, words in talk_without(db, version, erasure.rewritten):
            if talk.uid not in erasure.gone and talk.uid not in standing:
                erasure.rewritten[talk.uid] = talk
                taken.setdefault(talk.uid, []).extend(words)
                said += words
        project = None if holds_everywhere(version) else identities.get(version.project_key or "", [])
        erasure.sources += [subject for words in said for subject in to_bury(words, project)]
    copies = [uid for uid, talk in erasure.rewritten.items() if not talk.text]
    left = {uid: talk.text for uid, talk in erasure.rewritten.items()} | dict.fromkeys(erasure.gone, "")
    for uid in copies:
        erasure.gone[erasure.rewritten.pop(uid).uid] = rows.find(db, uid)
    for talk in erasure.rewritten.values():
        categorise(talk)
        erasure.sources.append(tombstones.trimming(talk.uid))
    echoes = {
        echo.id: echo
        for m in named.values()
        for echo in echoes_of(db, m.statement or m.text, left, clearance)
    }
    return erasure, Forgot(
        id=next(iter(named)),
        ids=list(named),
        copies=copies,
        removed=versions_of(list(erasure.gone.values())),
        trimmed=[Trimmed(uid, taken[uid], talk.text) for uid, talk in erasure.rewritten.items()],
        still_said=list(echoes.values()),
        not_reached=[],
        dry_run=True,
    )


def forget_memories(store: Store, typed_ids: Sequence[str], caller: Caller, *, dry_run: bool) -> Forgot:
    """All or nothing: one id that names no memory leaves the others too."""
    if not 1 <= len(typed_ids) <= MOST_IDS:
        raise InputError(say("memories.bad_id_count", most=MOST_IDS))
    # A conversation's answer is read by its model, which may not learn of secret notes.
    clearance = Level.COMMENT if caller.session is None else Level.PERSONAL
    with store.read() as db:
        _, forgot = _named_memories(
            db, typed_ids, clearance
        )  # also loads the dictionaries before anyone has to wait
    if dry_run:
        return forgot
    with leaving_no_trace(store) as unreached, store.write() as db:
        erasure, forgot = _named_memories(db, typed_ids, clearance)
        _erase(store, db, erasure)
        if caller.session is not None:
            turn = turns.turn_in_progress(db, caller)
            turns.seal(db, turn, "forgot")
            turns.store_turn(db, turn)
    return structs.replace(forgot, not_reached=unreached, dry_run=False)


def _without_source(memories: list[StoredMemory], is_from_it: Callable[[StoredOrigin], bool]) -> _Erasure:
    erasure = _Erasure()
    for memory in memories:
        elsewhere = [origin for origin in memory.origins if not is_from_it(origin)]
        if not elsewhere:
            erasure.gone[memory.uid] = memory
        elif elsewhere != memory.origins:
            memory.set_origins(elsewhere)
            erasure.rewritten[memory.uid] = memory
    return erasure


def _forget_source(store: Store, plan: Callable[[Connection], _Erasure], dry_run: bool) -> Removed:
    if dry_run:
        with store.read() as db:
            return _account_of(db, plan(db))
    with leaving_no_trace(store) as unreached, store.write() as db:
        erasure = plan(db)
        removed = _account_of(db, erasure)
        _erase(store, db, erasure)
    return structs.replace(removed, not_reached=unreached, dry_run=False)


def _account_of(db: Connection, erasure: _Erasure) -> Removed:
    current = [memory for memory in erasure.gone.values() if not memory.replaced_by]
    kept = {uid: memory for uid, memory in erasure.rewritten.items() if not memory.replaced_by}
    for memory in current:
        for other in rows.same_or_replaced(db, memory):
            if other.uid not in erasure.gone:
                kept.setdefault(other.uid, other)
    names = project_names(db)
    owners = {
        uid: names.get(erasure.rewritten[uid].project_key, ALL_PROJECTS)
        for uid in erasure.belonging_elsewhere
    }
    return Removed(
        len(current),
        [],
        removed=versions_of(list(erasure.gone.values())),
        kept=[Kept(uid, m.text, origins_of(m, names), owners.get(uid)) for uid, m in kept.items()],
        dry_run=True,
    )


def forget_conversation(store: Store, session: str, *, dry_run: bool) -> Removed:
    def has_it(copy: Connection) -> bool:
        return bool(copy.execute("SELECT 1 FROM memory_items WHERE session = ?", (session,)).fetchone())

    def plan(db: Connection) -> _Erasure:
        erasure = _without_source(rows.said_in(db, session), lambda origin: origin.session == session)
        if not erasure.gone and not erasure.rewritten and not look_in_backups(store, has_it):
            raise InputError(say("memories.no_such_conversation", session=session))
        erasure.sources = [(Trait.CONVERSATION, session)]
        return erasure

    return _forget_source(store, plan, dry_run)


def forget_project(store: Store, name: str, *, dry_run: bool) -> Removed:
    def in_a_backup(copy: Connection) -> Project | None:
        return find_project(copy, name) if "projects" in kept_tables_in(copy) else None

    def plan(db: Connection) -> _Erasure:
        project = find_project(db, name) or look_in_backups(store, in_a_backup)
        if project is None:
            raise InputError(say("memories.no_such_project", name=name))
        memories = {memory.uid: memory for memory in rows.said_in(db, project.key)}
        own = {memory.uid: memory for memory in rows.of_project(db, project.key)}
        shared = [memory for uid, memory in memories.items() if uid not in own]
        erasure = _without_source(shared, lambda origin: origin.project_key == project.key)
        # What was saved for all projects, or put in another on purpose, belongs there now.
        for memory in [
            m for m in erasure.gone.values() if m.project_key or m.project_is_manual or m.kind == "saved"
        ]:
            memory.set_origins([structs.replace(origin, project_key=None) for origin in memory.origins])
            erasure.rewritten[memory.uid] = erasure.gone.pop(memory.uid)
            erasure.belonging_elsewhere.add(memory.uid)
        erasure.gone |= own
        erasure.sources = [
            (Trait.PROJECT, identity) for identity in (*project.own_identities, *project.paths)
        ]
        return erasure

    return _forget_source(store, plan, dry_run)
