"""Keep a fact because someone asked to."""

from collections.abc import Iterable

from msgspec import Struct

from memloft.errors import InputError
from memloft.memories import rows, tombstones, turns
from memloft.memories.admission import Outcome, admit
from memloft.memories.conversations import why_nothing_is_kept
from memloft.memories.corrections import keep_only_corrections
from memloft.memories.drafting import categorise, draft, safe_tags, safe_text
from memloft.memories.eviction import evict
from memloft.memories.memory import StoredMemory, Version, versions_of
from memloft.memories.statement import read_statement
from memloft.memories.turns import Turn
from memloft.store.connection import Connection
from memloft.store.database import Store
from memloft.store.roles import Caller, Role
from memloft.store.settings import Settings
from memloft.text.fold import has_chinese


class Saved(Struct, frozen=True, rename="camel"):
    id: str
    outcome: Outcome
    category: str
    text: str
    """As stored, with any secret masked."""
    replaced: list[Version]
    may_conflict: list[Version]


def _updates(saved: StoredMemory, old: StoredMemory) -> bool:
    was, now = read_statement(old.statement or old.text), read_statement(saved.text)
    return bool(was.claim_keys & now.claim_keys) or has_chinese(old.text) != has_chinese(saved.text)


def _take_over(db: Connection, turn: Turn, saved: StoredMemory) -> list[StoredMemory]:
    """The save stands in for its turn. Returns what the turn's own words had corrected, for it to replace."""
    captured = rows.by_uid(db, turn.captured_uid)
    corrected = rows.select(db, "replaced_by = ?", turn.captured_uid)
    if captured and corrected and not any(_updates(saved, old) for old in corrected):
        keep_only_corrections(db, captured, corrected)  # or the old value would come back
        turn.captured_uid = None
    return [old for old in turns.seal(db, turn, "saved") if _updates(saved, old)]


def save(
    store: Store,
    settings: Settings,
    caller: Caller,
    role: Role,
    text: str,
    tags: Iterable[str],
    replaces: str | None,
) -> Saved:
    memory = draft("saved", safe_text(text), caller)
    memory.tags = safe_tags(tags)
    categorise(memory)
    with store.write() as db:
        if (caller.session is not None or role is not Role.OWNER) and (
            reason := why_nothing_is_kept(db, caller, role, settings)
        ):
            raise InputError(f"Not saved: {reason}.")
        named = [rows.current_version(db, rows.find(db, replaces))] if replaces else []
        turn = turns.turn_in_progress(db, caller, memory.text) if caller.session is not None else None
        inherited = _take_over(db, turn, memory) if turn else []
        tombstones.lift(db, memory.text)
        uids = dict.fromkeys(old.uid for old in named + inherited)
        standing = [old for uid in uids if (old := rows.by_uid(db, uid)) and not old.replaced_by]
        admitted = admit(db, memory, standing)
        memory = admitted.memory
        if turn:
            turn.saved_uid = memory.uid
            turns.store_turn(db, turn)
        evict(db, settings.memory.max_count, memory.uid)
    outcome = "replaced" if replaces else admitted.outcome
    return Saved(
        memory.uid,
        outcome,
        memory.category,
        memory.text,
        versions_of(admitted.replaced),
        versions_of(admitted.may_conflict),
    )
