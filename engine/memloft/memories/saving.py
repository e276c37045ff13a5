"""Keep a fact because someone asked to."""

from collections.abc import Iterable

from msgspec import Struct

from memloft.errors import InputError
from memloft.memories import rows, turns
from memloft.memories.admission import Outcome, admit
from memloft.memories.conversations import why_nothing_is_kept
from memloft.memories.drafting import categorise, draft, safe_tags, safe_text
from memloft.memories.eviction import evict
from memloft.memories.memory import StoredMemory, Version
from memloft.store.database import Store
from memloft.store.roles import Caller, Role
from memloft.store.settings import Settings
from memloft.text.times import to_iso


class Saved(Struct, frozen=True, rename="camel"):
    id: str
    outcome: Outcome
    category: str
    text: str
    """As stored, with any secret masked."""
    replaced: list[Version]
    may_conflict: list[Version]


def _versions(memories: list[StoredMemory]) -> list[Version]:
    return [Version(memory.uid, memory.text, to_iso(memory.time)) for memory in memories]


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
        if caller.session is not None and (reason := why_nothing_is_kept(db, caller, role, settings)):
            raise InputError(f"Not saved: {reason}.")
        replaced_uid = rows.find(db, replaces).uid if replaces else None
        turn = turns.turn_in_progress(db, caller, memory.text) if caller.session is not None else None
        if turn:
            turns.seal(db, turn, "saved")
        replaced = rows.by_uid(db, replaced_uid)  # sealing may have withdrawn it
        admitted = admit(db, memory, rows.current_version(db, replaced) if replaced else None)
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
        _versions(admitted.replaced),
        _versions(admitted.may_conflict),
    )
