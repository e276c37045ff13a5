"""What a user changes about one memory."""

import time
from collections.abc import Iterable

from msgspec import structs

from memloft.errors import InputError
from memloft.memories import rows, tombstones
from memloft.memories.classify import parse_category
from memloft.memories.drafting import categorise, safe_tags, safe_text
from memloft.memories.memory import StoredMemory
from memloft.store.connection import Connection

FEEDBACK_IMPORTANCE = 0.1


def edit(
    db: Connection, memory: StoredMemory, text: str | None, tags: Iterable[str] | None, category: str | None
) -> None:
    if text is not None and (text := safe_text(text)) != memory.text:
        rows.put(db, structs.replace(memory, uid=rows.new_uid(db), replaced_by=memory.uid, pinned=False))
        tombstones.lift(db, text)
        memory.text, memory.only_asks, memory.time = text, False, time.time()
        memory.prompt = text if memory.kind == "captured" else None
    if tags is not None:
        memory.tags = safe_tags(tags)
    if category is not None:
        memory.category_is_manual = category.casefold() != "auto"
    if category is not None and memory.category_is_manual:
        memory.category, memory.confidence = str(parse_category(category)), 1.0
        memory.runners_up, memory.category_reasons = [], ["chosen by the user"]
    categorise(memory)


def give_feedback(memory: StoredMemory, verdict: str) -> None:
    if verdict == "useful":
        memory.useful, memory.useless_in_a_row = memory.useful + 1, 0
        memory.importance = min(1.0, memory.importance + FEEDBACK_IMPORTANCE)
    elif verdict == "useless":
        memory.useless, memory.useless_in_a_row = memory.useless + 1, memory.useless_in_a_row + 1
        memory.importance = max(0.0, memory.importance - FEEDBACK_IMPORTANCE)
    else:
        raise InputError(f"The verdict is {verdict!r:.40}; it must be 'useful' or 'useless'.")


def reinstate(db: Connection, version: StoredMemory) -> None:
    """Make an old version the current one, and the current one its history."""
    if not version.replaced_by:
        raise InputError(f"#{version.uid} is the current version. Give the id of one in its history.")
    current = rows.current_version(db, version)
    version.replaced_by, version.pinned, version.time = None, current.pinned, time.time()
    version.blocked = current.blocked
    current.replaced_by, current.pinned = version.uid, False
    rows.put(db, version)
    rows.put(db, current)
