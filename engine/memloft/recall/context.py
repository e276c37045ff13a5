"""What is in a model's context, which decides what may be recalled again. No answer waits long to record it."""

import secrets
import time
from dataclasses import replace

from memloft.errors import StoreError
from memloft.memories.conversations import Compaction, Retraction, Showing
from memloft.recall import selection as recalling
from memloft.runtime.engine import Engine
from memloft.search.evidence import Evidence
from memloft.search.searcher import Found, Situation
from memloft.store.connection import Connection, Deferred
from memloft.store.database import MOST_DEFERRED, SHORT_WAIT_SECONDS

# Above any id that the log will reach, and still exact in JavaScript.
_PROVISIONAL_IDS = 2**51


def record_showing(
    engine: Engine,
    situation: Situation,
    found: Found,
    shown: list[Evidence],
    prompt: str | None = None,
    confidence: float | None = None,
) -> int | None:
    """Returns the id that retracts it, or None if it holds a secret note and must not be shown after all."""
    session, found = situation.caller.session or "", replace(found, pool=[])

    def log(db: Connection) -> int:
        recalling.note_turn(db, situation, shown, prompt)
        return recalling.log_shown(db, session, found, shown, confidence)

    texts = {evidence.candidate.text_hash: evidence.candidate.text for evidence in shown}
    provisional_id = _PROVISIONAL_IDS + secrets.randbelow(_PROVISIONAL_IDS)
    showing = Showing(session, time.time(), confidence is not None, texts, log)
    if recalling.shows_a_secret(shown):
        return showing.event_id if _write_now(engine, showing) else None
    if engine.store.write_soon(showing):
        return showing.event_id
    engine.logged_late[provisional_id] = showing
    if len(engine.logged_late) > MOST_DEFERRED:
        del engine.logged_late[next(iter(engine.logged_late))]
    return provisional_id


def searched(
    engine: Engine, situation: Situation, found: Found, hits: list[Evidence], *, for_model: bool
) -> tuple[list[Evidence], bool]:
    """Record a search in a conversation. Returns the hits that may be shown, and whether that is all."""
    if for_model:
        if record_showing(engine, situation, found, hits) is not None:
            return hits, True
    elif not recalling.shows_a_secret(hits) or _write_now(
        engine, lambda db: recalling.note_turn(db, situation, hits)
    ):
        return hits, True
    rest = [hit for hit in hits if not recalling.shows_a_secret([hit])]
    return searched(engine, situation, found, rest, for_model=for_model)[0], False


def _write_now(engine: Engine, change: Deferred) -> bool:
    """What keeps a secret out of the pool cannot wait in this process: another may be the one that captures."""
    try:
        with engine.store.waiting_at_most(SHORT_WAIT_SECONDS), engine.store.write(durable=False) as db:
            change(db)
    except StoreError:
        return False
    return True


def retract(engine: Engine, recall_id: int) -> None:
    engine.store.write_soon(Retraction(engine.logged_late.pop(recall_id, recall_id)))


def mark_compacted(engine: Engine, session: str) -> None:
    engine.store.write_soon(Compaction(session, time.time()))
