"""Add a source's memories to the pool as they are: nothing is merged, corrected or evicted."""

import time
from collections.abc import Callable
from functools import cache

from msgspec import structs

from memloft.errors import InputError
from memloft.memories import links, projects, rows, tombstones
from memloft.memories.memory import StoredMemory
from memloft.memories.remainders import talk_left
from memloft.memories.repository import Repository
from memloft.memories.tombstones import is_forgotten, is_forgotten_id, went_with_its_source
from memloft.messages import say
from memloft.progress import Progress
from memloft.store.connection import Connection
from memloft.store.database import Store
from memloft.text.identity import passage, text_hash
from memloft.text.secrets.stated import MASK
from memloft.transfer.record import Record, Source, current_ids, derived_id, to_memory
from memloft.transfer.reports import ImportReport

_SAME_MOMENT_SECONDS = 0.001
_Checked = list[tuple[Record, StoredMemory]]


def import_source(
    store: Store, source: Source, cap: int, progress: Progress, back_up: Callable[[], object], dry_run: bool
) -> ImportReport:
    checked: _Checked = []
    for place, record in source.records:
        try:
            checked.append((record, to_memory(record)))
        except InputError as error:
            raise InputError(say("transfer.at", place=place, cause=error)) from error
        progress("Checking memories", len(checked), len(source.records))
    blank = ImportReport(source.format, dry_run, len(checked), warnings=source.warnings)
    blank.masked = sum(_masks(memory) > _masks(record) for record, memory in checked)

    with store.read() as db:
        plan = _Plan(db, checked, blank, cap)
    if dry_run or not plan.writes:
        return plan.report
    back_up()
    with store.write() as db:
        plan = _Plan(db, checked, blank, cap)  # another process may have written meanwhile
        plan.enter_projects()
        for done, memory in enumerate(plan.writes.values(), 1):
            rows.put(db, memory)
            progress("Importing", done, len(plan.writes))
        links.add_links(db, plan.links)
    return plan.report


def _masks(memory: Record | StoredMemory) -> int:
    return sum(text.count(MASK) for text in (memory.text, *memory.tags))


class _Plan:
    """The rows that an import would write to the store as it is now."""

    def __init__(self, db: Connection, checked: _Checked, blank: ImportReport, cap: int) -> None:
        self._db = db
        self.report = structs.replace(blank)
        self.writes: dict[str, StoredMemory] = {}
        # From each id in the source to its row here. A forgotten memory has none.
        self._homes: dict[str, str] = {}
        self._growth = 0
        self._repositories: dict[str | None, Repository] = {
            repository.folder: repository
            for record, _ in checked
            for placed in (*record.origins, record)
            if (repository := placed.repository)
        }
        self._project_keys = {folder: projects.key_of(db, r) for folder, r in self._repositories.items()}
        self._trimmed: set[str] = set()
        self._by_id = self._distinct([memory for _, memory in checked])
        self._undated = {memory.uid for record, memory in checked if not (record.time or record.stored_at)}
        self._by_id = {uid: self._remainder(memory) for uid, memory in self._by_id.items()}
        self._current_ids = current_ids({uid: memory.replaced_by for uid, memory in self._by_id.items()})
        self._earlier_texts = {
            (self._current_ids[m.uid], m.text) for m in self._by_id.values() if m.replaced_by
        }
        self._successors: dict[str, str | None] = {}
        for memory in self._by_id.values():
            if not memory.replaced_by:
                self._place_current(memory)
        for memory in self._by_id.values():
            if memory.replaced_by:
                self._place_earlier(memory)
        self._link_history()
        self._check_room(cap)
        self.links = [
            (self._homes[memory.uid], self._homes[newer])
            for record, memory in checked
            for newer in record.amended_by
            if {memory.uid, newer} <= self._homes.keys()
            and self._homes[memory.uid] != self._homes[newer]
            and not self.writes.keys().isdisjoint((self._homes[memory.uid], self._homes[newer]))
        ]

    def enter_projects(self) -> None:
        """Give the rows their projects' keys in place of folders."""

        @cache
        def key(folder: str | None) -> str | None:
            if not (repository := self._repositories.get(folder)):
                return folder
            return projects.key_of(self._db, repository) or projects.enter(self._db, repository)

        for memory in self.writes.values():
            memory.project_key = key(memory.project_key)
            memory.origins = [structs.replace(o, project_key=key(o.project_key)) for o in memory.origins]

    def _distinct(self, memories: list[StoredMemory]) -> dict[str, StoredMemory]:
        by_id: dict[str, StoredMemory] = {}
        for memory in memories:
            if (first := by_id.setdefault(memory.uid, memory)).text != memory.text:
                raise InputError(say("transfer.repeated_id", id=first.uid))
        self.report.already_present += len(memories) - len(by_id)
        return by_id

    def _remainder(self, memory: StoredMemory) -> StoredMemory:
        """Talk comes without the sentences that were forgotten after it was said."""
        is_buried = tombstones.burials_since(self._db, 0 if memory.uid in self._undated else memory.time)
        if not is_buried or rows.by_uid(self._db, memory.uid) or self._went_whole(memory):
            return memory
        repository = self._repositories.get(memory.project_key)
        left = talk_left(memory, repository.identities if repository else [], is_buried)
        if left is not memory:
            self._trimmed.add(memory.uid)
            left.changed_at, left.text_hash = time.time(), text_hash(passage("", left.text))
        return left

    def _went_whole(self, memory: StoredMemory) -> bool:
        is_named = is_forgotten_id(self._db, memory.uid) and not tombstones.was_only_trimmed(
            self._db, memory.uid
        )
        return is_named or is_forgotten(self._db, memory.text, memory.halves)

    def _place_current(self, memory: StoredMemory) -> None:
        uid, stored = self._own_row(memory)
        if stored and not self._is_newer_wording(memory, stored):
            self._present(memory, stored)
        elif not stored and (twin := self._twin(memory)):
            self._present(memory, twin)
        elif self._is_forgotten(memory, uid):
            self.report.forgotten += 1
        elif stored:
            self._write(memory, uid)
            self.report.updated += 1
            if (memory.uid, stored.text) not in self._earlier_texts:  # or the source brings it as history
                earlier = derived_id(uid, stored.text, stored.time)
                self.writes[earlier] = structs.replace(stored, uid=earlier, replaced_by=uid, pinned=False)
        else:
            self._write(memory, uid)
            self.report.added += 1
            self._growth += 1

    def _place_earlier(self, memory: StoredMemory) -> None:
        current_id = self._current_ids[memory.uid]
        if current_id not in self._by_id:
            if not rows.by_uid(self._db, current_id):
                raise InputError(say("transfer.successor_missing", id=memory.uid, current=current_id))
            self._homes[current_id] = current_id
        uid, stored = self._own_row(memory)
        current = self._homes.get(current_id)
        if stored and not stored.replaced_by and current in self.writes and uid not in self.writes:
            self.writes[uid] = structs.replace(stored, replaced_by=current, pinned=False)
            self.report.updated += 1
            self._growth -= 1
        elif stored:
            self.report.already_present += 1
        elif current is None or self._is_forgotten(memory, uid):
            self.report.forgotten += 1
        else:
            self._write(memory, uid)
            self._successors[memory.uid] = memory.replaced_by
            self.report.history += 1

    def _link_history(self) -> None:
        """A version whose successor is not added with it follows the current one directly."""
        for source_id, successor in self._successors.items():
            target = successor if successor in self._successors else self._current_ids[source_id]
            self.writes[self._homes[source_id]].replaced_by = self._homes[target]

    def _own_row(self, memory: StoredMemory) -> tuple[str, StoredMemory | None]:
        """Its id here, and its row if it has come before. An id that another memory holds is passed over."""
        uid = memory.uid
        while stored := rows.by_uid(self._db, uid):
            if stored.text == memory.text or abs(stored.stored_at - memory.stored_at) < _SAME_MOMENT_SECONDS:
                break
            if any(old.text == memory.text for old in rows.history_of(self._db, uid)):
                break
            uid = derived_id(uid, memory.text)
        return uid, stored

    def _twin(self, memory: StoredMemory) -> StoredMemory | None:
        same_words = [
            old
            for old in rows.with_hash(self._db, memory.text_hash)
            if old.speaker == memory.speaker and old.kind in (memory.kind, "saved")
        ]
        project = self._project_keys.get(memory.project_key) or memory.project_key
        same_words = [old for old in same_words if old.project_key in (project, None)][:1]
        # Words that were corrected here, but said there since, are news.
        return next(
            (
                old
                for old in same_words
                if not (old.replaced_by and self._is_later(memory, rows.current_version(self._db, old)))
            ),
            None,
        )

    def _is_later(self, memory: StoredMemory, stored: StoredMemory) -> bool:
        return memory.uid not in self._undated and memory.time > stored.time + _SAME_MOMENT_SECONDS

    def _is_newer_wording(self, memory: StoredMemory, stored: StoredMemory) -> bool:
        return self._is_later(memory, stored) and memory.text != stored.text and not stored.replaced_by

    def _is_forgotten(self, memory: StoredMemory, uid: str) -> bool:
        is_outdated = memory.uid not in self._trimmed and is_forgotten_id(
            self._db, uid, 0 if memory.uid in self._undated else memory.changed_at
        )
        return (
            not memory.text
            or any(
                is_forgotten(self._db, text, memory.halves)
                for text in {memory.text, memory.statement}
                if text
            )
            or is_outdated
            or all(
                went_with_its_source(self._db, o.session, self._repositories.get(o.project_key), o.time)
                for o in memory.origins
            )
        )

    def _present(self, memory: StoredMemory, stored: StoredMemory) -> None:
        self._homes[memory.uid] = stored.uid
        self.report.already_present += 1

    def _write(self, memory: StoredMemory, uid: str) -> None:
        self._homes[memory.uid] = uid
        self.writes[uid] = structs.replace(memory, uid=uid)

    def _check_room(self, cap: int) -> None:
        if self._growth > 0 and (total := rows.pool_size(self._db) + self._growth) > cap:
            raise InputError(say("transfer.over_the_cap", total=total, cap=cap))
