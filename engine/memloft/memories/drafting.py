"""Make text from outside into a memory that is safe to store. Nothing here needs the store."""

import re
import time
from collections.abc import Iterable

from memloft.errors import InputError
from memloft.memories.classify import classify
from memloft.memories.memory import STARTING_IMPORTANCE, Kind, StoredMemory
from memloft.memories.project import project_of
from memloft.store.roles import Caller
from memloft.text.fold import fold
from memloft.text.identity import accepted
from memloft.text.redact import mask_secrets

MAX_SAVED_CHARS = 4000
MAX_TAGS = 20
MAX_TAG_CHARS = 60


def safe_text(text: str, limit: int = MAX_SAVED_CHARS) -> str:
    text = accepted(text, "text", limit).replace("\r\n", "\n").replace("\0", "").strip()
    if not text:
        raise InputError("The text is empty. Give the words to remember.")
    return mask_secrets(text)


def safe_tags(tags: str | Iterable[str]) -> list[str]:
    given = [
        accepted(tag, "list of tags", MAX_SAVED_CHARS) for tag in ([tags] if isinstance(tags, str) else tags)
    ]
    names = (
        name.strip().lstrip("#").strip() for tag in given for name in re.split("[,，、\n]", mask_secrets(tag))
    )
    distinct = distinct_tags(accepted(name, "tag", MAX_TAG_CHARS) for name in names if name)
    if len(distinct) > MAX_TAGS:
        raise InputError(f"There are {len(distinct)} tags; the limit is {MAX_TAGS}.")
    return distinct


def distinct_tags(tags: Iterable[str]) -> list[str]:
    first_spellings: dict[str, str] = {}
    for tag in tags:
        first_spellings.setdefault(fold(tag), tag)
    return list(first_spellings.values())


def draft(kind: Kind, text: str, caller: Caller, said_at: float | None = None) -> StoredMemory:
    """It gets its uid when it is admitted."""
    now = time.time()
    project = project_of(caller.cwd) if caller.cwd else None
    return StoredMemory(
        uid="",
        kind=kind,
        text=text,
        time=now if said_at is None else said_at,
        stored_at=now,
        session=caller.parent or caller.session,
        project_key=project.key if project else None,
        project=project.name if project else None,
        importance=STARTING_IMPORTANCE[kind],
    )


def categorise(memory: StoredMemory) -> None:
    if memory.category_is_manual:
        return
    found = classify(
        memory.statement or memory.text,
        memory.tags,
        captured=memory.kind == "captured",
        stated=bool(memory.statement),
    )
    memory.category, memory.confidence = str(found.category), found.confidence
    memory.runners_up = [(str(category), share) for category, share in found.runners_up]
    memory.category_reasons = list(found.reasons)
