"""Record what a model was given, which decides what it may be given again. No answer waits long for this."""

import math
import secrets
import time
from collections.abc import Callable
from dataclasses import replace

from memloft.errors import StoreError
from memloft.memories import conversations, turns
from memloft.memories.conversations import Compaction, Retraction, Showing, Shown
from memloft.search.evidence import Evidence
from memloft.search.results import hit_of, reasons_for
from memloft.search.searcher import Found, Situation
from memloft.settings.levels import Level
from memloft.store.connection import Connection, Deferred
from memloft.store.database import MOST_DEFERRED, SHORT_WAIT_SECONDS, Store

# Above any id that the log will reach, and still exact in JavaScript.
_PROVISIONAL_IDS = 2**51


class RecallLog:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._by_provisional_id: dict[int, Showing] = {}

    def record(
        self,
        situation: Situation,
        found: Found,
        shown: list[Evidence],
        prompt: str | None = None,
        confidence: float | None = None,
        why_silent: str | None = None,
    ) -> int | None:
        """Returns the id that retracts it, or None if it holds a secret note and must not be shown after all."""
        shown = [chunk for evidence in shown for chunk in _parted(evidence)]
        session, items = situation.caller.session or "", [_item(e, reasons_for(found.plan, e)) for e in shown]

        asked_at = time.time()

        def write(db: Connection) -> int:
            _note_turn(db, situation, shown, prompt, asked_at)
            return conversations.record_shown(db, session, items, confidence, why_silent)

        return self._show(session, shown, confidence is not None, write)

    def record_briefing(self, situation: Situation, shown: list[Evidence]) -> int | None:
        """It belongs to no turn, and does not count as a prompt."""
        session, items = (
            situation.caller.session or "",
            [_item(evidence, evidence.boosts) for evidence in shown],
        )
        return self._show(
            session, shown, False, lambda db: conversations.record_shown(db, session, items, None, None)
        )

    def _show(
        self, session: str, shown: list[Evidence], is_automatic: bool, write: Callable[[Connection], int]
    ) -> int | None:
        texts = {evidence.candidate.text_hash: evidence.candidate.text for evidence in shown}
        showing = Showing(session, time.time(), is_automatic, texts, write)
        if any(map(_is_secret, shown)):
            return showing.event_id if self._write_now(showing) else None
        if self._store.write_soon(showing):
            return showing.event_id
        provisional_id = _PROVISIONAL_IDS + secrets.randbelow(_PROVISIONAL_IDS)
        self._by_provisional_id[provisional_id] = showing
        if len(self._by_provisional_id) > MOST_DEFERRED:
            del self._by_provisional_id[next(iter(self._by_provisional_id))]
        return provisional_id

    def record_search(self, situation: Situation, found: Found, hits: list[Evidence]) -> list[Evidence]:
        """Returns the hits that may be shown, which are no secret notes if it could not be recorded."""
        if situation.is_for_model:
            is_recorded = self.record(situation, found, hits) is not None
        else:
            has_a_secret = any(map(_is_secret, hits))
            is_recorded = not has_a_secret or self._write_now(lambda db: _note_turn(db, situation, hits))
        return (
            hits
            if is_recorded
            else self.record_search(situation, found, [h for h in hits if not _is_secret(h)])
        )

    def record_secret_read(self, situation: Situation) -> bool:
        """False if the turn could not be kept from capture, so that the note must not be shown after all."""

        def seal(db: Connection) -> None:
            turn = turns.turn_in_progress(db, situation.caller)
            turns.seal(db, turn, "secret")
            turns.store_turn(db, turn)

        return situation.caller.session is None or self._write_now(seal)

    def retract(self, recall_id: int) -> None:
        self._store.write_soon(Retraction(self._by_provisional_id.pop(recall_id, recall_id)))

    def compacted(self, session: str, when: float | None = None) -> None:
        self._store.write_soon(Compaction(session, when or time.time()))

    def _write_now(self, change: Deferred) -> bool:
        """What keeps a secret out of the pool cannot wait in this process: another may be the one that captures."""
        try:
            with self._store.waiting_at_most(SHORT_WAIT_SECONDS), self._store.write(durable=False) as db:
                change(db)
        except StoreError:
            return False
        return True


def _parted(evidence: Evidence) -> list[Evidence]:
    """The log knows texts by their chunks."""
    whole = evidence.candidate
    chunks = (
        replace(whole, text=row["text"], text_hash=row["text_hash"], parts=[row]) for row in whole.parts
    )
    return [replace(evidence, candidate=chunk) for chunk in chunks] or [evidence]


def _is_secret(evidence: Evidence) -> bool:
    return (note := evidence.candidate.note) is not None and note["level"] >= Level.SECRET


def _item(evidence: Evidence, reasons: list[str]) -> Shown:
    hit = hit_of(evidence, highlighted=False)
    uid, place = (hit.id, None) if hit.kind == "memory" else (None, f"{hit.path}:{hit.line}")
    return Shown(evidence.candidate.text_hash, uid, place, hit.score, reasons)


def _note_turn(
    db: Connection,
    situation: Situation,
    shown: list[Evidence],
    prompt: str | None = None,
    asked_at: float = math.inf,
) -> None:
    """A recall begins its turn; a search happens within one."""
    caller = situation.caller
    if prompt is None:
        turn = turns.turn_in_progress(db, caller)
    else:
        turn = turns.turn_for_prompt(db, caller, prompt, capturing=False)
        if not conversations.why_nothing_is_kept(db, caller, situation.role, situation.settings):
            turns.note_prompt(db, turn, prompt)
    if any(map(_is_secret, shown)):
        turns.seal(db, turn, "secret")
    turn.started_at = min(turn.started_at, asked_at)  # so that what it was shown is dated within it
    turns.store_turn(db, turn)
