"""What a user changes about one memory."""

import time
from collections.abc import Iterable

from msgspec import structs

from memloft.errors import InputError
from memloft.memories import rows, tombstones
from memloft.memories.categories import parse_category
from memloft.memories.draft import categorise, safe_tags, safe_text
from memloft.memories.memory import StoredMemory
from memloft.memories.projects import chosen_project_key
from memloft.memories.revision.admission import relink
from memloft.messages import say, to_data
from memloft.store.connection import Connection

FEEDBACK_IMPORTANCE = 0.1


def edit(
    db: Connection,
    memory: StoredMemory,
    text: str | None,
    tags: Iterable[str] | None,
    category: str | None,
    project: str | None,
) -> None:
    memory.changed_at = time.time()
    if project is not None:
        memory.project_key, memory.project_is_manual = chosen_project_key(db, project), True
        memory.pinned_everywhere = False
        for old in rows.history_of(db, memory.uid):
            rows.put(db, structs.replace(old, project_key=memory.project_key, project_is_manual=True))
    if text is not None and (text := safe_text(text)) != memory.text:
        rows.put(db, structs.replace(memory, uid=rows.new_uid(db), replaced_by=memory.uid, pinned=False))
        memory.text, memory.time = text, time.time()
        if memory.kind == "captured":  # the words are now the user's own
            memory.prompt_states = True
            memory.set_halves(text, None)
        tombstones.lift(db, memory)
        relink(db, memory)
    if tags is not None:
        memory.tags = safe_tags(tags)
    if category is not None:
        memory.category_is_manual = category.casefold() != "auto"
    if category is not None and memory.category_is_manual:
        memory.category, memory.confidence = str(parse_category(category)), 1.0
        memory.runners_up, memory.category_reasons = [], [to_data(say("category.chosen"))]
    categorise(memory)


def give_feedback(memory: StoredMemory, verdict: str) -> None:
    if verdict == "useful":
        memory.useful, memory.useless_in_a_row = memory.useful + 1, 0
        memory.importance = min(1.0, memory.importance + FEEDBACK_IMPORTANCE)
    elif verdict == "useless":
        memory.useless, memory.useless_in_a_row = memory.useless + 1, memory.useless_in_a_row + 1
        memory.importance = max(0.0, memory.importance - FEEDBACK_IMPORTANCE)
    else:
        raise InputError(say("memories.bad_verdict", verdict=verdict))


def reinstate(db: Connection, version: StoredMemory) -> StoredMemory:
    """Make an old version the current one, and the current one its history. Only the text goes back."""
    if not version.replaced_by:
        raise InputError(say("memories.already_current", id=version.uid))
    current, now = rows.current_version(db, version), time.time()
    words = {
        name: getattr(version, name) for name in ("text", "prompt", "reply", "prompt_states", "only_asks")
    }
    restored = structs.replace(
        current, uid=version.uid, time=now, changed_at=now, stored_at=version.stored_at, **words
    )
    restored.set_origins(version.origins)
    categorise(restored)
    rows.put(db, restored)
    rows.put(db, structs.replace(current, replaced_by=restored.uid, pinned=False))
    relink(db, restored)
    return restored
