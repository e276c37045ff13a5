"""Keep what matters from a turn, unasked."""

import json
import time
from dataclasses import dataclass
from typing import Literal

from memloft.errors import InputError
from memloft.memories import rows, turns
from memloft.memories.admission import admit, similar_memories
from memloft.memories.conversations import recently_shown_texts, why_nothing_is_kept
from memloft.memories.drafting import MAX_TAG_CHARS, categorise, draft, safe_text
from memloft.memories.eviction import evict
from memloft.memories.memory import StoredMemory
from memloft.memories.turns import EPISODE_SECONDS, Turn
from memloft.store.connection import Connection
from memloft.store.database import Store
from memloft.store.roles import Caller, Role
from memloft.store.settings import Settings
from memloft.text.frame import without_frames
from memloft.text.identity import MAX_INPUT_CHARS, accepted, text_hash
from memloft.text.redact import mask_secrets
from memloft.text.summary import episode, summarise
from memloft.text.talk import asks_to_forget, is_chatter, is_only_question, without_restated


@dataclass(frozen=True)
class Message:
    caller: Caller
    role: Literal["user", "assistant"]
    text: str
    said_at: float | None = None
    speaker: str | None = None

    @property
    def fingerprint(self) -> int | None:
        """None when a retry cannot be told from saying it again; merging then keeps it to one."""
        when = self.caller.turn or self.said_at
        return (
            None
            if when is None
            else text_hash(json.dumps([self.caller.session, when, self.role, self.speaker, self.text]))
        )


def capture(store: Store, settings: Settings, role: Role, message: Message) -> str | None:
    """Returns the id of the memory that holds the message, if one does."""
    if message.role not in ("user", "assistant"):
        raise InputError(f"The role is {message.role!r}; it must be 'user' or 'assistant'.")
    text = without_frames(safe_text(message.text, MAX_INPUT_CHARS))
    with store.read() as db:
        is_kept = not message.caller.parent and not why_nothing_is_kept(db, message.caller, role, settings)
        if is_kept and message.role == "assistant":
            text = _what_is_new(db, message.caller, text)
    if role is not Role.OWNER or message.caller.parent:
        return None
    forgetting = message.role == "user" and asks_to_forget(text)
    memory = _drafted(message, text) if is_kept and text and not forgetting and not is_chatter(text) else None

    with store.write(durable=False) as db:
        receipt = db.execute(
            "SELECT memory_uid FROM capture_receipts WHERE fingerprint = ?", (message.fingerprint,)
        ).fetchone()
        if receipt:
            return str(receipt[0]) if rows.by_uid(db, receipt[0]) else None
        if message.role == "user":
            turn = turns.turn_for_prompt(db, message.caller, accepted(message.text, "text"), capturing=True)
            if forgetting or not is_kept:
                turns.seal(db, turn, "forgot" if forgetting else "off")
            turn.prompted = True
            uid = _keep_prompt(db, turn, memory) if memory and not turn.sealed else None
        else:
            turn = turns.turn_for_reply(db, message.caller)
            uid = None if turn.sealed else _keep_reply(db, turn, memory)
            turn.replied = True
        turns.store_turn(db, turn)
        if message.fingerprint is not None:
            db.execute(
                "INSERT INTO capture_receipts VALUES (?, ?, ?)", (message.fingerprint, uid, time.time())
            )
        if uid:
            evict(db, settings.memory.max_count, uid)
        return uid


def _what_is_new(db: Connection, caller: Caller, reply: str) -> str:
    turn = turns.turn_for_reply(db, caller)
    known = recently_shown_texts(db, turn.session)
    known += [memory.text for memory in rows.select(db, "uid = ?", turn.repeated_uid)]
    known += [
        memory.text
        for memory in similar_memories(db, reply[:2000])
        if not memory.only_asks and not memory.speaker and (turn.replied or memory.uid != turn.captured_uid)
    ]
    return without_restated(reply, known) if known else reply


def _drafted(message: Message, text: str) -> StoredMemory:
    memory = draft("captured", summarise(text), message.caller, message.said_at)
    if message.speaker:
        memory.speaker = mask_secrets(accepted(message.speaker, "speaker", MAX_TAG_CHARS)).strip() or None
    if message.role == "user":
        memory.only_asks = is_only_question(text)
        memory.prompt = None if memory.only_asks else memory.text
    categorise(memory)
    return memory


def _admitted(db: Connection, memory: StoredMemory) -> StoredMemory:
    memory.position = db.execute(
        "SELECT coalesce(max(position), 0) + 1 FROM memory_items WHERE session = ?", (memory.session,)
    ).fetchone()[0]
    return admit(db, memory).memory


def _keep_prompt(db: Connection, turn: Turn, memory: StoredMemory) -> str:
    stored = _admitted(db, memory)
    # A question asked again is still waiting for its answer, so this turn's reply may join it.
    if stored is memory or stored.only_asks:
        turn.captured_uid = stored.uid
    else:
        turn.repeated_uid = stored.uid
    return stored.uid


def _keep_reply(db: Connection, turn: Turn, reply: StoredMemory | None) -> str | None:
    prompt = None if turn.replied else rows.by_uid(db, turn.captured_uid)
    if reply is None:
        if prompt and prompt.only_asks and not prompt.speaker and not prompt.pinned:
            rows.withdraw(db, prompt)  # the answer was already known
        return None
    joins = prompt and prompt.kind == "captured" and abs(reply.time - prompt.time) <= EPISODE_SECONDS
    if prompt is None or not joins:
        return _admitted(db, reply).uid
    prompt.text, prompt.only_asks = episode(prompt.text, reply.text), False
    categorise(prompt)
    rows.put(db, prompt)
    return prompt.uid
