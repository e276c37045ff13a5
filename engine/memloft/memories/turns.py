"""Tie a prompt, its reply and what happened between them together.

A host that names its turns is taken at its word. For one that does not, the order of calls decides.
"""

import time
from typing import Literal

from msgspec import Struct, structs

from memloft.memories import rows
from memloft.memories.memory import StoredMemory
from memloft.memories.statement import read_statement
from memloft.store.connection import Connection
from memloft.store.roles import Caller
from memloft.text.fold import has_chinese
from memloft.text.identity import text_hash
from memloft.text.talk import asks_to_remember
from memloft.text.tokens import Kind

Seal = Literal["saved", "forgot", "secret", "off"]

EPISODE_SECONDS = 15 * 60
_SHARED_WITH_ITS_TURN = 0.7
_SHARED_WITH_A_REQUEST = 0.3
_READ_CHARS = 2000


class Turn(Struct):
    """One row of `turns`."""

    id: int | None
    session: str
    name: str | None
    started_at: float
    prompt_hash: int | None = None
    prompted: bool = False
    replied: bool = False
    sealed: Seal | None = None
    captured_uid: str | None = None
    repeated_uid: str | None = None
    saved_uid: str | None = None


def _latest(db: Connection, caller: Caller) -> Turn | None:
    # A subagent works within its parent's turn, and gives that turn's name.
    row = db.execute(
        "SELECT * FROM turns WHERE session = ?1 AND (?2 IS NULL OR name = ?2) ORDER BY id DESC LIMIT 1",
        (caller.parent or caller.session, caller.turn),
    ).fetchone()
    return Turn(*row) if row else None


def _new(caller: Caller) -> Turn:
    return Turn(None, caller.parent or caller.session or "", caller.turn, time.time())


def is_about(text: str, saved: str) -> bool:
    """Whether a save was made from this text. A wrong yes loses the text, so a look-alike is not enough."""
    said, kept = read_statement(text[:_READ_CHARS]), read_statement(saved)
    added = {token.key for token in kept.claim if token.kind is not Kind.WORD} - said.keys
    dropped = {token.key for token in said.claim if token.kind is not Kind.WORD} - kept.keys
    shared = len(kept.claim_keys & (said.keys | said.claim_keys)) / max(len(kept.claim_keys), 1)
    if asks_to_remember(text):  # the model may spell a date out, or translate
        return not (added and dropped) and (
            shared >= _SHARED_WITH_A_REQUEST or has_chinese(text) != has_chinese(saved)
        )
    return not added and shared >= _SHARED_WITH_ITS_TURN


def _is_over(turn: Turn) -> bool:
    return time.time() - turn.started_at > 4 * EPISODE_SECONDS


def repeated_prompt(db: Connection, caller: Caller, prompt: str) -> Turn | None:
    """The turn that already has this prompt and still waits for its reply."""
    turn = _latest(db, caller)
    is_waiting = turn and turn.prompted and not turn.replied and not _is_over(turn)
    return turn if turn and is_waiting and turn.prompt_hash == text_hash(prompt.strip()) else None


def turn_for_prompt(db: Connection, caller: Caller, prompt: str, *, capturing: bool) -> Turn:
    turn = _latest(db, caller)
    prompt_hash = text_hash(prompt.strip())
    if turn and not caller.turn:
        if turn.replied or (capturing and turn.prompted) or _is_over(turn):
            turn = None
        elif turn.prompt_hash != prompt_hash:  # a save or a search came first, or the recall had other words
            saved = rows.by_uid(db, turn.saved_uid)
            turn = turn if capturing and (saved is None or is_about(prompt, saved.text)) else None
    turn = turn or _new(caller)
    turn.prompt_hash = prompt_hash
    return turn


def turn_for_reply(db: Connection, caller: Caller) -> Turn:
    turn = _latest(db, caller)
    return turn if turn and (caller.turn or not (turn.replied and _is_over(turn))) else _new(caller)


def turn_in_progress(db: Connection, caller: Caller, saving: str | None = None) -> Turn:
    turn = _latest(db, caller)
    if turn is None:
        return _new(caller)
    if caller.turn or caller.parent:  # a subagent may still be at work after its parent has replied
        return turn
    captured = rows.by_uid(db, turn.captured_uid)
    if captured and saving is not None:
        parts = (captured.statement or "", captured.text)
        return turn if any(is_about(part, saving) for part in parts) else _new(caller)
    return _new(caller) if turn.replied else turn


def seal(db: Connection, turn: Turn, reason: Seal) -> list[StoredMemory]:
    """Keep the turn out of the pool, including any part already there. Returns what that part had corrected."""
    captured = rows.by_uid(db, turn.captured_uid)
    turn.sealed, turn.captured_uid = turn.sealed or reason, None
    return rows.withdraw(db, captured) if captured and not (captured.pinned or captured.merges) else []


def store_turn(db: Connection, turn: Turn) -> None:
    values = structs.astuple(turn)
    turn.id = db.execute(
        f"INSERT OR REPLACE INTO turns VALUES ({', '.join('?' * len(values))})", values
    ).lastrowid
