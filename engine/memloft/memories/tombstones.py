"""Know that something was forgotten, so that restore, import and back-fill do not bring it back."""

import time
from collections.abc import Iterable

from memloft.memories.conversations import compacted_at
from memloft.memories.memory import StoredMemory
from memloft.store.connection import Connection
from memloft.store.marks import Subject, Trait, marks, secrets_of, wording, words_of
from memloft.text.summary import halves


def _half_wordings(text: str) -> list[str]:
    """Of an episode's prompt and reply; nothing for any other text."""
    prompt, reply = halves(text)
    return [wording(half) for half in (prompt, reply) if half] if prompt else []


def _ways_to_know(text: str) -> list[Subject]:
    words = wording(text)
    return [
        (Trait.WORDS, words),
        (Trait.HALF, words),
        *((Trait.WORDS, half) for half in _half_wordings(text)),
    ]


def is_forgotten(db: Connection, text: str) -> bool:
    """Whether the text was forgotten, was half of a forgotten episode, or is an episode that says it."""
    return _buried_since(db, _ways_to_know(text), 0)


def is_forgotten_id(db: Connection, uid: str) -> bool:
    """A memory keeps its id when a merge rewords it, so an old copy may have other words."""
    return _buried_since(db, [(Trait.ID, uid)], 0)


def went_with_its_source(
    db: Connection, session: str | None, project_key: str | None, said_at: float
) -> bool:
    """Whether its whole conversation or project has been forgotten since it was said."""
    sources = ((Trait.CONVERSATION, session), (Trait.PROJECT, project_key))
    return _buried_since(db, [(trait, name) for trait, name in sources if name], said_at)


def witness(session: str) -> Subject:
    """Buried for a conversation whose model has a forgotten memory in its context."""
    return Trait.CONVERSATION, f"{session}\0witness"


def still_knows(db: Connection, session: str) -> bool:
    """Its model could say the forgotten thing in any words, which no hash would recognise."""
    return _buried_since(db, [witness(session)], compacted_at(db, session))


def _buried_since(db: Connection, subjects: list[Subject], since: float) -> bool:
    query = "SELECT 1 FROM tombstones WHERE mark = ? AND forgotten_at >= ?"
    return any(db.execute(query, (mark, since)).fetchone() for mark in marks(secrets_of(db), subjects))


def lift(db: Connection, text: str) -> None:
    """It was saved again on purpose. The caller is inside a write."""
    lifted = marks(secrets_of(db), _ways_to_know(text))
    db.executemany("DELETE FROM tombstones WHERE mark = ?", ((mark,) for mark in lifted))


def bury(db: Connection, memories: Iterable[StoredMemory], also: Iterable[Subject] = ()) -> None:
    subjects = list(also)
    for memory in memories:
        subjects += [(Trait.ID, memory.uid), *words_of(memory.text, memory.prompt)]
        subjects += [(Trait.HALF, half) for half in _half_wordings(memory.text)]
    now = time.time()
    buried = ((mark, now) for mark in marks(secrets_of(db), subjects))
    db.executemany("INSERT OR REPLACE INTO tombstones VALUES (?, ?)", buried)
