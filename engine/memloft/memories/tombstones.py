"""Know that something was forgotten, so that restore, import and back-fill do not bring it back."""

import time
from collections.abc import Iterable

from memloft.memories import rows
from memloft.memories.memory import StoredMemory
from memloft.memories.repository import Repository
from memloft.store.connection import Connection
from memloft.store.marks import SOME_SENTENCE, IsBuried, Subject, Trait, marks, secrets_of, wording, words_of


def _ways_to_know(text: str, halves: Iterable[str]) -> list[Subject]:
    words = wording(text)
    return [(Trait.WORDS, words), (Trait.HALF, words), *((Trait.WORDS, wording(half)) for half in halves)]


def is_forgotten(db: Connection, text: str, halves: Iterable[str] = ()) -> bool:
    """Whether the text was forgotten, was half of a forgotten turn, or is a turn with such a half."""
    return buried_since(db, _ways_to_know(text, halves), 0)


def is_forgotten_id(db: Connection, uid: str, changed_at: float = 0) -> bool:
    """A memory keeps its id when it is reworded or trimmed, so an old copy may have other words."""
    return buried_since(db, [(Trait.ID, uid)], changed_at)


def trimming(uid: str) -> Subject:
    """Buried together with the id of a turn that only lost a sentence."""
    return Trait.ID, f"{uid}\0trimmed"


def was_only_trimmed(db: Connection, uid: str) -> bool:
    query = "SELECT forgotten_at FROM tombstones WHERE mark = ?"
    times = [
        row[0] for mark in marks(secrets_of(db), [(Trait.ID, uid)]) for row in db.execute(query, (mark,))
    ]
    return bool(times) and buried_since(db, [trimming(uid)], max(times))


def burials_since(db: Connection, since: float) -> IsBuried | None:
    """For asking about many sentences. None if none has been forgotten since."""
    query, secrets = "SELECT 1 FROM tombstones WHERE mark = ? AND forgotten_at >= ?", secrets_of(db)
    if not buried_since(db, [SOME_SENTENCE], since):
        return None
    return lambda subjects: any(db.execute(query, (m, since)).fetchone() for m in marks(secrets, subjects))


def went_with_its_source(
    db: Connection, session: str | None, repository: Repository | None, said_at: float
) -> bool:
    """Whether its whole conversation or project has been forgotten since it was said."""
    sources = [(Trait.PROJECT, name) for name in repository.identities] if repository else []
    return buried_since(db, [*sources, *([(Trait.CONVERSATION, session)] if session else [])], said_at)


def witness(session: str) -> Subject:
    """Buried for a conversation whose model has a forgotten memory in its context."""
    return Trait.CONVERSATION, f"{session}\0witness"


def buried_since(db: Connection, subjects: list[Subject], since: float) -> bool:
    query = "SELECT 1 FROM tombstones WHERE mark = ? AND forgotten_at >= ?"
    return any(db.execute(query, (mark, since)).fetchone() for mark in marks(secrets_of(db), subjects))


def lift(db: Connection, memory: StoredMemory) -> None:
    """It was saved again on purpose. The caller is inside a write."""
    lifted = marks(secrets_of(db), _ways_to_know(memory.text, memory.halves))
    db.executemany("DELETE FROM tombstones WHERE mark = ?", ((mark,) for mark in lifted))


def bury(db: Connection, memories: Iterable[StoredMemory], also: Iterable[Subject] = ()) -> None:
    """The memories have already been removed."""
    subjects = list(also)
    for memory in memories:
        subjects.append((Trait.ID, memory.uid))
        if not rows.with_hash(db, memory.text_hash):  # or another project still says it
            subjects += words_of(memory.text, memory.statement)
            subjects += [(Trait.HALF, wording(half)) for half in memory.halves]
    now = time.time()
    buried = ((mark, now) for mark in marks(secrets_of(db), subjects))
    db.executemany("INSERT OR REPLACE INTO tombstones VALUES (?, ?)", buried)
