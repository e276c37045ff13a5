"""Whether capture has had a logged turn before, live or in an earlier back-fill."""

import json
import time
from collections.abc import Sequence

from memloft.hosts.dsh.logged_turns import LoggedTurn
from memloft.memories import rows
from memloft.memories.capture.capture import Message
from memloft.memories.revision.admission import similar_memories
from memloft.memories.revision.compare import Relation, relate
from memloft.store.connection import Connection
from memloft.text.identity import passage, text_hash

_SAME_MOMENT_SECONDS = 0.002


def _mark(turn: LoggedTurn) -> int:
    """By message id alone, so that it holds for a copy of the turn in another log."""
    first = turn.prompts[0] if turn.prompts else turn.reply
    return text_hash(json.dumps(["back-filled", first and first.id]))


def mark_seen(db: Connection, turn: LoggedTurn) -> None:
    db.execute(
        "INSERT OR IGNORE INTO capture_receipts (fingerprint, stored_at) VALUES (?, ?)",
        (_mark(turn), time.time()),
    )


def _has_receipt(db: Connection, fingerprint: int | None) -> bool:
    return bool(db.execute("SELECT 1 FROM capture_receipts WHERE fingerprint = ?", (fingerprint,)).fetchone())


def is_marked(db: Connection, turn: LoggedTurn) -> bool:
    return _has_receipt(db, _mark(turn))


def was_captured(db: Connection, messages: Sequence[Message], summaries: Sequence[str]) -> bool:
    """`summaries` are what would be stored of the messages."""
    if any(_has_receipt(db, message.fingerprint) for message in messages):
        # With only the prompt's receipt, the reply was lost on its way and is still to be offered.
        return _has_receipt(db, messages[-1].fingerprint) or _was_answered(db, messages[-1])
    # Receipts are not exported, so the memories themselves are asked too.
    return any(_left_a_memory(db, *pair) for pair in zip(messages, summaries, strict=True))


def _was_answered(db: Connection, message: Message) -> bool:
    query = "SELECT 1 FROM turns WHERE session = ? AND name = ? AND (replied OR sealed IS NOT NULL)"
    return bool(db.execute(query, (message.caller.session, message.caller.turn)).fetchone())


def _left_a_memory(db: Connection, message: Message, summary: str) -> bool:
    """A memory bears the time at which it was last said, and counts how often it was said again."""
    since = (message.said_at or 0) - _SAME_MOMENT_SECONDS
    until = since + 2 * _SAME_MOMENT_SECONDS
    query = """SELECT 1 FROM memory_items WHERE session = ?1 AND time >= ?2
               AND (time <= ?3 OR (merges AND ?4 <> '' AND instr(text, ?4)))"""
    values = (message.caller.session, since, until, summary)
    if db.execute(query, values).fetchone():
        return True
    if message.role != "user" or not summary:
        return False
    alike = rows.select(db, "text_hash = ?", text_hash(passage("", summary))) + similar_memories(db, summary)
    return any(
        (
            (memory.merges and memory.time >= since)
            or any(since <= origin.time <= until for origin in memory.origins)
        )
        and relate(memory.statement or "", summary) is Relation.DUPLICATE
        for memory in alike
    )
