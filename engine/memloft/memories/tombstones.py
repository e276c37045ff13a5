"""Know that something was forgotten, so that restore, import and back-fill do not bring it back."""

import re
import time
from collections.abc import Iterable

from memloft.memories.memory import StoredMemory
from memloft.store.connection import Connection
from memloft.store.marks import Subject, Trait, marks, secrets_of, wording, words_of
from memloft.text.placeholders import ENGLISH, SIMPLIFIED, TRADITIONAL

_LABELS = (ENGLISH, SIMPLIFIED, TRADITIONAL)
_PROMPT_LABEL = re.compile("|".join(labels.prompt for labels in _LABELS))
_REPLY_LABEL = re.compile("|".join(f"\n{labels.reply}" for labels in _LABELS))


def _halves(text: str) -> list[str]:
    """An episode's prompt and reply; nothing for any other text."""
    label = _PROMPT_LABEL.match(text)
    return _REPLY_LABEL.split(text[label.end() :], maxsplit=1) if label else []


def _ways_to_know(text: str) -> list[Subject]:
    words = wording(text)
    return [
        (Trait.WORDS, words),
        (Trait.HALF, words),
        *((Trait.WORDS, wording(half)) for half in _halves(text)),
    ]


def is_forgotten(db: Connection, text: str) -> bool:
    """Whether the text was forgotten, was half of a forgotten episode, or is an episode that says it."""
    return any(
        db.execute("SELECT 1 FROM tombstones WHERE mark = ?", (mark,)).fetchone()
        for mark in marks(secrets_of(db), _ways_to_know(text))
    )


def lift(db: Connection, text: str) -> None:
    """It was saved again on purpose. The caller is inside a write."""
    lifted = marks(secrets_of(db), _ways_to_know(text))
    db.executemany("DELETE FROM tombstones WHERE mark = ?", ((mark,) for mark in lifted))


def bury(db: Connection, memories: Iterable[StoredMemory], also: Iterable[Subject] = ()) -> None:
    subjects = list(also)
    for memory in memories:
        subjects += [(Trait.ID, memory.uid), *words_of(memory.text, memory.prompt)]
        subjects += [(Trait.HALF, wording(half)) for half in _halves(memory.text)]
    now = time.time()
    buried = ((mark, now) for mark in marks(secrets_of(db), subjects))
    db.executemany("INSERT OR REPLACE INTO tombstones VALUES (?, ?)", buried)
