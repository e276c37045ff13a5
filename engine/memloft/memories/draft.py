"""Make text from outside into a memory that is safe to store."""

import re
import time
from collections.abc import Iterable

from memloft.errors import InputError
from memloft.memories import projects, rows
from memloft.memories.categories import OF_A_PERSON, classify, opens_with_a_personal_cue
from memloft.memories.memory import STARTING_IMPORTANCE, Kind, StoredMemory, StoredOrigin
from memloft.memories.repository import Repository
from memloft.messages import say, to_data
from memloft.settings.roles import Caller
from memloft.store.connection import Connection
from memloft.text.fold import fold
from memloft.text.identity import accepted
from memloft.text.secrets.masking import mask_secrets

MAX_SAVED_CHARS = 4000
MAX_TAGS = 20
MAX_TAG_CHARS = 60
_SPEAKS_OF_ONESELF = re.compile(r"(?!.*(?:\b(?:here|this)\b|这))(?:(?:i|my|(?:the )?user)\b|我(?!们)|用户)")
_OWNS = re.compile(r"(?:my|(?:the )?user's) |(?:我|用户)的 ?")
# A runner-up below this is no sign of anything.
_REAL_SHARE = 0.1


def safe_text(text: str, limit: int = MAX_SAVED_CHARS) -> str:
    text = accepted(text, say("input.text"), limit).replace("\r\n", "\n").replace("\0", "").strip()
    if not text:
        raise InputError(say("memories.empty_text"))
    return mask_secrets(text)


def safe_tags(tags: str | Iterable[str]) -> list[str]:
    given = [
        accepted(tag, say("input.tags"), MAX_SAVED_CHARS)
        for tag in ([tags] if isinstance(tags, str) else tags)
    ]
    names = (
        name.strip().lstrip("#").strip() for tag in given for name in re.split("[,，、\n]", mask_secrets(tag))
    )
    distinct = distinct_tags(accepted(name, say("input.tag"), MAX_TAG_CHARS) for name in names if name)
    if len(distinct) > MAX_TAGS:
        raise InputError(say("memories.too_many_tags", count=len(distinct), limit=MAX_TAGS))
    return distinct


def distinct_tags(tags: Iterable[str]) -> list[str]:
    first_spellings: dict[str, str] = {}
    for tag in tags:
        first_spellings.setdefault(fold(tag), tag)
    return list(first_spellings.values())


def draft(kind: Kind, text: str, said_at: float | None = None) -> StoredMemory:
    """It gets its origin from `place`, and its uid when it is admitted."""
    now = time.time()
    said_at = now if said_at is None else said_at
    return StoredMemory(
        uid="",
        kind=kind,
        text=text,
        time=said_at,
        first_said_at=said_at,
        stored_at=now,
        changed_at=now,
        origins=[StoredOrigin(None, None, said_at)],
        importance=STARTING_IMPORTANCE[kind],
    )


def place(db: Connection, memory: StoredMemory, caller: Caller, repository: Repository | None) -> None:
    """Record where it was said. The caller is inside a write."""
    session = caller.parent or caller.session
    memory.project_key = projects.enter(db, repository) if repository else None
    position = rows.next_position(db, session) if memory.kind == "captured" else None
    memory.set_origins([StoredOrigin(session, memory.project_key, memory.time, position, caller.agent)])


def is_about_the_user(memory: StoredMemory) -> bool:
    """Such a fact holds in every project. Whatever is in doubt stays in its own.

    Anything can be "mine", so "my cat" counts only because a cat is personal. "My git email" and "my port" do not.
    """
    said = fold(memory.statement or "")
    if memory.category not in OF_A_PERSON or not _SPEAKS_OF_ONESELF.match(said):
        return False
    if any(
        category in ("project", "environment") and share >= _REAL_SHARE
        for category, share in memory.runners_up
    ):
        return False
    owns = _OWNS.match(said)
    return not owns or opens_with_a_personal_cue(said[owns.end() :])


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
    memory.category_reasons = to_data(found.reasons)
